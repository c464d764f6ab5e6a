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
    sweeps: Sweeps<'a>,
}

impl<'a> BlockSolver<'a> {
    pub fn new(problem: &'a Problem<'a>, quadratic: Quadratic<'a>) -> Self {
        Self { problem, newton: Newton::new(problem, quadratic), sweeps: Sweeps::new(problem) }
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
                let mut solved =
                    lockstep::solve(self.problem, &mut self.newton, &trail, near, tolerance)?;
                may_share = solved.len() == near.len();
                if answers.len() + solved.len() < lambdas.len() {
                    // The rest go on from these, and their line search needs the loss.
                    solved.last_mut().map(|last| self.newton.evaluate(last)).transpose()?;
                    solved.iter().for_each(|answer| trail.push(answer.clone()));
                }
                answers.extend(solved);
            } else {
                let answer = self.newton.solve(&trail, lambda, tolerance)?;
                trail.push(answer.clone());
                answers.push(answer);
            }
        }
        Ok(answers)
    }

    /// The optima at the lambdas of some evaluated `starts`, each from its own. Unless the
    /// working set `has_grown`, they need digits that sweeps have already failed to give.
    pub fn solve_again(
        &mut self,
        starts: Vec<Iterate>,
        has_grown: bool,
        tolerance: f64,
    ) -> Result<Vec<Iterate>> {
        if has_grown
            && let Some(answers) = self.sweep(
                &starts[0],
                starts[starts.len() - 1].lambda,
                |_| starts.clone(),
                tolerance,
            )?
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
        let Some(most) = quadratic.most_sweeps(lowest) else { return Ok(None) };
        let (mut answers, target) = (guesses(quadratic), self.newton.target(base, tolerance));
        if self.sweeps.settle(&quadratic.set, &mut answers, target, most)? {
            return Ok(Some(answers));
        }
        self.sweeps = Sweeps::new(self.problem);
        self.newton.quadratic.give_up_sweeps().map(|()| None)
    }
}
