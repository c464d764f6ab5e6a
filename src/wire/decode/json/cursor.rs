//! A position in JSON text, and the tokens there.
//!
//! serde_json reads numbers at under half this speed, cannot start in mid-text, and stops at the
//! `NaN` that Python writes, which should be reported by its row and column.

use std::borrow::Cow;

use memchr::{memchr_iter, memchr2, memchr3};

use crate::wire::decode::cells::Cell;
use crate::wire::decode::slots::PIECE;
use crate::wire::decode::{excerpt, line_number, scan, unreadable};
use crate::{Budget, Error, Result};

#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    pub text: &'a [u8],
    pub at: usize,
}

impl<'a> Cursor<'a> {
    pub fn to(self, at: usize) -> Self {
        Self { at, ..self }
    }

    /// Moves past white space and gives the next byte, or 0 at the end.
    #[inline(always)]
    pub fn peek(&mut self) -> u8 {
        loop {
            match self.text.get(self.at) {
                Some(&byte) if byte > b' ' => return byte,
                Some(b' ' | b'\n' | b'\r' | b'\t') => self.at += 1,
                byte => return byte.copied().unwrap_or(0),
            }
        }
    }

    /// Moves past `byte` if it is next.
    #[inline(always)]
    pub fn eat(&mut self, byte: u8) -> bool {
        // Not `self.at += usize::from(found)`: rustc 1.95 miscompiles that in release builds.
        if self.peek() != byte {
            return false;
        }
        self.at += 1;
        true
    }

    /// The first byte inside the array that starts here.
    pub fn peek_inside(mut self) -> Option<u8> {
        self.eat(b'[').then(|| self.peek())
    }

    /// Whether this is `null`, or the `{}` that R writes for it.
    pub fn is_absent(mut self) -> bool {
        if self.eat(b'{') { self.eat(b'}') } else { self.text[self.at..].starts_with(b"null") }
    }

    /// Calls `visit` with the index of each element of an array, and returns their number.
    /// Anything but an array is its own only element, as R writes vectors of one.
    #[inline(always)]
    pub fn elements(
        &mut self,
        mut visit: impl FnMut(&mut Self, usize) -> Result<()>,
    ) -> Result<usize> {
        let bracketed = self.eat(b'[');
        if bracketed && self.eat(b']') {
            return Ok(0);
        }
        let mut count = 0;
        loop {
            visit(self, count)?;
            count += 1;
            if !bracketed || !self.eat(b',') {
                let closed = !bracketed || self.eat(b']');
                return if closed { Ok(count) } else { Err(self.expected("`,` or `]`")) };
            }
        }
    }

    /// Calls `visit` with each key of an object, at its value.
    #[inline(always)]
    pub fn members(
        &mut self,
        mut visit: impl FnMut(&mut Self, Cow<'a, [u8]>) -> Result<()>,
    ) -> Result<()> {
        if !self.eat(b'{') {
            return Err(self.expected("`{`"));
        }
        if self.eat(b'}') {
            return Ok(());
        }
        loop {
            let key = self.string()?;
            if !self.eat(b':') {
                return Err(self.expected("`:`"));
            }
            self.peek();
            visit(self, key)?;
            if !self.eat(b',') {
                return if self.eat(b'}') { Ok(()) } else { Err(self.expected("`,` or `}`")) };
            }
        }
    }

    /// Reads a finite number, if that is what is next.
    #[inline(always)]
    pub fn number(&mut self) -> Option<f64> {
        self.peek();
        let (value, length) = scan::number(&self.text[self.at..])?;
        self.at += length;
        Some(value)
    }

    #[inline(always)]
    pub fn string(&mut self) -> Result<Cow<'a, [u8]>> {
        if !self.eat(b'"') {
            return Err(self.expected("a name in double quotes"));
        }
        let rest = &self.text[self.at..];
        match scan::find(*b"\"\"\\", rest) {
            Some(length) if rest[length] == b'"' => {
                self.at += length + 1;
                Ok(rest[..length].into())
            }
            _ => self.escaped_string().map(Cow::Owned),
        }
    }

    fn escaped_string(&mut self) -> Result<Vec<u8>> {
        let start = self.at;
        while let Some(offset) = self.text.get(self.at..).and_then(|t| memchr2(b'"', b'\\', t)) {
            self.at += offset + 1;
            if self.text[self.at - 1] == b'\\' {
                self.at += 1;
            } else {
                return serde_json::from_slice::<String>(&self.text[start - 1..self.at])
                    .map(String::into_bytes)
                    .map_err(|_| self.to(start - 1).expected("a string with valid escapes"));
            }
        }
        Err(self.to(self.text.len()).expected("the end of a string"))
    }

