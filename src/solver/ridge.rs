//! The closed form. With no corners, one Newton step from anywhere is the closed form, so the
//! active-set method computes it. What is left for this module is rank deficiency at lambda 0.

use faer::linalg::solvers::SolveLstsq;
use faer::{Col, Mat, Side};

use crate::data::design::Weights;
use crate::data::kernels::{add_scaled, dot};
use crate::problem::Problem;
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
    let weight = |feature: &usize| {
        model.binary_search_by_key(feature, |entry| entry.0).map_or(0.0, |at| model[at].1)
    };
    let old: Vec<f64> = features.iter().map(weight).collect();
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

fn within_row_space(
    problem: &Problem,
    features: &[usize],
    units: &[f64],
    weights: &[f64],
) -> Result<Vec<f64>> {
    let design = &problem.rows.as_ref().expect("a problem without moments has rows").design;
    let rows = design.rows();
    let centre = |vector: &mut [f64]| {
        let mean =
            if problem.spec.intercept { vector.iter().sum::<f64>() / rows as f64 } else { 0.0 };
        vector.iter_mut().for_each(|entry| *entry -= mean);
    };
    let factors: Vec<_> =
        features.iter().zip(units).map(|(&feature, unit)| (feature, unit.powi(-2))).collect();
    let mut kernel = Mat::zeros(rows, rows);
    design.add_outer_products(&factors, kernel.as_mut())?;
    kernel = Mat::from_fn(rows, rows, |a, b| kernel[(a.max(b), a.min(b))]);
    for _ in 0..2 {
        (0..rows).for_each(|column| centre(kernel.col_as_slice_mut(column)));
        kernel = kernel.transpose().to_owned();
    }
    let (values, vectors, nullity) = eigen(&kernel)?;
    let (mut predictions, mut dual) = (vec![0.0; rows], vec![0.0; rows]);
    design.add_product(
        &Vec::from_iter(features.iter().copied().zip(weights.iter().copied())),
        &mut predictions,
    )?;
    centre(&mut predictions);
    for (index, value) in values.iter().enumerate().skip(nullity) {
        let vector = vectors.col_as_slice(index);
        add_scaled(&mut dual, dot(vector, &predictions) / value, vector);
    }
    centre(&mut dual);
    Ok(design
        .products(features, &dual)?
        .iter()
        .zip(&factors)
        .map(|(product, (_, factor))| product * factor)
        .collect())
}
