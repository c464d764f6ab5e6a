//! Each wrong request is refused with its cause and its place.

use std::sync::atomic::Ordering::Relaxed;

use enetd::wire;
use serde_json::{Value, json};

use super::{SALES, small};
use crate::support::{Machine, assert_close, numbers, post, post_csv, request, with};

/// Each of `cases` is the options, the field at fault and a word of the cause.
#[track_caller]
fn assert_refused(route: &str, base: &Value, status: u16, cases: Value) {
    for case in cases.as_array().unwrap() {
        println!("{case}");
        let reply = post(route, &with(base, case[0].clone()));
        let problem = reply.refused(status, &[case[2].as_str().unwrap()]);
        assert_eq!((&problem["field"], &problem["status"]), (&case[1], &json!(status)));
    }
}

fn fit() -> Value {
    with(&small(), json!({"lambda": 0.1}))
}

#[test]
fn an_unknown_field_names_the_nearest() {
    for (typed, meant) in [
        ("lamda", "lambda"),
        ("Lambda", "lambda"),
        ("fit_intercept", "intercept"),
        ("weights", "sample_weights"),
        ("sample_weight", "sample_weights"),
        ("max_iter", "max_iterations"),
        ("tol", "tolerance"),
        ("penalty.factor", "penalty_factors"),
        ("lower.limits", "lower"),
        ("standardise", "standardize"),
        ("Y", "y"),
    ] {
        let nearest = format!("nearest is \"{meant}\"");
        let problem = post("/fit", &with(&fit(), json!({typed: 1}))).refused(422, &[&nearest]);
        assert_eq!((&problem["code"], &problem["field"]), (&json!("unknown_field"), &json!(typed)));
        post(&format!("/fit?{typed}=1"), &fit()).refused(422, &[&nearest]);
    }
}

#[test]
fn options_of_the_wrong_shape_or_range() {
    let cases = json!([
        [{"lambda": -1}, "lambda", "0 or more"],
        [{"lambda": "0.1"}, "lambda", "number"],
        [{"lambda": [1, 2]}, "lambda", "list of 2"],
        [{"l1_ratio": 1.5}, "l1_ratio", "from 0 to 1"],
        [{"alpha": 1.5}, "alpha", "from 0 to 1"],
        [{"intercept": "yes"}, "intercept", "true or false"],
        [{"family": "logistic"}, "family", "binomial"],
        [{"family": "tweedie", "tweedie_power": 3}, "tweedie_power", "from 1 to 2"],
        [{"tolerance": 0}, "tolerance", "above 0"],
        [{"max_iterations": 2.5}, "max_iterations", "whole"],
        [{"penalty_factors": [1, -1]}, "penalty_factors", "entry 1"],
        [{"penalty_factors": [1, 1, 1]}, "penalty_factors", "3 entries for 2"],
        [{"lower": {"x2": 0}}, "lower", "nearest"],
        [{"lower": "Inf"}, "lower", "finite"],
        [{"lower": 1, "upper": [2, 0]}, "lower", "x1"],
        [{"constraints": [{"coefficients": 1}]}, "constraints", "needs `lower`"],
        [{"constraints": [{"lower": 1}]}, "constraints", "coefficients"],
        [{"constraints": [{"coefficients": 1, "uper": 1}]}, "constraints", "\"upper\""],
        [{"constraints": [{"coefficients": 1, "lower": 2, "upper": 1}]}, "constraints", "infeasible"],
        [{"feature_names": ["a"]}, "feature_names", "2 columns"],
        [{"feature_names": ["a", "a"]}, "feature_names", "twice"],
    ]);
    assert_refused("/fit", &fit(), 422, cases);
}

