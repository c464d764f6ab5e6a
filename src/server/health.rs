//! A readiness probe for images that have no HTTP client.

use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, TcpStream};
use std::time::Duration;

const PATIENCE: Duration = Duration::from_secs(2);

/// Succeeds if the server that listens on `address` answers `/readyz` with 200.
pub fn probe(mut address: SocketAddr) -> io::Result<()> {
    if address.ip().is_unspecified() {
        address.set_ip(match address {
            SocketAddr::V4(_) => Ipv4Addr::LOCALHOST.into(),
            SocketAddr::V6(_) => Ipv6Addr::LOCALHOST.into(),
        });
    }
    let mut stream = TcpStream::connect_timeout(&address, PATIENCE)?;
    stream.set_read_timeout(Some(PATIENCE))?;
    stream.write_all(b"GET /readyz HTTP/1.1\r\nhost: localhost\r\nconnection: close\r\n\r\n")?;
    let mut reply = Vec::new();
    stream.take(4096).read_to_end(&mut reply).map_err(|error| {
        io::Error::other(format!("{address} gave no answer within {PATIENCE:?}: {error}"))
    })?;
    let ready = reply.starts_with(b"HTTP/1.1 200 ");
    ready.then_some(()).ok_or_else(|| io::Error::other(format!("{address} is not ready")))
}
