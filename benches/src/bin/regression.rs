//! `regression ALGORITHM STEM PARAMETER TOLERANCE`: times a regression through the library.
//! A tolerance of 0 stands for the default.

use serde_json::{Value, json};
use wideberth::regression::*;
use wideberth_benches::{Outcome, best, read_raw};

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
    let ((x, y), parameter, tol): (_, f64, f64) =
        (read_raw(stem)?, parameter.parse()?, tol.parse()?);
    let tol = Some(tol).filter(|&tol| tol > 0.0);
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
