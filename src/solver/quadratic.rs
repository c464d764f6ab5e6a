//! The subproblem: a quadratic model of the loss on a working set of coordinates, which grows.

use super::active_set::{self, Task};
use super::clarabel::{self, Report};
use super::constraints::Constraints;
use super::face::FaceSolver;
use super::hessian::{Gram, Hessian, Implicit};
use crate::Result;
use crate::budget::Reservation;
use crate::data::design::Weights;
use crate::data::gram::PRODUCT_SPEEDUP;
use crate::penalty::{Penalty, Term};
use crate::problem::Problem;

/// Up to this many coordinates, the Hessian is always written out.
const SMALL: usize = 100;
/// How many numbers the iterates and the steps keep for each coordinate of the working set.
const FLOATS_PER_MEMBER: usize = 48;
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

pub struct Quadratic<'a> {
    problem: &'a Problem<'a>,
    pub penalty: &'a Penalty<'a>,
    /// Whether Clarabel proposes each answer, leaving the active-set method only to polish it.
    pub by_clarabel: bool,
    /// Whether there is just one lambda, whose few rounds would not repay a wide Hessian.
    pub is_brief: bool,
    /// The working set, in the order of admission.
    pub coordinates: Vec<usize>,
    /// Each of the problem's coordinates' place in the working set.
    places: Vec<Option<u32>>,
    /// The working set's terms at a lambda of 1.
    terms: Vec<Term>,
    units: Vec<f64>,
    row_curvatures: Vec<f64>,
    form: Form<'a>,
    constraints: Option<Constraints>,
    solver: FaceSolver,
    memory: Vec<Reservation>,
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
        Ok(Self {
            problem,
            penalty,
            by_clarabel,
            is_brief: false,
            coordinates: Vec::new(),
            places: vec![None; problem.columns.len()],
            terms: Vec::new(),
            units: Vec::new(),
            row_curvatures: problem.row_curvatures(model)?,
            form: Form::Written(Gram::new(problem.budget)),
            constraints: None,
            solver: FaceSolver::default(),
            memory: Vec::new(),
        })
    }

    pub fn place(&self, coordinate: usize) -> Option<usize> {
        self.places[coordinate].map(|place| place as usize)
    }

    pub fn term(&self, place: usize, lambda: f64) -> Term {
        self.terms[place].scaled(lambda)
    }

    pub fn hessian(&self) -> &dyn Hessian {
        self.form.hessian()
    }

    /// Adds coordinates to the working set, of which about `support` will be nonzero.
    pub fn admit(&mut self, newcomers: &[usize], support: usize) -> Result<()> {
        if !newcomers.is_empty() {
            self.memory
                .push(self.problem.budget.reserve_floats(FLOATS_PER_MEMBER, newcomers.len())?);
        }
        for &coordinate in newcomers {
            self.places[coordinate] = Some(self.coordinates.len() as u32);
            self.coordinates.push(coordinate);
            self.terms.push(self.penalty.terms[coordinate]);
            self.units.push(self.problem.violation_unit(coordinate));
        }
        if !self.penalty.constraints.is_empty() {
            self.constraints = Some(Constraints::new(
                self.penalty.constraints,
                |at| self.place(at),
                self.coordinates.len(),
            ));
        }
        let size = self.coordinates.len();
        let data = self
            .problem
            .rows
            .as_ref()
            .filter(|_| !self.problem.has_moments())
            .map(|rows| &rows.design);
        let implicit = data.filter(|design| {
            let is_wide = 2 * support > 3 * design.rows()
                || (self.by_clarabel || self.is_brief) && size > design.rows();
            matches!(self.form, Form::Implicit(_))
                || size > SMALL && (is_wide || size * size > 4 * design.cost(&self.coordinates))
        });
        match (implicit, &mut self.form) {
            (Some(design), form) => {
                *form = Form::Implicit(Implicit::new(
                    design,
                    self.coordinates.clone(),
                    self.row_curvatures.clone(),
                ))
            }
            (None, Form::Written(gram)) if gram.size() < size => {
                let _memory = self.problem.budget.reserve_floats(size, size - gram.size())?;
                let block = self.problem.hessian_block(
                    &self.coordinates,
                    gram.size(),
                    &self.row_curvatures,
                )?;
                gram.extend(&block, self.places.len())?;
            }
            (None, _) => {}
        }
        Ok(())
    }

    /// Takes the loss's curvature at `model`.
    pub fn refresh(&mut self, model: &Weights) -> Result<()> {
        self.row_curvatures = self.problem.row_curvatures(model)?;
        self.solver.forget_hessian();
        if let Form::Written(gram) = &mut self.form {
            gram.clear();
        }
        self.admit(&[], 0)
    }

    /// About how many Newton steps cost as much as one [`Self::refresh`].
    pub fn refresh_cost(&self) -> usize {
        match self.form {
            Form::Written(_) => 1 + self.coordinates.len() / (2 * PRODUCT_SPEEDUP),
            Form::Implicit(_) => 0,
        }
    }

    /// The nonzero weights, by the problem's coordinates and in ascending order.
    pub fn model(&self, weights: &[f64]) -> Vec<(usize, f64)> {
        let pairs = self.coordinates.iter().copied().zip(weights.iter().copied());
        let mut model = Vec::with_capacity(weights.iter().filter(|&&weight| weight != 0.0).count());
        model.extend(pairs.filter(|&(_, weight)| weight != 0.0));
        model.sort_by_key(|&(coordinate, _)| coordinate);
        model
    }

    /// The largest distance of a coordinate from its optimality condition.
    pub fn violation(&self, iterate: &Iterate) -> f64 {
        let violation = |at: usize| {
            let force = self
                .constraints
                .as_ref()
                .map_or(0.0, |constraints| constraints.force(at, &iterate.multipliers));
            self.term(at, iterate.lambda)
                .descent(iterate.weights[at], iterate.gradient[at] + force)
                .abs()
                / self.units[at]
        };
        (0..self.terms.len()).map(violation).fold(0.0, f64::max)
    }

    /// The loss plus the penalty, or infinity where constraints do not hold.
    pub fn objective(&self, iterate: &Iterate) -> f64 {
        let penalty: f64 =
            self.terms.iter().zip(&iterate.weights).map(|(term, &weight)| term.value(weight)).sum();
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

    /// Moves `iterate` to the model's optimum, and its gradient with it.
    pub fn minimize(&mut self, iterate: &mut Iterate, tolerance: f64) -> Result<()> {
        let terms: Vec<Term> = self.terms.iter().map(|term| term.scaled(iterate.lambda)).collect();
        let limit = self.problem.spec.max_iterations.unwrap_or(usize::MAX);
        let mut task = Task {
            hessian: self.form.hessian(),
            terms: &terms,
            lambda: iterate.lambda,
            units: &self.units,
            tolerance,
            most_rounds: limit.saturating_sub(iterate.iterations),
            rank: self.problem.row_count,
            budget: self.problem.budget,
        };
        if self.by_clarabel && !terms.is_empty() {
            if iterate.report.is_none() || self.violation(iterate) > POLISHING_RANGE {
                let report = clarabel::propose(&task, self.constraints.as_ref(), iterate)?;
                iterate.iterations += report.iterations;
                iterate.report = Some(report);
            }
            task.most_rounds = if iterate.iterations < limit { usize::MAX } else { 0 };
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
