//! The routes and kinds of data that an option applies to, as bits.

use crate::wire::Route;

/// A set of routes and of kinds of data. One with no kind of data applies to every kind.
pub type Scope = u16;

pub const FIT: Scope = 1;
pub const PATH: Scope = 1 << 1;
pub const CV: Scope = 1 << 2;
pub const PREDICT: Scope = 1 << 3;
pub const BATCH: Scope = 1 << 4;
pub const MOMENTS: Scope = 1 << 5;
pub const GRIDS: Scope = PATH | CV;
pub const SOLVES: Scope = FIT | GRIDS;

pub const MATRIX: Scope = 1 << 6;
pub const TABLE: Scope = 1 << 7;
/// The replies of `/moments`.
pub const SUMS: Scope = 1 << 8;
pub const ROWS: Scope = MATRIX | TABLE;

/// The bit of a route.
pub fn of(route: Route) -> Scope {
    match route {
        Route::Fit => FIT,
        Route::Path => PATH,
        Route::Cv => CV,
        Route::Predict => PREDICT,
        Route::Batch => BATCH,
        Route::Moments => MOMENTS,
    }
}

/// Whether an option with this `scope` applies to any of the kinds of `data`.
pub fn takes(scope: Scope, data: Scope) -> bool {
    scope & (ROWS | SUMS) == 0 || scope & data != 0
}
