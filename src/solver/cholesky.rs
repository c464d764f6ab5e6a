//! A Cholesky factor that follows the face as coordinates join and leave.

use faer::linalg::triangular_solve::solve_lower_triangular_in_place;
use faer::reborrow::{Reborrow, ReborrowMut};
use faer::{Mat, MatMut, Par};

use super::active_set::Task;
use super::square::Square;
use super::triangle::{factorize, substitute};
use crate::data::design::task_count;
use crate::data::gram::{PRODUCT_SPEEDUP, add_lower_product};
use crate::data::kernels::vectorized;
use crate::{Budget, Code, Error, Result};

/// How many coordinates are appended between checks of the budget.
const SLAB: usize = 192;
/// A pivot this far below its diagonal entry is rounding error: the face is singular.
const SINGULAR: f64 = 1e-13;
/// The damping that a singular face first gets, and the least that it ever gets.
const DAMPING: f64 = 1e-12;
const LEAST_DAMPING: f64 = 1e-15;

/// The lower factor of the Hessian on some coordinates, plus a diagonal.
#[derive(Default)]
pub struct Cholesky {
    lower: Square,
    /// The coordinates, in the factor's order.
    pub order: Vec<usize>,
    /// The L2 weight that each had when it joined.
    pub shifts: Vec<f64>,
    /// The share of the diagonal that is added to it. On a singular face, steps then run far along
    /// the null space to the first corner, which is the way off that face.
    damping: f64,
    /// The least sound pivot of each coordinate that is being appended.
    pivot_floors: Vec<f64>,
}

impl Cholesky {
    pub fn truncate(&mut self, size: usize) {
        self.lower.truncate(size);
        self.order.truncate(size);
        self.shifts.truncate(size);
    }

    /// Lets steps reach further along directions of very little curvature.
    pub fn relax_damping(&mut self) {
        if self.damping > LEAST_DAMPING {
            self.damping /= 10.0;
        }
        self.truncate(0);
    }

    /// Makes this the factor of the coordinates in `face`, in an order of its own.
    pub fn cover(&mut self, task: &Task, face: &[usize]) -> Result<()> {
        if self.order.is_empty() {
            return self.extend(task, face);
        }
        let mut wanted = vec![false; task.terms.len()];
        face.iter().for_each(|&coordinate| wanted[coordinate] = true);
        let leaving: Vec<usize> =
            (0..self.order.len()).filter(|&index| !wanted[self.order[index]]).collect();
        let mut joining = Vec::new();
        if let Some(&first) = leaving.first() {
            // Rotations run at the speed of memory, and factorising again at that of arithmetic.
            let size = self.order.len();
            let rotating: usize = leaving.iter().map(|index| (size - index).pow(2)).sum();
            if rotating > (size.pow(3) - first.pow(3)) / 4 {
                joining.extend(
                    self.order[first..]
                        .iter()
                        .filter(|&&coordinate| std::mem::take(&mut wanted[coordinate])),
                );
                self.truncate(first);
            } else {
                self.remove(&leaving, task.budget)?;
            }
        }
        self.order.iter().for_each(|&coordinate| wanted[coordinate] = false);
        joining.extend(face.iter().filter(|&&coordinate| wanted[coordinate]));
        if joining.is_empty() {
            Ok(())
        } else {
            self.extend(task, &[&self.order[..], &joining].concat())
        }
    }

    /// Appends the rest of `order`, with as much damping as that takes.
    fn extend(&mut self, task: &Task, order: &[usize]) -> Result<()> {
        while self.order.len() < order.len() {
            if order.len() > SLAB {
                task.budget.check()?;
            }
            if !self.append(
                task,
                &order[..order.len().min(self.order.len() + SLAB)],
                order.len(),
            )? {
                self.damping = if self.damping == 0.0 { DAMPING } else { 30.0 * self.damping };
                self.truncate(0);
                if self.damping > 1.0 {
                    self.damping = 0.0;
                    return Err(Error::new(
                        Code::NotCertified,
                        "the Hessian is not positive semidefinite",
                    ));
                }
            }
        }
        Ok(())
    }

