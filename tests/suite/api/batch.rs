//! Each group of `/batch` gets what its rows alone would.

use std::sync::Mutex;

use enetd::{Budget, wire};
use serde_json::{Value, json};

use super::SALES;
use crate::support::{assert_close, numbers, post, post_csv, request, untimed};

const HEADER: &str = "shop,line,price,shelf,units\n";

/// Six interleaved groups, with missing cells and with levels that not every group has.
fn rows() -> Vec<String> {
    let mut random = fastrand::Rng::with_seed(4);
    let row = |row: usize| {
        let (shop, line) = ([10, 9, 100][row % 3], ["tea", "coffee"][row / 3 % 2]);
        let price = if row % 11 == 5 { String::new() } else { random.u8(1..20).to_string() };
        let shelf = ["low", "mid", "top", ""][random.usize(..2 + row % 3)];
        format!("{shop},{line},{price},{shelf},{}\n", random.u8(1..50))
    };
    (0..150).map(row).collect()
}

fn keys(reply: &Value) -> Value {
    reply["groups"].as_array().unwrap().iter().map(|group| group["key"].clone()).collect()
}

#[test]
fn a_groups_result_is_that_of_its_rows_alone() {
    let rows = rows();
    for (task, options) in [
        ("fit", "lambda=0.3&missing=drop&family=poisson&upper=price:0"),
        ("fit", "lambda=0.3&missing=impute&lower=shelf:0"),
        ("cv", "folds=3&n_lambdas=5&missing=impute"),
        ("cv", "folds=3&n_lambdas=5&missing=drop&fold_strategy=forward"),
    ] {
        let address = format!("/batch?target=units&group_by=shop,line&task={task}&{options}");
        let reply = post_csv(&address, [HEADER, &rows.concat()].concat()).ok();
        let sorted = [9, 10, 100].map(|shop| [json!([shop, "coffee"]), json!([shop, "tea"])]);
        assert_eq!(keys(&reply), json!(sorted.as_flattened()));
        for group in reply["groups"].as_array().unwrap() {
            let start = format!("{},{},", group["key"][0], group["key"][1].as_str().unwrap());
            let own: String = rows.iter().filter(|row| row.starts_with(&start)).cloned().collect();
            let address = format!("/{task}?target=units&exclude=shop,line&{options}");
            let alone = post_csv(&address, [HEADER, &own].concat()).ok();
            assert_eq!(untimed(group["result"].clone()), untimed(alone));
        }
    }
}

#[test]
fn a_failed_group_spoils_no_other_and_names_the_tables_row() {
    let csv = "g,a,y\np,1,1\nq,1,1\nr,1,1\np,2,3\nq,,2\nr,2,-1\n";
    let reply = post_csv("/batch?target=y&group_by=g&lambda=0.1&family=poisson", csv).ok();
    assert_eq!(keys(&reply), json!(["p", "q", "r"]));
    let groups = &reply["groups"];
    assert!(groups[0]["result"].is_object() && groups[0].get("error").is_none());
    for (group, row, code) in [(&groups[1], 4, "missing_value"), (&groups[2], 5, "invalid_data")] {
        assert_eq!((&group["error"]["row"], &group["error"]["code"]), (&json!(row), &json!(code)));
        assert!(group["error"]["detail"].as_str().unwrap().contains(&format!("row {row}")));
    }
}

#[test]
fn keys_that_a_float_would_confuse_stay_apart() {
    let csv = "g,a,y\n9007199254740993,1,1\n9007199254740992,1,1\n";
    let reply = post_csv("/batch?target=y&group_by=g&lambda=1", csv).ok();
    assert_eq!(keys(&reply), json!(["9007199254740992", "9007199254740993"]));
}

