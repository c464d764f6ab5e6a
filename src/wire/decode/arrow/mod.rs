//! Arrow IPC and Parquet, whose libraries both give Arrow arrays.
//!
//! Those libraries allocate what a file claims and may panic on a damaged one, so declared sizes are
//! reserved before they are called, and every call is [`guarded`].

mod column;
mod declared;
pub mod ipc;
pub mod parquet;
mod thrift;

use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};

use arrow_schema::Schema;

use super::columns::{self, Header};
use super::ledger::Ledger;
use super::{Choose, Kind, excerpt, unreadable};
use crate::{Error, Result};

/// Calls a library on a file of the given `format`.
fn guarded<T, E: Display>(
    format: &str,
    call: impl FnOnce() -> std::result::Result<T, E>,
) -> Result<T> {
    match catch_unwind(AssertUnwindSafe(call)) {
        Ok(result) => result.map_err(|error| damaged(format, error)),
        Err(_) => Err(damaged(format, "its parts contradict each other")),
    }
}

fn damaged(format: &str, cause: impl Display) -> Error {
    let cause: String = cause.to_string().chars().take(200).collect();
    unreadable(format!("the data is not {format}, or is damaged or truncated: {cause}"))
}

/// Asks which columns to read, and checks that they have types that can be read.
fn header(schema: &Schema, choose: Choose, ledger: &Ledger) -> Result<Header> {
    let fields = schema.fields();
    for (index, field) in fields.iter().enumerate() {
        columns::admit(index + 1, field.name().len(), ledger)?;
    }
    let header = Header::new(fields.iter().map(|field| field.name().clone()).collect(), choose)?;
    let mut used = fields.iter().zip(&header.kinds).filter(|(_, kind)| **kind != Kind::Skip);
    match used.find(|(field, _)| !column::is_readable(field.data_type())) {
        Some((field, _)) => {
            let detail = format!(
                "column {} has the type {}, which is not numbers, booleans or text: convert it, \
                 or name it in `exclude`",
                excerpt(field.name()),
                excerpt(field.data_type().to_string())
            );
            Err(Error::data(detail).at_column(field.name().as_str()))
        }
        None => Ok(header),
    }
}
