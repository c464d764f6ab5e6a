//! Arrow's stream and file (Feather) formats. Uncompressed `f64` columns are used where they lie.

use std::collections::HashMap;
use std::sync::Arc;

use arrow_array::ArrayRef;
use arrow_buffer::Buffer;
use arrow_ipc::{Message, RecordBatch, reader};
use arrow_schema::{DataType, Field, Schema};
use bytes::Bytes;

use super::column::Pieces;
use super::{damaged, guarded};
use crate::data::table::Table;
use crate::wire::decode::ledger::Ledger;
use crate::wire::decode::{Choose, Kind, MAX_ROWS, slots, within};
use crate::{Error, Result};

const FORMAT: &str = "Arrow";
const MAGIC: &[u8] = b"ARROW1";
/// What the library's description of one array or field takes.
const ARRAY_BYTES: usize = 320;
/// The library's projection takes time in the square of the columns, so wider files are read whole.
const MAX_PROJECTED: usize = 1024;

/// A message and its body.
struct Frame<'a> {
    message: Message<'a>,
    body: Buffer,
}

pub fn read(file: Bytes, choose: Choose, ledger: &Ledger) -> Result<Table> {
    let file = Buffer::from(file);
    let scratch = Ledger::new(ledger.budget)?;
    let (schema, frames) = if file.starts_with(MAGIC) {
        file_frames(&file, &scratch)
    } else {
        stream_frames(&file, &scratch)
    }?;
    let header = super::header(&schema, choose, ledger)?;
    let width = header.kinds.len();
    let used: Vec<usize> = (0..width).filter(|&c| header.kinds[c] != Kind::Skip).collect();
    let projection = (used.len() < width && width <= MAX_PROJECTED).then_some(&used[..]);

    // Arrays that are decompressed or realigned outlive this call only if one batch lends them.
    let count = frames.iter().filter(|frame| frame.message.header_as_record_batch().is_some());
    let account = if count.count() == 1 { ledger } else { &scratch };
    let mut dictionaries = Arc::new(HashMap::<i64, ArrayRef>::new());
    let mut batches = Vec::new();
    let mut rows = 0;
    for Frame { message, body } in &frames {
        ledger.budget.check()?;
        if let Some(batch) = message.header_as_record_batch() {
            rows += reserve(batch, body, account)?;
            within(rows, MAX_ROWS, "rows")?;
            batches.push((batch, body, message.version(), dictionaries.clone()));
        } else if let Some(batch) = message.header_as_dictionary_batch() {
            reserve(batch.data().ok_or_else(|| broken("a dictionary is empty"))?, body, &scratch)?;
            // Earlier batches keep the dictionaries as they were, and a delta copies its base.
            let base = dictionaries.get(&batch.id()).filter(|_| batch.isDelta());
            scratch.charge(1, base.map_or(0, |base| base.get_buffer_memory_size()))?;
            if Arc::get_mut(&mut dictionaries).is_none() {
                scratch.charge(dictionaries.len(), 64)?;
            }
            let known = Arc::make_mut(&mut dictionaries);
            guarded(FORMAT, || {
                reader::read_dictionary(body, batch, &schema, known, &message.version())
            })?;
        } else {
            return Err(broken("it has a message that is neither rows nor a dictionary"));
        }
    }
    scratch.charge(batches.len(), width * ARRAY_BYTES)?;
    let height = rows * width / batches.len().max(1);
    let batches =
        slots::map_columns(batches, height, ledger.budget, |(batch, body, version, known)| {
            guarded(FORMAT, || {
                reader::read_record_batch(body, batch, schema.clone(), &known, projection, &version)
            })
        })?;

    let columns = used.iter().copied().enumerate().collect();
    let cells = slots::map_columns(columns, rows, ledger.budget, |(position, column)| {
        let index = if projection.is_some() { position } else { column };
        let data_type = schema.field(column).data_type();
        let pieces = Pieces {
            name: &header.names[column],
            kind: header.kinds[column],
            data_type,
            is_factor: matches!(data_type, DataType::Dictionary(..)),
            arrays: batches.iter().map(|batch| batch.column(index).clone()).collect(),
        };
        pieces.settle(rows, ledger)
    })?;
    header.into_table(rows, cells)
}

/// Reserves what a batch says it will take, and returns its rows.
fn reserve(batch: RecordBatch, body: &Buffer, ledger: &Ledger) -> Result<usize> {
    let mut unclaimed = body.len();
    for buffer in batch.buffers().iter().flatten() {
        let bytes = slice(body, buffer.offset(), buffer.length())?;
        // Buffers that overlapped would multiply the work that a small file can ask for.
        unclaimed = unclaimed.checked_sub(bytes.len()).ok_or_else(|| broken("buffers overlap"))?;
        let plain = bytes.first_chunk().filter(|_| batch.compression().is_some());
        let size = match plain.map(|&size| usize::try_from(i64::from_le_bytes(size))) {
            Some(Ok(size)) => size,
            None if bytes.as_ptr().addr().is_multiple_of(8) => 0,
            _ => bytes.len(),
        };
        ledger.charge(1, size)?;
    }
    let rows = usize::try_from(batch.length()).map_err(|_| broken("a length is negative"))?;
    within(rows, MAX_ROWS, "rows").map(|()| rows)
}

