//! The integration tests, in one binary so that they link once.
mod api;
mod cross_validation;
mod formats;
mod numerics;
mod oracle;
mod plot;
mod server;
mod service;
mod support;
