//! Whether a problem has a finite optimum.
//!
//! It has none exactly when some direction `d` that no penalty, bound or constraint resists lowers
//! one row's loss for ever and raises no other's. Each of those conditions reads `a·d ≥ 0`. By
//! Stiemke's lemma there is no such `d` exactly when the `a` cancel in a non-negative combination
//! that gives every row a positive part, which non-negative least squares decides.

use super::sum::dot;
use super::{Case, Checker, Family};

pub enum Optimum {
    Finite,
    Absent,
    /// Double precision cannot tell.
    Borderline,
}

pub fn optimum(case: &Case, checker: &Checker) -> Optimum {
    if matches!(case.family, Family::Gaussian | Family::Gamma) {
        return Optimum::Finite;
    }
    let unpenalised = case.lambdas.as_ref().is_some_and(|lambdas| lambdas.contains(&0.0));
    let is_free = |&j: &usize| unpenalised || checker.l1[j] + checker.l2[j] == 0.0;
    let free: Vec<usize> = (0..case.features()).filter(is_free).collect();
    let vector = |entry: &dyn Fn(usize) -> f64, intercept: f64| {
        let entries = free.iter().map(|&j| entry(j) / checker.spreads[j]);
        normalised(entries.chain([if case.intercept { intercept } else { 0.0 }]).collect())
    };
    let mut conditions = Vec::new();
    let mut forbid = |a: Vec<f64>, falling: bool, rising: bool| {
        conditions.extend(rising.then(|| a.iter().map(|entry| -entry).collect()));
        conditions.extend(falling.then_some(a));
    };
    let mut target = vec![0.0; free.len() + 1];
    for (row, &y) in checker.y.iter().enumerate() {
        let a = vector(&|j| checker.columns[j][row], 1.0);
        let (falling, rising) = (y > 0.0, y < 1.0 || case.family != Family::Binomial);
        subtract(&mut target, f64::from(falling) - f64::from(rising), &a);
        forbid(a, falling, rising);
    }
    for &feature in &free {
        let (lower, upper) = checker.bounds(feature);
        forbid(vector(&|j| f64::from(j == feature), 0.0), lower.is_finite(), upper.is_finite());
    }
    for form in &case.constraints {
        let a = vector(&|j| form.coefficients[j], 0.0);
        forbid(a, form.lower.is_finite(), form.upper.is_finite());
    }
    let (residual, parts) = non_negative_least_squares(&conditions, &target);
    let distance = dot(&residual, &residual).sqrt();
    // What does not cancel is, negated, the direction itself.
    let resistance = conditions.iter().map(|a| dot(a, &residual)).fold(0.0, f64::max);
    if distance < 1e-10 && parts < 1e6 {
        Optimum::Finite
    } else if distance > 1e-5 && resistance < 1e-9 * distance {
        Optimum::Absent
    } else {
        Optimum::Borderline
    }
}

fn normalised(mut vector: Vec<f64>) -> Vec<f64> {
    let norm = dot(&vector, &vector).sqrt().max(f64::MIN_POSITIVE);
    vector.iter_mut().for_each(|entry| *entry /= norm);
    vector
}

fn subtract(from: &mut [f64], factor: f64, vector: &[f64]) {
    from.iter_mut().zip(vector).for_each(|(entry, other)| *entry -= factor * other);
}

/// Removes from `vector` its parts along an orthonormal `basis`, and returns them.
fn project_out(basis: &[Vec<f64>], vector: &mut [f64]) -> Vec<f64> {
    let mut parts = vec![0.0; basis.len()];
    // The second pass restores the orthogonality that rounding took from the first.
    for k in (0..basis.len()).chain(0..basis.len()) {
        let part = basis[k].iter().zip(&*vector).map(|(a, b)| a * b).sum();
        subtract(vector, part, &basis[k]);
        parts[k] += part;
    }
    parts
}

/// The coefficients and residual of `target` on independent `vectors`, by Gram-Schmidt.
fn least_squares(vectors: &[&Vec<f64>], target: &[f64]) -> (Vec<f64>, Vec<f64>) {
    let (mut basis, mut triangle) = (Vec::new(), Vec::new());
    for &vector in vectors {
        let mut rest = vector.clone();
        let mut column = project_out(&basis, &mut rest);
        column.push(dot(&rest, &rest).sqrt());
        basis.push(normalised(rest));
        triangle.push(column);
    }
    let mut residual = target.to_vec();
    let mut parts = project_out(&basis, &mut residual);
    for (k, column) in triangle.iter().enumerate().rev() {
        parts[k] /= column[k];
        let part = parts[k];
        subtract(&mut parts[..k], part, column);
    }
    (parts, residual)
}

/// Lawson and Hanson's method. Returns the residual and the sum of the coefficients.
fn non_negative_least_squares(vectors: &[Vec<f64>], target: &[f64]) -> (Vec<f64>, f64) {
    let (mut used, mut parts, mut residual) = (Vec::new(), Vec::<f64>::new(), target.to_vec());
    for _ in 0..10 * vectors.len() {
        let distance = dot(&residual, &residual).sqrt();
        let gains = vectors.iter().map(|vector| (dot(vector, &residual), vector));
        let best = gains.max_by(|a, b| a.0.total_cmp(&b.0));
        let worthwhile = |best: &(f64, _)| distance > 1e-12 && best.0 > 1e-10 * distance;
        let Some((_, newcomer)) = best.filter(worthwhile) else { break };
        used.push(newcomer);
        parts.push(0.0);
        loop {
            let wanted;
            (wanted, residual) = least_squares(&used, target);
            let negative = (0..used.len()).filter(|&k| wanted[k] < 0.0);
            let steps = negative.map(|k| (parts[k] / (parts[k] - wanted[k]), k));
            let Some((step, leaver)) = steps.min_by(|a, b| a.0.total_cmp(&b.0)) else {
                parts = wanted;
                break;
            };
            parts.iter_mut().zip(wanted).for_each(|(part, end)| *part += step * (end - *part));
            used.remove(leaver);
            parts.remove(leaver);
        }
    }
    (residual, parts.iter().sum())
}
