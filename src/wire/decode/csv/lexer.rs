//! The cells and records of delimited text.
//!
//! General CSV readers copy each cell out and cannot start in mid-file. This one lends slices from
//! any record's start, so that cores can share a file and numbers are parsed where they lie.

use std::borrow::Cow;

use memchr::memchr;

use crate::wire::decode::{number, scan};

#[derive(Clone, Copy)]
pub struct Lexer<'a> {
    pub text: &'a [u8],
    pub delimiter: u8,
}

/// One cell, without its padding and quotes.
pub struct Field<'a> {
    pub raw: &'a [u8],
    pub quoted: bool,
    /// The position of the delimiter or line end after it.
    pub end: usize,
}

impl<'a> Field<'a> {
    #[inline]
    pub fn text(&self) -> Cow<'a, [u8]> {
        if !self.quoted || !self.raw.contains(&b'"') {
            return self.raw.into();
        }
        String::from_utf8_lossy(self.raw).replace("\"\"", "\"").into_bytes().into()
    }

    /// Whether it opens a quote that does not close where a cell can end.
    #[inline]
    pub fn is_unclosed(&self) -> bool {
        !self.quoted && self.raw.first() == Some(&b'"') && !self.raw[1..].contains(&b'"')
    }
}

impl<'a> Lexer<'a> {
    /// Whether a cell can end at `at`.
    #[inline]
    pub fn ends_cell(&self, at: usize) -> bool {
        self.text.get(at).is_none_or(|&b| b == self.delimiter || b == b'\n' || b == b'\r')
    }

    /// Whether another cell follows the one that ends at `end`.
    #[inline]
    pub fn continues(&self, end: usize) -> bool {
        self.text.get(end) == Some(&self.delimiter)
    }

    #[inline]
    fn is_padding(&self, byte: u8) -> bool {
        matches!(byte, b' ' | b'\t') && byte != self.delimiter
    }

    #[inline]
    fn skip_padding(&self, at: usize) -> usize {
        at + self.text[at..].iter().take_while(|&&byte| self.is_padding(byte)).count()
    }

    /// The cell that starts at `at`. A quote is an ordinary character unless it wraps the cell.
    #[inline(always)]
    pub fn field(&self, at: usize) -> Field<'a> {
        let start = self.skip_padding(at);
        if self.text.get(start) == Some(&b'"')
            && let Some(field) = self.quoted_field(start + 1)
        {
            return field;
        }
        let rest = &self.text[start..];
        let length = scan::find([self.delimiter, b'\n', b'\r'], rest).unwrap_or(rest.len());
        Field { raw: rest[..length].trim_ascii_end(), quoted: false, end: start + length }
    }

    #[inline]
    fn quoted_field(&self, start: usize) -> Option<Field<'a>> {
        let mut close = start + scan::find([b'"'; 3], &self.text[start..])?;
        while self.text.get(close + 1) == Some(&b'"') {
            close += 2 + memchr(b'"', &self.text[close + 2..])?;
        }
        let end = self.skip_padding(close + 1);
        let raw = self.text[start..close].trim_ascii();
        self.ends_cell(end).then_some(Field { raw, quoted: true, end })
    }

    /// The number that fills the cell at `at`, and the cell's end. It may miss one that is unusual,
    /// and it leaves any with a leading zero.
    #[inline(always)]
    pub fn number(&self, at: usize, mark: u8) -> Option<(f64, usize)> {
        let quoted = self.text.get(at) == Some(&b'"');
        let start = if quoted { at + 1 } else { at };
        let (value, length) = scan::common_number(&self.text[start..], mark)?;
        if number::starts_padded(&self.text[start..]) {
            return None;
        }
        let mut end = start + length;
        if quoted {
            end += (self.text[end] == b'"').then_some(1)?;
        }
        self.ends_cell(end).then_some((value, end))
    }

    /// The cells of the record that starts at `start`.
    pub fn fields(self, start: usize) -> impl Iterator<Item = Field<'a>> {
        std::iter::successors(Some(self.field(start)), move |last| {
            self.continues(last.end).then(|| self.field(last.end + 1))
        })
    }

    /// The start of the next record, found without looking at unquoted cells.
    #[inline]
    pub fn next_record(&self, start: usize) -> usize {
        let mut at = start;
        while let Some(offset) = scan::find(*b"\n\r\"", &self.text[at..]) {
            at += offset;
            if self.text[at] != b'"' {
                return at + if self.text[at..].starts_with(b"\r\n") { 2 } else { 1 };
            }
            let before = self.text[start..at].iter().rfind(|&&byte| !self.is_padding(byte));
            let opens_cell = before.is_none_or(|&byte| byte == self.delimiter);
            at = if opens_cell { self.field(at).end } else { at + 1 };
        }
        self.text.len()
    }

    /// The starts of the records from `start` on, blank ones too.
    pub fn records(self, start: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(start), move |&start| Some(self.next_record(start)))
            .take_while(move |&start| start < self.text.len())
    }

    /// Whether a record has only empty cells. A lone `""` is pandas' missing cell, not a blank.
    #[inline]
    pub fn is_blank(&self, start: usize) -> bool {
        let first = self.text[start];
        if first > b'"' && first != self.delimiter {
            return false;
        }
        let field = self.field(start);
        (!field.quoted || self.continues(field.end))
            && self.fields(start).all(|field| field.raw.is_empty())
    }
}
