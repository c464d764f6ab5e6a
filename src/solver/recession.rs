//! Whether the loss falls for ever along some direction, so that there is no finite optimum.
//!
//! Only unpenalised coordinates can run off, and only while no bound or constraint stops them.

use clarabel::solver::SolverStatus;

use super::program::Program;
use super::square::factorize;

use crate::data::design::Weights;
use crate::penalty::{Penalty, Term};
use crate::problem::{Problem, Rows};
use crate::{Code, Error, Result};

/// The largest linear program that is solved to decide the question. Beyond it, only the
/// directions that Newton steps take are tested.
const MOST_ENTRIES: usize = 2_000_000;
const MOST_COORDINATES: usize = 500;
/// A row that is running off ends with less curvature than this, and so does its direction.
const FLAT_ROW: f64 = 1e-8;
const FLAT_DIRECTION: f64 = 1e-8;

/// The directions in which a term lets a value go on for ever at no cost.
fn rays(term: Term) -> Term {
    let ray = |bound: f64| if bound.is_finite() || term.is_penalised() { 0.0 } else { bound };
    Term::between(ray(term.lower), ray(term.upper))
}

/// Fails if the part of `direction` that nothing stops never raises any row's loss. Changes within
/// `slack` of the largest count as none.
pub fn check_direction(
    problem: &Problem,
    penalty: &Penalty,
    lambda: f64,
    direction: &Weights,
    slack: f64,
) -> Result<()> {
    let Some(rows) = &problem.rows else { return Ok(()) };
    let free =
        |&(at, change): &(usize, f64)| (at, rays(penalty.terms[at].scaled(lambda)).clamp(change));
    let direction: Vec<_> = direction.iter().map(free).collect();
    let change_in = |feature| {
        direction.binary_search_by_key(&feature, |entry| entry.0).map_or(0.0, |at| direction[at].1)
    };
    for constraint in penalty.constraints {
        let terms = constraint
            .coefficients
            .iter()
            .map(|&(feature, coefficient)| coefficient * change_in(feature));
        let (value, size) =
            terms.fold((0.0, 0.0), |(value, size), term: f64| (value + term, size + term.abs()));
        if (value - rays(Term::between(constraint.lower, constraint.upper)).clamp(value)).abs()
            > slack * size
        {
            return Ok(());
        }
    }
    check_rows(problem, rows, &direction, slack)
}

fn check_rows(problem: &Problem, rows: &Rows, direction: &Weights, slack: f64) -> Result<()> {
    let mut change = vec![0.0; rows.y.len()];
    rows.design.add_product(direction, &mut change)?;
    // A direction in which the columns cancel changes nothing but the rounding.
    let size: f64 =
        direction.iter().map(|&(at, change)| change.abs() * problem.columns[at].size).sum();
    let is_real = change.iter().any(|change| change.abs() > 1e-9 * size);
    if is_real && problem.family().recedes(&rows.y, &change, slack) {
        Err(problem.family().unbounded())
    } else {
        Ok(())
    }
}

/// Fails if there is any such direction. A `settled` model, whose gradient is 0, usually shows
/// cheaply that there is none.
pub fn check(
    problem: &Problem,
    penalty: &Penalty,
    lambda: f64,
    settled: Option<&Weights>,
) -> Result<()> {
    let Some(rows) = problem.rows.as_ref().filter(|_| !problem.family().is_quadratic()) else {
        return Ok(());
    };
    let rays_of = |at: usize| rays(penalty.terms[at].scaled(lambda));
    let free: Vec<usize> =
        problem.coordinates.iter().copied().filter(|&at| !rays_of(at).is_fixed()).collect();
    let has_free_feature = free.first().is_some_and(|&at| at != problem.intercept());
    if !has_free_feature || free.len() > MOST_COORDINATES || rows.design.cost(&free) > MOST_ENTRIES
    {
        return Ok(());
    }
    if settled.map_or(Ok(false), |model| is_curved(problem, &free, model))? {
        return Ok(());
    }

    // Each row may gain up to 1 and lose nothing, so the best total gain is 0 or at least 1.
    let scale = |index: usize| problem.columns[free[index]].spread.recip();
    let mut program = Program { linear: vec![0.0; free.len()], ..Program::default() };
    let mut forms = vec![Vec::new(); rows.y.len()];
    for (index, &at) in free.iter().enumerate() {
        program.add_range(&[(index, 1.0)], rays_of(at), None);
        rows.design.for_each_entry(at, |row, value| {
            forms[row].extend((value != 0.0).then(|| (index, value * scale(index))))
        });
    }
    for (form, &y) in forms.iter().zip(&rows.y) {
        let sign = problem.family().gaining_sign(y);
        program.add_range(form, Term::between(sign.min(0.0), sign.max(0.0)), None);
        form.iter().for_each(|&(index, value)| program.linear[index] -= sign * value);
    }
    for constraint in penalty.constraints {
        let entry = |&(feature, coefficient): &(usize, f64)| {
            free.binary_search(&feature).ok().map(|index| (index, coefficient * scale(index)))
        };
        let form: Vec<_> = constraint.coefficients.iter().filter_map(entry).collect();
        program.add_range(&form, rays(Term::between(constraint.lower, constraint.upper)), None);
    }
    let solution = program.solve(usize::MAX, problem.budget)?;
    let direction: Vec<_> =
        (0..free.len()).map(|index| (free[index], solution.x[index] * scale(index))).collect();
    if solution.obj_val < -0.5 {
        return check_rows(problem, rows, &direction, 1e-6);
    }
    if solution.status == SolverStatus::NumericalError {
        let detail = "unpenalised features nearly separate the data, too nearly to tell whether a finite optimum exists: use a positive lambda and positive penalty factors";
        return Err(Error::new(Code::NotCertified, detail));
    }
    Ok(())
}

/// Whether the loss at `model` is curved in every row, or else in every direction of `free`.
fn is_curved(problem: &Problem, free: &[usize], model: &Weights) -> Result<bool> {
    let curvatures = problem.row_curvatures(model)?;
    if curvatures.iter().all(|&curvature| curvature > FLAT_ROW * problem.null_curvature) {
        return Ok(true);
    }
    let mut hessian = problem.hessian_block(free, 0, &curvatures)?;
    for (index, &at) in free.iter().enumerate() {
        hessian[(index, index)] -=
            FLAT_DIRECTION * problem.null_curvature * problem.columns[at].size.powi(2);
    }
    Ok(factorize(hessian.as_mut()))
}
