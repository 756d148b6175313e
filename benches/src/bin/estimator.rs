//! `estimator ALGORITHM TRAIN TEST [PARAMETER] [f32]`: times fitting and predicting through the
//! library, on raw files. The parameter is k, eps, α or the rounds, for those that need one.

use serde_json::{Value, json};
use wideberth::{estimator::Result, prelude::*};
use wideberth_benches::{Outcome, best_within, read_raw};

const SECONDS: f64 = 0.4;
const SINGLE_ROWS: usize = 20;

struct Bench {
    x: Matrix,
    y: Vec<f64>,
    test: Matrix,
    truth: Vec<f64>,
}

impl Bench {
    fn time<Y: Clone + Sync, E: Fit<Matrix, Y, Model: Predict<Matrix>>>(
        &self,
        estimator: E,
        y: &[Y],
        score: impl Fn(&[<E::Model as Predict<Matrix>>::Output]) -> Result<f64>,
    ) -> Result<Value> {
        let (fit, model) = best_within(SECONDS, || estimator.fit(&self.x, y))?;
        let (mut predict, predictions) = best_within(SECONDS, || model.predict(&self.test))?;
        if fit < predict / 4.0 {
            // Such a model builds its index at the first prediction, which must not go uncounted.
            let both = || estimator.fit(&self.x, y)?.predict(&self.test);
            predict = best_within(SECONDS, both)?.0 - fit;
        }
        let rows = Vec::from_iter((0..SINGLE_ROWS).map(|row| self.test.select(&[row]).to_matrix()));
        let one_by_one = || rows.iter().try_for_each(|row| model.predict(row).map(drop));
        let one_row = best_within(SECONDS, one_by_one)?.0 / SINGLE_ROWS as f64;
        Ok(
            json!({ "fit": fit, "predict": predict, "one_row": one_row, "score": score(&predictions)? }),
        )
    }

    fn classify(
        &self,
        estimator: impl Fit<Matrix, i64, Model: Predict<Matrix, Output = i64>>,
    ) -> Result<Value> {
        let [y, truth] =
            [&self.y, &self.truth].map(|y| Vec::from_iter(y.iter().map(|&y| y as i64)));
        self.time(estimator, &y, |found| accuracy(&truth, found, None))
    }

    fn regress(
        &self,
        estimator: impl Fit<Matrix, f64, Model: Predict<Matrix, Output = f64>>,
    ) -> Result<Value> {
        self.time(estimator, &self.y, |found| r2(&self.truth, found, None))
    }

    fn explore(&self, estimator: impl Fit<Matrix, (), Model: Predict<Matrix>>) -> Result<Value> {
        self.time(estimator, &vec![(); self.y.len()], |_| Ok(0.0))
    }
}

fn main() -> Outcome {
    let [algorithm, train, test, rest @ ..] = &Vec::from_iter(std::env::args().skip(1))[..] else {
        return Err("usage: estimator ALGORITHM TRAIN TEST [PARAMETER] [f32]".into());
    };
    let parameter: f64 = rest.first().map_or(Ok(0.0), |text| text.parse())?;
    let count = parameter as usize;
    let ((mut x, y), (mut test, truth)) = (read_raw(train)?, read_raw(test)?);
    if rest.get(1).is_some_and(|precision| precision == "f32") && !x.is_sparse() {
        (x, test) = (x.to_dense::<f32>().into(), test.to_dense::<f32>().into());
    }
    let bench = Bench { x, y, test, truth };
    let report = match algorithm.as_str() {
        "svc" => bench.classify(Svc::default()),
        "nu-svc" => bench.classify(NuSvc::default().nu(parameter)),
        "svr" => bench.regress(Svr::default()),
        "nu-svr" => bench.regress(NuSvr::default()),
        "one-class" => bench.explore(OneClass::default()),
        "multiclass-ssvm" => bench.classify(MulticlassSvm::default().c(parameter)),
        "ols" => bench.regress(Ols::new()),
        "ridge" => bench.regress(Ridge::new().alpha(parameter)),
        "lasso" => bench.regress(Lasso::new().alpha(parameter)),
        "elastic-net" => bench.regress(ElasticNet::new().alpha(parameter)),
        "bayesian" => bench.regress(BayesianRegression::new()),
        "stepwise" => bench.regress(Stepwise::new()),
        "sgd" => bench.regress(SgdRegressor::new()),
        "mars" => bench.regress(Mars::new()),
        "loess" => bench.regress(Loess::new().degree(1)),
        "logistic" => bench.classify(Logistic::new()),
        "kmeans" => bench.explore(KMeans::new(count).n_init(1)),
        "fuzzy-cmeans" => bench.explore(FuzzyCMeans::new(count).max_iter(20).tol(0.0)),
        "gmm" => bench.explore(GaussianMixture::new(count).max_iter(10).tol(0.0)),
        "hierarchical" => bench.explore(Hierarchical::default().cut(Cut::Count(count))),
        "dbscan" => bench.explore(Dbscan::new(parameter)),
        "optics" => bench.explore(Optics::default().max_eps(parameter)),
        "linear-svc" => bench.classify(LinearSvc::new()),
        "linear-svr" => bench.regress(LinearSvr::new()),
        "knn" => bench.classify(KNeighborsClassifier::default()),
        "knn-regress" => bench.regress(KNeighborsRegressor::default()),
        "naive-bayes" => bench.classify(GaussianNb::new()),
        "bernoulli" => bench.classify(BernoulliNb::new()),
        "lda" => bench.classify(Lda::new()),
        "qda" => bench.classify(Qda::new()),
        "tree" => bench.classify(DecisionTreeClassifier::new()),
        "tree-regress" => bench.regress(DecisionTreeRegressor::new()),
        "perceptron" => bench.classify(Perceptron::new()),
        "mlp" => bench.classify(MlpClassifier::new().max_iter(10)),
        _ => return Err(format!("there is no algorithm {algorithm}").into()),
    };
    println!("{}", report?);
    Ok(())
}
