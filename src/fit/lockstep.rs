//! Newton steps for several lambdas at once, for a loss that is not quadratic.
//!
//! One pass over the rows gives every gradient, and one new Hessian serves them all: each lambda
//! takes its own blend of that and the one before. There is no line search. An answer whose steps
//! do not shrink quickly is given up, and left to [`Newton`].

use super::newton::{Newton, Pace, noise};
use super::trail::Trail;
use crate::problem::Problem;
use crate::solver::{Blend, Iterate, Quadratic};
use crate::{Code, Result};

/// The lowest lambda that is guessed at, as a share of the latest that is solved.
const FURTHEST_GUESS: f64 = 0.2;
/// Up to this many coordinates, a factor for each lambda costs less than the passes that it saves.
/// Beyond it, the blends and their factors must be about as small as the data.
const CHEAP_FACTOR: usize = 512;
/// A step must shrink to this share of the last.
const SLOWEST_RATE: f64 = 0.3;
/// Until the linear predictor has moved this far, the curvature is taken to be the same.
const NEGLIGIBLE_MOVE: f64 = 3e-4;
/// How much of the violation a step's subproblem may leave.
const INEXACTNESS: f64 = 1e-6;

/// One lambda on its way.
struct Lane<'a> {
    iterate: Iterate,
    blend: Blend<'a>,
    pace: Pace,
    state: State,
}

#[derive(PartialEq)]
enum State {
    Stepping,
    Solved,
    GivenUp,
}

/// Those of the descending `lambdas` that are worth solving together next, if any are.
pub fn within_reach<'l>(
    problem: &Problem,
    quadratic: &Quadratic,
    trail: &Trail,
    lambdas: &'l [f64],
) -> &'l [f64] {
    let (set, lowest) = (&quadratic.set, FURTHEST_GUESS * trail.latest().lambda);
    let near = &lambdas[..lambdas.partition_point(|&lambda| lambda > lowest)];
    let is_worthwhile = !problem.family().is_quadratic()
        && near.len() > 2
        && quadratic.can_blend()
        && problem.rows.as_ref().is_some_and(|rows| {
            let pass = rows.design.cost(&set.coordinates) + 8 * problem.row_count;
            set.size() <= CHEAP_FACTOR || 16 * set.size().pow(2) <= pass
        });
    if is_worthwhile { near } else { &[] }
}

/// The optima at as many of the first `lambdas` as are reached. Their losses are not kept up.
pub fn solve(
    problem: &Problem,
    newton: &mut Newton,
    trail: &Trail,
    lambdas: &[f64],
    tolerance: f64,
) -> Result<Vec<Iterate>> {
    let (target, quadratic) = (newton.target(trail.latest(), tolerance), &mut newton.quadratic);
    let outcome = guess(quadratic, trail.clone(), lambdas, target)
        .and_then(|guesses| set_out(problem, quadratic, guesses))
        .and_then(|lanes| step_together(problem, quadratic, lanes, target));
    // A wild guess can make the Hessian overflow, and one lambda at a time needs less memory.
    let answers = match outcome {
        Err(error) if matches!(error.code, Code::NotCertified | Code::TooLarge) => Vec::new(),
        outcome => outcome?,
    };
    if answers.len() < lambdas.len() {
        let sound = answers.last().unwrap_or(trail.latest());
        quadratic.refresh(&sound.weights)?;
    }
    Ok(answers)
}

/// The optima of the loss as the trail and the present Hessian describe it.
fn guess(
    quadratic: &mut Quadratic,
    mut trail: Trail,
    lambdas: &[f64],
    target: f64,
) -> Result<Vec<Iterate>> {
    let guess = |&lambda: &f64| {
        let mut guess = trail.start_at(lambda);
        trail.predict(quadratic, &mut guess)?;
        quadratic.minimize(&mut guess, target)?;
        trail.push(guess.clone());
        Ok(guess)
    };
    lambdas.iter().map(guess).collect()
}

/// Takes the curvature at the last guess, and blends it for each by where that lies.
fn set_out<'a>(
    problem: &Problem,
    quadratic: &mut Quadratic<'a>,
    guesses: Vec<Iterate>,
) -> Result<Vec<Lane<'a>>> {
    let (origin, end) = (quadratic.curvature_weights(), guesses[guesses.len() - 1].weights.clone());
    let span = quadratic.set.distance(&origin, &end);
    let mut earlier = None;
    if span > NEGLIGIBLE_MOVE {
        earlier = Some(quadratic.blend(None)?);
        quadratic.refresh(&end)?;
    }
    let (quadratic, cost) = (&*quadratic, 4 * end.len().pow(2) * guesses.len());
    problem.budget.map_costing(cost, guesses.into_iter(), |iterate| {
        let square = |weights| (quadratic.set.distance(weights, &iterate.weights) / span).powi(2);
        let share = 0.5 * (1.0 + square(&end) - square(&origin));
        let blend =
            quadratic.blend(earlier.as_ref().map(|blend| (blend, share.clamp(0.0, 1.0))))?;
        Ok(Lane { iterate, blend, pace: Pace::expecting(span), state: State::Stepping })
    })
}

fn step_together(
    problem: &Problem,
    quadratic: &Quadratic,
    mut lanes: Vec<Lane>,
    target: f64,
) -> Result<Vec<Iterate>> {
    let (set, rows) = (&quadratic.set, problem.rows.as_ref().expect("such a loss needs its rows"));
    loop {
        let reached = lanes.iter().take_while(|lane| lane.state != State::GivenUp).count();
        lanes.truncate(reached);
        let stepping: Vec<_> =
            lanes.iter_mut().filter(|lane| lane.state == State::Stepping).collect();
        if stepping.is_empty() {
            return Ok(lanes.into_iter().map(|lane| lane.iterate).collect());
        }
        let models: Vec<_> = stepping.iter().map(|lane| set.model(&lane.iterate.weights)).collect();
        let models: Vec<_> = models.iter().map(Vec::as_slice).collect();
        let steps = stepping.into_iter().zip(rows.gradients(&models, &set.coordinates)?);
        problem.budget.map_costing(
            8 * set.size().pow(2) * models.len(),
            steps,
            |(lane, gradient)| {
                lane.iterate.gradient = gradient;
                lane.step(problem, quadratic, target).map(|state| lane.state = state)
            },
        )?;
    }
}

impl Lane<'_> {
    fn step(&mut self, problem: &Problem, quadratic: &Quadratic, target: f64) -> Result<State> {
        let Self { iterate, blend, pace, .. } = self;
        if !iterate.gradient.iter().all(|slope| slope.is_finite()) {
            return Ok(State::GivenUp);
        }
        let (violation, before) = (quadratic.violation(iterate), iterate.weights.clone());
        let residue = (INEXACTNESS * violation).max(noise(problem, iterate));
        quadratic.minimize_on(blend, iterate, residue)?;
        let length = quadratic.set.distance(&before, &iterate.weights);
        let is_slow = pace.has_stepped() && pace.rate(violation, length) > SLOWEST_RATE;
        Ok(match pace.arrives(violation, length, residue, target) {
            true => State::Solved,
            false if is_slow || !length.is_finite() => State::GivenUp,
            false => State::Stepping,
        })
    }
}
