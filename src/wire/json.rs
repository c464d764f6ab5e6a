//! Writes replies as JSON, inside the job's memory budget and with only finite numbers.

use std::io::{self, Write};

use bytes::Bytes;
use serde::{Serialize, Serializer};
use serde_json::ser::{CompactFormatter, Formatter};

use crate::budget::Reservation;
use crate::{Budget, Error, Result};

/// A reply's bytes, which hold their share of the budget until they are dropped.
pub struct Body {
    bytes: Vec<u8>,
    memory: Vec<Reservation>,
}

impl Body {
    /// Accounts for text that is already built.
    pub fn of_text(text: String, budget: &Budget) -> Result<Self> {
        Ok(Self { memory: vec![budget.reserve(text.capacity())?], bytes: text.into_bytes() })
    }
}

impl AsRef<[u8]> for Body {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

impl From<Body> for Bytes {
    fn from(body: Body) -> Self {
        Self::from_owner(body)
    }
}

/// JSON that is already written. Only [`encode`] knows to copy it as it is.
pub struct Raw<'a>(pub &'a [u8]);

impl Serialize for Raw<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        serializer.serialize_bytes(self.0)
    }
}

/// Writes `value` as one line of JSON.
pub fn encode(value: &impl Serialize, budget: &Budget) -> Result<Body> {
    let body = Body { bytes: Vec::new(), memory: Vec::new() };
    let mut writer = Writer { body, budget, refusal: None };
    match value.serialize(&mut serde_json::Serializer::with_formatter(&mut writer, Strict)) {
        Ok(()) => Ok(writer.body),
        Err(_) => Err(writer.refusal.unwrap_or_else(|| {
            Error::data("a number in the answer overflows; rescale the data to smaller units")
        })),
    }
}

/// Reserves memory each time before the reply grows.
struct Writer<'a> {
    body: Body,
    budget: &'a Budget,
    refusal: Option<Error>,
}

impl Writer<'_> {
    #[cold]
    fn grow(&mut self, needed: usize) -> io::Result<()> {
        const LEAST_STEP: usize = 2048;
        let Body { bytes, memory } = &mut self.body;
        let step = needed.max(bytes.capacity() / 4).max(LEAST_STEP);
        match self.budget.check().and_then(|()| self.budget.reserve(step)) {
            Ok(reservation) => memory.push(reservation),
            Err(refusal) => {
                self.refusal = Some(refusal);
                return Err(io::ErrorKind::OutOfMemory.into());
            }
        }
        bytes.reserve_exact(bytes.capacity() - bytes.len() + step);
        Ok(())
    }
}

impl Write for Writer<'_> {
    fn write(&mut self, text: &[u8]) -> io::Result<usize> {
        self.write_all(text).map(|()| text.len())
    }

    #[inline]
    fn write_all(&mut self, text: &[u8]) -> io::Result<()> {
        if text.len() > self.body.bytes.capacity() - self.body.bytes.len() {
            self.grow(text.len())?;
        }
        self.body.bytes.extend_from_slice(text);
        Ok(())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

struct Strict;

impl Formatter for Strict {
    /// Absent values are skipped, so a null can only be serde_json's spelling of NaN or infinity.
    fn write_null<W: ?Sized + Write>(&mut self, _: &mut W) -> io::Result<()> {
        Err(io::ErrorKind::InvalidData.into())
    }

    #[inline]
    fn write_f64<W: ?Sized + Write>(&mut self, writer: &mut W, value: f64) -> io::Result<()> {
        if value == 0.0 {
            writer.write_all(b"0")
        } else {
            CompactFormatter.write_f64(writer, value)
        }
    }

    fn write_byte_array<W: ?Sized + Write>(
        &mut self,
        writer: &mut W,
        raw: &[u8],
    ) -> io::Result<()> {
        writer.write_all(raw)
    }
}
