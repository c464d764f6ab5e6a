//! Follows the optimum as lambda falls.
//!
//! A block of lambdas is solved on a working set, and then certified against all the data in one
//! pass, which costs little more for eight answers than for one. An answer that fails gets the
//! coordinates that it lacked, and is solved again from where it stands.

use super::block::BlockSolver;
use super::certificate::{Point, certify};
use super::screen::Screen;
use super::trail::Trail;
use super::{Diagnostics, Fit};
use crate::Result;
use crate::budget::Reservation;
use crate::data::kernels::LANES;
use crate::penalty::Penalty;
use crate::problem::{Evaluation, Problem};
use crate::solver::{Iterate, Quadratic, Recession, WorkingSet, ridge};
use crate::spec::Solver;

/// How far lambda may fall before the working set is reviewed.
const LONGEST_FALL: f64 = 0.45;
/// The most unreported lambdas on the way to a distant one, and how well they are solved.
const MOST_RUNGS: f64 = 16.0;
const RUNG_TOLERANCE: f64 = 3e-3;
/// How often an answer that lacks no coordinate is refined.
const MOST_REFINEMENTS: usize = 4;
/// An answer that is not certified after this many rounds may have no optimum to reach.
const SUSPICIOUS_ROUNDS: usize = 50;

pub struct Tracer<'a> {
    problem: &'a Problem<'a>,
    penalty: &'a Penalty<'a>,
    blocks: BlockSolver<'a>,
    solver: Solver,
    /// The closed form, where it makes the first answers.
    spectrum: Option<ridge::Spectrum<'a>>,
    /// The latest answers, oldest first. The first of all is the start, at an infinite lambda.
    recent: Vec<Point>,
    screen: Screen<'a>,
    /// A bound on the optimal objective at the lambdas still to come.
    ceiling: f64,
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
            .reserve_floats(Trail::LENGTH + 2 + count.min(LANES), problem.columns.len())?;
        let mut quadratic = Quadratic::new(problem, penalty, by_clarabel, &start.model)?;
        quadratic.is_brief = count == 1;
        let screen = Screen::new(problem, &mut quadratic)?;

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
            blocks: BlockSolver::new(problem, quadratic),
            solver,
            spectrum,
            recent: vec![start],
            screen,
            ceiling: f64::INFINITY,
            is_bounded: [false; 2],
            met_rank_deficiency: false,
            _memory: memory,
        })
    }

    /// The optimum with no penalty, to every digit that can be had.
    pub fn rest_at_zero(mut self) -> Result<Point> {
        let mut points = self.solve(&[0.0], 0.0)?;
        self.evaluate(&mut points)?;
        let point = points.remove(0);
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
            let fits = self.certify(&points)?;
            for (point, fit) in points.drain(..).zip(fits) {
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
                has_grown |= self.screen.admit(
                    &mut self.blocks.newton.quadratic,
                    point.lambda,
                    point.model.len(),
                    &point.at.gradient,
                )?;
            }
            refinements += usize::from(!has_grown);
            if !failed.is_empty() {
                let starts = failed.iter().map(|point| self.to_iterate(point)).collect();
                let answers =
                    self.blocks.solve_again(starts, has_grown, self.problem.spec.tolerance)?;
                points.extend(answers.into_iter().map(|answer| self.to_point(answer)));
            }
        }
        done.sort_by(|a, b| b.0.lambda.total_cmp(&a.0.lambda));
        let (points, fits): (Vec<_>, Vec<_>) = done.into_iter().unzip();
        self.remember(points);
        self.ceiling = fits
            .iter()
            .map(|fit: &Fit| self.ceiling_after(&fit.diagnostics))
            .fold(self.ceiling, f64::min);
        Ok(fits)
    }

    /// The first answers at `lambdas`, not yet evaluated.
    fn solve_block(&mut self, lambdas: &[f64]) -> Result<Vec<Point>> {
        let mut points = if let Some(spectrum) = &self.spectrum {
            let to_point =
                |(model, &lambda)| Point { lambda, model, iterations: 1, ..Point::default() };
            spectrum.models(lambdas)?.into_iter().zip(lambdas).map(to_point).collect()
        } else {
            self.solve(lambdas, self.problem.spec.tolerance)?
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
        self.recent.drain(..self.recent.len().saturating_sub(Trail::LENGTH));
    }

    /// Steps down to near `lambda` if it is far, since from afar most violators are false ones.
    /// Returns the least lambda that the next block may reach.
    fn descend_towards(&mut self, lambda: f64) -> Result<f64> {
        let mut current = self.screen.next_entry(self.latest());
        if lambda > 0.0 && self.problem.spec.max_iterations.is_none() {
            let fall = (lambda / current).powf(MOST_RUNGS.recip()).min(LONGEST_FALL);
            while lambda < current * fall && fall > 0.0 {
                let (quadratic, latest) =
                    (&mut self.blocks.newton.quadratic, &self.recent[self.recent.len() - 1]);
                if self.screen.leap(
                    quadratic,
                    latest,
                    lambda,
                    (lambda / current).log(fall) as usize,
                )? {
                    return Ok(lambda);
                }
                current *= fall;
                let mut points = self.solve(&[current], RUNG_TOLERANCE)?;
                self.evaluate(&mut points)?;
                self.remember(points);
            }
        }
        Ok(current * LONGEST_FALL)
    }

    fn set(&self) -> &WorkingSet {
        &self.blocks.newton.quadratic.set
    }

    /// The answers on a working set that is widened for them, not yet evaluated.
    fn solve(&mut self, lambdas: &[f64], tolerance: f64) -> Result<Vec<Point>> {
        let lowest = lambdas[lambdas.len() - 1];
        self.screen.anticipate(&mut self.blocks.newton.quadratic, &self.recent, lowest)?;
        let recent = self.recent.iter().map(|point| self.to_iterate(point)).collect();
        let answers = self.blocks.solve(recent, lambdas, tolerance)?;
        Ok(answers.into_iter().map(|answer| self.to_point(answer)).collect())
    }

    fn to_iterate(&self, point: &Point) -> Iterate {
        Iterate {
            lambda: point.lambda,
            weights: self.set().weights(&point.model),
            gradient: self.set().coordinates.iter().map(|&at| point.at.gradient[at]).collect(),
            multipliers: point.multipliers.clone(),
            loss: point.at.loss,
            rounding: point.at.rounding,
            iterations: point.iterations,
            report: point.report.clone(),
        }
    }

    fn to_point(&self, answer: Iterate) -> Point {
        let Iterate { lambda, weights, multipliers, iterations, report, .. } = answer;
        let model = self.set().model(&weights);
        Point { lambda, model, multipliers, at: Evaluation::default(), iterations, report }
    }

    fn evaluate(&self, points: &mut [Point]) -> Result<()> {
        let models: Vec<_> = points.iter().map(|point| &point.model[..]).collect();
        let evaluations = self.problem.evaluate(&models, &self.problem.coordinates)?;
        points.iter_mut().zip(evaluations).for_each(|(point, at)| point.at = at);
        Ok(())
    }

    fn certify(&self, points: &[Point]) -> Result<Vec<Fit>> {
        let (problem, penalty, solver) = (self.problem, self.penalty, self.solver);
        let cost =
            points.iter().map(|point| 2 * problem.columns.len() + 30 * point.model.len()).sum();
        let mut fits = problem.budget.map_costing(cost, points.iter(), |point| {
            Ok(certify(problem, penalty, point, solver))
        })?;
        // The optimum falls with lambda, so an answer above an earlier one is not rounding away from it.
        let mut ceiling = self.ceiling;
        for Fit { diagnostics, .. } in &mut fits {
            let is_excused = diagnostics.kkt_violation > problem.spec.tolerance;
            diagnostics.converged &= !(is_excused && diagnostics.objective > ceiling);
            ceiling = ceiling.min(self.ceiling_after(diagnostics));
        }
        Ok(fits)
    }

    /// What the objective of a later answer may be, with room for its rounding.
    fn ceiling_after(&self, earlier: &Diagnostics) -> f64 {
        let null_loss = if self.problem.null_loss > 0.0 { self.problem.null_loss } else { 1.0 };
        let room = 1e-4 * (earlier.objective + self.problem.objective_scale() * null_loss);
        if earlier.converged { earlier.objective + room } else { f64::INFINITY }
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
