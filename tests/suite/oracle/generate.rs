//! Seeded random problems.

use enetd::spec::Solver;
use fastrand::Rng;

use super::case::Constraint;
use super::sum::dot;
use super::{Case, Checker, Convention, Family};

#[derive(Clone, Copy, PartialEq)]
pub enum Difficulty {
    /// Columns of moderate scale and correlation, and a positive lambda.
    Ordinary,
    /// Twin and constant columns, correlation to 0.9999, scales from 1e-12 to 1e12, means that
    /// dwarf their spread, lambda 0 and rare classes.
    Awkward,
}

impl Case {
    /// The problem of this seed. Its bounds and constraints can always be met.
    pub fn random(seed: u64, difficulty: Difficulty) -> Self {
        Draw::new(seed, difficulty).case(None)
    }

    /// An ordinary problem of a given shape.
    pub fn random_of_shape(seed: u64, rows: usize, features: usize) -> Self {
        Draw::new(seed, Difficulty::Ordinary).case(Some((rows, features)))
    }
}

struct Draw {
    rng: Rng,
    awkward: bool,
}

/// The features, with what is needed to draw a response and bounds of a fitting size.
struct Design {
    columns: Vec<Vec<f64>>,
    scales: Vec<f64>,
    signal: Vec<f64>,
}

impl Draw {
    fn new(seed: u64, difficulty: Difficulty) -> Self {
        Self { rng: Rng::with_seed(seed), awkward: difficulty == Difficulty::Awkward }
    }

    fn chance(&mut self, probability: f64) -> bool {
        self.rng.f64() < probability
    }

