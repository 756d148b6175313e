//! Exact k-nearest and radius search.
//!
//! A [`Distance`] indexes the rows of a matrix, and any closure indexes a slice of any type.
//!
//! ```
//! use wideberth_neighbors::{Dissimilarity, Distance, Search};
//!
//! let index = Distance::Euclidean.index(&[[0.0, 0.0], [3.0, 4.0], [9.0, 9.0]])?;
//! let found = index.nearest(&[[3.0, 3.0]], 2)?;
//! assert_eq!((found[0][0].row, found[0][0].distance), (1, 1.0));
//!
//! let by_length = |a: &&str, b: &&str| a.len().abs_diff(b.len()) as f64;
//! assert_eq!(by_length.index(&["a", "four", "three"])?.within(&["seven"], 1.0)?[0].len(), 2);
//! # Ok::<(), wideberth_estimator::Error>(())
//! ```
//!
//! A matrix is searched through a [`KdTree`] where that prunes well, and otherwise in blocks, which
//! a [`Screen`] sifts in single precision. Either way, the distances that decide are taken in double
//! precision from differences, so every route gives the same bits. **Of points at the same
//! distance, the one in the lower row is the nearer.**
//!
//! An algorithm that needs more than lists of neighbours runs a [`Sink`] of its own over [`Pairs`].

mod closure;
mod distance;
mod matrix;
mod norm;
mod pairs;
mod screen;
mod search;
mod sink;
pub mod tree;

pub use closure::ClosureIndex;
pub use distance::{Distance, magnitude, spread_below};
pub use matrix::MatrixIndex;
pub use norm::Norm;
pub use pairs::{Pairs, Plan};
pub use screen::Screen;
pub use search::{Dissimilarity, Index, Search};
pub use sink::{Nearest, Neighbor, Sink, Wanted};
pub use tree::KdTree;
pub use wideberth_estimator::Detached;
