//! Follows the optimum as lambda falls.
//!
//! A block of lambdas is solved on a working set, and then certified against all the data in one
//! pass, which costs little more for eight answers than for one. An answer that fails gets the
//! coordinates that it lacked, and is solved again from where it stands.

use super::Fit;
use super::certificate::{Point, certify};
use super::newton::Newton;
use crate::Result;
use crate::budget::Reservation;
use crate::data::kernels::LANES;
use crate::penalty::Penalty;
use crate::problem::{Evaluation, Problem};
use crate::solver::{Iterate, Quadratic, Recession, ridge};
use crate::spec::Solver;

/// Up to this many features, screening them costs more than it saves.
const FEW_FEATURES: usize = 40;
/// A coordinate is admitted once its gradient is expected to reach this share of its L1 weight.
const ADMISSION: f64 = 0.9;
/// How far lambda may fall before the working set is reviewed.
const LONGEST_FALL: f64 = 0.45;
/// The most unreported lambdas on the way to a distant one, and how well they are solved.
const MOST_RUNGS: f64 = 16.0;
const RUNG_TOLERANCE: f64 = 1e-3;
/// How often an answer that lacks no coordinate is refined.
const MOST_REFINEMENTS: usize = 4;
/// An answer that is not certified after this many rounds may have no optimum to reach.
const SUSPICIOUS_ROUNDS: usize = 50;

pub struct Tracer<'a> {
    problem: &'a Problem<'a>,
    penalty: &'a Penalty<'a>,
    newton: Newton<'a>,
    solver: Solver,
    /// The closed form, where it makes the first answers.
    spectrum: Option<ridge::Spectrum<'a>>,
    /// The latest answers, oldest first. The first of all is the start, at an infinite lambda.
    recent: Vec<Point>,
    /// The coordinates that are outside the working set and could move.
    outside: Vec<usize>,
    /// Whether an optimum is known to exist, at lambda 0 and above it.
    is_bounded: [bool; 2],
    /// Whether the solver `ridge` had to choose between optima.
    pub met_rank_deficiency: bool,
    /// For the gradients of the recent answers and of a block.
    _memory: Reservation,
}

impl<'a> Tracer<'a> {
    /// Sets out from `start` to solve `count` lambdas.
    pub fn new(
        problem: &'a Problem<'a>,
        penalty: &'a Penalty<'a>,
        by_clarabel: bool,
        count: usize,
        start: Point,
    ) -> Result<Self> {
        let memory = problem
            .budget
            .reserve_floats(Newton::TRAIL + count.min(LANES), problem.columns.len())?;
        let mut quadratic = Quadratic::new(problem, penalty, by_clarabel, &start.model)?;
        quadratic.is_brief = count == 1;
        let features = problem.intercept();
        let is_tall = count == 1 && features <= 500 && problem.row_count >= 10 * features;
        let mut is_needed = vec![by_clarabel || features <= FEW_FEATURES || is_tall; features + 1];
        penalty
            .constraints
            .iter()
            .flat_map(|constraint| &constraint.coefficients)
            .for_each(|entry| is_needed[entry.0] = true);
        let (inside, outside): (Vec<usize>, _) = (0..=features)
            .filter(|&at| penalty.terms[at].lower != 0.0 || penalty.terms[at].upper != 0.0)
            .partition(|&at| {
                is_needed[at] || penalty.terms[at].l1 == 0.0 || penalty.terms[at].clamp(0.0) != 0.0
            });
        quadratic
            .admit(&inside, inside.iter().filter(|&&at| penalty.terms[at].l1 == 0.0).count())?;

        let may_be_closed = !by_clarabel && problem.spec.solver != Solver::ActiveSet;
        let spectrum =
            if may_be_closed { ridge::Spectrum::of_path(problem, penalty, count)? } else { None };
        let solver = match problem.spec.solver {
            _ if by_clarabel => Solver::Clarabel,
            _ if spectrum.is_some() => Solver::Ridge,
            Solver::Ridge => Solver::Ridge,
            _ => Solver::ActiveSet,
        };
        Ok(Self {
            problem,
            penalty,
            newton: Newton::new(problem, quadratic),
            solver,
            spectrum,
            recent: vec![start],
            outside,
            is_bounded: [false; 2],
            met_rank_deficiency: false,
            _memory: memory,
        })
    }

    /// The optimum with no penalty, to every digit that can be had.
    pub fn rest_at_zero(mut self) -> Result<Point> {
        self.resume(None);
        let mut points = [self.solve(0.0, 0.0)?];
        self.evaluate(&mut points)?;
        let [point] = points;
        self.check_bounded(
            &point,
            certify(self.problem, self.penalty, &point, self.solver).diagnostics.converged,
        )?;
        Ok(point)
    }

