//! Axes that hold any finite values. Those of plotters overflow on a huge range, and have no
//! place for 0 on a log scale.

use std::ops::Range;

use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, Ranged, ValueFormatter};

/// The share of the data's range that is left free at each end.
const PADDING: f64 = 0.03;
/// Values closer than this, relative to their size, are drawn as equal.
const RESOLUTION: f64 = 1e-9;

/// Maps values to pixels, and knows which of them to mark.
#[derive(Clone)]
pub struct Axis {
    scale: Scale,
    /// The positions of the two ends.
    ends: [f64; 2],
    ticks: Vec<f64>,
}

#[derive(Clone, Copy)]
enum Scale {
    Linear,
    /// Powers of ten, with 0 and anything below it at the position `floor`.
    Log {
        floor: f64,
    },
}

impl Axis {
    /// A linear axis that covers `values`.
    pub fn linear(values: impl Iterator<Item = f64>) -> Self {
        let [low, high] = extent(values).unwrap_or_default();
        let ends = match (high - low) / low.abs().max(high.abs()) {
            _ if low.abs().max(high.abs()) < 1e-290 => [-1.0, 1.0],
            spread if spread < RESOLUTION => widen([low, high], low.abs() / 10.0),
            _ => widen([low, high], high * PADDING - low * PADDING),
        };
        Self { scale: Scale::Linear, ends, ticks: linear_ticks(ends) }
    }

    /// A log axis that covers `values`. A 0 among them gets a place of its own below the rest.
    pub fn log(values: impl Iterator<Item = f64> + Clone) -> Self {
        let Some([low, high]) = extent(values.clone().map(f64::log10)) else {
            return Self { scale: Scale::Log { floor: 0.0 }, ends: [-1.0, 1.0], ticks: vec![0.0] };
        };
        let span = high - low;
        let mut ends = widen([low, high], if span < RESOLUTION { 0.5 } else { span * PADDING });
        let mut ticks = log_ticks(ends);
        let mut floor = ends[0];
        if { values }.any(|value| value == 0.0) {
            floor -= (ends[1] - ends[0]) / 8.0;
            ends[0] = floor - (ends[1] - floor) * PADDING;
            ticks.push(0.0);
        }
        Self { scale: Scale::Log { floor }, ends, ticks }
    }

    /// The same axis, running from large to small.
    pub fn reversed(mut self) -> Self {
        self.ends.reverse();
        self
    }

    /// How far along the axis `value` lies, from 0 to 1.
    pub fn fraction(&self, value: f64) -> f64 {
        let position = match self.scale {
            Scale::Linear => value,
            Scale::Log { floor } => value.log10().max(floor),
        };
        // Halved, so that no difference overflows.
        let [start, end] = self.ends.map(|end| end / 2.0);
        ((position / 2.0 - start) / (end - start)).clamp(0.0, 1.0)
    }

    /// The number of characters in the longest tick label.
    pub fn label_length(&self) -> usize {
        self.ticks.iter().map(|tick| Self::format(tick).len()).max().unwrap_or(0)
    }
}

impl Ranged for Axis {
    type FormatOption = NoDefaultFormatting;
    type ValueType = f64;

    fn map(&self, value: &f64, (start, end): (i32, i32)) -> i32 {
        start + (self.fraction(*value) * f64::from(end - start)).round() as i32
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        if hint.weight().allow_light_points() { Vec::new() } else { self.ticks.clone() }
    }

    fn range(&self) -> Range<f64> {
        let [start, end] = match self.scale {
            Scale::Linear => self.ends,
            Scale::Log { .. } => self.ends.map(|end| 10f64.powf(end)),
        };
        start..end
    }
}

impl ValueFormatter<f64> for Axis {
    fn format(value: &f64) -> String {
        number(*value, 12)
    }
}

/// `value` to at most `digits` significant digits, with an exponent if it is far from 1.
pub fn number(value: f64, digits: usize) -> String {
    let text = format!("{value:.*e}", digits - 1);
    let rounded: f64 = text.parse().unwrap_or(value);
    match rounded.abs() {
        f64::INFINITY => text,
        0.0 => "0".to_owned(),
        1e-4..1e6 => format!("{rounded}"),
        _ => format!("{rounded:e}"),
    }
}

/// The least and the greatest of the finite `values`.
pub fn extent(values: impl Iterator<Item = f64>) -> Option<[f64; 2]> {
    values
        .filter(|value| value.is_finite())
        .map(|value| [value; 2])
        .reduce(|[low, high], [value, _]| [low.min(value), high.max(value)])
}

fn widen([low, high]: [f64; 2], margin: f64) -> [f64; 2] {
    [(low - margin).max(f64::MIN), (high + margin).min(f64::MAX)]
}

/// Three to nine multiples of 1, 2 or 5 times a power of ten.
fn linear_ticks([low, high]: [f64; 2]) -> Vec<f64> {
    let least_step = high / 8.0 - low / 8.0;
    let power = 10f64.powf(least_step.log10().floor());
    let mut steps = [1.0, 2.0, 5.0].into_iter().map(|multiple| multiple * power);
    let step = steps.find(|&step| step >= least_step).unwrap_or(10.0 * power);
    let first = (low / step).ceil();
    (0..9).map(|count| (first + f64::from(count)) * step).filter(|&tick| tick <= high).collect()
}

/// Powers of ten between two exponents, or finer marks where there are too few of those.
fn log_ticks([low, high]: [f64; 2]) -> Vec<f64> {
    let span = high - low;
    let multiples: &[f64] = if span < 2.5 { &[1.0, 2.0, 5.0] } else { &[1.0] };
    let stride = (span / 8.0).ceil() as i32;
    let mut ticks = if span < 1.0 {
        linear_ticks([low, high].map(|end| 10f64.powf(end)))
    } else {
        (low.floor() as i32..=high.ceil() as i32)
            .filter(|exponent| exponent % stride == 0)
            .flat_map(|exponent| multiples.iter().map(move |m| m * 10f64.powf(exponent.into())))
            .collect()
    };
    ticks.retain(|tick| (low..=high).contains(&tick.log10()));
    ticks
}
