//! Data in memory: the only module that knows dense from sparse.

mod dataset;
pub mod encoding;
mod matrix;
mod moments;
pub mod names;
mod precise;
pub mod table;

pub use dataset::{Dataset, Imputed};
pub use matrix::Matrix;
pub use moments::Moments;
