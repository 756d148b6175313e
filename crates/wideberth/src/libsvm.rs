//! Conversion between a [`Model`] and LIBSVM's model record.
//!
//! LIBSVM's decision value is Σ coefficient · K − rho, and for a pair of classes it is positive for
//! the first. Ours is Σ β · K + b, positive for the later. So a classifier's decision values change
//! sign on the way, and other models' do not.

use wideberth_estimator::{Error, Result, Samples};
use wideberth_io::{Class, Format, LibsvmKernel, LibsvmModel, LibsvmType};
use wideberth_svm::{
    Boundary, Classes, Coefficients, MatrixKernel, Noise, Platt, Polynomial, Rbf, Sigmoid,
    SvmModel, kernel::MatrixBasis,
};
use wideberth_vectors::{Csr, Dense, Matrix, MatrixView, Row, Rows, with_rows};

use crate::{IntoModel, Model, Predictor, Stage, model::kernel_values};

/// The algorithms' names, in the order of [`LibsvmType::ALL`].
const ALGORITHMS: [&str; 5] = ["svc", "nu-svc", "one-class", "svr", "nu-svr"];

/// The factor that turns LIBSVM's decision values into ours, and back.
fn sign(svm_type: LibsvmType) -> f64 {
    if svm_type.is_classifier() { -1.0 } else { 1.0 }
}

fn scaled(values: &[f64], factor: f64) -> Vec<f64> {
    // Adding 0 turns −0 into 0.
    values.iter().map(|value| factor * value + 0.0).collect()
}

impl Model {
    /// The model that a LIBSVM record describes, with its labels in the record's order. It
    /// predicts for rows as [`read_libsvm`](wideberth_io::read_libsvm) gives them.
    pub fn from_libsvm(record: LibsvmModel) -> Result<Self> {
        let (svm_type, sign) = (record.svm_type, sign(record.svm_type));
        let vectors = Matrix::from(record.support_vectors.numbered_from_one());
        let numbered_from_one = vectors.features() < vectors.columns();
        let counts = if svm_type.is_classifier() {
            record.support_counts
        } else {
            vec![vectors.len()]
        };
        let lists = record.coefficients.iter().map(|list| scaled(list, sign));
        let coefficients = Coefficients::new(counts, lists.collect(), scaled(&record.rho, -sign))?;
        let basis = import_basis(record.kernel, vectors)?;
        let mut model = match svm_type {
            LibsvmType::CSvc | LibsvmType::NuSvc => {
                let sigmoid = |(a, intercept): (f64, f64)| Platt {
                    slope: -a,
                    intercept,
                };
                let head = Classes {
                    labels: record.labels,
                    platt: (record.prob_a.zip(record.prob_b))
                        .map(|(a, b)| a.into_iter().zip(b).map(sigmoid).collect()),
                };
                SvmModel::from_parts(head, basis, coefficients)?.into_model()
            }
            LibsvmType::OneClass => {
                let density_marks = record.prob_density_marks;
                SvmModel::from_parts(Boundary { density_marks }, basis, coefficients)?.into_model()
            }
            LibsvmType::EpsilonSvr | LibsvmType::NuSvr => {
                let laplace_scale = record.prob_a.and_then(|scales| scales.first().copied());
                SvmModel::from_parts(Noise { laplace_scale }, basis, coefficients)?.into_model()
            }
        };
        if record.kernel == LibsvmKernel::Precomputed {
            model.preprocessing.0.push(Stage::DropSerial);
        }
        model.origin.algorithm = Some(ALGORITHMS[svm_type as usize].into());
        model.origin.format = Some(Format::Libsvm.name().into());
        model.origin.numbered_from_one = numbered_from_one;
        Ok(model)
    }

    /// The record for [`write_libsvm_model`](wideberth_io::write_libsvm_model). It fails unless
    /// this is a kernel SVM without preprocessing whose labels are whole numbers.
    pub fn to_libsvm(&self) -> Result<LibsvmModel> {
        if !matches!(self.preprocessing.0[..], [] | [Stage::DropSerial]) {
            let problem = "a LIBSVM model cannot hold column names or preprocessing";
            return Err(Error::Data(problem.into()));
        }
        // The two formulations give the same kind of model, so only the name tells them apart.
        let either = |usual, nu: LibsvmType| {
            let is_nu = self.algorithm() == ALGORITHMS[nu as usize];
            if is_nu { nu } else { usual }
        };
        match &self.predictor {
            Predictor::Svc(model) => {
                let Classes { labels, platt } = model.head();
                let each =
                    |part: fn(&Platt) -> f64| Some(platt.as_ref()?.iter().map(part).collect());
                Ok(LibsvmModel {
                    labels: labels.iter().map(whole_number).collect::<Result<_>>()?,
                    support_counts: model.coefficients().counts().to_vec(),
                    prob_a: each(|platt| 0.0 - platt.slope),
                    prob_b: each(|platt| platt.intercept),
                    ..export(model, either(LibsvmType::CSvc, LibsvmType::NuSvc))?
                })
            }
            Predictor::Svr(model) => Ok(LibsvmModel {
                prob_a: model.head().laplace_scale.map(|scale| vec![scale]),
                ..export(model, either(LibsvmType::EpsilonSvr, LibsvmType::NuSvr))?
            }),
            Predictor::OneClass(model) => Ok(LibsvmModel {
                prob_density_marks: model.head().density_marks.clone(),
                ..export(model, LibsvmType::OneClass)?
            }),
            #[allow(unreachable_patterns, reason = "other families may be switched off")]
            other => Err(Error::Data(format!(
                "LIBSVM has no model like {}",
                other.name()
            ))),
        }
    }
}

