//! What a column holds: numbers, booleans or text. Every format ends here, so all agree.

use std::borrow::Cow;

use foldhash::{HashMap, HashSet};
use unicode_normalization::UnicodeNormalization;

use super::ledger::Ledger;
use super::number::{self, Notation, Reading};
use super::slots::{self, PIECE};
use super::{Kind, excerpt, within};
use crate::data::table::{Cells, MISSING};
use crate::{Error, Result};

/// The most distinct texts in one column.
const MAX_LEVELS: usize = 2_000_000;
/// The longest text in one cell.
const MAX_CELL_BYTES: usize = 1 << 16;
/// What a distinct text costs beside its bytes, in lists and hash tables that are half full.
const WORD_BYTES: usize = 320;
/// How many cells are fetched into the cache at a time.
const AHEAD: usize = 64;

/// A cell that is not a plain number.
#[derive(PartialEq, Eq, Hash)]
pub struct Cell<'a> {
    pub text: Cow<'a, [u8]>,
    /// Whether the format marks it as text.
    pub quoted: bool,
}

/// Where deferred cells are found.
pub trait Origin: Sync {
    /// Whether the format has one type for numbers and another for strings. CSV has only quotes,
    /// which some writers put round everything.
    const HAS_TYPES: bool = true;

    fn cell(&self, at: usize) -> Result<Cell<'_>>;

    /// The text that positions refer to, if there is one.
    fn text(&self) -> &[u8] {
        &[]
    }

    /// The cell's place, in words.
    fn place(&self, row: usize, _at: usize) -> String {
        format!("row {row} (counted from 0)")
    }

    fn notation(&self) -> Notation {
        Notation::LikelyPoint
    }
}

/// One distinct deferred cell.
struct Word {
    text: String,
    meaning: Meaning,
    count: usize,
    first_row: usize,
    first_at: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Meaning {
    Missing,
    /// Missing among numbers, and a level among text.
    QuotedMissing,
    Boolean(bool),
    Number(f64),
    /// Meant as a number, but not to be read as one.
    Flawed(&'static str),
    Text,
}

/// A column on its way from slots to [`Cells`].
pub struct Draft<'a, O> {
    pub name: &'a str,
    pub kind: Kind,
    /// Whether strings of whole numbers are always codes, such as postcodes.
    pub keeps_codes: bool,
    pub origin: &'a O,
    pub ledger: &'a Ledger<'a>,
}

/// A column's cells, and what the caller should know about how they were read.
#[derive(Clone)]
pub struct Settled {
    pub cells: Cells,
    pub warning: Option<String>,
}

impl From<Cells> for Settled {
    fn from(cells: Cells) -> Self {
        Self { cells, warning: None }
    }
}

impl<O: Origin> Draft<'_, O> {
    /// Settles the column. `read_as_text` gives its slots again with every cell deferred, which is
    /// needed when a few cells of a text column were taken for numbers.
    pub fn settle(
        &self,
        slots: Vec<f64>,
        read_as_text: impl FnOnce() -> Result<Vec<f64>>,
    ) -> Result<Settled> {
        match self.try_settle(slots)? {
            Some(settled) => Ok(settled),
            None => Self { kind: Kind::Text, ..*self }.settle_text(&read_as_text()?),
        }
    }

    /// Settles the column, unless it has to be read again as text.
    pub fn try_settle(&self, mut slots: Vec<f64>) -> Result<Option<Settled>> {
        if self.kind == Kind::Text {
            return self.settle_text(&slots).map(Some);
        }
        if count_missing(&slots) == 0 {
            let cells = Cells::Numbers { values: slots.into(), missing: 0, boolean: false };
            return Ok(Some(cells.into()));
        }
        let scratch = Ledger::new(self.ledger.budget)?;
        let (mut words, codes) = self.gather(&slots, &scratch)?;
        flag_units(&mut words);
        let parsed = slots.len() - count_missing(&slots);
        let inferred = self.kind == Kind::Infer;
        if inferred && is_text(&words, &slots, parsed) {
            return if parsed > 0 { Ok(None) } else { self.text(words, codes).map(Some) };
        }
        let is_boolean = |word: &Word| matches!(word.meaning, Meaning::Boolean(_));
        let boolean = parsed == 0
            && words.iter().any(is_boolean)
            && !words.iter().any(|word| matches!(word.meaning, Meaning::Number(_)));
        let values: Vec<f64> =
            words.iter().map(|word| self.number(word, boolean)).collect::<Result<_>>()?;
        let present = || values.iter().filter(|value| !value.is_nan());
        let is_whole = present().count() > 0 && present().all(|value| value.fract() == 0.0);
        // Databases export quantities as JSON strings, so there it takes a leading zero to mark codes.
        let warning = self.leading_zero(&words).filter(|_| inferred);
        let are_codes = self.keeps_codes || O::HAS_TYPES && warning.is_some();
        if inferred && are_codes && parsed == 0 && !boolean && is_whole {
            return self.text(words, codes).map(Some);
        }
        for (slot, &code) in slots.iter_mut().zip(&codes).filter(|(_, code)| **code != MISSING) {
            *slot = values[code as usize];
        }
        let missing = count_missing(&slots);
        let cells = Cells::Numbers { values: slots.into(), missing, boolean };
        Ok(Some(Settled { cells, warning }))
    }

