//! How a table's columns become features: numbers as they are, and text as indicators.

pub mod cells;
mod factor;

use std::borrow::Cow;
use std::ops::Range;

pub use factor::{Factor, Label, MISSING_LEVEL, members, number_distinct};

use super::names::{quoted, repeated, unknown};
use super::table::{Cells, Column, MISSING};
use super::{Dataset, Imputed, Matrix};
use crate::budget::Reservation;
use crate::{Budget, Code, Error, Result};

/// The most levels that a categorical column may have.
pub const MAX_LEVELS: usize = 100_000;

/// How many features a cheap pass may cover between checks of the budget.
pub const FEATURES_PER_CHECK: usize = 4096;

/// The names of the features, and where they came from.
#[derive(Clone, Debug, Default)]
pub struct Encoding {
    count: usize,
    /// Empty if the caller named none.
    names: Vec<String>,
    /// The text columns, in the order of their features.
    pub categories: Vec<Category>,
    /// Under imputation, what stands in for a missing cell of each feature. Indicators hold 0.
    pub fills: Option<Vec<f64>>,
}

/// A text column and its indicators.
#[derive(Clone, Debug)]
pub struct Category {
    /// The column's name.
    pub column: String,
    /// Its sorted levels.
    pub levels: Vec<String>,
    /// The level that has no indicator.
    pub reference: Option<usize>,
    /// The indicators, one for each other level.
    pub features: Range<usize>,
}

impl Category {
    /// The level that one of this column's features indicates.
    pub fn level(&self, feature: usize) -> &str {
        let place = feature - self.features.start;
        &self.levels[place + usize::from(self.reference.is_some_and(|skipped| skipped <= place))]
    }
}

/// What the caller has said about categories.
pub struct Declared<'a> {
    /// The columns declared to be categories, each with its reference level if one was chosen.
    pub categories: foldhash::HashMap<&'a str, Option<&'a str>>,
    /// If the rows are one group of a table, the names that the per-feature options use.
    pub named_in_group: Option<foldhash::HashSet<&'a str>>,
}

impl Declared<'_> {
    /// The level of `column` that was chosen to have no indicator.
    pub fn reference_level(&self, column: &str) -> Option<&str> {
        self.categories.get(column).copied().flatten()
    }

    /// Which of a column's sorted `levels` has no indicator.
    fn reference(&self, column: &str, levels: &[String]) -> Result<Option<usize>> {
        match (self.reference_level(column), &self.named_in_group) {
            (Some(wanted), None) => {
                find_reference(column, wanted, levels.iter().map(String::as_str)).map(Some)
            }
            (Some(wanted), Some(_)) => Ok(levels.iter().position(|level| level == wanted)),
            _ if levels.len() != 2 => Ok(None),
            // An option on this level would be lost if it became the group's baseline.
            (None, Some(named)) if named.contains(&*indicator_name(column, &levels[0])) => Ok(None),
            (None, _) => Ok(Some(0)),
        }
    }
}

/// A table's columns as features.
pub struct Encoded {
    /// The features. A missing number is 0 until [`Encoding::impute`] has run.
    pub x: Matrix,
    /// Their names and origins.
    pub encoding: Encoding,
    /// Each numeric feature, with its missing rows, if any.
    pub numeric: Vec<Imputed>,
    /// The memory that `x` and `encoding` take beyond the table's own.
    pub memory: Reservation,
}

impl Encoding {
    /// Features called `x0`, `x1` and so on.
    pub fn unnamed(count: usize) -> Self {
        Self { count, ..Self::default() }
    }

    /// Numeric features with these distinct names.
    pub fn named(names: Vec<String>) -> Self {
        Self { count: names.len(), names, ..Self::default() }
    }

    /// The number of features.
    pub fn features(&self) -> usize {
        self.count
    }

    /// Whether the names are the caller's own.
    pub fn has_names(&self) -> bool {
        !self.names.is_empty()
    }

    /// The name of a feature.
    pub fn name(&self, feature: usize) -> Cow<'_, str> {
        self.names.get(feature).map_or_else(|| format!("x{feature}").into(), Cow::from)
    }

    /// The name of each feature.
    pub fn names(&self) -> impl Iterator<Item = Cow<'_, str>> {
        (0..self.count).map(|feature| self.name(feature))
    }

    /// The text column that a feature is an indicator of.
    pub fn category(&self, feature: usize) -> Option<&Category> {
        let place = self.categories.partition_point(|category| category.features.end <= feature);
        self.categories.get(place).filter(|category| category.features.contains(&feature))
    }

    /// Fills the missing cells of `data` with the means of `numeric`, and keeps the means of all
    /// those features, since new rows may miss a cell that the training rows never did.
    pub fn impute(
        &mut self,
        data: &mut Dataset,
        numeric: Vec<Imputed>,
        budget: &Budget,
    ) -> Result<()> {
        let (mut fills, mut incomplete) = (vec![0.0; self.count], Vec::new());
        for feature in numeric {
            budget.check()?;
            let (column, is_complete) = (feature.column, feature.rows.is_empty());
            data.imputed = vec![feature];
            fills[column] = data.observed_means()[0];
            if !is_complete {
                data.impute(&[fills[column]]);
                incomplete.append(&mut data.imputed);
            }
        }
        (data.imputed, self.fills) = (incomplete, Some(fills));
        Ok(())
    }
}

