//! The memory budget.
//!
//! A job learns what it needs as it goes, so jobs can end up each holding some and wanting more.
//! The oldest of those is never refused: it sheds as many of the others as it must, and no large
//! body is let in meanwhile. Some job therefore always finishes.

use std::io;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::{Job, lock};
use crate::server::heap::Trimmer;
use crate::{Code, Error, Result};

/// How often a job that is short of memory looks again.
const RETRY_EVERY: Duration = Duration::from_millis(2);

/// How long a body may wait to be let in. Its sender cannot be seen to leave in that time.
const BODY_PATIENCE: Duration = Duration::from_secs(5);

/// A body is let in when this many times its size is free, to leave room for its job.
const JOB_TO_BODY_RATIO: usize = 3;

/// Large bodies wait while queued ones hold one part in this many of the budget. The memory would
/// otherwise fill with middling bodies, and never have room for the largest.
const QUEUE_SHARE: usize = 4;

/// Large jobs leave one part in this many of the budget to small ones.
const SMALL_JOBS_SHARE: usize = 16;

/// A body is small if this many would fit in the budget.
const SMALL_BODIES: usize = 256;

/// Freed memory may stay with the allocator up to one part in this many of the budget.
const SLACK_SHARE: usize = 4;
const LEAST_SLACK: usize = 16 << 20;

pub(super) struct Memory {
    limit: usize,
    reserved: AtomicUsize,
    /// The running jobs that are waiting for more, oldest first, once for each waiting thread.
    short: Mutex<Vec<Arc<Job>>>,
    bodies_waiting: AtomicUsize,
    /// Keeps waiting bodies in order.
    turn: tokio::sync::Mutex<()>,
    trimmer: Trimmer,
}

impl Memory {
    pub fn new(limit: usize) -> io::Result<Self> {
        Ok(Self {
            limit,
            reserved: AtomicUsize::new(0),
            short: Mutex::default(),
            bodies_waiting: AtomicUsize::new(0),
            turn: tokio::sync::Mutex::default(),
            trimmer: Trimmer::start((limit / SLACK_SHARE).max(LEAST_SLACK))?,
        })
    }

    pub fn reserved(&self) -> usize {
        self.reserved.load(Relaxed)
    }

    pub fn bodies_waiting(&self) -> usize {
        self.bodies_waiting.load(Relaxed)
    }

    /// Reserves `bytes` if they are free now. It is an error if they never could be.
    pub fn try_reserve(&self, job: &Job, bytes: usize) -> Result<bool> {
        let room = self.room_for_others(job, bytes)?;
        let others = |reserved: usize| reserved.saturating_sub(job.held());
        let add = |reserved: usize| {
            let total = reserved.checked_add(bytes).filter(|&total| total <= self.limit);
            total.filter(|_| others(reserved) <= room)
        };
        let taken = self.reserved.fetch_update(Relaxed, Relaxed, add).is_ok();
        job.held.fetch_add(if taken { bytes } else { 0 }, Relaxed);
        Ok(taken)
    }

    pub fn release(&self, job: &Job, bytes: usize) {
        job.held.fetch_sub(bytes, Relaxed);
        self.reserved.fetch_sub(bytes, Relaxed);
        self.trimmer.note_freed(bytes);
    }

    /// The most that other jobs may be holding if `job` is to take `bytes` more. It must leave as
    /// much free as it holds, up to the small jobs' share.
    fn room_for_others(&self, job: &Job, bytes: usize) -> Result<usize> {
        let (need, limit) = (job.held().saturating_add(bytes), self.limit);
        let rest = limit.checked_sub(need).ok_or_else(|| {
            let detail = format!(
                "the job needs at least {need} bytes of memory and the limit is {limit}; make it \
                 smaller or raise --max-memory-bytes"
            );
            Error::new(Code::TooLarge, detail)
        })?;
        Ok(rest - need.min(limit / SMALL_JOBS_SHARE).min(rest / 2))
    }

