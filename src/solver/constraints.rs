//! Linear constraints by the method of multipliers, on top of the active-set method.
//!
//! Each constraint gets a slack coordinate within its bounds, tied to its linear form by a stiff
//! spring. A round minimises the loss plus the springs, and their forces become the multipliers.
//! Each round gains about as many digits as the stiffness has, and a path starts warm.

use faer::Mat;

use super::active_set::{self, Task};
use super::face::FaceSolver;
use super::hessian::Hessian;
use super::quadratic::Iterate;
use crate::Result;
use crate::data::design::Weights;
use crate::penalty::Term;
use crate::spec::Constraint;

/// A spring's first stiffness, relative to the loss's curvature.
const STIFFNESS: f64 = 1e5;
/// How closely constraints are met, relative to the size of their terms.
const FEASIBILITY: f64 = 1e-13;
const MOST_ROUNDS: usize = 30;
/// Stiff springs slow iteration, so faces up to this size are factorised whatever it costs.
const LARGEST_FACE: usize = 3000;

/// The constraints, on the coordinates of a working set.
pub struct Constraints {
    /// For each coordinate and then each slack, the constraints that it is in, with its coefficient.
    pub members: Vec<Vec<(usize, f64)>>,
    /// Each constraint's bounds.
    pub bounds: Vec<Term>,
    /// The stiffness that the face solver's factor was made with.
    stiffness: Vec<f64>,
}

impl Constraints {
    /// `position` is each of the problem's coordinates' place in a working set of `size`.
    pub fn new(
        constraints: &[Constraint],
        position: impl Fn(usize) -> Option<usize>,
        size: usize,
    ) -> Self {
        let mut members = vec![Vec::new(); size + constraints.len()];
        for (index, constraint) in constraints.iter().enumerate() {
            for &(feature, coefficient) in &constraint.coefficients {
                position(feature).into_iter().for_each(|at| members[at].push((index, coefficient)));
            }
            members[size + index].push((index, -1.0));
        }
        Self {
            members,
            bounds: constraints
                .iter()
                .map(|constraint| Term::between(constraint.lower, constraint.upper))
                .collect(),
            stiffness: Vec::new(),
        }
    }

    /// Each linear form at `weights`, less its slack if they have those, and the size of its terms.
    fn forms(&self, weights: &[f64]) -> (Vec<f64>, Vec<f64>) {
        let (mut values, mut sizes) = (vec![0.0; self.bounds.len()], vec![0.0; self.bounds.len()]);
        for (members, weight) in self.members.iter().zip(weights) {
            for &(index, coefficient) in members {
                values[index] += coefficient * weight;
                sizes[index] += (coefficient * weight).abs();
            }
        }
        (values, sizes)
    }

    /// What the constraints add to one coordinate's gradient.
    pub fn force(&self, coordinate: usize, multipliers: &[f64]) -> f64 {
        self.members[coordinate]
            .iter()
            .map(|&(index, coefficient)| coefficient * multipliers[index])
            .sum()
    }

    /// Whether `weights` meet the constraints to within `tolerance`.
    pub fn hold(&self, weights: &[f64], tolerance: f64) -> bool {
        let (values, sizes) = self.forms(weights);
        (0..values.len()).all(|index| {
            (values[index] - self.bounds[index].clamp(values[index])).abs()
                <= tolerance * sizes[index]
        })
    }

