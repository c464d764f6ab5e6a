//! Bytes in, bytes out: request and reply shapes, conventions, formats and plots.

pub mod decode;
pub mod plot;

use bytes::Bytes;

use crate::fit::Progress;
use crate::spec::Solver;
use crate::{Budget, Error, Result};

/// A route that runs a job.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Route {
    /// One model at one lambda.
    Fit,
    /// A sweep over lambda.
    Path,
    /// Cross-validation.
    Cv,
    /// A stored model applied to new rows.
    Predict,
    /// One job for each group of a table.
    Batch,
    /// Rows reduced to mergeable sums.
    Moments,
}

/// A request, apart from HTTP.
#[derive(Clone, Debug)]
pub struct Request {
    /// The job to run.
    pub route: Route,
    /// The `Content-Type` header.
    pub content_type: Option<String>,
    /// The `Content-Encoding` header.
    pub content_encoding: Option<String>,
    /// Whether the caller asked for a plot in place of JSON.
    pub wants_plot: bool,
    /// The query string, still percent-encoded.
    pub query: String,
    /// The body as it was sent.
    pub body: Bytes,
    /// The most bytes that the body may decompress to.
    pub max_body_bytes: usize,
}

/// A successful reply.
pub struct Reply {
    /// The media type of `body`.
    pub content_type: &'static str,
    /// One line of JSON, or a plot. It holds its memory reservation until it is dropped.
    pub body: Bytes,
    /// The solver that gave the answer, if the route solves.
    pub solver: Option<Solver>,
    /// Whether `auto` had to fall back on Clarabel.
    pub fell_back: bool,
}

/// Decodes a request, runs its job and encodes the reply.
pub fn respond(_request: Request, _budget: &Budget, _progress: Progress) -> Result<Reply> {
    todo!()
}

/// The HTTP status of an error.
pub fn status(_error: &Error) -> u16 {
    todo!()
}

/// An error as one line of `application/problem+json`.
pub fn problem_json(_error: &Error) -> Vec<u8> {
    todo!()
}

/// The OpenAPI description of the service, as YAML.
pub fn openapi_yaml() -> String {
    todo!()
}
