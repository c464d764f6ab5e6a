//! Coordinate descent on sparse columns, for several lambdas side by side.
//!
//! Sparse columns are often nearly orthogonal, and then each sweep gains a good part of a digit.
//! Finding an entry's row is the main cost, and the lambdas share it. Where digits come slowly,
//! the sweeps are given up.

use std::hint::select_unpredictable;
use std::ops::Range;

use super::hessian::Implicit;
use super::quadratic::{Iterate, Quadratic};
use super::working_set::WorkingSet;
use crate::Result;
use crate::budget::Reservation;
use crate::data::kernels::{dot, from_fn, largest, vectorized};
use crate::penalty::Term;
use crate::problem::Problem;

/// How many lambdas one core takes. More would push their rows out of its cache.
const WIDTH: usize = 4;
/// Sweeps are given up if their pace says that they need more than this.
const MOST_SWEEPS: usize = 200;
/// The pace is judged over this many sweeps, the first of which visits the resting coordinates too.
const ROUND: usize = 6;
/// Assuming this share of the curvature overshoots a little, which saves a sweep in ten.
const RELAXATION: f64 = 0.9;

/// A number for each lambda.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
struct Lanes([f64; WIDTH]);

/// A copy of a working set's columns. Beside an intercept they count as centred, which spares the
/// sweeps the slow task of balancing it against them.
pub struct Sweeps<'a> {
    problem: &'a Problem<'a>,
    coordinates: Vec<Coordinate>,
    /// Each entry's row, and its value times the root of that row's weight.
    rows: Vec<u32>,
    values: Vec<f64>,
    memory: Vec<Reservation>,
}

struct Coordinate {
    entries: Range<usize>,
    /// At a lambda of 1.
    term: Term,
    mean: f64,
    curvature: f64,
    unit: f64,
}

/// Where the lambdas stand.
struct State<'s> {
    /// The slopes of the centred columns at the base.
    slopes: &'s [f64],
    tolerance: f64,
    lambdas: [f64; WIDTH],
    weights: Vec<Lanes>,
    /// The change in each row's prediction since the base, and the mean of that change.
    image: Vec<Lanes>,
    drift: [f64; WIDTH],
}

impl<'a> Sweeps<'a> {
    pub fn new(problem: &'a Problem<'a>) -> Self {
        let (rows, values) = (Vec::new(), Vec::new());
        Self { problem, coordinates: Vec::new(), rows, values, memory: Vec::new() }
    }

    /// Whether the loss is a quadratic, on sparse columns that are too many for a written Hessian.
    pub fn suit(&self, quadratic: &Quadratic) -> bool {
        self.problem.family().is_quadratic()
            && quadratic.is_plain()
            && quadratic.hessian().implicit().is_some_and(Implicit::is_sparse)
    }

    /// Moves the weights of each guess to its optimum, and says whether they all got there. Their
    /// gradients are left as they were. `base` is any point whose gradient is known.
    pub fn settle(
        &mut self,
        set: &WorkingSet,
        base: &Iterate,
        guesses: &mut [Iterate],
        tolerance: f64,
    ) -> Result<bool> {
        self.copy_newcomers(set)?;
        let (this, problem) = (&*self, self.problem);
        let intercept = set.place(problem.intercept());
        let pull = intercept.map_or(0.0, |at| base.gradient[at]);
        let means: Vec<f64> = self.coordinates.iter().map(|at| at.mean).collect();
        let slopes: Vec<f64> =
            base.gradient.iter().zip(&means).map(|(slope, mean)| slope - mean * pull).collect();
        let settle = |guesses: &mut [Iterate]| {
            let _memory =
                problem.budget.reserve_floats(WIDTH + 2, problem.row_count + means.len())?;
            vectorized(
                #[inline(always)]
                || this.settle_together(&base.weights, &slopes, guesses, tolerance),
            )
        };
        if problem.budget.map(guesses.chunks_mut(WIDTH), settle)?.contains(&false) {
            return Ok(false);
        }
        if let Some(at) = intercept {
            for guess in guesses {
                let drift = dot(&guess.weights, &means) - dot(&base.weights, &means);
                guess.weights[at] = base.weights[at] - (pull + drift);
            }
        }
        Ok(true)
    }

    fn copy_newcomers(&mut self, set: &WorkingSet) -> Result<()> {
        let (problem, first) = (self.problem, self.coordinates.len());
        let data = problem.rows.as_ref().expect("sweeps need the rows");
        let newcomers = &set.coordinates[first..];
        let floats = data.design.cost(newcomers) + 20 * newcomers.len();
        self.memory.push(problem.budget.reserve_floats(1, floats)?);
        for (&column, &term) in newcomers.iter().zip(&set.terms[first..]) {
            let (start, scale) = (self.rows.len(), problem.columns[column]);
            let is_feature = column != problem.intercept();
            if is_feature {
                data.design.for_each_entry(column, |row, value| {
                    self.rows.push(row as u32);
                    self.values.push(value * data.shares[row].sqrt());
                });
            }
            self.coordinates.push(Coordinate {
                entries: start..self.rows.len(),
                term: if is_feature { term } else { Term::between(0.0, 0.0) },
                mean: if is_feature && problem.spec.intercept { scale.mean } else { 0.0 },
                curvature: scale.spread * scale.spread,
                unit: problem.violation_unit(column),
            });
        }
        Ok(())
    }