    /// Moves past the number or keyword here without checking it.
    #[inline(always)]
    fn token(&mut self) -> &'a [u8] {
        let rest = &self.text[self.at..];
        let token = &rest[..scan::find(*b",]}", rest).unwrap_or(rest.len())];
        self.at += token.len();
        token.trim_ascii_end()
    }

    /// Reads a number, a keyword or a string. R's `[v]` is `v`, and its `{}` is `null`.
    /// Any other array or object gives `None`.
    pub fn scalar(&mut self) -> Result<Option<Cell<'a>>> {
        let boxed = self.eat(b'[');
        let cell = match self.peek() {
            b'"' => Cell { text: self.string()?, quoted: true },
            b'{' if self.is_absent() => {
                self.skip()?;
                Cell { text: b"null".into(), quoted: false }
            }
            b'[' | b'{' => return Ok(None),
            b']' if boxed => return Ok(None),
            _ => {
                let start = *self;
                let rest = &self.text[self.at..];
                let keyword = ["null", "true", "false"].into_iter().map(str::as_bytes);
                let length = match keyword.into_iter().find(|word| rest.starts_with(word)) {
                    Some(word) => word.len(),
                    None => {
                        fast_float2::parse_partial::<f64, _>(rest)
                            .map_err(|_| start.expected("a value"))?
                            .1
                    }
                };
                self.at += length;
                Cell { text: rest[..length].into(), quoted: false }
            }
        };
        Ok((!boxed || self.eat(b']')).then_some(cell))
    }

    /// Moves past a value. It matches brackets and checks little else, so that it runs at the speed
    /// of memory; whoever reads the value checks it.
    #[inline(always)]
    pub fn skip(&mut self) -> Result<()> {
        match self.peek() {
            b'"' => self.string().map(drop),
            b'[' => self.skip_brackets(b'[', b']', None),
            b'{' => self.skip_brackets(b'{', b'}', None),
            _ if self.token().is_empty() => Err(self.expected("a value")),
            _ => Ok(()),
        }
    }

    /// [`Self::skip`] for a value that may be most of the body.
    pub fn skip_large(&mut self, budget: &Budget) -> Result<()> {
        match self.peek() {
            b'[' => self.skip_brackets(b'[', b']', Some(budget)),
            b'{' => self.skip_brackets(b'{', b'}', Some(budget)),
            _ => self.skip(),
        }
    }

    #[inline]
    fn skip_brackets(&mut self, open: u8, close: u8, budget: Option<&Budget>) -> Result<()> {
        let (mut depth, mut quotes, mut steps) = (1_usize, 0, 0_usize);
        self.at += 1;
        while let Some(rest) = self.text.get(self.at..)
            && let Some(offset) = memchr3(open, close, b'\\', rest)
        {
            quotes += memchr_iter(b'"', &rest[..offset]).count();
            self.at += offset + 1;
            match rest[offset] {
                b'\\' => self.at += 1,
                _ if quotes % 2 == 1 => {}
                byte if byte == open => depth += 1,
                _ if depth == 1 => return Ok(()),
                _ => depth -= 1,
            }
            steps += 1;
            if let Some(budget) = budget.filter(|_| steps % PIECE == 0) {
                budget.check()?;
            }
        }
        Err(self.to(self.text.len()).expected(&format!("a closing `{}`", char::from(close))))
    }

    /// The text from here, for a message.
    pub fn excerpt(mut self) -> String {
        self.peek();
        let start = self.at;
        let end = if self.skip().is_ok() { self.at } else { self.text.len() };
        let text = self.text[start..end].trim_ascii();
        excerpt(text.strip_prefix(b"\"").and_then(|t| t.strip_suffix(b"\"")).unwrap_or(text))
    }

    #[cold]
    pub fn expected(mut self, what: &str) -> Error {
        self.peek();
        let (before, rest) = self.text.split_at(self.at.min(self.text.len()));
        let found = match rest {
            [] => "the end of the body".to_owned(),
            _ => excerpt(&rest[..rest.len().min(20)]),
        };
        let line = line_number(self.text, self.at);
        let column = before.len() - memchr::memrchr(b'\n', before).map_or(0, |at| at + 1) + 1;
        unreadable(format!(
            "the body is not valid JSON: expected {what} at line {line}, column {column}, but \
             found {found}"
        ))
    }
}