#[test]
fn a_row_with_no_key_is_refused_or_dropped() {
    let (address, csv) = ("/batch?target=y&group_by=g&lambda=1", "g,a,y\n,9,9\np,1,1\np,2,3\n");
    post_csv(address, csv).refused(422, &["row 0", "\"g\"", "drop"]);
    let reply = post_csv(&format!("{address}&missing=drop"), csv).ok();
    assert_eq!(reply["groups"][0]["result"]["settings"]["rows"], 2);
    assert!(reply["warnings"][0].as_str().unwrap().starts_with("1 of 3 rows"));
}

#[test]
fn a_fault_of_the_request_is_not_passed_to_each_group() {
    for (query, word) in [
        ("lambda=1", "group_by"),
        ("group_by=regio&lambda=1", "\"region\""),
        ("group_by=region", "lambda"),
        ("group_by=region&lambda=1&folds=3", "task"),
        ("group_by=region&lambda=1&task=cv", "task"),
        ("group_by=region&lambda=1&lower=prize:0", "\"price\""),
        ("group_by=region&lambda=1&lower=promo=yess:0", "\"promo=yes\""),
        ("group_by=region&lambda=1&reference_levels=promo:yess", "\"yes\""),
        ("group_by=region&lambda=1&reference_levels=promo:no&lower=promo=no:0", "not a feature"),
        ("group_by=region&task=cv&metric=auc", "binomial"),
    ] {
        post_csv(&format!("/batch?target=units&{query}"), SALES).refused(422, &[word]);
    }
    post("/batch", &json!({"x": [[1]], "y": [1], "group_by": "g"})).refused(422, &["table"]);
}

#[test]
fn progress_counts_groups() {
    let seen = Mutex::new(Vec::new());
    let request = request("/batch?target=units&group_by=region&lambda=1", "text/csv", SALES);
    let progress = |done, total| seen.lock().unwrap().push((done, total));
    wire::respond(request, &Budget::unlimited(), &progress).unwrap();
    assert_eq!(*seen.lock().unwrap(), [(1, 3), (2, 3), (3, 3)]);
}

/// Group a has the levels p, q and r; b lacks p; and c has only p and q. Level p lowers y.
const LEVELS: &str = "g,t,x,y\n\
    a,p,1,0\na,q,2,5\na,r,3,7\na,p,4,1\n\
    b,q,1,2\nb,r,2,5\nb,q,3,3\nb,r,5,9\n\
    c,p,1,0\nc,q,2,6\nc,p,3,1\nc,q,4,8\n";

fn results_with(option: &str) -> Vec<Value> {
    let reply = post_csv(&format!("/batch?target=y&group_by=g&lambda=0.1&{option}"), LEVELS).ok();
    reply["groups"].as_array().unwrap().iter().map(|group| group["result"].clone()).collect()
}

#[test]
fn an_option_on_a_level_holds_in_each_group_that_has_the_level() {
    let without_p = untimed(results_with("")[1].clone());
    let constraint = r#"constraints=[{"coefficients":{"t=p":1},"lower":0}]"#;
    for option in ["lower=t=p:0", "penalty_factors=t=p:1e6", constraint] {
        let results = results_with(option);
        assert_eq!(results[2]["feature_names"], json!(["t=p", "t=q", "x"]), "{option}");
        for with_p in [&results[0], &results[2]] {
            assert!(with_p["weights"][0].as_f64().unwrap().abs() < 1e-12, "{option}");
        }
        assert_close(&numbers(&results[1]["weights"]), &numbers(&without_p["weights"]), 1e-9);
    }
}

#[test]
fn a_group_that_lacks_the_reference_level_has_every_indicator_and_a_warning() {
    let results = results_with("reference_levels=t:p");
    let names: Value = results.iter().map(|result| result["feature_names"].clone()).collect();
    assert_eq!(names, json!([["t=q", "t=r", "x"], ["t=q", "t=r", "x"], ["t=q", "x"]]));
    assert_eq!(results[0]["warnings"], json!([]));
    assert!(results[1]["warnings"][0].as_str().unwrap().contains("lacks \"p\""));
}
