//! Agreement with scikit-learn.

use wideberth_classify::*;
use wideberth_estimator::Transform;
use wideberth_testkit::Fixture;
use wideberth_vectors::Matrix;

const PRIORS: [f64; 3] = [0.5, 0.2, 0.3];

fn fixture() -> Fixture {
    Fixture::new(include_str!("../fixtures/scikit_learn.json"))
}

/// Compares the probabilities called `name`, for the dense and the sparse form of some rows.
fn compare<E>(name: &str, estimator: E, [x, queries]: [&str; 2], is_weighted: bool) -> Result<()>
where
    E: Fit<Matrix, u32, Model: Classify<Matrix>>,
{
    let fixture = fixture();
    let (classes, weights): (Vec<u32>, Vec<f64>) = (fixture.get("classes"), fixture.get("weights"));
    let dense = [x, queries].map(|name| fixture.matrix(name));
    let sparse = [
        dense[0].to_sparse::<f64>()?.into(),
        dense[1].to_sparse::<f64>()?.into(),
    ];
    for [x, queries] in [dense, sparse] {
        let data = Data::new(&x, &classes)?;
        let data = if is_weighted {
            data.weighted(&weights)?
        } else {
            data
        };
        let found = estimator
            .fit_with(&data, &Context::new())?
            .probabilities(&queries)?;
        fixture.assert_close(name, &found.as_flat(), 1e-6);
    }
    Ok(())
}

const POINTS: [&str; 2] = ["x", "queries"];
const COUNTS: [&str; 2] = ["counts", "count queries"];

#[test]
fn neighbours() -> Result<()> {
    let fixture = fixture();
    for metric in Distance::ALL {
        for (name, weighting) in [
            ("uniform", Weighting::Uniform),
            ("distance", Weighting::Distance),
        ] {
            let vote = KNeighborsClassifier::new(6)
                .metric(metric)
                .weights(weighting);
            compare(&format!("vote {metric} {name}"), vote, POINTS, false)?;
            let mean = KNeighborsRegressor::new(6)
                .metric(metric)
                .weights(weighting);
            let model = mean.fit(&fixture.matrix("x"), &fixture.get::<Vec<f64>>("y"))?;
            fixture.assert_close(
                &format!("mean {metric} {name}"),
                &model.predict(&fixture.matrix("queries"))?,
                1e-10,
            );
        }
    }
    Ok(())
}

#[test]
fn naive_bayes() -> Result<()> {
    compare("gaussian", GaussianNb::new(), POINTS, true)?;
    compare(
        "gaussian priors",
        GaussianNb::new().priors(PRIORS),
        POINTS,
        true,
    )?;
    compare("multinomial", MultinomialNb::new().alpha(0.5), COUNTS, true)?;
    compare(
        "bernoulli",
        BernoulliNb::new().alpha(0.5).binarize(1.0).priors(PRIORS),
        COUNTS,
        true,
    )
}

#[test]
fn discriminant_analysis() -> Result<()> {
    for (name, shrinkage) in [
        ("none", 0.0.into()),
        ("fixed", 0.3.into()),
        ("auto", Shrinkage::Auto),
    ] {
        compare(
            &format!("lda {name}"),
            Lda::new().shrinkage(shrinkage),
            POINTS,
            false,
        )?;
        compare(
            &format!("qda {name}"),
            Qda::new().shrinkage(shrinkage),
            POINTS,
            false,
        )?;
    }
    Ok(())
}

#[test]
fn fishers_axes() -> Result<()> {
    let fixture = fixture();
    let projection = Lda::new()
        .fit(&fixture.matrix("x"), &fixture.get::<Vec<u32>>("classes"))?
        .projection()?;
    let found = projection
        .transform(&fixture.matrix("queries"))?
        .to_dense::<f64>();
    fixture.assert_close(
        "projection sizes",
        &Vec::from_iter(found.as_flat().iter().map(|value| value.abs())),
        1e-6,
    );
    fixture.assert_close("explained", &projection.explained_variance_ratio, 1e-6);
    Ok(())
}
