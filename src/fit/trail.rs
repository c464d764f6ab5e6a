//! The answers at the latest lambdas, and where they lead.

use crate::Result;
use crate::data::kernels::{add_difference, vectorized};
use crate::solver::{Iterate, Quadratic};

#[derive(Clone)]
pub struct Trail {
    /// Oldest first. There is at least one.
    answers: Vec<Iterate>,
    /// A gaussian lasso path is linear in lambda, and other paths are smoothest in its log.
    is_linear: bool,
}

impl Trail {
    /// How many answers a prediction uses.
    pub const LENGTH: usize = 3;

    pub fn new(answers: Vec<Iterate>, is_linear: bool) -> Self {
        Self { answers, is_linear }
    }

    pub fn latest(&self) -> &Iterate {
        self.answers.last().expect("the trail is not empty")
    }

    pub fn push(&mut self, answer: Iterate) {
        self.answers.retain(|earlier| earlier.lambda > answer.lambda);
        self.answers.drain(..self.answers.len().saturating_sub(Self::LENGTH - 1));
        self.answers.push(answer);
    }

    /// The latest answer, as a start at `lambda`.
    pub fn start_at(&self, lambda: f64) -> Iterate {
        let mut start = self.latest().clone();
        // Multipliers grow with lambda, and far too large a one would fling the weights away.
        if lambda < 0.25 * start.lambda {
            start.multipliers.fill(0.0);
        }
        if start.lambda != lambda {
            (start.lambda, start.iterations, start.report) = (lambda, 0, None);
        }
        start
    }

    /// Moves a `start` to where the trail leads, and says whether its lambda was near enough.
    pub fn predict(&self, quadratic: &Quadratic, start: &mut Iterate) -> Result<bool> {
        let Some(held) = self.extrapolate(quadratic, start) else { return Ok(false) };
        quadratic.hessian().move_to(&held, &mut start.weights, &mut start.gradient)?;
        Ok(true)
    }

    /// [`Self::predict`] for the weights alone. The gradient is not theirs.
    pub fn guess(&self, quadratic: &Quadratic, lambda: f64) -> Iterate {
        let mut guess = self.start_at(lambda);
        if let Some(held) = self.extrapolate(quadratic, &mut guess) {
            guess.weights = held;
        }
        guess
    }

    /// Carries the weights and their gradient on along the trail. Returns the weights held back
    /// at the corners that they would pass.
    fn extrapolate(&self, quadratic: &Quadratic, start: &mut Iterate) -> Option<Vec<f64>> {
        let place = |lambda: f64| if self.is_linear { lambda } else { lambda.ln() };
        let here = place(start.lambda);
        let mut nodes: Vec<(f64, &Iterate)> = Vec::new();
        for earlier in self.answers.iter().rev().take(if self.is_linear { 2 } else { Self::LENGTH })
        {
            let node = place(earlier.lambda);
            if !(node.is_finite()
                && nodes.last().is_none_or(|last| node - last.0 > 0.4 * (nodes[0].0 - here)))
            {
                break;
            }
            nodes.push((node, earlier));
        }
        if nodes.len() < 2 || nodes[0].0 <= here {
            return None;
        }
        let (latest, Iterate { lambda, weights, gradient, .. }) = (self.latest(), start);
        let mut held = vec![0.0; weights.len()];
        let is_finite = vectorized(
            #[inline(always)]
            || {
                for &(node, earlier) in &nodes[1..] {
                    let others = nodes.iter().filter(|other| other.0 != node);
                    let share: f64 =
                        others.map(|other| (here - other.0) / (node - other.0)).product();
                    add_difference(weights, share, &earlier.weights, &latest.weights);
                    add_difference(gradient, share, &earlier.gradient, &latest.gradient);
                }
                let moves = weights.iter().zip(&latest.weights).zip(&quadratic.set.terms);
                for (held, ((&predicted, &weight), term)) in held.iter_mut().zip(moves) {
                    *held = term.scaled(*lambda).hold(weight, predicted);
                }
                weights.iter().zip(&*gradient).fold(true, |all, (a, b)| all & (a + b).is_finite())
            },
        );
        if !is_finite {
            (*weights, *gradient) = (latest.weights.clone(), latest.gradient.clone());
        }
        is_finite.then_some(held)
    }
}
