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
    let expected = "prediction,sequence\nB-NP,1\nI-NP,1\nI-NP,1\nB-VP,1\nB-NP,2\nB-VP,2\n";
    assert_eq!(folder.run("predict model raw.txt"), expected);
    folder.run("train sequence chunks.txt --test raw.txt --predictions out.csv");
    assert_eq!(folder.read("out.csv"), expected);
    assert_eq!(
        folder.json("predict model raw.txt")["predictions"][5],
        "B-VP"
    );
    let ranked = folder.run("predict model raw.txt --n-best 2");
    assert!(ranked.starts_with("prediction,sequence,label_1,score_1,label_2,score_2\n"));
    for cells in ranked
        .lines()
        .skip(1)
        .map(|line| Vec::from_iter(line.split(',')))
    {
        assert!(
            cells[0] == cells[2] && cells[3].parse::<f64>().unwrap() >= cells[5].parse().unwrap()
        );
    }
    folder.fails(
        2,
        "evaluate model chunks.txt --target 2",
        "those of column 3",
    );
    folder.fails(1, "evaluate model raw.txt", "the labels are missing");

    folder.write("half.txt", "dogs NN B-NP\nbark VB I-NP\n\ndogs NN B-NP\n");
    let scores = &folder.json("evaluate model half.txt --plot confusion.svg")["test"];
    assert_close(&scores["span_f1"], 0.4, 1e-12);
    assert_close(&scores["accuracy"], 2.0 / 3.0, 1e-12);
    let model = &folder.json("inspect model --plot weights.svg")["model"];
    let strongest = model["strongest_features"].as_array().unwrap();
    assert!(
        strongest
            .iter()
            .map(|entry| -number(&entry["weight"]).abs())
            .is_sorted()
    );
    assert!(strongest[0]["feature"].as_str().unwrap().starts_with('%'));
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
    assert_eq!(
        folder.run("predict model raw.txt"),
        "prediction,sequence\nNN,1\nVB,1\n"
    );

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

#[test]
fn a_warm_start_never_shows_a_fold_its_answers() {
    let folder = Folder::new();
    let noise =
        (0..60_u32).map(|id| format!("{}\tw={id}\n\n", ["X", "Y"][id.count_ones() as usize % 2]));
    folder.write("noise.crfsuite", String::from_iter(noise));
    folder.run("train sequence noise.crfsuite --c 10 --tol 1e-4 -o model");
    let [cold, warm] = ["", "--warm-start model"].map(|flag| {
        folder.json(&format!(
            "tune sequence noise.crfsuite --grid c=10 --solver cutting-plane {flag}"
        ))["best_score"]
            .clone()
    });
    assert!(cold == warm && number(&warm) < 0.7, "{cold} {warm}");
}

#[test]
fn one_large_attribute_leaves_the_default_c_alone() {
    let folder = Folder::new();
    let train = |extra: &str, size: f64| {
        let rest = format!("A\ta:{size}\tb:{size}\nB\tc:{size}\td:{size}\n\n").repeat(20);
        folder.write("data.crfsuite", format!("A\ta:{size}\t{extra}\n\n{rest}"));
        let (report, messages) =
            folder.outputs(0, "train sequence data.crfsuite --no-validation --json");
        (
            number(&serde_json::from_str::<serde_json::Value>(&report).unwrap()["model"]["c"]),
            messages,
        )
    };
    let (plain, large) = (train("v", 1.0), train("v:1000", 1.0));
    assert!(plain.0 == large.0 && (plain.0 - 0.6 / 2_f64.sqrt()).abs() < 1e-15);
    assert!(!plain.1.contains("warning") && large.1.contains("\"v\" outweighs"));
    assert_eq!(train("v:0.25", 0.25).0, 16.0 * plain.0);
    assert!(train("v:0.001", 0.001).1.contains("drown"));
}

#[test]
fn spans_with_marked_ends_are_closed() {
    let folder = Folder::new();
    folder.write("bilou.conll", "a B-P\nb I-P\nc L-P\nd O\n\n".repeat(4));
    folder.write("raw.conll", "d\nc\n\nc\n\na\n\na\nb\n");
    for flags in ["", "--solver cutting-plane", "--rescaling slack"] {
        folder.run(&format!(
            "train sequence bilou.conll --bio -o model {flags}"
        ));
        let tags = folder.json("predict model raw.conll")["predictions"].to_string();
        let count = |tag| tags.matches(tag).count();
        assert!(count("B-P") == count("L-P") && count("I-P") == 0, "{tags}");
    }
    folder.write("open.conll", "a B-P\nc L-P\n\nd O\na B-P\n");
    folder.fails(
        1,
        "train sequence open.conll --bio",
        "line 5: \"B-P\" cannot end",
    );
    folder.write("typo.conll", "a B_P\n");
    folder.fails(1, "train sequence typo.conll --bio", "neither O nor");
}

#[test]
fn token_numbers_and_ignored_columns_are_no_words() {
    let folder = Folder::new();
    folder.write(
        "numbered.conll",
        "1 dogs NN B-NP\n2 bark VB B-VP\n\n".repeat(3),
    );
    let report = folder.json("train sequence numbered.conll --format conll --ignore 3");
    let template = report["model"]["template"].as_str().unwrap();
    assert!(
        template.contains("%shape[0,1]") && !template.contains(",0]") && !template.contains(",2]")
    );
}

#[test]
fn a_class_between_two_others_gets_an_intercept() {
    let folder = Folder::new();
    let rows = (0..90).map(|row| format!("{},{}\n", 1000 + row % 3 * 10 + row % 4, row % 3));
    folder.write("line.csv", format!("x,y\n{}", String::from_iter(rows)));
    let report = folder.json("train multiclass-ssvm line.csv --target y");
    assert_eq!(report["validation"]["accuracy"], 1.0);
    let score = |class: usize| {
        let mut weights = report["model"]["strongest_features"]
            .as_array()
            .unwrap()
            .iter();
        let own = weights.find(|entry| entry["label"] == class.to_string().as_str());
        number(&report["model"]["intercepts"][class])
            + 1011.5 * own.map_or(0.0, |entry| number(&entry["weight"]))
    };
    assert!(score(1) > score(0).max(score(2)));
}
