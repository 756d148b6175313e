//! What reports and plots show of a kernel machine.

use wideberth::{
    Model, Predictor,
    estimator::Samples,
    svm::{MatrixKernel, SvmModel},
};

use crate::{
    data::Dataset,
    describe::{LinearTerms, MAX_COEFFICIENTS},
    failure::Result,
    plot,
    report::Report,
};

pub fn describe(model: &Model, report: &mut Report) {
    match &model.predictor {
        Predictor::Svc(svc) => {
            report.add("probabilities", svc.head().platt.is_some());
            describe_machine(model, svc, report);
        }
        Predictor::Svr(svr) => {
            report.add("laplace_scale", svr.head().laplace_scale);
            describe_machine(model, svr, report);
        }
        Predictor::OneClass(svm) => describe_machine(model, svm, report),
        _ => {}
    }
}

fn describe_machine<H>(model: &Model, machine: &SvmModel<H>, report: &mut Report) {
    let (name, degree, coef0) = match machine.kernel() {
        MatrixKernel::Linear => ("linear", None, None),
        MatrixKernel::Polynomial(kernel) => ("poly", Some(kernel.degree), Some(kernel.coef0)),
        MatrixKernel::Rbf(_) => ("rbf", None, None),
        MatrixKernel::Sigmoid(kernel) => ("sigmoid", None, Some(kernel.coef0)),
        MatrixKernel::Precomputed => ("precomputed", None, None),
    };
    report.add("kernel", name);
    report.add("gamma", machine.kernel().gamma());
    report.add("degree", degree);
    report.add("coef0", coef0);
    report.add("support_vectors", machine.support_vectors().len());
    let terms = machine.bias().and_then(|bias| {
        let weights = machine
            .weights()
            .filter(|weights| weights.columns() <= MAX_COEFFICIENTS)?;
        LinearTerms::new(model, &weights.row_to_vec(0), bias)
    });
    match terms {
        Some(terms) => terms.describe(report),
        None => report.add("intercept", machine.bias()),
    }
}

/// Without data, the sizes of the dual coefficients. With data that no plane can show, how far
/// each row is inside a one-class machine's boundary.
pub fn plot(model: &Model, data: Option<&Dataset>) -> Result<Option<String>> {
    let coefficients = match (&model.predictor, data) {
        (Predictor::Svc(svc), None) => svc.coefficients(),
        (Predictor::Svr(svr), None) => svr.coefficients(),
        (Predictor::OneClass(svm), None) => svm.coefficients(),
        (Predictor::OneClass(svm), Some(data)) if !plot::is_planar(data) => {
            let x = model.prepare(&data.x)?;
            let values = svm.decision_values(x.matrix()?)?;
            let title = "Decision values: outliers are below 0";
            return plot::histogram(title, "decision value", &values.as_flat()).map(Some);
        }
        _ => return Ok(None),
    };
    let sizes = coefficients.lists().iter().flatten().map(|beta| beta.abs());
    let sizes = Vec::from_iter(sizes.filter(|&size| size > 0.0));
    plot::histogram("Dual coefficients of the support vectors", "size", &sizes).map(Some)
}
