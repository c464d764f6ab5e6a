//! The routes, from a request's bytes to its reply's.

mod openapi;
