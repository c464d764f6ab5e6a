//! Solvers of penalised weighted least squares, and nothing else.

mod active_set;
mod cholesky;
mod clarabel;
mod constraints;
mod dual;
mod face;
mod hessian;
mod quadratic;
pub mod ridge;
mod square;
pub mod subgradient;

pub use self::clarabel::Report;
pub use quadratic::{Iterate, Quadratic};
