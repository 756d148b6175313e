//! `wideberth svm-train`.

use std::{collections::HashMap, ffi::OsString, path::PathBuf};

use clap::{ArgAction, value_parser};
use wideberth::{
    Features, Model, Origin, Predictor, Preprocessing, Task, Value,
    estimator::{Fit, Samples},
    io::{Class, LibsvmData, LibsvmModel, LibsvmType, read_libsvm, write_libsvm_model},
    pipeline::Step,
    precomputed_kernel,
    svm::{
        ClassWeight, MatrixKernel, NuSvc, NuSvr, OneClass, Polynomial, Rbf, Sigmoid, Svc, Svm, Svr,
    },
};

use super::{laplace_lines, scores, switch};
use crate::{
    data::Dataset,
    describe,
    estimator::{Estimator, Prepare},
    failure::{Failure, Result},
    places,
    printf::brief,
    report::Report,
    session::Session,
    training::warn_unless_converged,
    validation::Validation,
};

#[derive(clap::Args)]
#[command(
    disable_help_flag = true,
    args_override_self = true,
    allow_negative_numbers = true
)]
pub struct SvmTrain {
    /// The type: 0 C-SVC, 1 nu-SVC, 2 one-class, 3 epsilon-SVR, 4 nu-SVR
    #[arg(short, value_name = "TYPE", default_value_t = 0, value_parser = value_parser!(u8).range(..5))]
    svm_type: u8,
    /// The kernel: 0 linear, 1 polynomial, 2 RBF, 3 sigmoid, 4 precomputed
    #[arg(short = 't', default_value_t = 2, value_parser = value_parser!(u8).range(..5))]
    kernel: u8,
    /// The degree of a polynomial kernel
    #[arg(short, long, default_value_t = 3)]
    degree: u32,
    /// The kernel's gamma [default: 1 / the highest index]
    #[arg(short, long)]
    gamma: Option<f64>,
    /// The constant term of a polynomial or sigmoid kernel
    #[arg(short = 'r', long, default_value_t = 0.0, allow_hyphen_values = true)]
    coef0: f64,
    /// The penalty of C-SVC, epsilon-SVR and nu-SVR
    #[arg(short, long, default_value_t = 1.0)]
    c: f64,
    /// The share nu of nu-SVC, one-class and nu-SVR
    #[arg(short, long, default_value_t = 0.5)]
    nu: f64,
    /// The largest error that costs epsilon-SVR nothing
    #[arg(short = 'p', long, default_value_t = 0.1)]
    epsilon: f64,
    /// The memory for kernel values
    #[arg(short = 'm', long, value_name = "MB", default_value_t = 100.0)]
    cache_size: f64,
    /// The tolerance of the stopping rule
    #[arg(short = 'e', long, default_value_t = 0.001)]
    tol: f64,
    /// Whether to use shrinking
    #[arg(short = 'h', value_name = "0|1", default_value = "1", value_parser = switch, action = ArgAction::Set)]
    shrinking: bool,
    /// Whether to calibrate probabilities
    #[arg(short = 'b', value_name = "0|1", default_value = "0", value_parser = switch, action = ArgAction::Set)]
    probabilities: bool,
    /// Multiplies C for one class of C-SVC; also written as in LIBSVM, `-w1 5 -w-1 2`
    #[arg(short = 'w', long, value_name = "LABEL=WEIGHT", value_parser = class_weight, allow_hyphen_values = true)]
    class_weight: Vec<(f64, f64)>,
    /// Cross-validate on this many folds, and write no model
    #[arg(short = 'v', long, value_name = "N")]
    folds: Option<usize>,
    /// Print help
    #[arg(long, action = ArgAction::Help)]
    help: Option<bool>,
    /// The training data, in LIBSVM's format
    data: PathBuf,
    /// The model file to write [default: the data's name and .model, in the current folder]
    model: Option<PathBuf>,
}

fn class_weight(text: &str) -> Result<(f64, f64), &'static str> {
    let parse = |(label, weight): (&str, &str)| label.parse().ok().zip(weight.parse().ok());
    (text.split_once('=').and_then(parse)).ok_or("expected a label and a weight, as in -w1 5")
}

/// Rewrites each `-wLABEL WEIGHT` of `svm-train`, which no usual parser takes, as one argument.
pub fn with_weights_joined(mut arguments: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let (mut joined, mut is_svm_train) = (Vec::new(), false);
    while let Some(mut argument) = arguments.next() {
        is_svm_train |= argument == "svm-train";
        let label = argument.to_str().and_then(|flag| flag.strip_prefix("-w"));
        if is_svm_train && label.is_some_and(|label| label.parse::<f64>().is_ok()) {
            argument.push("=");
            argument.extend(arguments.next());
        }
        joined.push(argument);
    }
    joined
}

