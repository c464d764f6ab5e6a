//! The matrix `x` in SciPy's CSR, CSC and COO layouts.

use foldhash::HashMap;

use super::cursor::Cursor;
use super::matrix::{COLUMN_BYTES, unusual_number};
use crate::data::Matrix;
use crate::wire::decode::ledger::Ledger;
use crate::wire::decode::slots::PIECE;
use crate::wire::decode::{MAX_ROWS, excerpt, within};
use crate::{Budget, Code, Error, Result};

/// Twice the widest hashed feature space in common use.
const MAX_SPARSE_COLUMNS: usize = 1 << 25;
const FIELDS: [&str; 7] = ["format", "shape", "data", "indices", "indptr", "row", "col"];

/// The entries of a matrix, in any order.
struct Entries {
    rows: Vec<u32>,
    columns: Vec<u32>,
    values: Vec<f64>,
}

/// Where each field of the object is.
struct Fields<'a>(HashMap<&'static str, Cursor<'a>>);

pub fn read(cursor: &mut Cursor, ledger: &Ledger) -> Result<Matrix> {
    let scratch = Ledger::new(ledger.budget)?;
    let fields = Fields::find(cursor, ledger.budget)?;
    let format = fields.get("format")?.scalar()?.map(|cell| cell.text).unwrap_or_default();
    let index_fields = match &*format {
        b"csr" | b"csc" => ["indices", "indptr"],
        b"coo" => ["row", "col"],
        _ => return Err(invalid("format", "must be \"csr\", \"csc\" or \"coo\"")),
    };
    let is_stray = |name: &&str| fields.0.contains_key(name) && !index_fields.contains(name);
    if let Some(name) = FIELDS[3..].iter().copied().find(is_stray) {
        return Err(invalid(name, &format!("is no part of the format {}", excerpt(format))));
    }
    let [rows, columns] = fields.shape(&scratch)?;
    ledger.charge(columns, COLUMN_BYTES)?;

    let limits = match &*format {
        b"csr" => [columns, u32::MAX as usize],
        b"csc" => [rows, u32::MAX as usize],
        _ => [rows, columns],
    };
    let mut lists = ledger.budget.map(0..3, |task| match task {
        0 => fields.list("data", &scratch, "a finite number", Some).map(|list| (list, Vec::new())),
        _ => Ok((Vec::new(), fields.indices(index_fields[task - 1], limits[task - 1], &scratch)?)),
    })?;
    let values = std::mem::take(&mut lists[0].0);
    let [first, second] = [1, 2].map(|task| std::mem::take(&mut lists[task].1));
    let count = values.len();
    let same_length = |name: &str, list: Vec<u32>| match list.len() {
        length if length == count => Ok(list),
        length => {
            Err(invalid(name, &format!("has length {length} but `x.data` has length {count}")))
        }
    };
    let first = same_length(index_fields[0], first)?;
    let (rows_of, columns_of) = match &*format {
        b"csr" => (expand(&second, rows, "rows", count, &scratch)?, first),
        b"csc" => (first, expand(&second, columns, "columns", count, &scratch)?),
        _ => (first, same_length("col", second)?),
    };
    Entries { rows: rows_of, columns: columns_of, values }.into_matrix(rows, columns, ledger)
}

impl<'a> Fields<'a> {
    fn find(cursor: &mut Cursor<'a>, budget: &Budget) -> Result<Self> {
        let mut fields = HashMap::default();
        cursor.members(|cursor, key| {
            let Some(name) = FIELDS.into_iter().find(|name| name.as_bytes() == &*key) else {
                let detail = format!(
                    "a sparse `x` has no field {}: its fields are {}. Named columns go in `table`",
                    excerpt(key),
                    FIELDS.join(", ")
                );
                return Err(Error::new(Code::UnknownField, detail));
            };
            if !cursor.is_absent() && fields.insert(name, *cursor).is_some() {
                return Err(invalid(name, "is given twice"));
            }
            budget.check().and_then(|()| cursor.skip_large(budget))
        })?;
        Ok(Self(fields))
    }

