//! Every fold's training [`Moments`], from one reduction of each block.
//!
//! A training set is the merge of the blocks before and after the held-out one. Subtracting that
//! block from the whole would be shorter, but an outlier in it would wipe out the others' digits.

use std::borrow::Cow;

use crate::budget::Reservation;
use crate::data::{Dataset, Moments};
use crate::fit::Fit;
use crate::{Budget, Result};

/// Up to this many folds are prepared at once. More run in batches, to bound the memory.
const SMALLEST_BATCH: usize = 16;

/// Sums give a squared error as a difference of larger squares, which may be this many times it.
const MOST_CANCELLATION: f64 = 1e7;

/// The sums of each block.
enum Blocks<'a> {
    Kept(Cow<'a, [Moments]>),
    /// Reduced again at each use, to save memory.
    Rows(&'a Dataset, &'a [Vec<u32>]),
}

impl Blocks<'_> {
    fn len(&self) -> usize {
        match self {
            Self::Kept(blocks) => blocks.len(),
            Self::Rows(_, blocks) => blocks.len(),
        }
    }

    fn get(&self, block: usize, budget: &Budget) -> Result<Cow<'_, Moments>> {
        match self {
            Self::Kept(blocks) => Ok(Cow::Borrowed(&blocks[block])),
            Self::Rows(data, blocks) => {
                Moments::of_rows(data, &blocks[block], budget).map(Cow::Owned)
            }
        }
    }

    /// Merges a block into `sums`, where `None` stands for no rows.
    fn add(&self, block: usize, sums: &mut Option<Moments>, budget: &Budget) -> Result<()> {
        budget.check()?;
        merge(sums, self.get(block, budget)?);
        Ok(())
    }
}

fn merge(sums: &mut Option<Moments>, more: Cow<Moments>) {
    match sums {
        Some(sums) => sums.merge(&more),
        None => *sums = Some(more.into_owned()),
    }
}

/// The folds of a gaussian problem, without its rows. K folds take about 4K merges and, beyond one
/// batch, the memory of 2√K sums.
pub(super) struct Sums<'a> {
    /// All the blocks, merged.
    pub whole: Moments,
    blocks: Blocks<'a>,
    forward: bool,
    batch: usize,
    /// For each batch, the merge of all later blocks.
    after_batch: Vec<Option<Moments>>,
    _memory: Reservation,
}

impl<'a> Sums<'a> {
    /// Takes the sums of each fold, of which there is at least one.
    pub fn given(folds: &'a [Moments], budget: &Budget) -> Result<Self> {
        let memory = reserve(folds.len(), 0, folds[0].features(), budget)?;
        Self::new(Blocks::Kept(folds.into()), false, memory, budget)
    }

    /// Whether to keep the sums of `blocks` blocks. Those of many small ones outweigh their rows.
    pub fn are_worth_keeping(data: &Dataset, blocks: usize) -> bool {
        blocks <= SMALLEST_BATCH || blocks * (data.x.columns() + 1) <= data.rows()
    }

    /// Reduces each block of rows: once if `keep`, and else at each use.
    pub fn of(
        data: &'a Dataset,
        blocks: &'a [Vec<u32>],
        forward: bool,
        keep: bool,
        budget: &Budget,
    ) -> Result<Self> {
        let (count, features) = (blocks.len(), data.x.columns());
        let memory = reserve(count, if keep { count } else { 0 }, features, budget)?;
        let blocks = if keep {
            Blocks::Kept(Moments::of_row_sets(data, blocks, budget)?.into())
        } else {
            Blocks::Rows(data, blocks)
        };
        Self::new(blocks, forward, memory, budget)
    }

    fn new(
        blocks: Blocks<'a>,
        forward: bool,
        memory: Reservation,
        budget: &Budget,
    ) -> Result<Self> {
        let batch = batch_size(blocks.len());
        let mut after_batch = vec![None; blocks.len().div_ceil(batch)];
        let mut after = None;
        for block in (0..blocks.len()).rev() {
            if !forward && (block + 1) % batch == 0 {
                after_batch[block / batch].clone_from(&after);
            }
            blocks.add(block, &mut after, budget)?;
        }
        let whole = after.expect("there are blocks");
        Ok(Self { whole, blocks, forward, batch, after_batch, _memory: memory })
    }

    /// Whether the sums give the squared error of `fit` to about nine digits.
    pub fn resolve(&self, fit: &Fit) -> bool {
        let terms = fit.weights.iter().copied().chain([(self.whole.features(), 1.0)]);
        let size: f64 =
            terms.map(|(a, weight)| weight.abs() * self.whole.products(a)[a].sqrt()).sum();
        size * size <= MOST_CANCELLATION * self.whole.squared_error(&fit.weights, fit.intercept)
    }

    /// The sums of one block.
    pub fn block(&self, block: usize, budget: &Budget) -> Result<Cow<'_, Moments>> {
        self.blocks.get(block, budget)
    }

    /// Calls `task` with each fold's held-out block and training set, on spare cores.
    pub fn map<T: Send>(
        &self,
        budget: &Budget,
        task: impl Fn(usize, &Moments) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let mut results = Vec::with_capacity(self.blocks.len());
        let mut before = None;
        for (index, after_batch) in self.after_batch.iter().enumerate() {
            let blocks = index * self.batch..self.blocks.len().min((index + 1) * self.batch);
            let mut sets = vec![None; blocks.len()];
            if !self.forward {
                let mut after = after_batch.clone();
                for (block, set) in blocks.clone().zip(&mut sets).skip(1).rev() {
                    set.clone_from(&after);
                    self.blocks.add(block, &mut after, budget)?;
                }
                sets[0] = after;
            }
            let mut folds = Vec::with_capacity(sets.len());
            for (block, mut set) in blocks.zip(sets) {
                if let Some(before) = &before {
                    merge(&mut set, Cow::Borrowed(before));
                }
                folds.extend(set.map(|set| (block, set)));
                self.blocks.add(block, &mut before, budget)?;
            }
            results.extend(budget.map(folds.into_iter(), |(block, set)| task(block, &set))?);
        }
        Ok(results)
    }
}

fn batch_size(blocks: usize) -> usize {
    blocks.isqrt().max(SMALLEST_BATCH).min(blocks)
}

/// Room for the `kept` blocks, one batch of training sets, the merge after each batch, and the
/// whole, the running merge and a block in hand.
fn reserve(blocks: usize, kept: usize, features: usize, budget: &Budget) -> Result<Reservation> {
    let batch = batch_size(blocks);
    let sums = kept + batch + blocks / batch + 3;
    budget.reserve_floats(sums * (features + 1), features + 3)
}
