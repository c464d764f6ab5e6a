//! Which rows each fold holds out, and which it trains on.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::data::Dataset;
use crate::family::Family;
use crate::{Error, Result};

const DEFAULT_FOLDS: usize = 10;

/// How rows fall into folds.
#[derive(Clone, Copy)]
pub enum Folds<'a> {
    /// Each row's fold, numbered from 0 with no gaps.
    Given(&'a [u32]),
    /// Drawn at random, stratified for a binomial response.
    Shuffled {
        /// How many folds. `None` is 10, or fewer if the data allows no more.
        count: Option<usize>,
        /// The same seed gives the same folds.
        seed: u64,
        /// Each row's group, numbered from 0 with no gaps. A group stays in one fold.
        groups: Option<&'a [u32]>,
    },
    /// One more block of consecutive rows than folds, each scored by a fit to the blocks before it.
    Forward {
        /// How many folds. `None` is 10, or fewer if the data allows no more.
        count: Option<usize>,
    },
}

/// The rows, cut into blocks. A fold holds out one block.
pub(super) struct Partition {
    /// Each row's block.
    pub ids: Vec<u32>,
    /// Each block's rows, ascending.
    pub blocks: Vec<Vec<u32>>,
    /// Whether a fold trains on the earlier blocks alone, so that the first is never held out.
    pub forward: bool,
}

impl Partition {
    pub fn new(data: &Dataset, folds: Folds, family: Family) -> Result<Self> {
        let ids = match folds {
            Folds::Given(ids) => ids.to_vec(),
            Folds::Shuffled { count, seed, groups } => shuffled(data, family, count, seed, groups)?,
            Folds::Forward { count } => forward(data.rows(), count)?,
        };
        if ids.len() != data.rows() {
            let detail = format!("there are {} fold_ids for {} rows", ids.len(), data.rows());
            return Err(Error::data(detail).in_field("fold_ids"));
        }
        let mut blocks = vec![Vec::new(); distinct(&ids)];
        (0..).zip(&ids).for_each(|(row, &id)| blocks[id as usize].push(row));
        Ok(Self { ids, blocks, forward: matches!(folds, Folds::Forward { .. }) })
    }

    /// The rows that the fold which holds out `block` trains on.
    pub fn training_rows(&self, block: usize) -> Vec<u32> {
        let trains = |id: usize| if self.forward { id < block } else { id != block };
        (0..).zip(&self.ids).filter(|&(_, &id)| trains(id as usize)).map(|(row, _)| row).collect()
    }
}

/// How many values there are among ids that count from 0 with no gaps.
fn distinct(ids: &[u32]) -> usize {
    ids.iter().max().map_or(0, |&last| last as usize + 1)
}

/// The number of folds, where the data allows at most `most` for the stated `reason`.
fn fold_count(asked: Option<usize>, most: usize, reason: impl Fn() -> String) -> Result<usize> {
    match asked {
        _ if most < 2 => {
            let detail = format!("cross-validation needs 2 folds or more, but {}", reason());
            Err(Error::option("folds", detail))
        }
        None => Ok(most.min(DEFAULT_FOLDS)),
        Some(count) if (2..=most).contains(&count) => Ok(count),
        Some(count) => {
            let detail = format!("folds is {count} but must be from 2 to {most}: {}", reason());
            Err(Error::option("folds", detail))
        }
    }
}

/// Equal blocks of consecutive rows. The first takes the remainder, as the first fit needs it most.
fn forward(rows: usize, count: Option<usize>) -> Result<Vec<u32>> {
    let reason =
        || format!("forward folds need a row more than their number, and there are {rows}");
    let count = fold_count(count, rows.saturating_sub(1), reason)?;
    let size = rows / (count + 1);
    Ok((0..rows).map(|row| count.saturating_sub((rows - 1 - row) / size) as u32).collect())
}

/// The rows of positive weight in a group or a fold.
#[derive(Clone, Copy, Default)]
struct Load {
    rows: u32,
    /// Those of the rarer binomial class.
    rare: u32,
}

/// Deals the groups, in random order, each to the fold that has least so far. Without `groups`, a
/// row is a group.
fn shuffled(
    data: &Dataset,
    family: Family,
    count: Option<usize>,
    seed: u64,
    groups: Option<&[u32]>,
) -> Result<Vec<u32>> {
    let group_of = |row: usize| groups.map_or(row, |groups| groups[row] as usize);
    let weighted =
        || (0..data.rows()).filter(|&row| data.weights.as_ref().is_none_or(|all| all[row] > 0.0));
    let positive = |row: usize| data.y[row] > 0.5;
    let rare_class = (family == Family::Binomial)
        .then(|| 2 * weighted().filter(|&row| positive(row)).count() <= weighted().count());
    let mut loads = vec![Load::default(); groups.map_or(data.rows(), distinct)];
    for row in weighted() {
        loads[group_of(row)].rows += 1;
        loads[group_of(row)].rare += u32::from(rare_class == Some(positive(row)));
    }

    let mut order: Vec<u32> = (0..).zip(&loads).filter(|g| g.1.rows > 0).map(|g| g.0).collect();
    let count = fold_count(count, order.len(), || {
        let unit = if groups.is_some() { "groups" } else { "rows" };
        let weight = if order.len() < loads.len() { " with a sample weight above 0" } else { "" };
        format!("the number of {unit}{weight} is {}", order.len())
    })?;
    shuffle(&mut order, seed);

    // Groups without weight change no score, so any fold will do for them.
    let mut fold_of: Vec<u32> = (0..count as u32).cycle().take(loads.len()).collect();
    let mut folds: Vec<_> = (0..count as u32).map(|fold| Reverse((0, 0, fold))).collect();
    // The rarer class is spread first; the other groups then even out the sizes.
    for has_rare in [true, false] {
        let mut emptiest = BinaryHeap::from(folds);
        for &group in &order {
            let load = loads[group as usize];
            if (load.rare > 0) == has_rare {
                let mut top = emptiest.peek_mut().expect("there are folds");
                let Reverse((rare, rows, fold)) = *top;
                *top = Reverse((rare + load.rare, rows + load.rows, fold));
                fold_of[group as usize] = fold;
            }
        }
        folds = emptiest.into_iter().map(|Reverse((_, rows, id))| Reverse((0, rows, id))).collect();
    }
    Ok((0..data.rows()).map(|row| fold_of[group_of(row)]).collect())
}

/// A Fisher–Yates shuffle driven by SplitMix64. It is written out because a seed must give the same
/// folds in every release, which random number libraries do not promise.
fn shuffle(items: &mut [u32], seed: u64) {
    let mut state = seed;
    for last in (1..items.len()).rev() {
        state = state.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mut bits = (state ^ (state >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        bits = (bits ^ (bits >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        bits ^= bits >> 31;
        items.swap(last, ((u128::from(bits) * (last as u128 + 1)) >> 64) as usize);
    }
}