impl SvmTrain {
    pub fn run(&self, session: &mut Session) -> Result<Report> {
        let output = self.model.clone().unwrap_or_else(|| {
            let mut name = self.data.file_name().unwrap_or_default().to_owned();
            name.push(".model");
            name.into()
        });
        session.check_files(&[&self.data], &[self.folds.is_none().then_some(&output)])?;
        let file = read_libsvm(&self.data)?;
        let kernel = self.kernel(file.x.columns().saturating_sub(1));
        let (data, labels) = self.dataset(file)?;
        let weights = self.weights(&labels, session);
        let estimator = self.estimator(kernel, &weights, session);

        let mut report = Report::default();
        if let Some(folds) = self.folds {
            let as_read = Prepare::unscaled(&data.x);
            if folds > data.x.len() {
                session.warn("there are more folds than rows, so each row is one fold");
            }
            let validation = Validation::Folds(folds.min(data.x.len()));
            let pipeline = as_read.then(estimator);
            let predicted = validation.predict(&pipeline, &data, session.seed, &session.context)?;
            for score in scores(data.task, &predicted, &mut report)? {
                report.text(format_args!("Cross Validation {score}"));
            }
            return Ok(report);
        }

        let labels = self.whole_numbers(&labels)?;
        let model = estimator.fit_with(&data.rows()?, &session.context)?;
        let mut record = model.to_libsvm()?;
        record.svm_type = self.svm_type();
        (record.labels.iter_mut()).for_each(|label| *label = labels[*label as usize]);
        write_libsvm_model(&output, &record)?;
        warn_unless_converged(&model, || Some("scale the data".into()), session);
        if labels.len() == 1 {
            session.warn("the training data has only one class");
        }
        if session.json {
            describe::convergence(&model, &mut report);
            report.data("support_vectors", record.support_vectors.len());
        } else if !session.quiet {
            describe(&model, &record, &weights, &mut report);
        }
        Ok(report)
    }

    fn svm_type(&self) -> LibsvmType {
        LibsvmType::ALL[usize::from(self.svm_type)]
    }

    fn kernel(&self, highest_index: usize) -> MatrixKernel {
        // LIBSVM takes a gamma of 0 as absent.
        let given = self.gamma.filter(|&gamma| gamma != 0.0);
        let gamma = given.unwrap_or(1.0 / highest_index.max(1) as f64);
        match self.kernel {
            0 => MatrixKernel::Linear,
            1 => Polynomial::new(self.degree)
                .gamma(gamma)
                .coef0(self.coef0)
                .into(),
            2 => Rbf::new(gamma).into(),
            3 => Sigmoid::new(gamma, self.coef0).into(),
            _ => MatrixKernel::Precomputed,
        }
    }

    /// The data, and a classifier's labels in LIBSVM's order. Each class is renamed to its
    /// position there, so that signs, ties and columns come out as in LIBSVM.
    fn dataset(&self, file: LibsvmData) -> Result<(Dataset, Vec<f64>)> {
        let mut labels = Vec::new();
        let numbers = || file.targets.iter().copied().map(Value::Number).collect();
        let (task, targets) = match self.svm_type() {
            LibsvmType::OneClass => (Task::Novelty, numbers()),
            LibsvmType::EpsilonSvr | LibsvmType::NuSvr => (Task::Regression, numbers()),
            LibsvmType::CSvc | LibsvmType::NuSvc => {
                let (classes, mut positions) = (file.classes()?, HashMap::new());
                for (class, &label) in classes.iter().zip(&file.targets) {
                    positions.entry(class).or_insert_with(|| {
                        labels.push(label);
                        labels.len() - 1
                    });
                }
                let mut names = Vec::from_iter((0..labels.len()).map(position_class));
                if labels == [-1.0, 1.0] {
                    labels.reverse();
                    names.reverse();
                }
                let rename = |class| Value::Class(names[positions[class]].clone());
                (Task::Classification, classes.iter().map(rename).collect())
            }
        };
        let x = match self.kernel {
            4 => precomputed_kernel(&file.x).map_err(|error| {
                self.fault(places::in_file(error, &Preprocessing::default(), Some).into_message())
            })?,
            _ => file.x,
        };
        let data = Dataset::new(task, Features::Matrix(x), Some(targets), Origin::default());
        Ok((data, labels))
    }

