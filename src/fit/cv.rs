//! Cross-validation of lambda and the L1 share.

use super::{Fit, Progress};
use crate::data::{Dataset, Moments};
use crate::spec::{Grid, Spec};
use crate::{Budget, Result};

/// The data, and how it falls into folds.
pub enum Folded<'a> {
    /// Rows to be split.
    Rows(&'a Dataset, Folds<'a>),
    /// The sums of each fold.
    Moments(&'a [Moments]),
}

/// How rows fall into folds.
#[derive(Clone, Copy)]
pub enum Folds<'a> {
    /// Each row's fold, numbered from 0 with no gaps.
    Given(&'a [u32]),
    /// Drawn at random, stratified for a binomial response.
    Shuffled {
        /// How many folds. `None` is 10, or fewer if the data allows no more.
        count: Option<usize>,
        /// The same seed gives the same folds.
        seed: u64,
        /// Each row's group, numbered from 0 with no gaps. A group stays in one fold.
        groups: Option<&'a [u32]>,
    },
    /// One more block of consecutive rows than folds, each scored by a fit to the blocks before it.
    Forward {
        /// How many folds. `None` is 10, or fewer if the data allows no more.
        count: Option<usize>,
    },
}

/// How held-out rows are scored.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Metric {
    /// The mean unit deviance, which for a gaussian response is the mean squared error.
    Deviance,
    /// The mean absolute error.
    Mae,
    /// The area under the ROC curve, which is maximised.
    Auc,
    /// The share of wrong labels.
    Misclassification,
}

/// Which lambda is chosen.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize, utoipa::ToSchema)]
pub enum Select {
    /// The one with the best mean score.
    #[serde(rename = "min")]
    Best,
    /// The largest within one standard error of the best.
    #[serde(rename = "1se")]
    WithinOneError,
}

/// What to try, and how to choose.
#[derive(Clone, Debug)]
pub struct Search {
    /// The lambdas.
    pub grid: Grid,
    /// The L1 shares, at least one. They replace the spec's own.
    pub l1_ratios: Vec<f64>,
    /// The score.
    pub metric: Metric,
    /// The rule of choice.
    pub select: Select,
}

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

/// The outcome of a search.
#[derive(Clone, Debug)]
pub struct CrossValidation {
    /// One curve for each L1 share.
    pub curves: Vec<Curve>,
    /// The chosen L1 share.
    pub l1_ratio: f64,
    /// The lambda with the best mean score.
    pub lambda_min: f64,
    /// The largest lambda within one standard error of the best.
    pub lambda_1se: f64,
    /// Each row's fold, or its block under [`Folds::Forward`]. Empty for moments.
    pub fold_ids: Vec<u32>,
    /// The chosen model, fitted to all the data.
    pub fit: Fit,
    /// What the caller should know about the choice.
    pub warnings: Vec<String>,
    /// Whether any fit had to fall back on Clarabel.
    pub fell_back: bool,
}

/// Scores every lambda and L1 share on held-out rows, and fits the chosen pair to all the data.
pub fn cross_validate(
    _data: Folded,
    _spec: &Spec,
    _search: &Search,
    _budget: &Budget,
    _progress: Progress,
) -> Result<CrossValidation> {
    todo!()
}
