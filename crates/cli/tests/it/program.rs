//! Runs the program in a scratch folder that holds `penguins.csv`.

use std::{
    fs,
    path::PathBuf,
    process::{Command, Output},
};

use serde_json::Value;
use tempfile::TempDir;

pub const PENGUINS: &str = include_str!("../../../../examples/data/penguins.csv");

pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.write("penguins.csv", PENGUINS);
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// The names of all files, sorted.
    pub fn files(&self) -> Vec<String> {
        let entries = fs::read_dir(&self.0).unwrap();
        let name = |entry: fs::DirEntry| entry.file_name().into_string().unwrap();
        let mut names = Vec::from_iter(entries.flatten().map(name));
        names.sort();
        names
    }

    /// The program with `arguments`, which are separated by spaces.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_wideberth"));
        command
            .current_dir(&self.0)
            .args(arguments.split_whitespace());
        command
    }

    /// Standard output and standard error of a run that must end with `status`.
    #[track_caller]
    pub fn outputs(&self, status: i32, arguments: &str) -> (String, String) {
        let Output {
            status: ended,
            stdout,
            stderr,
        } = self.command(arguments).output().unwrap();
        let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(ended.code(), Some(status), "{arguments}\n{stderr}");
        (stdout, stderr)
    }

    /// Standard output of a run that must succeed.
    #[track_caller]
    pub fn run(&self, arguments: &str) -> String {
        self.outputs(0, arguments).0
    }

    /// The JSON report of a run that must succeed.
    #[track_caller]
    pub fn json(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.run(&format!("{arguments} --json"))).unwrap()
    }

    /// Checks that a run ends with `status`, says `message`, and prints no result.
    #[track_caller]
    pub fn fails(&self, status: i32, arguments: &str, message: &str) {
        let (stdout, stderr) = self.outputs(status, arguments);
        assert!(stderr.contains(message), "{arguments}\n{stderr}");
        assert_eq!(stdout, "");
    }
}

#[track_caller]
pub fn number(value: &Value) -> f64 {
    value.as_f64().expect("a number")
}

#[track_caller]
pub fn assert_close(value: &Value, expected: f64, tolerance: f64) {
    assert!(
        (number(value) - expected).abs() <= tolerance,
        "{value} is not {expected}"
    );
}
