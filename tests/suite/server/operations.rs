//! Routing, the key, logs, metrics and shutdown.

use super::*;
use crate::service::{command, eventually};

fn health_check(service: &Service) -> Option<i32> {
    let listen = format!("0.0.0.0:{}", service.address.port());
    command().args(["--health-check", "--listen", &listen]).output().unwrap().status.code()
}

#[test]
fn unknown_routes_and_methods_are_problems() {
    let service = Service::start(&[]);
    assert_problem(&service.post("/train", SMALL), 404, "not_found", "/fit");
    assert_problem(&service.post("/healthz", ""), 405, "method_not_allowed", "GET");
    let reply = service.get("/cv");
    assert_problem(&reply, 405, "method_not_allowed", "POST");
    assert_eq!(reply.header("allow"), "POST");
}

#[test]
fn the_spec_is_served() {
    assert_eq!(Service::start(&[]).get("/openapi.yaml").body, enetd::wire::openapi_yaml());
}

#[test]
fn the_key_guards_every_job_and_is_never_shown() {
    let keyed = || {
        let mut command = command();
        command.env("ENETD_API_KEY", "open-sesame");
        command
    };
    let service = Service::spawn(keyed().args(["--log-level", "debug"]));
    for route in enetd::wire::Route::ALL {
        let reply = service.post(route.path(), SMALL);
        assert_problem(&reply, 401, "unauthorized", "Authorization: Bearer");
        assert_eq!(reply.header("www-authenticate"), "Bearer");
    }
    for (credentials, status) in [
        ("Bearer open-sesame", 200),
        ("bearer open-sesame", 200),
        ("Bearer open-sesam", 401),
        ("Bearer open-sesame2", 401),
        ("Bearer", 401),
        ("Digest open-sesame", 401),
    ] {
        let headers = [("authorization", credentials)];
        assert_eq!(service.send("POST", "/fit", &headers, SMALL.as_bytes()).status, status);
    }
    assert_eq!(service.get("/readyz").status, 200);
    assert!(!service.await_log("/readyz").contains("sesam"));
    let help = String::from_utf8(keyed().arg("--help").output().unwrap().stdout).unwrap();
    assert!(help.contains("ENETD_API_KEY") && !help.contains("sesam"));
}

#[test]
fn a_bad_setting_stops_the_start() {
    let service = Service::start(&[]);
    for (variable, value, words) in [
        ("ENETD_API_KEY", "", "--api-key"),
        ("ENETD_API_KEY", " \n", "--api-key"),
        ("ENETD_WORKERS", "0", "--workers"),
        ("ENETD_TIMEOUT_MS", "5s", "--timeout-ms"),
        ("ENETD_MAX_MEMORY_BYTES", "2GiB", "no unit"),
        ("ENETD_LOG_LEVEL", "", "--log-level"),
        ("ENETD_QUEUE", "1", "cannot listen on"),
    ] {
        let listen = ["--listen", &service.address.to_string()];
        let output = command().env(variable, value).args(listen).output().unwrap();
        let message = String::from_utf8(output.stderr).unwrap();
        assert!(!output.status.success() && message.contains(words), "{message}");
    }
}

#[test]
fn the_default_address_is_loopback() {
    let help = String::from_utf8(command().arg("--help").output().unwrap().stdout).unwrap();
    assert!(help.contains("[default: 127.0.0.1:8080]"));
}

#[test]
fn the_log_carries_the_callers_ids_and_none_of_its_data() {
    let service = Service::start(&["--log-format", "json"]);
    let parent = "00-0123456789abcdef0123456789abcdef-0123456789abcdef-01";
    let headers =
        [("x-request-id", "order-\"7\""), ("traceparent", parent), ("content-type", "text/csv")];
    let reply = service.send("POST", "/path?target=secret", &headers, b"secrets,b\n1,2\n");
    assert_eq!((reply.status, reply.header("x-request-id")), (422, "order-\"7\""));
    let odd = [("x-request-id", "a secret"), ("traceparent", "secret")];
    let other = service.send("GET", "/secret", &odd, b"");
    assert_eq!(other.header("x-request-id").len(), 16);

    let log = service.await_log(other.header("x-request-id"));
    assert!(!log.contains("secret"), "{log}");
    let lines: Vec<Value> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let line = lines.iter().find(|line| line["route"] == "/path").unwrap();
    assert_eq!((&line["status"], &line["error"]), (&json!(422), &reply.json()["code"]));
    assert_eq!(line["span"]["request_id"], "order-\"7\"");
    assert_eq!(line["span"]["traceparent"], parent);
}

#[test]
fn metrics_count_requests_under_bounded_labels() {
    let service = Service::start(&["--max-memory-bytes", "123456789"]);
    assert_serves(&service);
    let solver = service.post("/fit", SMALL).json()["diagnostics"]["solver"].clone();
    service.get("/minted-1");
    service.get("/minted-2");
    for (series, value) in [
        (r#"requests_total{route="/fit",status="200"}"#, 2.0),
        (r#"requests_total{route="other",status="404"}"#, 2.0),
        (r#"request_duration_seconds_count{route="/fit"}"#, 2.0),
        (r#"errors_total{code="not_found"}"#, 2.0),
        (&format!("solves_total{{solver={solver}}}"), 2.0),
        ("queue_wait_seconds_count", 2.0),
        ("memory_limit_bytes", 123456789.0),
    ] {
        assert_eq!(service.metric(series), value, "{series}");
    }
    assert!(!service.get("/metrics").body.contains("minted"));
}

#[test]
fn sigterm_fails_readiness_lets_open_jobs_finish_and_exits_with_0() {
    let mut service = Service::start(&["--drain-ms", "600000", "--io-timeout-ms", "600000"]);
    assert_eq!(health_check(&service), Some(0));
    let _idle = Client::sending(&service, "");
    let mut refused = Client::heading(&service, "/fit", "", usize::MAX / 2);
    refused.read_until("HTTP/1.1 413 ");
    let mut open = Client::heading(&service, "/fit", "", SMALL.len());
    service.await_metric("memory_reserved_bytes", SMALL.len());

    service.terminate();
    eventually("/readyz to fail", || (service.get("/readyz").status == 503).then_some(()));
    assert_eq!(health_check(&service), Some(1));
    assert_eq!(service.get("/healthz").status, 200);
    let refused = service.post("/fit", SMALL);
    assert_problem(&refused, 503, "draining", "shutting down");
    assert_eq!(refused.header("retry-after"), "1");

    open.send(SMALL);
    open.assert_reply(200, "0.19061");
    assert_eq!(service.await_exit().code(), Some(0));
    service.await_log("all_replies_sent=true");
}

#[test]
fn the_drain_ends_at_its_bound_or_at_a_second_signal() {
    for (drain, twice) in [("100", false), ("600000", true)] {
        let mut service = Service::start(&["--drain-ms", drain]);
        let client = Client::posting(&service, "/fit", "", &endless());
        service.await_metric("jobs_running", 1);
        service.terminate();
        if twice {
            service.await_log("draining");
            service.terminate();
        }
        client.assert_reply(503, "draining");
        assert_eq!(service.await_exit().code(), Some(0));
    }
}
