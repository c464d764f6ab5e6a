//! `multipart/form-data`: a `data` file and a JSON `options` part.

use std::convert::Infallible;

use bytes::Bytes;
use futures_util::{FutureExt, stream};
use memchr::memmem;
use mime::Mime;
use multer::Multipart;

use super::body::{self, Format, MediaType};
use super::{Envelope, RawTable, excerpt, json, unreadable};
use crate::{Budget, Code, Error, Result};

struct Part {
    content: Bytes,
    media: Option<Mime>,
    file_name: String,
}

pub fn open(body: Bytes, content_type: &str, limit: usize, budget: &Budget) -> Result<Envelope> {
    let [data, options] =
        split(body, content_type, budget).now_or_never().expect("the whole body is at hand")?;
    let data = data.ok_or_else(|| Error::option("data", "the form needs a `data` part"))?;
    let mut envelope = match options.filter(|part| !part.content.trim_ascii().is_empty()) {
        Some(part) => {
            let text =
                MediaType::new(Format::Json, part.media.as_ref()).text(part.content, budget)?;
            json::open(text, budget).map_err(|error| match error.code {
                Code::Unreadable => unreadable(format!("in the `options` part, {error}")),
                _ => error,
            })?
        }
        None => Envelope::default(),
    };
    if envelope.table.replace(data.into_table(limit, budget)?).is_some() {
        return Err(Error::option("table", "give either a `data` part or a `table`, not both"));
    }
    Ok(envelope)
}

/// Cuts the contents of the first two parts out of a form: what is left, and those contents.
/// multer copies all that it is given, so it gets only the former to check and to parse.
fn hollow(mut body: Bytes, boundary: &str) -> (Vec<Bytes>, Vec<Bytes>) {
    let delimiter = format!("\r\n--{boundary}").into_bytes();
    let next_content = |text: &[u8]| {
        let head = memmem::find(text, &delimiter[2..])?;
        let start = head + memmem::find(&text[head..], b"\r\n\r\n")? + 4;
        Some((start, memmem::find(&text[start..], &delimiter)?))
    };
    let (mut shell, mut contents) = (Vec::new(), Vec::new());
    while contents.len() < 2
        && let Some((start, length)) = next_content(&body)
    {
        shell.push(body.split_to(start));
        contents.push(body.split_to(length));
    }
    shell.push(body);
    (shell, contents)
}

async fn split(body: Bytes, content_type: &str, budget: &Budget) -> Result<[Option<Part>; 2]> {
    let damaged = |error| unreadable(format!("the body is not a whole multipart form: {error}"));
    let boundary = multer::parse_boundary(content_type).map_err(damaged)?;
    let (shell, contents) = hollow(body, &boundary);
    let _memory = budget.reserve(shell.iter().map(Bytes::len).sum())?;
    let shell = stream::iter(shell.into_iter().map(Ok::<_, Infallible>));
    let mut form = Multipart::new(shell, boundary);
    let mut contents = contents.into_iter();
    let mut parts = [None, None];
    while let Some(field) = form.next_field().await.map_err(damaged)? {
        let name = field.name().unwrap_or_default().to_owned();
        let Some(index) = ["data", "options"].iter().position(|&known| known == name) else {
            let detail = format!(
                "the form has a part named {}: it takes a `data` file and JSON `options`",
                excerpt(&name)
            );
            return Err(Error::new(Code::UnknownField, detail).in_field(&name));
        };
        let part = Part {
            media: field.content_type().cloned(),
            file_name: field.file_name().unwrap_or_default().to_ascii_lowercase(),
            content: contents.next().unwrap_or_default(),
        };
        // This fails if the part has no end, and so was not cut out.
        field.bytes().await.map_err(damaged)?;
        if parts[index].replace(part).is_some() {
            return Err(Error::option(&name, format!("the form has two `{name}` parts")));
        }
    }
    Ok(parts)
}

impl Part {
    /// Clients rarely know a file's type, so its name and then its first bytes stand in for it.
    fn into_table(self, limit: usize, budget: &Budget) -> Result<RawTable> {
        let (name, encoding) = match self.file_name.rsplit_once('.') {
            Some((name, "gz")) => (name, "gzip"),
            Some((name, "zst")) => (name, "zstd"),
            _ => (self.file_name.as_str(), ""),
        };
        let file = body::decompress(self.content, encoding, limit, budget)?;
        let extension = name.rsplit_once('.').map(|(_, extension)| extension);
        let format = match (self.media.as_ref().and_then(Format::of), extension) {
            (Some(format), _) => format,
            (_, Some("csv" | "tsv" | "tab" | "txt")) => Format::Delimited,
            (_, Some("json")) => Format::Json,
            (_, Some("arrow" | "arrows" | "feather" | "ipc")) => Format::Arrow,
            (_, Some("parquet" | "pq")) => Format::Parquet,
            (_, Some("xlsx" | "xls" | "ods" | "zip")) => {
                return Err(body::unsupported("workbooks and archives are not read: save as CSV"));
            }
            _ if file.starts_with(b"PAR1") && file.ends_with(b"PAR1") => Format::Parquet,
            _ if file.starts_with(b"ARROW1") || file.starts_with(&[0xff; 4]) => Format::Arrow,
            _ if matches!(file.first(), Some(b'[' | b'{')) => Format::Json,
            _ => Format::Delimited,
        };
        RawTable::new(&MediaType::new(format, self.media.as_ref()), file, budget)
    }
}
