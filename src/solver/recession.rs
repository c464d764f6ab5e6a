//! Whether the loss falls for ever along some direction, so that there is no finite optimum.
//!
//! Only unpenalised coordinates can run off, and only while no bound or constraint stops them. The
//! tests here go from the cheapest, which find most such directions, to one that finds any.

use clarabel::solver::SolverStatus;
use faer::linalg::solvers::Solve;
use faer::{Col, Side};

use super::program::Program;
use crate::data::design::{Weights, weight_of};
use crate::penalty::{Penalty, Term};
use crate::problem::{Problem, Rows};
use crate::{Code, Error, Result};

/// The most unpenalised coordinates that are factorised, and the largest linear program.
const LARGEST_ORDER: usize = 2000;
const LARGEST_PROGRAM: (usize, usize) = (500, 2_000_000);
/// A row that is running off ends with less than this share of the usual curvature.
const FLAT: f64 = 1e-8;
/// A direction whose variance is below this share of its columns' moves no row.
const STILL: f64 = 1e-11;

/// Pairs of a coordinate and its change, ascending.
type Direction = Vec<(usize, f64)>;

/// The directions in which a term lets a value go on for ever at no cost.
fn rays(term: Term) -> Term {
    let ray = |bound: f64| if bound.is_finite() || term.is_penalised() { 0.0 } else { bound };
    Term::between(ray(term.lower), ray(term.upper))
}

/// The question, for one lambda. Each check fails if it finds such a direction.
pub struct Recession<'a> {
    problem: &'a Problem<'a>,
    rows: &'a Rows<'a>,
    penalty: &'a Penalty<'a>,
    lambda: f64,
    /// The coordinates that could run off, ascending.
    free: Vec<usize>,
}

impl<'a> Recession<'a> {
    /// `None` if no feature could run off.
    pub fn new(problem: &'a Problem<'a>, penalty: &'a Penalty<'a>, lambda: f64) -> Option<Self> {
        let rows = problem.rows.as_ref().filter(|_| !problem.family().is_quadratic())?;
        let is_free = |&at: &usize| !rays(penalty.terms[at].scaled(lambda)).is_fixed();
        let free: Vec<usize> = problem.coordinates.iter().copied().filter(is_free).collect();
        (*free.first()? != problem.intercept()).then_some(Self {
            problem,
            rows,
            penalty,
            lambda,
            free,
        })
    }

    fn rays(&self, coordinate: usize) -> Term {
        rays(self.penalty.terms[coordinate].scaled(self.lambda))
    }

    /// Tries each feature alone, with the intercept as its threshold. A category in which nothing
    /// ever happens is by far the commonest cause, and this finds it before any step is taken.
    pub fn check_features(&self) -> Result<()> {
        let class = |y: &f64| (self.problem.family().gaining_sign(*y) + 1.0) as usize;
        let classes: Vec<usize> = self.rows.y.iter().map(class).collect();
        let mut sizes = [0usize; 3];
        classes.iter().for_each(|&class| sizes[class] += 1);
        let mut is_constrained = vec![false; self.penalty.terms.len()];
        self.penalty
            .constraints
            .iter()
            .flat_map(|constraint| &constraint.coefficients)
            .for_each(|entry| is_constrained[entry.0] = true);
        for &feature in
            self.free.iter().filter(|&&at| !is_constrained[at] && at != self.problem.intercept())
        {
            self.problem.budget.check()?;
            let (mut least, mut most, mut unseen) =
                ([f64::INFINITY; 3], [f64::NEG_INFINITY; 3], sizes);
            let mut see = |class: usize, value: f64| {
                (least[class], most[class]) = (least[class].min(value), most[class].max(value))
            };
            self.rows.design.for_each_entry(feature, |row, value| {
                see(classes[row], value);
                unseen[classes[row]] -= 1;
            });
            (0..3).filter(|&class| unseen[class] > 0).for_each(|class| see(class, 0.0));
            // Without an intercept, the threshold is held at 0 like a row that may not move.
            if !self.problem.spec.intercept {
                see(1, 0.0);
            }
            let varies = least.into_iter().fold(f64::INFINITY, f64::min)
                < most.into_iter().fold(f64::NEG_INFINITY, f64::max);
            let splits =
                |low: usize, high: usize| most[low].max(most[1]) <= least[high].min(least[1]);
            let rays = self.rays(feature);
            if varies && (rays.upper > 0.0 && splits(0, 2) || rays.lower < 0.0 && splits(2, 0)) {
                let error = self.problem.family().unbounded();
                return Err(Error {
                    detail: format!("{error} (feature {feature} does so alone)"),
                    ..error
                }
                .at_column(feature));
            }
        }
        Ok(())
    }

    /// Tries the part of `direction` that nothing stops. Changes within `slack` of the largest
    /// count as none.
    pub fn check_direction(&self, direction: &Weights, slack: f64) -> Result<()> {
        let direction: Vec<_> =
            direction.iter().map(|&(at, change)| (at, self.rays(at).clamp(change))).collect();
        for constraint in self.penalty.constraints {
            let terms = constraint
                .coefficients
                .iter()
                .map(|&(feature, coefficient)| coefficient * weight_of(&direction, feature));
            let (value, size) = terms
                .fold((0.0, 0.0), |(value, size), term: f64| (value + term, size + term.abs()));
            if (value - rays(Term::between(constraint.lower, constraint.upper)).clamp(value)).abs()
                > 1e-9 * size
            {
                return Ok(());
            }
        }
        self.check_rows(&direction, slack)
    }

