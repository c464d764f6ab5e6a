//! The routes, from a request's bytes to its reply's.

mod answers;
mod batch;
mod errors;
mod folds;
mod manual;
mod model;
mod moments;
mod openapi;
mod options;
mod tables;

use serde_json::{Value, json};

/// Six rows of two features, with nothing said of the penalty.
fn small() -> Value {
    json!({"x": [[1, 2], [2, 1], [3, 5], [4, 3], [5, 8], [6, 4]], "y": [3, 2, 8, 6, 13, 9]})
}

/// Sales with two text columns, of three levels and of two.
const SALES: &str = "\
price,region,promo,units
2.0,west,no,31
2.5,east,yes,44
3.0,north,no,18
3.5,west,yes,30
2.2,east,no,33
2.7,north,yes,35
3.1,west,no,21
3.6,east,yes,32
2.4,north,no,25
";
