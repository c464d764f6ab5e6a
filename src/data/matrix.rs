//! A feature matrix whose columns are each dense or sparse.

use std::ops::Range;

use arrow_buffer::ScalarBuffer;
use ndarray::ArrayView2;

use super::kernels::add_scaled;

/// A column with at least one stored entry in this many rows is kept dense. It then costs at most
/// a few times its entries, and can be centred before it is multiplied, which a nearly full column
/// of timestamps needs.
const DENSE_ONE_IN: usize = 4;

/// A matrix of finite numbers with fewer than 2³² rows, stored by column.
#[derive(Clone, Debug, Default)]
pub struct Matrix {
    rows: usize,
    columns: Vec<Storage>,
    sparse_rows: Vec<u32>,
    sparse_values: Vec<f64>,
}

#[derive(Clone, Debug)]
enum Storage {
    /// Shared, so that tables and Arrow bodies become matrices without a copy.
    Dense(ScalarBuffer<f64>),
    Sparse(Range<usize>),
}

/// A view of one column.
#[derive(Clone, Copy)]
pub(super) enum Column<'a> {
    Dense(&'a [f64]),
    Sparse(&'a [u32], &'a [f64]),
}

impl Column<'_> {
    /// The part that lies in `range`, of `rows` in all. Sparse rows keep their numbers.
    #[inline(always)]
    pub(super) fn within(self, range: &Range<usize>, rows: usize) -> Self {
        match self {
            Self::Dense(values) => Self::Dense(&values[range.clone()]),
            Self::Sparse(..) if range.len() == rows => self,
            Self::Sparse(stored, values) => {
                let find = |bound| stored.partition_point(|&row| (row as usize) < bound);
                let part = find(range.start)..find(range.end);
                Self::Sparse(&stored[part.clone()], &values[part])
            }
        }
    }
}

impl Matrix {
    /// A matrix with no columns yet.
    pub fn with_rows(rows: usize) -> Self {
        Self { rows, ..Self::default() }
    }

    /// Takes `values`, which holds one whole column after another, without copying.
    pub fn from_column_major(rows: usize, columns: usize, values: Vec<f64>) -> Self {
        assert_eq!(values.len(), rows * columns);
        let values = ScalarBuffer::from(values);
        let mut matrix = Self::with_rows(rows);
        (0..columns).for_each(|column| matrix.push_dense(values.slice(column * rows, rows)));
        matrix
    }

    /// Appends a column.
    pub fn push_dense(&mut self, values: impl Into<ScalarBuffer<f64>>) {
        let values = values.into();
        assert_eq!(values.len(), self.rows);
        self.columns.push(Storage::Dense(values));
    }

    /// The memory that [`Self::push_sparse`] takes for the entries of a column with `stored` of them.
    pub fn column_bytes(&self, stored: usize) -> usize {
        // A dense column also has its buffer's header.
        if stored * DENSE_ONE_IN >= self.rows { 8 * self.rows + 64 } else { 12 * stored }
    }

    /// Appends a column that holds `values` at the strictly ascending `rows`, and 0 elsewhere.
    pub fn push_sparse(&mut self, rows: &[u32], values: &[f64]) {
        debug_assert!(rows.len() == values.len() && rows.is_sorted_by(|a, b| a < b));
        if rows.len() * DENSE_ONE_IN >= self.rows {
            let mut dense = vec![0.0; self.rows];
            rows.iter().zip(values).for_each(|(&row, &value)| dense[row as usize] = value);
            return self.push_dense(dense);
        }
        let start = self.sparse_rows.len();
        self.sparse_rows.extend_from_slice(rows);
        self.sparse_values.extend_from_slice(values);
        self.columns.push(Storage::Sparse(start..self.sparse_rows.len()));
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of columns.
    pub fn columns(&self) -> usize {
        self.columns.len()
    }

    /// How many numbers are stored.
    pub fn entries(&self) -> usize {
        let dense = self.columns.iter().filter(|storage| matches!(storage, Storage::Dense(_)));
        dense.count() * self.rows + self.sparse_values.len()
    }

    /// The memory that a copy would take.
    pub fn bytes(&self) -> usize {
        8 * self.entries() + 4 * self.sparse_rows.len() + size_of_val(&self.columns[..])
    }

    pub(super) fn sparse_entries(&self) -> usize {
        self.sparse_values.len()
    }

    #[inline]
    pub(super) fn column(&self, column: usize) -> Column<'_> {
        match &self.columns[column] {
            Storage::Dense(values) => Column::Dense(values),
            Storage::Sparse(range) => {
                Column::Sparse(&self.sparse_rows[range.clone()], &self.sparse_values[range.clone()])
            }
        }
    }

