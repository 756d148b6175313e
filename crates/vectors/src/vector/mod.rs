//! Dense and sparse vectors, with the operators of the mathematics.

mod dense;
mod operators;
mod sparse;
mod view;

pub use dense::DenseVector;
pub use sparse::SparseVector;
pub use view::VectorView;
