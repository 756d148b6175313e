//! CRFsuite's and SVM-hmm's files, and the recognition of the formats of sequences.

#![no_main]

use wideberth::io::{Format, Result, SequenceReader};
use wideberth_fuzz::{check_sequences, input};

fn read(file: &[u8], format: Format) -> Result<()> {
    let mut input = input(file)?;
    let _ = Format::detect_sequences(&mut input);
    check_sequences(&SequenceReader::new(input, format).read()?);
    Ok(())
}

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    let _ = [Format::Crfsuite, Format::Svmhmm].map(|format| read(file, format));
});
