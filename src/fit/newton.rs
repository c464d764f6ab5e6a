//! One lambda of any family, on the working set: a prediction from the lambdas before it, then
//! damped Newton steps, each of which is a penalised least-squares problem.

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

pub struct Newton<'a> {
    problem: &'a Problem<'a>,
    pub quadratic: Quadratic<'a>,
    /// The answers at the latest lambdas, oldest first. It is never empty while solving.
    pub trail: Vec<Iterate>,
    /// Steps that a fresh Hessian would have saved, since the last one.
    wasted_steps: usize,
}

impl<'a> Newton<'a> {
    /// How many answers a prediction uses.
    pub const TRAIL: usize = 3;

    pub fn new(problem: &'a Problem<'a>, quadratic: Quadratic<'a>) -> Self {
        Self { problem, quadratic, trail: Vec::new(), wasted_steps: 0 }
    }

    /// Adds the optimum on the working set at `lambda` to the trail.
    pub fn solve(&mut self, lambda: f64, tolerance: f64) -> Result<()> {
        let mut answer = self.trail.last().expect("the trail is not empty").clone();
        // Multipliers grow with lambda, and far too large a one would fling the weights away.
        if lambda < 0.25 * answer.lambda {
            answer.multipliers.fill(0.0);
        }
        if answer.lambda != lambda {
            (answer.lambda, answer.iterations, answer.report) = (lambda, 0, None);
        }
        let target = (MARGIN * tolerance).max(self.noise(&answer));
        if self.problem.family().is_quadratic() {
            self.extrapolate(&mut answer)?;
            self.quadratic.minimize(&mut answer, target)?;
        } else {
            let start = answer.clone();
            if self.extrapolate(&mut answer)? {
                let rough = INEXACTNESS * self.quadratic.violation(&start);
                self.quadratic.minimize(&mut answer, rough.max(target))?;
            }
            answer = self.correct(start, answer, target)?;
        }
        self.trail.retain(|earlier| earlier.lambda > lambda);
        self.trail.drain(..self.trail.len().saturating_sub(Self::TRAIL - 1));
        self.trail.push(answer);
        Ok(())
    }

    /// The violation that rounding alone typically causes.
    fn noise(&self, iterate: &Iterate) -> f64 {
        iterate.rounding / (8.0 * self.problem.residual_spread)
    }

    /// Carries the weights and their gradient on along the trail, if `iterate`'s lambda is near.
    fn extrapolate(&self, iterate: &mut Iterate) -> Result<bool> {
        // A gaussian lasso path is linear in lambda, and other paths are smoothest in its log.
        let is_quadratic = self.problem.family().is_quadratic();
        let place = |lambda: f64| if is_quadratic { lambda } else { lambda.ln() };
        let here = place(iterate.lambda);
        let mut nodes: Vec<(f64, &Iterate)> = Vec::new();
        for earlier in self.trail.iter().rev().take(if is_quadratic { 2 } else { Self::TRAIL }) {
            let node = place(earlier.lambda);
            if !(node.is_finite()
                && nodes.last().is_none_or(|last| node - last.0 > 0.4 * (nodes[0].0 - here)))
            {
                break;
            }
            nodes.push((node, earlier));
        }
        if nodes.len() < 2 || nodes[0].0 <= here {
            return Ok(false);
        }
        let latest = nodes[0].1;
        for &(node, earlier) in &nodes[1..] {
            let others = nodes.iter().filter(|other| other.0 != node);
            let share: f64 = others.map(|other| (here - other.0) / (node - other.0)).product();
            for at in 0..iterate.weights.len() {
                iterate.weights[at] += share * (earlier.weights[at] - latest.weights[at]);
                iterate.gradient[at] += share * (earlier.gradient[at] - latest.gradient[at]);
            }
        }
        let held = |(at, (&predicted, &weight)): (usize, (&f64, &f64))| {
            let term = self.quadratic.term(at, iterate.lambda);
            if term.is_corner(weight) {
                weight
            } else {
                predicted.clamp(term.next_corner(weight, -1.0), term.next_corner(weight, 1.0))
            }
        };
        let target: Vec<f64> =
            iterate.weights.iter().zip(&latest.weights).enumerate().map(held).collect();
        if !target.iter().chain(&iterate.gradient).all(|value| value.is_finite()) {
            (iterate.weights, iterate.gradient) = (latest.weights.clone(), latest.gradient.clone());
            return Ok(false);
        }
        self.quadratic.hessian().move_to(&target, &mut iterate.weights, &mut iterate.gradient)?;
        Ok(true)
    }

