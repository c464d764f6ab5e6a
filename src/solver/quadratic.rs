//! The subproblem: a quadratic model of the loss on a working set of coordinates, which grows.

use std::borrow::Cow;

use super::active_set::{self, Task};
use super::clarabel::{self, Report};
use super::constraints::Constraints;
use super::face::FaceSolver;
use super::hessian::{Gram, Hessian, Implicit};
use super::working_set::WorkingSet;
use crate::Result;

use crate::data::design::Weights;
use crate::data::gram::PRODUCT_SPEEDUP;
use crate::data::kernels::{largest, vectorized};
use crate::penalty::{Penalty, Term};
use crate::problem::Problem;

/// Up to this many coordinates, the Hessian is always written out.
const SMALL: usize = 100;
/// Beyond that, it is written out while it is no larger than this many passes over its columns.
const WRITTEN_ROOM: usize = 4;
/// The least and the most that the limit on sweeps may be.
const FEWEST_SWEEPS: usize = 48;
const MOST_SWEEPS: usize = 400;
/// Closer than this to the optimum, Clarabel's own tolerance leaves it nothing to add.
const POLISHING_RANGE: f64 = 1e-3;

/// Weights on the working set, with what is known of the loss there.
#[derive(Clone)]
pub struct Iterate {
    pub lambda: f64,
    pub weights: Vec<f64>,
    pub gradient: Vec<f64>,
    pub multipliers: Vec<f64>,
    pub loss: f64,
    /// The rounding error in the gradient of a column of size 1.
    pub rounding: f64,
    /// Active-set rounds, or Clarabel's iterations if it is the solver.
    pub iterations: usize,
    pub report: Option<Report>,
}

enum Form<'a> {
    Written(Gram<'a>),
    Implicit(Implicit<'a>),
}

impl Form<'_> {
    fn hessian(&self) -> &dyn Hessian {
        match self {
            Self::Written(gram) => gram,
            Self::Implicit(implicit) => implicit,
        }
    }
}

/// A Hessian for one lambda alone, with its own factor.
pub struct Blend<'a> {
    gram: Gram<'a>,
    solver: FaceSolver,
}

pub struct Quadratic<'a> {
    problem: &'a Problem<'a>,
    pub penalty: &'a Penalty<'a>,
    /// Whether Clarabel proposes each answer, leaving the active-set method only to polish it.
    pub by_clarabel: bool,
    /// Whether there is just one lambda, whose few rounds would not repay a wide Hessian.
    pub is_brief: bool,
    /// Whether nothing is asked for but the optimum of the terms and the loss.
    is_plain: bool,
    /// Whether sweeps may take over from rounds on sparse columns.
    may_sweep: bool,
    pub set: WorkingSet,
    /// The model at which the loss has these curvatures.
    curved_at: Vec<(usize, f64)>,
    row_curvatures: Vec<f64>,
    form: Form<'a>,
    constraints: Option<Constraints>,
    solver: FaceSolver,
}

impl<'a> Quadratic<'a> {
    /// An empty working set, with the loss's curvature at `model`.
    pub fn new(
        problem: &'a Problem<'a>,
        penalty: &'a Penalty<'a>,
        by_clarabel: bool,
        model: &Weights,
    ) -> Result<Self> {
        if by_clarabel {
            let (rows, features) = (problem.row_count, problem.intercept());
            match problem.rows.as_ref().filter(|_| rows <= features) {
                Some(data) => clarabel::check_size(rows, features, data.design.entries())?,
                None => clarabel::check_size(features, features, 0)?,
            }
        }
        // Sweeps would not notice that an unpenalised feature has no optimum.
        let is_held = |term: &Term| term.is_penalised() || term.is_fixed();
        let has_optimum = problem.family().is_quadratic()
            || penalty.terms[..problem.intercept()].iter().all(is_held);
        let is_plain =
            !by_clarabel && penalty.constraints.is_empty() && problem.spec.max_iterations.is_none();
        Ok(Self {
            problem,
            penalty,
            by_clarabel,
            is_brief: false,
            is_plain,
            may_sweep: is_plain && has_optimum,
            set: WorkingSet::new(problem),
            curved_at: model.to_vec(),
            row_curvatures: problem.row_curvatures(model)?,
            form: Form::Written(Gram::new(problem.budget)),
            constraints: None,
            solver: FaceSolver::default(),
        })
    }

