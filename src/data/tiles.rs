//! Products of columns, as they lie in memory, with a few vectors.
//!
//! A matrix library would first copy the columns, to shift them and to lay them out, and the copy
//! costs more than such a product. These kernels take four columns and up to four vectors through
//! the registers at once, and fetch the next columns meanwhile.

#![expect(clippy::needless_range_loop, reason = "indices into fixed arrays become registers")]

use pulp::{Arch, Simd, WithSimd};

use super::kernels::{GROUP, LANES, Shifted, from_fn};

/// How many columns ahead memory is fetched.
const AHEAD: usize = 2 * GROUP;

/// Calls `store(vector, first, products)` with the products of a vector and some consecutive
/// columns, until every pair is done. The columns are at least as long as the vectors.
pub fn cross(columns: &[Shifted], vectors: &[&[f64]], store: impl FnMut(usize, usize, &[f64])) {
    Arch::new().dispatch(Cross { columns, vectors, store });
}

/// Adds each column to each of `sums`, times its factor for that sum. `N` is 1 or a multiple of 4.
pub fn mix<const N: usize>(sums: &mut [&mut [f64]; N], columns: &[(Shifted, [f64; N])]) {
    Arch::new().dispatch(Mix { sums, columns });
}

/// `sums += values`, for the few that [`cross`] stores at a time.
#[inline(always)]
pub fn accumulate(sums: &mut [f64], values: &[f64]) {
    sums[..values.len()].iter_mut().zip(values).for_each(|(sum, value)| *sum += value);
}

struct Cross<'a, F> {
    columns: &'a [Shifted<'a>],
    vectors: &'a [&'a [f64]],
    store: F,
}

impl<F: FnMut(usize, usize, &[f64])> WithSimd for Cross<'_, F> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        match self.vectors.len() {
            0 => {}
            1 => self.run::<S, 1, GROUP>(simd),
            _ if S::REGISTER_COUNT < 32 => self.run::<S, 2, 2>(simd),
            2..=4 => self.run::<S, 4, GROUP>(simd),
            _ => self.run::<S, 4, 2>(simd),
        }
    }
}

impl<F: FnMut(usize, usize, &[f64])> Cross<'_, F> {
    /// Takes `R` vectors at a time, and fetches `A` columns with each such set, to spread the traffic.
    #[inline(always)]
    fn run<S: Simd, const R: usize, const A: usize>(mut self, simd: S) {
        let (length, count) = (self.vectors[0].len(), self.columns.len());
        let column = |at: usize| self.columns[at.min(count - 1)];
        for first in (0..count).step_by(GROUP) {
            let group = Group::new(from_fn(|c| column(first + c)), length);
            for (index, vectors) in self.vectors.chunks(R).enumerate() {
                let padded: [_; R] = from_fn(|r| vectors[r.min(vectors.len() - 1)]);
                let next = first + AHEAD + A * index % GROUP;
                let ahead: [_; A] = from_fn(|a| column(next + a).values.as_ptr());
                let products = group.dot(simd, padded, ahead);
                for r in 0..R {
                    if r >= vectors.len() {
                        break;
                    } else if count - first < GROUP {
                        (self.store)(R * index + r, first, &products[r][..count - first]);
                    } else {
                        (self.store)(R * index + r, first, &products[r]);
                    }
                }
            }
        }
    }
}

struct Mix<'a, 's, const N: usize> {
    sums: &'a mut [&'s mut [f64]; N],
    columns: &'a [(Shifted<'a>, [f64; N])],
}

impl<const N: usize> WithSimd for Mix<'_, '_, N> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        match N {
            1 => self.run::<S, 1, GROUP>(simd),
            _ if S::REGISTER_COUNT < 32 => self.run::<S, 2, 2>(simd),
            4 => self.run::<S, 4, GROUP>(simd),
            _ => self.run::<S, 4, 2>(simd),
        }
    }
}

impl<const N: usize> Mix<'_, '_, N> {
    #[inline(always)]
    fn run<S: Simd, const R: usize, const A: usize>(self, simd: S) {
        let (length, count) = (self.sums[0].len(), self.columns.len());
        let column = |at: usize| self.columns[at.min(count - 1)].0;
        for first in (0..count).step_by(GROUP) {
            let group = Group::new(from_fn(|c| column(first + c)), length);
            for (index, sums) in self.sums.as_chunks_mut::<R>().0.iter_mut().enumerate() {
                let factor = |r, c| {
                    self.columns
                        .get(first + c)
                        .map_or(0.0, |entry: &(_, [f64; N])| entry.1[R * index + r])
                };
                let next = first + AHEAD + A * index % GROUP;
                let ahead: [_; A] = from_fn(|a| column(next + a).values.as_ptr());
                group.add(simd, from_fn(|r| from_fn(|c| factor(r, c))), sums, ahead);
            }
        }
    }
}

