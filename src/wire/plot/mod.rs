//! SVG plots of a path and of cross-validation.

mod axis;
mod figure;
mod scores;
mod weights;

pub use scores::cross_validation;
pub use weights::path;
