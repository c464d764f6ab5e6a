//! Each solver does what its name promises.

use enetd::Code;

use super::*;
use crate::oracle::Convention;

/// Whether `solver` itself gives the optimal answers that the default one does.
fn agrees(case: &Case, solver: Solver) -> Outcome {
    let path = solve(&with_solver(case, solver))?;
    let other = path.fits.iter().find(|fit| fit.diagnostics.solver != solver);
    require(other.is_none(), || format!("answered by another solver: {other:?}"))?;
    same_answers(case, &path, &solve(case)?)
}

#[test]
fn the_active_set_method_needs_no_fallback() {
    let cases = solvable(5000..5200).filter(|(_, case)| case.constraints.is_empty());
    for_cases(cases, |case| agrees(case, Solver::ActiveSet));
}

#[test]
fn clarabel_agrees_for_every_family_and_storage() {
    for_cases(solvable(5200..5400), |case| agrees(case, Solver::Clarabel));
}

#[test]
fn clarabel_finds_the_same_zeros() {
    for_cases(unique(5400..5480), |case| {
        // At the top of a grid a weight is on the point of entering, and may be either.
        let case = &with_lambdas(case, &solve(case)?, 0.9);
        let supports = |path: Path| -> Vec<Vec<usize>> {
            path.fits.iter().map(|fit| fit.weights.iter().map(|term| term.0).collect()).collect()
        };
        let got = supports(solve(&with_solver(case, Solver::Clarabel))?);
        let wanted = supports(solve(case)?);
        require(got == wanted, || format!("{got:?}, not {wanted:?}"))
    });
}

#[test]
fn the_ridge_closed_form_agrees_tall_and_wide() {
    for_cases(plain_gaussian(5500..5750), |case| {
        agrees(&Case { l1_ratio: 0.0, ..case.clone() }, Solver::Ridge)
    });
}

