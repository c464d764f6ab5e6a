//! `/cv` speaks of folds in the caller's terms.

use serde_json::json;

use super::small;
use crate::support::{assert_close, numbers, post, post_csv, read, with};

#[test]
fn given_folds_are_echoed_and_listed_by_sorted_id() {
    let cv = |ids| post("/cv", &with(&small(), json!({"fold_ids": ids, "n_lambdas": 4}))).ok();
    let plain = cv(json!([1, 0, 2, 1, 0, 2]));
    for ids in [json!([10, 9, 100, 10, 9, 100]), json!(["b", "a", "c", "b", "a", "c"])] {
        let reply = cv(ids.clone());
        assert_eq!((&reply["fold_ids"], &reply["curves"]), (&ids, &plain["curves"]));
    }
}

#[test]
fn groups_stay_together_and_are_not_a_feature() {
    let reply =
        post_csv("/cv?target=alcohol&groups=cultivar&n_lambdas=3", read("data/wine.csv")).ok();
    assert_eq!(reply["fit"]["feature_names"].as_array().unwrap().len(), 12);
    let mut folds = numbers(&reply["fold_ids"]);
    folds.dedup();
    assert_eq!(folds.len(), 3, "the file is sorted by its three cultivars");
    assert_eq!(reply["settings"]["folds"], 3);
}

#[test]
fn a_folds_score_is_that_of_fit_and_predict_with_its_own_imputation() {
    let held_out = json!({"a": [null, 50, 60], "y": [3.0, 9.0, 8.0]});
    let training = json!({"a": [1, 2, null, 4], "y": [1, 3, 2, 5]});
    let all = json!({"a": [null, 50, 60, 1, 2, null, 4], "y": [3, 9, 8, 1, 3, 2, 5]});
    let options = json!({"target": "y", "missing": "impute"});
    let extra = json!({"table": all, "lambdas": [0.1], "fold_ids": [1, 1, 1, 2, 2, 2, 2]});
    let cv = post("/cv", &with(&options, extra)).ok();
    let fit = post("/fit", &with(&options, json!({"table": training, "lambda": 0.1}))).ok();
    let scored = post("/predict", &json!({"table": held_out, "model": fit["model"]})).ok();
    let pairs = numbers(&scored["predictions"]).into_iter().zip(numbers(&held_out["y"]));
    let error = pairs.map(|(predicted, y)| (predicted - y).powi(2)).sum::<f64>() / 3.0;
    assert_close(&numbers(&cv["curves"][0]["fold_scores"][0]), &[error], 1e-9);
}

#[test]
fn the_chosen_fit_reports_the_chosen_mix_and_lambda() {
    let address = "/cv?target=progression&l1_ratios=0.01,1&select=1se&folds=3&n_lambdas=20";
    let reply = post_csv(address, read("data/diabetes.csv")).ok();
    assert_eq!(reply["fit"]["lambda"], reply["lambda_1se"]);
    assert_eq!(reply["fit"]["settings"]["l1_ratio"], reply["l1_ratio"]);
    let address = format!(
        "/fit?target=progression&l1_ratio={}&lambda={}",
        reply["l1_ratio"], reply["lambda_1se"]
    );
    let fit = post_csv(&address, read("data/diabetes.csv")).ok();
    assert_close(&numbers(&reply["fit"]["weights"]), &numbers(&fit["weights"]), 1e-7);
}
