//! The HTTP service: the only module that knows axum and tokio.
