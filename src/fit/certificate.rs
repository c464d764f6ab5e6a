//! The one judge of every solver. It works from the returned weights and a fresh gradient.

use std::borrow::Cow;

use super::{Diagnostics, Fit};
use crate::Result;
use crate::data::design::Weights;
use crate::data::kernels::{largest, places, sum, vectorized};
use crate::penalty::{Penalty, Term};
use crate::problem::{ColumnScale, Evaluation, Problem, ROUNDING};
use crate::solver::Report;
use crate::spec::Solver;

/// Rounding grows with the weights, so weights that had run off would excuse themselves. Beyond this
/// violation it counts only if the null model has as much, or if the objective cannot feel it.
const LARGEST_EXCUSE: f64 = 1e-5;

/// An answer at one lambda, with the loss evaluated there in every coordinate.
#[derive(Clone, Default)]
pub struct Point {
    pub lambda: f64,
    pub model: Vec<(usize, f64)>,
    pub multipliers: Vec<f64>,
    pub at: Evaluation,
    pub iterations: usize,
    pub report: Option<Report>,
}

impl Point {
    /// The null model, moved within the bounds. It stands at an infinite lambda.
    pub fn start(problem: &Problem, penalty: &Penalty) -> Result<Self> {
        let nearest = penalty.terms.iter().map(|term| term.clamp(0.0)).enumerate();
        let model: Vec<_> =
            nearest.filter(|entry| entry.1 != 0.0).chain(problem.null_model()).collect();
        let at = problem.evaluate_one(&model, &problem.coordinates)?;
        let multipliers = vec![0.0; penalty.constraints.len()];
        Ok(Self { lambda: f64::INFINITY, model, multipliers, at, ..Self::default() })
    }
}

/// The verdict so far.
struct Verdict {
    tolerance: f64,
    violation: f64,
    converged: bool,
    gap: f64,
}

impl Verdict {
    fn note(&mut self, distance: f64, unit: f64, rounding: f64) {
        let is_met = distance <= (self.tolerance * unit).max(rounding);
        self.add(Finding { violation: distance / unit, is_met, gap: 0.0 });
    }

    fn add(&mut self, finding: Finding) {
        self.violation = self.violation.max(finding.violation);
        self.converged &= finding.is_met;
        self.gap += finding.gap;
    }
}

/// How some conditions stand.
struct Finding {
    violation: f64,
    /// Whether that is within the tolerance or within rounding.
    is_met: bool,
    /// Their part of the duality gap.
    gap: f64,
}

/// Judges `point`, and puts it in the caller's terms.
pub fn certify(problem: &Problem, penalty: &Penalty, point: &Point, solver: Solver) -> Fit {
    let lambda = point.lambda;
    let penalties: f64 = point
        .model
        .iter()
        .map(|&(coordinate, weight)| penalty.terms[coordinate].value(weight))
        .sum();
    let objective = point.at.loss + lambda * penalties;
    let intercept = problem.plain_intercept(&point.model);
    let scale = problem.objective_scale();
    let is_finite =
        (scale * objective + point.at.rounding + intercept + point.multipliers.iter().sum::<f64>())
            .is_finite();
    let mut verdict = Verdict {
        tolerance: problem.spec.tolerance,
        violation: 0.0,
        converged: is_finite,
        gap: 0.0,
    };
    let forces = judge_constraints(penalty, point, &mut verdict);
    judge_coordinates(problem, penalty, point, &forces, objective, &mut verdict);
    // The gap assumes the best intercept for these weights, which only a quadratic loss reveals.
    if !verdict.converged && !problem.family().is_quadratic() && problem.spec.intercept {
        verdict.gap += objective;
    }

    let finite = |value: f64| value.is_finite().then_some(value);
    let weights = problem.split(&point.model).0.to_vec();
    let diagnostics = Diagnostics {
        converged: verdict.converged,
        solver,
        iterations: point.iterations,
        objective: scale * objective,
        kkt_violation: verdict.violation,
        duality_gap: finite(verdict.gap)
            .filter(|_| lambda > 0.0)
            .map(|gap| scale * gap.min(objective)),
        nonzero: weights.len(),
        deviance_explained: finite(1.0 - point.at.loss / problem.null_loss),
        multipliers: (!forces.is_empty())
            .then(|| point.multipliers.iter().map(|multiplier| scale * multiplier + 0.0).collect()),
        status: point.report.as_ref().map(|report| report.status.clone()),
        primal_residual: point.report.as_ref().and_then(|report| finite(report.primal_residual)),
        dual_residual: point.report.as_ref().and_then(|report| finite(report.dual_residual)),
    };
    Fit { lambda, weights, intercept, diagnostics }
}

