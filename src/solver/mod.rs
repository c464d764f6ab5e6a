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
mod sweeps;
mod triangle;
mod working_set;

pub use self::clarabel::Report;
pub use quadratic::{Blend, Iterate, Quadratic};
pub use recession::Recession;
pub use sweeps::Sweeps;
pub use working_set::WorkingSet;
