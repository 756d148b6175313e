//! `wideberth compare`.

use serde_json::Value;

use crate::program::{Folder, assert_close, number};

fn ranking(report: &Value) -> &[Value] {
    report["ranking"].as_array().expect("a ranking")
}

fn entry<'a>(report: &'a Value, algorithm: &str) -> Option<&'a Value> {
    ranking(report)
        .iter()
        .find(|entry| entry["algorithm"] == algorithm)
}

#[test]
fn it_ranks_the_classifiers_and_saves_the_best() {
    let folder = Folder::new();
    let report =
        folder.json("compare penguins.csv --target sex --folds 3 -o best.model --plot ranks.svg");
    let scores = Vec::from_iter(
        ranking(&report)
            .iter()
            .filter_map(|entry| entry["score"].as_f64()),
    );
    assert!(scores.len() >= 11 && scores.is_sorted_by(|a, b| a >= b));
    assert!(scores[0] > 0.89 && scores[8] > 0.8, "{scores:?}");
    assert!(
        entry(&report, "svr")
            .or(entry(&report, "one-class"))
            .is_none()
    );
    assert_eq!(ranking(&report)[0]["algorithm"], report["best"]);
    assert_eq!(
        folder.json("inspect best.model")["algorithm"],
        report["best"]
    );
    assert!(folder.read("ranks.svg").contains("naive-bayes"));

    let alone = folder.json("tune knn penguins.csv --target sex --folds 3 --grid k=5");
    assert_close(
        &entry(&report, "knn").unwrap()["score"],
        number(&alone["best_score"]),
        1e-12,
    );
}

#[test]
fn a_loss_ranks_the_regressors_from_the_least() {
    let report =
        Folder::new().json("compare penguins.csv --target body_mass_g --score mae --folds 2");
    let scores = Vec::from_iter(
        ranking(&report)
            .iter()
            .filter_map(|entry| entry["score"].as_f64()),
    );
    assert!(scores.len() >= 6 && scores.is_sorted() && entry(&report, "svc").is_none());
}

#[test]
fn one_that_fails_is_listed_with_its_reason() {
    let folder = Folder::new();
    let rows = (0..40).map(|row| {
        format!(
            "{},{}\n",
            row * row,
            if row < 35 { "usual" } else { "rare" }
        )
    });
    folder.write("rare.csv", format!("x,y\n{}", String::from_iter(rows)));
    let text = folder.run("compare rare.csv --target y --algorithms nu-svc,lda");
    assert!(
        text.contains("Without a score:\n  nu-svc: --nu must be at most"),
        "{text}"
    );
    folder.fails(
        1,
        "compare rare.csv --target y --algorithms nu-svc",
        "no algorithm has a score:\n  nu-svc",
    );
    folder.fails(
        2,
        "compare rare.csv --target y --algorithms svr",
        "not one of those for classification",
    );
    folder.fails(
        2,
        "compare rare.csv --target y --score r2",
        "--score must be one of",
    );
    folder.fails(2, "compare rare.csv", "--target");
}

/// Pure noise in so many rows takes a kernel machine minutes.
#[test]
fn one_that_runs_out_of_time_is_listed_and_the_rest_are_ranked() {
    let folder = Folder::new();
    let rows = (0..100_000_u64)
        .map(|row| format!("{} 1:{row} 2:{}\n", row * row % 1009 % 2, row * row % 997));
    folder.write("noise.libsvm", String::from_iter(rows));
    let report = folder.json("compare noise.libsvm --algorithms svc,lda --time-limit 5");
    assert!(
        entry(&report, "svc").unwrap()["error"]
            .as_str()
            .unwrap()
            .contains("ran out of time")
    );
    assert_eq!(report["best"], "lda");
}

#[test]
fn r2_means_the_same_on_folds_of_one_row() {
    let folder = Folder::new();
    let rows = (0..30).map(|row| format!("{row},{}\n", 3 * row + row * row % 7));
    folder.write("line.csv", format!("x,y\n{}", String::from_iter(rows)));
    let pooled = folder.json("train ols line.csv --target y --folds 30");
    for command in [
        "compare line.csv --algorithms ols,knn",
        "tune ols line.csv --grid degree=1",
    ] {
        let report = folder.json(&format!("{command} --target y --folds 30"));
        assert_close(
            &report["best_score"],
            number(&pooled["validation"]["r2"]),
            1e-12,
        );
    }
    folder.write("three.csv", "x,y\n1,1.5\n2,2.5\n3,3.5\n");
    assert_eq!(folder.json("compare three.csv --target y")["folds"], 3);
}
