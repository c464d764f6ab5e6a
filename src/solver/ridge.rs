//! The closed form. With no corners, one Newton step from anywhere is the closed form, so the
//! active-set method computes it. What is left for this module is rank deficiency at lambda 0,
//! and whole paths on wide data.

use faer::linalg::solvers::SolveLstsq;
use faer::{Col, ColRef, Mat, Side};

use crate::budget::Reservation;
use crate::data::design::{Weights, weight_of};
use crate::data::kernels::dot;
use crate::penalty::{Penalty, Term};
use crate::problem::{Problem, Rows};
use crate::spec::Spec;
use crate::{Code, Error, Result};

/// The largest matrix whose eigenvectors are found, which cannot be interrupted.
const LARGEST_ORDER: usize = 1000;
/// An eigenvalue this far below the largest is rounding error.
const NEGLIGIBLE: f64 = 1e-14;

/// Refuses a problem that has no closed form.
pub fn check(spec: &Spec, has_positive_lambda: bool) -> Result<()> {
    let is_bounded = spec.lower.iter().chain(&spec.upper).flatten().any(|bound| bound.is_finite());
    let obstacle = if !spec.family.is_quadratic() {
        "a family other than gaussian"
    } else if spec.l1_ratio > 0.0 && has_positive_lambda {
        "an L1 term (it needs an l1_ratio of 0, or a lambda of 0)"
    } else if is_bounded || !spec.constraints.is_empty() {
        "bounds or constraints"
    } else {
        return Ok(());
    };
    Err(Error::option(
        "solver",
        format!("the solver `ridge` has no closed form for {obstacle}: use `auto`"),
    ))
}

/// The weights of least norm that predict as `model` does, if there is more than one choice. The
/// norm is that of the standardised weights under `standardize`, as in the limit of ridge.
pub fn least_norm(
    problem: &Problem,
    features: &[usize],
    model: &Weights,
) -> Result<Option<Vec<(usize, f64)>>> {
    let order =
        features.len().min(if problem.has_moments() { usize::MAX } else { problem.row_count });
    if order > LARGEST_ORDER {
        let detail = format!(
            "at lambda 0 the solver `ridge` takes at most {LARGEST_ORDER} features or at most {LARGEST_ORDER} rows: use `auto`"
        );
        return Err(Error::new(Code::TooLarge, detail).in_field("solver"));
    }
    if features.is_empty() {
        return Ok(None);
    }
    let _memory = problem.budget.reserve_floats(8 * order, order)?;
    let unit = |&feature: &usize| {
        if problem.spec.standardize { problem.columns[feature].spread } else { 1.0 }
    };
    let units: Vec<f64> = features.iter().map(unit).collect();
    let old: Vec<f64> = features.iter().map(|&feature| weight_of(model, feature)).collect();
    let new = match order == features.len() {
        true => without_null_space(problem, features, &units, &old)?,
        false => Some(within_row_space(problem, features, &units, &old)?),
    };
    Ok(new.map(|new| {
        let moved: f64 = (0..features.len())
            .map(|at| (old[at] - new[at]) * problem.columns[features[at]].mean)
            .sum();
        let intercept =
            problem.spec.intercept.then(|| (problem.intercept(), problem.split(model).1 + moved));
        features.iter().copied().zip(new).chain(intercept).filter(|entry| entry.1 != 0.0).collect()
    }))
}

/// The eigenvalues and eigenvectors of a lower triangle, and how many of them are negligible.
fn eigen(matrix: &Mat<f64>) -> Result<(Vec<f64>, Mat<f64>, usize)> {
    let eigen = matrix
        .self_adjoint_eigen(Side::Lower)
        .map_err(|_| Error::new(Code::NotCertified, "the data's rank could not be found"))?;
    let values: Vec<f64> = eigen.S().column_vector().iter().copied().collect();
    let nullity = values.partition_point(|&value| value <= NEGLIGIBLE * values[values.len() - 1]);
    Ok((values, eigen.U().to_owned(), nullity))
}

/// The rank is judged on the correlations, so that it does not depend on the columns' units.
fn without_null_space(
    problem: &Problem,
    features: &[usize],
    units: &[f64],
    weights: &[f64],
) -> Result<Option<Vec<f64>>> {
    let size = features.len();
    let gram = problem.hessian_block(features, 0, &problem.row_curvatures(&[])?)?;
    let column = |at: usize| problem.columns[features[at]];
    let centre = |at: usize| if problem.spec.intercept { column(at).mean } else { 0.0 };
    let correlation = |a: usize, b: usize| {
        (gram[(a, b)] - centre(a) * centre(b)) / (column(a).spread * column(b).spread)
    };
    let (_, vectors, nullity) = eigen(&Mat::from_fn(size, size, correlation))?;
    if nullity == 0 {
        return Ok(None);
    }
    let null_space = Mat::from_fn(size, nullity, |at, index| {
        vectors[(at, index)] * units[at] / column(at).spread
    });
    let excess =
        &null_space * null_space.qr().solve_lstsq(Col::from_fn(size, |at| weights[at] * units[at]));
    Ok(Some((0..size).map(|at| weights[at] - excess[at] / units[at]).collect()))
}

/// The weights of least norm with the same predictions, which are a mix of the rows.
fn within_row_space(
    problem: &Problem,
    features: &[usize],
    units: &[f64],
    weights: &[f64],
) -> Result<Vec<f64>> {
    let factors = features.iter().zip(units).map(|(&feature, unit)| (feature, unit.powi(-2)));
    let spectrum = Spectrum::new(problem, factors.collect())?;
    let mut predictions = vec![0.0; problem.row_count];
    let model: Vec<_> = features.iter().copied().zip(weights.iter().copied()).collect();
    spectrum.rows.design.add_product(&model, &mut predictions)?;
    Ok(spectrum.weights(&predictions, &[0.0])?.remove(0))
}

