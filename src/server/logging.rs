//! The log. Lines are written in batches by a thread of their own, so that a request costs no
//! system call and a blocked standard error stops nothing.

use std::io::{self, Write};
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;
use std::{mem, panic, thread};

use tracing::level_filters::LevelFilter;

use super::LogFormat;

const WRITE_EVERY: Duration = Duration::from_millis(10);

/// Past this backlog, lines are dropped and counted.
const MAX_BACKLOG_BYTES: usize = 4 << 20;

#[derive(Default)]
struct Backlog(Mutex<Lines>);

#[derive(Default)]
struct Lines {
    text: Vec<u8>,
    dropped: usize,
}

impl Write for &Backlog {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        let mut lines = self.0.lock().expect("nothing panics under the lock");
        if lines.text.len() < MAX_BACKLOG_BYTES {
            lines.text.extend_from_slice(line);
        } else {
            lines.dropped += 1;
        }
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        let lines = mem::take(&mut *self.0.lock().expect("nothing panics under the lock"));
        if lines.dropped > 0 {
            tracing::warn!(lines = lines.dropped, "the log's reader fell behind; lines are lost");
        }
        io::stderr().write_all(&lines.text)
    }
}

/// Writes out the last lines when dropped.
pub struct Log {
    stop: mpsc::Sender<()>,
    stopped: mpsc::Receiver<()>,
}

impl Drop for Log {
    fn drop(&mut self) {
        self.stop.send(()).ok();
        self.stopped.recv_timeout(Duration::from_secs(1)).ok();
    }
}

pub fn start(format: LogFormat, level: LevelFilter) -> io::Result<Log> {
    let backlog = Arc::new(Backlog::default());
    let subscriber = tracing_subscriber::fmt()
        .with_max_level(level)
        .with_target(false)
        .with_writer(backlog.clone());
    match format {
        LogFormat::Text => subscriber.try_init(),
        LogFormat::Json => subscriber.json().flatten_event(true).with_span_list(false).try_init(),
    }
    .map_err(io::Error::other)?;

    // A panic's message may quote the caller's data, so only its place is logged.
    panic::set_hook(Box::new(|panic| {
        tracing::error!(location = panic.location().map(tracing::field::display), "panic");
    }));

    let (stop, stopping) = mpsc::channel();
    let (finish, stopped) = mpsc::channel();
    thread::Builder::new().name("log".into()).spawn(move || {
        let mut last = false;
        while !last {
            last = stopping.recv_timeout(WRITE_EVERY).is_ok();
            (&*backlog).flush().ok();
        }
        finish.send(()).ok();
    })?;
    Ok(Log { stop, stopped })
}
