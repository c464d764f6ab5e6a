//! What a Parquet file says it needs, checked and reserved before its library believes it.

use std::io::{self, Read};

use parquet::basic::Compression;
use parquet::file::metadata::ColumnChunkMetaData;

use super::parquet::broken;
use super::thrift;
use crate::Result;
use crate::wire::decode::body::unsupported;
use crate::wire::decode::ledger::Ledger;
use crate::wire::decode::within;

/// The library builds a schema by recursion.
const MAX_SCHEMA_DEPTH: usize = 32;
/// The most that the library keeps for one struct of the footer.
const STRUCT_BYTES: usize = 320;
/// DELTA_LENGTH_BYTE_ARRAY and DELTA_BYTE_ARRAY, whose sizes are hidden inside compressed pages.
const DELTA_TEXT_ENCODINGS: [i64; 2] = [6, 7];

pub fn footer(file: &[u8], ledger: &Ledger) -> Result<()> {
    let footer = || {
        let (rest, &length) = file.strip_suffix(b"PAR1")?.split_last_chunk()?;
        rest.get(rest.len().checked_sub(u32::from_le_bytes(length) as usize)?..)
    };
    let footer = footer().ok_or_else(|| broken("it has no footer"))?;
    let (mut structs, mut deepest) = (0, 0);
    // How many children each open group of the schema is still owed.
    let mut owed: Vec<i64> = Vec::new();
    thrift::walk(footer, &mut |path, value| {
        structs += usize::from(value.is_none());
        match (path, value) {
            _ if deepest > MAX_SCHEMA_DEPTH => {}
            ([2], None) => {
                while owed.pop_if(|children| *children <= 0).is_some() {}
                owed.last_mut().into_iter().for_each(|children| *children -= 1);
            }
            ([2, 5], Some(children)) => owed.push(i64::from(children as i32)),
            _ => {}
        }
        deepest = deepest.max(owed.len());
    })
    .ok_or_else(|| broken("its footer is malformed"))?;
    within(deepest, MAX_SCHEMA_DEPTH, "levels of nesting")?;
    ledger.charge(structs, STRUCT_BYTES)?;
    ledger.charge(4, footer.len())
}

/// The numbers in a page's header that decide what is allocated.
#[derive(Default)]
struct Page {
    plain_bytes: usize,
    stored_bytes: usize,
    dictionary_values: usize,
    /// The bytes at the start that are not compressed.
    level_bytes: usize,
    delta_text: bool,
}

/// Reserves the memory of a column chunk's pages.
pub fn pages(file: &[u8], chunk: &ColumnChunkMetaData, ledger: &Ledger) -> Result<()> {
    use Compression::*;
    let codec = chunk.compression();
    if !matches!(codec, UNCOMPRESSED | SNAPPY | GZIP(_) | ZSTD(_) | LZ4_RAW) {
        let detail =
            format!("the Parquet codec {codec} is not read: use snappy, zstd, gzip or LZ4_RAW");
        return Err(unsupported(detail));
    }
    let start = chunk.dictionary_page_offset().unwrap_or(chunk.data_page_offset());
    let rest =
        file.get(start as usize..).and_then(|rest| rest.get(..chunk.compressed_size() as usize));
    let mut rest = rest.ok_or_else(|| broken("a column lies past its end"))?;
    while !rest.is_empty() {
        let (page, stored) = next_page(&mut rest).ok_or_else(|| broken("a page is malformed"))?;
        if page.delta_text {
            let detail = "Parquet's delta encodings of text are not read: use plain or dictionary";
            return Err(unsupported(detail));
        }
        ledger.charge(1, page.plain_bytes.saturating_add(64))?;
        ledger.charge(page.dictionary_values, 32)?;
        if matches!(codec, GZIP(_)) {
            // This codec alone would go on past the size that the page declares.
            let packed = stored.get(page.level_bytes..).unwrap_or_default();
            let limit = page.plain_bytes as u64;
            let mut plain = flate2::bufread::MultiGzDecoder::new(packed).take(limit + 1);
            if io::copy(&mut plain, &mut io::sink()).is_ok_and(|length| length > limit) {
                return Err(broken("a page is longer than it declares"));
            }
        }
    }
    Ok(())
}

fn next_page<'a>(rest: &mut &'a [u8]) -> Option<(Page, &'a [u8])> {
    let mut page = Page::default();
    let mut in_range = true;
    let length = thrift::walk(rest, &mut |path, value| {
        let Some(value) = value else { return };
        let size = match path {
            [2] => &mut page.plain_bytes,
            [3] => &mut page.stored_bytes,
            [7, 1] => &mut page.dictionary_values,
            [8, 5 | 6] => &mut page.level_bytes,
            [5, 2] | [8, 4] => return page.delta_text |= DELTA_TEXT_ENCODINGS.contains(&value),
            _ => return,
        };
        in_range &= (0..=i32::MAX.into()).contains(&value);
        *size += value as u32 as usize;
    })?;
    rest.split_off(..length).filter(|_| in_range)?;
    rest.split_off(..page.stored_bytes).map(|stored| (page, stored))
}
