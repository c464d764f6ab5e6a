//! JSON matrices, tables and options.

use enetd::wire::decode::Envelope;

use super::*;

fn open(body: &str) -> Result<Envelope> {
    decode::open(request("/fit", JSON, body), &small_budget(16))
}

/// The columns of `x`.
fn columns(x: &str) -> Result<Vec<Vec<f64>>> {
    let x = open(&format!(r#"{{"x": {x}}}"#))?.x.unwrap();
    let column = |column| {
        let mut values = vec![0.0; x.rows()];
        x.add_column(column, 1.0, &mut values);
        values
    };
    Ok((0..x.columns()).map(column).collect())
}

fn table(table: &str) -> Result<Table> {
    read(JSON, format!(r#"{{"table": {table}}}"#))
}

#[test]
fn dense_and_sparse_layouts_give_the_same_matrix() {
    for x in [
        "[[1, 0, 2.5], [0, 0, -3]]",
        "[\n [true, false, 25e-1],\n [[0], [0], [-3]]\n]",
        r#"{"format":"csr","shape":[2,3],"data":[2.5,1,-3],"indices":[2,0,2],"indptr":[0,2,3]}"#,
        r#"{"data":[1,-3,2.5],"indices":[0,1,0],"indptr":[0,1,1,3],"shape":[2,3],"format":["csc"]}"#,
        r#"{"format":"coo","shape":[2,3],"data":[-1,1,2.5,-2,7,-7],"row":[1,0,0,1,0,0],
            "col":[2,0,2,2,1,1],"indptr":{}}"#,
    ] {
        assert_eq!(columns(x).unwrap(), [[1.0, 0.0], [0.0, 0.0], [2.5, -3.0]], "{x}");
    }
}

#[test]
fn a_large_matrix_is_read_exactly() {
    let mut random = fastrand::Rng::with_seed(3);
    let mut cell = || (random.f64() - 0.5) * 10_f64.powi(random.i32(-30..30));
    let rows: Vec<[f64; 3]> = (0..25_000).map(|_| [cell(), cell(), cell()]).collect();
    let wanted: Vec<Vec<f64>> = (0..3).map(|c| rows.iter().map(|row| row[c]).collect()).collect();
    assert!(columns(&json!(rows).to_string()).unwrap() == wanted);
}

#[test]
fn a_bad_cell_of_x_is_named_by_row_and_column() {
    for cell in ["null", "NaN", "Infinity", "-Infinity", "1e999", "\"NA\"", "\"2\"", "[1,2]", "{}"]
    {
        let x = format!("[[1, 2, 3], [4, 5, {cell}]]");
        let error = refused(columns(&x), 422, &[cell.trim_matches('"'), "row 1, column 2"]);
        assert_eq!((error.row, error.column), (Some(1), Some(2.into())));
        assert_eq!(error.field.as_deref(), Some("x"));
    }
}

#[test]
fn a_misshapen_matrix_is_refused() {
    refused(columns("[[1, 2], [3]]"), 422, &["ragged", "row 1"]);
    refused(columns("[[1, 2], [3, 4], [5, 6, 7]]"), 422, &["ragged", "row 2"]);
    refused(columns("[]"), 422, &["empty"]);
    refused(columns("[[], []]"), 422, &["empty"]);
    refused(columns(r#"[{"a": 1}]"#), 422, &["`table`"]);
}

#[test]
fn bad_sparse_indices_are_refused() {
    let good = json!({"format": "csr", "shape": [2, 3], "data": [1, 2], "indices": [0, 2], "indptr": [0, 1, 2]});
    for (field, value) in [
        ("indices", json!([0, 3])),
        ("indices", json!([0, -1])),
        ("indices", json!([0, 0.5])),
        ("indices", json!([0])),
        ("indptr", json!([0, 2])),
        ("indptr", json!([1, 1, 2])),
        ("indptr", json!([0, 3, 2])),
        ("indptr", json!([0, 1, 1])),
        ("indptr", json!(null)),
        ("data", json!([1, null])),
        ("shape", json!([2])),
        ("shape", json!([2, 0])),
        ("format", json!("lil")),
        ("row", json!([0, 1])),
    ] {
        let x = crate::support::with(&good, json!({field: value})).to_string();
        assert_eq!(refused(columns(&x), 422, &[]).field, Some(format!("x.{field}")), "{x}");
    }
    let coo = |shape, data| {
        format!(r#"{{"format":"coo","shape":{shape},"data":{data},"row":[0,0],"col":[0,0]}}"#)
    };
    refused(columns(&coo("[1,1]", "[1e308,1e308]")), 422, &["infinity"]);
    refused(columns(&coo("[1,1e18]", "[1,1]")), 413, &["limit"]);
    refused(columns(&coo("[1e18,1]", "[1,1]")), 413, &["limit"]);
}

#[test]
fn rs_json_is_accepted() {
    let body = r#"{"X": [3, 4], "y": 7, "offset": {}, "exposure": ["days"], "table": null,
                   "groups": [1.0, "a"], "fold_ids": [[2], [1]], "sample_weights": [1, "NA"]}"#;
    let envelope = open(body).unwrap();
    let x = envelope.x.unwrap();
    assert_eq!((x.rows(), x.columns()), (2, 1));
    assert_eq!(Value::Object(envelope.options), json!({"exposure": ["days"]}));
    let fields = envelope.row_fields.iter().map(|(name, cells)| (*name, shown_cells(cells)));
    let wanted = json!({
        "y": [7.0], "groups": ["1", "a"], "fold_ids": [2.0, 1.0], "sample_weights": [1.0, null]
    });
    assert_eq!(fields.collect::<Value>(), wanted);
}

#[test]
fn table_forms_give_the_same_table() {
    let wanted = json!([["a", [null, 2.5]], ["b}", ["x\"]", "é"]]]);
    for form in [
        r#"[{"b}": "x\"]"}, {"a": 2.5, "b}": "\u00e9"}]"#,
        r#"[{"a": NaN, "b}": "x\"]", "_row": "r"}, {"b}": ["é"], "\u0061": "2.5"}]"#,
        r#"{"a": ["NA", 2.5], "b}": ["x\"]", "é"]}"#,
        r#"{"a": {"7": null, "3": 2.5}, "b}": {"7": "x\"]", "3": "é"}}"#,
        r#"{"data": [[null, "x\"]"], [2.5, "é"]], "columns": ["a", "b}"]}"#,
    ] {
        assert_eq!(shown(table(form)), wanted, "{form}");
    }
    let plain = table(r#"{"columns": [1], "data": [2]}"#);
    assert_eq!(shown(plain), json!([["columns", [1.0]], ["data", [2.0]]]));
}

#[test]
fn strings_of_whole_numbers_are_numbers_beside_numbers_or_where_numbers_are_needed() {
    let mixed = table(r#"{"zip": ["01234", 10001]}"#);
    assert!(mixed.as_ref().unwrap().warnings[0].contains("`categorical`"));
    assert_eq!(shown(mixed), json!([["zip", [1234.0, 10001.0]]]));
    assert_eq!(shown(table(r#"{"age": ["31", "45"]}"#)), json!([["age", [31.0, 45.0]]]));
    let needed = read_as(JSON, r#"{"table": {"a": ["01", "2"]}}"#, |_| Kind::Numbers);
    assert_eq!(shown(needed), json!([["a", [1.0, 2.0]]]));
    let y = open(r#"{"y": ["1", "2"]}"#).unwrap().row_fields.remove(0).1;
    assert_eq!(shown_cells(&y), json!([1.0, 2.0]));
}

#[test]
fn a_sparse_column_is_paid_for_as_it_is_stored() {
    let matrix = enetd::data::Matrix::with_rows(1000);
    assert_eq!(matrix.column_bytes(249), 249 * 12);
    assert!(matrix.column_bytes(250) >= 1000 * 8);
}

#[test]
fn a_malformed_table_is_refused() {
    refused(table(r#"{"a": [1, 2], "b": [1]}"#), 422, &["\"b\"", "1 rows"]);
    refused(table(r#"{"a": {"0": 1, "1": 2}, "b": {"1": 1, "0": 2}}"#), 422, &["labels"]);
    refused(table(r#"{"a": [1], "a": [2]}"#), 422, &["duplicate"]);
    refused(table(r#"[{"a": 1, "a": 2}]"#), 422, &["duplicate"]);
    refused(table(r#"[{"a": 1}, 2]"#), 422, &["row 1"]);
    refused(table(r#"[{"a": 1}, {"a": {"b": 2}}]"#), 422, &["cell"]);
    refused(table(r#"[{"a": 1}, {"a": Infinity}]"#), 422, &["row 1", "finite"]);
    refused(table(r#"{"columns": ["a", "b"], "data": [[1, 2], [3]]}"#), 422, &["row 1"]);
    refused(table("[[1, 2]]"), 422, &["`x`"]);
    refused(table("[]"), 422, &["empty"]);
}

#[test]
fn options_are_read_as_serde_json_reads_them() {
    let body =
        r#"{"seed": 18446744073709551615, "a": [-1, 0.1, 1e300, true, null, {"b": "\n😀"}]}"#;
    let wanted: Value = serde_json::from_str(body).unwrap();
    assert_eq!(Value::Object(open(body).unwrap().options), wanted);
    refused(open(r#"{"lambda": 1, "lambda": 2}"#), 422, &["twice"]);
    refused(open(r#"{"x": [[1]], "X": [[1]]}"#), 422, &["twice"]);
    let error = refused(open(r#"{"lambda": NaN}"#), 422, &["NaN", "finite"]);
    assert_eq!(error.field.as_deref(), Some("lambda"));
}

#[test]
fn broken_json_is_refused_with_its_place() {
    refused(open("{\"x\": [[1, 2],\n [3 4]]}"), 400, &["line 2, column 5"]);
    for body in ["", "{", r#"{"a": 1,}"#, r#"{"a": 1} x"#, r#"{"y": [1,]}"#, r#"{"a": "\x"}"#] {
        refused(open(body), 400, &[]);
    }
    let csv = request("/fit", "application/x-www-form-urlencoded", "a,b\n1,2\n");
    refused(decode::open(csv, &small_budget(1)), 400, &["Content-Type: text/csv"]);
}

#[test]
fn small_bodies_cannot_claim_much_memory_or_stack() {
    let nested = "[".repeat(100_000) + &"]".repeat(100_000);
    refused(open(&format!(r#"{{"a": {nested}}}"#)), 413, &["nested"]);
    refused(columns(&nested), 422, &["row 0"]);
    refused(open(&format!(r#"{{"a": [{}1]}}"#, r#"{"":0},"#.repeat(100_000))), 413, &["memory"]);
    let records: Vec<Value> = (0..5000).map(|key| json!({key.to_string(): 1})).collect();
    refused(table(&json!(records).to_string()), 413, &["memory"]);
}
