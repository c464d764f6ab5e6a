//! The least speed that a client must keep up. A timeout between packets would let a trickle hold
//! memory for ever.

use std::time::Duration;

use tokio::time::Instant;

/// The bytes that must move in each `--io-timeout-ms`.
const LEAST_QUOTA: usize = 256 << 10;

pub struct Pace {
    window: Duration,
    quota: usize,
    moved: usize,
    due: Instant,
}

impl Pace {
    /// A pace of `quota` bytes in each `window`, or the least pace if that is faster.
    pub fn new(window: Duration, quota: usize) -> Self {
        Self { window, quota: quota.max(LEAST_QUOTA), moved: 0, due: Instant::now() + window }
    }

    pub fn advance(&mut self, bytes: usize) {
        self.moved += bytes;
        if self.moved >= self.quota {
            *self = Self::new(self.window, self.quota);
        }
    }

    /// When the client will have fallen behind, unless more bytes move.
    pub fn due(&self) -> Instant {
        self.due
    }

    pub fn quota(&self) -> usize {
        self.quota
    }
}
