//! What the command line adds to the kernel machines: defaults, grids and units.

use crate::program::{Folder, assert_close, number};

#[test]
fn every_default_grid_finds_a_good_model() {
    let folder = Folder::new();
    for (algorithm, flags, least) in [
        ("svc", "--target species", 0.98),
        ("nu-svc", "--target species", 0.98),
        ("svr", "--target body_mass_g", 0.85),
        ("nu-svr", "--target body_mass_g", 0.85),
        ("one-class", "--ignore species,island,sex,year", 0.8),
    ] {
        let report = folder.json(&format!("tune {algorithm} penguins.csv {flags} --folds 2"));
        assert!(
            number(&report["best_score"]) > least,
            "{algorithm}: {}",
            report["best_score"]
        );
    }
}

#[test]
fn a_default_regression_does_not_depend_on_the_targets_unit() {
    let folder = Folder::new();
    let r2 = |unit: f64| {
        let rows = (0..40)
            .map(f64::from)
            .map(|x| format!("{x},{}\n", unit * (x / 6.0).sin()));
        folder.write("wave.csv", format!("x,y\n{}", String::from_iter(rows)));
        folder.json("train svr wave.csv --target y --test wave.csv")["test"]["r2"].clone()
    };
    let usual = number(&r2(1.0));
    assert!(usual > 0.95);
    [1e-6, 1e6]
        .into_iter()
        .for_each(|unit| assert_close(&r2(unit), usual, 1e-3));
}

#[test]
fn coefficients_are_in_the_files_own_units() {
    let folder = Folder::new();
    let row = |at: i32| (1000 + 50 * at, f64::from(at * at % 7) / 100.0);
    let rows = (0..12)
        .map(row)
        .map(|(a, b)| format!("{a},{b},{}\n", f64::from(2 * a) - 300.0 * b + 5.0));
    folder.write("plane.csv", format!("a,b,y\n{}", String::from_iter(rows)));
    for scale in ["standard", "minmax"] {
        let flags = format!("--kernel linear --c 1e5 --epsilon 0 --tol 1e-7 --scale {scale}");
        let model = &folder.json(&format!("train svr plane.csv --target y {flags}"))["model"];
        assert_close(&model["coefficients"][0], 2.0, 1e-6);
        assert_close(&model["coefficients"][1], -300.0, 1e-3);
        assert_close(&model["intercept"], 5.0, 1e-3);
    }
}

#[test]
fn one_class_notices_a_change_in_a_column_that_was_constant() {
    let folder = Folder::new();
    let rows = (0..30).map(|at| format!("{},0.1,0\n", at % 10));
    folder.write(
        "usual.csv",
        format!("load,voltage,alarm\n{}", String::from_iter(rows)),
    );
    folder.write(
        "new.csv",
        "load,voltage,alarm\n3,0.1,0\n3,0.101,0\n3,0.1,1e-8\n3,,0\n",
    );
    for flags in ["", "--scale minmax", "--float32"] {
        folder.run(&format!(
            "train one-class usual.csv --nu 0.1 --gamma 0.1 -o model {flags}"
        ));
        assert_eq!(
            folder.run("predict model new.csv"),
            "prediction\n1\n-1\n-1\n1\n",
            "{flags}"
        );
    }
}

#[test]
fn class_weights_move_the_boundary() {
    let folder = Folder::new();
    folder.write("line", "-1 1:0\n-1 1:1\n-1 1:2\n1 1:2\n1 1:3\n1 1:4\n");
    let middle = |weights| {
        folder.run(&format!(
            "train svc line --class-weight {weights} --predictions out"
        ));
        folder.read("out").lines().nth(3).unwrap().to_owned()
    };
    assert_eq!([middle("-1=5"), middle("-1=1,+1=5")], ["-1", "1"]);
    folder.fails(
        2,
        "train svc line --class-weight 2=5",
        "\"2\", which no row has",
    );
}

#[test]
fn a_fit_that_stops_early_says_so_and_succeeds() {
    let train = "train svc penguins.csv --target sex --tol 0 --max-iter 7 --json --quiet";
    let (report, warning) = Folder::new().outputs(0, train);
    assert!(report.contains(r#""converged":false"#) && report.contains(r#""iterations":7,"#));
    assert!(warning.contains("iteration limit"));
}
