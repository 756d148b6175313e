//! Vectors, the sample matrix, and the SIMD arithmetic on them.
//!
//! Estimators read their input through [`Samples`]: a [`MatrixView`] of numbers or a [`Slice`] of
//! anything else. Both are cheap to clone and to take rows from.
//!
//! ```
//! use wideberth_vectors::{IntoSamples, MatrixView, Samples};
//!
//! let rows = [[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]];
//! let x: MatrixView = (&rows).into_samples()?;
//! assert_eq!(x.select(&[2, 0]).row_to_vec(0), [5.0, 6.0]);
//! # Ok::<(), wideberth_vectors::Error>(())
//! ```

mod convert;
mod error;
pub mod exp;
mod float;
mod interop;
mod matrix;
pub mod packed;
pub mod pages;
pub mod products;
mod samples;
pub mod simd;
pub mod slices;
pub mod sparse;
pub mod tiles;
mod vector;

pub use convert::AsRow;
pub use error::Error;
pub use float::Float;
pub use matrix::{Csr, Dense, MAX_COLUMNS, Matrix, MatrixView, Row, Rows, SparseRow, power_of_two};
pub use samples::{IntoSample, IntoSamples, Samples, Selection, Slice};
pub use vector::{DenseVector, SparseVector, VectorView};
