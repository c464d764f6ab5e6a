//! A square matrix that grows in place.

use std::ops::Range;

use faer::{Mat, MatMut};

use crate::budget::Reservation;
use crate::data::kernels::{GROUP, LANES};
use crate::{Budget, Result};

/// Stored by column, each from the start of a cache line, with room to spare.
#[derive(Default)]
pub struct Square {
    values: Vec<f64>,
    /// Where the first column begins.
    origin: usize,
    stride: usize,
    size: usize,
    _memory: Option<Reservation>,
}

impl Square {
    pub fn size(&self) -> usize {
        self.size
    }

    /// How far apart the columns are. It is a multiple of [`LANES`], at least [`GROUP`] above the size.
    pub fn stride(&self) -> usize {
        self.stride
    }

    /// Keeps the leading entries; new ones hold anything. `most` is the largest size foreseen.
    pub fn resize(&mut self, size: usize, most: usize, budget: &Budget) -> Result<()> {
        if size + GROUP > self.stride {
            let room = (size + size.min(768)).min(most).max(size) + GROUP;
            // An odd number of cache lines keeps a row from falling on one cache set.
            let stride = room.next_multiple_of(LANES) | LANES;
            // The extra columns are for the blocks that are worked out on the way in.
            let memory = budget.reserve_floats(stride, stride + stride.min(256))?;
            let mut values = vec![0.0; stride * stride + LANES];
            let origin = values.as_ptr().align_offset(size_of::<[f64; LANES]>()).min(LANES);
            for (column, copy) in values[origin..].chunks_mut(stride).take(self.size).enumerate() {
                copy[..self.size].copy_from_slice(self.column(column));
            }
            *self = Self { values, origin, stride, size, _memory: Some(memory) };
        }
        self.size = size;
        Ok(())
    }

    pub fn truncate(&mut self, size: usize) {
        self.size = self.size.min(size);
    }

    #[inline]
    pub fn column(&self, column: usize) -> &[f64] {
        &self.values[self.origin + column * self.stride..][..self.size]
    }

    #[inline]
    pub fn column_mut(&mut self, column: usize) -> &mut [f64] {
        &mut self.values[self.origin + column * self.stride..][..self.size]
    }

    /// Consecutive columns with their spare rows.
    #[inline]
    pub fn padded_columns(&mut self, columns: Range<usize>) -> &mut [f64] {
        &mut self.values[self.origin..][columns.start * self.stride..columns.end * self.stride]
    }

    /// Copies the lower triangle from column `first` on out of `columns`, which has all the rows.
    pub fn set_corner(&mut self, first: usize, columns: &Mat<f64>) {
        for at in first..self.size {
            self.column_mut(at)[at..].copy_from_slice(&columns.col_as_slice(at - first)[at..]);
        }
    }

    pub fn view(&mut self) -> MatMut<'_, f64> {
        let values = &mut self.values[self.origin..];
        MatMut::from_column_major_slice_with_stride_mut(values, self.size, self.size, self.stride)
    }
}
