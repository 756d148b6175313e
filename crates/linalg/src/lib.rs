//! Least squares and factorisations. Matrices are slices of `f64`, row after row.
//!
//! ```
//! use wideberth_linalg::Cholesky;
//!
//! let factor = Cholesky::new(2, vec![4.0, 2.0, 2.0, 5.0]).expect("positive definite");
//! let mut x = [8.0, 12.0];
//! factor.solve(&mut x);
//! assert_eq!(x, [1.0, 2.0]);
//! ```

mod cholesky;
mod conjugate;
mod eigen;
mod least_squares;
mod orthonormal;
mod subset;
mod wide;

pub use cholesky::{Cholesky, weighted_squares};
pub use conjugate::conjugate_gradients;
pub use eigen::SymmetricEigen;
pub use least_squares::{Block, LeastSquares, Solution};
pub use subset::Subset;
pub use wide::{Part, Wide};
