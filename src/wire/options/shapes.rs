//! The shapes that options take. Each reads JSON, reads the query string and describes itself, so
//! the three cannot drift apart.

use std::marker::PhantomData;

use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};
use utoipa::ToSchema;

use super::lenient::{Lenient, is_absent, listed, unboxed};
use crate::data::names::{quoted, unknown};
use crate::{Code, Error, Result};

/// One way in which an option may be written.
pub trait Shape {
    /// The option once it is read.
    type Read;

    /// Reads and checks JSON. An error's detail goes on from the option's name: "must be ...".
    fn read(&self, value: Value) -> Result<Self::Read>;

    /// The JSON that `text` in a query string stands for.
    fn spelt(&self, text: &str) -> Value {
        text.into()
    }

    /// The JSON Schema.
    fn schema(&self) -> Value;
}

/// The error for a `value` that is not what is `wanted`.
pub fn expected(wanted: &str, value: &Value) -> Error {
    let found = match value {
        Value::String(text) => quoted(text),
        Value::Array(items) => format!("a list of {}", items.len()),
        Value::Object(_) => "an object".into(),
        scalar => scalar.to_string(),
    };
    Error::new(Code::InvalidOption, format!("must be {wanted}, not {found}"))
}

/// Puts `place` before an error's detail.
pub fn within(place: impl std::fmt::Display, error: Error) -> Error {
    Error { detail: format!("{place} {}", error.detail), ..error }
}

/// A list or object that is written as JSON inside a query string.
pub fn embedded_json(text: &str) -> Option<Value> {
    text.starts_with(['[', '{']).then(|| serde_json::from_str(text).ok())?
}

/// A reference to the schema of `T`.
pub fn reference<T: ToSchema>() -> Value {
    json!({"$ref": format!("#/components/schemas/{}", T::name())})
}

/// A finite number in a range.
#[derive(Clone, Copy)]
pub enum Number {
    /// Any.
    Any,
    /// 0 or more.
    NonNegative,
    /// More than 0.
    Positive,
    /// From one number to another.
    Between(f64, f64),
    /// More than 0 and less than 1.
    Fraction,
}

impl Shape for Number {
    type Read = f64;

    fn read(&self, value: Value) -> Result<f64> {
        let value = unboxed(value);
        let in_range = |&number: &f64| match *self {
            Self::Any => true,
            Self::NonNegative => number >= 0.0,
            Self::Positive => number > 0.0,
            Self::Between(low, high) => (low..=high).contains(&number),
            Self::Fraction => number > 0.0 && number < 1.0,
        };
        // Adding 0 turns −0 into 0.
        value.as_f64().filter(in_range).map(|number| number + 0.0).ok_or_else(|| {
            let range = match self {
                Self::Any => String::new(),
                Self::NonNegative => " of 0 or more".into(),
                Self::Positive => " above 0".into(),
                Self::Between(low, high) => format!(" from {low} to {high}"),
                Self::Fraction => " above 0 and below 1".into(),
            };
            expected(&format!("a finite number{range}"), &value)
        })
    }

    fn spelt(&self, text: &str) -> Value {
        // A query string turns the plus of `1e+05` into a space.
        let number = text.trim().replace("e ", "e+").parse().ok();
        number.and_then(serde_json::Number::from_f64).map_or_else(|| text.into(), Value::Number)
    }

