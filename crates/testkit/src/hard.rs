//! Inputs that break classifiers and regressors of matrices. Each function panics if one does.

use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;
use wideberth_estimator::{Context, Data, Fit, Predict, Samples};
use wideberth_vectors::{Csr, MAX_COLUMNS, Matrix, Row, Rows, with_rows};

use crate::data::{self, dense};

/// `x` with `change(column, value)` in each cell.
pub fn mapped(x: &Matrix, change: impl Fn(usize, f64) -> f64) -> Matrix {
    let rows = (0..x.len()).map(|row| x.row_to_vec(row).into_iter().enumerate());
    let values = rows.flatten().map(|(column, value)| change(column, value));
    dense(x.len(), x.columns(), values.collect())
}

/// `x` as a sparse matrix with its columns spread over the greatest width.
pub fn widened(x: &Matrix) -> Matrix {
    let step = MAX_COLUMNS / x.columns();
    let spread = move |(column, value)| (column * step + step - 1, value);
    let wide = with_rows!(x, x => Csr::from_entries(MAX_COLUMNS, x.rows().map(|row| row.entries().map(spread))));
    wide.expect("ascending columns").into()
}

fn sparse(x: &Matrix) -> Matrix {
    x.to_sparse::<f64>().expect("a narrow matrix").into()
}

fn predictions<Y, E>(estimator: &E, x: &Matrix, y: &[Y]) -> Vec<Y>
where
    Y: Clone + Sync,
    E: Fit<Matrix, Y, Model: Predict<Matrix, Output = Y>>,
{
    let model = estimator.fit(x, y).expect("fitting");
    model.predict(x).expect("predicting")
}

/// What a model ignores, beside a shift of any column.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ignores {
    /// Nothing else.
    Shifts,
    /// A factor on all columns.
    CommonScale,
    /// A factor on any column.
    Scales,
}

/// Checks that time stamps, and the scales that the model `ignores`, leave all but a few training
/// rows with a prediction that is the `same`, whether the matrix is dense or sparse.
pub fn offsets_and_scales<Y, E>(
    estimator: &E,
    (x, y): (Matrix, Vec<Y>),
    ignores: Ignores,
    same: impl Fn(&Y, &Y) -> bool,
) where
    Y: Clone + Sync,
    E: Fit<Matrix, Y, Model: Predict<Matrix, Output = Y>>,
{
    // An offset that is already there keeps the models alike that leave small ones alone.
    let x = mapped(&x, |_, value| 16.0 + (value * 1024.0).round() / 1024.0);
    let mut changed = vec![mapped(&x, |column, value| {
        value + [1.7e9, -1e5][column % 2]
    })];
    if ignores != Ignores::Shifts {
        changed.extend([1e-200, 1e-8, 1e7].map(|factor| mapped(&x, |_, value| factor * value)));
    }
    if ignores == Ignores::Scales {
        changed.push(mapped(&x, |column, value| value * [1e-8, 1e7][column % 2]));
    }
    let expected = predictions(estimator, &x, &y);
    for (case, x) in changed.iter().enumerate() {
        for x in [x, &sparse(x)] {
            let found = predictions(estimator, x, &y);
            let wrong = found
                .iter()
                .zip(&expected)
                .filter(|(a, b)| !same(a, b))
                .count();
            assert!(wrong <= y.len() / 100, "case {case}: {wrong} rows differ");
        }
    }
}

