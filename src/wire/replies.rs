//! The shapes of the replies of `/fit`, `/path` and `/cv`.

use std::time::Instant;

use serde::ser::SerializeSeq;
use serde::{Deserialize, Serialize, Serializer};
use utoipa::ToSchema;

use super::convention::Convention;
use super::json::Raw;
use super::options::{FoldStrategy, Missing};
use crate::data::encoding::{Encoding, Label};
use crate::fit::cv::{Curve, Metric, Select};
use crate::fit::{Diagnostics, Fit};
use crate::model::{FamilyName, Model};
use crate::spec::Solver;

/// The model at one lambda.
#[derive(Serialize, ToSchema)]
pub struct Point<'a> {
    /// A weight for each feature, in the caller's units. Absent under `sparse_weights`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Vec<f64>>, nullable = false)]
    weights: Option<Dense<'a>>,
    /// Under `sparse_weights`, the weights that are not 0.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    nonzero: Option<Nonzero<'a>>,
    /// The intercept, or 0 without one.
    intercept: f64,
    /// The strength of the penalty.
    lambda: f64,
    diagnostics: &'a Diagnostics,
}

impl<'a> Point<'a> {
    /// Shows a fit to this many `features`.
    pub fn new(fit: &'a Fit, features: usize, sparse: bool) -> Self {
        let pairs = &fit.weights[..];
        Self {
            weights: (!sparse).then_some(Dense(pairs, features)),
            nonzero: sparse.then_some(Nonzero { indices: pairs, values: pairs }),
            intercept: fit.intercept,
            lambda: fit.lambda,
            diagnostics: &fit.diagnostics,
        }
    }
}

/// Nonzero weights, written with the zeros between them up to a number of features.
struct Dense<'a>(&'a [(usize, f64)], usize);

impl Serialize for Dense<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        // A wide path is nearly all zeros, so they are copied in runs.
        static ZEROS: [[u8; 2]; 512] = [*b"0,"; 512];
        let zeros = |list: &mut S::SerializeSeq, mut count: usize| {
            while count > 0 {
                let run = count.min(ZEROS.len());
                list.serialize_element(&Raw(&ZEROS.as_flattened()[..2 * run - 1]))?;
                count -= run;
            }
            Ok(())
        };
        let (mut list, mut written) = (serializer.serialize_seq(None)?, 0);
        for (feature, weight) in self.0 {
            zeros(&mut list, feature - written)?;
            list.serialize_element(weight)?;
            written = feature + 1;
        }
        zeros(&mut list, self.1 - written)?;
        list.end()
    }
}

/// The weights that are not 0.
#[derive(Serialize, ToSchema)]
pub struct Nonzero<'a> {
    /// Their features, ascending and counted from 0.
    #[serde(serialize_with = "indices")]
    #[schema(value_type = Vec<usize>)]
    indices: &'a [(usize, f64)],
    /// The weights.
    #[serde(serialize_with = "values")]
    #[schema(value_type = Vec<f64>)]
    values: &'a [(usize, f64)],
}

fn indices<S: Serializer>(pairs: &[(usize, f64)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(pairs.iter().map(|(index, _)| index))
}

fn values<S: Serializer>(pairs: &[(usize, f64)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(pairs.iter().map(|(_, value)| value))
}

fn names<S: Serializer>(encoding: &Encoding, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(encoding.names())
}

/// Each row's label, from its code. With no labels, the code is its own label.
pub struct Labelled<'a> {
    /// One for each row.
    pub codes: &'a [u32],
    /// What the codes stand for.
    pub labels: Option<&'a [Label]>,
}

impl Serialize for Labelled<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.labels {
            Some(labels) => serializer.collect_seq(self.codes.iter().map(|&c| &labels[c as usize])),
            None => self.codes.serialize(serializer),
        }
    }
}