    fn whole_numbers(&self, labels: &[f64]) -> Result<Vec<i32>> {
        let whole = |&label: &f64| match label as i32 {
            whole if f64::from(whole) == label => Ok(whole),
            _ => Err(self.fault(format!(
                "a LIBSVM model cannot hold the label {label}; use -s 3 for a regression, or \
                 `wideberth train svc`"
            ))),
        };
        labels.iter().map(whole).collect()
    }

    fn fault(&self, problem: impl std::fmt::Display) -> Failure {
        Failure::Other(format!("{}: {problem}", self.data.display()))
    }

    /// The weight of each of `labels`.
    fn weights(&self, labels: &[f64], session: &Session) -> Vec<f64> {
        let mut weights = vec![1.0; labels.len()];
        for &(label, weight) in &self.class_weight {
            match labels.iter().position(|&known| known == label) {
                Some(position) => weights[position] *= weight,
                None => session.warn(&format!("-w names {label}, which is no class")),
            }
        }
        weights
    }

    fn estimator(&self, kernel: MatrixKernel, weights: &[f64], session: &Session) -> Estimator {
        match self.svm_type() {
            LibsvmType::CSvc => {
                let weights = (0..).map(position_class).zip(weights.to_vec()).collect();
                let svc: Svc<_, _> = self.machine(kernel, session);
                Estimator::classifier_by_name(
                    svc.c(self.c).class_weight(ClassWeight::Given(weights)),
                )
            }
            LibsvmType::NuSvc => {
                Estimator::classifier_by_name(NuSvc::nu(self.machine(kernel, session), self.nu))
            }
            LibsvmType::OneClass => {
                Estimator::unsupervised(OneClass::nu(self.machine(kernel, session), self.nu))
            }
            LibsvmType::EpsilonSvr => {
                let svr = Svr::epsilon(self.machine(kernel, session), self.epsilon);
                Estimator::regressor(svr.c(self.c))
            }
            LibsvmType::NuSvr => {
                Estimator::regressor(NuSvr::nu(self.machine(kernel, session), self.nu).c(self.c))
            }
        }
    }

    fn machine<T: Default>(&self, kernel: MatrixKernel, session: &Session) -> Svm<MatrixKernel, T> {
        Svm::new(kernel)
            .tol(self.tol)
            .cache_size(self.cache_size)
            .shrinking(self.shrinking)
            .probabilities(self.probabilities)
            .seed(session.seed)
    }
}

/// Adds LIBSVM's lines about each decision function.
fn describe(model: &Model, record: &LibsvmModel, weights: &[f64], report: &mut Report) {
    let summaries = match &model.predictor {
        Predictor::Svc(svc) => svc.summaries(),
        Predictor::Svr(svr) => svr.summaries(),
        Predictor::OneClass(svm) => svm.summaries(),
        _ => &[],
    };
    let weight = |label: &Class| weights[label.number().unwrap_or_default() as usize];
    let weights = Vec::from_iter(model.outcomes().iter().filter_map(Value::class).map(weight));
    let mut are_even = (weights.iter().enumerate())
        .flat_map(|(i, a)| weights[i + 1..].iter().map(move |b| a == b));
    let mut equivalent = || match record.svm_type {
        LibsvmType::CSvc => are_even.next()?.then_some("nu"),
        LibsvmType::NuSvc => Some("C"),
        LibsvmType::OneClass => None,
        LibsvmType::EpsilonSvr => Some("nu"),
        LibsvmType::NuSvr => Some("epsilon"),
    };
    if let (Some([sigma]), None) = (record.prob_a.as_deref(), &record.prob_b) {
        report.text(laplace_lines(&format!(" {}", brief(*sigma))));
    }
    for (summary, rho) in summaries.iter().zip(&record.rho) {
        let fit = summary.report;
        report.text(format_args!(
            "*\noptimization finished, #iter = {}",
            fit.iterations
        ));
        if let Some(name) = equivalent() {
            report.text(format_args!("{name} = {:.6}", summary.equivalent));
        }
        report.text(format_args!(
            "obj = {:.6}, rho = {rho:.6}",
            fit.objective + 0.0
        ));
        let (all, bounded) = (summary.support_vectors, summary.bounded);
        report.text(format_args!("nSV = {all}, nBSV = {bounded}"));
    }
    if record.svm_type.is_classifier() {
        report.text(format_args!("Total nSV = {}", record.support_vectors.len()));
    }
}

fn position_class(position: usize) -> Class {
    Class::from(position as f64)
}