/// Columns of one length. Its products fetch as many entries from each address `ahead`.
pub struct Group<'a> {
    values: [&'a [f64]; GROUP],
    shifts: [f64; GROUP],
}

impl<'a> Group<'a> {
    #[inline(always)]
    pub fn new(columns: [Shifted<'a>; GROUP], length: usize) -> Self {
        let mut group = Self { values: [&[]; GROUP], shifts: [0.0; GROUP] };
        for c in 0..GROUP {
            (group.values[c], group.shifts[c]) = (&columns[c].values[..length], columns[c].shift);
        }
        group
    }

    /// The product of each vector with each column.
    #[inline(always)]
    pub fn dot<S: Simd, const R: usize, const A: usize>(
        &self,
        simd: S,
        vectors: [&[f64]; R],
        ahead: [*const f64; A],
    ) -> [[f64; GROUP]; R] {
        let (length, mut products) = (self.values[0].len(), [[0.0; GROUP]; R]);
        if length < S::F64_LANES {
            for row in 0..length {
                for c in 0..GROUP {
                    let value = self.values[c][row] - self.shifts[c];
                    (0..R).for_each(|r| products[r][c] += value * vectors[r][row]);
                }
            }
            return products;
        }
        let steps = length / S::F64_LANES;
        let (left, right) = (whole::<S, GROUP>(self.values, steps), whole::<S, R>(vectors, steps));
        let mut sums = [[simd.splat_f64s(0.0); GROUP]; R];
        for step in 0..steps {
            for address in ahead {
                prefetch(address.wrapping_add(step * S::F64_LANES));
            }
            for c in 0..GROUP {
                let value = simd.sub_f64s(left[c][step], simd.splat_f64s(self.shifts[c]));
                for r in 0..R {
                    sums[r][c] = simd.mul_add_e_f64s(value, right[r][step], sums[r][c]);
                }
            }
        }
        if !length.is_multiple_of(S::F64_LANES) {
            for c in 0..GROUP {
                let value = self.remainder(simd, c);
                for r in 0..R {
                    let entries = last::<S>(&vectors[r][..length]);
                    sums[r][c] = simd.mul_add_e_f64s(value, entries, sums[r][c]);
                }
            }
        }
        for r in 0..R {
            for c in 0..GROUP {
                products[r][c] = simd.reduce_sum_f64s(sums[r][c]);
            }
        }
        products
    }

    /// Adds the columns to each of `sums`, times that sum's factors.
    #[inline(always)]
    pub fn add<S: Simd, const R: usize, const A: usize>(
        &self,
        simd: S,
        factors: [[f64; GROUP]; R],
        sums: &mut [&mut [f64]; R],
        ahead: [*const f64; A],
    ) {
        let length = self.values[0].len();
        if length < S::F64_LANES {
            for row in 0..length {
                for c in 0..GROUP {
                    let value = self.values[c][row] - self.shifts[c];
                    (0..R).for_each(|r| sums[r][row] += value * factors[r][c]);
                }
            }
            return;
        }
        let mut values = [simd.splat_f64s(0.0); GROUP];
        if !length.is_multiple_of(S::F64_LANES) {
            for c in 0..GROUP {
                values[c] = self.remainder(simd, c);
            }
            for r in 0..R {
                let sum = &mut S::as_mut_simd_f64s(&mut sums[r][length - S::F64_LANES..]).0[0];
                *sum = add_mix(simd, *sum, values, factors[r]);
            }
        }
        let steps = length / S::F64_LANES;
        let left = whole::<S, GROUP>(self.values, steps);
        let mut right: [&mut [S::f64s]; R] = std::array::from_fn(|_| Default::default());
        for (right, sum) in right.iter_mut().zip(sums) {
            *right = &mut S::as_mut_simd_f64s(sum).0[..steps];
        }
        for step in 0..steps {
            for address in ahead {
                prefetch(address.wrapping_add(step * S::F64_LANES));
            }
            for c in 0..GROUP {
                values[c] = simd.sub_f64s(left[c][step], simd.splat_f64s(self.shifts[c]));
            }
            for r in 0..R {
                right[r][step] = add_mix(simd, right[r][step], values, factors[r]);
            }
        }
    }

    /// A column's last register, with 0 for the rows that whole registers cover.
    #[inline(always)]
    fn remainder<S: Simd>(&self, simd: S, c: usize) -> S::f64s {
        const STEP: [[f64; LANES]; 2] = [[0.0; LANES], [1.0; LANES]];
        let mask = last::<S>(&STEP.as_flattened()[..LANES + self.values[c].len() % S::F64_LANES]);
        let value = simd.sub_f64s(last::<S>(self.values[c]), simd.splat_f64s(self.shifts[c]));
        simd.mul_f64s(value, mask)
    }
}

#[inline(always)]
fn add_mix<S: Simd>(
    simd: S,
    mut sum: S::f64s,
    values: [S::f64s; GROUP],
    factors: [f64; GROUP],
) -> S::f64s {
    for c in 0..GROUP {
        sum = simd.mul_add_e_f64s(values[c], simd.splat_f64s(factors[c]), sum);
    }
    sum
}

/// The first `steps` registers of each slice. The common length spares the loops their checks.
#[inline(always)]
pub fn whole<S: Simd, const N: usize>(slices: [&[f64]; N], steps: usize) -> [&[S::f64s]; N] {
    let mut registers = [&[][..]; N];
    for index in 0..N {
        registers[index] = &S::as_simd_f64s(slices[index]).0[..steps];
    }
    registers
}

#[inline(always)]
fn last<S: Simd>(values: &[f64]) -> S::f64s {
    S::as_simd_f64s(&values[values.len() - S::F64_LANES..]).0[0]
}

/// Asks for memory ahead of its use. The processor's own guesses start afresh with each column.
#[inline(always)]
pub fn prefetch(_address: *const f64) {
    #[cfg(target_arch = "x86_64")]
    if let Some(sse) = pulp::core_arch::x86::Sse::try_new() {
        sse._mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T1 }>(_address.cast());
    }
}

