//! Every answer is optimal, and what it says of itself is true.

use enetd::Code;

use super::*;

#[test]
fn ordinary_problems_get_optimal_answers() {
    for_cases(ordinary(0..600), |case| {
        match oracle::judge(case, &case.solve(&Budget::unlimited())) {
            Verdict::Optimal(worst) => {
                require(worst < 1.01e-9, || format!("rounding excused {worst:e}"))
            }
            Verdict::RightlyRefused => Ok(()),
            verdict => Err(format!("{verdict:?}")),
        }
    });
}

#[test]
fn awkward_problems_get_optimal_answers() {
    for_cases((0..600).map(|seed| (seed, Case::random(seed, Difficulty::Awkward))), is_handled);
}

#[test]
fn problems_large_enough_for_blocks_screening_and_threads_get_optimal_answers() {
    let shapes = [(9000, 25), (400, 150), (130, 130), (60, 1200), (250, 600)];
    let cases = (0..30).zip(shapes.into_iter().cycle()).map(|(seed, (rows, features))| {
        (seed, Case { constraints: vec![], ..Case::random_of_shape(seed, rows, features) })
    });
    for_cases(cases, is_handled);
}

#[test]
fn every_point_of_a_full_path_is_optimal() {
    let cases = ordinary(600..660).filter(|(_, case)| case.constraints.is_empty());
    for_cases(cases, |case| is_handled(&Case { lambdas: None, n_lambdas: None, ..case.clone() }));
}

#[test]
fn the_checker_rejects_an_answer_that_is_slightly_off() {
    for_cases(unique(0..100), |case| {
        let (checker, path) = (Checker::new(case), solve(case)?);
        let Some(fit) = path.fits.iter().find(|fit| !fit.weights.is_empty()) else { return Ok(()) };
        let feature = fit.weights[0].0;
        let mut moved = fit.clone();
        moved.weights[0].1 += 1e-5 * (fit.weights[0].1.abs() + 1.0 / checker.spreads[feature]);
        moved.diagnostics.objective = checker.objective(&moved);
        let fault = checker.check(&moved).err().unwrap_or_default();
        let noticed = ["violates", "bounds", "constraint"].iter().any(|word| fault.contains(word));
        require(noticed, || format!("a moved weight got: {fault:?}"))
    });
}

#[test]
fn the_duality_gap_of_an_optimum_is_tiny() {
    for_cases(solvable(700..900), |case| {
        let null = Checker::new(case).null_objective();
        solve(case)?.fits.iter().try_for_each(|fit| {
            let (gap, size) = (fit.diagnostics.duality_gap, fit.diagnostics.objective.max(null));
            require(gap.is_some_and(|gap| gap <= 1e-6 * size), || format!("gap {gap:?} of {size}"))
        })
    });
}

#[test]
fn an_unfinished_answer_says_so_and_its_gap_bounds_its_excess() {
    let cases = solvable(900..1100).filter(|(_, case)| case.constraints.is_empty());
    for_cases(cases, |case| {
        let (checker, best) = (Checker::new(case), solve(case)?);
        let limited = Case { max_iterations: Some(1), ..with_lambdas(case, &best, 1.0) };
        attempt(&limited)?.fits.iter().zip(&best.fits).try_for_each(|(fit, best)| {
            checker.check_diagnostics(fit)?;
            if fit.diagnostics.converged {
                checker.check(fit)?;
            }
            let excess = checker.objective(fit) - checker.objective(best);
            let gap = fit.diagnostics.duality_gap.ok_or("no gap")?;
            let slack = 1e-10 * checker.objective(fit).max(checker.null_objective());
            require(excess <= gap + slack, || format!("the gap is {gap:e}, the excess {excess:e}"))
        })
    });
}

