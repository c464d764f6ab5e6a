//! The spec is the committed one, hangs together, and describes what the routes really answer.

use enetd::wire::{self, Route};
use serde_json::{Value, json};

use crate::support::post;

fn spec() -> Value {
    serde_json::from_str(&wire::openapi_json()).unwrap()
}

fn resolve<'a>(spec: &'a Value, node: &'a Value) -> &'a Value {
    match node["$ref"].as_str() {
        Some(address) => spec.pointer(&address[1..]).unwrap_or_else(|| panic!("no {address}")),
        None => node,
    }
}

#[test]
fn the_committed_file_is_current() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/openapi.yaml");
    if std::env::var_os("UPDATE_OPENAPI").is_some() {
        std::fs::write(path, wire::openapi_yaml()).unwrap();
    }
    let is_current = std::fs::read_to_string(path).unwrap() == wire::openapi_yaml();
    assert!(is_current, "run `UPDATE_OPENAPI=1 cargo test openapi` and commit openapi.yaml");
}

#[test]
fn every_reference_resolves_and_every_schema_is_used() {
    fn walk<'a>(spec: &'a Value, node: &'a Value, used: &mut Vec<&'a str>) {
        if let Some(address) = node["$ref"].as_str().filter(|address| !used.contains(address)) {
            used.push(address);
            walk(spec, resolve(spec, node), used);
        }
        node.as_array().into_iter().flatten().for_each(|item| walk(spec, item, used));
        node.as_object().into_iter().flatten().for_each(|(_, item)| walk(spec, item, used));
    }
    let (spec, mut used) = (spec(), Vec::new());
    walk(&spec, &spec["paths"], &mut used);
    for name in spec["components"]["schemas"].as_object().unwrap().keys() {
        assert!(used.contains(&&*format!("#/components/schemas/{name}")), "{name} is unused");
    }
}

#[test]
fn every_example_works_and_its_reply_has_only_described_fields() {
    let spec = spec();
    for route in Route::ALL {
        let operation = &spec["paths"][route.path()]["post"];
        let schema = &operation["responses"]["200"]["content"]["application/json"]["schema"];
        let schema = resolve(&spec, schema);
        let parts = schema["allOf"].as_array().map_or(vec![schema], |all| all.iter().collect());
        let examples = &operation["requestBody"]["content"]["application/json"]["examples"];
        assert!(["414", "431"].iter().all(|status| operation["responses"][status].is_object()));
        assert!(!examples.as_object().unwrap().is_empty());
        for example in examples.as_object().unwrap().values() {
            let reply = post(route.path(), &example["value"]).ok();
            assert!(!reply.to_string().contains(r#""error":"#), "{reply}");
            for name in reply.as_object().unwrap().keys() {
                let has = |part: &&Value| resolve(&spec, part)["properties"].get(name).is_some();
                assert!(parts.iter().any(has), "{name} of {}", route.path());
            }
        }
    }
}

/// Random requests are nearly all refused at once, so these start from ones that work.
#[test]
fn an_example_with_awkward_options_is_answered_or_refused() {
    let awkward = json!([0, 1, 3, -1, 0.5, 1e308, 5e-324, u64::MAX, true, "", "shop", "price", "x0",
        [], [[]], [1, 2], [0, 1, 0, 1, 0, 1], {"shop": "north"}, {"price": 0}, {"display": 1},
        [{"coefficients": 1, "lower": 1}], [{"coefficients": 0, "lower": 1}]]);
    let (spec, mut random) = (spec(), fastrand::Rng::with_seed(1));
    let mut answered = 0;
    for route in Route::ALL {
        let body =
            &spec["paths"][route.path()]["post"]["requestBody"]["content"]["application/json"];
        let fields = resolve(&spec, &body["schema"])["properties"].as_object().unwrap();
        for example in body["examples"].as_object().unwrap().values() {
            for _ in 0..1000 {
                let mut request = example["value"].clone();
                for _ in 0..random.usize(1..3) {
                    let (name, schema) = random.choice(fields).unwrap();
                    let values = resolve(&spec, schema).get("enum").unwrap_or(&awkward);
                    request[name] = random.choice(values.as_array().unwrap()).unwrap().clone();
                }
                let status = post(route.path(), &request).status;
                let has_deadline = request.get("timeout_ms").is_some();
                let is_fair = matches!(status, 200 | 413 | 422) || (status == 504 && has_deadline);
                assert!(is_fair, "{status} for {request}");
                answered += usize::from(status == 200);
            }
        }
    }
    assert!(answered > 500, "only {answered} reached a solver");
}
