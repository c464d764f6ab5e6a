//! Options that give a number for each feature: penalty factors, bounds and constraints.

use std::borrow::Cow;
use std::ops::Range;

use foldhash::HashMap;
use serde_json::{Value, json};

use super::Options;
use super::lenient::{is_absent, unboxed};
use super::shapes::{ByName, List, Number, Shape, fields, within};
use crate::budget::Reservation;
use crate::data::encoding::{Encoding, FEATURES_PER_CHECK};
use crate::data::names::{counted, quoted, unknown};
use crate::spec::{Constraint, Spec};
use crate::{Budget, Code, Error, Result};

/// A number for each feature, as the caller gave them.
#[derive(Debug)]
pub enum Values {
    /// The same for all.
    All(f64),
    /// One each, in the features' order.
    Listed(Vec<f64>),
    /// For some, by the name of a feature or of a text column.
    Named(Vec<(String, f64)>),
}

/// The shape of [`Values`] whose numbers have the shape `S`.
pub struct PerFeature<S>(pub S);

impl<S: Shape<Read = f64> + Copy> Shape for PerFeature<S> {
    type Read = Values;

    fn read(&self, value: Value) -> Result<Values> {
        match unboxed(value) {
            list @ Value::Array(_) => List(self.0, usize::MAX).read(list).map(Values::Listed),
            named @ Value::Object(_) => ByName(self.0).read(named).map(Values::Named),
            number => self.0.read(number).map(Values::All),
        }
    }

    fn spelt(&self, text: &str) -> Value {
        if text.contains(':') { ByName(self.0).spelt(text) } else { List(self.0, 0).spelt(text) }
    }

    fn schema(&self) -> Value {
        let (listed, named) = (List(self.0, usize::MAX).schema(), ByName(self.0).schema());
        json!({"oneOf": [Number::Any.schema(), listed, named]})
    }
}

/// A bound, with the infinity that stands for none.
#[derive(Clone, Copy)]
pub struct Bound(f64);

/// A bound from below.
pub const LOWER: Bound = Bound(f64::NEG_INFINITY);
/// A bound from above.
pub const UPPER: Bound = Bound(f64::INFINITY);

impl Shape for Bound {
    type Read = f64;

    fn read(&self, value: Value) -> Result<f64> {
        let value = unboxed(value);
        // R writes its infinities and NA as text.
        let says_none = |text: &str| text == "NA" || text.trim().parse() == Ok(self.0);
        if is_absent(&value) || value.as_str().is_some_and(says_none) {
            return Ok(self.0);
        }
        Number::Any.read(value)
    }

    fn spelt(&self, text: &str) -> Value {
        if matches!(text, "" | "null") { Value::Null } else { Number::Any.spelt(text) }
    }

    fn schema(&self) -> Value {
        json!({"type": ["number", "null"]})
    }
}

/// A constraint whose features are not yet looked up.
#[derive(Debug)]
pub struct LinearForm {
    coefficients: Values,
    lower: f64,
    upper: f64,
}

/// The shape of a [`LinearForm`].
pub struct ConstraintShape;

impl ConstraintShape {
    /// The schema that [`Shape::schema`] refers to.
    pub fn definition() -> Value {
        json!({
            "type": "object",
            "description": "Holds the sum of coefficient × weight between `lower` and `upper`. \
                A feature that `coefficients` leaves out has coefficient 0.",
            "required": ["coefficients"],
            "additionalProperties": false,
            "properties": {
                "coefficients": PerFeature(Number::Any).schema(),
                "lower": LOWER.schema(),
                "upper": UPPER.schema(),
            },
        })
    }
}

impl Shape for ConstraintShape {
    type Read = LinearForm;

