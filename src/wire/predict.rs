//! `/predict`: a stored model applied to new rows.

use serde::Serialize;

use super::decode::Envelope;
use super::frame::Frame;
use super::options::{Missing, Options, forbid};
use super::replies::{Labelled, Stopwatch, Timing};
use super::{Answer, Job, json};
use crate::data::encoding::{Label, encoded_bytes};
use crate::model::{Offset, Scale, UnseenLevels};
use crate::{Error, Result};

/// A prediction for each row.
#[derive(Serialize, utoipa::ToSchema)]
pub struct PredictReply<'a> {
    /// On the scale that was asked for. For a binomial model, of the positive class.
    predictions: Vec<f64>,
    /// For a binomial model, the likelier class of each row.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Vec<Label>>, nullable = false)]
    labels: Option<Labelled<'a>>,
    /// What the caller should know about how the data was read.
    warnings: Vec<String>,
    timing: Timing,
}

/// Scores the rows of `envelope`.
pub fn run(envelope: Envelope, mut options: Options, job: Job) -> Result<Answer> {
    let Some(model) = &options.model else {
        return Err(Error::option(
            "model",
            "`model` is required: send that of a /fit or /cv reply",
        ));
    };
    model.check()?;
    let drops = options.missing == Some(Missing::Drop);
    forbid("missing", drops, "cannot be `drop` on /predict, which answers for every row")?;
    let has_offset = options.offset.is_some() || options.exposure.is_some();
    if let Some(Offset { exposure, column }) = &model.offset
        && !has_offset
        && envelope.row_fields.is_empty()
    {
        let (field, option) = match exposure {
            true => ("exposure", &mut options.exposure),
            false => ("offset", &mut options.offset),
        };
        *option = column.clone().filter(|_| envelope.table.is_some());
        forbid(field, option.is_none(), "is required, since the model was fitted with one")?;
    }

    let mut frame = Frame::read(envelope, &options, job.budget)?;
    let columns = std::mem::take(&mut frame.columns);
    frame.refuse_missing("every row needs a value")?;
    frame.columns = columns;
    if options.missing == Some(Missing::Error) {
        frame.refuse_missing("fill it in, or leave out `missing` to follow the model")?;
    }
    let encoded: usize = frame.columns.iter().map(|column| encoded_bytes(column, frame.rows)).sum();
    let _memory = job.budget.reserve(encoded + 32 * frame.rows)?;
    let offset = frame.offset()?.map(|(offset, _)| offset);
    let (x, weights) = match frame.x {
        Some(x) => {
            let weights = model.weights_on(&x, options.feature_names.as_deref())?;
            (x, weights)
        }
        None => {
            let unseen = options.unseen_levels.unwrap_or(UnseenLevels::Error);
            model.encode(&frame.columns, frame.rows, unseen, job.budget)?
        }
    };

    let watch = Stopwatch::decoded(job.start);
    let scale = options.scale.unwrap_or(Scale::Response);
    let predicted = model.predict(&x, &weights, offset.as_deref(), scale)?;
    let classes: Option<&[Label]> = model.classes.as_deref();
    let reply = PredictReply {
        predictions: predicted.values,
        labels: predicted.classes.as_ref().map(|codes| Labelled { codes, labels: classes }),
        warnings: frame.warnings,
        timing: watch.solved(),
    };
    json::encode(&reply, job.budget).map(Answer::from)
}
