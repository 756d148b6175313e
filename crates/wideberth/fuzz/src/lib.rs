//! What the fuzz targets share.

pub mod mutation;

use std::{env, fs, io::Cursor, process, sync::LazyLock};

use wideberth::{
    Features,
    io::{Format, Input, Result, SequenceData, SequenceReader, Sequences},
    prelude::*,
};

/// The fuzzer's bytes as a file.
pub fn input(bytes: &[u8]) -> Result<Input> {
    Input::new("fuzz", Cursor::new(bytes.to_vec()))
}

/// Samples of every form, so that some suit whatever model has been loaded.
static SAMPLES: LazyLock<Vec<Features>> = LazyLock::new(|| {
    let penguins = input(include_bytes!("../../../../examples/data/penguins.csv"));
    let table = CsvOptions::default().read(penguins.unwrap()).unwrap().x;
    let mut samples = vec![Features::Table(table.select(&[0, 3, 200]))];
    for width in 1..=12 {
        let dense = Dense::new(2, width, Vec::from_iter((0..2 * width).map(|x| x as f64)));
        samples.push(Features::Matrix(dense.unwrap().into()));
    }
    let sparse = Csr::<f32>::from_entries(40, [vec![(1, 0.5), (39, 2.0)], vec![]]);
    samples.push(Features::Matrix(sparse.unwrap().into()));
    for (text, format) in [
        ("Ada B\nwrote O\n\nask O\n", Format::Conll),
        ("B\tcapital\tlength:3\nO\n", Format::Crfsuite),
    ] {
        let data = SequenceReader::new(input(text.as_bytes()).unwrap(), format).read();
        samples.push(Features::Sequences(data.unwrap().x.into()));
    }
    samples
});

/// Loads a model file and, if it loads, asks the model for all that it has.
pub fn load_and_predict(bytes: &[u8]) {
    let path = env::temp_dir().join(format!("wideberth-fuzz-{}", process::id()));
    fs::write(&path, bytes).unwrap();
    let loaded = Model::load(&path);
    fs::remove_file(path).unwrap();
    let Ok(mut model) = loaded else { return };

    let outcomes = model.outcomes().len();
    let _ = (model.report(), model.training_predictions());
    let _ = (model.preprocessing.feature_names(), model.to_libsvm());
    rmp_serde::to_vec_named(&model).unwrap();
    // Without its first step a model takes matrices too.
    for _ in 0..2 {
        for x in SAMPLES.iter() {
            if let Ok(predictions) = model.predict(x) {
                assert_eq!(predictions.len(), x.len());
                if let Ok(probabilities) = model.probabilities(x) {
                    assert_eq!(probabilities[0].len(), outcomes);
                }
            }
        }
        if model.preprocessing.0.is_empty() {
            break;
        }
        model.preprocessing.0.remove(0);
    }
}

/// Checks that every token has a label and a line.
pub fn check_sequences(data: &SequenceData) {
    let lengths: Vec<usize> = match &data.x {
        Sequences::Columns(cells, layout) => {
            let mut tokens = cells.iter().flatten();
            assert!(tokens.all(|token| token.len() == layout.columns));
            cells.iter().map(Vec::len).collect()
        }
        Sequences::Attributes(tokens) => tokens.iter().map(|tokens| tokens.len()).collect(),
    };
    assert!(!lengths.contains(&0));
    assert_eq!(lengths, Vec::from_iter(data.labels.iter().map(Vec::len)));
    assert_eq!(lengths, Vec::from_iter(data.lines.iter().map(Vec::len)));
}
