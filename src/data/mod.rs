//! Data in memory: the only module that knows dense from sparse.

mod dataset;
mod matrix;
mod moments;
pub mod table;

pub use dataset::{Dataset, Imputed};
pub use matrix::Matrix;
pub use moments::Moments;
