//! What each job route accepts.

use serde_json::{Map, Value, json};

use super::component;
use crate::wire::Route;
use crate::wire::options::{self, CATALOGUE, ConstraintShape, Entry, scope};

const FILE_TYPES: [&str; 5] = [
    "text/csv",
    "text/tab-separated-values",
    "application/vnd.apache.arrow.stream",
    "application/vnd.apache.arrow.file",
    "application/vnd.apache.parquet",
];

fn request_name(route: Route) -> String {
    format!("{route:?}Request")
}

fn description(entry: &Entry) -> String {
    entry.description.concat().trim().into()
}

fn described(mut schema: Value, description: &str) -> Value {
    schema["description"] = description.into();
    schema
}

/// Whether an option can be of use beside a file, which is when the query string is needed.
fn suits_query(entry: &&Entry) -> bool {
    scope::takes(entry.scope, scope::TABLE)
}

/// The named schemas that requests use.
pub fn schemas() -> impl Iterator<Item = (String, Value)> {
    let counts = json!({"type": "array", "items": {"type": "integer", "minimum": 0}});
    let sparse = json!({
        "type": "object",
        "description": "A sparse matrix as SciPy holds it. `csr` and `csc` need `indices` and \
            `indptr`; `coo` needs `row` and `col`. Repeated cells add up.",
        "required": ["format", "shape", "data"],
        "additionalProperties": false,
        "properties": {
            "format": {"type": "string", "enum": ["csr", "csc", "coo"]},
            "shape": {"type": "array", "items": counts["items"], "minItems": 2, "maxItems": 2},
            "data": {"type": "array", "items": {"type": "number"}},
            "indices": counts, "indptr": counts, "row": counts, "col": counts,
        },
    });
    let upload = json!({
        "type": "object",
        "required": ["data"],
        "properties": {
            "data": {"type": "string", "format": "binary", "description": "The table's file."},
            "options": {"type": "string", "description": "The options, as a JSON object."},
        },
    });
    let shared = [
        ("SparseMatrix", sparse),
        ("Upload", upload),
        ("Constraint", ConstraintShape::definition()),
    ];
    let requests = Route::ALL.map(|route| (request_name(route), json_request(route)));
    shared.into_iter().map(|(name, schema)| (name.into(), schema)).chain(requests)
}

fn json_request(route: Route) -> Value {
    let field =
        |entry: &Entry| (entry.name.into(), described((entry.schema)(), &description(entry)));
    let mut fields: Map<String, Value> = options::of_route(route).map(field).collect();
    let open = json!({"type": "object", "additionalProperties": true});
    let table = json!({
        "description": "A table: a list of records, an object of columns, or pandas' `split` form.",
        "oneOf": [{"type": "array", "items": open}, open],
    });
    fields.insert("table".into(), table);
    if route != Route::Batch {
        let rows =
            json!({"type": "array", "items": {"type": "array", "items": {"type": "number"}}});
        let x = json!({
            "description": "The features: an array of rows, or a sparse matrix. `X` is the same.",
            "oneOf": [rows, component("schemas", "SparseMatrix")],
        });
        fields.insert("x".into(), x);
    }
    if !matches!(route, Route::Batch | Route::Predict) {
        let y = json!({
            "description": "The response of each row. For `binomial`: shares from 0 to 1, booleans, \
                or two labels, of which the later in sorted order is positive.",
            "type": "array",
            "items": {"type": ["number", "string", "boolean"]},
        });
        fields.insert("y".into(), y);
    }
    json!({"type": "object", "additionalProperties": false, "properties": fields})
}

/// The query parameters, by name.
pub fn parameters() -> Value {
    let parameter = |entry: &Entry| {
        let mut parameter = json!({
            "name": entry.name,
            "in": "query",
            "description": description(entry),
            "schema": (entry.schema)(),
        });
        // What is more than a value or a list of values is written as text: see `BODY`.
        let schema = &parameter["schema"];
        let is_nested = schema.get("oneOf").is_some()
            || schema["type"] == "object"
            || schema["items"].get("$ref").is_some()
            || entry.name == "model";
        if is_nested {
            parameter["schema"] = json!({"type": "string"});
        } else if schema["type"] == "array" {
            parameter["explode"] = false.into();
        }
        (entry.name, parameter)
    };
    CATALOGUE.iter().filter(suits_query).map(parameter).collect()
}

/// References to the query parameters of a route.
pub fn parameters_of(route: Route) -> Value {
    let entries = options::of_route(route).filter(suits_query);
    entries.map(|entry| component("parameters", entry.name)).collect()
}

const BODY: &str = "JSON holds data and options together. Any other type is a table, with the \
    options in the query string: there a list is comma-separated, an object is `name:value` pairs \
    with commas between, and either may be written as JSON.";

/// The bodies that a route accepts, with its JSON `examples`.
pub fn body(route: Route, examples: Value) -> Value {
    let file = json!({"schema": {"type": "string", "format": "binary"}});
    let mut content: Value = FILE_TYPES.into_iter().map(|name| (name, file.clone())).collect();
    content["multipart/form-data"] = json!({"schema": component("schemas", "Upload")});
    content["application/json"] =
        json!({"schema": component("schemas", &request_name(route)), "examples": examples});
    json!({"required": true, "description": BODY, "content": content})
}
