//! Restating the data changes the answer only as it should.

use enetd::data::Moments;
use enetd::fit::{self, Source};

use super::*;
use crate::oracle::Convention;
use crate::support::{numbers, post};

fn shuffled(count: usize) -> Vec<usize> {
    let mut order: Vec<usize> = (0..count).collect();
    fastrand::Rng::with_seed(count as u64).shuffle(&mut order);
    order
}

fn gather<T: Clone>(values: &[T], order: &[usize]) -> Vec<T> {
    order.iter().map(|&index| values[index].clone()).collect()
}

fn with_rows(case: &Case, rows: &[usize]) -> Case {
    Case {
        x: gather(&case.x, rows),
        y: gather(&case.y, rows),
        sample_weights: case.sample_weights.as_ref().map(|weights| gather(weights, rows)),
        offset: case.offset.as_ref().map(|offset| gather(offset, rows)),
        ..case.clone()
    }
}

fn scale(values: &mut Option<Vec<f64>>, factor: impl Fn(usize) -> f64) {
    values.iter_mut().flatten().enumerate().for_each(|(index, value)| *value *= factor(index));
}

fn mapped(mut path: Path, change: impl Fn(&mut Fit)) -> Path {
    path.fits.iter_mut().for_each(change);
    path
}

#[test]
fn the_same_problem_gets_the_same_bits() {
    let large = (0..4).map(|seed| (seed, Case::random_of_shape(seed, 20_000, 12)));
    for_cases(ordinary(2000..2060).chain(large), |case| {
        let [first, second] = [(); 2].map(|()| format!("{:?}", attempt(case)));
        require(first == second, || "two runs differ".into())
    });
}

#[test]
fn the_order_of_rows_does_not_matter() {
    for_cases(solvable(2100..2200), |case| {
        same_answers(case, &solve(&with_rows(case, &shuffled(case.rows())))?, &solve(case)?)
    });
}

#[test]
fn reordering_columns_reorders_weights() {
    for_cases(solvable(2200..2300), |case| {
        let order = shuffled(case.features());
        let mut moved = case.clone();
        let lists = [&mut moved.penalty_factors, &mut moved.lower, &mut moved.upper];
        let forms = moved.constraints.iter_mut().map(|form| &mut form.coefficients);
        for list in lists.into_iter().flatten().chain(forms).chain(&mut moved.x) {
            *list = gather(list, &order);
        }
        let restore = |fit: &mut Fit| fit.weights.iter_mut().for_each(|(j, _)| *j = order[*j]);
        same_answers(case, &mapped(solve(&moved)?, restore), &solve(case)?)
    });
}

#[test]
fn a_whole_weight_repeats_a_row_and_weight_zero_drops_it() {
    for_cases(solvable(2300..2400), |case| {
        let counts: Vec<usize> = (0..case.rows()).map(|row| (row + 1) % 4).collect();
        let rows: Vec<usize> = (0..case.rows()).flat_map(|row| vec![row; counts[row]]).collect();
        let weights = Some(counts.iter().map(|&count| count as f64).collect());
        // The default depth of the grid depends on the number of rows.
        let lambda_min_ratio = case.n_lambdas.map(|_| 0.01);
        let weighted = Case { sample_weights: weights, lambda_min_ratio, ..case.clone() };
        let repeated = Case { sample_weights: None, ..with_rows(&weighted, &rows) };
        same_answers(&weighted, &solve(&repeated)?, &solve(&weighted)?)
    });
}

#[test]
fn a_standardised_fit_does_not_depend_on_the_units_of_columns() {
    for_cases(solvable(2400..2500), |case| {
        let case = &Case { standardize: true, ..case.clone() };
        let unit = |j: usize| [1e-9, 3.0, 1e11, 0.007][j % 4];
        let mut rescaled = case.clone();
        let forms = rescaled.constraints.iter_mut().map(|form| &mut form.coefficients);
        for row in forms.chain(&mut rescaled.x) {
            row.iter_mut().enumerate().for_each(|(j, value)| *value *= unit(j));
        }
        scale(&mut rescaled.lower, |j| 1.0 / unit(j));
        scale(&mut rescaled.upper, |j| 1.0 / unit(j));
        let restore = |fit: &mut Fit| fit.weights.iter_mut().for_each(|(j, w)| *w *= unit(*j));
        same_answers(case, &mapped(solve(&rescaled)?, restore), &solve(case)?)
    });
}

