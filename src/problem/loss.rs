//! The loss, its gradient and its Hessian, from the moments if there are any and else from the rows.

use faer::Mat;

use super::{Problem, ROUNDING};
use crate::Result;
use crate::data::Moments;
use crate::data::design::Weights;

/// A log or logit made of larger terms has lost too many digits for rounding to excuse anything.
const LARGEST_LINK: f64 = 1e9;

/// The loss at some weights.
#[derive(Clone, Default)]
pub struct Evaluation {
    pub loss: f64,
    pub gradient: Vec<f64>,
    /// The rounding error in the gradient of a column of size 1.
    pub rounding: f64,
}

impl Problem<'_> {
    /// The size of the terms that add up to the linear predictor.
    fn link_size(&self, weights: &Weights) -> f64 {
        let terms = weights
            .iter()
            .map(|&(coordinate, weight)| weight.abs() * self.columns[coordinate].size);
        let size = self.base_size + terms.sum::<f64>();
        if self.family().is_quadratic() { size } else { size.min(LARGEST_LINK) }
    }

    /// The rounding error in the gradient of a column of size 1, at the model with no features.
    pub fn null_rounding(&self) -> f64 {
        ROUNDING * (self.residual_spread + self.null_curvature * self.link_size(&self.null_model()))
    }

    /// The loss of up to eight models, with its gradient in `coordinates`.
    pub fn evaluate(&self, models: &[&Weights], coordinates: &[usize]) -> Result<Vec<Evaluation>> {
        self.budget.check()?;
        if let Some(moments) = self.moments {
            let features: Vec<_> = models.iter().map(|model| self.split(model).0).collect();
            let finish = |(model, products): (&&Weights, _)| {
                self.evaluate_moments(moments, model, products, coordinates)
            };
            let evaluations: Vec<_> =
                models.iter().zip(moments.residual_products(&features)).map(finish).collect();
            // Moments give the loss as a difference of squares, which a very close fit cancels away.
            let has_digits = |evaluation: &Evaluation| {
                (evaluation.rounding / ROUNDING).powi(2) <= 1e7 * evaluation.loss
            };
            if self.rows.is_none() || evaluations.iter().all(has_digits) {
                return Ok(evaluations);
            }
        }
        let rows = self.rows.as_ref().expect("a problem has rows or moments");
        let finish = |(([loss, slope_square, curvature_square], gradient), model): (
            ([f64; 3], _),
            &&Weights,
        )| {
            let rounding =
                ROUNDING * (slope_square.sqrt() + curvature_square.sqrt() * self.link_size(model));
            Evaluation { loss: if loss < 0.0 { 0.0 } else { loss }, gradient, rounding }
        };
        Ok(rows.evaluate(models, coordinates)?.into_iter().zip(models).map(finish).collect())
    }

    /// [`Self::evaluate`] for one model.
    pub fn evaluate_one(&self, model: &Weights, coordinates: &[usize]) -> Result<Evaluation> {
        Ok(self.evaluate(&[model], coordinates)?.remove(0))
    }

    fn evaluate_moments(
        &self,
        moments: &Moments,
        model: &Weights,
        mut products: Vec<f64>,
        coordinates: &[usize],
    ) -> Evaluation {
        let (features, _) = self.split(model);

        let squares = moments.residual_squares(features, &products) / moments.weight;
        products[self.intercept()] = 0.0;
        let bias = model.iter().fold(-self.response.mean, |bias, &(coordinate, weight)| {
            bias + weight * self.columns[coordinate].mean
        });
        let slope = |&coordinate: &usize| {
            products[coordinate] / moments.weight + bias * self.columns[coordinate].mean
        };
        Evaluation {
            loss: 0.5 * (squares + bias * bias),
            gradient: coordinates.iter().map(slope).collect(),
            rounding: ROUNDING * self.link_size(model),
        }
    }

    /// Each row's weight in the loss's Hessian at `model`. Moments need none.
    pub fn row_curvatures(&self, model: &Weights) -> Result<Vec<f64>> {
        let rows = self.rows.as_ref().filter(|_| self.moments.is_none());
        rows.map_or(Ok(Vec::new()), |rows| rows.curvatures(model))
    }

    /// The Hessian's entries for all `coordinates` against those from `first_new` on.
    pub fn hessian_block(
        &self,
        coordinates: &[usize],
        first_new: usize,
        row_curvatures: &[f64],
    ) -> Result<Mat<f64>> {
        let Some(moments) = self.moments else {
            let rows = self.rows.as_ref().expect("a problem has rows or moments");
            return rows.design.gram(coordinates, first_new, row_curvatures);
        };
        let means: Vec<f64> =
            coordinates.iter().map(|&coordinate| self.columns[coordinate].mean).collect();
        let (mut block, share) =
            (Mat::zeros(coordinates.len(), coordinates.len() - first_new), moments.weight.recip());
        for (new, &b) in coordinates.iter().enumerate().skip(first_new) {
            let products =
                if b == self.intercept() { &[] } else { &moments.products(b)[..self.intercept()] };
            for ((entry, &a), mean) in
                block.col_as_slice_mut(new - first_new).iter_mut().zip(coordinates).zip(&means)
            {
                *entry = products.get(a).map_or(0.0, |product| product * share) + mean * means[new];
            }
        }
        Ok(block)
    }
}