fn whole_number(class: &Class) -> Result<i32> {
    let is_exact = |&number: &f64| f64::from(number as i32) == number;
    let number = class.number().filter(is_exact).map(|number| number as i32);
    number.ok_or_else(|| {
        Error::Data(format!(
            "a LIBSVM model's labels are 32-bit whole numbers, and {:?} is none",
            class.as_str()
        ))
    })
}

fn import_basis(kernel: LibsvmKernel, mut vectors: Matrix) -> Result<MatrixBasis> {
    let kernel = match kernel {
        LibsvmKernel::Linear => MatrixKernel::Linear,
        LibsvmKernel::Polynomial {
            degree,
            gamma,
            coef0,
        } => Polynomial::new(degree).gamma(gamma).coef0(coef0).into(),
        LibsvmKernel::Rbf { gamma } => Rbf::new(gamma).into(),
        LibsvmKernel::Sigmoid { gamma, coef0 } => Sigmoid::new(gamma, coef0).into(),
        LibsvmKernel::Precomputed => {
            let columns = (0..vectors.len()).map(|row| vectors.get(row, 0) - 1.0);
            vectors = Dense::new(vectors.len(), 1, columns.collect())?.into();
            MatrixKernel::Precomputed
        }
    };
    MatrixBasis::new(kernel, vectors, None)
}

/// The record of `model` without its labels and probabilities.
fn export<H>(model: &SvmModel<H>, svm_type: LibsvmType) -> Result<LibsvmModel> {
    let gamma = model.kernel().gamma().unwrap_or_default();
    let kernel = match model.kernel() {
        MatrixKernel::Linear => LibsvmKernel::Linear,
        MatrixKernel::Polynomial(Polynomial { degree, coef0, .. }) => LibsvmKernel::Polynomial {
            degree,
            gamma,
            coef0,
        },
        MatrixKernel::Rbf(_) => LibsvmKernel::Rbf { gamma },
        MatrixKernel::Sigmoid(Sigmoid { coef0, .. }) => LibsvmKernel::Sigmoid { gamma, coef0 },
        MatrixKernel::Precomputed => LibsvmKernel::Precomputed,
    };
    let vectors = model.support_vectors();
    let support_vectors = if kernel == LibsvmKernel::Precomputed {
        let serial = |row| [(0, vectors.get(row, 0) + 1.0)];
        Csr::from_entries(1, (0..vectors.len()).map(serial))
    } else {
        vectors.to_sparse()
    };
    let (coefficients, sign) = (model.coefficients(), sign(svm_type));
    let lists = coefficients.lists().iter().map(|list| scaled(list, sign));
    Ok(LibsvmModel {
        svm_type,
        kernel,
        labels: Vec::new(),
        support_counts: Vec::new(),
        rho: scaled(coefficients.biases(), -sign),
        prob_a: None,
        prob_b: None,
        prob_density_marks: None,
        coefficients: lists.collect(),
        support_vectors: support_vectors?,
    })
}

/// The training matrix for a [`Precomputed`](wideberth_svm::Precomputed) kernel, from the rows of
/// a LIBSVM file: `0:serial 1:K(x, x₁) 2:K(x, x₂) …`, in any order and for any of the serials.
pub fn precomputed_kernel(x: &MatrixView<'_>) -> Result<Matrix> {
    let size = x.columns().saturating_sub(1);
    let position = |row: usize| {
        let serial = x.get(row, 0);
        if serial.fract() != 0.0 || !(1.0..=size as f64).contains(&serial) {
            return Err(Error::Data(format!(
                "row {row}: precomputed kernel values must start with 0:N, with N from 1 to {size}"
            )));
        }
        Ok(serial as usize - 1)
    };
    let positions = (0..x.len()).map(position).collect::<Result<Vec<_>>>()?;
    let values = kernel_values(x)?;
    let mut rows = vec![Vec::new(); size];
    for (row, &position) in positions.iter().enumerate() {
        rows[position] = with_rows!(&values, x => x.row(row).entries().collect());
    }
    Ok(Csr::from_entries(size, rows)?.select(&positions).into())
}
