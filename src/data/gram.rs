//! Products of columns with columns.

use std::ops::Range;

use faer::linalg::matmul::matmul;
use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::reborrow::ReborrowMut;
use faer::{Accum, Mat, MatMut, MatRef, Par};

use super::design::{Design, Weights, pieces, task_count};
use super::kernels::{self, Shifted};
use super::matrix::Column;
use super::sparse_gram::Mixed;
use crate::{Budget, Result};

/// How many rows or columns are copied out for one matrix product.
const DEPTH: usize = 256;
/// A matrix product does about this many multiplications in the time that reading an entry takes.
pub const PRODUCT_SPEEDUP: usize = 12;

impl Design<'_> {
    /// The weighted products of all `columns` (the result's rows) with those from `first_new` on.
    pub fn gram(&self, columns: &[usize], first_new: usize, weights: &[f64]) -> Result<Mat<f64>> {
        let (mut dense, mut dense_at, mut sparse) = (Vec::new(), Vec::new(), Vec::new());
        for (position, &column) in columns.iter().enumerate() {
            match self.column(column) {
                Column::Dense(values) => {
                    dense.push(self.shifted(column, values));
                    dense_at.push(position);
                }
                column => sparse.push((position, column)),
            }
        }
        let first_new_dense = dense_at.partition_point(|&position| position < first_new);
        let dense_gram = dense_gram(&dense, first_new_dense, weights, self.budget)?;
        if sparse.is_empty() {
            return Ok(dense_gram);
        }
        let mixed =
            Mixed { dense: &dense, dense_at: &dense_at, sparse: &sparse, first_new, weights };
        let mut gram = mixed.upper_triangle(self.budget)?;
        for (new, &b) in dense_at[first_new_dense..].iter().enumerate() {
            for (&a, &product) in dense_at.iter().zip(dense_gram.col_as_slice(new)) {
                gram[(a, b - first_new)] = product;
            }
        }
        mirror_lower(gram.subrows_mut(first_new, columns.len() - first_new).transpose_mut());
        Ok(gram)
    }

    /// Adds `factor·x·xᵀ` for each column `x` to the lower triangle of `kernel`.
    pub fn add_outer_products(&self, factors: &Weights, mut kernel: MatMut<f64>) -> Result<()> {
        let mut dense = Vec::new();
        for &(column, factor) in factors {
            match self.column(column) {
                Column::Dense(values) => dense.push((self.shifted(column, values), factor)),
                Column::Sparse(rows, values) => {
                    self.budget.check()?;
                    for (index, (&a, first)) in rows.iter().zip(values).enumerate() {
                        for (&b, second) in rows[index..].iter().zip(&values[index..]) {
                            kernel[(b as usize, a as usize)] += factor * first * second;
                        }
                    }
                }
            }
        }
        let _memory = self.budget.reserve_floats(2 * DEPTH, self.rows())?;
        let mut plain = Mat::zeros(self.rows(), DEPTH.min(dense.len()));
        let mut scaled = plain.clone();
        for group in dense.chunks(DEPTH) {
            self.budget.check()?;
            for (index, &(column, factor)) in group.iter().enumerate() {
                let copies =
                    plain.col_as_slice_mut(index).iter_mut().zip(scaled.col_as_slice_mut(index));
                for ((plain, scaled), value) in copies.zip(column.values) {
                    *plain = value - column.shift;
                    *scaled = factor * *plain;
                }
            }
            let (left, right) = (plain.subcols(0, group.len()), scaled.subcols(0, group.len()));
            add_lower_product(kernel.rb_mut(), left, right.transpose(), 1.0);
        }
        Ok(())
    }
}

/// Adds the lower triangle of `factor·left·right` to `sum`.
pub fn add_lower_product(sum: MatMut<f64>, left: MatRef<f64>, right: MatRef<f64>, factor: f64) {
    let (lower, full) = (BlockStructure::TriangularLower, BlockStructure::Rectangular);
    triangular::matmul(sum, lower, Accum::Add, left, full, right, full, factor, Par::Seq);
}

