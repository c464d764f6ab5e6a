//! A job as its request sees it.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use tokio::sync::{Notify, oneshot, watch};
use tokio::time::sleep_until;
use tracing::Span;

use super::{Lease, Runner, Task, Work, draining, lock};
use crate::budget::deadline_passed;
use crate::wire::Reply;
use crate::{Code, Error, Result};

/// What a request and the threads that work for it share.
pub(super) struct Job {
    pub runner: Arc<Runner>,
    /// Lower for older jobs.
    pub id: u64,
    pub start: Instant,
    /// The bytes that it has reserved.
    pub held: AtomicUsize,
    timeout: Mutex<Duration>,
    stopped: OnceLock<Error>,
    /// Tells the request of a change to `timeout` or `stopped`.
    changed: Notify,
}

impl Job {
    /// Fails once the job has been stopped.
    pub fn check(&self) -> Result<()> {
        self.stopped.get().map_or(Ok(()), |error| Err(error.clone()))
    }

    pub fn stop(&self, why: Error) {
        self.stopped.set(why).ok();
        self.changed.notify_one();
    }

    pub fn timeout(&self) -> Duration {
        *lock(&self.timeout)
    }

    pub fn shorten(&self, timeout: Duration) {
        let mut own = lock(&self.timeout);
        *own = timeout.min(*own);
        self.changed.notify_one();
    }

    pub fn held(&self) -> usize {
        self.held.load(Relaxed)
    }
}

/// A request's hold on its job. Dropping it, as a disconnect does, cancels the job.
pub struct Ticket {
    job: Arc<Job>,
    abandoned: watch::Receiver<bool>,
    unfinished: bool,
}

impl Ticket {
    pub(super) fn new(runner: Arc<Runner>, id: u64) -> Self {
        let abandoned = runner.abandoned.subscribe();
        let job = Job {
            id,
            start: Instant::now(),
            held: AtomicUsize::new(0),
            timeout: Mutex::new(runner.limits.timeout),
            stopped: OnceLock::new(),
            changed: Notify::new(),
            runner,
        };
        Self { job: Arc::new(job), abandoned, unfinished: false }
    }

    /// Ends the job no later than `timeout` after it was opened.
    pub fn shorten(&self, timeout: Duration) {
        self.job.shorten(timeout);
    }

    /// Reserves memory for a body, waiting a while if need be.
    pub async fn admit(&self, bytes: usize) -> Result<Lease> {
        self.job.runner.memory.admit(&self.job, bytes).await
    }

    /// Queues `work`, whose body `lease` covers, and waits for its result.
    pub async fn run(mut self, lease: Lease, work: Work) -> Result<Reply> {
        let (reply, result) = oneshot::channel();
        let runner = &self.job.runner;
        let task = Task {
            work,
            lease,
            job: self.job.clone(),
            span: Span::current(),
            submitted: Instant::now(),
            trials_failed: 0,
            alone: false,
            reply,
        };
        runner.queue.push(task).map_err(|_| runner.queue_is_full())?;
        self.unfinished = true;
        // A task is dropped unanswered only once its job is stopped.
        let answered = async { result.await.map_err(|_| self.job.check().unwrap_err()) };
        let result = self.unless_stopped(answered).await?;
        self.unfinished = false;
        result
    }

    /// Waits for `step`, unless the deadline passes or the runner gives the job up first.
    pub async fn unless_stopped<T>(&self, step: impl Future<Output = Result<T>>) -> Result<T> {
        tokio::select! {
            biased;
            result = step => result,
            error = self.stopped() => Err(error),
        }
    }

    async fn stopped(&self) -> Error {
        let mut abandoned = self.abandoned.clone();
        loop {
            if let Err(error) = self.job.check() {
                return error;
            }
            let timeout = self.job.timeout();
            tokio::select! {
                () = self.job.changed.notified() => {}
                () = sleep_until((self.job.start + timeout).into()) => break deadline_passed(timeout),
                _ = abandoned.wait_for(|&abandoned| abandoned) => {
                    self.job.runner.count_refusal("draining");
                    break draining();
                }
            }
        }
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        if self.unfinished {
            self.job.stop(Error::new(Code::Cancelled, "nobody is waiting for the job any more"));
            self.job.runner.queue.remove(self.job.id);
        }
    }
}
