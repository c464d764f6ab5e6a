//! Fixed steps against a subgradient. It is here to be compared with: it never finds an exact zero.

use crate::penalty::Penalty;
use crate::problem::Problem;
use crate::{Code, Error, Result};

const DEFAULT_STEPS: usize = 1000;
/// A safe step is cut this many times, by 4 each, where a log link's curvature has no bound.
const MOST_CUTS: usize = 20;

/// The last iterate of the descent from zero weights, and the number of steps.
pub fn descend(
    problem: &Problem,
    penalty: &Penalty,
    lambda: f64,
) -> Result<(Vec<(usize, f64)>, usize)> {
    let steps = problem.spec.max_iterations.unwrap_or(DEFAULT_STEPS);
    let given = problem.spec.learning_rate;
    let mut rate = given.unwrap_or_else(|| safe_rate(problem, penalty, lambda));
    for _ in 0..=MOST_CUTS {
        match run(problem, penalty, lambda, rate, steps)? {
            Some(model) => return Ok((model, steps)),
            None if given.is_some() => break,
            None => rate /= 4.0,
        }
    }
    let detail = format!(
        "the subgradient steps diverged with a step size of {rate}: lower `learning_rate`, or leave it out for a safe one"
    );
    Err(Error::new(Code::Diverged, detail).in_field("learning_rate"))
}

/// The unit in which a feature's column is stepped on.
fn unit(problem: &Problem, feature: usize) -> f64 {
    let deviation = problem.columns[feature].deviation;
    if problem.spec.standardize && deviation > 0.0 { deviation } else { 1.0 }
}

/// The inverse of the Hessian's trace, which bounds its largest eigenvalue.
fn safe_rate(problem: &Problem, penalty: &Penalty, lambda: f64) -> f64 {
    let is_quadratic = problem.family().is_quadratic();
    let (mut trace, mut ridge) = (if is_quadratic { 0.0 } else { 1.0 }, 0f64);
    for feature in (0..problem.intercept()).filter(|&feature| !penalty.terms[feature].is_fixed()) {
        trace += (problem.columns[feature].spread / unit(problem, feature)).powi(2);
        ridge = ridge.max(lambda * penalty.terms[feature].l2 / unit(problem, feature).powi(2));
    }
    let curvature = problem.objective_scale() * (problem.null_curvature * trace + ridge);
    if curvature > 0.0 { curvature.recip() } else { 1.0 }
}

/// Takes the steps. Returns `None` if they diverge.
fn run(
    problem: &Problem,
    penalty: &Penalty,
    lambda: f64,
    rate: f64,
    steps: usize,
) -> Result<Option<Vec<(usize, f64)>>> {
    let (last, rate) = (problem.intercept(), rate * problem.objective_scale());
    let centre =
        |feature: usize| if problem.spec.intercept { problem.columns[feature].mean } else { 0.0 };
    let mut weights: Vec<f64> = penalty.terms[..last].iter().map(|term| term.clamp(0.0)).collect();
    let mut centred_intercept = problem.split(&problem.null_model()).1;
    let (mut first_loss, mut early_peak) = (0.0, 0f64);
    for step in 0..=steps {
        let intercept = (0..last)
            .fold(centred_intercept, |sum, feature| sum - weights[feature] * centre(feature));
        let model: Vec<_> = weights
            .iter()
            .copied()
            .chain([intercept])
            .enumerate()
            .filter(|entry| entry.1 != 0.0)
            .collect();
        let at = problem.evaluate_one(&model, &problem.coordinates)?;
        if step == 0 {
            first_loss = at.loss;
        }
        if step <= steps / 2 {
            early_peak = early_peak.max(at.loss);
        }
        // Steps across the L1 corner make the loss wander, but only divergence makes it keep growing.
        if !at.loss.is_finite()
            || step == steps
                && at.loss > (10.0 * first_loss).max(4.0 * early_peak) + at.rounding.powi(2)
        {
            break;
        }
        if step == steps {
            return Ok(Some(model));
        }
        for (feature, weight) in weights.iter_mut().enumerate() {
            let term = penalty.terms[feature].scaled(lambda);
            let sign = if *weight == 0.0 { 0.0 } else { weight.signum() };
            let slope = at.gradient[feature] - centre(feature) * at.gradient[last]
                + term.l1 * sign
                + term.l2 * *weight;
            *weight = term.clamp(*weight - rate * slope / unit(problem, feature).powi(2));
        }
        // On centred data, a gaussian intercept is already at its optimum.
        if problem.spec.intercept && !problem.family().is_quadratic() {
            centred_intercept -= rate * at.gradient[last];
        }
    }
    Ok(None)
}
