//! Whether an answer satisfies the optimality conditions, and whether its diagnostics are true.

use enetd::fit::{Fit, Path};

use super::loss::Loss;
use super::sum::{Shares, dot, dot_exactly, pairs};
use super::{Case, Convention, Family};

/// The default `tolerance`.
const TOLERANCE: f64 = 1e-9;
/// The error that a sum in double precision may have, as a share of the size of its terms.
const ROUNDING: f64 = 64.0 * f64::EPSILON;
/// Huge weights that cancel would make the loss's rounding excuse anything. So where it excuses more
/// than this, the violation must also be negligible beside the objective.
const LARGE_VIOLATION: f64 = 1e-5;

macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err(format!($($message)+));
        }
    };
}

/// A case restated as D/(2S) + λ·Σ (l1·|w| + l2·w²/2), over its rows of positive weight.
pub struct Checker<'a> {
    case: &'a Case,
    shares: Shares,
    pub y: Vec<f64>,
    offset: Vec<f64>,
    /// Centred, if there is an intercept.
    pub columns: Vec<Vec<f64>>,
    means: Vec<[f64; 2]>,
    pub spreads: Vec<f64>,
    pub l1: Vec<f64>,
    pub l2: Vec<f64>,
    /// The request's objective over the restated one.
    scale: f64,
    /// The null model's intercept.
    null_level: f64,
    score_spread: f64,
}

/// A model applied to the rows.
struct Evaluation {
    losses: Vec<Loss>,
    /// The size of the terms of each linear predictor.
    link_terms: Vec<f64>,
}

/// One coordinate's distance from its optimality condition, in the units of `kkt_violation`.
struct Violation {
    size: f64,
    /// The rounding error of the loss's slope.
    loss_rounding: f64,
    /// The rounding error of the slopes of the L2 term and the constraints.
    other_rounding: f64,
}

impl<'a> Checker<'a> {
    pub fn new(case: &'a Case) -> Self {
        let rows: Vec<usize> = (0..case.rows()).filter(|&row| case.weight(row) > 0.0).collect();
        let gather =
            |of: &dyn Fn(usize) -> f64| rows.iter().map(|&row| of(row)).collect::<Vec<_>>();
        let total = dot_exactly(rows.iter().map(|&row| (case.weight(row), 1.0))).0;
        let shares = Shares(gather(&|row| case.weight(row) / total));
        let (scale, ridge) = match (case.convention, case.family) {
            (Convention::Qp, _) => (2.0 * total, 2.0),
            (Convention::Mse, _) => (2.0, 2.0),
            (Convention::Glmnet, Family::Gaussian) => {
                let response = gather(&|row| case.y[row] - case.offset(row));
                (1.0, 1.0 / shares.spread(&response, case.intercept))
            }
            _ => (1.0, 1.0),
        };
        let mut factors = case.penalty_factors.clone().unwrap_or(vec![1.0; case.features()]);
        let mean_factor = factors.iter().sum::<f64>() / factors.len() as f64;
        if case.convention == Convention::Glmnet && mean_factor > 0.0 {
            factors.iter_mut().for_each(|factor| *factor /= mean_factor);
        }
        let (mut columns, mut means, mut spreads) = (Vec::new(), Vec::new(), Vec::new());
        let (mut l1, mut l2) = (Vec::new(), Vec::new());
        for (feature, factor) in factors.into_iter().enumerate() {
            let raw = gather(&|row| case.x[row][feature]);
            let (mean, centred) = shares.centre(&raw);
            let unit = if case.standardize { shares.root_mean_square(&centred) } else { 1.0 };
            l1.push(factor * case.l1_ratio * unit / scale);
            l2.push(factor * (1.0 - case.l1_ratio) * ridge * unit * unit / scale);
            spreads.push(shares.spread(&raw, case.intercept));
            means.push(if case.intercept { mean } else { [0.0; 2] });
            columns.push(if case.intercept { centred } else { raw });
        }
        let (y, offset) = (gather(&|row| case.y[row]), gather(&|row| case.offset(row)));
        let (null_level, score_spread) = (0.0, 1.0);
        let mut checker = Self {
            case,
            shares,
            y,
            offset,
            columns,
            means,
            spreads,
            l1,
            l2,
            scale,
            null_level,
            score_spread,
        };
        if case.intercept {
            let gaussian = case.family == Family::Gaussian;
            let response = pairs(&checker.y, &checker.offset).map(|(y, offset)| y - offset);
            checker.null_level = match gaussian {
                true => checker.shares.centre(&response.collect::<Vec<_>>()).0[0],
                false => checker.best_level(&checker.offset, 0.0, 200.0),
            };
        }
        checker.score_spread = checker.shares.spread(&checker.null().scores(), case.intercept);
        checker
    }

