//! The part of the objective that is not the loss: penalties, bounds and constraints.

use std::hint::select_unpredictable;

use crate::spec::Constraint;

/// One coordinate's `l1·|w| + l2·w²/2`, for `w` within bounds.
#[derive(Clone, Copy, Debug)]
pub struct Term {
    pub l1: f64,
    pub l2: f64,
    pub lower: f64,
    pub upper: f64,
}

impl Term {
    /// No penalty, within bounds.
    pub fn between(lower: f64, upper: f64) -> Self {
        Self { l1: 0.0, l2: 0.0, lower, upper }
    }

    #[inline(always)]
    pub fn scaled(self, lambda: f64) -> Self {
        Self { l1: lambda * self.l1, l2: lambda * self.l2, ..self }
    }

    /// The term with no penalty, and without a bound that leaves out 0.
    pub fn around_zero(self) -> Self {
        let lower = if self.lower > 0.0 { f64::NEG_INFINITY } else { self.lower };
        Self::between(lower, if self.upper < 0.0 { f64::INFINITY } else { self.upper })
    }

    pub fn is_penalised(self) -> bool {
        self.l1 > 0.0 || self.l2 > 0.0
    }

    pub fn is_fixed(self) -> bool {
        self.lower == self.upper
    }

    #[inline(always)]
    pub fn clamp(self, weight: f64) -> f64 {
        clamp(weight, self.lower, self.upper)
    }

    #[inline(always)]
    pub fn value(self, weight: f64) -> f64 {
        self.l1 * weight.abs() + 0.5 * self.l2 * weight * weight
    }

    /// Whether the term has a corner at `weight`: a bound, or the zero of an L1 penalty.
    #[inline(always)]
    pub fn is_corner(self, weight: f64) -> bool {
        (weight == self.lower) | (weight == self.upper) | (weight == 0.0) & (self.l1 > 0.0)
    }

    /// The next corner from `weight` in the direction of `sign`. It may be infinite.
    #[inline(always)]
    pub fn next_corner(self, weight: f64, sign: f64) -> f64 {
        let bound = select_unpredictable(sign > 0.0, self.upper, self.lower);
        let heads_for_zero = (self.l1 > 0.0) & (weight != 0.0) & ((weight > 0.0) != (sign > 0.0));
        select_unpredictable(heads_for_zero, self.clamp(0.0), bound)
    }

    /// Where a move from `weight` to `target` ends, if it neither leaves a corner nor passes one.
    #[inline(always)]
    pub fn hold(self, weight: f64, target: f64) -> f64 {
        let held = clamp(target, self.next_corner(weight, -1.0), self.next_corner(weight, 1.0));
        select_unpredictable(self.is_corner(weight), weight, held)
    }

    /// How fast the objective falls along this coordinate, given the loss's `gradient`, signed by
    /// the way to move. It is 0 at an optimum, and is the only test of optimality that there is.
    #[inline(always)]
    pub fn descent(self, weight: f64, gradient: f64) -> f64 {
        let smooth = gradient + self.l2 * weight;
        let upward = smooth + self.l1.copysign(weight + 0.0);
        let downward = smooth - self.l1.copysign(0.0 - weight);
        // Near an optimum the signs are random, so this must not branch on them.
        let positive =
            |rate: f64, is_open: bool| select_unpredictable(is_open & (rate > 0.0), rate, 0.0);
        positive(-upward, weight < self.upper) - positive(downward, weight > self.lower)
    }

    /// The minimiser of the term plus a loss with this `gradient` and `curvature` at `weight`.
    #[inline(always)]
    pub fn minimizer(self, weight: f64, gradient: f64, curvature: f64) -> f64 {
        let pull = curvature * weight - gradient;
        let excess = pull - clamp(pull, -self.l1, self.l1);
        self.clamp(select_unpredictable(excess == 0.0, 0.0, excess / (curvature + self.l2)))
    }
}

/// `f64::clamp` without the check of its bounds, which keeps loops from vectorising.
#[inline(always)]
fn clamp(value: f64, lower: f64, upper: f64) -> f64 {
    let value = if value < lower { lower } else { value };
    if value > upper { upper } else { value }
}

/// Everything but the loss, for a loss of D/(2S).
#[derive(Clone)]
pub struct Penalty<'a> {
    /// Each coordinate's term at a lambda of 1.
    pub terms: Vec<Term>,
    /// Each coordinate's L1 weight if the penalty were all L1.
    pub strengths: Vec<f64>,
    /// The `l1` of each term, side by side for scans.
    pub l1: Vec<f64>,
    pub constraints: &'a [Constraint],
    /// Whether bounds or constraints may force weights away from 0, however far.
    pub forces_weights: bool,
}

impl<'a> Penalty<'a> {
    pub fn new(terms: Vec<Term>, strengths: Vec<f64>, constraints: &'a [Constraint]) -> Self {
        let forces_weights =
            !constraints.is_empty() || terms.iter().any(|term| term.clamp(0.0) != 0.0);
        Self {
            l1: terms.iter().map(|term| term.l1).collect(),
            terms,
            strengths,
            constraints,
            forces_weights,
        }
    }

    /// The rules under which the top of the grid is found: penalised weights are held at 0, and
    /// neither constraints nor bounds that leave out 0 apply.
    pub fn unpenalised_only(&self) -> Self {
        let term = |(term, &strength): (&Term, &f64)| match strength > 0.0 {
            true => Term::between(0.0, 0.0),
            false => term.around_zero(),
        };
        let terms = self.terms.iter().zip(&self.strengths).map(term).collect();
        Self::new(terms, self.strengths.clone(), &[])
    }

    /// Whether the constraints fix the L1 term, by fixing the sum of weights that cannot change sign.
    pub fn has_constant_l1(&self) -> bool {
        let signed_l1 = |term: &Term| match (term.lower >= 0.0, term.upper <= 0.0) {
            (true, _) => term.l1,
            (_, true) => -term.l1,
            _ => f64::NAN,
        };
        let varies = |term: &Term| term.l1 > 0.0 && !term.is_fixed();
        self.constraints.iter().filter(|constraint| constraint.lower == constraint.upper).any(
            |constraint| {
                let free = constraint
                    .coefficients
                    .iter()
                    .filter(|&&(feature, _)| !self.terms[feature].is_fixed());
                let ratios: Vec<f64> = free
                    .map(|&(feature, coefficient)| signed_l1(&self.terms[feature]) / coefficient)
                    .collect();
                !ratios.is_empty()
                    && ratios.len() == self.terms.iter().filter(|term| varies(term)).count()
                    && ratios.iter().all(|ratio| (ratio / ratios[0] - 1.0).abs() < 1e-9)
            },
        )
    }
}
