//! Cholesky factorisation and triangular solves, a few columns at a time.
//!
//! A path makes thousands of these, mostly small, where a general
//! library takes two or three times as long.

#![expect(clippy::needless_range_loop, reason = "indices into fixed arrays become registers")]

use std::array::from_fn;
use std::ops::Range;

use faer::Par;
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use pulp::{Arch, Simd, WithSimd};

use super::square::Square;
use crate::data::kernels::GROUP;
use crate::data::tiles::Group;

/// A larger matrix leaves a core's cache, and is better factorised in blocks.
const LARGEST_CACHED: usize = 384;

/// Replaces the lower triangle from row and column `first` on by its Cholesky factor. Returns
/// whether it was positive definite. Entries above the diagonal may be overwritten.
pub fn factorize(matrix: &mut Square, first: usize) -> bool {
    let size = matrix.size() - first;
    if size <= LARGEST_CACHED {
        return Arch::new().dispatch(Factorization { matrix, first });
    }
    let scratch = cholesky_in_place_scratch::<f64>(size, Par::Seq, Default::default());
    let (corner, mut scratch) = (matrix.view().get_mut(first.., first..), MemBuffer::new(scratch));
    let stack = MemStack::new(&mut scratch);
    cholesky_in_place(corner, Default::default(), Par::Seq, stack, Default::default()).is_ok()
}

/// Solves `L·Lᵀ·x = vector` in place.
pub fn substitute(lower: &Square, vector: &mut [f64]) {
    Arch::new().dispatch(Substitution { lower, vector });
}

struct Factorization<'a> {
    matrix: &'a mut Square,
    first: usize,
}

impl WithSimd for Factorization<'_> {
    type Output = bool;

    /// Each panel of columns loses the products of those before it, and is then divided by the
    /// factor of its own top.
    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> bool {
        let Self { matrix, first } = self;
        let (size, stride) = (matrix.size(), matrix.stride());
        let registers = size.div_ceil(S::F64_LANES);
        for start in (first..size).step_by(GROUP) {
            let width = GROUP.min(size - start);
            let (earlier, panel) =
                matrix.padded_columns(first..start + GROUP).split_at_mut((start - first) * stride);
            let mut at = start / S::F64_LANES;
            while at < registers {
                at += match registers - at {
                    4.. if S::REGISTER_COUNT >= 32 => {
                        eliminate::<S, 4>(simd, earlier, panel, start, at)
                    }
                    2.. => eliminate::<S, 2>(simd, earlier, panel, start, at),
                    _ => eliminate::<S, 1>(simd, earlier, panel, start, at),
                };
            }
            let entry = |row: usize, column: usize| match row < width {
                true => panel[column * stride + start + row],
                false => f64::from(row == column),
            };
            let Some((ratios, scales)) =
                decompose(from_fn(|row| from_fn(|column| entry(row, column))))
            else {
                return false;
            };
            let (panel, step) = (S::as_mut_simd_f64s(panel).0, stride / S::F64_LANES);
            for at in start / S::F64_LANES..registers {
                let mut values = [simd.splat_f64s(0.0); GROUP];
                for c in 0..GROUP {
                    values[c] = panel[c * step + at];
                    for before in 0..c {
                        let ratio = simd.splat_f64s(-ratios[c][before]);
                        values[c] = simd.mul_add_e_f64s(values[before], ratio, values[c]);
                    }
                    panel[c * step + at] = simd.mul_f64s(values[c], simd.splat_f64s(scales[c]));
                }
            }
        }
        true
    }
}

/// Subtracts the products of the `earlier` columns from `R` registers of each column of the
/// `panel` that begins at column `start`. Returns `R`.
#[inline(always)]
fn eliminate<S: Simd, const R: usize>(
    simd: S,
    earlier: &[f64],
    panel: &mut [f64],
    start: usize,
    at: usize,
) -> usize {
    let stride = panel.len() / GROUP;
    let mut sums = [[simd.splat_f64s(0.0); R]; GROUP];
    for column in earlier.chunks_exact(stride) {
        let (factors, values) = (&column[start..][..GROUP], &S::as_simd_f64s(column).0[at..][..R]);
        for c in 0..GROUP {
            for r in 0..R {
                sums[c][r] =
                    simd.mul_add_e_f64s(values[r], simd.splat_f64s(factors[c]), sums[c][r]);
            }
        }
    }
    for c in 0..GROUP {
        let values = &mut S::as_mut_simd_f64s(&mut panel[c * stride..]).0[at..][..R];
        for r in 0..R {
            values[r] = simd.sub_f64s(values[r], sums[c][r]);
        }
    }
    R
}

