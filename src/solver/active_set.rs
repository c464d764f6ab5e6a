//! The active-set method: a Newton step on the coordinates that are off their corners, then an
//! exact search along it that stops each coordinate at the corner it meets. Every round lowers the
//! objective, however rough its step, and corners are met exactly.

use std::hint::select_unpredictable;

use super::face::{FaceSolver, Step};
use super::hessian::Hessian;
use crate::data::kernels::{add_scaled, largest, places, vectorized};
use crate::penalty::Term;
use crate::{Budget, Result};

/// How many rounds may gain nothing.
const MOST_STALLS: usize = 8;
/// While the face is still changing, a step need only cut the violation to this share.
const ROUGH: f64 = 0.02;

/// A quadratic loss with a term for each coordinate.
pub struct Task<'a> {
    pub hessian: &'a dyn Hessian,
    /// The terms at `lambda`.
    pub terms: &'a [Term],
    pub lambda: f64,
    /// What divides each coordinate's descent to free it of units.
    pub units: &'a [f64],
    /// The violation at which to stop.
    pub tolerance: f64,
    pub most_rounds: usize,
    /// A bound on the Hessian's rank.
    pub rank: usize,
    pub budget: &'a Budget,
}

/// Moves `weights` to the optimum, and the loss's `gradient` with them. Returns the number of
/// rounds. It may stop short: the certificate judges the answer.
pub fn minimize(
    task: &Task,
    solver: &mut FaceSolver,
    weights: &mut [f64],
    gradient: &mut [f64],
) -> Result<usize> {
    let [mut descent, mut violations] = [(); 2].map(|()| vec![0.0; weights.len()]);
    let (mut was_stopped, mut last_violation, mut tolerance) =
        (false, f64::INFINITY, task.tolerance);
    let most_rounds = task.most_rounds.min(500 + 10 * weights.len());
    solver.begin();
    for round in 0..most_rounds {
        let (inside, outside) = survey(task, weights, gradient, &mut descent, &mut violations);
        let outside = if outside > tolerance { outside } else { 0.0 };
        let violation = inside.max(outside);
        if violation <= tolerance || solver.stalls > MOST_STALLS {
            return Ok(round);
        }
        task.budget.check()?;
        let mut face = places([&violations], |[violation]| violation.is_sign_negative());
        let mut newcomers = places([&violations], |[violation]| violation > tolerance);
        if violation > 0.5 * last_violation && newcomers.is_empty() {
            solver.note_stall();
        }
        // Anything finer is the rounding error of the steps that remove this violation.
        tolerance = tolerance.max(4.0 * f64::EPSILON * violation);

        // Settling a face before it grows keeps coordinates from joining and leaving in turn.
        if was_stopped && inside > tolerance.max(ROUGH * outside) {
            newcomers.clear();
        }
        keep_strongest(task, &mut newcomers, face.len(), &descent);
        let is_settled = newcomers.is_empty() && !was_stopped;
        let slack = (if is_settled { 0.0 } else { ROUGH * violation }).max(0.3 * tolerance);
        face.extend(newcomers);
        let step = newton_step(task, solver, face, weights, &descent, slack)?;
        was_stopped = search(task, &step, &descent, weights, gradient)?;
        last_violation = if is_settled && !was_stopped { violation } else { f64::INFINITY };
    }
    Ok(most_rounds)
}

/// Finds each coordinate's descent and its violation, whose sign, even that of a zero, is
/// negative off a corner. Returns the largest violation off the corners, and the largest on them.
fn survey(
    task: &Task,
    weights: &[f64],
    gradient: &[f64],
    descent: &mut [f64],
    violations: &mut [f64],
) -> (f64, f64) {
    vectorized(
        #[inline(always)]
        || {
            let states = task.terms.iter().zip(weights).zip(gradient).zip(task.units);
            for ((((term, &weight), &slope), unit), (descent, violation)) in
                states.zip(descent.iter_mut().zip(&mut *violations))
            {
                *descent = term.descent(weight, slope);
                let size = descent.abs() / unit;
                *violation = select_unpredictable(term.is_corner(weight), size, -size);
            }
            (
                largest(violations.iter().map(|violation| -violation)),
                largest(violations.iter().copied()),
            )
        },
    )
}