/// Wide ridge at every lambda from one decomposition. With Z the centred, weighted columns and D
/// their L2 weights, `w = D⁻¹·Zᵀ·(Z·D⁻¹·Zᵀ + λ)⁻¹·y`.
pub struct Spectrum<'a> {
    problem: &'a Problem<'a>,
    rows: &'a Rows<'a>,
    /// Each feature with its entry of D⁻¹.
    factors: Vec<(usize, f64)>,
    /// The eigenvalues of Z·D⁻¹·Zᵀ that are not negligible.
    values: Vec<f64>,
    /// Their eigenvectors, times the roots of the rows' weights.
    vectors: Mat<f64>,
    _memory: Reservation,
}

impl<'a> Spectrum<'a> {
    /// The decomposition, if the problem is plain wide ridge and `count` lambdas repay it.
    pub fn of_path(
        problem: &'a Problem<'a>,
        penalty: &Penalty,
        count: usize,
    ) -> Result<Option<Self>> {
        let terms = &penalty.terms[..problem.intercept()];
        let is_plain = |term: &Term| match term.is_fixed() {
            true => term.lower == 0.0,
            false => {
                term.l1 == 0.0
                    && term.l2.is_normal()
                    && term.lower.is_infinite()
                    && term.upper.is_infinite()
            }
        };
        let is_wide = problem.rows.is_some() && problem.row_count <= terms.len().min(LARGEST_ORDER);
        if !(count >= 10
            && is_wide
            && problem.family().is_quadratic()
            && penalty.constraints.is_empty()
            && terms.iter().all(is_plain))
        {
            return Ok(None);
        }
        let free = terms.iter().enumerate().filter(|(_, term)| !term.is_fixed());
        Ok(Some(Self::new(
            problem,
            free.map(|(feature, term)| (feature, term.l2.recip())).collect(),
        )?))
    }

    fn new(problem: &'a Problem<'a>, factors: Vec<(usize, f64)>) -> Result<Self> {
        let rows = problem.rows.as_ref().expect("a wide problem has rows");
        let (size, shares) = (problem.row_count, &rows.shares);
        let memory = problem.budget.reserve_floats(8 * size, size)?;
        let mut kernel = Mat::zeros(size, size);
        rows.design.add_outer_products(&factors, kernel.as_mut())?;
        let entry = |a: usize, b: usize| kernel[(a.max(b), a.min(b))];
        let mean = |a: usize| {
            if problem.spec.intercept {
                (0..size).map(|b| shares[b] * entry(a, b)).sum()
            } else {
                0.0
            }
        };
        let (means, roots): (Vec<f64>, Vec<f64>) =
            (0..size).map(|a| (mean(a), shares[a].sqrt())).unzip();
        let overall = dot(&means, shares);
        let centred = |a: usize, b: usize| {
            roots[a] * roots[b] * (entry(a, b) - means[a] - means[b] + overall)
        };
        let (mut values, vectors, nullity) = eigen(&Mat::from_fn(size, size, centred))?;
        let vectors = Mat::from_fn(size, size - nullity, |row, index| {
            roots[row] * vectors[(row, nullity + index)]
        });
        Ok(Self {
            problem,
            rows,
            factors,
            values: values.split_off(nullity),
            vectors,
            _memory: memory,
        })
    }

    /// The weights that fit `target`, at up to [`LANES`] lambdas.
    fn weights(&self, target: &[f64], lambdas: &[f64]) -> Result<Vec<Vec<f64>>> {
        let along = self.vectors.transpose() * ColRef::from_slice(target);
        let shrunk = Mat::from_fn(self.values.len(), lambdas.len(), |index, lane| {
            along[index] / (self.values[index] + lambdas[lane])
        });
        let mixes = &self.vectors * shrunk;
        let mixes = std::array::from_fn(|lane| mixes.col_as_slice(lane.min(lambdas.len() - 1)));
        let features: Vec<usize> = self.factors.iter().map(|entry| entry.0).collect();
        let mut weights = Vec::from(self.rows.design.lane_products(&features, mixes)?);
        weights.truncate(lambdas.len());
        for weights in &mut weights {
            weights.iter_mut().zip(&self.factors).for_each(|(weight, entry)| *weight *= entry.1);
        }
        Ok(weights)
    }

    /// The models at up to [`LANES`] lambdas.
    pub fn models(&self, lambdas: &[f64]) -> Result<Vec<Vec<(usize, f64)>>> {
        let (problem, null) = (self.problem, self.problem.split(&self.problem.null_model()).1);
        let means: Vec<f64> = self.factors.iter().map(|entry| problem.means[entry.0]).collect();
        let to_model = |weights: Vec<f64>| {
            let intercept = if problem.spec.intercept { null - dot(&weights, &means) } else { 0.0 };
            let mut model = Vec::with_capacity(weights.len() + 1);
            model.extend(self.factors.iter().map(|entry| entry.0).zip(weights.iter().copied()));
            if weights.contains(&0.0) {
                model.retain(|entry| entry.1 != 0.0);
            }
            model.extend((intercept != 0.0).then_some((problem.intercept(), intercept)));
            Ok(model)
        };
        let weights = self.weights(&self.rows.y, lambdas)?;
        problem.budget.map_costing(8 * means.len() * lambdas.len(), weights.into_iter(), to_model)
    }
}
