//! The quadratic program in Clarabel's form, over the stacked variable (w, t) with `|w| ≤ t`.
//!
//! Clarabel's tolerances turn absolute below 1 and its equilibration is limited, so every variable
//! is scaled to a curvature of 1 and the objective to a size of about 1.

use clarabel::solver::SolverStatus;

use super::active_set::Task;
use super::constraints::Constraints;
use super::program::{Program, Row};
use super::quadratic::Iterate;
use crate::penalty::Term;
use crate::{Budget, Code, Error, Result};

/// The most that the smaller side of the data may be. One iteration, which cannot be
/// interrupted, factorises a dense matrix of that order.
const LARGEST_ORDER: usize = 2000;
/// The most entries that wide data may have.
const MOST_ENTRIES: usize = 5_000_000;

/// Clarabel's account of its solve.
#[derive(Clone)]
pub struct Report {
    pub status: String,
    pub iterations: usize,
    pub primal_residual: f64,
    pub dual_residual: f64,
}

/// Refuses data too large for Clarabel.
pub fn check_size(rows: usize, columns: usize, entries: usize) -> Result<()> {
    if rows.min(columns) <= LARGEST_ORDER && entries <= MOST_ENTRIES {
        return Ok(());
    }
    let detail = format!(
        "Clarabel takes at most {LARGEST_ORDER} features, or more if there are at most {LARGEST_ORDER} rows and {MOST_ENTRIES} stored entries: use the solver `auto`"
    );
    Err(Error::new(Code::TooLarge, detail).in_field("solver"))
}

/// Moves `iterate` to Clarabel's answer, with weights that belong on a corner put on it.
pub fn propose(
    task: &Task,
    constraints: Option<&Constraints>,
    iterate: &mut Iterate,
) -> Result<Report> {
    let size = task.terms.len();
    let entries = task
        .hessian
        .implicit()
        .map_or(size * size, |data| data.design.cost(&data.columns).min(size * size));
    let _program_memory = task.budget.reserve_floats(6, entries + 16 * size)?;
    let (mut origin, mut slopes) = (iterate.weights.clone(), iterate.gradient.clone());
    task.hessian.move_to(&vec![0.0; size], &mut origin, &mut slopes)?;
    let curvature = |at: usize| task.hessian.diagonal()[at] + task.terms[at].l2;
    let mut scales: Vec<f64> = (0..size)
        .map(|at| if curvature(at) > 0.0 { curvature(at).sqrt().recip() } else { 1.0 })
        .collect();
    let reach =
        |at: usize| (slopes[at] * scales[at]).abs().max((iterate.weights[at] / scales[at]).abs());
    let unit =
        Some((0..size).map(reach).fold(0.0, f64::max)).filter(|&unit| unit > 0.0).unwrap_or(1.0);
    scales.iter_mut().for_each(|scale| *scale *= unit);
    let per_objective = unit.powi(-2);

    let mut program = Program {
        linear: (0..size).map(|at| slopes[at] * scales[at] * per_objective).collect(),
        ..Program::default()
    };
    program.add_loss(task, &scales, unit)?;
    for (at, term) in task.terms.iter().enumerate() {
        program.quadratic.push((at, at, term.l2 * scales[at].powi(2) * per_objective));
        if term.l1 > 0.0 {
            let bound = program.add_variable(term.l1 * scales[at] * per_objective);
            program.inequalities.extend(
                [1.0, -1.0]
                    .map(|sign| Row { entries: vec![(at, sign), (bound, -1.0)], ..Row::default() }),
            );
        }
    }
    program.add_limits(task.terms, constraints, &scales);
    let solution = program.solve(task.most_rounds, task.budget)?;

    if solution.x.iter().chain(&solution.z).all(|value| value.is_finite())
        && !is_infeasible(solution.status)
    {
        iterate.multipliers.fill(0.0);
        for (row, dual) in program.rows().zip(&solution.z) {
            row.constraint.into_iter().for_each(|(index, factor)| {
                iterate.multipliers[index] += dual * factor / per_objective
            });
        }
        let mut target: Vec<f64> =
            (0..size).map(|at| task.terms[at].clamp(solution.x[at] * scales[at])).collect();
        task.hessian.move_to(&target, &mut iterate.weights, &mut iterate.gradient)?;
        for (at, (weight, term)) in target.iter_mut().zip(task.terms).enumerate() {
            let force =
                constraints.map_or(0.0, |constraints| constraints.force(at, &iterate.multipliers));
            let best =
                term.minimizer(*weight, iterate.gradient[at] + force, task.hessian.diagonal()[at]);
            *weight = if best.is_finite() && term.is_corner(best) { best } else { *weight };
        }
        task.hessian.move_to(&target, &mut iterate.weights, &mut iterate.gradient)?;
    }
    Ok(Report {
        status: format!("{:?}", solution.status),
        iterations: solution.iterations as usize,
        primal_residual: solution.r_prim,
        dual_residual: solution.r_dual,
    })
}

