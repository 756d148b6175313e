use wideberth_metrics::*;
use wideberth_vectors::Dense;

#[test]
fn f1_without_a_true_positive_is_zero() {
    for average in [
        Average::Label(1),
        Average::Macro,
        Average::Micro,
        Average::Weighted,
    ] {
        assert_eq!(f1(&[1, 0], &[0, 1], &average, None), Ok(0.0));
    }
    assert_eq!(f1(&[0, 0], &[0, 0], &Average::Label(1), None), Ok(0.0));
}

#[test]
fn extreme_betas_give_precision_and_recall() {
    let score = |beta| f_score(&[1, 1, 0], &[1, 0, 0], beta, &Average::Label(1), None);
    assert_eq!([score(0.0), score(1e200)], [Ok(1.0), Ok(0.5)]);
}

#[test]
fn tables_follow_sorted_labels() -> Result<()> {
    let (truth, predicted) = (
        ["pear", "açaí", "pear", "pear"],
        ["pear", "açaí", "açaí", "fig"],
    );
    let matrix = r"
true \ predicted  açaí  fig  pear
açaí                 1    0     0
fig                  0    0     0
pear                 1    1     1
";
    assert_eq!(
        format!("\n{}", ConfusionMatrix::new(&truth, &predicted, None)?),
        matrix
    );
    let report = "
          precision  recall    F1  support
açaí           0.50    1.00  0.67        1
fig            0.00    0.00  0.00        0
pear           1.00    0.33  0.50        3

accuracy                     0.50        4
macro          0.50    0.44  0.39        4
weighted       0.88    0.50  0.54        4
";
    assert_eq!(
        format!("\n{:.2}", Report::new(&truth, &predicted, None)?),
        report
    );
    Ok(())
}

#[test]
fn very_many_labels_need_no_matrix() {
    let labels: Vec<u32> = (0..100_000).collect();
    assert_eq!(f1(&labels, &labels, &Average::Macro, None), Ok(1.0));
    assert!(ConfusionMatrix::new(&labels, &labels, None).is_err());
}

#[test]
fn a_long_ranking_has_its_closed_form_area() -> Result<()> {
    // Odd scores are positive, so the k-th positive row outscores k of the 50,000 negative ones.
    let shuffled = (0..100_000_u32).map(|row| row * 7919 % 100_000);
    let (truth, scores): (Vec<u32>, Vec<f64>) =
        shuffled.map(|score| (score % 2, f64::from(score))).unzip();
    assert!((roc_auc(&truth, &scores, &1, None)? - 0.500_01).abs() < 1e-10);
    Ok(())
}

#[test]
fn only_equal_scores_tie() -> Result<()> {
    let auc = |scores: [f64; 2]| roc_auc(&[true, false], &scores, &true, None);
    assert_eq!(auc([0.0, -0.0])?, 0.5);
    assert_eq!(auc([1e-320, 0.0])?, 1.0);
    assert_eq!(auc([-1.7e9 - 1e-6, -1.7e9])?, 0.0);
    let curve = roc_curve(&[true, false], &[-3.0, -3.0], &true, None)?;
    let corners = curve.iter().map(|at| (at.threshold, at.true_positive_rate));
    assert!(corners.eq([(f64::INFINITY, 0.0), (-3.0, 1.0)]));
    Ok(())
}

#[test]
fn precision_at_k_shares_the_last_places_among_ties() {
    let at = |k| precision_at_k(&[1, 0, 1, 0, 1], &[9.0, 5.0, 5.0, 1.0, 0.0], &1, k).unwrap();
    assert_eq!([1, 2, 3, 4, 10].map(at), [1.0, 0.75, 2.0 / 3.0, 0.5, 0.3]);
}

#[test]
fn a_query_without_relevant_items_scores_zero() {
    assert_eq!(ndcg(&[0.0; 2], &[1.0, 2.0], None), Ok(0.0));
    assert_eq!(precision_at_k(&[false; 2], &[1.0, 2.0], &true, 1), Ok(0.0));
    assert_eq!(
        average_precision(&[false; 2], &[1.0, 2.0], &true, None),
        Ok(0.0)
    );
}

#[test]
fn log_loss_is_finite_and_follows_the_given_class_order() -> Result<()> {
    let sure = Dense::from_rows(&[[1.0, 0.0]])?;
    assert_eq!(log_loss(&["b"], &sure, &["b", "a"], None)?, 0.0);
    assert_eq!(
        log_loss(&["a"], &sure, &["b", "a"], None)?,
        -f64::EPSILON.ln()
    );
    Ok(())
}

#[test]
fn errors_are_means_at_any_offset_and_scale() {
    assert_eq!(
        mse(&[1.7e9, 1.7e9], &[1.7e9 + 1.0, 1.7e9 - 3.0], None),
        Ok(5.0)
    );
    for size in [0.0, 1e-200, 1e200] {
        assert_eq!(rmse(&[size, 0.0], &[0.0, size], None), Ok(size));
    }
    assert_eq!(ndcg(&[f64::MAX; 3], &[1.0, 2.0, 3.0], None), Ok(1.0));
}

#[test]
fn bad_input_gets_an_error_that_names_the_cause() {
    let (y, scores) = (&[0, 1], &[0.2, 0.7]);
    let loss = |row: [f64; 2], classes: &[i32]| {
        log_loss(y, &Dense::from_rows(&[[0.5, 0.5], row])?, classes, None)
    };
    for (result, cause) in [
        (mse(&[], &[], None), "no rows"),
        (ndcg(&[], &[], None), "no rows"),
        (balanced_accuracy(y, &[0], None), "2 rows but 1 predictions"),
        (
            balanced_accuracy(y, y, Some(&[1.0, -1.0])),
            "row 1: the weight -1",
        ),
        (
            mae(scores, &[0.0, f64::NAN], None),
            "row 1: the prediction NaN",
        ),
        (mse(&[1e200], &[0.0], None), "too large"),
        (f_score(y, y, f64::NAN, &Average::Macro, None), "beta"),
        (recall(y, y, &Average::Label(2), None), "positive label"),
        (average_precision(y, scores, &2, None), "positive label"),
        (
            roc_auc(y, &[0.0, f64::NAN], &1, None),
            "row 1: the score NaN",
        ),
        (roc_auc(&[1, 1], scores, &1, None), "of one kind"),
        (roc_auc(y, scores, &1, Some(&[1.0, 0.0])), "of one kind"),
        (precision_at_k(y, scores, &1, 0), "k must be at least 1"),
        (ndcg(&[1.0, -1.0], scores, None), "row 1: the gain -1"),
        (
            binary_log_loss(y, &[0.0, 1.5], &1, None),
            "row 1: 1.5 is not",
        ),
        (loss([0.5, f64::NAN], y), "row 1: NaN is not"),
        (loss([0.5, 0.25], y), "row 1: the probabilities sum to 0.75"),
        (loss([0.5, 0.5], &[0, 2]), "row 1: the true label"),
        (loss([0.5, 0.5], &[1, 1]), "the same class"),
        (loss([0.5, 0.5], &[0, 1, 2]), "3 classes but 2 columns"),
    ] {
        let message = result.unwrap_err().to_string();
        assert!(message.contains(cause), "{message:?} lacks {cause:?}");
    }
}
