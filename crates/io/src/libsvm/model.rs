//! A LIBSVM model as a plain record.

use std::collections::BTreeSet;

use wideberth_vectors::{Csr, MatrixView, Row, Rows, Samples};

use super::rows::check_serial;

/// The number of values in `prob_density_marks`.
const DENSITY_MARKS: usize = 10;

/// The problem that a model solves.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LibsvmType {
    /// Classification with a penalty C.
    CSvc,
    /// Classification with ν.
    NuSvc,
    /// Novelty detection.
    OneClass,
    /// Regression with a tube of width ε.
    EpsilonSvr,
    /// Regression with ν.
    NuSvr,
}

impl LibsvmType {
    /// Every type, in the order of `svm-train -s`.
    pub const ALL: [Self; 5] = [
        Self::CSvc,
        Self::NuSvc,
        Self::OneClass,
        Self::EpsilonSvr,
        Self::NuSvr,
    ];

    /// The name in a model file.
    pub fn name(self) -> &'static str {
        ["c_svc", "nu_svc", "one_class", "epsilon_svr", "nu_svr"][self as usize]
    }

    /// Whether the model has labels.
    pub fn is_classifier(self) -> bool {
        matches!(self, Self::CSvc | Self::NuSvc)
    }
}

/// A model's kernel.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum LibsvmKernel {
    /// a·b.
    Linear,
    /// (γ a·b + coef0)^degree.
    Polynomial {
        /// The exponent.
        degree: u32,
        /// The factor γ.
        gamma: f64,
        /// The constant term.
        coef0: f64,
    },
    /// exp(−γ‖a − b‖²).
    Rbf {
        /// The factor γ.
        gamma: f64,
    },
    /// tanh(γ a·b + coef0).
    Sigmoid {
        /// The factor γ.
        gamma: f64,
        /// The constant term.
        coef0: f64,
    },
    /// Values that come with the data. A support vector's only entry, in column 0, is the number
    /// of its training row, counted from 1.
    Precomputed,
}

impl LibsvmKernel {
    /// The name in a model file.
    pub fn name(self) -> &'static str {
        match self {
            Self::Linear => "linear",
            Self::Polynomial { .. } => "polynomial",
            Self::Rbf { .. } => "rbf",
            Self::Sigmoid { .. } => "sigmoid",
            Self::Precomputed => "precomputed",
        }
    }

    /// The parameters, by their keys in a model file.
    pub(super) fn parameters(self) -> Vec<(&'static str, f64)> {
        match self {
            Self::Linear | Self::Precomputed => Vec::new(),
            Self::Polynomial {
                degree,
                gamma,
                coef0,
            } => vec![
                ("degree", degree.into()),
                ("gamma", gamma),
                ("coef0", coef0),
            ],
            Self::Rbf { gamma } => vec![("gamma", gamma)],
            Self::Sigmoid { gamma, coef0 } => vec![("gamma", gamma), ("coef0", coef0)],
        }
    }
}

/// The contents of a LIBSVM model file. Reading and writing check that the fields fit together.
///
/// A classifier of k classes has a decision function for each pair (0, 1), (0, 2), …, (k−2, k−1)
/// of positions in `labels`, which is positive for the first of the two. Other models have one.
/// A decision value is Σ coefficient · K(support vector, x) − rho.
#[derive(Debug, Clone, PartialEq)]
pub struct LibsvmModel {
    /// The problem.
    pub svm_type: LibsvmType,
    /// The kernel.
    pub kernel: LibsvmKernel,
    /// A classifier's labels, in the file's order; otherwise empty.
    pub labels: Vec<i32>,
    /// How many support vectors each label has. They are stored label after label.
    pub support_counts: Vec<usize>,
    /// The negated bias of each decision function.
    pub rho: Vec<f64>,
    /// For each pair, A in P(first) = 1 / (1 + exp(A·decision + B)); for a regression, the scale
    /// of its Laplace noise.
    pub prob_a: Option<Vec<f64>>,
    /// For each pair, B.
    pub prob_b: Option<Vec<f64>>,
    /// The ten ascending decision values that divide a one-class model's probabilities.
    pub prob_density_marks: Option<Vec<f64>>,
    /// k − 1 lists (one unless it is a classifier) with a value for each support vector. In the
    /// pair i < j, the vectors of class i use list j − 1, and those of class j use list i.
    pub coefficients: Vec<Vec<f64>>,
    /// The support vectors, with column `i` holding index `i`.
    pub support_vectors: Csr<'static, f64>,
}

