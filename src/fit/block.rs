//! A block of lambdas on the working set: side by side where that is quicker, and else in turn.

use super::lockstep;
use super::newton::Newton;
use super::trail::Trail;
use crate::Result;
use crate::problem::Problem;
use crate::solver::{Iterate, Quadratic, Sweeps};

pub struct BlockSolver<'a> {
    problem: &'a Problem<'a>,
    pub newton: Newton<'a>,
    /// Dropped once they have been slow, since a lower lambda only slows them further.
    sweeps: Option<Sweeps<'a>>,
}

impl<'a> BlockSolver<'a> {
    pub fn new(problem: &'a Problem<'a>, quadratic: Quadratic<'a>) -> Self {
        Self {
            problem,
            newton: Newton::new(problem, quadratic),
            sweeps: Some(Sweeps::new(problem)),
        }
    }

    /// The optima at the descending `lambdas`, going on from the `recent` answers, oldest first.
    pub fn solve(
        &mut self,
        recent: Vec<Iterate>,
        lambdas: &[f64],
        tolerance: f64,
    ) -> Result<Vec<Iterate>> {
        let mut trail = self.trail(recent);
        let guesses = |quadratic: &Quadratic| {
            lambdas.iter().map(|&lambda| trail.guess(quadratic, lambda)).collect()
        };
        if let Some(answers) =
            self.sweep(trail.latest(), lambdas[lambdas.len() - 1], guesses, tolerance)?
        {
            return Ok(answers);
        }
        let (mut answers, mut may_share) = (Vec::with_capacity(lambdas.len()), true);
        while let Some(&lambda) = lambdas.get(answers.len()) {
            let near = lockstep::within_reach(
                self.problem,
                &self.newton.quadratic,
                &trail,
                &lambdas[answers.len()..],
            );
            if may_share && !near.is_empty() {
                let solved =
                    lockstep::solve(self.problem, &mut self.newton, &trail, near, tolerance)?;
                may_share = solved.len() == near.len();
                answers.extend(solved);
                // The certificate's answers replace the trail once the block is done.
                if answers.len() < lambdas.len() {
                    answers.last_mut().map(|last| self.newton.evaluate(last)).transpose()?;
                    answers.iter().for_each(|answer| trail.push(answer.clone()));
                }
            } else {
                let answer = self.newton.solve(&trail, lambda, tolerance)?;
                trail.push(answer.clone());
                answers.push(answer);
            }
        }
        Ok(answers)
    }

    /// The optima at the lambdas of some evaluated `starts`, each from its own.
    pub fn solve_again(&mut self, starts: Vec<Iterate>, tolerance: f64) -> Result<Vec<Iterate>> {
        if let Some(answers) =
            self.sweep(&starts[0], starts[starts.len() - 1].lambda, |_| starts.clone(), tolerance)?
        {
            return Ok(answers);
        }
        let solve = |start: Iterate| {
            let (lambda, trail) = (start.lambda, self.trail(vec![start]));
            self.newton.solve(&trail, lambda, tolerance)
        };
        starts.into_iter().map(solve).collect()
    }

    fn trail(&self, answers: Vec<Iterate>) -> Trail {
        Trail::new(answers, self.problem.family().is_quadratic())
    }

    /// The answers by [`Sweeps`], if those suit the problem and prove quick.
    fn sweep(
        &mut self,
        base: &Iterate,
        lowest: f64,
        guesses: impl FnOnce(&Quadratic) -> Vec<Iterate>,
        tolerance: f64,
    ) -> Result<Option<Vec<Iterate>>> {
        let quadratic = &self.newton.quadratic;
        let Some(sweeps) = self.sweeps.as_mut().filter(|sweeps| sweeps.suit(quadratic, lowest))
        else {
            return Ok(None);
        };
        let mut answers = guesses(quadratic);
        if sweeps.settle(&quadratic.set, &mut answers, self.newton.target(base, tolerance))? {
            return Ok(Some(answers));
        }
        self.sweeps = None;
        Ok(None)
    }
}