#[test]
fn shifting_columns_moves_only_the_intercept() {
    for_cases(solvable(2500..2600).filter(|(_, case)| case.intercept), |case| {
        // The unshifted case is the shifted one moved back, so that both hold the same digits.
        let shifts: Vec<f64> = Checker::new(case).spreads.iter().map(|s| 1e6 * s).collect();
        let moved = |case: &Case, sign: f64| {
            let shift =
                |row: &Vec<f64>| row.iter().zip(&shifts).map(|(x, s)| x + sign * s).collect();
            Case { x: case.x.iter().map(shift).collect(), ..case.clone() }
        };
        let far = moved(case, 1.0);
        let near = moved(&far, -1.0);
        let restore = |fit: &mut Fit| {
            fit.intercept += fit.weights.iter().map(|&(j, w)| shifts[j] * w).sum::<f64>();
        };
        same_answers(&near, &mapped(solve(&far)?, restore), &solve(&near)?)
    });
}

#[test]
fn a_glmnet_path_scales_with_a_gaussian_response() {
    for_cases(plain_gaussian(2600..2750), |case| {
        let (convention, lambdas, n_lambdas) = (Convention::Glmnet, None, Some(5));
        let case = &Case { convention, lambdas, n_lambdas, ..case.clone() };
        [1e-10, 7e9].into_iter().try_for_each(|unit| {
            let mut rescaled = case.clone();
            rescaled.y.iter_mut().for_each(|y| *y *= unit);
            scale(&mut rescaled.offset, |_| unit);
            let restored = mapped(solve(&rescaled)?, |fit| {
                fit.weights.iter_mut().for_each(|(_, weight)| *weight /= unit);
                (fit.intercept, fit.lambda) = (fit.intercept / unit, fit.lambda / unit);
            });
            same_answers(case, &restored, &solve(case)?)
        })
    });
}

#[test]
fn only_the_qp_convention_depends_on_the_total_weight() {
    for_cases(solvable(2750..2900).filter(|(_, case)| case.sample_weights.is_some()), |case| {
        let path = solve(case)?;
        let factor = if case.convention == Convention::Qp { 1e5 } else { 1.0 };
        let mut heavier = with_lambdas(case, &path, factor);
        scale(&mut heavier.sample_weights, |_| 1e5);
        same_answers(case, &mapped(solve(&heavier)?, |fit| fit.lambda /= factor), &path)
    });
}

#[test]
fn sparse_storage_gives_the_grid_and_answers_of_dense() {
    for_cases(solvable(3000..3600).filter(|(_, case)| case.sparse), |case| {
        same_answers(case, &solve(case)?, &solve(&Case { sparse: false, ..case.clone() })?)
    });
}

#[test]
fn merged_moments_give_the_grid_and_answers_of_rows() {
    for_cases(solvable(3600..3900).filter(|(_, case)| case.family == Family::Gaussian), |case| {
        let (data, budget) = (case.dataset(), Budget::unlimited());
        let part = |first| {
            let rows: Vec<u32> = (first..case.rows() as u32).step_by(2).collect();
            Moments::of(&data.select_rows(&rows), &budget).unwrap()
        };
        let mut moments = part(0);
        moments.merge(&part(1));
        let path =
            fit::path(Source::Moments(&moments), &case.spec(), &case.grid(), &budget, &|_, _| {});
        let path = path.map_err(|error| error.detail)?;
        Checker::new(case).check_path(&path)?;
        same_answers(case, &path, &solve(case)?)
    });
}

#[test]
fn a_point_of_a_path_equals_a_fit_at_its_lambda() {
    for_cases(solvable(3900..4000), |case| {
        let mut path = solve(case)?;
        path.fits.drain(..path.fits.len() - 1);
        same_answers(case, &solve(&with_lambdas(case, &path, 1.0))?, &path)
    });
}

#[test]
fn a_request_names_the_same_objective_as_its_spec() {
    for_cases(solvable(4000..4100), |case| {
        let (reply, mut path) = (post("/path", &case.request()).ok(), solve(case)?);
        for (fit, point) in path.fits.iter_mut().zip(reply["points"].as_array().unwrap()) {
            let weights = numbers(&point["weights"]).into_iter().enumerate();
            fit.weights = weights.filter(|&(_, weight)| weight != 0.0).collect();
            fit.intercept = point["intercept"].as_f64().unwrap();
            fit.lambda = point["lambda"].as_f64().unwrap();
        }
        same_answers(case, &path, &solve(case)?)
    });
}