    /// Beside an intercept, a constant column's weight is held as near to 0 as its bounds allow.
    pub fn bounds(&self, feature: usize) -> (f64, f64) {
        let (lower, upper) = self.case.bounds(feature);
        let rest = 0.0_f64.clamp(lower, upper);
        let idle = self.case.intercept && self.columns[feature].iter().all(|&value| value == 0.0);
        if idle { (rest, rest) } else { (lower, upper) }
    }

    fn losses(&self, links: &[f64], level: f64) -> Vec<Loss> {
        pairs(&self.y, links).map(|(y, link)| Loss::at(self.case, y, link + level)).collect()
    }

    /// The best constant to add to `links`, within `reach` of `start`, by bisection.
    fn best_level(&self, links: &[f64], start: f64, reach: f64) -> f64 {
        let (mut low, mut high) = (start - reach, start + reach);
        while high - low > f64::EPSILON * start.abs().max(reach * 1e-3).max(low.abs()) * 2.0 {
            let middle = (low + high) / 2.0;
            let scores = self.losses(links, middle).into_iter().map(|loss| loss.score);
            *(if self.shares.mean(scores) > 0.0 { &mut low } else { &mut high }) = middle;
            if high - low < 1e-15 && self.case.family != Family::Gaussian {
                break;
            }
        }
        (low + high) / 2.0
    }

    fn null(&self) -> Evaluation {
        let link_terms = self.offset.iter().map(|offset| offset.abs() + self.null_level.abs());
        let losses = self.losses(&self.offset, self.null_level);
        Evaluation { losses, link_terms: link_terms.collect() }
    }

    /// Beside a column with a large mean the intercept cannot be stored precisely, so it stands for
    /// the best value within its rounding error.
    fn evaluate(&self, fit: &Fit) -> Evaluation {
        let shifts = fit.weights.iter().flat_map(|&(j, w)| self.means[j].map(|mean| (mean, w)));
        let shifts = shifts.chain([(fit.intercept, 1.0)]);
        let reach = ROUNDING * shifts.clone().map(|(a, b)| (a * b).abs()).sum::<f64>();
        let terms = |row: usize| {
            let terms = fit.weights.iter().map(move |&(j, weight)| (self.columns[j][row], weight));
            terms.chain([(self.offset[row], 1.0)])
        };
        let links: Vec<f64> = (0..self.y.len()).map(|row| dot_exactly(terms(row)).0).collect();
        let level = self.best_level(&links, dot_exactly(shifts).0, reach);
        let size = |row| level.abs() + terms(row).map(|(a, b)| (a * b).abs()).sum::<f64>();
        let link_terms = (0..links.len()).map(size).collect();
        Evaluation { losses: self.losses(&links, level), link_terms }
    }

    /// The derivatives of D/(2S).
    fn gradient(&self, at: &Evaluation) -> Vec<f64> {
        let weighted: Vec<f64> = pairs(&self.shares.0, &at.scores()).map(|(s, r)| -s * r).collect();
        self.columns.iter().map(|column| dot(column, &weighted)).collect()
    }

    /// D/(2S), and how far rounding may move it.
    fn loss(&self, at: &Evaluation) -> (f64, f64) {
        let rounding = at.losses.iter().zip(&at.link_terms).map(|(loss, terms)| {
            let moved = ROUNDING * terms;
            // A sum of squares taken from cross-products is a difference of terms this large.
            let squares = if self.case.family == Family::Gaussian { terms * terms } else { 0.0 };
            moved * (loss.score.abs() + moved * loss.curvature)
                + ROUNDING * (loss.deviance_terms + squares)
        });
        let deviances = at.losses.iter().map(|loss| loss.deviance / 2.0);
        (self.shares.mean(deviances), self.shares.mean(rounding))
    }

    fn penalty(&self, fit: &Fit) -> f64 {
        let term = |&(j, w): &(usize, f64)| self.l1[j] * w.abs() + self.l2[j] * w * w / 2.0;
        fit.weights.iter().map(term).sum()
    }

    /// The request's objective at a fit's weights and lambda.
    pub fn objective(&self, fit: &Fit) -> f64 {
        self.scale * (self.loss(&self.evaluate(fit)).0 + fit.lambda * self.penalty(fit))
    }

