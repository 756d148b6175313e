//! The model file: any serde value, with a format version and a checksum.
//!
//! As JSON it is `{"format": "wideberth", "version": …, "crc32": …, "model": …}`. In binary it is
//! a signature, the version and the checksum as little-endian `u32`s, and MessagePack with named
//! fields. The checksum covers the model's bytes.

use std::{
    fs::File,
    io::{self, Cursor, Read, Write},
    path::Path,
};

use flate2::Crc;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::value::RawValue;
use wideberth_io::{Error, Input, LibsvmModel, Result, decompressed, write_atomically};

/// The version of the model files that are written. Those of every earlier version are read.
pub const FORMAT_VERSION: u32 = 1;

const FORMAT_NAME: &str = "wideberth";
const SIGNATURE: &[u8] = b"\x89wideberth\r\n";

/// How much is read to recognise a file, so that data given by mistake is refused at once.
const START_BYTES: u64 = 1024;

const DAMAGED: &str = "the model file is cut short or altered; restore it or train again";
const FOREIGN: &str = "this is not a model file";

/// Saves any model atomically: as JSON if the name ends in `.json`, and otherwise in binary.
///
/// The `wideberth` program reads the file if the value is a [`Model`](crate::Model). A model with
/// a closure is saved without it:
///
/// ```
/// # #[cfg(feature = "svm")] {
/// use wideberth::prelude::*;
/// use wideberth::svm::{SvcModel, kernel::ClosureBasis};
///
/// let overlap = |a: &u8, b: &u8| f64::from((a & b).count_ones());
/// let model = Svc::new(overlap).fit(&[0b0011, 0b1100], &[false, true])?;
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("bits.json");
/// wideberth::save(&path, &model)?;
///
/// let loaded: SvcModel<bool, ClosureBasis<u8>> = wideberth::load(&path)?;
/// assert!(loaded.with_kernel(overlap).predict_one(&0b1000)?);
/// # }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn save(path: impl AsRef<Path>, model: &impl Serialize) -> Result<()> {
    let path = path.as_ref();
    let name = path.to_string_lossy().to_ascii_lowercase();
    write_atomically(path, |out| {
        if name.trim_end_matches(".gz").ends_with(".json") {
            let body = serde_json::to_string(model)?;
            let crc32 = checksum(body.as_bytes());
            writeln!(
                out,
                r#"{{"format":"{FORMAT_NAME}","version":{FORMAT_VERSION},"crc32":{crc32},"model":{body}}}"#
            )
        } else {
            let body = rmp_serde::to_vec_named(model).map_err(io::Error::other)?;
            let [version, crc32] = [FORMAT_VERSION, checksum(&body)].map(u32::to_le_bytes);
            out.write_all(&[SIGNATURE, &version, &crc32].concat())?;
            out.write_all(&body)
        }
    })
}

/// Loads what [`save`] wrote, whatever the file is now called.
pub fn load<T: DeserializeOwned>(path: impl AsRef<Path>) -> Result<T> {
    let path = path.as_ref();
    match open(path)? {
        Contents::Own(bytes) => decode(path, &bytes),
        Contents::Libsvm(_) => Err(fault(path, "a LIBSVM model needs `Model::load`")),
    }
}

/// What a model file holds.
pub(crate) enum Contents {
    Own(Vec<u8>),
    Libsvm(Box<LibsvmModel>),
}

pub(crate) fn open(path: &Path) -> Result<Contents> {
    let file = path.display().to_string();
    let failed = |cause| Error::Io {
        file: file.clone(),
        cause,
    };
    let mut reader = File::open(path).and_then(decompressed).map_err(failed)?;
    let mut bytes = Vec::new();
    let start = reader.by_ref().take(START_BYTES).read_to_end(&mut bytes);
    start.map_err(failed)?;
    if bytes.starts_with(SIGNATURE) || bytes.trim_ascii_start().starts_with(b"{") {
        reader.read_to_end(&mut bytes).map_err(failed)?;
        Ok(Contents::Own(bytes))
    } else if String::from_utf8_lossy(&bytes).contains("svm_type") {
        let input = Input::new(&file, Cursor::new(bytes).chain(reader))?;
        Ok(Contents::Libsvm(LibsvmModel::read(input)?.into()))
    } else if SIGNATURE.starts_with(&bytes) {
        Err(fault(path, DAMAGED))
    } else {
        Err(fault(path, FOREIGN))
    }
}

pub(crate) fn decode<T: DeserializeOwned>(path: &Path, bytes: &[u8]) -> Result<T> {
    let unfit = |error: &dyn std::error::Error| {
        format!("the file holds another type of model than this program expects: {error}")
    };
    let decoded = match bytes.strip_prefix(SIGNATURE) {
        Some(rest) => binary_body(rest)
            .and_then(|body| rmp_serde::from_slice(body).map_err(|error| unfit(&error))),
        None => json_body(bytes)
            .and_then(|body| serde_json::from_slice(body).map_err(|error| unfit(&error))),
    };
    decoded.map_err(|problem| fault(path, problem))
}

fn binary_body(bytes: &[u8]) -> Result<&[u8], String> {
    let (version, bytes) = bytes.split_first_chunk().ok_or(DAMAGED)?;
    let (crc32, body) = bytes.split_first_chunk().ok_or(DAMAGED)?;
    let (version, crc32) = (u32::from_le_bytes(*version), u32::from_le_bytes(*crc32));
    verified(version, Some((crc32, body)))
}

fn json_body(bytes: &[u8]) -> Result<&[u8], String> {
    #[derive(Deserialize)]
    struct Envelope<'a> {
        format: Option<String>,
        #[serde(default)]
        version: u32,
        crc32: Option<u32>,
        #[serde(borrow)]
        model: Option<&'a RawValue>,
    }
    let envelope: Envelope = serde_json::from_slice(bytes).map_err(|_| DAMAGED)?;
    if envelope.format.as_deref() != Some(FORMAT_NAME) {
        return Err(FOREIGN.into());
    }
    let body = envelope.model.map(|model| model.get().as_bytes());
    verified(envelope.version, envelope.crc32.zip(body))
}

fn verified(version: u32, body: Option<(u32, &[u8])>) -> Result<&[u8], String> {
    if version > FORMAT_VERSION {
        return Err(format!(
            "the model file has format version {version}, which is newer than this program's \
             {FORMAT_VERSION}; upgrade Wideberth"
        ));
    }
    match body {
        Some((crc32, body)) if version > 0 && crc32 == checksum(body) => Ok(body),
        _ => Err(DAMAGED.into()),
    }
}

fn checksum(bytes: &[u8]) -> u32 {
    let mut crc = Crc::new();
    crc.update(bytes);
    crc.sum()
}

pub(crate) fn fault(path: &Path, problem: impl ToString) -> Error {
    Error::File {
        file: path.display().to_string(),
        problem: problem.to_string(),
    }
}
