//! One run of a job: the [`Host`] that its code sees.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use cpu_time::ThreadTime;
use tracing::Span;

use super::queue::Trial;
use super::{Job, Task, Work};
use crate::budget::Host;
use crate::wire::Reply;
use crate::{Budget, Code, Error, Result};

/// Why a job must start again.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Setback {
    /// It needs more time or memory than a trial can give.
    FailedTrial,
    /// It may fit in memory if it does one thing at a time.
    TooLargeWithHelpers,
}

pub(super) struct Attempt {
    job: Arc<Job>,
    alone: bool,
    on_trial: AtomicBool,
    /// On the thread's own clock, so that a short job is not failed for being descheduled.
    trial_end: Duration,
    helpers_at_work: AtomicUsize,
    setback: OnceLock<Setback>,
}

impl Attempt {
    pub fn new(task: &Task, trial: Option<Trial>) -> Arc<Self> {
        let trial_end = trial.map(|trial| ThreadTime::now().as_duration() + trial.length());
        Arc::new(Self {
            job: task.job.clone(),
            alone: task.alone,
            on_trial: AtomicBool::new(trial.is_some()),
            trial_end: trial_end.unwrap_or_default(),
            helpers_at_work: AtomicUsize::new(0),
            setback: OnceLock::new(),
        })
    }

    pub fn run(self: &Arc<Self>, work: &Work) -> Result<Reply> {
        let budget = Budget::new(self.clone(), self.job.start, self.job.timeout());
        budget.check()?;
        catch_unwind(AssertUnwindSafe(|| work(&budget))).unwrap_or_else(|_| {
            let detail = "a bug in enetd stopped the job; the server's log has its place, under \
                          this reply's x-request-id";
            Err(Error::new(Code::Internal, detail))
        })
    }

    pub fn setback(&self) -> Option<Setback> {
        self.setback.get().copied()
    }

    pub fn is_on_trial(&self) -> bool {
        self.on_trial.load(Relaxed)
    }

    /// Unwinds the job with an error that no client sees.
    fn set_back(&self, setback: Setback) -> Result<()> {
        self.setback.set(setback).ok();
        Err(Error::new(Code::Busy, "the job will start again"))
    }

    fn end_trial(&self) -> Result<()> {
        if !self.job.runner.queue.promote() {
            return self.set_back(Setback::FailedTrial);
        }
        self.on_trial.store(false, Relaxed);
        Ok(())
    }
}

impl Host for Attempt {
    fn poll(&self) -> Result<()> {
        self.job.check()?;
        if let Some(setback) = self.setback() {
            return self.set_back(setback);
        }
        if self.is_on_trial() && ThreadTime::now().as_duration() >= self.trial_end {
            return self.end_trial();
        }
        Ok(())
    }

    fn shorten(&self, timeout: Duration) {
        self.job.shorten(timeout);
    }

    fn reserve(&self, bytes: usize) -> Result<()> {
        let memory = &self.job.runner.memory;
        let reserve = || {
            if memory.try_reserve(&self.job, bytes)? {
                return Ok(());
            }
            if self.is_on_trial() {
                self.end_trial()?;
            }
            memory.wait_to_reserve(&self.job, bytes, || self.poll())
        };
        let is_shared = || self.helpers_at_work.load(Relaxed) > 0;
        let was_shared = is_shared();
        reserve().or_else(|error| {
            let shared = was_shared || is_shared();
            if error.code == Code::TooLarge && shared && bytes <= self.job.runner.limits.memory {
                return self.set_back(Setback::TooLargeWithHelpers);
            }
            Err(error)
        })
    }

    fn release(&self, bytes: usize) {
        self.job.runner.memory.release(&self.job, bytes);
    }

    fn share(&self, helpers: usize, work: &(dyn Fn() + Sync)) {
        if self.alone || self.is_on_trial() {
            return work();
        }
        let span = Span::current();
        let help = || {
            self.helpers_at_work.fetch_add(1, Relaxed);
            span.in_scope(work);
            self.helpers_at_work.fetch_sub(1, Relaxed);
        };
        self.job.runner.helpers.share(helpers, work, &help);
    }
}
