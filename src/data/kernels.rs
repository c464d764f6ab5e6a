//! The inner loops, compiled once for each instruction set and chosen at run time.
//!
//! They are written over fixed arrays, which the compiler turns into vector registers. Every
//! instruction set therefore adds in the same order.

#![expect(clippy::needless_range_loop, reason = "indices into fixed arrays are what vectorises")]

use super::tiles;

/// How many numbers are worked on side by side.
pub const LANES: usize = 8;
/// How many columns share one pass over a vector.
pub const GROUP: usize = 4;

/// Runs `work` with the widest vector instructions that this processor has. Only code inlined
/// into it gains, and `mul_add` is slow anywhere else.
#[inline(always)]
pub fn vectorized<R>(work: impl FnOnce() -> R) -> R {
    pulp::Arch::new().dispatch(work)
}

/// `std::array::from_fn`, but sure to be inlined into [`vectorized`] code.
#[inline(always)]
pub fn from_fn<T: Copy, const N: usize>(entry: impl Fn(usize) -> T) -> [T; N] {
    let mut array = [entry(0); N];
    for index in 1..N {
        array[index] = entry(index);
    }
    array
}

/// The column `values − shift`. Subtracting first keeps the digits of a column with a huge mean.
#[derive(Clone, Copy, Default)]
pub struct Shifted<'a> {
    pub values: &'a [f64],
    pub shift: f64,
}

impl<'a> From<&'a [f64]> for Shifted<'a> {
    fn from(values: &'a [f64]) -> Self {
        Self { values, shift: 0.0 }
    }
}

#[inline(always)]
fn total(lanes: [f64; LANES]) -> f64 {
    // The barrier stops the compiler from narrowing the loop before it to suit this sum.
    let [a, b, c, d, e, f, g, h] = std::hint::black_box(lanes);
    ((a + e) + (c + g)) + ((b + f) + (d + h))
}

/// `Σ values`.
pub fn sum(values: &[f64]) -> f64 {
    let (whole, last) = values.as_chunks::<LANES>();
    let lanes =
        whole.iter().fold([0.0; LANES], |sums, values| from_fn(|lane| sums[lane] + values[lane]));
    total(lanes) + last.iter().sum::<f64>()
}

/// `Σ a·b`.
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    sums(a.into(), b).0
}

/// The weighted sums of a column and of its squares.
pub fn sums(column: Shifted, weights: &[f64]) -> (f64, f64) {
    vectorized(
        #[inline(always)]
        || {
            let (values, last_values) = column.values.as_chunks::<LANES>();
            let (weights, last_weights) = weights.as_chunks::<LANES>();
            let (mut first, mut second) = ([0.0; LANES], [0.0; LANES]);
            for (values, weights) in values.iter().zip(weights) {
                for lane in 0..LANES {
                    let value = values[lane] - column.shift;
                    first[lane] += value * weights[lane];
                    second[lane] += value * weights[lane] * value;
                }
            }
            let last = last_values.iter().map(|value| value - column.shift).zip(last_weights);
            last.fold((total(first), total(second)), |(first, second), (value, weight)| {
                (first + value * weight, second + value * weight * value)
            })
        },
    )
}

/// `Σ column·weights·vector`.
pub fn weighted_dot(column: Shifted, weights: &[f64], vector: &[f64]) -> f64 {
    vectorized(
        #[inline(always)]
        || {
            let [values, weights, vector] =
                [column.values, weights, vector].map(<[f64]>::as_chunks::<LANES>);
            let mut sums = [0.0; LANES];
            for ((values, weights), entries) in values.0.iter().zip(weights.0).zip(vector.0) {
                for lane in 0..LANES {
                    sums[lane] += (values[lane] - column.shift) * weights[lane] * entries[lane];
                }
            }
            let last = values.1.iter().zip(weights.1).zip(vector.1);
            last.fold(total(sums), |sum, ((value, weight), entry)| {
                sum + (value - column.shift) * weight * entry
            })
        },
    )
}

/// `sums += factor·values`.
pub fn add_scaled(sums: &mut [f64], factor: f64, values: &[f64]) {
    add_column(sums, factor, values.into());
}

/// `sums += factor·(a − b)`, to be inlined into [`vectorized`] code.
#[inline(always)]
pub fn add_difference(sums: &mut [f64], factor: f64, a: &[f64], b: &[f64]) {
    sums.iter_mut().zip(a.iter().zip(b)).for_each(|(sum, (a, b))| *sum += factor * (a - b));
}

/// Adds a column times `factor` to `sums`.
pub fn add_column(sums: &mut [f64], factor: f64, column: Shifted) {
    vectorized(
        #[inline(always)]
        || {
            sums.iter_mut()
                .zip(column.values)
                .for_each(|(sum, value)| *sum = factor.mul_add(value - column.shift, *sum))
        },
    );
}

/// Adds each column times its factor to `sums`.
pub fn add_columns<'a>(sums: &mut [f64], columns: impl Iterator<Item = (Shifted<'a>, f64)>) {
    let columns: Vec<_> = columns.map(|(column, factor)| (column, [factor])).collect();
    tiles::mix(&mut [sums], &columns);
}

/// The places where the size of `values` is not below `scale` times `limits`.
pub fn reaching(values: &[f64], scale: f64, limits: &[f64]) -> Vec<usize> {
    places([values, limits], |[value, limit]| value.is_nan() | (value.abs() >= scale * limit))
}

/// The places where the entries of `N` vectors pass a `test` that has no branches. The first
/// vector is the shortest.
#[inline(always)]
pub fn places<const N: usize>(vectors: [&[f64]; N], test: impl Fn([f64; N]) -> bool) -> Vec<usize> {
    const BITS: usize = u64::BITS as usize;
    let mut places = Vec::new();
    vectorized(
        #[inline(always)]
        || {
            for start in (0..vectors[0].len()).step_by(BITS) {
                let count = BITS.min(vectors[0].len() - start);
                let parts: [_; N] = from_fn(|index| &vectors[index][start..][..count]);
                let mut found = 0u64;
                for bit in 0..count {
                    found |= u64::from(test(from_fn(|index| parts[index][bit]))) << bit;
                }
                places.extend((0..found.count_ones()).map(|_| {
                    let bit = found.trailing_zeros();
                    found &= found - 1;
                    start + bit as usize
                }));
            }
        },
    );
    places
}

/// The largest of some numbers that are not negative, or 0. It passes over NaN.
#[inline(always)]
pub fn largest(values: impl Iterator<Item = f64>) -> f64 {
    // Such numbers order as their bits do, and a maximum of integers vectorises.
    f64::from_bits(
        values.fold(0, |most, value| most.max(if value > 0.0 { value.to_bits() } else { 0 })),
    )
}

/// The largest size of a value over its positive divisor.
pub fn largest_ratio(values: &[f64], divisors: &[f64]) -> f64 {
    vectorized(
        #[inline(always)]
        || largest(values.iter().zip(divisors).map(|(value, divisor)| value.abs() / divisor)),
    )
}
