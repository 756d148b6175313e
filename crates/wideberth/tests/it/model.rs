//! Fitted pipelines as a `Model`.

use std::fmt;

use wideberth::{Task, Value, io::write_libsvm, prelude::*};

const ROWS: [[f64; 2]; 6] = [
    [0.0, 1.0],
    [0.5, 1.0],
    [4.0, 0.0],
    [4.5, 1.0],
    [9.0, 2.0],
    [9.5, 0.0],
];

fn reloaded(model: &Model) -> wideberth::Result<Model> {
    let folder = tempfile::tempdir().unwrap();
    model.save(folder.path().join("model"))?;
    Ok(Model::load(folder.path().join("model"))?)
}

fn printed(values: &[impl fmt::Display]) -> String {
    Vec::from_iter(values.iter().map(ToString::to_string)).join(" ")
}

#[test]
fn the_prelude_is_enough_from_a_file_to_a_tuned_model() -> wideberth::Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let (path, y) = (folder.path().join("rows"), [1.0, 1.0, 1.0, 2.0, 2.0, 2.0]);
    write_libsvm(&path, &ROWS, &y)?;
    let data = read_libsvm(&path)?;
    let model = Svc::new(Rbf::new(0.05))
        .c(10.0)
        .fit(&data.x, &data.classes()?)?;
    assert_eq!(model.predict_one(&[0.2, 1.0])?, Class::from(1.0));

    let build = |(c, gamma): (f64, f64)| Standardize.then(Svc::new(Rbf::new(gamma)).c(c));
    let best = GridSearch::new(grid([1.0, 10.0], [0.1, 1.0]), build)
        .folds(3)
        .fit(&data.x, &data.classes()?)?;
    let expected = printed(&best.predict(&data.x)?);
    assert_eq!(
        printed(&reloaded(&Model::new(best)?)?.predict(&data.x)?),
        expected
    );
    Ok(())
}

#[test]
fn any_printable_label_keeps_its_order_and_probabilities() -> wideberth::Result<()> {
    #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
    enum Size {
        Small,
        Medium,
        Large,
    }
    impl fmt::Display for Size {
        fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
            fmt::Debug::fmt(self, formatter)
        }
    }
    use Size::{Large, Medium, Small};
    let pipeline = MinMax::default().then(Svc::default().probabilities(true));
    let fitted = pipeline.fit(&ROWS, &[Small, Small, Medium, Medium, Large, Large])?;
    let model = reloaded(&Model::new(fitted.clone())?)?;
    assert_eq!(printed(&model.outcomes()), "Small Medium Large");
    assert_eq!(
        printed(&model.predict(&ROWS)?),
        printed(&fitted.predict(&ROWS)?)
    );
    assert_eq!(model.probabilities(&ROWS)?, fitted.probabilities(&ROWS)?);
    assert_eq!(
        (model.task(), &*model.algorithm()),
        (Task::Classification, "svc")
    );

    let alike = Svc::default().fit(&ROWS[..2], &["1", "1.0"])?;
    assert!(
        Model::new(alike)
            .unwrap_err()
            .to_string()
            .contains("rename one")
    );
    Ok(())
}

#[test]
fn a_table_of_numbers_and_a_matrix_stand_in_for_each_other() -> wideberth::Result<()> {
    let column = |at: usize| Column::numbers(ROWS.map(|row| row[at]));
    let table = Table::from_columns([("a", column(0)), ("b", column(1))])?;
    let y = ROWS.map(|[a, b]| a - b);
    let of_table = Encode::new()
        .scale(Scale::Standard)
        .then(Svr::default())
        .fit(&table, &y)?;
    let expected = Vec::from_iter(of_table.predict(&table)?.into_iter().map(Value::Number));
    let of_table = Model::new(of_table)?;
    let of_matrix = Model::new(Standardize.then(Svr::default()).fit(&ROWS, &y)?)?;
    assert_eq!(of_table.predict(&ROWS)?, expected);
    assert_eq!(of_matrix.predict(&table)?, expected);
    assert!(
        of_table
            .predict(&[[1.0]])
            .unwrap_err()
            .to_string()
            .contains("has 1 columns")
    );
    let words = Table::from_columns([("a", Column::categories(["x"]))])?;
    assert!(
        of_matrix
            .predict(&words)
            .unwrap_err()
            .to_string()
            .contains("categories")
    );
    assert!(of_matrix.probabilities(&ROWS).is_err());
    Ok(())
}

#[test]
fn a_precomputed_kernel_counts_its_rows_from_one_in_libsvm() -> wideberth::Result<()> {
    let gram = [[1.0, 0.2, 0.0], [0.2, 1.0, 0.1], [0.0, 0.1, 1.0]];
    let model = Model::new(Svr::new(Precomputed).fit(&gram, &[0.0, 2.0, 1.0])?)?;
    let with_serials = gram.map(|[a, b, c]| [7.0, a, b, c]);
    let converted = Model::from_libsvm(model.to_libsvm()?)?;
    assert_eq!(converted.predict(&with_serials)?, model.predict(&gram)?);
    Ok(())
}

#[test]
fn libsvm_takes_neither_preprocessing_nor_words() -> wideberth::Result<()> {
    let scaled = Model::new(Standardize.then(Svc::default()).fit(&ROWS[..2], &[1, 2])?)?;
    assert!(
        scaled
            .to_libsvm()
            .unwrap_err()
            .to_string()
            .contains("preprocessing")
    );
    let named = Model::new(Svc::default().fit(&ROWS[..2], &["a", "b"])?)?;
    assert!(named.to_libsvm().unwrap_err().to_string().contains("\"a\""));
    Ok(())
}

#[cfg(feature = "ssvm")]
#[test]
fn a_saved_tagger_keeps_tags_apart_that_are_the_same_number() {
    let x = vec![vec![vec!["a".to_owned()], vec!["b".to_owned()]]];
    let tags = vec![vec![Class::tag("1.1"), Class::tag("1.10")]];
    let tagger = SequenceSvm::with_features(Template::standard(0, [])).fit(&x, &tags);
    let model = Model::new(tagger.unwrap()).unwrap();
    let saved = serde_json::to_string(&model).unwrap();
    let loaded: Model = serde_json::from_slice(saved.as_bytes()).unwrap();
    let x = wideberth::io::Sequences::Columns(x, model.origin.columns.unwrap());
    assert_eq!(loaded.predict(x).unwrap()[0].labels(), Some(&tags[0][..]));
}
