//! From the folds' scores to a choice of lambda.

use super::Metric;
use crate::fit::Fit;

/// Mean scores within this share of each other differ by rounding alone, and count as a tie.
const TIE: f64 = 64.0 * f64::EPSILON;

/// The held-out scores of one L1 share.
#[derive(Clone, Debug, serde::Serialize, utoipa::ToSchema)]
pub struct Curve {
    /// The L1 share.
    pub l1_ratio: f64,
    /// The grid.
    pub lambdas: Vec<f64>,
    /// The weighted mean of the folds' scores at each lambda.
    pub mean: Vec<f64>,
    /// The standard error of `mean`.
    pub standard_error: Vec<f64>,
    /// The score of each fold at each lambda.
    pub fold_scores: Vec<Vec<f64>>,
    /// The number of nonzero weights at each lambda, fitted to all the data.
    pub nonzero: Vec<usize>,
}

impl Curve {
    /// Sums up `totals`, which holds each fold's scores times its entry of `weights`.
    pub(super) fn new(
        l1_ratio: f64,
        fits: &[Fit],
        mut totals: Vec<Vec<f64>>,
        weights: &[f64],
    ) -> Self {
        let weight: f64 = weights.iter().sum();
        let mean: Vec<f64> = (0..fits.len())
            .map(|point| totals.iter().map(|fold| fold[point]).sum::<f64>() / weight)
            .collect();
        for (fold, weight) in totals.iter_mut().zip(weights) {
            fold.iter_mut().for_each(|total| *total /= weight);
        }
        let fold_scores = totals;
        let standard_error = mean.iter().enumerate().map(|(point, mean)| {
            // Scaled, since the square of a finite score may overflow.
            let scale = mean.max(f64::MIN_POSITIVE);
            let squares = fold_scores
                .iter()
                .zip(weights)
                .map(|(fold, share)| share / weight * ((fold[point] - mean) / scale).powi(2));
            scale * (squares.sum::<f64>() / (weights.len() - 1) as f64).sqrt()
        });
        Self {
            l1_ratio,
            lambdas: fits.iter().map(|fit| fit.lambda).collect(),
            standard_error: standard_error.collect(),
            mean,
            fold_scores,
            nonzero: fits.iter().map(|fit| fit.weights.len()).collect(),
        }
    }

    /// The point with the best mean score.
    pub(super) fn best(&self, metric: Metric) -> usize {
        let least = self.mean.iter().map(|&mean| metric.loss(mean)).fold(f64::INFINITY, f64::min);
        self.largest_within(least, metric)
    }

    /// The point of largest lambda within one standard error of the point `best`.
    pub(super) fn within_one_error(&self, best: usize, metric: Metric) -> usize {
        self.largest_within(metric.loss(self.mean[best]) + self.standard_error[best], metric)
    }

    fn largest_within(&self, limit: f64, metric: Metric) -> usize {
        (0..self.lambdas.len())
            .filter(|&point| no_worse(metric.loss(self.mean[point]), limit))
            .min_by(|&a, &b| self.lambdas[b].total_cmp(&self.lambdas[a]))
            .expect("the best point is within any limit")
    }

    /// Whether this curve's best point is better than the other's, or as good at a larger lambda.
    pub(super) fn beats(&self, other: &Self, metric: Metric) -> bool {
        let [(loss, lambda), (other_loss, other_lambda)] = [self, other].map(|curve| {
            let best = curve.best(metric);
            (metric.loss(curve.mean[best]), curve.lambdas[best])
        });
        !no_worse(other_loss, loss) || (no_worse(loss, other_loss) && lambda > other_lambda)
    }

    /// A warning, if the point `best` is at either end of the grid.
    pub(super) fn edge_warning(&self, best: usize) -> Option<String> {
        let lambda = self.lambdas[best];
        let has_larger = self.lambdas.iter().any(|&other| other > lambda);
        let has_smaller = self.lambdas.iter().any(|&other| other < lambda);
        let advice = match (has_larger, has_smaller) {
            (true, false) if lambda == 0.0 => "no penalty on it improved the score",
            (true, false) => {
                "a smaller one may score better; lower lambda_min_ratio or give smaller lambdas"
            }
            (false, true) if self.nonzero[best] == 0 => {
                "no model scored better than the one without features"
            }
            (false, true) => "a larger one may score better; give larger lambdas",
            _ => return None,
        };
        let end = if has_larger { "smallest" } else { "largest" };
        Some(format!("the best lambda is the {end}, at the edge of the grid: {advice}"))
    }
}

fn no_worse(loss: f64, limit: f64) -> bool {
    loss <= limit + TIE * limit.abs()
}
