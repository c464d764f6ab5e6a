//! Exact, certified elastic net models, as a library and as an HTTP service.

pub mod budget;
pub mod data;
pub mod error;
pub mod family;
pub mod fit;
pub mod model;
mod penalty;
mod problem;
pub mod server;
mod solver;
pub mod spec;
pub mod wire;

pub use budget::Budget;
pub use error::{Code, Error, Result};
