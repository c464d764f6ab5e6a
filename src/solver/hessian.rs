//! The Hessian of the loss on the working set, written out or left as the data.

use faer::Mat;

use super::square::Square;
use crate::data::design::{Design, Weights, task_count};
use crate::data::kernels;
use crate::{Budget, Result};

/// A positive semidefinite matrix H. It is applied in two halves: a vector becomes an *image*,
/// from which any entry of H times that vector can be read. Images add as their vectors do, so a
/// change to one entry of the vector is cheap.
pub trait Hessian {
    /// The diagonal, as a measure of each coordinate's scale.
    fn diagonal(&self) -> &[f64];
    /// The image of the zero vector.
    fn blank_image(&self) -> Vec<f64>;
    /// Adds the image of `vector`.
    fn add_image(&self, vector: &Weights, image: &mut [f64]) -> Result<()>;
    /// One entry of H·v.
    fn product(&self, coordinate: usize, image: &[f64]) -> f64;
    /// Some entries of H·v.
    fn products(&self, coordinates: &[usize], image: &[f64]) -> Result<Vec<f64>> {
        Ok(coordinates.iter().map(|&coordinate| self.product(coordinate, image)).collect())
    }
    /// vᵀ·H·v.
    fn energy(&self, vector: &Weights, image: &[f64]) -> f64;
    /// The entries for all `coordinates` against those from `first_new` on.
    fn block(&self, coordinates: &[usize], first_new: usize) -> Result<Mat<f64>>;
    /// Writes the lower triangle of the entries for `coordinates`.
    fn write_lower(&self, coordinates: &[usize], lower: &mut Square) -> Result<()> {
        self.block(coordinates, 0).map(|block| lower.set_corner(0, &block))
    }
    /// The cost of a pass over the data of `coordinates`, if iterating on them is an option.
    fn pass_cost(&self, _coordinates: &[usize]) -> Option<usize> {
        None
    }
    /// The data, if H is nothing but its weighted Gram matrix.
    fn implicit(&self) -> Option<&Implicit<'_>> {
        None
    }

    fn image(&self, vector: &Weights) -> Result<Vec<f64>> {
        let mut image = self.blank_image();
        self.add_image(vector, &mut image).map(|()| image)
    }

    /// Adds H·v to `gradient`.
    fn add_products(&self, image: &[f64], gradient: &mut [f64]) -> Result<()> {
        let all: Vec<usize> = (0..gradient.len()).collect();
        kernels::add_scaled(gradient, 1.0, &self.products(&all, image)?);
        Ok(())
    }

    /// Moves `weights` to `target`, and their `gradient` with them.
    fn move_to(&self, target: &[f64], weights: &mut [f64], gradient: &mut [f64]) -> Result<()> {
        let moved = kernels::places([target, weights], |[new, old]| new != old);
        let changes: Vec<_> = moved.into_iter().map(|at| (at, target[at] - weights[at])).collect();
        weights.copy_from_slice(target);
        if changes.is_empty() {
            Ok(())
        } else {
            self.add_products(&self.image(&changes)?, gradient)
        }
    }
}

/// H written out. An image is H·v itself.
pub struct Gram<'a> {
    entries: Square,
    diagonal: Vec<f64>,
    budget: &'a Budget,
}

impl<'a> Gram<'a> {
    pub fn new(budget: &'a Budget) -> Self {
        Self { entries: Square::default(), diagonal: Vec::new(), budget }
    }

    pub fn size(&self) -> usize {
        self.entries.size()
    }

    /// This matrix, moved `share` of the way to another of the same size.
    pub fn towards(&self, other: &Self, share: f64) -> Result<Self> {
        let mut mixed = Self::new(self.budget);
        mixed.entries.resize(self.size(), self.size(), self.budget)?;
        for at in 0..self.size() {
            let column = mixed.entries.column_mut(at);
            let ends = [(self, 1.0 - share), (other, share)];
            ends.iter().for_each(|(end, share)| {
                kernels::add_scaled(column, *share, end.entries.column(at))
            });
            mixed.diagonal.push(column[at]);
        }
        Ok(mixed)
    }

    pub fn clear(&mut self) {
        self.entries.truncate(0);
        self.diagonal.clear();
    }

    /// Adds the coordinates of a [`Hessian::block`]. `most` is the largest size foreseen.
    pub fn extend(&mut self, block: &Mat<f64>, most: usize) -> Result<()> {
        let (old, new) = (self.size(), block.ncols());
        self.entries.resize(old + new, most, self.budget)?;
        for index in 0..new {
            self.entries.column_mut(old + index).copy_from_slice(block.col_as_slice(index));
            self.diagonal.push(block[(old + index, index)]);
        }
        for column in 0..old {
            let mirrored = self.entries.column_mut(column)[old..].iter_mut();
            mirrored.zip(block.row(column).iter()).for_each(|(entry, value)| *entry = *value);
        }
        Ok(())
    }
}

