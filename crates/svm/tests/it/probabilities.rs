//! Probabilities against distributions whose true ones are known.

use wideberth_svm::kernel::MatrixBasis;
use wideberth_svm::*;
use wideberth_testkit::data;

use crate::{assert_close, mapped};

#[test]
fn probabilities_approach_the_posterior_of_two_gaussians() {
    let (noise, _) = data::regression(3000, 1, 0.0, 1);
    let y: Vec<_> = (0..3000).map(|row| row % 2).collect();
    let x = mapped(&noise, |row, _, value| value + y[row] as f64 - 0.5);
    let model = Svc::new(Linear).probabilities(true).fit(&x, &y).unwrap();
    let queries = [[-2.0], [0.0], [1.0]];
    let found: Vec<_> = model
        .probabilities(&queries)
        .unwrap()
        .rows()
        .map(|p| p[1])
        .collect();
    assert_close(
        &found,
        &queries.map(|[x]: [f64; 1]| 1.0 / (1.0 + (-x).exp())),
        0.03,
    );
}

#[test]
fn a_model_that_memorises_noise_is_not_confident() {
    let (x, _) = data::regression(400, 10, 0.0, 2);
    let y: Vec<_> = (0..400).map(|row| row % 2).collect();
    let model = Svc::new(Rbf::new(0.5))
        .c(100.0)
        .probabilities(true)
        .fit(&x, &y)
        .unwrap();
    assert_eq!(model.vote(&x).unwrap(), y);
    assert!(
        model
            .probabilities(&x)
            .unwrap()
            .as_flat()
            .iter()
            .all(|p| (0.15..0.85).contains(p))
    );
}

#[test]
fn repeated_rows_give_their_frequencies() {
    let x: Vec<_> = (0..1000).map(|row| [f64::from(row % 2)]).collect();
    let y: Vec<_> = (0..1000)
        .map(|row| (row % 2 == 1) != (row % 10 < 2))
        .collect();
    let model = Svc::default().probabilities(true).fit(&x, &y).unwrap();
    assert_close(
        &model.probabilities(&[[0.0], [1.0]]).unwrap().as_flat(),
        &[0.8, 0.2, 0.2, 0.8],
        0.01,
    );
}

#[test]
fn the_predicted_class_is_the_most_probable() {
    let (x, y) = data::blobs(300, 3, 4, 1.0, 3);
    let model = NuSvc::default()
        .nu(0.7)
        .probabilities(true)
        .fit(&x, &y)
        .unwrap();
    for (p, class) in model
        .probabilities(&x)
        .unwrap()
        .rows()
        .zip(model.predict(&x).unwrap())
    {
        assert_close(&[p.iter().sum()], &[1.0], 1e-12);
        assert!(
            p.iter()
                .all(|&other| other >= 0.0 && other <= p[class as usize])
        );
    }
    assert!(
        Svc::default()
            .fit(&x, &y)
            .unwrap()
            .probabilities(&x)
            .is_err()
    );
}

#[test]
fn coupling_recovers_the_distribution_behind_consistent_pairs() -> Result<()> {
    let p = [0.5_f64, 0.2, 0.3];
    let log_odds = vec![(p[1] / p[0]).ln(), (p[2] / p[0]).ln(), (p[2] / p[1]).ln()];
    let head = Classes {
        labels: vec!['z', 'a', 'm'],
        platt: Some(vec![
            Platt {
                slope: 1.0,
                intercept: 0.0
            };
            3
        ]),
    };
    let basis = MatrixBasis::new(
        MatrixKernel::Linear,
        Dense::<f64>::new(0, 1, Vec::new())?.into(),
        None,
    )?;
    let model = SvmModel::from_parts(
        head,
        basis,
        Coefficients::new(vec![0; 3], vec![Vec::new(); 2], log_odds)?,
    )?;
    assert_close(&model.probabilities(&[[0.0]])?[0], &p, 0.005);
    assert_eq!(model.predict_one(&[0.0])?, 'z');
    Ok(())
}

#[test]
fn a_regressor_estimates_the_size_of_its_errors() {
    let (x, y) = data::regression(1000, 2, 0.5, 4);
    let model = Svr::new(Linear).probabilities(true).fit(&x, &y).unwrap();
    let mean_absolute_noise = 0.5 * (2.0 / std::f64::consts::PI).sqrt();
    assert_close(
        &[model.head().laplace_scale.unwrap()],
        &[mean_absolute_noise],
        0.03,
    );
}

#[test]
fn inlier_probabilities_fall_with_the_distance() {
    let (x, _) = data::regression(500, 1, 0.0, 5);
    let model = OneClass::new(Rbf::new(0.05))
        .probabilities(true)
        .fit(&x)
        .unwrap();
    let p = model.inlier_probabilities(&[[30.0], [1.3], [0.4]]).unwrap();
    assert!(
        p[0] == 0.001 && (0.1..0.5).contains(&p[1]) && p[2] > 0.5,
        "{p:?}"
    );
}
