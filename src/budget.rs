//! What a job may spend: time, memory and cores.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, OnceLock};
use std::thread;
use std::time::{Duration, Instant};

use crate::{Code, Error, Result};

/// The fewest numbers whose reading repays waking another core.
pub(crate) const LEAST_TASK: usize = 100_000;

/// Whoever runs a job and shares the machine between jobs.
pub trait Host: Send + Sync {
    /// Called often while the job works. An error stops the job.
    fn poll(&self) -> Result<()>;
    /// Told that the job now ends `timeout` after its start, even if it is waiting then.
    fn shorten(&self, _timeout: Duration) {}
    /// Sets `bytes` of memory aside for the job.
    fn reserve(&self, bytes: usize) -> Result<()>;
    /// Gives back reserved memory.
    fn release(&self, bytes: usize);
    /// Calls `work` on this thread and on up to `helpers` idle cores, and returns when all are done.
    fn share(&self, helpers: usize, work: &(dyn Fn() + Sync));
}

/// A job's deadline and its claim on its [`Host`]. Long loops call [`Budget::check`].
#[derive(Clone)]
pub struct Budget {
    host: Arc<dyn Host>,
    start: Instant,
    timeout: Option<Duration>,
}

/// Memory set aside until this is dropped.
#[must_use]
pub struct Reservation {
    host: Arc<dyn Host>,
    bytes: usize,
}

impl Reservation {
    /// Takes over another reservation of the same job.
    pub fn absorb(&mut self, mut other: Self) {
        self.bytes += std::mem::take(&mut other.bytes);
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.host.release(self.bytes);
    }
}

impl Budget {
    /// A budget that ends `timeout` after `start`.
    pub fn new(host: Arc<dyn Host>, start: Instant, timeout: Duration) -> Self {
        Self { host, start, timeout: Some(timeout) }
    }

    /// All the time, memory and cores that the machine has.
    pub fn unlimited() -> Self {
        Self { host: Arc::new(WholeMachine), start: Instant::now(), timeout: None }
    }

    /// The same budget, ending no later than `timeout` after its start. The host may hold the
    /// whole job to it.
    pub fn shortened(&self, timeout: Duration) -> Self {
        let timeout = self.timeout.map_or(timeout, |own| own.min(timeout));
        self.host.shorten(timeout);
        Self { timeout: Some(timeout), ..self.clone() }
    }

    /// Fails once the deadline has passed or the host wants the job stopped.
    pub fn check(&self) -> Result<()> {
        self.host.poll()?;
        match self.timeout {
            Some(timeout) if self.start.elapsed() >= timeout => Err(deadline_passed(timeout)),
            _ => Ok(()),
        }
    }

    /// Sets memory aside. Call it before any allocation that grows with the input.
    pub fn reserve(&self, bytes: usize) -> Result<Reservation> {
        self.host.reserve(bytes)?;
        Ok(Reservation { host: self.host.clone(), bytes })
    }

    /// Sets aside room for a `rows` by `columns` array of `f64`.
    pub fn reserve_floats(&self, rows: usize, columns: usize) -> Result<Reservation> {
        self.reserve(rows.saturating_mul(columns).saturating_mul(size_of::<f64>()))
    }

    /// [`Self::map`], but on this thread alone if the `cost` of all the items, in numbers read,
    /// would not repay waking another. So little work needs no checks of the budget either.
    pub fn map_costing<I, T>(
        &self,
        cost: usize,
        items: I,
        task: impl Fn(I::Item) -> Result<T> + Sync,
    ) -> Result<Vec<T>>
    where
        I: ExactSizeIterator<Item: Send>,
        T: Send,
    {
        if cost < 2 * LEAST_TASK { items.map(task).collect() } else { self.map(items, task) }
    }

    /// Applies `task` to each item, on spare cores if there are any, and returns the results in
    /// order. On failure it returns the error of the earliest item, whatever the timing.
    pub fn map<I, T>(&self, items: I, task: impl Fn(I::Item) -> Result<T> + Sync) -> Result<Vec<T>>
    where
        I: ExactSizeIterator<Item: Send>,
        T: Send,
    {
        let run = |item| self.check().and_then(|()| task(item));
        let count = items.len();
        if count < 2 {
            return items.map(run).collect();
        }
        // This thread works from the front and helpers from the back, so that in repeated passes
        // each core meets the data that its cache already holds.
        let (waiting, caller) =
            (Mutex::new(VecDeque::from_iter(items.enumerate())), thread::current().id());
        let waiting = || waiting.lock().expect("no task runs under the lock");
        let finished = Mutex::new(Vec::with_capacity(count));
        self.host.share(count - 1, &|| {
            let is_caller = thread::current().id() == caller;
            let next = || if is_caller { waiting().pop_front() } else { waiting().pop_back() };
            while let Some((index, item)) = next() {
                let result = run(item);
                if result.is_err() {
                    waiting().retain(|&(other, _)| other < index);
                }
                finished.lock().expect("no task runs under the lock").push((index, result));
            }
        });
        let mut finished = finished.into_inner().expect("no task runs under the lock");
        finished.sort_unstable_by_key(|&(index, _)| index);
        finished.into_iter().map(|(_, result)| result).collect()
    }
}

pub(crate) fn deadline_passed(timeout: Duration) -> Error {
    let detail = format!(
        "the job passed its deadline of {} ms; make it smaller, or allow it longer with \
         `timeout_ms` and --timeout-ms",
        timeout.as_millis(),
    );
    Error::new(Code::Deadline, detail)
}

/// The host of library calls, which have the machine to themselves.
struct WholeMachine;

impl Host for WholeMachine {
    fn poll(&self) -> Result<()> {
        Ok(())
    }

    fn reserve(&self, _: usize) -> Result<()> {
        Ok(())
    }

    fn release(&self, _: usize) {}

    fn share(&self, helpers: usize, work: &(dyn Fn() + Sync)) {
        static SPARE_CORES: OnceLock<usize> = OnceLock::new();
        let spare = *SPARE_CORES.get_or_init(|| rayon::current_num_threads() - 1);
        rayon::in_place_scope(|scope| {
            (0..helpers.min(spare)).for_each(|_| scope.spawn(|_| work()));
            work();
        });
    }
}
