//! Each fold is a fit to its training rows alone, scored by the metric's definition.

use enetd::Code;
use enetd::data::{Imputed, Moments};
use enetd::fit::{Fit, Source, path, prefers_moments};
use enetd::spec::{LossScale, RidgeScale};

use super::*;

/// A metric, straight from its definition.
fn score(held: &Sample, fit: &Fit, family: Family, metric: Metric) -> f64 {
    let rows = || 0..held.y.len();
    let link = |row: usize| {
        let terms = fit.weights.iter().map(|&(column, weight)| weight * held.x[row][column]);
        fit.intercept + terms.sum::<f64>() + held.offset.as_ref().map_or(0.0, |all| all[row])
    };
    if metric == Metric::Auc {
        let pairs = rows().flat_map(|a| rows().map(move |b| (a, b)));
        let (mut won, mut all) = (0.0, 0.0);
        for (a, b) in pairs.filter(|&(a, b)| held.y[a] > held.y[b]) {
            let weight = held.weight(a) * held.weight(b);
            won += weight * if link(a) == link(b) { 0.5 } else { f64::from(link(a) > link(b)) };
            all += weight;
        }
        return won / all;
    }
    let loss = |row: usize| {
        let y = held.y[row];
        let mean = match family {
            Family::Gaussian => link(row),
            Family::Binomial => 1.0 / (1.0 + (-link(row)).exp()),
            _ => link(row).exp(),
        };
        match (metric, family) {
            (Metric::Mae, _) => (y - mean).abs(),
            (Metric::Misclassification, _) => f64::from((mean > 0.5) != (y == 1.0)),
            (_, Family::Gaussian) => (y - mean).powi(2),
            (_, Family::Binomial) => -2.0 * if y == 1.0 { mean } else { 1.0 - mean }.ln(),
            _ => 2.0 * (if y > 0.0 { y * (y / mean).ln() } else { 0.0 } - y + mean),
        }
    };
    rows().map(|row| held.weight(row) * loss(row)).sum::<f64>() / held.total_weight()
}

fn fits(sample: &Sample, spec: &Spec, grid: &Grid) -> Vec<Fit> {
    path(Source::Rows(&sample.dataset()), spec, grid, &Budget::unlimited(), &|_, _| ())
        .unwrap()
        .fits
}

/// Repeats a whole cross-validation with one path for each fold.
fn check_against_separate_fits(sample: &Sample, folds: Folds, spec: &Spec, metric: Metric) {
    let search = Search { l1_ratios: vec![1.0, 0.3], ..search(metric) };
    let outcome = run(&sample.dataset(), folds, spec, &search).unwrap();
    let (ids, forward) = (&outcome.fold_ids, matches!(folds, Folds::Forward { .. }));
    for (curve, &l1_ratio) in outcome.curves.iter().zip(&search.l1_ratios) {
        let spec = Spec { l1_ratio, ..spec.clone() };
        for (point, fit) in fits(sample, &spec, &search.grid).iter().enumerate() {
            assert_close(curve.lambdas[point], fit.lambda);
            assert_eq!(curve.nonzero[point], fit.weights.len());
        }
        let mut weights = Vec::new();
        for (fold, block) in (u32::from(forward)..=*ids.iter().max().unwrap()).enumerate() {
            let training = sample.rows(|row| ids[row] < block || (!forward && ids[row] > block));
            let held = sample.rows(|row| ids[row] == block);
            let share = match spec.loss_scale {
                LossScale::Sum => training.total_weight() / sample.total_weight(),
                _ => 1.0,
            };
            let grid = Grid::Given(curve.lambdas.iter().map(|lambda| lambda * share).collect());
            for (fit, &actual) in fits(&training, &spec, &grid).iter().zip(&curve.fold_scores[fold])
            {
                assert_close(actual, score(&held, fit, spec.family, metric));
            }
            weights.push(held.total_weight());
        }
        assert_eq!(curve.fold_scores.len(), weights.len());
        let total: f64 = weights.iter().sum();
        for point in 0..curve.lambdas.len() {
            let scores =
                || curve.fold_scores.iter().zip(&weights).map(|(s, w)| (s[point], w / total));
            let mean: f64 = scores().map(|(score, share)| share * score).sum();
            let variance: f64 = scores().map(|(score, share)| share * (score - mean).powi(2)).sum();
            let error = (variance / (weights.len() - 1) as f64).sqrt();
            assert_close(curve.mean[point], mean);
            assert!((curve.standard_error[point] - error).abs() <= 1e-12 * mean);
        }
    }
}