#[test]
fn the_grid_falls_geometrically_from_where_the_first_penalised_weight_enters() {
    let holds_zero = |case: &Case, j| case.bounds(j).0 <= 0.0 && case.bounds(j).1 >= 0.0;
    let cases = ordinary(1100..1400).filter(|(_, case)| {
        let unpenalised = case.penalty_factors.is_some() && case.family != Family::Gaussian;
        let tall = case.rows() > 4 * case.features();
        (tall || !unpenalised) && (0..case.features()).all(|j| holds_zero(case, j))
    });
    for_cases(cases, |case| {
        let (constraints, lambdas, n_lambdas) = (vec![], None, Some(3));
        let case = Case { constraints, lambdas, n_lambdas, lambda_min_ratio: None, ..case.clone() };
        let Ok(path) = attempt(&case) else { return is_handled(&case) };
        let for_top = Case { l1_ratio: case.l1_ratio.max(0.001), ..case.clone() };
        let (checker, top_fit) = (Checker::new(&for_top), &solve(&for_top)?.fits[0]);
        let entered = top_fit.weights.iter().find(|&&(j, _)| checker.l1[j] > 0.0);
        require(entered.is_none(), || format!("{entered:?} is nonzero at the top"))?;
        let top = Some(checker.top_lambda(Some(top_fit))).filter(|&top| top > 0.0).unwrap_or(1.0);
        let ratio: f64 = if case.rows() > case.features() { 1e-4 } else { 1e-2 };
        let ratio = if case.l1_ratio < 0.001 { ratio / 1000.0 } else { ratio };
        let grid = super::lambdas(&path);
        let shares = [grid[0] / top, grid[1] / top / ratio.sqrt(), grid[2] / top / ratio];
        close("grid", &shares, &[1.0; 3], 1e-6, 0.0)
    });
}

#[test]
fn without_a_penalty_separation_is_refused_and_overlap_is_solved() {
    let cases = ordinary(1400..1700)
        .filter(|(_, case)| !matches!(case.family, Family::Gaussian | Family::Gamma));
    let (refused, solved) = (std::cell::Cell::new(0), std::cell::Cell::new(0));
    for_cases(cases, |case| {
        let (lambdas, n_lambdas, lambda_min_ratio) = (Some(vec![0.0]), None, None);
        let case = Case { lambdas, n_lambdas, lambda_min_ratio, ..case.clone() };
        is_handled(&case)?;
        let tally = if attempt(&case).is_ok() { &solved } else { &refused };
        tally.set(tally.get() + 1);
        Ok(())
    });
    assert!(refused.get() > 20 && solved.get() > 20, "{refused:?} refused, {solved:?} solved");
}

#[test]
fn constraints_that_contradict_each_other_are_infeasible() {
    for_cases(solvable(1700..1900).filter(|(_, case)| !case.constraints.is_empty()), |case| {
        let mut case = case.clone();
        let mut opposite = case.constraints[0].clone();
        let (lower, upper) = (opposite.lower, opposite.upper);
        (opposite.lower, opposite.upper) = match upper.is_finite() {
            true => (upper + 0.1 * upper.abs() + 0.01, f64::INFINITY),
            false => (f64::NEG_INFINITY, lower - 0.1 * lower.abs() - 0.01),
        };
        case.constraints.push(opposite);
        let code = case.solve(&Budget::unlimited()).err().map(|error| error.code);
        require(code == Some(Code::Infeasible), || format!("got {code:?}"))
    });
}

/// Missed separation, overflow at a tweedie response of 0, zero columns in constraints, and weights
/// flung along a null space.
#[test]
fn the_hardest_kinds_of_awkward_problem_are_handled() {
    let seeds = [162, 765, 1670, 3712, 5022, 7252, 11_759, 13_705, 14_087, 25_644, 44_538, 80_062];
    for_cases(
        seeds.into_iter().map(|seed| (seed, Case::random(seed, Difficulty::Awkward))),
        is_handled,
    );
}

#[test]
fn a_row_of_weight_zero_may_hold_any_response() {
    let gamma = enetd::family::Family::Gamma;
    assert!(gamma.check_response(&[0.0, 1.0], Some(&[0.0, 1.0])).is_ok());
    assert_eq!(gamma.check_response(&[1.0, 0.0], Some(&[0.0, 1.0])).unwrap_err().row, Some(1));
    assert_eq!(gamma.deviance(&[1.0, 1.0], &[-1e5, 0.0], Some(&[0.0, 1.0])), 0.0);
}
