//! The textbook formulas of each family, for one row.

use super::{Case, Family};

/// The unit deviance at a linear predictor, and the derivatives of half of it.
pub struct Loss {
    pub deviance: f64,
    /// Minus the first derivative: (y − μ)·μ′/V(μ).
    pub score: f64,
    /// The second derivative.
    pub curvature: f64,
    /// The size of the two terms whose difference is the score.
    pub score_terms: f64,
    /// The size of the terms whose sum is the deviance.
    pub deviance_terms: f64,
}

/// `factor·value`, where 0 times an infinity is 0.
fn times(factor: f64, value: f64) -> f64 {
    if factor == 0.0 { 0.0 } else { factor * value }
}

fn softplus(link: f64) -> f64 {
    link.max(0.0) + (-link.abs()).exp().ln_1p()
}

impl Loss {
    pub fn at(case: &Case, y: f64, link: f64) -> Self {
        let from = |terms: [f64; 3], observed: f64, expected: f64, curvature| Self {
            deviance: 2.0 * terms.iter().sum::<f64>(),
            score: observed - expected,
            curvature,
            score_terms: observed.abs() + expected.abs(),
            deviance_terms: 2.0 * terms.iter().map(|term| term.abs()).sum::<f64>(),
        };
        match case.family {
            Family::Gaussian => from([(y - link).powi(2) / 2.0, 0.0, 0.0], y, link, 1.0),
            Family::Binomial => {
                let (yes, no) = (1.0 / (1.0 + (-link).exp()), 1.0 / (1.0 + link.exp()));
                let entropy = times(y, y.ln()) + times(1.0 - y, (1.0 - y).ln());
                let terms = [y * softplus(-link), (1.0 - y) * softplus(link), entropy];
                from(terms, y, yes, yes * no)
            }
            Family::Poisson => {
                let mean = link.exp();
                from([times(y, y.ln() - 1.0), -y * link, mean], y, mean, mean)
            }
            Family::Gamma => {
                let ratio = y * (-link).exp();
                from([link, -y.ln() - 1.0, ratio], ratio, 1.0, ratio)
            }
            Family::Tweedie => {
                let power = case.tweedie_power.expect("a tweedie case has a power");
                let (a, b) = (1.0 - power, 2.0 - power);
                let (observed, expected) = (times(y, (a * link).exp()), (b * link).exp());
                let terms = [y.powf(b) / (a * b), -observed / a, expected / b];
                from(terms, observed, expected, b * expected - a * observed)
            }
        }
    }
}