    /// The request's objective at the null model.
    pub fn null_objective(&self) -> f64 {
        self.scale * self.loss(&self.null()).0
    }

    /// The smallest lambda that holds every weight with an L1 term at 0, given the other terms.
    pub fn top_lambda(&self, fit: Option<&Fit>) -> f64 {
        let at = fit.map_or_else(|| self.null(), |fit| self.evaluate(fit));
        let mut top = 0.0_f64;
        for (feature, slope) in self.gradient(&at).into_iter().enumerate() {
            let (lower, upper) = self.bounds(feature);
            let blocked = if slope > 0.0 { lower == 0.0 } else { upper == 0.0 };
            if self.l1[feature] > 0.0 && !blocked {
                top = top.max(slope.abs() / self.l1[feature]);
            }
        }
        top
    }

    /// Each coordinate's violation, the intercept's last.
    fn violations(&self, fit: &Fit, at: &Evaluation) -> Vec<Violation> {
        let terms_of = |at: &Evaluation| {
            let terms = at
                .losses
                .iter()
                .zip(&at.link_terms)
                .map(|(loss, link)| loss.score_terms + loss.curvature * link);
            self.shares.root_mean_square(&terms.collect::<Vec<_>>())
        };
        // What the null model already has comes from the data, not from a solver's large weights.
        let data_terms = terms_of(&self.null()).min(terms_of(at));
        let score_terms = terms_of(at) - data_terms;
        let multipliers = fit.diagnostics.multipliers.as_deref().unwrap_or_default();
        let violation = |size: f64, terms: f64| Violation {
            size: size / self.score_spread,
            loss_rounding: ROUNDING * score_terms / self.score_spread,
            other_rounding: ROUNDING * (data_terms + terms) / self.score_spread,
        };
        let mut violations = Vec::new();
        for (j, (slope, w)) in pairs(&self.gradient(at), &self.case.weights_of(fit)).enumerate() {
            let pulls = self.case.constraints.iter().zip(multipliers);
            let pulls =
                pulls.map(|(form, multiplier)| form.coefficients[j] * multiplier / self.scale);
            let (l1, ridge) = (fit.lambda * self.l1[j], fit.lambda * self.l2[j] * w);
            let smooth = slope + ridge + pulls.clone().sum::<f64>();
            let rising = smooth + if w >= 0.0 { l1 } else { -l1 };
            let falling = -smooth + if w <= 0.0 { l1 } else { -l1 };
            let (lower, upper) = self.bounds(j);
            let descent = |slope: f64, free| if free { (-slope).max(0.0) } else { 0.0 };
            let distance = descent(rising, w < upper) + descent(falling, w > lower);
            let terms = ridge.abs() + pulls.map(f64::abs).sum::<f64>();
            violations.push(violation(distance / self.spreads[j], terms / self.spreads[j]));
        }
        if self.case.intercept {
            violations.push(violation(self.shares.mean(at.scores()).abs(), 0.0));
        }
        violations
    }

    /// What `kkt_violation` should be.
    pub fn violation(&self, fit: &Fit) -> f64 {
        self.violations(fit, &self.evaluate(fit)).iter().fold(0.0, |worst, one| one.size.max(worst))
    }

    /// The larger of a weight's size and the size at which it would matter to the predictions.
    fn reach(&self, feature: usize, weight: f64) -> f64 {
        let link_unit = if self.case.family == Family::Gaussian { self.score_spread } else { 1.0 };
        weight.abs().max(link_unit / self.spreads[feature])
    }

    fn check_feasible(&self, fit: &Fit) -> Result<(), String> {
        let weights = self.case.weights_of(fit);
        for (j, &weight) in weights.iter().enumerate() {
            let (lower, upper) = self.bounds(j);
            require!(lower <= weight && weight <= upper, "weight {j} is out of bounds: {weight:e}");
        }
        let multipliers = fit.diagnostics.multipliers.as_deref().unwrap_or_default();
        require!(multipliers.len() == self.case.constraints.len(), "multipliers {multipliers:?}");
        for (k, (form, &multiplier)) in self.case.constraints.iter().zip(multipliers).enumerate() {
            let value = dot(&form.coefficients, &weights);
            let size = |j: usize| self.reach(j, weights[j]);
            let terms = form.coefficients.iter().enumerate().map(|(j, a)| a.abs() * size(j));
            let slack = TOLERANCE * terms.sum::<f64>();
            let (below, above) = (form.lower - value, value - form.upper);
            require!(below.max(above) <= slack, "constraint {k} is off by {:e}", below.max(above));
            let tight =
                multiplier == 0.0 || (if multiplier > 0.0 { above } else { below }) >= -slack;
            require!(tight, "constraint {k} is slack, with multiplier {multiplier:e}");
        }
        Ok(())
    }

