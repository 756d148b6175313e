//! Kernel support vector machines.

mod separation;
mod show;

use clap::Args;
use wideberth::{
    Task, Value,
    estimator::{Data, Fit, Samples, Transform},
    io::{Class, Shortest},
    pipeline::{Scale, Standardize},
    svm::{
        ClassWeight, Gamma, MatrixKernel, NuSvc, NuSvr, OneClass, Options, Polynomial, Rbf,
        Sigmoid, Svc, Svm, Svr,
    },
    vectors::{Rows, sparse::squared_distance},
};

use crate::{
    algorithm::{Algorithm, Axis, Criterion, Family, Parameters, Setup},
    data::Dataset,
    estimator::Estimator,
    failure::{Failure, Result},
    printf::general,
};

pub const FAMILY: Family = Family {
    algorithms: &[
        Algorithm::new::<SvcFlags>("svc", "Support vector classification"),
        Algorithm::new::<NuSvcFlags>("nu-svc", "The same, with a share nu in place of C"),
        Algorithm::new::<SvrFlags>("svr", "Support vector regression"),
        Algorithm::new::<NuSvrFlags>("nu-svr", "The same, with a share nu in place of epsilon"),
        Algorithm::new::<OneClassFlags>("one-class", "Novelty detection: 1 if usual, -1 if not"),
    ],
    describe: show::describe,
    review: |_, _, _, _| (),
    plot: show::plot,
};

/// The number of pairs of rows from which `tune` estimates their usual distance.
const PAIRS: usize = 500;
const PENALTIES: [f64; 4] = [0.1, 1.0, 10.0, 100.0];

#[derive(Args)]
struct Machine {
    /// The kernel
    #[arg(long, default_value = "rbf")]
    kernel: KernelName,
    /// The kernel's gamma: a number, scale for 1 / (features × variance), or auto for 1 / features
    #[arg(long, default_value = "scale", value_parser = gamma)]
    gamma: Gamma,
    /// The degree of the poly kernel
    #[arg(long, default_value_t = Polynomial::default().degree)]
    degree: u32,
    /// The constant term of the poly and sigmoid kernels
    #[arg(long, default_value_t = 0.0, allow_hyphen_values = true)]
    coef0: f64,
    /// The largest violation of the optimality conditions [default: 0.001]
    #[arg(long)]
    tol: Option<f64>,
    /// The most steps for each decision function
    #[arg(long, value_name = "N")]
    max_iter: Option<u64>,
    /// The memory for kernel values
    #[arg(long, value_name = "MB", default_value_t = Options::default().cache_size)]
    cache_size: f64,
    /// Keep every variable in play until the end
    #[arg(long)]
    no_shrinking: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum KernelName {
    Rbf,
    Linear,
    #[value(alias = "polynomial")]
    Poly,
    Sigmoid,
}

fn gamma(text: &str) -> Result<Gamma, &'static str> {
    match text {
        "scale" => Ok(Gamma::Scale),
        "auto" => Ok(Gamma::Auto),
        number => (number.parse().map(Gamma::Value)).or(Err("expected a number, scale or auto")),
    }
}

impl Machine {
    /// The machine, whose default tolerance is for targets of the size `unit`.
    fn build<T: Default>(&self, setup: &Setup<'_>, unit: f64) -> Svm<MatrixKernel, T> {
        let Self { gamma, coef0, .. } = *self;
        let kernel = match self.kernel {
            KernelName::Rbf => Rbf::new(gamma).into(),
            KernelName::Linear => MatrixKernel::Linear,
            KernelName::Poly => Polynomial::new(self.degree)
                .gamma(gamma)
                .coef0(coef0)
                .into(),
            KernelName::Sigmoid => Sigmoid::new(gamma, coef0).into(),
        };
        let usual = Options::default();
        let options = Options {
            // The library itself tightens the tolerance for small targets.
            tolerance: self.tol.unwrap_or(usual.tolerance * unit.max(1.0)),
            max_iterations: self.max_iter,
            cache_size: self.cache_size,
            shrinking: !self.no_shrinking,
            ..usual
        };
        let machine = Svm::new(kernel).options(options);
        machine.probabilities(setup.probabilities).seed(setup.seed)
    }

    /// `axes`, followed by the kernel's own.
    fn grid(&self, mut axes: Vec<Axis>, setup: &Setup<'_>) -> Result<Vec<Axis>> {
        axes.extend(match self.kernel {
            KernelName::Linear => None,
            KernelName::Poly => Some(Axis::new("degree", [2, 3, 4])),
            KernelName::Rbf | KernelName::Sigmoid => {
                let factors = [1.0 / 16.0, 0.25, 1.0, 4.0, 16.0];
                Some(multiples("gamma", usual_gamma(setup)?, &factors))
            }
        });
        Ok(axes)
    }
}

