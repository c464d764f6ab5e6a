//! The Newton step on a face, which is the set of coordinates free to move, by the cheapest means.

use super::active_set::Task;
use super::cholesky::Cholesky;
use super::dual::Dual;
use crate::Result;
use crate::data::gram::PRODUCT_SPEEDUP;
use crate::data::kernels::{add_scaled, dot};
use crate::data::normal::Normal;

/// The largest faces, and the most rows, that are factorised when iterating is an option.
const LARGEST_FACE: usize = 6000;
const MOST_ROWS: usize = 2500;
/// How many iterations a face is assumed to need, until one has needed more.
const USUAL_ITERATIONS: usize = 25;

/// How many more a solve takes with a factor whose L2 weights are stale.
const STALE_ITERATIONS: usize = 6;

/// What is kept from one step to the next.
#[derive(Default)]
pub struct FaceSolver {
    cholesky: Cholesky,
    dual: Dual,
    /// Iterations spent because the factor's L2 weights are those of an earlier lambda.
    stale_iterations: usize,
    /// How many iterations the recent steps without a factor took.
    recent_iterations: usize,
    /// The cost of all the iterations of this minimisation, or of the last one that needed any.
    iterated: usize,
    /// Whether the last step was found by iterating.
    is_iterating: bool,
    /// How many steps have stalled. Each stall moves on to a surer method.
    pub stalls: usize,
}

/// A step, and the coordinates that it is for.
pub struct Step {
    pub face: Vec<usize>,
    pub direction: Vec<f64>,
    /// Whether solving again on a slightly smaller face costs less than moving.
    pub is_cheap: bool,
}

impl FaceSolver {
    /// Drops what depends on the Hessian's row weights or on the numbering of its coordinates.
    pub fn forget_hessian(&mut self) {
        self.cholesky.truncate(0);
        self.stale_iterations = 0;
    }

    /// Begins a minimisation.
    pub fn begin(&mut self) {
        self.stalls = 0;
        if self.is_iterating {
            self.iterated = 0;
        }
    }

    pub fn note_stall(&mut self) {
        self.stalls += 1;
        self.cholesky.relax_damping();
    }

    /// Solves `(H + L2)·step = descent` on `face`, until each residual is within `slack` times its
    /// coordinate's unit.
    pub fn solve(
        &mut self,
        task: &Task,
        face: Vec<usize>,
        descent: &[f64],
        slack: f64,
    ) -> Result<Step> {
        let Some(pass) = task.hessian.pass_cost(&face) else {
            return self.by_cholesky(task, &face, descent, slack);
        };
        self.is_iterating = false;
        // A nearly singular face takes many steps, so a factor is bought once they have cost as much.
        let iterating = if self.stalls > 0 {
            usize::MAX
        } else {
            (2 * pass * self.recent_iterations.max(USUAL_ITERATIONS)).max(self.iterated)
        };
        let factorizing = |size: usize| size.pow(3) / (3 * PRODUCT_SPEEDUP);
        if let Some(data) = task.hessian.implicit() {
            let rows = data.design.rows();
            let is_wide =
                4 * face.len() > 5 * rows && (self.stalls < 2 || face.len() > LARGEST_FACE);
            if is_wide && rows <= MOST_ROWS && factorizing(rows) <= iterating {
                if let Some(direction) =
                    self.dual.solve(task, data, &face, &gather(descent, &face))?
                {
                    return Ok(Step { face, direction, is_cheap: false });
                }
                self.stalls += 1;
            }
        }
        // A factor is updated, not made anew, for most steps.
        if face.len() <= LARGEST_FACE
            && factorizing(face.len()) / 2 + 4 * face.len().pow(2) <= iterating
        {
            return self.by_cholesky(task, &face, descent, slack);
        }
        let (step, iterations) = self.by_iteration(task, face, descent, slack)?;
        self.recent_iterations = iterations.max(self.recent_iterations * 7 / 8);
        (self.iterated, self.is_iterating) = (self.iterated + 2 * pass * iterations, true);
        Ok(step)
    }