impl Hessian for Gram<'_> {
    fn diagonal(&self) -> &[f64] {
        &self.diagonal
    }

    fn blank_image(&self) -> Vec<f64> {
        vec![0.0; self.size()]
    }

    fn add_image(&self, vector: &Weights, image: &mut [f64]) -> Result<()> {
        let add = |(index, image): (usize, &mut [f64]), size: usize| {
            let part = |&(at, value): &(usize, f64)| {
                (self.entries.column(at)[index * size..].into(), value)
            };
            kernels::add_columns(image, vector.iter().map(part));
        };
        match task_count(2 * vector.len() * image.len(), image.len() / 256) {
            1 => add((0, image), 0),
            tasks => {
                let size = image.len().div_ceil(tasks);
                self.budget.map(image.chunks_mut(size).enumerate(), |part| {
                    add(part, size);
                    Ok(())
                })?;
            }
        }
        Ok(())
    }

    fn product(&self, coordinate: usize, image: &[f64]) -> f64 {
        image[coordinate]
    }

    fn energy(&self, vector: &Weights, image: &[f64]) -> f64 {
        vector.iter().map(|&(coordinate, value)| value * image[coordinate]).sum()
    }

    fn block(&self, coordinates: &[usize], first_new: usize) -> Result<Mat<f64>> {
        let mut block = Mat::zeros(coordinates.len(), coordinates.len() - first_new);
        for (index, &new) in coordinates[first_new..].iter().enumerate() {
            let column = self.entries.column(new);
            block
                .col_as_slice_mut(index)
                .iter_mut()
                .zip(coordinates)
                .for_each(|(entry, &at)| *entry = column[at]);
        }
        Ok(block)
    }

    fn write_lower(&self, coordinates: &[usize], lower: &mut Square) -> Result<()> {
        for (index, &coordinate) in coordinates.iter().enumerate() {
            let (column, copy) =
                (self.entries.column(coordinate), &mut lower.column_mut(index)[index..]);
            copy.iter_mut().zip(&coordinates[index..]).for_each(|(entry, &at)| *entry = column[at]);
        }
        Ok(())
    }

    fn add_products(&self, image: &[f64], gradient: &mut [f64]) -> Result<()> {
        kernels::add_scaled(gradient, 1.0, image);
        Ok(())
    }
}

/// H = Xᵀ·W·X, never formed. An image is X·v.
pub struct Implicit<'a> {
    pub design: &'a Design<'a>,
    /// The design's column for each coordinate.
    pub columns: Vec<usize>,
    pub row_weights: Vec<f64>,
    diagonal: Vec<f64>,
}

impl<'a> Implicit<'a> {
    pub fn new(design: &'a Design<'a>, row_weights: Vec<f64>) -> Self {
        Self { design, columns: Vec::new(), row_weights, diagonal: Vec::new() }
    }

    /// Takes on those of `columns` that follow the ones it has.
    pub fn extend(&mut self, columns: &[usize]) {
        for &column in &columns[self.columns.len()..] {
            self.columns.push(column);
            self.diagonal.push(self.design.sums(column, &self.row_weights).1);
        }
    }

    pub fn is_sparse(&self) -> bool {
        self.design.are_sparse(&self.columns)
    }

    pub fn columns_of(&self, coordinates: &[usize]) -> Vec<usize> {
        coordinates.iter().map(|&coordinate| self.columns[coordinate]).collect()
    }

    pub fn by_column(&self, vector: &Weights) -> Vec<(usize, f64)> {
        vector.iter().map(|&(coordinate, value)| (self.columns[coordinate], value)).collect()
    }
}

impl Hessian for Implicit<'_> {
    fn diagonal(&self) -> &[f64] {
        &self.diagonal
    }

    fn blank_image(&self) -> Vec<f64> {
        vec![0.0; self.design.rows()]
    }

    fn add_image(&self, vector: &Weights, image: &mut [f64]) -> Result<()> {
        self.design.add_product(&self.by_column(vector), image)
    }

    fn product(&self, coordinate: usize, image: &[f64]) -> f64 {
        self.design.weighted_product(self.columns[coordinate], &self.row_weights, image)
    }

    fn products(&self, coordinates: &[usize], image: &[f64]) -> Result<Vec<f64>> {
        let weighted: Vec<f64> =
            image.iter().zip(&self.row_weights).map(|(entry, weight)| entry * weight).collect();
        self.design.products(&self.columns_of(coordinates), &weighted)
    }

    fn energy(&self, _: &Weights, image: &[f64]) -> f64 {
        kernels::sums(image.into(), &self.row_weights).1
    }

    fn block(&self, coordinates: &[usize], first_new: usize) -> Result<Mat<f64>> {
        self.design.gram(&self.columns_of(coordinates), first_new, &self.row_weights)
    }

    fn pass_cost(&self, coordinates: &[usize]) -> Option<usize> {
        Some(self.design.cost(&self.columns_of(coordinates)) + self.design.rows())
    }

    fn implicit(&self) -> Option<&Implicit<'_>> {
        Some(self)
    }
}
