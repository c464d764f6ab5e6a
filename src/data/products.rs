//! Products of the design with vectors, one at a time or up to [`LANES`] in one pass.

use std::array::from_fn;
use std::ops::Range;

use faer::Mat;

use super::design::{Design, Weights, pieces, task_count};
use super::kernels::{self, LANES, Shifted};
use super::matrix::Column;
use super::tiles;
use crate::Result;

/// This many rows of a few hundred columns stay in a core's cache between two uses.
const CHUNK_ROWS: usize = 256;

/// Columns with their weights in `N` models.
type Mixes<const N: usize> = [(usize, [f64; N])];

/// Changes the entries for a range of rows.
type Transform<'t, R> = &'t (dyn Fn(Range<usize>, &mut [f64]) -> R + Sync);

/// What a pass for `N` vectors costs, where `cost` is that of reading its columns.
fn pass_cost<const N: usize>(cost: usize) -> usize {
    cost * N.div_ceil(3)
}

impl Design<'_> {
    /// Adds the weighted columns to `sums`, which has an entry for each row.
    pub fn add_product(&self, weights: &Weights, sums: &mut [f64]) -> Result<()> {
        if let &[(column, weight)] = weights
            && let Column::Dense(values) = self.column(column)
        {
            kernels::add_column(sums, weight, self.shifted(column, values));
            return Ok(());
        }
        self.add_mixes(0..self.rows(), &interleave::<1>(&[weights]), &mut [sums])
    }

    /// The sum of the weighted columns. `finish` may change each range of it, on the core that made it.
    pub fn predict(&self, weights: &Weights, finish: Transform<()>) -> Result<Vec<f64>> {
        let (mixes, mut sums) = (interleave::<1>(&[weights]), vec![0.0; self.rows()]);
        let (size, _) = self.row_tasks(weights.len() * self.column_cost + 8 * self.rows());
        let tasks = pieces(0..self.rows(), size).zip(sums.chunks_mut(size));
        let predict = |(rows, sums): (Range<usize>, &mut [f64])| {
            self.add_mixes(rows.clone(), &mixes, &mut [&mut *sums])?;
            finish(rows, sums);
            Ok(())
        };
        self.budget.map(tasks, predict)?;
        Ok(sums)
    }

    /// How many rows make a task of a pass that costs `cost`, and how many make a chunk.
    fn row_tasks(&self, cost: usize) -> (usize, usize) {
        // The sparser the columns, the more rows it takes to repay finding a chunk in each.
        let chunk_rows = CHUNK_ROWS * self.rows().div_ceil(self.column_cost);
        let tasks = task_count(cost, self.rows() / (2 * chunk_rows));
        (self.rows().div_ceil(tasks).next_multiple_of(LANES), chunk_rows)
    }

    /// The product of each of `columns` with `vector`.
    pub fn products(&self, columns: &[usize], vector: &[f64]) -> Result<Vec<f64>> {
        let mut products = vec![0.0; columns.len()];
        self.add_products(0..self.rows(), columns, [vector], [&mut products]).map(|()| products)
    }

    /// [`Self::products`] for each of [`LANES`] vectors.
    pub fn lane_products(
        &self,
        columns: &[usize],
        vectors: [&[f64]; LANES],
    ) -> Result<[Vec<f64>; LANES]> {
        let mut products = from_fn(|_| vec![0.0; columns.len()]);
        self.add_products(0..self.rows(), columns, vectors, slices(&mut products))?;
        Ok(products)
    }

    /// Adds `rows` of the weighted columns to `sums`.
    fn add_mixes<const N: usize>(
        &self,
        rows: Range<usize>,
        mixes: &Mixes<N>,
        sums: &mut [&mut [f64]; N],
    ) -> Result<()> {
        let cost = mixes.len() * self.column_cost * rows.len() / self.rows();
        let tasks = task_count(pass_cost::<N>(cost), cost / (32 * rows.len()));
        if tasks == 1 {
            self.add_mixes_here(&rows, mixes, sums);
            return Ok(());
        }
        let parts = self.budget.map(mixes.chunks(mixes.len().div_ceil(tasks)), |mixes| {
            let mut part = Mat::zeros(rows.len(), N);
            self.add_mixes_here(&rows, mixes, &mut columns_mut(&mut part, rows.len()));
            Ok(part)
        })?;
        for (lane, sums) in sums.iter_mut().enumerate() {
            parts.iter().for_each(|part| kernels::add_scaled(sums, 1.0, part.col_as_slice(lane)));
        }
        Ok(())
    }

    fn add_mixes_here<const N: usize>(
        &self,
        rows: &Range<usize>,
        mixes: &Mixes<N>,
        sums: &mut [&mut [f64]; N],
    ) {
        let (mut dense, mut by_row) = (Vec::with_capacity(mixes.len()), Vec::new());
        kernels::vectorized(
            #[inline(always)]
            || {
                for &(column, weights) in mixes {
                    match self.column(column).within(rows, self.rows()) {
                        Column::Dense(values) => {
                            dense.push((self.shifted(column, values), weights))
                        }
                        Column::Sparse(stored, values) => {
                            let by_row = if N == 1 {
                                sums[0].as_chunks_mut().0
                            } else {
                                by_row.resize(rows.len(), [0.0; N]);
                                &mut by_row[..]
                            };
                            for (&row, value) in stored.iter().zip(values) {
                                let sum = &mut by_row[row as usize - rows.start];
                                *sum = from_fn(|lane| sum[lane] + weights[lane] * value);
                            }
                        }
                    }
                }
            },
        );
        for (lane, sums) in sums.iter_mut().enumerate() {
            sums.iter_mut().zip(&by_row).for_each(|(sum, entries)| *sum += entries[lane]);
        }
        tiles::mix(sums, &dense);
    }

    /// Adds the products of each column's `rows` with `N` vectors to `sums`.
    fn add_products<const N: usize>(
        &self,
        rows: Range<usize>,
        columns: &[usize],
        vectors: [&[f64]; N],
        sums: [&mut [f64]; N],
    ) -> Result<()> {
        // A sparse entry then meets all the vectors in one cache line.
        let mut interleaved: Vec<[f64; N]> = Vec::new();
        if N > 1 && self.has_sparse_columns() {
            interleaved.extend((0..rows.len()).map(|row| from_fn(|lane| vectors[lane][row])));
        }
        let by_row = if N == 1 { vectors[0].as_chunks().0 } else { &interleaved[..] };
        let cost = pass_cost::<N>(columns.len() * self.column_cost * rows.len() / self.rows());
        let size = columns.len().div_ceil(task_count(cost, columns.len())).max(1);
        let mut parts = sums.map(|sums| sums.chunks_mut(size));
        let tasks = columns.chunks(size).map(|columns| {
            (columns, parts.each_mut().map(|part| part.next().expect("each column has a sum")))
        });
        let add = |(columns, mut sums): (&[usize], [&mut [f64]; N])| {
            let mut dense: Vec<Shifted> = Vec::with_capacity(columns.len());
            let mut places = Vec::with_capacity(columns.len());
            kernels::vectorized(
                #[inline(always)]
                || {
                    for (place, &column) in columns.iter().enumerate() {
                        match self.column(column).within(&rows, self.rows()) {
                            Column::Dense(values) => {
                                dense.push(self.shifted(column, values));
                                places.push(place);
                            }
                            Column::Sparse(stored, values) => {
                                let mut sum = [0.0; N];
                                for (&row, value) in stored.iter().zip(values) {
                                    let entries = &by_row[row as usize - rows.start];
                                    sum = from_fn(|lane| sum[lane] + value * entries[lane]);
                                }
                                // The barrier has the compiler keep the sums in one register.
                                let sum = if N == 1 { sum } else { std::hint::black_box(sum) };
                                for (sums, sum) in sums.iter_mut().zip(sum) {
                                    sums[place] += sum;
                                }
                            }
                        }
                    }
                },
            );
            if dense.len() == columns.len() {
                tiles::cross(&dense, &vectors, |lane, first, products| {
                    tiles::accumulate(&mut sums[lane][first..], products)
                });
            } else {
                tiles::cross(&dense, &vectors, |lane, first, products| {
                    let labelled = places[first..].iter().zip(products);
                    labelled.for_each(|(&place, product)| sums[lane][place] += product);
                });
            }
            Ok(())
        };
        self.budget.map(tasks, add).map(drop)
    }

    /// One pass over the rows for up to [`LANES`] models. For each chunk of rows, `transform`
    /// turns a model's predictions into a vector, and returns numbers to total. The result has,
    /// for each model, those totals and the products of `columns` with that vector.
    pub fn sweep<const T: usize>(
        &self,
        models: &[&Weights],
        columns: &[usize],
        transform: Transform<[f64; T]>,
    ) -> Result<Vec<([f64; T], Vec<f64>)>> {
        match models.len() {
            1 => self.sweep_lanes::<1, T>(models, columns, transform),
            ..=4 => self.sweep_lanes::<4, T>(models, columns, transform),
            // Sparse columns read the rows at random, so each core keeps vectors of its own in its cache.
            _ if self.column_cost < self.rows() => {
                let halves = self
                    .budget
                    .map(models.chunks(4), |half| self.sweep(half, columns, transform))?;
                Ok(halves.into_iter().flatten().collect())
            }
            _ => self.sweep_lanes::<LANES, T>(models, columns, transform),
        }
    }

    fn sweep_lanes<const N: usize, const T: usize>(
        &self,
        models: &[&Weights],
        columns: &[usize],
        transform: Transform<[f64; T]>,
    ) -> Result<Vec<([f64; T], Vec<f64>)>> {
        let cost =
            pass_cost::<N>(columns.len() * self.column_cost) + 8 * models.len() * self.rows();
        let (task_rows, chunk_rows) = self.row_tasks(cost);
        let tasks = self.rows().div_ceil(task_rows);
        let _memory = self
            .budget
            .reserve_floats(N * (tasks + 1), columns.len() + 4 * chunk_rows.min(self.rows()))?;
        let mixes = interleave::<N>(models);

        let parts = self.budget.map(pieces(0..self.rows(), task_rows), |task| {
            let size =
                task.len().div_ceil((task.len() / chunk_rows).max(1)).next_multiple_of(LANES);
            let (mut totals, mut products) = ([[0.0; T]; N], from_fn(|_| vec![0.0; columns.len()]));
            // An odd number of cache lines keeps the vectors from falling on the same cache sets.
            let mut buffer = Mat::zeros(size | LANES, N);
            for rows in pieces(task, size) {
                let mut vectors = columns_mut::<N>(&mut buffer, rows.len());
                vectors.iter_mut().for_each(|vector| vector.fill(0.0));
                self.add_mixes(rows.clone(), &mixes, &mut vectors)?;
                for (vector, totals) in vectors.iter_mut().zip(&mut totals).take(models.len()) {
                    let cached = vector.chunks_mut(4 * CHUNK_ROWS);
                    for (range, part) in pieces(rows.clone(), 4 * CHUNK_ROWS).zip(cached) {
                        tiles::accumulate(totals, &transform(range, part));
                    }
                }
                let vectors = vectors.map(|vector| &*vector);
                self.add_products(rows, columns, vectors, slices(&mut products))?;
            }
            Ok((totals, products))
        })?;
        let (totals, products) = (parts.into_iter())
            .reduce(|mut sum, part| {
                tiles::accumulate(sum.0.as_flattened_mut(), part.0.as_flattened());
                (0..N).for_each(|lane| tiles::accumulate(&mut sum.1[lane], &part.1[lane]));
                sum
            })
            .expect("there is at least one row");
        Ok(totals.into_iter().zip(products).take(models.len()).collect())
    }
}

