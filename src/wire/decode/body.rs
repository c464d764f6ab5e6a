//! What the headers say of a body: its format, its compression and its character set.

use std::borrow::Cow;
use std::io::Read;

use bytes::Bytes;
use encoding_rs::{Encoding, UTF_8};
use mime::Mime;

use super::ledger::Ledger;
use super::{excerpt, unreadable};
use crate::budget::Reservation;
use crate::{Budget, Code, Error, Result};

/// How many bytes are decompressed between two looks at the budget.
const STEP: usize = 1 << 20;
/// The largest window that the zstd library accepts.
const ZSTD_WINDOW: usize = 128 << 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Json,
    Delimited,
    Arrow,
    Parquet,
    Form,
}

/// A `Content-Type` that enetd reads.
pub struct MediaType {
    pub format: Format,
    pub charset: Option<String>,
}

impl Format {
    pub fn of(media: &Mime) -> Option<Self> {
        Some(match media.essence_str() {
            // The second is what curl sends when it is told no type.
            "application/json" | "application/x-www-form-urlencoded" => Self::Json,
            "text/csv" | "application/csv" | "text/tab-separated-values" => Self::Delimited,
            "application/vnd.apache.arrow.stream" | "application/vnd.apache.arrow.file" => {
                Self::Arrow
            }
            "application/vnd.apache.parquet" | "application/x-parquet" => Self::Parquet,
            "multipart/form-data" => Self::Form,
            _ => return None,
        })
    }
}

impl MediaType {
    pub fn parse(header: Option<&str>) -> Result<Self> {
        let header = header.unwrap_or_default().trim();
        if matches!(header, "" | "application/json") {
            return Ok(Self { format: Format::Json, charset: None });
        }
        let media = header.parse::<Mime>().ok();
        let format = media.as_ref().and_then(Format::of).ok_or_else(|| {
            unsupported(format!(
                "the content type {} is not supported: use application/json, text/csv, \
                 text/tab-separated-values, application/vnd.apache.arrow.stream, \
                 application/vnd.apache.arrow.file, application/vnd.apache.parquet or \
                 multipart/form-data",
                excerpt(header)
            ))
        })?;
        Ok(Self::new(format, media.as_ref()))
    }

    pub fn new(format: Format, media: Option<&Mime>) -> Self {
        let charset = media.and_then(|media| media.get_param(mime::CHARSET));
        Self { format, charset: charset.map(|name| name.to_string()) }
    }

    /// The body as UTF-8. A byte-order mark overrides the charset, as it does in browsers.
    pub fn text(&self, body: Bytes, budget: &Budget) -> Result<Bytes> {
        let named = match &self.charset {
            Some(name) => Encoding::for_label(name.as_bytes())
                .ok_or_else(|| unsupported(format!("the charset {} is unknown", excerpt(name))))?,
            None => UTF_8,
        };
        let (encoding, mark) = Encoding::for_bom(&body).unwrap_or((named, 0));
        let body = body.slice(mark..);
        let memory = budget.reserve(if encoding == UTF_8 { 0 } else { 3 * body.len() })?;
        match encoding.decode_without_bom_handling_and_without_replacement(&body) {
            Some(Cow::Borrowed(_)) => Ok(body),
            Some(Cow::Owned(text)) => Ok(reserved(text.into_bytes(), memory)),
            None => Err(unreadable(format!(
                "the body is not {} text: name its charset, as in `Content-Type: text/csv; \
                 charset=windows-1252`; if it is a binary or compressed file, name its \
                 Content-Type or Content-Encoding",
                encoding.name()
            ))),
        }
    }
}

/// Undoes a `Content-Encoding`.
pub fn decompress(body: Bytes, encoding: &str, limit: usize, budget: &Budget) -> Result<Bytes> {
    let encoding = encoding.trim().to_ascii_lowercase();
    let damaged = |error| unreadable(format!("the body is not whole {encoding} data: {error}"));
    let (mut decoder, window): (Box<dyn Read>, _) = match encoding.as_str() {
        "" | "identity" => return Ok(body),
        "gzip" | "x-gzip" => (Box::new(flate2::bufread::MultiGzDecoder::new(&body[..])), None),
        "zstd" => {
            let decoder = zstd::Decoder::with_buffer(&body[..]).map_err(damaged)?;
            (Box::new(decoder), Some(Ledger::new(budget)?))
        }
        _ => {
            let name = excerpt(&encoding);
            let detail = format!("the content encoding {name} is not supported: use gzip or zstd");
            return Err(unsupported(detail));
        }
    };
    let ledger = Ledger::new(budget)?;
    let mut plain = Vec::new();
    loop {
        let step = (4 * body.len() + plain.len() + 64).min(STEP);
        ledger.charge(step, 1)?;
        // The window is touched only as far as the output has come.
        if let Some(window) = window.as_ref().filter(|_| plain.len() < ZSTD_WINDOW) {
            window.charge(step, 1)?;
        }
        let read = decoder.by_ref().take(step as u64).read_to_end(&mut plain).map_err(damaged)?;
        if plain.len() > limit {
            let detail = format!(
                "the body decompresses to more than the limit of {limit} bytes (--max-body-bytes)"
            );
            return Err(Error::new(Code::TooLarge, detail));
        }
        if read < step {
            return Ok(reserved(plain, ledger.close()));
        }
    }
}

/// Bytes that hold their reservation for as long as any slice of them lives.
pub fn reserved(bytes: impl AsRef<[u8]> + Send + 'static, memory: Reservation) -> Bytes {
    struct Owner<T> {
        bytes: T,
        _memory: Reservation,
    }
    impl<T: AsRef<[u8]>> AsRef<[u8]> for Owner<T> {
        fn as_ref(&self) -> &[u8] {
            self.bytes.as_ref()
        }
    }
    Bytes::from_owner(Owner { bytes, _memory: memory })
}

pub fn unsupported(detail: impl Into<String>) -> Error {
    Error::new(Code::UnsupportedMediaType, detail)
}
