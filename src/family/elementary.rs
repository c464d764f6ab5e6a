//! `exp` and `ln` without branches or calls, so that loops over rows become vector code. The
//! standard library's would take most of the time of a pass over tall data.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

/// What `LN_2` lacks of ln 2.
const LN_2_REMAINDER: f64 = 2.319_046_813_846_299_6e-17;
/// Adding this rounds a number to an integer, which it leaves in the low bits.
const ROUNDER: f64 = (3u64 << 51) as f64;
const MANTISSA_BITS: u32 = 52;

/// `eˣ`, held at about 1e-308 below and infinite above 709.
#[inline(always)]
pub fn exp(x: f64) -> f64 {
    const TAYLOR: [f64; 14] = {
        let (mut terms, mut power) = ([1.0; 14], 1);
        while power < terms.len() {
            terms[power] = terms[power - 1] / power as f64;
            power += 1;
        }
        terms
    };
    let held = x.clamp(-708.0, 709.0);
    let rounded = held.mul_add(LOG2_E, ROUNDER);
    let doublings = rounded - ROUNDER;
    let rest = doublings.mul_add(-LN_2_REMAINDER, doublings.mul_add(-LN_2, held));
    let scale = f64::from_bits((rounded.to_bits() << MANTISSA_BITS).wrapping_add(1f64.to_bits()));
    if x > 709.0 { f64::INFINITY } else { scale * polynomial(&TAYLOR, rest) }
}

/// `ln x` for a finite `x ≥ 0`, held at about −708 below, so that `0·ln 0` is 0.
#[inline(always)]
pub fn ln(x: f64) -> f64 {
    const ATANH: [f64; 10] = {
        let (mut terms, mut power) = ([0.0; 10], 0);
        while power < terms.len() {
            terms[power] = 2.0 / (2 * power + 1) as f64;
            power += 1;
        }
        terms
    };
    // Splits x into a power of 2 and a factor from √½ to √2.
    let bits = x.max(f64::MIN_POSITIVE).to_bits() + (1f64.to_bits() - FRAC_1_SQRT_2.to_bits());
    let doublings = f64::from_bits(ROUNDER.to_bits() | bits >> MANTISSA_BITS) - (ROUNDER + 1023.0);
    let factor = f64::from_bits((bits & ((1 << MANTISSA_BITS) - 1)) + FRAC_1_SQRT_2.to_bits());
    let ratio = (factor - 1.0) / (factor + 1.0);
    doublings.mul_add(LN_2, ratio * polynomial(&ATANH, ratio * ratio))
}

/// Sums the even and the odd powers apart, so that neither waits for the other.
#[inline(always)]
fn polynomial<const N: usize>(coefficients: &[f64; N], x: f64) -> f64 {
    let (mut even, mut odd) = (coefficients[N - 2], coefficients[N - 1]);
    for pair in (0..N / 2 - 1).rev() {
        even = even.mul_add(x * x, coefficients[2 * pair]);
        odd = odd.mul_add(x * x, coefficients[2 * pair + 1]);
    }
    odd.mul_add(x, even)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_agree_with_the_standard_library_to_a_few_roundings() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..100_000 {
            let x = (2.0 * random.f64() - 1.0) * 708.0 * random.f64().powi(8);
            let power = x.exp();
            assert!((exp(x) - power).abs() <= 2.0 * f64::EPSILON * power, "exp {x}");
            assert!(
                (ln(power) - power.ln()).abs() <= 3.0 * f64::EPSILON * power.ln().abs(),
                "ln {power}"
            );
        }
        assert_eq!((exp(0.0), ln(1.0), exp(710.0), 0.0 * ln(0.0)), (1.0, 0.0, f64::INFINITY, 0.0));
    }
}