    fn schema(&self) -> Value {
        match self {
            Self::Any => json!({"type": "number"}),
            Self::NonNegative => json!({"type": "number", "minimum": 0}),
            Self::Positive => json!({"type": "number", "exclusiveMinimum": 0}),
            Self::Between(low, high) => json!({"type": "number", "minimum": low, "maximum": high}),
            Self::Fraction => {
                json!({"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 1})
            }
        }
    }
}

/// A whole number from a least one up to a limit.
pub struct Whole(pub usize, pub usize);

impl Shape for Whole {
    type Read = usize;

    fn read(&self, value: Value) -> Result<usize> {
        let (Self(least, limit), value) = (self, unboxed(value));
        let from_float = || value.as_f64().filter(|n| n.fract() == 0.0 && *n >= 0.0);
        match value.as_u64().or_else(|| from_float().map(|n| n as u64)).map(|n| n as usize) {
            Some(number) if number > *limit => {
                Err(Error::new(Code::TooLarge, format!("is {value}; the limit is {limit}")))
            }
            Some(number) if number >= *least => Ok(number),
            _ => Err(expected(&format!("a whole number of {least} or more"), &value)),
        }
    }

    fn spelt(&self, text: &str) -> Value {
        text.parse::<u64>().map_or_else(|_| Number::Any.spelt(text), Value::from)
    }

    fn schema(&self) -> Value {
        match self {
            Self(least, usize::MAX) => json!({"type": "integer", "minimum": least}),
            Self(least, limit) => json!({"type": "integer", "minimum": least, "maximum": limit}),
        }
    }
}

/// A boolean.
pub struct Flag;

impl Shape for Flag {
    type Read = bool;

    fn read(&self, value: Value) -> Result<bool> {
        let value = unboxed(value);
        value.as_bool().ok_or_else(|| expected("true or false", &value))
    }

    fn spelt(&self, text: &str) -> Value {
        match text.to_ascii_lowercase().as_str() {
            "true" | "1" => true.into(),
            "false" | "0" => false.into(),
            _ => text.into(),
        }
    }

    fn schema(&self) -> Value {
        json!({"type": "boolean"})
    }
}

/// The name of a column or level. A number is a name too, as pandas' default headers are.
pub struct Name;

impl Shape for Name {
    type Read = String;

    fn read(&self, value: Value) -> Result<String> {
        match unboxed(value) {
            Value::String(name) => Ok(name),
            Value::Bool(flag) => Ok(flag.to_string()),
            other => {
                other.as_f64().map(|n| n.to_string()).ok_or_else(|| expected("a name", &other))
            }
        }
    }

    fn schema(&self) -> Value {
        json!({"type": "string"})
    }
}

/// A column's name. The decoder has taken the other form, an array with these types of item.
pub struct PerRow(pub &'static [&'static str]);

impl Shape for PerRow {
    type Read = String;

    fn read(&self, value: Value) -> Result<String> {
        match unboxed(value) {
            Value::String(name) => Ok(name),
            other => {
                Err(expected("an array with an entry for each row, or a column's name", &other))
            }
        }
    }

    fn schema(&self) -> Value {
        json!({"oneOf": [{"type": "array", "items": {"type": self.0}}, {"type": "string"}]})
    }
}

/// One of a few punctuation marks, each with a name that is easier to put in an address.
pub struct Mark(pub &'static [(u8, &'static str)]);

impl Shape for Mark {
    type Read = u8;

    fn read(&self, value: Value) -> Result<u8> {
        let value = unboxed(value);
        let text = value.as_str().unwrap_or_default();
        let found = self.0.iter().find(|&&(mark, name)| text.as_bytes() == [mark] || text == name);
        found.map(|&(mark, _)| mark).ok_or_else(|| not_among(&self.schema(), &value))
    }

    fn schema(&self) -> Value {
        let spellings = self.0.iter().flat_map(|&(mark, name)| [json!(mark as char), json!(name)]);
        json!({"type": "string", "examples": spellings.collect::<Value>()})
    }
}

/// One of the names of an enum.
pub struct Choice<T>(PhantomData<T>);

/// The shape of any enum.
pub const fn choice<T>() -> Choice<T> {
    Choice(PhantomData)
}

impl<T: DeserializeOwned + ToSchema> Shape for Choice<T> {
    type Read = T;

    fn read(&self, value: Value) -> Result<T> {
        let value = unboxed(value);
        let read = value.is_string().then(|| T::deserialize(&value).ok()).flatten();
        read.ok_or_else(|| not_among(&json!(T::schema()), &value))
    }

    fn schema(&self) -> Value {
        reference::<T>()
    }
}

fn not_among(schema: &Value, value: &Value) -> Error {
    let names = schema.get("enum").unwrap_or(&schema["examples"]).as_array().into_iter().flatten();
    let names: Vec<String> = names.map(Value::to_string).collect();
    expected(&format!("one of {}", names.join(", ")), value)
}

/// A list of at least one item and at most a limit of them; comma-separated in a query string.
pub struct List<S>(pub S, pub usize);

