//! A path: the choice of solver, its fallback, and the promise that an answer is certified.

use super::certificate::{Point, certify};
use super::tracer::Tracer;
use super::{Fit, Path, Progress, Source, grid};
use crate::data::gram::PRODUCT_SPEEDUP;
use crate::data::kernels::{LANES, reaching};
use crate::data::{Dataset, Moments};
use crate::penalty::Penalty;
use crate::problem::Problem;
use crate::solver::{ridge, subgradient};
use crate::spec::{Grid, LossScale, Solver, Spec};
use crate::{Budget, Code, Error, Result};

/// The share of the rows that shows how many features a fit will need. They are taken in runs,
/// which are quick to read.
const SAMPLE_ONE_IN: u32 = 32;
const SAMPLE_RUN: u32 = 256;

/// Fits a model at each lambda of `grid`. A single fit is a path of one lambda.
pub fn path(
    source: Source,
    spec: &Spec,
    grid: &Grid,
    budget: &Budget,
    progress: Progress,
) -> Result<Path> {
    let (count, has_positive_lambda) = match grid {
        Grid::Given(lambdas) => (lambdas.len(), lambdas.iter().any(|&lambda| lambda > 0.0)),
        Grid::Automatic { count, .. } => (*count, true),
    };
    match spec.solver {
        Solver::Ridge => ridge::check(spec, has_positive_lambda)?,
        Solver::Subgradient if !spec.constraints.is_empty() => {
            return Err(Error::option(
                "solver",
                "the solver `subgradient` does not take constraints: use `auto`",
            ));
        }
        _ => {}
    }
    match source {
        Source::Moments(_) if !spec.family.is_quadratic() => {
            Err(Error::option("family", "moments serve only the gaussian family"))
        }
        Source::Moments(moments) => {
            follow(&Problem::new(None, Some(moments), spec, budget)?, grid, moments.rows, progress)
        }
        Source::Rows(all) => {
            spec.family.check_response(&all.y, all.weights.as_deref())?;
            let weighted = all.without_weightless_rows(budget)?;
            let data = weighted.as_ref().map_or(all, |(data, _memory)| data);
            let size = data.x.columns() + 1;
            let moments = match prefers_moments(data, spec, count)
                && !needs_few_features(data, spec, grid, budget)
            {
                true => Some((Moments::of(data, budget)?, budget.reserve_floats(size, size)?)),
                false => None,
            };
            let problem = Problem::new(
                Some(data),
                moments.as_ref().map(|(moments, _memory)| moments),
                spec,
                budget,
            )?;
            follow(&problem, grid, all.rows(), progress)
        }
    }
}

/// Whether a path of `lambdas` points is cheaper from the data's [`Moments`] than from its rows.
pub fn prefers_moments(data: &Dataset, spec: &Spec, lambdas: usize) -> bool {
    let features = data.x.columns();
    // A long path brings most features into the working set anyway.
    let most = if lambdas >= 20 { 2500 } else { 500 };
    spec.family.is_quadratic()
        && features < data.rows()
        && features <= most
        && features * features <= 6 * data.x.entries()
}

/// Whether so few features come near the model that passes over the rows cost less than the
/// products of all the features. It is judged on a sample, and only speed depends on it.
fn needs_few_features(data: &Dataset, spec: &Spec, grid: &Grid, budget: &Budget) -> bool {
    let (Grid::Given(lambdas), features) = (grid, data.x.columns()) else { return false };
    let passes = 3 * PRODUCT_SPEEDUP * (3 + lambdas.len() / LANES);
    let violators = || -> Result<usize> {
        let rows: Vec<u32> = (0..data.rows() as u32)
            .filter(|row| (row / SAMPLE_RUN).is_multiple_of(SAMPLE_ONE_IN))
            .collect();
        let _memory = budget.reserve(data.bytes().div_ceil(data.rows()) * rows.len())?;
        let sample = data.select_rows(&rows);
        let problem = Problem::new(Some(&sample), None, spec, budget)?;
        let penalty = problem.penalty();
        // A summed loss shrinks with the rows, so lambda must too.
        let share = if spec.loss_scale == LossScale::Sum {
            sample.total_weight() / data.total_weight()
        } else {
            1.0
        };
        let lowest = share * lambdas.iter().copied().fold(f64::INFINITY, f64::min);
        Ok(reaching(&Point::start(&problem, &penalty)?.at.gradient, lowest, &penalty.l1).len())
    };
    features > passes
        && violators().is_ok_and(|count| count.pow(2) + passes * features < features.pow(2))
}

