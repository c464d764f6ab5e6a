//! CSV and TSV, as spreadsheets, pandas and R save them.

mod layout;
mod lexer;

use self::layout::Layout;
use self::lexer::Lexer;
use super::cells::{Cell, Origin};
use super::columns::{self, Header};
use super::ledger::Ledger;
use super::number::{Notation, is_padded};
use super::slots::{self, Block, PIECE};
use super::{Choose, Dialect, Kind, line_number, unreadable};
use crate::data::table::Table;
use crate::{Error, Result};

pub fn read(text: &[u8], dialect: Dialect, choose: Choose, ledger: &Ledger) -> Result<Table> {
    if memchr::memchr2(b'\n', b'\r', text).is_none() && !text.trim_ascii().is_empty() {
        return Err(Error::data(
            "the table is empty: the file has no line end, and so no rows below its header. If \
             curl sent it, use `--data-binary @FILE`, as `-d` strips line ends",
        ));
    }
    let layout = Layout::find(text, dialect, ledger.budget)?;
    let lexer = layout.lexer;
    let mut header = Header::new(names(&layout, ledger)?, choose)?;
    if layout.has_title {
        let line = line_number(text, layout.header);
        header.warnings.push(format!("line {line} is the header; what is above it was skipped"));
    }

    let scratch = Ledger::new(ledger.budget)?;
    let mut starts = Vec::new();
    let mut checked = 0;
    for start in lexer.records(layout.header).skip(1) {
        if start - checked > 32 * PIECE {
            checked = start;
            ledger.budget.check()?;
        }
        if !lexer.is_blank(start) {
            scratch.push(&mut starts, start)?;
        }
    }

    let notation = match dialect.decimal {
        Some(b',') => Notation::Comma,
        Some(_) => Notation::Point,
        None => layout.notation(&starts, &header.kinds),
    };
    let file = File { lexer, notation, starts };
    let rows = file.starts.len();
    header.read(rows, &file, ledger, |kinds| {
        slots::columns(rows, kinds, ledger, |row, block, at| file.read_row(row, kinds, block, at))
    })
}

fn names(layout: &Layout, ledger: &Ledger) -> Result<Vec<String>> {
    let mut names = Vec::from_iter(layout.row_labels.then(String::new));
    for field in layout.lexer.fields(layout.header) {
        if field.is_unclosed() {
            return Err(unclosed(layout.lexer, field.end));
        }
        columns::admit(names.len() + 1, field.raw.len(), ledger)?;
        names.push(String::from_utf8_lossy(&field.text()).trim().to_owned());
    }
    while names.pop_if(|name| name.is_empty()).is_some() {}
    Ok(names)
}

struct File<'a> {
    lexer: Lexer<'a>,
    notation: Notation,
    /// Where each data row starts.
    starts: Vec<usize>,
}

impl File<'_> {
    fn read_row(&self, row: usize, kinds: &[Kind], block: &mut Block, index: usize) -> Result<()> {
        let lexer = self.lexer;
        // No valid UTF-8 has the last of these, so it lets only whole numbers through.
        let mark = match self.notation {
            Notation::Point | Notation::LikelyPoint => b'.',
            Notation::Comma if lexer.delimiter != b',' => b',',
            _ => 0xff,
        };
        let mut at = self.starts[row];
        for (column, (&kind, part)) in kinds.iter().zip(block).enumerate() {
            if column > 0 {
                if !lexer.continues(at) {
                    return Err(self.ragged(row, kinds.len()));
                }
                at += 1;
            }
            let numeric = matches!(kind, Kind::Infer | Kind::Numbers);
            if numeric && let Some((value, end)) = lexer.number(at, mark) {
                (part[index], at) = (value, end);
                continue;
            }
            let field = lexer.field(at);
            if field.is_unclosed() {
                return Err(unclosed(lexer, at).at_row(row));
            }
            if kind != Kind::Skip {
                let may_be_code = kind == Kind::Infer && is_padded(field.raw);
                let number =
                    (numeric && !may_be_code).then(|| self.notation.plain(field.raw)).flatten();
                let other = if field.raw.is_empty() { f64::NAN } else { slots::deferred(at) };
                part[index] = number.unwrap_or(other);
            }
            at = field.end;
        }
        if lexer.continues(at) && lexer.fields(at + 1).any(|field| !field.raw.is_empty()) {
            return Err(self.ragged(row, kinds.len()));
        }
        Ok(())
    }

    #[cold]
    fn ragged(&self, row: usize, width: usize) -> Error {
        let start = self.starts[row];
        let cells = self.lexer.fields(start).count();
        let delimiter = char::from(self.lexer.delimiter);
        let advice = if cells > width {
            "name every column, and put quotes round any cell that holds the delimiter"
        } else {
            "the row may be cut short or be a footnote"
        };
        let detail = format!(
            "{} has {cells} cells but the header has {width}: {advice} (the delimiter was taken \
             to be {delimiter:?}; `delimiter` sets another)",
            self.place(row, start)
        );
        Error::data(detail).at_row(row)
    }
}

impl Origin for File<'_> {
    const HAS_TYPES: bool = false;

    #[inline]
    fn cell(&self, at: usize) -> Result<Cell<'_>> {
        let field = self.lexer.field(at);
        Ok(Cell { text: field.text(), quoted: field.quoted })
    }

    fn text(&self) -> &[u8] {
        self.lexer.text
    }

    fn place(&self, row: usize, at: usize) -> String {
        format!("line {} (data row {row}, counted from 0)", line_number(self.lexer.text, at))
    }

    fn notation(&self) -> Notation {
        self.notation
    }
}

#[cold]
fn unclosed(lexer: Lexer, at: usize) -> Error {
    let line = line_number(lexer.text, at);
    unreadable(format!("the quote that opens a cell on line {line} is not closed at a cell's end"))
}
