//! The plot of a path.

use plotters::prelude::{Color, Polygon};

use super::axis::{Axis, extent};
use super::figure::{Figure, MUTED, PALETTE, Series, visible};
use crate::fit::Fit;

/// Features past this many share one shaded band in place of a line each.
const MOST_LINES: usize = 100;

/// The weights against log lambda, with the largest labelled.
pub fn path(fits: &[Fit], feature_name: &dyn Fn(usize) -> String) -> String {
    let lambdas: Vec<f64> = fits.iter().map(|fit| fit.lambda).collect();
    let axis = Axis::log(lambdas.iter().copied()).reversed();
    let fits: Vec<&Fit> = visible(&lambdas, &axis).into_iter().map(|index| &fits[index]).collect();
    let ranked = by_peak_weight(&fits);
    let (lined, shaded) = ranked.split_at(ranked.len().min(MOST_LINES));
    let (named, unnamed) = lined.split_at(lined.len().min(PALETTE.len()));
    let trace = |feature| fits.iter().map(|fit| (fit.lambda, weight(fit, feature))).collect();

    let subtitle = match (ranked.len(), named.len()) {
        (0, _) => "Every weight is 0 at every lambda.".to_owned(),
        (all, named) if all == named => "Features whose weight stays at 0 are left out.".to_owned(),
        (all, named) if shaded.is_empty() => {
            format!(
                "{all} features enter the model. The {named} with the largest weights are named."
            )
        }
        (all, named) => format!(
            "{all} features enter the model. The {named} largest are named, the next {} are grey, \
             and the band covers the rest.",
            unnamed.len()
        ),
    };
    let weights = fits.iter().flat_map(|fit| &fit.weights).map(|&(_, weight)| weight);
    let figure = Figure {
        title: "Weights along the path",
        subtitle: &subtitle,
        quantity: "weight",
        lambdas: axis,
        values: Axis::linear(weights.chain([0.0])),
        nonzero: fits.iter().map(|fit| (fit.lambda, fit.weights.len())).collect(),
        series: (named.iter().zip(PALETTE))
            .map(|(&feature, color)| Series {
                name: feature_name(feature),
                points: trace(feature),
                color,
            })
            .collect(),
    };
    figure.render(|canvas| {
        let zero: Vec<_> = fits.iter().map(|fit| (fit.lambda, 0.0)).collect();
        canvas.line(&zero, MUTED.stroke_width(2))?;
        if !shaded.is_empty() {
            let (outline, shade) = (band(&fits, lined), MUTED.mix(0.25));
            match fits.len() {
                1 => canvas.line(&outline, shade.stroke_width(6))?,
                _ => canvas.frame.draw(&Polygon::new(outline, shade))?,
            }
        }
        for &feature in unnamed {
            canvas.line(&trace(feature), MUTED.mix(0.4).stroke_width(2))?;
        }
        Ok(())
    })
}

/// The features that are ever nonzero, from the one whose weight gets largest down.
fn by_peak_weight(fits: &[&Fit]) -> Vec<usize> {
    let last = fits.iter().filter_map(|fit| fit.weights.last()).map(|&(feature, _)| feature).max();
    let mut peaks = vec![0f64; last.map_or(0, |last| last + 1)];
    for &(feature, weight) in fits.iter().flat_map(|fit| &fit.weights) {
        peaks[feature] = peaks[feature].max(weight.abs());
    }
    let mut features: Vec<usize> = (0..peaks.len()).filter(|&index| peaks[index] > 0.0).collect();
    features.sort_by(|&a, &b| peaks[b].total_cmp(&peaks[a]));
    features
}

fn weight(fit: &Fit, feature: usize) -> f64 {
    let found = fit.weights.binary_search_by_key(&feature, |&(feature, _)| feature);
    found.map_or(0.0, |index| fit.weights[index].1)
}

/// The outline of the area that holds the weights of every feature but the `lined`.
fn band(fits: &[&Fit], lined: &[usize]) -> Vec<(f64, f64)> {
    let mut lined = lined.to_vec();
    lined.sort_unstable();
    let (lower, upper): (Vec<_>, Vec<_>) = fits
        .iter()
        .map(|fit| {
            let rest = fit.weights.iter().filter(|(index, _)| lined.binary_search(index).is_err());
            let [low, high] = extent(rest.map(|&(_, weight)| weight)).unwrap_or_default();
            ((fit.lambda, low.min(0.0)), (fit.lambda, high.max(0.0)))
        })
        .unzip();
    lower.into_iter().chain(upper.into_iter().rev()).collect()
}
