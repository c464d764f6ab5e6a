//! Problems large enough for the methods that small ones never reach: screening, the Hessian left
//! as data, conjugate gradients, the system of rows by rows, and work cut into tasks.

use enetd::Code;

use super::*;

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
