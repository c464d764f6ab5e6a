//! The four ways of writing the objective, and what `alpha` means in each.

use serde::{Deserialize, Serialize};

use super::Route;
use super::options::{Number, Options, Shape, forbid, within};
use crate::model::FamilyName;
use crate::spec::{LossScale, RidgeScale, Spec};
use crate::{Error, Result};

const MEANINGS_OF_ALPHA: &str = "`alpha` is 1 − l1_ratio under `qp` (1 is ridge), l1_ratio under \
    `mse` and `glmnet` (1 is lasso), and lambda under `sklearn`";

/// Whose objective and defaults to use.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Convention {
    /// The summed deviance, as a quadratic programme states it.
    Qp,
    /// The mean deviance.
    Mse,
    /// As R's glmnet.
    Glmnet,
    /// As scikit-learn.
    Sklearn,
}

/// The penalty, free of the name `alpha`.
pub struct Penalty {
    /// The convention that was named or is implied.
    pub convention: Convention,
    /// The strength, if the request gives one.
    pub lambda: Option<f64>,
    /// The L1 share.
    pub l1_ratio: f64,
}

impl Convention {
    /// The objective, where D is the deviance, S the total weight and s_y the response's spread.
    pub fn formula(self) -> &'static str {
        match self {
            Self::Qp => "D + lambda*(l1_ratio*|w|_1 + (1-l1_ratio)*|w|_2^2)",
            Self::Mse => "D/S + lambda*(l1_ratio*|w|_1 + (1-l1_ratio)*|w|_2^2)",
            Self::Glmnet => "D/(2*S) + lambda*(l1_ratio*|w|_1 + (1-l1_ratio)*|w|_2^2/(2*s_y))",
            Self::Sklearn => "D/(2*S) + lambda*(l1_ratio*|w|_1 + (1-l1_ratio)*|w|_2^2/2)",
        }
    }

    /// The convention's scales and defaults.
    pub fn spec(self) -> Spec {
        let (loss_scale, ridge_scale) = match self {
            Self::Qp => (LossScale::Sum, RidgeScale::Whole),
            Self::Mse => (LossScale::Mean, RidgeScale::Whole),
            Self::Glmnet => (LossScale::HalfMean, RidgeScale::HalfOverSpread),
            Self::Sklearn => (LossScale::HalfMean, RidgeScale::Half),
        };
        Spec {
            loss_scale,
            ridge_scale,
            intercept: matches!(self, Self::Glmnet | Self::Sklearn),
            standardize: self == Self::Glmnet,
            rescale_factors: self == Self::Glmnet,
            ..Spec::default()
        }
    }
}

impl Penalty {
    /// Works out the convention, and gives `alpha` its meaning there.
    pub fn of(options: &Options, task: Route, has_matrix: bool) -> Result<Self> {
        let (mut lambda, mut l1_ratio) = (options.lambda, options.l1_ratio);
        let refuse = |cause: &str| Error::option("alpha", format!("{cause}: {MEANINGS_OF_ALPHA}"));
        let is_own_qp = has_matrix
            && matches!(task, Route::Fit | Route::Path)
            && options.family.is_none_or(|family| family == FamilyName::Gaussian);
        let convention = match (options.convention, options.alpha) {
            (Some(named), _) => named,
            (None, None) => Convention::Glmnet,
            (None, Some(_)) if is_own_qp => Convention::Qp,
            (None, Some(_)) => {
                return Err(refuse(
                    "`alpha` is ambiguous here; name a `convention`, or use `lambda` and `l1_ratio`",
                ));
            }
        };
        match (options.alpha, convention) {
            (None, _) => {}
            (Some(_), Convention::Sklearn) if task != Route::Fit => {
                return Err(refuse("a sweep takes `lambdas`, not the `alpha` of `sklearn`"));
            }
            (Some(_), Convention::Sklearn) if lambda.is_some() => {
                return Err(refuse("`alpha` and `lambda` are one value here, so give only one"));
            }
            (Some(alpha), Convention::Sklearn) => lambda = Some(alpha),
            (Some(_), _) if l1_ratio.is_some() || options.l1_ratios.is_some() => {
                return Err(refuse(
                    "`alpha` and `l1_ratio` both set the mix here, so give only one, or name the \
                     `convention` that you mean",
                ));
            }
            (Some(alpha), _) => {
                let share = Number::Between(0.0, 1.0).read(alpha.into());
                let share = share.map_err(|error| refuse(&within("`alpha`", error).detail))?;
                l1_ratio = Some(if convention == Convention::Qp { 1.0 - share } else { share });
            }
        }
        let has_both = l1_ratio.is_some() && options.l1_ratios.is_some();
        forbid("l1_ratio", has_both, "and `l1_ratios` both set the mix, so give only one")?;
        let default = if options.convention == Some(Convention::Glmnet) { 1.0 } else { 0.5 };
        Ok(Self { convention, lambda, l1_ratio: l1_ratio.unwrap_or(default) })
    }
}
