//! The web page and the viewer of the spec, compiled into the binary.

use std::sync::LazyLock;

use axum::Router;
use axum::http::header;
use axum::response::IntoResponse;
use axum::routing::get;

use crate::wire;

const HTML: &str = "text/html; charset=utf-8";
const SCRIPT: &str = "text/javascript; charset=utf-8";

/// Each file's path, media type and text.
const FILES: [(&str, &str, &str); 11] = [
    ("/", HTML, include_str!("assets/index.html")),
    ("/docs", HTML, include_str!("assets/docs.html")),
    ("/assets/columns.js", SCRIPT, include_str!("assets/columns.js")),
    ("/assets/docs.js", SCRIPT, include_str!("assets/docs.js")),
    ("/assets/dom.js", SCRIPT, include_str!("assets/dom.js")),
    ("/assets/index.js", SCRIPT, include_str!("assets/index.js")),
    ("/assets/results.js", SCRIPT, include_str!("assets/results.js")),
    ("/assets/service.js", SCRIPT, include_str!("assets/service.js")),
    ("/assets/style.css", "text/css; charset=utf-8", include_str!("assets/style.css")),
    ("/assets/icon.svg", "image/svg+xml", include_str!("assets/icon.svg")),
    ("/assets/wine.csv", "text/csv; charset=utf-8", include_str!("../../tests/data/wine.csv")),
];

/// The pages load nothing from elsewhere, and the browser refuses to parse any string as markup.
/// Plots are shown as images from blobs, where no script can run.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; \
    img-src 'self' blob:; connect-src 'self'; base-uri 'none'; form-action 'none'; \
    frame-ancestors 'none'; require-trusted-types-for 'script'";

static SPEC: LazyLock<String> = LazyLock::new(wire::openapi_json);

/// The routes of both pages and of all that they load.
pub fn routes<State: Clone + Send + Sync + 'static>() -> Router<State> {
    let spec = get(async || file("application/json", &SPEC));
    FILES
        .into_iter()
        .fold(Router::new().route("/openapi.json", spec), |router, (path, kind, text)| {
            router.route(path, get(async move || file(kind, text)))
        })
}

fn file(media_type: &'static str, text: &'static str) -> impl IntoResponse {
    let headers = [
        (header::CONTENT_TYPE, media_type),
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        // An upgraded server must not be driven by the last version's scripts.
        (header::CACHE_CONTROL, "no-cache"),
    ];
    (headers, text)
}
