//! Tests of the readers and writers through their public interface.

mod libsvm_data;
mod libsvm_model;
mod output;
mod sequences;
mod table_columns;
mod table_forms;
mod table_matching;

use std::io::{Cursor, Write};

use flate2::{Compression, write::GzEncoder};
use wideberth_estimator::{Kind, Samples, Table};
use wideberth_io::{CsvOptions, Input, Result, TableData};

fn input(bytes: impl Into<Vec<u8>>) -> Input {
    Input::new("data", Cursor::new(bytes.into())).unwrap()
}

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

fn utf16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}")
        .encode_utf16()
        .flat_map(to_bytes)
        .collect()
}

fn on_threads<R: Send>(threads: usize, task: impl FnOnce() -> R + Send) -> R {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
    pool.unwrap().install(task)
}

#[track_caller]
fn assert_fails<T>(result: Result<T>, expected: &str) {
    let message = result.err().map(|error| error.to_string());
    let is_expected = message.as_ref().is_some_and(|text| text.contains(expected));
    assert!(is_expected, "expected {expected:?}, got {message:?}");
}

fn target(name: &str) -> CsvOptions {
    CsvOptions {
        target: Some(name.into()),
        ..CsvOptions::default()
    }
}

fn read_table(bytes: impl Into<Vec<u8>>) -> Result<TableData> {
    CsvOptions::default().read(input(bytes))
}

/// Each column as `name: cell|cell|…`, with `#` after the name of one that holds numbers.
fn columns(table: &Table) -> Vec<String> {
    let column = |(field, slot): (&wideberth_estimator::Field, usize)| {
        let (sign, cells): (_, Vec<_>) = match field.kind {
            Kind::Number => (
                "#",
                (0..table.len())
                    .map(|row| table.numbers().get(row, slot).to_string())
                    .collect(),
            ),
            Kind::Category => (
                "",
                table
                    .categories(slot)
                    .cells()
                    .map(|cell| cell.unwrap_or("∅").into())
                    .collect(),
            ),
        };
        format!("{}{sign}: {}", field.name, cells.join("|"))
    };
    table.schema().slots().map(column).collect()
}

/// A header and `count` rows.
fn rows(header: &str, count: usize, row: impl Fn(usize) -> String) -> String {
    let lines = std::iter::once(header.to_owned()).chain((0..count).map(row));
    lines.map(|line| line + "\n").collect()
}
