//! Blocks of dot products or squared distances between two sets of rows.
//!
//! A [`Layout`] sorts a matrix's columns by how often they are non-zero, and [`Prepared`] holds rows
//! in that form. One side of a block is packed into a [`Sheet`]; the rows of the other side, the
//! queries, stream past it. Each kind of column is handled in the way that suits it:
//!
//! | Columns | In a sheet | A query contributes |
//! |---|---|---|
//! | dense | transposed panels, four vectors wide | every value, several queries at a time |
//! | listed | the same panels | its non-zeros |
//! | binary | the same panels, as bits | its bits, which are counted |
//! | rare | an inverted index | its non-zeros |
//!
//! A [`Curve`] maps each result before it leaves the first-level cache. A value depends only on its two
//! rows and the layout, never on its place in a block.
//!
//! ```
//! use wideberth_vectors::tiles::{Curve, Layout, Measure, Prepared, Sheet};
//! use wideberth_vectors::{IntoSamples, MatrixView};
//!
//! let x: MatrixView = (&[[1e9, 0.0], [1e9 + 3.0, 4.0]]).into_samples()?;
//! let layout = Layout::new(&x, Measure::SquaredDistance, 1.0);
//! let rows = Prepared::<f32>::new(&layout, &x);
//! let mut distances = [0.0; 2];
//! Sheet::new(&rows, &[0, 1]).fill(&rows, &[0], Curve::Identity, &mut [&mut distances]);
//! assert_eq!(distances, [0.0, 25.0]);
//! # Ok::<(), wideberth_vectors::Error>(())
//! ```

mod combine;
mod curve;
mod dense;
mod distances;
mod finish;
mod layout;
mod listed;
mod lists;
mod prepared;
mod sheet;

pub use combine::{add_dots, add_weighted_rows};
pub use curve::Curve;
pub use distances::Distances;
pub use layout::{Layout, Measure};
pub use prepared::Prepared;
pub use sheet::Sheet;

/// The width of a panel, in vectors.
const PANEL_VECTORS: usize = 4;
/// The widest panel at any level, in values.
const WIDEST_PANEL: usize = PANEL_VECTORS * 16;
