//! Parquet. Groups of columns are read on spare cores, and skipped columns are never touched.

use std::sync::Arc;

use arrow_array::ArrayRef;
use arrow_schema::{DataType, SchemaRef};
use bytes::Bytes;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReaderBuilder,
};
use parquet::arrow::{ArrowBinaryType, ArrowStringType, ProjectionMask, parquet_to_arrow_schema};
use parquet::file::metadata::ParquetStatisticsPolicy;

use super::column::Pieces;
use super::{damaged, declared, guarded};
use crate::data::table::Table;
use crate::wire::decode::cells::Settled;
use crate::wire::decode::columns::Header;
use crate::wire::decode::ledger::Ledger;
use crate::wire::decode::slots::PIECE;
use crate::wire::decode::{Choose, Kind, MAX_ROWS, within};
use crate::{Error, Result};

const FORMAT: &str = "Parquet";
/// Starting a reader takes time in proportion to all the file's columns, so there are few readers.
const MAX_READERS: usize = 64;
/// How many cells are decoded between two looks at the budget.
const BATCH_CELLS: usize = 1 << 21;
/// The most that one decoded cell takes with its null mark, and that one column's decoder takes.
const CELL_BYTES: usize = 36;
const DECODER_BYTES: usize = 8 << 10;

struct File {
    bytes: Bytes,
    metadata: ArrowReaderMetadata,
    /// The types that the writer had, which tell factors from other text.
    schema: SchemaRef,
    rows: usize,
}

pub fn read(bytes: Bytes, choose: Choose, ledger: &Ledger) -> Result<Table> {
    let scratch = Ledger::new(ledger.budget)?;
    declared::footer(&bytes, &scratch)?;
    let file = File::open(bytes)?;
    let header = super::header(file.metadata.schema(), choose, ledger)?;
    let leaves = file.metadata.parquet_schema();
    let mut used: Vec<(usize, usize)> =
        (0..leaves.num_columns()).map(|leaf| (leaves.get_column_root_idx(leaf), leaf)).collect();
    used.retain(|&(column, _)| header.kinds[column] != Kind::Skip);

    let size = (PIECE / (file.rows + 1)).max(used.len().div_ceil(MAX_READERS)).max(1);
    let groups = ledger.budget.map(used.chunks(size), |group| file.read(group, &header, ledger))?;
    header.into_table(file.rows, groups.into_iter().flatten().collect())
}

impl File {
    fn open(bytes: Bytes) -> Result<Self> {
        // Views share a dictionary's text, where other arrays would copy it for every row.
        let options = ArrowReaderOptions::new()
            .with_skip_arrow_metadata(true)
            .with_arrow_string_type(Some(ArrowStringType::Utf8View))
            .with_arrow_binary_type(Some(ArrowBinaryType::BinaryView))
            .with_column_stats_policy(ParquetStatisticsPolicy::SkipAll)
            .with_size_stats_policy(ParquetStatisticsPolicy::SkipAll);
        let metadata = guarded(FORMAT, || ArrowReaderMetadata::load(&bytes, options))?;
        let footer = metadata.metadata().file_metadata();
        let schema = guarded(FORMAT, || {
            parquet_to_arrow_schema(footer.schema_descr(), footer.key_value_metadata())
        })?;
        let groups = metadata.metadata().row_groups().iter();
        let rows = groups.map(|group| i128::from(group.num_rows())).sum::<i128>();
        if rows != footer.num_rows().into() || rows < 0 {
            return Err(broken("its row groups do not add up to its rows"));
        }
        within(rows as usize, MAX_ROWS, "rows")?;
        Ok(Self { bytes, metadata, schema: Arc::new(schema), rows: rows as usize })
    }

    /// Reads some columns, each given with its index among the schema's leaves.
    fn read(
        &self,
        group: &[(usize, usize)],
        header: &Header,
        ledger: &Ledger,
    ) -> Result<Vec<Settled>> {
        let scratch = Ledger::new(ledger.budget)?;
        for row_group in self.metadata.metadata().row_groups() {
            for &(_, leaf) in group {
                declared::pages(&self.bytes, row_group.column(leaf), &scratch)?;
            }
        }
        scratch.charge(group.len(), self.rows * CELL_BYTES + DECODER_BYTES)?;
        let arrays = self.arrays(group, ledger)?;
        let settle = |(&(column, _), arrays): (&(usize, usize), Vec<ArrayRef>)| {
            let is_factor =
                matches!(self.schema.field(column).data_type(), DataType::Dictionary(..));
            let pieces = Pieces {
                name: &header.names[column],
                kind: header.kinds[column],
                is_factor,
                data_type: self.metadata.schema().field(column).data_type(),
                arrays,
            };
            if pieces.is_lent() {
                ledger.charge(1, pieces.arrays[0].get_buffer_memory_size())?;
            }
            pieces.settle(self.rows, ledger)
        };
        group.iter().zip(arrays).map(settle).collect()
    }

    fn arrays(&self, group: &[(usize, usize)], ledger: &Ledger) -> Result<Vec<Vec<ArrayRef>>> {
        let leaves = group.iter().map(|&(_, leaf)| leaf);
        let mut reader = guarded(FORMAT, || {
            ParquetRecordBatchReaderBuilder::new_with_metadata(
                self.bytes.clone(),
                self.metadata.clone(),
            )
            .with_projection(ProjectionMask::leaves(self.metadata.parquet_schema(), leaves))
            .with_batch_size((BATCH_CELLS / group.len()).max(1))
            .build()
        })?;
        let mut arrays = vec![Vec::new(); group.len()];
        let mut rows = 0;
        while rows < self.rows {
            ledger.budget.check()?;
            let Some(batch) = guarded(FORMAT, || reader.next().transpose())? else { break };
            rows += batch.num_rows();
            arrays.iter_mut().zip(batch.columns()).for_each(|(all, new)| all.push(new.clone()));
        }
        if rows != self.rows || guarded(FORMAT, || reader.next().transpose())?.is_some() {
            return Err(broken("a column does not have the rows that the footer declares"));
        }
        Ok(arrays)
    }
}

pub fn broken(cause: &str) -> Error {
    damaged(FORMAT, cause)
}
