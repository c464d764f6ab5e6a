//! A square matrix that grows in place.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::{MatMut, Par};

use crate::budget::Reservation;
use crate::{Budget, Result};

/// Stored by column, with room to spare.
#[derive(Default)]
pub struct Square {
    values: Vec<f64>,
    stride: usize,
    size: usize,
    memory: Option<Reservation>,
}

impl Square {
    pub fn size(&self) -> usize {
        self.size
    }

    /// Keeps the leading entries; new ones hold anything. `most` is the largest size foreseen.
    pub fn resize(&mut self, size: usize, most: usize, budget: &Budget) -> Result<()> {
        if size > self.stride {
            // An odd number of cache lines keeps a row from falling on one cache set.
            let stride = (size + size.min(768)).min(most).max(size).next_multiple_of(8) | 8;
            // The extra columns are for the blocks that are worked out on the way in.
            let memory = budget.reserve_floats(stride, stride + stride.min(256))?;
            let mut values = vec![0.0; stride * stride];
            for (column, copy) in values.chunks_mut(stride).take(self.size).enumerate() {
                copy[..self.size].copy_from_slice(self.column(column));
            }
            (self.values, self.stride, self.memory) = (values, stride, Some(memory));
        }
        self.size = size;
        Ok(())
    }

    pub fn truncate(&mut self, size: usize) {
        self.size = self.size.min(size);
    }

    pub fn column(&self, column: usize) -> &[f64] {
        &self.values[column * self.stride..][..self.size]
    }

    pub fn column_mut(&mut self, column: usize) -> &mut [f64] {
        &mut self.values[column * self.stride..][..self.size]
    }

    /// A column and the next.
    pub fn column_pair(&mut self, column: usize) -> (&mut [f64], &[f64]) {
        let (first, second) = self.values[column * self.stride..].split_at_mut(self.stride);
        (&mut first[..self.size], &second[..self.size])
    }

    pub fn view(&mut self) -> MatMut<'_, f64> {
        MatMut::from_column_major_slice_with_stride_mut(
            &mut self.values,
            self.size,
            self.size,
            self.stride,
        )
    }
}

/// Replaces the lower triangle by its Cholesky factor. Returns whether it was positive definite.
pub fn factorize(matrix: MatMut<f64>) -> bool {
    let mut scratch = MemBuffer::new(cholesky_in_place_scratch::<f64>(
        matrix.nrows(),
        Par::Seq,
        Default::default(),
    ));
    cholesky_in_place(
        matrix,
        Default::default(),
        Par::Seq,
        MemStack::new(&mut scratch),
        Default::default(),
    )
    .is_ok()
}
