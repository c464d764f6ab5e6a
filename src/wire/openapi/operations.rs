//! The routes, their replies and their examples.

use serde_json::{Map, Value, json};

use super::{component, requests};
use crate::wire::Route;

const ERRORS: [(&str, &str, &str); 9] = [
    ("400", "Unreadable", "The body is not in the format that it claims."),
    ("401", "Unauthorized", "The API key is absent or wrong."),
    ("408", "RequestTimeout", "The request was sent too slowly."),
    ("413", "TooLarge", "The request is past a limit, which `detail` names."),
    ("415", "UnsupportedMediaType", "The content type or encoding is not supported."),
    ("422", "Unprocessable", "The request is readable but wrong, or has no certified answer."),
    ("500", "Internal", "A bug in the service."),
    ("503", "Unavailable", "The service is busy or shutting down. Try again after `Retry-After`."),
    ("504", "Deadline", "The deadline passed."),
];

/// The error replies, by name.
pub fn errors() -> Value {
    let content = json!({"application/problem+json": {"schema": component("schemas", "Problem")}});
    let error = |(_, name, text)| (name, json!({"description": text, "content": content}));
    let mut errors: Value = ERRORS.into_iter().map(error).collect();
    errors["Unavailable"]["headers"] =
        json!({"Retry-After": {"description": "Seconds to wait.", "schema": {"type": "integer"}}});
    errors
}

/// Every route.
pub fn paths() -> Map<String, Value> {
    let text = json!({"type": "string"});
    let state = json!({"type": "object", "properties": {"status": text}});
    let object = json!({"type": "object"});
    let pages = [
        ("/", "page", "The web page.", "text/html", &text),
        ("/docs", "docs", "This description, as a web page.", "text/html", &text),
        ("/healthz", "health", "Whether the process is alive.", "application/json", &state),
        ("/readyz", "ready", "Whether the service takes jobs.", "application/json", &state),
        ("/metrics", "metrics", "Metrics for Prometheus.", "application/openmetrics-text", &text),
        ("/openapi.json", "openapi_json", "This description.", "application/json", &object),
        ("/openapi.yaml", "openapi_yaml", "This description.", "application/yaml", &object),
    ];
    let get = |(path, id, summary, media, schema): (&str, &str, &str, &str, _)| {
        let reply = json!({"description": summary, "content": {media: {"schema": schema}}});
        let operation = json!({"operationId": id, "summary": summary, "responses": {"200": reply}});
        (path.to_owned(), json!({"get": operation}))
    };
    let jobs = Route::ALL.map(|route| (route.path().to_owned(), json!({"post": job(route)})));
    let mut paths: Map<String, Value> = pages.map(get).into_iter().chain(jobs).collect();
    paths["/readyz"]["get"]["responses"]["503"] = component("responses", "Unavailable");
    paths
}

fn job(route: Route) -> Value {
    let summary = match route {
        Route::Fit => "Fits one model at one lambda.",
        Route::Path => "Fits a model at each lambda of a grid.",
        Route::Cv => "Chooses lambda and the L1 share by cross-validation, and fits that model.",
        Route::Predict => "Applies a returned model to new rows.",
        Route::Batch => "Runs /fit or /cv on each group of a table.",
        Route::Moments => {
            "Reduces rows, or earlier sums, to sums that a fit accepts in their place."
        }
    };
    let reply = component("schemas", &format!("{route:?}Reply"));
    let mut content = json!({"application/json": {"schema": reply}});
    if matches!(route, Route::Path | Route::Cv | Route::Batch) {
        let lines = "Lines of `{\"progress\": {\"done\", \"total\"}}`, and then one of \
            `{\"result\"}` or `{\"error\"}`.";
        content["application/x-ndjson"] =
            json!({"schema": {"type": "string", "description": lines}});
    }
    if matches!(route, Route::Path | Route::Cv) {
        content["image/svg+xml"] =
            json!({"schema": {"type": "string", "description": "The plot."}});
    }
    let errors = ERRORS.map(|(status, name, _)| (status, component("responses", name)));
    let mut responses: Value = errors.into_iter().collect();
    // The HTTP layer sends these two itself, with no body.
    responses["414"] =
        json!({"description": "The URL is over 64 KiB. Send the options in a multipart upload."});
    responses["431"] = json!({"description": "The URL and headers are over 128 KiB."});
    responses["200"] = json!({"description": "The answer, in the form that `Accept` asks for.", "content": content});
    json!({
        "operationId": route.path()[1..],
        "summary": summary,
        "security": [{}, {"bearer": []}],
        "parameters": requests::parameters_of(route),
        "requestBody": requests::body(route, examples(route)),
        "responses": responses,
    })
}

fn examples(route: Route) -> Value {
    let x = json!([[1, 2], [2, 1], [3, 5], [4, 3], [5, 8], [6, 4]]);
    let y = json!([3, 2, 8, 6, 13, 9]);
    let table = json!({
        "shop": ["north", "north", "north", "north", "south", "south", "south", "south"],
        "price": [2.0, 2.5, 3.0, 3.5, 2.0, 2.4, 3.1, 3.6],
        "display": ["end", "aisle", "end", "aisle", "aisle", "end", "aisle", "end"],
        "units": [58, 41, 44, 25, 35, 42, 24, 28],
    });
    let example = |summary: &str, value: Value| json!({"summary": summary, "value": value});
    match route {
        Route::Fit => json!({
            "matrix": example("Ridge on a matrix", json!({
                "x": [[1, 0], [0, 1], [1, 1]], "y": [1, 2, 0.5], "lambda": 0.1, "alpha": 1,
            })),
            "table": example("Counts from a table, with a bound", json!({
                "table": table, "target": "units", "family": "poisson", "lambda": 0.1,
                "upper": {"price": 0},
            })),
        }),
        Route::Path => json!({
            "matrix": example("A lasso path", json!({"x": x, "y": y, "l1_ratio": 1, "n_lambdas": 10})),
        }),
        Route::Cv => json!({
            "table": example("Two mixes", json!({
                "table": table, "target": "units", "folds": 4, "l1_ratios": [0.5, 1], "n_lambdas": 10,
            })),
        }),
        Route::Predict => json!({
            "matrix": example("The ridge model of /fit's example", json!({
                "x": [[2, 1], [0, 3]],
                "model": {
                    "format_version": 1, "family": "gaussian", "intercept": 0, "n_features": 2,
                    "terms": [
                        {"index": 0, "column": "x0", "weight": 0.190616},
                        {"index": 1, "column": "x1", "weight": 1.099707},
                    ],
                },
            })),
        }),
        Route::Batch => json!({
            "table": example("A model for each shop", json!({
                "table": table, "target": "units", "group_by": ["shop"], "lambda": 0.1,
            })),
        }),
        Route::Moments => json!({
            "matrix": example("Two folds", json!({"x": x, "y": y, "fold_ids": [1, 2, 1, 2, 1, 2]})),
        }),
    }
}
