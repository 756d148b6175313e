//! LIBSVM data, in both precisions, and the recognition of formats.

#![no_main]

use wideberth::{
    io::{Format, LibsvmReader, Result},
    prelude::*,
};
use wideberth_fuzz::input;

fn read(file: &[u8]) -> Result<()> {
    let mut input = input(file)?;
    Format::detect(&mut input)?;
    let float32 = file.len().is_multiple_of(2);
    let data = LibsvmReader::new(input).float32(float32).read()?;
    data.x.check_finite().unwrap();
    assert!(data.targets.iter().all(|target| target.is_finite()));
    assert_eq!([data.targets.len(), data.queries.len()], [data.x.len(); 2]);
    assert_eq!(data.classes()?.len(), data.x.len());
    Ok(())
}

libfuzzer_sys::fuzz_target!(|file: &[u8]| drop(read(file)));
