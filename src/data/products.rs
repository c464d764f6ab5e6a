//! Products of the design with vectors, one at a time or several interleaved.

use std::ops::Range;

use super::design::{Design, Weights, pieces, task_count};
use super::kernels::{self, LANES};
use super::matrix::Column;
use crate::Result;

/// This many rows of a few hundred columns stay in a core's cache between two uses.
const CHUNK_ROWS: usize = 512;

/// Columns with their weights in `N` models.
type Mixes<const N: usize> = [(usize, [f64; N])];

impl Design<'_> {
    /// Adds the weighted columns to `sums`, which has an entry for each row.
    pub fn add_product(&self, weights: &Weights, sums: &mut [f64]) -> Result<()> {
        self.add_mixes(0..self.rows(), &interleave::<1>(&[weights]), sums.as_chunks_mut().0)
    }

    /// The product of each of `columns` with `vector`.
    pub fn products(&self, columns: &[usize], vector: &[f64]) -> Result<Vec<f64>> {
        Ok(self.interleaved_products::<1>(columns, vector.as_chunks().0)?.into_flattened())
    }

    /// The products of each of `columns` with `N` vectors, which are interleaved by row.
    pub fn interleaved_products<const N: usize>(
        &self,
        columns: &[usize],
        vectors: &[[f64; N]],
    ) -> Result<Vec<[f64; N]>> {
        let mut products = vec![[0.0; N]; columns.len()];
        self.add_products(0..self.rows(), columns, vectors, &mut products).map(|()| products)
    }

    /// Adds `rows` of the weighted columns to `sums`.
    fn add_mixes<const N: usize>(
        &self,
        rows: Range<usize>,
        mixes: &Mixes<N>,
        sums: &mut [[f64; N]],
    ) -> Result<()> {
        let add = |mixes: &Mixes<N>, sums: &mut [[f64; N]]| {
            let mut dense = Vec::with_capacity(mixes.len());
            for &(column, weights) in mixes {
                match self.column(column).within(&rows, self.rows()) {
                    Column::Dense(values) => dense.push((self.shifted(column, values), weights)),
                    Column::Sparse(stored, values) => {
                        for (&row, value) in stored.iter().zip(values) {
                            let sum = &mut sums[row as usize - rows.start];
                            (0..N).for_each(|lane| sum[lane] += weights[lane] * value);
                        }
                    }
                }
            }
            kernels::add_mixes(sums, &dense);
        };
        let cost = mixes.len() * self.column_cost * rows.len() / self.rows();
        let tasks = task_count(cost, cost / (32 * rows.len()));
        if tasks == 1 {
            add(mixes, sums);
            return Ok(());
        }
        let parts = self.budget.map(mixes.chunks(mixes.len().div_ceil(tasks)), |mixes| {
            let mut part = vec![[0.0; N]; rows.len()];
            add(mixes, &mut part);
            Ok(part)
        })?;
        parts.iter().for_each(|part| {
            kernels::add_scaled(sums.as_flattened_mut(), 1.0, part.as_flattened())
        });
        Ok(())
    }

    /// Adds the products of each column's `rows` with `N` interleaved vectors to `sums`.
    fn add_products<const N: usize>(
        &self,
        rows: Range<usize>,
        columns: &[usize],
        vectors: &[[f64; N]],
        sums: &mut [[f64; N]],
    ) -> Result<()> {
        let cost = columns.len() * self.column_cost * rows.len() / self.rows();
        let size = columns.len().div_ceil(task_count(cost, columns.len())).max(1);
        self.budget.map(columns.chunks(size).zip(sums.chunks_mut(size)), |(columns, sums)| {
            let mut dense = Vec::with_capacity(columns.len());
            kernels::vectorized(
                #[inline(always)]
                || {
                    for (index, &column) in columns.iter().enumerate() {
                        match self.column(column).within(&rows, self.rows()) {
                            Column::Dense(values) => {
                                dense.push((index, self.shifted(column, values)))
                            }
                            Column::Sparse(stored, values) => {
                                let mut sum = sums[index];
                                for (&row, value) in stored.iter().zip(values) {
                                    let entries = &vectors[row as usize - rows.start];
                                    (0..N).for_each(|lane| sum[lane] += value * entries[lane]);
                                }
                                sums[index] = sum;
                            }
                        }
                    }
                },
            );
            kernels::add_products(&dense, vectors, sums);
            Ok(())
        })?;
        Ok(())
    }

    /// One pass over the rows for up to [`LANES`] models. For each chunk of rows, `transform`
    /// turns a model's predictions into a vector, and returns numbers to total. The result has,
    /// for each model, those totals and the products of `columns` with that vector.
    pub fn sweep<const T: usize>(
        &self,
        models: &[&Weights],
        columns: &[usize],
        transform: impl Fn(Range<usize>, &mut [f64]) -> [f64; T] + Sync,
    ) -> Result<Vec<([f64; T], Vec<f64>)>> {
        match models.len() {
            1 => self.sweep_interleaved::<1, T>(models, columns, transform),
            _ => self.sweep_interleaved::<LANES, T>(models, columns, transform),
        }
    }

    fn sweep_interleaved<const N: usize, const T: usize>(
        &self,
        models: &[&Weights],
        columns: &[usize],
        transform: impl Fn(Range<usize>, &mut [f64]) -> [f64; T] + Sync,
    ) -> Result<Vec<([f64; T], Vec<f64>)>> {
        // The sparser the columns, the more rows it takes to repay finding a chunk in each.
        let chunk_rows = CHUNK_ROWS * self.rows().div_ceil(self.column_cost);
        let cost = columns.len() * self.column_cost + 16 * models.len() * self.rows();
        let tasks = task_count(cost, self.rows() / (2 * chunk_rows));
        let _memory = self
            .budget
            .reserve_floats(N * (tasks + 1), columns.len() + 2 * chunk_rows.min(self.rows()))?;
        let mixes = interleave::<N>(models);
        let parts =
            self.budget.map(pieces(0..self.rows(), self.rows().div_ceil(tasks)), |task| {
                let (mut totals, mut products) = ([[0.0; T]; N], vec![[0.0; N]; columns.len()]);
                let (mut vector, mut vectors) = (Vec::new(), Vec::new());
                let size = task.len().div_ceil((task.len() / chunk_rows).max(1));
                for rows in pieces(task, size.next_multiple_of(LANES)) {
                    vectors.clear();
                    vectors.resize(rows.len(), [0.0; N]);
                    self.add_mixes(rows.clone(), &mixes, &mut vectors)?;
                    for (cached, vectors) in
                        pieces(rows.clone(), 2 * CHUNK_ROWS).zip(vectors.chunks_mut(2 * CHUNK_ROWS))
                    {
                        for lane in 0..models.len() {
                            vector.clear();
                            vector.extend(vectors.iter().map(|entries| entries[lane]));
                            let sums = transform(cached.clone(), &mut vector);
                            (0..T).for_each(|index| totals[lane][index] += sums[index]);
                            vectors
                                .iter_mut()
                                .zip(&vector)
                                .for_each(|(entries, &entry)| entries[lane] = entry);
                        }
                    }
                    self.add_products(rows, columns, &vectors, &mut products)?;
                }
                Ok((totals, products))
            })?;
        let (totals, products) = (parts.into_iter())
            .reduce(|mut sum, part| {
                kernels::add_scaled(sum.0.as_flattened_mut(), 1.0, part.0.as_flattened());
                kernels::add_scaled(sum.1.as_flattened_mut(), 1.0, part.1.as_flattened());
                sum
            })
            .expect("there is at least one row");
        Ok(totals.into_iter().zip(kernels::separate(&products, models.len())).collect())
    }
}

/// Merges up to `N` models. Unless there is just one, their columns ascend.
fn interleave<const N: usize>(models: &[&Weights]) -> Vec<(usize, [f64; N])> {
    if N == 1 {
        return models[0].iter().map(|&(column, weight)| (column, [weight; N])).collect();
    }
    let mut rests: [&Weights; N] =
        std::array::from_fn(|lane| models.get(lane).copied().unwrap_or_default());
    let mut mixes = Vec::new();
    while let Some(column) = rests.iter().filter_map(|rest| Some(rest.first()?.0)).min() {
        let take = |rest: &mut &Weights| match rest.first() {
            Some(&(next, weight)) if next == column => {
                rest.split_off_first().map_or(0.0, |_| weight)
            }
            _ => 0.0,
        };
        mixes.push((column, rests.each_mut().map(take)));
    }
    mixes
}
