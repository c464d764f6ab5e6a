//! The routes, and errors as replies.

use std::sync::{Arc, LazyLock};

use axum::Router;
use axum::extract::{Request, State};
use axum::http::header::{CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, Method, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};

use super::{Service, jobs};
use crate::wire::{self, Route};
use crate::{Code, Error};

/// The routes that machines poll.
pub const PROBES: [&str; 3] = ["/healthz", "/readyz", "/metrics"];

const JSON: &str = "application/json";

pub fn router(service: Arc<Service>) -> Router {
    let mut router = Router::new();
    for route in Route::ALL {
        let handle = move |State(service): State<Arc<Service>>, request: Request| async move {
            jobs::handle(&service, route, request).await.unwrap_or_else(|error| problem(&error))
        };
        router = router.route(route.path(), post(handle));
    }
    router
        .route("/healthz", get(async || ([(CONTENT_TYPE, JSON)], r#"{"status":"ok"}"#)))
        .route("/readyz", get(ready))
        .route("/metrics", get(metrics))
        .route("/openapi.yaml", get(openapi))
        .merge(super::page::routes())
        .with_state(service)
        .method_not_allowed_fallback(wrong_method)
        .fallback(not_found)
}

/// What logs and metrics call a path. Callers must not be able to mint labels.
pub fn label(path: &str) -> &'static str {
    let others = PROBES.into_iter().chain(["/openapi.yaml", "/openapi.json", "/docs", "/"]);
    let mut known = Route::ALL.into_iter().map(Route::path).chain(others);
    known.find(|&known| known == path).unwrap_or("other")
}

fn problem(error: &Error) -> Response {
    let status = StatusCode::from_u16(wire::status(error)).expect("it is an HTTP status");
    let content_type = [(CONTENT_TYPE, "application/problem+json")];
    let mut response = (status, content_type, wire::problem_json(error)).into_response();
    let advice = match status {
        StatusCode::SERVICE_UNAVAILABLE => Some((RETRY_AFTER, "1")),
        StatusCode::UNAUTHORIZED => Some((WWW_AUTHENTICATE, "Bearer")),
        _ => None,
    };
    response
        .headers_mut()
        .extend(advice.map(|(name, text)| (name, HeaderValue::from_static(text))));
    response.extensions_mut().insert(error.code);
    response
}

async fn ready(State(service): State<Arc<Service>>) -> Response {
    match service.runner.check_open() {
        Ok(()) => ([(CONTENT_TYPE, JSON)], r#"{"status":"ready"}"#).into_response(),
        Err(error) => problem(&error),
    }
}

async fn metrics(State(service): State<Arc<Service>>) -> impl IntoResponse {
    let content_type = "application/openmetrics-text; version=1.0.0; charset=utf-8";
    ([(CONTENT_TYPE, content_type)], service.metrics.encode(service.runner.load()))
}

async fn openapi() -> impl IntoResponse {
    static YAML: LazyLock<String> = LazyLock::new(wire::openapi_yaml);
    ([(CONTENT_TYPE, "application/yaml")], YAML.as_str())
}

async fn wrong_method(method: Method, uri: Uri) -> Response {
    let path = uri.path();
    let right = if Route::ALL.map(Route::path).contains(&path) { "POST" } else { "GET" };
    problem(&Error::new(Code::MethodNotAllowed, format!("{path} takes {right}, not {method}")))
}

async fn not_found(uri: Uri) -> Response {
    let (path, jobs) = (uri.path(), Route::ALL.map(Route::path).join(", "));
    let detail = format!("there is no route {path}; POST to one of {jobs}, or read /docs");
    problem(&Error::new(Code::NotFound, detail))
}
