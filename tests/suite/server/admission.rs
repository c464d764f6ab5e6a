//! Limits, the queue, deadlines and cancellation.

use super::*;

#[test]
fn a_body_past_a_limit_gets_its_413_although_the_client_goes_on_sending() {
    let body = vec![b' '; 24 << 20];
    for flag in ["--max-body-bytes", "--max-memory-bytes"] {
        let service = Service::start(&[flag, "4000000"]);
        let reply = service.post("/fit", &body);
        assert_problem(&reply, 413, "too_large", flag);
        assert!(reply.body.contains("4000000"));
        assert_eq!(reply.header("connection"), "close");
        assert_serves(&service);
    }
}

#[test]
fn a_client_that_asks_first_is_refused_before_it_sends() {
    let service = Service::start(&[]);
    let expect = "expect: 100-continue\r\n";
    Client::heading(&service, "/fit", expect, usize::MAX / 2).assert_reply(413, "--max-body-bytes");
    let mut client = Client::heading(&service, "/fit", expect, SMALL.len());
    assert_eq!(client.read_until("\r\n\r\n"), "HTTP/1.1 100 Continue\r\n\r\n");
    client.send(SMALL);
    client.assert_reply(200, "0.19061");
}

#[test]
fn a_body_of_undeclared_length_is_read_up_to_the_limit() {
    let service = Service::start(&["--max-body-bytes", "10000"]);
    let head = "POST /fit HTTP/1.1\r\nconnection: close\r\ntransfer-encoding: chunked\r\n\r\n";
    for (padding, status, words) in [(99, 200, "0.19061"), (100, 413, "--max-body-bytes")] {
        let mut client = Client::sending(&service, head);
        client.send(&format!("64\r\n{:100}\r\n", "").repeat(padding));
        client.send(&format!("64\r\n{SMALL:100}\r\n0\r\n\r\n"));
        client.assert_reply(status, words);
    }
    Client::sending(&service, &format!("{head}zz\r\n")).assert_reply(400, "chunked");
    service.await_metric("memory_reserved_bytes", 0);
}

#[test]
fn a_large_body_shows_nothing_of_the_one_before_it() {
    let service = Service::start(&[]);
    let padding = " ".repeat(32 << 20);
    assert_eq!(service.post("/fit", padding.clone() + SMALL + "junk").status, 400);
    assert_eq!(service.post("/fit", SMALL.to_owned() + &padding).status, 200);
}

#[test]
fn a_small_body_whose_job_can_never_fit_gets_a_413() {
    let service = Service::start(&["--max-memory-bytes", "4000000"]);
    let x = json!({"format": "coo", "shape": [2, 900_000], "data": [1], "row": [0], "col": [0]});
    let reply = service.post("/path", json!({"x": x, "y": [1, 2]}).to_string());
    assert_problem(&reply, 413, "too_large", "--max-memory-bytes");
    service.await_metric("memory_reserved_bytes", 0);
}

#[test]
fn a_body_with_no_room_now_waits_or_gets_a_503() {
    let service = Service::start(&["--max-memory-bytes", "40000000", "--queue", "1"]);
    let holder = Client::heading(&service, "/fit", "", 30_000_000);
    service.await_metric("memory_reserved_bytes", 30_000_000);
    assert_serves(&service);
    let body = SMALL.to_owned() + &" ".repeat(12_000_000);
    std::thread::scope(|scope| {
        let waiting = scope.spawn(|| service.post("/fit", &body));
        service.await_metric("jobs_queued", 1);
        Client::heading(&service, "/fit", "", body.len()).assert_reply(503, "retry-after: 1");
        drop(holder);
        assert_eq!(waiting.join().unwrap().status, 200);
    });
    assert_eq!(service.metric(r#"refusals_total{reason="memory"}"#), 1.0);
}

#[test]
fn long_jobs_fill_the_queue_without_shutting_short_ones_out() {
    let service = Service::start(&["--workers", "1", "--queue", "1"]);
    let running = Client::posting(&service, "/fit", "", &endless());
    service.await_metric("jobs_running", 1);
    let queued = Client::posting(&service, "/fit", "", &endless());
    service.await_metric("restarts_total", 3);
    service.await_metric("jobs_queued", 1);

    let refused = service.post("/fit", endless().to_string());
    assert_problem(&refused, 503, "busy", "--queue");
    assert_eq!(refused.header("retry-after"), "1");
    assert_serves(&service);

    drop(queued);
    service.await_metric("jobs_queued", 0);
    drop(running);
    service.await_metric("jobs_running", 0);
    service.await_metric("memory_reserved_bytes", 0);
    service.await_metric(r#"requests_total{route="/fit",status="499"}"#, 2);
}

#[test]
fn a_request_can_shorten_the_deadline_but_not_extend_it() {
    let service = Service::start(&["--timeout-ms", "400"]);
    for (asked, words) in [(20, "20 ms"), (600_000, "400 ms")] {
        let mut request = endless();
        request["timeout_ms"] = json!(asked);
        assert_problem(&service.post("/fit", request.to_string()), 504, "deadline", words);
        service.await_metric("jobs_running", 0);
    }
}

#[test]
fn a_deadline_in_the_query_holds_before_the_body_is_decoded() {
    let service = Service::start(&[]);
    Client::heading(&service, "/fit?timeout_ms=30", "", 1000).assert_reply(504, "30 ms");
}

#[test]
fn a_body_that_would_leave_its_job_no_room_gets_a_413() {
    let service = Service::start(&["--max-memory-bytes", "4000000"]);
    Client::heading(&service, "/fit", "", 3_990_000).assert_reply(413, "--max-memory-bytes");
}
