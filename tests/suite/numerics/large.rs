//! Problems large enough for the methods that small ones never reach: screening, the Hessian left
//! as data, conjugate gradients, sweeps, lambdas in lockstep, the system of rows by rows, and work
//! cut into tasks.

use std::sync::atomic::Ordering::Relaxed;

use enetd::Code;

use super::*;
use crate::support::Machine;

/// A table as indicators of some categories, one for each level, and a numeric column.
fn categorical(seed: u64, rows: usize, levels: &[usize], family: Family) -> Case {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut row = || {
        let mut row = vec![random.f64()];
        for &count in levels {
            let level = random.usize(..count);
            row.extend((0..count).map(|other| f64::from(u8::from(other == level))));
        }
        let chance = 0.2 + 0.3 * row[0] + 0.3 * row[1];
        (row, f64::from(u8::from(random.f64() < chance)))
    };
    let (x, y) = (0..rows).map(|_| row()).unzip();
    let template = serde_json::json!({
        "y": [], "convention": "glmnet", "family": "gaussian", "l1_ratio": 0.5,
        "intercept": true, "standardize": true, "n_lambdas": 20,
    });
    Case { x, y, family, sparse: true, ..serde_json::from_value(template).unwrap() }
}

/// Counts scattered over a matrix, `per_row` in each row, and a response that a few columns explain.
fn scattered(seed: u64, shape: (usize, usize), per_row: usize, family: Family) -> Case {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut row = || {
        let mut row = vec![0.0; shape.1];
        (0..per_row).for_each(|_| row[random.usize(..shape.1)] += 0.5 + random.f64());
        let signal = row[..10].iter().sum::<f64>() - row[10..20].iter().sum::<f64>();
        let y = match family {
            Family::Gaussian => signal + random.f64(),
            Family::Binomial => f64::from(u8::from(signal + 4.0 * random.f64() > 2.0)),
            _ => (signal / 4.0).exp() * (0.1 + random.f64()),
        };
        (row, y)
    };
    let (x, y) = (0..shape.0).map(|_| row()).unzip();
    Case { x, y, n_lambdas: Some(40), ..categorical(seed, 0, &[], family) }
}

#[test]
fn fine_sparse_paths_are_optimal_with_any_options() {
    let families = [Family::Gaussian, Family::Binomial, Family::Poisson, Family::Gamma];
    let cases = (0..16).map(|seed| {
        let mut case = scattered(seed, (400, 700), 5, families[seed as usize % 4]);
        let by_row = |scale: f64| (0..400).map(|row| scale * f64::from(1 + row % 3)).collect();
        match seed / 4 {
            0 => case.l1_ratio = 0.9,
            1 => (case.intercept, case.standardize) = (false, false),
            2 => (case.sample_weights, case.offset) = (Some(by_row(1.0)), Some(by_row(0.1))),
            _ => (case.lower, case.upper) = (Some(vec![0.0; 700]), Some(vec![0.3; 700])),
        }
        (seed, Case { lambda_min_ratio: Some(0.05), ..case })
    });
    for_cases(cases, |case| {
        let top = &solve(case)?.fits[0].weights;
        require(top.is_empty(), || format!("{top:?} are nonzero at the top"))
    });
}

#[test]
fn a_bound_nearer_than_the_tolerance_is_reached_on_sparse_data() {
    let cases = (0..).zip([Family::Gaussian, Family::Binomial]).map(|(seed, family)| {
        let (lower, solver) = (Some(vec![-1e-10; 700]), Some(Solver::ActiveSet));
        let case = scattered(seed, (400, 700), 5, family);
        (seed, Case { lower, solver, lambda_min_ratio: Some(0.05), ..case })
    });
    for_cases(cases, |case| solve(case).map(drop));
}

#[test]
fn a_path_is_solved_in_the_memory_of_one_lambda_at_a_time() {
    let case = Case { sparse: false, ..scattered(5, (600, 200), 300, Family::Binomial) };
    let (machine, budget) = Machine::with_memory(usize::MAX);
    case.solve(&budget).unwrap();
    let (_, scarce) = Machine::with_memory(machine.peak.load(Relaxed) / 3);
    Checker::new(&case).check_path(&case.solve(&scarce).unwrap()).unwrap();
}

#[test]
fn fine_paths_of_awkward_problems_are_optimal_or_refused() {
    let cases = (0..400).map(|seed| (seed, Case::random(seed, Difficulty::Awkward)));
    let fine = |(seed, case)| {
        (seed, Case { lambdas: None, n_lambdas: Some(50), constraints: vec![], ..case })
    };
    for_cases(cases.filter(|(_, case)| case.family != Family::Gaussian).map(fine), is_handled);
}

