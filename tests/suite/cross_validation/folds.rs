//! How rows fall into folds.

use super::*;

fn fold_ids(sample: &Sample, family: Family, folds: Folds) -> Result<Vec<u32>> {
    let search = Search { grid: Grid::Given(vec![1.0]), ..search(Metric::Deviance) };
    Ok(run(&sample.dataset(), folds, &spec(family), &search)?.fold_ids)
}

fn gaussian_ids(rows: usize, folds: Folds) -> Result<Vec<u32>> {
    fold_ids(&Sample::new(rows, 2, Family::Gaussian, 1), Family::Gaussian, folds)
}

/// How many of the rows that `count` picks are in each fold, sorted.
fn sizes(ids: &[u32], count: impl Fn(usize) -> bool) -> Vec<usize> {
    let mut sizes = vec![0; *ids.iter().max().unwrap() as usize + 1];
    (0..ids.len()).filter(|&row| count(row)).for_each(|row| sizes[ids[row] as usize] += 1);
    sizes.sort();
    sizes
}

#[test]
fn a_seed_gives_the_same_folds_in_every_release() {
    let ids = |seed| gaussian_ids(12, Folds::Shuffled { count: Some(3), seed, groups: None });
    assert_eq!(ids(0).unwrap(), [0, 2, 0, 1, 1, 0, 2, 0, 2, 1, 2, 1]);
    assert_eq!(ids(7).unwrap(), [1, 0, 2, 1, 2, 2, 1, 1, 0, 0, 0, 2]);
}

#[test]
fn there_are_ten_even_folds_unless_the_data_allows_fewer() {
    let default = Folds::Shuffled { count: None, seed: 0, groups: None };
    let sizes = |rows, folds| sizes(&gaussian_ids(rows, folds).unwrap(), |_| true);
    assert_eq!(sizes(23, default), [2, 2, 2, 2, 2, 2, 2, 3, 3, 3]);
    assert_eq!(sizes(4, default), [1; 4]);
    assert_eq!(sizes(4, Folds::Forward { count: None }), [1; 4]);
}

#[test]
fn binomial_folds_share_out_both_classes() {
    for rare in [0.0, 1.0] {
        let mut sample = Sample::new(103, 2, Family::Binomial, 2);
        sample.y = (0..103).map(|row| if row % 15 == 0 { rare } else { 1.0 - rare }).collect();
        let ids = fold_ids(&sample, Family::Binomial, shuffled(5)).unwrap();
        assert_eq!(sizes(&ids, |row| sample.y[row] == rare), [1, 1, 1, 2, 2]);
        assert_eq!(sizes(&ids, |row| sample.y[row] != rare), [19, 19, 19, 19, 20]);
        assert_eq!(sizes(&ids, |_| true), [20, 20, 21, 21, 21]);
    }
}

#[test]
fn a_group_stays_in_one_fold_and_rare_rows_still_reach_every_fold() {
    let groups: Vec<u32> = (0..200).map(|row| (row * row % 97) % 23).collect();
    let mut sample = Sample::new(200, 2, Family::Binomial, 3);
    sample.y = (0..200).map(|row| f64::from(groups[row] < 5 && row % 2 == 0)).collect();
    let largest_group = *sizes(&groups, |_| true).last().unwrap();
    for seed in 0..10 {
        let folds = Folds::Shuffled { count: Some(4), seed, groups: Some(&groups) };
        let ids = fold_ids(&sample, Family::Binomial, folds).unwrap();
        for row in 0..200 {
            assert_eq!(ids[row], ids[groups.iter().position(|&g| g == groups[row]).unwrap()]);
        }
        assert!(sizes(&ids, |row| sample.y[row] == 1.0)[0] > 0);
        let sizes = sizes(&ids, |_| true);
        assert!(sizes.len() == 4 && sizes[3] - sizes[0] <= largest_group, "{sizes:?}");
    }
}

#[test]
fn rows_without_weight_do_not_move_the_others() {
    let sample = Sample::new(40, 2, Family::Gaussian, 4).weighted();
    let counts = |row: usize| sample.weight(row) > 0.0;
    let with = fold_ids(&sample, Family::Gaussian, shuffled(6)).unwrap();
    let without = fold_ids(&sample.rows(counts), Family::Gaussian, shuffled(6)).unwrap();
    assert_eq!(
        (0..40).filter(|&row| counts(row)).map(|row| with[row]).collect::<Vec<_>>(),
        without
    );
}

#[test]
fn forward_blocks_are_consecutive_and_the_first_takes_the_remainder() {
    let ids = gaussian_ids(11, Folds::Forward { count: Some(3) }).unwrap();
    assert_eq!(ids, [0, 0, 0, 0, 0, 1, 1, 2, 2, 3, 3]);
}

#[test]
fn impossible_folds_are_refused_with_the_cause() {
    let grouped = |count, groups| Folds::Shuffled { count, seed: 0, groups: Some(groups) };
    for (folds, field, words) in [
        (shuffled(1), "folds", "from 2 to 6"),
        (shuffled(7), "folds", "number of rows is 6"),
        (Folds::Forward { count: Some(6) }, "folds", "from 2 to 5"),
        (grouped(Some(3), &[0, 0, 0, 1, 1, 1]), "folds", "number of groups is 2"),
        (grouped(None, &[0; 6]), "folds", "needs 2 folds"),
        (Folds::Given(&[0; 6]), "fold_ids", "needs 2 folds"),
        (Folds::Given(&[0, 1]), "fold_ids", "2 fold_ids for 6 rows"),
    ] {
        let error = gaussian_ids(6, folds).unwrap_err();
        assert_eq!(error.field.as_deref(), Some(field), "{error}");
        assert!(error.detail.contains(words), "{error}");
    }

    let mut sample = Sample::new(6, 2, Family::Gaussian, 1);
    sample.weights = Some(vec![1.0, 1.0, 0.0, 0.0, 1.0, 1.0]);
    let error = fold_ids(&sample, Family::Gaussian, Folds::Given(&[0, 0, 1, 1, 2, 2])).unwrap_err();
    assert!(error.detail.contains("fold 1 (counted from 0) has no row"), "{error}");
}
