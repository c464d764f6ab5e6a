//! A request's rows, with each column in its role, whether they came as a matrix or a table.

use std::mem::take;

use super::columns::{self, Role};
use super::decode::{Dialect, Envelope, Kind};
use super::options::{Missing, Options, forbid};
use crate::budget::Reservation;
use crate::data::Matrix;
use crate::data::encoding::cells;
use crate::data::names::{counted, quoted, repeated};
use crate::data::table::{Cells, Column};
use crate::error::ColumnId;
use crate::model::Offset;
use crate::{Budget, Code, Error, Result};

/// What to add to the refusal of a response that is text.
const LABELS_ADVICE: &str = "; a response of two labels needs `family=binomial`";

/// Rows that are read and of one length, but not yet encoded.
pub struct Frame {
    /// The number of rows.
    pub rows: usize,
    /// The features, if they came as a matrix.
    pub x: Option<Matrix>,
    /// The features, if they came in a table.
    pub columns: Vec<Column>,
    /// The response, the weights and whatever else each row has.
    pub fields: Vec<Field>,
    /// What the caller should know about how the rows were read.
    pub warnings: Vec<String>,
    /// The memory that the rows take.
    pub memory: Vec<Reservation>,
}

/// One value for each row, other than a feature.
pub struct Field {
    /// The request field that gave it, with `y` for the target.
    pub name: &'static str,
    /// The column that held it, if one did.
    pub column: Option<String>,
    /// The values.
    pub cells: Cells,
}

impl Field {
    /// An error in the cell at `row`, of which `complaint` says what is wrong.
    pub fn refuse(&self, row: usize, complaint: &str) -> Error {
        self.place(Error::data(format!("row {row} of {} {complaint}", self.title())).at_row(row))
    }

    /// Names this field as the place of `error`.
    pub fn place(&self, error: Error) -> Error {
        match &self.column {
            Some(column) if self.name == "y" => error.in_field("target").at_column(&**column),
            Some(column) => error.in_field(self.name).at_column(&**column),
            None => error.in_field(self.name),
        }
    }

    /// What a message calls this field.
    pub fn title(&self) -> String {
        match &self.column {
            Some(column) => format!("column {}", quoted(column)),
            None => format!("`{}`", self.name),
        }
    }

    /// The values, which must be numbers. Each with its row must pass the test that `wanted` describes.
    pub fn numbers(&self, wanted: &str, test: impl Fn(usize, f64) -> bool) -> Result<&[f64]> {
        match &self.cells {
            Cells::Numbers { values, .. } => match (0..values.len())
                .find(|&row| !test(row, values[row]))
            {
                Some(row) => Err(self.refuse(row, &format!("is {:?}, not {wanted}", values[row]))),
                None => Ok(values),
            },
            Cells::Text { levels, codes } => {
                let text = |row: usize| levels.get(codes[row] as usize).map_or("", String::as_str);
                let is_word = |&row: &usize| !text(row).parse().is_ok_and(f64::is_finite);
                let row = (0..codes.len()).find(is_word).unwrap_or(0);
                let advice = if self.name == "y" { LABELS_ADVICE } else { "" };
                let text = quoted(text(row));
                Err(self.refuse(row, &format!("is the text {text}, not {wanted}{advice}")))
            }
        }
    }
}

