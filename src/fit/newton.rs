//! One lambda of any family, on the working set: a prediction from the lambdas before it, then
//! damped Newton steps, each of which is a penalised least-squares problem.

use super::trail::Trail;
use crate::Result;

use crate::problem::Problem;
use crate::solver::{Iterate, Quadratic, Recession};

/// The solver aims this far below the tolerance, so that rounding cannot undo the certificate.
const MARGIN: f64 = 0.1;
const MOST_STEPS: usize = 300;
/// The error in the linear predictor at which steps may end. A small gradient is not enough where
/// some rows have far less curvature than others.
const LINK_ERROR: f64 = 1e-8;
/// A step in the linear predictor that is still this long late on suggests there is no optimum.
const LONG_STEP: f64 = 0.03;
/// How much of the violation a Newton step's subproblem may leave.
const INEXACTNESS: f64 = 1e-3;

/// The violation that rounding alone typically causes.
pub fn noise(problem: &Problem, iterate: &Iterate) -> f64 {
    iterate.rounding / (8.0 * problem.residual_spread)
}

/// How fast the steps towards one answer are shrinking.
pub struct Pace {
    /// The violation before the last step, and that step's length.
    last: Option<(f64, f64)>,
    first_rate: f64,
}

impl Pace {
    /// The first step is trusted to shrink the error to `rate` of itself.
    pub fn expecting(rate: f64) -> Self {
        Self { last: None, first_rate: rate }
    }

    pub fn has_stepped(&self) -> bool {
        self.last.is_some()
    }

    /// The share of the error that a step of `length`, from this `violation`, should leave.
    pub fn rate(&self, violation: f64, length: f64) -> f64 {
        let ratio = |last: (f64, f64)| (violation / last.0).max(length / last.1);
        self.last.map_or(self.first_rate, ratio).min(1.0)
    }

    /// Notes a step, whose subproblem left `residue`, and says whether it should have ended within
    /// `target`. It need not be evaluated, because the certificate does that for many at once.
    pub fn arrives(&mut self, violation: f64, length: f64, residue: f64, target: f64) -> bool {
        let rate = self.rate(violation, length);
        self.last = Some((violation, length));
        length * rate <= LINK_ERROR && (violation * rate).max(residue) <= target
    }
}

pub struct Newton<'a> {
    problem: &'a Problem<'a>,
    pub quadratic: Quadratic<'a>,
    /// Steps that a fresh Hessian would have saved, since the last one.
    wasted_steps: usize,
}

impl<'a> Newton<'a> {
    pub fn new(problem: &'a Problem<'a>, quadratic: Quadratic<'a>) -> Self {
        Self { problem, quadratic, wasted_steps: 0 }
    }

    /// The violation to aim for, in order to be within `tolerance` near `iterate`.
    pub fn target(&self, iterate: &Iterate, tolerance: f64) -> f64 {
        (MARGIN * tolerance).max(noise(self.problem, iterate))
    }

    /// The optimum on the working set at `lambda`, going on from the `trail`.
    pub fn solve(&mut self, trail: &Trail, lambda: f64, tolerance: f64) -> Result<Iterate> {
        let mut answer = trail.start_at(lambda);
        let target = self.target(&answer, tolerance);
        if self.problem.family().is_quadratic() {
            trail.predict(&self.quadratic, &mut answer)?;
            return self.quadratic.minimize(&mut answer, target).map(|()| answer);
        }
        let start = answer.clone();
        if trail.predict(&self.quadratic, &mut answer)? {
            let rough = INEXACTNESS * self.quadratic.violation(&start);
            self.quadratic.minimize(&mut answer, rough.max(target))?;
        }
        self.correct(start, answer, target)
    }

