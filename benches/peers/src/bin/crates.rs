//! `crates linfa|smartcore ALGORITHM TRAIN TEST PARAMETER`: times that crate as `estimator` times
//! ours. It prints `null` if the crate lacks the algorithm or fails.

use std::convert::Infallible;

use linfa::prelude::*;
use ndarray::{Array1, Array2};
use serde_json::{Value, json};
use smartcore::linalg::basic::matrix::DenseMatrix;
use wideberth_peers::{Outcome, best_within, read_raw};
use wideberth_vectors::{Matrix, Rows, Samples};

const SECONDS: f64 = 0.3;

/// Times `fit`, and `predict` on all test rows and on the first. `found` has the predictions.
fn time<M, X, P: Into<Value>, E: std::error::Error + 'static>(
    [test, row]: &[X; 2],
    fit: impl FnMut() -> Result<M, E>,
    predict: impl Fn(&M, &X) -> Vec<P>,
) -> Outcome<Value> {
    let (fit, model) = best_within(SECONDS, fit)?;
    let [Ok((all, found)), Ok((one, _))] =
        [test, row].map(|x| best_within(SECONDS, || Ok::<_, Infallible>(predict(&model, x))));
    Ok(json!({ "fit": fit, "predict": all, "one_row": one, "found": Value::from(found) }))
}

/// The number of rows and of columns, and the values row by row.
type Table = (usize, usize, Vec<f64>);

fn table(x: &Matrix) -> Table {
    let x = x.to_dense::<f64>();
    (x.len(), x.columns(), x.rows().flatten().copied().collect())
}

fn linfa(algorithm: &str, tables: [Table; 3], y: Vec<f64>, parameter: f64) -> Outcome<Value> {
    use linfa_clustering::{Dbscan, GaussianMixtureModel, KMeans, Optics};
    use linfa_elasticnet::ElasticNet;

    let [x, test, row] = tables.map(|(n, p, values)| Array2::from_shape_vec((n, p), values));
    let (x, tests, y) = (x?, [test?, row?], Array1::from(y));
    let values = Dataset::new(x.clone(), y.clone());
    let classes = Dataset::new(x.clone(), y.mapv(|y| y as usize));
    let points = DatasetBase::from(x.clone());
    let k = parameter as usize;
    macro_rules! timed {
        ($data:expr, $parameters:expr) => {
            time(
                &tests,
                || $parameters.fit(&$data),
                |model, x| {
                    let found: Array1<_> = model.predict(x);
                    found.into_raw_vec_and_offset().0
                },
            )
        };
    }
    let only_fit = |seconds: f64| Ok(json!({ "fit": seconds }));
    let net = || ElasticNet::params().penalty(parameter);
    match algorithm {
        "svr" => {
            let svm = || {
                linfa_svm::Svm::<f64, f64>::params()
                    .c_svr(1.0, Some(0.1))
                    .eps(1e-3)
            };
            timed!(values, svm().gaussian_kernel(x.ncols() as f64))
        }
        "ols" => timed!(values, linfa_linear::LinearRegression::new()),
        "ridge" => timed!(
            values,
            net().penalty(parameter / y.len() as f64).l1_ratio(0.0)
        ),
        "lasso" => timed!(values, net().l1_ratio(1.0)),
        "elastic-net" => timed!(values, net().l1_ratio(0.5)),
        "logistic" => timed!(classes, linfa_logistic::MultiLogisticRegression::new()),
        "naive-bayes" => timed!(classes, linfa_bayes::GaussianNb::params()),
        "tree" => timed!(classes, linfa_trees::DecisionTree::params()),
        "kmeans" => timed!(points, KMeans::params(k).n_runs(1)),
        "gmm" => timed!(points, GaussianMixtureModel::params(k).max_n_iterations(10)),
        "dbscan" => {
            let search = Dbscan::params(5).tolerance(parameter);
            only_fit(best_within(SECONDS, || search.transform(&x))?.0)
        }
        "optics" => {
            let search = Optics::params(5).tolerance(parameter);
            only_fit(best_within(SECONDS, || search.transform(x.view()))?.0)
        }
        _ => Ok(Value::Null),
    }
}

fn smartcore(algorithm: &str, tables: [Table; 3], y: Vec<f64>, parameter: f64) -> Outcome<Value> {
    use smartcore::{
        cluster::{dbscan::*, kmeans::*},
        linear::{
            elastic_net::*, lasso::*, linear_regression::*, logistic_regression::*,
            ridge_regression::*,
        },
        naive_bayes::gaussian::*,
        neighbors::{knn_classifier::*, knn_regressor::*},
        tree::{decision_tree_classifier::*, decision_tree_regressor::*},
    };

    let [x, test, row] = tables.map(|(n, p, values)| DenseMatrix::new(n, p, values, false));
    let (x, tests) = (x?, [test?, row?]);
    let classes = Vec::from_iter(y.iter().map(|&y| y as u32));
    macro_rules! timed {
        ($fit:expr) => {
            time(
                &tests,
                || $fit,
                |model, x| model.predict(x).unwrap_or_default(),
            )
        };
    }
    match algorithm {
        "ols" => {
            let by_qr = || {
                LinearRegressionParameters::default().with_solver(LinearRegressionSolverName::QR)
            };
            timed!(LinearRegression::fit(&x, &y, by_qr()))
        }
        "ridge" => timed!(RidgeRegression::fit(
            &x,
            &y,
            RidgeRegressionParameters::default().with_alpha(parameter)
        )),
        "lasso" => timed!(Lasso::fit(
            &x,
            &y,
            LassoParameters::default().with_alpha(parameter)
        )),
        "elastic-net" => timed!(ElasticNet::fit(
            &x,
            &y,
            ElasticNetParameters::default().with_alpha(parameter)
        )),
        "logistic" => timed!(LogisticRegression::fit(
            &x,
            &classes,
            LogisticRegressionParameters::default().with_alpha(1.0)
        )),
        "naive-bayes" => timed!(GaussianNB::fit(&x, &classes, Default::default())),
        "tree" => timed!(DecisionTreeClassifier::fit(
            &x,
            &classes,
            Default::default()
        )),
        "tree-regress" => timed!(DecisionTreeRegressor::fit(&x, &y, Default::default())),
        "knn" => timed!(KNNClassifier::fit(
            &x,
            &classes,
            KNNClassifierParameters::default().with_k(5)
        )),
        "knn-regress" => timed!(KNNRegressor::fit(
            &x,
            &y,
            KNNRegressorParameters::default().with_k(5)
        )),
        "kmeans" => timed!(KMeans::<f64, u32, _, Vec<u32>>::fit(
            &x,
            KMeansParameters::default().with_k(parameter as usize)
        )),
        "dbscan" => timed!(DBSCAN::<f64, i32, _, Vec<i32>, _>::fit(
            &x,
            DBSCANParameters::default().with_eps(parameter)
        )),
        _ => Ok(Value::Null),
    }
}

fn main() -> Outcome {
    let [by, algorithm, train, test, parameter] = &Vec::from_iter(std::env::args().skip(1))[..]
    else {
        return Err("usage: crates linfa|smartcore ALGORITHM TRAIN TEST PARAMETER".into());
    };
    let ((x, y), (test, _)) = (read_raw(train)?, read_raw(test)?);
    let tables = [&x, &test, &test.select(&[0]).to_matrix()].map(table);
    let run = if by == "linfa" { linfa } else { smartcore };
    println!(
        "{}",
        run(algorithm, tables, y, parameter.parse()?).unwrap_or_default()
    );
    Ok(())
}
