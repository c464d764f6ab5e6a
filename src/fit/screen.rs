//! Which coordinates join the working set, and when. Only speed depends on it.

use super::certificate::Point;
use crate::Result;
use crate::data::gram::PRODUCT_SPEEDUP;
use crate::data::kernels::{add_difference, largest_ratio, places, reaching, vectorized};
use crate::penalty::Penalty;
use crate::problem::Problem;
use crate::solver::Quadratic;

/// Up to this many features, screening them costs more than it saves.
const FEW_FEATURES: usize = 40;
/// A coordinate is admitted once its gradient is expected to reach this share of its L1 weight.
const ADMISSION: f64 = 0.98;
/// That share where a coordinate costs little to hold.
const CHEAP_ADMISSION: f64 = 0.85;

pub struct Screen<'a> {
    problem: &'a Problem<'a>,
    penalty: &'a Penalty<'a>,
    /// The L1 weight of each coordinate that is outside the working set and could move, at a lambda
    /// of 1. It is infinite for the others.
    thresholds: Vec<f64>,
}

impl<'a> Screen<'a> {
    /// Admits the coordinates that nothing holds at 0.
    pub fn new(problem: &'a Problem<'a>, quadratic: &mut Quadratic<'a>) -> Result<Self> {
        let (features, penalty) = (problem.intercept(), quadratic.penalty);
        let mut is_needed = vec![quadratic.by_clarabel || features <= FEW_FEATURES; features + 1];
        let constrained =
            penalty.constraints.iter().flat_map(|constraint| &constraint.coefficients);
        constrained.for_each(|entry| is_needed[entry.0] = true);
        let (mut inside, mut thresholds) = (Vec::new(), vec![f64::INFINITY; features + 1]);
        for (at, term) in penalty.terms.iter().enumerate() {
            if term.lower == 0.0 && term.upper == 0.0 {
                continue;
            } else if is_needed[at] || term.l1 == 0.0 || term.clamp(0.0) != 0.0 {
                inside.push(at);
            } else {
                thresholds[at] = term.l1;
            }
        }
        quadratic.admit(&inside, inside.iter().filter(|&&at| penalty.l1[at] == 0.0).count())?;
        Ok(Self { problem, penalty, thresholds })
    }

    /// The lambda at which the first coordinate outside the working set would move from `point`.
    pub fn next_entry(&self, point: &Point) -> f64 {
        largest_ratio(&point.at.gradient, &self.thresholds).min(point.lambda)
    }

    /// Admits the coordinates whose gradients, over the `recent` answers, are heading past their L1
    /// weights at `lambda`.
    pub fn anticipate(
        &mut self,
        quadratic: &mut Quadratic,
        recent: &[Point],
        lambda: f64,
    ) -> Result<()> {
        let latest = &recent[recent.len() - 1];
        let earlier = recent.iter().find(|point| point.lambda.is_finite()).unwrap_or(latest);
        let onward = (lambda - latest.lambda) / (latest.lambda - earlier.lambda);
        let mut expected = latest.at.gradient.clone();
        if onward.is_finite() {
            vectorized(
                #[inline(always)]
                || add_difference(&mut expected, onward, &latest.at.gradient, &earlier.at.gradient),
            );
        }
        self.admit(quadratic, lambda, latest.model.len(), &expected).map(drop)
    }

    /// Admits the strongest of the coordinates that `gradient` would nearly move, beside a
    /// `support` of so many. Returns whether there were any.
    pub fn admit(
        &mut self,
        quadratic: &mut Quadratic,
        lambda: f64,
        support: usize,
        gradient: &[f64],
    ) -> Result<bool> {
        let mut candidates = self.candidates(quadratic, lambda, gradient);
        let room = (64 + quadratic.set.size()) * if self.is_cheap(quadratic) { 4 } else { 1 };
        if candidates.len() > room && lambda > 0.0 {
            let strength = |&at: &usize| gradient[at].abs() / self.thresholds[at];
            candidates.select_nth_unstable_by(room, |a, b| strength(b).total_cmp(&strength(a)));
            candidates.truncate(room);
            candidates.sort_unstable();
        }
        let support = if lambda > 0.0 { support } else { support + candidates.len() };
        self.take_in(quadratic, &candidates, support).map(|()| !candidates.is_empty())
    }

    /// Admits all that violate at a distant `lambda`, if their Hessian costs less than the passes
    /// of so many `rungs` on the way would. Returns whether it did.
    pub fn leap(
        &mut self,
        quadratic: &mut Quadratic,
        from: &Point,
        lambda: f64,
        rungs: usize,
    ) -> Result<bool> {
        let (features, rows) = (self.problem.intercept(), self.problem.row_count);
        let mut violators = self.candidates(quadratic, lambda, &from.at.gradient);
        let size = quadratic.set.size() + violators.len();
        let is_tall = features <= 500 && rows >= 10 * features;
        if !(is_tall || 4 * size <= rows && size.pow(2) <= 2 * PRODUCT_SPEEDUP * features * rungs) {
            return Ok(false);
        }
        // The few that are left would cost another pass.
        if 4 * size > 3 * features {
            violators = places([&self.thresholds], |[threshold]| threshold.is_finite());
        }
        self.take_in(quadratic, &violators, from.model.len()).map(|()| true)
    }

    /// Whether a coordinate costs little to hold: the Hessian is a copy, or is sparse and unwritten.
    fn is_cheap(&self, quadratic: &Quadratic) -> bool {
        self.problem.has_moments()
            || quadratic.hessian().implicit().is_some_and(|data| data.is_sparse())
    }

    /// The coordinates outside the working set that `gradient` would nearly move.
    fn candidates(&self, quadratic: &Quadratic, lambda: f64, gradient: &[f64]) -> Vec<usize> {
        let lambda = lambda * if self.is_cheap(quadratic) { CHEAP_ADMISSION } else { ADMISSION };
        let mut candidates = reaching(gradient, lambda, &self.thresholds);
        candidates.retain(|&at| {
            let descent = self.penalty.terms[at].scaled(lambda).descent(0.0, gradient[at]);
            descent != 0.0 && self.thresholds[at].is_finite()
        });
        candidates
    }

    fn take_in(
        &mut self,
        quadratic: &mut Quadratic,
        newcomers: &[usize],
        support: usize,
    ) -> Result<()> {
        newcomers.iter().for_each(|&at| self.thresholds[at] = f64::INFINITY);
        if newcomers.is_empty() { Ok(()) } else { quadratic.admit(newcomers, support) }
    }
}
