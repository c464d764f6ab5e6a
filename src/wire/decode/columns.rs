//! From a format's named columns to a [`Table`]: the rules for names, which all formats share.

use foldhash::{HashMap, HashSet, HashSetExt};
use unicode_normalization::UnicodeNormalization;

use super::cells::{Draft, Origin, Settled};
use super::ledger::Ledger;
use super::{Choose, Kind, MAX_COLUMNS, MAX_ROWS, excerpt, slots, within};
use crate::data::table::{Cells, Column, Table};
use crate::{Error, Result};

/// What a column costs beside its cells and its name.
const COLUMN_BYTES: usize = 384;
/// Columns with more levels than this are not searched for near twins.
const MAX_COMPARED_LEVELS: usize = 1000;

/// A table's column names, and how to read each column.
pub struct Header {
    pub names: Vec<String>,
    pub kinds: Vec<Kind>,
    pub warnings: Vec<String>,
}

/// Pays for one more column, the `count`th, whose name has `name_bytes`.
pub fn admit(count: usize, name_bytes: usize, ledger: &Ledger) -> Result<()> {
    within(count, MAX_COLUMNS, "columns")?;
    ledger.charge(1, COLUMN_BYTES + 2 * name_bytes)
}

impl Header {
    pub fn new(names: Vec<String>, choose: Choose) -> Result<Self> {
        let unnamed = names.iter().take_while(|name| name.is_empty()).count();
        let is_index = |column: usize| column < unnamed || is_index_name(&names[column]);
        let named: Vec<usize> =
            (0..names.len()).filter(|&c| !is_index(c) && !names[c].is_empty()).collect();
        let mut seen = HashSet::with_capacity(named.len());
        if let Some(name) = named.iter().map(|&c| &names[c]).find(|&name| !seen.insert(name)) {
            let detail = format!("the table has duplicate columns named {}", excerpt(name));
            return Err(Error::data(detail + ": rename or remove one").at_column(name.as_str()));
        }
        if named.is_empty() {
            return Err(Error::data("the table is empty: it has no named columns"));
        }
        // A later column without a name is read only to see that it is an empty spacer.
        let unchosen = |column| if is_index(column) { Kind::Skip } else { Kind::Text };
        let mut kinds: Vec<Kind> = (0..names.len()).map(unchosen).collect();
        let warnings = Vec::from_iter(kinds.contains(&Kind::Skip).then(|| {
            "the table's unnamed index column was left out; name it to use it".to_owned()
        }));
        let chosen = choose(&named.iter().map(|&c| names[c].clone()).collect::<Vec<_>>())?;
        named.iter().zip(chosen).for_each(|(&column, kind)| kinds[column] = kind);
        Ok(Self { names, kinds, warnings })
    }

    /// The table of a text format. `read_slots` makes a pass over the text for the given kinds.
    pub fn read<O: Origin>(
        self,
        rows: usize,
        origin: &O,
        ledger: &Ledger,
        read_slots: impl Fn(&[Kind]) -> Result<Vec<Vec<f64>>>,
    ) -> Result<Table> {
        within(rows, MAX_ROWS, "rows")?;
        let mut cells = vec![None; self.names.len()];
        let mut kinds = self.kinds.clone();
        // There is a second round only if some cells of a text column were taken for numbers.
        loop {
            let mut columns: Vec<_> = read_slots(&kinds)?.into_iter().enumerate().collect();
            columns.retain(|&(column, _)| kinds[column] != Kind::Skip);
            let settled = slots::map_columns(columns, rows, ledger.budget, |(column, slots)| {
                let (name, kind) = (&self.names[column], kinds[column]);
                let draft = Draft { name, kind, keeps_codes: false, origin, ledger };
                Ok((column, draft.try_settle(slots)?))
            })?;
            for (column, settled) in settled {
                kinds[column] = if settled.is_some() { Kind::Skip } else { Kind::Text };
                cells[column] = settled;
            }
            if !kinds.contains(&Kind::Text) {
                return self.into_table(rows, cells.into_iter().flatten().collect());
            }
        }
    }

    /// The table of `cells`, which has an entry for each column that is not skipped.
    pub fn into_table(self, rows: usize, cells: Vec<Settled>) -> Result<Table> {
        let mut table = Table { rows, columns: Vec::new(), warnings: self.warnings };
        let used =
            self.names.into_iter().enumerate().filter(|name| self.kinds[name.0] != Kind::Skip);
        for ((index, name), Settled { cells, warning }) in used.zip(cells) {
            table.warnings.extend(warning);
            if let Cells::Text { levels, .. } = &cells {
                match (name.is_empty(), levels.first()) {
                    (true, None) => continue,
                    (true, Some(level)) => return Err(nameless(index, level)),
                    (false, _) => table.warnings.extend(near_twins(&name, levels)),
                }
            }
            table.columns.push(Column { name, cells });
        }
        Ok(table)
    }
}

/// Whether pandas, readr or jsonlite made this name up for row labels that had none.
fn is_index_name(name: &str) -> bool {
    matches!(name, "Unnamed: 0" | "...1" | "_row") || name.starts_with("__index_level_")
}

fn nameless(column: usize, text: &str) -> Error {
    let detail = format!(
        "column {column} (counted from 0) holds {} but has no name in the header",
        excerpt(text)
    );
    Error::data(detail).at_column(column)
}

/// A warning for levels such as `Oslo` and `oslo.`, which may be one level or two.
fn near_twins(name: &str, levels: &[String]) -> Option<String> {
    if levels.len() > MAX_COMPARED_LEVELS {
        return None;
    }
    let mut seen = HashMap::default();
    levels.iter().filter(|level| level.len() <= 100).find_map(|level| {
        let folded: String = level.trim_end_matches('.').nfkc().collect();
        let twin = seen.insert(folded.to_lowercase(), level)?;
        let (name, twin, level) = (excerpt(name), excerpt(twin), excerpt(level));
        Some(format!("column {name} has both {twin} and {level}, which count as different levels"))
    })
}
