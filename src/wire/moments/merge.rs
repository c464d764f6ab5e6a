//! Checks a list of `/moments` replies and merges it, with the same result in any order.

use std::cmp::Ordering;

use faer::{Mat, Side};
use foldhash::HashMap;
use ndarray::Array2;

use super::{FoldSums, MomentsReply};
use crate::data::Moments;
use crate::data::encoding::{Encoding, Factor, number_distinct};
use crate::data::names::{quoted, repeated};
use crate::wire::options::{Options, Values, forbid};
use crate::wire::training::{Origin, check_fold_limit};
use crate::{Budget, Error};

/// The share of a sum that rounding, here and in a client's JSON, may have changed.
const SLACK: f64 = 1e-8;

/// The sums of each fold if `by_fold`, and else of all rows.
pub fn merge(
    options: &Options,
    by_fold: bool,
    budget: &Budget,
) -> crate::Result<(Vec<Moments>, Origin)> {
    let parts = options.moments.as_deref().unwrap_or_default();
    let Some(first) = parts.iter().min_by_key(|part| &part.feature_names) else {
        return Err(Error::option("moments", "`moments` must not be empty"));
    };
    let names = &first.feature_names;
    let numbers = parts.iter().flat_map(|part| &part.folds).flat_map(|fold| &fold.cross_products);
    let memory = budget.reserve_floats(numbers.map(|row| row.len() + 4).sum(), 3)?;

    let mut pieces = Vec::new();
    for (place, part) in parts.iter().enumerate() {
        let refuse =
            |cause| Error::data(format!("`moments` entry {place} {cause}")).in_field("moments");
        let order = align(part, first).map_err(refuse)?;
        for fold in &part.folds {
            budget.check()?;
            let id = fold.id.as_ref().filter(|_| by_fold).map(ToString::to_string);
            if by_fold && id.is_none() {
                return Err(refuse(
                    "has no folds, which are needed here: give /moments `fold_ids`".into(),
                ));
            }
            check(fold, order.len()).map_err(|cause| {
                refuse(format!("holds sums that no data could produce: {cause}"))
            })?;
            pieces.push((id.unwrap_or_default(), reordered(fold, &order)));
        }
    }
    if parts.iter().any(|part| part.feature_names != *names) {
        let reason = "must name its features, since the `moments` list them in different orders";
        let mut values = options.per_feature();
        values.try_for_each(|(field, v)| forbid(field, matches!(v, Values::Listed(_)), reason))?;
    }

    // Sums round differently in each order, so the order is made to depend on the sums alone.
    pieces.sort_unstable_by(|(_, a), (_, b)| compare(a, b));
    let (ids, codes) = number_distinct(pieces.iter().map(|(id, _)| id.as_str()));
    check_fold_limit(ids.len())?;
    let folds = Factor::of_text(&ids.into_iter().map(String::from).collect::<Vec<_>>(), &codes);
    let mut merged: Vec<Option<Moments>> = vec![None; folds.labels.len()];
    for ((_, piece), &fold) in pieces.into_iter().zip(&folds.codes) {
        match &mut merged[fold as usize] {
            Some(sums) => sums.merge(&piece),
            empty => *empty = Some(piece),
        }
    }
    let merged: Vec<Moments> = merged.into_iter().flatten().collect();
    let is_finite = |sums: &Moments| {
        sums.weight.is_finite() && sums.cross_products.iter().all(|sum| sum.is_finite())
    };
    forbid("moments", !merged.iter().all(is_finite), "overflow when merged; rescale the data")?;
    let origin = Origin {
        encoding: Encoding::named(names.clone()),
        target: first.target.clone(),
        offset: first.offset.clone(),
        folds: Some(Factor { codes: (0..merged.len() as u32).collect(), ..folds }),
        rows: merged.iter().map(|sums| sums.rows).sum(),
        memory: vec![memory],
        ..Origin::default()
    };
    Ok((merged, origin))
}