#[test]
fn weights_that_ran_off_are_not_excused_by_their_own_rounding() {
    // Without an intercept, means of 3e7 spreads make the Hessian singular to working precision.
    let case =
        Case { lambdas: None, n_lambdas: Some(60), ..Case::random(46355, Difficulty::Awkward) };
    let outcome = case.solve(&Budget::unlimited());
    assert!(!matches!(oracle::judge(&case, &outcome), Verdict::Wrong(_)));
    let objectives: Vec<f64> =
        outcome.iter().flat_map(|path| &path.fits).map(|fit| fit.diagnostics.objective).collect();
    assert!(objectives.is_sorted_by(|earlier, later| *later <= earlier * 1.001), "{objectives:?}");
}

#[test]
fn one_tall_fit_is_optimal_whether_it_needs_few_features_or_all() {
    let cases = (0..).zip([Family::Gaussian, Family::Binomial]).flat_map(|(seed, family)| {
        let case =
            Case { sparse: false, n_lambdas: None, ..scattered(seed, (2000, 160), 300, family) };
        [0.5, 0.1, 1e-4].map(|lambda| (seed, Case { lambdas: Some(vec![lambda]), ..case.clone() }))
    });
    for_cases(cases, |case| solve(case).map(drop));
}

#[test]
fn spare_cores_change_no_digit() {
    let cases = [
        scattered(1, (1500, 2000), 8, Family::Gaussian),
        scattered(2, (1500, 2000), 8, Family::Binomial),
        Case { sparse: false, ..scattered(3, (4000, 70), 100, Family::Poisson) },
        Case { sparse: false, ..scattered(4, (300, 1500), 1000, Family::Gaussian) },
    ];
    let (_, one_core) = Machine::with_memory(usize::MAX);
    for_cases((0..).zip(cases), |case| {
        let case = Case { lambda_min_ratio: Some(0.05), ..case.clone() };
        let [shared, alone] = [attempt(&case)?, case.solve(&one_core).unwrap()];
        require(format!("{shared:?}") == format!("{alone:?}"), || "the paths differ".into())
    });
}

#[test]
fn sparse_paths_with_large_supports_are_optimal() {
    let cases = [
        (Family::Gaussian, 0.5),
        (Family::Gaussian, 0.0),
        (Family::Binomial, 0.5),
        (Family::Poisson, 1.0),
    ];
    let cases = (0..).zip(cases).map(|(seed, (family, l1_ratio))| {
        let case = categorical(seed, 3000, &[5, 300, 400], family);
        (seed, Case { l1_ratio, lambda_min_ratio: Some(0.01), n_lambdas: Some(10), ..case })
    });
    for_cases(cases, |case| solve(case).map(drop));
}

#[test]
fn tall_indicators_are_optimal() {
    let case = categorical(1, 30_000, &[5, 8, 10, 12, 20, 30], Family::Gaussian);
    solve(&Case { n_lambdas: Some(4), ..case }).unwrap();
}

#[test]
fn wide_paths_near_ridge_are_optimal() {
    let cases = (0..24).map(|seed| {
        let l1_ratio = [0.0, 0.01][seed as usize % 2];
        let free = Case {
            lower: None,
            upper: None,
            constraints: vec![],
            ..Case::random_of_shape(seed, 30, 300)
        };
        (seed, Case { l1_ratio, penalty_factors: None, lambdas: None, n_lambdas: Some(12), ..free })
    });
    for_cases(cases, is_handled);
}

#[test]
fn a_level_with_no_event_is_refused_only_without_a_penalty() {
    for family in [Family::Binomial, Family::Poisson] {
        let mut case = Case {
            lambdas: Some(vec![0.0]),
            n_lambdas: None,
            ..categorical(2, 5000, &[5, 12], family)
        };
        solve(&case).unwrap();

        case.x.iter().zip(&mut case.y).filter(|(row, _)| row[7] == 1.0).for_each(|(_, y)| *y = 0.0);
        let error = case.solve(&Budget::unlimited()).unwrap_err();
        assert_eq!((error.code, error.column), (Code::Unbounded, Some(7.into())));

        // As the reference level it has no column, and only a mix of the others picks it out.
        case.x.iter_mut().for_each(|row| _ = row.remove(7));
        assert_eq!(case.solve(&Budget::unlimited()).unwrap_err().code, Code::Unbounded);
        solve(&Case { lambdas: Some(vec![1e-6]), ..case }).unwrap();
    }
}

#[test]
fn a_row_of_almost_no_weight_is_not_taken_for_separation() {
    let case = categorical(3, 5000, &[5, 12], Family::Poisson);
    let weights = (0..case.rows()).map(|row| if row == 0 { 1e-9 } else { 1.0 }).collect();
    solve(&Case {
        lambdas: Some(vec![0.0]),
        n_lambdas: None,
        sample_weights: Some(weights),
        ..case
    })
    .unwrap();
}
