//! The command line.

use std::net::{SocketAddr, ToSocketAddrs};
use std::num::{NonZeroU32, NonZeroU64, NonZeroUsize};
use std::str::FromStr;
use std::time::Duration;

use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};
use tracing::level_filters::LevelFilter;

/// An HTTP service that fits exact, certified elastic net models.
// Not `Debug`, so that the key cannot reach a log.
#[derive(Clone, clap::Parser)]
#[command(name = "enetd", version)]
pub struct Config {
    /// The address to serve on. Port 0 takes a free port, which is logged.
    #[arg(long, env = "ENETD_LISTEN", value_name = "ADDRESS", value_parser = address)]
    #[arg(default_value = "127.0.0.1:8080")]
    pub listen: SocketAddr,

    /// How many cores jobs may keep busy. The default is all that are available.
    #[arg(long, env = "ENETD_WORKERS", value_name = "N", default_value_t = available_cores())]
    #[arg(value_parser = positive::<NonZeroUsize>)]
    pub workers: NonZeroUsize,

    /// How many jobs may wait their turn before more are refused.
    #[arg(long, env = "ENETD_QUEUE", value_name = "N", default_value_t = 256)]
    pub queue: usize,

    /// The largest body, both as sent and decompressed.
    #[arg(long, env = "ENETD_MAX_BODY_BYTES", value_name = "BYTES", default_value = "536870912")]
    #[arg(value_parser = positive::<NonZeroUsize>)]
    pub max_body_bytes: NonZeroUsize,

    /// The memory that all jobs share. The default is half of the container's or the host's.
    #[arg(long, env = "ENETD_MAX_MEMORY_BYTES", value_name = "BYTES")]
    #[arg(value_parser = positive::<NonZeroUsize>, default_value_t = half_the_memory())]
    pub max_memory_bytes: NonZeroUsize,

    /// How many connections may be open before jobs on new ones are refused.
    #[arg(long, env = "ENETD_MAX_CONNECTIONS", value_name = "N", default_value = "960")]
    #[arg(value_parser = positive::<NonZeroU32>)]
    pub max_connections: NonZeroU32,

    /// The deadline of a job, covering its upload, wait and solve.
    #[arg(long = "timeout-ms", env = "ENETD_TIMEOUT_MS", value_name = "MS")]
    #[arg(value_parser = positive_milliseconds, default_value = "300000")]
    pub timeout: Duration,

    /// How long a client may stall over its headers, its body or a reply, or stay idle.
    #[arg(long = "io-timeout-ms", env = "ENETD_IO_TIMEOUT_MS", value_name = "MS")]
    #[arg(value_parser = positive_milliseconds, default_value = "10000")]
    pub io_timeout: Duration,

    /// How long jobs may go on after SIGTERM.
    #[arg(long = "drain-ms", env = "ENETD_DRAIN_MS", value_name = "MS")]
    #[arg(value_parser = milliseconds, default_value = "25000")]
    pub drain: Duration,

    /// Makes the POST routes demand `Authorization: Bearer KEY`.
    #[arg(long, env = "ENETD_API_KEY", value_name = "KEY", hide_env_values = true)]
    #[arg(value_parser = key)]
    pub api_key: Option<String>,

    /// The form of the log, which goes to standard error.
    #[arg(long, env = "ENETD_LOG_FORMAT", value_name = "FORMAT", default_value = "text")]
    pub log_format: LogFormat,

    /// The least level to log.
    #[arg(long, env = "ENETD_LOG_LEVEL", value_name = "LEVEL", default_value = "info")]
    pub log_level: LogLevel,

    /// Asks the server at --listen whether it is ready, and exits with 0 or 1.
    #[arg(long)]
    pub health_check: bool,
}

/// The form of the log.
#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub enum LogFormat {
    /// Lines for people.
    Text,
    /// One JSON object a line.
    Json,
}

/// The least level to log.
#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub enum LogLevel {
    /// Probes too.
    Debug,
    /// A line for each request.
    Info,
    /// Trouble with sockets and the log.
    Warn,
    /// Bugs.
    Error,
    /// Nothing.
    Off,
}

impl From<LogLevel> for LevelFilter {
    fn from(level: LogLevel) -> Self {
        match level {
            LogLevel::Debug => Self::DEBUG,
            LogLevel::Info => Self::INFO,
            LogLevel::Warn => Self::WARN,
            LogLevel::Error => Self::ERROR,
            LogLevel::Off => Self::OFF,
        }
    }
}

fn address(text: &str) -> Result<SocketAddr, &'static str> {
    let first = text.to_socket_addrs().ok().and_then(|all| all.min_by_key(SocketAddr::is_ipv6));
    first.ok_or("give a known host and a port, such as 127.0.0.1:8080 or 0.0.0.0:8080")
}

/// An empty key is most likely a secret that failed to load, and must not open the server.
fn key(text: &str) -> Result<String, &'static str> {
    Some(text.trim().to_owned()).filter(|key| !key.is_empty()).ok_or("the key is empty")
}

fn positive<T: FromStr>(text: &str) -> Result<T, &'static str> {
    text.parse().map_err(|_| "give a whole number above 0, with no unit")
}

fn milliseconds(text: &str) -> Result<Duration, &'static str> {
    text.parse().map(Duration::from_millis).map_err(|_| "give a whole number, with no unit")
}

fn positive_milliseconds(text: &str) -> Result<Duration, &'static str> {
    positive(text).map(NonZeroU64::get).map(Duration::from_millis)
}

fn available_cores() -> NonZeroUsize {
    std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN)
}

fn half_the_memory() -> NonZeroUsize {
    const IF_UNKNOWN: NonZeroUsize = NonZeroUsize::new(1 << 30).unwrap();
    let half = memory_allowed().and_then(|bytes| usize::try_from(bytes / 2).ok());
    half.and_then(NonZeroUsize::new).unwrap_or(IF_UNKNOWN)
}

fn memory_allowed() -> Option<u64> {
    let mut system = System::new().ok()?;
    system.refresh_memory();
    // A container's limit is on the root of its cgroup tree, and a systemd unit's on a branch.
    let own_group = sysinfo::get_current_pid().ok().and_then(|pid| {
        let only = ProcessesToUpdate::Some(&[pid]);
        system.refresh_processes_specifics(only, false, ProcessRefreshKind::nothing());
        system.process(pid)?.cgroup_limits()
    });
    let limits = own_group.into_iter().chain(system.cgroup_limits());
    Some(limits.map(|limits| limits.total_memory).fold(system.total_memory(), u64::min))
}
