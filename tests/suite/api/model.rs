//! The model document and `/predict`.

use serde_json::{Value, json};

use super::{SALES, small};
use crate::support::{Response, assert_close, numbers, post, post_csv, read, with};

/// Stored models of format 1 must keep working, so this file never changes.
fn stored() -> Value {
    serde_json::from_str(&read("fixtures/model_v1.json")).unwrap()
}

fn policies() -> Value {
    json!({"years": [1, 2, 0.5], "region": ["north", "east", null], "age": [32, null, 64],
        "note": ["not", 1, "read"]})
}

fn predict(extra: Value) -> Response {
    post("/predict", &with(&json!({"model": stored(), "table": policies()}), extra))
}

fn predict_csv(model: &Value, csv: &str) -> Response {
    let model: String = form_urlencoded::byte_serialize(model.to_string().as_bytes()).collect();
    post_csv(&format!("/predict?model={model}"), csv)
}

fn predictions(reply: Response) -> Vec<f64> {
    numbers(&reply.ok()["predictions"])
}

#[test]
fn a_stored_model_scores_a_raw_table() {
    let links = [-2.0 + 0.5 + 0.5, -2.0 + 0.625 + 2f64.ln(), -2.0 + 1.0 - 0.25 + 0.5f64.ln()];
    assert_close(&predictions(predict(json!({"scale": "link"}))), &links, 1e-15);
    assert_close(&predictions(predict(json!({}))), &links.map(f64::exp), 1e-15);
    let rates = predictions(predict(json!({"exposure": [1, 1, 1], "scale": "link"})));
    assert_eq!(rates, [-1.0, -1.375, -1.25]);
}

#[test]
fn a_model_survives_a_round_trip_through_r() {
    fn boxed(value: &Value) -> Value {
        match value {
            Value::Object(fields) => fields.iter().map(|(k, v)| (k.clone(), boxed(v))).collect(),
            Value::Array(items) => items.iter().map(boxed).collect(),
            scalar => json!([scalar]),
        }
    }
    let model = with(&boxed(&stored()), json!({"classes": {}}));
    assert_eq!(predictions(predict(json!({"model": model}))), predictions(predict(json!({}))));
}

#[test]
fn rows_that_the_model_cannot_score_are_refused() {
    let table = |extra| json!({"table": with(&policies(), extra)});
    let unseen = table(json!({"region": ["north", "North", "east"]}));
    let problem = predict(unseen.clone()).refused(422, &["North", "unseen_levels"]);
    assert_eq!((&problem["row"], &problem["column"]), (&json!(1), &json!("region")));
    let ignored = with(&unseen, json!({"unseen_levels": "ignore", "scale": "link"}));
    assert_eq!(predictions(predict(ignored))[1], -1.375 + 2f64.ln());

    predict(table(json!({"age": [1, 1e6, 1]}))).refused(422, &["row 1", "overflow"]);
    predict(table(json!({"years": [1, null, 1]}))).refused(422, &["row 1", "years"]);
    predict(json!({"table": {"years": [1], "region": ["east"], "Age": [1]}}))
        .refused(422, &["Age"]);
    predict(json!({"table": {"age": [1], "region": ["east"]}}))
        .refused(422, &["exposure", "years"]);
    predict(json!({"table": null, "x": [[1, 0, 0, 0, 0]]})).refused(422, &["exposure", "required"]);
    predict(json!({"missing": "error"})).refused(422, &["row 1", "age"]);
    predict(json!({"missing": "drop"})).refused(422, &["every row"]);
    predict(json!({"model": null})).refused(422, &["model", "required"]);
}

#[test]
fn a_damaged_model_is_refused() {
    let term = &stored()["terms"][0];
    for (damage, word) in [
        (json!({"format_version": 2, "novelty": 1}), "format_version"),
        (json!({"intercept": "x"}), "intercept"),
        (json!({"slope": 1}), "slope"),
        (json!({"n_features": 2}), "index"),
        (json!({"levels": {"region": ["east"]}}), "level"),
        (json!({"family": "binomial"}), "classes"),
        (json!({"terms": [term, term]}), "repeats"),
    ] {
        let problem = predict(json!({"model": with(&stored(), damage)})).refused(422, &[word]);
        assert_eq!(problem["field"], "model");
    }
}

#[test]
fn predictions_on_the_training_rows_have_the_fits_deviance() {
    let fit = post_csv("/fit?target=units&lambda=0.2&reference_levels=region:north", SALES).ok();
    let predicted = predictions(predict_csv(&fit["model"], SALES));
    let y = SALES.lines().skip(1).map(|line| line.rsplit(',').next().unwrap().parse().unwrap());
    let y: Vec<f64> = y.collect();
    let mean = y.iter().sum::<f64>() / 9.0;
    let residual: f64 = y.iter().zip(predicted).map(|(y, fitted)| (y - fitted).powi(2)).sum();
    let explained = 1.0 - residual / y.iter().map(|y| (y - mean).powi(2)).sum::<f64>();
    assert_close(
        &[fit["diagnostics"]["deviance_explained"].as_f64().unwrap()],
        &[explained],
        1e-12,
    );

    let gap = "price,region,promo\n2,west,no\n2,,no\n";
    predict_csv(&fit["model"], gap).refused(422, &["row 1", "region", "impute"]);
}