    fn read(&self, value: Value) -> Result<LinearForm> {
        let [coefficients, lower, upper] = fields(value, ["coefficients", "lower", "upper"])?;
        let coefficients = PerFeature(Number::Any).read(coefficients);
        let coefficients = coefficients.map_err(|error| within("`coefficients`", error))?;
        let lower = LOWER.read(lower).map_err(|error| within("`lower`", error))?;
        let upper = UPPER.read(upper).map_err(|error| within("`upper`", error))?;
        if lower > upper {
            let detail = format!("is infeasible: `lower` ({lower:?}) is above `upper` ({upper:?})");
            Err(Error::new(Code::Infeasible, detail))
        } else if lower.is_infinite() && upper.is_infinite() {
            Err(Error::new(Code::InvalidOption, "needs `lower`, `upper` or both"))
        } else {
            Ok(LinearForm { coefficients, lower, upper })
        }
    }

    fn schema(&self) -> Value {
        json!({"$ref": "#/components/schemas/Constraint"})
    }
}

/// The items of a long pass, up to where the job must stop. Check the budget again after it.
fn while_allowed<I: Iterator>(items: I, budget: &Budget) -> impl Iterator<Item = I::Item> {
    let goes_on =
        |place: usize| !place.is_multiple_of(FEATURES_PER_CHECK) || budget.check().is_ok();
    items.enumerate().take_while(move |(place, _)| goes_on(*place)).map(|(_, item)| item)
}

/// The error for a `name` in the option `field` that is none of `known`.
pub fn not_a_feature(
    field: &str,
    name: &str,
    known: impl Iterator<Item: AsRef<str>>,
    budget: &Budget,
) -> Error {
    let detail = format!("`{field}`: {}", unknown(name, "a feature", while_allowed(known, budget)));
    budget.check().err().unwrap_or_else(|| Error::option(field, detail).at_column(name))
}

/// Each name that an option may use, with the features that it covers.
fn places(encoding: &Encoding) -> impl Iterator<Item = (Cow<'_, str>, Range<usize>)> {
    let columns = encoding.categories.iter().map(|c| (Cow::from(&*c.column), c.features.clone()));
    columns.chain(encoding.names().zip(0..).map(|(name, at)| (name, at..at + 1)))
}

/// Finds the features that an option speaks of.
struct Lookup<'a> {
    encoding: &'a Encoding,
    /// The features of each name that the options use, if it is known.
    places: HashMap<&'a str, Option<Range<usize>>>,
    budget: &'a Budget,
}

impl<'a> Lookup<'a> {
    fn new(options: &'a Options, encoding: &'a Encoding, budget: &'a Budget) -> Result<Self> {
        // /batch has checked the names against the whole table, and a group may lack a level.
        let absent = options.is_batch().then_some(0..0);
        let mut named: HashMap<_, _> =
            options.names().map(|(_, name)| (name, absent.clone())).collect();
        if !named.is_empty() {
            for (name, features) in while_allowed(places(encoding), budget) {
                if let Some(place) = named.get_mut(&*name) {
                    *place = Some(features);
                }
            }
        }
        budget.check()?;
        Ok(Self { encoding, places: named, budget })
    }

    /// Pairs of a feature and its value. A feature's own name overrides its column's.
    fn entries(&self, field: &str, values: &Values) -> Result<Vec<(usize, f64)>> {
        self.budget.check()?;
        let count = self.encoding.features();
        let named = match values {
            Values::All(value) => return Ok((0..count).map(|place| (place, *value)).collect()),
            Values::Listed(values) if values.len() == count => {
                return Ok(values.iter().copied().enumerate().collect());
            }
            Values::Listed(values) => {
                let (given, count) = (counted(values.len(), "entry"), counted(count, "feature"));
                let detail = format!("`{field}` has {given} for {count}");
                return Err(Error::option(field, detail));
            }
            Values::Named(named) => named,
        };
        let mut entries = Vec::new();
        for (name, value) in named {
            let features = self.find(field, name)?;
            let is_column = !features.is_empty() && self.encoding.name(features.start) != *name;
            entries.extend(features.map(|feature| (feature, is_column, *value)));
        }
        entries.sort_unstable_by_key(|&(feature, is_column, _)| (feature, is_column));
        entries.dedup_by_key(|&mut (feature, ..)| feature);
        Ok(entries.into_iter().map(|(feature, _, value)| (feature, value)).collect())
    }

