//! `/moments`: rows reduced to a document of sums, which stands in for them in a later fit.

mod merge;

pub use merge::merge;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::decode::Envelope;
use super::frame::Frame;
use super::options::{Missing, Options, forbid};
use super::replies::{Stopwatch, Timing};
use super::training::{self, Origin};
use super::{Answer, Job, json};
use crate::data::Moments;
use crate::data::encoding::Label;
use crate::data::names::quoted;
use crate::data::table::Cells;
use crate::model::Offset;
use crate::{Error, Result};

/// The version of the document that this build writes and reads.
pub const FORMAT_VERSION: u32 = 1;

/// All that least squares needs of some rows.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct MomentsReply {
    /// The version of this document's format: 1.
    format_version: u32,
    /// The features, in the order of the sums. The response comes after them.
    feature_names: Vec<String>,
    /// The column of the response, if a column held it.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    target: Option<String>,
    /// Present if an offset was taken from the response.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    offset: Option<Offset>,
    /// The sums of each fold, sorted by id, or of all rows without `fold_ids`.
    folds: Vec<FoldSums>,
    /// What the caller should know about how the data was read.
    #[serde(default)]
    warnings: Vec<String>,
    #[serde(default)]
    timing: Timing,
}

/// The sums of one fold, over the features and, last, the response less its offset.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct FoldSums {
    /// The fold's id, if `fold_ids` were given.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    id: Option<Label>,
    /// The number of rows.
    rows: usize,
    /// The sum of their sample weights.
    weight: f64,
    /// The weighted means, rounded.
    means: Vec<f64>,
    /// What rounding took from each mean. It matters when a mean dwarfs its spread.
    mean_remainders: Vec<f64>,
    /// The symmetric matrix of the weighted sums of products of deviations from the means.
    cross_products: Vec<Vec<f64>>,
}

impl FoldSums {
    fn new(id: Option<Label>, moments: Moments) -> Self {
        let Moments { rows, weight, means, mean_remainders, cross_products } = moments;
        let cross_products = cross_products.outer_iter().map(|row| row.to_vec()).collect();
        Self { id, rows, weight, means, mean_remainders, cross_products }
    }
}

/// Reduces the rows of `envelope`, or merges earlier replies into one.
pub fn run(envelope: Envelope, options: &Options, job: Job) -> Result<Answer> {
    let Some(parts) = &options.moments else { return reduce(envelope, options, job) };
    let watch = Stopwatch::decoded(job.start);
    let by_fold = parts.iter().flat_map(|part| &part.folds).any(|fold| fold.id.is_some());
    let (sums, mut origin) = merge(options, by_fold, job.budget)?;
    let mut ids =
        origin.folds.take().filter(|_| by_fold).into_iter().flat_map(|folds| folds.labels);
    let folds = sums.into_iter().map(|sums| FoldSums::new(ids.next(), sums)).collect();
    answer(folds, origin, watch, job)
}

fn reduce(envelope: Envelope, options: &Options, job: Job) -> Result<Answer> {
    let imputes = options.missing == Some(Missing::Impute);
    forbid(
        "missing",
        imputes,
        "cannot be `impute` on /moments, as the means need all parts' rows",
    )?;
    let frame = Frame::read(envelope, options, job.budget)?;
    if let Some(text) = frame.columns.iter().find(|c| matches!(c.cells, Cells::Text { .. })) {
        let detail = format!(
            "column {} is text, and /moments takes numbers, since each part may hold other levels; \
             `exclude` it, or send its indicators",
            quoted(&text.name)
        );
        return Err(Error::data(detail).at_column(&*text.name));
    }
    let (data, origin) = training::prepare(frame, options, job.budget)?;
    let width = data.x.columns() + 1;
    let count = origin.folds.as_ref().map_or(1, |folds| folds.labels.len());
    let _memory = job.budget.reserve_floats(width.saturating_mul(width + 5), count + 1)?;

    let watch = Stopwatch::decoded(job.start);
    let folds = match &origin.folds {
        None => Moments::of(&data, job.budget).map(|sums| vec![FoldSums::new(None, sums)]),
        Some(folds) => {
            // Rows without weight have no means, and add nothing to their fold.
            let counts = |&row: &u32| data.weights.as_ref().is_none_or(|w| w[row as usize] > 0.0);
            let mut folds: Vec<_> = folds.labels.iter().zip(folds.members()).collect();
            folds.retain(|(_, rows)| rows.iter().any(counts));
            job.budget.map(folds.into_iter(), |(id, rows)| {
                Ok(FoldSums::new(Some(id.clone()), Moments::of_rows(&data, &rows, job.budget)?))
            })
        }
    };
    answer(folds.map_err(|error| origin.explain(error))?, origin, watch, job)
}

fn answer(folds: Vec<FoldSums>, origin: Origin, watch: Stopwatch, job: Job) -> Result<Answer> {
    let reply = MomentsReply {
        format_version: FORMAT_VERSION,
        folds,
        feature_names: origin.encoding.names().map(String::from).collect(),
        target: origin.target,
        offset: origin.offset,
        warnings: origin.warnings,
        timing: watch.solved(),
    };
    json::encode(&reply, job.budget).map(Answer::from)
}
