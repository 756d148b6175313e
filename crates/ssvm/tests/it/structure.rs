use serde::{Deserialize, Serialize};
use wideberth_ssvm::{Fit, MulticlassSvm, Problem, Rescaling, Samples, StructuralSvm};
use wideberth_testkit::{Suite, data};

use crate::{RESCALINGS, SOLVERS, assert_close, assert_fails};

const COLUMNS: usize = 3;
const CLASSES: u32 = 4;

/// The multi-class problem, spelled out, with the faults that a caller's problem might have.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Classes {
    Sound,
    TooNarrow,
    NegativeLoss,
    MarginOnly,
}

fn best(value: impl Fn(&u32) -> f64) -> u32 {
    (0..CLASSES)
        .max_by(|a, b| value(a).total_cmp(&value(b)))
        .unwrap()
}

impl Problem for Classes {
    type Input = Vec<f64>;
    type Output = u32;

    fn dimension(&self) -> usize {
        if *self == Self::TooNarrow {
            COLUMNS
        } else {
            COLUMNS * CLASSES as usize
        }
    }

    fn features(&self, x: &Vec<f64>, &y: &u32) -> impl IntoIterator<Item = (usize, f64)> {
        (y as usize * COLUMNS..).zip(x.iter().copied())
    }

    fn loss(&self, truth: &u32, y: &u32) -> f64 {
        f64::from(truth.abs_diff(*y))
            * if *self == Self::NegativeLoss {
                -1.0
            } else {
                1.0
            }
    }

    fn argmax(&self, w: &[f64], x: &Vec<f64>) -> u32 {
        best(|y| self.score(w, x, y))
    }

    fn loss_augmented_argmax(&self, w: &[f64], x: &Vec<f64>, truth: &u32) -> u32 {
        best(|y| self.loss(truth, y).abs() + self.score(w, x, y))
    }

    fn slack_rescaled_argmax(&self, w: &[f64], x: &Vec<f64>, truth: &u32) -> Option<u32> {
        let violation =
            |y: &u32| self.loss(truth, y) * (1.0 + self.score(w, x, y) - self.score(w, x, truth));
        (*self != Self::MarginOnly).then(|| best(violation))
    }
}

fn sample() -> (Vec<Vec<f64>>, Vec<u32>) {
    let (x, y) = data::blobs(80, COLUMNS, CLASSES, 1.5, 2);
    ((0..x.len()).map(|row| x.row_to_vec(row)).collect(), y)
}

#[test]
fn it_conforms() {
    let (x, y) = sample();
    let svm = || StructuralSvm::new(Classes::Sound).c(0.02).tol(1e-7);
    let unsupported = StructuralSvm::new(Classes::MarginOnly).rescaling(Rescaling::Slack);
    Suite::predictor_on(svm(), data::slice(x), y)
        .bad_parameters([svm().c(-1.0), unsupported])
        .run();
}

#[test]
fn every_route_reaches_the_objective_of_the_built_in_problem() {
    let (x, y) = sample();
    for rescaling in RESCALINGS {
        let built_in = MulticlassSvm::default()
            .loss(|a, b| Classes::Sound.loss(a, b))
            .rescaling(rescaling);
        let expected = built_in
            .c(0.05)
            .tol(1e-7)
            .fit(&x, &y)
            .unwrap()
            .report()
            .objective;
        for solver in SOLVERS {
            let svm = StructuralSvm::new(Classes::Sound)
                .rescaling(rescaling)
                .solver(solver)
                .c(0.05)
                .tol(1e-7);
            let model = svm.fit(&x, &y).unwrap();
            assert_close(model.report().objective, expected, 1e-6);
            assert_close(model.dual_objective(), expected, 1e-6);
            let again = svm.tol(2e-7).warm_start(&model).fit(&x, &y).unwrap();
            assert_eq!(again.report().iterations, 1);
        }
    }
}

#[test]
fn a_faulty_problem_gets_an_error() {
    let (mut x, y) = sample();
    assert_fails(
        StructuralSvm::new(Classes::TooNarrow).fit(&x, &y),
        "but the dimension is 3",
    );
    assert_fails(
        StructuralSvm::new(Classes::NegativeLoss).fit(&x, &y),
        "at least 0",
    );
    x[5][1] = f64::NAN;
    assert_fails(
        StructuralSvm::new(Classes::Sound).fit(&x, &y),
        "row 5: feature",
    );
}
