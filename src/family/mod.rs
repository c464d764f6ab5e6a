//! Response families: the only module that knows one from another.

mod elementary;

use elementary::{exp, ln};

use crate::data::kernels::{dot, vectorized};
use crate::{Code, Error, Result};

/// How the response depends on the linear predictor.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Family {
    /// Least squares.
    Gaussian,
    /// The logit link, for a response from 0 to 1.
    Binomial,
    /// The log link, for counts.
    Poisson,
    /// The log link, for positive amounts.
    Gamma,
    /// The log link, with a variance of the mean to this power, from 1 to 2.
    Tweedie(f64),
}

/// For each row, half the unit deviance and its two derivatives in the linear predictor.
pub(crate) struct Expansion {
    pub loss: Vec<f64>,
    pub slope: Vec<f64>,
    pub curvature: Vec<f64>,
}

impl Family {
    /// Whether the loss is a quadratic, so that one Newton step minimises it.
    pub fn is_quadratic(self) -> bool {
        self == Self::Gaussian
    }

    /// The power of the mean that gives the variance, if the link is the log.
    fn power(self) -> Option<f64> {
        match self {
            Self::Gaussian | Self::Binomial => None,
            Self::Poisson => Some(1.0),
            Self::Gamma => Some(2.0),
            Self::Tweedie(power) => Some(power),
        }
    }

    /// The mean response at the linear predictor `link`.
    pub fn mean(self, link: f64) -> f64 {
        match self {
            Self::Gaussian => link,
            Self::Binomial => 1.0 / (1.0 + (-link).exp()),
            _ => link.exp(),
        }
    }

    /// Refuses a response outside the family's range, naming its row. Rows of weight 0 do not count.
    pub fn check_response(self, y: &[f64], weights: Option<&[f64]>) -> Result<()> {
        let (range, rule) = match self {
            Self::Gaussian => return Ok(()),
            Self::Binomial => (0.0..=1.0, "a binomial response must be from 0 to 1"),
            Self::Poisson => (0.0..=f64::MAX, "a poisson response must not be negative"),
            Self::Gamma => (f64::MIN_POSITIVE..=f64::MAX, "a gamma response must be positive"),
            Self::Tweedie(2.0) => {
                (f64::MIN_POSITIVE..=f64::MAX, "a tweedie response must be positive at power 2")
            }
            Self::Tweedie(_) => (0.0..=f64::MAX, "a tweedie response must not be negative"),
        };
        let counts = |row: usize| weights.is_none_or(|weights| weights[row] > 0.0);
        match (0..y.len()).find(|&row| !range.contains(&y[row]) && counts(row)) {
            None => Ok(()),
            Some(row) => Err(Error::data(format!("{rule}, but one is {:?}", y[row]))
                .in_field("y")
                .at_row(row)),
        }
    }

    /// The weighted sum of unit deviances.
    pub fn deviance(self, y: &[f64], link: &[f64], weights: Option<&[f64]>) -> f64 {
        let mut loss = self.expand(y, link).loss;
        let Some(weights) = weights else { return 2.0 * loss.iter().sum::<f64>() };
        // A row of weight 0 may hold anything, and its loss may be infinite.
        loss.iter_mut()
            .zip(weights)
            .filter(|(_, weight)| **weight == 0.0)
            .for_each(|(loss, _)| *loss = 0.0);
        2.0 * dot(&loss, weights)
    }

    pub(crate) fn expand(self, y: &[f64], link: &[f64]) -> Expansion {
        let [mut loss, mut slope, mut curvature] = [(); 3].map(|()| vec![0.0; y.len()]);
        let results = loss.iter_mut().zip(&mut slope).zip(&mut curvature);
        let rows = y.iter().zip(link).zip(results).map(|((&y, &link), places)| (y, link, places));
        self.expand_each(y, rows, |((loss, slope), curvature), at| {
            [*loss, *slope, *curvature] = at
        });
        Expansion { loss, slope, curvature }
    }

    /// For each of `rows`, which holds a response from `y`, a linear predictor and a place, calls
    /// `store` with that place and the three numbers of an [`Expansion`]. What `store` ignores is
    /// never computed.
    #[inline(always)]
    pub(crate) fn expand_each<P>(
        self,
        y: &[f64],
        rows: impl Iterator<Item = (f64, f64, P)>,
        store: impl Fn(P, [f64; 3]),
    ) {
        let has_proportions = || {
            vectorized(
                #[inline(always)]
                || y.iter().fold(false, |any, &y| any | (y * (1.0 - y) > 0.0)),
            )
        };
        match (self, self.power()) {
            (Self::Gaussian, _) => expand_rows(rows, store, gaussian),
            (_, None) if has_proportions() => expand_rows(rows, store, proportion),
            (_, None) => expand_rows(rows, store, binomial),
            (_, Some(1.0)) => expand_rows(rows, store, poisson),
            (_, Some(2.0)) => expand_rows(rows, store, gamma),
            (_, Some(power)) => expand_rows(
                rows,
                store,
                #[inline(always)]
                |y, link| tweedie(power, y, link),
            ),
        }
    }

