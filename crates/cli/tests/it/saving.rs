//! Whatever goes wrong while a model is saved, the earlier one stays as it was.

use std::{
    fs::{self, Permissions},
    io,
    os::unix::{
        fs::{MetadataExt, PermissionsExt},
        process::{CommandExt, ExitStatusExt},
    },
    process::{Command, Output},
};

use crate::program::Folder;

const PROGRAM: &str = env!("CARGO_BIN_EXE_wideberth");
const TRAIN: &str = "train svc penguins.csv --target species --no-validation -o model.json";
const NOBODY: u32 = 65534;

/// Trains over an earlier model by a shell `script`, in which `"$@"` is the command, and checks
/// that the earlier model is still there.
fn retrain(script: &str, prepare: impl FnOnce(&Folder, &mut Command)) -> (Folder, Output) {
    let folder = Folder::new();
    folder.run(&format!("{TRAIN} --c 7"));
    let earlier = folder.read("model.json");
    let mut shell = Command::new("sh");
    shell
        .args(["-c", script, "sh", PROGRAM])
        .args(TRAIN.split(' '));
    prepare(&folder, shell.current_dir(folder.path("")));
    let output = shell.output().unwrap();
    fs::set_permissions(folder.path(""), Permissions::from_mode(0o700)).unwrap();
    assert_eq!(folder.read("model.json"), earlier);
    (folder, output)
}

#[track_caller]
fn assert_refused(output: &Output) {
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(message.contains("error: model.json: "), "{message}");
    assert_eq!(output.status.code(), Some(1));
}

#[test]
fn a_full_disk_is_an_error_that_leaves_no_litter() {
    // With its signal ignored, a limit on the size of files fails a write as a full disk does.
    let (folder, output) = retrain(r#"trap '' XFSZ; ulimit -f 1; exec "$@""#, |_, _| {});
    assert_refused(&output);
    assert_eq!(folder.files(), ["model.json", "penguins.csv"]);
}

#[test]
fn a_kill_in_the_middle_of_writing_harms_nothing() {
    // The limit's signal ends the program once it has written the first block.
    let (folder, output) = retrain(r#"ulimit -c 0; ulimit -f 1; exec "$@""#, |_, _| {});
    assert_eq!(output.status.signal(), Some(libc::SIGXFSZ));
    folder.run(TRAIN);
}

#[test]
fn a_read_only_folder_is_an_error() {
    let (_, output) = retrain(r#"shift; exec ./program "$@""#, |folder, shell| {
        // Permissions do not bind root, and the build folder may be closed to anyone else.
        if folder.path("").metadata().unwrap().uid() == 0 {
            shell.uid(NOBODY);
        }
        let copied = Command::new("cp")
            .arg(PROGRAM)
            .arg(folder.path("program"))
            .status();
        assert!(copied.unwrap().success());
        for (name, mode) in [
            ("model.json", 0o666),
            ("penguins.csv", 0o444),
            ("program", 0o555),
            ("", 0o555),
        ] {
            fs::set_permissions(folder.path(name), Permissions::from_mode(mode)).unwrap();
        }
    });
    assert_refused(&output);
}

#[test]
fn a_closed_pipe_leaves_a_whole_model() {
    for flags in ["", "--json", "--predictions -"] {
        let folder = Folder::new();
        folder.run(&format!("{TRAIN} --c 7"));
        let (_, closed) = io::pipe().unwrap();
        let mut command = folder.command(&format!("{TRAIN} {flags}"));
        let status = command
            .stdout(closed.try_clone().unwrap())
            .stderr(closed)
            .status();
        assert_eq!(status.unwrap().code(), Some(0), "{flags}");
        assert_eq!(folder.files(), ["model.json", "penguins.csv"]);
        folder.run("predict model.json penguins.csv");
    }
}