fn slices<const N: usize>(vectors: &mut [Vec<f64>; N]) -> [&mut [f64]; N] {
    vectors.each_mut().map(Vec::as_mut_slice)
}

/// The leading `rows` of each column. A matrix aligns them, which wide registers need for speed.
pub(super) fn columns_mut<const N: usize>(matrix: &mut Mat<f64>, rows: usize) -> [&mut [f64]; N] {
    let mut columns = matrix.col_iter_mut().filter_map(|column| column.try_as_col_major_mut());
    from_fn(|_| &mut columns.next().expect("there are N columns").as_slice_mut()[..rows])
}

/// Merges up to `N` models. Unless there is just one, their columns ascend.
pub(super) fn interleave<const N: usize>(models: &[&Weights]) -> Vec<(usize, [f64; N])> {
    let has_first_columns = |model: &&Weights| {
        model.len() == models[0].len() && model.iter().zip(models[0]).all(|(a, b)| a.0 == b.0)
    };
    if models[1..].iter().all(has_first_columns) {
        let weights = |at: usize| from_fn(|lane| models.get(lane).map_or(0.0, |model| model[at].1));
        return models[0].iter().enumerate().map(|(at, entry)| (entry.0, weights(at))).collect();
    }
    let mut rests: [&Weights; N] = from_fn(|lane| models.get(lane).copied().unwrap_or_default());
    let mut mixes = Vec::with_capacity(models.iter().map(|model| model.len()).max().unwrap_or(0));
    while let Some(column) = rests.iter().filter_map(|rest| Some(rest.first()?.0)).min() {
        let mut weights = [0.0; N];
        for (weight, rest) in weights.iter_mut().zip(&mut rests) {
            if let Some((first, others)) = rest.split_first().filter(|split| split.0.0 == column) {
                (*weight, *rest) = (first.1, others);
            }
        }
        mixes.push((column, weights));
    }
    mixes
}
