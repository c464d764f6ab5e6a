//! The portable model, and the only prediction code.
