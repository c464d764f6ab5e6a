//! Reading a body into one buffer, whose memory is reserved first.

use axum::body::Body;
use bytes::Bytes;
use http_body_util::BodyExt;
use hyper::body::Body as _;
use tokio::time::timeout_at;

use super::Config;
use super::pace::Pace;
use super::runner::{Lease, Ticket};
use crate::{Code, Error, Result};

pub async fn read(mut body: Body, ticket: &Ticket, config: &Config) -> Result<(Bytes, Lease)> {
    let limit = config.max_body_bytes.get();
    let declared = usize::try_from(body.size_hint().lower()).unwrap_or(usize::MAX);
    if declared > limit {
        return Err(too_large(limit));
    }
    let mut lease = ticket.admit(declared).await?;
    let mut buffer = Vec::new();
    grow(&mut buffer, declared)?;

    // A body that is too slow to arrive by the deadline would hold its memory for nothing.
    let share = config.io_timeout.div_duration_f64(config.timeout);
    let mut pace = Pace::new(config.io_timeout, (declared as f64 * share) as usize);
    while let Some(frame) =
        timeout_at(pace.due(), body.frame()).await.map_err(|_| too_slow(&pace, config))?
    {
        let Ok(chunk) = frame.map_err(broken)?.into_data() else { continue };
        let length = buffer.len() + chunk.len();
        if length > limit {
            return Err(too_large(limit));
        }
        if length > lease.bytes() {
            lease.resize((length + length / 8).min(limit))?;
            grow(&mut buffer, lease.bytes())?;
        }
        buffer.extend_from_slice(&chunk);
        pace.advance(chunk.len());
    }
    buffer.shrink_to_fit();
    lease.resize(buffer.len())?;
    Ok((buffer.into(), lease))
}

/// Fails, where a plain allocation would abort, if the budget is larger than the machine.
fn grow(buffer: &mut Vec<u8>, capacity: usize) -> Result<()> {
    let refused = |_| Error::new(Code::TooLarge, "the body does not fit in this machine's memory");
    buffer.try_reserve_exact(capacity - buffer.len()).map_err(refused)
}

fn too_large(limit: usize) -> Error {
    let detail = format!(
        "the body is larger than the limit of {limit} bytes; send less, use Arrow or Parquet, \
         or raise --max-body-bytes"
    );
    Error::new(Code::TooLarge, detail)
}

fn too_slow(pace: &Pace, config: &Config) -> Error {
    let detail = format!(
        "the body came too slowly: it must end, or advance by {} bytes, every {} ms \
         (--io-timeout-ms)",
        pace.quota(),
        config.io_timeout.as_millis(),
    );
    Error::new(Code::RequestTimeout, detail)
}

fn broken(_: axum::Error) -> Error {
    Error::new(Code::Unreadable, "the body ended early, or its chunked encoding is broken")
}
