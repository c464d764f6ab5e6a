//! Response families: the only module that knows one from another.

use crate::Result;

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

impl Family {
    /// The mean response at the linear predictor `link`.
    pub fn mean(self, _link: f64) -> f64 {
        todo!()
    }

    /// Refuses a response outside the family's range, naming its row.
    pub fn check_response(self, _y: &[f64]) -> Result<()> {
        todo!()
    }

    /// The weighted sum of unit deviances.
    pub fn deviance(self, _y: &[f64], _link: &[f64], _weights: Option<&[f64]>) -> f64 {
        todo!()
    }
}