    fn get(&self, name: &str) -> Result<Cursor<'a>> {
        self.0.get(name).copied().ok_or_else(|| invalid(name, "is required in a sparse matrix"))
    }

    fn shape(&self, ledger: &Ledger) -> Result<[usize; 2]> {
        let positive =
            |value: f64| (value >= 1.0 && value.fract() == 0.0).then_some(value as usize);
        let [rows, columns] = self.list("shape", ledger, "a whole number above 0", positive)?[..]
        else {
            return Err(invalid("shape", "must be [rows, columns]"));
        };
        within(rows, MAX_ROWS, "rows")?;
        within(columns, MAX_SPARSE_COLUMNS, "sparse columns")?;
        Ok([rows, columns])
    }

    fn indices(&self, name: &str, limit: usize, ledger: &Ledger) -> Result<Vec<u32>> {
        let wanted = format!("an index from 0 to {}", limit - 1);
        self.list(name, ledger, &wanted, |value| {
            let index = value as u32;
            (f64::from(index) == value && (index as usize) < limit).then_some(index)
        })
    }

    /// An array of numbers that `check` accepts.
    fn list<T>(
        &self,
        name: &str,
        ledger: &Ledger,
        wanted: &str,
        check: impl Fn(f64) -> Option<T>,
    ) -> Result<Vec<T>> {
        let mut list = Vec::new();
        self.get(name)?.elements(|cursor, index| {
            let start = *cursor;
            let number = match cursor.number() {
                None => unusual_number(cursor)?,
                number => number,
            };
            let item = number.and_then(&check).ok_or_else(|| {
                let text = start.excerpt();
                invalid(name, &format!("has {text} at position {index}, which is not {wanted}"))
            })?;
            ledger.push(&mut list, item)
        })?;
        Ok(list)
    }
}

/// Each entry's row (or column), from `indptr`.
fn expand(
    pointers: &[u32],
    length: usize,
    axis: &str,
    count: usize,
    ledger: &Ledger,
) -> Result<Vec<u32>> {
    if pointers.len() != length + 1 {
        let fault = format!("has length {} but {length} {axis} need one more", pointers.len());
        return Err(invalid("indptr", &fault));
    }
    if pointers[0] != 0 || pointers[length] as usize != count || !pointers.is_sorted() {
        let fault = format!("must rise from 0 to the length of `x.data`, {count}, and never fall");
        return Err(invalid("indptr", &fault));
    }
    ledger.charge(count, size_of::<u32>())?;
    let mut indices = Vec::with_capacity(count);
    (0..).zip(&pointers[1..]).for_each(|(index, &end)| indices.resize(end as usize, index));
    Ok(indices)
}

impl Entries {
    fn into_matrix(self, rows: usize, columns: usize, ledger: &Ledger) -> Result<Matrix> {
        let budget = ledger.budget;
        let count = self.values.len();
        let _memory = budget.reserve(16 * count + 8 * columns)?;
        let (ends, mut sorted) = self.sort_by_column(columns, budget)?;
        let mut start = 0;
        let mut matrix = Matrix::with_rows(rows);
        let (mut kept_rows, mut kept_values) = (Vec::new(), Vec::new());
        for (column, end) in ends.into_iter().enumerate() {
            if column % PIECE == 0 || end / PIECE > start / PIECE {
                budget.check()?;
            }
            let entries = &mut sorted[start..end];
            start = end;
            entries.sort_by_key(|entry| entry.0);
            kept_rows.clear();
            kept_values.clear();
            for cell in entries.chunk_by(|a, b| a.0 == b.0) {
                let (row, sum) = (cell[0].0, cell.iter().map(|entry| entry.1).sum::<f64>());
                if !sum.is_finite() {
                    let fault = format!("adds up to infinity at row {row}, column {column}");
                    return Err(invalid("data", &fault).at_row(row as usize).at_column(column));
                }
                if sum != 0.0 {
                    kept_rows.push(row);
                    kept_values.push(sum);
                }
            }
            ledger.charge(1, matrix.column_bytes(kept_rows.len()))?;
            matrix.push_sparse(&kept_rows, &kept_values);
        }
        Ok(matrix)
    }

    /// A counting sort: where each column ends, and the rows and values of one after another.
    #[expect(clippy::type_complexity, reason = "the pair is taken apart at once")]
    fn sort_by_column(
        self,
        columns: usize,
        budget: &Budget,
    ) -> Result<(Vec<usize>, Vec<(u32, f64)>)> {
        let mut next = vec![0; columns];
        self.columns.iter().for_each(|&column| next[column as usize] += 1);
        next.iter_mut().fold(0, |start, next| start + std::mem::replace(next, start));
        let mut sorted = vec![(0, 0.0); self.values.len()];
        for (entry, &column) in self.columns.iter().enumerate() {
            if entry % PIECE == 0 {
                budget.check()?;
            }
            let next = &mut next[column as usize];
            sorted[*next] = (self.rows[entry], self.values[entry]);
            *next += 1;
        }
        Ok((next, sorted))
    }
}

fn invalid(name: &str, fault: &str) -> Error {
    Error::data(format!("`x.{name}` {fault}")).in_field(&format!("x.{name}"))
}