    /// Only awkward problems take this chance.
    fn mishap(&mut self, probability: f64) -> bool {
        self.awkward && self.chance(probability)
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn power_of_ten(&mut self, low: f64, high: f64) -> f64 {
        10_f64.powf(low + (high - low) * self.rng.f64())
    }

    fn exponential(&mut self) -> f64 {
        -(1.0 - self.rng.f64()).ln()
    }

    fn normal(&mut self) -> f64 {
        (2.0 * self.exponential()).sqrt() * (std::f64::consts::TAU * self.rng.f64()).cos()
    }

    fn poisson(&mut self, mean: f64) -> f64 {
        if mean > 50.0 {
            return (mean + mean.sqrt() * self.normal()).round().max(0.0);
        }
        let (mut count, mut time) = (0.0, self.exponential());
        while time < mean {
            count += 1.0;
            time += self.exponential();
        }
        count
    }

    fn many(&mut self, count: usize, mut one: impl FnMut(&mut Self) -> f64) -> Vec<f64> {
        (0..count).map(|_| one(self)).collect()
    }

    fn scale(&mut self) -> f64 {
        let decades = if self.mishap(0.5) { 12.0 } else { 1.5 };
        self.power_of_ten(-decades, decades)
    }

    fn shape(&mut self) -> (usize, usize) {
        match self.rng.usize(..10) {
            0 if self.awkward => (self.rng.usize(1..5), self.rng.usize(1..5)),
            0..=2 => (self.rng.usize(8..25), self.rng.usize(25..50)),
            3 => (self.rng.usize(10..20), self.rng.usize(10..20)),
            _ => (self.rng.usize(20..100), self.rng.usize(1..14)),
        }
    }

    fn design(&mut self, rows: usize, features: usize, sparse: bool, intercept: bool) -> Design {
        let correlation: f64 = match self.awkward {
            true => self.pick(&[0.0, 0.5, 0.9, 0.99, 0.999, 0.9999]),
            false => self.pick(&[0.0, 0.3, 0.6, 0.9]),
        };
        let (chained, common_scale) = (self.chance(0.5), self.chance(0.4).then(|| self.scale()));
        let (degenerate, shifted) = (self.mishap(0.5), self.mishap(0.25));
        let mut shared = self.many(rows, Self::normal);
        let mut design = Design { columns: vec![], scales: vec![], signal: vec![0.0; rows] };
        for feature in 0..features {
            let kept = if chained { correlation } else { correlation.sqrt() };
            let mixed =
                shared.iter().map(|z| kept * z + (1.0 - kept * kept).sqrt() * self.normal());
            let mut column: Vec<f64> = mixed.collect();
            if chained {
                shared.clone_from(&column);
            }
            let mut shift = if self.chance(0.5) { 3.0 * self.normal() } else { 0.0 };
            if shifted && self.chance(0.3) {
                shift = self.power_of_ten(1.0, if intercept || feature == 0 { 9.0 } else { 3.0 });
            }
            if self.chance(if sparse { 0.8 } else { 0.1 }) {
                let (density, indicator) = (self.pick(&[0.05, 0.15, 0.3]), self.chance(0.4));
                shift = 0.0;
                for value in &mut column {
                    *value = f64::from(self.chance(density)) * if indicator { 1.0 } else { *value };
                }
            }
            if feature == 0 || self.chance(3.0 / features as f64) {
                let effect = self.normal();
                design.signal.iter_mut().zip(&column).for_each(|(sum, z)| *sum += effect * z);
            }
            let mut scale = common_scale.unwrap_or_else(|| self.scale());
            column.iter_mut().for_each(|value| *value = (*value + shift) * scale);
            if degenerate && self.chance(0.1) {
                column.fill(self.pick(&[0.0, 1.0, 0.1]) * scale);
            } else if degenerate && feature > 0 && self.chance(0.25) {
                let (twin, other) = (self.rng.usize(..feature), self.rng.usize(..feature));
                // Beside a large mean, rounding would make a sum of columns a feature of its own.
                let factor = self.pick(&[1.0, 1.0, -1.0, 4.0, if shifted { 0.5 } else { 0.3 }]);
                let added = f64::from(!shifted && self.chance(0.2));
                let added = added * design.scales[twin] / design.scales[other];
                let both = design.columns[twin].iter().zip(&design.columns[other]);
                column = both.map(|(twin, other)| factor * twin + added * other).collect();
                scale = design.scales[twin];
            }
            design.columns.push(column);
            design.scales.push(scale);
        }
        design
    }

    /// Fills in `y` and `offset`, and returns the scale of the linear predictor.
    fn respond(&mut self, case: &mut Case, signal: &[f64]) -> f64 {
        let rows = signal.len();
        let unit = if case.family == Family::Gaussian { self.scale() } else { 1.0 };
        case.offset = self.chance(0.25).then(|| self.many(rows, |draw| 0.5 * unit * draw.normal()));
        let (rare, fractional) = (self.mishap(0.3), self.chance(0.1));
        let strength = if self.mishap(0.2) { 3.0 } else { self.pick(&[0.3, 1.0]) };
        let noise = if self.mishap(0.2) { self.pick(&[0.0, 1e-6]) } else { self.pick(&[0.1, 1.0]) };
        let far = self.mishap(0.2) && case.intercept;
        let level = match case.family {
            Family::Gaussian if far => self.power_of_ten(1.0, 6.0),
            Family::Poisson if far => 12.0 * self.rng.f64(),
            Family::Gamma | Family::Tweedie if far => self.scale().ln(),
            _ if rare => -3.5,
            _ => self.normal(),
        };
        let offset = case.offset.clone().unwrap_or(vec![0.0; rows]);
        let response = signal.iter().zip(offset).map(|(signal, offset)| {
            let effect = (strength * signal).clamp(-8.0, 8.0) + offset;
            let mean = (level + effect).exp();
            match case.family {
                Family::Gaussian => offset + unit * (level + signal + noise * self.normal()),
                Family::Binomial if fractional => {
                    self.many(4, |draw| f64::from(draw.chance(mean / (1.0 + mean))))
                        .iter()
                        .sum::<f64>()
                        / 4.0
                }
                Family::Binomial => f64::from(self.chance(mean / (1.0 + mean))),
                Family::Poisson => self.poisson(mean),
                Family::Gamma => mean * (self.exponential() + self.exponential()) / 2.0,
                Family::Tweedie => {
                    mean * self.poisson(if rare { 0.1 } else { 1.5 }) * self.exponential()
                }
            }
        });
        case.y = response.collect();
        if self.mishap(0.01) && case.offset.is_none() {
            case.y = vec![case.y[0]; rows];
        } else if rows > 1 && !matches!(case.family, Family::Gaussian | Family::Gamma) {
            // One row of each class keeps the intercept finite.
            case.y[0] = if case.y[0] > 0.0 { case.y[0] } else { level.exp().ceil() };
            if case.family == Family::Binomial {
                case.y[..2].copy_from_slice(&[1.0, 0.0]);
            }
        }
        unit
    }

    fn weights(&mut self, rows: usize) -> Vec<f64> {
        let (decades, zeros) = (if self.mishap(0.3) { 3.0 } else { 0.5 }, self.pick(&[0.0, 0.15]));
        let scale = self.scale();
        let mut weights = self.many(rows, |draw| scale * draw.power_of_ten(-decades, decades));
        weights.iter_mut().skip(2).for_each(|weight| *weight *= f64::from(!self.chance(zeros)));
        weights
    }

    /// `units` holds a typical size of each weight.
    fn restrict(&mut self, case: &mut Case, units: &[f64]) {
        const NONE: f64 = f64::INFINITY;
        if self.chance(0.3) {
            let (signs_only, without_zero) = (self.chance(0.3), self.chance(0.3));
            let far = 2.0 / units.len() as f64;
            let bounds = units.iter().map(|unit| {
                let (a, b) = (0.5 * unit * self.rng.f64(), 0.5 * unit * self.rng.f64());
                match (signs_only, without_zero && self.chance(far)) {
                    (true, _) => (0.0, NONE),
                    (_, true) => self.pick(&[(a, NONE), (a, a + b), (-NONE, -a), (a, a)]),
                    _ => self.pick(&[(-NONE, NONE), (0.0, NONE), (-NONE, 0.0), (-a, b), (0.0, b)]),
                }
            });
            let (lower, upper) = bounds.unzip();
            (case.lower, case.upper) = (Some(lower), Some(upper));
        }
        if self.chance(0.12) {
            let checker = Checker::new(case);
            let inside = units.iter().enumerate().map(|(feature, unit)| {
                let (lower, upper) = checker.bounds(feature);
                (self.normal() * unit / units.len() as f64).clamp(lower, upper)
            });
            let inside: Vec<f64> = inside.collect();
            for _ in 0..self.rng.usize(1..=3) {
                let (scale, sum) = (self.scale(), self.chance(0.3));
                let coefficients = units.iter().enumerate().map(|(feature, unit)| {
                    let used = f64::from(feature == 0 || self.chance(0.6));
                    scale / unit * if sum { 1.0 } else { used * self.normal() }
                });
                let coefficients: Vec<f64> = coefficients.collect();
                let (value, room) = (dot(&coefficients, &inside), 0.2 * scale * self.rng.f64());
                let (low, high) = (value - room, value + room);
                let (lower, upper) =
                    self.pick(&[(value, value), (low, NONE), (-NONE, high), (low, high)]);
                case.constraints.push(Constraint { coefficients, lower, upper });
            }
        }
    }

    fn lambdas(&mut self, case: &mut Case) {
        if self.chance(0.4) {
            case.n_lambdas = Some(self.rng.usize(2..8));
            case.lambda_min_ratio = self.chance(0.3).then(|| self.power_of_ten(-3.0, -1.0));
            return;
        }
        let lasso = Case { l1_ratio: case.l1_ratio.max(0.1), ..case.clone() };
        let top = Some(Checker::new(&lasso).top_lambda(None)).filter(|&top| top > 0.0);
        let (count, lowest) = (self.rng.usize(1..4), if self.mishap(0.3) { -8.0 } else { -3.0 });
        case.lambdas = Some(self.many(count, |draw| match draw.mishap(0.2) {
            true => 0.0,
            false => top.unwrap_or(1.0) * draw.power_of_ten(lowest, 0.2),
        }));
    }

    fn case(mut self, shape: Option<(usize, usize)>) -> Case {
        use Convention::*;
        use Family::*;
        let (rows, features) = shape.unwrap_or_else(|| self.shape());
        let (sparse, intercept) = (self.chance(0.3), self.chance(0.7));
        let Design { columns, scales, signal } = self.design(rows, features, sparse, intercept);
        let families = [Gaussian, Gaussian, Gaussian, Binomial, Binomial, Poisson, Gamma, Tweedie];
        let family = self.pick(&families);
        let factor = |draw: &mut Self| match draw.chance(0.2_f64.min(2.0 / features as f64)) {
            true => 0.0,
            false => draw.power_of_ten(-1.0, 1.0),
        };
        let mut case = Case {
            x: (0..rows).map(|row| columns.iter().map(|column| column[row]).collect()).collect(),
            y: Vec::new(),
            sample_weights: self.chance(0.4).then(|| self.weights(rows)),
            offset: None,
            convention: self.pick(&[Qp, Mse, Glmnet, Glmnet, Sklearn]),
            family,
            tweedie_power: (family == Tweedie).then(|| self.pick(&[1.1, 1.5, 1.9])),
            l1_ratio: self.pick(&[0.0, 0.01, 0.2, 0.5, 0.5, 0.9, 0.999, 1.0, 1.0, 1.0]),
            intercept,
            standardize: self.chance(0.5),
            penalty_factors: self.chance(0.25).then(|| self.many(features, factor)),
            lower: None,
            upper: None,
            constraints: Vec::new(),
            solver: Some(Solver::Auto),
            max_iterations: None,
            learning_rate: None,
            lambdas: None,
            n_lambdas: None,
            lambda_min_ratio: None,
            sparse,
        };
        let unit = self.respond(&mut case, &signal);
        // Without an intercept, a column's mean adds to the linear predictor too.
        let size = |j: usize| if intercept { 0.0 } else { columns[j][0].abs() };
        let units: Vec<f64> = (0..features).map(|j| unit / scales[j].max(size(j))).collect();
        self.restrict(&mut case, &units);
        self.lambdas(&mut case);
        case
    }
}