#[test]
fn options_that_would_have_no_effect() {
    let cases = json!([
        [{"folds": 3}, "folds", "/cv"],
        [{"fold_ids": [1, 1, 1, 2, 2, 2]}, "fold_ids", "/cv"],
        [{"target": "y"}, "target", "table"],
        [{"missing": "drop"}, "missing", "table"],
        [{"sample_weights": "w"}, "sample_weights", "table"],
        [{"tweedie_power": 1.2}, "tweedie_power", "tweedie"],
        [{"learning_rate": 0.1}, "learning_rate", "subgradient"],
        [{"alpha": 1, "convention": "sklearn"}, "alpha", "only one"],
        [{"alpha": 1, "l1_ratio": 1, "convention": "glmnet"}, "alpha", "sklearn"],
        [{"offset": [1, 1, 1, 1, 1, 1], "exposure": [1, 1, 1, 1, 1, 1]}, "exposure", "only one"],
        [{"table": {"a": [1]}}, "x", "only one"],
    ]);
    assert_refused("/fit", &fit(), 422, cases);
    let ids = json!([1, 1, 1, 2, 2, 2]);
    let cases = json!([
        [{"lambda": 1}, "lambda", "lambdas"],
        [{"alpha": 1}, "alpha", "ambiguous"],
        [{"alpha": 1, "convention": "sklearn"}, "alpha", "lambdas"],
        [{"lambdas": []}, "lambdas", "empty"],
        [{"lambdas": [1], "n_lambdas": 5}, "n_lambdas", "only one"],
        [{"l1_ratios": [1], "l1_ratio": 1}, "l1_ratio", "only one"],
        [{"l1_ratios": []}, "l1_ratios", "empty"],
        [{"metric": "auc"}, "metric", "binomial"],
        [{"folds": 1}, "folds", "2 or more"],
        [{"folds": 7}, "folds", "6"],
        [{"fold_ids": ids, "folds": 3}, "folds", "hold 2"],
        [{"fold_ids": ids, "seed": 3}, "seed", "fold_ids"],
        [{"fold_ids": ids, "groups": ids}, "groups", "fold_ids"],
        [{"fold_ids": [1, 1, 1, 1, 1, 1]}, "fold_ids", "2"],
        [{"fold_strategy": "forward", "groups": ids}, "groups", "shuffled"],
    ]);
    assert_refused("/cv", &small(), 422, cases);
    post("/fit?lambda=1", &fit()).refused(422, &["lambda", "twice"]);
    post_csv("/fit?target=units&lambda=1&alpha=1", SALES).refused(422, &["convention"]);
}

#[test]
fn options_past_a_limit() {
    let constraints = vec![json!({"coefficients": 1, "lower": 0}); 10_001];
    let cases = json!([
        [{"n_lambdas": 1e30}, "n_lambdas", "10000"],
        [{"lambdas": vec![1; 10_001]}, "lambdas", "10000"],
        [{"l1_ratios": vec![1; 101]}, "l1_ratios", "100"],
        [{"constraints": constraints}, "constraints", "10000"],
    ]);
    assert_refused("/cv", &small(), 413, cases);
}

#[test]
fn data_that_is_empty_mismatched_or_out_of_range() {
    let cases = json!([
        [{"x": [], "y": []}, "x", "empty"],
        [{"x": [[], []], "y": [1, 2]}, "x", "empty"],
        [{"x": null}, "x", "no data"],
        [{"y": null}, "y", "required"],
        [{"y": "units"}, "y", "target"],
        [{"y": [1, 2]}, "y", "2 entries"],
        [{"y": [1]}, "y", "1 entry, but `x` has 6 rows"],
        [{"y": [1, 2, null, 4, 5, 6]}, "y", "row 2"],
        [{"y": ["a", "b", "a", "b", "a", "b"]}, "y", "text"],
        [{"y": ["a", "b", "c", "b", "a", "b"], "family": "binomial"}, "y", "holds 3"],
        [{"y": [1, 2, -3, 4, 5, 6], "family": "poisson"}, "y", "row 2"],
        [{"sample_weights": [1, 1, 1, -1, 1, 1]}, "sample_weights", "row 3"],
        [{"sample_weights": [0, 0, 0, 0, 0, 0]}, "sample_weights", "positive"],
        [{"sample_weights": [1e308, 1e308, 1, 1, 1, 1]}, "sample_weights", "finite"],
        [{"exposure": [1, 1, 1, 1, 0, 1], "family": "poisson"}, "exposure", "row 4"],
    ]);
    assert_refused("/fit", &fit(), 422, cases);
}

