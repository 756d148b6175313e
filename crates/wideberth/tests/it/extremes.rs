//! Every estimator on degenerate data and with extreme parameters. It may refuse, but it must not
//! panic or hang, and a model that it returns must give finite answers and survive saving.

#![allow(
    unused,
    reason = "the cargo features decide which estimators there are"
)]

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    time::Duration,
};

use wideberth::{IntoModel, Value, estimator::Error, prelude::*};
use wideberth_testkit::{data, hard::mapped};

const REALS: [f64; 8] = [
    0.0,
    -1.0,
    5e-324,
    1e-200,
    1e200,
    f64::MAX,
    f64::INFINITY,
    f64::NAN,
];
const COUNTS: [usize; 4] = [0, 1, 1 << 40, usize::MAX];

/// Samples, with a target for each kind of estimator.
#[derive(Clone)]
struct Case {
    name: String,
    x: Matrix,
    classes: Vec<u32>,
    numbers: Vec<f64>,
    weights: Option<Vec<f64>>,
}

impl Case {
    fn plain(rows: usize, columns: usize) -> Self {
        let (x, numbers) = data::regression(rows, columns, 0.5, 1);
        Self {
            name: format!("{rows} × {columns}"),
            // Naive Bayes for counts would refuse negative values.
            x: mapped(&x, |_, value| value.abs()),
            classes: Vec::from_iter((0..rows as u32).map(|row| row % 3)),
            numbers,
            weights: None,
        }
    }

    fn changed(&self, name: impl ToString, change: impl FnOnce(&mut Self)) -> Self {
        let mut case = self.clone();
        case.name = name.to_string();
        change(&mut case);
        case
    }

    fn degenerate() -> Vec<Self> {
        let shapes = [(1, 1), (1, 3), (2, 2), (3, 1), (6, 20), (24, 0)];
        let mut cases = Vec::from(shapes.map(|(rows, columns)| Self::plain(rows, columns)));
        let plain = Self::plain(24, 3);
        let cells = |name: &str, change: &dyn Fn(usize, f64) -> f64| {
            plain.changed(name, |case| case.x = mapped(&case.x, change))
        };
        cases.extend([
            cells("zeros", &|_, _| 0.0),
            cells("constants", &|_, _| 0.1),
            cells("a constant column", &|at, x| [7.0, x, x][at]),
            cells("tied values", &|_, x| x.round()),
            cells("offsets", &|at, x| x + [1.7e9, 1e15, 0.0][at]),
            cells("mixed scales", &|at, x| x * [1e-150, 1.0, 1e150][at]),
            plain.changed("two distinct rows", |case| {
                case.x = case.x.select(&Vec::from_iter((0..24).map(|row| row % 2)));
            }),
            plain.changed("equal columns", |case| {
                let values = (0..72).map(|at| case.x.get(at / 3, 0));
                case.x = Dense::new(24, 3, values.collect()).unwrap().into();
            }),
            plain.changed("one target", |case| {
                (case.classes, case.numbers) = (vec![1; 24], vec![0.1; 24]);
            }),
            plain.changed("a class for each row", |case| {
                case.classes = Vec::from_iter(0..24)
            }),
            plain.changed("one row with weight", |case| {
                case.weights = Some(Vec::from_iter((0..24).map(|row| f64::from(row == 5))));
            }),
        ]);
        for scale in [1e-320, 1e-160, 1e-30, 1e30, 1e160, 1e307] {
            cases.extend([
                cells(&format!("samples × {scale:e}"), &|_, x| x * scale),
                plain.changed(format!("targets × {scale:e}"), |case| {
                    case.numbers.iter_mut().for_each(|y| *y *= scale);
                }),
                plain.changed(format!("weights of {scale:e}"), |case| {
                    case.weights = Some(vec![scale; 24])
                }),
            ]);
        }
        let stored = |case: &Self| {
            let sparse = case.x.to_sparse::<f64>().unwrap().into();
            let single = case.x.to_dense::<f32>().into();
            [("f64", case.x.clone()), ("sparse", sparse), ("f32", single)]
                .map(|(form, x)| case.changed(format!("{}, {form}", case.name), |case| case.x = x))
        };
        cases.iter().flat_map(stored).collect()
    }

    fn fit<Y: Clone + Sync>(
        &self,
        estimator: &impl Fit<Matrix, Y, Model: IntoModel>,
        y: &[Y],
        context: &Context,
    ) -> Result<Model, Error> {
        let mut data = Data::new(&self.x, y)?;
        if let Some(weights) = &self.weights {
            data = data.weighted(weights)?;
        }
        Model::new(estimator.fit_with(&data, context)?)
    }

