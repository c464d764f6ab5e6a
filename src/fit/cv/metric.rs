//! The scores of models on held-out rows.

use crate::data::Dataset;
use crate::family::Family;
use crate::fit::Fit;
use crate::{Budget, Error, Result};

/// How held-out rows are scored.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Metric {
    /// The mean unit deviance, which for a gaussian response is the mean squared error.
    Deviance,
    /// The mean absolute error.
    Mae,
    /// The area under the ROC curve, which is maximised.
    Auc,
    /// The share of wrong labels.
    Misclassification,
}

impl Metric {
    /// Refuses a metric of labels for a family that has none.
    pub fn check(self, family: Family) -> Result<()> {
        if matches!(self, Self::Auc | Self::Misclassification) && family != Family::Binomial {
            let detail = "this `metric` compares classes, so `family` must be `binomial`; for \
                          others use `deviance` or `mae`";
            return Err(Error::option("metric", detail));
        }
        Ok(())
    }

    /// A score, signed so that less is better.
    pub(super) fn loss(self, score: f64) -> f64 {
        if self == Self::Auc { -score } else { score }
    }

    /// Each fit's score on the rows `held`, times their weight.
    pub(super) fn totals(
        self,
        family: Family,
        held: &Dataset,
        fits: &[Fit],
        budget: &Budget,
    ) -> Result<Vec<f64>> {
        let mut link = vec![0.0; held.rows()];
        let total = |fit: &Fit| {
            budget.check()?;
            link.fill(fit.intercept);
            for &(column, weight) in &fit.weights {
                held.x.add_column(column, weight, &mut link);
            }
            link.iter_mut().zip(held.offset.iter().flatten()).for_each(|(sum, term)| *sum += term);
            self.total(family, held, &link)
        };
        fits.iter().map(total).collect()
    }

    fn total(self, family: Family, held: &Dataset, link: &[f64]) -> Result<f64> {
        let weights = held.weights.as_deref();
        let rows = (0..held.rows())
            .map(|row| Row {
                link: link[row],
                y: held.y[row],
                weight: weights.map_or(1.0, |w| w[row]),
            })
            .filter(|row| row.weight > 0.0);
        Ok(match self {
            Self::Deviance => family.deviance(&held.y, link, weights),
            Self::Mae => rows.map(|row| row.weight * (row.y - family.mean(row.link)).abs()).sum(),
            Self::Misclassification => {
                rows.map(|row| if row.link > 0.0 { row.negative() } else { row.positive() }).sum()
            }
            Self::Auc => weighted_area(rows.collect())?,
        })
    }
}

struct Row {
    link: f64,
    y: f64,
    weight: f64,
}

/// A binomial response between 0 and 1 splits the row's weight between the classes.
impl Row {
    fn positive(&self) -> f64 {
        self.weight * self.y
    }

    fn negative(&self) -> f64 {
        self.weight * (1.0 - self.y)
    }
}

/// The chance that a positive row outranks a negative one, a tie counting half, times the weight
/// of all the rows.
fn weighted_area(mut rows: Vec<Row>) -> Result<f64> {
    rows.sort_unstable_by(|a, b| a.link.total_cmp(&b.link));
    // Shares of the whole, since a product of two weights could overflow.
    let weight: f64 = rows.iter().map(|row| row.weight).sum();
    let (mut area, mut positives, mut negatives) = (0.0, 0.0, 0.0);
    for tied in rows.chunk_by(|a, b| a.link == b.link) {
        let positive = tied.iter().map(Row::positive).sum::<f64>() / weight;
        let negative = tied.iter().map(Row::negative).sum::<f64>() / weight;
        area += positive * (negatives + negative / 2.0);
        positives += positive;
        negatives += negative;
    }
    if positives == 0.0 || negatives == 0.0 {
        let detail = "auc is undefined because the held-out rows are all of one class; \
                      use fewer folds, or the metric deviance";
        return Err(Error::option("metric", detail));
    }
    Ok(weight * (area / (positives * negatives)).min(1.0))
}
