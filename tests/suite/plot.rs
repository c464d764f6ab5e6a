//! The plots, drawn from made-up results. Set `ENETD_PLOTS` to a folder to keep them and look.

use enetd::fit::cv::{CrossValidation, Curve, Metric};
use enetd::fit::{Diagnostics, Fit};
use enetd::spec::Solver;
use enetd::wire::plot;

fn fit(lambda: f64, weights: impl IntoIterator<Item = f64>) -> Fit {
    let weights: Vec<_> = weights.into_iter().enumerate().filter(|pair| pair.1 != 0.0).collect();
    let diagnostics = Diagnostics {
        converged: true,
        solver: Solver::ActiveSet,
        iterations: 1,
        objective: 0.0,
        kkt_violation: 0.0,
        duality_gap: None,
        nonzero: weights.len(),
        deviance_explained: None,
        multipliers: None,
        status: None,
        primal_residual: None,
        dual_residual: None,
    };
    Fit { lambda, weights, intercept: 0.0, diagnostics }
}

fn grid(count: usize) -> Vec<f64> {
    (0..count).map(|step| 1e-4f64.powf(step as f64 / count as f64)).collect()
}

/// Soft-thresholded weights, of which the first feature's is the largest.
fn lasso(features: usize, lambdas: &[f64]) -> Vec<Fit> {
    let weight = |feature: usize, lambda: f64| {
        ((feature as f64 + 1.0).powf(-0.5) - lambda).max(0.0) * [1.0, -1.0, 1.0][feature % 3]
    };
    lambdas.iter().map(|&lambda| fit(lambda, (0..features).map(|j| weight(j, lambda)))).collect()
}

fn search(l1_ratios: &[f64], lambdas: &[f64], score: impl Fn(f64) -> f64) -> CrossValidation {
    let curves = l1_ratios.iter().map(|&l1_ratio| Curve {
        l1_ratio,
        lambdas: lambdas.to_vec(),
        mean: lambdas.iter().map(|&lambda| score(lambda) * (2.0 - l1_ratio)).collect(),
        standard_error: lambdas.iter().map(|&lambda| score(lambda) / 10.0).collect(),
        fold_scores: Vec::new(),
        nonzero: (0..lambdas.len()).collect(),
    });
    let lambda_min = lambdas[lambdas.len() / 2];
    CrossValidation {
        curves: curves.collect(),
        l1_ratio: l1_ratios[l1_ratios.len() - 1],
        lambda_min,
        lambda_1se: lambdas[lambdas.len() / 3],
        fold_ids: Vec::new(),
        fit: fit(lambda_min, []),
        warnings: Vec::new(),
        fell_back: false,
    }
}

fn valley(lambda: f64) -> f64 {
    1.0 + ((lambda + 1e-5).log10() + 2.0).powi(2) / 4.0
}