fn follow(problem: &Problem, grid: &Grid, rows: usize, progress: Progress) -> Result<Path> {
    let penalty = problem.penalty();
    let (lambdas, start) = grid::plan(problem, &penalty, grid, rows)?;
    let mut order: Vec<usize> = (0..lambdas.len()).collect();
    order.sort_by(|&a, &b| lambdas[b].total_cmp(&lambdas[a]));
    let descending: Vec<f64> = order.iter().map(|&index| lambdas[index]).collect();

    let solver = problem.spec.solver;
    let tracer = (solver != Solver::Subgradient)
        .then(|| Tracer::new(problem, &penalty, solver == Solver::Clarabel, lambdas.len(), start));
    let mut follower =
        Follower { problem, penalty: &penalty, tracer: tracer.transpose()?, fell_back: false };
    let (mut fits, mut memory) = (Vec::with_capacity(lambdas.len()), Vec::new());
    while fits.len() < lambdas.len() {
        let block = follower.advance(&descending[fits.len()..])?;
        memory.push(
            problem.budget.reserve(block.iter().map(|fit| size_of_val(&fit.weights[..])).sum())?,
        );
        fits.extend(block);
        progress(fits.len(), lambdas.len());
    }

    let mut warnings = Vec::new();
    if follower.tracer.is_some_and(|tracer| tracer.met_rank_deficiency) {
        let norm = if problem.spec.standardize { " in standardised units" } else { "" };
        warnings.push(format!("the features are rank deficient, so many weights fit equally well at lambda 0: these are the minimum-norm ones{norm}"));
    }
    if descending.first().is_some_and(|&lambda| lambda > 0.0) && penalty.has_constant_l1() {
        warnings.push("the constraints fix the sum of weights that cannot change sign, so the L1 term is constant and lambda selects nothing".to_owned());
    }
    let mut fits: Vec<(usize, Fit)> = order.into_iter().zip(fits).collect();
    fits.sort_by_key(|entry| entry.0);
    Ok(Path {
        fits: fits.into_iter().map(|entry| entry.1).collect(),
        warnings,
        fell_back: follower.fell_back,
    })
}

struct Follower<'a> {
    problem: &'a Problem<'a>,
    penalty: &'a Penalty<'a>,
    /// Every solver but `subgradient` has one.
    tracer: Option<Tracer<'a>>,
    fell_back: bool,
}

impl Follower<'_> {
    /// Answers one or more of the first of the descending `lambdas`.
    fn advance(&mut self, lambdas: &[f64]) -> Result<Vec<Fit>> {
        let (problem, penalty, solver) = (self.problem, self.penalty, self.problem.spec.solver);
        let fits = match &mut self.tracer {
            Some(tracer) => tracer.advance(lambdas),
            None => subgradient::descend(problem, penalty, lambdas[0]).and_then(
                |(model, iterations)| {
                    let at = problem.evaluate_one(&model, &problem.coordinates)?;
                    let point =
                        Point { lambda: lambdas[0], model, at, iterations, ..Point::default() };
                    Ok(vec![certify(problem, penalty, &point, solver)])
                },
            ),
        };
        match fits.and_then(|fits| self.certified(fits)) {
            Err(failure) if failure.code == Code::NotCertified && solver == Solver::Auto => {
                self.fell_back = true;
                let start = Point::start(problem, penalty)?;
                // Whatever led the active-set method astray is not carried on to the next lambda.
                self.tracer =
                    Some(Tracer::new(problem, penalty, false, lambdas.len(), start.clone())?);
                let fits = Tracer::new(problem, penalty, true, 1, start)
                    .and_then(|mut tracer| tracer.advance(&lambdas[..1]));
                self.certified(
                    fits.map_err(
                        |error| if error.code == Code::TooLarge { failure } else { error },
                    )?,
                )
            }
            result => result,
        }
    }

    /// The leading fits that may be returned, or why the first may not.
    fn certified(&self, mut fits: Vec<Fit>) -> Result<Vec<Fit>> {
        let spec = self.problem.spec;
        let is_limited = spec.solver == Solver::Subgradient || spec.max_iterations.is_some();
        let is_finite = |fit: &Fit| {
            (fit.diagnostics.objective + fit.diagnostics.kkt_violation + fit.intercept).is_finite()
        };
        let count = fits
            .iter()
            .take_while(|fit| fit.diagnostics.converged || is_limited && is_finite(fit))
            .count();
        if count > 0 {
            fits.truncate(count);
            return Ok(fits);
        }
        let Fit { lambda, diagnostics, .. } = &fits[0];
        let cause = match is_finite(&fits[0]) {
            true => format!(
                "the best has a kkt_violation of {:.1e}, above the tolerance of {:e}",
                diagnostics.kkt_violation, spec.tolerance
            ),
            false => "the objective overflows".to_owned(),
        };
        let remedy =
            "rescale the data, raise lambda or tolerance, or loosen the bounds and constraints";
        Err(Error::new(
            Code::NotCertified,
            format!("no answer at lambda {lambda:?} could be certified, as {cause}: {remedy}"),
        ))
    }
}
