//! What encoding asks of a column's cells.

use super::factor::{MISSING_LEVEL, number_distinct};
use crate::data::matrix::gather;
use crate::data::table::{Cells, MISSING};

/// The number of cells.
pub fn count(cells: &Cells) -> usize {
    match cells {
        Cells::Numbers { values, .. } => values.len(),
        Cells::Text { codes, .. } => codes.len(),
    }
}

/// The ascending rows whose cell is missing.
pub fn missing_rows(cells: &Cells) -> Vec<u32> {
    fn rows_where<T>(cells: &[T], test: impl Fn(&T) -> bool) -> Vec<u32> {
        (0..).zip(cells).filter(|(_, cell)| test(cell)).map(|(row, _)| row).collect()
    }
    match cells {
        Cells::Numbers { missing: 0, .. } => Vec::new(),
        Cells::Numbers { values, .. } => rows_where(values, |value| value.is_nan()),
        Cells::Text { codes, .. } => rows_where(codes, |&code| code == MISSING),
    }
}

/// The levels of a text column, with that of its missing cells if they are `imputed`.
pub fn levels(cells: &Cells, imputed: bool) -> impl Iterator<Item = &str> + Clone {
    let (levels, has_missing) = match cells {
        Cells::Numbers { .. } => (&[][..], false),
        Cells::Text { levels, codes } => (&levels[..], imputed && codes.contains(&MISSING)),
    };
    levels.iter().map(String::as_str).chain(has_missing.then_some(MISSING_LEVEL))
}

/// A copy of `rows`, with only the levels that occur in them. Its cost follows `rows` alone.
pub fn select(cells: &Cells, rows: &[u32]) -> Cells {
    match *cells {
        Cells::Numbers { ref values, missing, boolean } => {
            let values = gather(values, rows);
            let missing =
                if missing == 0 { 0 } else { values.iter().filter(|value| value.is_nan()).count() };
            Cells::Numbers { values: values.into(), missing, boolean }
        }
        Cells::Text { ref levels, ref codes } => {
            // `MISSING` is numbered 0, so that taking 1 away wraps it back and closes the gap.
            let kept = rows.iter().map(|&row| codes[row as usize]);
            let (old, new) = number_distinct([MISSING].into_iter().chain(kept));
            Cells::Text {
                levels: old[1..].iter().map(|&code| levels[code as usize].clone()).collect(),
                codes: new[1..].iter().map(|code| code.wrapping_sub(1)).collect(),
            }
        }
    }
}

/// `values` with `fill` in place of each missing one.
pub fn filled(values: &[f64], fill: f64) -> Vec<f64> {
    values.iter().map(|&value| if value.is_nan() { fill } else { value }).collect()
}
