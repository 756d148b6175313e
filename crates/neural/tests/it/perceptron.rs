use wideberth_neural::*;
use wideberth_testkit::hard::{self, Ignores};
use wideberth_testkit::{Check, Fixture, Suite, data};

#[test]
fn it_matches_scikit_learn() -> Result<()> {
    let fixture = Fixture::new(include_str!("../fixtures/scikit_learn.json"));
    let five: Vec<u32> = fixture.get("classes");
    let two = five.iter().map(|class| class % 2).collect();
    let classic = Perceptron::new()
        .standardize(false)
        .shuffle(false)
        .max_iter(4)
        .tol(0.0);
    for (task, y) in [("five", five), ("two", two)] {
        for (kind, average) in [("plain", false), ("averaged", true)] {
            let model = classic.average(average).fit(&fixture.matrix("x"), &y)?;
            let found = [&model.coefficients().concat(), model.intercepts()].concat();
            fixture.assert_close(&format!("{task} {kind}"), &found, 1e-10);
        }
    }
    Ok(())
}

#[test]
fn it_conforms() -> Result<()> {
    for perceptron in [Perceptron::new(), Perceptron::new().average(true)] {
        Suite::classifier(perceptron)
            .bad_parameters([
                perceptron.max_iter(0),
                perceptron.tol(-1.0),
                perceptron.n_iter_no_change(0),
            ])
            .exempt(
                Check::Weights,
                "a repeated row is corrected twice only if once is not enough",
            )
            .run();
        hard::offsets_and_scales(
            &perceptron,
            data::blobs(200, 4, 3, 1.0, 1),
            Ignores::Scales,
            u32::eq,
        );
        hard::degenerate_classes(&perceptron);
        hard::huge_indices(&perceptron);
    }
    let (x, y) = data::blobs(9, 2, 2, 1.0, 1);
    hard::damaged_files(&Perceptron::new().fit(&x, &y)?, &x);
    Ok(())
}

#[test]
fn it_parts_separable_classes() -> Result<()> {
    let (x, y) = data::blobs(400, 30, 20, 0.3, 1);
    let model = Perceptron::new().fit(&x, &y)?;
    assert!(model.report().converged());
    assert_eq!(model.predict(&x)?, y);
    Ok(())
}
