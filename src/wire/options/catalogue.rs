//! Every option: its meaning, its shape, and the routes and data that it applies to.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::per_feature::{ConstraintShape, LOWER, LinearForm, PerFeature, UPPER, Values};
use super::scope::{
    BATCH, CV, FIT, GRIDS, MATRIX, MOMENTS, PREDICT, ROWS, SOLVES, SUMS, Scope, TABLE,
};
use super::shapes::Number::{Between, Fraction, NonNegative, Positive};
use super::shapes::{ByName, Flag, List, Mark, Name, PerRow, Shape, Whole, choice, document};
use crate::Result;
use crate::fit::cv::{Metric, Select};
use crate::model::{self, FamilyName, Model, Scale, UnseenLevels};
use crate::spec::Solver;
use crate::wire::convention::Convention;
use crate::wire::moments::{self, MomentsReply};

/// The most lambdas on a grid.
const MAX_LAMBDAS: usize = 10_000;
/// The most folds, given or drawn.
pub const MAX_FOLDS: usize = 10_000;
const MAX_L1_RATIOS: usize = 100;
const MAX_CONSTRAINTS: usize = 10_000;
const MAX_KEY_COLUMNS: usize = 16;
const NO_LIMIT: usize = usize::MAX;

const NUMBERS: PerRow = PerRow(&["number"]);
const LABELS: PerRow = PerRow(&["number", "string"]);
const NAMES: List<Name> = List(Name, NO_LIMIT);

/// What is known of an option, apart from its type.
pub struct Entry {
    /// The name of the field or query parameter.
    pub name: &'static str,
    /// The lines of its description.
    pub description: &'static [&'static str],
    /// Where it applies.
    pub scope: Scope,
    /// Its JSON Schema.
    pub schema: fn() -> Value,
    /// The JSON that its text in a query string stands for.
    pub spelt: fn(&str) -> Value,
    /// Reads and stores it.
    pub store: fn(&mut Options, Value) -> Result<()>,
}

