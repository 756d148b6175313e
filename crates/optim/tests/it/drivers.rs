use std::{cell::RefCell, time::Duration};

use wideberth_optim::*;

fn rosenbrock(x: &[f64], gradient: &mut [f64]) -> f64 {
    let (a, b) = (1.0 - x[0], x[1] - x[0] * x[0]);
    gradient.copy_from_slice(&[-2.0 * a - 400.0 * x[0] * b, 200.0 * b]);
    a * a + 100.0 * b * b
}

fn rosenbrock_hessian(x: &[f64], h: &mut [f64]) {
    let corner = 2.0 - 400.0 * x[1] + 1200.0 * x[0] * x[0];
    h.copy_from_slice(&[corner, -400.0 * x[0], -400.0 * x[0], 200.0]);
}

fn square(x: &[f64], gradient: &mut [f64]) -> f64 {
    gradient[0] = 2.0 * x[0];
    x[0] * x[0]
}

/// The mean of (x − k)² / 2 for k below 101, which is least at 50.
struct Spread;

impl Sum for Spread {
    fn terms(&self) -> usize {
        101
    }

    fn evaluate_batch(&self, batch: &[usize], x: &[f64], gradient: &mut [f64]) -> f64 {
        let mean = |power| {
            let terms = batch.iter().map(|&k| (x[0] - k as f64).powi(power));
            terms.sum::<f64>() / batch.len() as f64
        };
        gradient[0] = mean(1);
        mean(2) / 2.0
    }
}

#[test]
fn line_searches_find_the_end_of_the_valley() {
    // The Hessian is indefinite at the second start.
    for start in [[-1.2, 1.0], [0.0, 5.0], [30.0, -30.0]] {
        let newton = Newton::new().minimize(&rosenbrock, rosenbrock_hessian, &start);
        for minimum in [newton, Lbfgs::new().minimize(&rosenbrock, &start)].map(Result::unwrap) {
            assert!(minimum.report.converged() && minimum.report.iterations < 200);
            assert!(minimum.x.iter().all(|x| (x - 1.0).abs() < 1e-6));
            assert!(minimum.history.is_sorted_by(|a, b| a >= b));
        }
    }
}

#[test]
fn a_search_backs_out_of_undefined_ground_at_any_scale() {
    for scale in [1e-12, 1.0, 1e12] {
        let barrier = |x: &[f64], gradient: &mut [f64]| {
            gradient[0] = scale * (100.0 - 1.0 / x[0]);
            scale * (100.0 * x[0] - x[0].ln())
        };
        let minimum = Lbfgs::new().minimize(&barrier, &[0.5]).unwrap();
        assert!(minimum.report.converged() && (minimum.x[0] - 0.01).abs() < 1e-8);
        assert!(Lbfgs::new().minimize(&barrier, &[-1.0]).is_err());
    }
}

#[test]
fn an_unbounded_objective_is_an_error() {
    let slope = |x: &[f64], gradient: &mut [f64]| {
        gradient[0] = 1.0;
        x[0]
    };
    let error = Lbfgs::new().minimize(&slope, &[0.0]).unwrap_err();
    assert!(error.to_string().contains("without bound"));
}

#[test]
fn every_rule_finds_the_mean_with_every_batch_size() {
    // Rules that divide by recent gradients settle slightly off the mean in small batches.
    for rule in Optimizer::all() {
        for batch_size in [1, 16, 101] {
            let descent = GradientDescent::new(rule)
                .learning_rate(10.0 * rule.default_rate())
                .schedule(Schedule::Adaptive { patience: 5 })
                .batch_size(batch_size);
            let run = || descent.minimize_sum(&Spread, &[48.0]).unwrap();
            let minimum = run();
            assert!(
                (minimum.x[0] - 50.0).abs() < 0.25,
                "{rule} {batch_size}: {:?}",
                minimum.x
            );
            assert_eq!(minimum.history.len() as u64, minimum.report.iterations + 1);
            assert_eq!(minimum, run());
        }
    }
}

#[test]
fn divergence_suggests_a_smaller_rate() {
    for (rate, epochs) in [(1.01, 1000), (1e200, 1000), (5.0, 3)] {
        let descent = GradientDescent::new(Sgd)
            .learning_rate(rate)
            .max_iter(epochs);
        let error = descent.minimize(&square, &[1.0]).unwrap_err();
        assert!(error.to_string().contains("smaller learning rate"));
    }
}

#[test]
fn limits_end_a_run() {
    let descent = GradientDescent::new(Sgd).tol(0.0).max_iter(7);
    let report = descent.minimize(&square, &[1.0]).unwrap().report;
    assert_eq!((report.stop, report.iterations), (Stop::IterationLimit, 7));
    let late = Context::new().time_limit(Duration::ZERO);
    assert_eq!(
        descent.minimize_with(&square, &[1.0], &late),
        Err(Error::TimeLimit)
    );
}

#[test]
fn the_checker_names_a_wrong_entry() {
    let wrong = |x: &[f64], gradient: &mut [f64]| {
        let value = rosenbrock(x, gradient);
        gradient[1] *= 1.001;
        value
    };
    for x in [[-1.2, 1.0], [1e3, 1e-8]] {
        assert_eq!(check_gradient(&rosenbrock, &x), Ok(()));
        assert!(
            check_gradient(&wrong, &x)
                .unwrap_err()
                .to_string()
                .contains("entry 1")
        );
    }
    assert_eq!(check_gradient(&rosenbrock, &[1.0, 1.0]), Ok(()));
}

#[test]
fn an_epoch_takes_each_term_once_in_batches_of_any_size() {
    struct Counter(RefCell<Vec<usize>>);

    impl Sum for Counter {
        fn terms(&self) -> usize {
            self.0.borrow().len()
        }

        fn evaluate_batch(&self, batch: &[usize], _: &[f64], gradient: &mut [f64]) -> f64 {
            if batch.len() < self.terms() {
                batch
                    .iter()
                    .for_each(|&term| self.0.borrow_mut()[term] += 1);
            }
            gradient[0] = 1.0;
            1.0
        }
    }
    for batch_size in [7, 800, 5000] {
        let counter = Counter(RefCell::new(vec![0; 10_007]));
        let descent = GradientDescent::new(Sgd).batch_size(batch_size).max_iter(2);
        descent.minimize_sum(&counter, &[0.0]).unwrap();
        assert_eq!(counter.0.into_inner(), [2; 10_007]);
    }
}
