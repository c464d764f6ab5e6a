//! The one error type.

use std::fmt;

/// A result whose error is enetd's.
pub type Result<T> = std::result::Result<T, Error>;

/// The kind of an [`Error`]. Clients match on its name, so names never change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, utoipa::ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Code {
    /// The body is not in the format that it claims.
    Unreadable,
    /// The API key is absent or wrong.
    Unauthorized,
    /// No such route.
    NotFound,
    /// The route does not take this method.
    MethodNotAllowed,
    /// The client sent its request too slowly.
    RequestTimeout,
    /// The request is past a stated limit.
    TooLarge,
    /// The content type or encoding is not supported.
    UnsupportedMediaType,
    /// A field is not one that the route knows.
    UnknownField,
    /// An option is absent, out of range or at odds with another.
    InvalidOption,
    /// The data is empty, ragged, mismatched or out of range.
    InvalidData,
    /// A cell is missing.
    MissingValue,
    /// No weights satisfy the bounds and constraints.
    Infeasible,
    /// The objective has no finite optimum.
    Unbounded,
    /// Subgradient steps grew without bound.
    Diverged,
    /// No solver reached an answer that could be certified.
    NotCertified,
    /// The server has no room for the job now.
    Busy,
    /// The server is shutting down.
    Draining,
    /// The deadline passed.
    Deadline,
    /// The client left.
    Cancelled,
    /// A bug in enetd.
    Internal,
}

/// A column, as the caller knows it.
#[derive(Clone, Debug, PartialEq, serde::Serialize, utoipa::ToSchema)]
#[serde(untagged)]
pub enum ColumnId {
    /// Counted from 0.
    Index(usize),
    /// As in the table's header.
    Name(String),
}

impl From<usize> for ColumnId {
    fn from(index: usize) -> Self {
        Self::Index(index)
    }
}

impl From<&str> for ColumnId {
    fn from(name: &str) -> Self {
        Self::Name(name.to_owned())
    }
}

/// What went wrong, and where.
#[derive(Clone, Debug, PartialEq)]
pub struct Error {
    /// The kind of error.
    pub code: Code,
    /// The cause, the place and what to change. It may quote the caller's data, so it is never logged.
    pub detail: String,
    /// The request field at fault.
    pub field: Option<String>,
    /// The data row at fault, counted from 0.
    pub row: Option<usize>,
    /// The column at fault.
    pub column: Option<ColumnId>,
    /// The table's columns, when the error is that none was named as the target.
    pub columns: Box<[String]>,
}

impl Error {
    /// An error with no place.
    pub fn new(code: Code, detail: impl Into<String>) -> Self {
        let (detail, columns) = (detail.into(), Box::default());
        Self { code, detail, field: None, row: None, column: None, columns }
    }

    /// An error in the option `field`.
    pub fn option(field: &str, detail: impl Into<String>) -> Self {
        Self::new(Code::InvalidOption, detail).in_field(field)
    }

    /// An error in the data.
    pub fn data(detail: impl Into<String>) -> Self {
        Self::new(Code::InvalidData, detail)
    }

    /// Names the request field at fault.
    pub fn in_field(self, field: &str) -> Self {
        Self { field: Some(field.to_owned()), ..self }
    }

    /// Names the row at fault.
    pub fn at_row(self, row: usize) -> Self {
        Self { row: Some(row), ..self }
    }

    /// Names the column at fault.
    pub fn at_column(self, column: impl Into<ColumnId>) -> Self {
        Self { column: Some(column.into()), ..self }
    }

    /// Whether the whole job must stop, as opposed to one solver, fold or group having failed.
    pub fn ends_job(&self) -> bool {
        matches!(self.code, Code::Busy | Code::Draining | Code::Deadline | Code::Cancelled)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.detail)
    }
}

impl std::error::Error for Error {}
