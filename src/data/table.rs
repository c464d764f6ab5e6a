//! Named columns of numbers or text, whatever format they came in.

use arrow_buffer::ScalarBuffer;

/// The code of a missing cell in [`Cells::Text`].
pub const MISSING: u32 = u32::MAX;

/// Columns of equal length with distinct names.
#[derive(Clone, Debug, Default)]
pub struct Table {
    /// The number of rows.
    pub rows: usize,
    /// The columns, in the file's order.
    pub columns: Vec<Column>,
    /// What the caller should know about how the file was read.
    pub warnings: Vec<String>,
}

/// One named column.
#[derive(Clone, Debug)]
pub struct Column {
    /// The name in the header.
    pub name: String,
    /// The values.
    pub cells: Cells,
}

/// The values of a column.
#[derive(Clone, Debug)]
pub enum Cells {
    /// Finite numbers, with booleans as 0 and 1.
    Numbers {
        /// NaN marks a missing cell.
        values: ScalarBuffer<f64>,
        /// How many are missing.
        missing: usize,
        /// Whether the cells were booleans.
        boolean: bool,
    },
    /// Text.
    Text {
        /// The distinct values, in any order. Each occurs in some row.
        levels: Vec<String>,
        /// Each row's index into `levels`, or [`MISSING`].
        codes: Vec<u32>,
    },
}
