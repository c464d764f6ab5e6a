//! Lending idle cores to running jobs.
//!
//! Helpers are threads apart from those that start jobs, so a new job never waits for a loan to
//! end: the two share a core until it does.

use std::io;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use rayon::{ThreadPool, ThreadPoolBuilder};

use super::{STACK_BYTES, lock};

/// How long a thread spins for the other side before it sleeps. A solver shares thousands of
/// tasks that each take little longer than waking a thread does.
const PATIENCE: Duration = Duration::from_micros(250);

type Shared<'a> = &'a (dyn Fn() + Sync);

pub(super) struct Helpers {
    cores: usize,
    busy_cores: AtomicUsize,
    /// Pools of one thread each. In a common pool, a helper that waited for helpers of its own
    /// would pick up another job's work, and its own job would wait for that.
    threads: Vec<Helper>,
    idle: Mutex<Vec<usize>>,
}

struct Helper {
    pool: ThreadPool,
    is_wanted: Arc<AtomicBool>,
}

/// Spins until `flag` is set or patience runs out, giving way to any thread that wants the core.
fn await_briefly(flag: &AtomicBool) {
    let start = Instant::now();
    while !flag.load(Relaxed) && start.elapsed() < PATIENCE {
        std::thread::yield_now();
    }
}

/// Calls a function when dropped, and so after a panic too.
struct Finally<F: FnMut()>(F);

impl<F: FnMut()> Drop for Finally<F> {
    fn drop(&mut self) {
        self.0();
    }
}

impl Helpers {
    pub fn start(cores: usize) -> io::Result<Self> {
        let thread = |_| {
            let pool = ThreadPoolBuilder::new().num_threads(1).stack_size(STACK_BYTES);
            let pool = pool.thread_name(|_| "helper".into()).build().map_err(io::Error::other)?;
            Ok(Helper { pool, is_wanted: Arc::default() })
        };
        let threads: Vec<_> = (1..cores).map(thread).collect::<io::Result<_>>()?;
        let idle = Mutex::new((0..threads.len()).collect());
        Ok(Self { cores, busy_cores: AtomicUsize::new(0), threads, idle })
    }

    /// Counts a core as busy while `work` runs.
    pub fn occupy_core<T>(&self, work: impl FnOnce() -> T) -> T {
        self.busy_cores.fetch_add(1, Relaxed);
        let _free = Finally(|| _ = self.busy_cores.fetch_sub(1, Relaxed));
        work()
    }

    /// Calls `own` here and `help` on up to `wanted` idle cores. A panic in either resumes here.
    pub fn share(&self, wanted: usize, own: Shared, help: Shared) {
        let Some(helper) = (wanted > 0).then(|| self.borrow()).flatten() else { return own() };
        let Helper { pool, is_wanted } = &self.threads[helper];
        let is_done = AtomicBool::new(false);
        pool.in_place_scope(|scope| {
            is_wanted.store(true, Relaxed);
            scope.spawn(|_| {
                is_wanted.store(false, Relaxed);
                let _give_back = Finally(|| self.give_back(helper));
                help();
                let is_wanted = is_wanted.clone();
                pool.spawn(move || await_briefly(&is_wanted));
                is_done.store(true, Relaxed);
            });
            self.share(wanted - 1, own, help);
            await_briefly(&is_done);
        });
    }

    fn borrow(&self) -> Option<usize> {
        if self.busy_cores.load(Relaxed) >= self.cores {
            return None;
        }
        let helper = lock(&self.idle).pop()?;
        self.busy_cores.fetch_add(1, Relaxed);
        Some(helper)
    }

    fn give_back(&self, helper: usize) {
        lock(&self.idle).push(helper);
        self.busy_cores.fetch_sub(1, Relaxed);
    }
}
