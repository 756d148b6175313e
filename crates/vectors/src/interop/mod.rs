//! Conversions to and from other crates' matrices, each behind the cargo feature of its name.

#[cfg(feature = "nalgebra")]
mod nalgebra;
#[cfg(feature = "ndarray")]
mod ndarray;
