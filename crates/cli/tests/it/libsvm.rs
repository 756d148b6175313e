//! `svm-train` and `svm-predict` against what LIBSVM did, as `fixtures/libsvm.py` recorded it.

use std::collections::BTreeMap;

use serde::Deserialize;
use wideberth::{Model, io::read_libsvm_model, vectors::Matrix};

use crate::program::{Folder, assert_close};

#[derive(Deserialize)]
struct Fixtures {
    files: BTreeMap<String, String>,
    cases: Vec<Case>,
}

#[derive(Deserialize)]
struct Case {
    flags: String,
    data: String,
    lines: String,
    model: String,
    /// For `-b 0`, and for `-b 1` if the model has probabilities.
    predictions: Vec<Predictions>,
}

#[derive(Deserialize)]
struct Predictions {
    lines: String,
    output: String,
}

fn fixtures() -> (Folder, Vec<Case>) {
    let Fixtures { files, cases } =
        serde_json::from_str(include_str!("../fixtures/libsvm.json")).unwrap();
    let folder = Folder::new();
    files
        .iter()
        .for_each(|(name, text)| folder.write(name, text));
    assert_eq!(cases.len(), 25);
    (folder, cases)
}

/// Checks that the words are equal, and the numbers within `tolerance`.
#[track_caller]
fn assert_alike(ours: &str, theirs: &str, tolerance: f64, flags: &str) {
    let words = |text: &str| Vec::from_iter(text.split([' ', ',', '\n']).map(String::from));
    let is_close = |(a, b): (&String, &String)| match (a.parse::<f64>(), b.parse::<f64>()) {
        (Ok(a), Ok(b)) => (a - b).abs() <= tolerance * b.abs().max(1.0),
        _ => a == b,
    };
    let (a, b) = (words(ours), words(theirs));
    let are_alike = a.len() == b.len() && a.iter().zip(&b).all(is_close);
    assert!(are_alike, "{flags}\nours:\n{ours}\ntheirs:\n{theirs}");
}

#[test]
fn libsvms_models_predict_as_in_libsvm() {
    let (folder, cases) = fixtures();
    for Case {
        flags,
        data,
        model,
        predictions,
        ..
    } in cases
    {
        folder.write("model", model);
        for (switch, theirs) in predictions.iter().enumerate() {
            let lines = folder.run(&format!("svm-predict -b {switch} {data}.t model out"));
            assert_eq!(lines, theirs.lines, "{flags}");
            // Probabilities are printed to six digits.
            let tolerance = if theirs.output.starts_with("labels") {
                2e-6
            } else {
                1e-9
            };
            assert_alike(&folder.read("out"), &theirs.output, tolerance, &flags);
        }
    }
}

#[test]
fn training_gives_libsvms_lines_and_model() {
    let (folder, cases) = fixtures();
    let results = |text: &str| {
        let lines = text
            .lines()
            .filter(|line| !line.contains(['*', '#']) && !line.is_empty());
        Vec::from_iter(lines).join("\n")
    };
    let header = |model: &str| {
        let header = model.lines().take_while(|&line| line != "SV");
        Vec::from_iter(header.filter(|line| !line.starts_with("prob"))).join("\n")
    };
    for Case {
        flags,
        data,
        lines,
        model,
        predictions,
    } in cases
    {
        let ours = folder.run(&format!("svm-train {flags} -b 0 {data}"));
        assert_alike(&results(&ours), &results(&lines), 1e-4, &flags);
        assert_alike(
            &header(&folder.read(&format!("{data}.model"))),
            &header(&model),
            1e-4,
            &flags,
        );
        folder.run(&format!("svm-predict {data}.t {data}.model out"));
        assert_alike(&folder.read("out"), &predictions[0].output, 1e-4, &flags);
    }
}

#[test]
fn a_record_survives_conversion_and_saving() {
    let (folder, cases) = fixtures();
    for case in cases {
        folder.write("model", case.model);
        let mut record = read_libsvm_model(folder.path("model")).unwrap();
        let model = Model::from_libsvm(record.clone()).unwrap();
        model.save(folder.path("own")).unwrap();
        let exported = Model::load(folder.path("own"))
            .unwrap()
            .to_libsvm()
            .unwrap();
        // Zeros that the file spells out are not kept.
        record.support_vectors = Matrix::from(record.support_vectors).to_sparse().unwrap();
        assert_eq!(exported, record, "{}", case.flags);
    }
}

