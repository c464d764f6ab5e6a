//! The plot of a cross-validation.

use plotters::prelude::{Color, ErrorBar};

use super::axis::{Axis, extent, number};
use super::figure::{Figure, PALETTE, Series, visible};
use crate::fit::cv::{CrossValidation, Curve, Metric};

/// Scores that differ by more than this factor go on a log scale, or the best could not be seen.
const LINEAR_RANGE: f64 = 100.0;

/// The held-out score against log lambda, with its bars and both chosen lambdas.
pub fn cross_validation(result: &CrossValidation, metric: Metric) -> String {
    let curves = foremost_curves(result);
    let chosen = curves[0];
    let all = |field: fn(&Curve) -> &[f64]| curves.iter().flat_map(move |c| field(c)).copied();
    let lambdas = Axis::log(all(|curve| &curve.lambdas)).reversed();
    let shown = visible(&chosen.lambdas, &lambdas);
    let bars: Vec<[f64; 4]> = (shown.iter())
        .map(|&index| {
            let (mean, error) = (chosen.mean[index], chosen.standard_error[index]);
            [chosen.lambdas[index], mean - error, mean, mean + error]
        })
        .collect();

    let means = all(|curve| &curve.mean);
    let scores = means.clone().chain(bars.iter().flat_map(|&[_, low, _, high]| [low, high]));
    let (values, scale) = match extent(means) {
        Some([low, high]) if low > 0.0 && high > low * LINEAR_RANGE => {
            (Axis::log(scores.filter(|&score| score > 0.0)), " (log scale)")
        }
        _ => (Axis::linear(scores), ""),
    };
    let series = (curves.iter().zip(PALETTE))
        .map(|(curve, color)| Series {
            name: format!("l1_ratio {}", number(curve.l1_ratio, 4)),
            points: (visible(&curve.lambdas, &lambdas).into_iter())
                .map(|index| (curve.lambdas[index], curve.mean[index]))
                .collect(),
            color,
        })
        .collect();
    let figure = Figure {
        title: "Cross-validation",
        subtitle: &subtitle(result, curves.len()),
        quantity: &format!("held-out {}{scale}", name(metric)),
        lambdas,
        values,
        nonzero: shown
            .iter()
            .map(|&index| (chosen.lambdas[index], chosen.nonzero[index]))
            .collect(),
        series,
    };
    figure.render(|canvas| {
        let style = PALETTE[0].mix(0.4).stroke_width(2);
        for &[lambda, low, mean, high] in &bars {
            canvas.frame.draw(&ErrorBar::new_vertical(lambda, low, mean, high, style, 8))?;
        }
        let choices = [("lambda_1se", result.lambda_1se), ("lambda_min", result.lambda_min)];
        let rules = choices.map(|(name, lambda)| (lambda, format!("{name} {}", number(lambda, 3))));
        let best = chosen.lambdas.iter().position(|&lambda| lambda == result.lambda_min);
        canvas.rules(&rules, chosen.mean[best.unwrap_or(0)])
    })
}

/// The chosen curve, then as many others as there are colours for, spread evenly over those tried.
fn foremost_curves(result: &CrossValidation) -> Vec<&Curve> {
    let mut curves: Vec<&Curve> = result.curves.iter().collect();
    curves.sort_by_key(|curve| curve.l1_ratio != result.l1_ratio);
    let stride = curves.len().div_ceil(PALETTE.len());
    curves.into_iter().step_by(stride).collect()
}

fn subtitle(result: &CrossValidation, drawn: usize) -> String {
    let choice = format!(
        "Chosen: lambda {}, l1_ratio {}. Bars are ± one standard error.",
        number(result.fit.lambda, 3),
        number(result.l1_ratio, 4)
    );
    match result.curves.len() {
        tried if tried > drawn => format!("{choice} {drawn} of {tried} curves are drawn."),
        _ => choice,
    }
}

fn name(metric: Metric) -> &'static str {
    match metric {
        Metric::Deviance => "mean deviance",
        Metric::Mae => "mean absolute error",
        Metric::Auc => "area under the ROC curve",
        Metric::Misclassification => "misclassification rate",
    }
}
