//! `classifiers ALGORITHM TRAIN TEST`: times a classifier through the library. Data that is mostly
//! non-zero is held densely in single precision.

use serde_json::{Value, json};
use wideberth::{io::LibsvmData, prelude::*};
use wideberth_benches::{Outcome, best};

fn time<E>(estimator: E, [train, test]: &[LibsvmData; 2]) -> Outcome<Value>
where
    E: Fit<Matrix, i64, Model: Predict<Matrix, Output = i64>>,
{
    let [y, truth] =
        [train, test].map(|data| Vec::from_iter(data.targets.iter().map(|&y| y as i64)));
    let (fit_seconds, model) = best(|| estimator.fit(&train.x, &y))?;
    let (predict_seconds, predictions) = best(|| model.predict(&test.x))?;
    let accuracy = accuracy(&truth, &predictions, None)?;
    Ok(
        json!({ "fit_seconds": fit_seconds, "predict_seconds": predict_seconds, "accuracy": accuracy }),
    )
}

fn main() -> Outcome {
    let [algorithm, train, test] = &Vec::from_iter(std::env::args().skip(1))[..] else {
        return Err("usage: classifiers ALGORITHM TRAIN TEST".into());
    };
    let mut data = [read_libsvm(train)?, read_libsvm(test)?];
    let [x, test_x] = [&data[0].x, &data[1].x];
    if 4 * x.stored_values() > x.len() * x.columns() && x.columns() == test_x.columns() {
        data.iter_mut()
            .for_each(|data| data.x = data.x.to_dense::<f32>().into());
    }
    let report = match algorithm.as_str() {
        "linear-svc" => time(LinearSvc::new(), &data),
        "knn" => time(KNeighborsClassifier::default(), &data),
        "naive-bayes" => time(GaussianNb::new(), &data),
        "lda" => time(Lda::new(), &data),
        "qda" => time(Qda::new(), &data),
        "tree" => time(DecisionTreeClassifier::new(), &data),
        "perceptron" => time(Perceptron::new(), &data),
        "mlp" => time(MlpClassifier::new().max_iter(10), &data),
        _ => Err(format!("there is no algorithm {algorithm}").into()),
    };
    println!("{}", report?);
    Ok(())
}
