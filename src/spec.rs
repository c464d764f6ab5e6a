//! What to solve, free of any convention's names.

use crate::family::Family;

/// The objective and how to minimise it:
/// `loss + λ·Σ factor·(l1_ratio·|w| + (1 − l1_ratio)·ridge·w²)`.
#[derive(Clone, Debug)]
pub struct Spec {
    /// The response family, which defines the deviance D.
    pub family: Family,
    /// The L1 share of the penalty, from 0 to 1.
    pub l1_ratio: f64,
    /// How D enters the objective.
    pub loss_scale: LossScale,
    /// The multiplier of the squared weights.
    pub ridge_scale: RidgeScale,
    /// Whether to fit an unpenalised intercept.
    pub intercept: bool,
    /// Whether to penalise each weight in units of its column's standard deviation.
    pub standardize: bool,
    /// A non-negative multiplier of each feature's penalty. `None` is 1 for all.
    pub penalty_factors: Option<Vec<f64>>,
    /// Whether to rescale the factors to sum to the number of features.
    pub rescale_factors: bool,
    /// A lower bound on each weight; negative infinity is no bound.
    pub lower: Option<Vec<f64>>,
    /// An upper bound on each weight; infinity is no bound.
    pub upper: Option<Vec<f64>>,
    /// Bounds on linear forms of the weights.
    pub constraints: Vec<Constraint>,
    /// The method.
    pub solver: Solver,
    /// The largest `kkt_violation` that counts as converged.
    pub tolerance: f64,
    /// A cap on iterations at each lambda. With one, an uncertified answer is not an error.
    pub max_iterations: Option<usize>,
    /// The step size of [`Solver::Subgradient`]. `None` picks a safe one.
    pub learning_rate: Option<f64>,
}

impl Default for Spec {
    /// A standardised gaussian fit with an intercept, whose path does not depend on units.
    fn default() -> Self {
        Self {
            family: Family::Gaussian,
            l1_ratio: 0.5,
            loss_scale: LossScale::HalfMean,
            ridge_scale: RidgeScale::HalfOverSpread,
            intercept: true,
            standardize: true,
            penalty_factors: None,
            rescale_factors: true,
            lower: None,
            upper: None,
            constraints: Vec::new(),
            solver: Solver::Auto,
            tolerance: 1e-9,
            max_iterations: None,
            learning_rate: None,
        }
    }
}

/// How the deviance D enters the objective, where S is the sum of the sample weights.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LossScale {
    /// D.
    Sum,
    /// D / S.
    Mean,
    /// D / (2S).
    HalfMean,
}

/// The multiplier of the squared weights in the penalty.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RidgeScale {
    /// 1.
    Whole,
    /// 1 / 2.
    Half,
    /// 1 / (2·s), where s is the spread of a gaussian response and 1 for other families.
    HalfOverSpread,
}

/// `lower ≤ Σ coefficient·weight ≤ upper`.
#[derive(Clone, Debug)]
pub struct Constraint {
    /// Pairs of a feature and its nonzero coefficient, in ascending order of feature.
    pub coefficients: Vec<(usize, f64)>,
    /// Negative infinity is no bound.
    pub lower: f64,
    /// Infinity is no bound.
    pub upper: f64,
}

/// A method of solving.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize, utoipa::ToSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Solver {
    /// The fastest exact method for the problem, with Clarabel as the fallback.
    Auto,
    /// A warm-started active-set method.
    ActiveSet,
    /// Clarabel's interior-point method, polished to exact zeros.
    Clarabel,
    /// The closed form, for a gaussian fit with no L1 term, bounds or constraints.
    Ridge,
    /// Fixed subgradient steps from zero. It is not exact.
    Subgradient,
}

impl Solver {
    /// The name that requests and replies use.
    pub fn name(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::ActiveSet => "active_set",
            Self::Clarabel => "clarabel",
            Self::Ridge => "ridge",
            Self::Subgradient => "subgradient",
        }
    }
}

/// The lambdas of a path.
#[derive(Clone, Debug)]
pub enum Grid {
    /// These finite, non-negative values, answered in this order.
    Given(Vec<f64>),
    /// A geometric fall from the smallest lambda at which every penalised weight is 0.
    Automatic {
        /// How many lambdas.
        count: usize,
        /// The last over the first. `None` chooses by the data's shape.
        min_ratio: Option<f64>,
    },
}
