//! The portable model, and the only prediction code.

use std::borrow::Cow;
use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::data::Matrix;
use crate::data::encoding::{self, Encoding, Factor, Label, MISSING_LEVEL, cells};
use crate::data::names::{counted, quoted, unknown};
use crate::data::table::{Cells, Column};
use crate::family::Family;
use crate::{Budget, Code, Error, Result};

/// The version of the model document that this build writes and reads.
pub const FORMAT_VERSION: u32 = 1;

/// All that is needed to score new rows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Model {
    /// The version of this document's format: 1.
    pub format_version: u32,
    /// The response family, which decides the link.
    pub family: FamilyName,
    /// The constant term of the linear predictor.
    pub intercept: f64,
    /// How many features the model was fitted to, those with weight 0 included.
    pub n_features: usize,
    /// The features whose weight is not 0.
    pub terms: Vec<Term>,
    /// For each text column that has a term, the levels that the model knows.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub levels: BTreeMap<String, Vec<String>>,
    /// The negative and then the positive label of a binomial response.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false, min_items = 2, max_items = 2)]
    pub classes: Option<Vec<Label>>,
    /// Present if the model was fitted with an offset or exposure, which new rows then need too.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub offset: Option<Offset>,
}

/// One feature and its weight.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Term {
    /// The feature's place among all features, counted from 0.
    pub index: usize,
    /// The column that it is read from.
    pub column: String,
    /// If present, the feature is 1 where the column holds this level and 0 elsewhere.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub level: Option<String>,
    /// The weight, in the column's own units.
    pub weight: f64,
    /// The number that stands in for a missing cell.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub fill: Option<f64>,
}

/// A known term of the linear predictor.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Offset {
    /// Whether it was given as an exposure, whose logarithm is the offset.
    pub exposure: bool,
    /// The column that held it, if a column did.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub column: Option<String>,
}

/// A response family. `binomial` has the logit link; `poisson`, `gamma` and `tweedie` the log link.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "each is the variant of `Family` with the same name")]
pub enum FamilyName {
    Gaussian,
    Binomial,
    Poisson,
    Gamma,
    Tweedie,
}

impl FamilyName {
    /// The family itself. Only `tweedie` uses the power, which is 1.5 by default.
    pub fn with_power(self, power: Option<f64>) -> Family {
        match self {
            Self::Gaussian => Family::Gaussian,
            Self::Binomial => Family::Binomial,
            Self::Poisson => Family::Poisson,
            Self::Gamma => Family::Gamma,
            Self::Tweedie => Family::Tweedie(power.unwrap_or(1.5)),
        }
    }
}

/// What to do with a level that the training rows did not hold.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum UnseenLevels {
    /// Refuse the request.
    Error,
    /// Let the column add nothing to that row.
    Ignore,
}

/// The scale of a prediction.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Scale {
    /// The mean response: a value, probability or count.
    Response,
    /// The linear predictor.
    Link,
}

impl Term {
    /// The feature's name.
    pub fn name(&self) -> Cow<'_, str> {
        match &self.level {
            Some(level) => encoding::indicator_name(&self.column, level).into(),
            None => self.column.as_str().into(),
        }
    }
}

impl Model {
    /// The model with these pairs of a feature and its weight, and no classes or offset.
    pub fn new(
        weights: &[(usize, f64)],
        intercept: f64,
        family: FamilyName,
        encoding: &Encoding,
    ) -> Self {
        let mut levels = BTreeMap::new();
        let term = |&(index, weight): &(usize, f64)| match encoding.category(index) {
            Some(category) => {
                levels.entry(category.column.clone()).or_insert_with(|| {
                    let mut known = category.levels.clone();
                    if encoding.fills.is_some() && known.last().is_none_or(|l| l != MISSING_LEVEL) {
                        known.push(MISSING_LEVEL.into());
                    }
                    known
                });
                let level = Some(category.level(index).to_owned());
                Term { index, column: category.column.clone(), level, weight, fill: None }
            }
            None => {
                let fill = encoding.fills.as_ref().map(|fills| fills[index]);
                Term { index, column: encoding.name(index).into(), level: None, weight, fill }
            }
        };
        let terms = weights.iter().map(term).collect();
        Self {
            format_version: FORMAT_VERSION,
            family,
            intercept,
            n_features: encoding.features(),
            terms,
            levels,
            classes: None,
            offset: None,
        }
    }

    /// Refuses a document that no fit could have written. Call it before predicting with one.
    pub fn check(&self) -> Result<()> {
        let refuse = |detail: String| Err(Error::option("model", format!("`model`: {detail}")));
        let is_binomial = self.family == FamilyName::Binomial;
        if self.classes.as_ref().map(Vec::len) != is_binomial.then_some(2) {
            return refuse("a binomial model has two `classes`, and any other has none".into());
        }
        let known: HashSet<(&String, &String)> = (self.levels.iter())
            .flat_map(|(column, levels)| levels.iter().map(move |level| (column, level)))
            .collect();
        let mut seen = HashSet::default();
        for (place, term) in self.terms.iter().enumerate() {
            let agrees = match &term.level {
                Some(level) => known.contains(&(&term.column, level)),
                None => !self.levels.contains_key(&term.column),
            };
            if term.index >= self.n_features {
                return refuse(format!("the `index` of term {place} is not below `n_features`"));
            } else if !agrees {
                return refuse(format!("the `level` of term {place} does not agree with `levels`"));
            } else if !seen.insert((&term.column, &term.level)) {
                return refuse(format!("term {place} repeats an earlier one"));
            }
        }
        Ok(())
    }

