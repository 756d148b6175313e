//! Files that appear whole or not at all.

use std::{
    collections::BTreeMap,
    fmt,
    fs::{self, File, OpenOptions},
    io::{self, BufWriter, ErrorKind, Write},
    path::{Path, PathBuf},
    sync::Mutex,
};

use flate2::{Compression, write::GzEncoder};
use tempfile::TempPath;

use crate::{Error, Result, blocks::lock};

/// The temporary files that are being written. Dropping a [`TempPath`] deletes its file.
static UNFINISHED: Mutex<BTreeMap<PathBuf, TempPath>> = Mutex::new(BTreeMap::new());

/// The longest chain of symbolic links that is followed, as on Linux.
const MAX_LINKS: usize = 40;

const BUFFER_BYTES: usize = 1 << 16;

/// Deletes the temporary file of every uncommitted [`OutputFile`] and ends the process.
///
/// Call it from the thread that handles Ctrl-C or a time limit, as exiting runs no destructors.
/// It takes a lock, so it must not run inside a raw signal handler.
pub fn exit_discarding_unfinished_files(status: i32) -> ! {
    // Holding the lock to the end keeps other threads from starting or committing a file.
    let mut unfinished = lock(&UNFINISHED);
    unfinished.clear();
    std::process::exit(status)
}

/// Replaces the file at `path` with what `write` writes, as an [`OutputFile`] does.
pub fn write_atomically(
    path: impl AsRef<Path>,
    write: impl FnOnce(&mut OutputFile) -> io::Result<()>,
) -> Result<()> {
    let mut file = OutputFile::create(path)?;
    write(&mut file).map_err(|cause| Error::io(file.name(), cause))?;
    file.commit()
}

/// A buffered writer whose target changes only on [`commit`](OutputFile::commit).
///
/// It writes to a temporary file in the target's folder and then renames it. An existing file
/// keeps its permissions, and a symbolic link keeps pointing at it. Devices, pipes and `-`
/// (standard output) are written directly. A name that ends in `.gz` is compressed.
pub struct OutputFile {
    name: String,
    writer: BufWriter<Encoder>,
    replacement: Option<Replacement>,
}

impl OutputFile {
    /// Starts the file. It fails at once if the target or its folder cannot be written.
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let name = path.display().to_string();
        let (stream, replacement) = open(path).map_err(|cause| Error::io(&name, cause))?;
        let encoder = if path.extension().is_some_and(|ending| ending == "gz") {
            Encoder::Gzip(Box::new(GzEncoder::new(stream, Compression::default())))
        } else {
            Encoder::Plain(stream)
        };
        Ok(Self {
            name,
            writer: BufWriter::with_capacity(BUFFER_BYTES, encoder),
            replacement,
        })
    }

    /// What messages call this file.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Puts the file in place. Dropping it instead leaves the target as it was.
    pub fn commit(self) -> Result<()> {
        let finish = || {
            self.writer.into_inner()?.finish()?;
            self.replacement.map_or(Ok(()), Replacement::commit)
        };
        finish().map_err(|cause| Error::io(&self.name, cause))
    }
}

impl Write for OutputFile {
    #[inline]
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush()
    }
}

impl fmt::Debug for OutputFile {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "OutputFile({})", self.name)
    }
}

type Stream = Box<dyn Write + Send>;

enum Encoder {
    Plain(Stream),
    Gzip(Box<GzEncoder<Stream>>),
}

impl Encoder {
    fn writer(&mut self) -> &mut dyn Write {
        match self {
            Self::Plain(stream) => stream,
            Self::Gzip(encoder) => encoder,
        }
    }

    fn finish(self) -> io::Result<()> {
        match self {
            Self::Plain(mut stream) => stream.flush(),
            Self::Gzip(encoder) => encoder.finish()?.flush(),
        }
    }
}

impl Write for Encoder {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer().flush()
    }
}

/// Whether an [`OutputFile`] of this name is standard output.
pub fn is_stdout(path: &Path) -> bool {
    ["-", "/dev/stdout", "/dev/fd/1"]
        .map(Path::new)
        .contains(&path)
}

fn open(path: &Path) -> io::Result<(Stream, Option<Replacement>)> {
    // Opening these by name would give a redirected stream a second, competing position.
    if is_stdout(path) {
        return Ok((Box::new(io::stdout()), None));
    }
    if path == "/dev/stderr" || path == "/dev/fd/2" {
        return Ok((Box::new(io::stderr()), None));
    }
    // Renaming ignores the target's permissions, so this also protects a read-only file.
    let permissions = match OpenOptions::new().append(true).open(path) {
        Ok(file) => {
            let metadata = file.metadata()?;
            if !metadata.is_file() || path.starts_with("/dev/fd") || path.starts_with("/proc") {
                return Ok((Box::new(file), None));
            }
            Some(metadata.permissions())
        }
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        Err(error) => return Err(error),
    };
    let replacement = Replacement::start(follow_links(path), permissions)?;
    Ok((Box::new(replacement.file.try_clone()?), Some(replacement)))
}

/// The end of a chain of symbolic links, which need not exist.
fn follow_links(path: &Path) -> PathBuf {
    let mut path = path.to_path_buf();
    for _ in 0..MAX_LINKS {
        let Ok(link) = fs::read_link(&path) else {
            break;
        };
        path.pop();
        path.push(link);
    }
    path
}

/// A temporary file that is to take the place of `target`.
struct Replacement {
    file: File,
    temporary: PathBuf,
    target: PathBuf,
}

impl Replacement {
    fn start(target: PathBuf, permissions: Option<fs::Permissions>) -> io::Result<Self> {
        let folder = target.parent().unwrap_or(&target);
        let (file, temporary) = {
            let mut unfinished = lock(&UNFINISHED);
            // Unlike the crate's own private files, this one gets the usual permissions.
            let (file, path) = tempfile::Builder::new()
                .prefix(".wideberth-")
                .make_in(folder, |path| File::create_new(path))?
                .into_parts();
            let temporary = path.to_path_buf();
            unfinished.insert(temporary.clone(), path);
            (file, temporary)
        };
        let replacement = Self {
            file,
            temporary,
            target,
        };
        if let Some(permissions) = permissions {
            replacement.file.set_permissions(permissions)?;
        }
        Ok(replacement)
    }

    fn commit(self) -> io::Result<()> {
        // Otherwise a power cut could keep the new name and lose the contents.
        self.file.sync_all()?;
        let mut unfinished = lock(&UNFINISHED);
        let path = unfinished.remove(&self.temporary);
        Ok(path.ok_or(ErrorKind::NotFound)?.persist(&self.target)?)
    }
}

impl Drop for Replacement {
    fn drop(&mut self) {
        lock(&UNFINISHED).remove(&self.temporary);
    }
}
