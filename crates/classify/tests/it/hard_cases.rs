//! Closed forms, ties and degenerate data.

use wideberth_classify::*;
use wideberth_testkit::{data, hard};
use wideberth_vectors::{Csr, MAX_COLUMNS, Samples};

#[test]
fn tied_neighbours_share_the_last_places() -> Result<()> {
    let x = [[0.0], [-1.0], [1.0], [1.0], [5.0]];
    let model = KNeighborsRegressor::new(2).fit(&x, &[6.0, 3.0, 0.0, 9.0, 100.0])?;
    assert!((model.predict_one(&[0.0])? - 5.0).abs() < 1e-12);
    let model = KNeighborsClassifier::new(2).fit(&[[0.0], [3.0]], &["b", "a"])?;
    assert_eq!(model.predict_one(&[0.0])?, "a");
    Ok(())
}

#[test]
fn neighbours_at_distance_zero_decide_alone() -> Result<()> {
    let mean = KNeighborsRegressor::new(9).weights(Weighting::Distance);
    let model = mean.fit(&[[10_000.0_f32], [10_000.0], [10_001.0]], &[1.0, 3.0, 50.0])?;
    assert_eq!(model.predict_one(&[10_000.0_f32])?, 2.0);
    Ok(())
}

#[test]
fn a_variance_ignores_an_offset() -> Result<()> {
    let model = GaussianNb::new().fit(&[[10_000.0_f32], [10_001.0], [10_002.0]], &[0; 3])?;
    assert!((model.deviations()[0][0].powi(2) - 2.0 / 3.0).abs() < 1e-15);
    Ok(())
}

#[test]
fn a_column_that_is_constant_within_each_class_decides() -> Result<()> {
    let (noise, y) = data::blobs(40, 2, 2, 30.0, 1);
    let x = Vec::from_iter(
        (0..40).map(|row| [noise.get(row, 0), noise.get(row, 0), 0.1, f64::from(y[row])]),
    );
    assert_eq!(GaussianNb::new().fit(&x, &y)?.predict(&x)?, y);
    assert_eq!(Lda::new().fit(&x, &y)?.predict(&x)?, y);
    assert_eq!(Qda::new().fit(&x, &y)?.predict(&x)?, y);
    Ok(())
}

#[test]
fn shrinkage_helps_with_more_columns_than_rows() -> Result<()> {
    let (x, y) = data::blobs(330, 150, 3, 2.0, 1);
    let (train, test) = (
        x.select(&Vec::from_iter(0..30)),
        x.select(&Vec::from_iter(30..330)),
    );
    assert!(
        Lda::new()
            .shrinkage(Shrinkage::Auto)
            .fit(&train, &y[..30])?
            .score(&test, &y[30..])?
            > 0.95
    );
    assert!(
        Qda::new()
            .shrinkage(0.9)
            .fit(&train, &y[..30])?
            .score(&test, &y[30..])?
            > 0.8
    );
    assert_eq!(Qda::new().fit(&train, &y[..30])?.predict(&train)?, y[..30]);
    Ok(())
}

#[test]
fn a_covariance_of_very_many_columns_is_refused() -> Result<()> {
    let (x, y) = data::sparse(200, 100_000, 100, 2, 1);
    let error = Qda::new().fit(&x, &y).unwrap_err().to_string();
    assert!(error.contains("use fewer columns"), "{error}");
    Ok(())
}

#[test]
fn the_rows_side_gives_the_planes_of_the_columns_side() -> Result<()> {
    let (x, y) = data::blobs(24, 60, 3, 2.0, 1);
    // Rows of weight 3 stand for the repeated rows, which are more than the columns.
    let few = Data::new(&x, &y)?.weighted(&[3.0; 24])?;
    let many = Data::new(&x, &y)?.select(&Vec::from_iter((0..72).map(|row| row % 24)))?;
    for shrinkage in [0.0.into(), 0.3.into(), Shrinkage::Auto] {
        let [found, expected] = [&few, &many].map(|data| {
            let model = Lda::new()
                .shrinkage(shrinkage)
                .fit_with(data, &Context::new());
            model.map(|model| model.planes().coefficients().concat())
        });
        let (found, expected) = (found?, expected?);
        let largest = expected
            .iter()
            .fold(0.0, |most, weight| weight.abs().max(most));
        let is_close = |(a, b): (&f64, &f64)| (a - b).abs() < 1e-5 * largest;
        assert!(found.iter().zip(&expected).all(is_close), "{shrinkage:?}");
    }
    Ok(())
}

