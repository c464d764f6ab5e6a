//! Answers equal those of glmnet, scikit-learn and glum, each run at a very tight tolerance.

use enetd::fit::cv::{Folded, Folds, Metric, Search, Select, cross_validate};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::*;
use crate::support::read;

/// Coordinate descent stalls this far from the optimum, as a share of the largest weight.
const AGREEMENT: f64 = 1e-6;

#[derive(Deserialize)]
struct Reference<Answer> {
    name: String,
    data: Columns,
    case: Case,
    #[serde(flatten)]
    answer: Answer,
}

/// Where a case's `x` is: in the first rows of a file in tests/data.
#[derive(Deserialize)]
struct Columns {
    file: String,
    features: Vec<String>,
}

#[derive(Deserialize)]
struct PathAnswer {
    lambdas: Vec<f64>,
    weights: Vec<Vec<f64>>,
    intercepts: Vec<f64>,
    deviance_explained: Option<Vec<f64>>,
}

#[derive(Deserialize)]
struct CvAnswer {
    metric: Metric,
    fold_ids: Vec<u32>,
    mean: Vec<f64>,
    standard_error: Vec<f64>,
    nonzero: Vec<usize>,
    lambda_min: f64,
    lambda_1se: f64,
}

impl Columns {
    fn rows(&self, count: usize) -> Vec<Vec<f64>> {
        let text = read(&format!("data/{}", self.file));
        let mut lines = text.lines().map(|line| line.split(',').collect::<Vec<_>>());
        let header = lines.next().unwrap();
        let place = |name: &String| header.iter().position(|column| column == name).unwrap();
        let row = |cells: Vec<&str>| {
            self.features.iter().map(|name| cells[place(name)].parse().unwrap()).collect()
        };
        lines.take(count).map(row).collect()
    }
}

fn for_references<A: DeserializeOwned>(file: &str, property: impl Fn(&Case, &A) -> Outcome) {
    let text = read(&format!("fixtures/references/{file}"));
    let references: Vec<Reference<A>> = serde_json::from_str(&text).unwrap();
    assert!(!references.is_empty());
    let faults = references.into_iter().filter_map(|Reference { name, data, case, answer }| {
        let case = Case { x: data.rows(case.rows()), ..case };
        property(&case, &answer).err().map(|fault| format!("{name}: {fault}"))
    });
    assert_eq!(faults.collect::<Vec<_>>(), [""; 0]);
}

fn same_path(case: &Case, wanted: &PathAnswer) -> Outcome {
    [Solver::Auto, Solver::Clarabel].into_iter().try_for_each(|solver| {
        let path = solve(&with_solver(case, solver))?;
        require(path.fits.len() == wanted.lambdas.len(), || "the grids differ in length".into())?;
        path.fits.iter().enumerate().try_for_each(|(point, fit)| {
            close("lambda", &[fit.lambda], &[wanted.lambdas[point]], 1e-7, 0.0)?;
            let weights = &wanted.weights[point];
            close("weights", &case.weights_of(fit), weights, AGREEMENT, 1e-3)?;
            close("intercept", &[fit.intercept], &[wanted.intercepts[point]], AGREEMENT, 1.0)?;
            wanted.deviance_explained.iter().try_for_each(|wanted| {
                let got = fit.diagnostics.deviance_explained.unwrap_or(f64::NAN);
                close("deviance_explained", &[got], &[wanted[point]], AGREEMENT, 1.0)
            })
        })
    })
}

#[test]
fn paths_and_grids_equal_glmnets() {
    for_references("glmnet.json", same_path);
}

#[test]
fn paths_equal_scikit_learns() {
    for_references("sklearn.json", same_path);
}

#[test]
fn gamma_and_tweedie_paths_equal_glums() {
    for_references("glum.json", same_path);
}

#[test]
fn cross_validation_equals_glmnets() {
    for_references("cv_glmnet.json", |case, wanted: &CvAnswer| {
        let (grid, l1_ratios) = (case.grid(), vec![case.l1_ratio]);
        let search = Search { grid, l1_ratios, metric: wanted.metric, select: Select::Best };
        let data = case.dataset();
        let folded = Folded::Rows(&data, Folds::Given(&wanted.fold_ids));
        let got = cross_validate(folded, &case.spec(), &search, &Budget::unlimited(), &|_, _| {});
        let got = got.map_err(|error| error.detail)?;
        let curve = &got.curves[0];
        close("mean", &curve.mean, &wanted.mean, AGREEMENT, 0.0)?;
        close("standard_error", &curve.standard_error, &wanted.standard_error, AGREEMENT, 0.0)?;
        require(curve.nonzero == wanted.nonzero, || format!("nonzero is {:?}", curve.nonzero))?;
        let chosen = [wanted.lambda_min, wanted.lambda_1se];
        close("chosen lambdas", &[got.lambda_min, got.lambda_1se], &chosen, 1e-12, 0.0)?;
        Checker::new(case).check(&got.fit).map(drop)
    });
}
