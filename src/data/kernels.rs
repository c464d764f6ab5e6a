//! The inner loops, compiled once for each instruction set and chosen at run time.
//!
//! They are written over fixed arrays, which the compiler turns into vector registers. Every
//! instruction set therefore adds in the same order.

#![expect(clippy::needless_range_loop, reason = "indices into fixed arrays are what vectorises")]

use std::array::from_fn;

/// How many numbers are worked on side by side.
pub const LANES: usize = 8;
/// How many columns share one pass over a vector.
pub const GROUP: usize = 4;
/// Up to this length, a plain loop is done before wide vectors would have got going.
pub const SHORT: usize = 16;

/// Runs `work` with the widest vector instructions that this processor has. Only code inlined
/// into it gains, and `mul_add` is slow anywhere else.
#[inline(always)]
pub fn vectorized<R>(work: impl FnOnce() -> R) -> R {
    pulp::Arch::new().dispatch(work)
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

/// `sums += factor·values`.
pub fn add_scaled(sums: &mut [f64], factor: f64, values: &[f64]) {
    vectorized(
        #[inline(always)]
        || sums.iter_mut().zip(values).for_each(|(sum, value)| *sum = factor.mul_add(*value, *sum)),
    );
}

/// Calls `work` on full groups of `items`, with how many are real. Repeats fill the last group.
#[inline(always)]
pub fn in_groups<T: Copy>(
    mut items: impl Iterator<Item = T>,
    mut work: impl FnMut([T; GROUP], usize),
) {
    while let Some(first) = items.next() {
        let (mut group, mut count) = ([first; GROUP], 1);
        for item in items.by_ref().take(GROUP - 1) {
            group[count] = item;
            count += 1;
        }
        work(group, count);
    }
}

/// Adds each column times its factor to `sums`.
pub fn add_columns<'a>(sums: &mut [f64], columns: impl Iterator<Item = (Shifted<'a>, f64)>) {
    if sums.len() <= SHORT {
        return columns.for_each(|(Shifted { values, shift }, factor)| {
            sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += factor * (value - shift));
        });
    }
    in_groups(columns, |mut group, count| {
        group[count..].iter_mut().for_each(|(_, factor)| *factor = 0.0);
        add_group(sums, group);
    });
}

fn add_group(sums: &mut [f64], group: [(Shifted, f64); GROUP]) {
    vectorized(
        #[inline(always)]
        move || {
            let [a, b, c, d] = group;
            let add = |(column, factor): (Shifted, f64), value: &f64, sum| {
                factor.mul_add(value - column.shift, sum)
            };
            let rows = a.0.values.iter().zip(b.0.values).zip(c.0.values).zip(d.0.values);
            for (sum, (((x, y), z), w)) in sums.iter_mut().zip(rows) {
                *sum = add(d, w, add(c, z, add(b, y, add(a, x, *sum))));
            }
        },
    );
}

/// The product of each column with `vector`.
pub fn dot_group(group: [Shifted; GROUP], vector: &[f64]) -> [f64; GROUP] {
    vectorized(
        #[inline(always)]
        move || {
            let (whole, last) = vector.as_chunks::<LANES>();
            let columns: [_; GROUP] =
                from_fn(|c| &group[c].values.as_chunks::<LANES>().0[..whole.len()]);
            let mut products = [[0.0; LANES]; GROUP];
            for index in 0..whole.len() {
                for c in 0..GROUP {
                    for lane in 0..LANES {
                        let value = columns[c][index][lane] - group[c].shift;
                        products[c][lane] = value.mul_add(whole[index][lane], products[c][lane]);
                    }
                }
            }
            let mut totals = [0.0; GROUP];
            for c in 0..GROUP {
                totals[c] = total(products[c]);
                for (value, entry) in group[c].values[LANES * whole.len()..].iter().zip(last) {
                    totals[c] += (value - group[c].shift) * entry;
                }
            }
            totals
        },
    )
}