#[test]
fn ridge_at_lambda_zero_takes_the_shortest_of_the_exact_fits() {
    let wide = plain_gaussian(5750..6000).filter(|(_, case)| case.rows() < case.features());
    for_cases(wide, |case| {
        let case = Case {
            l1_ratio: 0.0,
            standardize: false,
            penalty_factors: None,
            lambdas: Some(vec![0.0]),
            ..with_solver(case, Solver::Ridge)
        };
        let path = solve(&case)?;
        require(!path.warnings.is_empty(), || "no warning of rank deficiency".into())?;
        // The shortest solution is the only one in the span of the rows.
        let checker = Checker::new(&case);
        let weights = case.weights_of(&path.fits[0]);
        let row = |row: usize| checker.columns.iter().map(|column| column[row]).collect();
        let mut basis: Vec<Vec<f64>> = Vec::new();
        for mut row in (0..checker.y.len()).map::<Vec<f64>, _>(row) {
            let length = norm(&row);
            remove_span(&basis, &mut row);
            if norm(&row) > 1e-10 * length {
                basis.push(row.iter().map(|value| value / norm(&row)).collect());
            }
        }
        let mut outside = weights.clone();
        remove_span(&basis, &mut outside);
        let share = norm(&outside) / norm(&weights);
        require(share < 1e-6, || format!("{share:e} of the weights is outside the rows' span"))
    });
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn norm(vector: &[f64]) -> f64 {
    dot(vector, vector).sqrt()
}

fn remove_span(orthonormal: &[Vec<f64>], vector: &mut [f64]) {
    for direction in orthonormal.iter().chain(orthonormal) {
        let part = dot(direction, vector);
        vector.iter_mut().zip(direction).for_each(|(value, along)| *value -= part * along);
    }
}

/// `steps` of w ← w − rate·g on centred and scaled columns, mapped back to the caller's units.
fn subgradient_by_hand(case: &Case, lambda: f64, rate: f64, steps: usize) -> Vec<f64> {
    let (rows, features) = (case.rows(), case.features());
    let weights: Vec<f64> = (0..rows).map(|row| case.weight(row)).collect();
    let total: f64 = weights.iter().sum();
    let less_mean = |values: &[f64]| -> Vec<f64> {
        values.iter().map(|value| value - dot(&weights, values) / total).collect()
    };
    let prepared = |values: Vec<f64>| if case.intercept { less_mean(&values) } else { values };
    let root_mean_square = |values: &[f64]| {
        (values.iter().zip(&weights).map(|(v, s)| s * v * v).sum::<f64>() / total).sqrt()
    };
    let unit =
        |j| if case.standardize { root_mean_square(&less_mean(&case.column(j))) } else { 1.0 };
    let units: Vec<f64> = (0..features).map(unit).collect();
    let columns: Vec<Vec<f64>> = (0..features)
        .map(|j| prepared(case.column(j)).iter().map(|value| value / units[j]).collect())
        .collect();
    let y = prepared((0..rows).map(|row| case.y[row] - case.offset(row)).collect());
    let (loss, ridge) = match case.convention {
        Convention::Qp => (2.0, 2.0),
        Convention::Mse => (2.0 / total, 2.0),
        Convention::Glmnet => (1.0 / total, 1.0 / root_mean_square(&y)),
        Convention::Sklearn => (1.0 / total, 1.0),
    };
    let mut w = vec![0.0; features];
    for _ in 0..steps {
        let fitted = |row: usize| columns.iter().zip(&w).map(|(x, w)| x[row] * w).sum::<f64>();
        let errors: Vec<f64> = (0..rows).map(|row| weights[row] * (fitted(row) - y[row])).collect();
        for (w, column) in w.iter_mut().zip(&columns) {
            let sign = if *w == 0.0 { 0.0 } else { f64::signum(*w) };
            let penalty = case.l1_ratio * sign + (1.0 - case.l1_ratio) * ridge * *w;
            *w -= rate * (loss * dot(column, &errors) + lambda * penalty);
        }
    }
    w.iter().zip(units).map(|(w, unit)| w / unit).collect()
}

fn subgradient_cases(seeds: Range<u64>) -> impl Iterator<Item = (u64, Case)> {
    let given = plain_gaussian(seeds).filter(|(_, case)| case.lambdas.is_some());
    given.map(|(seed, case)| {
        (seed, Case { penalty_factors: None, ..with_solver(&case, Solver::Subgradient) })
    })
}

#[test]
fn subgradient_takes_the_stated_steps_from_zero_and_admits_to_being_inexact() {
    for_cases(subgradient_cases(6000..6300), |case| {
        let checker = Checker::new(case);
        // The slope after one unit step from 0 gives a step size that is safe at any scale.
        let largest = case.lambdas.iter().flatten().fold(0.0, |a, &b| f64::max(a, b));
        let [one, two] = [1, 2].map(|steps| subgradient_by_hand(case, largest, 1.0, steps));
        let rate = 0.01 * (norm(&one) / norm(&two)).min(1.0);
        let case = Case { learning_rate: Some(rate), max_iterations: Some(7), ..case.clone() };
        attempt(&case)?.fits.iter().try_for_each(|fit| {
            let wanted = subgradient_by_hand(&case, fit.lambda, rate, 7);
            close("weights", &case.weights_of(fit), &wanted, 1e-9, 0.0)?;
            checker.check_diagnostics(fit)?;
            let said = &fit.diagnostics;
            close("violation", &[said.kkt_violation], &[checker.violation(fit)], 1e-6, 0.0)?;
            require(!said.converged && said.iterations == 7, || format!("{said:?}"))
        })
    });
}

#[test]
fn subgradient_with_its_own_step_size_gets_near_the_optimum() {
    let cases =
        subgradient_cases(6300..6600).filter(|(_, case)| case.intercept && case.standardize);
    for_cases(cases, |case| {
        let best = solve(&with_solver(case, Solver::Auto))?;
        let case = &Case { l1_ratio: 0.0, ..with_lambdas(case, &best, 1.0) };
        let (checker, best) = (Checker::new(case), solve(&with_solver(case, Solver::Auto))?);
        attempt(case)?.fits.iter().zip(&best.fits).try_for_each(|(fit, best)| {
            let excess =
                (checker.objective(fit) - checker.objective(best)) / checker.null_objective();
            require(excess < 0.05, || format!("{excess} of the null objective above the optimum"))
        })
    });
}

#[test]
fn subgradient_steps_that_are_too_long_are_an_error() {
    for_cases(subgradient_cases(6600..6700), |case| {
        let case = Case { learning_rate: Some(1e9), ..case.clone() };
        let error = case.solve(&Budget::unlimited()).err();
        let named = |error: &enetd::Error| error.detail.contains("learning_rate");
        let diverged = error.as_ref().is_some_and(|e| e.code == Code::Diverged && named(e));
        require(diverged, || format!("got {error:?}"))
    });
}
