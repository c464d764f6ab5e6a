//! Which form of reply the `Accept` header asks for.

use axum::http::HeaderMap;
use axum::http::header::ACCEPT;
use mime::Mime;

use crate::wire::Route;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    Json,
    Plot,
    Stream,
}

/// The form that the caller likes best of those that the route has, and otherwise JSON. Among
/// equals, a named type beats a wildcard and an earlier one a later.
pub fn form(route: Route, headers: &HeaderMap) -> Form {
    let streams = matches!(route, Route::Path | Route::Cv | Route::Batch);
    let plots = matches!(route, Route::Path | Route::Cv);
    let offer = |range: Mime| {
        let (form, named) = match range.essence_str() {
            "application/json" => (Form::Json, true),
            "application/x-ndjson" if streams => (Form::Stream, true),
            "image/svg+xml" if plots => (Form::Plot, true),
            "image/*" if plots => (Form::Plot, false),
            "application/*" | "*/*" => (Form::Json, false),
            _ => return None,
        };
        let quality = range.get_param("q").map_or(Some(1.0), |q| q.as_str().parse::<f32>().ok())?;
        (quality > 0.0).then_some((form, (quality, named)))
    };
    let lines = headers.get_all(ACCEPT).into_iter().filter_map(|line| line.to_str().ok());
    let ranges = lines.flat_map(|line| line.split(',')).filter_map(|text| text.trim().parse().ok());
    let best =
        ranges.filter_map(offer).reduce(|best, next| if next.1 > best.1 { next } else { best });
    best.map_or(Form::Json, |(form, _)| form)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn picks_the_best_form_that_the_route_has() {
        for (route, accept, expected) in [
            (Route::Path, "*/*", Form::Json),
            (Route::Path, "text/html", Form::Json),
            (Route::Path, "*/*, Image/SVG+XML", Form::Plot),
            (Route::Path, "application/json, image/svg+xml", Form::Json),
            (Route::Cv, "application/json;q=0.5, application/x-ndjson", Form::Stream),
            (Route::Cv, "image/svg+xml; q=0", Form::Json),
            (Route::Batch, "image/svg+xml, application/x-ndjson;q=0.1", Form::Stream),
            (Route::Fit, "application/x-ndjson", Form::Json),
        ] {
            let headers = HeaderMap::from_iter([(ACCEPT, accept.parse().unwrap())]);
            assert_eq!(form(route, &headers), expected, "{accept}");
        }
    }
}
