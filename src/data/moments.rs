//! Mergeable sums that hold all that least squares needs of the rows.

use ndarray::Array2;

use super::Dataset;
use crate::{Budget, Result};

/// The weighted means and centred cross-products of the features and, last, `y − offset`.
#[derive(Clone, Debug)]
pub struct Moments {
    /// The number of rows.
    pub rows: usize,
    /// The sum of the sample weights.
    pub weight: f64,
    /// The weighted means, rounded.
    pub means: Vec<f64>,
    /// What rounding took from each mean. Merging needs it when a mean dwarfs its spread.
    pub mean_remainders: Vec<f64>,
    /// The symmetric matrix of `Σ weight·(a − mean a)·(b − mean b)`.
    pub cross_products: Array2<f64>,
}

impl Moments {
    /// Reduces all rows.
    pub fn of(_data: &Dataset, _budget: &Budget) -> Result<Self> {
        todo!()
    }

    /// Reduces the strictly ascending `rows`.
    pub fn of_rows(_data: &Dataset, _rows: &[u32], _budget: &Budget) -> Result<Self> {
        todo!()
    }

    /// The number of features.
    pub fn features(&self) -> usize {
        self.means.len() - 1
    }

    /// Adds the rows of `other`, which has the same features.
    pub fn merge(&mut self, _other: &Self) {
        todo!()
    }

    /// The weighted sum of squared residuals of a model, given its nonzero weights.
    pub fn squared_error(&self, _weights: &[(usize, f64)], _intercept: f64) -> f64 {
        todo!()
    }
}
