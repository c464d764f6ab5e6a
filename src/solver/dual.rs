//! Newton steps through a matrix of rows by rows, for a face with more coordinates than rows.
//!
//! With D the L2 weights and Z = √W·X, `(ZᵀZ + D)⁻¹ = D⁻¹ − D⁻¹·Zᵀ·(I + Z·D⁻¹·Zᵀ)⁻¹·Z·D⁻¹`.

use super::active_set::Task;

use super::hessian::{Hessian, Implicit};
use super::square::Square;
use super::triangle::{factorize, substitute};
use crate::Result;
use crate::data::kernels::{LANES, add_scaled, vectorized};

/// The least L2 weight that a step assumes, as a share of the Hessian's diagonal. At the root of
/// the precision, the error of assuming it equals the error of dividing by it.
const LEAST_SHIFT: f64 = 1e-8;

#[derive(Default)]
pub struct Dual {
    /// X·D⁻¹·Xᵀ at a lambda of 1, over the coordinates in `factors`. It outlives lambda and W.
    kernel: Square,
    /// Each coordinate's entry of D⁻¹ in the kernel, or 0.
    factors: Vec<f64>,
    lower: Square,
}

impl Dual {
    /// The Newton step on `face`, or `None` if rounding spoilt the factorisation.
    pub fn solve(
        &mut self,
        task: &Task,
        data: &Implicit,
        face: &[usize],
        descent: &[f64],
    ) -> Result<Option<Vec<f64>>> {
        let floor = |coordinate: usize| (LEAST_SHIFT * data.diagonal()[coordinate]).max(1e-200);
        let shifts: Vec<f64> = face
            .iter()
            .map(|&coordinate| task.terms[coordinate].l2.max(floor(coordinate)))
            .collect();
        let roots: Vec<f64> = data.row_weights.iter().map(|weight| weight.sqrt()).collect();
        if !self.factorize(task, data, face, &shifts, &roots)? {
            *self = Self::default();
            return Ok(None);
        }
        let plain: Vec<_> = face
            .iter()
            .zip(descent)
            .zip(&shifts)
            .map(|((&at, rate), shift)| (at, rate / shift))
            .collect();
        let scale = |image: &mut [f64]| {
            image.iter_mut().zip(&roots).for_each(|(entry, root)| *entry *= root)
        };
        let mut image = data.image(&plain)?;
        scale(&mut image);
        substitute(&self.lower, &mut image);
        scale(&mut image);
        let explained = data.design.products(&data.columns_of(face), &image)?;
        Ok(Some(
            descent
                .iter()
                .zip(explained)
                .zip(shifts)
                .map(|((rate, explained), shift)| (rate - explained) / shift)
                .collect(),
        ))
    }

    fn factorize(
        &mut self,
        task: &Task,
        data: &Implicit,
        face: &[usize],
        shifts: &[f64],
        roots: &[f64],
    ) -> Result<bool> {
        let rows = roots.len();
        self.kernel.resize(rows, rows, task.budget)?;
        self.lower.resize(rows, rows, task.budget)?;
        self.factors.resize(task.terms.len(), 0.0);
        let (mut wanted, mut floored) = (vec![0.0; task.terms.len()], Vec::new());
        for (&coordinate, &shift) in face.iter().zip(shifts) {
            if shift == task.terms[coordinate].l2 {
                wanted[coordinate] = task.lambda / shift;
            } else {
                floored.push((coordinate, shift.recip()));
            }
        }
        let mut changes = Vec::new();
        for (coordinate, (factor, wanted)) in self.factors.iter_mut().zip(wanted).enumerate() {
            if (*factor == 0.0) != (wanted == 0.0) {
                changes.push((coordinate, wanted - *factor));
                *factor = wanted;
            }
        }
        data.design.add_outer_products(&data.by_column(&changes), self.kernel.view())?;

        let mut scale = if task.lambda > 0.0 { task.lambda.recip() } else { 0.0 };
        let mut kernel = &self.kernel;
        let mut with_floored = Square::default();
        if !floored.is_empty() {
            with_floored.resize(rows, rows, task.budget)?;
            (0..rows)
                .for_each(|at| add_scaled(with_floored.column_mut(at), scale, kernel.column(at)));
            data.design.add_outer_products(&data.by_column(&floored), with_floored.view())?;
            (kernel, scale) = (&with_floored, 1.0);
        }
        vectorized(
            #[inline(always)]
            || {
                for column in 0..rows {
                    let (entries, factor) = (self.lower.column_mut(column), scale * roots[column]);
                    let sources = kernel.column(column).iter().zip(roots);
                    for (entry, (kernel, root)) in
                        entries.iter_mut().zip(sources).skip(column / LANES * LANES)
                    {
                        *entry = kernel * root * factor;
                    }
                    entries[column] += 1.0;
                }
            },
        );
        Ok(factorize(&mut self.lower, 0))
    }
}