/// Tall data is split between cores by rows, and other data by panels of the result.
fn dense_gram(
    columns: &[Shifted],
    first_new: usize,
    weights: &[f64],
    budget: &Budget,
) -> Result<Mat<f64>> {
    let (rows, all, new) = (weights.len(), columns.len(), columns.len() - first_new);
    if new == 0 {
        return Ok(Mat::zeros(all, 0));
    }
    let cost_per_row = all + all * new / PRODUCT_SPEEDUP;
    let tasks = task_count(rows * cost_per_row, rows / (4 * all).max(DEPTH));
    let panels = if tasks > 1 { 1 } else { task_count(DEPTH.min(rows) * cost_per_row, all / 128) };
    let _memory = budget.reserve_floats(tasks * all, new + DEPTH)?;
    let parts = budget.map(pieces(0..rows, rows.div_ceil(tasks)), |task| {
        let mut gram = Mat::zeros(all, new);
        // The spare rows keep the columns from all falling on the same cache sets.
        let mut packed = Mat::zeros(DEPTH.min(task.len()) + kernels::LANES, all);
        for rows in pieces(task, DEPTH) {
            pack(columns, rows.clone(), weights, &mut packed);
            add_panels(packed.subrows(0, rows.len()), gram.as_mut(), panels, budget)?;
        }
        Ok(gram)
    })?;
    let mut gram = total(parts);
    mirror_lower(gram.subrows_mut(first_new, new));
    Ok(gram)
}

/// The sum of what each task found.
pub(super) fn total(mut parts: Vec<Mat<f64>>) -> Mat<f64> {
    let mut sum = parts.swap_remove(0);
    parts.iter().for_each(|part| sum += part);
    sum
}

/// Copies `rows` of each column, shifted and scaled by the root of the weights.
fn pack(columns: &[Shifted], rows: Range<usize>, weights: &[f64], packed: &mut Mat<f64>) {
    kernels::vectorized(
        #[inline(always)]
        || {
            let mut roots = [0.0; DEPTH];
            roots
                .iter_mut()
                .zip(&weights[rows.clone()])
                .for_each(|(root, weight)| *root = weight.sqrt());
            for (index, &Shifted { values, shift }) in columns.iter().enumerate() {
                let scaled = values[rows.clone()].iter().zip(&roots);
                for (copy, (value, root)) in packed.col_as_slice_mut(index).iter_mut().zip(scaled) {
                    *copy = (value - shift) * root;
                }
            }
        },
    );
}

/// Adds the products of the packed columns with the last of them, leaving out mirror images.
fn add_panels(
    packed: MatRef<f64>,
    mut gram: MatMut<f64>,
    panels: usize,
    budget: &Budget,
) -> Result<()> {
    let (all, first_new) = (gram.nrows(), gram.nrows() - gram.ncols());
    let size = all.div_ceil(panels);
    let mut tasks = Vec::new();
    for panel in pieces(0..first_new, size).chain(pieces(first_new..all, size)) {
        let (products, rest) = gram.split_at_row_mut(panel.len());
        tasks.push((panel, products));
        gram = rest;
    }
    let add = |(panel, mut products): (Range<usize>, MatMut<f64>)| {
        let left = packed.subcols(panel.start, panel.len());
        let whole = panel.start.checked_sub(first_new).unwrap_or(all - first_new);
        let right = packed.subcols(first_new, whole);
        matmul(
            products.rb_mut().subcols_mut(0, whole),
            Accum::Add,
            left.transpose(),
            right,
            1.0,
            Par::Seq,
        );
        if panel.start >= first_new {
            add_lower_product(
                products.subcols_mut(whole, panel.len()),
                left.transpose(),
                left,
                1.0,
            );
        }
        budget.check()
    };
    match panels {
        1 => tasks.into_iter().try_for_each(add),
        _ => budget.map(tasks.into_iter().rev(), add).map(drop),
    }
}

/// Copies the lower triangle to the upper, in tiles that fit the cache.
fn mirror_lower(mut square: MatMut<f64>) {
    for tile in pieces(0..square.nrows(), 16) {
        for column in tile.start..square.ncols() {
            for row in tile.start..tile.end.min(column) {
                square[(row, column)] = square[(column, row)];
            }
        }
    }
}