impl<S: Shape> Shape for List<S> {
    type Read = Vec<S::Read>;

    fn read(&self, value: Value) -> Result<Self::Read> {
        let (Self(item, limit), items) = (self, listed(value));
        if items.len() > *limit {
            let detail = format!("has {} entries; the limit is {limit}", items.len());
            return Err(Error::new(Code::TooLarge, detail));
        }
        let read = |(place, value)| {
            item.read(value).map_err(|error| within(format_args!("entry {place}"), error))
        };
        items.into_iter().enumerate().map(read).collect()
    }

    fn spelt(&self, text: &str) -> Value {
        embedded_json(text).unwrap_or_else(|| text.split(',').map(|t| self.0.spelt(t)).collect())
    }

    fn schema(&self) -> Value {
        let mut schema = json!({"type": "array", "items": self.0.schema()});
        if self.1 < usize::MAX {
            schema["maxItems"] = self.1.into();
        }
        schema
    }
}

/// An object by name; `name:value` pairs with commas between in a query string.
pub struct ByName<S>(pub S);

impl<S: Shape> Shape for ByName<S> {
    type Read = Vec<(String, S::Read)>;

    fn read(&self, value: Value) -> Result<Self::Read> {
        let read = |(name, value): (String, Value)| match self.0.read(value) {
            Ok(read) => Ok((name, read)),
            Err(error) => Err(within(format_args!("of {}", quoted(&name)), error)),
        };
        object(value)?.into_iter().map(read).collect()
    }

    fn spelt(&self, text: &str) -> Value {
        let pair = |pair: &str| {
            pair.rsplit_once(':').map(|(name, value)| (name.to_owned(), self.0.spelt(value)))
        };
        let pairs = || text.split(',').map(pair).collect::<Option<_>>().map(Value::Object);
        embedded_json(text).or_else(pairs).unwrap_or_else(|| text.into())
    }

    fn schema(&self) -> Value {
        json!({"type": "object", "additionalProperties": self.0.schema()})
    }
}

/// The fields of an object.
pub fn object(value: Value) -> Result<Map<String, Value>> {
    match unboxed(value) {
        Value::Object(fields) => Ok(fields),
        other => Err(expected("an object", &other)),
    }
}

/// Takes the `known` fields of an object, in order, and refuses any other.
pub fn fields<const N: usize>(value: Value, known: [&str; N]) -> Result<[Value; N]> {
    let mut fields = object(value)?;
    let taken = known.map(|name| fields.remove(name).filter(|v| !is_absent(v)).unwrap_or_default());
    match fields.keys().next() {
        None => Ok(taken),
        Some(name) => {
            let detail = format!("is wrong: {}", unknown(name, "a field", known.iter()));
            Err(Error::new(Code::UnknownField, detail))
        }
    }
}

/// A document that an earlier reply held, in the given version of its format.
pub struct Document<T>(u32, PhantomData<T>);

/// The shape of any document.
pub const fn document<T>(version: u32) -> Document<T> {
    Document(version, PhantomData)
}

impl<T: DeserializeOwned + ToSchema> Shape for Document<T> {
    type Read = T;

    fn read(&self, value: Value) -> Result<T> {
        let fields = object(value)?;
        let refuse = |detail: String| Error::new(Code::InvalidOption, detail);
        // The version comes first: a later format's other fields would only confuse.
        match fields.get("format_version").cloned().map(unboxed) {
            None if fields.contains_key("model") => {
                Err(refuse("is a whole /fit reply; send its `model` field".into()))
            }
            None if fields.contains_key("fit") => {
                Err(refuse("is a whole /cv reply; send the `model` field of its `fit`".into()))
            }
            None => {
                Err(refuse("has no `format_version`; send it whole, as it was returned".into()))
            }
            Some(version) if version != self.0 => {
                Err(within("`format_version`", expected(&self.0.to_string(), &version)))
            }
            Some(_) => T::deserialize(Lenient(fields.into()))
                .map_err(|error| refuse(format!("is damaged: {:.300}", error.to_string()))),
        }
    }

    fn spelt(&self, text: &str) -> Value {
        embedded_json(text).unwrap_or_else(|| text.into())
    }

    fn schema(&self) -> Value {
        reference::<T>()
    }
}
