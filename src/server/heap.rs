//! Keeping freed memory for the next job, and giving it back to the system in time.
//!
//! Reuse spares a job its page faults, which take longer than fitting a large Arrow body. But the
//! memory budget cannot see what is kept, and an idle process would keep it for ever.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};
use std::{io, mem, thread};

const LOOK_EVERY: Duration = Duration::from_secs(1);
const KEEP_FOR: Duration = Duration::from_secs(3);

/// mimalloc keeps smaller blocks itself. Letting it keep these too doubles the peak, because it
/// puts other blocks in their place.
const LARGE_BYTES: usize = 30 << 20;

/// The last large buffer to be freed, and when that was.
fn spare() -> MutexGuard<'static, Option<(Vec<u8>, Instant)>> {
    static SPARE: Mutex<Option<(Vec<u8>, Instant)>> = Mutex::new(None);
    SPARE.lock().expect("nothing panics under the lock")
}

/// A body's bytes. If they are many, their memory goes to the next large body.
pub(super) struct Buffer(pub Vec<u8>);

impl Buffer {
    /// An empty buffer, which may already have room for `bytes`.
    pub fn expecting(bytes: usize) -> Self {
        let spare = (bytes >= LARGE_BYTES).then(|| spare().take()).flatten();
        let fits = |buffer: &Vec<u8>| (bytes..bytes + bytes / 4).contains(&buffer.capacity());
        Self(spare.map(|(buffer, _)| buffer).filter(fits).unwrap_or_default())
    }
}

impl AsRef<[u8]> for Buffer {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        if self.0.len() >= LARGE_BYTES {
            self.0.clear();
            let _freed_outside_the_lock = spare().replace((mem::take(&mut self.0), Instant::now()));
        }
    }
}

pub(super) struct Trimmer {
    freed: Arc<AtomicUsize>,
    slack: usize,
    thread: thread::Thread,
}

impl Trimmer {
    /// Starts a thread that gives back what has lain unused for a few seconds, and everything as
    /// soon as `slack` bytes have been freed since it last did so.
    pub fn start(slack: usize) -> io::Result<Self> {
        let freed = Arc::new(AtomicUsize::new(0));
        let count = freed.clone();
        let thread = thread::Builder::new().name("trim".into()).spawn(move || {
            loop {
                thread::park_timeout(LOOK_EVERY);
                let reset = |freed| (freed >= slack).then_some(0);
                let everything = count.fetch_update(Relaxed, Relaxed, reset).is_ok();
                let stale = spare().take_if(|(_, since)| everything || since.elapsed() >= KEEP_FOR);
                drop(stale);
                mimalloc::collect(everything);
            }
        })?;
        Ok(Self { freed, slack, thread: thread.thread().clone() })
    }

    pub fn note_freed(&self, bytes: usize) {
        if self.freed.fetch_add(bytes, Relaxed).saturating_add(bytes) >= self.slack {
            self.thread.unpark();
        }
    }
}
