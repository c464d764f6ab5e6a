//! The sums of parts stand in for all their rows.

use std::ops::Range;

use serde_json::{Map, Value, json};

use super::SALES;
use crate::support::{assert_close, numbers, post, post_csv, read, untimed, with};

/// Stored documents of format 1 must keep working, so this file never changes.
fn stored() -> Value {
    serde_json::from_str(&read("fixtures/moments_v1.json")).unwrap()
}

/// Some rows of a table with a timestamp, a constant, twin columns, weights, an offset and folds.
fn part(rows: Range<usize>, features: [&str; 4]) -> Value {
    let record = |row: usize| {
        let mut random = fastrand::Rng::with_seed(row as u64);
        let (a, tick) = (random.f64(), f64::from(random.u8(..)));
        json!({"a": a, "twin": 3.0 * a, "time": 1.7e12 + tick, "constant": 1000000.1,
            "w": random.f64(), "base": random.f64(), "fold": 8 + row % 4,
            "y": 2.0 * a - 0.01 * tick + random.f64()})
    };
    json!({"table": rows.map(record).collect::<Value>(), "features": features, "target": "y",
        "sample_weights": "w", "offset": "base"})
}

const FEATURES: [&str; 4] = ["a", "constant", "time", "twin"];

/// Three parts: one lacks some folds, and one lists its features in another order.
fn reduced() -> Vec<Value> {
    let shuffled = ["twin", "time", "a", "constant"];
    let parts = [part(0..2, FEATURES), part(2..50, shuffled), part(50..90, FEATURES)];
    parts.iter().map(|part| post("/moments?fold_ids=fold", part).ok()).collect()
}

#[test]
fn parts_give_the_answers_of_all_the_rows() {
    let (sums, rows) = (json!({"moments": reduced()}), part(0..90, FEATURES));
    let both = |address| (post(address, &sums).ok(), post(address, &rows).ok());
    let (found, wanted) = both("/fit?lambda=0.01");
    assert_close(&numbers(&found["weights"]), &numbers(&wanted["weights"]), 1e-9);
    assert_eq!(found["settings"], wanted["settings"]);
    assert_eq!(found["model"]["offset"], wanted["model"]["offset"]);
    let (found, wanted) = both("/path?n_lambdas=5");
    let last = |path: &Value| numbers(&path["points"][4]["weights"]);
    assert_close(&last(&found), &last(&wanted), 1e-8);

    let found = post("/cv?n_lambdas=8", &sums).ok();
    let wanted = post("/cv?n_lambdas=8&fold_ids=fold", &rows).ok();
    assert_eq!(found["fold_ids"], json!([8, 9, 10, 11]));
    for fold in 0..4 {
        let scores = |cv: &Value| numbers(&cv["curves"][0]["fold_scores"][fold]);
        // The intercept that cancels the timestamp is near 2e10, so it is rounded to 4e-6.
        assert_close(&scores(&found), &scores(&wanted), 1e-5);
    }
}

#[test]
fn the_order_of_the_list_changes_no_bit() {
    let parts = reduced();
    for address in ["/fit?lambda=0.01", "/cv?n_lambdas=5"] {
        let answer = |order: [usize; 3]| {
            untimed(post(address, &json!({"moments": order.map(|place| &parts[place])})).ok())
        };
        assert_eq!(answer([0, 1, 2]), answer([1, 2, 0]));
        assert_eq!(answer([0, 1, 2]), answer([2, 1, 0]));
    }
    post("/fit?lambda=1&lower=0,0,0,1", &json!({"moments": parts})).refused(422, &["name"]);
}

