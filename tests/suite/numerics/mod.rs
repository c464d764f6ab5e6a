//! The numerical core, judged by the oracle and by other programs' answers.

mod invariance;
mod large;
mod optimality;
mod references;
mod solvers;

use std::ops::Range;

use enetd::Budget;
use enetd::fit::{Fit, Path};
use enetd::spec::Solver;

use crate::oracle::{self, Case, Checker, Difficulty, Family, Verdict};

type Outcome = Result<(), String>;

fn require(holds: bool, fault: impl FnOnce() -> String) -> Outcome {
    if holds { Ok(()) } else { Err(fault()) }
}

/// Fails with every seed whose case lacks the property.
fn for_cases(cases: impl Iterator<Item = (u64, Case)>, property: impl Fn(&Case) -> Outcome) {
    let (mut faults, mut count) = (Vec::new(), 0);
    for (seed, case) in cases {
        count += 1;
        if let Err(fault) = property(&case) {
            faults.push(format!("seed {seed} [{}] {fault}", case.summary()));
        }
    }
    assert!(count > 0, "no seed gave a case of this kind");
    assert!(faults.is_empty(), "{} of {count} cases failed:\n{}", faults.len(), faults.join("\n"));
}

fn ordinary(seeds: Range<u64>) -> impl Iterator<Item = (u64, Case)> {
    seeds.map(|seed| (seed, Case::random(seed, Difficulty::Ordinary)))
}

/// Ordinary cases with every feature penalised, so that they have a finite optimum.
fn solvable(seeds: Range<u64>) -> impl Iterator<Item = (u64, Case)> {
    let varies = |column: Vec<f64>, case: &Case| {
        (0..case.rows()).any(|row| case.weight(row) > 0.0 && column[row] != column[0])
    };
    let penalised = ordinary(seeds).map(|(seed, mut case)| {
        case.penalty_factors.iter_mut().flatten().for_each(|factor| *factor = factor.max(0.1));
        (seed, case)
    });
    penalised.filter(move |(_, case)| (0..case.features()).all(|j| varies(case.column(j), case)))
}

/// Solvable cases with an L2 term, so that their optimum is unique.
fn unique(seeds: Range<u64>) -> impl Iterator<Item = (u64, Case)> {
    solvable(seeds).map(|(seed, case)| (seed, Case { l1_ratio: case.l1_ratio.min(0.9), ..case }))
}

/// Solvable gaussian cases with no bounds or constraints.
fn plain_gaussian(seeds: Range<u64>) -> impl Iterator<Item = (u64, Case)> {
    let gaussian = solvable(seeds).filter(|(_, case)| case.family == Family::Gaussian);
    gaussian
        .map(|(seed, case)| (seed, Case { lower: None, upper: None, constraints: vec![], ..case }))
}

fn with_solver(case: &Case, solver: Solver) -> Case {
    Case { solver: Some(solver), ..case.clone() }
}

/// The same case at the lambdas of `path`, times `factor`.
fn with_lambdas(case: &Case, path: &Path, factor: f64) -> Case {
    let lambdas = path.fits.iter().map(|fit| fit.lambda * factor).collect();
    Case { lambdas: Some(lambdas), n_lambdas: None, lambda_min_ratio: None, ..case.clone() }
}

fn attempt(case: &Case) -> Result<Path, String> {
    case.solve(&Budget::unlimited()).map_err(|error| format!("{:?}: {error}", error.code))
}

/// The path, if the checker finds it optimal.
fn solve(case: &Case) -> Result<Path, String> {
    let path = attempt(case)?;
    Checker::new(case).check_path(&path)?;
    Ok(path)
}

/// Passes an optimal answer, and the refusal of a problem that has none.
fn is_handled(case: &Case) -> Outcome {
    match oracle::judge(case, &case.solve(&Budget::unlimited())) {
        Verdict::Wrong(fault) | Verdict::Unsolved(fault) => Err(fault),
        Verdict::Optimal(_) | Verdict::RightlyRefused | Verdict::Borderline => Ok(()),
    }
}

/// Whether no entry differs by more than `tolerance` times the largest entry, or times `floor`.
fn close(what: &str, got: &[f64], wanted: &[f64], tolerance: f64, floor: f64) -> Outcome {
    let size = wanted.iter().fold(floor, |size, value| value.abs().max(size));
    require(got.len() == wanted.len(), || format!("{what}: {got:?}, not {wanted:?}"))?;
    got.iter().zip(wanted).enumerate().try_for_each(|(index, (got, wanted))| {
        let fault = || format!("{what}[{index}] is {got:e}, not {wanted:e}");
        require((got - wanted).abs() <= tolerance * size, fault)
    })
}

fn lambdas(path: &Path) -> Vec<f64> {
    path.fits.iter().map(|fit| fit.lambda).collect()
}

/// The linear predictor of each row that has weight, less its offset.
fn links(case: &Case, fit: &Fit) -> Vec<f64> {
    let rows = (0..case.rows()).filter(|&row| case.weight(row) > 0.0);
    let terms = |row: usize| fit.weights.iter().map(|&(j, w)| case.x[row][j] * w).sum::<f64>();
    rows.map(|row| fit.intercept + terms(row)).collect()
}

/// Whether two paths have the same lambdas, and weights that are both optimal for `case`.
/// Where the optimum is not unique, its objective and predictions still are.
fn same_answers(case: &Case, got: &Path, wanted: &Path) -> Outcome {
    close("lambdas", &lambdas(got), &lambdas(wanted), 1e-7, 0.0)?;
    let checker = Checker::new(case);
    let largest_y = case.y.iter().fold(0.0, |size, y| y.abs().max(size));
    let link_size = if case.family == Family::Gaussian { largest_y } else { 1.0 };
    got.fits.iter().zip(&wanted.fits).try_for_each(|(got, wanted)| {
        let got = Fit { lambda: wanted.lambda, ..got.clone() };
        let objectives = [&got, wanted].map(|fit| [checker.objective(fit)]);
        close("objective", &objectives[0], &objectives[1], 1e-8, checker.null_objective())?;
        close("predictor", &links(case, &got), &links(case, wanted), 1e-4, link_size)
    })
}