    /// A warning for numbers such as `01234`, which may be codes or only padded.
    fn leading_zero(&self, words: &[Word]) -> Option<String> {
        let word = words.iter().find(|word| number::is_padded(word.text.as_bytes()))?;
        Some(format!(
            "column {} was read as numbers, though {} has a leading zero: if it holds codes, name \
             it in `categorical`",
            excerpt(self.name),
            excerpt(&word.text)
        ))
    }

    /// Settles slots that are all deferred or missing.
    fn settle_text(&self, slots: &[f64]) -> Result<Settled> {
        let scratch = Ledger::new(self.ledger.budget)?;
        let (words, codes) = self.gather(slots, &scratch)?;
        self.text(words, codes)
    }

    /// The distinct deferred cells in order of appearance, and each row's index among them.
    fn gather(&self, slots: &[f64], scratch: &Ledger) -> Result<(Vec<Word>, Vec<u32>)> {
        scratch.charge(slots.len(), size_of::<u32>())?;
        let mut codes = vec![MISSING; slots.len()];
        let mut words: Vec<Word> = Vec::new();
        let mut known = HashMap::<Cell, u32>::default();
        let mut unchecked = 0;
        for (row, &slot) in slots.iter().enumerate() {
            if row % AHEAD == 0 {
                warm(self.origin.text(), &slots[row..slots.len().min(row + AHEAD)]);
            }
            let Some(at) = slots::position(slot) else { continue };
            let cell = self.origin.cell(at).map_err(|error| self.placed(error, row))?;
            unchecked += 64 + cell.text.len();
            if unchecked > 64 * PIECE {
                unchecked = 0;
                scratch.budget.check()?;
            }
            if let Some(&code) = known.get(&cell) {
                codes[row] = code;
                words[code as usize].count += 1;
                continue;
            }
            within(words.len() + 1, MAX_LEVELS, "distinct texts in a column")
                .and(within(cell.text.len(), MAX_CELL_BYTES, "bytes in a cell"))
                .map_err(|error| self.placed(error, row))?;
            scratch.charge(1, WORD_BYTES + 2 * cell.text.len())?;
            // Fixed-width exports pad with NULs.
            let padding = |c: char| c.is_whitespace() || c == '\0';
            let text = String::from_utf8_lossy(&cell.text).trim_matches(padding).to_owned();
            let meaning = meaning(&text, cell.quoted, self.origin.notation());
            codes[row] = words.len() as u32;
            known.insert(cell, codes[row]);
            words.push(Word { text, meaning, count: 1, first_row: row, first_at: at });
        }
        Ok((words, codes))
    }

    fn number(&self, word: &Word, boolean: bool) -> Result<f64> {
        let fault = match word.meaning {
            Meaning::Missing | Meaning::QuotedMissing => return Ok(f64::NAN),
            Meaning::Number(value) => return Ok(value),
            Meaning::Boolean(value) if boolean => return Ok(value.into()),
            Meaning::Flawed(fault) => fault,
            _ if self.kind == Kind::Numbers => "not a number",
            _ => {
                "not a number, in a column of numbers: correct the cell, leave it empty if it is \
                 missing, or name the column in `categorical` or `exclude`"
            }
        };
        let place = self.origin.place(word.first_row, word.first_at);
        let (name, text) = (excerpt(self.name), excerpt(&word.text));
        let detail = format!("column {name} has {text} at {place}, which is {fault}");
        Err(self.placed(Error::data(detail), word.first_row))
    }