    fn check(&self, model: &Model) {
        let saved = serde_json::to_string(model).unwrap();
        let loaded: Model = serde_json::from_slice(saved.as_bytes()).expect("loading");
        let predictions = model.predict(&self.x);
        assert_eq!(loaded.predict(&self.x), predictions);
        let is_finite = |value: &Value| !matches!(value, Value::Number(y) if !y.is_finite());
        assert!(
            predictions.iter().flatten().all(is_finite),
            "a prediction is not finite"
        );
        if let Ok(probabilities) = model.probabilities(&self.x) {
            let sum = |row| probabilities[row].iter().sum::<f64>();
            let are_shares = (0..self.x.len()).all(|row| (sum(row) - 1.0).abs() < 1e-6);
            assert!(are_shares, "probabilities do not sum to 1");
        }
    }
}

type Fitter = Box<dyn Fn(&Case, &Context) -> Result<Model, Error>>;

fn classifier(estimator: impl Fit<Matrix, u32, Model: IntoModel> + 'static) -> Fitter {
    Box::new(move |case, context| case.fit(&estimator, &case.classes, context))
}

fn regressor(estimator: impl Fit<Matrix, f64, Model: IntoModel> + 'static) -> Fitter {
    Box::new(move |case, context| case.fit(&estimator, &case.numbers, context))
}

fn unlabelled(estimator: impl Fit<Matrix, (), Model: IntoModel> + 'static) -> Fitter {
    Box::new(move |case, context| case.fit(&estimator, &vec![(); case.x.len()], context))
}

#[cfg(feature = "regression")]
fn descent() -> wideberth::optim::GradientDescent {
    SgdRegressor::usual_descent(wideberth::optim::Sgd)
}

/// Tries an estimator on all degenerate data, and each of its named `variants` on plain data.
fn check(usual: Fitter, variants: Vec<(String, Fitter)>) {
    let mut failures = Vec::new();
    let mut attempt = |name: &str, fit: &Fitter, case: &Case, context: Context| {
        eprintln!("{name}");
        let run = || fit(case, &context).map(|model| case.check(&model));
        if catch_unwind(AssertUnwindSafe(run)).is_err() {
            failures.push(name.to_owned());
        }
    };
    let plain = Case::plain(24, 3);
    plain.check(&usual(&plain, &Context::new()).unwrap());
    for case in Case::degenerate() {
        attempt(&case.name, &usual, &case, Context::new());
    }
    for (name, fit) in &variants {
        // Some settings ask for endless work. A deadline must still end it.
        let context = Context::new().time_limit(Duration::from_millis(50));
        attempt(name, fit, &plain, context);
    }
    assert!(failures.is_empty(), "failed on {failures:?}");
}

/// A test for each line: an estimator, its setters of real numbers, its setters of counts, and
/// functions that build it from one of the `REALS` or `COUNTS` in other ways.
macro_rules! extremes {
    ($(
        $feature:literal $name:ident: $kind:ident($usual:expr), [$($real:ident)*], [$($count:ident)*]
        $(, $values:ident: $build:expr)*;
    )*) => {$(
        #[cfg(feature = $feature)]
        #[test]
        fn $name() {
            let mut variants = Vec::new();
            let mut add = |what: &str, value: &dyn std::fmt::Debug, fitter| {
                variants.push((format!("{what} with {value:?}"), fitter));
            };
            $(for value in REALS {
                add(stringify!($real), &value, $kind($usual.$real(value)));
            })*
            $(for value in COUNTS {
                add(stringify!($count), &value, $kind($usual.$count(value as _)));
            })*
            $(for (value, estimator) in $values.into_iter().zip($values.map($build)) {
                add(stringify!($build), &value, $kind(estimator));
            })*
            check($kind($usual), variants);
        }
    )*};
}