    /// Blocks until `bytes` are reserved or `poll` fails.
    pub fn wait_to_reserve(
        &self,
        job: &Arc<Job>,
        bytes: usize,
        poll: impl Fn() -> Result<()>,
    ) -> Result<()> {
        let place = |short: &[Arc<Job>]| short.partition_point(|other| other.id < job.id);
        let mut short = lock(&self.short);
        let own = place(&short);
        short.insert(own, job.clone());
        drop(short);
        let wait = || {
            while !self.try_reserve(job, bytes)? {
                poll()?;
                self.shed_for(job, self.room_for_others(job, bytes)?);
                std::thread::sleep(RETRY_EVERY);
            }
            Ok(())
        };
        let result = wait();
        let mut short = lock(&self.short);
        let own = place(&short);
        short.remove(own);
        result
    }

    /// If `job` is the oldest that is short, refuses jobs that cannot finish before it until what
    /// they hold fits in `room`. All other memory comes free by itself.
    fn shed_for(&self, job: &Job, mut room: usize) {
        let mut short = lock(&self.short).clone();
        short.dedup_by_key(|job| job.id);
        if short[0].id != job.id {
            return;
        }
        let mut queued = job.runner.queue.jobs_needing_slots();
        queued.sort_by_cached_key(|job| job.held());
        let stuck = || short[1..].iter().chain(&queued).filter(|other| other.check().is_ok());
        let held_up = job.held() + stuck().map(|other| other.held()).sum::<usize>();
        if self.reserved().saturating_sub(held_up) > room {
            // Shedding would not be enough yet, and by then there may be no need.
            return;
        }
        for other in stuck() {
            match room.checked_sub(other.held()) {
                Some(rest) => room = rest,
                None => other.stop(job.runner.memory_is_full()),
            }
        }
    }

    /// Reserves memory for a body that has yet to be read.
    pub async fn admit(&self, job: &Arc<Job>, bytes: usize) -> Result<Lease> {
        // A body that all but fills the budget leaves nothing for its own job.
        self.room_for_others(job, bytes.saturating_add(bytes / SMALL_JOBS_SHARE))?;
        let small = bytes <= self.limit / SMALL_BODIES;
        let let_in = || -> Result<bool> {
            let reserved = self.reserved();
            let roomy = bytes <= (self.limit - reserved) / JOB_TO_BODY_RATIO
                || reserved <= self.limit / SMALL_JOBS_SHARE;
            let no_backlog = || {
                let none_short = lock(&self.short).is_empty();
                none_short && job.runner.queue.body_bytes() <= self.limit / QUEUE_SHARE
            };
            Ok(roomy && (small || no_backlog()) && self.try_reserve(job, bytes)?)
        };
        let may_jump = small || self.bodies_waiting() == 0;
        if !(may_jump && let_in()?) {
            let place = Place::take(&self.bodies_waiting);
            if place.ahead >= job.runner.limits.queue {
                return Err(job.runner.memory_is_full());
            }
            let wait = async {
                let _turn = if small { None } else { Some(self.turn.lock().await) };
                while !let_in()? {
                    tokio::time::sleep(RETRY_EVERY).await;
                }
                Ok(())
            };
            let waited = tokio::time::timeout(BODY_PATIENCE, wait).await;
            waited.unwrap_or_else(|_| Err(job.runner.memory_is_full()))?;
        }
        Ok(Lease { job: job.clone(), bytes })
    }
}

/// One of a count, until dropped.
struct Place<'a> {
    count: &'a AtomicUsize,
    ahead: usize,
}

impl<'a> Place<'a> {
    fn take(count: &'a AtomicUsize) -> Self {
        Self { count, ahead: count.fetch_add(1, Relaxed) }
    }
}

impl Drop for Place<'_> {
    fn drop(&mut self) {
        self.count.fetch_sub(1, Relaxed);
    }
}

/// The memory of a body, reserved until this is dropped.
pub struct Lease {
    job: Arc<Job>,
    bytes: usize,
}

impl Lease {
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Follows a body of undeclared length. It does not wait, since it already holds memory.
    pub fn grow(&mut self, bytes: usize) -> Result<()> {
        let runner = &self.job.runner;
        if !runner.memory.try_reserve(&self.job, bytes - self.bytes)? {
            return Err(runner.memory_is_full());
        }
        self.bytes = bytes;
        Ok(())
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.job.runner.memory.release(&self.job, self.bytes);
    }
}