    /// Answers one or more of the first of the descending `lambdas`.
    pub fn advance(&mut self, lambdas: &[f64]) -> Result<Vec<Fit>> {
        self.open_question(lambdas[0]).map(|recession| recession.check_features()).transpose()?;
        let reach = self.descend_towards(lambdas[0])?;
        let count =
            lambdas.iter().take(LANES).skip(1).take_while(|&&lambda| lambda >= reach).count() + 1;

        let mut points = self.solve_block(&lambdas[..count])?;

        let mut done: Vec<(Point, Fit)> = Vec::new();
        let mut refinements = 0;
        while !points.is_empty() {
            self.evaluate(&mut points)?;
            let mut failed = Vec::new();
            for point in points.drain(..) {
                let fit = certify(self.problem, self.penalty, &point, self.solver);
                let is_spent =
                    self.problem.spec.max_iterations.is_some_and(|limit| point.iterations >= limit);
                if fit.diagnostics.converged
                    || !is_spent && point.iterations > SUSPICIOUS_ROUNDS
                    || refinements == MOST_REFINEMENTS
                {
                    self.check_bounded(&point, fit.diagnostics.converged)?;
                }
                if fit.diagnostics.converged || is_spent || refinements == MOST_REFINEMENTS {
                    done.push((point, fit));
                } else {
                    failed.push(point);
                }
            }
            let mut has_grown = false;
            for point in failed.iter().rev() {
                has_grown |=
                    self.admit(point.lambda, point.model.len(), |at| point.at.gradient[at])?;
            }
            refinements += usize::from(!has_grown);
            for point in &failed {
                self.resume(Some(point));
                points.push(self.solve(point.lambda, self.problem.spec.tolerance)?);
            }
        }
        done.sort_by(|a, b| b.0.lambda.total_cmp(&a.0.lambda));
        let (points, fits): (Vec<_>, _) = done.into_iter().unzip();
        self.remember(points);
        Ok(fits)
    }

    /// The first answers at `lambdas`, not yet evaluated.
    fn solve_block(&mut self, lambdas: &[f64]) -> Result<Vec<Point>> {
        let mut points = if let Some(spectrum) = &self.spectrum {
            let to_point =
                |(model, &lambda)| Point { lambda, model, iterations: 1, ..Point::default() };
            spectrum.models(lambdas)?.into_iter().zip(lambdas).map(to_point).collect()
        } else {
            self.anticipate(lambdas[lambdas.len() - 1])?;
            let solve = |&lambda: &f64| self.solve(lambda, self.problem.spec.tolerance);
            lambdas.iter().map(solve).collect::<Result<Vec<_>>>()?
        };
        if self.solver == Solver::Ridge {
            points
                .iter_mut()
                .filter(|point| point.lambda == 0.0)
                .try_for_each(|point| self.prefer_least_norm(point))?;
        }
        Ok(points)
    }

    /// A small gradient does not prove that an optimum exists. Whether one does depends only on
    /// which coordinates are penalised, so it is asked once with a penalty and once without.
    fn check_bounded(&mut self, point: &Point, is_settled: bool) -> Result<()> {
        if let Some(recession) = self.open_question(point.lambda) {
            recession.check_all(&point.model, is_settled)?;
        }
        self.is_bounded[usize::from(point.lambda > 0.0)] = true;
        Ok(())
    }

