//! The checks that bad input and an impatient caller get an error.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use wideberth_estimator::{Context, Error, Fit, Result, Samples};
use wideberth_vectors::Matrix;

use super::{Answer, STORAGES, Suite, answer::assert_identical, changed, resized};
use crate::data::dense;

impl<E, S, Y> Suite<E, S, Y>
where
    E: Fit<S, Y, Model: 'static>,
    S: Samples + 'static,
    Y: Clone + Sync + 'static,
{
    pub(super) fn not_finite(&self, model: &E::Model, value: f64) {
        let last_row = |x: &S| format!("row {}", x.len() - 1);
        for storage in STORAGES.as_flattened() {
            let spoil = |x| changed(x, |x| storage(&ending_in(x, value)));
            let (Some(x), Some(queries)) = (spoil(&self.x), spoil(&self.queries)) else {
                break;
            };
            assert_names(self.estimator.fit(&x, &self.y), &last_row(&x), value);
            assert_names((self.ask)(model, &queries), &last_row(&queries), value);
        }
        let spoil = |y: &Vec<f64>| [&y[..y.len() - 1], &[value]].concat();
        if let Some(y) = changed(&self.y, spoil) {
            assert_names(self.estimator.fit(&self.x, &y), &last_row(&self.x), value);
        }
    }

    pub(super) fn width(&self, model: &E::Model) {
        for (width, case) in [(0, "narrow"), (2, "wide")] {
            let resize = |x: &Matrix| resized(x, x.columns() + width - 1);
            if let Some(x) = changed(&self.queries, resize) {
                refusal((self.ask)(model, &x), &format!("a row that is too {case}"));
            }
        }
    }

    pub(super) fn lengths(&self) {
        let longer = [&self.y[..], &self.y[..1]].concat();
        refusal(self.estimator.fit(&self.x, &self.y[1..]), "a target short");
        refusal(self.estimator.fit(&self.x, &longer), "a target too many");
    }

    pub(super) fn no_rows(&self, model: &E::Model) {
        let none = self.x.select(&[]);
        refusal(self.estimator.fit(&none, &[]), "an empty training set");
        if let Ok(answers) = (self.ask)(model, &none) {
            assert_eq!(answers, [], "the answers for no rows");
        }
    }

    pub(super) fn parameters(&self) {
        assert!(!self.bad_parameters.is_empty(), "list some bad parameters");
        for (position, estimator) in self.bad_parameters.iter().enumerate() {
            let case = format!("the bad estimator at position {position}");
            let error = refusal(estimator.fit(&self.x, &self.y), &case);
            assert!(matches!(error, Error::Parameter { .. }), "{case}: {error}");
        }
    }

    pub(super) fn cancel(&self, expected: &[Answer]) {
        let outcome = |context| self.outcome(&self.data(), &context);
        let cancelled = Context::new().cancel_flag(Arc::new(AtomicBool::new(true)));
        assert_eq!(outcome(cancelled).err(), Some(Error::Cancelled));
        let late = Context::new().time_limit(Duration::ZERO);
        assert_eq!(outcome(late).err(), Some(Error::TimeLimit));

        let flag = Arc::new(AtomicBool::new(false));
        let midway = Context::new()
            .cancel_flag(flag.clone())
            .on_progress(move |_| flag.store(true, Ordering::Relaxed));
        match outcome(midway) {
            Ok(found) => assert_identical(expected, &found, "cancelled midway"),
            Err(error) => assert_eq!(error, Error::Cancelled),
        }
    }
}

/// `x` with `value` as its very last value, where a vectorised scan is likeliest to miss it.
fn ending_in(x: &Matrix, value: f64) -> Matrix {
    let mut values = x.to_dense::<f64>().into_flat();
    *values.last_mut().expect("a matrix with values") = value;
    dense(x.len(), x.columns(), values)
}

fn refusal<T>(result: Result<T>, case: &str) -> Error {
    result
        .err()
        .unwrap_or_else(|| panic!("{case} was accepted"))
}

fn assert_names<T>(result: Result<T>, place: &str, value: f64) {
    let message = refusal(result, &format!("{value} in {place}")).to_string();
    assert!(message.contains(place), "{message:?} does not name {place}");
}
