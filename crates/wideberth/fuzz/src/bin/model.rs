//! Model files, as JSON and in binary. A model that loads must predict without a panic.

#![no_main]

use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};
use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;
use serde_json::Value;
use wideberth_fuzz::{load_and_predict, mutation::mutate};

/// Where the checksum of a binary file starts, and where its model does.
const CHECKSUM: usize = 16;
const BODY: usize = 20;

fn checksum(bytes: &[u8]) -> u32 {
    let mut crc = flate2::Crc::new();
    crc.update(bytes);
    crc.sum()
}

/// The file with its checksum put right, without which no change would get to the model.
fn repaired(file: &[u8]) -> Option<Vec<u8>> {
    if file.starts_with(b"{") {
        let (_, rest) = str::from_utf8(file).ok()?.split_once(r#""model":"#)?;
        let body = rest.trim().strip_suffix('}')?;
        let crc32 = checksum(body.as_bytes());
        Some(
            format!(r#"{{"format":"wideberth","version":1,"crc32":{crc32},"model":{body}}}"#)
                .into(),
        )
    } else {
        let body = file.get(BODY..)?;
        Some([&file[..CHECKSUM], &checksum(body).to_le_bytes(), body].concat())
    }
}

fuzz_target!(|file: &[u8]| load_and_predict(repaired(file).as_deref().unwrap_or(file)));

fuzz_mutator!(|file: &mut [u8], size: usize, max_size: usize, seed: u32| {
    if !seed.is_multiple_of(8)
        && let Ok(Value::Object(mut envelope)) = serde_json::from_slice(&file[..size])
        && let Some(mut model) = envelope.remove("model")
    {
        mutate(
            &mut model,
            &mut Xoshiro256PlusPlus::seed_from_u64(seed.into()),
        );
        let text = format!(r#"{{"model":{model}}}"#);
        if text.len() <= max_size {
            file[..text.len()].copy_from_slice(text.as_bytes());
            return text.len();
        }
    }
    fuzzer_mutate(file, size, max_size)
});