pub fn multiples(flag: &str, unit: f64, factors: &[f64]) -> Axis {
    let rounded = |factor| Shortest(general(factor * unit, 2).parse().unwrap_or(unit));
    Axis::new(flag, factors.iter().map(rounded))
}

/// The γ at which rows of the usual distance have an RBF kernel of e⁻².
fn usual_gamma(setup: &Setup<'_>) -> Result<f64> {
    let x = &setup.data.x;
    let prepare = setup.prepare.steps(setup.data)?;
    let rows = Vec::from_iter((0..x.len()).step_by(x.len().div_ceil(2 * PAIRS)));
    let sample = prepare
        .transform(&x.select(&rows))?
        .matrix()?
        .to_sparse::<f64>()?;
    let half = rows.len() / 2;
    let distance = |row| squared_distance(sample.row(row), sample.row(row + half));
    let gamma = 2.0 * half as f64 / (0..half).map(distance).sum::<f64>();
    Ok(if gamma.is_normal() { gamma } else { 1.0 })
}

#[derive(Args)]
pub struct Classes {
    /// Weights for the classes: balanced, or a list such as spam=5,ham=1
    #[arg(long, value_name = "WEIGHTS", value_parser = class_weight, allow_hyphen_values = true)]
    class_weight: Option<ClassWeight<Class>>,
}

fn class_weight(text: &str) -> Result<ClassWeight<Class>, &'static str> {
    if text == "balanced" {
        return Ok(ClassWeight::Balanced);
    }
    let pair = |pair: &str| {
        let (label, weight) = pair.rsplit_once(['=', ':'])?;
        Some((label.trim().into(), weight.trim().parse().ok()?))
    };
    let pairs = text.split(',').map(pair).collect::<Option<_>>();
    (pairs.map(ClassWeight::Given)).ok_or("expected balanced, or a list such as spam=5,ham=1")
}

impl Classes {
    pub fn weights(&self, data: &Dataset) -> Result<ClassWeight<Class>> {
        let weights = self
            .class_weight
            .clone()
            .unwrap_or(ClassWeight::Given(Vec::new()));
        let is_absent =
            |class: &&Class| !data.targets.contains(&Some(Value::Class((*class).clone())));
        if let ClassWeight::Given(given) = &weights
            && let Some(class) = given.iter().map(|(class, _)| class).find(is_absent)
        {
            let class = class.as_str();
            return Err(Failure::Usage(format!(
                "--class-weight names {class:?}, which no row has"
            )));
        }
        Ok(weights)
    }
}

#[derive(Args)]
struct SvcFlags {
    /// The penalty for a row on the wrong side of the margin
    #[arg(long, default_value_t = 1.0)]
    c: f64,
    #[command(flatten)]
    classes: Classes,
    #[command(flatten)]
    machine: Machine,
}

impl Parameters for SvcFlags {
    fn task(&self) -> Option<Task> {
        Some(Task::Classification)
    }

    fn estimator(&self, setup: &Setup<'_>) -> Result<Estimator> {
        let svc = Svc::c(self.machine.build(setup, 1.0), self.c);
        Ok(Estimator::classifier_by_name(
            svc.class_weight(self.classes.weights(setup.data)?),
        ))
    }

    fn grid(&self, setup: &Setup<'_>) -> Result<Vec<Axis>> {
        self.machine.grid(vec![Axis::new("c", PENALTIES)], setup)
    }
}

#[derive(Args)]
struct NuSvcFlags {
    /// At least the share of margin errors, and at most the share of support vectors
    #[arg(long, default_value_t = 0.5)]
    nu: f64,
    #[command(flatten)]
    classes: Classes,
    #[command(flatten)]
    machine: Machine,
}

impl Parameters for NuSvcFlags {
    fn task(&self) -> Option<Task> {
        Some(Task::Classification)
    }

    fn estimator(&self, setup: &Setup<'_>) -> Result<Estimator> {
        let svc = NuSvc::nu(self.machine.build(setup, 1.0), self.nu);
        Ok(Estimator::classifier_by_name(
            svc.class_weight(self.classes.weights(setup.data)?),
        ))
    }

    fn grid(&self, setup: &Setup<'_>) -> Result<Vec<Axis>> {
        self.machine
            .grid(vec![Axis::new("nu", [0.02, 0.1, 0.2, 0.35, 0.5])], setup)
    }
}

