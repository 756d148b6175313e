use wideberth_estimator::{Categories, Column, Field, Kind, Samples, Schema, Table};
use wideberth_vectors::Dense;

#[test]
fn selections_compose_across_both_kinds_of_column() {
    let table = Table::from_columns([
        ("a", Column::numbers([1.0, 2.0, 3.0])),
        ("b", Column::categories([Some("z"), None, Some("y")])),
        ("c", Column::numbers([4.0, 5.0, 6.0])),
    ])
    .unwrap();
    let view = table.select(&[2, 1, 0]).select(&[0, 0, 1]);
    assert_eq!(view.numbers().row_to_vec(1), [3.0, 6.0]);
    assert!(view.categories(0).cells().eq([Some("y"), Some("y"), None]));
    assert!(table.schema().slots().map(|(_, slot)| slot).eq([0, 0, 1]));
}

#[test]
fn parts_that_do_not_fit_are_refused() {
    let one = || Column::numbers([1.0]);
    assert!(Table::from_columns([("a", one()), ("a", one())]).is_err());
    assert!(Table::from_columns([("a", one()), ("b", Column::categories(["x", "y"]))]).is_err());
    assert!(Categories::new(vec!["x".into()], vec![1]).is_err());
    assert!(Categories::new(vec!["x".into(); 2], vec![]).is_err());
    let schema = Schema::new(vec![Field::new("a", Kind::Number)]).unwrap();
    assert!(Table::new(schema, Dense::new(1, 2, vec![0.0; 2]).unwrap(), vec![]).is_err());
}
