//! A request's options, gathered from its JSON and its query string.

mod catalogue;
mod lenient;
mod per_feature;
pub mod scope;
mod shapes;

use std::collections::BTreeMap;
use std::mem::take;

pub use catalogue::{CATALOGUE, Entry, FoldStrategy, MAX_FOLDS, Missing, Options, Task};
pub use per_feature::{ConstraintShape, Values, not_a_feature};
use scope::{BATCH, CV, FIT, MATRIX, SUMS, Scope, TABLE};
use serde_json::Value;
pub use shapes::{Number, Shape, within};

use super::Route;
use super::decode::Envelope;
use crate::data::names::unknown;
use crate::data::table::Cells;
use crate::{Code, Error, Result};

/// The fields that the decoder takes for itself.
const DATA_FIELDS: [&str; 3] = ["x", "y", "table"];

/// Takes the options out of `envelope` and `query`, and refuses any that is unknown, out of range,
/// or of no use to this route or this data.
pub fn read(route: Route, envelope: &mut Envelope, query: &str) -> Result<Options> {
    let mut options = Options::default();
    let mut given: Vec<&Entry> = Vec::with_capacity(8);
    let mut store = |entry: &'static Entry, value: Option<Value>| {
        let name = entry.name;
        if given.iter().any(|other| other.name == name) {
            return Err(Error::option(name, format!("`{name}` is given twice")));
        }
        given.push(entry);
        value
            .map_or(Ok(()), |value| (entry.store)(&mut options, value))
            .map_err(|error| within(format_args!("`{name}`"), error).in_field(name))
    };
    for (name, value) in take(&mut envelope.options) {
        let is_absent = lenient::is_absent(&value);
        if !(is_absent && DATA_FIELDS.contains(&&*name)) {
            let entry = find(&name, route)?;
            if !is_absent {
                store(entry, Some(value))?;
            }
        }
    }
    for (name, text) in parameters(query) {
        let entry = find(&name, route)?;
        if !text.is_empty() {
            store(entry, Some((entry.spelt)(&text)))?;
        }
    }
    for (name, cells) in take(&mut envelope.row_fields) {
        match cells {
            // R writes a column's name as a list of one.
            Cells::Text { mut levels, codes }
                if codes == [0] && envelope.table.is_some() && name != "y" =>
            {
                store(find(name, route)?, Some(levels.remove(0).into()))?;
            }
            cells => {
                if name != "y" {
                    store(find(name, route)?, None)?;
                }
                envelope.row_fields.push((name, cells));
            }
        }
    }
    let data = kind_of_data(route, envelope, &options)?;
    let task = if route == Route::Batch { options.task() } else { route };
    given.iter().try_for_each(|entry| check_applies(entry, route, task, data))?;
    Ok(options)
}

impl Options {
    /// Whether each fit sees only one group of the table.
    pub fn is_batch(&self) -> bool {
        self.group_by.is_some()
    }

    /// The route whose job `/batch` runs on each group.
    pub fn task(&self) -> Route {
        if self.task == Some(Task::Cv) { Route::Cv } else { Route::Fit }
    }
}

/// The query's parameters. One that is repeated becomes a comma-separated list.
fn parameters(query: &str) -> BTreeMap<String, String> {
    let mut parameters = BTreeMap::<String, String>::new();
    for (name, text) in form_urlencoded::parse(query.as_bytes()) {
        (parameters.entry(name.into()))
            .and_modify(|list| list.extend([",", &text]))
            .or_insert_with(|| text.to_string());
    }
    parameters
}

/// The options that a route takes with some kind of data.
pub fn of_route(route: Route) -> impl Iterator<Item = &'static Entry> {
    CATALOGUE.iter().filter(move |entry| match route {
        Route::Batch => entry.scope & (BATCH | FIT | CV) != 0 && scope::takes(entry.scope, TABLE),
        _ => entry.scope & scope::of(route) != 0,
    })
}

fn find(name: &str, route: Route) -> Result<&'static Entry> {
    CATALOGUE.iter().find(|entry| entry.name == name).ok_or_else(|| {
        if DATA_FIELDS.contains(&name) {
            let detail = format!(
                "`{name}` must be data in a JSON body; a table's response is named by `target`"
            );
            return Error::option(name, detail);
        }
        let known = of_route(route).map(|entry| entry.name).chain(DATA_FIELDS);
        let detail = unknown(name, &format!("a field of {}", route.path()), known);
        Error::new(Code::UnknownField, detail).in_field(&name[..name.floor_char_boundary(200)])
    })
}

fn kind_of_data(route: Route, envelope: &Envelope, options: &Options) -> Result<Scope> {
    let refuse = |field, detail: &str| Err(Error::data(detail).in_field(field));
    let has_y = envelope.row_fields.iter().any(|(name, _)| *name == "y");
    match (envelope.x.is_some(), envelope.table.is_some(), options.moments.is_some()) {
        _ if has_y && route == Route::Predict => refuse("y", "/predict takes no `y`"),
        (false, true, false) => Ok(TABLE),
        (_, false, _) if route == Route::Batch => {
            refuse("table", "/batch needs a table: send `table`, or a file as the body")
        }
        (true, false, false) => Ok(MATRIX),
        (false, false, true) if has_y => {
            refuse("y", "`y` does not go with `moments`, which hold it")
        }
        (false, false, true) => Ok(SUMS),
        (false, false, false) => {
            refuse("x", "there is no data: send `x`, or `table`, or a file as the body")
        }
        _ => refuse("x", "send only one of `x`, a table and `moments`"),
    }
}

fn check_applies(entry: &Entry, route: Route, task: Route, data: Scope) -> Result<()> {
    let name = entry.name;
    if entry.scope & (scope::of(route) | scope::of(task)) == 0 {
        let owners = Route::ALL.into_iter().filter(|&owner| entry.scope & scope::of(owner) != 0);
        let owners = owners.map(Route::path).collect::<Vec<_>>().join(", ");
        let mut detail = format!("`{name}` is an option of {owners}, not of {}", task.path());
        if route != task {
            detail += ", which is this batch's `task`";
        } else if name == "lambda" && scope::of(route) & scope::GRIDS != 0 {
            detail += "; the nearest is `lambdas`";
        }
        return Err(Error::new(Code::UnknownField, detail).in_field(name));
    }
    if scope::takes(entry.scope, data) {
        return Ok(());
    }
    let reason = match data {
        SUMS => "needs the rows, which `moments` do not hold",
        MATRIX => "applies to a table, not to a matrix `x`",
        _ => "applies to a matrix `x`; a table names its own columns",
    };
    Err(Error::option(name, format!("`{name}` {reason}")))
}

/// Refuses an option that was given although another leaves it nothing to do.
pub fn forbid(field: &str, is_given: bool, reason: &str) -> Result<()> {
    if is_given { Err(Error::option(field, format!("`{field}` {reason}"))) } else { Ok(()) }
}

/// Refuses a list that was given with nothing in it.
pub fn forbid_empty<T>(field: &str, list: &Option<Vec<T>>) -> Result<()> {
    forbid(field, list.as_ref().is_some_and(Vec::is_empty), "must not be empty")
}
