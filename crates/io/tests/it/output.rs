use std::{fs, io::Write, path::Path, process::Command};

use wideberth_io::{CsvWriter, OutputFile, exit_discarding_unfinished_files, write_atomically};

use crate::assert_fails;

fn write(path: &Path, text: &str) {
    write_atomically(path, |out| out.write_all(text.as_bytes())).unwrap();
}

fn entries(folder: &Path) -> usize {
    fs::read_dir(folder).unwrap().count()
}

#[test]
fn the_target_changes_only_on_commit() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out");
    write(&path, "old");
    let failing = |out: &mut OutputFile| {
        out.write_all(&[b'x'; 200_000])?;
        assert_eq!(fs::read_to_string(&path)?, "old");
        Err(std::io::Error::other("gave up"))
    };
    assert_fails(write_atomically(&path, failing), "gave up");
    assert_eq!(fs::read_to_string(&path).unwrap(), "old");
    write(&path, "new");
    assert_eq!(fs::read_to_string(&path).unwrap(), "new");
    assert_eq!(entries(folder.path()), 1);
    assert!(OutputFile::create(folder.path()).is_err());
    assert_fails(
        OutputFile::create(folder.path().join("absent/out")),
        "absent/out: ",
    );
}

#[test]
fn exiting_leaves_no_temporary_file() {
    const CHILD: &str = "WIDEBERTH_TEST_UNFINISHED_FILE";
    if let Some(path) = std::env::var_os(CHILD) {
        let _file = OutputFile::create(path).unwrap();
        exit_discarding_unfinished_files(130);
    }
    let folder = tempfile::tempdir().unwrap();
    let child = Command::new(std::env::current_exe().unwrap())
        .arg("exiting_leaves_no_temporary_file")
        .env(CHILD, folder.path().join("out"))
        .output();
    assert_eq!(child.unwrap().status.code(), Some(130));
    assert_eq!(entries(folder.path()), 0);
}

#[cfg(unix)]
#[test]
fn permissions_and_links_are_kept() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = tempfile::tempdir().unwrap();
    let [usual, real, link] = ["usual", "real", "link"].map(|name| folder.path().join(name));
    let mode = |path: &Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    fs::write(&usual, "").unwrap();
    symlink("real", &link).unwrap();
    write(&link, "first");
    assert_eq!(mode(&real), mode(&usual));
    fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
    write(&link, "second");
    assert!(link.is_symlink());
    assert_eq!(
        (mode(&real), fs::read_to_string(&real).unwrap()),
        (0o640, "second".into())
    );
}

#[cfg(unix)]
#[test]
fn a_pipe_is_written_directly() {
    let folder = tempfile::tempdir().unwrap();
    let pipe = folder.path().join("pipe");
    assert!(
        Command::new("mkfifo")
            .arg(&pipe)
            .status()
            .unwrap()
            .success()
    );
    std::thread::scope(|scope| {
        scope.spawn(|| write(&pipe, "through"));
        assert_eq!(fs::read_to_string(&pipe).unwrap(), "through");
    });
    assert!(!pipe.is_file());
}

#[test]
fn labels_stay_text_in_a_spreadsheet() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out.csv");
    for (label, written) in [
        ("=1+1", "'=1+1"),
        (" =1+1", "' =1+1"),
        ("-1+1", "'-1+1"),
        ("+A1", "'+A1"),
        ("-inf", "'-inf"),
        ("@SUM(1,2)", "\"'@SUM(1,2)\""),
        ("a;=1", "\"a;=1\""),
        ("say \"hi\"", "\"say \"\"hi\"\"\""),
        ("", "\"\""),
        ("-1", "-1"),
        ("+1", "+1"),
        ("-2.5e-3", "-2.5e-3"),
        ("-", "-"),
        ("<b>&", "<b>&"),
    ] {
        let mut writer = CsvWriter::create(&path, [label]).unwrap();
        writer.row([label], &[0.1 + 0.2]).unwrap();
        writer.row([""; 0], &[-1.0, 1e-9]).unwrap();
        writer.commit().unwrap();
        let expected = format!("{written}\n{written},0.30000000000000004\n-1,1e-9\n");
        assert_eq!(fs::read_to_string(&path).unwrap(), expected);
    }
}
