//! `read FILE [TARGET]`: times reading a LIBSVM file, or a table of numbers with that target.

use serde_json::json;
use wideberth::io::{read_csv, read_libsvm};
use wideberth_benches::{Outcome, best};

fn main() -> Outcome {
    let seconds = match &Vec::from_iter(std::env::args().skip(1))[..] {
        [file] => best(|| read_libsvm(file))?.0,
        [file, target] => best(|| read_csv(file, target))?.0,
        _ => return Err("usage: read FILE [TARGET]".into()),
    };
    println!("{}", json!({ "read_seconds": seconds }));
    Ok(())
}
