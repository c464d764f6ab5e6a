//! Mergeable sums that hold all that least squares needs of the rows.

use faer::Mat;
use ndarray::Array2;

use super::Dataset;
use super::design::{Design, Summary, Weights, exact_sum};
use super::kernels::LANES;
use super::matrix::Column;
use super::products::{columns_mut, interleave};
use super::tiles;
use crate::{Budget, Error, Result};

/// How many rows give the first guess at a mean.
const SAMPLE: usize = 16;

/// The weighted means and centred cross-products of the features and, last, `y − offset`.
#[derive(Clone, Debug)]
pub struct Moments {
    /// The number of rows.
    pub rows: usize,
    /// The sum of the sample weights.
    pub weight: f64,
    /// The weighted means, rounded.
    pub means: Vec<f64>,
    /// What rounding took from each mean. Merging needs it when a mean dwarfs its spread.
    pub mean_remainders: Vec<f64>,
    /// The symmetric matrix of `Σ weight·(a − mean a)·(b − mean b)`.
    pub cross_products: Array2<f64>,
}

impl Moments {
    /// Reduces all rows.
    pub fn of(data: &Dataset, budget: &Budget) -> Result<Self> {
        let size = data.x.columns() + 1;
        let _memory = budget.reserve_floats(2 * size, size)?;
        let weight = data.total_weight();
        if weight == 0.0 {
            let (means, cross_products) = (vec![0.0; size], Array2::zeros((size, size)));
            return Ok(Self {
                rows: data.rows(),
                weight,
                mean_remainders: means.clone(),
                means,
                cross_products,
            });
        }
        if let Some((weighted, _memory)) = data.without_weightless_rows(budget)? {
            return Ok(Self { rows: data.rows(), ..Self::of(&weighted, budget)? });
        }

        let _row_memory = budget.reserve_floats(data.rows(), 3)?;
        let (mut design, shares) = (Design::new(data, budget), data.shares());
        let ones = size - 1;
        let columns: Vec<usize> = (0..ones).chain([design.response(), ones]).collect();
        let mut about = |centres: Vec<f64>| -> Result<_> {
            let shifts: Vec<f64> = columns
                .iter()
                .zip(centres)
                .map(|(&column, centre)| design.shift(column, centre))
                .collect();
            let gram = design.gram(&columns, 0, &shares)?;
            let summarize = |a: usize| Summary::about(shifts[a], (gram[(size, a)], gram[(a, a)]));
            Ok(((0..size).map(summarize).collect::<Vec<_>>(), gram))
        };
        // Centring on a guess saves a pass over the data. A poor guess costs digits, and is redone.
        let (mut summaries, mut gram) = about(sample_means(data))?;
        if (0..size).any(|a| gram[(a, a)] > 16.0 * summaries[a].variance) {
            (summaries, gram) = about(summaries.iter().map(|summary| summary.mean).collect())?;
        }
        for (&column, &summary) in columns.iter().zip(&summaries) {
            design.check_magnitude(column, summary)?;
            if !(weight * summary.variance).is_finite() {
                return Err(Error::data(
                    "the sample weights are so large that sums overflow: rescale them",
                )
                .in_field("sample_weights"));
            }
        }
        let offsets = gram.col_as_slice(size);
        let mut products = Vec::with_capacity(size * size);
        for a in 0..size {
            let centred = gram.col_as_slice(a)[..size].iter().zip(offsets);
            products
                .extend(centred.map(|(product, offset)| weight * (product - offsets[a] * offset)));
            products[a * size + a] = weight * summaries[a].variance;
        }
        Ok(Self {
            rows: data.rows(),
            weight,
            means: summaries.iter().map(|summary| summary.mean).collect(),
            mean_remainders: summaries.iter().map(|summary| summary.remainder).collect(),
            cross_products: Array2::from_shape_vec((size, size), products).expect("it is square"),
        })
    }

    /// Reduces the strictly ascending `rows`.
    pub fn of_rows(data: &Dataset, rows: &[u32], budget: &Budget) -> Result<Self> {
        let _memory = budget.reserve(data.bytes().div_ceil(data.rows()) * rows.len())?;
        Self::of(&data.select_rows(rows), budget)
    }

    /// [`Self::of_rows`] for each of `sets`. Scattered rows take as long to read as all the rows do,
    /// so a quarter of the sets are read together.
    pub(crate) fn of_row_sets(
        data: &Dataset,
        sets: &[Vec<u32>],
        budget: &Budget,
    ) -> Result<Vec<Self>> {
        let reduce = |sets: &[Vec<u32>]| {
            let sets: Vec<&[u32]> = sets.iter().map(Vec::as_slice).collect();
            let rows: usize = sets.iter().map(|rows| rows.len()).sum();
            let _memory = budget.reserve(
                data.bytes().div_ceil(data.rows()) * rows + sets.len() * 32 * data.x.columns(),
            )?;
            data.select_row_sets(&sets)
                .iter()
                .map(|rows| Self::of(rows, budget))
                .collect::<Result<Vec<_>>>()
        };
        Ok(budget.map(sets.chunks(sets.len().div_ceil(4)), reduce)?.into_iter().flatten().collect())
    }

