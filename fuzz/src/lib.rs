//! What the fuzz targets share. An input fails if it panics, hangs, allocates far more than its
//! budget allows, or gets a reply that breaks a promise of the API.

use std::alloc::System;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};

use cap::Cap;
use enetd::budget::Host;
use enetd::data::table::{Cells, MISSING, Table};
use enetd::wire::decode::{self, Dialect, Kind};
use enetd::wire::{self, Request, Route};
use enetd::{Budget, Code, Error, Result};

const BUDGET_BYTES: usize = 32 << 20;

#[global_allocator]
static ALLOCATOR: Cap<System> = Cap::new(System, 4 * BUDGET_BYTES);

/// One core and a little memory.
struct SmallHost(AtomicUsize);

impl Host for SmallHost {
    fn poll(&self) -> Result<()> {
        Ok(())
    }

    fn reserve(&self, bytes: usize) -> Result<()> {
        let taken = self.0.fetch_update(SeqCst, SeqCst, |free| free.checked_sub(bytes));
        taken.map(drop).map_err(|_| Error::new(Code::TooLarge, "out of memory"))
    }

    fn release(&self, bytes: usize) {
        self.0.fetch_add(bytes, SeqCst);
    }

    fn share(&self, _: usize, work: &(dyn Fn() + Sync)) {
        work();
    }
}

/// Runs `job` on a small budget, all of which it must give back.
pub fn run(job: impl FnOnce(&Budget) -> Result<()>) {
    let host = Arc::new(SmallHost(AtomicUsize::new(BUDGET_BYTES)));
    if let Err(error) = job(&Budget::new(host.clone(), Instant::now(), Duration::from_millis(200)))
    {
        assert_ne!(wire::status(&error), 500, "{error}");
    }
    assert_eq!(host.0.load(SeqCst), BUDGET_BYTES);
}

/// Lets a library's panic reach the decoder that catches it. One that escapes still ends the run.
pub fn allow_caught_panics() {
    std::panic::set_hook(Box::new(|_| {}));
}

/// A request with no query.
pub fn request(route: Route, content_type: &str, body: &[u8]) -> Request {
    Request {
        route,
        content_type: Some(content_type.to_owned()),
        content_encoding: None,
        wants_plot: false,
        query: String::new(),
        body: body.to_vec().into(),
        max_body_bytes: 1 << 20,
    }
}

/// Decodes `body` and reads its table. The bytes also choose the kinds of the columns.
pub fn decode(content_type: &str, body: &[u8]) {
    use Kind::*;
    let patterns: [&[Kind]; 3] = [&[Infer], &[Text], &[Skip, Numbers, Text, Infer]];
    let kinds = patterns[body.iter().map(|&byte| usize::from(byte)).sum::<usize>() % 3];
    run(|budget| {
        let envelope = decode::open(request(Route::Fit, content_type, body), budget)?;
        if let Some(table) = envelope.table {
            let mut choose =
                |names: &[String]| Ok(kinds.iter().copied().cycle().take(names.len()).collect());
            check(&table.read(Dialect::default(), &mut choose, budget)?.0);
        }
        Ok(())
    });
}

fn check(table: &Table) {
    for column in &table.columns {
        match &column.cells {
            Cells::Numbers { values, missing, .. } => {
                assert_eq!(values.len(), table.rows);
                assert_eq!(values.iter().filter(|value| !value.is_finite()).count(), *missing);
            }
            Cells::Text { levels, codes } => {
                assert_eq!(codes.len(), table.rows);
                assert!(
                    codes.iter().all(|&code| code == MISSING || (code as usize) < levels.len())
                );
            }
        }
    }
}
