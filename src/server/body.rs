//! Reading a body into one buffer, whose memory is reserved first.

use std::collections::TryReserveError;

use axum::body::Body;
use bytes::Bytes;
use http_body_util::BodyExt;
use hyper::body::Body as _;
use tokio::time::timeout_at;

use super::Config;
use super::heap::Buffer;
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
    let mut owner = Buffer::expecting(declared);
    let buffer = &mut owner.0;
    buffer.try_reserve_exact(declared).map_err(past_the_machine)?;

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
            lease.grow(length)?;
            buffer.try_reserve(chunk.len()).map_err(past_the_machine)?;
        }
        buffer.extend_from_slice(&chunk);
        pace.advance(chunk.len());
    }
    Ok((Bytes::from_owner(owner), lease))
}

/// The budget may have been set larger than the machine, where a plain allocation would abort.
fn past_the_machine(_: TryReserveError) -> Error {
    Error::new(Code::TooLarge, "the body does not fit in this machine's memory")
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