extremes! {
    "svm" svc: classifier(Svc::default()), [c tol cache_size], [max_iter],
        REALS: |gamma| Svc::new(Rbf::new(gamma)),
        REALS: |weight| Svc::default().class_weight([(0, weight)]);
    "svm" svc_probabilities: classifier(Svc::default().probabilities(true)), [c], [];
    "svm" svc_linear_kernel: classifier(Svc::new(Linear)), [c], [];
    "svm" svc_polynomial: classifier(Svc::new(Polynomial::new(3))), [c], [],
        COUNTS: |degree| Svc::new(Polynomial::new(degree as u32)),
        REALS: |coef0| Svc::new(Polynomial::new(3).coef0(coef0)),
        REALS: |gamma| Svc::new(Polynomial::new(3).gamma(gamma));
    "svm" svc_sigmoid: classifier(Svc::new(Sigmoid::new(0.1, 0.0))), [c], [],
        REALS: |value| Svc::new(Sigmoid::new(value, value));
    "svm" nu_svc: classifier(NuSvc::default()), [nu tol], [max_iter];
    "svm" svr: regressor(Svr::default()), [c epsilon tol], [max_iter];
    "svm" nu_svr: regressor(NuSvr::default()), [c nu tol], [max_iter];
    "svm" one_class: unlabelled(OneClass::default().probabilities(true)), [nu tol], [max_iter];
    "svm" linear_svc: classifier(LinearSvc::new()), [c tol], [max_iter];
    "svm" linear_svc_hinge: classifier(LinearSvc::new().loss(wideberth::svm::Loss::Hinge)), [c tol], [max_iter];
    "svm" linear_svr: regressor(LinearSvr::new()), [c epsilon tol], [max_iter];
    "ssvm" multiclass_ssvm: classifier(MulticlassSvm::default().max_iter(50)), [c tol], [max_iter],
        REALS: |loss| MulticlassSvm::default().loss(move |a: &u32, b| if a == b { 0.0 } else { loss });
    "ssvm" cutting_plane: classifier(MulticlassSvm::default().solver(wideberth::ssvm::Solver::CuttingPlane).max_iter(50)), [c tol], [max_iter];
    "classify" knn_classifier: classifier(KNeighborsClassifier::new(3).weights(wideberth::classify::Weighting::Distance)), [], [],
        COUNTS: KNeighborsClassifier::new;
    "classify" knn_regressor: regressor(KNeighborsRegressor::new(3)), [], [], COUNTS: KNeighborsRegressor::new;
    "classify" gaussian_nb: classifier(GaussianNb::new()), [var_smoothing], [],
        REALS: |prior| GaussianNb::new().priors([prior, 0.5, 0.5]);
    "classify" multinomial_nb: classifier(MultinomialNb::new()), [alpha], [];
    "classify" bernoulli_nb: classifier(BernoulliNb::new()), [alpha binarize], [];
    "classify" lda: classifier(Lda::new()), [shrinkage], [], REALS: |prior| Lda::new().priors([prior, 0.5, 0.5]);
    "classify" qda: classifier(Qda::new()), [shrinkage], [];
    "classify" lvq1: classifier(Lvq1::new()), [learning_rate], [prototypes_per_class epochs];
    "classify" glvq: classifier(Glvq::new()), [beta tol], [prototypes_per_class max_iter];
    "tree" tree_classifier: classifier(DecisionTreeClassifier::new()),
        [min_weight_fraction_leaf min_impurity_decrease ccp_alpha], [max_depth max_leaf_nodes min_samples_split min_samples_leaf];
    "tree" tree_regressor: regressor(DecisionTreeRegressor::new()), [min_impurity_decrease ccp_alpha], [max_leaf_nodes min_samples_leaf];
    "neural" perceptron: classifier(Perceptron::new()), [tol], [max_iter n_iter_no_change];
    "neural" mlp_classifier: classifier(MlpClassifier::new().hidden_layer_sizes([4]).max_iter(5)),
        [learning_rate alpha tol], [batch_size max_iter n_iter_no_change],
        COUNTS: |units| MlpClassifier::new().hidden_layer_sizes([units, units]),
        REALS: |share| MlpClassifier::new().early_stopping(true).validation_fraction(share);
    "neural" mlp_regressor: regressor(MlpRegressor::new().hidden_layer_sizes([4]).max_iter(5)), [learning_rate alpha], [batch_size];
    "cluster" kmeans: unlabelled(KMeans::new(2)), [tol], [n_init max_iter batch_size], COUNTS: KMeans::new;
    "cluster" mini_batch: unlabelled(KMeans::new(2).batch_size(8)), [tol], [n_init max_iter];
    "cluster" fuzzy_cmeans: unlabelled(FuzzyCMeans::new(2)), [m tol], [n_init max_iter], COUNTS: FuzzyCMeans::new;
    "cluster" gmm: unlabelled(GaussianMixture::new(2)), [reg_covar tol], [n_init max_iter], COUNTS: GaussianMixture::new;
    "cluster" gmm_diagonal: unlabelled(GaussianMixture::new(2).covariance(Covariance::Diagonal)), [reg_covar], [];
    "cluster" ward: unlabelled(Hierarchical::new(Linkage::Ward)), [], [],
        COUNTS: |count| Hierarchical::default().cut(Cut::Count(count)),
        REALS: |height| Hierarchical::default().cut(Cut::Height(height));
    "cluster" single_linkage: unlabelled(Hierarchical::new(Linkage::Single)), [], [];
    "cluster" average_linkage: unlabelled(Hierarchical::new(Linkage::Average)), [], [];
    "cluster" centroid_linkage: unlabelled(Hierarchical::new(Linkage::Centroid)), [], [];
    "cluster" dbscan: unlabelled(Dbscan::new(0.5)), [], [min_samples], REALS: Dbscan::new;
    "cluster" optics: unlabelled(Optics::new(3)), [max_eps], [], COUNTS: Optics::new,
        REALS: |eps| Optics::new(3).extraction(Extraction::Eps(eps)),
        REALS: |xi| Optics::new(3).extraction(Extraction::Xi { xi, min_cluster_size: Some(usize::MAX) });
    "regression" ols: regressor(Ols::new()), [], [degree];
    "regression" ridge: regressor(Ridge::new()), [alpha], [];
    "regression" ridge_cross_validated: regressor(Ridge::cross_validated()), [], [],
        REALS: |alpha| Ridge::cross_validated().alphas([alpha, 1.0]);
    "regression" elastic_net: regressor(ElasticNet::new()), [alpha l1_ratio tol], [max_iter];
    "regression" lasso_cross_validated: regressor(Lasso::cross_validated().n_alphas(5)), [eps], [n_alphas folds];
    "regression" bayesian: regressor(BayesianRegression::new()), [prior_precision noise_precision tol], [max_iter];
    "regression" sgd: regressor(SgdRegressor::new()), [alpha l1_ratio], [],
        REALS: |rate| SgdRegressor::new().descent(descent().learning_rate(rate)),
        COUNTS: |rows| SgdRegressor::new().descent(descent().batch_size(rows));
    "regression" logistic_lbfgs: classifier(Logistic::new().solver(wideberth::regression::Solver::Lbfgs)), [c tol], [max_iter];
    "regression" stepwise: regressor(Stepwise::new()), [], [],
        REALS: |level| Stepwise::new().criterion(wideberth::regression::Criterion::PValue { enter: level, remove: level });
    "regression" mars: regressor(Mars::new()), [penalty threshold], [degree max_terms min_span end_span];
    "regression" loess: regressor(Loess::new()), [span], [degree robust_iterations];
    "regression" logistic: classifier(Logistic::new()), [c l1_ratio tol], [max_iter];
    "regression" logistic_l1: classifier(Logistic::new().l1_ratio(1.0)), [c tol], [];
    "regression" logistic_unpenalized: classifier(Logistic::unpenalized()), [tol], [];
    "regression" standardize: regressor(Standardize.then(Ridge::new())), [], [];
    "regression" min_max: regressor(MinMax::default().then(Ridge::new())), [], [],
        REALS: |high| MinMax::new(-high, high).then(Ridge::new());
    "regression" normalize: regressor(Impute::Mean.then(Normalize::L2).then(Ridge::new())), [], [];
    "regression" polynomial: regressor(PolynomialFeatures::new(2).then(Ridge::new())), [], [],
        COUNTS: |degree| PolynomialFeatures::new(degree).then(Ridge::new());
}