    #[inline(always)]
    fn settle_together(
        &self,
        base: &[f64],
        slopes: &[f64],
        guesses: &mut [Iterate],
        tolerance: f64,
    ) -> Result<bool> {
        let guess = |lane: usize| &guesses[lane.min(guesses.len() - 1)];
        let mut state = State {
            slopes,
            tolerance,
            lambdas: from_fn(|lane| guess(lane).lambda),
            weights: base.iter().map(|&weight| Lanes([weight; WIDTH])).collect(),
            image: vec![Lanes::default(); self.problem.row_count],
            drift: [0.0; WIDTH],
        };
        for (place, at) in self.coordinates.iter().enumerate() {
            self.set(&mut state, place, from_fn(|lane| at.term.clamp(guess(lane).weights[place])));
        }
        let all: Vec<usize> = (0..self.coordinates.len()).collect();
        let (mut moving, mut last_violation) = (Vec::new(), f64::INFINITY);
        let mut is_round_over = true;
        for count in 1..=MOST_SWEEPS {
            let violation = self.sweep(&mut state, if is_round_over { &all } else { &moving })?;
            if is_round_over {
                if violation <= tolerance {
                    for (lane, guess) in guesses.iter_mut().enumerate() {
                        guess.weights = state.weights.iter().map(|lanes| lanes.0[lane]).collect();
                        guess.iterations += count;
                    }
                    return Ok(true);
                }
                let rounds_left = (tolerance / violation).ln() / (violation / last_violation).ln();
                if !(0.0..(MOST_SWEEPS - count) as f64 / ROUND as f64).contains(&rounds_left) {
                    break;
                }
                let is_moving = |&place: &usize| state.weights[place].0 != [0.0; WIDTH];
                (moving, last_violation) =
                    (all.iter().copied().filter(is_moving).collect(), violation);
            }
            is_round_over = violation <= tolerance || count % ROUND == 0;
        }
        Ok(false)
    }

    /// Minimises along each of some coordinates in turn. Returns the largest violation that it met.
    #[inline(always)]
    fn sweep(&self, state: &mut State, places: &[usize]) -> Result<f64> {
        self.problem.budget.check()?;
        let mut worst = [0f64; WIDTH];
        for &place in places {
            let (at, old) = (&self.coordinates[place], state.weights[place].0);
            let mut slopes = [0.0; WIDTH];
            for (row, value) in self.entries(at) {
                let entries = state.image[row].0;
                slopes = from_fn(|lane| slopes[lane] + value * entries[lane]);
            }
            let mut new = old;
            for lane in 0..WIDTH {
                let term = at.term.scaled(state.lambdas[lane]);
                let slope = slopes[lane] + (state.slopes[place] - at.mean * state.drift[lane]);
                let best = term.minimizer(old[lane], slope, RELAXATION * at.curvature);
                let violation = (best - old[lane]).abs() * (at.curvature + term.l2) / at.unit;
                // Rounding alone must not lift a weight off its corner.
                let rests = term.is_corner(old[lane]) & (violation <= state.tolerance);
                new[lane] = select_unpredictable(rests, old[lane], best);
                worst[lane] = if violation > worst[lane] { violation } else { worst[lane] };
            }
            self.set(state, place, new);
        }
        Ok(largest(worst.into_iter()))
    }

    #[inline(always)]
    fn set(&self, state: &mut State, place: usize, weights: [f64; WIDTH]) {
        let (at, old) = (&self.coordinates[place], state.weights[place].0);
        let changes: [f64; WIDTH] = from_fn(|lane| weights[lane] - old[lane]);
        if changes.iter().fold(false, |any, &change| any | (change != 0.0)) {
            state.weights[place].0 = weights;
            state.drift = from_fn(|lane| state.drift[lane] + at.mean * changes[lane]);
            for (row, value) in self.entries(at) {
                let entries = &mut state.image[row].0;
                *entries = from_fn(|lane| entries[lane] + value * changes[lane]);
            }
        }
    }

    #[inline(always)]
    fn entries(&self, at: &Coordinate) -> impl Iterator<Item = (usize, f64)> {
        let (rows, values) = (&self.rows[at.entries.clone()], &self.values[at.entries.clone()]);
        rows.iter().zip(values).map(|(&row, &value)| (row as usize, value))
    }
}
