//! Works out a delimited file's delimiter, header and decimal mark from its first records.

use super::lexer::Lexer;
use crate::wire::decode::number::Notation;
use crate::wire::decode::{Dialect, Kind, MAX_COLUMNS, within};
use crate::{Budget, Error, Result};

/// A tie goes to the earlier one, since commas turn up inside names and numbers most often.
const DELIMITERS: [u8; 4] = *b"\t;|,";
/// The sample ends after this many records, or sooner if they are long.
const SAMPLE_RECORDS: usize = 40;
const SAMPLE_CELLS: usize = 20_000;
/// How far the search for a decimal mark goes: rows, cells, and cells that show one.
const MARK_ROWS: usize = 20_000;
const MARK_CELLS: usize = 50_000;
const MARK_VOTES: usize = 24;

pub struct Layout<'a> {
    pub lexer: Lexer<'a>,
    /// Where the header starts.
    pub header: usize,
    /// Whether anything but blank lines stands above the header.
    pub has_title: bool,
    /// Whether each row starts with a label that the header has no cell for, as R writes them.
    pub row_labels: bool,
}

/// The outline of one record.
#[derive(Default)]
struct Shape {
    start: usize,
    cells: usize,
    /// The cells that are not empty. The first always counts, as an index column has no name.
    filled: usize,
    starts_quoted: bool,
}

impl<'a> Layout<'a> {
    pub fn find(text: &'a [u8], dialect: Dialect, budget: &Budget) -> Result<Self> {
        let (declared, start) = match text {
            [b's', b'e', b'p', b'=', byte, b'\r' | b'\n', ..] => (Some(*byte), 6),
            [b'"', b's', b'e', b'p', b'=', byte, b'"', b'\r' | b'\n', ..] => (Some(*byte), 8),
            _ => (None, 0),
        };
        let given = dialect.delimiter.or(declared);
        if given.is_some_and(|byte| !is_delimiter(byte)) {
            let detail = "the delimiter must be a tab, a space or a sign such as `,`, `;` or `|`";
            return Err(Error::option("delimiter", detail));
        }
        let opening = &text[..text.len().min(1 << 16)];
        let occurs = |&byte: &u8| byte == b',' || memchr::memchr(byte, opening).is_some();
        let candidates = given.map_or(DELIMITERS.into_iter().filter(occurs).collect(), |b| vec![b]);
        let mut best: Option<(f64, Lexer, Vec<Shape>)> = None;
        for delimiter in candidates {
            let lexer = Lexer { text, delimiter };
            let shapes = sample(lexer, start, budget)?;
            let (width, count) = usual_width(&shapes);
            let score = if width > 1 { count as f64 / shapes.len() as f64 } else { 0.0 };
            if best.as_ref().is_none_or(|best| score > best.0) {
                best = Some((score, lexer, shapes));
            }
        }
        let (_, lexer, shapes) = best.expect("there is always a candidate");
        if shapes.is_empty() {
            return Err(Error::data("the file is empty: it needs a header and rows"));
        }
        let (width, _) = usual_width(&shapes);
        let is_labelled =
            |row: &Shape| row.cells == width && (row.starts_quoted || lexer.delimiter == b'\t');
        let row_labels = shapes[0].cells + 1 == width
            && shapes[1..].iter().all(is_labelled)
            && shapes.iter().any(|row| row.filled == width)
            && shapes.get(1).is_some_and(|row| has_number(lexer, row));
        let header = if row_labels { 0 } else { find_header(lexer, &shapes) };
        Ok(Self { lexer, header: shapes[header].start, has_title: header > 0, row_labels })
    }

    /// The decimal mark that the cells of the columns in use show.
    pub fn notation(&self, rows: &[usize], kinds: &[Kind]) -> Notation {
        let lexer = self.lexer;
        let comma_sign = if lexer.delimiter == b',' { b'"' } else { b',' };
        let may_have_mark = |&&start: &&usize| {
            let row = &lexer.text[start..lexer.next_record(start)];
            memchr::memchr2(b'.', comma_sign, row).is_some()
        };
        let votes: Vec<Notation> = (rows.iter().take(MARK_ROWS).filter(may_have_mark))
            .flat_map(|&start| lexer.fields(start).zip(kinds))
            .take(MARK_CELLS)
            .filter(|(field, kind)| **kind != Kind::Skip && field.raw.len() < 40)
            .filter(|(field, _)| field.raw.iter().any(|byte| matches!(byte, b'.' | b',')))
            .filter_map(|(field, _)| Notation::shown_by(str::from_utf8(field.raw).ok()?))
            .take(MARK_VOTES)
            .collect();
        match (votes.contains(&Notation::Point), votes.contains(&Notation::Comma)) {
            (true, false) => Notation::Point,
            (false, true) => Notation::Comma,
            (false, false) if lexer.delimiter != b';' => Notation::LikelyPoint,
            (true, true) if lexer.delimiter == b',' => Notation::LikelyPoint,
            _ => Notation::Unknown,
        }
    }
}

fn is_delimiter(byte: u8) -> bool {
    matches!(byte, b'\t' | b' ') || byte.is_ascii_punctuation() && !b"\".+-".contains(&byte)
}

fn sample(lexer: Lexer, start: usize, budget: &Budget) -> Result<Vec<Shape>> {
    let mut shapes = Vec::new();
    let mut cells = 0;
    for start in lexer.records(start) {
        budget.check()?;
        if lexer.is_blank(start) {
            continue;
        }
        let starts_quoted = lexer.field(start).quoted;
        let mut shape = Shape { start, starts_quoted, ..Shape::default() };
        for field in lexer.fields(start).take(MAX_COLUMNS + 1) {
            shape.filled += usize::from(shape.cells == 0 || !field.raw.is_empty());
            shape.cells += 1;
        }
        within(shape.cells, MAX_COLUMNS, "columns")?;
        cells += shape.filled;
        shapes.push(shape);
        if shapes.len() == SAMPLE_RECORDS || shapes.len() >= 3 && cells > SAMPLE_CELLS {
            break;
        }
    }
    Ok(shapes)
}

/// The number of cells that accounts for most of the sample, and how many records have it.
fn usual_width(shapes: &[Shape]) -> (usize, usize) {
    let count = |width| shapes.iter().filter(|shape| shape.cells == width).count();
    let widths = shapes.iter().map(|shape| (shape.cells, count(shape.cells)));
    widths.max_by_key(|&(width, count)| width * count).unwrap_or_default()
}

/// The first record that is as full as the rows below it, unless that one looks like data.
fn find_header(lexer: Lexer, shapes: &[Shape]) -> usize {
    let (width, _) = usual_width(shapes);
    let usual = shapes.iter().filter(|shape| shape.cells == width);
    let most = usual.map(|shape| shape.filled).max().unwrap_or_default();
    let first_with = |least| shapes.iter().position(|shape| shape.filled >= least).unwrap_or(0);
    let (full, half_full) = (first_with(most), first_with(most / 2 + 1));
    if full == half_full || !has_number(lexer, &shapes[full]) { full } else { half_full }
}

fn has_number(lexer: Lexer, shape: &Shape) -> bool {
    let is_number = |raw| Notation::Point.plain(raw).or(Notation::Comma.plain(raw)).is_some();
    lexer.fields(shape.start).any(|field| is_number(field.raw))
}