    /// Merges the spellings of each level.
    fn text(&self, words: Vec<Word>, mut codes: Vec<u32>) -> Result<Settled> {
        self.ledger.charge(codes.len(), size_of::<u32>())?;
        let mut known = HashMap::<String, u32>::default();
        let mut levels = Vec::new();
        let mut level_of = Vec::with_capacity(words.len());
        for word in words {
            let level = match word.meaning {
                Meaning::Missing => {
                    level_of.push(MISSING);
                    continue;
                }
                Meaning::Boolean(value) => value.to_string(),
                Meaning::Number(_) => self.origin.notation().respell(&word.text).into_owned(),
                _ if word.text.is_ascii() => word.text,
                _ => word.text.nfc().collect(),
            };
            self.ledger.charge(1, 64 + level.len())?;
            level_of.push(*known.entry(level).or_insert_with_key(|level| {
                levels.push(level.clone());
                levels.len() as u32 - 1
            }));
        }
        for code in codes.iter_mut().filter(|code| **code != MISSING) {
            *code = level_of[*code as usize];
        }
        Ok(Cells::Text { levels, codes }.into())
    }

    fn placed(&self, error: Error, row: usize) -> Error {
        if error.ends_job() { error } else { error.at_row(row).at_column(self.name) }
    }
}

/// A column's cells lie a row apart, so each misses the cache. Loading many at once overlaps the waits.
fn warm(text: &[u8], slots: &[f64]) {
    let ends = slots.iter().filter_map(|&slot| slots::position(slot)).flat_map(|at| [at, at + 24]);
    std::hint::black_box(ends.filter_map(|at| text.get(at)).fold(0, |all, byte| all | byte));
}

pub fn count_missing(values: &[f64]) -> usize {
    values.iter().filter(|value| value.is_nan()).count()
}

fn meaning(text: &str, quoted: bool, notation: Notation) -> Meaning {
    match text {
        "" => Meaning::Missing,
        "NA" | "NaN" | "nan" | "null" | "NULL" if quoted => Meaning::QuotedMissing,
        "NA" | "NaN" | "nan" | "null" | "NULL" => Meaning::Missing,
        _ if text.eq_ignore_ascii_case("true") => Meaning::Boolean(true),
        _ if text.eq_ignore_ascii_case("false") => Meaning::Boolean(false),
        _ => match notation.read(text) {
            Reading::Number(value) if value.is_finite() => Meaning::Number(value),
            Reading::Number(_) => Meaning::Flawed("not a finite number"),
            Reading::Ambiguous => Meaning::Flawed(
                "ambiguous, as its mark may set off decimals or thousands: write it without \
                 thousands marks or, for a delimited file, set `decimal` to \".\" or \",\"",
            ),
            Reading::Word if number::is_dressed(text) => Meaning::Flawed(
                "not a plain number: remove any symbols, check the decimal mark (`decimal` sets \
                 it for a delimited file), or name the column in `categorical` or `exclude`",
            ),
            Reading::Word => Meaning::Text,
        },
    }
}

/// Marks the words as flawed numbers if all have one unit. Two are too few to tell from `1A` and `2A`.
fn flag_units(words: &mut [Word]) {
    let is_word = |word: &Word| word.meaning == Meaning::Text;
    let mut units = words.iter().filter(|word| is_word(word)).map(|word| number::unit(&word.text));
    let Some(unit) = units.next().flatten() else { return };
    if units.clone().all(|other| other == Some(unit)) && units.count() >= 2 {
        for word in words.iter_mut().filter(|word| is_word(word)) {
            word.meaning = Meaning::Flawed(
                "a number with a unit: remove the unit from each cell, or name the column in \
                 `categorical` or `exclude`",
            );
        }
    }
}

/// Whether words outnumber numbers, both as cells and as distinct values. The second test keeps a
/// column numeric when most of it is one placeholder, such as `?`.
fn is_text(words: &[Word], slots: &[f64], parsed: usize) -> bool {
    let texts = || words.iter().filter(|word| word.meaning == Meaning::Text);
    let numbers = || {
        words.iter().filter(|word| matches!(word.meaning, Meaning::Number(_) | Meaning::Flawed(_)))
    };
    let distinct_texts = texts().count();
    let text_cells: usize = texts().map(|word| word.count).sum();
    if text_cells <= parsed + numbers().map(|word| word.count).sum::<usize>() {
        return false;
    }
    let room = distinct_texts.saturating_sub(numbers().count());
    let mut distinct = HashSet::default();
    room > 0
        && slots.iter().filter(|slot| !slot.is_nan()).all(|slot| {
            distinct.insert(slot.to_bits());
            distinct.len() < room
        })
}
