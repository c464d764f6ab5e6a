//! Cross-validation of lambda and the L1 share.

mod curve;
mod folds;
mod metric;
mod split;
mod sums;

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

pub use curve::Curve;
pub use folds::Folds;
pub use metric::Metric;

use self::folds::Partition;
use self::split::{Split, Trial, Weights};
use self::sums::Sums;
use super::{Fit, Progress, Source, path, prefers_moments};
use crate::data::{Dataset, Moments};
use crate::spec::{Grid, Spec};
use crate::{Budget, Code, Error, Result};

/// The data, and how it falls into folds.
pub enum Folded<'a> {
    /// Rows to be split.
    Rows(&'a Dataset, Folds<'a>),
    /// The sums of each fold.
    Moments(&'a [Moments]),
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
    data: Folded,
    spec: &Spec,
    search: &Search,
    budget: &Budget,
    progress: Progress,
) -> Result<CrossValidation> {
    search.metric.check(spec.family)?;
    // A search that starts again stays silent until it has caught up.
    let furthest = AtomicUsize::new(0);
    let progress = |done, steps| {
        if furthest.fetch_max(done, Ordering::Relaxed) <= done {
            progress(done, steps);
        }
    };
    let run = |split: Split, weights: &Weights| search.run(split, weights, spec, budget, &progress);
    match data {
        Folded::Moments(_) if search.metric != Metric::Deviance => Err(Error::option(
            "metric",
            "this `metric` needs the rows; `moments` serve only `deviance`",
        )),
        Folded::Moments(folds) => {
            let weights = Weights::new(folds.iter().map(|fold| fold.weight).collect(), false)?;
            run(Split::Sums(&Sums::given(folds, budget)?, None), &weights)
        }
        Folded::Rows(data, folds) => {
            let _memory = budget.reserve_floats(data.rows(), 4)?;
            let partition = Partition::new(data, folds, spec.family)?;
            let weights = Weights::of(data, &partition)?;
            let from_sums = |keep| {
                let sums = Sums::of(data, &partition.blocks, partition.forward, keep, budget)?;
                run(Split::Sums(&sums, Some((data, &partition))), &weights)
            };
            // Imputed cells differ from fold to fold, so no one reduction serves them all.
            let reduces = data.imputed.is_empty() && prefers_moments(data, spec, search.points());
            let keeps = reduces && Sums::are_worth_keeping(data, partition.blocks.len());
            // The fastest way that fits in memory: sums kept, sums made at each use, or rows.
            let outcome = [keeps.then_some(true), reduces.then_some(false)]
                .into_iter()
                .flatten()
                .map(from_sums)
                .find(|outcome| !matches!(outcome, Err(error) if error.code == Code::TooLarge))
                .unwrap_or_else(|| run(Split::Rows(data, &partition), &weights))?;
            Ok(CrossValidation { fold_ids: partition.ids, ..outcome })
        }
    }
}

impl Search {
    fn points(&self) -> usize {
        match &self.grid {
            Grid::Given(lambdas) => lambdas.len(),
            Grid::Automatic { count, .. } => *count,
        }
    }

    fn run(
        &self,
        split: Split,
        weights: &Weights,
        spec: &Spec,
        budget: &Budget,
        progress: Progress,
    ) -> Result<CrossValidation> {
        let (metric, folds) = (self.metric, weights.held_out().len());
        if self.points() == 0 || self.l1_ratios.is_empty() {
            return Err(Error::option("lambdas", "give at least one lambda and one l1_ratio"));
        }
        let _scores = budget.reserve_floats(self.l1_ratios.len() * (folds + 4), self.points())?;
        let steps = self.l1_ratios.len() * (folds + 1) * self.points();
        let tally = Tally { done: Mutex::new(0), steps, progress };

        let mut spec = spec.clone();
        let mut curves = Vec::with_capacity(self.l1_ratios.len());
        let mut leader = None;
        let (mut converged, mut fell_back) = (true, false);
        for &l1_ratio in &self.l1_ratios {
            spec.l1_ratio = l1_ratio;
            let watcher = tally.watcher();
            let (mut whole, split) =
                split.whole(|all| path(all, &spec, &self.grid, budget, &watcher))?;
            let terms = whole.fits.iter().map(|fit| fit.weights.len()).sum();
            let _fits = budget.reserve_floats(terms, 2)?;
            let path =
                &|rows: Source, grid: &Grid| path(rows, &spec, grid, budget, &tally.watcher());
            let trial = Trial { spec: &spec, whole: &whole.fits, metric, weights, path, budget };
            let scores = trial.run(split)?;
            converged &= scores.iter().all(|fold| fold.converged);
            fell_back |= whole.fell_back || scores.iter().any(|fold| fold.fell_back);

            let totals = scores.into_iter().map(|fold| fold.totals).collect();
            let curve = Curve::new(l1_ratio, &whole.fits, totals, weights.held_out());
            if leader.as_ref().is_none_or(|(index, _, _)| curve.beats(&curves[*index], metric)) {
                let best = curve.best(metric);
                let chosen = match self.select {
                    Select::Best => best,
                    Select::WithinOneError => curve.within_one_error(best, metric),
                };
                leader = Some((curves.len(), whole.fits.swap_remove(chosen), whole.warnings));
            }
            curves.push(curve);
        }

        let (index, fit, mut warnings): (usize, _, _) = leader.expect("there is an L1 share");
        let curve = &curves[index];
        let best = curve.best(metric);
        warnings.extend(curve.edge_warning(best));
        if !converged {
            warnings.push("some folds' fits did not converge, so the scores are inexact".into());
        }
        Ok(CrossValidation {
            l1_ratio: curve.l1_ratio,
            lambda_min: curve.lambdas[best],
            lambda_1se: curve.lambdas[curve.within_one_error(best, metric)],
            curves,
            fold_ids: Vec::new(),
            fit,
            warnings,
            fell_back,
        })
    }
}

/// Adds up the progress of paths that run side by side.
struct Tally<'a> {
    done: Mutex<usize>,
    steps: usize,
    progress: Progress<'a>,
}

impl Tally<'_> {
    /// The progress callback of one path.
    fn watcher(&self) -> impl Fn(usize, usize) + Sync {
        let counted = AtomicUsize::new(0);
        move |done, _| {
            let new = done.saturating_sub(counted.fetch_max(done, Ordering::Relaxed));
            // Reported under the lock, so that the count never appears to fall.
            if let Ok(mut sum) = self.done.lock() {
                *sum += new;
                (self.progress)(*sum, self.steps);
            }
        }
    }
}
