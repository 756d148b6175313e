//! A model file that is cut short, altered or newer is an error.

use std::{
    fs,
    path::{Path, PathBuf},
};

use serde_json::{Value, json};
use tempfile::TempDir;
use wideberth::prelude::*;

const ROWS: [[f64; 2]; 3] = [[0.0, 0.1], [1.0, 0.3], [3.0, 0.2]];

fn saved(name: &str) -> (TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    let fitted = Standardize
        .then(Svc::default())
        .fit(&ROWS, &['a', 'b', 'c'])
        .unwrap();
    Model::new(fitted).unwrap().save(&path).unwrap();
    (folder, path)
}

/// Truncating in place would make some file systems wait for the disk.
fn replace(path: &Path, contents: impl AsRef<[u8]>) {
    fs::remove_file(path)
        .and_then(|()| fs::write(path, contents))
        .unwrap();
}

#[test]
fn the_name_chooses_the_form_and_the_contents_reveal_it() {
    let (_folder, reference) = saved("model");
    let binary = fs::read(&reference).unwrap();
    for (name, start) in [
        ("a.JSON", b'{'),
        ("a.bin", 0x89),
        ("a.json.gz", 0x1f),
        ("a.gz", 0x1f),
    ] {
        let (_folder, path) = saved(name);
        assert_eq!(fs::read(&path).unwrap()[0], start);
        fs::copy(&path, &reference).unwrap();
        Model::load(&reference).unwrap().save(&reference).unwrap();
        assert_eq!(fs::read(&reference).unwrap(), binary);
    }
}

#[test]
fn every_truncation_and_every_altered_byte_is_refused() {
    for name in ["model.json", "model"] {
        let (_folder, path) = saved(name);
        let mut bytes = fs::read(&path).unwrap();
        bytes.truncate(bytes.len() - usize::from(name.ends_with("json")));
        for position in 0..bytes.len() {
            replace(&path, &bytes[..position]);
            let message = Model::load(&path).unwrap_err().to_string();
            assert!(message.contains("cut short"), "{message}");
            let mut altered = bytes.clone();
            altered[position] ^= 1;
            replace(&path, altered);
            assert!(Model::load(&path).is_err(), "{name}, byte {position}");
        }
    }
}

#[test]
fn a_newer_file_asks_for_an_upgrade() {
    let (_folder, path) = saved("model");
    let mut binary = fs::read(&path).unwrap();
    binary[12] += 1;
    for bytes in [
        binary,
        br#"{"format": "wideberth", "version": 2, "parts": []}"#.to_vec(),
    ] {
        fs::write(&path, bytes).unwrap();
        let message = Model::load(&path).unwrap_err().to_string();
        assert!(message.contains("version 2, which is newer"), "{message}");
    }
}

/// The JSON pointer of every value within `value`.
fn pointers(value: &Value, pointer: String) -> Vec<String> {
    let children: Vec<(String, _)> = match value {
        Value::Object(fields) => fields
            .iter()
            .map(|(key, child)| (key.clone(), child))
            .collect(),
        Value::Array(items) => (0..).map(|at: usize| at.to_string()).zip(items).collect(),
        _ => Vec::new(),
    };
    let nested = children
        .iter()
        .flat_map(|(key, child)| pointers(child, format!("{pointer}/{key}")));
    nested.chain([pointer.clone()]).collect()
}

#[test]
fn nonsense_with_a_valid_checksum_never_panics() {
    let (_folder, path) = saved("model.json");
    let original: Value = wideberth::load(&path).unwrap();
    let mut refused = 0;
    for pointer in pointers(&original, String::new()) {
        for nonsense in [
            json!(0),
            json!(u32::MAX),
            json!(u64::MAX),
            json!(-1e308),
            json!([]),
        ] {
            let mut altered = original.clone();
            *altered.pointer_mut(&pointer).unwrap() = nonsense;
            let body = altered.to_string();
            let mut crc = flate2::Crc::new();
            crc.update(body.as_bytes());
            let envelope = format!(r#""format":"wideberth","version":1,"crc32":{}"#, crc.sum());
            replace(&path, format!(r#"{{{envelope},"model":{body}}}"#));
            match Model::load(&path) {
                Ok(model) => assert!(model.predict(&ROWS).iter().all(|all| all.len() == 3)),
                Err(error) => refused += usize::from(error.to_string().contains("another type")),
            }
        }
    }
    assert!(refused > 100);
}