/// Some rows of [`LANES`] columns, shifted. It stays in the nearest cache while it is used.
#[repr(align(64))]
struct Tile([[f64; Self::ROWS]; LANES]);

impl Tile {
    const ROWS: usize = 256;

    #[inline(always)]
    fn load<'a>(&mut self, columns: impl Iterator<Item = Shifted<'a>>, index: usize) {
        for (copies, column) in self.0.iter_mut().zip(columns) {
            let values = &column.values[index * Self::ROWS..];
            copies.iter_mut().zip(values).for_each(|(copy, value)| *copy = value - column.shift);
        }
    }
}

/// [`add_columns`] for `N` sets of factors, into `N` vectors that are interleaved by row. Memory
/// traffic bounds the work for one, so [`LANES`] of them cost little more.
pub fn add_mixes<const N: usize>(sums: &mut [[f64; N]], columns: &[(Shifted, [f64; N])]) {
    if N == 1 {
        return add_columns(
            sums.as_flattened_mut(),
            columns.iter().map(|entry| (entry.0, entry.1[0])),
        );
    }
    let mut tile = Tile([[0.0; Tile::ROWS]; LANES]);
    vectorized(
        #[inline(always)]
        || {
            for group in columns.chunks(LANES) {
                let factors: [_; LANES] =
                    from_fn(|c| group.get(c).map_or([0.0; N], |entry| entry.1));
                for (index, sums) in sums.chunks_mut(Tile::ROWS).enumerate() {
                    tile.load(group.iter().map(|entry| entry.0), index);
                    for row in 0..sums.len().min(Tile::ROWS) {
                        let mut sum = sums[row];
                        for c in 0..LANES {
                            for lane in 0..N {
                                sum[lane] = tile.0[c][row].mul_add(factors[c][lane], sum[lane]);
                            }
                        }
                        sums[row] = sum;
                        // The barrier stops the compiler from vectorising across rows instead.
                        std::hint::black_box(());
                    }
                }
            }
        },
    );
}

/// Adds the products of labelled columns with `N` vectors, interleaved by row, to `sums[label]`.
pub fn add_products<const N: usize>(
    columns: &[(usize, Shifted)],
    vectors: &[[f64; N]],
    sums: &mut [[f64; N]],
) {
    if N == 1 {
        return in_groups(columns.iter(), |group, count| {
            let products = dot_group(group.map(|entry| entry.1), vectors.as_flattened());
            group[..count]
                .iter()
                .zip(products)
                .for_each(|(entry, product)| sums[entry.0][0] += product);
        });
    }
    let mut tile = Tile([[0.0; Tile::ROWS]; LANES]);
    vectorized(
        #[inline(always)]
        || {
            for group in columns.chunks(LANES) {
                let mut products = [[0.0; N]; LANES];
                for (index, vectors) in vectors.chunks(Tile::ROWS).enumerate() {
                    tile.load(group.iter().map(|entry| entry.1), index);
                    for row in 0..vectors.len().min(Tile::ROWS) {
                        for c in 0..LANES {
                            for lane in 0..N {
                                products[c][lane] =
                                    tile.0[c][row].mul_add(vectors[row][lane], products[c][lane]);
                            }
                        }
                    }
                }
                for ((label, _), products) in group.iter().zip(std::hint::black_box(products)) {
                    (0..N).for_each(|lane| sums[*label][lane] += products[lane]);
                }
            }
        },
    );
}

/// The first `count` of some interleaved vectors, each on its own.
pub fn separate<const N: usize>(interleaved: &[[f64; N]], count: usize) -> Vec<Vec<f64>> {
    let mut vectors: Vec<_> = (0..count).map(|_| Vec::with_capacity(interleaved.len())).collect();
    for cached in interleaved.chunks(256) {
        for (lane, vector) in vectors.iter_mut().enumerate().take(N) {
            vector.extend(cached.iter().map(|entries| entries[lane]));
        }
    }
    vectors
}
