//! The one handler of the POST routes.

use std::num::NonZeroU64;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::Request;
use axum::http::header::{AUTHORIZATION, CONTENT_ENCODING, CONTENT_TYPE};
use axum::http::{HeaderMap, HeaderName, HeaderValue};
use axum::response::{IntoResponse, Response};
use subtle::ConstantTimeEq;

use super::connection::PastTheCap;
use super::exchange::Exchange;
use super::negotiate::{self, Form};
use super::{Service, body, stream};
use crate::wire::{self, Route};
use crate::{Code, Error, Result};

pub async fn handle(service: &Service, route: Route, request: Request) -> Result<Response> {
    let (mut head, body) = request.into_parts();
    let exchange = head.extensions.remove::<Arc<Exchange>>().expect("every request is observed");
    if let Some(key) = &service.config.api_key {
        authorize(&head.headers, key)?;
    }
    if head.extensions.get::<PastTheCap>().is_some() {
        return Err(service
            .runner
            .busy("connections", "every connection of --max-connections is in use".into()));
    }
    let form = negotiate::form(route, &head.headers);
    let content_type = header(&head.headers, CONTENT_TYPE);
    let content_encoding = header(&head.headers, CONTENT_ENCODING);
    let query = head.uri.query().unwrap_or_default().to_owned();
    // The head shares the connection's read buffer, which the body can now reuse.
    drop(head);

    let ticket = service.runner.open()?;
    if let Some(timeout) = timeout_in(&query) {
        ticket.shorten(timeout);
    }
    let (body, lease) = ticket.unless_stopped(body::read(body, &ticket, &service.config)).await?;
    exchange.body_was_read();
    let request = wire::Request {
        route,
        content_type,
        content_encoding,
        wants_plot: form == Form::Plot,
        query,
        body,
        max_body_bytes: service.config.max_body_bytes.get(),
    };
    if form == Form::Stream {
        return stream::respond(ticket, request, lease, exchange).await;
    }
    let work = move |budget: &_| wire::respond(request.clone(), budget, &|_, _| ());
    let reply = ticket.run(lease, Box::new(work)).await?;
    let content_type = HeaderValue::from_static(reply.content_type);
    Ok(([(CONTENT_TYPE, content_type)], reply.body).into_response())
}

/// The query's `timeout_ms`. A large body may wait long before its options are decoded, which is
/// also when a faulty value is reported.
fn timeout_in(query: &str) -> Option<Duration> {
    let (_, text) =
        form_urlencoded::parse(query.as_bytes()).find(|(name, _)| name == "timeout_ms")?;
    text.parse().map(NonZeroU64::get).map(Duration::from_millis).ok()
}

/// A header's values, joined as HTTP says that repeated ones are.
fn header(headers: &HeaderMap, name: HeaderName) -> Option<String> {
    let values = headers.get_all(name).into_iter();
    let texts = values.map(|value| String::from_utf8_lossy(value.as_bytes()).into_owned());
    texts.reduce(|all, next| all + ", " + &next)
}

fn authorize(headers: &HeaderMap, key: &str) -> Result<()> {
    let credentials = headers.get(AUTHORIZATION).map_or(&[][..], HeaderValue::as_bytes);
    let detail = match credentials.split_at_checked("Bearer ".len()) {
        Some((scheme, given)) if scheme.eq_ignore_ascii_case(b"Bearer ") => {
            if given.trim_ascii().ct_eq(key.as_bytes()).into() {
                return Ok(());
            }
            "the API key is wrong"
        }
        _ => "this server needs an API key: send the header `Authorization: Bearer KEY`",
    };
    Err(Error::new(Code::Unauthorized, detail))
}