/// One model at one lambda.
#[derive(Serialize, ToSchema)]
pub struct FitReply<'a> {
    #[serde(flatten)]
    pub point: Point<'a>,
    /// The name of each feature, in the order of the weights.
    #[serde(serialize_with = "names")]
    #[schema(value_type = Vec<String>)]
    pub feature_names: &'a Encoding,
    pub model: Model,
    pub settings: Settings,
    /// What the caller should know about the data and the answer.
    pub warnings: &'a [String],
    pub timing: Timing,
}

/// The models along a grid of lambdas.
#[derive(Serialize, ToSchema)]
pub struct PathReply<'a> {
    /// One for each lambda, in the grid's order.
    pub points: Vec<Point<'a>>,
    /// The name of each feature, in the order of the weights.
    #[serde(serialize_with = "names")]
    #[schema(value_type = Vec<String>)]
    pub feature_names: &'a Encoding,
    pub settings: Settings,
    /// What the caller should know about the data and the answers.
    pub warnings: &'a [String],
    pub timing: Timing,
}

/// The held-out scores, and the model that they choose.
#[derive(Serialize, ToSchema)]
pub struct CvReply<'a> {
    /// One for each L1 share.
    pub curves: &'a [Curve],
    /// The chosen L1 share.
    pub l1_ratio: f64,
    /// The lambda with the best mean score.
    pub lambda_min: f64,
    /// The largest lambda within one standard error of the best.
    pub lambda_1se: f64,
    /// The fold of each row that was used, or its block under `forward`. With `moments`, the id of
    /// each fold.
    #[schema(value_type = Vec<Label>)]
    pub fold_ids: Labelled<'a>,
    pub fit: FitReply<'a>,
    pub settings: CvSettings,
    /// What the caller should know about the data and the choice.
    pub warnings: &'a [String],
    pub timing: Timing,
}

/// What was solved, with the defaults filled in.
#[derive(Serialize, ToSchema)]
pub struct Settings {
    pub convention: Convention,
    /// The objective: D is the deviance, S the total weight and s_y the spread of the response.
    pub formula: &'static str,
    pub family: FamilyName,
    /// The variance power of `tweedie`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub tweedie_power: Option<f64>,
    /// The L1 share.
    pub l1_ratio: f64,
    /// Whether an intercept was fitted.
    pub intercept: bool,
    /// Whether weights were penalised in units of their columns' standard deviations.
    pub standardize: bool,
    pub solver: Solver,
    /// The largest `kkt_violation` that counts as converged.
    pub tolerance: f64,
    /// The cap on iterations, if one was given.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub max_iterations: Option<usize>,
    /// The step size, if one was given.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub learning_rate: Option<f64>,
    pub missing: Missing,
    /// The number of rows that were used.
    pub rows: usize,
    /// The number of rows that were dropped for missing cells.
    pub rows_dropped: usize,
}

/// How the choice was made, with the defaults filled in.
#[derive(Serialize, ToSchema)]
pub struct CvSettings {
    /// The number of folds.
    pub folds: usize,
    /// Absent if the folds were given.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub fold_strategy: Option<FoldStrategy>,
    /// The seed of shuffled folds.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub seed: Option<u64>,
    pub metric: Metric,
    pub select: Select,
}

/// Where the time went.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Timing {
    /// Milliseconds from the body's bytes to checked data.
    decode_ms: f64,
    /// Milliseconds from there until the reply began to be written.
    solve_ms: f64,
}

/// Marks the start of a job and the end of its decoding.
#[derive(Clone, Copy)]
pub struct Stopwatch {
    start: Instant,
    decoded: Instant,
}

impl Stopwatch {
    /// Marks that a job which began at `start` now has its data.
    pub fn decoded(start: Instant) -> Self {
        Self { start, decoded: Instant::now() }
    }

    /// The timing of a job whose answer is ready now.
    pub fn solved(self) -> Timing {
        let millis = |time: std::time::Duration| time.as_nanos() as f64 / 1e6;
        Timing {
            decode_ms: millis(self.decoded - self.start),
            solve_ms: millis(self.decoded.elapsed()),
        }
    }
}