    pub fn hessian(&self) -> &dyn Hessian {
        self.form.hessian()
    }

    /// Adds coordinates to the working set, of which about `support` will be nonzero.
    pub fn admit(&mut self, newcomers: &[usize], support: usize) -> Result<()> {
        self.set.admit(self.problem, self.penalty, newcomers)?;
        if !self.penalty.constraints.is_empty() {
            self.constraints = Some(Constraints::new(
                self.penalty.constraints,
                |at| self.set.place(at),
                self.set.size(),
            ));
        }
        self.cover_set(support)
    }

    /// Brings the Hessian up to the working set, in the form that suits it.
    fn cover_set(&mut self, support: usize) -> Result<()> {
        let size = self.set.size();
        let data = self
            .problem
            .rows
            .as_ref()
            .filter(|_| !self.problem.has_moments())
            .map(|rows| &rows.design);
        let implicit = data.filter(|design| {
            let is_wide = 2 * support > 3 * design.rows()
                || (self.by_clarabel || self.is_brief) && size > design.rows();
            // Sparse columns turn to sweeps, which pay off sooner than other iterations do.
            let room = design.cost(&self.set.coordinates)
                * if self.may_sweep && design.are_sparse(&self.set.coordinates) {
                    1
                } else {
                    WRITTEN_ROOM
                };
            matches!(self.form, Form::Implicit(_))
                || size > SMALL && (is_wide || size * size > room)
        });
        match (implicit, &mut self.form) {
            (Some(_), Form::Implicit(implicit)) => implicit.extend(&self.set.coordinates),
            (Some(design), form) => {
                let mut implicit = Implicit::new(design, self.row_curvatures.clone());
                implicit.extend(&self.set.coordinates);
                *form = Form::Implicit(implicit);
            }
            (None, Form::Written(gram)) if gram.size() < size => {
                let _memory = self.problem.budget.reserve_floats(size, size - gram.size())?;
                let block = self.problem.hessian_block(
                    &self.set.coordinates,
                    gram.size(),
                    &self.row_curvatures,
                )?;
                gram.extend(&block, self.problem.columns.len())?;
            }
            (None, _) => {}
        }
        Ok(())
    }

    /// Takes the loss's curvature at `weights`.
    pub fn refresh(&mut self, weights: &[f64]) -> Result<()> {
        self.curved_at = self.set.model(weights);
        self.row_curvatures = self.problem.row_curvatures(&self.curved_at)?;
        self.solver.forget_hessian();
        match &mut self.form {
            Form::Written(gram) => gram.clear(),
            Form::Implicit(implicit) => {
                *implicit = Implicit::new(implicit.design, self.row_curvatures.clone())
            }
        }
        self.cover_set(0)
    }

    /// The weights at which the curvature was taken.
    pub fn curvature_weights(&self) -> Vec<f64> {
        self.set.weights(&self.curved_at)
    }

    /// Whether the Hessian is written out, and the subproblem plain enough for [`Self::blend`].
    pub fn can_blend(&self) -> bool {
        matches!(self.form, Form::Written(_)) && self.is_plain
    }

    /// How many sweeps at `lambda` cost about as much as a block's rounds, if they may be tried.
    pub fn most_sweeps(&self, lambda: f64) -> Option<usize> {
        let data = self.hessian().implicit().filter(|data| self.may_sweep && data.is_sparse())?;
        let size = self.set.size();
        let (rounds, sweep) = (24 * size * size, 2 * data.design.cost(&data.columns) + 100 * size);
        (lambda > 0.0 || self.problem.family().is_quadratic())
            .then(|| (rounds / sweep).clamp(FEWEST_SWEEPS, MOST_SWEEPS))
    }

    /// Chooses the Hessian's form again, for rounds alone. A lower lambda only slows sweeps further.
    pub fn give_up_sweeps(&mut self) -> Result<()> {
        (self.may_sweep, self.form) = (false, Form::Written(Gram::new(self.problem.budget)));
        self.cover_set(0)
    }