    /// The number of features.
    pub fn features(&self) -> usize {
        self.means.len() - 1
    }

    /// The cross-products of one column with all.
    pub(crate) fn products(&self, column: usize) -> &[f64] {
        self.cross_products.row(column).to_slice().expect("the cross-products are stored by row")
    }

    pub(crate) fn summaries(&self) -> Vec<Summary> {
        let summarize = |column: usize| Summary {
            mean: self.means[column],
            remainder: self.mean_remainders[column],
            variance: self.products(column)[column] / self.weight,
        };
        (0..self.means.len()).map(summarize).collect()
    }

    /// Adds the rows of `other`, which has the same features.
    pub fn merge(&mut self, other: &Self) {
        let (rows, weight) = (self.rows + other.rows, self.weight + other.weight);
        if self.weight == 0.0 {
            self.clone_from(other);
        } else {
            let gap = |a: usize| {
                (other.means[a] - self.means[a])
                    + (other.mean_remainders[a] - self.mean_remainders[a])
            };
            let gaps: Vec<f64> = (0..self.means.len()).map(gap).collect();
            let share = other.weight / weight;
            let spread = self.weight * share;
            let all = self.cross_products.as_slice_mut().expect("they are stored by row");
            for (a, products) in all.chunks_mut(gaps.len()).enumerate() {
                for ((product, added), gap) in products.iter_mut().zip(other.products(a)).zip(&gaps)
                {
                    *product += added + spread * (gaps[a] * gap);
                }
                (self.means[a], self.mean_remainders[a]) =
                    exact_sum(self.means[a], self.mean_remainders[a] + share * gaps[a]);
            }
        }
        (self.rows, self.weight) = (rows, weight);
    }

    /// For up to [`LANES`] models, the centred cross-products of each column with the model's
    /// residual, which is its prediction less the response.
    pub(crate) fn residual_products(&self, models: &[&Weights]) -> Vec<Vec<f64>> {
        match models.len() {
            1 => self.mix_residuals::<1>(models),
            ..=4 => self.mix_residuals::<4>(models),
            _ => self.mix_residuals::<LANES>(models),
        }
    }

    fn mix_residuals<const N: usize>(&self, models: &[&Weights]) -> Vec<Vec<f64>> {
        let terms = interleave::<N>(models).into_iter().chain([(self.features(), [-1.0; N])]);
        let columns: Vec<_> =
            terms.map(|(a, weights)| (self.products(a).into(), weights)).collect();
        let mut products = Mat::zeros(self.means.len(), N);
        tiles::mix(&mut columns_mut(&mut products, self.means.len()), &columns);
        (0..models.len()).map(|lane| products.col_as_slice(lane).to_vec()).collect()
    }

    /// The centred sum of squares of that residual, given those products.
    pub(crate) fn residual_squares(&self, weights: &[(usize, f64)], products: &[f64]) -> f64 {
        let explained: f64 = weights.iter().map(|&(a, weight)| weight * products[a]).sum();
        (explained - products[self.features()]).max(0.0)
    }

    /// The weighted sum of squared residuals of a model, given its nonzero weights.
    pub fn squared_error(&self, weights: &[(usize, f64)], intercept: f64) -> f64 {
        let terms = weights.iter().copied().chain([(self.features(), -1.0)]);
        let bias = terms.fold(intercept, |bias, (a, weight)| {
            bias + weight * self.means[a] + weight * self.mean_remainders[a]
        });
        self.residual_squares(weights, &self.residual_products(&[weights])[0])
            + self.weight * bias * bias
    }
}

/// The mean of a few evenly spaced rows of each feature and of `y − offset`. It is exact for a constant.
fn sample_means(data: &Dataset) -> Vec<f64> {
    let rows = (0..data.rows()).step_by(data.rows().div_ceil(SAMPLE));
    let mean = |value: &dyn Fn(usize) -> f64| {
        value(0) + rows.clone().map(|row| value(row) - value(0)).sum::<f64>() / rows.len() as f64
    };
    let features = (0..data.x.columns()).map(|column| match data.x.column(column) {
        Column::Dense(values) => mean(&|row| values[row]),
        Column::Sparse(..) => 0.0,
    });
    let response =
        mean(&|row| data.y[row] - data.offset.as_ref().map_or(0.0, |offset| offset[row]));
    features.chain([response]).collect()
}