    /// Checks what a fit says of itself, optimal or not.
    pub fn check_diagnostics(&self, fit: &Fit) -> Result<(), String> {
        let said = &fit.diagnostics;
        let proper = fit.weights.iter().all(|(_, weight)| weight.is_finite() && *weight != 0.0);
        require!(proper && fit.weights.is_sorted_by(|a, b| a.0 < b.0), "weights {:?}", fit.weights);
        require!(said.nonzero == fit.weights.len(), "nonzero is {}", said.nonzero);
        let proper = fit.intercept.is_finite() && (self.case.intercept || fit.intercept == 0.0);
        require!(proper, "the intercept is {}", fit.intercept);
        let (loss, rounding) = self.loss(&self.evaluate(fit));
        let (null, null_rounding) = self.loss(&self.null());
        let objective = self.scale * (loss + fit.lambda * self.penalty(fit));
        let slack = 1e-9 * objective.abs() + self.scale * (rounding + null_rounding);
        let close = (said.objective - objective).abs() <= slack;
        require!(close, "the objective is {objective:e}, not {:e}", said.objective);
        if null > 1e3 * null_rounding {
            let (explained, said) = (1.0 - loss / null, said.deviance_explained);
            let slack = (1e-9 + (rounding + null_rounding) / null) * (1.0 + loss / null);
            let close = said.is_some_and(|said| (said - explained).abs() <= slack);
            require!(close, "deviance_explained is {explained}, not {said:?}");
        }
        let proper = said.duality_gap.is_none_or(|gap| gap.is_finite() && gap >= 0.0);
        require!(proper, "the duality gap is {:?}", said.duality_gap);
        require!(said.kkt_violation.is_finite(), "kkt_violation is {}", said.kkt_violation);
        Ok(())
    }

    /// The largest violation of a fit that is optimal and says so, or else its fault.
    pub fn check(&self, fit: &Fit) -> Result<f64, String> {
        require!(fit.diagnostics.converged, "it is not marked converged");
        self.check_feasible(fit)?;
        let weights = self.case.weights_of(fit);
        let negligible = |j: usize, violation: f64| {
            let gain = |w: f64| violation * self.score_spread * self.spreads[j] * self.reach(j, w);
            weights.get(j).is_none_or(|&w| self.scale * gain(w) <= TOLERANCE * self.objective(fit))
        };
        let mut worst = 0.0_f64;
        for (j, violation) in self.violations(fit, &self.evaluate(fit)).into_iter().enumerate() {
            let excess = violation.size - TOLERANCE - violation.other_rounding;
            let small = excess <= LARGE_VIOLATION || negligible(j, excess);
            let said = fit.diagnostics.kkt_violation;
            require!(
                excess <= violation.loss_rounding && small,
                "coordinate {j} violates by {:.1e} (rounding excuses {:.1e}; it says {said:.1e})",
                violation.size,
                violation.loss_rounding + violation.other_rounding
            );
            worst = worst.max(violation.size);
        }
        self.check_diagnostics(fit)?;
        Ok(worst)
    }

    /// [`Self::check`] for every fit, at the lambdas that were asked for.
    pub fn check_path(&self, path: &Path) -> Result<f64, String> {
        let lambdas: Vec<f64> = path.fits.iter().map(|fit| fit.lambda).collect();
        let as_asked = match &self.case.lambdas {
            Some(asked) => *asked == lambdas,
            None => lambdas.len() == self.case.n_lambdas.unwrap_or(100),
        };
        require!(as_asked, "the lambdas are {lambdas:?}");
        path.fits.iter().enumerate().try_fold(0.0, |worst, (point, fit)| {
            let (lambda, solver) = (fit.lambda, fit.diagnostics.solver.name());
            let place = |fault| format!("point {point} (lambda {lambda:.3e}, {solver}): {fault}");
            Ok(self.check(fit).map_err(place)?.max(worst))
        })
    }
}

impl Evaluation {
    fn scores(&self) -> Vec<f64> {
        self.losses.iter().map(|loss| loss.score).collect()
    }
}