impl Frame {
    /// Reads the matrix or the table of `envelope`, which has one of them.
    pub fn read(mut envelope: Envelope, options: &Options, budget: &Budget) -> Result<Self> {
        let mut frame = Self {
            rows: envelope.x.as_ref().map_or(0, Matrix::rows),
            x: envelope.x.take(),
            columns: Vec::new(),
            fields: Vec::new(),
            warnings: Vec::new(),
            memory: take(&mut envelope.memory),
        };
        let roles = columns::roles(options);
        if let Some(raw) = envelope.table {
            let dialect = Dialect { delimiter: options.delimiter, decimal: options.decimal };
            let has_y = envelope.row_fields.iter().any(|(name, _)| *name == "y");
            let mut features = Vec::new();
            let mut choose = |names: &[String]| {
                if options.target.is_none() && options.model.is_none() && !has_y {
                    let detail = "`target` is required: name the column to predict";
                    return Err(Error { columns: names.into(), ..Error::option("target", detail) });
                }
                let selection = columns::select(names, options)?;
                features = places_once_read(&selection.kinds, &selection.features);
                Ok(selection.kinds)
            };
            let read = raw.read(dialect, &mut choose, budget);
            let (table, memory) = read.map_err(|error| advise_on_target(error, options))?;
            frame.memory.push(memory);
            frame.assign(table.columns, &roles, &features);
            (frame.rows, frame.warnings) = (table.rows, table.warnings);
        } else if let Some(role) = roles.first() {
            forbid(
                role.field,
                true,
                "names a column, which needs a table; beside `x`, give an array",
            )?;
        }
        let source = if frame.x.is_some() { "x" } else { "table" };
        if frame.rows == 0 {
            return Err(Error::data("the data is empty: it has no rows").in_field(source));
        }
        if let (Some(x), Some(names)) = (&frame.x, &options.feature_names) {
            check_feature_names(names, x.columns())?;
        }
        for (name, cells) in envelope.row_fields {
            let (count, rows) = (cells::count(&cells), frame.rows);
            let is_name = count == 1 && rows > 1 && matches!(cells, Cells::Text { .. });
            let advice = "must be an array; the response of a table is named by `target`";
            forbid(name, is_name && name == "y", advice)?;
            if count != rows {
                let (count, rows) = (counted(count, "entry"), counted(rows, "row"));
                let detail = format!("`{name}` has {count}, but `{source}` has {rows}");
                return Err(Error::data(detail).in_field(name));
            }
            forbid(name, frame.field(name).is_some(), "does not go with `target`; give only one")?;
            frame.fields.push(Field { name, column: None, cells });
        }
        let has_both = frame.field("offset").is_some() && frame.field("exposure").is_some();
        forbid("exposure", has_both, "and `offset` both set the offset, so give only one")?;
        Ok(frame)
    }

    fn assign(&mut self, columns: Vec<Column>, roles: &[Role], features: &[usize]) {
        for &Role { field, column, .. } in roles {
            let found = columns.iter().find(|read| read.name == column);
            let cells = found.expect("each role's column is read").cells.clone();
            self.fields.push(Field { name: field, column: Some(column.into()), cells });
        }
        let mut columns: Vec<Option<Column>> = columns.into_iter().map(Some).collect();
        self.columns = features.iter().filter_map(|&place| columns[place].take()).collect();
    }

    /// The field of this name.
    pub fn field(&self, name: &str) -> Option<&Field> {
        self.fields.iter().find(|field| field.name == name)
    }

    /// Whether a row's sample weight is 0, so that its values play no part.
    pub fn is_weightless(&self, row: usize) -> bool {
        let weights = self.field("sample_weights").map(|field| &field.cells);
        matches!(weights, Some(Cells::Numbers { values, .. }) if values[row] == 0.0)
    }

    /// The offset of each row, and how it was given.
    pub fn offset(&self) -> Result<Option<(Vec<f64>, Offset)>> {
        let origin = |field: &Field, exposure| Offset { exposure, column: field.column.clone() };
        if let Some(field) = self.field("exposure") {
            let wanted = match self.field("y") {
                Some(_) => {
                    "an exposure above 0; leave the row out, or give it a sample weight of 0"
                }
                None => "an exposure above 0",
            };
            let exposures = field.numbers(wanted, |row, e| e > 0.0 || self.is_weightless(row))?;
            let offset = exposures.iter().map(|&e| if e > 0.0 { e.ln() } else { 0.0 });
            return Ok(Some((offset.collect(), origin(field, true))));
        }
        let Some(field) = self.field("offset") else { return Ok(None) };
        Ok(Some((field.numbers("a number", |_, _| true)?.to_vec(), origin(field, false))))
    }

    /// A copy of some rows of a table.
    pub fn select(&self, rows: &[u32], budget: &Budget) -> Result<Self> {
        let memory =
            budget.reserve_floats(rows.len() + 16, self.columns.len() + self.fields.len())?;
        let column = |Column { name, cells }: &Column| {
            budget.check()?;
            Ok(Column { name: name.clone(), cells: cells::select(cells, rows) })
        };
        let field = |Field { name, column, cells }: &Field| Field {
            name,
            column: column.clone(),
            cells: cells::select(cells, rows),
        };
        Ok(Self {
            rows: rows.len(),
            x: None,
            columns: self.columns.iter().map(column).collect::<Result<_>>()?,
            fields: self.fields.iter().map(field).collect(),
            warnings: Vec::new(),
            memory: vec![memory],
        })
    }

