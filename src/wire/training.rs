//! Turns a frame into checked training data, and remembers what a model and its errors need.

use super::frame::{Field, Frame};
use super::options::{MAX_FOLDS, Missing, Options};
use super::problem::{in_original_rows, with_feature_name};
use crate::budget::Reservation;
use crate::data::encoding::{self, Declared, Encoding, Factor, Label};
use crate::data::names::quoted;
use crate::data::table::Cells;
use crate::data::{Dataset, Moments};
use crate::model::{FamilyName, Offset};
use crate::{Budget, Code, Error, Result};

/// What a fit learns from.
pub enum Data {
    /// The rows.
    Rows(Dataset),
    /// The sums of each fold, or of all rows if no folds are needed.
    Sums(Vec<Moments>),
}

/// Where the data came from, in the caller's terms.
#[derive(Default)]
pub struct Origin {
    /// The features.
    pub encoding: Encoding,
    /// The column of the response, if a column held it.
    pub target: Option<String>,
    /// The negative and the positive label of a binomial response.
    pub classes: Option<Vec<Label>>,
    /// How the offset was given.
    pub offset: Option<Offset>,
    /// The folds that the caller gave. With sums, each fold counts as one row.
    pub folds: Option<Factor>,
    /// The groups that a fold must keep together.
    pub groups: Option<Factor>,
    /// The number of rows in use.
    pub rows: usize,
    /// The number of rows dropped for missing cells.
    pub dropped: usize,
    /// The caller's number for each row in use, if any was dropped.
    pub kept: Option<Vec<u32>>,
    /// What the caller should know about the data.
    pub warnings: Vec<String>,
    /// The memory that the data takes.
    pub memory: Vec<Reservation>,
}

impl Origin {
    /// Restates an error of the core with the caller's rows and names.
    pub fn explain(&self, error: Error) -> Error {
        let mut error = with_feature_name(error, &self.encoding);
        if let Some(target) = &self.target
            && error.field.as_deref() == Some("y")
        {
            error = error.in_field("target").at_column(&**target);
        }
        if let Some(row) = error.row.filter(|row| !error.detail.contains(&format!("row {row}"))) {
            error.detail += &format!(" (in row {row}, counted from 0)");
        }
        in_original_rows(error, self.kept.as_deref().unwrap_or_default())
    }
}

/// Refuses a frame that has no response or no features.
pub fn check_roles(frame: &Frame) -> Result<()> {
    let (field, detail) = match (&frame.x, frame.field("y")) {
        (_, None) => ("y", "`y` is required beside `x`"),
        (Some(x), _) if x.columns() == 0 => ("x", "the data is empty: `x` has no columns"),
        (None, _) if frame.columns.is_empty() => ("features", "no column is left to be a feature"),
        _ => return Ok(()),
    };
    Err(Error::data(detail).in_field(field))
}

/// Settles missing cells, checks each field and encodes the features.
pub fn prepare(mut frame: Frame, options: &Options, budget: &Budget) -> Result<(Dataset, Origin)> {
    check_roles(&frame)?;
    let given = frame.rows;
    let kept = frame.settle_missing(options.missing.unwrap_or(Missing::Error), budget)?;
    let mut origin =
        Origin { rows: frame.rows, dropped: given - frame.rows, kept, ..Origin::default() };
    match assemble(frame, options, &mut origin, budget) {
        Ok(data) => Ok((data, origin)),
        Err(error) => Err(origin.explain(error)),
    }
}