    /// Adds `factor` times a column to `sums`, which has an entry for each row.
    pub fn add_column(&self, column: usize, factor: f64, sums: &mut [f64]) {
        match self.column(column) {
            Column::Dense(values) => add_scaled(sums, factor, values),
            Column::Sparse(rows, values) => {
                for (&row, value) in rows.iter().zip(values) {
                    sums[row as usize] += factor * value;
                }
            }
        }
    }

    /// A copy of each set of strictly ascending rows. They are all taken in one pass over a column.
    pub fn select_row_sets(&self, sets: &[&[u32]]) -> Vec<Self> {
        let is_dense = |storage: &&Storage| matches!(storage, Storage::Dense(_));
        let dense_columns = self.columns.iter().filter(is_dense).count();
        // One buffer is quicker to make, and to read, than one for each column.
        let mut buffers: Vec<_> =
            sets.iter().map(|kept| Vec::with_capacity(kept.len() * dense_columns)).collect();
        for storage in &self.columns {
            if let Storage::Dense(values) = storage {
                let values = &values[..];
                for (buffer, kept) in buffers.iter_mut().zip(sets) {
                    buffer.extend(kept.iter().map(|&row| values[row as usize]));
                }
            }
        }
        let complete =
            |(buffer, kept): (Vec<f64>, &&[u32])| self.with_sparse_rows(kept, buffer.into());
        buffers.into_iter().zip(sets).map(complete).collect()
    }

    /// The rows `kept`, given those of the `dense` columns.
    fn with_sparse_rows(&self, kept: &[u32], dense: ScalarBuffer<f64>) -> Self {
        const DROPPED: u32 = u32::MAX;
        let mut new_row = Vec::new();
        if !self.sparse_rows.is_empty() {
            new_row.resize(self.rows, DROPPED);
            (0..).zip(kept).for_each(|(new, &old)| new_row[old as usize] = new);
        }
        let (mut selected, mut taken) = (Self::with_rows(kept.len()), 0);
        let mut entries = (Vec::new(), Vec::new());
        for column in 0..self.columns() {
            match self.column(column) {
                Column::Dense(_) => {
                    selected.push_dense(dense.slice(taken, kept.len()));
                    taken += kept.len();
                }
                Column::Sparse(rows, values) => {
                    let renumbered = rows.iter().map(|&row| new_row[row as usize]);
                    entries.0.clear();
                    entries.1.clear();
                    entries
                        .extend(renumbered.zip(values.iter().copied()).filter(|e| e.0 != DROPPED));
                    selected.push_sparse(&entries.0, &entries.1);
                }
            }
        }
        selected
    }

    /// A copy of the strictly ascending rows `kept`.
    pub fn select_rows(&self, kept: &[u32]) -> Self {
        self.select_row_sets(&[kept]).remove(0)
    }

    /// A column with its zeros written out.
    pub(super) fn to_dense(&self, column: usize) -> Vec<f64> {
        let mut values = vec![0.0; self.rows];
        self.add_column(column, 1.0, &mut values);
        values
    }

    pub(super) fn replace(&mut self, column: usize, values: Vec<f64>) {
        self.columns[column] = Storage::Dense(values.into());
    }
}

impl From<ArrayView2<'_, f64>> for Matrix {
    fn from(array: ArrayView2<'_, f64>) -> Self {
        Self::from_column_major(array.nrows(), array.ncols(), array.t().iter().copied().collect())
    }
}

pub(super) fn gather(values: &[f64], rows: &[u32]) -> Vec<f64> {
    rows.iter().map(|&row| values[row as usize]).collect()
}
