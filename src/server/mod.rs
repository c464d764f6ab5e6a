//! The HTTP service: the only module that knows axum and tokio.
//!
//! A request goes from `connection` through `exchange` (its id, log line and metrics) and
//! `routes` to `jobs`, which reads the `body` and hands it to the `runner`.

mod body;
mod config;
mod connection;
mod exchange;
mod health;
mod heap;
mod jobs;
mod logging;
mod metrics;
mod negotiate;
mod pace;
mod page;
mod routes;
mod runner;
mod stream;

use std::io;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::watch;
use tokio::time::{Instant, timeout_at};

pub use config::{Config, LogFormat, LogLevel};
pub use health::probe;
use metrics::Metrics;
use runner::{Limits, Runner};

/// How long the last replies get to leave once the drain has run out.
const FAREWELL: Duration = Duration::from_secs(1);

/// One network thread moves as many bytes as this many workers can decode.
const WORKERS_PER_NETWORK_THREAD: usize = 4;

/// What every request shares.
struct Service {
    config: Config,
    runner: Arc<Runner>,
    metrics: Arc<Metrics>,
}

/// Serves until the process is told to stop, then drains. It takes over the process's log
/// subscriber and panic hook, and gives memory back only if mimalloc is the global allocator.
pub fn run(config: Config) -> io::Result<()> {
    let _log = logging::start(config.log_format, config.log_level.into())?;
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(config.workers.get().div_ceil(WORKERS_PER_NETWORK_THREAD))
        .thread_name("network")
        .on_thread_start(forgo_preemption)
        .enable_all()
        .build()?;
    runtime.block_on(serve(config))
}

/// Stops this thread from interrupting a worker whenever a packet or a reply wakes it. It then
/// handles several at a time, which serves a fifth more small fits for a time slice of latency.
#[allow(unsafe_code)]
fn forgo_preemption() {
    // SAFETY: the only pointer is to a live `sched_param`. If a call fails, nothing changes.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    unsafe {
        if libc::sched_getscheduler(0) == libc::SCHED_OTHER {
            libc::sched_setscheduler(
                0,
                libc::SCHED_BATCH,
                &libc::sched_param { sched_priority: 0 },
            );
        }
    }
}

async fn serve(config: Config) -> io::Result<()> {
    let limits = Limits {
        workers: config.workers.get(),
        queue: config.queue,
        memory: config.max_memory_bytes.get(),
        timeout: config.timeout,
    };
    let metrics = Arc::new(Metrics::new());
    let runner = Runner::start(limits, metrics.clone())?;
    let mut stop_signal = StopSignal::new()?;
    let listener = connection::listen(config.listen).map_err(|error| {
        io::Error::new(error.kind(), format!("cannot listen on {}: {error}", config.listen))
    })?;
    tracing::info!(
        version = env!("CARGO_PKG_VERSION"),
        workers = limits.workers,
        max_memory_bytes = limits.memory,
        needs_api_key = config.api_key.is_some(),
        "listening on http://{}",
        listener.local_addr()?,
    );
    let service = Arc::new(Service { config, runner, metrics });
    let (close, closing) = watch::channel(false);
    tokio::spawn(connection::accept(listener, service.clone(), closing));

    stop_signal.received().await;
    tracing::info!("draining");
    // The listener stays open meanwhile, so that probes and new jobs are told why to go elsewhere.
    let end = Instant::now() + service.config.drain;
    let end = tokio::select! {
        _ = timeout_at(end, service.runner.drain()) => end,
        () = stop_signal.received() => Instant::now(),
    };
    service.runner.abandon_jobs();
    close.send_replace(true);
    let clean = timeout_at(end + FAREWELL, close.closed()).await.is_ok();
    tracing::info!(all_replies_sent = clean, "stopped");
    Ok(())
}

/// SIGTERM or Ctrl-C.
struct StopSignal {
    #[cfg(unix)]
    signals: [tokio::signal::unix::Signal; 2],
}

#[cfg(unix)]
impl StopSignal {
    fn new() -> io::Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};
        Ok(Self { signals: [signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?] })
    }

    async fn received(&mut self) {
        let [terminate, interrupt] = &mut self.signals;
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    }
}

#[cfg(not(unix))]
impl StopSignal {
    fn new() -> io::Result<Self> {
        Ok(Self {})
    }

    async fn received(&mut self) {
        tokio::signal::ctrl_c().await.expect("Ctrl-C can be awaited");
    }
}
