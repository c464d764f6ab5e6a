//! Coordinate descent on sparse columns, for several lambdas side by side.
//!
//! Sparse columns are often nearly orthogonal, and then each sweep gains a good part of a digit.
//! Finding an entry's row is the main cost, and the lambdas share it. A loss that is not quadratic
//! is expanded afresh every few sweeps. Where digits come slowly, the sweeps are given up.

use std::hint::select_unpredictable;
use std::ops::Range;

use super::quadratic::Iterate;
use super::working_set::WorkingSet;
use crate::Result;
use crate::budget::Reservation;
use crate::data::kernels::{from_fn, largest, sum, vectorized};
use crate::penalty::Term;
use crate::problem::{Problem, Rows};

/// How many lambdas one core takes. More would push their rows out of its cache.
const WIDTH: usize = 4;
/// The pace is judged over this many sweeps, the first of which visits the resting coordinates too.
const ROUND: usize = 6;
/// Assuming this share of the curvature overshoots a little, which saves a sweep in ten.
const RELAXATION: f64 = 0.9;
/// This share of a move in the linear predictor counts as violation too. A small
/// gradient is not enough where the loss has gone flat.
const LEAST_CURVATURE: f64 = 0.01;

/// A number for each lambda.
type Lanes = [f64; WIDTH];

/// A copy of a working set's columns.
pub struct Sweeps<'a> {
    problem: &'a Problem<'a>,
    columns: Vec<Column>,
    rows: Vec<u32>,
    values: Vec<f64>,
    memory: Vec<Reservation>,
}

struct Column {
    /// The intercept has none, and is not swept.
    entries: Range<usize>,
    /// At a lambda of 1.
    term: Term,
    unit: f64,
    spread: f64,
}

/// Where the lambdas stand on a quadratic model of the loss, which has `N` sets of curvatures: one
/// for each lambda, or one for all. The intercept is understood to follow each move to its best
/// value, which spares the sweeps the slow task of balancing it against the columns.
struct Descent<'s, const N: usize> {
    sweeps: &'s Sweeps<'s>,
    lambdas: Lanes,
    tolerance: f64,
    weights: Vec<Lanes>,
    /// Each row's weighted slope and curvature, before the intercept follows.
    slopes: Vec<Lanes>,
    curvatures: Vec<[f64; N]>,
    /// Their sums.
    total_slope: Lanes,
    total_curvature: Lanes,
    /// Each column's mean and its curvature about that, under those curvatures.
    shapes: Vec<([f64; N], [f64; N])>,
}

impl<'a> Sweeps<'a> {
    pub fn new(problem: &'a Problem<'a>) -> Self {
        let (rows, values) = (Vec::new(), Vec::new());
        Self { problem, columns: Vec::new(), rows, values, memory: Vec::new() }
    }

    /// Moves the weights of each guess to its optimum, and says whether they all got there. Their
    /// gradients and losses are left as they were. It takes at `most` so many sweeps, and stops as
    /// soon as their pace says that they would not do.
    pub fn settle(
        &mut self,
        set: &WorkingSet,
        guesses: &mut [Iterate],
        tolerance: f64,
        most: usize,
    ) -> Result<bool> {
        self.copy_newcomers(set)?;
        let (problem, intercept) = (self.problem, set.place(self.problem.intercept()));
        let settle = |guesses: &mut [Iterate]| {
            let _memory =
                problem.budget.reserve_floats(4 * WIDTH, problem.row_count + set.size())?;
            vectorized(
                #[inline(always)]
                || match problem.family().is_quadratic() {
                    true => {
                        Descent::<1>::new(self, guesses, tolerance).run(guesses, intercept, most)
                    }
                    false => Descent::<WIDTH>::new(self, guesses, tolerance)
                        .run(guesses, intercept, most),
                },
            )
        };
        Ok(!problem.budget.map(guesses.chunks_mut(WIDTH), settle)?.contains(&false))
    }

    fn data(&self) -> &'a Rows<'a> {
        self.problem.rows.as_ref().expect("sweeps need the rows")
    }

