//! Wrong usage, bad input and interruptions: a clear message, and no harm to any file.

use std::{
    io::{BufRead, BufReader, Write},
    process::{Child, Stdio},
    thread,
};

use crate::program::{Folder, PENGUINS};

const TRAIN: &str = "train svc penguins.csv --target species --no-validation";

#[test]
fn wrong_usage_ends_with_status_2() {
    let folder = Folder::new();
    folder.write("sparse", "1 1:1\n-1 1:4\n");
    for (arguments, message) in [
        ("train svm penguins.csv", "svc"),
        ("train svc penguins.csv", "--target"),
        ("train svc sparse --target y", "--target is for tables"),
        ("train svc sparse --nu 0.5", "--nu"),
        ("train svc sparse --c -1", "--c must be positive"),
        ("train svc sparse --folds 1", "--folds"),
        ("train svc sparse --threads 0", "--threads"),
        ("train svc sparse --time-limit -1", "seconds"),
        ("train svc sparse --plot plot.png", ".svg"),
        ("train svc - --test -", "only once"),
        ("train svc sparse --json --predictions -", "standard output"),
        ("tune svc sparse --grid k=1", "no parameter \"k\""),
        ("tune svc sparse --grid c=1,x", "'x'"),
        ("tune svc sparse --grid c=1,2 --c 3", "twice"),
        ("tune svc sparse --score r2", "accuracy"),
    ] {
        folder.fails(2, arguments, message);
    }
}

#[test]
fn bad_input_names_its_line_and_leaves_outputs_untouched() {
    let folder = Folder::new();
    folder.run(&format!("{TRAIN} -o model"));
    folder.write("good", "1 1:1\n-1 1:4\n");
    folder.run("svm-train good");
    folder.write("bad", "1 1:1\n-1 1:4\n1 2:1 1:3\n");
    folder.write("bad.csv", PENGUINS.replacen("39.5", "3g.5", 1));
    folder.write("kept", "precious");
    let files = folder.files();
    for (arguments, message) in [
        ("train svc bad -o kept", "bad, line 3"),
        ("train svc good --test bad -o kept", "bad, line 3"),
        (
            "train svc good --test bad --predictions kept",
            "bad, line 3",
        ),
        (
            "train svr penguins.csv --target bill_length_mm --test bad.csv --predictions kept",
            "bad.csv, line 3",
        ),
        ("svm-train bad kept", "bad, line 3"),
        ("svm-predict bad good.model kept", "bad, line 3"),
        (
            "tune svc bad.csv --target species -o kept",
            "line 3, column \"bill_length_mm\"",
        ),
        (
            "predict model bad.csv -o kept",
            "line 3, column \"bill_length_mm\"",
        ),
        ("predict model bad.csv", "line 3"),
        (
            "predict model penguins.csv --probabilities -o kept",
            "--probabilities",
        ),
        ("predict penguins.csv model -o kept", "not a model file"),
        ("evaluate model absent.csv --predictions kept", "absent.csv"),
    ] {
        folder.fails(1, arguments, message);
        assert_eq!(
            (folder.read("kept"), folder.files()),
            ("precious".into(), files.clone())
        );
    }
}

#[test]
fn outputs_are_checked_before_the_data_is_read() {
    let folder = Folder::new();
    folder.fails(1, "train svc absent -o nowhere/model", "nowhere/model");
    folder.fails(1, "tune svc absent --predictions .", ".: ");
    folder.fails(
        2,
        "train svc absent -o out --predictions ./out",
        "another output",
    );
    folder.run(&format!("{TRAIN} -o model"));
    for arguments in [
        &format!("{TRAIN} -o ./penguins.csv"),
        "train svc absent --test penguins.csv --predictions penguins.csv",
        "predict model penguins.csv -o model",
        "svm-train penguins.csv penguins.csv",
        "svm-predict penguins.csv model model",
    ] {
        folder.fails(2, arguments, "would overwrite an input");
    }
    assert_eq!(folder.read("penguins.csv"), PENGUINS);
}

