//! Solvers of penalised weighted least squares, and nothing else.

mod active_set;
mod cholesky;
mod clarabel;
mod constraints;
mod dual;
mod face;
mod hessian;
mod program;
mod quadratic;
mod recession;
pub mod ridge;
mod square;
pub mod subgradient;

pub use self::clarabel::Report;
pub use quadratic::{Iterate, Quadratic};
pub use recession::Recession;
