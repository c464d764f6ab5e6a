//! What is recorded of each request: its id, its span, its log line and its metrics.

use std::convert::Infallible;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use axum::http::{HeaderName, HeaderValue, Request};
use axum::response::Response;
use hyper::body::{Body, Incoming};
use tracing::{Instrument, Span};

use super::metrics::Metrics;
use super::{Service, routes};
use crate::Code;

const REQUEST_ID: HeaderName = HeaderName::from_static("x-request-id");
const TRACEPARENT: HeaderName = HeaderName::from_static("traceparent");
const MAX_ID_BYTES: usize = 128;

/// nginx's status for a client that left before its reply.
const CLIENT_LEFT: u16 = 499;

/// A request and its reply. It is recorded when dropped, which a streamed reply puts off.
pub struct Exchange {
    metrics: Arc<Metrics>,
    span: Span,
    route: &'static str,
    start: Instant,
    status: OnceLock<u16>,
    error: OnceLock<Code>,
    body_unread: AtomicBool,
}

impl Exchange {
    pub fn body_was_read(&self) {
        self.body_unread.store(false, Relaxed);
    }

    pub fn failed(&self, code: Code) {
        self.error.set(code).ok();
    }
}

/// Gets the reply to `request` from `next`, and says whether some of the body is still unread.
pub async fn observe<F: Future<Output = Result<Response, Infallible>>>(
    service: &Service,
    mut request: Request<Incoming>,
    next: impl FnOnce(Request<Incoming>) -> F,
) -> (Response, bool) {
    let headers = request.headers();
    let id = headers.get(REQUEST_ID).filter(|id| is_plain(id)).map_or_else(new_id, |id| {
        // A clone would keep the connection's whole read buffer from being reused.
        HeaderValue::from_bytes(id.as_bytes()).expect("it is a header already")
    });
    let parent = headers.get(TRACEPARENT).and_then(|parent| parent.to_str().ok());
    // At the highest level, so that no --log-level strips the id from the lines that remain.
    let span = tracing::error_span!(
        "request",
        request_id = id.to_str().ok(),
        traceparent = parent.filter(|parent| is_traceparent(parent)),
    );
    let exchange = Arc::new(Exchange {
        metrics: service.metrics.clone(),
        span: span.clone(),
        route: routes::label(request.uri().path()),
        start: Instant::now(),
        status: OnceLock::new(),
        error: OnceLock::new(),
        body_unread: AtomicBool::new(!request.body().is_end_stream()),
    });
    request.extensions_mut().insert(exchange.clone());
    let Ok(mut response) = next(request).instrument(span).await;
    exchange.status.set(response.status().as_u16()).ok();
    if let Some(&code) = response.extensions().get() {
        exchange.failed(code);
    }
    response.headers_mut().insert(REQUEST_ID, id);
    (response, exchange.body_unread.load(Relaxed))
}

impl Drop for Exchange {
    fn drop(&mut self) {
        if self.status.get().is_none() {
            self.failed(Code::Cancelled);
        }
        let (route, elapsed) = (self.route, self.start.elapsed());
        let status = self.status.get().copied().unwrap_or(CLIENT_LEFT);
        let name = self.error.get().and_then(|code| serde_json::to_value(code).ok());
        let error = name.as_ref().and_then(|name| name.as_str());
        self.metrics.count_request(route, status, error, elapsed);

        let _entered = self.span.enter();
        let ms = elapsed.as_micros() as f64 / 1e3;
        if self.error.get() == Some(&Code::Internal) {
            tracing::error!(route, status, error, ms, "finished");
        } else if routes::PROBES.contains(&route) {
            tracing::debug!(route, status, error, ms, "finished");
        } else {
            tracing::info!(route, status, error, ms, "finished");
        }
    }
}

fn is_plain(id: &HeaderValue) -> bool {
    (1..=MAX_ID_BYTES).contains(&id.len()) && id.as_bytes().iter().all(u8::is_ascii_graphic)
}

fn new_id() -> HeaderValue {
    format!("{:016x}", fastrand::u64(..)).try_into().expect("hexadecimal digits make a header")
}

/// Whether `text` has the shape of a W3C trace context: version, trace, parent and flags.
fn is_traceparent(text: &str) -> bool {
    text.split('-').map(str::len).eq([2, 32, 16, 2])
        && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f' | b'-'))
}
