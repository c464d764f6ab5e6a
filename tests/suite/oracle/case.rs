//! A problem as plain numbers, under the names that a request gives them.

use enetd::data::{Dataset, Matrix};
use enetd::fit::{self, Fit, Path, Source};
use enetd::spec::{self, Grid, LossScale, RidgeScale, Solver, Spec};
use enetd::{Budget, Result, family};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Convention {
    Qp,
    Mse,
    Glmnet,
    Sklearn,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Family {
    Gaussian,
    Binomial,
    Poisson,
    Gamma,
    Tweedie,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Constraint {
    pub coefficients: Vec<f64>,
    pub lower: f64,
    pub upper: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    /// By row.
    #[serde(default)]
    pub x: Vec<Vec<f64>>,
    pub y: Vec<f64>,
    pub sample_weights: Option<Vec<f64>>,
    pub offset: Option<Vec<f64>>,
    pub convention: Convention,
    pub family: Family,
    pub tweedie_power: Option<f64>,
    pub l1_ratio: f64,
    pub intercept: bool,
    pub standardize: bool,
    pub penalty_factors: Option<Vec<f64>>,
    pub lower: Option<Vec<f64>>,
    pub upper: Option<Vec<f64>>,
    #[serde(default)]
    pub constraints: Vec<Constraint>,
    pub solver: Option<Solver>,
    pub max_iterations: Option<usize>,
    pub learning_rate: Option<f64>,
    pub lambdas: Option<Vec<f64>>,
    pub n_lambdas: Option<usize>,
    pub lambda_min_ratio: Option<f64>,
    /// Whether `x` is handed over without its zeros.
    #[serde(skip)]
    pub sparse: bool,
}

impl Case {
    pub fn rows(&self) -> usize {
        self.y.len()
    }

    pub fn features(&self) -> usize {
        self.x[0].len()
    }

    pub fn column(&self, feature: usize) -> Vec<f64> {
        self.x.iter().map(|row| row[feature]).collect()
    }

    pub fn weight(&self, row: usize) -> f64 {
        self.sample_weights.as_ref().map_or(1.0, |weights| weights[row])
    }

    pub fn offset(&self, row: usize) -> f64 {
        self.offset.as_ref().map_or(0.0, |offset| offset[row])
    }

    pub fn bounds(&self, feature: usize) -> (f64, f64) {
        let of = |side: &Option<Vec<f64>>, none| side.as_ref().map_or(none, |side| side[feature]);
        (of(&self.lower, f64::NEG_INFINITY), of(&self.upper, f64::INFINITY))
    }

    /// A fit's weights with their zeros written out.
    pub fn weights_of(&self, fit: &Fit) -> Vec<f64> {
        let mut weights = vec![0.0; self.features()];
        fit.weights.iter().for_each(|&(feature, weight)| weights[feature] = weight);
        weights
    }

    fn nonzero(values: &[f64]) -> impl Iterator<Item = (usize, f64)> {
        values.iter().copied().enumerate().filter(|&(_, value)| value != 0.0)
    }

    pub fn dataset(&self) -> Dataset {
        let mut x = Matrix::with_rows(self.rows());
        for column in (0..self.features()).map(|feature| self.column(feature)) {
            if self.sparse {
                let entries = Self::nonzero(&column).map(|(row, value)| (row as u32, value));
                let (rows, values): (Vec<_>, Vec<_>) = entries.unzip();
                x.push_sparse(&rows, &values);
            } else {
                x.push_dense(column);
            }
        }
        let (weights, offset) = (self.sample_weights.clone(), self.offset.clone());
        Dataset { weights, offset, ..Dataset::new(x, self.y.clone()) }
    }

    pub fn spec(&self) -> Spec {
        let (loss_scale, ridge_scale) = match self.convention {
            Convention::Qp => (LossScale::Sum, RidgeScale::Whole),
            Convention::Mse => (LossScale::Mean, RidgeScale::Whole),
            Convention::Glmnet => (LossScale::HalfMean, RidgeScale::HalfOverSpread),
            Convention::Sklearn => (LossScale::HalfMean, RidgeScale::Half),
        };
        let constraints = self.constraints.iter().map(|constraint| spec::Constraint {
            coefficients: Self::nonzero(&constraint.coefficients).collect(),
            lower: constraint.lower,
            upper: constraint.upper,
        });
        Spec {
            family: match self.family {
                Family::Gaussian => family::Family::Gaussian,
                Family::Binomial => family::Family::Binomial,
                Family::Poisson => family::Family::Poisson,
                Family::Gamma => family::Family::Gamma,
                Family::Tweedie => family::Family::Tweedie(self.tweedie_power.unwrap()),
            },
            l1_ratio: self.l1_ratio,
            loss_scale,
            ridge_scale,
            intercept: self.intercept,
            standardize: self.standardize,
            penalty_factors: self.penalty_factors.clone(),
            rescale_factors: self.convention == Convention::Glmnet,
            lower: self.lower.clone(),
            upper: self.upper.clone(),
            constraints: constraints.collect(),
            solver: self.solver.unwrap_or(Solver::Auto),
            max_iterations: self.max_iterations,
            learning_rate: self.learning_rate,
            ..Spec::default()
        }
    }

    pub fn grid(&self) -> Grid {
        let (count, min_ratio) = (self.n_lambdas.unwrap_or(100), self.lambda_min_ratio);
        self.lambdas.clone().map_or(Grid::Automatic { count, min_ratio }, Grid::Given)
    }

    pub fn solve(&self, budget: &Budget) -> Result<Path> {
        fit::path(Source::Rows(&self.dataset()), &self.spec(), &self.grid(), budget, &|_, _| {})
    }

    /// The same problem as the body of a request to /path.
    pub fn request(&self) -> Value {
        let mut request = json!(self);
        request.as_object_mut().unwrap().retain(|_, value| !value.is_null());
        if self.sparse {
            let (mut indptr, mut indices, mut data) = (vec![0], Vec::new(), Vec::new());
            for row in &self.x {
                Self::nonzero(row).for_each(|(feature, value)| {
                    indices.push(feature);
                    data.push(value);
                });
                indptr.push(data.len());
            }
            let shape = [self.rows(), self.features()];
            request["x"] = json!({
                "format": "csr", "shape": shape, "data": data, "indices": indices, "indptr": indptr
            });
        }
        request
    }

    /// The kind of problem, on one line.
    pub fn summary(&self) -> String {
        let traits = [
            (self.intercept, " intercept"),
            (self.standardize, " standardize"),
            (self.sparse, " sparse"),
            (self.sample_weights.is_some(), " weights"),
            (self.offset.is_some(), " offset"),
            (self.penalty_factors.is_some(), " factors"),
            (self.lower.is_some() || self.upper.is_some(), " bounds"),
            (!self.constraints.is_empty(), " constraints"),
        ];
        let traits: String = traits.iter().filter(|(has, _)| *has).map(|(_, name)| *name).collect();
        let Self { family, convention, l1_ratio, .. } = self;
        let solver = self.solver.unwrap_or(Solver::Auto).name();
        let (rows, features) = (self.rows(), self.features());
        format!("{rows}x{features} {family:?} {convention:?} {solver} rho={l1_ratio}{traits}")
    }
}