#[test]
fn gaussian_folds_equal_separate_fits_from_sums_and_from_rows() {
    let summed = Spec {
        loss_scale: LossScale::Sum,
        ridge_scale: RidgeScale::Whole,
        intercept: false,
        standardize: false,
        ..Spec::default()
    };
    for (rows, features, from_sums) in [(150, 6, true), (30, 200, false)] {
        let plain = Sample::new(rows, features, Family::Gaussian, 5);
        assert_eq!(prefers_moments(&plain.dataset(), &summed, 12), from_sums);
        for sample in [plain.clone(), plain.weighted()] {
            for folds in [shuffled(4), Folds::Forward { count: Some(3) }] {
                check_against_separate_fits(&sample, folds, &Spec::default(), Metric::Deviance);
                check_against_separate_fits(&sample, folds, &summed, Metric::Deviance);
                check_against_separate_fits(&sample, folds, &Spec::default(), Metric::Mae);
            }
        }
    }
}

#[test]
fn folds_that_run_in_several_batches_equal_separate_fits() {
    let sample = Sample::new(160, 3, Family::Gaussian, 6);
    let forward = Folds::Forward { count: Some(19) };
    for folds in [shuffled(16), shuffled(17), shuffled(32), shuffled(160), forward] {
        check_against_separate_fits(&sample, folds, &Spec::default(), Metric::Deviance);
    }
}

#[test]
fn other_families_equal_separate_fits_in_every_metric() {
    let binomial = Sample::new(120, 4, Family::Binomial, 7);
    // Few distinct rows, so that many predictions tie.
    let mut coarse = binomial.clone();
    coarse.x.iter_mut().flatten().for_each(|cell| *cell = f64::from(*cell > 0.5));
    coarse.weights = binomial.clone().weighted().weights;
    for sample in [binomial.weighted(), coarse] {
        for metric in [Metric::Deviance, Metric::Mae, Metric::Auc, Metric::Misclassification] {
            check_against_separate_fits(&sample, shuffled(3), &spec(Family::Binomial), metric);
        }
    }
    let counts = Sample::new(90, 4, Family::Poisson, 8).weighted();
    for metric in [Metric::Deviance, Metric::Mae] {
        check_against_separate_fits(&counts, shuffled(3), &spec(Family::Poisson), metric);
    }
}

#[test]
fn missing_cells_take_the_mean_of_the_training_rows_alone() {
    let mut sample = Sample::new(60, 3, Family::Gaussian, 9);
    let ids: Vec<u32> = (0..60).map(|row| row / 20).collect();
    (0..60).for_each(|row| sample.x[row][0] += 3.0 * f64::from(ids[row]));
    let missing: Vec<u32> = (0..60).step_by(7).collect();
    let mut data = sample.dataset();
    data.imputed.push(Imputed { column: 0, rows: missing.clone() });
    data.impute(&data.observed_means());

    let search = search(Metric::Deviance);
    let curve = &run(&data, Folds::Given(&ids), &Spec::default(), &search).unwrap().curves[0];
    for (fold, scores) in (0..).zip(&curve.fold_scores) {
        let seen = sample.rows(|row| ids[row] != fold && row % 7 != 0);
        let mean = seen.x.iter().map(|row| row[0]).sum::<f64>() / seen.total_weight();
        let mut filled = sample.clone();
        missing.iter().for_each(|&row| filled.x[row as usize][0] = mean);
        let grid = Grid::Given(curve.lambdas.clone());
        let fits = fits(&filled.rows(|row| ids[row] != fold), &Spec::default(), &grid);
        let held = filled.rows(|row| ids[row] == fold);
        for (fit, &actual) in fits.iter().zip(scores) {
            assert_close(actual, score(&held, fit, Family::Gaussian, Metric::Deviance));
        }
    }
}

