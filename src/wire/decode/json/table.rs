//! Tables in JSON: records, an object of columns, and pandas' default and `split` forms.

use std::borrow::Cow;
use std::hash::{BuildHasher, Hasher};

use foldhash::HashMap;
use foldhash::fast::FixedState;

use super::cursor::Cursor;
use super::matrix::element_starts;
use crate::data::table::Table;
use crate::wire::decode::cells::{Cell, Origin};
use crate::wire::decode::columns::{self, Header};
use crate::wire::decode::ledger::Ledger;
use crate::wire::decode::slots::{self, PIECE};
use crate::wire::decode::{Choose, Kind, MAX_COLUMNS, excerpt, within};
use crate::{Error, Result};

/// Where the parts of a table are in the text.
pub enum Layout {
    /// The start of each record.
    Records(Vec<usize>),
    /// The names, and the start of each column.
    Columns(Vec<String>, Vec<usize>),
    /// The names, and the start of each row.
    Split(Vec<String>, Vec<usize>),
}

/// A column that was given as an array, or as an object by row label.
pub struct LoneColumn {
    pub slots: Vec<f64>,
    count: usize,
    /// A hash of the row labels, if it has any.
    labels: Option<u64>,
}

impl Layout {
    pub(super) fn find(cursor: &mut Cursor, ledger: &Ledger) -> Result<Self> {
        match (cursor.peek(), cursor.peek_inside()) {
            (b'[', Some(b'{')) => return Ok(Self::Records(element_starts(cursor, ledger)?)),
            (b'[', Some(b']')) => return Err(Error::data("the table is empty: it has no rows")),
            (b'{', _) => {}
            _ => {
                cursor.skip_large(ledger.budget)?;
                return Err(Error::data(
                    "a table must be an array of records, an object of columns, or an object with \
                     `columns` and `data`; rows without names go in `x`",
                ));
            }
        }
        let (mut names, mut starts) = (Vec::new(), Vec::new());
        cursor.members(|cursor, key| {
            columns::admit(names.len() + 1, key.len(), ledger)?;
            names.push(String::from_utf8_lossy(&key).into_owned());
            starts.push(cursor.at);
            cursor.skip_large(ledger.budget)
        })?;
        let member = |name| names.iter().position(|key| key == name).map(|i| cursor.to(starts[i]));
        match (member("columns"), member("data")) {
            (Some(header), Some(mut data))
                if names.len() == 2 + usize::from(member("index").is_some())
                    && matches!(data.peek_inside(), Some(b'[' | b']')) =>
            {
                Ok(Self::Split(split_names(header, ledger)?, element_starts(&mut data, ledger)?))
            }
            _ => Ok(Self::Columns(names, starts)),
        }
    }
}

pub fn read(text: &[u8], layout: &Layout, choose: Choose, ledger: &Ledger) -> Result<Table> {
    let origin = Cursor { text, at: 0 };
    match layout {
        Layout::Records(starts) => read_records(origin, starts, choose, ledger),
        Layout::Columns(names, starts) => read_columns(origin, names, starts, choose, ledger),
        Layout::Split(names, starts) => read_split(origin, names, starts, choose, ledger),
    }
}

fn read_records(text: Cursor, starts: &[usize], choose: Choose, ledger: &Ledger) -> Result<Table> {
    let keys = record_keys(text, starts, ledger)?;
    let column_of: HashMap<&[u8], usize> = keys.iter().map(|key| &**key).zip(0..).collect();
    let names = keys.iter().map(|key| String::from_utf8_lossy(key).into_owned()).collect();
    // No cell is an infinity at this stage, so one marks a slot that its record has yet to fill.
    const UNSET: f64 = f64::INFINITY;
    Header::new(names, choose)?.read(starts.len(), &text, ledger, |kinds| {
        slots::columns(starts.len(), kinds, ledger, |row, block, index| {
            block.iter_mut().filter_map(|part| part.get_mut(index)).for_each(|slot| *slot = UNSET);
            let mut next = 0;
            text.to(starts[row]).members(|cursor, key| {
                let column = if keys.get(next) == Some(&key) { next } else { column_of[&*key] };
                next = column + 1;
                let value = read_slot(cursor, kinds[column])?;
                match block[column].get_mut(index) {
                    Some(slot) if *slot != UNSET => return Err(repeated_key(&key, row)),
                    Some(slot) => *slot = value,
                    None => {}
                }
                Ok(())
            })?;
            let slots = block.iter_mut().filter_map(|part| part.get_mut(index));
            slots.filter(|slot| **slot == UNSET).for_each(|slot| *slot = f64::NAN);
            Ok(())
        })
    })
}

