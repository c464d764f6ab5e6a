//! Runs `/fit`, `/path` or `/cv` on checked data, and writes the answer.

use std::mem::take;

use super::json::{self, Body};
use super::options::{FoldStrategy, Missing};
use super::plan::Plan;
use super::replies::{
    CvReply, CvSettings, FitReply, Labelled, PathReply, Point, Settings, Stopwatch, Timing,
};
use super::training::{Data, Origin};
use super::{Answer, Job, Route, plot};
use crate::Result;
use crate::family::Family;
use crate::fit::cv::{self, Folded, Folds};
use crate::fit::{self, Fit, Source};
use crate::model::{FamilyName, Model};
use crate::spec::Spec;

/// About what one term of a model takes, with its name.
const TERM_BYTES: usize = 128;

/// Solves `plan` on `data`.
pub fn run(plan: &Plan, data: Data, mut origin: Origin, job: Job) -> Result<Answer> {
    let mut spec = plan.spec.clone();
    let constrained = plan.options.constrain(&mut spec, &origin.encoding, job.budget);
    let _memory = constrained.map_err(|error| origin.explain(error))?;
    let mut warnings = take(&mut origin.warnings);
    let has_log_link = !matches!(plan.family, FamilyName::Gaussian | FamilyName::Binomial);
    if !has_log_link && origin.offset.as_ref().is_some_and(|offset| offset.exposure) {
        warnings.push(
            "the logarithm of `exposure` is the offset, but this `family` has no log link; counts \
             usually take `poisson`"
                .into(),
        );
    }
    let solving =
        Solving { plan, spec, origin: &origin, job, watch: Stopwatch::decoded(job.start) };
    let answer = match plan.task {
        Route::Cv => solving.cross_validate(data, warnings),
        _ => solving.path(data, warnings),
    };
    answer.map_err(|error| origin.explain(error))
}

struct Solving<'a> {
    plan: &'a Plan<'a>,
    spec: Spec,
    origin: &'a Origin,
    job: Job<'a>,
    watch: Stopwatch,
}

impl Solving<'_> {
    fn path(&self, data: Data, mut warnings: Vec<String>) -> Result<Answer> {
        let Job { budget, progress, wants_plot, .. } = self.job;
        let source = match &data {
            Data::Rows(rows) => Source::Rows(rows),
            Data::Sums(sums) => Source::Moments(&sums[0]),
        };
        let mut path = fit::path(source, &self.spec, &self.plan.search.grid, budget, progress)?;
        let timing = self.watch.solved();
        drop(data);
        warnings.append(&mut path.warnings);
        let encoding = &self.origin.encoding;
        let l1_ratio = self.spec.l1_ratio;
        let body = if self.plan.task == Route::Fit {
            let _model = budget.reserve(path.fits[0].weights.len() * TERM_BYTES)?;
            json::encode(&self.fit_reply(&path.fits[0], l1_ratio, &warnings, timing), budget)?
        } else if wants_plot {
            Body::of_text(plot::path(&path.fits, &|feature| encoding.name(feature).into()), budget)?
        } else {
            let points = path.fits.iter().map(|fit| self.point(fit)).collect();
            let (settings, warnings) = (self.settings(l1_ratio), &warnings);
            let reply = PathReply { points, feature_names: encoding, settings, warnings, timing };
            json::encode(&reply, budget)?
        };
        let solver = path.fits.last().map(|fit| fit.diagnostics.solver);
        Ok(Answer { body, solver, fell_back: path.fell_back })
    }

    fn cross_validate(&self, data: Data, mut warnings: Vec<String>) -> Result<Answer> {
        let Job { budget, progress, wants_plot, .. } = self.job;
        let (search, folds) = (&self.plan.search, self.plan.folds(self.origin)?);
        let folded = match &data {
            Data::Rows(rows) => Folded::Rows(rows, folds),
            Data::Sums(sums) => Folded::Moments(sums),
        };
        let mut found = cv::cross_validate(folded, &self.spec, search, budget, progress)?;
        let timing = self.watch.solved();
        drop(data);
        warnings.append(&mut found.warnings);
        let (fold_strategy, seed) = match folds {
            Folds::Given(_) => (None, None),
            Folds::Shuffled { seed, .. } => (Some(FoldStrategy::Shuffled), Some(seed)),
            Folds::Forward { .. } => (Some(FoldStrategy::Forward), None),
        };
        let body = if wants_plot {
            Body::of_text(plot::cross_validation(&found, search.metric), budget)?
        } else {
            let _model = budget.reserve(found.fit.weights.len() * TERM_BYTES)?;
            let folds = found.curves[0].fold_scores.len();
            let (metric, select) = (search.metric, search.select);
            let reply = CvReply {
                curves: &found.curves,
                l1_ratio: found.l1_ratio,
                lambda_min: found.lambda_min,
                lambda_1se: found.lambda_1se,
                fold_ids: match &self.origin.folds {
                    Some(given) => Labelled { codes: &given.codes, labels: Some(&given.labels) },
                    None => Labelled { codes: &found.fold_ids, labels: None },
                },
                fit: self.fit_reply(&found.fit, found.l1_ratio, &warnings, timing),
                settings: CvSettings { folds, fold_strategy, seed, metric, select },
                warnings: &warnings,
                timing,
            };
            json::encode(&reply, budget)?
        };
        Ok(Answer { body, solver: Some(found.fit.diagnostics.solver), fell_back: found.fell_back })
    }

    fn point<'a>(&self, fit: &'a Fit) -> Point<'a> {
        let sparse = self.plan.options.sparse_weights.unwrap_or(false);
        Point::new(fit, self.origin.encoding.features(), sparse)
    }

    fn fit_reply<'a>(
        &'a self,
        fit: &'a Fit,
        l1_ratio: f64,
        warnings: &'a [String],
        timing: Timing,
    ) -> FitReply<'a> {
        let Origin { encoding, classes, offset, .. } = self.origin;
        let (classes, offset) = (classes.clone(), offset.clone());
        let model = Model::new(&fit.weights, fit.intercept, self.plan.family, encoding);
        FitReply {
            point: self.point(fit),
            feature_names: encoding,
            model: Model { classes, offset, ..model },
            settings: self.settings(l1_ratio),
            warnings,
            timing,
        }
    }

    fn settings(&self, l1_ratio: f64) -> Settings {
        let Self { plan, spec, origin, .. } = self;
        Settings {
            convention: plan.convention,
            formula: plan.convention.formula(),
            family: plan.family,
            tweedie_power: if let Family::Tweedie(power) = spec.family {
                Some(power)
            } else {
                None
            },
            l1_ratio,
            intercept: spec.intercept,
            standardize: spec.standardize,
            solver: spec.solver,
            tolerance: spec.tolerance,
            max_iterations: spec.max_iterations,
            learning_rate: spec.learning_rate,
            missing: plan.options.missing.unwrap_or(Missing::Error),
            rows: origin.rows,
            rows_dropped: origin.dropped,
        }
    }
}
