//! Errors as callers see them.

use serde::Serialize;

use crate::data::encoding::Encoding;
use crate::data::names::quoted;
use crate::error::ColumnId;
use crate::{Code, Error};

/// An error, as RFC 9457 lays it out.
#[derive(Serialize, utoipa::ToSchema)]
pub struct Problem<'a> {
    /// Always `about:blank`: `code` tells errors apart.
    r#type: &'static str,
    /// The name of the HTTP status.
    title: &'static str,
    /// The HTTP status.
    status: u16,
    /// The kind of error. These names never change.
    code: Code,
    /// The cause, the place and what to change.
    detail: &'a str,
    /// The request field at fault.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    field: Option<&'a str>,
    /// The data row at fault, counted from 0.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    row: Option<usize>,
    /// The column at fault: its name, or its place counted from 0.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    column: Option<&'a ColumnId>,
    /// The table's columns, when the error is that `target` is absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    columns: Option<&'a [String]>,
}

impl<'a> From<&'a Error> for Problem<'a> {
    fn from(error: &'a Error) -> Self {
        let (status, title) = match error.code {
            Code::Unreadable => (400, "Bad Request"),
            Code::Unauthorized => (401, "Unauthorized"),
            Code::NotFound => (404, "Not Found"),
            Code::MethodNotAllowed => (405, "Method Not Allowed"),
            Code::RequestTimeout => (408, "Request Timeout"),
            Code::TooLarge => (413, "Content Too Large"),
            Code::UnsupportedMediaType => (415, "Unsupported Media Type"),
            Code::UnknownField
            | Code::InvalidOption
            | Code::InvalidData
            | Code::MissingValue
            | Code::Infeasible
            | Code::Unbounded
            | Code::Diverged
            | Code::NotCertified => (422, "Unprocessable Content"),
            // Nobody is left to read this one; nginx's number for it keeps it apart in logs.
            Code::Cancelled => (499, "Client Closed Request"),
            Code::Internal => (500, "Internal Server Error"),
            Code::Busy | Code::Draining => (503, "Service Unavailable"),
            Code::Deadline => (504, "Gateway Timeout"),
        };
        let Error { code, detail, field, row, column, columns } = error;
        let columns = (!columns.is_empty()).then_some(&**columns);
        let (field, column) = (field.as_deref(), column.as_ref());
        Self {
            r#type: "about:blank",
            title,
            status,
            code: *code,
            detail,
            field,
            row: *row,
            column,
            columns,
        }
    }
}

/// The HTTP status of an error.
pub fn status(error: &Error) -> u16 {
    Problem::from(error).status
}

/// An error as one line of `application/problem+json`.
pub fn problem_json(error: &Error) -> Vec<u8> {
    serde_json::to_vec(&Problem::from(error)).expect("text and whole numbers always serialise")
}

/// Restates an error about a selection of rows, which came from `rows`, in the caller's numbering.
pub fn in_original_rows(mut error: Error, rows: &[u32]) -> Error {
    if let Some(row) = error.row
        && let Some(&original) = rows.get(row)
    {
        error.detail = error.detail.replacen(&format!("row {row}"), &format!("row {original}"), 1);
        error.row = Some(original as usize);
    }
    error
}

/// Restates an error about a feature's place in terms of its name.
pub fn with_feature_name(mut error: Error, encoding: &Encoding) -> Error {
    if let Some(ColumnId::Index(feature)) = error.column
        && encoding.has_names()
    {
        let name = encoding.name(feature);
        let (place, named) = (format!("feature {feature}"), format!("feature {}", quoted(&name)));
        error.detail = error.detail.replacen(&place, &named, 1);
        error.column = Some(ColumnId::Name(name.into()));
    }
    error
}
