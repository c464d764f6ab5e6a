//! The matrix `x` as an array of rows.

use super::cursor::Cursor;
use super::sparse;
use crate::data::Matrix;
use crate::wire::decode::ledger::Ledger;
use crate::wire::decode::slots;
use crate::wire::decode::{MAX_COLUMNS, MAX_ROWS, within};
use crate::{Code, Error, Result};

/// What [`Matrix`] needs for a column beside its numbers.
pub const COLUMN_BYTES: usize = 64;

pub fn read(cursor: &mut Cursor, ledger: &Ledger) -> Result<Matrix> {
    if cursor.peek() == b'{' {
        return sparse::read(cursor, ledger);
    }
    if cursor.peek_inside() == Some(b'{') {
        return Err(Error::data("`x` holds records: send them as `table`, and name the `target`"));
    }
    let scratch = Ledger::new(ledger.budget)?;
    let starts = element_starts(cursor, &scratch)?;
    let Some(&first) = starts.first() else {
        return Err(Error::data("`x` is empty: it has no rows"));
    };
    let rows = starts.len();
    let columns = cursor.to(first).elements(|cursor, column| {
        within(column + 1, MAX_COLUMNS, "columns").and_then(|()| cursor.skip())
    })?;
    if columns == 0 {
        return Err(Error::data("`x` is empty: its first row has no columns").at_row(0));
    }

    ledger.charge(columns, rows * size_of::<f64>() + COLUMN_BYTES)?;
    let mut values = vec![0.0; rows * columns];
    slots::fill(rows, values.chunks_exact_mut(rows), ledger.budget, |row, block, index| {
        let count = cursor.to(starts[row]).elements(|cursor, column| {
            let Some(part) = block.get_mut(column) else {
                return Err(ragged(row, "more", columns));
            };
            part[index] = match cursor.number() {
                Some(value) => value,
                None => other_cell(cursor, row, column)?,
            };
            Ok(())
        })?;
        if count < columns { Err(ragged(row, "fewer", columns)) } else { Ok(()) }
    })?;
    Ok(Matrix::from_column_major(rows, columns, values))
}

/// Moves past an array of rows, and says where each starts.
pub fn element_starts(cursor: &mut Cursor, ledger: &Ledger) -> Result<Vec<usize>> {
    let mut starts = Vec::new();
    cursor.elements(|cursor, _| {
        let first = cursor.peek();
        ledger.push(&mut starts, cursor.at)?;
        // No one comes back to what follows a bare value, so it is checked now.
        if matches!(first, b'[' | b'{') {
            cursor.skip_large(ledger.budget)
        } else {
            cursor.scalar().map(drop)
        }
    })?;
    within(starts.len(), MAX_ROWS, "rows")?;
    Ok(starts)
}

/// A boolean, or R's `[v]` for a number. Anything else gives `None`.
pub fn unusual_number(cursor: &mut Cursor) -> Result<Option<f64>> {
    Ok(cursor.scalar()?.filter(|cell| !cell.quoted).and_then(|cell| match &*cell.text {
        b"true" => Some(1.0),
        b"false" => Some(0.0),
        text => Cursor { text, at: 0 }.number(),
    }))
}

#[cold]
fn other_cell(cursor: &mut Cursor, row: usize, column: usize) -> Result<f64> {
    let start = *cursor;
    if let Some(value) = unusual_number(cursor)? {
        return Ok(value);
    }
    let text = start.excerpt();
    let (code, fault) = match text.trim_matches('"') {
        "null" | "NaN" | "NA" | "{}" => (
            Code::MissingValue,
            "missing: fill it in, or send a `table` and set `missing` to `drop` or `impute`",
        ),
        _ if { start }.peek() == b'"' => (Code::InvalidData, "text and not a number"),
        _ => (Code::InvalidData, "not a finite number"),
    };
    let detail =
        format!("`x` has {text} at row {row}, column {column} (counted from 0), which is {fault}");
    Err(Error::new(code, detail).at_row(row).at_column(column))
}

#[cold]
fn ragged(row: usize, than: &str, columns: usize) -> Error {
    let detail = format!(
        "`x` is ragged: row {row} (counted from 0) has {than} columns than row 0, which has \
         {columns}"
    );
    Error::data(detail).at_row(row)
}