/// Every key that any record has. R leaves missing cells out, so the fullest record sets the order.
fn record_keys<'a>(
    text: Cursor<'a>,
    starts: &[usize],
    ledger: &Ledger,
) -> Result<Vec<Cow<'a, [u8]>>> {
    let scratch = Ledger::new(ledger.budget)?;
    let bytes = starts[starts.len() - 1] - starts[0] + 1;
    let size = (32 * PIECE * starts.len() / bytes).max(16);
    // Each piece gives the records in which it met a new key, and its fullest.
    let pieces = ledger.budget.map(starts.chunks(size).enumerate(), |(piece, starts)| {
        let mut keys = Keys::default();
        let (mut fullest, mut novel) = ((0, starts[0]), Vec::new());
        for (row, &start) in (piece * size..).zip(starts) {
            if text.text[start] != b'{' {
                let detail = format!("row {row} (counted from 0) of the table is not a record");
                return Err(Error::data(detail).at_row(row));
            }
            let known = keys.list.len();
            let count = keys.add_from(text.to(start), &scratch)?;
            novel.extend((keys.list.len() > known).then_some(start));
            fullest = if count > fullest.0 { (count, start) } else { fullest };
        }
        Ok((fullest, novel))
    })?;
    let fullest = pieces.iter().rev().map(|piece| piece.0).max_by_key(|fullest| fullest.0);
    let novel = pieces.into_iter().flat_map(|piece| piece.1);
    let mut keys = Keys::default();
    for start in fullest.map(|fullest| fullest.1).into_iter().chain(novel) {
        ledger.budget.check()?;
        keys.add_from(text.to(start), ledger)?;
    }
    Ok(keys.list)
}

/// Distinct keys in order of appearance.
#[derive(Default)]
struct Keys<'a> {
    list: Vec<Cow<'a, [u8]>>,
    position: HashMap<Cow<'a, [u8]>, usize>,
}

impl<'a> Keys<'a> {
    /// Adds the keys of a record, and returns how many it has.
    fn add_from(&mut self, mut record: Cursor<'a>, ledger: &Ledger) -> Result<usize> {
        let (mut count, mut next) = (0, 0);
        record.members(|cursor, key| {
            if self.list.get(next) != Some(&key) {
                next = *self.position.entry(key.clone()).or_insert(self.list.len());
                if next == self.list.len() {
                    columns::admit(next + 1, key.len(), ledger)?;
                    self.list.push(key);
                }
            }
            (count, next) = (count + 1, next + 1);
            within(count, MAX_COLUMNS, "columns").and_then(|()| cursor.skip())
        })?;
        Ok(count)
    }
}

#[cold]
fn repeated_key(key: &[u8], row: usize) -> Error {
    let detail = format!("row {row} (counted from 0) has duplicate keys {}", excerpt(key));
    Error::data(detail).at_row(row).at_column(&*String::from_utf8_lossy(key))
}

fn read_columns(
    text: Cursor,
    names: &[String],
    starts: &[usize],
    choose: Choose,
    ledger: &Ledger,
) -> Result<Table> {
    let header = Header::new(names.to_vec(), choose)?;
    let rows = read_column(&mut text.to(starts[0]), Kind::Skip, ledger)?;
    header.read(rows.count, &text, ledger, |kinds| {
        let columns = Vec::from_iter(0..names.len());
        slots::map_columns(columns, rows.count, ledger.budget, |index| {
            let column = read_column(&mut text.to(starts[index]), kinds[index], ledger)?;
            let fault = match (column.labels, rows.labels) {
                _ if column.count != rows.count => {
                    format!("has {} rows, unlike the {} of", column.count, rows.count)
                }
                (Some(own), Some(first)) if own != first => {
                    "has other row labels, or the same in another order, than".to_owned()
                }
                _ => return Ok(column.slots),
            };
            let detail =
                format!("column {} {fault} {}", excerpt(&names[index]), excerpt(&names[0]));
            Err(Error::data(detail).at_column(names[index].as_str()))
        })
    })
}

