//! Replies as `application/x-ndjson`: lines of progress, then the result or the error.

use std::convert::Infallible;
use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::http::HeaderName;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use futures_util::{StreamExt, stream};
use tokio::sync::watch;
use tokio::time::timeout;

use super::exchange::Exchange;
use super::runner::{Lease, Ticket};
use crate::wire::{self, Reply};
use crate::{Code, Result};

const LINE_EVERY: Duration = Duration::from_millis(50);

/// Runs the job. An error that comes before the first line keeps its own status, so that a proxy
/// can still retry a 503.
pub async fn respond(
    ticket: Ticket,
    request: wire::Request,
    lease: Lease,
    exchange: Arc<Exchange>,
) -> Result<Response> {
    let (report, progress) = watch::channel((0, 0));
    let advance = move |done, total| {
        // Threads report out of order, and a job that is started again counts from 0.
        report.send_if_modified(|shown| {
            let further = done > shown.0 || total != shown.1;
            further.then(|| *shown = (done, total)).is_some()
        });
    };
    let work = move |budget: &_| wire::respond(request.clone(), budget, &advance);
    let outcome = Some(Box::pin(ticket.run(lease, Box::new(work))) as _);
    let mut lines = Lines { outcome, progress, shown: (0, 0), exchange };

    let first = lines.advance().await?;
    let rest = stream::unfold(lines, async |mut lines| {
        lines.outcome.as_ref()?;
        let pieces = lines.advance().await.unwrap_or_else(|error| {
            lines.exchange.failed(error.code);
            wrap("error", wire::problem_json(&error).into()).into()
        });
        Some((stream::iter(pieces), lines))
    });
    let pieces = stream::iter(first).chain(rest.flatten()).map(Ok::<_, Infallible>);
    // nginx would otherwise hold the lines back.
    let unbuffered = (HeaderName::from_static("x-accel-buffering"), "no");
    let headers = [(CONTENT_TYPE, "application/x-ndjson"), unbuffered];
    Ok((headers, Body::from_stream(pieces)).into_response())
}

struct Lines {
    /// `None` once the job has ended. Dropping it cancels the job.
    outcome: Option<Pin<Box<dyn Future<Output = Result<Reply>> + Send>>>,
    progress: watch::Receiver<(usize, usize)>,
    shown: (usize, usize),
    exchange: Arc<Exchange>,
}

impl Lines {
    /// Waits until there is something to send, and returns its pieces.
    async fn advance(&mut self) -> Result<Vec<Bytes>> {
        let mut pieces = Vec::new();
        while let Some(outcome) = self.outcome.as_mut().filter(|_| pieces.is_empty()) {
            let ended = timeout(LINE_EVERY, outcome).await;
            let (done, total) = *self.progress.borrow();
            if std::mem::replace(&mut self.shown, (done, total)) != (done, total) {
                let progress = format!(r#"{{"done":{done},"total":{total}}}"#);
                pieces.extend(wrap("progress", progress.into()));
            }
            if let Ok(result) = ended {
                self.outcome = None;
                pieces.extend(wrap("result", result?.body));
            }
        }
        Ok(pieces)
    }
}

impl Drop for Lines {
    fn drop(&mut self) {
        if self.outcome.is_some() {
            self.exchange.failed(Code::Cancelled);
        }
    }
}

/// The line `{"name":json}`, in pieces so that a large result is not copied.
fn wrap(name: &str, json: Bytes) -> [Bytes; 3] {
    let json = json.slice(..json.trim_ascii_end().len());
    [format!(r#"{{"{name}":"#).into(), json, Bytes::from_static(b"}\n")]
}
