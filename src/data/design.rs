//! The columns that solvers see.

use std::ops::Range;

use super::Dataset;
use super::kernels::{self, Shifted};
use super::matrix::{Column, Matrix};
use crate::budget::LEAST_TASK;
use crate::{Budget, Error, Result};

/// Pairs of a column and its nonzero weight.
pub type Weights = [(usize, f64)];

/// A column's entry in weights that ascend by column.
pub fn weight_of(weights: &Weights, column: usize) -> f64 {
    weights.binary_search_by_key(&column, |entry| entry.0).map_or(0.0, |at| weights[at].1)
}

/// A sparse entry costs about as much as this many dense ones.
const SPARSE_COST: usize = 4;
/// Squares of larger or smaller magnitudes, and their products, would leave the range of `f64`.
const MAGNITUDES: Range<f64> = 1e-75..1e75;

/// Sums about a point within this many variances of the mean, squared, lose about a digit.
pub(super) const NEAR: f64 = 15.0;

/// The features, then a column of ones, then `y − offset`. Dense columns can be shifted.
pub struct Design<'a> {
    x: &'a Matrix,
    ones: Vec<f64>,
    response: Vec<f64>,
    shifts: Vec<f64>,
    /// The mean cost of a column, in dense entries.
    pub(super) column_cost: usize,
    has_sparse_columns: bool,
    pub(super) budget: &'a Budget,
}

/// A column's weighted mean, in two parts for twice the digits, and its variance.
#[derive(Clone, Copy)]
pub struct Summary {
    pub mean: f64,
    pub remainder: f64,
    pub variance: f64,
}

impl Summary {
    /// From the mean and the mean square of the column less `shift`.
    pub(super) fn about(shift: f64, (first, second): (f64, f64)) -> Self {
        let (mean, remainder) = exact_sum(shift, first);
        let variance = second - first * first;
        Self { mean, remainder, variance: if variance < 0.0 { 0.0 } else { variance } }
    }
}

/// The rounded sum and what rounding took from it.
pub(super) fn exact_sum(a: f64, b: f64) -> (f64, f64) {
    let sum = a + b;
    let from_b = sum - a;
    (sum, (a - (sum - from_b)) + (b - from_b))
}

/// How many tasks to cut `cost` into. It depends on the work alone, so that the order of
/// additions, and with it every digit of the answer, is the same however many cores are free.
pub fn task_count(cost: usize, most: usize) -> usize {
    1 << (cost / LEAST_TASK).min(most).clamp(1, 16).ilog2()
}

/// Cuts `range` into pieces of `size`.
pub(super) fn pieces(
    range: Range<usize>,
    size: usize,
) -> impl ExactSizeIterator<Item = Range<usize>> {
    let (end, size) = (range.end, size.max(1));
    range.step_by(size).map(move |start| start..end.min(start + size))
}

impl<'a> Design<'a> {
    pub fn new(data: &'a Dataset, budget: &'a Budget) -> Self {
        let mut response = data.y.clone();
        if let Some(offset) = &data.offset {
            kernels::add_scaled(&mut response, -1.0, offset);
        }
        let x = &data.x;
        let cost = x.entries() + (SPARSE_COST - 1) * x.sparse_entries() + x.rows();
        let (ones, shifts) = (vec![1.0; x.rows()], vec![0.0; x.columns() + 2]);
        let (column_cost, has_sparse_columns) =
            (cost.div_ceil(x.columns() + 1), x.sparse_entries() > 0);
        Self { x, ones, response, shifts, column_cost, has_sparse_columns, budget }
    }

    pub fn rows(&self) -> usize {
        self.x.rows()
    }

    /// How many numbers the features store.
    pub fn entries(&self) -> usize {
        self.x.entries()
    }

    pub(super) fn has_sparse_columns(&self) -> bool {
        self.has_sparse_columns
    }

    /// The index of the column `y − offset`.
    pub fn response(&self) -> usize {
        self.x.columns() + 1
    }

    /// Subtracts `shift` from a column unless that would fill in its zeros, and returns what it
    /// subtracted. A sparse column's mean is small beside its spread, so it needs no shift.
    pub fn shift(&mut self, column: usize, shift: f64) -> f64 {
        if let Column::Dense(_) = self.column(column) {
            self.shifts[column] = shift;
        }
        self.shifts[column]
    }

