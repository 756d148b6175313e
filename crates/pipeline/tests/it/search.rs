use std::sync::{
    Arc, Mutex,
    atomic::{AtomicBool, Ordering},
};

use wideberth_estimator::{
    Column, Context, Data, Error, Fit, Fold, Metric, Predict, Result, Samples, Score, Table, Trial,
    fit_separately, folds,
};
use wideberth_pipeline::{
    CrossValidation, Encode, GridSearch, MinMax, Normalize, RandomSearch, Scale, Standardize, Step,
    grid,
};
use wideberth_testkit::data;
use wideberth_vectors::Matrix;

use crate::{
    column,
    estimators::{NearestMean, Slope},
};

fn classes() -> (Matrix, Vec<i32>) {
    let (x, y) = data::blobs(90, 4, 3, 1.0, 2);
    (x, y.into_iter().map(|class| class as i32).collect())
}

/// y = 2x.
fn line() -> (Matrix, Vec<f64>) {
    let x: Vec<_> = (0..20).map(f64::from).collect();
    (column(&x), x.iter().map(|x| 2.0 * x).collect())
}

#[test]
fn a_search_gives_the_scores_of_separate_fits_at_any_thread_count() {
    let (x, y) = classes();
    let settings = grid(
        [1, 2, 4],
        [
            Scale::Standard,
            Scale::None,
            Scale::MinMax(MinMax::default()),
        ],
    );
    let build =
        |(columns, scale): (usize, Scale)| scale.then(Normalize::L2.then(NearestMean(columns)));
    let on = |threads| {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap();
        pool.install(|| {
            GridSearch::new(settings.clone(), build)
                .folds(3)
                .seed(7)
                .fit(&x, &y)
        })
        .unwrap()
    };
    let tuned = on(1);
    assert_eq!(tuned, on(4));
    let labels = |rows: &[usize]| rows.iter().map(|&row| y[row]).collect::<Vec<_>>();
    for outcome in tuned.outcomes() {
        let by_hand =
            folds::stratified(&y, 3, 7)
                .unwrap()
                .into_iter()
                .map(|Fold { train, test }| {
                    let model = build(outcome.parameters)
                        .fit(&x.select(&train), &labels(&train))
                        .unwrap();
                    model.score(&x.select(&test), &labels(&test)).unwrap()
                });
        let scores = outcome.scores.as_ref().unwrap();
        assert_eq!(scores.scores(), by_hand.collect::<Vec<_>>());
        assert!(scores.mean() <= tuned.best_score() + 1e-14);
    }
    assert_eq!(
        tuned.model(),
        &build(*tuned.best_parameters()).fit(&x, &y).unwrap()
    );
}

#[test]
fn plain_arrays_and_tables_need_no_annotations() {
    let x = [[0.0], [1.0], [2.0], [10.0], [11.0], [12.0]];
    let y = [0, 0, 0, 1, 1, 1];
    let tuned = GridSearch::new([1], |columns| Standardize.then(NearestMean(columns)))
        .folds(3)
        .fit(&x, &y)
        .unwrap();
    assert_eq!(
        (tuned.best_score(), tuned.predict_one(&[9.0])),
        (1.0, Ok(1))
    );

    let table = Table::from_columns([("kind", Column::categories(["a", "a", "a", "b", "b", "b"]))])
        .unwrap();
    let scores = CrossValidation::new()
        .folds(3)
        .score(&Encode::new().then(NearestMean(2)), &table, &y)
        .unwrap();
    assert_eq!((scores.mean(), scores.deviation()), (1.0, 0.0));
}

/// Records the numbers of candidates, rows and folds of each call to `fit_candidates`.
#[derive(Clone)]
struct Spy<'a>(&'a Mutex<Vec<[usize; 3]>>);

impl Fit<Matrix, f64> for Spy<'_> {
    type Model = Slope;

    fn fit_with(&self, _: &Data<'_, Matrix, f64>, _: &Context) -> Result<Slope> {
        Ok(Slope(1.0))
    }

    fn fit_candidates(
        candidates: &[Self],
        data: &Data<'_, Matrix, f64>,
        folds: &[Fold],
        context: &Context,
        visit: &(dyn Fn(Trial<Slope>) -> Result<()> + Sync),
    ) -> Result<()> {
        candidates[0]
            .0
            .lock()
            .unwrap()
            .push([candidates.len(), data.rows(), folds.len()]);
        fit_separately(candidates, data, folds, context, visit)
    }
}

#[test]
fn candidates_with_equal_steps_reach_the_last_estimator_together() {
    let ((x, y), calls) = (line(), Mutex::default());
    let settings = grid(0..3, [Scale::Standard, Scale::None]);
    GridSearch::new(settings, |(_, scale)| scale.then(Spy(&calls)))
        .folds(2)
        .fit(&x, &y)
        .unwrap();
    let mut calls = calls.into_inner().unwrap();
    calls.sort_unstable();
    assert_eq!(calls, [[3, 10, 1], [3, 10, 1], [3, 20, 2]]);
}