/// A constraint must hold, and must be at its bound if it has a multiplier. Returns what the
/// multipliers add to each coordinate's gradient, and the size of the terms of that sum.
fn judge_constraints(penalty: &Penalty, point: &Point, verdict: &mut Verdict) -> Vec<(f64, f64)> {
    if penalty.constraints.is_empty() {
        return Vec::new();
    }
    let (mut weights, mut forces) =
        (vec![0.0; penalty.terms.len()], vec![(0.0, 0.0); penalty.terms.len()]);
    point.model.iter().for_each(|&(coordinate, weight)| weights[coordinate] = weight);
    for (constraint, &multiplier) in penalty.constraints.iter().zip(&point.multipliers) {
        let (mut value, mut size) = (0.0, 0f64);
        for &(feature, coefficient) in &constraint.coefficients {
            value += coefficient * weights[feature];
            size += (coefficient * weights[feature]).abs();
            forces[feature].0 += coefficient * multiplier;
            forces[feature].1 += (coefficient * multiplier).abs();
        }
        let due = match multiplier {
            0.0 => value.clamp(constraint.lower, constraint.upper),
            0.0.. => constraint.upper,
            _ => constraint.lower,
        };
        verdict.note(
            (value - due).abs(),
            size.max(due.abs()).max(f64::MIN_POSITIVE),
            1e3 * ROUNDING * size,
        );
        verdict.gap += (multiplier * (value - due)).abs();
    }
    forces
}

fn judge_coordinates(
    problem: &Problem,
    penalty: &Penalty,
    point: &Point,
    forces: &[(f64, f64)],
    objective: f64,
    verdict: &mut Verdict,
) {
    let (last, at) = (problem.intercept(), &point.at);
    let intercept_slope = if problem.spec.intercept { at.gradient[last] } else { 0.0 };
    verdict.note(intercept_slope.abs(), problem.violation_unit(last), at.rounding);
    verdict.gap +=
        if problem.family().is_quadratic() { 0.5 * intercept_slope.powi(2) } else { 0.0 };
    let (lambda, tolerance, rounding) = (point.lambda, verdict.tolerance, at.rounding);
    let spread = problem.residual_spread;
    let sure_rounding = if penalty.forces_weights { rounding } else { problem.null_rounding() };
    let judge =
        Judge { lambda, objective, tolerance, rounding, sure_rounding, spread, intercept_slope };
    let (support, mut gradient) = (problem.split(&point.model).0, Cow::from(&at.gradient[..last]));
    if !forces.is_empty() {
        gradient.to_mut().iter_mut().zip(forces).for_each(|(slope, force)| *slope += force.0);
    } else if 4 * support.len() > last {
        return verdict.add(judge.all(&penalty.terms, &problem.columns, support, &gradient));
    }

    // Most weights of a wide problem are plainly at rest, which spares them the rest.
    let stirring = places([&gradient, &problem.means, &penalty.l1], |[gradient, mean, l1]| {
        let slope = gradient - mean * intercept_slope;
        slope.is_nan() | (slope.abs() >= lambda * l1)
    });
    let mut nonzero = support.iter().map(|entry| entry.0).peekable();
    let zeros = stirring.into_iter().filter(|&at| {
        while nonzero.next_if(|&feature| feature < at).is_some() {}
        nonzero.peek() != Some(&at)
    });
    for (at, weight) in support.iter().copied().chain(zeros.map(|at| (at, 0.0))) {
        let (term, force_size) = (&penalty.terms[at], forces.get(at).map_or(0.0, |force| force.1));
        verdict.add(judge.feature(term, &problem.columns[at], weight, gradient[at], force_size));
    }
}