#[test]
fn a_negative_count_is_named() {
    let error = MultinomialNb::new()
        .fit(&[[1.0, 0.0], [2.0, -1.0]], &[0, 1])
        .unwrap_err();
    assert!(
        error
            .to_string()
            .starts_with("row 1, column 1: -1 is negative"),
        "{error}"
    );
}

#[test]
fn words_that_training_never_saw_are_smoothed_without_being_stored() -> Result<()> {
    let x = Csr::from_entries(MAX_COLUMNS, [[(5, 3.0)], [(9, 1e9)]])?;
    let model = MultinomialNb::new().fit(&x, &[0, 1])?;
    let scores = model.class_scores(&Csr::from_entries(MAX_COLUMNS, [[(7, 2.0)]])?)?;
    for (score, total) in scores[0].iter().zip([3.0, 1e9]) {
        assert!((score - (0.5 / (total + MAX_COLUMNS as f64).powi(2)).ln()).abs() < 1e-12);
    }
    Ok(())
}

#[test]
fn probabilities_survive_far_queries() -> Result<()> {
    let model = GaussianNb::new().fit(&[[0.0], [1.0], [5.0], [9.0]], &[0, 0, 1, 1])?;
    assert_eq!(model.probabilities(&[[1e100]])?[0], [0.0, 1.0]);
    assert!(
        model
            .predict(&[[1.0], [1e200]])
            .unwrap_err()
            .to_string()
            .starts_with("row 1")
    );
    Ok(())
}

#[test]
fn several_prototypes_cover_a_class_in_two_places() -> Result<()> {
    let (noise, _) = data::regression(200, 2, 0.0, 1);
    let noise = hard::mapped(&noise, |_, value| value / 10.0);
    let corner = |row: usize| {
        [
            (row % 2) as f64 + noise.get(row, 0),
            (row / 2 % 2) as f64 + noise.get(row, 1),
        ]
    };
    let (x, y): (Vec<_>, Vec<_>) = (0..200)
        .map(|row| (corner(row), row % 2 == row / 2 % 2))
        .unzip();
    assert_eq!(
        Lvq1::new()
            .prototypes_per_class(6)
            .fit(&x, &y)?
            .predict(&x)?,
        y
    );
    assert_eq!(
        Glvq::new()
            .prototypes_per_class(6)
            .fit(&x, &y)?
            .predict(&x)?,
        y
    );
    Ok(())
}

#[test]
fn an_lvq1_step_pulls_the_nearest_prototype() -> Result<()> {
    // Of two steps at the rates ½ and ¼, the first decides the side: 1 ± ½ ∓ ¼·1½.
    let model = Lvq1::new()
        .learning_rate(0.5)
        .epochs(1)
        .fit(&[[0.0], [2.0]], &[0, 0])?;
    assert!(((model.prototypes()[0][0][0] - 1.0).abs() - 0.125).abs() < 1e-12);
    Ok(())
}

#[test]
fn a_rare_category_does_not_outweigh_the_other_columns() -> Result<()> {
    let y = Vec::from_iter((0..200).map(|row| row % 2));
    let x = Vec::from_iter(
        (0..200).map(|row| [f64::from(row % 2 * 20 + row % 7), f64::from(row == 1)]),
    );
    let gap = |scores: Scores| scores[0][0] - scores[0][1];
    // Midway between the classes, the category's absence is weak evidence.
    assert!(
        gap(GaussianNb::new()
            .fit(&x, &y)?
            .class_scores(&[[13.0, 0.0]])?)
        .abs()
            < 1.5
    );
    assert!(gap(Qda::new().fit(&x, &y)?.class_scores(&[[13.0, 0.0]])?).abs() < 1.5);
    Ok(())
}

#[test]
fn a_far_class_does_not_blur_the_near_ones() -> Result<()> {
    let x = [[0.0], [0.1], [0.2], [1.0], [1.1], [1e6]];
    let y = [0, 0, 0, 1, 1, 2];
    assert_eq!(GaussianNb::new().fit(&x, &y)?.predict(&x)?, y);
    assert!((Qda::new().fit(&x, &y)?.priors()[0] - 0.5).abs() < 1e-12);
    Ok(())
}
