//! The decoders: the same table from every format, and a clear refusal of what is not one.

mod binary;
mod bodies;
mod csv;
mod json;

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};

use enetd::budget::Host;
use enetd::data::table::{Cells, MISSING, Table};
use enetd::wire::decode::{self, Dialect, Kind};
use enetd::wire::{self, Request};
use enetd::{Budget, Code, Error, Result};
use serde_json::{Value, json};

use crate::support::request;

const CSV: &str = "text/csv";
const JSON: &str = "application/json";
const ARROW: &str = "application/vnd.apache.arrow.stream";
const PARQUET: &str = "application/vnd.apache.parquet";

/// One core and a fixed amount of memory.
struct SmallHost {
    free: AtomicUsize,
}

impl Host for SmallHost {
    fn poll(&self) -> Result<()> {
        Ok(())
    }

    fn reserve(&self, bytes: usize) -> Result<()> {
        let taken = self.free.fetch_update(SeqCst, SeqCst, |free| free.checked_sub(bytes));
        taken.map(drop).map_err(|_| Error::new(Code::TooLarge, "out of memory"))
    }

    fn release(&self, bytes: usize) {
        self.free.fetch_add(bytes, SeqCst);
    }

    fn share(&self, _: usize, work: &(dyn Fn() + Sync)) {
        work();
    }
}

fn small_budget(mebibytes: usize) -> Budget {
    let host = SmallHost { free: AtomicUsize::new(mebibytes << 20) };
    Budget::new(Arc::new(host), Instant::now(), Duration::from_secs(600))
}

fn read_with(
    request: Request,
    dialect: Dialect,
    kind: impl Fn(&str) -> Kind,
    budget: &Budget,
) -> Result<Table> {
    let table = decode::open(request, budget)?.table.expect("the request has a table");
    let mut choose = |names: &[String]| Ok(names.iter().map(|name| kind(name)).collect());
    Ok(table.read(dialect, &mut choose, budget)?.0)
}

fn read_as(media: &str, body: impl Into<Vec<u8>>, kind: impl Fn(&str) -> Kind) -> Result<Table> {
    read_with(request("/fit", media, body), Dialect::default(), kind, &small_budget(64))
}

fn read(media: &str, body: impl Into<Vec<u8>>) -> Result<Table> {
    read_as(media, body, |_| Kind::Infer)
}

/// A table as `[[name, cells], ...]`, with `null` for a missing cell.
#[track_caller]
fn shown(table: Result<Table>) -> Value {
    let table = table.unwrap();
    let columns = table.columns.iter().map(|column| {
        let cells = shown_cells(&column.cells);
        assert_eq!(cells.as_array().unwrap().len(), table.rows);
        json!([column.name, cells])
    });
    columns.collect()
}

fn shown_cells(cells: &Cells) -> Value {
    match cells {
        Cells::Numbers { values, missing, boolean } => {
            assert_eq!(values.iter().filter(|value| value.is_nan()).count(), *missing);
            let show = |&v: &f64| if *boolean && !v.is_nan() { json!(v == 1.0) } else { json!(v) };
            values.iter().map(show).collect()
        }
        Cells::Text { levels, codes } => {
            assert!((0..levels.len() as u32).all(|level| codes.contains(&level)));
            let show = |&code: &u32| json!((code != MISSING).then(|| &levels[code as usize]));
            codes.iter().map(show).collect()
        }
    }
}

/// The error, which must have this status and mention each of `words`.
#[track_caller]
fn refused<T>(result: Result<T>, status: u16, words: &[&str]) -> Error {
    let Err(error) = result else { panic!("it was accepted") };
    assert_eq!(wire::status(&error), status, "{error}");
    words.iter().for_each(|word| assert!(error.detail.contains(word), "no {word:?} in: {error}"));
    error
}

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/tests/fixtures/formats/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