/// What all the features of one answer are judged by.
struct Judge {
    lambda: f64,
    objective: f64,
    tolerance: f64,
    /// The rounding error in the gradient of a column of size 1.
    rounding: f64,
    /// As much of it as is not of the solver's making.
    sure_rounding: f64,
    /// That of the null model's score residual.
    spread: f64,
    intercept_slope: f64,
}

impl Judge {
    /// [`Self::feature`] for all the features together, in vector code.
    fn all(
        &self,
        terms: &[Term],
        columns: &[ColumnScale],
        support: &Weights,
        gradient: &[f64],
    ) -> Finding {
        let [mut weights, mut violations, mut gaps] = [(); 3].map(|()| vec![0.0; gradient.len()]);
        support.iter().for_each(|&(feature, weight)| weights[feature] = weight);
        let features = terms.iter().zip(columns).zip(weights.iter().zip(gradient));
        vectorized(
            #[inline(always)]
            || {
                let (findings, mut all_met) = (violations.iter_mut().zip(&mut gaps), true);
                for (((term, column), (&weight, &gradient)), (violation, gap)) in
                    features.zip(findings)
                {
                    let finding = self.feature(term, column, weight, gradient, 0.0);
                    (*violation, *gap) = (finding.violation, finding.gap);
                    all_met &= finding.is_met;
                }
                Finding {
                    violation: largest(violations.iter().copied()),
                    is_met: all_met,
                    gap: sum(&gaps),
                }
            },
        )
    }

    #[inline(always)]
    fn feature(
        &self,
        term: &Term,
        column: &ColumnScale,
        weight: f64,
        gradient: f64,
        force_size: f64,
    ) -> Finding {
        let slope = gradient - column.mean * self.intercept_slope;
        let (term, unit) = (term.scaled(self.lambda), column.spread * self.spread);
        let distance = term.descent(weight, slope).abs();
        let rounding = self.rounding * column.size + ROUNDING * force_size;
        let is_harmless = (distance <= LARGEST_EXCUSE * unit)
            | (distance <= self.sure_rounding * column.size + ROUNDING * force_size)
            | (distance * weight.abs() <= self.tolerance * self.objective);
        let is_excused = (distance <= rounding) & is_harmless;
        let is_met = slope.is_finite() & ((distance <= self.tolerance * unit) | is_excused);
        Finding {
            violation: distance / unit,
            is_met,
            gap: coordinate_gap(term, weight, slope, self.objective),
        }
    }
}

/// How much one coordinate could gain if the loss were linear, which by convexity bounds its real
/// gain. No optimal weight costs more than the whole objective, which keeps the lasso's finite.
#[inline(always)]
fn coordinate_gap(term: Term, weight: f64, slope: f64, objective: f64) -> f64 {
    let radius =
        if term.l1 > 0.0 { (objective / term.l1).max(weight.abs()) } else { f64::INFINITY };
    let term = Term { lower: term.lower.max(-radius), upper: term.upper.min(radius), ..term };
    let is_endless = (term.l2 == 0.0) & (term.upper - term.lower).is_infinite();
    let best = term.minimizer(weight, slope, 0.0);
    let ridge = 0.5 * term.l2 * (weight + best);
    let gain = term.l1 * (weight.abs() - best.abs()) + (slope + ridge) * (weight - best);
    if is_endless | (term.clamp(weight) != weight) { f64::INFINITY } else { gain.max(0.0) }
}
