//! One decoder for each format. They know formats, and nothing of what options mean.

mod arrow;
mod body;
mod cells;
mod columns;
mod csv;
mod form;
mod json;
mod ledger;
mod number;
mod scan;
mod slots;

use bytes::Bytes;
use serde_json::{Map, Value};

use self::body::{Format, MediaType};
use self::ledger::Ledger;
use super::Request;
use crate::budget::Reservation;
use crate::data::Matrix;
use crate::data::names::quoted;
use crate::data::table::{Cells, Table};
use crate::{Budget, Code, Error, Result};

/// The fields of a JSON request that hold one value for each row.
pub const ROW_FIELDS: [&str; 6] =
    ["y", "sample_weights", "offset", "exposure", "fold_ids", "groups"];

/// The most rows that a matrix or a table may have.
const MAX_ROWS: usize = 1_000_000_000;
/// The most columns that a dense matrix or a table may have.
const MAX_COLUMNS: usize = 2_000_000;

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
pub fn open(request: Request, budget: &Budget) -> Result<Envelope> {
    let media = MediaType::parse(request.content_type.as_deref())?;
    let encoding = request.content_encoding.as_deref().unwrap_or_default();
    let body = body::decompress(request.body, encoding, request.max_body_bytes, budget)?;
    match media.format {
        Format::Json => json::open(media.text(body, budget)?, budget),
        Format::Form => {
            let header = request.content_type.unwrap_or_default();
            form::open(body, &header, request.max_body_bytes, budget)
        }
        _ => {
            let table = RawTable::new(&media, body, budget)?;
            Ok(Envelope { table: Some(table), ..Envelope::default() })
        }
    }
}

/// A table in the format that it came in.
pub struct RawTable(Source);

enum Source {
    Json(Bytes, json::Layout),
    Delimited(Bytes),
    Arrow(Bytes),
    Parquet(Bytes),
}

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

/// Sees a table's column names and says how to read each.
type Choose<'a> = &'a mut dyn FnMut(&[String]) -> Result<Vec<Kind>>;

impl RawTable {
    fn new(media: &MediaType, file: Bytes, budget: &Budget) -> Result<Self> {
        Ok(Self(match media.format {
            Format::Json => json::open_table(media.text(file, budget)?, budget)?,
            Format::Delimited => Source::Delimited(media.text(file, budget)?),
            Format::Arrow => Source::Arrow(file),
            Format::Parquet => Source::Parquet(file),
            Format::Form => {
                return Err(body::unsupported("the `data` part cannot be another form"));
            }
        }))
    }

    /// Reads the table. `choose` sees the column names, less any unnamed index column, and says
    /// how to read each. The reservation covers the table's memory.
    pub fn read(
        self,
        dialect: Dialect,
        choose: &mut dyn FnMut(&[String]) -> Result<Vec<Kind>>,
        budget: &Budget,
    ) -> Result<(Table, Reservation)> {
        let given = [("delimiter", dialect.delimiter), ("decimal", dialect.decimal)];
        if let Some((option, _)) = given.into_iter().find(|(_, byte)| byte.is_some())
            && !matches!(self.0, Source::Delimited(_))
        {
            return Err(Error::option(option, format!("`{option}` applies only to CSV and TSV")));
        }
        let ledger = Ledger::new(budget)?;
        let table = match self.0 {
            Source::Json(text, layout) => json::read_table(&text, &layout, choose, &ledger),
            Source::Delimited(text) => csv::read(&text, dialect, choose, &ledger),
            Source::Arrow(file) => arrow::ipc::read(file, choose, &ledger),
            Source::Parquet(file) => arrow::parquet::read(file, choose, &ledger),
        }?;
        Ok((table, ledger.close()))
    }
}

fn unreadable(detail: impl Into<String>) -> Error {
    Error::new(Code::Unreadable, detail)
}

/// Fails if there are more than `limit` of `what`.
#[inline]
fn within(count: usize, limit: usize, what: &str) -> Result<()> {
    if count <= limit {
        return Ok(());
    }
    Err(Error::new(Code::TooLarge, format!("the data is past the limit of {limit} {what}")))
}

/// The start of the caller's text, quoted for a message.
fn excerpt(text: impl AsRef<[u8]>) -> String {
    let text = text.as_ref();
    quoted(&String::from_utf8_lossy(&text[..text.len().min(1024)]))
}

/// The line of `text` that the byte `at` is on, counted from 1.
fn line_number(text: &[u8], at: usize) -> usize {
    let count = |byte| memchr::memchr_iter(byte, &text[..at.min(text.len())]).count();
    1 + count(b'\n').max(count(b'\r'))
}