    fn check_rows(&self, direction: &Weights, slack: f64) -> Result<()> {
        let family = self.problem.family();
        match self.change(direction)? {
            Some(change) if family.recedes(&self.rows.y, &change, slack) => Err(family.unbounded()),
            _ => Ok(()),
        }
    }

    /// How `direction` moves each row's linear predictor, unless its columns cancel.
    fn change(&self, direction: &Weights) -> Result<Option<Vec<f64>>> {
        let mut change = vec![0.0; self.rows.y.len()];
        self.rows.design.add_product(direction, &mut change)?;
        let size: f64 = direction
            .iter()
            .map(|&(at, change)| change.abs() * self.problem.columns[at].size)
            .sum();
        Ok(change.iter().any(|change| change.abs() > 1e-9 * size).then_some(change))
    }

    /// Tries every direction, once the steps have ended at `model`. If its gradient `is_settled`
    /// at 0, a direction can only move rows whose loss has gone flat.
    pub fn check_all(&self, model: &Weights, is_settled: bool) -> Result<()> {
        let curvatures = self.problem.row_curvatures(model)?;
        let is_flat = |row: usize| {
            curvatures[row] <= FLAT * self.problem.null_curvature * self.rows.shares[row].max(1e-2)
        };
        let held: Vec<f64> = (0..curvatures.len())
            .map(|row| if is_flat(row) { 0.0 } else { self.rows.shares[row] })
            .collect();
        if is_settled && !held.contains(&0.0) || self.free.len() > LARGEST_ORDER {
            return Ok(());
        }
        // Any vector with no pattern to it has a part in every direction.
        let arbitrary = self
            .free
            .iter()
            .map(|&at| (at, (at as f64 + 1.0).sin() / self.problem.columns[at].spread));
        if let Some([weights, arbitrary]) =
            self.parts_that_hold(&held, [model, &Vec::from_iter(arbitrary)])?
        {
            self.check_direction(&weights, 1e-7)?;
            if is_settled
                && self
                    .change(&arbitrary)?
                    .is_none_or(|change| change.iter().all(|change| change.abs() < 1e-9))
            {
                return Ok(());
            }
        }
        let is_affordable = self.free.len() <= LARGEST_PROGRAM.0
            && self.rows.design.cost(&self.free) <= LARGEST_PROGRAM.1;
        if is_affordable { self.check_by_program() } else { Ok(()) }
    }

    /// The part of each direction that moves no row with a weight in `held`.
    fn parts_that_hold(
        &self,
        held: &[f64],
        directions: [&Weights; 2],
    ) -> Result<Option<[Direction; 2]>> {
        let size = self.free.len();
        let _memory = self.problem.budget.reserve_floats(2 * size, size)?;
        let shift = |index: usize| STILL * self.problem.columns[self.free[index]].spread.powi(2);
        let mut gram = self.problem.hessian_block(&self.free, 0, held)?;
        (0..size).for_each(|index| gram[(index, index)] += shift(index));
        let Ok(factor) = gram.llt(Side::Lower) else { return Ok(None) };
        Ok(Some(directions.map(|direction| {
            let mut part = Col::from_fn(size, |index| weight_of(direction, self.free[index]));
            for _ in 0..3 {
                part = factor.solve(Col::from_fn(size, |index| shift(index) * part[index]));
            }
            self.free.iter().copied().zip(part.iter().copied()).collect()
        })))
    }

    /// Each row may gain up to 1 and lose nothing, so the best total gain is 0 or at least 1.
    fn check_by_program(&self) -> Result<()> {
        let scale = |index: usize| self.problem.columns[self.free[index]].spread.recip();
        let mut program = Program { linear: vec![0.0; self.free.len()], ..Program::default() };
        let _memory = self
            .problem
            .budget
            .reserve_floats(8, self.rows.design.cost(&self.free) + 4 * self.rows.y.len())?;
        let mut forms = vec![Vec::new(); self.rows.y.len()];
        for (index, &at) in self.free.iter().enumerate() {
            program.add_range(&[(index, 1.0)], self.rays(at), None);
            self.rows.design.for_each_entry(at, |row, value| {
                forms[row].extend((value != 0.0).then(|| (index, value * scale(index))))
            });
        }
        for (form, &y) in forms.iter().zip(&self.rows.y) {
            let sign = self.problem.family().gaining_sign(y);
            program.add_range(form, Term::between(sign.min(0.0), sign.max(0.0)), None);
            form.iter().for_each(|&(index, value)| program.linear[index] -= sign * value);
        }
        for constraint in self.penalty.constraints {
            let entry = |&(feature, coefficient): &(usize, f64)| {
                self.free
                    .binary_search(&feature)
                    .ok()
                    .map(|index| (index, coefficient * scale(index)))
            };
            let form: Vec<_> = constraint.coefficients.iter().filter_map(entry).collect();
            program.add_range(&form, rays(Term::between(constraint.lower, constraint.upper)), None);
        }
        let solution = program.solve(usize::MAX, self.problem.budget)?;
        if solution.obj_val < -0.5 {
            let direction = self
                .free
                .iter()
                .enumerate()
                .map(|(index, &at)| (at, solution.x[index] * scale(index)));
            self.check_rows(&Vec::from_iter(direction), 1e-6)?;
        } else if matches!(solution.status, SolverStatus::Solved | SolverStatus::AlmostSolved) {
            return Ok(());
        }
        let detail = "unpenalised features nearly separate the data, too nearly to tell whether a finite optimum exists: use a positive lambda and positive penalty factors";
        Err(Error::new(Code::NotCertified, detail))
    }
}
