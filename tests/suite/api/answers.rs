//! Known answers, and the shape of the replies that hold them.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use enetd::budget::Host;
use enetd::{Budget, Code, Error, wire};
use serde_json::{Value, json};

use super::small;
use crate::support::{assert_close, numbers, post, post_csv, read, request, respond, with};

fn coefficients(fit: &Value) -> Vec<f64> {
    [vec![fit["intercept"].as_f64().unwrap()], numbers(&fit["weights"])].concat()
}

#[test]
fn every_reference_case_is_met() {
    let cases: Vec<Value> = serde_json::from_str(&read("fixtures/cases.json")).unwrap();
    for case in cases {
        println!("{}", case["name"]);
        let reply = post(case["route"].as_str().unwrap(), &case["request"]);
        if let Some(status) = case["status"].as_u64() {
            let words = case["mentions"].as_array().unwrap().iter().map(|w| w.as_str().unwrap());
            reply.refused(status as u16, &words.collect::<Vec<_>>());
            continue;
        }
        let fit = reply.ok();
        assert_eq!(fit["diagnostics"]["converged"], true);
        assert_close(&numbers(&fit["weights"]), &numbers(&case["weights"]), 1e-6);
        // An intercept that is 0 by symmetry, and not by a penalty, may be a rounding error.
        let (found, wanted) = (coefficients(&fit)[0], coefficients(&case)[0]);
        let slack = if wanted == 0.0 { 1e-12 } else { 1e-6 * wanted.abs() };
        assert!((found - wanted).abs() <= slack, "{found} is not {wanted}");
    }
}

const WINE: &str = "/fit?target=alcohol&exclude=cultivar&convention=mse&lambda=0.2&alpha=0.8\
    &intercept=true&standardize=true";

#[test]
fn wine_keeps_four_features() {
    for solver in ["auto", "active_set", "clarabel"] {
        let fit = post_csv(&format!("{WINE}&solver={solver}"), read("data/wine.csv")).ok();
        let mut wanted = [0.0; 13];
        (wanted[0], wanted[1], wanted[3]) = (11.79991452, 0.00777122, -0.00816794);
        (wanted[9], wanted[12]) = (0.10527416, 0.00108355);
        assert_close(&coefficients(&fit), &wanted, 5e-6);
        assert_close(&[fit["diagnostics"]["objective"].as_f64().unwrap()], &[0.41246746], 2e-8);
        assert_eq!(fit["feature_names"][8], "color_intensity");
    }
}

#[test]
fn subgradient_steps_on_wine_stop_short_and_say_so() {
    let address = format!("{WINE}&solver=subgradient&learning_rate=0.01");
    let fit = post_csv(&address, read("data/wine.csv")).ok();
    assert_close(&[fit["diagnostics"]["objective"].as_f64().unwrap()], &[0.41311], 2e-5);
    assert_eq!(fit["diagnostics"]["converged"], false);
    assert_eq!(fit["diagnostics"]["nonzero"], 12);
}

#[test]
fn longley_has_ten_of_the_certified_digits() {
    let certified = [
        -3482258.63459582,
        15.0618722713733,
        -0.0358191792925910,
        -2.02022980381683,
        -1.03322686717359,
        -0.0511041056535807,
        1829.15146461355,
    ];
    let fit = post_csv("/fit?target=TOTEMP&lambda=0", read("data/longley.csv")).ok();
    assert_close(&coefficients(&fit), &certified, 1e-10);
}