/// Declares each option once, as a field of [`Options`] and an entry of [`CATALOGUE`].
macro_rules! options {
    ($($(#[doc = $doc:literal])+ $name:ident: $type:ty = $shape:expr, $scope:expr;)+) => {
        /// A request's options, each checked on its own.
        #[derive(Debug, Default)]
        pub struct Options {
            $($(#[doc = $doc])+ pub $name: Option<$type>,)+
        }

        /// Every option.
        pub static CATALOGUE: &[Entry] = &[$(Entry {
            name: stringify!($name),
            description: &[$($doc),+],
            scope: $scope,
            schema: || $shape.schema(),
            spelt: |text| $shape.spelt(text),
            store: |options, value| $shape.read(value).map(|read| options.$name = Some(read)),
        }),+];
    };
}

options! {
    /// The names of the columns of `x`. Without them they are `x0`, `x1` and so on.
    feature_names: Vec<String> = NAMES, SOLVES | PREDICT | MOMENTS | MATRIX;
    /// Whole replies of `/moments`, in any order, in place of rows. Gaussian only.
    moments: Vec<MomentsReply> = List(document::<MomentsReply>(moments::FORMAT_VERSION), NO_LIMIT), SOLVES | MOMENTS | SUMS;
    /// The column to predict.
    target: String = Name, SOLVES | MOMENTS | TABLE;
    /// The columns to use, in this order. By default, all that have no other role.
    features: Vec<String> = NAMES, SOLVES | MOMENTS | TABLE;
    /// The columns to leave out.
    exclude: Vec<String> = NAMES, SOLVES | MOMENTS | TABLE;
    /// The columns that are categories, although they hold numbers or are nearly all distinct.
    categorical: Vec<String> = NAMES, SOLVES | TABLE;
    /// For each column named, the level that gets no indicator.
    reference_levels: Vec<(String, String)> = ByName(Name), SOLVES | TABLE;
    /// What to do with missing cells. The default is `error`; `/predict` follows its model.
    missing: Missing = choice::<Missing>(), SOLVES | PREDICT | MOMENTS | TABLE;
    /// What stands between the cells of a CSV file, if the file leaves it in doubt.
    delimiter: u8 = Mark(&[(b',', "comma"), (b';', "semicolon"), (b'\t', "tab"), (b'|', "pipe")]),
        SOLVES | PREDICT | MOMENTS | TABLE;
    /// The decimal mark of a CSV file, if the file leaves it in doubt.
    decimal: u8 = Mark(&[(b'.', "point"), (b',', "comma")]), SOLVES | PREDICT | MOMENTS | TABLE;

    /// A weight of 0 or more for each row, or the column that holds them.
    sample_weights: String = NUMBERS, SOLVES | MOMENTS | ROWS;
    /// A known term of each row's linear predictor, or the column that holds them.
    offset: String = NUMBERS, SOLVES | PREDICT | MOMENTS | ROWS;
    /// Each row's exposure, whose logarithm is the offset, or the column that holds them.
    /// It must be above 0, except on a row whose sample weight is 0.
    exposure: String = NUMBERS, SOLVES | PREDICT | MOMENTS | ROWS;
    /// Each row's fold, or the column that holds them.
    fold_ids: String = LABELS, CV | MOMENTS | ROWS;
    /// Each row's group, or the column that holds them. Shuffled folds keep a group together.
    groups: String = LABELS, CV | ROWS;

    /// The response family. The default is `gaussian`.
    family: FamilyName = choice::<FamilyName>(), SOLVES;
    /// The variance power of `tweedie`. The default is 1.5.
    tweedie_power: f64 = Between(1.0, 2.0), SOLVES;
    /// Whose objective and defaults to use. Without it and without `alpha`: `glmnet`'s, with an
    /// `l1_ratio` of 0.5.
    convention: Convention = choice::<Convention>(), SOLVES;
    /// The strength of the penalty. `/fit` needs it.
    lambda: f64 = NonNegative, FIT;
    /// The L1 share of the penalty: 1 is lasso and 0 is ridge. The default is 0.5, or 1 when
    /// `glmnet` is named.
    l1_ratio: f64 = Between(0.0, 1.0), SOLVES;
    /// Under `qp`, the ridge share. Under `mse` and `glmnet`, the L1 share. Under `sklearn`, lambda.
    /// Without `convention` it selects `qp` for a gaussian `x` on `/fit` or `/path`, and is refused
    /// elsewhere.
    alpha: f64 = NonNegative, SOLVES;
    /// Whether to fit an unpenalised intercept. The default is true, but false under `qp` and `mse`.
    intercept: bool = Flag, SOLVES;
    /// Whether to penalise each weight in units of its column's standard deviation. The default is
    /// true under `glmnet` only.
    standardize: bool = Flag, SOLVES;
    /// A multiplier of each feature's penalty: one for all, an array, or an object by the name of a
    /// feature or column. The default is 1.
    penalty_factors: Values = PerFeature(NonNegative), SOLVES;
    /// The least value of each weight: one for all, an array, or an object by name. Null is none.
    lower: Values = PerFeature(LOWER), SOLVES;
    /// The greatest value of each weight: one for all, an array, or an object by name. Null is none.
    upper: Values = PerFeature(UPPER), SOLVES;
    /// Bounds on linear forms of the weights.
    constraints: Vec<LinearForm> = List(ConstraintShape, MAX_CONSTRAINTS), SOLVES;

    /// The method. The default is `auto`.
    solver: Solver = choice::<Solver>(), SOLVES;
    /// The largest `kkt_violation` that counts as converged. The default is 1e-9.
    tolerance: f64 = Positive, SOLVES;
    /// A cap on iterations at each lambda. With one, an answer may come back not converged.
    max_iterations: usize = Whole(1, NO_LIMIT), SOLVES;
    /// The step size of `subgradient`. By default a safe one is chosen.
    learning_rate: f64 = Positive, SOLVES;
    /// A deadline in milliseconds. It can only shorten the server's.
    timeout_ms: usize = Whole(1, NO_LIMIT), SOLVES | PREDICT | MOMENTS;
    /// Whether to return `nonzero` in place of each dense `weights`. The default is false.
    sparse_weights: bool = Flag, SOLVES;

    /// The lambdas to solve at, answered in this order.
    lambdas: Vec<f64> = List(NonNegative, MAX_LAMBDAS), GRIDS;
    /// How many lambdas the automatic grid has. The default is 100.
    n_lambdas: usize = Whole(1, MAX_LAMBDAS), GRIDS;
    /// The automatic grid's last lambda over its first. The default is 1e-4 with more rows than
    /// features, and else 1e-2.
    lambda_min_ratio: f64 = Fraction, GRIDS;

    /// How many folds. The default is 10, or as many as the rows allow.
    folds: usize = Whole(2, MAX_FOLDS), CV;
    /// The seed of shuffled folds. The default is 0.
    seed: usize = Whole(0, NO_LIMIT), CV | ROWS;
    /// How rows fall into folds. The default is `shuffled`.
    fold_strategy: FoldStrategy = choice::<FoldStrategy>(), CV | ROWS;
    /// Several L1 shares to choose among, in place of `l1_ratio`.
    l1_ratios: Vec<f64> = List(Between(0.0, 1.0), MAX_L1_RATIOS), CV;
    /// How held-out rows are scored. The default is `deviance`.
    metric: Metric = choice::<Metric>(), CV;
    /// Which lambda is chosen. The default is `min`.
    select: Select = choice::<Select>(), CV;

    /// The `model` of an earlier reply.
    model: Model = document::<Model>(model::FORMAT_VERSION), PREDICT;
    /// The scale of the predictions. The default is `response`.
    scale: Scale = choice::<Scale>(), PREDICT;
    /// What to do with a level that the model was not fitted to. The default is `error`.
    unseen_levels: UnseenLevels = choice::<UnseenLevels>(), PREDICT | TABLE;

    /// The columns whose values, taken together, name each row's group.
    group_by: Vec<String> = List(Name, MAX_KEY_COLUMNS), BATCH;
    /// The job to run on each group. The default is `fit`.
    task: Task = choice::<Task>(), BATCH;
}

/// What to do with missing cells.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Missing {
    /// Refuse the request.
    Error,
    /// Leave out each row that has one.
    Drop,
    /// Use the training rows' mean for a number, and a level of its own for text.
    Impute,
}

/// How rows fall into folds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum FoldStrategy {
    /// At random.
    Shuffled,
    /// In blocks of consecutive rows, each scored by a fit to those before it.
    Forward,
}

/// The job that `/batch` runs on each group.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Task {
    /// As `/fit`.
    Fit,
    /// As `/cv`.
    Cv,
}