/// Limits how many join at once. Correlated columns violate together, but few of them stay.
fn keep_strongest(task: &Task, newcomers: &mut Vec<usize>, face: usize, descent: &[f64]) {
    let mut room = 16 + face / 6;
    if newcomers.iter().all(|&at| task.terms[at].l2 == 0.0) {
        room = room.min(task.rank.saturating_sub(face) / 2 + 1);
    }
    if newcomers.len() > room {
        let gain =
            |&at: &usize| descent[at].powi(2) / (task.hessian.diagonal()[at] + task.terms[at].l2);
        newcomers.select_nth_unstable_by(room, |a, b| gain(b).total_cmp(&gain(a)));
        newcomers.truncate(room);
    }
}

/// The step on `face`, less those newcomers that it would send the wrong way.
fn newton_step(
    task: &Task,
    solver: &mut FaceSolver,
    mut face: Vec<usize>,
    weights: &[f64],
    descent: &[f64],
    slack: f64,
) -> Result<Step> {
    loop {
        let step = solver.solve(task, face, descent, slack)?;
        let stays = |&(&at, &change): &(&usize, &f64)| {
            !turns_back(task.terms[at], weights[at], descent[at], change)
        };
        let entries = step.face.iter().zip(&step.direction);
        if !step.is_cheap || entries.clone().all(|entry| stays(&entry)) {
            return Ok(step);
        }
        face = entries.filter(stays).map(|(&at, _)| at).collect();
    }
}

fn turns_back(term: Term, weight: f64, descent: f64, change: f64) -> bool {
    term.is_corner(weight) & ((change > 0.0) != (descent > 0.0))
}

/// Follows a step to the first minimum along it, or to its end, stopping coordinates at their
/// corners on the way. Returns whether any was stopped.
fn search(
    task: &Task,
    step: &Step,
    descent: &[f64],
    weights: &mut [f64],
    gradient: &mut [f64],
) -> Result<bool> {
    let (hessian, terms) = (task.hessian, task.terms);
    let (mut moves, mut stops) = (Vec::with_capacity(step.face.len()), Vec::new());
    let (mut rate, mut curvature, mut was_stopped) = (0.0, 0.0, false);
    for (&at, &change) in step.face.iter().zip(&step.direction) {
        if turns_back(terms[at], weights[at], descent[at], change) {
            was_stopped = true;
        } else if change != 0.0 {
            let distance = terms[at].next_corner(weights[at], change) - weights[at];
            if distance.abs() <= change.abs() {
                stops.push((distance / change, at, change));
            }
            moves.push((at, change));
            rate += descent[at] * change;
            curvature += terms[at].l2 * change * change;
        }
    }
    if !(rate.is_finite() && rate > 0.0) {
        return Ok(false);
    }
    stops.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));

    // At `time`, the weights have changed by `time·moving + stopped`.
    let mut moving = hessian.image(&moves)?;
    let mut stopped = hessian.blank_image();
    curvature += hessian.energy(&moves, &moving);
    let mut time = 0.0;
    for &(stop, at, change) in &stops {
        if rate <= 0.0 || rate < curvature * (stop - time) {
            break;
        }
        task.budget.check()?;
        let (l2, before) = (terms[at].l2, hessian.product(at, &moving));
        let own_descent =
            descent[at] - stop * (before + l2 * change) - hessian.product(at, &stopped);
        hessian.add_image(&[(at, -change)], &mut moving)?;
        hessian.add_image(&[(at, stop * change)], &mut stopped)?;
        rate -= curvature * (stop - time) + own_descent * change;
        curvature -= change * (before + hessian.product(at, &moving) + l2 * change);
        (time, was_stopped) = (stop, true);
    }
    if rate > 0.0 {
        time = if rate < curvature * (1.0 - time) { time + rate / curvature } else { 1.0 };
    }

    let corners: Vec<f64> =
        stops.iter().map(|&(_, at, change)| terms[at].next_corner(weights[at], change)).collect();
    moves.into_iter().for_each(|(at, change)| weights[at] += time * change);
    for ((stop, at, change), corner) in stops.into_iter().zip(corners) {
        if stop <= time || (weights[at] - corner) * change.signum() > 0.0 {
            weights[at] = corner;
        }
    }
    add_scaled(&mut stopped, time, &moving);
    hessian.add_products(&stopped, gradient)?;
    Ok(was_stopped)
}