/// Reads an array, an object by row label, or one bare value.
pub(super) fn read_column(cursor: &mut Cursor, kind: Kind, ledger: &Ledger) -> Result<LoneColumn> {
    let mut column = LoneColumn { slots: Vec::new(), count: 0, labels: None };
    let mut add = |cursor: &mut Cursor| {
        let slot = read_slot(cursor, kind)?;
        column.count += 1;
        match kind {
            Kind::Skip if column.count.is_multiple_of(PIECE) => ledger.budget.check(),
            Kind::Skip => Ok(()),
            _ => ledger.push(&mut column.slots, slot),
        }
    };
    if cursor.peek() == b'{' {
        let mut labels = FixedState::default().build_hasher();
        cursor.members(|cursor, label| {
            labels.write(&label);
            add(cursor)
        })?;
        column.labels = Some(labels.finish());
    } else {
        cursor.elements(|cursor, _| add(cursor))?;
    }
    Ok(column)
}

fn split_names(mut cursor: Cursor, ledger: &Ledger) -> Result<Vec<String>> {
    let mut names = Vec::new();
    cursor.elements(|cursor, column| {
        let name = cursor.scalar()?.ok_or_else(|| {
            Error::data("each of the table's `columns` must be one name").at_column(column)
        })?;
        columns::admit(column + 1, name.text.len(), ledger)?;
        names.push(String::from_utf8_lossy(&name.text).into_owned());
        Ok(())
    })?;
    Ok(names)
}

fn read_split(
    text: Cursor,
    names: &[String],
    starts: &[usize],
    choose: Choose,
    ledger: &Ledger,
) -> Result<Table> {
    let ragged = |row: usize, than: &str| {
        let width = names.len();
        let detail =
            format!("row {row} (counted from 0) has {than} cells than the {width} `columns`");
        Error::data(detail).at_row(row)
    };
    Header::new(names.to_vec(), choose)?.read(starts.len(), &text, ledger, |kinds| {
        slots::columns(starts.len(), kinds, ledger, |row, block, index| {
            let count = text.to(starts[row]).elements(|cursor, column| {
                let &kind = kinds.get(column).ok_or_else(|| ragged(row, "more"))?;
                let value = read_slot(cursor, kind)?;
                block[column].get_mut(index).into_iter().for_each(|slot| *slot = value);
                Ok(())
            })?;
            if count < kinds.len() { Err(ragged(row, "fewer")) } else { Ok(()) }
        })
    })
}

#[inline(always)]
fn read_slot(cursor: &mut Cursor, kind: Kind) -> Result<f64> {
    if kind != Kind::Text
        && cursor.peek() != b'"'
        && let Some(value) = cursor.number()
    {
        return Ok(value);
    }
    read_other_slot(cursor, kind)
}

fn read_other_slot(cursor: &mut Cursor, kind: Kind) -> Result<f64> {
    let start = cursor.at;
    match cursor.scalar()? {
        Some(cell) if !cell.quoted && *cell.text == *b"null" => return Ok(f64::NAN),
        Some(cell) if kind != Kind::Text => {
            // A whole number in a string may be a code, which only its whole column can tell.
            let may_be_code =
                |value: f64| kind == Kind::Infer && cell.quoted && value.fract() == 0.0;
            if let Some(value) = cursor.notation().plain(&cell.text)
                && !may_be_code(value)
            {
                return Ok(value);
            }
        }
        Some(_) => {}
        None => {
            cursor.at = start;
            cursor.skip()?;
        }
    }
    Ok(slots::deferred(start))
}

impl Origin for Cursor<'_> {
    fn text(&self) -> &[u8] {
        self.text
    }

    fn cell(&self, at: usize) -> Result<Cell<'_>> {
        self.to(at).scalar()?.ok_or_else(|| {
            let text = self.to(at).excerpt();
            Error::data(format!("a cell must be a number, a string, a boolean or null, not {text}"))
        })
    }
}
