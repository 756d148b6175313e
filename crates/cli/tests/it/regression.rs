//! The regressions, from a file to a report.

use crate::program::{Folder, assert_close, number};

/// y = 3 + 0.002·a − 40·b, plus noise that is orthogonal to both, so least squares is exact.
fn plane() -> Folder {
    let folder = Folder::new();
    let row = |k: i32| {
        let (a, b, noise) = (
            1000 * (k / 4),
            f64::from(k % 4 / 2) / 10.0,
            f64::from(k % 2) - 0.5,
        );
        format!(
            "{a},{b},{}\n",
            3.0 + 0.002 * f64::from(a) - 40.0 * b + noise / 10.0
        )
    };
    folder.write(
        "plane.csv",
        format!("a,b,y\n{}", String::from_iter((0..40).map(row))),
    );
    folder
}

#[test]
fn coefficients_come_in_the_units_of_the_file() {
    let folder = plane();
    for algorithm in [
        "ols",
        "ols --scale standard",
        "stepwise",
        "ridge",
        "lasso --alpha 1e-6",
        "elastic-net --alpha 1e-6",
        "bayesian",
        "sgd --optimizer nesterov",
    ] {
        let report = folder.json(&format!("train {algorithm} plane.csv --target y -o model"));
        let model = &report["model"];
        assert_close(&model["intercept"], 3.0, 0.01);
        assert_close(&model["coefficients"][0], 0.002, 1e-5);
        assert_close(&model["coefficients"][1], -40.0, 0.1);
        if let Some(errors) = model.get("standard_errors") {
            assert_close(&errors[1], (1.0_f64 / 37.0).sqrt(), 0.01);
        }
        assert_eq!(folder.json("inspect model")["model"], *model);
    }
}

#[test]
fn a_summary_names_terms_and_aliased_columns() {
    let folder = plane();
    let text = folder.run("train ols plane.csv --target y --degree 2");
    assert!(
        text.contains("a b ") && text.contains("least-norm solution: b^2"),
        "{text}"
    );
    folder.write("line.svm", "1 1:1\n3 1:2\n5 1:3\n7.5 1:4\n");
    let model = &folder.json("train ols line.svm --degree 2")["model"];
    assert_eq!(model["coefficients"].as_array().unwrap().len(), 2);
    assert_eq!(model["aliased"].as_array().unwrap().len(), 0);
}

#[test]
fn logistic_regression_reports_errors_or_separation() {
    let folder = Folder::new();
    let train = "train logistic penguins.csv --ignore island,year";
    let report = folder.json(&format!("{train},species --target sex --c inf"));
    assert_eq!(
        report["model"]["standard_errors"].as_array().unwrap().len(),
        4
    );
    let (text, warning) = folder.outputs(0, &format!("{train} --target species --c inf"));
    assert!(
        text.contains("Gentoo") && warning.contains("separation"),
        "{warning}"
    );
    for optimizer in ["newton", "lbfgs", "adam"] {
        let report = folder.json(&format!(
            "{train} --target species --optimizer {optimizer} --folds 2"
        ));
        assert!(number(&report["validation"]["accuracy"]) > 0.95);
    }
    folder.fails(
        2,
        &format!("{train} --target sex --batch-size 8"),
        "--optimizer",
    );
}

#[test]
fn divergence_suggests_a_smaller_rate() {
    plane().fails(
        1,
        "train sgd plane.csv --target y --optimizer sgd --learning-rate 99",
        "smaller learning rate",
    );
}

#[test]
fn each_regression_has_its_plot_and_its_grid() {
    let folder = plane();
    for (algorithm, title) in [
        ("ols --ignore b --degree 3", "confidence band"),
        ("loess --ignore b", "confidence band"),
        ("bayesian --ignore b", "predictive band"),
        ("mars", "Residuals"),
        ("lasso", "Lasso path"),
        ("sgd", "Loss curve"),
    ] {
        folder.run(&format!(
            "train {algorithm} plane.csv --target y --plot plot.svg"
        ));
        assert!(folder.read("plot.svg").contains(title), "{algorithm}");
    }
    for algorithm in [
        "ols",
        "ridge",
        "lasso",
        "elastic-net",
        "bayesian",
        "stepwise",
        "sgd",
        "mars",
        "loess",
    ] {
        let report = folder.json(&format!("tune {algorithm} plane.csv --target y"));
        assert!(number(&report["best_score"]) > 0.95, "{algorithm}");
    }
}
