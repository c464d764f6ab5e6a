//! Data and a spec, as one loss to minimise: the only place that derives statistics from data.
//!
//! The coordinates are the features and then the intercept, all in the caller's units. Beside an
//! intercept, columns and a gaussian response are shifted to about mean 0, which only changes
//! what the intercept's coordinate stands for. The loss is always D/(2S).

mod loss;
mod rows;

pub use loss::Evaluation;
pub use rows::Rows;

use crate::budget::Reservation;
use crate::data::design::{Design, Summary, Weights};
use crate::data::kernels::{self, dot};
use crate::data::{Dataset, Moments};
use crate::family::Family;
use crate::penalty::{Penalty, Term};
use crate::spec::{LossScale, RidgeScale, Spec};
use crate::{Budget, Error, Result};

/// The rounding error of a sum of products, relative to the size of its terms.
pub const ROUNDING: f64 = 16.0 * f64::EPSILON;
/// How many numbers a fit keeps for each row and for each feature, apart from its gradients
/// and its working set.
const FLOATS_PER_ROW: usize = 12;
const FLOATS_PER_FEATURE: usize = 24;

/// A loss, from rows, from their moments, or from whichever serves better.
pub struct Problem<'a> {
    pub spec: &'a Spec,
    pub budget: &'a Budget,
    pub rows: Option<Rows<'a>>,
    moments: Option<&'a Moments>,
    /// One for each coordinate.
    pub columns: Vec<ColumnScale>,
    /// Each shifted column's mean, side by side for the certificate's scan.
    pub means: Vec<f64>,
    /// Every coordinate, in order.
    pub coordinates: Vec<usize>,
    response: ColumnScale,
    pub row_count: usize,
    total_weight: f64,
    /// The root mean square of what the linear predictor holds besides the weighted columns.
    base_size: f64,
    /// The intercept's coordinate in the model with no features.
    null_intercept: f64,
    /// The loss of that model.
    pub null_loss: f64,
    /// The root mean square of that model's second derivative in the linear predictor.
    pub null_curvature: f64,
    /// The spread of that model's score residual, or 1 if it is 0.
    pub residual_spread: f64,
    _memory: Reservation,
}

/// Where a column lies and how wide it is.
#[derive(Clone, Copy)]
pub struct ColumnScale {
    shift: f64,
    /// The mean after shifting.
    pub mean: f64,
    /// The standard deviation.
    pub deviation: f64,
    /// The root mean square after shifting.
    pub size: f64,
    /// The deviation beside an intercept, and the size without one; 1 in place of 0.
    pub spread: f64,
}

impl ColumnScale {
    const ONES: Self = Self { shift: 0.0, mean: 1.0, deviation: 0.0, size: 1.0, spread: 1.0 };

    fn new(summary: Summary, shift: f64, centred: bool) -> Self {
        let mean = (summary.mean - shift) + summary.remainder;
        let (deviation, size) = (summary.variance.sqrt(), (summary.variance + mean * mean).sqrt());
        let spread = if centred { deviation } else { size };
        Self { shift, mean, deviation, size, spread: if spread > 0.0 { spread } else { 1.0 } }
    }
}

impl<'a> Problem<'a> {
    /// `data` has no row of weight 0. `moments`, if there are both, are those of `data`.
    pub fn new(
        data: Option<&'a Dataset>,
        moments: Option<&'a Moments>,
        spec: &'a Spec,
        budget: &'a Budget,
    ) -> Result<Self> {
        let (row_count, features, total_weight) = match (data, moments) {
            (Some(data), _) => (data.rows(), data.x.columns(), data.total_weight()),
            (_, Some(moments)) => (moments.rows, moments.features(), moments.weight),
            (None, None) => unreachable!("a problem has rows or moments"),
        };
        if !total_weight.is_normal() {
            return Err(Error::data("the sample weights must have a positive, finite sum")
                .in_field("sample_weights"));
        }
        let memory = budget.reserve_floats(
            1,
            FLOATS_PER_ROW * data.map_or(0, Dataset::rows) + FLOATS_PER_FEATURE * features,
        )?;
        let mut rows = data.map(|data| Rows {
            design: Design::new(data, budget),
            family: spec.family,
            shares: data.shares(),
            y: data.y.clone(),
            offset: data.offset.clone().unwrap_or_else(|| vec![0.0; data.rows()]),
        });
        let summaries = match (moments, &rows) {
            (None, Some(rows)) => rows.design.summaries(&rows.shares)?,
            _ => moments.map(Moments::summaries).unwrap_or_default(),
        };
        let mut scale = |column: usize, summary: Summary| {
            let centre = if spec.intercept { summary.mean } else { 0.0 };
            let shift = rows.as_mut().map_or(centre, |rows| rows.design.shift(column, centre));
            ColumnScale::new(summary, shift, spec.intercept)
        };
        let features_scales = (0..features).map(|feature| scale(feature, summaries[feature]));
        let columns: Vec<_> = features_scales.chain([ColumnScale::ONES]).collect();
        budget.check()?;
        let response = scale(features + 1, summaries[features]);
        let mut problem = Self {
            spec,
            budget,
            rows,
            moments,
            means: columns.iter().map(|column| column.mean).collect(),
            columns,
            coordinates: (0..=features).collect(),
            response,
            row_count,
            total_weight,
            null_curvature: 1.0,
            base_size: response.size,
            null_intercept: if spec.intercept { response.mean } else { 0.0 },
            null_loss: 0.5
                * if spec.intercept { response.deviation } else { response.size }.powi(2),
            residual_spread: response.spread,
            _memory: memory,
        };
        problem.fit_null_model()?;
        Ok(problem)
    }