    /// An old factor differs from the wanted one only by a diagonal, so it makes a preconditioner
    /// that needs no product with H. It is renewed once its iterations have cost as much.
    fn by_cholesky(
        &mut self,
        task: &Task,
        face: &[usize],
        descent: &[f64],
        slack: f64,
    ) -> Result<Step> {
        let patience = face.len() / (3 * PRODUCT_SPEEDUP);
        let drifted = |(&at, &shift): (&usize, &f64)| {
            !(shift / 4.0..=shift * 4.0).contains(&task.terms[at].l2)
        };
        let is_stale = |(&at, &shift): (&usize, &f64)| task.terms[at].l2 != shift;
        let mut shifts = self.cholesky.order.iter().zip(&self.cholesky.shifts);
        if self.stale_iterations + STALE_ITERATIONS >= 2 * patience && shifts.clone().any(is_stale)
            || shifts.any(drifted)
        {
            self.forget_hessian();
        }
        self.cholesky.cover(task, face)?;
        let (cholesky, face) = (&self.cholesky, self.cholesky.order.clone());
        let mut direction = gather(descent, &face);
        if !face.iter().zip(&cholesky.shifts).any(is_stale) {
            cholesky.solve(&mut direction);
        } else {
            let drift: Vec<f64> = face
                .iter()
                .zip(&cholesky.shifts)
                .map(|(&at, shift)| task.terms[at].l2 - shift)
                .collect();
            let apply = |vector: &[f64], factored: &[f64]| {
                Ok((0..vector.len()).map(|i| factored[i] + drift[i] * vector[i]).collect())
            };
            let iterations = conjugate_gradients(
                task,
                &face,
                &mut direction,
                slack,
                100,
                |vector| cholesky.solve(vector),
                apply,
            )?;
            self.stale_iterations += iterations - 1;
        }
        Ok(Step { face, direction, is_cheap: true })
    }

    /// Also returns the number of iterations.
    fn by_iteration(
        &self,
        task: &Task,
        face: Vec<usize>,
        descent: &[f64],
        slack: f64,
    ) -> Result<(Step, usize)> {
        let normal = task
            .hessian
            .implicit()
            .map(|data| Normal::new(data.design, &data.columns_of(&face), &data.row_weights))
            .transpose()?;
        let diagonal = gather(task.hessian.diagonal(), &face);
        // The damping bounds the step on a singular face.
        let shifts: Vec<f64> = face
            .iter()
            .zip(&diagonal)
            .map(|(&at, entry)| task.terms[at].l2 + 1e-10 * entry)
            .collect();
        let inverse: Vec<f64> = diagonal
            .iter()
            .zip(&shifts)
            .map(|(entry, shift)| (entry + shift).max(1e-200).recip())
            .collect();
        let precondition = |vector: &mut [f64]| {
            vector.iter_mut().zip(&inverse).for_each(|(entry, inverse)| *entry *= inverse)
        };
        let apply = |vector: &[f64], _: &[f64]| {
            let mut products = if let Some(normal) = &normal {
                normal.apply(vector)?
            } else {
                let entries: Vec<_> = face.iter().copied().zip(vector.iter().copied()).collect();
                task.hessian.products(&face, &task.hessian.image(&entries)?)?
            };
            (0..vector.len()).for_each(|index| products[index] += shifts[index] * vector[index]);
            Ok(products)
        };
        let mut direction = gather(descent, &face);
        let most = 2 * self.recent_iterations.clamp(USUAL_ITERATIONS, 2000);
        let iterations =
            conjugate_gradients(task, &face, &mut direction, slack, most, precondition, apply)?;
        Ok((Step { face, direction, is_cheap: false }, iterations))
    }
}

fn gather(values: &[f64], face: &[usize]) -> Vec<f64> {
    face.iter().map(|&coordinate| values[coordinate]).collect()
}

/// Solves `A·x = vector` in place, and returns the number of iterations. `precondition` solves
/// `P·x = vector`, and `apply` is given `x` and `P·x` and returns `A·x`.
fn conjugate_gradients(
    task: &Task,
    face: &[usize],
    vector: &mut [f64],
    slack: f64,
    most: usize,
    precondition: impl Fn(&mut [f64]),
    apply: impl Fn(&[f64], &[f64]) -> Result<Vec<f64>>,
) -> Result<usize> {
    let allowed: Vec<f64> = face.iter().map(|&coordinate| slack * task.units[coordinate]).collect();
    let (mut residual, mut preconditioned) = (vector.to_vec(), vector.to_vec());
    vector.fill(0.0);
    let (mut direction, mut conditioned, mut last_square) =
        (vector.to_vec(), vector.to_vec(), f64::INFINITY);
    for iteration in 1..=most {
        task.budget.check()?;
        preconditioned.copy_from_slice(&residual);
        precondition(&mut preconditioned);
        let square = dot(&residual, &preconditioned);
        let memory = square / std::mem::replace(&mut last_square, square);
        direction
            .iter_mut()
            .zip(&preconditioned)
            .for_each(|(entry, new)| *entry = new + memory * *entry);
        conditioned
            .iter_mut()
            .zip(&residual)
            .for_each(|(entry, new)| *entry = new + memory * *entry);
        let applied = apply(&direction, &conditioned)?;
        let length = square / dot(&direction, &applied);
        if !(length.is_finite() && length > 0.0) {
            return Ok(iteration);
        }
        add_scaled(vector, length, &direction);
        add_scaled(&mut residual, -length, &applied);
        if residual.iter().zip(&allowed).all(|(residual, allowed)| residual.abs() <= *allowed) {
            return Ok(iteration);
        }
    }
    Ok(most)
}
