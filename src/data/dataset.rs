//! The rows that a model is fitted to.

use super::matrix::{Matrix, gather};
use crate::budget::Reservation;
use crate::{Budget, Result};

/// Features and a response. Every number is finite and every vector has an entry for each row.
#[derive(Clone, Debug)]
pub struct Dataset {
    /// The features.
    pub x: Matrix,
    /// The response.
    pub y: Vec<f64>,
    /// Non-negative sample weights. `None` is 1 for all.
    pub weights: Option<Vec<f64>>,
    /// A known term of the linear predictor.
    pub offset: Option<Vec<f64>>,
    /// The cells of `x` that stand in for missing ones.
    pub imputed: Vec<Imputed>,
}

/// The missing cells of one column.
#[derive(Clone, Debug)]
pub struct Imputed {
    /// The column of `x`.
    pub column: usize,
    /// Its missing rows, ascending.
    pub rows: Vec<u32>,
}

impl Dataset {
    /// Unweighted rows with no offset.
    pub fn new(x: Matrix, y: Vec<f64>) -> Self {
        Self { x, y, weights: None, offset: None, imputed: Vec::new() }
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.y.len()
    }

    /// The memory that a copy would take.
    pub fn bytes(&self) -> usize {
        self.x.bytes() + 3 * size_of_val(&self.y[..])
    }

    /// A copy of the strictly ascending rows `kept`. Imputed cells keep their values.
    pub fn select_rows(&self, kept: &[u32]) -> Self {
        self.with_features(kept, self.x.select_rows(kept))
    }

    /// [`Self::select_rows`] for several sets, in one pass over the features.
    pub fn select_row_sets(&self, sets: &[&[u32]]) -> Vec<Self> {
        let features = sets.iter().zip(self.x.select_row_sets(sets));
        features.map(|(kept, x)| self.with_features(kept, x)).collect()
    }

    /// The rows `kept`, whose features are `x`.
    fn with_features(&self, kept: &[u32], x: Matrix) -> Self {
        let renumber = |row| kept.binary_search(row).ok().map(|new| new as u32);
        let imputed = self.imputed.iter().map(|imputed| Imputed {
            column: imputed.column,
            rows: imputed.rows.iter().filter_map(renumber).collect(),
        });
        Self {
            x,
            y: gather(&self.y, kept),
            weights: self.weights.as_deref().map(|weights| gather(weights, kept)),
            offset: self.offset.as_deref().map(|offset| gather(offset, kept)),
            imputed: imputed.collect(),
        }
    }

    /// The sum of the sample weights.
    pub fn total_weight(&self) -> f64 {
        self.weights.as_ref().map_or(self.rows() as f64, |weights| weights.iter().sum())
    }

    /// Each row's share of the total weight.
    pub(crate) fn shares(&self) -> Vec<f64> {
        let total = self.total_weight();
        match &self.weights {
            Some(weights) => weights.iter().map(|weight| weight / total).collect(),
            None => vec![1.0 / total; self.rows()],
        }
    }

    /// A copy without the rows of weight 0, if there are any. They must not make a column look
    /// varied, or classes look inseparable.
    pub(crate) fn without_weightless_rows(
        &self,
        budget: &Budget,
    ) -> Result<Option<(Self, Reservation)>> {
        let Some(weights) = self.weights.as_ref().filter(|weights| weights.contains(&0.0)) else {
            return Ok(None);
        };
        let memory = budget.reserve(self.bytes())?;
        let kept: Vec<u32> =
            (0..).zip(weights).filter(|(_, weight)| **weight > 0.0).map(|(row, _)| row).collect();
        Ok(Some((self.select_rows(&kept), memory)))
    }

    /// For each entry of `imputed`, the weighted mean of the cells that are present, or 0 if none is.
    pub fn observed_means(&self) -> Vec<f64> {
        let mean = |imputed: &Imputed| {
            let values = self.x.to_dense(imputed.column);
            let mut missing = imputed.rows.iter().peekable();
            let (mut mean, mut total) = (0.0, 0.0);
            for (row, value) in values.into_iter().enumerate() {
                let weight = self.weights.as_ref().map_or(1.0, |weights| weights[row]);
                if missing.next_if(|&&next| next as usize == row).is_none() && weight > 0.0 {
                    // A running mean leaves a constant column exactly constant.
                    total += weight;
                    mean += (value - mean) * (weight / total);
                }
            }
            mean
        };
        self.imputed.iter().map(mean).collect()
    }

    /// Fills the cells of each entry of `imputed` with the matching entry of `means`.
    pub fn impute(&mut self, means: &[f64]) {
        for (imputed, &mean) in self.imputed.iter().zip(means) {
            let mut values = self.x.to_dense(imputed.column);
            imputed.rows.iter().for_each(|&row| values[row as usize] = mean);
            self.x.replace(imputed.column, values);
        }
    }
}
