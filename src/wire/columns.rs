//! Decides which of a table's columns are read, and as what.

use foldhash::HashMap;

use super::decode::Kind;
use super::options::{Options, forbid, forbid_empty};
use crate::data::names::{quoted, repeated, unknown};
use crate::model::{FamilyName, Model, absent_column};
use crate::{Error, Result};

/// A column that an option gives a role other than that of a feature.
pub struct Role<'a> {
    /// The option, with `y` for the target.
    pub field: &'static str,
    /// The column's name.
    pub column: &'a str,
    kind: Kind,
}

/// The roles that the options give to columns.
pub fn roles(options: &Options) -> Vec<Role<'_>> {
    let is_binomial = options.family == Some(FamilyName::Binomial);
    // Groups are read as text, which keeps apart ids that are too long for a float.
    let single = [
        ("y", &options.target, if is_binomial { Kind::Infer } else { Kind::Numbers }),
        ("sample_weights", &options.sample_weights, Kind::Numbers),
        ("offset", &options.offset, Kind::Numbers),
        ("exposure", &options.exposure, Kind::Numbers),
        ("fold_ids", &options.fold_ids, Kind::Infer),
        ("groups", &options.groups, Kind::Text),
    ];
    let single = single.into_iter().filter_map(|(field, column, kind)| {
        column.as_deref().map(|column| Role { field, column, kind })
    });
    let keys = options.group_by.iter().flatten();
    single.chain(keys.map(|column| Role { field: "group_by", column, kind: Kind::Text })).collect()
}

/// How to read each column of a header, and which are features.
pub struct Selection {
    /// One for each column.
    pub kinds: Vec<Kind>,
    /// The features' places in the header, in the order that they take.
    pub features: Vec<usize>,
}

struct Header<'a> {
    names: &'a [String],
    places: HashMap<&'a str, usize>,
}

impl Header<'_> {
    fn find(&self, field: &str, name: &str) -> Result<usize> {
        let field = if field == "y" { "target" } else { field };
        self.places.get(name).copied().ok_or_else(|| {
            let detail = format!("`{field}`: {}", unknown(name, "a column", self.names.iter()));
            Error::option(field, detail).at_column(name)
        })
    }

    /// Chooses the features of a fit, given the `kinds` of the columns that have other roles.
    fn training_features(&self, options: &Options, kinds: &mut [Kind]) -> Result<Vec<usize>> {
        let refuse = |field, name: &str, reason: &str| {
            let detail = format!("`{field}` names column {}, {reason}", quoted(name));
            Err(Error::option(field, detail).at_column(name))
        };
        let excluded = options.exclude.as_deref().unwrap_or_default();
        let mut is_free: Vec<bool> = kinds.iter().map(|&kind| kind == Kind::Skip).collect();
        for name in excluded {
            is_free[self.find("exclude", name)?] = false;
        }
        let mut features = Vec::new();
        if let Some(names) = &options.features {
            forbid_empty("features", &options.features)?;
            forbid("exclude", !excluded.is_empty(), "does not go with `features`; give only one")?;
            if let Some(name) = repeated(names) {
                return refuse("features", name, "more than once");
            }
            for name in names {
                match self.find("features", name)? {
                    place if is_free[place] => features.push(place),
                    _ => return refuse("features", name, "which has another role in this request"),
                }
            }
        } else {
            features.extend((0..kinds.len()).filter(|&place| is_free[place]));
        }
        features.iter().for_each(|&place| kinds[place] = Kind::Infer);
        for (name, _) in options.reference_levels.iter().flatten() {
            match self.find("reference_levels", name)? {
                place if is_free[place] && kinds[place] != Kind::Skip => kinds[place] = Kind::Text,
                _ => return refuse("reference_levels", name, "which is not a feature"),
            }
        }
        for name in options.categorical.iter().flatten() {
            match &mut kinds[self.find("categorical", name)?] {
                Kind::Skip => return refuse("categorical", name, "which is left out"),
                Kind::Numbers => return refuse("categorical", name, "whose role needs numbers"),
                kind => *kind = Kind::Text,
            }
        }
        Ok(features)
    }

    /// Chooses the columns that a model's terms read.
    fn model_features(&self, model: &Model, kinds: &mut [Kind]) -> Result<Vec<usize>> {
        let mut is_taken = vec![false; kinds.len()];
        let mut features = Vec::new();
        for term in &model.terms {
            let place = self.places.get(&*term.column);
            let &place = place.ok_or_else(|| absent_column(&term.column, self.names))?;
            kinds[place] = if term.level.is_some() { Kind::Text } else { Kind::Numbers };
            if !std::mem::replace(&mut is_taken[place], true) {
                features.push(place);
            }
        }
        Ok(features)
    }
}

/// Applies the options to the header `names`.
pub fn select(names: &[String], options: &Options) -> Result<Selection> {
    let header = Header { names, places: names.iter().map(String::as_str).zip(0..).collect() };
    let mut kinds = vec![Kind::Skip; names.len()];
    for role in roles(options) {
        let kind = &mut kinds[header.find(role.field, role.column)?];
        // A column may have two roles, and numbers serve as labels too.
        if *kind != Kind::Numbers {
            *kind = role.kind;
        }
    }
    let features = match &options.model {
        Some(model) => header.model_features(model, &mut kinds)?,
        None => header.training_features(options, &mut kinds)?,
    };
    Ok(Selection { kinds, features })
}
