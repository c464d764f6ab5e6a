//! Bytes in, bytes out: request and reply shapes, conventions, formats and plots.

mod batch;
mod columns;
mod convention;
pub mod decode;
mod frame;
mod json;
mod moments;
mod openapi;
mod options;
mod plan;
pub mod plot;
mod predict;
mod problem;
mod replies;
mod solve;
mod training;

use std::time::{Duration, Instant};

use bytes::Bytes;
use decode::Envelope;
use frame::Frame;
pub use openapi::{openapi_json, openapi_yaml};
use options::Options;
use plan::Plan;
pub use problem::{problem_json, status};
use training::Data;

use crate::fit::Progress;
use crate::spec::Solver;
use crate::{Budget, Result};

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

impl Route {
    /// Every route.
    pub const ALL: [Self; 6] =
        [Self::Fit, Self::Path, Self::Cv, Self::Predict, Self::Batch, Self::Moments];

    /// The route's path, such as `/fit`.
    pub fn path(self) -> &'static str {
        match self {
            Self::Fit => "/fit",
            Self::Path => "/path",
            Self::Cv => "/cv",
            Self::Predict => "/predict",
            Self::Batch => "/batch",
            Self::Moments => "/moments",
        }
    }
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

/// What every route is given beside its data and options.
#[derive(Clone, Copy)]
struct Job<'a> {
    start: Instant,
    budget: &'a Budget,
    progress: Progress<'a>,
    wants_plot: bool,
}

/// What every route gives back.
struct Answer {
    body: json::Body,
    solver: Option<Solver>,
    fell_back: bool,
}

impl From<json::Body> for Answer {
    fn from(body: json::Body) -> Self {
        Self { body, solver: None, fell_back: false }
    }
}

/// Decodes a request, runs its job and encodes the reply.
pub fn respond(mut request: Request, budget: &Budget, progress: Progress) -> Result<Reply> {
    let start = Instant::now();
    let (route, query) = (request.route, std::mem::take(&mut request.query));
    let wants_plot = request.wants_plot && matches!(route, Route::Path | Route::Cv);
    let mut envelope = decode::open(request, budget)?;
    let options = options::read(route, &mut envelope, &query)?;
    let shortened = options.timeout_ms.map(|ms| budget.shortened(Duration::from_millis(ms as u64)));
    let job = Job { start, budget: shortened.as_ref().unwrap_or(budget), progress, wants_plot };
    let Answer { body, solver, fell_back } = match route {
        Route::Fit | Route::Path | Route::Cv => train(route, envelope, &options, job),
        Route::Predict => predict::run(envelope, options, job),
        Route::Batch => batch::run(envelope, &options, job),
        Route::Moments => moments::run(envelope, &options, job),
    }?;
    let content_type = if wants_plot { "image/svg+xml" } else { "application/json" };
    Ok(Reply { content_type, body: body.into(), solver, fell_back })
}

fn train(route: Route, envelope: Envelope, options: &Options, job: Job) -> Result<Answer> {
    let plan = Plan::new(route, options, envelope.x.is_some())?;
    if options.moments.is_some() {
        let (sums, origin) = moments::merge(options, route == Route::Cv, job.budget)?;
        return solve::run(&plan, Data::Sums(sums), origin, job);
    }
    let frame = Frame::read(envelope, options, job.budget)?;
    plan.check_folds(frame.field("fold_ids").is_some(), frame.field("groups").is_some())?;
    let (data, origin) = training::prepare(frame, options, job.budget)?;
    solve::run(&plan, Data::Rows(data), origin, job)
}
