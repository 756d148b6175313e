//! CoNLL and CoNLL-U, read for training and then for tagging.

#![no_main]

use wideberth::io::{Format, Result, SequenceReader, Sequences};
use wideberth_fuzz::{check_sequences, input};

fn read(file: &[u8], format: Format) -> Result<()> {
    let mut reader = SequenceReader::new(input(file)?, format);
    if let column @ ..12 = file.len() % 24 {
        reader = reader.target(column);
    }
    let data = reader.read()?;
    check_sequences(&data);
    let Sequences::Columns(_, mut layout) = data.x else {
        panic!("{format} has columns")
    };
    // As if the file lacked the column of labels.
    layout.columns += 1;
    let reader = SequenceReader::new(input(file)?, format);
    let unlabelled = reader.layout(layout).labelled(false).read()?;
    assert_eq!(unlabelled.lines, data.lines);
    Ok(())
}

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    let _ = [Format::Conll, Format::Conllu].map(|format| read(file, format));
});
