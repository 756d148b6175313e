//! Nearest neighbours, naive Bayes, discriminant analysis and learning vector quantisation.

use clap::Args;
use wideberth::{
    Model, Predictor, Task,
    classify::{
        BernoulliNb, Distance, GaussianNb, Glvq, KNeighbors, Lda, Lvq1, Mean, MultinomialNb,
        Neighborhoods, Qda, Shrinkage, Vote, Weighting,
    },
    estimator::Slots,
    neighbors::{Index, MatrixIndex},
};

use crate::{
    algorithm::{Algorithm, Axis, Family, Parameters, Setup, TaskFlag},
    data::Dataset,
    describe,
    estimator::Estimator,
    failure::{Failure, Result},
    points,
    report::Report,
    session::Session,
};

pub const FAMILY: Family = Family {
    algorithms: &[
        Algorithm::new::<KnnFlags>("knn", "The vote or the mean of the k nearest rows"),
        Algorithm::new::<NaiveBayesFlags>(
            "naive-bayes",
            "Naive Bayes: Gaussian, multinomial or Bernoulli",
        ),
        Algorithm::new::<DiscriminantFlags<false>>("lda", "Linear discriminant analysis"),
        Algorithm::new::<DiscriminantFlags<true>>("qda", "Quadratic discriminant analysis"),
        Algorithm::new::<LvqFlags>(
            "lvq",
            "Learning vector quantisation: a few prototypes for each class",
        ),
    ],
    describe,
    review,
    plot: |_, _| Ok(None),
};

/// Fails at the first of `flags` that was given although it does nothing for this `choice`.
fn refuse_unused(choice: &str, flags: &[(&str, bool)]) -> Result<()> {
    match flags.iter().find(|(_, is_given)| *is_given) {
        Some((flag, _)) => Err(Failure::Usage(format!(
            "--{flag} does not apply to {choice}"
        ))),
        None => Ok(()),
    }
}

#[derive(Args)]
struct KnnFlags {
    /// The number of neighbours
    #[arg(long, default_value_t = 5)]
    k: usize,
    /// The distance: euclidean, manhattan, chebyshev or cosine
    #[arg(long, default_value_t)]
    metric: Distance,
    /// The neighbours' voices: equal, or one over their distance
    #[arg(long, default_value = "uniform")]
    weights: Voices,
    #[command(flatten)]
    task: TaskFlag,
}

choices!(Voices for Weighting {
    Uniform => Self::Uniform,
    Distance => Self::Distance,
});

impl KnnFlags {
    fn build<T>(&self) -> KNeighbors<T> {
        KNeighbors::new(self.k)
            .metric(self.metric)
            .weights(self.weights.into())
    }
}

impl Parameters for KnnFlags {
    fn task(&self) -> Option<Task> {
        self.task.get()
    }

    fn estimator(&self, setup: &Setup<'_>) -> Result<Estimator> {
        Ok(match setup.data.task {
            Task::Regression => Estimator::regressor(self.build::<Mean>()),
            _ => Estimator::classifier(self.build::<Vote>()),
        })
    }

    fn grid(&self, _: &Setup<'_>) -> Result<Vec<Axis>> {
        Ok(vec![
            Axis::new("k", [1, 3, 5, 9, 15, 25]),
            Axis::new("weights", ["uniform", "distance"]),
        ])
    }
}

#[derive(Args)]
struct NaiveBayesFlags {
    /// The distribution of a column within a class
    #[arg(long, visible_alias = "distribution", default_value = "gaussian")]
    kind: Kind,
    /// Gaussian: a column's least variance in a class, as a share of its mean within classes [default: 1e-6]
    #[arg(long, value_name = "SHARE")]
    var_smoothing: Option<f64>,
    /// Multinomial and Bernoulli: what is added to every count [default: 1]
    #[arg(long)]
    alpha: Option<f64>,
    /// Bernoulli: the value above which a cell counts as present [default: 0]
    #[arg(long, value_name = "THRESHOLD")]
    binarize: Option<f64>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Kind {
    Gaussian,
    Multinomial,
    Bernoulli,
}

impl Parameters for NaiveBayesFlags {
    fn task(&self) -> Option<Task> {
        Some(Task::Classification)
    }

