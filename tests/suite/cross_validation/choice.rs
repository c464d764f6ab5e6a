//! The choice of lambda and the L1 share.

use std::sync::Mutex;

use super::*;

fn given(lambdas: &[f64], metric: Metric) -> Search {
    Search { grid: Grid::Given(lambdas.to_vec()), ..search(metric) }
}

#[test]
fn the_rules_choose_the_best_score_and_the_largest_lambda_near_it() {
    for (family, metric, sign) in
        [(Family::Gaussian, Metric::Deviance, 1.0), (Family::Binomial, Metric::Auc, -1.0)]
    {
        let data = Sample::new(100, 20, family, 14).dataset();
        let search = Search { l1_ratios: vec![0.0, 1.0, 0.1], ..search(metric) };
        let outcome = run(&data, shuffled(5), &spec(family), &search).unwrap();
        let points =
            outcome.curves.iter().flat_map(|curve| (0..12).map(move |point| (curve, point)));
        let loss = |(curve, point): &(&enetd::fit::cv::Curve, usize)| sign * curve.mean[*point];
        let (curve, best) = points.min_by(|a, b| loss(a).total_cmp(&loss(b))).unwrap();
        let limit = loss(&(curve, best)) + curve.standard_error[best];
        let near = (0..12).find(|&point| loss(&(curve, point)) <= limit).unwrap();
        assert_eq!(outcome.l1_ratio, curve.l1_ratio);
        assert_eq!(outcome.lambda_min, curve.lambdas[best]);
        assert_eq!(outcome.lambda_1se, curve.lambdas[near]);
        assert_eq!(outcome.fit.lambda, outcome.lambda_min);
        assert_eq!(outcome.fit.weights.len(), curve.nonzero[best]);

        let search = Search { select: Select::WithinOneError, ..search };
        let cautious = run(&data, shuffled(5), &spec(family), &search).unwrap();
        assert_eq!(cautious.fit.lambda, outcome.lambda_1se);
        assert_eq!(cautious.curves[1].fold_scores, outcome.curves[1].fold_scores);
    }
}

#[test]
fn ties_go_to_the_larger_lambda_in_any_order() {
    let data = Sample::new(40, 3, Family::Gaussian, 15).dataset();
    let search = Search { l1_ratios: vec![0.5, 1.0], ..given(&[50.0, 90.0, 70.0], Metric::Mae) };
    let outcome = run(&data, shuffled(4), &Spec::default(), &search).unwrap();
    assert_eq!(outcome.curves[0].lambdas, [50.0, 90.0, 70.0]);
    assert_eq!((outcome.lambda_min, outcome.lambda_1se, outcome.l1_ratio), (90.0, 90.0, 0.5));
}

#[test]
fn a_tie_between_l1_shares_goes_to_the_larger_lambda() {
    // One feature that separates the classes: any model that uses it has an area of 1.
    let y: Vec<f64> = (0..20).map(|row| f64::from(row % 2)).collect();
    let data = Dataset::new(Matrix::from_column_major(20, 1, y.clone()), y);
    let search = Search { l1_ratios: vec![1.0, 0.2, 0.5], ..search(Metric::Auc) };
    let outcome = run(&data, shuffled(2), &spec(Family::Binomial), &search).unwrap();
    assert!(outcome.curves.iter().all(|curve| curve.mean[1] == 1.0));
    assert_eq!(outcome.l1_ratio, 0.2);
}

#[test]
fn a_best_lambda_at_the_edge_earns_a_warning() {
    let data = Sample::new(200, 3, Family::Gaussian, 16).dataset();
    let warnings = |lambdas| {
        let search = given(lambdas, Metric::Deviance);
        run(&data, shuffled(4), &Spec::default(), &search).unwrap().warnings.concat()
    };
    assert!(warnings(&[1.0, 0.5]).contains("smallest, at the edge"));
    assert!(warnings(&[100.0, 50.0]).contains("largest, at the edge"));
    assert_eq!(warnings(&[0.5]), "");

    let noisy = Sample::new(40, 30, Family::Gaussian, 17).dataset();
    let search = given(&[100.0, 0.3, 1e-4], Metric::Deviance);
    let outcome = run(&noisy, shuffled(4), &Spec::default(), &search).unwrap();
    assert_eq!((outcome.lambda_min, outcome.warnings.len()), (0.3, 0));
}

#[test]
fn progress_rises_to_its_total() {
    let data = Sample::new(60, 3, Family::Gaussian, 18).dataset();
    let search = Search { l1_ratios: vec![0.5, 1.0], ..search(Metric::Deviance) };
    let reports = Mutex::new(Vec::new());
    let progress = |done, total| reports.lock().unwrap().push((done, total));
    let folded = Folded::Rows(&data, shuffled(4));
    cross_validate(folded, &Spec::default(), &search, &Budget::unlimited(), &progress).unwrap();
    let reports = reports.into_inner().unwrap();
    assert!(reports.is_sorted());
    assert_eq!(reports.last(), Some(&(120, 120)));
}
