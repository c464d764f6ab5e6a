//! The service as its callers and operators see it, through the real binary.

mod admission;
mod connections;
mod operations;

use std::io::{Read, Write};
use std::net::TcpStream;

use serde_json::{Value, json};

use crate::service::{PATIENCE, Response, Service};

const SMALL: &str = r#"{"x": [[1,0],[0,1],[1,1]], "y": [1,2,0.5], "lambda": 0.1, "alpha": 1}"#;

/// A fit that runs until it is stopped.
fn endless() -> Value {
    let mut request: Value = serde_json::from_str(SMALL).unwrap();
    request["solver"] = json!("subgradient");
    request["max_iterations"] = json!(1_000_000_000_000_u64);
    request
}

fn assert_serves(service: &Service) {
    let reply = service.post("/fit", SMALL);
    assert_eq!(reply.status, 200, "{}", reply.body);
    assert!((reply.json()["weights"][0].as_f64().unwrap() - 0.190616).abs() < 1e-6);
}

#[track_caller]
fn assert_problem(reply: &Response, status: u16, code: &str, words: &str) {
    assert_eq!(reply.status, status, "{}", reply.body);
    assert_eq!(reply.header("content-type"), "application/problem+json");
    assert_eq!(reply.json()["code"], code);
    assert!(reply.json()["detail"].as_str().unwrap().contains(words), "{}", reply.body);
}

/// A client that sends and reads only when told to.
struct Client(TcpStream);

impl Client {
    fn sending(service: &Service, text: &str) -> Self {
        let stream = TcpStream::connect(service.address).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        let mut client = Self(stream);
        client.send(text);
        client
    }

    /// Sends a request's head. Each of `headers` ends in CRLF.
    fn heading(service: &Service, path: &str, headers: &str, length: usize) -> Self {
        let fixed = format!("host: test\r\nconnection: close\r\ncontent-length: {length}");
        Self::sending(service, &format!("POST {path} HTTP/1.1\r\n{headers}{fixed}\r\n\r\n"))
    }

    fn posting(service: &Service, path: &str, headers: &str, body: &Value) -> Self {
        let body = body.to_string();
        let mut client = Self::heading(service, path, headers, body.len());
        client.send(&body);
        client
    }

    fn send(&mut self, text: &str) {
        self.0.write_all(text.as_bytes()).unwrap();
    }

    fn read_until(&mut self, end: &str) -> String {
        let mut text = Vec::new();
        while !text.ends_with(end.as_bytes()) {
            let mut byte = [0];
            self.0.read_exact(&mut byte).unwrap();
            text.push(byte[0]);
        }
        String::from_utf8(text).unwrap()
    }

    /// Everything until the server closes the connection.
    fn rest(mut self) -> String {
        let mut text = String::new();
        self.0.read_to_string(&mut text).unwrap();
        text
    }

    #[track_caller]
    fn assert_reply(self, status: u16, words: &str) {
        let reply = self.rest();
        assert!(reply.starts_with(&format!("HTTP/1.1 {status} ")), "{reply}");
        assert!(reply.contains(words), "{reply}");
    }
}
