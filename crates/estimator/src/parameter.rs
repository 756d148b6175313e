//! Range checks for parameters. NaN and infinity pass none of them.

use std::fmt::Display;

use crate::{Error, Result};

/// Fails unless `holds`, saying that `name` must be `requirement`.
pub fn require(
    name: &'static str,
    value: impl Display,
    holds: bool,
    requirement: &str,
) -> Result<()> {
    if holds {
        return Ok(());
    }
    Err(Error::Parameter {
        name,
        problem: format!("must be {requirement}, but is {value}"),
    })
}

/// Any finite number.
pub fn finite(name: &'static str, value: f64) -> Result<()> {
    require(name, value, value.is_finite(), "finite")
}

/// A number above 0.
pub fn positive(name: &'static str, value: f64) -> Result<()> {
    require(
        name,
        value,
        value.is_finite() && value > 0.0,
        "positive and finite",
    )
}

/// A whole number from 1 up.
pub fn count<N: Display + Default + PartialOrd>(name: &'static str, value: N) -> Result<()> {
    require(name, &value, value > N::default(), "at least 1")
}

/// 0 or a number above it.
pub fn non_negative(name: &'static str, value: f64) -> Result<()> {
    require(
        name,
        value,
        value.is_finite() && value >= 0.0,
        "finite and at least 0",
    )
}

/// A number above 0 and at most 1.
pub fn fraction(name: &'static str, value: f64) -> Result<()> {
    require(
        name,
        value,
        value > 0.0 && value <= 1.0,
        "above 0 and at most 1",
    )
}
