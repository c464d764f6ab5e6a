//! Columns of labels: categories, classes, folds and groups.

use std::fmt;

use foldhash::HashMap;
use serde::{Deserialize, Serialize, Serializer};

use crate::data::table::{Cells, MISSING};

/// The level that stands for a missing cell when missing cells are imputed.
pub const MISSING_LEVEL: &str = "(missing)";

/// A class, fold or group, as the caller wrote it.
#[derive(Clone, Debug, PartialEq, PartialOrd, Deserialize, utoipa::ToSchema)]
#[serde(untagged, expecting = "a label must be text, a number or a boolean")]
pub enum Label {
    /// A boolean.
    Boolean(bool),
    /// A number.
    Number(f64),
    /// Text.
    Text(String),
}

impl Serialize for Label {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match *self {
            Self::Boolean(flag) => serializer.serialize_bool(flag),
            Self::Number(number) if number.fract() == 0.0 && number.abs() < 1e15 => {
                serializer.serialize_i64(number as i64)
            }
            Self::Number(number) => serializer.serialize_f64(number),
            Self::Text(ref text) => serializer.serialize_str(text),
        }
    }
}

impl fmt::Display for Label {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Boolean(flag) => flag.fmt(formatter),
            Self::Number(number) => number.fmt(formatter),
            Self::Text(text) => text.fmt(formatter),
        }
    }
}

/// A column as its distinct labels, sorted, and each row's place among them.
#[derive(Clone, Debug)]
pub struct Factor {
    /// The labels: in numerical order if all are numbers, and else by code point.
    pub labels: Vec<Label>,
    /// Each row's index into `labels`.
    pub codes: Vec<u32>,
}

impl Factor {
    /// Labels any column. Missing text takes [`MISSING_LEVEL`]; no number may be missing.
    pub fn of(cells: &Cells) -> Self {
        match cells {
            Cells::Text { levels, codes } => Self::of_text(levels, codes),
            Cells::Numbers { values, boolean, .. } => {
                // Adding 0 turns −0 into 0.
                let (bits, codes) = number_distinct(values.iter().map(|v| (v + 0.0).to_bits()));
                let label = |bits| match f64::from_bits(bits) {
                    number if *boolean => Label::Boolean(number != 0.0),
                    number => Label::Number(number),
                };
                Self::sorted(bits.into_iter().map(label).collect(), &codes)
            }
        }
    }

    /// Labels rows that hold `codes` into the distinct `levels`.
    pub fn of_text(levels: &[String], codes: &[u32]) -> Self {
        // Only a number that spells its level again may replace it: "007" and long ids stay text.
        let number = |level: &String| {
            let number = level.parse::<f64>().ok().filter(|number| number.abs() < 1e15)? + 0.0;
            (number.to_string() == *level).then_some(Label::Number(number))
        };
        let mut labels: Vec<Label> = (levels.iter().map(number).collect::<Option<_>>())
            .unwrap_or_else(|| levels.iter().cloned().map(Label::Text).collect());
        if !codes.contains(&MISSING) {
            return Self::sorted(labels, codes);
        }
        let missing = levels.iter().position(|level| level == MISSING_LEVEL).unwrap_or_else(|| {
            labels.push(Label::Text(MISSING_LEVEL.into()));
            levels.len()
        });
        let filled = codes.iter().map(|&code| if code == MISSING { missing as u32 } else { code });
        Self::sorted(labels, &filled.collect::<Vec<_>>())
    }

    fn sorted(labels: Vec<Label>, codes: &[u32]) -> Self {
        let mut labels: Vec<(Label, usize)> = labels.into_iter().zip(0..).collect();
        let is_missing =
            |label: &Label| matches!(label, Label::Text(text) if text == MISSING_LEVEL);
        labels.sort_unstable_by(|(a, _), (b, _)| {
            (is_missing(a), a).partial_cmp(&(is_missing(b), b)).expect("no label is NaN")
        });
        let mut rank = vec![0; labels.len()];
        (0..).zip(&labels).for_each(|(new, &(_, old))| rank[old] = new);
        Self {
            labels: labels.into_iter().map(|(label, _)| label).collect(),
            codes: codes.iter().map(|&code| rank[code as usize]).collect(),
        }
    }

    /// The ascending rows of each label.
    pub fn members(&self) -> Vec<Vec<u32>> {
        members(&self.codes, self.labels.len())
    }
}

/// The ascending rows that hold each of `count` codes.
pub fn members(codes: &[u32], count: usize) -> Vec<Vec<u32>> {
    let mut sizes = vec![0; count];
    codes.iter().for_each(|&code| sizes[code as usize] += 1);
    let mut members: Vec<Vec<u32>> = sizes.into_iter().map(Vec::with_capacity).collect();
    (0..).zip(codes).for_each(|(row, &code)| members[code as usize].push(row));
    members
}

/// The distinct `keys` in order of appearance, and each key's index among them.
pub fn number_distinct<K>(keys: impl Iterator<Item = K>) -> (Vec<K>, Vec<u32>)
where
    K: Copy + Eq + std::hash::Hash,
{
    let mut distinct = Vec::new();
    let mut index = HashMap::default();
    let codes = keys.map(|key| {
        *index.entry(key).or_insert_with(|| {
            distinct.push(key);
            distinct.len() as u32 - 1
        })
    });
    let codes = codes.collect();
    (distinct, codes)
}