/// Where `part` holds each feature of `first` and then the response, or why the two do not agree.
fn align(part: &MomentsReply, first: &MomentsReply) -> Result<Vec<usize>, String> {
    let (names, wanted) = (&part.feature_names, &first.feature_names);
    if let Some(name) = repeated(names) {
        return Err(format!("has the feature {} twice", quoted(name)));
    } else if names.is_empty() || part.folds.is_empty() {
        return Err("has no features or no sums".into());
    } else if part.target != first.target {
        return Err("has a different `target` from another".into());
    } else if part.offset != first.offset {
        return Err("has a different `offset` from another".into());
    }
    let mut places: HashMap<&String, usize> = names.iter().zip(0..).collect();
    let mut order = Vec::new();
    for name in wanted {
        let lacks = || format!("lacks the feature {}, which another has", quoted(name));
        order.push(places.remove(name).ok_or_else(lacks)?);
    }
    if let Some(name) = places.keys().min() {
        return Err(format!("has the feature {}, which another lacks", quoted(name)));
    }
    order.push(names.len());
    Ok(order)
}

/// Says why no rows could have given these sums over `width` columns.
fn check(fold: &FoldSums, width: usize) -> Result<(), &'static str> {
    /// Far more rows than exist, and few enough that the counts of any list add up.
    const MOST_ROWS: usize = 1 << 40;
    let FoldSums { rows, weight, means, mean_remainders, cross_products: sums, .. } = fold;
    let lengths = [means.len(), mean_remainders.len(), sums.len()];
    if lengths.into_iter().chain(sums.iter().map(Vec::len)).any(|length| length != width) {
        return Err("each list needs an entry for each feature and one for the response");
    }
    if !(1..=MOST_ROWS).contains(rows) || *weight <= 0.0 {
        return Err("`rows` and `weight` must be positive, and `rows` a possible count");
    }
    if (0..width).any(|i| sums[i][i] < 0.0) {
        return Err("a sum of squares is negative");
    }
    // A constant column's deviations are rounding errors, which need not agree with each other.
    let noise = |i: usize| 4.0 * f64::EPSILON * means[i].abs() * (weight / SLACK).sqrt();
    let scales: Vec<f64> = (0..width)
        .map(|i| sums[i][i].sqrt().hypot(noise(i)).max(f64::MIN_POSITIVE.sqrt()))
        .collect();
    let size = |i: usize| means[i].abs() + scales[i] / weight.sqrt();
    if (0..width).any(|i| mean_remainders[i].abs() > SLACK * size(i)) {
        return Err("a mean's remainder is more than a rounding error");
    }
    if *rows == 1 && (0..width).any(|i| sums[i][i].sqrt() > noise(i)) {
        return Err("a single row has no spread");
    }
    let scaled = |i: usize, j: usize| sums[i][j] / scales[i] / scales[j];
    if !(0..width).all(|i| (0..i).all(|j| (scaled(i, j) - scaled(j, i)).abs() <= SLACK)) {
        return Err("`cross_products` is not symmetric");
    }
    let shifted =
        Mat::from_fn(width, width, |i, j| scaled(i, j) + if i == j { SLACK } else { 0.0 });
    shifted.llt(Side::Lower).map(drop).or(Err("`cross_products` is not positive semidefinite"))
}

fn reordered(fold: &FoldSums, order: &[usize]) -> Moments {
    let pick = |values: &[f64]| order.iter().map(|&place| values[place]).collect();
    // Both triangles come from the lower one, which is the one that was checked.
    let product = |(i, j): (usize, usize)| {
        fold.cross_products[order[i].max(order[j])][order[i].min(order[j])]
    };
    Moments {
        rows: fold.rows,
        weight: fold.weight,
        means: pick(&fold.means),
        mean_remainders: pick(&fold.mean_remainders),
        cross_products: Array2::from_shape_fn((order.len(), order.len()), product),
    }
}

fn compare(a: &Moments, b: &Moments) -> Ordering {
    fn bits(sums: &Moments) -> impl Iterator<Item = u64> {
        let numbers = sums.means.iter().chain(&sums.mean_remainders).chain(&sums.cross_products);
        [sums.rows as u64, sums.weight.to_bits()].into_iter().chain(numbers.map(|n| n.to_bits()))
    }
    bits(a).cmp(bits(b))
}
