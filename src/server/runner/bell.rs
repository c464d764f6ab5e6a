//! Waking one particular thread.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

/// How long a thread stays up for its next job. Waking one costs as much as a small fit.
const STAY_UP: Duration = Duration::from_micros(100);

pub(super) struct Bell {
    thread: Thread,
    rung: AtomicBool,
}

impl Bell {
    /// The calling thread's bell.
    pub fn new() -> Self {
        Self { thread: thread::current(), rung: AtomicBool::new(false) }
    }

    pub fn ring(&self) {
        self.rung.store(true, Relaxed);
        self.thread.unpark();
    }

    /// Waits for a ring, or for `timeout`. It may return early.
    pub fn wait(&self, timeout: Option<Duration>) {
        if let Some(timeout) = timeout {
            thread::park_timeout(timeout);
        } else {
            let start = Instant::now();
            while !self.rung.load(Relaxed) && start.elapsed() < STAY_UP {
                thread::yield_now();
            }
            thread::park();
        }
        self.rung.store(false, Relaxed);
    }
}
