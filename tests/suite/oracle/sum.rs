//! Sums as accurate as if they were taken at twice the precision.

/// The sum of the pairs' products, and what rounding it lost.
pub fn dot_exactly(pairs: impl IntoIterator<Item = (f64, f64)>) -> (f64, f64) {
    let (mut sum, mut lost) = (0.0, 0.0);
    for (a, b) in pairs {
        let product = a * b;
        let (next, error) = add_exactly(sum, product);
        sum = next;
        lost += error + a.mul_add(b, -product);
    }
    add_exactly(sum, lost)
}

fn add_exactly(a: f64, b: f64) -> (f64, f64) {
    let sum = a + b;
    let from_b = sum - a;
    (sum, (a - (sum - from_b)) + (b - from_b))
}

pub fn pairs<'a>(a: &'a [f64], b: &'a [f64]) -> impl Iterator<Item = (f64, f64)> + 'a {
    a.iter().copied().zip(b.iter().copied())
}

pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    dot_exactly(pairs(a, b)).0
}

/// Each row's share of the total weight. All are positive.
pub struct Shares(pub Vec<f64>);

impl Shares {
    pub fn mean(&self, values: impl IntoIterator<Item = f64>) -> f64 {
        dot_exactly(self.0.iter().copied().zip(values)).0
    }

    pub fn root_mean_square(&self, values: &[f64]) -> f64 {
        self.mean(values.iter().map(|value| value * value)).sqrt()
    }

    /// The mean in two parts, and the values less both. A constant becomes exactly 0.
    pub fn centre(&self, values: &[f64]) -> ([f64; 2], Vec<f64>) {
        let constant = values.iter().all(|&value| value == values[0]);
        let rough = if constant { values[0] } else { self.mean(values.iter().copied()) };
        let rest = self.mean(values.iter().map(|value| value - rough));
        ([rough, rest], values.iter().map(|value| value - rough - rest).collect())
    }

    /// The root mean square, about the mean if `centred`. A spread of 0 counts as 1.
    pub fn spread(&self, values: &[f64], centred: bool) -> f64 {
        let spread = match centred {
            true => self.root_mean_square(&self.centre(values).1),
            false => self.root_mean_square(values),
        };
        if spread > 0.0 { spread } else { 1.0 }
    }
}
