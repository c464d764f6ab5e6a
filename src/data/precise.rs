//! Linear predictors that lose nothing to cancellation.

use super::matrix::{Column, Matrix};

/// Adds `factor · value` to `sum`, and what rounding took from both steps to `error`.
#[inline(always)]
fn add_product(sum: &mut f64, error: &mut f64, factor: f64, value: f64) {
    let product = factor * value;
    let total = *sum + product;
    let added = total - *sum;
    *error += factor.mul_add(value, -product) + ((*sum - (total - added)) + (product - added));
    *sum = total;
}

impl Matrix {
    /// `intercept + offset + Σ weight · column` for each row, as if summed in twice the precision.
    /// A column of timestamps and the intercept that cancels it would otherwise cost many digits.
    pub fn precise_product(
        &self,
        weights: &[(usize, f64)],
        intercept: f64,
        offset: Option<&[f64]>,
    ) -> Vec<f64> {
        let mut sums = vec![intercept; self.rows()];
        let mut errors = vec![0.0; self.rows()];
        let columns = weights.iter().map(|&(column, weight)| (self.column(column), weight));
        for (column, weight) in columns.chain(offset.map(|offset| (Column::Dense(offset), 1.0))) {
            // The dispatch turns `mul_add` into one instruction where the processor has it.
            pulp::Arch::new().dispatch(
                #[inline(always)]
                || match column {
                    Column::Dense(values) => {
                        for ((sum, error), &value) in sums.iter_mut().zip(&mut errors).zip(values) {
                            add_product(sum, error, weight, value);
                        }
                    }
                    Column::Sparse(rows, values) => {
                        for (&row, &value) in rows.iter().zip(values) {
                            let row = row as usize;
                            add_product(&mut sums[row], &mut errors[row], weight, value);
                        }
                    }
                },
            );
        }
        sums.iter_mut().zip(errors).for_each(|(sum, error)| *sum += error);
        sums
    }
}