    fn is_scaled(&self) -> bool {
        false
    }

    fn estimator(&self, _: &Setup<'_>) -> Result<Estimator> {
        let unused = [
            (
                "var-smoothing",
                self.var_smoothing.is_some() && self.kind != Kind::Gaussian,
            ),
            ("alpha", self.alpha.is_some() && self.kind == Kind::Gaussian),
            (
                "binarize",
                self.binarize.is_some() && self.kind != Kind::Bernoulli,
            ),
        ];
        refuse_unused("this --kind of naive Bayes", &unused)?;
        Ok(match self.kind {
            Kind::Gaussian => Estimator::classifier(given!(GaussianNb::new(), self, var_smoothing)),
            Kind::Multinomial => Estimator::classifier(given!(MultinomialNb::new(), self, alpha)),
            Kind::Bernoulli => {
                Estimator::classifier(given!(BernoulliNb::new(), self, alpha, binarize))
            }
        })
    }

    fn grid(&self, _: &Setup<'_>) -> Result<Vec<Axis>> {
        Ok(vec![match self.kind {
            Kind::Gaussian => Axis::new("var-smoothing", [1e-6, 1e-3, 0.01, 0.1, 0.3]),
            _ => Axis::new("alpha", [0.001, 0.01, 0.1, 1.0, 10.0]),
        }])
    }
}

#[derive(Args)]
struct DiscriminantFlags<const IS_QUADRATIC: bool> {
    /// How far covariances are drawn towards a simpler one: from 0 to 1, or auto
    #[arg(long, default_value = "0", value_parser = shrinkage)]
    shrinkage: Shrinkage,
}

fn shrinkage(text: &str) -> Result<Shrinkage, &'static str> {
    match text {
        "auto" => Ok(Shrinkage::Auto),
        number => (number.parse().map(Shrinkage::Fixed)).or(Err("expected a number or auto")),
    }
}

impl<const IS_QUADRATIC: bool> Parameters for DiscriminantFlags<IS_QUADRATIC> {
    fn task(&self) -> Option<Task> {
        Some(Task::Classification)
    }

    /// A fixed shrinkage gives all columns one variance, which the widest would set.
    fn is_scaled(&self) -> bool {
        matches!(self.shrinkage, Shrinkage::Fixed(share) if share > 0.0)
    }

    fn estimator(&self, _: &Setup<'_>) -> Result<Estimator> {
        Ok(match IS_QUADRATIC {
            false => Estimator::classifier(Lda::new().shrinkage(self.shrinkage)),
            true => Estimator::classifier(Qda::new().shrinkage(self.shrinkage)),
        })
    }

    fn grid(&self, _: &Setup<'_>) -> Result<Vec<Axis>> {
        Ok(vec![Axis::new(
            "shrinkage",
            ["0", "auto", "0.01", "0.1", "0.5"],
        )])
    }
}

#[derive(Args)]
struct LvqFlags {
    /// The number of prototypes for each class
    #[arg(long, visible_alias = "prototypes-per-class", default_value_t = 1)]
    k: usize,
    /// The learning rule
    #[arg(long, default_value = "glvq")]
    kind: Rule,
    /// The passes of lvq1, or the most iterations of glvq [default: 10 or 1000]
    #[arg(long, visible_alias = "max-iter", value_name = "N")]
    epochs: Option<usize>,
    /// lvq1: the first rate [default: 0.01]
    #[arg(long, value_name = "RATE")]
    learning_rate: Option<f64>,
    /// glvq: how much only rows near a boundary count [default: 10]
    #[arg(long)]
    beta: Option<f64>,
    /// glvq: the least gain in 25 iterations [default: 0.001]
    #[arg(long)]
    tol: Option<f64>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Rule {
    Glvq,
    Lvq1,
}

impl Parameters for LvqFlags {
    fn task(&self) -> Option<Task> {
        Some(Task::Classification)
    }

