//! Tables, read for training and then for prediction. The last byte chooses the options.

#![no_main]

use wideberth::{
    io::{Decimal, Result},
    prelude::*,
};
use wideberth_fuzz::input;

fn options(choice: u8) -> CsvOptions {
    let is_set = |bit: u8| choice >> bit & 1 == 1;
    let column = |bit: u8, name: &str| is_set(bit).then(|| name.to_owned());
    CsvOptions {
        target: column(0, "y"),
        weight: column(2, "w"),
        float32: is_set(1),
        categorical: Vec::from_iter(column(4, "a")),
        header: is_set(5).then_some(is_set(3)),
        decimal: is_set(6).then_some([Decimal::Point, Decimal::Comma][usize::from(is_set(7))]),
        ..CsvOptions::default()
    }
}

fn read(file: &[u8], options: &CsvOptions) -> Result<()> {
    let data = options.read(input(file)?)?;
    let lengths = [
        data.classes().map(|classes| classes.len()),
        data.targets().map(|targets| targets.len()),
    ];
    assert!(lengths.iter().flatten().all(|&rows| rows == data.x.len()));
    let again = options.read_matching(input(file)?, data.x.schema())?;
    assert_eq!(
        again.x.schema().fields().len(),
        data.x.schema().fields().len()
    );
    Ok(())
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Some((&choice, file)) = bytes.split_last() {
        let _ = read(file, &options(choice));
    }
});
