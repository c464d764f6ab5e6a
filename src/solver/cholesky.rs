//! A Cholesky factor that follows the face as coordinates join and leave.

use std::ops::Range;

use faer::Par;
use faer::linalg::triangular_solve::solve_lower_triangular_in_place;
use faer::reborrow::{Reborrow, ReborrowMut};

use super::active_set::Task;
use super::square::{Square, factorize};
use crate::data::gram::add_lower_product;
use crate::data::kernels::{self, GROUP, SHORT, vectorized};
use crate::{Code, Error, Result};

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
            let rotating: usize = leaving.iter().map(|index| size * (size - index)).sum();
            if rotating > (size.pow(3) - first.pow(3)) / 16 {
                joining.extend(
                    self.order[first..]
                        .iter()
                        .filter(|&&coordinate| std::mem::take(&mut wanted[coordinate])),
                );
                self.truncate(first);
            } else {
                for &index in leaving.iter().rev() {
                    task.budget.check()?;
                    self.remove(index);
                }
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
        let (old, new) = (self.order.len(), order.len() - self.order.len());
        self.lower.resize(size, task.terms.len() + SLAB, task.budget)?;
        self.lower.truncate(order.len());

        let mut block = task.hessian.block(order, old)?;
        let (mut border, mut corner) = block.as_mut().split_at_row_mut(old);

        self.pivot_floors.clear();
        for (index, &coordinate) in order[old..].iter().enumerate() {
            let (shift, entry) = (task.terms[coordinate].l2, &mut corner[(index, index)]);
            *entry = ((*entry + shift) * (1.0 + self.damping)).max(1e-200);
            self.pivot_floors
                .push(*entry * if self.damping == 0.0 { SINGULAR } else { 0.1 * self.damping });
            self.order.push(coordinate);
            self.shifts.push(shift);
        }
        let (known, _, mut new_rows, mut new_corner) = self.lower.view().split_at_mut(old, old);
        if old > 0 {
            solve_lower_triangular_in_place(known.rb(), border.rb_mut(), Par::Seq);
            add_lower_product(corner.rb_mut(), border.rb().transpose(), border.rb(), -1.0);
            new_rows.copy_from(border.rb().transpose());
        }
        new_corner.copy_from(corner.rb());
        Ok(factorize(new_corner.rb_mut())
            && (0..new).all(|index| new_corner[(index, index)].powi(2) >= self.pivot_floors[index]))
    }

    /// Removes a coordinate. Givens rotations fold its column into those after it.
    fn remove(&mut self, index: usize) {
        let size = self.order.len();
        let mut spike = self.lower.column(index).to_vec();
        for column in 0..index {
            self.lower.column_mut(column).copy_within(index + 1.., index);
        }
        vectorized(
            #[inline(always)]
            || {
                for column in index + 1..size {
                    let (moved, source) = self.lower.column_pair(column - 1);
                    let pivot = (source[column].powi(2) + spike[column].powi(2)).sqrt();
                    let (cosine, sine) = (source[column] / pivot, spike[column] / pivot);
                    for ((moved, source), spike) in moved[column - 1..]
                        .iter_mut()
                        .zip(&source[column..])
                        .zip(&mut spike[column..])
                    {
                        (*moved, *spike) =
                            (cosine * source + sine * *spike, cosine * *spike - sine * source);
                    }
                }
            },
        );
        self.lower.truncate(size - 1);
        self.order.remove(index);
        self.shifts.remove(index);
    }

    pub fn solve(&self, vector: &mut [f64]) {
        substitute(&self.lower, vector);
    }
}

/// Solves `L·Lᵀ·x = vector` in place. Columns are read a group at a time, but for the last few,
/// which are too short for that. A reciprocal is found while the sum before it is still pending.
pub fn substitute(lower: &Square, vector: &mut [f64]) {
    let size = vector.len();
    let grouped = size.saturating_sub(SHORT).next_multiple_of(GROUP);
    let groups = (0..grouped).step_by(GROUP).map(|start| start..start + GROUP);
    let forward = |columns: Range<usize>, vector: &mut [f64]| {
        for column in columns.clone() {
            let entries = &lower.column(column)[column..columns.end];
            let (solved, rest) = vector[column..].split_first_mut().expect("it is within the size");
            *solved *= entries[0].recip();
            rest.iter_mut().zip(&entries[1..]).for_each(|(sum, entry)| *sum -= entry * *solved);
        }
    };
    let backward = |columns: Range<usize>, vector: &mut [f64]| {
        for column in columns.clone().rev() {
            let entries = &lower.column(column)[column..columns.end];
            let known = entries.iter().zip(&vector[column..columns.end]).skip(1).rev();
            vector[column] = known
                .fold(vector[column], |sum, (entry, solved)| sum - entry * solved)
                * entries[0].recip();
        }
    };
    for group in groups.clone() {
        forward(group.clone(), vector);
        let (head, tail) = vector.split_at_mut(group.end);
        kernels::add_columns(
            tail,
            group.clone().map(|column| (lower.column(column)[group.end..].into(), -head[column])),
        );
    }
    forward(grouped..size, vector);
    backward(grouped..size, vector);
    for group in groups.rev() {
        let below = |index: usize| lower.column(group.start + index)[group.end..].into();
        let known = kernels::dot_group(std::array::from_fn(below), &vector[group.end..]);
        vector[group.clone()].iter_mut().zip(known).for_each(|(sum, known)| *sum -= known);
        backward(group, vector);
    }
}