    /// Newton steps from `trial`, or from `base` if that is better. A Hessian is kept until the
    /// steps that it costs would have paid for a new one.
    fn correct(&mut self, mut base: Iterate, mut trial: Iterate, target: f64) -> Result<Iterate> {
        let limit = self.problem.spec.max_iterations.unwrap_or(usize::MAX);
        let (mut is_fresh, mut last_violation, mut last_length) =
            (false, f64::INFINITY, f64::INFINITY);
        for step in 0..MOST_STEPS {
            let was_rejected = !self.accept(&base, &mut trial, is_fresh)?;
            if was_rejected {
                trial = Iterate { iterations: trial.iterations, report: trial.report, ..base };
                self.evaluate(&mut trial)?;
            }
            let (violation, noise) = (self.quadratic.violation(&trial), self.noise(&trial));
            let is_stuck = was_rejected && is_fresh;
            let is_feasible = self.quadratic.objective(&trial).is_finite();
            if violation <= noise && is_feasible && (step > 0 || !self.quadratic.by_clarabel)
                || is_stuck
                || trial.iterations >= limit
            {
                return Ok(trial);
            }

            let shrinkage =
                if last_violation.is_finite() { violation / last_violation } else { 0.0 };
            let steps_left = (target / violation).ln().min(-1.0) / shrinkage.min(0.99).ln();
            self.wasted_steps += usize::from(step >= 2);
            let cost = self.quadratic.refresh_cost();
            is_fresh = was_rejected
                || cost == 0
                || self.wasted_steps > cost
                || steps_left > (cost + 2) as f64;
            if is_fresh {
                self.quadratic.refresh(&self.quadratic.model(&trial.weights))?;
                self.wasted_steps = 0;
            }
            base = trial.clone();
            let residue = (INEXACTNESS * violation * if cost == 0 { 1.0 } else { 1e-3 }).max(noise);
            self.quadratic.minimize(&mut trial, residue)?;

            let length = self.length(&base, &trial);
            if step >= 6 && length > LONG_STEP {
                self.check_bounded(&base, &trial, if violation <= target { 1e-5 } else { 1e-9 })?;
            }
            // The last step is not evaluated here, because the certificate does that for many at once.
            let rate = if last_violation.is_finite() {
                shrinkage.max(length / last_length).min(1.0)
            } else {
                1.0
            };
            if length * rate <= LINK_ERROR && (violation * rate).max(residue) <= target.max(noise) {
                let changes = (0..base.weights.len()).map(|at| {
                    (trial.weights[at] - base.weights[at])
                        * (trial.gradient[at] + base.gradient[at])
                });
                trial.loss += 0.5 * changes.sum::<f64>();
                return Ok(trial);
            }
            (last_violation, last_length) = (violation, length);
        }
        Ok(base)
    }

    /// Evaluates `trial`, and says whether it is no worse than `base`. A true Newton step is
    /// shortened until it is.
    fn accept(&self, base: &Iterate, trial: &mut Iterate, is_newton_step: bool) -> Result<bool> {
        let objective = self.quadratic.objective(base);
        let ceiling = objective + 1e-12 * (objective + self.problem.null_loss) + base.rounding;
        let mut length = self.length(base, trial);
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

    fn evaluate(&self, iterate: &mut Iterate) -> Result<()> {
        let at = self
            .problem
            .evaluate_one(&self.quadratic.model(&iterate.weights), &self.quadratic.coordinates)?;
        (iterate.loss, iterate.gradient, iterate.rounding) = (at.loss, at.gradient, at.rounding);
        Ok(())
    }

    /// About how much a step changes the linear predictor.
    fn length(&self, from: &Iterate, to: &Iterate) -> f64 {
        let sizes = self
            .quadratic
            .coordinates
            .iter()
            .map(|&coordinate| self.problem.columns[coordinate].size);
        sizes
            .enumerate()
            .map(|(at, size)| (size * (to.weights[at] - from.weights[at])).powi(2))
            .sum::<f64>()
            .sqrt()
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
            recession.check_direction(&self.quadratic.model(direction), slack)
        })
    }
}
