//! Every way of writing an option means the same.

use serde_json::{Value, json};

use super::{SALES, small};
use crate::support::{numbers, post, post_csv, untimed, with};

fn fit(extra: Value) -> Value {
    untimed(post("/fit", &with(&small(), extra)).ok())
}

#[test]
fn each_convention_has_its_own_alpha_and_defaults() {
    for (options, convention, l1_ratio, intercept, standardize) in [
        (json!({"lambda": 0.5}), "glmnet", 0.5, true, true),
        (json!({"lambda": 0.5, "alpha": 0.25}), "qp", 0.75, false, false),
        (json!({"lambda": 0.5, "convention": "qp"}), "qp", 0.5, false, false),
        (json!({"lambda": 0.5, "convention": "mse", "alpha": 0.25}), "mse", 0.25, false, false),
        (json!({"lambda": 0.5, "convention": "glmnet"}), "glmnet", 1.0, true, true),
        (json!({"lambda": 0.5, "convention": "glmnet", "alpha": 0.25}), "glmnet", 0.25, true, true),
        (json!({"alpha": 0.5, "convention": "sklearn"}), "sklearn", 0.5, true, false),
    ] {
        let fit = fit(options);
        let wanted = json!({"convention": convention, "l1_ratio": l1_ratio,
            "intercept": intercept, "standardize": standardize, "tolerance": 1e-9, "rows": 6});
        assert_eq!(with(&fit["settings"], wanted), fit["settings"]);
        assert_eq!(fit["lambda"], 0.5);
    }
}

#[test]
fn json_as_r_writes_it_means_the_same() {
    let plain = json!({"lambda": 0.1, "intercept": false, "solver": "clarabel", "lower": 0,
        "upper": [null, 1.2], "penalty_factors": {"x1": 2}, "max_iterations": 200,
        "constraints": [{"coefficients": 1, "upper": 1.8}]});
    let from_r = json!({"lambda": [0.1], "intercept": [false], "solver": ["clarabel"], "lower": [0],
        "upper": ["Inf", 1.2], "penalty_factors": {"x1": [2]}, "max_iterations": [200.0],
        "constraints": {"coefficients": [1], "lower": {}, "upper": [1.8]},
        "offset": {}, "table": {}, "alpha": null, "target": {}});
    assert_eq!(fit(from_r), fit(plain));
    let path = post("/path", &with(&small(), json!({"lambdas": 0.5}))).ok();
    assert_eq!(path["points"].as_array().unwrap().len(), 1);
    let table = json!({"a": [1, 2, 4], "w": [1, 2, 3], "y": [1, 3, 4]});
    let body = json!({"table": table, "target": ["y"], "sample_weights": ["w"], "lambda": [0]});
    assert_eq!(post("/fit", &body).ok()["feature_names"], json!(["a"]));
}

#[test]
fn the_query_string_means_the_same_as_json() {
    let options = json!({"lambda": 0.1, "standardize": false, "feature_names": ["a", "b:c"],
        "lower": [0.9, null], "upper": {"b:c": 1}, "tolerance": 1e-10, "max_iterations": 100000});
    for query in [
        "lambda=0.1&standardize=FALSE&feature_names=a,b:c&lower=0.9,&upper=b:c:1",
        "lambda=1e-1&standardize=0&feature_names=a&feature_names=b:c&lower=0.9,-inf&upper=null,1",
        r#"lambda=.1&standardize=false&feature_names=["a","b:c"]&lower={"a":0.9}&upper=[null,1]"#,
    ] {
        let address = format!("/fit?{query}&tolerance=1e-10&max_iterations=1e+05");
        assert_eq!(untimed(post(&address, &small()).ok()), fit(options.clone()), "{query}");
    }
}

#[test]
fn a_columns_name_covers_its_indicators_and_a_features_name_overrides_it() {
    let address = "/fit?target=units&lambda=0.01&lower=region:50,region=north:60&upper=price:-20";
    let weights = numbers(&post_csv(address, SALES).ok()["weights"]);
    assert_eq!(weights[0], -20.0);
    assert!(weights[1] >= 50.0 && weights[2] == 60.0 && weights[3] >= 50.0, "{weights:?}");
}

#[test]
fn a_constraint_by_name_leaves_other_features_out() {
    let constraints = json!([{"coefficients": {"x1": 2}, "lower": 1, "upper": 1}]);
    let weights = numbers(&fit(json!({"lambda": 0.1, "constraints": constraints}))["weights"]);
    assert!((weights[1] - 0.5).abs() < 1e-12 && weights[0] > 1.0, "{weights:?}");
}

#[test]
fn exposure_is_an_offset_of_its_logarithm() {
    let exposure = [1.0, 0.5, 2.0, 1.0, 3.0, 1.5];
    let counts = json!({"family": "poisson", "lambda": 0.1});
    let by_exposure = fit(with(&counts, json!({"exposure": exposure})));
    let by_offset = fit(with(&counts, json!({"offset": exposure.map(f64::ln)})));
    assert_eq!(by_exposure["weights"], by_offset["weights"]);
    assert_eq!(by_exposure["warnings"], json!([]));
    let gaussian = fit(json!({"lambda": 0.1, "exposure": exposure}));
    assert!(gaussian["warnings"][0].as_str().unwrap().contains("poisson"));
}

#[test]
fn any_two_labels_make_a_binomial_response() {
    let fit = |y: Value| fit(json!({"y": y, "family": "binomial", "lambda": 0.05}));
    let plain = fit(json!([0, 1, 0, 0, 1, 1]));
    for [no, yes] in [
        [json!(0), json!(1)],
        [json!(false), json!(true)],
        [json!("ham"), json!("spam")],
        [json!(-1), json!(1)],
        [json!(2), json!(10)],
    ] {
        let labelled = fit(json!([no, yes, no, no, yes, yes]));
        assert_eq!(labelled["weights"], plain["weights"]);
        assert_eq!(labelled["model"]["classes"], json!([no, yes]));
    }
}