fn stream_frames<'a>(file: &'a Buffer, ledger: &Ledger) -> Result<(Arc<Schema>, Vec<Frame<'a>>)> {
    let (first, mut at) = frame(file, 0)?.ok_or_else(|| broken("it is empty"))?;
    let schema = schema(first.message.header_as_schema(), ledger)?;
    let mut frames = Vec::new();
    while let Some((frame, next)) = frame(file, at)? {
        ledger.push(&mut frames, frame)?;
        at = next;
    }
    Ok((schema, frames))
}

fn file_frames<'a>(file: &'a Buffer, ledger: &Ledger) -> Result<(Arc<Schema>, Vec<Frame<'a>>)> {
    let (rest, &tail) = file.split_last_chunk().ok_or_else(|| broken("it has no footer"))?;
    let length = guarded(FORMAT, || reader::read_footer_length(tail))?;
    let footer = slice(rest, rest.len() as i64 - length as i64, length as i64)?;
    let footer = guarded(FORMAT, || arrow_ipc::root_as_footer(footer))?;
    let mut frames = Vec::new();
    let mut unclaimed = file.len();
    for block in [footer.dictionaries(), footer.recordBatches()].into_iter().flatten().flatten() {
        let (frame, end) =
            frame(file, block.offset() as usize)?.ok_or_else(|| broken("a block is empty"))?;
        let size = end - block.offset() as usize;
        unclaimed = unclaimed.checked_sub(size).ok_or_else(|| broken("blocks overlap"))?;
        ledger.push(&mut frames, frame)?;
    }
    Ok((schema(footer.schema(), ledger)?, frames))
}

/// The message at `at` and where it ends, or `None` at the mark that ends a stream.
///
/// The format lets a stream end without that mark, but every writer makes it, and a stream that
/// was cut between two batches shows no other sign.
fn frame(file: &Buffer, at: usize) -> Result<Option<(Frame<'_>, usize)>> {
    let word = |at: usize| {
        let word = file.get(at..).and_then(<[u8]>::first_chunk);
        word.map(|&word| i32::from_le_bytes(word)).ok_or_else(|| {
            broken("it stops before its end-of-stream mark; close the writer before sending")
        })
    };
    let at = if word(at)? == -1 { at + 4 } else { at };
    let metadata = slice(file, at as i64 + 4, word(at)?.into())?;
    if metadata.is_empty() {
        return Ok(None);
    }
    let message = guarded(FORMAT, || arrow_ipc::root_as_message(metadata))?;
    let start = at + 4 + metadata.len();
    let length = slice(file, start as i64, message.bodyLength())?.len();
    Ok(Some((Frame { message, body: file.slice_with_length(start, length) }, start + length)))
}

fn schema(schema: Option<arrow_ipc::Schema>, ledger: &Ledger) -> Result<Arc<Schema>> {
    let schema = schema.ok_or_else(|| broken("it has no schema"))?;
    if !schema.endianness().equals_to_target_endianness() {
        return Err(broken("its byte order is not this machine's"));
    }
    weigh(&mut schema.fields().into_iter().flatten(), ledger)?;
    let schema = guarded(FORMAT, || arrow_ipc::convert::try_fb_to_schema(schema))?;
    // The library checks each view's text in full, however many views share it. Bytes need no check.
    let as_bytes = |field: &Arc<Field>| match field.data_type() {
        DataType::Utf8View => Arc::new(Field::clone(field).with_data_type(DataType::BinaryView)),
        _ => field.clone(),
    };
    Ok(Arc::new(Schema::new(Vec::from_iter(schema.fields().iter().map(as_bytes)))))
}

/// Reserves the memory of a schema's fields, which may all point at one long name.
fn weigh(fields: &mut dyn Iterator<Item = arrow_ipc::Field>, ledger: &Ledger) -> Result<()> {
    for field in fields {
        let pairs = field.custom_metadata().into_iter().flatten();
        let texts = pairs.flat_map(|pair| [pair.key(), pair.value()]).chain([field.name()]);
        let zone = field.type_as_timestamp().map(|time| time.timezone());
        ledger.charge(1, ARRAY_BYTES)?;
        texts.chain(zone).try_for_each(|text| ledger.charge(1, 64 + text.map_or(0, str::len)))?;
        weigh(&mut field.children().into_iter().flatten(), ledger)?;
    }
    Ok(())
}

fn slice(bytes: &[u8], start: i64, length: i64) -> Result<&[u8]> {
    let part = || bytes.get(usize::try_from(start).ok()?..)?.get(..usize::try_from(length).ok()?);
    part().ok_or_else(|| broken("a part lies past its end"))
}

fn broken(cause: &str) -> Error {
    damaged(FORMAT, cause)
}
