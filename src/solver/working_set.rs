//! The coordinates that a solver works on. The set only grows.

use crate::Result;
use crate::budget::Reservation;
use crate::data::design::Weights;
use crate::data::kernels::dot;
use crate::penalty::{Penalty, Term};
use crate::problem::Problem;

/// How many numbers the iterates and the steps keep for each member.
const FLOATS_PER_MEMBER: usize = 80;

/// Its vectors have an entry for each member, in the order of admission.
pub struct WorkingSet {
    pub coordinates: Vec<usize>,
    /// The terms at a lambda of 1.
    pub terms: Vec<Term>,
    /// What divides a descent to free it of units.
    pub units: Vec<f64>,
    /// The root mean square of each column.
    sizes: Vec<f64>,
    /// Each of the problem's coordinates' place in those vectors.
    places: Vec<Option<u32>>,
    /// The places, by ascending coordinate.
    ascending: Vec<usize>,
    memory: Vec<Reservation>,
}

impl WorkingSet {
    pub fn new(problem: &Problem) -> Self {
        Self {
            coordinates: Vec::new(),
            terms: Vec::new(),
            units: Vec::new(),
            sizes: Vec::new(),
            places: vec![None; problem.columns.len()],
            ascending: Vec::new(),
            memory: Vec::new(),
        }
    }

    pub fn size(&self) -> usize {
        self.coordinates.len()
    }

    pub fn place(&self, coordinate: usize) -> Option<usize> {
        self.places[coordinate].map(|place| place as usize)
    }

    pub fn admit(
        &mut self,
        problem: &Problem,
        penalty: &Penalty,
        newcomers: &[usize],
    ) -> Result<()> {
        self.memory.push(problem.budget.reserve_floats(FLOATS_PER_MEMBER, newcomers.len())?);
        for &coordinate in newcomers {
            self.places[coordinate] = Some(self.size() as u32);
            self.ascending.push(self.size());
            self.coordinates.push(coordinate);
            self.terms.push(penalty.terms[coordinate]);
            self.units.push(problem.violation_unit(coordinate));
            self.sizes.push(problem.columns[coordinate].size);
        }
        self.ascending.sort_by_key(|&place| self.coordinates[place]);
        Ok(())
    }

    pub fn terms_at(&self, lambda: f64) -> Vec<Term> {
        self.terms.iter().map(|term| term.scaled(lambda)).collect()
    }

    /// The nonzero weights, by the problem's coordinates and in ascending order.
    pub fn model(&self, weights: &[f64]) -> Vec<(usize, f64)> {
        // Writing every entry, and keeping some, avoids a branch that cannot be predicted.
        let (mut model, mut count) = (vec![(0, 0.0); weights.len()], 0);
        for &place in &self.ascending {
            model[count] = (self.coordinates[place], weights[place]);
            count += usize::from(weights[place] != 0.0);
        }
        model[..count].to_vec()
    }

    /// The inverse of [`Self::model`].
    pub fn weights(&self, model: &Weights) -> Vec<f64> {
        let mut weights = vec![0.0; self.size()];
        for &(coordinate, weight) in model {
            weights[self.place(coordinate).expect("the working set never shrinks")] = weight;
        }
        weights
    }

    /// About how far apart two sets of weights put the linear predictor.
    pub fn distance(&self, from: &[f64], to: &[f64]) -> f64 {
        let changes = from.iter().zip(to).zip(&self.sizes);
        let changes: Vec<f64> = changes.map(|((from, to), size)| size * (to - from)).collect();
        dot(&changes, &changes).sqrt()
    }
}