#[test]
fn calibrated_probabilities_favour_the_class_that_the_votes_do() {
    let (folder, _) = fixtures();
    folder.run("svm-train -b 1 -c 10 signs.plain model");
    folder.run("svm-predict -b 1 signs.plain model out");
    let (text, truth) = (folder.read("out"), folder.read("signs.plain"));
    assert_eq!(text.lines().next(), Some("labels 1 -1"));
    let pairs = text.lines().skip(1).zip(truth.lines());
    let agreeing = pairs.filter(|(ours, truth)| ours.starts_with('-') == truth.starts_with('-'));
    assert!(agreeing.count() >= 20);
}

#[test]
fn the_other_commands_take_libsvms_models() {
    let (folder, cases) = fixtures();
    let case = cases
        .iter()
        .find(|case| case.flags.starts_with("-s 1") && case.flags.contains("-t 2"))
        .unwrap();
    folder.write("model", &case.model);
    let labels = case.predictions[1]
        .output
        .lines()
        .skip(1)
        .map(|line| line.split(' ').next().unwrap());
    let predictions = folder.run("predict model signs.plain.t");
    assert!(predictions.lines().skip(1).eq(labels));
    let accuracy = folder.json("svm-predict -b 1 signs.plain.t model out")["accuracy"].clone();
    assert_eq!(
        folder.json("evaluate model signs.plain.t")["test"]["accuracy"],
        accuracy
    );
    let report = folder.json("inspect model");
    assert_eq!(report["algorithm"], "nu-svc");
    assert_eq!(report["model"]["classes"], serde_json::json!(["1", "-1"]));
    assert_close(&report["model"]["gamma"], 1.0 / 3.0, 1e-15);
    folder.fails(
        1,
        "predict model penguins.csv",
        "the model is for libsvm data",
    );
}

#[test]
fn cross_validation_prints_its_line_even_when_quiet_and_writes_no_model() {
    let folder = Folder::new();
    folder.write(
        "apart",
        "1 1:1\n1 1:1.1\n1 1:1.2\n-1 1:-1\n-1 1:-1.1\n-1 1:-1.2\n",
    );
    let lines = folder.run("svm-train -c 2 -g 0.5 -w-1 1 -v 3 -q apart");
    assert_eq!(lines, "Cross Validation Accuracy = 100%\n");
    let lines = folder.run("svm-train -s 3 -t 0 -v 100 apart");
    assert!(
        lines.starts_with("Cross Validation Mean squared error = 0.0"),
        "{lines}"
    );
    assert!(
        lines.contains("\nCross Validation Squared correlation coefficient = 0.9"),
        "{lines}"
    );
    assert_eq!(folder.files(), ["apart", "penguins.csv"]);
    assert_eq!(folder.run("svm-train -q apart"), "");
    folder.fails(
        1,
        "svm-predict -b 1 apart apart.model out",
        "train it with -b 1",
    );
}

#[test]
fn what_a_libsvm_model_cannot_hold_is_refused() {
    let folder = Folder::new();
    folder.write("fractions", "0.2 1:1\n0.7 1:2\n");
    folder.fails(1, "svm-train fractions", "cannot hold the label 0.2");
    folder.fails(1, "svm-train -s 3 -t 4 fractions", "must start with 0:N");
    folder.fails(2, "svm-train -s 5 fractions", "-s");
    folder.fails(2, "svm-train -s 3 -c -1 fractions", "c must be positive");
}

#[test]
fn a_negative_coef0_can_be_spelled_as_in_c() {
    let folder = Folder::new();
    folder.write("pair", "1 1:1\n-1 1:-1\n");
    for spelling in ["-0.05", "-.05", "-5e-2"] {
        folder.run(&format!("svm-train -t 3 -r {spelling} pair model"));
        assert!(folder.read("model").contains("\ncoef0 -0.05\n"));
    }
}

#[test]
fn precomputed_rows_may_be_any_subset_but_have_no_gaps() {
    let folder = Folder::new();
    // The products of the points 2, 0 and −1, of which the first and the last are trained on.
    folder.write("subset", "7 0:3 1:-2 2:0 3:1\n5 0:1 1:4 2:0 3:-2\n");
    folder.write("test", "5 0:0 1:6 2:0 3:-3\n7 0:9 1:0 2:0 3:0\n");
    folder.run("svm-train -t 4 subset model");
    folder.run("svm-predict test model out");
    assert_eq!(folder.read("out"), "5\n7\n");

    folder.write("cut", "7 0:3 1:-2 2:0 3:1\n5 0:1 1:4 2:0\n");
    for command in ["svm-train -t 4 cut", "svm-predict cut model out"] {
        folder.fails(1, command, "data row 2: index 3 is missing");
    }
}