    /// The intercept of the model with no features, for a family that is not quadratic.
    pub(crate) fn null_intercept(self, y: &[f64], offset: &[f64], shares: &[f64]) -> Result<f64> {
        if self.recedes(y, &vec![-1.0; y.len()], 0.0) || self.recedes(y, &vec![1.0; y.len()], 0.0) {
            let detail = format!(
                "every response is {}, so the intercept has no finite optimum: the data needs rows with another outcome",
                y[0]
            );
            return Err(Error::new(Code::Unbounded, detail).in_field("y"));
        }
        let mean = dot(y, shares);
        let plain = if self == Self::Binomial { (mean / (1.0 - mean)).ln() } else { mean.ln() };
        // The answer is between those for the largest offset on every row and the smallest,
        // widened by their spread, which reweights the rows. Newton steps stay in that bracket.
        let (least, most) =
            offset.iter().fold((f64::MAX, f64::MIN), |(a, b), &o| (a.min(o), b.max(o)));
        let (mut low, mut high) = (plain - 2.0 * most + least, plain - 2.0 * least + most);
        let mut intercept = plain - dot(offset, shares).clamp(least, most);
        for _ in 0..200 {
            if high - low <= 0.0 {
                break;
            }
            let link: Vec<f64> = offset.iter().map(|offset| offset + intercept).collect();
            let expansion = self.expand(y, &link);
            let slope = dot(&expansion.slope, shares);
            let step = -slope / dot(&expansion.curvature, shares);
            *(if slope < 0.0 { &mut low } else { &mut high }) = intercept;
            if step.abs() < 1e-8 {
                return Ok(intercept + step);
            }
            let trusted = step.abs() < 0.9 && (low..high).contains(&(intercept + step));
            intercept = if trusted { intercept + step } else { low.midpoint(high) };
        }
        Ok(intercept)
    }

    /// The way in which a row's linear predictor can go on for ever with its loss falling, or 0.
    pub(crate) fn gaining_sign(self, y: f64) -> f64 {
        match (self, y) {
            (Self::Gaussian, _) => 0.0,
            (_, 0.0) => -1.0,
            (Self::Binomial, 1.0) => 1.0,
            _ => 0.0,
        }
    }

    /// Whether no row's loss ever rises along `change` in the linear predictor, so that the loss
    /// has no minimum. Changes within `slack` of the largest count as none.
    pub(crate) fn recedes(self, y: &[f64], change: &[f64], slack: f64) -> bool {
        let largest = change.iter().fold(0.0, |largest: f64, change| largest.max(change.abs()));
        let gains = |(&y, &change): (&f64, &f64)| {
            change.abs() <= slack * largest || change * self.gaining_sign(y) > 0.0
        };
        largest > 0.0 && y.iter().zip(change).all(gains)
    }

    /// The error for a loss that [recedes](Self::recedes).
    pub(crate) fn unbounded(self) -> Error {
        let cause = match self {
            Self::Binomial => "separate the classes, wholly or in part",
            _ => "separate some rows whose response is 0 from the rest",
        };
        let remedy = "use a positive lambda and positive penalty factors, or bound the weights";
        Error::new(
            Code::Unbounded,
            format!("there is no finite optimum, because unpenalised features {cause}: {remedy}"),
        )
    }
}

#[inline(always)]
fn expand_rows<P>(
    rows: impl Iterator<Item = (f64, f64, P)>,
    store: impl Fn(P, [f64; 3]),
    unit: impl Fn(f64, f64) -> [f64; 3],
) {
    vectorized(
        #[inline(always)]
        || {
            for (y, link, place) in rows {
                store(place, unit(y, link));
            }
        },
    );
}

#[inline(always)]
fn gaussian(y: f64, link: f64) -> [f64; 3] {
    [0.5 * (link - y) * (link - y), link - y, 1.0]
}

/// Works from the less likely class, whose probability keeps its digits however small it is.
#[inline(always)]
fn binomial(y: f64, link: f64) -> [f64; 3] {
    let odds = exp(-link.abs());
    let total = 1.0 + odds;
    let likely = 1.0 / total;
    let unlikely = odds * likely;
    let (surprise, sign) = if link < 0.0 { (y, 1.0) } else { (1.0 - y, -1.0) };
    let ln_total = ln(total) + (odds - (total - 1.0)) * likely;
    [ln_total + surprise * link.abs(), sign * (unlikely - surprise), likely * unlikely]
}

/// A proportion cannot be predicted perfectly, and the deviance does not count that.
#[inline(always)]
fn proportion(y: f64, link: f64) -> [f64; 3] {
    let [loss, slope, curvature] = binomial(y, link);
    [loss + (y * ln(y) + (1.0 - y) * ln(1.0 - y)), slope, curvature]
}

#[inline(always)]
fn poisson(y: f64, link: f64) -> [f64; 3] {
    let mean = exp(link);
    [y * (ln(y) - link) + (mean - y), mean - y, mean]
}

#[inline(always)]
fn gamma(y: f64, link: f64) -> [f64; 3] {
    let ratio = y * exp(-link);
    [(ratio - 1.0) + (link - ln(y)), 1.0 - ratio, ratio]
}

#[inline(always)]
fn tweedie(power: f64, y: f64, link: f64) -> [f64; 3] {
    let (below, above) = (power - 1.0, 2.0 - power);
    let falling = if y > 0.0 { y * exp(-below * link) } else { 0.0 };
    let rising = exp(above * link);
    let perfect = y * exp(-below * ln(y));
    let loss = (falling - perfect) * below.recip() + (rising - perfect) * above.recip();
    [loss, rising - falling, above * rising + below * falling]
}
