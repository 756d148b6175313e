//! From a table to a tuned, saved model and its predictions.

use serde_json::json;
use wideberth::prelude::*;

use crate::program::{Folder, PENGUINS, assert_close, number};

const TRAIN: &str = "train svc penguins.csv --target species";

#[test]
fn train_validates_unless_there_is_a_test() {
    let folder = Folder::new();
    let report = folder.json(TRAIN);
    assert_eq!(
        (&report["rows"], &report["features"]),
        (&json!(344), &json!(11))
    );
    assert_eq!(report["converged"], true);
    assert!(report.get("test").is_none());

    let data = read_csv(folder.path("penguins.csv"), "species").unwrap();
    let (pipeline, y) = (
        Encode::new().scale(Scale::Standard).then(Svc::default()),
        data.classes().unwrap(),
    );
    let rows = Data::new(&data.x, &y).unwrap();
    let held_out = CrossValidation::new()
        .predict(&pipeline, &rows, &Context::new())
        .unwrap();
    let validation = &folder.json(&format!("{TRAIN} --folds 5"))["validation"];
    assert_eq!(
        validation["accuracy"],
        accuracy(&y, &held_out, None).unwrap()
    );

    let report = folder.json(&format!("{TRAIN} --test penguins.csv"));
    assert!(report.get("validation").is_none());
    assert_eq!(
        report["test"]["accuracy"],
        pipeline
            .fit(&data.x, &y)
            .unwrap()
            .score(&data.x, &y)
            .unwrap()
    );
}

#[test]
fn data_too_small_to_validate_is_still_fitted() {
    let folder = Folder::new();
    folder.write("two", "1 1:1\n-1 1:4\n");
    let report = folder.json("train svc two --kernel linear --c 0.01");
    assert!(report.get("validation").is_none());
    assert_close(&report["model"]["intercept"], 0.075, 1e-9);
    assert_close(&report["model"]["coefficients"][0], -0.03, 1e-9);
    assert_eq!(report["model"]["feature_names"], json!(["1"]));
}

#[test]
fn every_input_row_gets_the_same_prediction_from_every_command() {
    let folder = Folder::new();
    for model in ["model.json", "model"] {
        let train = "train svr penguins.csv --target body_mass_g --no-validation";
        let report = folder.json(&format!("{train} -o {model} --predictions trained.csv"));
        assert_eq!(report["rows_without_target"], 2);
        let trained = folder.read("trained.csv");
        assert_eq!(
            (trained.lines().next(), trained.lines().count()),
            (Some("prediction"), 345)
        );
        assert_eq!(
            folder.run(&format!("predict {model} penguins.csv")),
            trained
        );
        let report = folder.json(&format!(
            "evaluate {model} penguins.csv --predictions again.csv"
        ));
        assert_eq!(folder.read("again.csv"), trained);
        assert_eq!(report["test"]["rows"], 342);
        assert_eq!(
            folder.json(&format!("inspect {model}"))["target"],
            "body_mass_g"
        );
    }
}

#[test]
fn columns_are_matched_by_name_and_unseen_categories_counted() {
    let folder = Folder::new();
    let train =
        format!("{TRAIN} --ignore year,sex,bill_depth_mm,flipper_length_mm --probabilities");
    folder.write(
        "new.csv",
        "body_mass_g;note;island;bill_length_mm\n5500;x;Biscoe;48,5\n3300;y;Mars;36\n",
    );
    folder.run(&format!(
        "{train} -o model --test new.csv --predictions tested.csv"
    ));
    let report = folder.json("predict model new.csv");
    assert_eq!(report["predictions"], json!(["Gentoo", "Adelie"]));
    assert_eq!(report["unseen_categories"], json!({"island": 1}));

    let text = folder.run("predict model new.csv --probabilities");
    assert_eq!(text, folder.read("tested.csv"));
    let rows = Vec::from_iter(text.lines().map(|line| Vec::from_iter(line.split(','))));
    assert_eq!(
        rows[0],
        [
            "prediction",
            "probability_Adelie",
            "probability_Chinstrap",
            "probability_Gentoo"
        ]
    );
    assert!(rows[1][3].parse::<f64>().unwrap() > 0.9);
    folder.write("short.csv", "island,bill_length_mm\nDream,40\n");
    folder.fails(1, "predict model short.csv", "body_mass_g");
}

#[test]
fn the_same_table_saved_otherwise_gives_the_same_model() {
    let folder = Folder::new();
    folder.run(&format!("{TRAIN} --no-validation -o clean.json"));
    let german = format!(
        "Palmer\r\n\r\n{}",
        PENGUINS
            .replace(',', ";")
            .replace('.', ",")
            .replace('\n', "\r\n")
    );
    let tabbed = format!("\u{feff}{}", PENGUINS.replace(',', "\t").replace("NA", ""));
    let utf16 = Vec::from_iter(tabbed.encode_utf16().flat_map(u16::to_le_bytes));
    for bytes in [german.into_bytes(), utf16] {
        folder.write("other", bytes);
        let mut train = folder
            .command("train svc - --target species --no-validation --threads 3 -o other.json");
        let input = std::fs::File::open(folder.path("other")).unwrap();
        assert!(train.stdin(input).output().unwrap().status.success());
        assert_eq!(folder.read("other.json"), folder.read("clean.json"));
    }
}

