//! The one job runner, which shares the cores and the memory between requests.
//!
//! A request holds a [`Ticket`]. Its task waits in the `queue` for one of a fixed set of threads,
//! which makes an `attempt` at it. The attempt draws on `memory` and on idle cores (`helpers`).

mod attempt;
mod bell;
mod helpers;
mod memory;
mod queue;
#[cfg(test)]
mod tests;
mod ticket;

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};
use std::{io, thread};

use tokio::sync::{oneshot, watch};
use tracing::Span;

pub use memory::Lease;
pub use ticket::Ticket;

use super::metrics::{Load, Metrics};
use crate::wire::Reply;
use crate::{Budget, Code, Error, Result};
use attempt::Attempt;
use helpers::Helpers;
use memory::Memory;
use queue::Queue;
use ticket::Job;

/// As much as a main thread has, since the readers of nested formats recurse.
const STACK_BYTES: usize = 8 << 20;

/// What a job does. It may be stopped and called again.
pub type Work = Box<dyn Fn(&Budget) -> Result<Reply> + Send>;

#[derive(Clone, Copy)]
pub struct Limits {
    pub workers: usize,
    pub queue: usize,
    pub memory: usize,
    pub timeout: Duration,
}

pub struct Runner {
    limits: Limits,
    queue: Queue,
    memory: Memory,
    helpers: Helpers,
    metrics: Arc<Metrics>,
    jobs_opened: AtomicU64,
    draining: AtomicBool,
    /// Turns true when the drain runs out. Each ticket holds a receiver.
    abandoned: watch::Sender<bool>,
}

/// A job whose body has arrived.
struct Task {
    work: Work,
    /// Covers the body, which `work` holds.
    lease: Lease,
    job: Arc<Job>,
    span: Span,
    submitted: Instant,
    /// How many of the lengths of trial it has proved too long for.
    trials_failed: usize,
    /// Whether it must do without helpers, having run out of memory with them.
    alone: bool,
    reply: oneshot::Sender<Result<Reply>>,
}

impl Runner {
    /// Starts the threads, which last as long as the process: faer keeps a buffer on each.
    pub fn start(limits: Limits, metrics: Arc<Metrics>) -> io::Result<Arc<Self>> {
        let runner = Arc::new(Self {
            limits,
            queue: Queue::new(limits.workers, limits.queue),
            memory: Memory::new(limits.memory)?,
            helpers: Helpers::start(limits.workers)?,
            metrics,
            jobs_opened: AtomicU64::new(0),
            draining: AtomicBool::new(false),
            abandoned: watch::Sender::new(false),
        });
        for _ in 0..runner.queue.threads() {
            let runner = runner.clone();
            let thread = thread::Builder::new().name("worker".into()).stack_size(STACK_BYTES);
            thread.spawn(move || runner.work())?;
        }
        Ok(runner)
    }

    /// Opens a job, whose deadline runs from now.
    pub fn open(self: &Arc<Self>) -> Result<Ticket> {
        // In this order, so that a drain either waits for the job or refuses it.
        let ticket = Ticket::new(self.clone(), self.jobs_opened.fetch_add(1, SeqCst));
        self.check_open().inspect_err(|_| self.count_refusal("draining"))?;
        Ok(ticket)
    }

    pub fn is_draining(&self) -> bool {
        self.draining.load(SeqCst)
    }

    /// Fails once the drain has begun.
    pub fn check_open(&self) -> Result<()> {
        if self.is_draining() { Err(draining()) } else { Ok(()) }
    }

    /// Refuses new jobs, and waits for the open ones to end.
    pub async fn drain(&self) {
        self.draining.store(true, SeqCst);
        self.abandoned.closed().await;
    }

    /// Ends every open job with a 503.
    pub fn abandon_jobs(&self) {
        self.abandoned.send_replace(true);
    }

    pub fn load(&self) -> Load {
        let (queued, running) = self.queue.waiting_and_running();
        Load {
            queued: queued + self.memory.bodies_waiting(),
            running,
            memory_reserved: self.memory.reserved(),
            memory_limit: self.limits.memory,
        }
    }

    fn work(&self) {
        let bell = Arc::new(bell::Bell::new());
        loop {
            let (mut task, trial) = self.queue.take(&bell);
            let _entered = task.span.clone().entered();
            let start = Instant::now();
            let attempt = Attempt::new(&task, trial);
            let result = self.helpers.occupy_core(|| attempt.run(&task.work));
            let result = match attempt.setback() {
                None => {
                    self.queue.leave(attempt.is_on_trial());
                    result
                }
                Some(setback) => {
                    drop(result);
                    self.metrics.restarts.inc();
                    task.alone |= setback == attempt::Setback::TooLargeWithHelpers;
                    let Err(refused) = self.queue.put_back(task, trial, attempt.is_on_trial())
                    else {
                        continue;
                    };
                    task = *refused;
                    Err(self.queue_is_full())
                }
            };
            self.metrics.queue_seconds.observe((start - task.submitted).as_secs_f64());
            self.metrics.run_seconds.observe(start.elapsed().as_secs_f64());
            result.iter().for_each(|reply| self.metrics.count_reply(reply));
            // First, so that the caller's next request finds the body's memory free.
            drop((task.work, task.lease));
            task.reply.send(result).ok();
        }
    }

    fn queue_is_full(&self) -> Error {
        self.busy("queue", format!("the queue of {} jobs (--queue) is full", self.limits.queue))
    }

    fn memory_is_full(&self) -> Error {
        let limit = self.limits.memory;
        self.busy("memory", format!("other jobs are using the {limit} bytes of --max-memory-bytes"))
    }

    /// A 503, counted under `reason`.
    pub fn busy(&self, reason: &'static str, cause: String) -> Error {
        self.count_refusal(reason);
        Error::new(Code::Busy, cause + "; try again shortly")
    }

    fn count_refusal(&self, reason: &'static str) {
        self.metrics.refusals.get_or_create(&[("reason", reason)]).inc();
    }
}

fn draining() -> Error {
    Error::new(Code::Draining, "the server is shutting down; try again, or try another replica")
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("no job runs under the runner's locks")
}