    /// Applies the `missing` option. If rows go, it returns those that stay.
    pub fn settle_missing(&mut self, policy: Missing, budget: &Budget) -> Result<Option<Vec<u32>>> {
        if policy == Missing::Error {
            let remedy = match self.x {
                Some(_) => "every row needs a value",
                None => {
                    "set `missing` to `drop` to leave out such rows, or to `impute` to fill them"
                }
            };
            return self.refuse_missing(remedy).map(|()| None);
        }
        // Only a feature can be imputed: a row with no response or weight has nothing to teach.
        let features = self.columns.iter().filter(|_| policy == Missing::Drop);
        let fields = self.fields.iter().map(|field| &field.cells);
        let needed = fields.chain(features.map(|column| &column.cells));
        let Some(kept) = complete_rows(needed, self.rows) else { return Ok(None) };
        if kept.is_empty() {
            let remedy = match policy {
                Missing::Drop => "no row is complete, so `exclude` some columns or use `impute`",
                _ => "no row is left, since only features are imputed",
            };
            self.refuse_missing(remedy)?;
        }
        let (dropped, rows) = (self.rows - kept.len(), self.rows);
        let reason = if policy == Missing::Drop { "" } else { " outside the features" };
        let mut warnings = take(&mut self.warnings);
        warnings.push(format!("{dropped} of {rows} rows were dropped for missing cells{reason}"));
        *self = Self { warnings, ..self.select(&kept, budget)? };
        Ok(Some(kept))
    }

    /// Fails if any cell is missing, with the first place, the count and `remedy`.
    pub fn refuse_missing(&self, remedy: &str) -> Result<()> {
        let features = self.columns.iter().map(|column| &column.cells);
        let all = self.fields.iter().map(|field| &field.cells).chain(features);
        let (mut count, mut first) = (0, (u32::MAX, 0));
        for (place, rows) in all.map(cells::missing_rows).enumerate() {
            count += rows.len();
            first = rows.first().map_or(first, |&row| first.min((row, place)));
        }
        if count == 0 {
            return Ok(());
        }
        let (row, place) = (first.0 as usize, first.1);
        let error = |title: String| {
            let others = if count == 1 { "the only one" } else { &format!("the first of {count}") };
            let detail =
                format!("row {row} (counted from 0) of {title} is missing, {others}; {remedy}");
            Error::new(Code::MissingValue, detail).at_row(row)
        };
        Err(match self.fields.get(place) {
            Some(field) => field.place(error(field.title())),
            None => {
                let name = &*self.columns[place - self.fields.len()].name;
                error(format!("column {}", quoted(name))).at_column(name)
            }
        })
    }
}

/// The decoder does not know which column is the response, so it cannot give this advice itself.
fn advise_on_target(mut error: Error, options: &Options) -> Error {
    if let Some(ColumnId::Name(column)) = &error.column
        && options.target.as_ref() == Some(column)
        && error.detail.ends_with("not a number")
    {
        error.detail += LABELS_ADVICE;
    }
    error
}

/// The rows that none of `columns` misses, unless that is all of them.
pub fn complete_rows<'a>(
    columns: impl Iterator<Item = &'a Cells>,
    rows: usize,
) -> Option<Vec<u32>> {
    let mut is_complete = Vec::new();
    for row in columns.flat_map(cells::missing_rows) {
        is_complete.resize(rows, true);
        is_complete[row as usize] = false;
    }
    (!is_complete.is_empty())
        .then(|| (0..rows as u32).filter(|&r| is_complete[r as usize]).collect())
}

/// Turns places in the header into places among the columns that are not skipped.
fn places_once_read(kinds: &[Kind], places: &[usize]) -> Vec<usize> {
    let mut read = 0;
    let mut count = |kind: &Kind| {
        read += usize::from(*kind != Kind::Skip);
        read
    };
    let counts: Vec<usize> = kinds.iter().map(&mut count).collect();
    places.iter().map(|&place| counts[place] - 1).collect()
}

fn check_feature_names(names: &[String], columns: usize) -> Result<()> {
    let detail = match repeated(names) {
        Some(name) => format!("`feature_names` holds {} twice", quoted(name)),
        None if names.len() == columns => return Ok(()),
        None => {
            let (names, columns) = (counted(names.len(), "entry"), counted(columns, "column"));
            format!("`feature_names` has {names}, but `x` has {columns}")
        }
    };
    Err(Error::option("feature_names", detail))
}
