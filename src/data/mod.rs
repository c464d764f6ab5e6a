//! Data in memory: the only module that knows dense from sparse.

mod dataset;
pub(crate) mod design;
pub mod encoding;
pub(crate) mod gram;
pub(crate) mod kernels;
mod matrix;
mod moments;
pub mod names;
pub(crate) mod normal;
mod packed;
mod precise;
mod products;
mod sparse_gram;
pub mod table;
pub(crate) mod tiles;

pub use dataset::{Dataset, Imputed};
pub use matrix::Matrix;
pub use moments::Moments;
