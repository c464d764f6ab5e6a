//! The integration tests, in one binary so that they link once.
mod cross_validation;
mod numerics;
mod oracle;
mod plot;
mod service;
mod support;
