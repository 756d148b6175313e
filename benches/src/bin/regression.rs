//! `regression ALGORITHM STEM PARAMETER TOLERANCE`: times a regression through the library.
//!
//! `STEM.x` and `STEM.y` hold raw little-endian `f64`s, and for sparse rows `STEM.indices` and
//! `STEM.offsets` do too. A tolerance of 0 stands for the default.

use serde_json::{Value, json};
use wideberth::regression::*;
use wideberth::vectors::pages;
use wideberth_benches::{Outcome, best};

fn numbers(stem: &str, ending: &str) -> std::io::Result<Vec<f64>> {
    let bytes = std::fs::read(format!("{stem}.{ending}"))?;
    let mut numbers = pages::zeros(bytes.len() / 8);
    for (number, &bytes) in numbers.iter_mut().zip(bytes.as_chunks().0) {
        *number = f64::from_le_bytes(bytes);
    }
    Ok(numbers)
}

fn matrix(stem: &str, rows: usize) -> Outcome<Matrix> {
    let values = numbers(stem, "x")?;
    let Ok(indices) = numbers(stem, "indices") else {
        return Ok(Dense::new(rows, values.len() / rows, values)?.into());
    };
    let columns = 1 + indices.iter().fold(0.0, |most, index| index.max(most)) as usize;
    let offsets = numbers(stem, "offsets")?
        .iter()
        .map(|&offset| offset as usize)
        .collect();
    let indices = indices.iter().map(|&index| index as u32).collect();
    Ok(Csr::new(columns, offsets, indices, values)?.into())
}

fn time<M>(fit: impl Fn() -> Result<M>, describe: impl Fn(M) -> Value) -> Result<Value> {
    let (seconds, model) = best(fit)?;
    Ok(json!({ "seconds": seconds, "model": describe(model) }))
}

fn planes(planes: &Hyperplanes) -> Value {
    json!([planes.intercepts(), planes.coefficients()])
}

fn main() -> Outcome {
    let [algorithm, stem, parameter, tol] = &Vec::from_iter(std::env::args().skip(1))[..] else {
        return Err("usage: regression ALGORITHM STEM PARAMETER TOLERANCE".into());
    };
    let (y, parameter, tol): (_, f64, f64) =
        (numbers(stem, "y")?, parameter.parse()?, tol.parse()?);
    let (x, tol) = (matrix(stem, y.len())?, Some(tol).filter(|&tol| tol > 0.0));
    let lasso = tol
        .into_iter()
        .fold(Lasso::new().alpha(parameter), ElasticNet::tol);
    let logistic = tol
        .into_iter()
        .fold(Logistic::new().c(parameter), Logistic::tol);
    let classes = Vec::from_iter(y.iter().map(|&class| class as i32));
    let loess = |surface| {
        Loess::new()
            .span(parameter)
            .surface(surface)
            .fit(&x, &y)?
            .predict(&x)
    };
    let report = match algorithm.as_str() {
        "ols" => time(
            || Ols::new().fit(&x, &y),
            |model| json!([[model.intercept()], [model.coefficients()]]),
        ),
        "ridge" => time(
            || Ridge::new().alpha(parameter).fit(&x, &y),
            |model| planes(model.plane()),
        ),
        "lasso" => time(|| lasso.fit(&x, &y), |model| planes(model.plane())),
        "path" => time(
            || lasso.path(&Data::new(&x, &y)?, &Context::new()),
            |path| planes(path[99].plane()),
        ),
        "logistic" => time(|| logistic.fit(&x, &classes), |model| planes(&model)),
        "logistic-l1" => time(
            || logistic.l1_ratio(1.0).fit(&x, &classes),
            |model| planes(&model),
        ),
        "mars" => time(
            || {
                Mars::new()
                    .degree(2)
                    .max_terms(parameter as usize)
                    .fit(&x, &y)
            },
            |model| json!(model.gcv_r2()),
        ),
        "loess-direct" => time(|| loess(Surface::Direct), Value::from),
        "loess-interpolate" => time(|| loess(Surface::Interpolate), Value::from),
        other => return Err(format!("there is no algorithm {other}").into()),
    };
    println!("{}", report?);
    Ok(())
}
