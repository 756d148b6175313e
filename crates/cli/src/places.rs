//! The places in the library's errors, as the user's file has them.

use wideberth::{Preprocessing, estimator::Error};

use crate::failure::Failure;

/// `error` with its row counted from 1 among the file's, and its column named as `steps` name it.
/// `position` gives a row's place among the file's rows.
pub fn in_file(
    error: Error,
    steps: &Preprocessing,
    position: impl Fn(usize) -> Option<usize>,
) -> Failure {
    let message = match Failure::from(error) {
        Failure::Other(message) => message,
        other => return other,
    };
    let Some((places, problem)) = message.split_once(": ") else {
        return Failure::Other(message);
    };
    let rename = |place: &str| {
        let (kind, number) = place.split_once(' ')?;
        let number: usize = number.parse().ok()?;
        match kind {
            "row" => Some(format!("data row {}", position(number)? + 1)),
            "column" => Some(format!("column {:?}", steps.feature_names()?.get(number)?)),
            _ => None,
        }
    };
    let places = places
        .split(", ")
        .map(|place| rename(place).unwrap_or_else(|| place.into()));
    Failure::Other(format!("{}: {problem}", Vec::from_iter(places).join(", ")))
}
