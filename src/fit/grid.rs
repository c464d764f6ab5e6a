//! The lambdas of a path.

use super::tracer::Tracer;
use crate::penalty::Penalty;
use crate::problem::Problem;
use crate::spec::Grid;
use crate::{Error, Result};

/// The least L1 share that the top of the grid assumes. With none, no lambda gives zero weights.
const LEAST_L1_RATIO: f64 = 1e-3;

/// `rows` counts those of weight 0 too.
pub fn lambdas(problem: &Problem, penalty: &Penalty, grid: &Grid, rows: usize) -> Result<Vec<f64>> {
    let (count, min_ratio) = match *grid {
        Grid::Given(ref lambdas) => return Ok(lambdas.clone()),
        Grid::Automatic { count, min_ratio } => (count, min_ratio),
    };
    let by_shape = if rows > problem.intercept() { 1e-4 } else { 1e-2 };
    let by_mix = if problem.spec.l1_ratio < LEAST_L1_RATIO { LEAST_L1_RATIO } else { 1.0 };
    let (top, min_ratio) = (top(problem, penalty)?, min_ratio.unwrap_or(by_shape * by_mix));
    if !top.is_finite() {
        return Err(Error::option(
            "penalty_factors",
            "the top of the lambda grid overflows: a penalty factor is too small",
        ));
    }
    Ok((0..count)
        .map(|index| top * min_ratio.powf(index as f64 / (count - 1).max(1) as f64))
        .collect())
}

/// The smallest lambda at which every penalised weight is 0, or 1 if that is 0.
fn top(problem: &Problem, penalty: &Penalty) -> Result<f64> {
    let unpenalised = penalty.unpenalised_only();
    let at = match unpenalised.terms[..problem.intercept()].iter().all(|term| term.is_fixed()) {
        true => problem.evaluate_one(&problem.null_model(), &problem.coordinates)?,
        false => Tracer::new(problem, &unpenalised, false, 1)?.rest_at_zero()?,
    };
    let mut top = 0f64;
    for (feature, (term, &strength)) in penalty.terms.iter().zip(&penalty.strengths).enumerate() {
        let pull = term.around_zero().descent(0.0, at.gradient[feature]).abs();
        if strength > 0.0 && pull > at.rounding * problem.columns[feature].size {
            top = top.max(pull / (strength * problem.spec.l1_ratio.max(LEAST_L1_RATIO)));
        }
    }
    Ok(if top > 0.0 { top } else { 1.0 })
}
