//! The conformance suite and the hard inputs, for every estimator.

use serde::{Serialize, de::DeserializeOwned};
use wideberth_classify::*;
use wideberth_neighbors::ClosureIndex;
use wideberth_testkit::hard::{self, Ignores};
use wideberth_testkit::{Check, Suite, data};
use wideberth_vectors::Matrix;

fn survives<E>(estimator: &E, ignores: Option<Ignores>)
where
    E: Fit<Matrix, u32, Model: Predict<Matrix, Output = u32> + Serialize + DeserializeOwned>,
{
    if let Some(ignores) = ignores {
        hard::offsets_and_scales(estimator, data::blobs(200, 4, 3, 1.0, 1), ignores, u32::eq);
    }
    hard::degenerate_classes(estimator);
    hard::huge_indices(estimator);
    let (x, y) = data::sparse(9, 3, 2, 3, 1);
    hard::damaged_files(&estimator.fit(&x, &y).unwrap(), &x);
}

#[test]
fn neighbours() {
    for weighting in [Weighting::Uniform, Weighting::Distance] {
        let vote = KNeighborsClassifier::default().weights(weighting);
        Suite::classifier(vote)
            .bad_parameters([KNeighborsClassifier::new(0)])
            .tolerance(1e-6)
            .run();
        survives(&vote, Some(Ignores::CommonScale));
        let mean = KNeighborsRegressor::default().weights(weighting);
        Suite::regressor(mean)
            .bad_parameters([KNeighborsRegressor::new(0)])
            .tolerance(1e-6)
            .run();
        hard::offsets_and_scales(
            &mean,
            data::regression(200, 4, 0.5, 1),
            Ignores::CommonScale,
            |a, b| (a - b).abs() < 1e-9,
        );
        hard::degenerate_numbers(&mean, 1e-5);
    }
}

#[test]
fn neighbours_by_a_closure() {
    let differing_bits = |a: &u32, b: &u32| f64::from((a ^ b).count_ones());
    let vote = |k| KNeighborsClassifier::new(k).metric(differing_bits);
    let y = (0..64).map(|row| row % 5 % 3).collect();
    Suite::classifier_on(vote(4), data::slice((0..64).map(|row| row * 37 % 251)), y)
        .bad_parameters([vote(0)])
        .tolerance(1e-12)
        .run_with(|model, format| {
            let loaded: KNeighborsClassifierModel<u32, ClosureIndex<u32>> = format.reload(model);
            loaded.map_function(|function| function.with_metric(differing_bits))
        });
}

#[test]
fn gaussian_naive_bayes() {
    let nb = GaussianNb::new;
    let bad = [
        nb().var_smoothing(-1.0),
        nb().priors([0.5, 0.5]),
        nb().priors([1.0, 1.0, 0.0]),
    ];
    Suite::classifier(nb())
        .bad_parameters(bad)
        .tolerance(1e-9)
        .run();
    survives(&nb(), Some(Ignores::Scales));
}

#[test]
fn naive_bayes_for_counts_and_flags() {
    let (x, y) = data::sparse(120, 12, 4, 3, 1);
    Suite::classifier_on(MultinomialNb::new(), x.to_dense::<f64>().into(), y)
        .bad_parameters([MultinomialNb::new().alpha(0.0)])
        .tolerance(1e-9)
        .run();
    hard::degenerate_classes(&MultinomialNb::new());
    let bad = [
        BernoulliNb::new().alpha(0.0),
        BernoulliNb::new().binarize(f64::NAN),
    ];
    Suite::classifier(BernoulliNb::new())
        .bad_parameters(bad)
        .tolerance(1e-9)
        .run();
    survives(&BernoulliNb::new().binarize(1.0), None);
}

#[test]
fn discriminant_analysis() {
    for (shrinkage, ignores) in [
        (0.0.into(), Ignores::Scales),
        (0.2.into(), Ignores::CommonScale),
        (Shrinkage::Auto, Ignores::Scales),
    ] {
        let (lda, qda) = (
            Lda::new().shrinkage(shrinkage),
            Qda::new().shrinkage(shrinkage),
        );
        Suite::classifier(lda.clone())
            .bad_parameters([Lda::new().shrinkage(1.5)])
            .tolerance(1e-9)
            .run();
        Suite::classifier(qda.clone())
            .bad_parameters([Qda::new().priors([1.0])])
            .tolerance(1e-9)
            .run();
        hard::offsets_and_scales(&lda, data::blobs(200, 4, 3, 1.0, 1), ignores, u32::eq);
        hard::offsets_and_scales(&qda, data::blobs(200, 4, 3, 1.0, 1), ignores, u32::eq);
        survives(&lda, None);
        survives(&qda, None);
    }
}

#[test]
fn learning_vector_quantisation() {
    let lvq1 = Lvq1::new();
    Suite::classifier(lvq1.prototypes_per_class(2))
        .bad_parameters([
            lvq1.prototypes_per_class(0),
            lvq1.learning_rate(2.0),
            lvq1.epochs(0),
        ])
        .exempt(Check::Weights, "repeated rows are visited in another order")
        .run();
    survives(&lvq1, Some(Ignores::CommonScale));
    let glvq = Glvq::new();
    Suite::classifier(glvq)
        .bad_parameters([glvq.beta(0.0), glvq.max_iter(0), glvq.tol(-1.0)])
        .run();
    survives(&glvq, Some(Ignores::CommonScale));
}
