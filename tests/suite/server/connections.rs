//! Slow clients, the connection cap and streamed replies.

use std::time::Duration;

use super::*;
use crate::service::eventually;

const NDJSON: (&str, &str) = ("accept", "application/x-ndjson");

fn path(lambdas: usize) -> Value {
    json!({"x": [[1, 0], [0, 1], [1, 1]], "y": [1, 2, 0.5], "n_lambdas": lambdas})
}

/// A path that takes minutes, a few milliseconds to each lambda.
fn slow_path() -> Value {
    let mut request = path(5000);
    request["solver"] = json!("subgradient");
    request["max_iterations"] = json!(100_000);
    request
}

fn lines(reply: &Response) -> Vec<Value> {
    assert_eq!((reply.status, reply.header("content-type")), (200, NDJSON.1), "{}", reply.body);
    assert!(reply.body.ends_with('\n'));
    reply.body.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn stalled_headers_and_bodies_time_out() {
    let service = Service::start(&["--io-timeout-ms", "300"]);
    let silent = Client::sending(&service, "");
    let half_a_head = Client::sending(&service, "POST /fit HTTP/1.1\r\nhost:");
    Client::heading(&service, "/fit", "", 1000).assert_reply(408, "--io-timeout-ms");
    assert_eq!(silent.rest() + &half_a_head.rest(), "");
    service.await_metric("memory_reserved_bytes", 0);
}

#[test]
fn a_trickle_does_not_keep_a_body_alive() {
    let service = Service::start(&["--io-timeout-ms", "300"]);
    let client = Client::heading(&service, "/fit", "", 1_000_000);
    let mut writer = client.0.try_clone().unwrap();
    std::thread::spawn(move || {
        while writer.write_all(b" ").is_ok() {
            std::thread::sleep(Duration::from_millis(10));
        }
    });
    client.assert_reply(408, "too slowly");
    service.await_metric("memory_reserved_bytes", 0);
}

#[test]
fn a_client_that_does_not_read_its_reply_loses_it() {
    let service = Service::start(&["--io-timeout-ms", "500"]);
    let x = json!({"format": "coo", "shape": [2, 50_000], "data": [1], "row": [0], "col": [0]});
    let mut client = Client::posting(&service, "/path", "", &json!({"x": x, "y": [1, 2]}));
    client.read_until("HTTP/1.1 200 OK");
    service.await_log("read its reply too slowly");
    service.await_metric("memory_reserved_bytes", 0);
}

#[test]
fn past_the_cap_probes_are_answered_and_jobs_refused() {
    let service = Service::start(&["--max-connections", "1"]);
    let mut first = Client::sending(&service, "GET /healthz HTTP/1.1\r\n");
    assert_eq!(service.get("/readyz").status, 200);
    assert_problem(&service.post("/fit", SMALL), 503, "busy", "--max-connections");
    first.send("\r\n");
    first.assert_reply(200, "connection: close");
    eventually("a place", || (service.post("/fit", SMALL).status == 200).then_some(()));
}

#[test]
fn a_connection_outlives_a_refused_request_whose_body_was_read() {
    let service = Service::start(&[]);
    let request =
        |body: &str| format!("POST /fit HTTP/1.1\r\ncontent-length: {}\r\n\r\n{body}", body.len());
    let mut client = Client::sending(&service, &request("{"));
    client.read_until("HTTP/1.1 400 ");
    client.send(&request(SMALL));
    client.read_until("HTTP/1.1 200 ");
}

#[test]
fn a_stream_counts_up_and_ends_with_the_plain_result() {
    let service = Service::start(&[]);
    let body = path(30).to_string();
    let mut lines = lines(&service.send("POST", "/path", &[NDJSON], body.as_bytes()));
    let result = lines.pop().unwrap();
    assert_eq!(result["result"]["points"], service.post("/path", &body).json()["points"]);
    assert!(lines.is_sorted_by_key(|line| line["progress"]["done"].as_u64().unwrap()));
    assert_eq!(lines.last().unwrap(), &json!({"progress": {"done": 30, "total": 30}}));
}

#[test]
fn an_error_keeps_its_status_until_the_stream_has_begun() {
    let service = Service::start(&[]);
    let early = service.send("POST", "/path", &[NDJSON], br#"{"x": [[1]], "y": [1], "lamdas": 1}"#);
    assert_problem(&early, 422, "unknown_field", "lambdas");

    let service = Service::start(&["--drain-ms", "0"]);
    let mut client =
        Client::posting(&service, "/path", "accept: application/x-ndjson\r\n", &slow_path());
    client.read_until("\"total\":5000}");
    service.terminate();
    let rest = client.rest();
    assert!(rest.contains(r#"{"error":"#) && rest.contains(r#""code":"draining""#), "{rest}");
    assert!(rest.ends_with("}\n\r\n0\r\n\r\n"), "{rest}");
}

#[test]
fn leaving_a_stream_cancels_its_job() {
    let service = Service::start(&[]);
    let mut client =
        Client::posting(&service, "/path", "accept: application/x-ndjson\r\n", &slow_path());
    client.read_until("\"total\":5000}");
    drop(client);
    service.await_metric("jobs_running", 0);
    service.await_metric(r#"errors_total{code="cancelled"}"#, 1);
}

#[test]
fn a_plot_comes_when_it_is_asked_for() {
    let service = Service::start(&[]);
    let accept = [("accept", "image/svg+xml")];
    let reply = service.send("POST", "/path", &accept, path(5).to_string().as_bytes());
    assert!(reply.header("content-type").starts_with("image/svg+xml"));
    assert!(reply.body.contains("<svg"));
}
