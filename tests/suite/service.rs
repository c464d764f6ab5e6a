//! The real binary, serving on a free loopback port.

use std::io::{BufRead, BufReader};
use std::net::SocketAddr;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde_json::Value;
use ureq::http::{HeaderMap, Request};

/// How long a test waits for something that should happen at once, before it calls it a hang.
pub const PATIENCE: Duration = Duration::from_secs(60);

/// Waits until `found` returns something.
pub fn eventually<T>(what: &str, mut found: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(value) = found() {
            return value;
        }
        assert!(start.elapsed() < PATIENCE, "waited in vain for {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// A running server, killed when dropped.
pub struct Service {
    pub address: SocketAddr,
    child: Child,
    log: Arc<Mutex<String>>,
}

pub struct Response {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: String,
}

impl Response {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap_or_else(|_| panic!("not JSON: {}", self.body))
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }
}

/// The binary, deaf to any `ENETD_` variables of whoever runs the tests.
pub fn command() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_enetd"));
    for (name, _) in std::env::vars().filter(|(name, _)| name.starts_with("ENETD_")) {
        command.env_remove(name);
    }
    command
}

impl Service {
    pub fn start(flags: &[&str]) -> Self {
        Self::spawn(command().args(flags))
    }

    pub fn spawn(command: &mut Command) -> Self {
        let command = command.args(["--listen", "127.0.0.1:0"]).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let mut lines = BufReader::new(child.stderr.take().unwrap()).lines().map_while(Result::ok);
        let first = lines.next().unwrap_or_default();
        let (_, rest) =
            first.split_once("http://").unwrap_or_else(|| panic!("no address: {first}"));
        let address = rest.split([' ', '"']).next().unwrap().parse().unwrap();
        let log = Arc::new(Mutex::new(first + "\n"));
        let writer = log.clone();
        std::thread::spawn(move || {
            lines.for_each(|line| *writer.lock().unwrap() += &(line + "\n"))
        });
        Self { address, child, log }
    }

    pub fn get(&self, path: &str) -> Response {
        self.send("GET", path, &[], b"")
    }

    pub fn post(&self, path: &str, body: impl AsRef<[u8]>) -> Response {
        self.send("POST", path, &[], body.as_ref())
    }

    pub fn send(
        &self,
        method: &str,
        path: &str,
        headers: &[(&str, &str)],
        body: &[u8],
    ) -> Response {
        let mut request =
            Request::builder().method(method).uri(format!("http://{}{path}", self.address));
        for &(name, value) in headers {
            request = request.header(name, value);
        }
        let config = ureq::Agent::config_builder().http_status_as_error(false).proxy(None);
        let agent = config.timeout_global(Some(PATIENCE)).build().new_agent();
        let (head, mut body) = agent.run(request.body(body).unwrap()).unwrap().into_parts();
        let body = body.with_config().limit(u64::MAX).read_to_string().unwrap();
        Response { status: head.status.as_u16(), headers: head.headers, body }
    }

    /// A series of `/metrics`, without its `enetd_` prefix. It is 0 until it appears.
    pub fn metric(&self, series: &str) -> f64 {
        let (page, prefix) = (self.get("/metrics").body, format!("enetd_{series} "));
        page.lines().find_map(|line| line.strip_prefix(&prefix)).map_or(0.0, |n| n.parse().unwrap())
    }

    pub fn await_metric(&self, series: &str, value: usize) {
        let what = format!("{series} to be {value}");
        eventually(&what, || (self.metric(series) == value as f64).then_some(()));
    }

    /// The whole log, once it holds `text`.
    pub fn await_log(&self, text: &str) -> String {
        eventually(text, || Some(self.log.lock().unwrap().clone()).filter(|log| log.contains(text)))
    }

    pub fn terminate(&self) {
        let kill = format!("kill -TERM {}", self.child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }

    pub fn await_exit(&mut self) -> ExitStatus {
        eventually("the server to exit", || self.child.try_wait().unwrap())
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}
