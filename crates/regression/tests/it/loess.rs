use crate::*;

#[test]
fn the_exact_surface_agrees_with_r() {
    let usual = Loess::new();
    for (name, columns, loess) in [
        ("default", 2, usual),
        ("constant", 3, usual.degree(0).span(0.2)),
        ("linear", 1, usual.degree(1).span(0.3)),
        ("wide", 2, usual.span(1.6).normalize(false)),
        ("robust", 2, usual.span(0.5).robust_iterations(3)),
    ] {
        let x = samples(columns);
        let model = fitted(&loess, &x, fixture("y"), name == "linear");
        let queries = [
            head(&x, 10),
            changed(&head(&x, 10), |x| x.iter().map(|x| x + 1.5).collect()),
        ];
        let found = queries.map(|x| model.predict(&x).unwrap()).concat();
        assert_close(&found, fixture(&format!("loess {name}")), 1e-10);
    }
    let model = usual.fit(&samples(2), fixture("y")).unwrap();
    let bands = model
        .confidence_intervals(&head(&samples(2), 5), 0.95)
        .unwrap();
    assert_close(
        &Vec::from_iter(bands.iter().map(|band| band.upper - band.fit)),
        fixture("loess bands"),
        1e-9,
    );
}

#[test]
fn the_interpolated_surface_stays_near_the_exact_one() {
    let (x, y) = (
        changed(&matrix(5, fixture("u").to_vec()), |x| x[..2].to_vec()),
        fixture("friedman"),
    );
    let queries = changed(&x, |x| vec![x[1], x[0]]);
    let [exact, near] = [Surface::Direct, Surface::Interpolate]
        .map(|surface| Loess::new().surface(surface).fit(&x, y).unwrap());
    assert!(
        near.score(&queries, &exact.predict(&queries).unwrap())
            .unwrap()
            > 0.995
    );
    assert_eq!(
        near.predict_one(&[9.0, 9.0]),
        exact.predict_one(&[9.0, 9.0])
    );
}

#[test]
fn ties_give_local_means() {
    let x = matrix(1, [0.0, 1.0].repeat(6));
    let y = [1.0, 10.0, 3.0, 20.0].repeat(3);
    for surface in [Surface::Direct, Surface::Interpolate] {
        let model = Loess::new().span(0.3).surface(surface).fit(&x, &y).unwrap();
        assert_close(
            &model.predict(&[[0.0], [1.0], [0.2], [7.0]]).unwrap(),
            &[2.0, 15.0, 2.0, 15.0],
            1e-13,
        );
    }
}

#[test]
fn robust_iterations_ignore_an_outlier() {
    let x = matrix(1, (0..40).map(f64::from));
    let mut y: Vec<f64> = (0..40).map(|x| f64::from(x * x)).collect();
    y[17] = 5000.0;
    let model = Loess::new().robust_iterations(4).fit(&x, &y).unwrap();
    assert_close(&[model.predict_one(&[17.0]).unwrap()], &[289.0], 1e-9);
    assert_eq!(model.robustness_weights().unwrap()[17], 0.0);
}
