//! The first pass over a table's cells, which fills one `f64` slot for each.
//!
//! A plain number, which is nearly every cell of a large request, goes straight to its final place.
//! Any other cell leaves a NaN whose payload says where its text is, for [`super::cells`] to settle.

use super::Kind;
use super::ledger::Ledger;
use crate::{Budget, Result};

/// Work is shared between cores in pieces of about this many cells.
pub const PIECE: usize = 1 << 15;

/// The slot of a cell whose text is at `at`.
#[inline]
pub fn deferred(at: usize) -> f64 {
    f64::from_bits(f64::NAN.to_bits() + 1 + at as u64)
}

/// Where the text of a deferred cell is. A number has none, and a plain NaN is a missing cell.
#[inline]
pub fn position(slot: f64) -> Option<usize> {
    let payload = slot.to_bits().wrapping_sub(deferred(0).to_bits());
    (payload < 1 << 48).then_some(payload as usize)
}

/// The part of each column that one piece of work fills. A skipped column's part is empty.
pub type Block<'a> = [&'a mut [f64]];

/// Allocates a column of slots for each kind but [`Kind::Skip`], and fills them with [`fill`].
pub fn columns(
    rows: usize,
    kinds: &[Kind],
    ledger: &Ledger,
    read_row: impl Fn(usize, &mut Block, usize) -> Result<()> + Sync,
) -> Result<Vec<Vec<f64>>> {
    let length = |&kind: &Kind| if kind == Kind::Skip { 0 } else { rows };
    ledger.charge(kinds.iter().map(length).sum(), size_of::<f64>())?;
    let mut columns: Vec<_> = kinds.iter().map(|kind| vec![0.0; length(kind)]).collect();
    fill(rows, columns.iter_mut().map(Vec::as_mut_slice), ledger.budget, read_row)?;
    Ok(columns)
}

/// Calls `read_row(row, block, row within the block)` for each row, on spare cores too.
pub fn fill<'a>(
    rows: usize,
    columns: impl ExactSizeIterator<Item = &'a mut [f64]>,
    budget: &Budget,
    read_row: impl Fn(usize, &mut Block, usize) -> Result<()> + Sync,
) -> Result<()> {
    let width = columns.len();
    // Shorter blocks would have two cores writing to the same cache lines.
    let height = (PIECE / width.max(1)).max(32);
    let _memory = budget.reserve(width * 64)?;
    let mut parts: Vec<_> = columns.map(|column| column.chunks_mut(height)).collect();
    let blocks = (0..rows).step_by(height).map(|first| {
        let block: Vec<_> = parts.iter_mut().map(|part| part.next().unwrap_or_default()).collect();
        (first, block)
    });
    budget.map(blocks, |(first, mut block)| {
        (first..rows.min(first + height)).try_for_each(|row| {
            if width > PIECE {
                budget.check()?;
            }
            read_row(row, &mut block, row - first)
        })
    })?;
    Ok(())
}

/// Applies `task` to each column of `rows` cells, with small columns taken several at a time.
pub fn map_columns<C: Send, T: Send>(
    columns: Vec<C>,
    rows: usize,
    budget: &Budget,
    task: impl Fn(C) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let size = (PIECE / (rows + 16)).max(1);
    let count = columns.len().div_ceil(size);
    let mut columns = columns.into_iter();
    let groups = (0..count).map(|_| columns.by_ref().take(size).collect::<Vec<_>>());
    let done: Vec<Vec<T>> = budget.map(groups, |group| group.into_iter().map(&task).collect())?;
    Ok(done.into_iter().flatten().collect())
}
