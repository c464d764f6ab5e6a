//! Fitting: cross-validation runs paths, and a path solves and certifies one lambda after another.

mod block;
mod certificate;
pub mod cv;
mod grid;
mod lockstep;
mod newton;
mod path;
mod screen;
mod tracer;
mod trail;

pub use path::{path, prefers_moments};

use crate::data::{Dataset, Moments};
use crate::spec::Solver;

/// Told how many steps are done and how many there are.
pub type Progress<'a> = &'a (dyn Fn(usize, usize) + Sync);

/// The data of a fit.
#[derive(Clone, Copy)]
pub enum Source<'a> {
    /// The rows themselves.
    Rows(&'a Dataset),
    /// Their sums, which serve a gaussian fit.
    Moments(&'a Moments),
}

/// The model at one lambda.
#[derive(Clone, Debug)]
pub struct Fit {
    /// The strength of the penalty.
    pub lambda: f64,
    /// Pairs of a feature and its nonzero weight, in ascending order of feature.
    pub weights: Vec<(usize, f64)>,
    /// The intercept, or 0 without one.
    pub intercept: f64,
    /// How good the answer is, and how it was reached.
    pub diagnostics: Diagnostics,
}

/// How good an answer is, and how it was reached.
#[derive(Clone, Debug, serde::Serialize, utoipa::ToSchema)]
pub struct Diagnostics {
    /// Whether `kkt_violation` is within the tolerance, or within the rounding error of computing it.
    pub converged: bool,
    /// The solver that gave the answer.
    pub solver: Solver,
    /// That solver's iterations at this lambda.
    pub iterations: usize,
    /// The objective, in the request's convention.
    pub objective: f64,
    /// The largest distance of any coordinate from its optimality condition, free of units.
    pub kkt_violation: f64,
    /// A bound on how far `objective` is above the optimum. Absent if a feature has no penalty or bound.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub duality_gap: Option<f64>,
    /// The number of nonzero weights.
    pub nonzero: usize,
    /// The share of the null model's deviance that the model explains. Absent if that deviance is 0.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub deviance_explained: Option<f64>,
    /// Each constraint's multiplier: positive at its upper bound, negative at its lower, else 0.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub multipliers: Option<Vec<f64>>,
    /// Clarabel's own status, if it gave the answer.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub status: Option<String>,
    /// Clarabel's primal residual, before polishing.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub primal_residual: Option<f64>,
    /// Clarabel's dual residual, before polishing.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub dual_residual: Option<f64>,
}

/// The models along a grid.
#[derive(Clone, Debug)]
pub struct Path {
    /// One model for each lambda, in the grid's order.
    pub fits: Vec<Fit>,
    /// What the caller should know about the answers.
    pub warnings: Vec<String>,
    /// Whether [`Solver::Auto`] had to fall back on Clarabel.
    pub fell_back: bool,
}
