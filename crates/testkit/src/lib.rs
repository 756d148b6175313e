//! What every crate's tests share: the conformance [`Suite`], seeded [`data`], [`hard`] inputs,
//! a peer's [`Fixture`], and [`at_every_simd_level`].
//!
//! An estimator is held to the contract by one statement, such as
//! `Suite::classifier(Svc::default()).bad_parameters([Svc::default().c(0.0)]).run()`.

pub mod data;
mod fixture;
mod format;
pub mod hard;
mod levels;
mod suite;

pub use fixture::Fixture;
pub use format::Format;
pub use levels::at_every_simd_level;
pub use suite::{Answer, Check, Suite};
