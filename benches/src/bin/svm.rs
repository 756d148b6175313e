//! `svm ALGORITHM TRAIN TEST C GAMMA`: times a kernel SVM through the library. The algorithm
//! `closure` counts the calls of an RBF kernel that is given as a closure.

use std::sync::atomic::{AtomicU64, Ordering};

use serde_json::{Value, json};
use wideberth::io::read_libsvm;
use wideberth::svm::{Fit, Matrix, OneClass, Predict, Rbf, Result, Rows, Samples, Svc, Svr};
use wideberth::vectors::slices::squared_distance;
use wideberth_benches::{Outcome, best};

fn time<M: Predict<Matrix>>(fit: impl Fn() -> Result<M>, test: &Matrix) -> Result<Value> {
    let (fit_seconds, model) = best(fit)?;
    let (predict_seconds, _) = best(|| model.predict(test))?;
    let (hundred_rows, _) =
        best(|| (0..100).try_for_each(|row| model.predict(&test.select(&[row])).map(drop)))?;
    Ok(
        json!({ "fit_seconds": fit_seconds, "predict_seconds": predict_seconds, "one_row_seconds": hundred_rows / 100.0 }),
    )
}

fn main() -> Outcome {
    let [algorithm, train, test, c, gamma] = &Vec::from_iter(std::env::args().skip(1))[..] else {
        return Err("usage: svm ALGORITHM TRAIN TEST C GAMMA".into());
    };
    let (data, test, c, gamma): (_, _, f64, f64) = (
        read_libsvm(train)?,
        read_libsvm(test)?.x,
        c.parse()?,
        gamma.parse()?,
    );
    // A program that holds mostly non-zero values holds them densely.
    let is_dense = 4 * data.x.stored_values() > data.x.len() * data.x.columns()
        && data.x.columns() == test.columns();
    let [x, test] = [&data.x, &test].map(|x| {
        if is_dense {
            x.to_dense::<f64>().into()
        } else {
            x.clone()
        }
    });
    let kernel = Rbf::new(gamma);
    let report = match algorithm.as_str() {
        "svr" => time(|| Svr::new(kernel).c(c).fit(&x, &data.targets), &test)?,
        "one-class" => time(|| OneClass::new(kernel).nu(c).fit(&x), &test)?,
        "closure" => {
            let (calls, dense) = (AtomicU64::new(0), x.to_dense::<f64>());
            let counting = |a: &&[f64], b: &&[f64]| {
                calls.fetch_add(1, Ordering::Relaxed);
                (-gamma * squared_distance(a, b)).exp()
            };
            Svc::new(counting)
                .c(c)
                .fit(&Vec::from_iter(dense.rows()), &data.classes()?)?;
            json!({ "calls": calls.load(Ordering::Relaxed) })
        }
        _ => {
            let classes = data.classes()?;
            time(|| Svc::new(kernel).c(c).fit(&x, &classes), &test)?
        }
    };
    println!("{report}");
    Ok(())
}
