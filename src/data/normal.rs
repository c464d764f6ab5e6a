//! Xᵀ·W·X on a few columns, laid out to be applied many times.

use std::ops::Range;

use super::design::{Design, pieces, task_count};
use super::kernels::{self, Shifted};
use super::matrix::Column;
use super::tiles;
use crate::budget::Reservation;
use crate::{Budget, Result};

/// How many runs of entries are walked side by side, so that a sum need not wait for itself.
const STREAMS: usize = 4;

/// The rows are cut into bands, each of which one core takes through both halves of the product.
pub struct Normal<'a> {
    bands: Vec<Band<'a>>,
    budget: &'a Budget,
    _memory: Reservation,
}

struct Band<'a> {
    weights: &'a [f64],
    dense: Vec<(usize, Shifted<'a>)>,
    /// One flat list, because a loop for each short column ends in a mispredicted branch.
    sparse: Vec<Entry>,
}

#[derive(Clone, Copy, Default)]
struct Entry {
    row: u32,
    place: u32,
    value: f64,
}

impl<'a> Normal<'a> {
    pub fn new(design: &'a Design, columns: &[usize], weights: &'a [f64]) -> Result<Self> {
        let (cost, budget) = (design.cost(columns), design.budget);
        let count = task_count(4 * cost, cost / (32 * columns.len().max(1)));
        let sparse_entries: usize =
            (columns.iter())
                .map(|&column| {
                    if let Column::Sparse(rows, _) = design.column(column) { rows.len() } else { 0 }
                })
                .sum();
        let memory = budget.reserve_floats(4, sparse_entries + count * columns.len())?;
        let band = |rows: Range<usize>| {
            let (mut dense, mut sparse) =
                (Vec::new(), Vec::with_capacity(sparse_entries * 9 / (8 * count)));
            for (place, &column) in columns.iter().enumerate() {
                match design.column(column).within(&rows, design.rows()) {
                    Column::Dense(values) => dense.push((place, design.shifted(column, values))),
                    Column::Sparse(stored, values) => {
                        sparse.extend(stored.iter().zip(values).map(|(&row, &value)| Entry {
                            row: row - rows.start as u32,
                            place: place as u32,
                            value,
                        }))
                    }
                }
            }
            sparse.resize(sparse.len().next_multiple_of(STREAMS), Entry::default());
            Ok(Band { weights: &weights[rows], dense, sparse })
        };
        let bands = budget.map(pieces(0..design.rows(), design.rows().div_ceil(count)), band)?;
        Ok(Self { bands, budget, _memory: memory })
    }

    pub fn apply(&self, vector: &[f64]) -> Result<Vec<f64>> {
        let mut parts = self.budget.map(self.bands.iter(), |band| Ok(band.apply(vector)))?;
        let mut products = parts.swap_remove(0);
        parts.iter().for_each(|part| kernels::add_scaled(&mut products, 1.0, part));
        Ok(products)
    }
}

impl Band<'_> {
    fn apply(&self, vector: &[f64]) -> Vec<f64> {
        let (mut image, mut products) = (vec![0.0; self.weights.len()], vec![0.0; vector.len()]);
        kernels::add_columns(
            &mut image,
            self.dense.iter().map(|&(place, column)| (column, vector[place])),
        );
        self.for_each_entry(|row, place, value| image[row] += value * vector[place]);
        image.iter_mut().zip(self.weights).for_each(|(entry, weight)| *entry *= weight);
        self.for_each_entry(|row, place, value| products[place] += value * image[row]);
        let dense: Vec<Shifted> = self.dense.iter().map(|entry| entry.1).collect();
        tiles::cross(&dense, &[&image], |_, first, found| {
            self.dense[first..].iter().zip(found).for_each(|(entry, sum)| products[entry.0] += sum);
        });
        products
    }

    #[inline(always)]
    fn for_each_entry(&self, mut visit: impl FnMut(usize, usize, f64)) {
        let length = self.sparse.len() / STREAMS;
        let streams: [_; STREAMS] =
            std::array::from_fn(|stream| &self.sparse[stream * length..][..length]);
        for index in 0..length {
            for stream in streams {
                visit(
                    stream[index].row as usize,
                    stream[index].place as usize,
                    stream[index].value,
                );
            }
        }
    }
}