/// The key of the header line at fault, and what is wrong with it.
pub(super) type Fault = (&'static str, String);

impl LibsvmModel {
    /// The file's `nr_class`.
    pub(super) fn class_count(&self) -> usize {
        if self.svm_type.is_classifier() {
            self.labels.len()
        } else {
            2
        }
    }

    /// The lists of numbers that follow `rho` and `label` in a file, by their keys.
    pub(super) fn probability_lists(&self) -> [(&'static str, Option<&[f64]>); 3] {
        [
            ("probA", self.prob_a.as_deref()),
            ("probB", self.prob_b.as_deref()),
            ("prob_density_marks", self.prob_density_marks.as_deref()),
        ]
    }

    /// Checks all but the support vectors and their coefficients, of which there are `total`.
    pub(super) fn check_header(&self, total: usize) -> Result<(), Fault> {
        for (key, value) in self.kernel.parameters() {
            check_numbers(key, &[value], 1)?;
            require(key == "coef0" || value >= 0.0, key, "must not be negative")?;
        }
        let classes = self.class_count();
        require(classes > 0, "label", "must name a class")?;
        let distinct = BTreeSet::from_iter(&self.labels).len();
        require(distinct == self.labels.len(), "label", "repeats a label")?;
        check_length("nr_sv", self.support_counts.len(), self.labels.len())?;
        if self.svm_type.is_classifier() {
            let sum: u128 = self.support_counts.iter().map(|&count| count as u128).sum();
            let problem = format!("adds up to {sum}, but there are {total} support vectors");
            require(sum == total as u128, "nr_sv", &problem)?;
            require(
                classes > 1 || total == 0,
                "total_sv",
                "must be 0 for one class",
            )?;
            let paired = self.prob_a.is_some() == self.prob_b.is_some();
            require(paired, "probA", "and probB must both be given, or neither")?;
        } else {
            check_length("label", self.labels.len(), 0)?;
        }
        let pairs = classes * (classes - 1) / 2;
        check_numbers("rho", &self.rho, pairs)?;
        let lengths = match self.svm_type {
            LibsvmType::CSvc | LibsvmType::NuSvc => [pairs, pairs, 0],
            LibsvmType::OneClass => [0, 0, DENSITY_MARKS],
            LibsvmType::EpsilonSvr | LibsvmType::NuSvr => [1, 0, 0],
        };
        for ((key, values), length) in self.probability_lists().into_iter().zip(lengths) {
            values.map_or(Ok(()), |values| check_numbers(key, values, length))?;
        }
        let ascends = self.prob_density_marks.iter().flatten().is_sorted();
        require(ascends, "prob_density_marks", "must ascend")
    }

    /// Checks everything.
    pub(super) fn check(&self) -> Result<(), String> {
        let total = self.support_vectors.len();
        let check_lists = || {
            self.check_header(total)?;
            let key = "coefficients";
            check_length(key, self.coefficients.len(), self.class_count() - 1)?;
            (self.coefficients.iter()).try_for_each(|list| check_numbers(key, list, total))
        };
        check_lists().map_err(|(key, problem)| format!("{key} {problem}"))?;
        let vectors = &self.support_vectors;
        if self.kernel == LibsvmKernel::Precomputed {
            (vectors.rows()).try_for_each(|row| check_serial(row.entries()))?;
        }
        let finite = MatrixView::from(vectors.clone()).check_finite();
        finite.map_err(|error| format!("support vectors, {error}"))
    }
}

pub(super) fn require(holds: bool, key: &'static str, problem: &str) -> Result<(), Fault> {
    holds.then_some(()).ok_or_else(|| (key, problem.into()))
}

pub(super) fn check_length(key: &'static str, found: usize, expected: usize) -> Result<(), Fault> {
    let problem = format!("has {found} values, but this model needs {expected}");
    require(found == expected, key, &problem)
}

fn check_numbers(key: &'static str, values: &[f64], expected: usize) -> Result<(), Fault> {
    check_length(key, values.len(), expected)?;
    let finite = values.iter().all(|value| value.is_finite());
    require(finite, key, "must be finite")
}