    /// A copy of the Hessian, moved some share of the way to an earlier one.
    pub fn blend(&self, earlier: Option<(&Blend<'a>, f64)>) -> Result<Blend<'a>> {
        let Form::Written(gram) = &self.form else { unreachable!("only a written Hessian blends") };
        let (other, share) = earlier.map_or((gram, 0.0), |(blend, share)| (&blend.gram, share));
        Ok(Blend { gram: gram.towards(other, share)?, solver: FaceSolver::default() })
    }

    /// About how many Newton steps cost as much as one [`Self::refresh`].
    pub fn refresh_cost(&self) -> usize {
        match self.form {
            Form::Written(_) => 1 + self.set.size() / (2 * PRODUCT_SPEEDUP),
            Form::Implicit(_) => 0,
        }
    }

    /// The largest distance of a coordinate from its optimality condition.
    pub fn violation(&self, iterate: &Iterate) -> f64 {
        let mut slopes = Cow::from(&iterate.gradient);
        if let Some(constraints) = &self.constraints {
            for (at, slope) in slopes.to_mut().iter_mut().enumerate() {
                *slope += constraints.force(at, &iterate.multipliers);
            }
        }
        let states = self.set.terms.iter().zip(&iterate.weights).zip(&*slopes).zip(&self.set.units);
        vectorized(
            #[inline(always)]
            || {
                largest(states.map(|(((term, &weight), &slope), unit)| {
                    term.scaled(iterate.lambda).descent(weight, slope).abs() / unit
                }))
            },
        )
    }

    /// The loss plus the penalty, or infinity where constraints do not hold.
    pub fn objective(&self, iterate: &Iterate) -> f64 {
        let penalty: f64 = self
            .set
            .terms
            .iter()
            .zip(&iterate.weights)
            .map(|(term, &weight)| term.value(weight))
            .sum();
        if self.is_feasible(iterate) {
            iterate.loss + iterate.lambda * penalty
        } else {
            f64::INFINITY
        }
    }

    fn is_feasible(&self, iterate: &Iterate) -> bool {
        self.constraints
            .as_ref()
            .is_none_or(|constraints| constraints.hold(&iterate.weights, 1e-11))
    }

    /// [`Self::minimize`] with another Hessian.
    pub fn minimize_on(
        &self,
        blend: &mut Blend,
        iterate: &mut Iterate,
        tolerance: f64,
    ) -> Result<()> {
        let terms = self.set.terms_at(iterate.lambda);
        let task = task(self.problem, &blend.gram, &terms, &self.set.units, iterate, tolerance);
        let Iterate { weights, gradient, iterations, .. } = iterate;
        *iterations += active_set::minimize(&task, &mut blend.solver, weights, gradient)?;
        Ok(())
    }

    /// Moves `iterate` to the model's optimum, and its gradient with it.
    pub fn minimize(&mut self, iterate: &mut Iterate, tolerance: f64) -> Result<()> {
        let terms = self.set.terms_at(iterate.lambda);
        let mut task =
            task(self.problem, self.form.hessian(), &terms, &self.set.units, iterate, tolerance);
        if self.by_clarabel && !terms.is_empty() {
            if iterate.report.is_none() || self.violation(iterate) > POLISHING_RANGE {
                let report = clarabel::propose(&task, self.constraints.as_ref(), iterate)?;
                iterate.iterations += report.iterations;
                iterate.report = Some(report);
            }
            task.most_rounds = if rounds_left(self.problem, iterate) > 0 { usize::MAX } else { 0 };
        }
        let rounds = match &mut self.constraints {
            Some(constraints) => constraints.minimize(&task, &mut self.solver, iterate),
            None => active_set::minimize(
                &task,
                &mut self.solver,
                &mut iterate.weights,
                &mut iterate.gradient,
            ),
        };
        if let Some(constraints) = self.constraints.as_ref().filter(|_| !self.is_feasible(iterate))
        {
            clarabel::check_feasible(&terms, constraints, self.problem.budget)?;
        }
        iterate.iterations += rounds? * usize::from(!self.by_clarabel);
        Ok(())
    }
}

fn rounds_left(problem: &Problem, iterate: &Iterate) -> usize {
    problem.spec.max_iterations.unwrap_or(usize::MAX).saturating_sub(iterate.iterations)
}

fn task<'t>(
    problem: &'t Problem,
    hessian: &'t dyn Hessian,
    terms: &'t [Term],
    units: &'t [f64],
    iterate: &Iterate,
    tolerance: f64,
) -> Task<'t> {
    Task {
        hessian,
        terms,
        lambda: iterate.lambda,
        units,
        tolerance,
        most_rounds: rounds_left(problem, iterate),
        rank: problem.row_count,
        budget: problem.budget,
    }
}