#[test]
fn a_held_out_outlier_leaves_no_trace_in_the_training_sums() {
    let mut sample = Sample::new(90, 3, Family::Gaussian, 10);
    sample.x[0][0] = 1e15;
    check_against_separate_fits(&sample, shuffled(3), &Spec::default(), Metric::Deviance);
}

#[test]
fn a_nearly_exact_fit_keeps_the_digits_of_its_tiny_scores() {
    let mut sample = Sample::new(90, 3, Family::Gaussian, 19);
    sample.y = sample.x.iter().zip(&sample.y).map(|(x, y)| x[0] - x[1] + 1e-7 * y).collect();
    let grid = Grid::Given(vec![0.1, 0.0]);
    let search = Search { grid: grid.clone(), ..search(Metric::Deviance) };
    let outcome = run(&sample.dataset(), shuffled(3), &Spec::default(), &search).unwrap();
    let training = sample.rows(|row| outcome.fold_ids[row] != 0);
    let held = sample.rows(|row| outcome.fold_ids[row] == 0);
    let fit = &fits(&training, &Spec::default(), &grid)[1];
    let expected = score(&held, fit, Family::Gaussian, Metric::Deviance);
    assert!(expected < 1e-13);
    assert_close(outcome.curves[0].fold_scores[0][1], expected);
}

#[test]
fn the_sums_of_each_fold_give_the_same_outcome_as_the_rows() {
    let sample = Sample::new(120, 5, Family::Gaussian, 11).weighted();
    let (spec, budget) = (Spec::default(), Budget::unlimited());
    let rows = run(&sample.dataset(), shuffled(4), &spec, &search(Metric::Deviance)).unwrap();
    let reduce =
        |fold| Moments::of(&sample.rows(|row| rows.fold_ids[row] == fold).dataset(), &budget);
    let folds: Vec<_> = (0..4).map(|fold| reduce(fold).unwrap()).collect();
    let from_sums = |folds, metric| {
        cross_validate(Folded::Moments(folds), &spec, &search(metric), &budget, &|_, _| ())
    };

    let sums = from_sums(&folds, Metric::Deviance).unwrap();
    let scores = |outcome: &CrossValidation| outcome.curves[0].fold_scores.concat();
    scores(&sums).into_iter().zip(scores(&rows)).for_each(|(a, b)| assert_close(a, b));
    assert_close(sums.lambda_1se, rows.lambda_1se);
    assert_close(sums.fit.intercept, rows.fit.intercept);

    assert!(from_sums(&folds, Metric::Mae).unwrap_err().detail.contains("needs the rows"));
    assert!(from_sums(&folds[..1], Metric::Deviance).unwrap_err().detail.contains("needs 2 folds"));
}

#[test]
fn a_score_that_cannot_be_given_is_an_error_that_names_the_fold() {
    let ids: Vec<u32> = (0..30).map(|row| row / 10).collect();
    let fail = |sample: &Sample, family, metric| {
        run(&sample.dataset(), Folds::Given(&ids), &spec(family), &search(metric)).unwrap_err()
    };
    let mut labels = Sample::new(30, 2, Family::Binomial, 12);
    labels.y[10..20].fill(1.0);
    let error = fail(&labels, Family::Binomial, Metric::Auc);
    assert!(
        error.detail.starts_with("in fold 1 of 3") && error.detail.contains("one class"),
        "{error}"
    );
    let error = fail(&labels, Family::Gaussian, Metric::Auc);
    assert!(error.detail.contains("binomial") && error.field.unwrap() == "metric");

    labels.y[..10].fill(1.0);
    let error = fail(&labels, Family::Binomial, Metric::Deviance);
    assert!(error.detail.starts_with("in fold 2 of 3"), "{error}");

    let mut counts = Sample::new(30, 2, Family::Poisson, 13);
    counts.x[25][0] = 1e6;
    let error = fail(&counts, Family::Poisson, Metric::Deviance);
    assert!(error.detail.starts_with("in fold 2") && error.detail.contains("overflows"), "{error}");
    assert_eq!(error.code, Code::InvalidData);
}
