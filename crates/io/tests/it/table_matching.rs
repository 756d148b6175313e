//! Reading the columns that a model was trained on.

use wideberth_estimator::{Field, Kind, Samples, Schema};
use wideberth_io::{CsvOptions, Result, TableData};

use crate::{assert_fails, columns, input, rows, target};

fn schema() -> Schema {
    let fields = [
        ("age", Kind::Number),
        ("home_port", Kind::Category),
        ("fare", Kind::Number),
    ];
    Schema::new(fields.map(|(name, kind)| Field::new(name, kind)).into()).unwrap()
}

fn read(text: &str) -> Result<TableData> {
    CsvOptions::default().read_matching(input(text), &schema())
}

#[test]
fn columns_are_matched_by_name_and_keep_their_kinds() {
    let data =
        read("fare;extra;Home Port;age;extra\n7,5;x;3.0;;1\n;y;;;2\n8;z;Cobh;NA;3\n").unwrap();
    assert_eq!(
        columns(&data.x),
        [
            "age#: NaN|NaN|NaN",
            "home_port: 3|∅|Cobh",
            "fare#: 7.5|NaN|8"
        ]
    );
    assert_eq!(data.x.schema(), &schema());
}

#[test]
fn a_missing_or_unfitting_column_is_an_error() {
    assert_fails(
        read("age,fare\n1,2\n"),
        "the column \"home_port\" is missing",
    );
    assert_fails(read("1,2,3\n"), "(the file has no header)");
    assert_fails(
        read("age,home_port,fare\nold,a,1\n"),
        "line 2, column \"age\": \"old\" is not a number",
    );
    assert_fails(
        read("age,home_port,fare,age\n1,a,1,2\n"),
        "both named \"age\"",
    );
    let twins = Schema::new(vec![
        Field::new("x", Kind::Number),
        Field::new("X", Kind::Number),
    ]);
    let result = CsvOptions::default().read_matching(input("x,y\n1,2\n"), &twins.unwrap());
    assert_fails(result, "cannot stand for \"X\" as well");
}

#[test]
fn batches_hold_every_row_once_and_in_order() {
    const ROWS: usize = 300_000;
    // Only the first row shows that the comma is a decimal mark.
    let text = rows("y;fare;home_port;age", ROWS, |row| {
        format!(
            "{};{};p{row};{row}",
            ["a", ""][row % 2],
            if row == 0 { "0,5" } else { "1,250" }
        )
    });
    let (mut next, mut labelled, mut count) = (0, 0, 0);
    for batch in target("y").batches(input(text), &schema()).unwrap() {
        let batch = batch.unwrap();
        for (row, port) in batch.all_rows.categories(0).cells().enumerate() {
            assert_eq!(batch.all_rows.numbers().get(row, 0), next as f64);
            assert_eq!(port, Some(&*format!("p{next}")));
            next += 1;
        }
        (labelled, count) = (labelled + batch.x.len(), count + 1);
    }
    assert_eq!((next, labelled, count), (ROWS, ROWS / 2, 2));
}