    fn copy_newcomers(&mut self, set: &WorkingSet) -> Result<()> {
        let (problem, design, first) = (self.problem, &self.data().design, self.columns.len());
        let floats = 3 * design.stored(&set.coordinates[first..]) + 16 * (set.size() - first);
        self.memory.push(problem.budget.reserve_floats(1, floats)?);
        for place in first..set.size() {
            let (start, coordinate) = (self.rows.len(), set.coordinates[place]);
            if coordinate != problem.intercept() {
                design.for_each_entry(coordinate, |row, value| {
                    self.rows.push(row as u32);
                    self.values.push(value);
                });
            }
            self.columns.push(Column {
                entries: start..self.rows.len(),
                term: set.terms[place],
                unit: set.units[place],
                spread: problem.columns[coordinate].spread,
            });
        }
        Ok(())
    }

    #[inline(always)]
    fn entries(&self, place: usize) -> impl Iterator<Item = (usize, f64)> {
        let range = &self.columns[place].entries;
        let (rows, values) = (&self.rows[range.clone()], &self.values[range.clone()]);
        rows.iter().zip(values).map(|(&row, &value)| (row as usize, value))
    }
}

impl<'s, const N: usize> Descent<'s, N> {
    /// Whether the curvature changes with the weights.
    const CURVES: bool = N > 1;

    #[inline(always)]
    fn new(sweeps: &'s Sweeps<'s>, guesses: &[Iterate], tolerance: f64) -> Self {
        let guess = |lane: usize| &guesses[lane.min(guesses.len() - 1)];
        let (places, rows) = (0..sweeps.columns.len(), sweeps.problem.row_count);
        Self {
            sweeps,
            lambdas: from_fn(|lane| guess(lane).lambda),
            tolerance,
            shapes: vec![([0.0; N], [0.0; N]); places.len()],
            weights: places.map(|place| from_fn(|lane| guess(lane).weights[place])).collect(),
            slopes: vec![[0.0; WIDTH]; rows],
            curvatures: vec![[0.0; N]; rows],
            total_slope: [0.0; WIDTH],
            total_curvature: [0.0; WIDTH],
        }
    }

    /// `intercept` is its place, if there is one.
    #[inline(always)]
    fn run(
        mut self,
        guesses: &mut [Iterate],
        intercept: Option<usize>,
        most: usize,
    ) -> Result<bool> {
        let all: Vec<usize> = (0..self.weights.len()).filter(|&at| Some(at) != intercept).collect();
        let (mut moving, mut last_violation) = (Vec::new(), f64::INFINITY);
        let mut starts_round = true;
        for count in 1..=most {
            if count == 1 || starts_round && Self::CURVES {
                self.expand(intercept);
            }
            let mut violation = self.sweep(if starts_round { &all } else { &moving })?;
            if starts_round {
                let shift = self.intercept_shift(intercept);
                if Self::CURVES {
                    violation =
                        violation.max(largest(shift.into_iter().map(|shift| shift * shift)));
                }
                if violation <= self.tolerance {
                    self.follow(intercept);
                    for (lane, guess) in guesses.iter_mut().enumerate() {
                        guess.weights = self.weights.iter().map(|lanes| lanes[lane]).collect();
                        guess.iterations += count;
                    }
                    return Ok(guesses
                        .iter()
                        .flat_map(|guess| &guess.weights)
                        .all(|weight| weight.is_finite()));
                }
                let rounds_left =
                    (self.tolerance / violation).ln() / (violation / last_violation).ln();

                if count > 2 * ROUND
                    && !(0.0..(most - count) as f64 / ROUND as f64).contains(&rounds_left)
                {
                    break;
                }
                last_violation = violation;
                moving =
                    all.iter().copied().filter(|&at| self.weights[at] != [0.0; WIDTH]).collect();
            }
            starts_round = violation <= self.tolerance || count % ROUND == 0;
        }
        Ok(false)
    }

    /// How far the intercept has yet to move.
    #[inline(always)]
    fn intercept_shift(&self, intercept: Option<usize>) -> Lanes {
        intercept.map_or([0.0; WIDTH], |_| {
            from_fn(|lane| -self.total_slope[lane] / self.total_curvature[lane])
        })
    }

    #[inline(always)]
    fn follow(&mut self, intercept: Option<usize>) {
        if let Some(at) = intercept.filter(|_| self.total_curvature != [0.0; WIDTH]) {
            let shift = self.intercept_shift(intercept);
            self.weights[at] = from_fn(|lane| self.weights[at][lane] + shift[lane]);
        }
    }

