//! Checks a command's files before its work begins.

use std::path::{Path, PathBuf};

use wideberth::io::{OutputFile, is_stdout};

use crate::failure::{Failure, Result};

/// Fails unless every output can be written, and is neither an input nor another output.
pub fn check(inputs: &[&Path], outputs: &[&Path]) -> Result<()> {
    if inputs.iter().filter(|&&input| input == "-").count() > 1 {
        return Err(Failure::usage("standard input can be read only once"));
    }
    let source = |&input: &&Path| {
        let is_stdin = input == "-";
        location(if is_stdin {
            "/dev/stdin".as_ref()
        } else {
            input
        })
    };
    let mut taken: Vec<_> = inputs
        .iter()
        .map(|path| (source(path), "an input"))
        .collect();
    // Opening a pipe or a device only to try it could end its reader.
    let is_stream =
        |path: &Path| is_stdout(path) || path.exists() && !path.is_file() && !path.is_dir();
    for &output in outputs.iter().filter(|output| !is_stream(output)) {
        let place = location(output);
        if let Some((_, role)) = taken.iter().find(|(other, _)| *other == place) {
            return Err(Failure::Usage(format!(
                "{} would overwrite {role} of this command; choose another name",
                output.display()
            )));
        }
        OutputFile::create(output)?;
        taken.push((place, "another output"));
    }
    Ok(())
}

/// One name for all the spellings of a file, which need not exist.
fn location(path: &Path) -> PathBuf {
    let in_folder = || {
        let folder = Path::new(".").join(path.parent()?).canonicalize().ok()?;
        Some(folder.join(path.file_name()?))
    };
    (path.canonicalize().ok().or_else(in_folder)).unwrap_or_else(|| path.into())
}
