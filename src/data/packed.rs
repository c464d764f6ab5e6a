//! A copy of some rows of dense columns, laid out for multiplying them with each other.
//!
//! Its tiles are small, so little is wasted on the diagonal of a narrow product, and both sides of
//! the product are read from the one copy.

use std::ops::Range;

use faer::Mat;
use pulp::{Arch, Simd, WithSimd};

use super::design::pieces;
use super::kernels::{LANES, Shifted, from_fn, vectorized};
use super::tiles::{accumulate, prefetch, whole};

/// This many copied columns stay in a core's cache while the others pass by.
pub const BLOCK: usize = 120;

pub struct Packed {
    values: Mat<f64>,
    /// The rows in use, padded with zeros to whole registers.
    rows: usize,
}

impl Packed {
    /// Tiles of every width begin at the multiples of this.
    pub const TILE: usize = 5;

    pub fn new(rows: usize, columns: usize) -> Self {
        // An odd number of cache lines keeps the columns from all falling on the same cache sets.
        Self { values: Mat::zeros(rows.next_multiple_of(LANES) | LANES, columns), rows: 0 }
    }

    #[inline(always)]
    pub fn column(&self, column: usize) -> &[f64] {
        &self.values.col_as_slice(column)[..self.rows]
    }

    /// Copies the columns, shifted and with each row times its factor.
    pub fn fill(&mut self, columns: &[Shifted], factors: &[f64]) {
        self.rows = factors.len().next_multiple_of(LANES);
        vectorized(
            #[inline(always)]
            || {
                for (index, &Shifted { values, shift }) in columns.iter().enumerate() {
                    let copies = &mut self.values.col_as_slice_mut(index)[..self.rows];
                    copies[self.rows - LANES..].fill(0.0);
                    for (copy, (value, factor)) in copies.iter_mut().zip(values.iter().zip(factors))
                    {
                        *copy = (value - shift) * factor;
                    }
                }
            },
        );
    }

    /// Adds `rows` of the lower triangle of the columns' products to the columns `sums`. Meanwhile
    /// it fetches the rows that follow those of the `sources`.
    pub fn add_lower(&self, rows: Range<usize>, sums: &mut [&mut [f64]], sources: &[Shifted]) {
        Arch::new().dispatch(Lower { packed: self, rows, sums, sources });
    }
}

struct Lower<'a, 's> {
    packed: &'a Packed,
    rows: Range<usize>,
    sums: &'a mut [&'s mut [f64]],
    sources: &'a [Shifted<'a>],
}

impl WithSimd for Lower<'_, '_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        if S::REGISTER_COUNT >= 32 { self.run::<S, 5, 5>(simd) } else { self.run::<S, 5, 2>(simd) }
    }
}

impl Lower<'_, '_> {
    #[inline(always)]
    fn run<S: Simd, const L: usize, const R: usize>(self, simd: S) {
        let Self { packed, rows, sums, sources } = self;
        let (steps, last) = (packed.rows / S::F64_LANES, rows.end - 1);
        let columns: Vec<&[f64]> = (0..rows.end).map(|at| packed.column(at)).collect();
        let tiles = (rows.len().div_ceil(L) * (rows.start + rows.end).div_ceil(2 * R)).max(1);
        let mut tile = 0;

        for block in pieces(0..rows.end, BLOCK) {
            for top in (rows.start.max(block.start)..rows.end).step_by(L) {
                let left = whole::<S, L>(from_fn(|l| columns[last.min(top + l)]), steps);
                for first in (block.start..block.end.min(top + L)).step_by(R) {
                    let right = whole::<S, R>(from_fn(|r| columns[last.min(first + r)]), steps);
                    let source = sources
                        [last.min(rows.start + (tile * rows.len() / tiles).min(tile))]
                    .values;
                    let ahead = source.as_ptr_range().end;
                    tile += 1;
                    let mut products = [[simd.splat_f64s(0.0); L]; R];
                    for step in 0..steps {
                        prefetch(ahead.wrapping_add(step * S::F64_LANES));
                        for l in 0..L {
                            for r in 0..R {
                                products[r][l] = simd.mul_add_e_f64s(
                                    left[l][step],
                                    right[r][step],
                                    products[r][l],
                                );
                            }
                        }
                    }
                    let mut totals = [[0.0; L]; R];
                    for r in 0..R {
                        for l in 0..L {
                            totals[r][l] = simd.reduce_sum_f64s(products[r][l]);
                        }
                    }
                    for (sums, totals) in sums[first..block.end].iter_mut().zip(&totals) {
                        match sums[top - rows.start..].first_chunk_mut::<L>() {
                            Some(sums) => accumulate(sums, totals),
                            None => {
                                accumulate(&mut sums[top - rows.start..], &totals[..rows.end - top])
                            }
                        }
                    }
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use pulp::{Scalar, Scalar256b};

    use super::*;

    fn check(simd: impl Simd) {
        let mut random = fastrand::Rng::with_seed(1);
        for (length, count, first) in
            [(1, 1, 0), (9, 7, 0), (21, 13, 5), (8, 131, 0), (11, 250, 125)]
        {
            // Small whole numbers, whose sums are exact in any order.
            let column = |_| (0..length).map(|_| f64::from(random.i8(..))).collect();
            let values: Vec<Vec<f64>> = (0..count).map(column).collect();
            let sources: Vec<_> =
                values.iter().map(|values| Shifted { values, shift: 3.0 }).collect();
            let mut packed = Packed::new(length, count);
            packed.fill(&sources, &vec![2.0; length]);

            let mut products = vec![vec![0.0; count - first]; count];
            let mut sums: Vec<_> = products.iter_mut().map(Vec::as_mut_slice).collect();
            simd.vectorize(Lower {
                packed: &packed,
                rows: first..count,
                sums: &mut sums,
                sources: &sources,
            });
            for (a, b) in (first..count).flat_map(|a| (0..=a).map(move |b| (a, b))) {
                let pairs = values[a].iter().zip(&values[b]);
                let wanted: f64 = pairs.map(|(a, b)| 4.0 * (a - 3.0) * (b - 3.0)).sum();
                assert_eq!(products[b][a - first], wanted, "({a}, {b}) of {count}");
            }
        }
    }

    #[test]
    fn narrow_registers_give_the_plain_sums() {
        check(Scalar);
        check(Scalar256b);
    }
}