#[test]
fn an_answer_that_overflows_is_an_error() {
    let body = json!({"x": [[1e200], [-1e200], [3e200]], "y": [1, 2, 3]});
    post("/moments", &body).refused(422, &["rescale"]);
}

#[test]
fn a_long_name_is_not_echoed_whole() {
    let problem = post("/fit", &with(&fit(), json!({"é".repeat(100_000): 1}))).refused(422, &[]);
    assert!(problem.to_string().len() < 1000);
}

#[test]
fn a_response_of_text_suggests_the_binomial_family() {
    let advice = "`family=binomial`";
    post_csv("/fit?target=promo&lambda=1", SALES).refused(422, &["promo", advice]);
    let table = json!({"table": {"a": [1, 2], "b": ["no", "yes"]}, "target": "b", "lambda": 1});
    post("/fit", &table).refused(422, &[advice]);
    post("/fit", &json!({"x": [[1], [2]], "y": ["no", "yes"], "lambda": 1}))
        .refused(422, &[advice]);
    let other = post_csv("/fit?target=units&offset=promo&lambda=1", SALES).refused(422, &["promo"]);
    assert!(!other.to_string().contains(advice));
}

#[test]
fn a_whole_reply_as_the_model_is_told_which_field_to_send() {
    let predict = |reply: Value| post("/predict", &json!({"x": [[1, 2]], "model": reply}));
    predict(post("/fit", &fit()).ok()).refused(422, &["send its `model` field"]);
    predict(post("/cv", &small()).ok()).refused(422, &["`model` field of its `fit`"]);
}

#[test]
fn a_row_of_weight_0_may_be_out_of_range() {
    let base = json!({"x": [[1], [2], [3], [4], [5], [6]], "y": [0, 1, 0, 0, 1, 1], "lambda": 0.01,
        "sample_weights": [1, 2, 1, 0, 1, 1], "exposure": [1, 2, 3, 9, 1, 2]});
    for (family, odd) in [
        ("poisson", json!({"exposure": [1, 2, 3, 0, 1, 2]})),
        ("binomial", json!({"y": [0, 1, 0, -99, 1, 1]})),
    ] {
        let plain = with(&base, json!({"family": family}));
        let weights = |body: &Value| numbers(&post("/fit", body).ok()["weights"]);
        let odd = with(&plain, odd);
        assert_close(&weights(&odd), &weights(&plain), 0.0);
        let folds = json!({"lambda": null, "lambdas": [0.1], "fold_ids": [1, 1, 2, 2, 2, 1]});
        let scores =
            |body| numbers(&post("/cv", &with(body, folds.clone())).ok()["curves"][0]["mean"]);
        assert_close(&scores(&odd), &scores(&plain), 0.0);
    }
    let counted = with(&base, json!({"family": "poisson", "exposure": [1, 0, 3, 0, 1, 2]}));
    post("/fit", &counted).refused(422, &["row 1", "sample weight of 0"]);
}

#[test]
fn the_search_for_a_name_among_many_features_can_be_stopped() {
    let x = json!({"format": "coo", "shape": [2, 100_000], "row": [0], "col": [0], "data": [1]});
    let checks = |options: Value| {
        let body = with(&json!({"x": x, "y": [1, 2], "lambda": 1}), options).to_string();
        let (machine, budget) = Machine::with_memory(usize::MAX);
        assert!(
            wire::respond(request("/fit", "application/json", body), &budget, &|_, _| ()).is_err()
        );
        machine.checks.load(Relaxed)
    };
    let no_pass = checks(json!({"lower": 1, "upper": 0}));
    let one_pass = checks(json!({"lower": {"x7": 1}, "upper": 0}));
    let two_passes = checks(json!({"lower": {"z7": 1}}));
    assert!(one_pass >= no_pass + 20 && two_passes >= one_pass + 20);
}