#[cfg(feature = "ssvm")]
#[test]
fn tagger() {
    use wideberth::ssvm::{Rescaling, Solver};

    let y = [vec![0, 1, 1], vec![2], vec![], vec![0, 1, 0]];
    for extreme in REALS {
        // The extreme is in turn every attribute's weight, one's, C and the tolerance.
        for place in 0..4 {
            let mut values = [1.0, 1.0, 1.0, 1e-3];
            values[place] = extreme;
            let [all, one, c, tol] = values;
            let x = [vec![all * one, all, -all], vec![all], vec![], vec![all; 3]];
            for (solver, rescaling) in [
                (Solver::BlockCoordinate, Rescaling::Margin),
                (Solver::BlockCoordinate, Rescaling::Slack),
                (Solver::CuttingPlane, Rescaling::Margin),
            ] {
                eprintln!("{values:?}, {solver:?}, {rescaling:?}");
                let svm = SequenceSvm::new(|x: &[f64], t, features| features.weighted("x", x[t]));
                let svm = svm.c(c).tol(tol).solver(solver).rescaling(rescaling);
                if let Ok(model) = svm.max_iter(20).fit(&x, &y) {
                    assert!(model.report().objective.is_finite());
                    assert!(model.transitions().all(|step| !step.2.is_nan()));
                    let tags = model.predict(&x).unwrap();
                    assert!(tags.iter().map(Vec::len).eq(y.iter().map(Vec::len)));
                }
            }
        }
    }
}
