//! One decoder for each format. They know formats, and nothing of what options mean.

use serde_json::{Map, Value};

use super::Request;
use crate::budget::Reservation;
use crate::data::Matrix;
use crate::data::table::{Cells, Table};
use crate::{Budget, Result};

/// The fields of a JSON request that hold one value for each row.
pub const ROW_FIELDS: [&str; 6] =
    ["y", "sample_weights", "offset", "exposure", "fold_ids", "groups"];

/// A request's body, taken apart.
#[derive(Default)]
pub struct Envelope {
    /// The matrix `x` (or `X`), dense or sparse, checked.
    pub x: Option<Matrix>,
    /// The table, not yet read, because how to read it depends on the options.
    pub table: Option<RawTable>,
    /// Those of [`ROW_FIELDS`] that were given as arrays or as a number. Cells may be missing.
    pub row_fields: Vec<(&'static str, Cells)>,
    /// Every other field of a JSON body, or of the `options` part of a form.
    pub options: Map<String, Value>,
    /// The memory that all of these take.
    pub memory: Vec<Reservation>,
}

/// Decompresses the body and takes it apart.
pub fn open(_request: Request, _budget: &Budget) -> Result<Envelope> {
    todo!()
}

/// A table in the format that it came in.
pub struct RawTable {}

/// How one column is to be read.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// Not at all. It is left out of the table, and nothing in it is an error.
    Skip,
    /// As numbers or as text, by what it holds. A stray word among numbers is an error.
    Infer,
    /// As numbers. Any word is an error.
    Numbers,
    /// As text, with numbers and booleans spelt the same way whatever the format.
    Text,
}

/// What the caller has said of a delimited file. What is absent is worked out from the file.
#[derive(Clone, Copy, Debug, Default)]
pub struct Dialect {
    /// The byte between cells: the `delimiter` option.
    pub delimiter: Option<u8>,
    /// The decimal mark, a point or a comma: the `decimal` option.
    pub decimal: Option<u8>,
}

impl RawTable {
    /// Reads the table. `choose` sees the column names, less any unnamed index column, and says
    /// how to read each. The reservation covers the table's memory.
    pub fn read(
        self,
        _dialect: Dialect,
        _choose: &mut dyn FnMut(&[String]) -> Result<Vec<Kind>>,
        _budget: &Budget,
    ) -> Result<(Table, Reservation)> {
        todo!()
    }
}
