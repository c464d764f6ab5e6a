//! Products of columns with columns.

use std::ops::Range;

use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::reborrow::ReborrowMut;
use faer::{Accum, Mat, MatMut, MatRef, Par};

use super::design::{Design, Weights, pieces, task_count};
use super::kernels::{LANES, Shifted, vectorized};
use super::matrix::Column;
use super::packed::{BLOCK, Packed};
use super::sparse_gram::Mixed;
use super::tiles;
use crate::{Budget, Result};

/// How many rows or columns are copied out for one matrix product.
const DEPTH: usize = 512;
/// The most rows of the result between checks of the budget.
const LARGEST_PANEL: usize = 1024;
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
        let rows = self.rows();
        let tasks =
            task_count(dense.len() * rows * rows / PRODUCT_SPEEDUP, dense.len() / (4 * rows));
        if tasks == 1 {
            return add_outer_products(&dense, kernel, self.budget);
        }
        let _memory = self.budget.reserve_floats(tasks * rows, rows)?;
        let parts = self.budget.map(dense.chunks(dense.len().div_ceil(tasks)), |columns| {
            let mut part = Mat::zeros(rows, rows);
            add_outer_products(columns, part.as_mut(), self.budget).map(|()| part)
        })?;
        kernel += total(parts);
        Ok(())
    }
}

fn add_outer_products(
    columns: &[(Shifted, f64)],
    mut kernel: MatMut<f64>,
    budget: &Budget,
) -> Result<()> {
    let _memory = budget.reserve_floats(DEPTH, kernel.nrows())?;
    let mut plain = Mat::zeros(kernel.nrows(), (DEPTH / 2).min(columns.len()));
    let mut scaled = plain.clone();
    for group in columns.chunks(DEPTH / 2) {
        budget.check()?;
        for (index, &(column, factor)) in group.iter().enumerate() {
            let copies =
                plain.col_as_slice_mut(index).iter_mut().zip(scaled.col_as_slice_mut(index));
            vectorized(
                #[inline(always)]
                move || {
                    for ((plain, scaled), value) in copies.zip(column.values) {
                        *plain = value - column.shift;
                        *scaled = factor * *plain;
                    }
                },
            );
        }
        let (left, right) = (plain.subcols(0, group.len()), scaled.subcols(0, group.len()));
        add_lower_product(kernel.rb_mut(), left, right.transpose(), 1.0);
    }
    Ok(())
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
    let cost_per_row = all + (all + first_new) * new / PRODUCT_SPEEDUP;
    let tasks = task_count(rows * cost_per_row, rows / (4 * all).max(DEPTH));
    let panels = if tasks > 1 { 1 } else { task_count(DEPTH.min(rows) * cost_per_row, all / 32) };
    let _memory = budget.reserve_floats(tasks * new, all + 2 * DEPTH)?;
    let task_rows = rows.div_ceil(tasks).next_multiple_of(LANES);
    let parts = budget.map(pieces(0..rows, task_rows), |task| {
        let depth = task.len().div_ceil(task.len().div_ceil(DEPTH)).next_multiple_of(LANES);
        let mut gram = Mat::zeros(all, new);

        let mut packed = Packed::new(depth, new);
        for rows in pieces(task, depth) {
            let part =
                |&Shifted { values, shift }| Shifted { values: &values[rows.clone()], shift };
            let part: Vec<Shifted> = columns.iter().map(part).collect();
            add_gram(&part, &weights[rows], &mut packed, gram.as_mut(), panels, budget)?;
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

/// Adds the weighted products of all `columns` with the last of them, leaving out mirror images.
/// Only those last are copied, into `packed`.
fn add_gram(
    columns: &[Shifted],
    weights: &[f64],
    packed: &mut Packed,
    gram: MatMut<f64>,
    panels: usize,
    budget: &Budget,
) -> Result<()> {
    let (old, new) = columns.split_at(gram.nrows() - gram.ncols());
    let (border, corner) = gram.split_at_row_mut(old.len());
    let size = columns.len().div_ceil(panels);
    if !old.is_empty() {
        packed.fill(new, weights);
        let vectors: Vec<_> =
            (0..new.len()).map(|at| &packed.column(at)[..weights.len()]).collect();
        in_panels(border, size, budget, |rows, mut products| {
            for (block, vectors) in pieces(0..new.len(), BLOCK).zip(vectors.chunks(BLOCK)) {
                let mut sums =
                    column_slices(products.rb_mut().subcols_mut(block.start, block.len()));
                tiles::cross(&old[rows.clone()], vectors, |vector, first, products| {
                    tiles::accumulate(&mut sums[vector][first..], products)
                });
            }
        })?;
    }
    let roots: Vec<f64> = vectorized(
        #[inline(always)]
        || weights.iter().map(|weight| weight.sqrt()).collect(),
    );
    packed.fill(new, &roots);
    in_panels(corner, size, budget, |rows, products| {
        packed.add_lower(rows, &mut column_slices(products), new);
    })
}

/// Calls `work` on each panel of `size` rows, on spare cores.
fn in_panels(
    mut matrix: MatMut<f64>,
    size: usize,
    budget: &Budget,
    work: impl Fn(Range<usize>, MatMut<f64>) + Sync,
) -> Result<()> {
    let mut panels = Vec::new();
    for rows in pieces(0..matrix.nrows(), size.min(LARGEST_PANEL).next_multiple_of(Packed::TILE)) {
        let (panel, rest) = matrix.split_at_row_mut(rows.len());
        panels.push((rows, panel));
        matrix = rest;
    }
    let work = |(rows, panel)| {
        work(rows, panel);
        Ok(())
    };
    budget.map(panels.into_iter().rev(), work).map(drop)
}

/// The columns of a matrix that is stored by column.
fn column_slices(matrix: MatMut<'_, f64>) -> Vec<&mut [f64]> {
    let columns = matrix.col_iter_mut().filter_map(|column| column.try_as_col_major_mut());
    columns.map(|column| column.as_slice_mut()).collect()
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