/// Checks one row, one class, constant columns, a class without weight and huge values.
pub fn degenerate_classes<E>(estimator: &E)
where
    E: Fit<Matrix, u32, Model: Predict<Matrix, Output = u32>>,
{
    assert_eq!(
        predictions(estimator, &dense(1, 2, vec![3.0, 0.0]), &[7]),
        [7],
        "one row"
    );
    let line = dense(6, 1, vec![0.0, 1.0, 4.0, 5.0, 8.0, 9.0]);
    assert_eq!(predictions(estimator, &line, &[7; 6]), [7; 6], "one class");

    let mostly_later = Vec::from_iter((0..40).map(|row| u32::from(row >= 10)));
    for x in [
        dense(40, 2, vec![0.1; 80]),
        sparse(&dense(40, 2, vec![0.0; 80])),
    ] {
        assert_eq!(
            predictions(estimator, &x, &mostly_later),
            [1; 40],
            "constant columns"
        );
    }

    let data = Data::new(&line, &[0, 0, 1, 1, 2, 2])
        .and_then(|data| data.weighted(&[0.0, 0.0, 1.0, 1.0, 1.0, 1.0]));
    let model = estimator.fit_with(&data.expect("valid data"), &Context::new());
    let found = model.and_then(|model| model.predict(&line));
    assert!(
        !found.expect("fitting").contains(&0),
        "a class without weight"
    );

    // An error is as good as a model here; a panic or a hang is not.
    for size in [1e160, f64::MAX / 9.0] {
        let huge = mapped(&line, |_, value| size * (value - 4.0));
        if let Ok(model) = estimator.fit(&huge, &[0, 0, 0, 1, 1, 1]) {
            drop(model.predict(&huge));
        }
    }
}

/// Checks one row, a constant target and constant columns, where the prediction must be within
/// `tolerance` of the centre of targets that are symmetric about a time stamp.
pub fn degenerate_numbers<E>(estimator: &E, tolerance: f64)
where
    E: Fit<Matrix, f64, Model: Predict<Matrix, Output = f64>>,
{
    assert_eq!(
        predictions(estimator, &dense(1, 2, vec![3.0, 0.0]), &[7.5]),
        [7.5],
        "one row"
    );
    let (x, _) = data::regression(30, 2, 0.0, 1);
    assert_eq!(
        predictions(estimator, &x, &[0.1; 30]),
        [0.1; 30],
        "a constant target"
    );
    let y = Vec::from_iter((0..40).map(|row| 1.7e9 + if row < 20 { -1.0 } else { 1.0 }));
    for found in predictions(estimator, &dense(40, 2, vec![0.1; 80]), &y) {
        assert!(
            (found - 1.7e9).abs() <= tolerance,
            "constant columns: {found}"
        );
    }
}

/// Checks that a sparse matrix of the greatest width is learnt about as well as its used columns.
pub fn huge_indices<E>(estimator: &E)
where
    E: Fit<Matrix, u32, Model: Predict<Matrix, Output = u32>>,
{
    let (x, y) = data::sparse(90, 12, 4, 3, 1);
    let right = |x: &Matrix| {
        predictions(estimator, x, &y)
            .iter()
            .zip(&y)
            .filter(|(a, b)| a == b)
            .count()
    };
    let (narrow, wide) = (right(&x), right(&widened(&x)));
    assert!(
        narrow > 50 && narrow.abs_diff(wide) <= 3,
        "{narrow} and {wide} are right"
    );
}

/// Checks that no one damaged value in the JSON of `model` gives a model that panics on `x`.
pub fn damaged_files<M: Serialize + DeserializeOwned + Predict<Matrix>>(model: &M, x: &Matrix) {
    let saved = serde_json::to_value(model).expect("saving");
    let mut pointers = vec![String::new()];
    while let Some(pointer) = pointers.pop() {
        let mut replacements: Vec<Value> = Vec::new();
        match saved.pointer(&pointer) {
            Some(Value::Object(fields)) => {
                pointers.extend(fields.keys().map(|key| format!("{pointer}/{key}")))
            }
            Some(Value::Array(items)) => {
                pointers.extend((0..items.len().min(3)).map(|item| format!("{pointer}/{item}")));
                let longer = items.iter().chain(items.first()).cloned().collect();
                replacements = vec![
                    Value::Array(Vec::new()),
                    items.iter().skip(1).cloned().collect(),
                    longer,
                ];
            }
            Some(Value::Bool(flag)) => replacements.push((!flag).into()),
            _ => {
                replacements = vec![
                    0.into(),
                    1.into(),
                    (-1).into(),
                    u32::MAX.into(),
                    u64::MAX.into(),
                    1e300.into(),
                ]
            }
        }
        for replacement in replacements {
            let mut damaged = saved.clone();
            *damaged.pointer_mut(&pointer).expect("a place in the model") = replacement;
            if let Ok(model) = serde_json::from_value::<M>(damaged) {
                drop((model.predict(x), model.predict(&sparse(x))));
            }
        }
    }
}
