//! The rows of a problem, and the passes over them.

use std::ops::Range;

use crate::Result;
use crate::data::design::{Design, Weights};
use crate::data::kernels::Shifted;
use crate::data::tiles;
use crate::family::Family;

pub struct Rows<'a> {
    pub design: Design<'a>,
    pub(super) family: Family,
    /// Each row's share of the total weight.
    pub shares: Vec<f64>,
    /// Shifted and less the offset, if it is gaussian.
    pub y: Vec<f64>,
    pub(super) offset: Vec<f64>,
}

impl Rows<'_> {
    /// For each model, the means of the loss and of the squares of its two derivatives in the
    /// linear predictor, and the loss's gradient in `columns`.
    pub(super) fn evaluate(
        &self,
        models: &[&Weights],
        columns: &[usize],
    ) -> Result<Vec<([f64; 3], Vec<f64>)>> {
        self.design.sweep(models, columns, &|range, links| {
            let mut parts = vec![0.0; 3 * links.len()];
            let (losses, squares) = parts.split_at_mut(links.len());
            let (slopes, curvatures) = squares.split_at_mut(links.len());
            let places = losses.iter_mut().zip(slopes.iter_mut()).zip(curvatures.iter_mut());
            self.replace_links(range.clone(), links, places, |((loss, slope), curvature), at| {
                (*loss, *slope, *curvature) = (at[0], at[1] * at[1], at[2] * at[2]);
                at[1]
            });
            let (parts, mut means) = ([&*losses, slopes, curvatures].map(Shifted::from), [0.0; 3]);
            tiles::cross(&parts, &[&self.shares[range]], |_, _, sums| means.copy_from_slice(sums));
            means
        })
    }

    /// The gradients alone, which spares a logarithm for each row.
    pub fn gradients(&self, models: &[&Weights], columns: &[usize]) -> Result<Vec<Vec<f64>>> {
        let sweeps = self.design.sweep(models, columns, &|range, links| {
            self.replace_links(range.clone(), links, range, |_, [_, slope, _]| slope);
            []
        })?;
        Ok(sweeps.into_iter().map(|([], gradient)| gradient).collect())
    }

    /// Each row's share of its slope and of its curvature, at linear predictors that lack their offsets.
    pub fn derivatives(&self, mut links: Vec<f64>) -> (Vec<f64>, Vec<f64>) {
        let mut curvatures = self.shares.clone();
        self.replace_links(
            0..links.len(),
            &mut links,
            curvatures.iter_mut(),
            |share, [_, slope, curvature]| {
                *share *= curvature;
                slope
            },
        );
        (links, curvatures)
    }

    /// Each row's weight in the loss's Hessian at `model`.
    pub(super) fn curvatures(&self, model: &Weights) -> Result<Vec<f64>> {
        if self.family.is_quadratic() {
            return Ok(self.shares.clone());
        }
        self.design.predict(model, &|range, links| {
            self.replace_links(range.clone(), links, range, |_, [.., curvature]| curvature);
        })
    }

    /// Replaces each linear predictor in `range`, which lacks its offset, by the row's share of
    /// what `choose` makes of its loss, slope and curvature. It is also given one of `places`.
    fn replace_links<P>(
        &self,
        range: Range<usize>,
        links: &mut [f64],
        places: impl Iterator<Item = P>,
        choose: impl Fn(P, [f64; 3]) -> f64,
    ) {
        let y = &self.y[range.clone()];
        let known = y.iter().zip(&self.offset[range.clone()]).zip(&self.shares[range]);
        let rows = known.zip(links).zip(places).map(|((((&y, offset), share), link), place)| {
            (y, *link + offset, (link, share, place))
        });
        self.family
            .expand_each(y, rows, |(link, share, place), at| *link = share * choose(place, at));
    }
}
