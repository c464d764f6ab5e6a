//! Cross-validation, through the library.

mod choice;
mod folds;
mod memory;
mod scores;

use enetd::data::{Dataset, Matrix};
use enetd::family::Family;
use enetd::fit::cv::{CrossValidation, Folded, Folds, Metric, Search, Select, cross_validate};
use enetd::spec::{Grid, Spec};
use enetd::{Budget, Result};

/// Data that the tests can slice without the code under test.
#[derive(Clone)]
struct Sample {
    x: Vec<Vec<f64>>,
    y: Vec<f64>,
    weights: Option<Vec<f64>>,
    offset: Option<Vec<f64>>,
}

impl Sample {
    /// Rows whose response depends on the first two features. Every third feature is mostly zero.
    fn new(rows: usize, features: usize, family: Family, seed: u64) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        let (mut x, mut y) = (Vec::new(), Vec::new());
        for _ in 0..rows {
            let cell = |column| match column % 3 == 2 && random.f64() < 0.85 {
                true => 0.0,
                false => 4.0 * random.f64() - 1.5,
            };
            let row: Vec<f64> = (0..features).map(cell).collect();
            let (link, noise) = (0.8 * row[0] - 0.5 * row[1], random.f64());
            y.push(match family {
                Family::Gaussian => link + 3.0 * noise,
                Family::Binomial => f64::from(noise < 1.0 / (1.0 + (-link).exp())),
                _ => (2.0 * noise * link.exp()).round(),
            });
            x.push(row);
        }
        Self { x, y, weights: None, offset: None }
    }

    /// Adds sample weights, some of them 0, and an offset.
    fn weighted(self) -> Self {
        let rows = 0..self.y.len();
        let weights = rows.clone().map(|row| ((row * 5 + 1) % 11) as f64 / 3.0).collect();
        let offset = rows.map(|row| (row % 7) as f64 / 10.0).collect();
        Self { weights: Some(weights), offset: Some(offset), ..self }
    }

    fn rows(&self, keep: impl Fn(usize) -> bool) -> Self {
        let kept = || (0..self.y.len()).filter(|&row| keep(row));
        let pick = |values: &Vec<f64>| kept().map(|row| values[row]).collect();
        Self {
            x: kept().map(|row| self.x[row].clone()).collect(),
            y: pick(&self.y),
            weights: self.weights.as_ref().map(pick),
            offset: self.offset.as_ref().map(pick),
        }
    }

    fn weight(&self, row: usize) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights[row])
    }

    fn total_weight(&self) -> f64 {
        (0..self.y.len()).map(|row| self.weight(row)).sum()
    }

    fn dataset(&self) -> Dataset {
        let mut x = Matrix::with_rows(self.y.len());
        for column in 0..self.x[0].len() {
            let cells = (0..).zip(&self.x).map(|(row, cells)| (row, cells[column]));
            let (rows, values): (Vec<u32>, Vec<f64>) = cells.filter(|cell| cell.1 != 0.0).unzip();
            x.push_sparse(&rows, &values);
        }
        let (weights, offset) = (self.weights.clone(), self.offset.clone());
        Dataset { weights, offset, ..Dataset::new(x, self.y.clone()) }
    }
}

fn spec(family: Family) -> Spec {
    Spec { family, ..Spec::default() }
}

fn search(metric: Metric) -> Search {
    let grid = Grid::Automatic { count: 12, min_ratio: Some(0.01) };
    Search { grid, l1_ratios: vec![0.5], metric, select: Select::Best }
}

fn shuffled(count: usize) -> Folds<'static> {
    Folds::Shuffled { count: Some(count), seed: 0, groups: None }
}

fn run(data: &Dataset, folds: Folds, spec: &Spec, search: &Search) -> Result<CrossValidation> {
    cross_validate(Folded::Rows(data, folds), spec, search, &Budget::unlimited(), &|_, _| ())
}

#[track_caller]
fn assert_close(actual: f64, expected: f64) {
    assert!((actual - expected).abs() <= 1e-7 * expected.abs(), "{actual} is not {expected}");
}
