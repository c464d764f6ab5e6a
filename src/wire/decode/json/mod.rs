//! A JSON request: its data goes straight to arrays, and its other fields become options.

mod cursor;
mod matrix;
mod sparse;
mod table;
mod value;

use bytes::Bytes;

use self::cursor::Cursor;
pub use self::table::{Layout, read as read_table};
use super::cells::Draft;
use super::ledger::Ledger;
use super::{Envelope, Kind, ROW_FIELDS, RawTable, Source, excerpt, unreadable};
use crate::data::table::Cells;
use crate::{Budget, Code, Error, Result};

pub fn open(text: Bytes, budget: &Budget) -> Result<Envelope> {
    let mut cursor = Cursor { text: &text, at: 0 };
    if cursor.peek() != b'{' {
        return Err(not_an_object(cursor));
    }
    let ledger = Ledger::new(budget)?;
    let mut envelope = Envelope::default();
    cursor.members(|cursor, key| {
        budget.check()?;
        let key = String::from_utf8_lossy(&key);
        let row_field = ROW_FIELDS.into_iter().find(|&field| field == key);
        let is_data = row_field.is_some() || matches!(&*key, "x" | "X" | "table");
        if is_data && cursor.is_absent() {
            return cursor.scalar().map(drop);
        }
        let repeated = match (&*key, row_field) {
            ("x" | "X", _) => {
                let x = matrix::read(cursor, &ledger).map_err(|error| in_field(error, "x"))?;
                envelope.x.replace(x).is_some()
            }
            ("table", _) => {
                let layout = Layout::find(cursor, &ledger).map_err(|e| in_field(e, "table"))?;
                envelope.table.replace(RawTable(Source::Json(text.clone(), layout))).is_some()
            }
            (_, Some(field)) if envelope.row_fields.iter().any(|given| given.0 == field) => true,
            (_, Some(field)) if field == "y" || !is_name(*cursor) => {
                let cells = read_row_field(cursor, field, &ledger)?;
                envelope.row_fields.push((field, cells));
                envelope.options.contains_key(field)
            }
            _ => {
                ledger.charge(1, value::MEMBER_BYTES + key.len())?;
                let value = value::read(cursor, 0, &ledger).map_err(|e| in_field(e, &key))?;
                envelope.options.insert(key.to_string(), value).is_some()
            }
        };
        if repeated {
            return Err(Error::option(&key, format!("{} is given twice", excerpt(&*key))));
        }
        Ok(())
    })?;
    expect_end(cursor)?;
    envelope.memory.push(ledger.close());
    Ok(envelope)
}

/// Opens a file that holds a table and nothing else.
pub(super) fn open_table(text: Bytes, budget: &Budget) -> Result<Source> {
    let ledger = Ledger::new(budget)?;
    let mut cursor = Cursor { text: &text, at: 0 };
    let layout = Layout::find(&mut cursor, &ledger)?;
    expect_end(cursor)?;
    Ok(Source::Json(super::body::reserved(text, ledger.close()), layout))
}

/// Whether this is one string, which names a column.
fn is_name(mut cursor: Cursor) -> bool {
    matches!(cursor.scalar(), Ok(Some(cell)) if cell.quoted)
}

fn read_row_field(cursor: &mut Cursor, name: &str, ledger: &Ledger) -> Result<Cells> {
    let kind = match name {
        "y" | "fold_ids" => Kind::Infer,
        "groups" => Kind::Text,
        _ => Kind::Numbers,
    };
    let start = *cursor;
    let draft = Draft { name, kind, keeps_codes: false, origin: &start, ledger };
    let read_as_text = || Ok(table::read_column(&mut { start }, Kind::Text, ledger)?.slots);
    table::read_column(cursor, kind, ledger)
        .and_then(|column| Ok(draft.settle(column.slots, read_as_text)?.cells))
        .map_err(|error| in_field(Error { column: None, ..error }, name))
}

fn in_field(error: Error, field: &str) -> Error {
    if error.ends_job() || error.field.is_some() { error } else { error.in_field(field) }
}

fn expect_end(mut cursor: Cursor) -> Result<()> {
    cursor.peek();
    if cursor.at < cursor.text.len() { Err(cursor.expected("the end of the body")) } else { Ok(()) }
}

fn not_an_object(cursor: Cursor) -> Error {
    let rest = &cursor.text[cursor.at..];
    if rest.is_empty() {
        return unreadable(
            "the body is empty: send a JSON object, or a table with its Content-Type",
        );
    }
    let detail = format!(
        "the body was read as JSON, but it starts with {} and not with an object. If it is a \
         table, name its type, as in `curl -H 'Content-Type: text/csv' --data-binary @FILE`",
        excerpt(&rest[..rest.len().min(20)])
    );
    let is_json =
        rest.len() < 1 << 20 && serde_json::from_slice::<serde::de::IgnoredAny>(rest).is_ok();
    Error::new(if is_json { Code::InvalidData } else { Code::Unreadable }, detail)
}