#[test]
fn failures_are_recorded_and_the_earliest_of_equals_wins() {
    let (x, y) = line();
    let tuned = GridSearch::new([f64::NAN, 0.0, 3.0, 1.0], Slope)
        .fit(&x, &y)
        .unwrap();
    assert!(matches!(
        tuned.outcomes()[0].scores,
        Err(Error::Parameter { name: "slope", .. })
    ));
    assert_eq!(tuned.best_index(), 2);

    let steps = GridSearch::new([-1.0, 19.0], |high| MinMax::new(0.0, high).then(Slope(2.0)));
    assert_eq!(steps.fit(&x, &y).unwrap().best_index(), 1);
    assert!(GridSearch::new([f64::NAN], Slope).fit(&x, &y).is_err());
    assert!(GridSearch::new([], Slope).fit(&x, &y).is_err());
}

#[test]
fn a_fault_in_the_data_is_named_by_the_callers_row() {
    let mut values = line().1;
    values[17] = f64::NAN;
    let error = CrossValidation::new()
        .score(&Standardize.then(Slope(1.0)), &column(&values), &line().1)
        .unwrap_err();
    assert!(error.to_string().starts_with("row 17, column 0"), "{error}");
}

#[test]
fn a_random_search_minimises_a_closure() {
    let (x, y) = line();
    let search = |seed| {
        let error =
            Metric::minimize(|truth: &[f64], predicted: &[f64]| (truth[1] - predicted[1]).abs());
        RandomSearch::new(200, |draw| draw.log_uniform(0.1, 10.0), Slope)
            .scorer(error)
            .seed(seed)
            .fit(&x, &y)
            .unwrap()
    };
    assert!((search(1).best_parameters() - 2.0).abs() < 0.1);
    assert_eq!(search(1), search(1));
    assert_ne!(search(1).best_parameters(), search(2).best_parameters());
}

#[test]
fn rows_of_weight_zero_are_as_good_as_absent() {
    let ((x, y), context) = (classes(), Context::new());
    let weights: Vec<_> = (0..90).map(|row| f64::from(row % 4)).collect();
    let data = Data::new(&x, &y).unwrap().weighted(&weights).unwrap();
    let present: Vec<_> = (0..90).filter(|row| row % 4 > 0).collect();
    let estimator = Standardize.then(NearestMean(4));
    let scores = |data| {
        CrossValidation::new()
            .score_with(&estimator, data, &context)
            .unwrap()
    };
    assert_eq!(scores(&data), scores(&data.select(&present).unwrap()));
    let unweighted = CrossValidation::new().scorer(Metric::maximize(|_: &[i32], _: &[i32]| 1.0));
    assert!(unweighted.score_with(&estimator, &data, &context).is_err());
}

#[test]
fn held_out_predictions_come_in_row_order() {
    let (x, y) = line();
    let data = Data::new(&x, &y).unwrap();
    assert_eq!(
        CrossValidation::new()
            .predict(&Slope(2.0), &data, &Context::new())
            .unwrap(),
        y
    );
    let holdout = CrossValidation::new().folds(vec![folds::split(20, 0.2, 0).unwrap()]);
    assert!(
        holdout
            .predict(&Slope(2.0), &data, &Context::new())
            .is_err()
    );
    assert_eq!(holdout.score(&Slope(2.0), &x, &y).unwrap().scores(), [1.0]);
}

#[test]
fn unsound_folds_and_scores_are_refused() {
    let (x, y) = line();
    for (train, test) in [
        (vec![0, 1], vec![1, 2]),
        (vec![0], vec![1, 20]),
        (vec![0], vec![]),
        (vec![0], vec![1]),
    ] {
        assert!(
            CrossValidation::new()
                .folds(vec![Fold { train, test }])
                .score(&Slope(2.0), &x, &y)
                .is_err()
        );
    }
    let nan = Metric::maximize(|_: &[f64], _: &[f64]| f64::NAN);
    assert!(
        CrossValidation::new()
            .scorer(nan)
            .score(&Slope(2.0), &x, &y)
            .is_err()
    );
}

#[test]
fn a_search_can_be_cancelled_midway() {
    let ((x, y), flag) = (line(), Arc::new(AtomicBool::new(false)));
    let context = Context::new()
        .cancel_flag(flag.clone())
        .on_progress(move |progress| flag.store(progress.fraction > 0.3, Ordering::Relaxed));
    let search = GridSearch::new([1.0, 2.0], |slope| Standardize.then(Slope(slope)));
    assert_eq!(
        search.fit_with(&Data::new(&x, &y).unwrap(), &context).err(),
        Some(Error::Cancelled)
    );
}