fn assemble(
    mut frame: Frame,
    options: &Options,
    origin: &mut Origin,
    budget: &Budget,
) -> Result<Dataset> {
    let labelled = ["fold_ids", "groups"].iter().filter_map(|name| frame.field(name)).count();
    frame.memory.push(budget.reserve_floats(frame.rows, frame.fields.len() + 2 * labelled)?);
    let response = frame.field("y").expect("the roles are checked");
    origin.target = response.column.clone();
    let y = if options.family == Some(FamilyName::Binomial) {
        let (y, classes) = binomial_response(response, &frame)?;
        origin.classes = Some(classes);
        y
    } else {
        response.numbers("a number", |_, _| true)?.to_vec()
    };
    let weights = frame.field("sample_weights").map(sample_weights).transpose()?;
    let offset;
    (offset, origin.offset) = frame.offset()?.unzip();
    origin.folds = frame.field("fold_ids").map(folds).transpose()?;
    origin.groups = frame.field("groups").map(|field| Factor::of(&field.cells));
    (origin.warnings, origin.memory) = (frame.warnings, frame.memory);

    if let Some(x) = frame.x {
        let names = options.feature_names.clone();
        origin.encoding = names.map_or(Encoding::unnamed(x.columns()), Encoding::named);
        return Ok(Dataset { weights, offset, ..Dataset::new(x, y) });
    }
    let plain = options.categorical.iter().flatten().map(|column| (&**column, None));
    let chosen = options.reference_levels.iter().flatten();
    let declared = Declared {
        categories: plain.chain(chosen.map(|(c, level)| (&**c, Some(&**level)))).collect(),
        named_in_group: options.is_batch().then(|| options.names().map(|(_, name)| name).collect()),
    };
    let encoded = encoding::encode(frame.columns, frame.rows, &declared, budget)?;
    for category in encoded.encoding.categories.iter().filter(|c| c.reference.is_none()) {
        if let Some(level) = declared.reference_level(&category.column) {
            origin.warnings.push(format!(
                "this group lacks {}, the reference level of column {}, so each of its levels has \
                 an indicator",
                quoted(level),
                quoted(&category.column)
            ));
        }
    }
    if encoded.x.columns() == 0 {
        let detail = "no feature is left: each column holds only its reference level";
        return Err(Error::option("reference_levels", detail));
    }
    origin.memory.push(encoded.memory);
    origin.encoding = encoded.encoding;
    let mut data = Dataset { weights, offset, ..Dataset::new(encoded.x, y) };
    if options.missing == Some(Missing::Impute) {
        origin.encoding.impute(&mut data, encoded.numeric, budget)?;
    }
    Ok(data)
}

/// The response from 0 to 1, and the labels of 0 and 1. Of two labels, the later is positive.
fn binomial_response(field: &Field, frame: &Frame) -> Result<(Vec<f64>, Vec<Label>)> {
    if let Cells::Numbers { values, boolean, .. } = &field.cells
        && (0..).zip(values).all(|(row, y)| (0.0..=1.0).contains(y) || frame.is_weightless(row))
    {
        let label = |flag| if *boolean { Label::Boolean(flag) } else { Label::Number(flag.into()) };
        return Ok((
            values.iter().map(|y| y.clamp(0.0, 1.0)).collect(),
            vec![label(false), label(true)],
        ));
    }
    let Factor { labels, codes } = Factor::of(&field.cells);
    if labels.len() == 2 {
        return Ok((codes.into_iter().map(f64::from).collect(), labels));
    }
    let shown: Vec<String> = labels.iter().take(5).map(|l| quoted(&l.to_string())).collect();
    let detail = format!(
        "a binomial response holds two labels, or shares from 0 to 1, but {} holds {}: {}{}",
        field.title(),
        labels.len(),
        shown.join(", "),
        if labels.len() > shown.len() { ", …" } else { "" },
    );
    Err(field.place(Error::data(detail)))
}

fn sample_weights(field: &Field) -> Result<Vec<f64>> {
    let weights = field.numbers("a weight of 0 or more", |_, weight| weight >= 0.0)?;
    let total: f64 = weights.iter().sum();
    if total > 0.0 && total.is_finite() {
        return Ok(weights.to_vec());
    }
    let detail = format!("`sample_weights` sum to {total}; the sum must be positive and finite");
    Err(field.place(Error::data(detail)))
}

fn folds(field: &Field) -> Result<Factor> {
    let folds = Factor::of(&field.cells);
    check_fold_limit(folds.labels.len()).map_err(|error| field.place(error))?;
    Ok(folds)
}

/// Refuses more given folds than could be asked for.
pub fn check_fold_limit(count: usize) -> Result<()> {
    if count <= MAX_FOLDS {
        return Ok(());
    }
    Err(Error::new(Code::TooLarge, format!("there are {count} folds; the limit is {MAX_FOLDS}")))
}