/// Fails if Clarabel proves that no weights meet the bounds and constraints.
pub fn check_feasible(terms: &[Term], constraints: &Constraints, budget: &Budget) -> Result<()> {
    let limits = terms.iter().chain(&constraints.bounds).map(|term| term.clamp(0.0).abs());
    let unit = Some(limits.fold(0.0, f64::max)).filter(|&unit| unit > 0.0).unwrap_or(1.0);
    let mut program = Program { linear: vec![0.0; terms.len()], ..Program::default() };
    program.add_limits(terms, Some(constraints), &vec![unit; terms.len()]);
    if is_infeasible(program.solve(usize::MAX, budget)?.status) {
        let detail = "the constraints are infeasible: no weights meet them all within their bounds (a constant feature beside an intercept is held at 0)";
        return Err(Error::new(Code::Infeasible, detail).in_field("constraints"));
    }
    Ok(())
}

fn is_infeasible(status: SolverStatus) -> bool {
    matches!(status, SolverStatus::PrimalInfeasible | SolverStatus::AlmostPrimalInfeasible)
}

impl Program {
    /// The Hessian itself, or for wide data a variable for each row's prediction.
    fn add_loss(&mut self, task: &Task, scales: &[f64], unit: f64) -> Result<()> {
        let all: Vec<usize> = (0..scales.len()).collect();
        let Some(data) = task.hessian.implicit().filter(|data| data.design.rows() < all.len())
        else {
            let block = task.hessian.block(&all, 0)?;
            let cells = all.iter().flat_map(|&b| (0..=b).map(move |a| (a, b)));
            self.quadratic.extend(
                cells.map(|(a, b)| (a, b, block[(a, b)] * (scales[a] / unit) * (scales[b] / unit))),
            );
            return Ok(());
        };
        for _ in 0..data.design.rows() {
            let prediction = self.add_variable(0.0);
            self.quadratic.push((prediction, prediction, 1.0));
            self.equalities.push(Row { entries: vec![(prediction, -1.0)], ..Row::default() });
        }
        for (at, &column) in data.columns.iter().enumerate() {
            data.design.for_each_entry(column, |row, value| {
                self.equalities[row]
                    .entries
                    .push((at, data.row_weights[row].sqrt() * value * scales[at] / unit));
            });
        }
        Ok(())
    }

    fn add_limits(&mut self, terms: &[Term], constraints: Option<&Constraints>, scales: &[f64]) {
        for (at, &term) in terms.iter().enumerate() {
            self.add_range(&[(at, scales[at])], term, None);
        }
        let Some(constraints) = constraints else { return };
        let mut forms = vec![Vec::new(); constraints.bounds.len()];
        for (at, (members, scale)) in constraints.members.iter().zip(scales).enumerate() {
            members
                .iter()
                .for_each(|&(index, coefficient)| forms[index].push((at, coefficient * scale)));
        }
        for (index, (form, &bounds)) in forms.iter().zip(&constraints.bounds).enumerate() {
            self.add_range(form, bounds, Some(index));
        }
    }
}