    /// Pairs each term's weight with its column of a matrix: by name if the matrix has names, and
    /// else by place.
    pub fn weights_on(&self, x: &Matrix, names: Option<&[String]>) -> Result<Vec<(usize, f64)>> {
        let Some(names) = names else {
            if x.columns() != self.n_features {
                let (given, fitted) =
                    (counted(x.columns(), "column"), counted(self.n_features, "feature"));
                let detail = format!("`x` has {given}, but the model has {fitted}");
                return Err(Error::data(detail).in_field("x"));
            }
            return Ok(self.terms.iter().map(|term| (term.index, term.weight)).collect());
        };
        let places: HashMap<&str, usize> = names.iter().map(String::as_str).zip(0..).collect();
        let place = |term: &Term| {
            let name = term.name();
            let place = places.get(&*name).ok_or_else(|| absent_column(&name, names))?;
            Ok((*place, term.weight))
        };
        self.terms.iter().map(place).collect()
    }

    /// Encodes the `columns` that the terms name as the training rows were encoded, and pairs each
    /// resulting column with its weight.
    pub fn encode(
        &self,
        columns: &[Column],
        rows: usize,
        unseen: UnseenLevels,
        budget: &Budget,
    ) -> Result<(Matrix, Vec<(usize, f64)>)> {
        let terms: HashMap<(&str, Option<&str>), &Term> =
            self.terms.iter().map(|term| ((&*term.column, term.level.as_deref()), term)).collect();
        let (mut x, mut weights) = (Matrix::with_rows(rows), Vec::new());
        for Column { name, cells } in columns {
            budget.check()?;
            let Cells::Numbers { values, missing, .. } = cells else {
                let weight = |level: &str| terms.get(&(&**name, Some(level))).map(|t| t.weight);
                weights.push((x.columns(), 1.0));
                x.push_dense(self.level_weights(name, cells, unseen, &weight)?);
                continue;
            };
            let Some(term) = terms.get(&(&**name, None)) else {
                return Err(Error::data(format!("column {} must be text", quoted(name))));
            };
            weights.push((x.columns(), term.weight));
            match (missing, term.fill) {
                (0, _) => x.push_dense(values.clone()),
                (_, Some(fill)) => x.push_dense(cells::filled(values, fill)),
                (_, None) => return Err(cannot_impute(name, cells)),
            }
        }
        Ok((x, weights))
    }

    /// The weight of each row's level.
    fn level_weights(
        &self,
        column: &str,
        cells: &Cells,
        unseen: UnseenLevels,
        weight: &dyn Fn(&str) -> Option<f64>,
    ) -> Result<Vec<f64>> {
        let known = self.levels.get(column).map_or(&[][..], Vec::as_slice);
        let is_known: HashSet<&str> = known.iter().map(String::as_str).collect();
        if !is_known.contains(MISSING_LEVEL) && !cells::missing_rows(cells).is_empty() {
            return Err(cannot_impute(column, cells));
        }
        let factor = Factor::of(cells);
        let levels: Vec<String> = factor.labels.iter().map(Label::to_string).collect();
        let is_new: Vec<bool> = levels.iter().map(|level| !is_known.contains(&**level)).collect();
        if unseen == UnseenLevels::Error
            && let Some(row) = factor.codes.iter().position(|&code| is_new[code as usize])
        {
            let what = "a level that the model was fitted to";
            let detail = format!(
                "row {row}, column {}: {}. Set `unseen_levels` to `ignore` to give it weight 0",
                quoted(column),
                unknown(&levels[factor.codes[row] as usize], what, known.iter())
            );
            return Err(Error::data(detail).at_row(row).at_column(column));
        }
        let weights: Vec<f64> = levels.iter().map(|level| weight(level).unwrap_or(0.0)).collect();
        Ok(factor.codes.iter().map(|&code| weights[code as usize]).collect())
    }

    /// Scores the rows of `x`, given the `weights` from [`Self::weights_on`] or [`Self::encode`].
    pub fn predict(
        &self,
        x: &Matrix,
        weights: &[(usize, f64)],
        offset: Option<&[f64]>,
        scale: Scale,
    ) -> Result<Predictions> {
        let mut values = x.precise_product(weights, self.intercept, offset);
        check_finite(&values)?;
        let likelier = || values.iter().map(|&link| u32::from(link > 0.0)).collect();
        let classes = self.classes.is_some().then(likelier);
        if scale == Scale::Response {
            let family = self.family.with_power(None);
            values.iter_mut().for_each(|value| *value = family.mean(*value));
            check_finite(&values)?;
        }
        Ok(Predictions { values, classes })
    }
}

/// A model's answer for each row.
#[derive(Clone, Debug)]
pub struct Predictions {
    /// The predictions, on the scale that was asked for.
    pub values: Vec<f64>,
    /// For a binomial model, the likelier class as an index into [`Model::classes`].
    pub classes: Option<Vec<u32>>,
}

/// The error for a column that a model needs and that `present` lacks.
pub fn absent_column(name: &str, present: &[String]) -> Error {
    let detail = unknown(name, "among the columns, and the model needs it", present.iter());
    Error::data(detail).at_column(name)
}

fn cannot_impute(column: &str, cells: &Cells) -> Error {
    let row = cells::missing_rows(cells)[0] as usize;
    let detail = format!(
        "row {row} (counted from 0), column {} is missing; fill it in, or fit the model with \
         `missing` set to `impute`",
        quoted(column)
    );
    Error::new(Code::MissingValue, detail).at_row(row).at_column(column)
}

fn check_finite(values: &[f64]) -> Result<()> {
    values.iter().position(|value| !value.is_finite()).map_or(Ok(()), |row| {
        let detail = format!(
            "the prediction for row {row} overflows; its features lie far outside the training data"
        );
        Err(Error::data(detail).at_row(row))
    })
}
