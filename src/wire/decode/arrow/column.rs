//! From the Arrow arrays of one column to its [`Cells`].

use std::borrow::Cow;

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{
    Array, ArrayRef, PrimitiveArray, downcast_dictionary_array, downcast_integer_array,
};
use arrow_buffer::ScalarBuffer;
use arrow_schema::{DataType, TimeUnit};

use crate::data::table::Cells;
use crate::wire::decode::cells::{Cell, Draft, Origin, Settled, count_missing};
use crate::wire::decode::ledger::Ledger;
use crate::wire::decode::{Kind, excerpt, slots};
use crate::{Error, Result};

/// Gives the text of a row that is not null.
type Speller<'a> = Box<dyn Fn(usize) -> Cow<'a, [u8]> + Sync + 'a>;

/// One column, in the pieces that its file has.
pub struct Pieces<'a> {
    pub name: &'a str,
    pub kind: Kind,
    pub data_type: &'a DataType,
    /// Whether its writer had it as categories.
    pub is_factor: bool,
    pub arrays: Vec<ArrayRef>,
}

pub fn is_readable(data_type: &DataType) -> bool {
    use DataType::*;
    match data_type {
        Dictionary(_, values) => !matches!(**values, Dictionary(..)) && is_readable(values),
        Null | Boolean | Date32 | Date64 | Timestamp(..) => true,
        other => other.is_numeric() || is_text(other),
    }
}

fn is_text(data_type: &DataType) -> bool {
    use DataType::*;
    matches!(data_type, Utf8 | LargeUtf8 | Utf8View | Binary | LargeBinary | BinaryView)
}

impl Pieces<'_> {
    /// The column's cells. An array that is lent whole is paid for by the caller.
    pub fn settle(&self, rows: usize, ledger: &Ledger) -> Result<Settled> {
        let kind = if self.is_factor && self.kind == Kind::Infer { Kind::Text } else { self.kind };
        let boolean = *self.data_type == DataType::Boolean;
        if kind != Kind::Text && (boolean || self.data_type.is_numeric()) {
            return self.numbers(rows, boolean, ledger).map(Settled::from);
        }
        let origin = Spellers::new(&self.arrays, self.is_factor || is_text(self.data_type));
        let draft = Draft { name: self.name, kind, keeps_codes: true, origin: &origin, ledger };
        let slots = || {
            ledger.charge(rows, size_of::<f64>())?;
            let mut slots: Vec<f64> = (0..rows).map(slots::deferred).collect();
            self.mark_nulls(&mut slots);
            Ok(slots)
        };
        draft.settle(slots()?, slots)
    }

    /// Whether [`Self::settle`] will use the array's own memory.
    pub fn is_lent(&self) -> bool {
        self.kind != Kind::Text
            && !self.is_factor
            && *self.data_type == DataType::Float64
            && matches!(&self.arrays[..], [array] if array.null_count() == 0)
    }

    fn numbers(&self, rows: usize, boolean: bool, ledger: &Ledger) -> Result<Cells> {
        let values: ScalarBuffer<f64> = if self.is_lent() {
            self.arrays[0].as_primitive::<Float64Type>().values().clone()
        } else {
            ledger.charge(rows, size_of::<f64>())?;
            let mut values = Vec::with_capacity(rows);
            for array in &self.arrays {
                append(array, &mut values, ledger)?;
            }
            self.mark_nulls(&mut values);
            values.into()
        };
        // Without a branch, this one pass runs at the speed of memory.
        if values.iter().fold(true, |all, value| all & (value.abs() < f64::INFINITY)) {
            return Ok(Cells::Numbers { values, missing: 0, boolean });
        }
        if let Some(row) = values.iter().position(|value| value.is_infinite()) {
            let detail = format!(
                "column {} has {} at row {row} (counted from 0), which is not a finite number",
                excerpt(self.name),
                values[row]
            );
            return Err(Error::data(detail).at_row(row).at_column(self.name));
        }
        Ok(Cells::Numbers { missing: count_missing(&values), values, boolean })
    }

    fn mark_nulls(&self, mut slots: &mut [f64]) {
        for array in &self.arrays {
            let part = slots.split_off_mut(..array.len()).expect("the pieces add up to the rows");
            if let Some(nulls) = array.logical_nulls().filter(|nulls| nulls.null_count() > 0) {
                (!nulls.inner()).set_indices().for_each(|row| part[row] = f64::NAN);
            }
        }
    }
}

