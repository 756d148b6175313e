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

#[test]
fn without_an_intercept_scaling_shifts_nothing() {
    let folder = Folder::new();
    let rows = (0..60).map(|row| (50 + row % 7, 30 + row % 5));
    let rows = rows.map(|(a, b)| format!("{a},{b},1,{},{}\n", 2 * a + 3 * b + 40, a + b > 85));
    folder.write(
        "far.csv",
        format!("a,b,one,y,class\n{}", String::from_iter(rows)),
    );
    let numbers = [
        "ridge",
        "lasso --alpha 1e-6",
        "elastic-net --alpha 1e-6",
        "bayesian",
        "sgd",
        "linear-svr",
        "ridge --scale minmax",
    ];
    for algorithm in numbers {
        let report = folder.json(&format!(
            "train {algorithm} far.csv --target y --ignore class --no-intercept"
        ));
        assert_eq!(report["model"]["intercept"], 0.0, "{algorithm}");
        assert!(number(&report["validation"]["rmse"]) < 6.0, "{algorithm}");
    }
    for algorithm in ["logistic", "linear-svc"] {
        let report = folder.json(&format!(
            "train {algorithm} far.csv --target class --ignore y --no-intercept --c 1e4"
        ));
        assert_eq!(report["model"]["intercept"], 0.0);
        assert!(
            number(&report["validation"]["accuracy"]) > 0.9,
            "{algorithm}"
        );
    }
}

/// The log-odds of a 2 × 2 table have the variance Σ 1/count.
#[test]
fn logistic_tests_match_the_closed_form_and_name_aliased_columns() {
    let folder = Folder::new();
    folder.write("table.csv", "sex,y,count\nf,0,10\nf,1,30\nm,0,40\nm,1,20\n");
    let train =
        "train logistic table.csv --target y --weight count --c inf --tol 1e-14 --no-validation";
    let model = &folder.json(train)["model"];
    let error = (1.0_f64 / 10.0 + 1.0 / 30.0 + 1.0 / 40.0 + 1.0 / 20.0).sqrt();
    assert_close(&model["standard_errors"][0], error, 1e-6);
    assert_close(&model["z_values"][0], 6_f64.ln() / error, 1e-5);
    assert_close(&model["p_values"][0], 8.65e-5, 1e-7);
    assert_close(&model["intercept_standard_error"], 0.075_f64.sqrt(), 1e-6);
    assert!(model["standard_errors"][1].is_null() && model["aliased"][0] == "sex=m");
    assert!(folder.run(train).contains("(intercept)"));
}

#[test]
fn intervals_match_the_closed_form() {
    let folder = Folder::new();
    folder.write("line.csv", "x,y\n-1,0\n0,3\n1,0\n");
    folder.run("train ols line.csv --target y -o model");
    // With one degree of freedom, t is within ±1 half of the time.
    let ends = &folder.json("predict model line.csv --interval 0.5")["interval"][1];
    assert_close(&ends[1], 1.0 + (6.0_f64 * (1.0 + 1.0 / 3.0)).sqrt(), 1e-9);
    assert!(
        folder
            .run("predict model line.csv --interval 0.5")
            .starts_with("prediction,lower,upper\n")
    );
    folder.run("train ridge line.csv --target y -o model");
    folder.fails(1, "predict model line.csv --interval 0.5", "only ols");
    assert!(
        folder
            .outputs(0, "train loess line.csv --target y")
            .1
            .contains("raise --span")
    );
}
