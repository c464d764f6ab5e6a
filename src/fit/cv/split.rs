//! Fits each fold to its training rows alone, and scores it on the rows that it holds out.

use super::Metric;
use super::folds::Partition;
use super::sums::Sums;
use crate::data::Dataset;
use crate::fit::{Fit, Path, Source};
use crate::spec::{Grid, LossScale, Spec};
use crate::{Budget, Code, Error, Result};

/// The data, ready to be fitted fold by fold.
#[derive(Clone, Copy)]
pub(super) enum Split<'a> {
    /// Each fold copies its training rows.
    Rows(&'a Dataset, &'a Partition),
    /// Each fold merges its training sums. The rows, if any, serve where sums do not.
    Sums(&'a Sums<'a>, Option<(&'a Dataset, &'a Partition)>),
}

/// The weight of each block of rows.
pub(super) struct Weights {
    blocks: Vec<f64>,
    /// The first block to be held out: 1 for forward folds, and otherwise 0.
    first: usize,
    total: f64,
}

impl Weights {
    /// Refuses blocks that leave a fold with nothing to train on or to score.
    pub fn new(blocks: Vec<f64>, forward: bool) -> Result<Self> {
        if blocks.len() < 2 {
            let detail = "cross-validation needs 2 folds or more, but every row is in the same \
                          one; give `fold_ids` with at least two values";
            return Err(Error::option("fold_ids", detail));
        }
        if let Some(block) = blocks.iter().position(|&weight| weight <= 0.0) {
            let name = if forward { "block" } else { "fold" };
            let detail = format!(
                "{name} {block} (counted from 0) has no row with a sample weight above 0; \
                 leave those rows out, or use other folds"
            );
            return Err(Error::data(detail).in_field("sample_weights"));
        }
        Ok(Self { total: blocks.iter().sum(), blocks, first: usize::from(forward) })
    }

    pub fn of(data: &Dataset, partition: &Partition) -> Result<Self> {
        let weight = |rows: &Vec<u32>| match &data.weights {
            Some(weights) => rows.iter().map(|&row| weights[row as usize]).sum(),
            None => rows.len() as f64,
        };
        Self::new(partition.blocks.iter().map(weight).collect(), partition.forward)
    }

    /// The weight that each fold holds out.
    pub fn held_out(&self) -> &[f64] {
        &self.blocks[self.first..]
    }
}

/// One L1 share, to be tried on each fold.
pub(super) struct Trial<'a> {
    pub spec: &'a Spec,
    /// The path of all the data, whose lambdas the folds share.
    pub whole: &'a [Fit],
    pub metric: Metric,
    pub weights: &'a Weights,
    pub path: &'a (dyn Fn(Source, &Grid) -> Result<Path> + Sync),
    pub budget: &'a Budget,
}

/// How one fold did.
pub(super) struct Scores {
    /// The score at each lambda, times the held-out weight.
    pub totals: Vec<f64>,
    pub converged: bool,
    pub fell_back: bool,
}

impl Split<'_> {
    /// The path of all the data, and the split that the folds should use: the rows in place of
    /// their sums, if a fit is so close that sums cannot resolve its error.
    pub fn whole(self, path: impl Fn(Source) -> Result<Path>) -> Result<(Path, Self)> {
        match self {
            Self::Rows(data, _) => Ok((path(Source::Rows(data))?, self)),
            Self::Sums(sums, rows) => {
                let whole = path(Source::Moments(&sums.whole))?;
                let closest = whole.fits.iter().min_by(|a, b| a.lambda.total_cmp(&b.lambda));
                match rows.filter(|_| closest.is_some_and(|fit| !sums.resolve(fit))) {
                    Some((data, partition)) => Self::Rows(data, partition).whole(path),
                    None => Ok((whole, self)),
                }
            }
        }
    }
}

impl Trial<'_> {
    /// Fits and scores every fold, on spare cores.
    pub fn run(&self, split: Split) -> Result<Vec<Scores>> {
        let budget = self.budget;
        match split {
            Split::Rows(data, partition) => {
                budget.map(self.weights.first..partition.blocks.len(), |block| {
                    let _copies = budget.reserve(data.bytes())?;
                    let sets = [&partition.training_rows(block)[..], &partition.blocks[block]];
                    let [mut training, mut held]: [Dataset; 2] =
                        data.select_row_sets(&sets).try_into().expect("each set has a copy");
                    let means = training.observed_means();
                    training.impute(&means);
                    self.fold(block, Source::Rows(&training), training.total_weight(), |fits| {
                        held.impute(&means);
                        self.metric.totals(self.spec.family, &held, fits, budget)
                    })
                })
            }
            Split::Sums(sums, rows) => sums.map(budget, |block, training| {
                self.fold(block, Source::Moments(training), training.weight, |fits| match rows {
                    Some((data, partition)) if self.metric != Metric::Deviance => {
                        let rows = &partition.blocks[block];
                        let _copy = budget.reserve_floats(rows.len(), data.x.columns() + 4)?;
                        self.metric.totals(self.spec.family, &data.select_rows(rows), fits, budget)
                    }
                    _ => {
                        let held = sums.block(block, budget)?;
                        let error = |fit: &Fit| held.squared_error(&fit.weights, fit.intercept);
                        Ok(fits.iter().map(error).collect())
                    }
                })
            }),
        }
    }

    /// Fits the fold that holds out `block` to `training`, whose sample weights sum to `weight`.
    fn fold(
        &self,
        block: usize,
        training: Source,
        weight: f64,
        score: impl FnOnce(&[Fit]) -> Result<Vec<f64>>,
    ) -> Result<Scores> {
        // A summed loss shrinks with the rows, so the penalty must too if lambda is to mean the same.
        let summed = self.spec.loss_scale == LossScale::Sum;
        let share = if summed { weight / self.weights.total } else { 1.0 };
        let grid = Grid::Given(self.whole.iter().map(|fit| fit.lambda * share).collect());
        let scores = (self.path)(training, &grid).and_then(|path| {
            let totals = score(&path.fits)?;
            self.check_finite(block, &totals)?;
            let converged = path.fits.iter().all(|fit| fit.diagnostics.converged);
            Ok(Scores { totals, converged, fell_back: path.fell_back })
        });
        scores.map_err(|mut error| {
            // A limit is passed by the job, whichever fold meets it first.
            if !error.ends_job() && error.code != Code::TooLarge {
                let (fold, folds) = (block - self.weights.first, self.weights.held_out().len());
                error.detail = format!("in fold {fold} of {folds} (counted from 0): {error}");
            }
            error
        })
    }

    /// Refuses scores that overflow, or would on being summed or divided by the block's weight.
    fn check_finite(&self, block: usize, totals: &[f64]) -> Result<()> {
        let headroom = (self.weights.blocks.len() as f64).max(self.weights.blocks[block].recip());
        match totals.iter().position(|total| !(total * headroom).is_finite()) {
            None => Ok(()),
            Some(point) => Err(Error::data(format!(
                "the held-out score overflows at lambda {:?}, since a held-out row lies far outside \
                 the training rows; correct or transform that feature, or use larger lambdas",
                self.whole[point].lambda
            ))),
        }
    }
}
