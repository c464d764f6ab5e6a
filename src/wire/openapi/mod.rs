//! The OpenAPI description. Replies come from their types, and requests from the options' catalogue.

mod operations;
mod requests;

use serde::Serialize;
use serde_json::{Map, Value, json};
use utoipa::OpenApi;

use super::batch::BatchReply;
use super::moments::MomentsReply;
use super::options::{FoldStrategy, Task};
use super::predict::PredictReply;
use super::problem::Problem;
use super::replies::{CvReply, FitReply, PathReply};
use crate::model::{Scale, UnseenLevels};

const INTRODUCTION: &str = "Fits elastic net models, and certifies each answer as optimal.

Data is a matrix `x` with `y`, a table with the name of its `target`, or the `moments` of rows that \
were reduced earlier. Options go in the JSON body, in the `options` part of a form, or in the query \
string. A body may be compressed with gzip or zstd. The service keeps nothing between requests.";

/// Collects the schemas of these types and of all that they hold.
#[derive(OpenApi)]
#[openapi(components(schemas(
    FitReply,
    PathReply,
    CvReply,
    PredictReply,
    BatchReply,
    MomentsReply,
    Problem,
    FoldStrategy,
    Scale,
    Task,
    UnseenLevels
)))]
struct Types;

/// The top level, as a struct so that its fields keep the order in which people read them.
#[derive(Serialize)]
struct Document {
    openapi: &'static str,
    info: Value,
    paths: Map<String, Value>,
    components: Value,
}

fn document() -> Document {
    let mut components = json!(Types::openapi().components);
    for (name, schema) in requests::schemas() {
        components["schemas"][name] = schema;
    }
    components["parameters"] = requests::parameters();
    components["responses"] = operations::errors();
    components["securitySchemes"] = json!({"bearer": {
        "type": "http",
        "scheme": "bearer",
        "description": "Needed only when the server was started with `--api-key`.",
    }});
    let info = json!({
        "title": "enetd",
        "version": env!("CARGO_PKG_VERSION"),
        "description": INTRODUCTION,
        "license": {"name": "MIT", "identifier": "MIT"},
    });
    Document { openapi: "3.1.0", info, paths: operations::paths(), components }
}

/// The OpenAPI description of the service, as YAML.
pub fn openapi_yaml() -> String {
    let yaml = yaml_serde::to_string(&document()).expect("JSON values are valid YAML");
    // Readers of YAML 1.1 would take the bare key `y` for true.
    yaml.replace("  y:\n", "  'y':\n")
}

/// The OpenAPI description of the service, as JSON.
pub fn openapi_json() -> String {
    serde_json::to_string(&document()).expect("JSON values always serialise")
}

/// A reference to a named entry of one `section` of the components.
fn component(section: &str, name: &str) -> Value {
    json!({"$ref": format!("#/components/{section}/{name}")})
}
