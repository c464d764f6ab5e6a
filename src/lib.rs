//! Exact, certified elastic net models, as a library and as an HTTP service.
//!
//! [`fit::path`] fits a model at each of some lambdas, and [`fit::cv::cross_validate`] chooses
//! between them. A [`spec::Spec`] says what to minimise. [`wire::respond`] answers the service's
//! requests without a socket, and [`server::run`] serves them.
//!
//! ```
//! use enetd::Budget;
//! use enetd::data::{Dataset, Matrix};
//! use enetd::fit::{self, Source};
//! use enetd::spec::{Grid, LossScale, RidgeScale, Spec};
//!
//! let x = ndarray::array![[1.0, 0.0], [0.0, 1.0], [1.0, 1.0]];
//! let data = Dataset::new(Matrix::from(x.view()), vec![1.0, 2.0, 0.5]);
//! // The lasso ‖Xw − y‖² + λ‖w‖₁.
//! let spec = Spec {
//!     l1_ratio: 1.0,
//!     loss_scale: LossScale::Sum,
//!     ridge_scale: RidgeScale::Whole,
//!     intercept: false,
//!     standardize: false,
//!     ..Spec::default()
//! };
//! let grid = Grid::Given(vec![1.5]);
//! let path = fit::path(Source::Rows(&data), &spec, &grid, &Budget::unlimited(), &|_, _| ())?;
//!
//! let fit = &path.fits[0];
//! assert!(fit.diagnostics.converged);
//! let [(feature, weight)] = fit.weights[..] else { panic!("one weight is nonzero") };
//! assert!(feature == 1 && (weight - 0.875).abs() < 1e-12);
//! # Ok::<(), enetd::Error>(())
//! ```

pub mod budget;
pub mod data;
pub mod error;
pub mod family;
pub mod fit;
pub mod model;
mod penalty;
mod problem;
pub mod server;
mod solver;
pub mod spec;
pub mod wire;

pub use budget::Budget;
pub use error::{Code, Error, Result};
