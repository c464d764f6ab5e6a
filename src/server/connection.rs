//! Sockets: accepting them, timing out their readers, and closing them without a reset.

use std::io::{self, IoSlice};
use std::net::SocketAddr;
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::task::{Context, Poll, ready};
use std::time::Duration;

use axum::Router;
use axum::http::header::CONNECTION;
use axum::http::{HeaderValue, Request};
use hyper::server::conn::http1;
use hyper::service::{Service as _, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, ReadBuf};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, watch};
use tokio::time::{Instant, Sleep, sleep, sleep_until, timeout_at};

use super::pace::Pace;
use super::{Config, FAREWELL, Service, exchange, routes};

/// A connection's read buffer, which is outside the memory budget. It also bounds the headers.
const BUFFER_BYTES: usize = 128 << 10;

const BACKLOG: u32 = 4096;

/// How many times `--io-timeout-ms` a refused body is read for.
const LINGER_WINDOWS: u32 = 6;

/// Connections allowed past the cap, for one request each, so that probes still get an answer and
/// jobs a 503. They are given little time, to keep them turning over.
const SPARE_PLACES: usize = 32;
const SPARE_PATIENCE: Duration = Duration::from_secs(1);

pub fn listen(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind(address)?;
    socket.listen(BACKLOG)
}

/// Marks a request that came on a connection past `--max-connections`.
#[derive(Clone, Copy)]
pub struct PastTheCap;

/// A connection's right to be open.
struct Place {
    permit: OwnedSemaphorePermit,
    spare: bool,
}

/// Serves connections until `closing` turns true. Each keeps a copy of it while it is open.
pub async fn accept(
    listener: TcpListener,
    service: Arc<Service>,
    mut closing: watch::Receiver<bool>,
) {
    let router = routes::router(service.clone());
    let places = Arc::new(Semaphore::new(service.config.max_connections.get() as usize));
    let spares = Arc::new(Semaphore::new(SPARE_PLACES));
    loop {
        let next = async {
            let (stream, _) = listener.accept().await?;
            let (permit, spare) = tokio::select! {
                biased;
                permit = places.clone().acquire_owned() => (permit, false),
                permit = spares.clone().acquire_owned() => (permit, true),
            };
            io::Result::Ok((stream, Place { permit: permit.map_err(io::Error::other)?, spare }))
        };
        let accepted = tokio::select! {
            accepted = next => accepted,
            _ = closing.changed() => return,
        };
        match accepted {
            Ok((stream, place)) => {
                tokio::spawn(serve(
                    stream,
                    place,
                    service.clone(),
                    router.clone(),
                    closing.clone(),
                ));
            }
            Err(error) => {
                // Most likely out of file descriptors, which only waiting cures.
                tracing::warn!(%error, "cannot accept a connection");
                sleep(Duration::from_millis(50)).await;
            }
        }
    }
}

async fn serve(
    mut stream: TcpStream,
    place: Place,
    service: Arc<Service>,
    router: Router,
    mut closing: watch::Receiver<bool>,
) {
    let config = &service.config;
    let patience = if place.spare { SPARE_PATIENCE } else { config.io_timeout };
    stream.set_nodelay(true).ok();
    service.metrics.connections.inc();
    let router = TowerToHyperService::new(router);
    let body_unread = AtomicBool::new(false);
    let answer = service_fn(|mut request: Request<_>| {
        if place.spare {
            request.extensions_mut().insert(PastTheCap);
        }
        async {
            let (mut response, unread) =
                exchange::observe(&service, request, |request| router.call(request)).await;
            body_unread.store(unread, Relaxed);
            // At the cap, connections take turns, or newcomers would always be refused.
            let crowded = place.spare || place.permit.semaphore().available_permits() == 0;
            if unread || crowded || service.runner.is_draining() {
                response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
            }
            io::Result::Ok(response)
        }
    });
    let outcome = {
        let socket = Socket { stream: &mut stream, config, blocked: None };
        let mut connection = pin!(
            http1::Builder::new()
                .timer(TokioTimer::new())
                .header_read_timeout(patience)
                .max_buf_size(BUFFER_BYTES)
                .serve_connection(TokioIo::new(socket), answer)
        );
        tokio::select! {
            biased;
            outcome = &mut connection => outcome,
            _ = closing.changed() => {
                connection.as_mut().graceful_shutdown();
                connection.await
            }
        }
    };
    if body_unread.into_inner() || outcome.is_err_and(|error| error.is_parse()) {
        let cut_short = async {
            closing.wait_for(|&closing| closing).await.ok();
            sleep(FAREWELL / 2).await;
        };
        tokio::select! {
            () = linger(&mut stream, patience) => {}
            () = cut_short => {}
        }
    }
    service.metrics.connections.dec();
}

/// Discards what the client is still sending. Closing a socket with unread bytes resets it, and
/// most clients would then report the reset in place of the reply.
async fn linger(stream: &mut TcpStream, window: Duration) {
    stream.shutdown().await.ok();
    let end = Instant::now() + window * LINGER_WINDOWS;
    let mut pace = Pace::new(window, 0);
    let mut scrap = Vec::with_capacity(BUFFER_BYTES / 2);
    while let Ok(Ok(bytes @ 1..)) = timeout_at(pace.due(), stream.read_buf(&mut scrap)).await
        && Instant::now() < end
    {
        scrap.clear();
        pace.advance(bytes);
    }
}

/// A stream whose writes fail when the client reads too slowly, since a reply holds memory.
struct Socket<'a> {
    stream: &'a mut TcpStream,
    config: &'a Config,
    blocked: Option<Blocked>,
}

/// A reply that did not fit in the kernel's buffer.
struct Blocked {
    pace: Pace,
    end: Instant,
    alarm: Pin<Box<Sleep>>,
}

impl AsyncWrite for Socket<'_> {
    fn poll_write_vectored(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffers: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        let Self { stream, config, blocked } = self.get_mut();
        if let Poll::Ready(written) = Pin::new(stream).poll_write_vectored(context, buffers)? {
            blocked.iter_mut().for_each(|blocked| blocked.pace.advance(written));
            return Poll::Ready(Ok(written));
        }
        let Blocked { pace, end, alarm } = blocked.get_or_insert_with(|| {
            let end = Instant::now() + config.timeout.max(config.io_timeout);
            Blocked {
                pace: Pace::new(config.io_timeout, 0),
                end,
                alarm: Box::pin(sleep_until(end)),
            }
        });
        alarm.as_mut().reset(pace.due().min(*end));
        ready!(alarm.as_mut().poll(context));
        tracing::warn!("dropped a client that read its reply too slowly");
        Poll::Ready(Err(io::ErrorKind::TimedOut.into()))
    }

    fn poll_write(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(context, &[IoSlice::new(buffer)])
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    /// Hyper flushes only once it has written all that it holds.
    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.blocked = None;
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}

impl AsyncRead for Socket<'_> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_read(context, buffer)
    }
}
