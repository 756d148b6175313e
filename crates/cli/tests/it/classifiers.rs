//! The classic classifiers and their regressors.

use crate::program::{Folder, assert_close, number};

const SPECIES: &str = "penguins.csv --target species";

#[test]
fn each_learns_and_predicts_the_same_once_saved() {
    let folder = Folder::new();
    let classifiers = [
        "linear-svc --loss hinge",
        "knn --metric manhattan --weights distance",
        "naive-bayes --var-smoothing 0.1",
        "naive-bayes --kind multinomial",
        "lda",
        "qda --shrinkage auto",
        "lvq",
        "lvq --kind lvq1 --k 2",
        "tree --criterion entropy",
        "perceptron --average",
        "mlp --hidden 8,4 --optimizer rmsprop --learning-rate 0.02 --early-stopping --epochs 40",
    ];
    let regressors = ["linear-svr", "knn", "tree --max-depth 4", "mlp --epochs 50"];
    let classifiers = classifiers.map(|algorithm| (algorithm, "species", "accuracy"));
    let regressors = regressors.map(|algorithm| (algorithm, "body_mass_g", "r2"));
    for (algorithm, target, score) in classifiers.into_iter().chain(regressors) {
        let files = "penguins.csv --test penguins.csv -o m.json --predictions p.csv";
        let report = folder.json(&format!("train {algorithm} {files} --target {target}"));
        assert!(
            number(&report["test"][score]) > 0.8,
            "{algorithm}: {}",
            report["test"]
        );
        assert_eq!(
            folder.run("predict m.json penguins.csv"),
            folder.read("p.csv")
        );
        assert_eq!(folder.json("inspect m.json")["model"], report["model"]);
    }
}

#[test]
fn every_default_grid_finds_a_good_model() {
    let folder = Folder::new();
    for algorithm in [
        "linear-svc",
        "knn",
        "naive-bayes",
        "lda",
        "qda",
        "lvq",
        "tree",
        "perceptron",
        "mlp --epochs 30",
    ] {
        let report = folder.json(&format!("tune {algorithm} {SPECIES} --folds 2"));
        assert!(
            number(&report["best_score"]) > 0.9,
            "{algorithm}: {}",
            report["best_score"]
        );
    }
}

#[test]
fn rules_and_drawings_use_the_files_own_names_and_units() {
    let folder = Folder::new();
    let rows = (0..24).map(|row| {
        let (age, port) = (10 * (row % 6), ["<Cobh>", "Hull"][row / 12]);
        format!(
            "{age},{port},{}\n",
            if age > 20 && port != "Hull" {
                "a&b"
            } else {
                "no"
            }
        )
    });
    folder.write("t.csv", format!("age,port,y\n{}", String::from_iter(rows)));
    for scale in ["none", "standard", "minmax"] {
        let report = folder.json(&format!(
            "train tree t.csv --target y --scale {scale} -o t.model"
        ));
        let expected = "port is not <Cobh>: no (100% of 12 rows)\nport is <Cobh>\n\
                        |  age <= 25: no (100% of 6 rows)\n|  age > 25: a&b (100% of 6 rows)\n";
        assert_eq!(report["model"]["rules"], expected);
        assert_close(
            &report["model"]["importances"][0]["importance"],
            2.0 / 3.0,
            1e-12,
        );
    }
    assert!(
        folder
            .run("inspect t.model --plot t.svg")
            .contains("|  age > 25: a&b")
    );
    let svg = folder.read("t.svg");
    assert!(svg.contains("port is &lt;Cobh&gt;") && svg.contains("a&amp;b (100% of 6 rows)"));
}

#[test]
fn a_very_deep_tree_is_saved_and_shown_in_part() {
    let folder = Folder::new();
    let rows = (0..2000).map(|row| format!("{row}.5,{}\n", row % 2));
    folder.write("deep.csv", format!("x,y\n{}", String::from_iter(rows)));
    let text = folder.run("train tree deep.csv --target y --no-validation -o m.json --plot m.svg");
    assert!(text.contains("split further into") && text.lines().count() < 200);
    assert_eq!(folder.json("inspect m.json")["model"]["depth"], 1999);
}

#[test]
fn coefficients_are_in_the_files_own_units() {
    let folder = Folder::new();
    folder.write("d.csv", "x,y\n1000,a\n1002,a\n1004,b\n1006,b\n");
    // LDA's log-odds are (μ₂ − μ₁)/σ²·(x − 1003), and the widest margin is 1 on each side.
    for (algorithm, slope) in [
        ("lda", 4.0),
        ("linear-svc --loss hinge --c 100 --tol 1e-9", 1.0),
    ] {
        let model = &folder.json(&format!(
            "train {algorithm} d.csv --target y --scale standard"
        ))["model"];
        assert_close(&model["coefficients"][0], slope, 1e-6);
        assert_close(&model["intercept"], -1003.0 * slope, 1e-3);
    }
}

#[test]
fn the_task_is_inferred_unless_it_is_given() {
    let folder = Folder::new();
    assert_eq!(
        folder.json("train knn penguins.csv --target year")["task"],
        "classification"
    );
    let report = folder.json("train knn penguins.csv --target year --task regress");
    assert!(report["validation"]["r2"].is_number());
}

#[test]
fn flags_that_do_not_apply_are_refused() {
    let folder = Folder::new();
    for (flags, message) in [
        ("naive-bayes --alpha 2", "--alpha does not apply"),
        ("lvq --learning-rate 0.1", "--learning-rate does not apply"),
        (
            "tree --task classify --criterion squared-error",
            "does not suit classification",
        ),
        ("knn --k 0", "--k must be at least 1"),
        ("lda --shrinkage 2", "--shrinkage must be from 0 to 1"),
        ("mlp --hidden 10,x", "such as 100,50"),
    ] {
        folder.fails(2, &format!("train {flags} {SPECIES}"), message);
    }
}

#[test]
fn a_fixed_shrinkage_does_not_drown_small_columns() {
    let folder = Folder::new();
    for algorithm in ["lda", "qda"] {
        let report = folder.json(&format!(
            "train {algorithm} penguins.csv --target species --shrinkage 0.1"
        ));
        assert!(number(&report["validation"]["accuracy"]) > 0.95);
    }
}

#[test]
fn messages_use_the_files_and_the_flags_names() {
    let folder = Folder::new();
    folder.write("bad.csv", "kind,count,y,w\na,1,,30\nb,2,p,30\na,-3,q,30\n");
    folder.fails(
        1,
        "train naive-bayes bad.csv --target y --kind multinomial",
        "data row 3, column \"count\"",
    );
    folder.fails(
        2,
        "train mlp bad.csv --target y --hidden 0",
        "--hidden must",
    );
    let messages = |arguments| folder.outputs(0, arguments).1;
    assert!(messages("train knn bad.csv --target y --weight w").contains("places"));
    assert!(
        messages("train mlp bad.csv --target y --epochs 2")
            .contains("raise --epochs, or pass --early-stopping")
    );
    folder.write("wide.csv", "x,y\n1,ab\n2,ａｂ\n");
    assert!(messages("train tree wide.csv --target y").contains("count as different"));
}
