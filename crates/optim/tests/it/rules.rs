use std::collections::HashMap;

use wideberth_optim::*;
use wideberth_vectors::Float;

/// Every parameter but the first, whose gradient is 0, takes the same steps.
fn follows_the_papers<T: Float>() {
    let expected: HashMap<&str, Vec<f64>> =
        serde_json::from_str(include_str!("../fixtures/steps.json")).unwrap();
    for rule in Optimizer::all() {
        let (mut x, mut state) = ([T::from(2_u8); 70], State::new(70));
        for expected in &expected[rule.name()] {
            let mut gradient = x.map(|x| x * x * x + T::from(1_u8));
            gradient[0] = T::ZERO;
            state.step(&rule, 0.05, &mut x, &gradient);
            assert_eq!(x[0].to_f64(), 2.0, "{rule}");
            let is_right = |x: &T| (x.to_f64() - expected).abs() < 16.0 * T::EPSILON;
            assert!(
                x[1..].iter().all(is_right),
                "{rule}: {} for {expected}",
                x[1]
            );
        }
    }
}

#[test]
fn each_rule_takes_the_steps_of_its_paper() {
    follows_the_papers::<f32>();
    follows_the_papers::<f64>();
}

#[test]
fn adagrad_counts_the_current_gradient() {
    let (mut x, mut state) = ([10.0_f64], State::new(1));
    for expected in [9.9, 9.829646] {
        let gradient = [2.0 * x[0]];
        state.step(&AdaGrad::default(), 0.1, &mut x, &gradient);
        assert!((x[0] - expected).abs() < 1e-6);
    }
}

#[test]
fn names_and_parameters_are_checked() {
    assert_eq!("RMSprop".parse(), Ok(Optimizer::from(RmsProp::default())));
    assert!(
        "adamw"
            .parse::<Optimizer>()
            .unwrap_err()
            .to_string()
            .contains("nadam")
    );
    assert!(
        Optimizer::from(Momentum { momentum: 1.0 })
            .validate()
            .is_err()
    );
    assert!(AdaGrad { epsilon: f64::NAN }.validate().is_err());
}

#[test]
fn schedules_follow_their_formulas() {
    let third_rate = |schedule| {
        let mut pace = Pace::new(schedule, 6.0, 4).unwrap();
        pace.advance(1.0);
        pace.advance(2.0);
        pace.rate()
    };
    assert_eq!(third_rate(Schedule::Constant), 6.0);
    assert_eq!(
        third_rate(Schedule::Step {
            every: 2,
            factor: 0.25
        }),
        1.5
    );
    assert_eq!(third_rate(Schedule::InverseScaling { power: 1.0 }), 2.0);
    assert_eq!(third_rate(Schedule::Cosine), 3.0);
    assert_eq!(third_rate(Schedule::Adaptive { patience: 1 }), 3.0);
    assert_eq!(third_rate(Schedule::Adaptive { patience: 2 }), 6.0);
    assert!(
        Pace::new(
            Schedule::Step {
                every: 0,
                factor: 0.5
            },
            1.0,
            1
        )
        .is_err()
    );
}