/// Checks what must hold of any plot: it is small, and all of it lies on the canvas.
fn checked(name: &str, svg: String) -> String {
    if let Some(folder) = std::env::var_os("ENETD_PLOTS") {
        std::fs::write(std::path::Path::new(&folder).join(format!("{name}.svg")), &svg).unwrap();
    }
    assert!(svg.starts_with(r#"<svg width="900" height="540""#) && svg.ends_with("</svg>\n"));
    assert!(svg.len() < 300_000, "{name} takes {} bytes", svg.len());
    assert!(!svg.contains("NaN") && !svg.contains("inf"), "{name}");
    for (attribute, limit) in
        [("x", 1800), ("cx", 1800), ("y", 1080), ("cy", 1080), ("points", 1800)]
    {
        for value in svg.split(&format!(" {attribute}=\"")).skip(1) {
            for number in value.split('"').next().unwrap().split_terminator([' ', ',']) {
                assert!((0..=limit).contains(&number.parse().unwrap()), "{name}: {number}");
            }
        }
    }
    svg
}

fn path(name: &str, fits: &[Fit]) -> String {
    checked(name, plot::path(fits, &|feature| format!("feature {feature}")))
}

/// Each text with its place.
fn texts(svg: &str) -> Vec<(i32, i32, &str)> {
    (svg.split("<text ").skip(1))
        .map(|element| {
            let quoted: Vec<_> = element.split('"').collect();
            (
                quoted[1].parse().unwrap(),
                quoted[3].parse().unwrap(),
                element.lines().nth(1).unwrap(),
            )
        })
        .collect()
}

fn place(svg: &str, text: &str) -> (i32, i32) {
    let found = texts(svg).into_iter().find(|found| found.2 == text);
    found.map(|(x, y, _)| (x, y)).unwrap_or_else(|| panic!("no {text} in {:?}", texts(svg)))
}

#[test]
fn a_weight_is_drawn_where_the_axes_say() {
    let svg = path("placed", &[fit(10.0, [0.0]), fit(0.1, [30.0]), fit(0.001, [70.0])]);
    let (x, y) = (place(&svg, "0.1").0, place(&svg, "30").1);
    assert!(svg.contains(&format!(r#"<circle cx="{x}" cy="{y}""#)));
    assert_eq!(place(&svg, "feature 0").1, place(&svg, "70").1);
}

#[test]
fn the_largest_weights_are_named_and_no_names_overlap() {
    let twins = [fit(1.0, [0.0; 12]), fit(0.1, [-1.0; 12])];
    let cases = [(lasso(2, &grid(100)), 2), (lasso(20_000, &grid(100)), 10), (twins.to_vec(), 10)];
    for (case, (fits, named)) in cases.into_iter().enumerate() {
        let svg = path(&format!("named_{case}"), &fits);
        let mut rows: Vec<_> = (0..named).map(|j| place(&svg, &format!("feature {j}")).1).collect();
        rows.sort_unstable();
        assert!(rows.windows(2).all(|pair| pair[1] - pair[0] >= 30), "{rows:?}");
        assert_eq!(svg.matches("\nfeature ").count(), named);
    }
}

#[test]
fn the_order_of_lambdas_makes_no_difference() {
    let sorted = path("sorted", &lasso(5, &[0.9, 0.3, 0.01, 0.0]));
    assert_eq!(sorted, path("shuffled", &lasso(5, &[0.01, 0.9, 0.0, 0.3, 0.9])));
}

#[test]
fn any_grid_gives_a_small_plot_with_marks() {
    let grids = [
        vec![0.1],
        vec![0.0],
        vec![0.1, 0.0],
        vec![0.1, 0.1000001],
        vec![f64::MAX, 5e-324, 0.0],
        vec![5e-324],
        vec![f64::MAX],
        grid(10_000),
    ];
    for (case, lambdas) in grids.iter().enumerate() {
        assert!(path(&format!("grid_{case}"), &lasso(150, lambdas)).contains("nonzero"));
        let svg = plot::cross_validation(&search(&[1.0], lambdas, valley), Metric::Mae);
        assert!(checked(&format!("cv_grid_{case}"), svg).contains("<circle"));
    }
}

#[test]
fn weights_of_any_size_are_told_apart() {
    for size in [1e-280, 1e-12, 1e12, f64::MAX] {
        let svg = path(&format!("size_{size:.0e}"), &[fit(1.0, []), fit(0.1, [size, -size])]);
        assert!(place(&svg, "feature 1").1 - place(&svg, "feature 0").1 > 600, "{size}");
    }
    let zeros = path("zeros", &[fit(1.0, []), fit(0.1, [])]);
    assert!(zeros.contains("Every weight is 0"));
}

#[test]
fn names_stay_text() {
    let long = format!("{}=Stone Brook", "neighbourhood".repeat(10_000));
    let names = ["</text><script>\"&", "a\0\u{1b}\nb\u{ffff}", &long, &"価格".repeat(40), ""];
    let svg = checked("names", plot::path(&lasso(5, &grid(20)), &|j| names[j].to_owned()));
    place(&svg, "&lt;/text&gt;&lt;script&gt;&quot;&amp;");
    place(&svg, "a   b\u{fffd}");
    place(&svg, "neighbourhoodne…od=Stone Brook");
}

#[test]
fn cross_validation_shows_the_bars_and_both_lambdas_of_the_chosen_curve() {
    let result = search(&[0.1, 0.5, 1.0], &grid(100), valley);
    let svg = checked("cv", plot::cross_validation(&result, Metric::Deviance));
    assert!(place(&svg, "lambda_1se 0.0479").0 < place(&svg, "lambda_min 0.01").0);
    assert!(place(&svg, "l1_ratio 0.1").1 < place(&svg, "l1_ratio 1").1);
    assert_eq!(svg.matches("<circle").count(), 100);
}

#[test]
fn many_curves_and_odd_scores_stay_legible() {
    let l1_ratios: Vec<f64> = (0..=100).map(|step| f64::from(step) / 100.0).collect();
    let many = plot::cross_validation(&search(&l1_ratios, &grid(50), valley), Metric::Auc);
    place(&checked("cv_many", many.clone()), "l1_ratio 1");
    assert!(many.contains("10 of 101 curves"));

    let steep = search(&[1.0], &grid(50), |lambda| valley(lambda) + (1e-3 / lambda).powi(20));
    let steep = checked("cv_steep", plot::cross_validation(&steep, Metric::Deviance));
    place(&steep, "held-out mean deviance (log scale)");

    let peak = search(&[1.0], &grid(50), |lambda| 1.0 / valley(lambda));
    let peak = checked("cv_peak", plot::cross_validation(&peak, Metric::Auc));
    assert!(place(&peak, "lambda_min 0.01").1 > 800, "the note is clear of the curve");

    let perfect = search(&[1.0], &grid(50), |_| 0.0);
    checked("cv_perfect", plot::cross_validation(&perfect, Metric::Misclassification));
}