/// Starts `predict` on standard input, and feeds it rows for as long as it takes them.
fn predict_endlessly(folder: &Folder, flags: &str) -> Child {
    folder.run(&format!("{TRAIN} -o model"));
    let mut command = folder.command(&format!("predict model - {flags}"));
    let piped = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut child = piped.spawn().unwrap();
    let mut input = child.stdin.take().unwrap();
    thread::spawn(move || {
        let mut text = PENGUINS;
        while input.write_all(text.as_bytes()).is_ok() {
            text = PENGUINS.split_once('\n').unwrap().1;
        }
    });
    child
}

#[track_caller]
fn assert_ends(child: Child, status: i32, message: &str) {
    let output = child.wait_with_output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stderr), message);
    assert_eq!(output.status.code(), Some(status));
}

#[test]
fn predict_streams_and_ends_quietly_when_its_reader_goes() {
    let folder = Folder::new();
    let mut child = predict_endlessly(&folder, "");
    let lines = BufReader::new(child.stdout.take().unwrap()).lines();
    assert!(
        lines
            .take(2)
            .map(Result::unwrap)
            .eq(["prediction", "Adelie"])
    );
    assert_ends(child, 0, "");
}

#[test]
fn the_time_limit_ends_a_fit_a_stream_and_a_wait() {
    let (folder, message) = (Folder::new(), "error: the time limit was reached\n");
    folder.fails(1, &format!("{TRAIN} --time-limit 0 -o out"), message);
    assert_ends(
        predict_endlessly(&folder, "-o out --time-limit 0.3"),
        1,
        message,
    );
    let mut waiting = folder.command("train svc - -o out --time-limit 0.1");
    let mut child = waiting
        .stdin(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let _silent = child.stdin.take();
    assert_ends(child, 1, message);
    assert_eq!(folder.files(), ["model", "penguins.csv"]);
}

#[cfg(unix)]
#[test]
fn an_interruption_leaves_no_partial_file() {
    let folder = Folder::new();
    let child = predict_endlessly(&folder, "-o out --time-limit 60");
    let is_begun = |name: &String| {
        name.starts_with('.')
            && folder
                .path(name)
                .metadata()
                .is_ok_and(|file| file.len() > 0)
    };
    while !folder.files().iter().any(is_begun) {
        thread::sleep(std::time::Duration::from_millis(10));
    }
    let interrupt = format!("kill -INT {}", child.id());
    std::process::Command::new("sh")
        .args(["-c", &interrupt])
        .status()
        .unwrap();
    assert_ends(child, 1, "error: interrupted\n");
    assert_eq!(folder.files(), ["model", "penguins.csv"]);
}

#[test]
fn a_beginners_slips_get_advice() {
    let folder = Folder::new();
    folder.fails(
        2,
        "train penguins.csv",
        "an algorithm comes before the data",
    );
    folder.fails(2, "tune forest penguins.csv", "knn, naive-bayes");
    folder.fails(
        2,
        "train kmeans penguins.csv --clusters 2",
        "are --k, --init",
    );
    folder.fails(2, "train svc penguins.csv --test 0.2", "expected a file");

    let objective = |flag: &str| {
        folder.json(&format!("train svc penguins.csv --target sex {flag} 7"))["objective"].clone()
    };
    assert_eq!(
        ["-c", "-C", "--C"].map(objective),
        ["--c"; 3].map(objective)
    );

    let (_, messages) = folder.outputs(0, "train lda penguins.csv --target body_mass_g");
    assert!(messages.contains("use a regression"), "{messages}");
    folder.write("gaps.csv", "a,b,y\n1,,0\n,,1\n2,3,0\n4,5,1\n");
    let (_, messages) = folder.outputs(0, "train lda gaps.csv --target y");
    assert!(messages.contains("3 missing number(s)") && messages.contains("2 of them in \"b\""));
}
