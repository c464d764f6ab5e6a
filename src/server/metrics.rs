//! What `/metrics` reports. Every label comes from a closed set.

use std::time::Duration;

use prometheus_client::encoding::text;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::{Metric, Registry};

use crate::wire::Reply;

type Label<T = &'static str> = (&'static str, T);

pub struct Metrics {
    registry: Registry,
    requests: Family<[Label; 1], Histogram, fn() -> Histogram>,
    statuses: Family<RouteAndStatus, Counter>,
    errors: Family<[Label<String>; 1], Counter>,
    solves: Family<[Label; 1], Counter>,
    fallbacks: Counter,
    queued: Gauge,
    running: Gauge,
    memory_reserved: Gauge,
    memory_limit: Gauge,
    pub refusals: Family<[Label; 1], Counter>,
    pub restarts: Counter,
    pub queue_seconds: Histogram,
    pub run_seconds: Histogram,
    pub connections: Gauge,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, prometheus_client::encoding::EncodeLabelSet)]
struct RouteAndStatus {
    route: &'static str,
    status: u16,
}

/// What the runner has on hand.
#[derive(Clone, Copy, Debug)]
pub struct Load {
    pub queued: usize,
    pub running: usize,
    pub memory_reserved: usize,
    pub memory_limit: usize,
}

impl Metrics {
    pub fn new() -> Self {
        let mut registry = Registry::with_prefix("enetd");
        let all = &mut registry;
        let by_route = Family::new_with_constructor(seconds as fn() -> Histogram);
        let metrics = Self {
            statuses: add(all, "requests", "Requests answered"),
            requests: put(all, "request_duration_seconds", "Time from headers to reply", by_route),
            errors: add(all, "errors", "Requests that ended in an error"),
            refusals: add(all, "refusals", "Jobs turned away with a 503"),
            solves: add(all, "solves", "Jobs answered, by the solver that answered"),
            fallbacks: add(all, "fallbacks", "Jobs in which auto fell back on Clarabel"),
            restarts: add(all, "restarts", "Jobs stopped and put back in the queue"),
            queue_seconds: put(all, "queue_wait_seconds", "Time that jobs waited", seconds()),
            run_seconds: put(all, "job_duration_seconds", "Time that jobs ran", seconds()),
            queued: add(all, "jobs_queued", "Jobs waiting for memory or a core"),
            running: add(all, "jobs_running", "Jobs running"),
            memory_reserved: add(all, "memory_reserved_bytes", "Memory set aside for jobs"),
            memory_limit: add(all, "memory_limit_bytes", "The value of --max-memory-bytes"),
            connections: add(all, "connections", "Open connections"),
            registry,
        };
        // Prometheus misses the first increase of a series that did not exist before it.
        drop(metrics.errors.get_or_create(&[("code", "internal".to_owned())]));
        for reason in ["queue", "memory", "connections", "draining"] {
            drop(metrics.refusals.get_or_create(&[("reason", reason)]));
        }
        metrics
    }

    pub fn count_request(
        &self,
        route: &'static str,
        status: u16,
        error: Option<&str>,
        elapsed: Duration,
    ) {
        self.statuses.get_or_create(&RouteAndStatus { route, status }).inc();
        self.requests.get_or_create(&[("route", route)]).observe(elapsed.as_secs_f64());
        if let Some(code) = error {
            self.errors.get_or_create(&[("code", code.to_owned())]).inc();
        }
    }

    pub fn count_reply(&self, reply: &Reply) {
        if let Some(solver) = reply.solver {
            self.solves.get_or_create(&[("solver", solver.name())]).inc();
        }
        self.fallbacks.inc_by(reply.fell_back.into());
    }

    pub fn encode(&self, load: Load) -> String {
        for (gauge, value) in [
            (&self.queued, load.queued),
            (&self.running, load.running),
            (&self.memory_reserved, load.memory_reserved),
            (&self.memory_limit, load.memory_limit),
        ] {
            gauge.set(value.try_into().unwrap_or(i64::MAX));
        }
        let mut page = String::new();
        text::encode(&mut page, &self.registry).expect("a string takes any text");
        page
    }
}

fn seconds() -> Histogram {
    Histogram::new([
        0.0001, 0.0003, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0, 300.0,
    ])
}

fn add<M: Metric + Clone + Default>(registry: &mut Registry, name: &str, help: &str) -> M {
    put(registry, name, help, M::default())
}

fn put<M: Metric + Clone>(registry: &mut Registry, name: &str, help: &str, metric: M) -> M {
    registry.register(name, help, metric.clone());
    metric
}