    /// Completes what the response's summary does not settle.
    fn fit_null_model(&mut self) -> Result<()> {
        let (Some(rows), family) = (&mut self.rows, self.spec.family) else { return Ok(()) };
        if family.is_quadratic() {
            for (y, offset) in rows.y.iter_mut().zip(&mut rows.offset) {
                *y = (*y - std::mem::take(offset)) - self.response.shift;
            }
            return Ok(());
        }
        self.response = ColumnScale::ONES;
        if self.spec.intercept {
            self.null_intercept = family.null_intercept(&rows.y, &rows.offset, &rows.shares)?;
        }
        let link: Vec<f64> =
            rows.offset.iter().map(|offset| offset + self.null_intercept).collect();
        let null = family.expand(&rows.y, &link);
        self.base_size = 1.0 + root_mean_square(&rows.offset, &rows.shares);
        self.null_loss = dot(&null.loss, &rows.shares);
        let spread = root_mean_square(&null.slope, &rows.shares);
        let curvature = root_mean_square(&null.curvature, &rows.shares);
        if !(self.null_loss + spread + curvature).is_finite() {
            let detail = "the model with no features overflows: the offset is on the scale of the linear predictor, so pass a raw exposure as `exposure`";
            return Err(Error::data(detail).in_field("offset"));
        }
        self.null_curvature = curvature;
        let is_rounding =
            spread <= ROUNDING * curvature * (self.base_size + self.null_intercept.abs());
        (self.null_loss, self.residual_spread) =
            if is_rounding { (0.0, 1.0) } else { (self.null_loss, spread) };
        Ok(())
    }

    /// The intercept's coordinate, which is also the number of features.
    pub fn intercept(&self) -> usize {
        self.columns.len() - 1
    }

    pub fn family(&self) -> Family {
        self.spec.family
    }

    pub fn has_moments(&self) -> bool {
        self.moments.is_some()
    }

    /// The weights of the model with no features.
    pub fn null_model(&self) -> Vec<(usize, f64)> {
        Vec::from_iter(
            (self.null_intercept != 0.0).then_some((self.intercept(), self.null_intercept)),
        )
    }

    /// What divides a coordinate's distance from optimality to free it of units.
    pub fn violation_unit(&self, coordinate: usize) -> f64 {
        self.columns[coordinate].spread * self.residual_spread
    }

    /// The caller's objective over ours.
    pub fn objective_scale(&self) -> f64 {
        match self.spec.loss_scale {
            LossScale::Sum => 2.0 * self.total_weight,
            LossScale::Mean => 2.0,
            LossScale::HalfMean => 1.0,
        }
    }

    /// The spec's rules, evaluated on this data.
    pub fn penalty(&self) -> Penalty<'a> {
        let (spec, features) = (self.spec, self.intercept());
        let ridge = match spec.ridge_scale {
            RidgeScale::Whole => 2.0,
            RidgeScale::Half => 1.0,
            RidgeScale::HalfOverSpread => 1.0 / self.response.spread,
        };
        let factors = spec.penalty_factors.as_deref();
        let mean_factor =
            factors.map(|factors| factors.iter().map(|factor| factor / features as f64).sum());
        let divisor = self.objective_scale()
            * mean_factor.filter(|&mean| spec.rescale_factors && mean > 0.0).unwrap_or(1.0);
        let of_feature = |feature: usize| {
            let column = &self.columns[feature];
            let unit = if spec.standardize { column.deviation } else { 1.0 };
            let strength = factors.map_or(1.0, |factors| factors[feature]) * unit / divisor;
            let mut term = Term {
                l1: spec.l1_ratio * strength,
                l2: (1.0 - spec.l1_ratio) * ridge * strength * unit,
                lower: spec.lower.as_ref().map_or(f64::NEG_INFINITY, |lower| lower[feature]),
                upper: spec.upper.as_ref().map_or(f64::INFINITY, |upper| upper[feature]),
            };
            let is_idle = if spec.intercept {
                column.deviation == 0.0
            } else {
                column.size == 0.0 && spec.constraints.is_empty()
            };
            if is_idle {
                (term.lower, term.upper) = (term.clamp(0.0), term.clamp(0.0));
            }
            (term, strength)
        };
        let reach = if spec.intercept { f64::INFINITY } else { 0.0 };
        let (terms, strengths) =
            (0..features).map(of_feature).chain([(Term::between(-reach, reach), 0.0)]).unzip();
        Penalty::new(terms, strengths, &spec.constraints)
    }

    /// Splits ascending `weights` into the features' and the intercept's coordinate.
    pub fn split<'w>(&self, weights: &'w Weights) -> (&'w Weights, f64) {
        match weights.split_last() {
            Some((&(last, intercept), features)) if last == self.intercept() => {
                (features, intercept)
            }
            _ => (weights, 0.0),
        }
    }

    /// The intercept for columns that are not shifted.
    pub fn plain_intercept(&self, weights: &Weights) -> f64 {
        let (features, intercept) = self.split(weights);
        let shifted: f64 =
            features.iter().map(|&(feature, weight)| weight * self.columns[feature].shift).sum();
        (self.response.shift - shifted) + intercept + 0.0
    }
}

fn root_mean_square(values: &[f64], shares: &[f64]) -> f64 {
    kernels::sums(values.into(), shares).1.sqrt()
}
