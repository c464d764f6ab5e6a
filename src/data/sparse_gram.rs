//! The products of sparse columns with each other and with dense ones.

use std::ops::Range;

use faer::Mat;

use super::design::{pieces, task_count};
use super::gram::total;
use super::kernels::{LANES, Shifted, vectorized};
use super::matrix::Column;
use crate::{Budget, Result};

/// A band of rows has about this many numbers, so that it stays in a core's cache.
const BAND_SIZE: usize = 50_000;

/// Columns with their positions in a Gram matrix, whose columns start at `first_new`.
pub(super) struct Mixed<'a> {
    pub dense: &'a [Shifted<'a>],
    pub dense_at: &'a [usize],
    pub sparse: &'a [(usize, Column<'a>)],
    pub first_new: usize,
    pub weights: &'a [f64],
}

impl Mixed<'_> {
    /// The upper triangle, without the products of dense columns with each other.
    pub fn upper_triangle(&self, budget: &Budget) -> Result<Mat<f64>> {
        let (rows, all) = (self.weights.len(), self.dense.len() + self.sparse.len());
        let entries: usize = self.bands(&(0..rows)).map(|(_, stored, _)| stored.len()).sum();
        let size = entries + rows * self.dense.len().next_multiple_of(LANES) / 2;
        let band_rows = (BAND_SIZE.max(16 * all) * rows).div_ceil(size.max(1)).min(rows);
        let cost = entries * (8 + entries / rows + self.dense.len() / 2);
        let tasks = task_count(cost, (rows / band_rows).min(cost / (8 * all * all)));
        let _memory = budget.reserve_floats(
            tasks,
            all * (all - self.first_new) + 4 * BAND_SIZE.max(16 * all).min(size),
        )?;
        let parts = budget.map(pieces(0..rows, rows.div_ceil(tasks)), |task| {
            let mut gram = Mat::zeros(all, all - self.first_new);
            for band in pieces(task, band_rows) {
                let columns: Vec<_> = self.bands(&band).collect();
                self.add_sparse_pairs(&band, &columns, &mut gram, budget)?;
                self.add_dense_pairs(&band, &columns, &mut gram);
            }
            Ok(gram)
        })?;
        Ok(total(parts))
    }

    /// The position, rows and values of each sparse column within `band`.
    fn bands(&self, band: &Range<usize>) -> impl Iterator<Item = (usize, &[u32], &[f64])> {
        self.sparse.iter().filter_map(|&(position, column)| {
            match column.within(band, self.weights.len()) {
                Column::Sparse(rows, values) => Some((position, rows, values)),
                Column::Dense(_) => None,
            }
        })
    }

    /// Lists the entries by row, one column after another. Each entry meets those before it.
    fn add_sparse_pairs(
        &self,
        band: &Range<usize>,
        columns: &[(usize, &[u32], &[f64])],
        gram: &mut Mat<f64>,
        budget: &Budget,
    ) -> Result<()> {
        let mut starts = vec![0; band.len() + 1];
        columns
            .iter()
            .flat_map(|column| column.1)
            .for_each(|&row| starts[row as usize - band.start + 1] += 1);
        (1..starts.len()).for_each(|row| starts[row] += starts[row - 1]);
        let (mut ends, mut entries) = (starts.clone(), vec![(0, 0.0); starts[band.len()]]);
        for (index, &(position, rows, values)) in columns.iter().enumerate() {
            if index % 256 == 0 {
                budget.check()?;
            }
            let mut products =
                position.checked_sub(self.first_new).map(|new| gram.col_as_slice_mut(new));
            for (&row, &value) in rows.iter().zip(values) {
                let (weighted, row) =
                    (self.weights[row as usize] * value, row as usize - band.start);
                entries[ends[row]] = (position, value);
                ends[row] += 1;
                if let Some(products) = &mut products {
                    entries[starts[row]..ends[row]]
                        .iter()
                        .for_each(|&(other, entry)| products[other] += weighted * entry);
                }
            }
        }
        Ok(())
    }

    /// Lays the dense columns out by row, so that a sparse entry meets several of them at once.
    fn add_dense_pairs(
        &self,
        band: &Range<usize>,
        columns: &[(usize, &[u32], &[f64])],
        gram: &mut Mat<f64>,
    ) {
        let mut weighted = vec![[0.0; LANES]; band.len()];
        for (group, positions) in self.dense.chunks(LANES).zip(self.dense_at.chunks(LANES)) {
            for (lane, column) in group.iter().enumerate() {
                let values = column.values[band.clone()].iter().zip(&self.weights[band.clone()]);
                weighted
                    .iter_mut()
                    .zip(values)
                    .for_each(|(row, (value, weight))| row[lane] = weight * (value - column.shift));
            }
            for &(b, rows, values) in columns {
                let products = vectorized(
                    #[inline(always)]
                    || {
                        let mut products = [0.0; LANES];
                        for (&row, value) in rows.iter().zip(values) {
                            let entries = &weighted[row as usize - band.start];
                            (0..LANES).for_each(|lane| products[lane] += value * entries[lane]);
                        }
                        products
                    },
                );
                for (&a, product) in
                    positions.iter().zip(products).filter(|(a, _)| b.max(**a) >= self.first_new)
                {
                    gram[(a.min(b), a.max(b) - self.first_new)] += product;
                }
            }
        }
    }
}