    /// Minimises `task` under the constraints. Returns the number of active-set rounds.
    pub fn minimize(
        &mut self,
        task: &Task,
        solver: &mut FaceSolver,
        iterate: &mut Iterate,
    ) -> Result<usize> {
        let size = task.terms.len();
        let terms = [task.terms, &self.bounds].concat();
        let (mut stiffness, slack_units) = self.scales(task);
        let units = [task.units, &slack_units].concat();
        let (mut rounds, mut rounds_met, mut last_gaps) =
            (0, 0, vec![f64::INFINITY; self.bounds.len()]);
        for _ in 0..MOST_ROUNDS {
            if stiffness != self.stiffness {
                solver.forget_hessian();
                self.stiffness.clone_from(&stiffness);
            }
            let slacks = self.take_up_slack(iterate);
            let mut weights = [&iterate.weights[..], &slacks].concat();
            let pulled = |at: usize| {
                iterate.gradient.get(at).unwrap_or(&0.0) + self.force(at, &iterate.multipliers)
            };
            let mut gradient: Vec<f64> = (0..terms.len()).map(pulled).collect();
            let hessian = Sprung {
                loss: task.hessian,
                constraints: self,
                diagonal: [task.hessian.diagonal(), &stiffness].concat(),
            };
            let (most_rounds, rank) =
                (task.most_rounds - rounds, task.rank + 2 * self.bounds.len());
            let sprung = Task {
                hessian: &hessian,
                terms: &terms,
                units: &units,
                most_rounds,
                rank,
                ..*task
            };
            rounds += active_set::minimize(&sprung, solver, &mut weights, &mut gradient)?;
            self.snap_to_corners(task, &mut weights);
            task.hessian.move_to(&weights[..size], &mut iterate.weights, &mut iterate.gradient)?;

            let (gaps, sizes) = self.forms(&weights);
            let mut is_met = true;
            for (index, bounds) in self.bounds.iter().enumerate() {
                let (slack, pull, gap) =
                    (weights[size + index], gradient[size + index], gaps[index].abs());
                iterate.multipliers[index] = -(pull + bounds.descent(slack, pull));
                if gap > FEASIBILITY * sizes[index] {
                    is_met = false;
                    stiffness[index] *= if gap > 0.1 * last_gaps[index] { 100.0 } else { 1.0 };
                }
                last_gaps[index] = gap;
            }
            // Stiff springs magnify the rounding of a long move, which one more round removes.
            let is_balanced = (0..size).all(|at| {
                let slope = iterate.gradient[at] + self.force(at, &iterate.multipliers);
                task.terms[at].descent(iterate.weights[at], slope).abs()
                    <= 3.0 * task.tolerance * task.units[at]
            });
            rounds_met += usize::from(is_met);
            if is_met && (is_balanced || rounds_met > 2) || rounds == task.most_rounds {
                break;
            }
        }
        Ok(rounds)
    }

    /// The best slacks for `iterate`'s weights. Its multipliers become the springs' forces.
    fn take_up_slack(&self, iterate: &mut Iterate) -> Vec<f64> {
        let (values, sizes) = self.forms(&iterate.weights);
        let take_up = |(index, multiplier): (usize, &mut f64)| {
            let (bounds, stiffness) = (self.bounds[index], self.stiffness[index]);
            let reach = bounds.clamp(values[index] + *multiplier / stiffness);
            let held = if *multiplier > 0.0 { bounds.upper } else { bounds.lower };
            // A stretch that is only rounding error would add noise to the force.
            if *multiplier != 0.0
                && (values[index] - held).abs() <= 0.1 * FEASIBILITY * sizes[index]
            {
                return held;
            }
            *multiplier = if bounds.is_corner(reach) {
                *multiplier + stiffness * (values[index] - reach)
            } else {
                0.0
            };
            reach
        };
        iterate.multipliers.iter_mut().enumerate().map(take_up).collect()
    }

    /// Each spring's first stiffness, and the unit of its slack's violation.
    fn scales(&self, task: &Task) -> (Vec<f64>, Vec<f64>) {
        let (mut compliance, mut units) =
            (vec![0.0; self.bounds.len()], vec![1e200f64; self.bounds.len()]);
        for (at, &curvature) in task.hessian.diagonal().iter().enumerate() {
            for &(index, coefficient) in
                self.members[at].iter().filter(|_| !task.terms[at].is_fixed())
            {
                compliance[index] +=
                    coefficient * coefficient / if curvature > 0.0 { curvature } else { 1.0 };
                units[index] = units[index].min(task.units[at] / coefficient.abs());
            }
        }
        (
            compliance
                .iter()
                .map(|&compliance| if compliance > 0.0 { STIFFNESS / compliance } else { 1.0 })
                .collect(),
            units,
        )
    }

    /// A constraint that holds a weight at 0 or at a bound leaves it a rounding error away. This
    /// puts it there, if neither the loss nor any constraint can tell the difference.
    fn snap_to_corners(&self, task: &Task, weights: &mut [f64]) {
        let unfelt = |at: usize| {
            0.01 * task.tolerance * task.units[at]
                / (task.hessian.diagonal()[at] + task.terms[at].l2)
        };
        // A form held at 0 whose weights all vanish has no size to measure a rounding error by.
        let mut vanishes: Vec<bool> =
            weights[task.terms.len()..].iter().map(|&slack| slack == 0.0).collect();
        for (at, term) in task.terms.iter().enumerate() {
            if weights[at].abs() > unfelt(at) || term.clamp(0.0) != 0.0 {
                self.members[at].iter().for_each(|&(index, _)| vanishes[index] = false);
            }
        }
        let sizes = self.forms(weights).1;
        for (at, (weight, term)) in weights.iter_mut().zip(task.terms).enumerate() {
            let by_form = |&(index, coefficient): &(usize, f64)| match vanishes[index] {
                true => f64::INFINITY,
                false => 0.1 * FEASIBILITY * sizes[index] / coefficient.abs(),
            };
            let reach = self.members[at]
                .iter()
                .map(by_form)
                .reduce(f64::min)
                .unwrap_or(0.0)
                .min(unfelt(at));
            let corners = [term.clamp(0.0), term.lower, term.upper];
            *weight = corners
                .into_iter()
                .find(|corner| (corner - *weight).abs() <= reach)
                .unwrap_or(*weight);
        }
    }
}