    fn estimator(&self, setup: &Setup<'_>) -> Result<Estimator> {
        Ok(match self.kind {
            Rule::Glvq => {
                refuse_unused(
                    "--kind glvq",
                    &[("learning-rate", self.learning_rate.is_some())],
                )?;
                let lvq = Glvq::new().prototypes_per_class(self.k).seed(setup.seed);
                let lvq = self.epochs.into_iter().fold(lvq, Glvq::max_iter);
                Estimator::classifier(given!(lvq, self, beta, tol))
            }
            Rule::Lvq1 => {
                refuse_unused(
                    "--kind lvq1",
                    &[("beta", self.beta.is_some()), ("tol", self.tol.is_some())],
                )?;
                let lvq = Lvq1::new().prototypes_per_class(self.k).seed(setup.seed);
                Estimator::classifier(given!(lvq, self, epochs, learning_rate))
            }
        })
    }

    fn grid(&self, _: &Setup<'_>) -> Result<Vec<Axis>> {
        Ok(vec![Axis::new("k", [1, 2, 4, 8])])
    }
}

fn describe(model: &Model, report: &mut Report) {
    match &model.predictor {
        Predictor::KnnClassifier(knn) => describe_neighbours(knn, report),
        Predictor::KnnRegressor(knn) => describe_neighbours(knn, report),
        Predictor::GaussianNb(bayes) => {
            report.add("kind", "gaussian");
            report.add("priors", bayes.priors());
        }
        Predictor::CountsNb(bayes) => {
            report.add(
                "kind",
                bayes.threshold().map_or("multinomial", |_| "bernoulli"),
            );
            report.add("binarize", bayes.threshold());
        }
        Predictor::Lda(lda) => {
            report.add("priors", lda.priors());
            describe::planes(model, lda.planes(), report);
        }
        Predictor::Qda(qda) => {
            report.add("priors", qda.priors());
            let means = Vec::from_iter(qda.means());
            describe_points(
                model,
                "means",
                &describe::class_names(model),
                qda.columns(),
                &means,
                report,
            );
        }
        Predictor::Lvq(lvq) => {
            let classes = describe::class_names(model)
                .into_iter()
                .zip(lvq.prototypes());
            let labels = Vec::from_iter(classes.flat_map(|(class, own)| vec![class; own.len()]));
            let all = Vec::from_iter(lvq.prototypes().iter().flatten().map(Vec::as_slice));
            report.add("prototypes", all.len());
            describe_points(model, "positions", &labels, lvq.columns(), &all, report);
            report.data("prototype_classes", labels);
        }
        _ => {}
    }
}

fn describe_points(
    model: &Model,
    key: &'static str,
    labels: &[String],
    slots: &Slots,
    all: &[&[f64]],
    report: &mut Report,
) {
    let value = |point: usize, column| slots.find(column).map_or(0.0, |slot| all[point][slot]);
    points::describe(model, key, labels, slots.width, value, report);
}

/// Warns if weights leave a query fewer than half of its k neighbours.
fn review(model: &Model, data: &Dataset, session: &Session, _: &mut Report) {
    let k = match &model.predictor {
        Predictor::KnnClassifier(knn) => knn.k(),
        Predictor::KnnRegressor(knn) => knn.k(),
        _ => return,
    };
    let weights = data
        .weights
        .iter()
        .flatten()
        .filter(|&&weight| weight > 0.0);
    let places = weights
        .clone()
        .map(|weight| weight.clamp(1.0, k as f64))
        .sum::<f64>()
        / weights.count() as f64;
    if places >= 2.0 {
        session.warn(&format!(
            "a row of weight w takes w of the {k} places, so about {:.0} row(s) decide; divide the weights by their mean, or raise --k",
            k as f64 / places
        ));
    }
}

fn describe_neighbours<T: Copy + Sync>(knn: &Neighborhoods<T, MatrixIndex>, report: &mut Report) {
    report.add("k", knn.k());
    let is_uniform = knn.weighting() == Weighting::Uniform;
    report.add("weights", if is_uniform { "uniform" } else { "distance" });
    report.add("metric", knn.index().distance().name());
    report.add("stored_rows", knn.index().len());
}