    #[inline]
    pub(super) fn column(&self, column: usize) -> Column<'_> {
        match column.checked_sub(self.x.columns()) {
            None => self.x.column(column),
            Some(0) => Column::Dense(&self.ones),
            Some(_) => Column::Dense(&self.response),
        }
    }

    #[inline]
    pub(super) fn shifted<'v>(&self, column: usize, values: &'v [f64]) -> Shifted<'v> {
        Shifted { values, shift: self.shifts[column] }
    }

    /// The cost of one pass over `columns`, in dense entries.
    pub fn cost(&self, columns: &[usize]) -> usize {
        let cost = |&column: &usize| match self.column(column) {
            Column::Dense(values) => values.len(),
            Column::Sparse(rows, _) => SPARSE_COST * rows.len(),
        };
        columns.iter().map(cost).sum()
    }

    /// Whether a pass over `columns` costs far less than if they were dense.
    pub fn are_sparse(&self, columns: &[usize]) -> bool {
        2 * self.cost(columns) < self.rows() * columns.len()
    }

    /// How many entries `columns` store.
    pub fn stored(&self, columns: &[usize]) -> usize {
        let stored = |&column: &usize| match self.column(column) {
            Column::Dense(values) | Column::Sparse(_, values) => values.len(),
        };
        columns.iter().map(stored).sum()
    }

    /// Visits the row and value of each stored entry of a column.
    pub fn for_each_entry(&self, column: usize, mut visit: impl FnMut(usize, f64)) {
        match self.column(column) {
            Column::Dense(values) => {
                values
                    .iter()
                    .enumerate()
                    .for_each(|(row, value)| visit(row, value - self.shifts[column]));
            }
            Column::Sparse(rows, values) => {
                rows.iter().zip(values).for_each(|(&row, &value)| visit(row as usize, value));
            }
        }
    }

    /// The weighted sums of a column and of its squares.
    pub fn sums(&self, column: usize, weights: &[f64]) -> (f64, f64) {
        if let Column::Dense(values) = self.column(column) {
            return kernels::sums(self.shifted(column, values), weights);
        }
        let (mut first, mut second) = (0.0, 0.0);
        self.for_each_entry(column, |row, value| {
            first += weights[row] * value;
            second += weights[row] * value * value;
        });
        (first, second)
    }

    /// The weighted product of a column with `vector`.
    pub fn weighted_product(&self, column: usize, weights: &[f64], vector: &[f64]) -> f64 {
        if let Column::Dense(values) = self.column(column) {
            return kernels::weighted_dot(self.shifted(column, values), weights, vector);
        }
        let mut product = 0.0;
        self.for_each_entry(column, |row, value| product += value * weights[row] * vector[row]);
        product
    }

    /// Summarises each feature and then the response, under row weights that sum to 1.
    pub fn summaries(&self, shares: &[f64]) -> Result<Vec<Summary>> {
        let summarize = |index: usize| {
            let column = if index < self.x.columns() { index } else { self.response() };
            let summary = match self.column(column) {
                Column::Sparse(..) => Summary::about(0.0, self.sums(column, shares)),
                Column::Dense(values) => {
                    let about = |shift| {
                        Summary::about(shift, kernels::sums(Shifted { values, shift }, shares))
                    };
                    // Starting from one of its values gives a constant column a variance of exactly 0.
                    let rough = about(values[0]);
                    let is_near = (rough.mean - values[0]).powi(2) <= NEAR * rough.variance;
                    if is_near { rough } else { about(rough.mean) }
                }
            };
            self.check_magnitude(column, summary).map(|()| summary)
        };
        let count = self.x.columns() + 1;
        let tasks = pieces(0..count, count.div_ceil(task_count(count * self.column_cost, count)));
        Ok(self.budget.map(tasks, |task| task.map(summarize).collect::<Result<Vec<_>>>())?.concat())
    }

    /// Refuses a column whose squares overflow or vanish.
    pub(super) fn check_magnitude(&self, column: usize, summary: Summary) -> Result<()> {
        let is_constant = || match self.column(column) {
            Column::Dense(values) => values.iter().all(|&value| value == values[0]),
            Column::Sparse(_, values) => values.iter().all(|&value| value == 0.0),
        };
        let size = summary.mean.abs();
        let in_range = MAGNITUDES.contains(&summary.variance.sqrt()) && size < MAGNITUDES.end;
        if in_range || (size == 0.0 || MAGNITUDES.contains(&size)) && is_constant() {
            return Ok(());
        }
        let advice = "has a mean or spread outside 1e-75 to 1e75, where squares lose their digits: rescale it";
        Err(match column == self.response() {
            true => Error::data(format!("the response {advice}")).in_field("y"),
            false => Error::data(format!("feature {column} {advice}")).at_column(column),
        })
    }
}