/// Appends an array of numbers or booleans, with anything in place of its nulls.
fn append(array: &dyn Array, values: &mut Vec<f64>, ledger: &Ledger) -> Result<()> {
    ledger.budget.check()?;
    downcast_integer_array!(
        array => values.extend(array.values().iter().map(|&value| value as f64)),
        DataType::Float64 => values.extend_from_slice(array.as_primitive::<Float64Type>().values()),
        DataType::Float32 => {
            values.extend(array.as_primitive::<Float32Type>().values().iter().map(|&v| f64::from(v)))
        }
        DataType::Float16 => {
            values.extend(array.as_primitive::<Float16Type>().values().iter().map(|v| v.to_f64()))
        }
        DataType::Boolean => values.extend(array.as_boolean().values().iter().map(f64::from)),
        // Going through its digits gives a decimal the nearest `f64`, as in a CSV file.
        _ => {
            let spell = speller(array);
            for row in 0..array.len() {
                if row % slots::PIECE == 0 {
                    ledger.budget.check()?;
                }
                values.push(fast_float2::parse(spell(row)).unwrap_or(f64::NAN));
            }
        }
    );
    Ok(())
}

/// The text of a column's cells, by row.
struct Spellers<'a> {
    /// Each piece's first row, and its speller.
    pieces: Vec<(usize, Speller<'a>)>,
    quoted: bool,
}

impl<'a> Spellers<'a> {
    fn new(arrays: &'a [ArrayRef], quoted: bool) -> Self {
        let mut rows = 0;
        let pieces = arrays.iter().map(|array| {
            rows += array.len();
            (rows - array.len(), speller(array))
        });
        Self { pieces: pieces.collect(), quoted }
    }
}

impl Origin for Spellers<'_> {
    fn cell(&self, row: usize) -> Result<Cell<'_>> {
        let (first, spell) = &self.pieces[self.pieces.partition_point(|piece| piece.0 <= row) - 1];
        Ok(Cell { text: spell(row - first), quoted: self.quoted })
    }
}

fn speller<'a>(array: &'a dyn Array) -> Speller<'a> {
    macro_rules! lend {
        ($array:expr) => {{
            let array = $array;
            Box::new(move |row| AsRef::<[u8]>::as_ref(array.value(row)).into())
        }};
    }
    match array.data_type() {
        DataType::Utf8 => lend!(array.as_string::<i32>()),
        DataType::LargeUtf8 => lend!(array.as_string::<i64>()),
        DataType::Utf8View => lend!(array.as_string_view()),
        DataType::Binary => lend!(array.as_binary::<i32>()),
        DataType::LargeBinary => lend!(array.as_binary::<i64>()),
        DataType::BinaryView => lend!(array.as_binary_view()),
        DataType::Boolean => owned(|row| array.as_boolean().value(row)),
        DataType::Float16 => owned(|row| array.as_primitive::<Float16Type>().value(row)),
        DataType::Float32 => owned(|row| array.as_primitive::<Float32Type>().value(row)),
        DataType::Float64 => owned(|row| array.as_primitive::<Float64Type>().value(row)),
        DataType::Decimal32(..) => decimal::<Decimal32Type>(array.as_primitive()),
        DataType::Decimal64(..) => decimal::<Decimal64Type>(array.as_primitive()),
        DataType::Decimal128(..) => decimal::<Decimal128Type>(array.as_primitive()),
        DataType::Decimal256(..) => decimal::<Decimal256Type>(array.as_primitive()),
        DataType::Date32 => time::<Date32Type>(array.as_primitive()),
        DataType::Date64 => time::<Date64Type>(array.as_primitive()),
        DataType::Timestamp(unit, _) => match unit {
            TimeUnit::Second => time::<TimestampSecondType>(array.as_primitive()),
            TimeUnit::Millisecond => time::<TimestampMillisecondType>(array.as_primitive()),
            TimeUnit::Microsecond => time::<TimestampMicrosecondType>(array.as_primitive()),
            TimeUnit::Nanosecond => time::<TimestampNanosecondType>(array.as_primitive()),
        },
        DataType::Dictionary(..) => downcast_dictionary_array!(
            array => {
                let level = speller(array.values());
                Box::new(move |row| array.key(row).map(&level).unwrap_or_default())
            }
            _ => unreachable!("the type is a dictionary")
        ),
        _ => downcast_integer_array!(
            array => owned(|row| array.value(row)),
            _ => owned(|_| "")
        ),
    }
}

fn owned<'a, T: ToString>(value: impl Fn(usize) -> T + Sync + 'a) -> Speller<'a> {
    Box::new(move |row| value(row).to_string().into_bytes().into())
}

fn decimal<T: DecimalType>(array: &PrimitiveArray<T>) -> Speller<'_> {
    owned(|row| array.value_as_string(row))
}

/// Dates and times are spelt as pandas writes them to CSV, in UTC.
fn time<T: ArrowTemporalType>(array: &PrimitiveArray<T>) -> Speller<'_>
where
    i64: From<T::Native>,
{
    owned(|row| match array.value_as_datetime(row) {
        Some(time) => time.to_string().trim_end_matches(" 00:00:00").to_owned(),
        None => format!("time {}", i64::from(array.value(row))),
    })
}