#[cfg(test)]
mod tests {
    use pulp::{Scalar, Scalar128b, Scalar256b, Scalar512b};

    use super::*;

    /// Small whole numbers, whose sums are exact in any order.
    fn numbers(random: &mut fastrand::Rng, count: usize) -> Vec<f64> {
        (0..count).map(|_| f64::from(random.i8(..))).collect()
    }

    fn check<const N: usize>(simd: impl Simd) {
        let mut random = fastrand::Rng::with_seed(1);
        for (length, count) in (0..20).flat_map(|length| (1..10).map(move |count| (length, count)))
        {
            let values: Vec<_> = (0..count).map(|_| numbers(&mut random, length)).collect();
            let columns: Vec<_> =
                values.iter().map(|values| Shifted { values, shift: 3.0 }).collect();
            let mut vectors: [_; N] = std::array::from_fn(|_| numbers(&mut random, length));

            let mut products = vec![vec![]; N];
            let store = |vector: usize, first, found: &[f64]| {
                assert_eq!(products[vector].len(), first);
                products[vector].extend_from_slice(found);
            };
            simd.vectorize(Cross {
                columns: &columns,
                vectors: &vectors.each_ref().map(|v| &v[..]),
                store,
            });
            for (vector, products) in vectors.iter().zip(products) {
                let dot =
                    |column: &Vec<f64>| column.iter().zip(vector).map(|(a, b)| (a - 3.0) * b).sum();
                assert_eq!(products, values.iter().map(dot).collect::<Vec<f64>>());
            }

            let mixes: Vec<_> =
                (0..count).map(|c| (columns[c], from_fn(|lane| (c + 2 * lane) as f64))).collect();
            let mut wanted = vectors.clone();
            for (column, factors) in &mixes {
                for (sums, factor) in wanted.iter_mut().zip(factors) {
                    sums.iter_mut()
                        .zip(column.values)
                        .for_each(|(sum, a)| *sum += factor * (a - 3.0));
                }
            }
            simd.vectorize(Mix {
                sums: &mut vectors.each_mut().map(|v| &mut v[..]),
                columns: &mixes,
            });
            assert_eq!(vectors, wanted);
        }
    }

    #[test]
    fn registers_of_every_width_give_the_plain_sums() {
        fn check_all(simd: impl Simd) {
            check::<1>(simd);
            check::<4>(simd);
            check::<LANES>(simd);
        }
        check_all(Scalar);
        check_all(Scalar128b);
        check_all(Scalar256b);
        check_all(Scalar512b);
    }
}
