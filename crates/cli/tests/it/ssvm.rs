//! The structural SVMs, and files of sequences through every command.

use crate::program::{Folder, assert_close, number};

/// Word, part of speech and chunk.
fn chunks() -> String {
    let sentences = [
        "the DT B-NP|old JJ I-NP|cat NN I-NP|sleeps VB B-VP|. . O",
        "dogs NN B-NP|bark VB B-VP|. . O",
        "a DT B-NP|dog NN I-NP|sees VB B-VP|# NN B-NP",
    ];
    (sentences.join("||") + "||").repeat(4).replace('|', "\n")
}

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("chunks.txt", chunks());
    folder
}

#[test]
fn a_saved_tagger_reads_raw_columns() {
    let folder = folder();
    let report = folder.json("train sequence chunks.txt --bio -o model");
    assert_eq!([&report["rows"], &report["tokens"]], [12, 48]);
    assert_eq!(report["validation"]["span_f1"], 1.0);
    folder.write(
        "raw.txt",
        "a DT\nnew JJ\nfox NN\nruns VB\n\ncats NN\nsleep VB\n",
    );
    let expected = "prediction\nB-NP\nI-NP\nI-NP\nB-VP\nB-NP\nB-VP\n";
    assert_eq!(folder.run("predict model raw.txt"), expected);
    folder.run("train sequence chunks.txt --test raw.txt --predictions out.csv");
    assert_eq!(folder.read("out.csv"), expected);
    assert_eq!(
        folder.json("predict model raw.txt")["predictions"][5],
        "B-VP"
    );
    folder.fails(1, "evaluate model raw.txt", "the labels are missing");

    folder.write("half.txt", "dogs NN B-NP\nbark VB I-NP\n\ndogs NN B-NP\n");
    let scores = &folder.json("evaluate model half.txt --plot confusion.svg")["test"];
    assert_close(&scores["span_f1"], 0.4, 1e-12);
    assert_close(&scores["accuracy"], 2.0 / 3.0, 1e-12);
    let model = &folder.json("inspect model --plot weights.svg")["model"];
    assert!(
        number(&model["strongest_features"][0]["weight"])
            >= number(&model["strongest_features"][19]["weight"])
    );
    assert!(model["strongest_transitions"][0]["to"].is_string());
}

#[test]
fn the_target_column_is_never_a_feature() {
    let folder = folder();
    let report = folder.json("train sequence chunks.txt --target 2 -o model");
    assert!(report["validation"]["span_f1"].is_null());
    assert!(
        !report["model"]["template"]
            .as_str()
            .unwrap()
            .contains(",1]")
    );
    folder.write("raw.txt", "dogs B-NP\nbark B-VP\n");
    assert_eq!(folder.run("predict model raw.txt"), "prediction\nNN\nVB\n");

    folder.write("template", "\u{feff}U0:%x[0,1]\r\nB\r\n");
    assert_eq!(
        folder.json("train sequence chunks.txt --template template")["features"],
        5
    );
    folder.fails(
        1,
        "train sequence chunks.txt --template template --target 2",
        "holds the labels",
    );
}

#[test]
fn attribute_files_are_recognised_and_tuned() {
    let folder = Folder::new();
    folder.write("tabs", "B\tw=Ada\nI\tw=King:2\nO\tw=ran\n\n".repeat(6));
    folder.write(
        "numbers",
        String::from_iter((1..7).map(|id| format!("1 qid:{id} 1:1\n2 qid:{id} 2:1\n"))),
    );
    for (file, score) in [("tabs", "span_f1"), ("numbers", "accuracy")] {
        let report = folder.json(&format!("tune sequence {file} --folds 2 -o model"));
        assert_eq!(
            (&report["score"], number(&report["best_score"])),
            (&score.into(), 1.0)
        );
        assert_eq!(
            folder.json(&format!("evaluate model {file}"))["test"][score],
            1.0
        );
    }
}

#[test]
fn both_solvers_bracket_one_objective() {
    let folder = folder();
    for data in [
        "sequence chunks.txt --rescaling slack",
        "multiclass-ssvm penguins.csv --target species",
    ] {
        let train = |flags| {
            folder.json(&format!(
                "train {data} --no-validation --c 0.1 --tol 1e-4 {flags}"
            ))
        };
        let (first, second) = (
            train("-o model"),
            train("--solver cutting-plane --warm-start model"),
        );
        assert_close(&second["objective"], number(&first["objective"]), 2e-4);
        assert!(number(&second["model"]["dual_objective"]) <= number(&first["objective"]));
    }
}

#[test]
fn faults_name_their_line() {
    let folder = folder();
    folder.write("ragged.txt", chunks() + "one two\n");
    folder.fails(1, "train sequence ragged.txt", "line 61");
    folder.write("stray.conll", "a B-X\n\nb O\nc I-X\n");
    folder.fails(1, "train sequence stray.conll --bio", "line 4: \"I-X\"");
    folder.fails(1, "train svc stray.conll", "only the algorithm `sequence`");
    folder.write("template", "U0:%x[0,0]\nU1:%x[0]\n");
    folder.fails(
        1,
        "train sequence chunks.txt --template template",
        "template, line 2",
    );
    folder.fails(
        2,
        "train sequence chunks.txt --target chunk",
        "a column's number",
    );
}