/// The loss's Hessian plus the springs'. An image holds the springs' forces, then the loss's image.
struct Sprung<'a> {
    loss: &'a dyn Hessian,
    constraints: &'a Constraints,
    /// Without the springs' part in the loss's coordinates, which has a low rank.
    diagonal: Vec<f64>,
}

impl Sprung<'_> {
    fn in_loss(&self, coordinate: usize) -> bool {
        coordinate < self.loss.diagonal().len()
    }

    fn loss_coordinates(&self, coordinates: &[usize]) -> Vec<usize> {
        coordinates.iter().copied().filter(|&at| self.in_loss(at)).collect()
    }

    fn loss_part(&self, vector: &Weights) -> Vec<(usize, f64)> {
        vector.iter().copied().filter(|&(at, _)| self.in_loss(at)).collect()
    }

    fn add_forces(&self, vector: &Weights, forces: &mut [f64]) {
        for &(at, value) in vector {
            for &(index, coefficient) in &self.constraints.members[at] {
                forces[index] += self.constraints.stiffness[index] * coefficient * value;
            }
        }
    }

    fn springs(&self) -> usize {
        self.constraints.bounds.len()
    }
}

impl Hessian for Sprung<'_> {
    fn diagonal(&self) -> &[f64] {
        &self.diagonal
    }

    fn blank_image(&self) -> Vec<f64> {
        [vec![0.0; self.springs()], self.loss.blank_image()].concat()
    }

    fn add_image(&self, vector: &Weights, image: &mut [f64]) -> Result<()> {
        self.add_forces(vector, image);
        self.loss.add_image(&self.loss_part(vector), &mut image[self.springs()..])
    }

    fn product(&self, coordinate: usize, image: &[f64]) -> f64 {
        let loss = if self.in_loss(coordinate) {
            self.loss.product(coordinate, &image[self.springs()..])
        } else {
            0.0
        };
        loss + self.constraints.force(coordinate, image)
    }

    fn products(&self, coordinates: &[usize], image: &[f64]) -> Result<Vec<f64>> {
        let mut loss = self
            .loss
            .products(&self.loss_coordinates(coordinates), &image[self.springs()..])?
            .into_iter();
        let product = |&at: &usize| {
            self.constraints.force(at, image)
                + self.in_loss(at).then(|| loss.next()).flatten().unwrap_or(0.0)
        };
        Ok(coordinates.iter().map(product).collect())
    }

    fn energy(&self, vector: &Weights, image: &[f64]) -> f64 {
        let springs: f64 = image
            .iter()
            .zip(&self.constraints.stiffness)
            .map(|(force, stiffness)| force * force / stiffness)
            .sum();
        springs + self.loss.energy(&self.loss_part(vector), &image[self.springs()..])
    }

    fn block(&self, coordinates: &[usize], first_new: usize) -> Result<Mat<f64>> {
        let places: Vec<usize> =
            (0..coordinates.len()).filter(|&place| self.in_loss(coordinates[place])).collect();
        let first_new_in_loss = places.partition_point(|&place| place < first_new);
        let loss = self.loss.block(&self.loss_coordinates(coordinates), first_new_in_loss)?;
        let mut block = Mat::zeros(coordinates.len(), coordinates.len() - first_new);
        for (index, &new) in coordinates[first_new..].iter().enumerate() {
            let mut forces = vec![0.0; self.springs()];
            self.add_forces(&[(new, 1.0)], &mut forces);
            let entries = block.col_as_slice_mut(index).iter_mut().zip(coordinates);
            entries.for_each(|(entry, &at)| *entry = self.constraints.force(at, &forces));
        }
        for (index, &new) in places[first_new_in_loss..].iter().enumerate() {
            let entries = block.col_as_slice_mut(new - first_new);
            places
                .iter()
                .zip(loss.col_as_slice(index))
                .for_each(|(&place, entry)| entries[place] += entry);
        }
        Ok(block)
    }

    fn pass_cost(&self, coordinates: &[usize]) -> Option<usize> {
        (coordinates.len() > LARGEST_FACE)
            .then(|| self.loss.pass_cost(&self.loss_coordinates(coordinates)))
            .flatten()
    }
}
