//! Model files that an earlier version wrote must still open, and predict as they did.
//!
//! For a new kind of model, add a line at the end and run the test once with
//! `WIDEBERTH_NEW_SAMPLES=1`, which writes the missing files. Never rewrite existing ones.

#![allow(unused, reason = "the cargo features decide which samples there are")]

use std::{env, fs, path::Path};

use wideberth::{
    IntoModel, Task,
    io::{Format, Input, SequenceData, SequenceReader, Sequences, TableData},
    prelude::*,
    vectors::Rows,
};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/samples");
const PENGUINS: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/../../examples/data/penguins.csv"
);

/// Fits `estimator` to every `step`-th penguin.
fn fit<Y: Clone + Sync>(
    estimator: impl Fit<Matrix, Y, Model: IntoModel> + Clone,
    target: &str,
    step: usize,
    targets: fn(&TableData) -> Vec<Y>,
) -> Model {
    let data = read_csv(PENGUINS, target).unwrap();
    let y = targets(&data);
    let rows = Data::new(&data.x, &y).unwrap();
    let rows = rows
        .select(&Vec::from_iter((0..y.len()).step_by(step)))
        .unwrap();
    let pipeline = Encode::new().scale(Scale::Standard).then(estimator);
    Model::new(pipeline.fit_with(&rows, &Context::new()).unwrap()).unwrap()
}

fn classify(estimator: impl Fit<Matrix, Class, Model: IntoModel> + Clone) -> Model {
    fit(estimator, "species", 14, |data| data.classes().unwrap())
}

fn regress(estimator: impl Fit<Matrix, f64, Model: IntoModel> + Clone) -> Model {
    fit(estimator, "bill_depth_mm", 14, |data| {
        data.targets().unwrap()
    })
}

fn explore(estimator: impl Fit<Matrix, (), Model: IntoModel> + Clone) -> Model {
    fit(estimator, "year", 14, |data| vec![(); data.x.len()])
}

/// A few tagged sentences, as columns or as attributes.
fn sentences(format: Format) -> SequenceData {
    let text = match format {
        Format::Conll => "Ada B\nLovelace I\nwrote O\n\nask O\nAlan B\n",
        _ => "B\tcapital\tlength:3\nI\tcapital\nO\tlength:5\n\nO\nB\tcapital\n",
    };
    SequenceReader::new(Input::new("sentences", text.as_bytes()).unwrap(), format)
        .read()
        .unwrap()
}

#[cfg(feature = "ssvm")]
fn tag(format: Format) -> Model {
    let data = sentences(format);
    match &data.x {
        Sequences::Columns(x, _) => {
            let template: Template = "U0:%shape[0,0]\nU1:%x[-1,0]\nB".parse().unwrap();
            Model::new(
                SequenceSvm::with_features(template)
                    .bio(true)
                    .fit(x, &data.labels)
                    .unwrap(),
            )
        }
        Sequences::Attributes(x) => Model::new(
            SequenceSvm::with_features(wideberth::ssvm::Given)
                .fit(x, &data.labels)
                .unwrap(),
        ),
    }
    .unwrap()
}

/// A line for each of some penguins: the prediction, and any probabilities.
fn answers(model: &Model) -> String {
    if model.task() == Task::Tagging {
        let format = model
            .origin
            .columns
            .map_or(Format::Crfsuite, |_| Format::Conll);
        let lines = model.predict(sentences(format).x).unwrap().into_iter();
        return lines.map(|labels| format!("{labels}\n")).collect();
    }
    let table = CsvOptions::default().read(Input::open(PENGUINS).unwrap());
    let x = table
        .unwrap()
        .x
        .select(&Vec::from_iter((3..344).step_by(30)));
    let probabilities = model.probabilities(&x).ok();
    let line = |(row, prediction)| {
        let numbers = probabilities.iter().flat_map(|all| all.row(row));
        format!(
            "{prediction}{}\n",
            String::from_iter(numbers.map(|p| format!(",{p}")))
        )
    };
    model
        .predict(&x)
        .unwrap()
        .iter()
        .enumerate()
        .map(line)
        .collect()
}

