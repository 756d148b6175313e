use serde_json::json;
use wideberth_estimator::{Categories, Column, FitUnlabelled, Samples, Table, Transform};
use wideberth_pipeline::{Affine, Encode, MAX_CATEGORIES, MinMax, Scale, Unseen};
use wideberth_vectors::Matrix;

use crate::{flat, loads_with};

fn table<const N: usize>(columns: [(&str, Column); N]) -> Table {
    Table::from_columns(columns).unwrap()
}

fn passengers() -> Table {
    table([
        ("age", Column::numbers([20.0, f64::NAN, 40.0])),
        ("port", Column::categories([Some("S"), None, Some("C")])),
        ("fare", Column::numbers([0.0, 8.0, 2.0])),
    ])
}

fn numbered(rows: usize) -> Column {
    let levels = (0..rows).map(|row| format!("{row:07}")).collect();
    Column::Categories(Categories::new(levels, (0..rows as u32).collect()).unwrap())
}

#[test]
fn only_numbers_are_scaled_and_the_order_is_kept() {
    let encode = Encode::new().scale(Scale::MinMax(MinMax::new(-1.0, 1.0)));
    let encoder = encode.fit_unlabelled(&passengers()).unwrap();
    assert_eq!(
        encoder.feature_names(),
        ["age", "port=C", "port=S", "port is missing", "fare"]
    );
    let expected = [
        [-1.0, 0.0, 1.0, 0.0, -1.0],
        [0.0, 0.0, 0.0, 1.0, 1.0],
        [1.0, 1.0, 0.0, 0.0, -0.5],
    ];
    assert_eq!(
        flat(&encoder.transform(&passengers()).unwrap()),
        expected.as_flattened()
    );
    let fare = Affine {
        factor: 0.25,
        offset: -1.0,
    };
    assert_eq!(encoder.affine_maps()[3..], [Affine::IDENTITY, fare]);
}

#[test]
fn columns_are_found_by_name_and_unseen_categories_counted() {
    let encoder = Encode::new()
        .fit_unlabelled(&passengers().select(&[0, 1]))
        .unwrap();
    let other = table([
        ("extra", Column::numbers([f64::INFINITY; 3])),
        ("fare", Column::numbers([1.0, f64::NAN, 3.0])),
        ("port", Column::categories(["C", "S", "Q"])),
        ("age", Column::numbers([5.0, 6.0, 7.0])),
    ]);
    let expected = [
        [5.0, 0.0, 0.0, 1.0],
        [6.0, 1.0, 0.0, 4.0],
        [7.0, 0.0, 0.0, 3.0],
    ];
    assert_eq!(
        flat(&encoder.transform(&other).unwrap()),
        expected.as_flattened()
    );
    let unseen = Unseen {
        column: "port".into(),
        cells: 2,
        example: "C".into(),
    };
    assert_eq!(encoder.unseen(&other).unwrap(), [unseen]);
}

#[test]
fn errors_name_the_column() {
    let ages = |column| table([("age", column)]);
    let encoder = Encode::new()
        .fit_unlabelled(&ages(Column::numbers([1.0])))
        .unwrap();
    let infinite = ages(Column::numbers([f64::NAN, f64::INFINITY]));
    for (error, expected) in [
        (
            encoder
                .transform(&table([("Age", Column::numbers([1.0]))]))
                .err(),
            "no column \"age\"",
        ),
        (
            encoder.transform(&ages(Column::categories(["old"]))).err(),
            "\"age\" holds categories",
        ),
        (encoder.transform(&infinite).err(), "row 1, column \"age\""),
        (
            Encode::new().fit_unlabelled(&infinite).err(),
            "row 1, column \"age\"",
        ),
        (
            Encode::new()
                .fit_unlabelled(&ages(numbered(MAX_CATEGORIES + 1)))
                .err(),
            "\"age\" has 1000001",
        ),
    ] {
        let message = error.unwrap().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn many_categories_give_a_sparse_matrix() {
    let table = table([("code", numbered(50_000))]);
    let x = Encode::new()
        .fit_unlabelled(&table)
        .unwrap()
        .transform(&table)
        .unwrap();
    assert!(x.is_sparse() && x.stored_values() == 50_000);
    assert!((0..50_000).all(|row| x.get(row, row) == 1.0));
}

#[test]
fn plain_numbers_are_not_copied() {
    let table = table([("a", Column::numbers([1.0, 2.0]))]);
    let x = Encode::new()
        .fit_unlabelled(&table)
        .unwrap()
        .transform(&table)
        .unwrap();
    let (Matrix::DenseF64(x), Matrix::DenseF64(original)) = (&x, table.numbers()) else {
        panic!("both are dense");
    };
    assert!(std::ptr::eq(&x[0], &original[0]));
}

#[test]
fn an_altered_encoder_does_not_load() {
    let encoder = Encode::new().fit_unlabelled(&passengers()).unwrap();
    for (pointer, value) in [
        ("/categories", json!([])),
        ("/categories/0/names", json!(["S", "C"])),
        ("/schema/0/kind", json!("category")),
        ("/schema/0/name", json!("fare")),
        ("/imputer/fill", json!([1.0])),
    ] {
        assert!(!loads_with(&encoder, pointer, value), "{pointer}");
    }
}