#[test]
fn a_wide_path_has_the_same_weights_dense_and_sparse() {
    let x = json!({"format": "coo", "shape": [4, 2000], "data": [1, 2, 3, 1],
        "row": [0, 1, 2, 3], "col": [0, 513, 1026, 1027]});
    let body = json!({"x": x, "y": [1, -2, 3, 5], "lambdas": [0.01, 100, 0.5]});
    let dense = post("/path", &body).ok();
    let sparse = post("/path", &with(&body, json!({"sparse_weights": true}))).ok();
    assert_eq!(dense["feature_names"][1999], "x1999");
    for (place, lambda) in [0.01, 100.0, 0.5].into_iter().enumerate() {
        let (dense, sparse) = (&dense["points"][place], &sparse["points"][place]);
        assert_eq!(dense["lambda"], lambda);
        assert!(dense.get("nonzero").is_none() && sparse.get("weights").is_none());
        let mut weights = vec![0.0; 2000];
        let nonzero = &sparse["nonzero"];
        for (index, value) in numbers(&nonzero["indices"]).iter().zip(numbers(&nonzero["values"])) {
            weights[*index as usize] = value;
        }
        assert_eq!(numbers(&dense["weights"]), weights);
    }
    assert_eq!(sparse["points"][0]["nonzero"]["indices"], json!([0, 513, 1026, 1027]));
}

#[test]
fn zeros_are_written_as_0_and_nothing_is_null() {
    let body = with(&small(), json!({"y": [7, 7, 7, 7, 7, 7], "lambda": 0})).to_string();
    let reply = respond(request("/fit", "", body)).unwrap();
    let text = std::str::from_utf8(&reply.body).unwrap();
    assert!(text.starts_with(r#"{"weights":[0,0],"intercept":7.0,"lambda":0,"#), "{text}");
    assert!(!text.contains("null") && !text.contains('\n'), "{text}");
}

#[test]
fn a_plot_is_drawn_when_asked_for() {
    for route in ["/path", "/cv"] {
        let body = with(&small(), json!({"feature_names": ["height", "age"]})).to_string();
        let reply =
            respond(wire::Request { wants_plot: true, ..request(route, "", body) }).unwrap();
        assert_eq!(reply.content_type, "image/svg+xml");
        let svg = std::str::from_utf8(&reply.body).unwrap();
        assert!(svg.contains("<svg") && (route == "/cv" || svg.contains("height")));
    }
}

/// Counts reserved memory, up to a limit.
struct Meter(AtomicUsize, usize);

impl Host for Meter {
    fn poll(&self) -> enetd::Result<()> {
        Ok(())
    }

    fn reserve(&self, bytes: usize) -> enetd::Result<()> {
        let add = |held: usize| held.checked_add(bytes).filter(|&held| held <= self.1);
        let added = self.0.fetch_update(Relaxed, Relaxed, add);
        added.map(drop).map_err(|_| Error::new(Code::TooLarge, "no room"))
    }

    fn release(&self, bytes: usize) {
        self.0.fetch_sub(bytes, Relaxed);
    }

    fn share(&self, _: usize, work: &(dyn Fn() + Sync)) {
        work();
    }
}

#[test]
fn a_reply_holds_its_memory_and_one_that_cannot_fit_is_refused() {
    let x = json!({"format": "coo", "shape": [2, 20_000], "data": [1], "row": [0], "col": [0]});
    let run = |n_lambdas: usize| {
        let meter = Arc::new(Meter(AtomicUsize::new(0), 20 << 20));
        let budget = Budget::new(meter.clone(), Instant::now(), Duration::from_secs(600));
        let body = json!({"x": x, "y": [1, 2], "n_lambdas": n_lambdas}).to_string();
        (wire::respond(request("/path", "", body), &budget, &|_, _| {}), meter)
    };
    let (reply, meter) = run(50);
    let length = reply.as_ref().unwrap().body.len();
    assert!((length..2 * length).contains(&meter.0.load(Relaxed)));
    drop(reply);
    assert_eq!(meter.0.load(Relaxed), 0);
    let (reply, meter) = run(600);
    assert_eq!((reply.err().unwrap().code, meter.0.load(Relaxed)), (Code::TooLarge, 0));
}

#[test]
fn timeout_ms_shortens_the_deadline() {
    let meter = Arc::new(Meter(AtomicUsize::new(0), usize::MAX));
    let budget =
        Budget::new(meter, Instant::now() - Duration::from_secs(1), Duration::from_secs(600));
    let run =
        |body: Value| wire::respond(request("/path", "", body.to_string()), &budget, &|_, _| {});
    assert!(run(small()).is_ok());
    let error = run(with(&small(), json!({"timeout_ms": 500}))).err().unwrap();
    assert_eq!(wire::status(&error), 504);
}