fn check(name: &str, fit: fn() -> Model) {
    let [json, binary, expected] =
        ["json", "model", "csv"].map(|ending| Path::new(FOLDER).join(name).with_extension(ending));
    if env::var_os("WIDEBERTH_NEW_SAMPLES").is_some() && !expected.exists() {
        let model = fit();
        model.save(&json).and(model.save(&binary)).unwrap();
        fs::write(&expected, answers(&model)).unwrap();
    }
    let expected = fs::read_to_string(expected).expect("the sample's files");
    for path in [json, binary] {
        let found = answers(&Model::load(path).unwrap());
        let cells = |text: &str| {
            Vec::from_iter(
                text.lines()
                    .flat_map(|line| line.split(','))
                    .map(String::from),
            )
        };
        let (found, expected) = (cells(&found), cells(&expected));
        assert_eq!(found.len(), expected.len());
        for (found, expected) in found.iter().zip(&expected) {
            match (found.parse::<f64>(), expected.parse::<f64>()) {
                // Sums round differently at another SIMD level.
                (Ok(a), Ok(b)) => assert!((a - b).abs() <= 1e-9 * b.abs().max(1.0), "{a} was {b}"),
                _ => assert_eq!(found, expected),
            }
        }
    }
}

macro_rules! samples {
    ($($feature:literal $name:ident: $model:expr;)*) => {$(
        #[cfg(feature = $feature)]
        #[test]
        fn $name() {
            check(stringify!($name), || $model);
        }
    )*};
}

samples! {
    "svm" svc: classify(Svc::default().probabilities(true));
    "svm" svr: regress(Svr::new(Polynomial::new(2).coef0(1.0)).probabilities(true));
    "svm" one_class: explore(OneClass::default().nu(0.2).probabilities(true));
    "svm" linear_svc: classify(LinearSvc::new());
    "svm" linear_svr: regress(LinearSvr::new());
    "classify" knn_classifier: classify(KNeighborsClassifier::new(3));
    "classify" knn_regressor: regress(KNeighborsRegressor::new(3));
    "classify" gaussian_nb: classify(GaussianNb::new().var_smoothing(0.1));
    "classify" counts_nb: classify(BernoulliNb::new());
    "classify" lda: classify(Lda::new().shrinkage(0.5));
    "classify" qda: classify(Qda::new().shrinkage(0.5));
    "classify" lvq: classify(Glvq::new());
    "tree" tree_classifier: classify(DecisionTreeClassifier::new());
    "tree" tree_regressor: regress(DecisionTreeRegressor::new().max_depth(2));
    "neural" perceptron: classify(Perceptron::new());
    "neural" mlp_classifier: classify(MlpClassifier::new().hidden_layer_sizes([4]).learning_rate(0.1).max_iter(10));
    "neural" mlp_regressor: regress(MlpRegressor::new().hidden_layer_sizes([4]).learning_rate(0.1).max_iter(10));
    "cluster" kmeans: explore(KMeans::new(3));
    "cluster" fuzzy_cmeans: explore(FuzzyCMeans::new(3));
    "cluster" gmm: explore(GaussianMixture::new(2).covariance(Covariance::Tied));
    "cluster" hierarchical: explore(Hierarchical::default().cut(Cut::Count(3)));
    "cluster" dbscan: explore(Dbscan::new(2.0).min_samples(3));
    "cluster" optics: explore(Optics::new(3));
    "svm" steps: regress(Impute::Median.then(MinMax::default()).then(Normalize::L2).then(PolynomialFeatures::new(1)).then(NuSvr::new(Linear)));
    "ssvm" multiclass_ssvm: classify(MulticlassSvm::default());
    "ssvm" template_tagger: tag(Format::Conll);
    "ssvm" attribute_tagger: tag(Format::Crfsuite);
    "regression" ols: regress(Ols::new());
    "regression" linear: regress(Lasso::cross_validated().n_alphas(4));
    "regression" bayesian: regress(BayesianRegression::new());
    "regression" wide_bayesian: fit(PolynomialFeatures::new(4).then(BayesianRegression::new()), "bill_depth_mm", 170, |data| data.targets().unwrap());
    "regression" stepwise: regress(Stepwise::new());
    "regression" mars: regress(Mars::new().degree(2).end_span(2));
    "regression" loess: regress(Loess::new().degree(0).robust_iterations(1));
    "regression" logistic: classify(Logistic::new());
}