/// Turns `columns` of `rows` cells into features. Complete numeric columns are not copied.
pub fn encode(
    columns: Vec<Column>,
    rows: usize,
    declared: &Declared,
    budget: &Budget,
) -> Result<Encoded> {
    let memory = budget.reserve(columns.iter().map(|column| encoded_bytes(column, rows)).sum())?;
    let (mut x, mut names) = (Matrix::with_rows(rows), Vec::with_capacity(columns.len()));
    let (mut numeric, mut categories) = (Vec::new(), Vec::new());
    for (place, Column { name, cells }) in columns.into_iter().enumerate() {
        if place % FEATURES_PER_CHECK == 0 {
            budget.check()?;
        }
        match cells {
            Cells::Numbers { ref values, missing, .. } => {
                numeric.push(Imputed { column: names.len(), rows: cells::missing_rows(&cells) });
                match missing {
                    0 => x.push_dense(values.clone()),
                    _ => budget.check().map(|()| x.push_dense(cells::filled(values, 0.0)))?,
                }
                names.push(name);
            }
            Cells::Text { levels, codes } => {
                budget.check()?;
                check_levels(
                    &name,
                    levels.len(),
                    &codes,
                    declared.categories.contains_key(&*name),
                )?;
                let factor = Factor::of_text(&levels, &codes);
                let levels: Vec<String> = factor.labels.iter().map(Label::to_string).collect();
                let reference = declared.reference(&name, &levels)?;
                let first = names.len();
                for (place, rows) in factor.members().iter().enumerate() {
                    if Some(place) != reference {
                        x.push_sparse(rows, &vec![1.0; rows.len()]);
                        names.push(indicator_name(&name, &levels[place]));
                    }
                }
                let features = first..names.len();
                categories.push(Category { column: name, levels, reference, features });
            }
        }
    }
    if !categories.is_empty()
        && let Some(name) = repeated(&names)
    {
        let detail = format!("two features would be called {}; rename a column", quoted(name));
        return Err(Error::data(detail).at_column(name));
    }
    Ok(Encoded { x, encoding: Encoding { categories, ..Encoding::named(names) }, numeric, memory })
}

/// The name of the feature that marks the rows where `column` holds `level`.
pub fn indicator_name(column: &str, level: &str) -> String {
    format!("{column}={level}")
}

/// An upper bound on what encoding a column allocates, with the copies of its levels in a model.
pub fn encoded_bytes(column: &Column, rows: usize) -> usize {
    let per_feature = 160 + column.name.len();
    match &column.cells {
        Cells::Numbers { missing: 0, .. } => per_feature,
        Cells::Numbers { missing, .. } => per_feature + 8 * rows + 4 * missing,
        Cells::Text { levels, .. } => {
            // Only a few levels can be common enough to be stored densely.
            let entries = rows * (8 * levels.len().min(4) + 12);
            entries + levels.iter().map(|level| 2 * per_feature + 4 * level.len()).sum::<usize>()
        }
    }
}

/// Refuses a column with too many levels, or one that looks like an id or a date.
fn check_levels(column: &str, levels: usize, codes: &[u32], is_declared: bool) -> Result<()> {
    /// With fewer levels than this, a short table says nothing about the column's nature.
    const FEWEST_IDS: usize = 10;
    let present = codes.iter().filter(|&&code| code != MISSING).count();
    let name = || quoted(column);
    let error = if !is_declared && levels >= FEWEST_IDS && 5 * levels > 4 * present {
        Error::data(format!(
            "column {} is text with {levels} distinct values in {present} cells, like an id or a \
             date; leave it out with `exclude`, or declare it in `categorical`",
            name()
        ))
    } else if levels > MAX_LEVELS {
        let detail = format!("column {} has {levels} levels; the limit is {MAX_LEVELS}", name());
        Error::new(Code::TooLarge, detail)
    } else {
        return Ok(());
    };
    Err(error.at_column(column))
}

/// The place of the reference level `wanted` among the `levels` of `column`.
pub fn find_reference<'a>(
    column: &str,
    wanted: &str,
    levels: impl Iterator<Item = &'a str> + Clone,
) -> Result<usize> {
    levels.clone().position(|level| level == wanted).ok_or_else(|| {
        let what = format!("a level of column {}", quoted(column));
        Error::option("reference_levels", unknown(wanted, &what, levels)).at_column(column)
    })
}