/// The unit triangle of `top = L·D·Lᵀ` and the inverse roots of D, if that is positive. No root is
/// needed on the way, so none is waited for.
#[inline(always)]
fn decompose(mut top: [[f64; GROUP]; GROUP]) -> Option<([[f64; GROUP]; GROUP], [f64; GROUP])> {
    let (mut ratios, mut scales) = ([[0.0; GROUP]; GROUP], [0.0; GROUP]);
    for c in 0..GROUP {
        if !(top[c][c] > 0.0 && top[c][c].is_finite()) {
            return None;
        }
        let inverse = top[c][c].recip();
        scales[c] = inverse.sqrt();
        for row in c + 1..GROUP {
            ratios[row][c] = top[row][c] * inverse;
            for column in c + 1..row + 1 {
                top[row][column] = (-ratios[row][c]).mul_add(top[column][c], top[row][column]);
            }
        }
    }
    Some((ratios, scales))
}

struct Substitution<'a> {
    lower: &'a Square,
    vector: &'a mut [f64],
}

impl WithSimd for Substitution<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { lower, vector } = self;
        let size = vector.len();
        let grouped = size / GROUP * GROUP;
        let below = |start: usize| {
            Group::new(
                from_fn(|c| lower.column(start + c)[start + GROUP..].into()),
                size - start - GROUP,
            )
        };
        let ahead = |start: usize, next: usize| -> [_; GROUP] {
            from_fn(|c| {
                lower.column(next).as_ptr().wrapping_add(c * lower.stride() + start + GROUP)
            })
        };
        for start in (0..grouped).step_by(GROUP) {
            forward(lower, start..start + GROUP, vector);
            let (head, tail) = vector.split_at_mut(start + GROUP);
            let solved = from_fn(|c| -head[start + c]);
            below(start).add(simd, [solved], &mut [tail], ahead(start, start + GROUP));
        }
        forward(lower, grouped..size, vector);
        backward(lower, grouped..size, vector);
        for start in (0..grouped).step_by(GROUP).rev() {
            let (head, tail) = vector.split_at_mut(start + GROUP);
            let [known] = below(start).dot(simd, [tail], ahead(start, start.saturating_sub(GROUP)));
            head[start..].iter_mut().zip(known).for_each(|(sum, known)| *sum -= known);
            backward(lower, start..start + GROUP, vector);
        }
    }
}

/// Solves the triangle of some consecutive `columns` of L. A reciprocal is found while the sum
/// before it is still pending.
#[inline(always)]
fn forward(lower: &Square, columns: Range<usize>, vector: &mut [f64]) {
    let vector = &mut vector[columns.clone()];
    for index in 0..vector.len() {
        let entries = &lower.column(columns.start + index)[columns.clone()];
        vector[index] *= entries[index].recip();
        for row in index + 1..vector.len() {
            vector[row] -= entries[row] * vector[index];
        }
    }
}

/// Solves the transpose of that triangle.
#[inline(always)]
fn backward(lower: &Square, columns: Range<usize>, vector: &mut [f64]) {
    let vector = &mut vector[columns.clone()];
    for index in (0..vector.len()).rev() {
        let entries = &lower.column(columns.start + index)[columns.clone()];
        for row in (index + 1..vector.len()).rev() {
            vector[index] -= entries[row] * vector[row];
        }
        vector[index] *= entries[index].recip();
    }
}

#[cfg(test)]
mod tests {
    use pulp::{Scalar, Scalar256b, Scalar512b};

    use super::*;
    use crate::Budget;

    fn check(simd: impl Simd) {
        // The factor of min(a, b) + 1 is a triangle of ones.
        let entry = |a: usize, b: usize| (a.min(b) + 1) as f64;
        for size in 1..45 {
            let mut matrix = Square::default();
            matrix.resize(size, size, &Budget::unlimited()).unwrap();
            let fill = |matrix: &mut Square| {
                (0..size * size).for_each(|at| {
                    matrix.column_mut(at / size)[at % size] = entry(at / size, at % size)
                });
            };
            fill(&mut matrix);
            assert!(simd.vectorize(Factorization { matrix: &mut matrix, first: 0 }));
            assert!((0..size).all(|at| matrix.column(at)[at..].iter().all(|&value| value == 1.0)));

            let wanted: Vec<f64> = (0..size).map(|at| (at % 5) as f64 - 2.0).collect();
            let product = |a| (0..size).map(|b| entry(a, b) * wanted[b]).sum();
            let mut vector: Vec<f64> = (0..size).map(product).collect();
            simd.vectorize(Substitution { lower: &matrix, vector: &mut vector });
            assert_eq!(vector, wanted);

            fill(&mut matrix);
            matrix.column_mut(size - 1)[size - 1] -= 1.0;
            assert!(!simd.vectorize(Factorization { matrix: &mut matrix, first: 0 }));
        }
    }

    #[test]
    fn registers_of_every_width_factorise_and_solve() {
        check(Scalar);
        check(Scalar256b);
        check(Scalar512b);
    }
}