#[test]
fn values_that_differ_only_in_spelling_get_a_warning() {
    let folder = Folder::new();
    assert_eq!(folder.outputs(0, &format!("{TRAIN} --quiet")).1, "");
    folder.write(
        "penguins.csv",
        PENGUINS
            .replacen("Adelie", "ADELIE", 1)
            .replacen("Dream", "Dream.", 1),
    );
    let (_, warnings) = folder.outputs(0, TRAIN);
    assert!(warnings.contains(r#""species": "ADELIE" and "Adelie""#));
    assert!(warnings.contains(r#""island": "Dream" and "Dream.""#));
}

#[test]
fn a_weight_of_two_is_a_repeated_row() {
    let folder = Folder::new();
    folder.write("weighted.csv", "x,y,w\n0,1,1\n1,5,2\n3,2,1\n4,9,1\n9,9,0\n");
    folder.write("repeated.csv", "x,y\n0,1\n1,5\n1,5\n3,2\n4,9\n");
    let objective =
        |data| folder.json(&format!("train svr {data} --target y --tol 1e-9"))["objective"].clone();
    assert_close(
        &objective("weighted.csv --weight w"),
        number(&objective("repeated.csv")),
        1e-7,
    );
}

#[test]
fn library_and_program_read_each_others_models() {
    let folder = Folder::new();
    let data = read_csv(folder.path("penguins.csv"), "species").unwrap();
    let labels = Vec::from_iter(data.classes().unwrap().iter().map(Class::to_string));
    let pipeline = Encode::new().scale(Scale::Standard).then(Svc::default());
    let fitted = pipeline.fit(&data.x, &labels).unwrap();
    let (score, expected) = (
        fitted.score(&data.x, &labels).unwrap(),
        fitted.predict(&data.x).unwrap(),
    );
    Model::new(fitted)
        .unwrap()
        .with_target("species")
        .save(folder.path("library"))
        .unwrap();
    assert_eq!(
        folder.json("evaluate library penguins.csv")["test"]["accuracy"],
        score
    );

    folder.run(&format!("{TRAIN} -o program"));
    let predictions = Model::load(folder.path("program"))
        .unwrap()
        .predict(&data.x)
        .unwrap();
    assert!(predictions.iter().map(ToString::to_string).eq(expected));

    let fitted = Standardize
        .then(Svc::default())
        .fit(&[[0.0, 1.0], [4.0, 2.0]], &[true, false]);
    Model::new(fitted.unwrap())
        .unwrap()
        .save(folder.path("matrix"))
        .unwrap();
    folder.write("rows.csv", "3.5,2\n0.5,1\n");
    assert_eq!(
        folder.run("predict matrix rows.csv"),
        "prediction\nfalse\ntrue\n"
    );
}

#[test]
fn tune_gives_the_scores_of_separate_fits_and_saves_the_best() {
    let folder = Folder::new();
    let tune = "tune svc penguins.csv --target sex --tol 1e-6 --folds 3 --seed 4";
    let report = folder.json(&format!(
        "{tune} --grid c=0.01,10 --grid gamma=0.1,3 -o model"
    ));
    let data = read_csv(folder.path("penguins.csv"), "sex").unwrap();
    let candidates = report["candidates"].as_array().unwrap();
    assert_eq!(candidates.len(), 4);
    for (candidate, (c, gamma)) in candidates.iter().zip(grid([0.01, 10.0], [0.1, 3.0])) {
        let pipeline = Encode::new()
            .scale(Scale::Standard)
            .then(Svc::new(Rbf::new(gamma)).c(c).tol(1e-6));
        let scores = CrossValidation::new().folds(3).seed(4).score(
            &pipeline,
            &data.x,
            &data.classes().unwrap(),
        );
        assert_close(&candidate["score"], scores.unwrap().mean(), 1e-12);
    }
    assert_eq!(report["best_parameters"], json!({"c": 10, "gamma": 0.1}));
    assert_eq!(report["best_score"], candidates[2]["score"]);
    assert_eq!(folder.json("inspect model")["model"]["gamma"], 0.1);
}

#[test]
fn tune_minimises_a_loss_and_lists_the_candidates_that_fail() {
    let folder = Folder::new();
    let report =
        folder.json("tune svr penguins.csv --target body_mass_g --grid c=1,1000 --score mae");
    assert_eq!(report["best_parameters"], json!({"c": 1000}));
    let report = folder.json("tune nu-svc penguins.csv --target species --grid nu=0.99,0.1");
    assert_eq!(report["best_parameters"], json!({"nu": 0.1}));
    assert!(
        report["candidates"][0]["error"]
            .as_str()
            .unwrap()
            .contains("at most")
    );
}

#[test]
fn completions_know_the_algorithms_and_their_flags() {
    let script = Folder::new().run("completions bash");
    assert!(
        ["one-class", "--gamma", "--time-limit"]
            .iter()
            .all(|word| script.contains(word))
    );
}