    /// Makes the quadratic model that of the loss at the present weights.
    #[inline(always)]
    fn expand(&mut self, intercept: Option<usize>) {
        self.follow(intercept);
        let links = &mut self.slopes;
        links.fill(intercept.map_or([0.0; WIDTH], |at| self.weights[at]));
        for (place, &weights) in
            self.weights.iter().enumerate().filter(|entry| *entry.1 != [0.0; WIDTH])
        {
            for (row, value) in self.sweeps.entries(place) {
                let link = &mut links[row];
                *link = from_fn(|lane| link[lane] + value * weights[lane]);
            }
        }
        (self.total_slope, self.total_curvature) = ([0.0; WIDTH], [0.0; WIDTH]);
        for lane in 0..WIDTH {
            let links: Vec<f64> = self.slopes.iter().map(|links| links[lane]).collect();
            let (slopes, curvatures) = self.sweeps.data().derivatives(links);
            self.slopes.iter_mut().zip(&slopes).for_each(|(lanes, &slope)| lanes[lane] = slope);
            self.curvatures
                .iter_mut()
                .zip(&curvatures)
                .for_each(|(lanes, &entry)| lanes[lane % N] = entry);
            (self.total_slope[lane], self.total_curvature[lane]) = (sum(&slopes), sum(&curvatures));
        }
        let shares: [f64; N] =
            from_fn(|lane| intercept.map_or(0.0, |_| self.total_curvature[lane].recip()));
        for (place, shape) in self.shapes.iter_mut().enumerate() {
            let (mut first, mut second) = ([0.0; N], [0.0; N]);
            for (row, value) in self.sweeps.entries(place) {
                let curvatures = self.curvatures[row];
                first = from_fn(|lane| first[lane] + value * curvatures[lane]);
                second = from_fn(|lane| second[lane] + value * value * curvatures[lane]);
            }
            shape.0 = from_fn(|lane| first[lane] * shares[lane]);
            shape.1 = from_fn(|lane| second[lane] - first[lane] * shape.0[lane]);
        }
    }

    /// Minimises along each of some coordinates in turn. Returns the largest violation that it met.
    #[inline(always)]
    fn sweep(&mut self, places: &[usize]) -> Result<f64> {
        self.sweeps.problem.budget.check()?;
        let mut worst = [0f64; WIDTH];
        for &place in places {
            let (column, old, (means, curvatures)) =
                (&self.sweeps.columns[place], self.weights[place], self.shapes[place]);
            let mut slopes = [0.0; WIDTH];
            for (row, value) in self.sweeps.entries(place) {
                let entries = self.slopes[row];
                slopes = from_fn(|lane| slopes[lane] + value * entries[lane]);
            }
            let (mut new, floor) =
                (old, if Self::CURVES { LEAST_CURVATURE * column.spread } else { 0.0 });
            for lane in 0..WIDTH {
                let (term, curvature) =
                    (column.term.scaled(self.lambdas[lane]), curvatures[lane % N]);
                let slope = slopes[lane] - means[lane % N] * self.total_slope[lane];
                let best = term.minimizer(old[lane], slope, RELAXATION * curvature);
                let unmet = term.descent(old[lane], slope).abs() / column.unit;
                // Rounding alone must not lift a weight off its corner.
                let rests = term.is_corner(old[lane]) & (unmet <= self.tolerance);
                new[lane] = select_unpredictable(rests, old[lane], best);
                let violation = unmet + floor * (new[lane] - old[lane]).abs();
                worst[lane] = if violation > worst[lane] { violation } else { worst[lane] };
            }
            let changes: Lanes = from_fn(|lane| new[lane] - old[lane]);
            if changes.iter().fold(false, |any, &change| any | (change != 0.0)) {
                let pushes: Lanes =
                    from_fn(|lane| changes[lane] * means[lane % N] * self.total_curvature[lane]);
                (self.weights[place], self.total_slope) =
                    (new, from_fn(|lane| self.total_slope[lane] + pushes[lane]));
                for (row, value) in self.sweeps.entries(place) {
                    let (curvatures, slopes) = (self.curvatures[row], &mut self.slopes[row]);
                    *slopes =
                        from_fn(|lane| slopes[lane] + value * curvatures[lane % N] * changes[lane]);
                }
            }
        }
        Ok(largest(worst.into_iter()))
    }
}