    fn find(&self, field: &str, name: &str) -> Result<Range<usize>> {
        let known = || places(self.encoding).map(|(name, _)| name);
        self.places[name].clone().ok_or_else(|| not_a_feature(field, name, known(), self.budget))
    }

    fn dense(&self, field: &str, values: &Option<Values>, rest: f64) -> Result<Option<Vec<f64>>> {
        let Some(values) = values else { return Ok(None) };
        let mut dense = vec![rest; self.encoding.features()];
        self.entries(field, values)?.into_iter().for_each(|(place, value)| dense[place] = value);
        Ok(Some(dense))
    }
}

impl Options {
    /// Each per-feature option that was given, with the name of its field.
    pub fn per_feature(&self) -> impl Iterator<Item = (&'static str, &Values)> {
        let plain = [
            ("penalty_factors", &self.penalty_factors),
            ("lower", &self.lower),
            ("upper", &self.upper),
        ];
        let forms = self.constraints.iter().flatten();
        (plain.into_iter().filter_map(|(field, values)| Some((field, values.as_ref()?))))
            .chain(forms.map(|form| ("constraints", &form.coefficients)))
    }

    /// Each name that a per-feature option uses, with the name of its field.
    pub fn names(&self) -> impl Iterator<Item = (&'static str, &str)> {
        self.per_feature().flat_map(|(field, values)| {
            let named = if let Values::Named(named) = values { &named[..] } else { &[] };
            named.iter().map(move |(name, _)| (field, &**name))
        })
    }

    /// Writes the per-feature options into `spec`, and returns the memory that they take.
    pub fn constrain(
        &self,
        spec: &mut Spec,
        encoding: &Encoding,
        budget: &Budget,
    ) -> Result<Option<Reservation>> {
        if self.per_feature().next().is_none() {
            return Ok(None);
        }
        let count = encoding.features();
        let widest = encoding.categories.iter().map(|c| c.features.len()).max().unwrap_or(1);
        let entries = self.per_feature().map(|(_, values)| match values {
            Values::Named(named) => count.min(named.len() * widest),
            _ => count,
        });
        // Two numbers an entry, and room for the dense options, their copies and the index of names.
        let others = 3 * count + 5 * self.names().count();
        let memory = budget.reserve_floats(entries.sum::<usize>() + others, 2)?;
        let lookup = Lookup::new(self, encoding, budget)?;
        spec.penalty_factors = lookup.dense("penalty_factors", &self.penalty_factors, 1.0)?;
        spec.lower = lookup.dense("lower", &self.lower, LOWER.0)?;
        spec.upper = lookup.dense("upper", &self.upper, UPPER.0)?;
        if let (Some(lower), Some(upper)) = (&spec.lower, &spec.upper)
            && let Some(feature) = (0..count).find(|&feature| lower[feature] > upper[feature])
        {
            let (name, lower, upper) =
                (quoted(&encoding.name(feature)), lower[feature], upper[feature]);
            let detail = format!(
                "the bounds of {name} are infeasible: `lower` ({lower:?}) is above `upper` ({upper:?})"
            );
            return Err(Error::new(Code::Infeasible, detail).in_field("lower").at_column(feature));
        }
        for &LinearForm { ref coefficients, lower, upper } in self.constraints.iter().flatten() {
            let mut coefficients = lookup.entries("constraints", coefficients)?;
            coefficients.retain(|&(_, coefficient)| coefficient != 0.0);
            spec.constraints.push(Constraint { coefficients, lower, upper });
        }
        Ok(Some(memory))
    }
}
