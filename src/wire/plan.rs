//! What a request asks to be solved, checked before any table is read.

use super::Route;
use super::convention::{Convention, Penalty};
use super::options::{FoldStrategy, Options, forbid, forbid_empty};
use super::training::Origin;
use crate::data::names::counted;
use crate::fit::cv::{Folds, Metric, Search, Select};
use crate::model::FamilyName;
use crate::spec::{Grid, Solver, Spec};
use crate::{Error, Result};

const DEFAULT_LAMBDAS: usize = 100;

/// The options of `/fit`, `/path` or `/cv`, consistent with each other.
pub struct Plan<'a> {
    /// Which of the three it is.
    pub task: Route,
    /// The options as given.
    pub options: &'a Options,
    /// The convention that was named or is implied.
    pub convention: Convention,
    /// The family's name.
    pub family: FamilyName,
    /// The objective, without what depends on the features.
    pub spec: Spec,
    /// The lambdas, and for `/cv` how to choose among them.
    pub search: Search,
}

impl<'a> Plan<'a> {
    /// Fills in the defaults, and refuses options that are at odds.
    pub fn new(task: Route, options: &'a Options, has_matrix: bool) -> Result<Self> {
        let Penalty { convention, lambda, l1_ratio } = Penalty::of(options, task, has_matrix)?;
        let family = options.family.unwrap_or(FamilyName::Gaussian);
        let defaults = convention.spec();
        let spec = Spec {
            family: family.with_power(options.tweedie_power),
            l1_ratio,
            intercept: options.intercept.unwrap_or(defaults.intercept),
            standardize: options.standardize.unwrap_or(defaults.standardize),
            solver: options.solver.unwrap_or(defaults.solver),
            tolerance: options.tolerance.unwrap_or(defaults.tolerance),
            max_iterations: options.max_iterations,
            learning_rate: options.learning_rate,
            ..defaults
        };
        let stray_power = options.tweedie_power.is_some() && family != FamilyName::Tweedie;
        forbid("tweedie_power", stray_power, "applies only when `family` is `tweedie`")?;
        let stray_rate = spec.learning_rate.is_some() && spec.solver != Solver::Subgradient;
        forbid("learning_rate", stray_rate, "applies only when `solver` is `subgradient`")?;
        forbid_empty("l1_ratios", &options.l1_ratios)?;
        let search = Search {
            grid: if task == Route::Fit { single(lambda)? } else { grid(options)? },
            l1_ratios: options.l1_ratios.clone().unwrap_or_else(|| vec![l1_ratio]),
            metric: options.metric.unwrap_or(Metric::Deviance),
            select: options.select.unwrap_or(Select::Best),
        };
        // Asked now, so that /batch fails once and not in each group.
        search.metric.check(spec.family)?;
        Ok(Self { task, options, convention, family, spec, search })
    }

    /// Refuses fold options that are at odds, given whether the rows have folds or groups.
    pub fn check_folds(&self, has_folds: bool, has_groups: bool) -> Result<()> {
        let Options { seed, fold_strategy, .. } = self.options;
        let reason = if has_folds {
            let reason = "does not go with `fold_ids`, which already decide the folds";
            forbid("fold_strategy", fold_strategy.is_some(), reason)?;
            reason
        } else if *fold_strategy == Some(FoldStrategy::Forward) {
            "applies to shuffled folds, not to `forward` ones"
        } else {
            return Ok(());
        };
        forbid("seed", seed.is_some(), reason)?;
        forbid("groups", has_groups, reason)
    }

    /// How the rows fall into folds.
    pub fn folds<'b>(&self, origin: &'b Origin) -> Result<Folds<'b>> {
        let count = self.options.folds;
        let Some(given) = &origin.folds else {
            return Ok(match self.options.fold_strategy {
                Some(FoldStrategy::Forward) => Folds::Forward { count },
                _ => Folds::Shuffled {
                    count,
                    seed: self.options.seed.unwrap_or(0) as u64,
                    groups: origin.groups.as_ref().map(|groups| &groups.codes[..]),
                },
            });
        };
        let found = given.labels.len();
        if let Some(count) = count.filter(|&count| count != found) {
            let detail =
                format!("`folds` is {count}, but `fold_ids` hold {}", counted(found, "fold"));
            return Err(Error::option("folds", detail));
        }
        Ok(Folds::Given(&given.codes))
    }
}

fn single(lambda: Option<f64>) -> Result<Grid> {
    let detail = "`lambda` is required: give a number of 0 or more, or let /cv choose it";
    lambda.map(|lambda| Grid::Given(vec![lambda])).ok_or_else(|| Error::option("lambda", detail))
}

fn grid(options: &Options) -> Result<Grid> {
    let Options { lambdas, n_lambdas, lambda_min_ratio, .. } = options;
    let Some(given) = lambdas else {
        let count = n_lambdas.unwrap_or(DEFAULT_LAMBDAS);
        return Ok(Grid::Automatic { count, min_ratio: *lambda_min_ratio });
    };
    let reason = "shapes the automatic grid, which `lambdas` replace; give only one";
    forbid("n_lambdas", n_lambdas.is_some(), reason)?;
    forbid("lambda_min_ratio", lambda_min_ratio.is_some(), reason)?;
    forbid_empty("lambdas", lambdas)?;
    Ok(Grid::Given(given.clone()))
}
