//! SVG plots of a path and of cross-validation.

use crate::fit::Fit;
use crate::fit::cv::{CrossValidation, Metric};

/// The weights against log lambda, with the largest labelled.
pub fn path(_fits: &[Fit], _feature_name: &dyn Fn(usize) -> String) -> String {
    todo!()
}

/// The held-out score against log lambda, with its bars and both chosen lambdas.
pub fn cross_validation(_result: &CrossValidation, _metric: Metric) -> String {
    todo!()
}
