//! A linear or quadratic program, and the one call to Clarabel.

use clarabel::algebra::CscMatrix;
use clarabel::solver::{
    DefaultInfo, DefaultSettings, DefaultSolution, DefaultSolver, IPSolver, SupportedConeT,
};

use crate::penalty::Term;
use crate::{Budget, Code, Error, Result};

/// What Clarabel keeps for each entry of the program and of its factor.
const BYTES_PER_ENTRY: usize = 120;

/// Minimise `xᵀPx/2 + qᵀx` subject to rows `aᵀx = b` and `aᵀx ≤ b`.
#[derive(Default)]
pub struct Program {
    /// The upper triangle of P. Repeated cells add up.
    pub quadratic: Vec<(usize, usize, f64)>,
    pub linear: Vec<f64>,
    pub equalities: Vec<Row>,
    pub inequalities: Vec<Row>,
}

#[derive(Default)]
pub struct Row {
    pub entries: Vec<(usize, f64)>,
    pub limit: f64,
    /// The constraint that this row is a multiple of, and that multiple.
    pub constraint: Option<(usize, f64)>,
}

impl Program {
    pub fn add_variable(&mut self, cost: f64) -> usize {
        self.linear.push(cost);
        self.linear.len() - 1
    }

    pub fn rows(&self) -> impl Iterator<Item = &Row> {
        self.equalities.iter().chain(&self.inequalities)
    }

    /// Keeps a linear form within `bounds`, by rows whose largest entry is 1.
    pub fn add_range(&mut self, form: &[(usize, f64)], bounds: Term, constraint: Option<usize>) {
        let largest = form.iter().map(|entry| entry.1.abs()).reduce(f64::max).unwrap_or(1.0);
        let row = |factor: f64, limit: f64| Row {
            entries: form.iter().map(|&(at, coefficient)| (at, factor * coefficient)).collect(),
            limit: factor * limit,
            constraint: constraint.map(|index| (index, factor)),
        };
        if bounds.is_fixed() {
            return self.equalities.push(row(largest.recip(), bounds.upper));
        }
        let sides = [(1.0, bounds.upper), (-1.0, bounds.lower)]
            .into_iter()
            .filter(|side| side.1.is_finite());
        self.inequalities.extend(sides.map(|(sign, limit)| row(sign / largest, limit)));
    }

    pub fn solve(&self, most_iterations: usize, budget: &Budget) -> Result<DefaultSolution<f64>> {
        let cells = self.rows().enumerate().flat_map(|(index, row)| {
            row.entries.iter().map(move |&(at, value)| (index, at, value))
        });
        let (cells, limits): (Vec<_>, Vec<_>) =
            (cells.collect(), self.rows().map(|row| row.limit).collect());
        let entries = cells.len()
            + self.quadratic.len()
            + self.equalities.len().min(self.linear.len()).pow(2) / 4
            + 8 * self.linear.len();
        let _memory = budget.reserve(BYTES_PER_ENTRY * entries)?;
        let matrix = |rows, cells: &[(usize, usize, f64)]| {
            let (is, js, values) = cells.iter().copied().collect();
            CscMatrix::new_from_triplets(rows, self.linear.len(), is, js, values)
        };
        let cones = [
            SupportedConeT::ZeroConeT(self.equalities.len()),
            SupportedConeT::NonnegativeConeT(self.inequalities.len()),
        ];
        let settings = DefaultSettings {
            verbose: false,
            max_iter: most_iterations.min(200) as u32,
            ..DefaultSettings::default()
        };
        let (quadratic, rows) =
            (matrix(self.linear.len(), &self.quadratic), matrix(limits.len(), &cells));
        budget.check()?;
        let mut solver =
            DefaultSolver::new(&quadratic, &self.linear, &rows, &limits, &cones, settings)
                .map_err(|error| {
                    Error::new(Code::NotCertified, format!("Clarabel refused the program: {error}"))
                })?;
        let watch = budget.clone();
        solver.set_termination_callback(move |_: &DefaultInfo<f64>| watch.check().is_err());
        solver.solve();
        budget.check().map(|()| solver.solution)
    }
}