#[derive(Args)]
pub struct Errors {
    /// The penalty for each unit of error outside the tube [default: 1, which on a scaled table is
    /// in standard deviations of the target, as the default --epsilon and --tol then are]
    #[arg(long)]
    pub c: Option<f64>,
}

impl Errors {
    /// The unit of the default C, ε and tolerance. Where the columns are scaled, it makes the fit
    /// that of a standardised target, so that prices do as well as proportions.
    pub fn unit(&self, setup: &Setup<'_>) -> Result<f64> {
        let is_scaled = setup.prepare.is_table && setup.prepare.scale != Scale::None;
        if is_scaled && self.c.is_none() {
            deviation(setup.data)
        } else {
            Ok(1.0)
        }
    }

    fn grid(&self, setup: &Setup<'_>) -> Result<Vec<Axis>> {
        let unit = deviation(setup.data)?;
        let tolerance = Options::default().tolerance;
        Ok(vec![
            multiples("c", unit, &PENALTIES[..3]),
            multiples("tol", unit.max(1.0), &[tolerance]),
        ])
    }
}

/// The standard deviation of the targets, or 1 if they are all equal.
fn deviation(data: &Dataset) -> Result<f64> {
    let targets = data.targets.iter().flatten().filter_map(Value::number);
    let column = Vec::from_iter(targets.map(|target| [target]));
    let rows = Data::unlabelled(&column)?.with_weights(data.weights.as_deref())?;
    let factor = Standardize
        .fit_with(&rows, &Default::default())?
        .affine(0)
        .factor;
    Ok(if factor.is_normal() {
        factor.recip()
    } else {
        1.0
    })
}

#[derive(Args)]
struct SvrFlags {
    #[command(flatten)]
    errors: Errors,
    /// The largest error that costs nothing [default: 0.1]
    #[arg(long)]
    epsilon: Option<f64>,
    #[command(flatten)]
    machine: Machine,
}

impl Parameters for SvrFlags {
    fn task(&self) -> Option<Task> {
        Some(Task::Regression)
    }

    fn estimator(&self, setup: &Setup<'_>) -> Result<Estimator> {
        let unit = self.errors.unit(setup)?;
        let svr = Svr::epsilon(
            self.machine.build(setup, unit),
            self.epsilon.unwrap_or(0.1 * unit),
        );
        Ok(Estimator::regressor(svr.c(self.errors.c.unwrap_or(unit))))
    }

    fn grid(&self, setup: &Setup<'_>) -> Result<Vec<Axis>> {
        let mut axes = self.errors.grid(setup)?;
        axes.push(multiples("epsilon", deviation(setup.data)?, &[0.1]));
        self.machine.grid(axes, setup)
    }
}

#[derive(Args)]
struct NuSvrFlags {
    #[command(flatten)]
    errors: Errors,
    /// At least the share of rows outside the tube, and at most the share of support vectors
    #[arg(long, default_value_t = 0.5)]
    nu: f64,
    #[command(flatten)]
    machine: Machine,
}

impl Parameters for NuSvrFlags {
    fn task(&self) -> Option<Task> {
        Some(Task::Regression)
    }

    fn estimator(&self, setup: &Setup<'_>) -> Result<Estimator> {
        let unit = self.errors.unit(setup)?;
        let svr = NuSvr::nu(self.machine.build(setup, unit), self.nu);
        Ok(Estimator::regressor(svr.c(self.errors.c.unwrap_or(unit))))
    }

    fn grid(&self, setup: &Setup<'_>) -> Result<Vec<Axis>> {
        self.machine.grid(self.errors.grid(setup)?, setup)
    }
}

#[derive(Args)]
struct OneClassFlags {
    /// At least the share of training outliers, and at most the share of support vectors
    #[arg(long, default_value_t = 0.5)]
    nu: f64,
    #[command(flatten)]
    machine: Machine,
}

impl Parameters for OneClassFlags {
    fn task(&self) -> Option<Task> {
        Some(Task::Novelty)
    }

    fn estimator(&self, setup: &Setup<'_>) -> Result<Estimator> {
        Ok(Estimator::unsupervised(OneClass::nu(
            self.machine.build(setup, 1.0),
            self.nu,
        )))
    }

    fn grid(&self, setup: &Setup<'_>) -> Result<Vec<Axis>> {
        self.machine
            .grid(vec![Axis::new("nu", [0.01, 0.05, 0.1, 0.2])], setup)
    }

    fn criterion(&self) -> Option<Criterion> {
        Some(separation::CRITERION)
    }
}