    /// Whether there is an optimum at `lambda`, if that is in doubt.
    fn open_question(&self, lambda: f64) -> Option<Recession<'a>> {
        let is_known = self.is_bounded[usize::from(lambda > 0.0)];
        if is_known { None } else { Recession::new(self.problem, self.penalty, lambda) }
    }

    fn latest(&self) -> &Point {
        self.recent.last().expect("the start is remembered")
    }

    fn remember(&mut self, points: impl IntoIterator<Item = Point>) {
        self.recent.extend(points);
        self.recent.drain(..self.recent.len().saturating_sub(Newton::TRAIL));
    }

    /// Steps down to near `lambda` if it is far, since from afar most violators are false ones.
    /// Returns the least lambda that the next block may reach.
    fn descend_towards(&mut self, lambda: f64) -> Result<f64> {
        let latest = self.latest();
        let entry = |&at: &usize| latest.at.gradient[at].abs() / self.penalty.terms[at].l1;
        let mut current = self.outside.iter().map(entry).fold(0.0, f64::max).min(latest.lambda);
        if lambda > 0.0 && self.problem.spec.max_iterations.is_none() {
            let fall = (lambda / current).powf(MOST_RUNGS.recip()).min(LONGEST_FALL);
            while lambda < current * fall && fall > 0.0 && !self.outside.is_empty() {
                current *= fall;
                self.anticipate(current)?;
                let mut points = [self.solve(current, RUNG_TOLERANCE)?];
                self.evaluate(&mut points)?;
                self.remember(points);
            }
        }
        Ok(current * LONGEST_FALL)
    }

    /// Admits the coordinates whose gradients are heading past their L1 weights at `lambda`.
    fn anticipate(&mut self, lambda: f64) -> Result<()> {
        let recent = std::mem::take(&mut self.recent);
        let (earlier, latest) = (&recent[0], &recent[recent.len() - 1]);
        let earlier =
            if earlier.lambda.is_finite() { earlier } else { recent.get(1).unwrap_or(latest) };
        let onward = Some((lambda - latest.lambda) / (latest.lambda - earlier.lambda))
            .filter(|share| share.is_finite())
            .unwrap_or(0.0);
        let expected = |at: usize| {
            latest.at.gradient[at] + onward * (latest.at.gradient[at] - earlier.at.gradient[at])
        };
        self.admit(lambda, latest.model.len(), expected)?;
        self.recent = recent;
        self.resume(None);
        Ok(())
    }

    /// Admits the strongest of the coordinates that `gradient` would nearly move. Returns whether
    /// there were any.
    fn admit(
        &mut self,
        lambda: f64,
        support: usize,
        gradient: impl Fn(usize) -> f64,
    ) -> Result<bool> {
        let terms = &self.penalty.terms;
        let pull = |&at: &usize| {
            let descent = terms[at].scaled(ADMISSION * lambda).descent(0.0, gradient(at));
            (descent != 0.0).then(|| (descent.abs() / terms[at].l1, at))
        };
        let mut candidates: Vec<(f64, usize)> = self.outside.iter().filter_map(pull).collect();
        let room = 64 + self.newton.quadratic.coordinates.len();
        if candidates.len() > room && lambda > 0.0 {
            candidates.select_nth_unstable_by(room, |a, b| b.0.total_cmp(&a.0));
            candidates.truncate(room);
        }
        let mut newcomers: Vec<usize> =
            candidates.into_iter().map(|candidate| candidate.1).collect();
        newcomers.sort_unstable();
        if !newcomers.is_empty() {
            let quadratic = &mut self.newton.quadratic;
            quadratic.admit(
                &newcomers,
                if lambda > 0.0 { support } else { support + newcomers.len() },
            )?;
            self.outside.retain(|&at| quadratic.place(at).is_none());
        }
        Ok(!newcomers.is_empty())
    }

    /// Has the next solve start from `point`, or else go on from the latest answers.
    fn resume(&mut self, point: Option<&Point>) {
        let quadratic = &self.newton.quadratic;
        let restrict = |point: &Point| {
            let mut weights = vec![0.0; quadratic.coordinates.len()];
            for &(coordinate, weight) in &point.model {
                weights[quadratic.place(coordinate).expect("the working set never shrinks")] =
                    weight;
            }
            Iterate {
                lambda: point.lambda,
                weights,
                gradient: quadratic.coordinates.iter().map(|&at| point.at.gradient[at]).collect(),
                multipliers: point.multipliers.clone(),
                loss: point.at.loss,
                rounding: point.at.rounding,
                iterations: point.iterations,
                report: point.report.clone(),
            }
        };
        self.newton.trail =
            point.map_or(&self.recent[..], std::slice::from_ref).iter().map(restrict).collect();
    }

    /// The answer on the working set, not yet evaluated.
    fn solve(&mut self, lambda: f64, tolerance: f64) -> Result<Point> {
        self.newton.solve(lambda, tolerance)?;
        let answer = self.newton.trail.last().expect("the trail is not empty");
        Ok(Point {
            lambda,
            model: self.newton.quadratic.model(&answer.weights),
            multipliers: answer.multipliers.clone(),
            at: Evaluation::default(),
            iterations: answer.iterations,
            report: answer.report.clone(),
        })
    }

    fn evaluate(&self, points: &mut [Point]) -> Result<()> {
        let models: Vec<_> = points.iter().map(|point| &point.model[..]).collect();
        let evaluations = self.problem.evaluate(&models, &self.problem.coordinates)?;
        points.iter_mut().zip(evaluations).for_each(|(point, at)| point.at = at);
        Ok(())
    }

    fn prefer_least_norm(&mut self, point: &mut Point) -> Result<()> {
        let features: Vec<usize> = (0..self.problem.intercept())
            .filter(|&at| !self.penalty.terms[at].is_fixed())
            .collect();
        if let Some(model) = ridge::least_norm(self.problem, &features, &point.model)? {
            (point.model, self.met_rank_deficiency) = (model, true);
        }
        Ok(())
    }
}
