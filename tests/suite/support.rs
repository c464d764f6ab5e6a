//! Calls the routes in process, as the server does.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use enetd::budget::Host;
use enetd::wire::{self, Reply, Request, Route};
use enetd::{Budget, Code, Error, Result};
use serde_json::Value;

/// A request to `address`, such as `/fit?target=y`.
pub fn request(address: &str, content_type: &str, body: impl Into<Vec<u8>>) -> Request {
    let (path, query) = address.split_once('?').unwrap_or((address, ""));
    Request {
        route: Route::ALL.into_iter().find(|route| route.path() == path).expect("a known route"),
        content_type: Some(content_type.into()),
        content_encoding: None,
        wants_plot: false,
        query: query.into(),
        body: body.into().into(),
        max_body_bytes: 512 << 20,
    }
}

/// Runs a request with no limits.
pub fn respond(request: Request) -> Result<Reply> {
    wire::respond(request, &Budget::unlimited(), &|_, _| {})
}

/// A status and the JSON that came with it.
#[derive(Debug)]
pub struct Response {
    pub status: u16,
    pub body: Value,
}

impl Response {
    /// The body of a 200.
    #[track_caller]
    pub fn ok(self) -> Value {
        assert_eq!(self.status, 200, "{}", self.body);
        self.body
    }

    /// The problem, which must have this status and mention each of `words`, in any letter case.
    #[track_caller]
    pub fn refused(self, status: u16, words: &[&str]) -> Value {
        assert_eq!(self.status, status, "{}", self.body);
        let detail = self.body["detail"].as_str().unwrap().to_lowercase();
        for word in words {
            assert!(detail.contains(&word.to_lowercase()), "{word:?} is not in {detail:?}");
        }
        self.body
    }
}

/// Runs a request whose reply is JSON.
pub fn send(request: Request) -> Response {
    let (status, body) = match respond(request) {
        Ok(reply) => (200, reply.body.to_vec()),
        Err(error) => (wire::status(&error), wire::problem_json(&error)),
    };
    Response { status, body: serde_json::from_slice(&body).unwrap() }
}

/// Posts JSON.
pub fn post(address: &str, body: &Value) -> Response {
    send(request(address, "application/json", body.to_string()))
}

/// Posts a CSV file.
pub fn post_csv(address: &str, csv: impl Into<Vec<u8>>) -> Response {
    send(request(address, "text/csv", csv))
}

/// A file under tests/, such as `data/wine.csv`.
pub fn read(path: &str) -> String {
    std::fs::read_to_string(format!("{}/tests/{path}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

/// `base` with the fields of `extra` added or replaced.
pub fn with(base: &Value, extra: Value) -> Value {
    let mut merged = base.as_object().unwrap().clone();
    merged.extend(extra.as_object().unwrap().clone());
    merged.into()
}

/// A JSON array of numbers.
#[track_caller]
pub fn numbers(array: &Value) -> Vec<f64> {
    array.as_array().expect("an array").iter().map(|n| n.as_f64().expect("a number")).collect()
}

/// A reply without its timings, which differ from run to run.
pub fn untimed(mut reply: Value) -> Value {
    reply.as_object_mut().unwrap().remove("timing");
    if let Some(fit) = reply.get_mut("fit") {
        *fit = untimed(fit.take());
    }
    reply
}

/// Each number is within `relative` of the wanted one, so a wanted 0 must be exact.
#[track_caller]
pub fn assert_close(found: &[f64], wanted: &[f64], relative: f64) {
    let is_close =
        |(found, wanted): (&f64, &f64)| (found - wanted).abs() <= relative * wanted.abs();
    assert!(
        found.len() == wanted.len() && found.iter().zip(wanted).all(is_close),
        "found {found:?}, wanted {wanted:?}"
    );
}

/// One core and a fixed amount of memory. It counts the checks of its budget.
#[derive(Default)]
pub struct Machine {
    limit: usize,
    reserved: AtomicUsize,
    pub peak: AtomicUsize,
    pub checks: AtomicUsize,
}

impl Machine {
    pub fn with_memory(limit: usize) -> (Arc<Self>, Budget) {
        let machine = Arc::new(Self { limit, ..Self::default() });
        (machine.clone(), Budget::new(machine, Instant::now(), Duration::from_secs(600)))
    }
}

impl Host for Machine {
    fn poll(&self) -> Result<()> {
        self.checks.fetch_add(1, Relaxed);
        Ok(())
    }

    fn reserve(&self, bytes: usize) -> Result<()> {
        let total = self.reserved.load(Relaxed) + bytes;
        if total > self.limit {
            return Err(Error::new(Code::TooLarge, "out of memory"));
        }
        self.reserved.store(total, Relaxed);
        self.peak.fetch_max(total, Relaxed);
        Ok(())
    }

    fn release(&self, bytes: usize) {
        self.reserved.fetch_sub(bytes, Relaxed);
    }

    fn share(&self, _: usize, work: &(dyn Fn() + Sync)) {
        work();
    }
}