/// A fixture as a request's body, with its type.
fn fixture_body(name: &str) -> (&'static str, Vec<u8>) {
    let file = fixture(name);
    match name.rsplit_once('.').unwrap().1 {
        "csv" => (CSV, file),
        "tsv" => ("text/tab-separated-values", file),
        "json" => (JSON, [br#"{"table":"#, &file[..], b"}"].concat()),
        "parquet" => (PARQUET, file),
        "arrows" => (ARROW, file),
        _ => ("application/vnd.apache.arrow.file", file),
    }
}

/// The files that hold [`sample`].
const SAMPLES: [&str; 19] = [
    "pandas.csv",
    "pandas.tsv",
    "pandas-german.csv",
    "pandas.json",
    "pandas-records.json",
    "pandas-split.json",
    "pandas.feather",
    "pandas.parquet",
    "pandas-indexed.parquet",
    "pyarrow.arrows",
    "pyarrow-batches.arrows",
    "pyarrow-gzip.parquet",
    "pyarrow-lz4-groups.parquet",
    "polars.csv",
    "polars.json",
    "polars.arrow",
    "polars-zstd.arrow",
    "polars.arrows",
    "polars.parquet",
];

fn sample() -> Value {
    json!([
        ["price", [0.1, -2.5, 1e-7, 1234.5, 3.0]],
        ["gap", [1.5, null, 2.25, null, 4.0]],
        ["half", [0.5, 1.5, 2.0, -8.0, 0.25]],
        ["tiny", [-128.0, 0.0, 1.0, 2.0, 127.0]],
        ["large", [0.0, 1.0, 2.0, 3.0, 9007199254740992.0]],
        ["count", [1.0, null, 3.0, 4.0, 5.0]],
        ["sold", [true, false, true, true, false]],
        ["city", ["Zürich", "a \"long\", long name", null, "Zürich", "Oslo"]],
        ["grade", ["b", "a", null, "b", "a"]],
    ])
}

#[test]
fn every_format_gives_the_same_table() {
    for name in SAMPLES {
        let (media, body) = fixture_body(name);
        let table = read(media, body);
        let is_indexed = matches!(name, "pandas.csv" | "pandas-indexed.parquet");
        assert_eq!(table.as_ref().expect(name).warnings.len(), usize::from(is_indexed), "{name}");
        assert_eq!(shown(table), sample(), "{name}");
    }
}

#[test]
fn every_format_spells_levels_the_same_way() {
    let wanted = json!([
        ["price", ["0.1", "-2.5", "0.0000001", "1234.5", "3"]],
        ["gap", ["1.5", null, "2.25", null, "4"]],
        ["large", ["0", "1", "2", "3", "9007199254740992"]],
        ["sold", ["true", "false", "true", "true", "false"]],
    ]);
    let kind = |name: &str| match name {
        "price" | "gap" | "large" | "sold" => Kind::Text,
        _ => Kind::Skip,
    };
    for name in SAMPLES {
        let (media, body) = fixture_body(name);
        assert_eq!(shown(read_as(media, body, kind)), wanted, "{name}");
    }
}

#[test]
fn text_where_numbers_are_needed_is_refused_in_every_format() {
    for name in SAMPLES {
        let (media, body) = fixture_body(name);
        let error = refused(read_as(media, body, |_| Kind::Numbers), 422, &["Zürich"]);
        assert_eq!((error.row, error.column), (Some(0), Some("city".into())), "{name}");
    }
}

#[test]
fn a_truncated_file_is_refused() {
    for name in SAMPLES.into_iter().filter(|name| !name.ends_with("sv")) {
        let (media, body) = fixture_body(name);
        for length in 0..body.len() {
            let error = read(media, &body[..length]).err();
            assert_eq!(
                error.as_ref().map(wire::status),
                Some(400),
                "{name} at {length}: {error:?}"
            );
        }
    }
}

#[test]
fn a_damaged_file_is_read_or_refused_as_the_clients_fault() {
    let mut random = fastrand::Rng::with_seed(1);
    for name in SAMPLES {
        let (media, body) = fixture_body(name);
        let mut refusals = 0;
        for _ in 0..300 {
            let mut damaged = body.clone();
            for _ in 0..random.usize(1..4) {
                let byte = random.choice([0, 0x7f, 0xff, b'"', b',', random.clone().u8(..)]);
                damaged[random.usize(..body.len())] = byte.unwrap();
            }
            let budget = small_budget(64);
            let outcome = decode::open(request("/fit", media, damaged), &budget).and_then(|body| {
                let mut choose = |names: &[String]| Ok(vec![Kind::Infer; names.len()]);
                body.table
                    .map(|table| table.read(Dialect::default(), &mut choose, &budget))
                    .transpose()
            });
            if let Err(error) = outcome {
                assert!((400..500).contains(&wire::status(&error)), "{name}: {error}");
                refusals += 1;
            }
        }
        assert!(refusals > 0, "{name}");
    }
}