    /// Newton steps from `trial`, or from `base` if that is better. A Hessian is kept until the
    /// steps that it costs would have paid for a new one.
    fn correct(&mut self, mut base: Iterate, mut trial: Iterate, target: f64) -> Result<Iterate> {
        let limit = self.problem.spec.max_iterations.unwrap_or(usize::MAX);
        let (mut is_fresh, mut pace) = (false, Pace::expecting(1.0));
        for step in 0..MOST_STEPS {
            let was_rejected = !self.accept(&base, &mut trial, is_fresh)?;
            if was_rejected {
                trial = Iterate { iterations: trial.iterations, report: trial.report, ..base };
                self.evaluate(&mut trial)?;
            }
            let (violation, noise) =
                (self.quadratic.violation(&trial), noise(self.problem, &trial));
            let is_stuck = was_rejected && is_fresh;
            let is_feasible = self.quadratic.objective(&trial).is_finite();
            if violation <= noise && is_feasible && (step > 0 || !self.quadratic.by_clarabel)
                || is_stuck
                || trial.iterations >= limit
            {
                return Ok(trial);
            }

            let shrinkage = pace.last.map_or(0.0, |last| violation / last.0);
            let steps_left = (target / violation).ln().min(-1.0) / shrinkage.min(0.99).ln();
            self.wasted_steps += usize::from(step >= 2);
            let cost = self.quadratic.refresh_cost();
            is_fresh = was_rejected
                || cost == 0
                || self.wasted_steps > cost
                || steps_left > (cost + 2) as f64;
            if is_fresh {
                self.quadratic.refresh(&trial.weights)?;
                self.wasted_steps = 0;
            }
            base = trial.clone();
            let residue = (INEXACTNESS * violation * if cost == 0 { 1.0 } else { 1e-3 }).max(noise);
            self.quadratic.minimize(&mut trial, residue)?;

            let length = self.quadratic.set.distance(&base.weights, &trial.weights);
            if step >= 6 && length > LONG_STEP {
                self.check_bounded(&base, &trial, if violation <= target { 1e-5 } else { 1e-9 })?;
            }
            if pace.arrives(violation, length, residue, target.max(noise)) {
                let changes = (0..base.weights.len()).map(|at| {
                    (trial.weights[at] - base.weights[at])
                        * (trial.gradient[at] + base.gradient[at])
                });
                trial.loss += 0.5 * changes.sum::<f64>();
                return Ok(trial);
            }
        }
        Ok(base)
    }

    /// Evaluates `trial`, and says whether it is no worse than `base`. A true Newton step is
    /// shortened until it is.
    fn accept(&self, base: &Iterate, trial: &mut Iterate, is_newton_step: bool) -> Result<bool> {
        let objective = self.quadratic.objective(base);
        let ceiling = objective + 1e-12 * (objective + self.problem.null_loss) + base.rounding;
        let mut length = self.quadratic.set.distance(&base.weights, &trial.weights);
        while length.is_finite() {
            self.evaluate(trial)?;
            let is_finite = (trial.loss + trial.rounding).is_finite();
            // Constraints may force the loss up, but not so far that steps cannot bring it back.
            let is_tame = objective.is_finite()
                || trial.loss <= 1e3 * (base.loss + self.problem.null_loss)
                || length < 1.0;
            if is_finite && is_tame && self.quadratic.objective(trial) <= ceiling {
                return Ok(true);
            }
            if !is_newton_step || length < 1e-12 {
                break;
            }
            let share = if length > 1e3 { length.sqrt().recip() } else { 0.5 };
            trial
                .weights
                .iter_mut()
                .zip(&base.weights)
                .for_each(|(weight, from)| *weight = from + share * (*weight - from));
            length *= share;
        }
        Ok(false)
    }

    pub fn evaluate(&self, iterate: &mut Iterate) -> Result<()> {
        let at = self.problem.evaluate_one(
            &self.quadratic.set.model(&iterate.weights),
            &self.quadratic.set.coordinates,
        )?;
        (iterate.loss, iterate.gradient, iterate.rounding) = (at.loss, at.gradient, at.rounding);
        Ok(())
    }

    /// Fails if the unpenalised part of a step, or of the weights, can go on for ever.
    fn check_bounded(&self, from: &Iterate, to: &Iterate, slack: f64) -> Result<()> {
        let step: Vec<f64> =
            to.weights.iter().zip(&from.weights).map(|(to, from)| to - from).collect();
        let Some(recession) = Recession::new(self.problem, self.quadratic.penalty, to.lambda)
        else {
            return Ok(());
        };
        [&step, &to.weights].into_iter().try_for_each(|direction| {
            recession.check_direction(&self.quadratic.set.model(direction), slack)
        })
    }
}