    /// Extends the factor to `order`, on the way to `size`. Returns whether the pivots were sound.
    fn append(&mut self, task: &Task, order: &[usize], size: usize) -> Result<bool> {
        let old = self.order.len();
        self.lower.resize(size, task.terms.len() + SLAB, task.budget)?;
        self.lower.truncate(order.len());

        let mut block = (old > 0).then(|| task.hessian.block(order, old)).transpose()?;
        if block.is_none() {
            task.hessian.write_lower(order, &mut self.lower)?;
        }
        self.pivot_floors.clear();
        for (index, &coordinate) in order.iter().enumerate().skip(old) {
            let entry = match &mut block {
                Some(block) => &mut block[(index, index - old)],
                None => &mut self.lower.column_mut(index)[index],
            };
            let shift = task.terms[coordinate].l2;
            *entry = ((*entry + shift) * (1.0 + self.damping)).max(1e-200);
            self.pivot_floors
                .push(*entry * if self.damping == 0.0 { SINGULAR } else { 0.1 * self.damping });
            self.order.push(coordinate);
            self.shifts.push(shift);
        }
        if let Some(block) = block {
            self.append_border(block, task.budget)?;
        }
        let is_definite = factorize(&mut self.lower, old);
        let is_sound = |(at, floor): (usize, &f64)| self.lower.column(at)[at].powi(2) >= *floor;
        Ok(is_definite && (old..).zip(&self.pivot_floors).all(is_sound))
    }

    /// Fills the new rows of the old columns, and leaves in the corner what is left to factorise.
    fn append_border(&mut self, mut block: Mat<f64>, budget: &Budget) -> Result<()> {
        let old = block.nrows() - block.ncols();
        let (mut border, corner) = block.as_mut().split_at_row_mut(old);
        let known = self.lower.view().get_mut(..old, ..old);
        let new = border.ncols();
        let tasks = task_count(old * old * new / PRODUCT_SPEEDUP, new / 24);
        let (known, parts) = (known.rb(), column_groups(border.rb_mut(), new.div_ceil(tasks)));
        budget.map(parts.into_iter(), |part| {
            solve_lower_triangular_in_place(known, part, Par::Seq);
            Ok(())
        })?;
        add_lower_product(corner, border.rb().transpose(), border.rb(), -1.0);
        self.lower.view().get_mut(old.., ..old).copy_from(border.rb().transpose());
        self.lower.set_corner(old, &block);
        Ok(())
    }

    /// Removes the coordinates at the ascending places `leaving`, in one pass. Givens rotations
    /// fold their columns into those after them.
    fn remove(&mut self, leaving: &[usize], budget: &Budget) -> Result<()> {
        let (size, stride) = (self.order.len(), self.lower.stride());
        let remaining = size - leaving.len();
        let _memory = budget.reserve_floats(leaving.len(), remaining)?;
        let (entries, mut spikes) = (self.lower.padded_columns(0..size), Vec::<Vec<f64>>::new());
        for column in 0..size {
            if column % SLAB == SLAB - 1 {
                budget.check()?;
            }
            let new = column - spikes.len();
            let (mut from, mut to) = (column * stride + column, new * stride + new);
            for end in
                leaving[spikes.len()..].iter().chain([&size]).map(|row| column * stride + row)
            {
                if from != to && from != end {
                    entries.copy_within(from..end, to);
                }
                (from, to) = (end + 1, to + (end - from));
            }
            let moved = &mut entries[new * stride..][..remaining];
            if leaving.get(spikes.len()) == Some(&column) {
                spikes.push(moved.to_vec());
            } else {
                spikes.iter_mut().for_each(|spike| rotate(&mut moved[new..], &mut spike[new..]));
            }
        }
        self.lower.truncate(remaining);
        for &index in leaving.iter().rev() {
            self.order.remove(index);
            self.shifts.remove(index);
        }
        Ok(())
    }

    pub fn solve(&self, vector: &mut [f64]) {
        substitute(&self.lower, vector);
    }
}

fn column_groups(mut matrix: MatMut<f64>, size: usize) -> Vec<MatMut<f64>> {
    let mut groups = Vec::new();
    while matrix.ncols() > size {
        let (group, rest) = matrix.split_at_col_mut(size);
        groups.push(group);
        matrix = rest;
    }
    groups.push(matrix);
    groups
}

/// Rotates two columns so that the spike's first entry becomes 0.
fn rotate(column: &mut [f64], spike: &mut [f64]) {
    let pivot = (column[0].powi(2) + spike[0].powi(2)).sqrt();
    let (cosine, sine) = (column[0] / pivot, spike[0] / pivot);
    vectorized(
        #[inline(always)]
        move || {
            for (entry, spike) in column.iter_mut().zip(spike) {
                (*entry, *spike) =
                    (cosine * *entry + sine * *spike, cosine * *spike - sine * *entry);
            }
        },
    );
}