#[test]
fn the_stored_format_is_still_written_and_read() {
    fn rounded(value: &Value) -> Value {
        match value {
            Value::Object(fields) => fields.iter().map(|(k, v)| (k.clone(), rounded(v))).collect(),
            Value::Array(items) => items.iter().map(rounded).collect(),
            other => other.as_f64().map_or(other.clone(), |n| json!((n * 1e13).round() as i64)),
        }
    }
    let written =
        post_csv("/moments?target=y&fold_ids=f", "a,f,y\n1,1,1\n2,2,3\n3,1,5\n6,2,9\n").ok();
    assert_eq!(rounded(&untimed(written)), rounded(&untimed(stored())));
    // Over all four rows, Σ(a − 3)(y − 4.5) is 22 and Σ(a − 3)² is 14.
    let fit = post("/fit", &json!({"moments": [stored()], "lambda": 0})).ok();
    assert_close(&numbers(&fit["weights"]), &[22.0 / 14.0], 1e-14);
}

#[test]
fn sums_that_no_data_could_produce_are_refused() {
    for (damage, word) in [
        (json!({"rows": 0}), "positive"),
        (json!({"rows": 1}), "single row"),
        (json!({"weight": -1}), "positive"),
        (json!({"means": [1]}), "entry for each"),
        (json!({"mean_remainders": [0.5, 0]}), "remainder"),
        (json!({"cross_products": [[-2, 0], [0, 8]]}), "negative"),
        (json!({"cross_products": [[2, 3], [1, 8]]}), "symmetric"),
        (json!({"cross_products": [[2, 4.001], [4.001, 8]]}), "semidefinite"),
        (json!({"cross_products": [[0, 1e300], [1e300, 0]], "means": [0, 0]}), "no data"),
    ] {
        let damaged = with(&stored(), json!({"folds": [with(&stored()["folds"][0], damage)]}));
        let body = json!({"moments": [stored(), damaged], "lambda": 1});
        post("/fit", &body).refused(422, &["entry 1", word]);
    }
}

#[test]
fn parts_that_disagree_are_refused() {
    for (change, word) in [
        (json!({"feature_names": ["b"]}), "lacks the feature \"a\""),
        (json!({"target": "z"}), "target"),
        (json!({"offset": {"exposure": false}}), "offset"),
        (json!({"format_version": 2}), "format_version"),
    ] {
        let body = json!({"moments": [stored(), with(&stored(), change)], "lambda": 1});
        post("/fit", &body).refused(422, &[word]);
    }
    post("/fit", &json!({"moments": [], "lambda": 1})).refused(422, &["empty"]);
}

#[test]
fn what_needs_the_rows_is_refused() {
    let options = json!({"family": "poisson", "metric": "mae", "seed": 1, "sample_weights": [1],
        "fold_strategy": "forward", "missing": "drop", "exclude": "a", "offset": "a"});
    for (name, value) in options.as_object().unwrap() {
        let option = Map::from_iter([(name.clone(), value.clone())]);
        let body = with(&json!({"moments": [stored()]}), option.into());
        let word = if name == "family" { "only the gaussian" } else { "rows" };
        assert_eq!(post("/cv", &body).refused(422, &[word])["field"], *name);
    }
    let unfolded = post("/moments", &part(0..9, FEATURES)).ok();
    post("/cv", &json!({"moments": [unfolded]})).refused(422, &["fold_ids"]);
    post_csv("/moments?target=units", SALES).refused(422, &["region", "text"]);
    post_csv("/moments?target=units&missing=impute", SALES).refused(422, &["impute"]);
}

#[test]
fn replies_merge_into_one_that_stands_for_them() {
    let parts = reduced();
    let merged = post("/moments", &json!({"moments": parts})).ok();
    let cv = |list: Value| untimed(post("/cv?n_lambdas=5", &json!({"moments": list})).ok());
    assert_eq!(cv(json!([merged])), cv(json!(parts)));
    assert_eq!((&merged["target"], &merged["offset"]), (&parts[0]["target"], &parts[0]["offset"]));

    let unfolded = post("/moments", &part(0..9, FEATURES)).ok();
    let twice = post("/moments", &json!({"moments": [unfolded, unfolded]})).ok();
    assert_eq!((twice["folds"][0].get("id"), &twice["folds"][0]["rows"]), (None, &json!(18)));
    post("/moments", &json!({"moments": [merged, unfolded]}))
        .refused(422, &["entry 1", "fold_ids"]);
}
