//! A table gives the model of the matrix that it stands for.

use serde_json::{Value, json};

use super::SALES;
use crate::support::{assert_close, numbers, post, post_csv};

fn names(query: &str, csv: &str) -> Value {
    post_csv(&format!("/fit?lambda=0.1&{query}"), csv).ok()["feature_names"].take()
}

#[test]
fn text_becomes_indicators() {
    let from_table = post_csv("/fit?target=units&lambda=0.1", SALES).ok();
    let wanted = ["price", "region=east", "region=north", "region=west", "promo=yes"];
    assert_eq!(from_table["feature_names"], json!(wanted));
    let rows = SALES.lines().skip(1).map(|line| line.split(',').collect::<Vec<_>>());
    let (x, y): (Vec<_>, Vec<f64>) = rows
        .map(|cells| {
            let is = |place: usize, level| f64::from(cells[place] == level);
            let price = cells[0].parse().unwrap();
            let row = [price, is(1, "east"), is(1, "north"), is(1, "west"), is(2, "yes")];
            (row, cells[3].parse::<f64>().unwrap())
        })
        .unzip();
    let from_matrix = post("/fit", &json!({"x": x, "y": y, "lambda": 0.1})).ok();
    assert_close(&numbers(&from_table["weights"]), &numbers(&from_matrix["weights"]), 1e-9);
}

#[test]
fn options_choose_order_and_code_the_columns() {
    assert_eq!(names("target=units&features=promo,price", SALES), json!(["promo=yes", "price"]));
    assert_eq!(names("target=units&exclude=region,promo", SALES), json!(["price"]));
    assert_eq!(
        names("target=units&sample_weights=price&reference_levels=region:north,promo:yes", SALES),
        json!(["region=east", "region=west", "promo=no"])
    );
    let sizes = "size,y\n10,1\n2,2\n9,4\n2,3\n";
    assert_eq!(names("target=y&categorical=size", sizes), json!(["size=2", "size=9", "size=10"]));
    assert_eq!(names("target=y&reference_levels=size:2", sizes), json!(["size=9", "size=10"]));
}

#[test]
fn wrong_columns_are_named_with_the_nearest() {
    for (query, field, word) in [
        ("target=unit", "target", "\"units\""),
        ("target=units&exclude=Region", "exclude", "\"region\""),
        ("target=units&features=prize", "features", "\"price\""),
        ("target=units&features=price,price", "features", "more than once"),
        ("target=units&features=price,units", "features", "another role"),
        ("target=units&features=price&exclude=promo", "exclude", "only one"),
        ("target=units&exclude=price,region,promo", "features", "no column"),
        ("target=units&categorical=units", "categorical", "numbers"),
        ("target=units&reference_levels=region:nort", "reference_levels", "\"north\""),
        ("target=units&lower=region=south:0", "lower", "\"region=north\""),
        ("target=units&feature_names=a,b", "feature_names", "matrix"),
    ] {
        let problem = post_csv(&format!("/fit?lambda=1&{query}"), SALES).refused(422, &[word]);
        assert_eq!(problem["field"], field);
    }
    let problem = post_csv("/cv", SALES).refused(422, &["target"]);
    assert_eq!(problem["columns"], json!(["price", "region", "promo", "units"]));
    post_csv("/fit?lambda=1&target=y", "a,a=q,y\np,1,1\nq,2,2\n").refused(422, &["a=q", "rename"]);
}

#[test]
fn a_column_of_ids_must_be_excluded_or_declared() {
    let rows = (0..20).map(|day| format!("2024-01-{:02},{},{}\n", day + 1, day % 7, day % 5));
    let csv = format!("date,a,y\n{}", rows.collect::<String>());
    let problem =
        post_csv("/fit?target=y&lambda=1", &*csv).refused(422, &["exclude", "categorical"]);
    assert_eq!(problem["column"], "date");
    assert_eq!(names("target=y&exclude=date", &csv), json!(["a"]));
    assert_eq!(names("target=y&categorical=date", &csv).as_array().unwrap().len(), 21);
}

const GAPS: &str = "a,kind,w,y\n1,p,1,2\n2,,3,5\nNA,q,1,3\n4,q,2,9\n5,r,1,\n7,p,1,11\n";

#[test]
fn missing_cells_are_an_error_with_the_place_the_count_and_the_remedies() {
    let problem =
        post_csv("/fit?target=y&lambda=1", GAPS).refused(422, &["of 3", "drop", "impute"]);
    assert_eq!((&problem["row"], &problem["column"]), (&json!(1), &json!("kind")));
    assert_eq!(problem["code"], "missing_value");
    post_csv("/fit?target=y&lambda=1&missing=drop", "a,b,y\n1,,1\n,2,2\n")
        .refused(422, &["no row"]);
}

fn assert_same_fit(query: &str, by_hand: &str) -> Value {
    let address = "/fit?target=y&lambda=0.1&sample_weights=w";
    let found = post_csv(&format!("{address}&{query}"), GAPS).ok();
    let wanted = post_csv(address, by_hand).ok();
    assert_eq!(found["feature_names"], wanted["feature_names"]);
    assert_close(&numbers(&found["weights"]), &numbers(&wanted["weights"]), 1e-9);
    found
}

#[test]
fn drop_fits_the_complete_rows_and_their_levels() {
    let fit = assert_same_fit("missing=drop", "a,kind,w,y\n1,p,1,2\n4,q,2,9\n7,p,1,11\n");
    assert_eq!(
        (&fit["settings"]["rows"], &fit["settings"]["rows_dropped"]),
        (&json!(3), &json!(3))
    );
    assert!(fit["warnings"][0].as_str().unwrap().starts_with("3 of 6 rows"));
}

#[test]
fn impute_uses_the_weighted_mean_or_a_level_and_never_makes_up_a_response() {
    let mean = (1.0 + 3.0 * 2.0 + 2.0 * 4.0 + 7.0) / 7.0;
    let by_hand =
        format!("a,kind,w,y\n1,p,1,2\n2,(missing),3,5\n{mean},q,1,3\n4,q,2,9\n7,p,1,11\n");
    let fit = assert_same_fit("missing=impute", &by_hand);
    assert_eq!(fit["feature_names"], json!(["a", "kind=p", "kind=q", "kind=(missing)"]));
    assert_eq!(fit["settings"]["rows_dropped"], 1);
}

#[test]
fn an_error_after_dropping_names_the_callers_row() {
    let csv = "a,w,y\n,1,1\n,1,1\n1,1,2\n2,-1,3\n3,1,-4\n";
    for (query, row, column) in [("sample_weights=w", 3, "w"), ("family=poisson", 4, "y")] {
        let address = format!("/fit?target=y&lambda=1&missing=drop&{query}");
        let problem = post_csv(&address, csv).refused(422, &[&format!("row {row}")]);
        assert_eq!((&problem["row"], &problem["column"]), (&json!(row), &json!(column)));
    }
}
