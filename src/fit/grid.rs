//! The lambdas of a path.

use super::certificate::Point;
use super::tracer::Tracer;
use crate::penalty::Penalty;
use crate::problem::{Evaluation, Problem};
use crate::spec::Grid;
use crate::{Code, Error, Result};

/// The least L1 share that the top of the grid assumes. With none, no lambda gives zero weights.
const LEAST_L1_RATIO: f64 = 1e-3;

/// The lambdas, and the point to start from. `rows` counts those of weight 0 too.
pub fn plan(
    problem: &Problem,
    penalty: &Penalty,
    grid: &Grid,
    rows: usize,
) -> Result<(Vec<f64>, Point)> {
    let (count, min_ratio) = match *grid {
        Grid::Given(ref lambdas) => return Ok((lambdas.clone(), Point::start(problem, penalty)?)),
        Grid::Automatic { count, min_ratio } => (count, min_ratio),
    };
    let by_shape = if rows > problem.intercept() { 1e-4 } else { 1e-2 };
    let by_mix = if problem.spec.l1_ratio < LEAST_L1_RATIO { LEAST_L1_RATIO } else { 1.0 };
    let rest = fit_unpenalised(problem, penalty)?;
    let (top, min_ratio) =
        (top(problem, penalty, &rest.at), min_ratio.unwrap_or(by_shape * by_mix));
    if !top.is_finite() {
        return Err(Error::option(
            "penalty_factors",
            "the top of the lambda grid overflows: a penalty factor is too small",
        ));
    }
    let lambda = |index| top * min_ratio.powf(index as f64 / (count - 1).max(1) as f64);
    // Starting from this very fit leaves the penalised weights exactly 0 at the top.
    let allows_zero = penalty.terms.iter().all(|term| term.clamp(0.0) == 0.0);
    let start = if allows_zero { rest } else { Point::start(problem, penalty)? };
    let multipliers = vec![0.0; penalty.constraints.len()];
    Ok(((0..count).map(lambda).collect(), Point { lambda: f64::INFINITY, multipliers, ..start }))
}

/// The optimum with every penalised weight held at 0.
fn fit_unpenalised(problem: &Problem, penalty: &Penalty) -> Result<Point> {
    let unpenalised = penalty.unpenalised_only();
    let null = Point::start(problem, &unpenalised)?;
    if unpenalised.terms[..problem.intercept()].iter().all(|term| term.is_fixed()) {
        return Ok(null);
    }
    match Tracer::new(problem, &unpenalised, false, 1, null.clone())?.rest_at_zero() {
        // The rules that the top ignores may be just what keeps the optimum finite.
        Err(error) if error.code == Code::Unbounded => Ok(null),
        rest => rest,
    }
}

/// The smallest lambda at which every penalised weight is 0, or 1 if that is 0.
fn top(problem: &Problem, penalty: &Penalty, at: &Evaluation) -> f64 {
    let mut top = 0f64;
    for (feature, (term, &strength)) in penalty.terms.iter().zip(&penalty.strengths).enumerate() {
        let pull = term.around_zero().descent(0.0, at.gradient[feature]).abs();
        if strength > 0.0 && pull > at.rounding * problem.columns[feature].size {
            top = top.max(pull / (strength * problem.spec.l1_ratio.max(LEAST_L1_RATIO)));
        }
    }
    if top > 0.0 { top } else { 1.0 }
}