#[test]
fn a_matrix_matches_by_name_or_by_place() {
    let fit =
        post("/fit", &with(&small(), json!({"lambda": 0.1, "feature_names": ["a", "b"]}))).ok();
    let predict = |data| post("/predict", &with(&json!({"model": fit["model"]}), data));
    let (weights, intercept) = (numbers(&fit["weights"]), fit["intercept"].as_f64().unwrap());
    let sparse =
        json!({"format": "coo", "shape": [1, 2], "data": [5, 3], "row": [0, 0], "col": [1, 0]});
    for data in [
        json!({"x": [[3, 5]]}),
        json!({"x": sparse}),
        json!({"x": [[5, 9, 3]], "feature_names": ["b", "extra", "a"]}),
        json!({"table": [{"b": 5, "a": 3}]}),
    ] {
        let wanted = intercept + 3.0 * weights[0] + 5.0 * weights[1];
        assert_close(&predictions(predict(data)), &[wanted], 1e-15);
    }
    predict(json!({"x": [[3, 5, 1]]})).refused(422, &["3 columns", "2 features"]);
    predict(json!({"x": [[3, 5]], "feature_names": ["a", "c"]})).refused(422, &["\"b\""]);
}

#[test]
fn a_model_with_no_terms_still_answers_for_each_row() {
    let fit = post_csv("/fit?target=units&lambda=1000", SALES).ok();
    let reply = post("/predict", &json!({"model": fit["model"], "table": {"other": [1, 2, 3]}}));
    assert_eq!(predictions(reply), [fit["intercept"].as_f64().unwrap(); 3]);
}

#[test]
fn a_binomial_model_labels_rows_as_it_was_taught() {
    let table = json!({"a": [1, 2, 3, 4], "y": ["ham", "ham", "spam", "spam"]});
    let body = json!({"table": table, "target": "y", "family": "binomial", "lambda": 0.1});
    let model = post("/fit", &body).ok()["model"].take();
    let reply = post("/predict", &json!({"model": model, "table": table})).ok();
    assert_eq!(reply["labels"], table["y"]);
    let chances = numbers(&reply["predictions"]);
    assert!(0.0 < chances[0] && chances.is_sorted() && chances[3] < 1.0);
}

#[test]
fn a_huge_mean_costs_no_digits() {
    // The weight is m / 2⁵³, so integers give the exact answer.
    let (m, time, intercept) =
        (5_602_333_051_271_123_i128, 1_700_000_000_001_i128, -1_057_372_654_000);
    let unit = (1_i128 << 53) as f64;
    let term = json!({"index": 0, "column": "time", "weight": m as f64 / unit});
    let model = json!({"format_version": 1, "family": "gaussian", "intercept": intercept as f64,
        "n_features": 1, "terms": [term]});
    let found = predictions(post("/predict", &json!({"model": model, "x": [[time as f64]]})));
    assert_close(&found, &[(m * time + (intercept << 53)) as f64 / unit], 1e-15);
}

#[test]
fn a_level_is_recognised_whatever_else_its_column_holds() {
    let training = "code,flag,y\n007,TRUE,1\n1.0,FALSE,2\nTrue,TRUE,4\nA1,FALSE,8\n3,TRUE,9\n";
    let fit = post_csv("/fit?target=y&categorical=code&lambda=0.01", training).ok();
    let all = predictions(predict_csv(&fit["model"], training));
    for (row, line) in training.lines().skip(1).enumerate() {
        let alone = predictions(predict_csv(&fit["model"], &format!("code,flag,y\n{line}\n")));
        assert_eq!(alone, [all[row]], "{line}");
    }
    let typed = json!({"model": fit["model"], "table": {"code": [3.0], "flag": [true]}});
    assert_eq!(predictions(post("/predict", &typed)), [all[4]]);
}

#[test]
fn a_fit_still_writes_the_stored_format() {
    let table = json!({"age": [20, 60, null, 40], "region": ["north", "east", null, "east"],
        "spare": [0, 0, 0, 0], "years": [1, 2, 1, 3], "claims": [1, 2, 0, 1]});
    // Equal bounds pin the weights to the stored ones.
    let weights = [0.015625, 0.0, 0.5, -0.25, 0.0];
    let body = json!({"table": table, "target": "claims", "exposure": "years", "family": "poisson",
        "missing": "impute", "lambda": 1, "lower": weights, "upper": weights});
    let model = post("/fit", &body).ok()["model"].take();
    assert_eq!(with(&model, json!({"intercept": -2.0})), stored());
}
