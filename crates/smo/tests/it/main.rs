//! The solver against the optimality conditions, recomputed from Q.

use std::sync::atomic::{AtomicUsize, Ordering};

use rand::RngExt;
use wideberth_estimator::generator;
use wideberth_smo::{
    Context, Error, FnGram, Options, Problem, Selection, Solution, Solver, Stop, solve,
};

#[test]
fn every_simd_level() {
    wideberth_testkit::at_every_simd_level("random");
}

/// A positive definite Q, and a problem with uneven bounds and a start that is not 0.
fn random_programme(
    order: usize,
    fixed_sum: bool,
    seed: u64,
) -> (impl Fn(usize, usize) -> f64 + Send + Sync, Problem) {
    let mut random = generator(seed);
    let mut draw =
        |low: f64, high: f64| Vec::from_iter((0..order).map(|_| random.random_range(low..high)));
    let (u, v, scales) = (draw(0.0, 4.0), draw(0.0, 4.0), draw(-2.0, 2.0));
    let upper: Vec<_> = draw(-0.3, 3.0).iter().map(|bound| bound.max(0.0)).collect();
    let start = draw(-2.0, 1.5)
        .iter()
        .zip(&upper)
        .map(|(share, upper)| share.clamp(0.0, 1.0) * upper)
        .collect();
    let signs = draw(-1.0, 1.0).iter().map(|value| value.signum()).collect();
    let problem = Problem {
        linear: draw(-1.0, 1.0),
        signs,
        upper,
        start,
        fixed_sum,
    };
    (
        move |i: usize, j: usize| {
            scales[i] * scales[j] / (1.0 + (u[i] - u[j]).powi(2) + (v[i] - v[j]).powi(2))
        },
        problem,
    )
}

fn assert_optimal(
    q: impl Fn(usize, usize) -> f64,
    problem: &Problem,
    solution: &Solution,
    tolerance: f64,
) {
    let Problem {
        linear,
        signs,
        upper,
        start,
        fixed_sum,
    } = problem;
    let Solution {
        alpha,
        bias,
        margin,
        report,
        ..
    } = solution;
    let moved = |weight: &dyn Fn(usize) -> f64| {
        (0..alpha.len())
            .map(|i| weight(i) * (alpha[i] - start[i]))
            .sum::<f64>()
            .abs()
    };
    assert!(
        report.converged() && moved(&|i| signs[i]) < 1e-9 && (!fixed_sum || moved(&|_| 1.0) < 1e-9)
    );
    let mut objective = 0.0;
    for i in 0..alpha.len() {
        let product: f64 = (0..alpha.len())
            .filter(|&j| alpha[j] > 0.0)
            .map(|j| q(i, j) * alpha[j])
            .sum();
        let slope = product + linear[i] + bias * signs[i] - margin;
        assert!((0.0..=upper[i]).contains(&alpha[i]));
        assert!(
            alpha[i] == upper[i] || slope >= -2.0 * tolerance,
            "{i} should rise: {slope}"
        );
        assert!(
            alpha[i] == 0.0 || slope <= 2.0 * tolerance,
            "{i} should fall: {slope}"
        );
        assert!((solution.gradient[i] - product - linear[i]).abs() <= tolerance / 2.0);
        objective += alpha[i] * (product / 2.0 + linear[i]);
    }
    assert!((report.objective - objective).abs() <= 1e-6 * objective.abs());
}

#[test]
fn random_programmes_reach_the_optimum_under_every_option() {
    for seed in 0..32_u64 {
        let (q, problem) = random_programme([1, 2, 17, 150][seed as usize % 4], seed & 4 > 0, seed);
        let selection = if seed & 8 > 0 {
            Selection::MaximalViolatingPair
        } else {
            Selection::SecondOrder
        };
        let options = Options {
            tolerance: 1e-6,
            selection,
            shrinking: seed & 16 > 0,
            ..Options::default()
        };
        let solution = solve(
            &FnGram::new(problem.linear.len(), &q),
            &problem,
            &options,
            &Context::new(),
        )
        .unwrap();
        assert_optimal(q, &problem, &solution, 1e-6);
    }
}

#[test]
fn a_large_programme_moves_to_double_precision_when_the_tolerance_needs_it() {
    for (tolerance, fixed_sum, cache_size) in [(1e-3, false, 200.0), (1e-7, true, 4.0)] {
        let (q, problem) = random_programme(2100, fixed_sum, 1);
        let options = Options {
            tolerance,
            cache_size,
            ..Options::default()
        };
        let solution = solve(&FnGram::new(2100, &q), &problem, &options, &Context::new()).unwrap();
        assert_optimal(q, &problem, &solution, tolerance);
    }
}

#[test]
fn sharing_the_cache_with_other_fits_changes_no_bit() {
    let (q, problem) = random_programme(500, false, 2);
    let (q, options) = (
        FnGram::new(500, q),
        Options {
            cache_size: 1.0,
            ..Options::default()
        },
    );
    let alone = solve(&q, &problem, &options, &Context::new());
    assert_eq!(
        alone,
        solve(&q, &problem, &options, &Context::new().for_parts(50))
    );
}

#[test]
fn a_solver_remembers_its_rows_and_computes_mirrored_entries_once() {
    let (q, problem) = random_programme(300, false, 3);
    let calls = AtomicUsize::new(0);
    let kernel = FnGram::new(300, |i, j| {
        calls.fetch_add(1, Ordering::Relaxed);
        q(i, j)
    });
    let mut solver = Solver::new(&kernel, &Vec::from_iter(0..300)).unwrap();
    let first = solver
        .solve(&problem, &Options::default(), &Context::new())
        .unwrap();
    assert!(calls.swap(0, Ordering::Relaxed) < 300 * 300 * 6 / 10);
    assert_eq!(
        solver
            .solve(&problem, &Options::default(), &Context::new())
            .unwrap(),
        first
    );
    assert_eq!(calls.load(Ordering::Relaxed), 0);
    assert_optimal(
        |i, j| problem.signs[i] * problem.signs[j] * q(i, j),
        &problem,
        &first,
        1e-3,
    );
}

#[test]
fn stopping_early_is_reported() {
    let (q, problem) = random_programme(100, false, 4);
    let q = FnGram::new(100, q);
    let report = |options: Options| {
        solve(&q, &problem, &options, &Context::new())
            .unwrap()
            .report
    };
    let limited = report(Options {
        max_iterations: Some(7),
        ..Options::default()
    });
    assert_eq!(
        (limited.stop, limited.iterations),
        (Stop::IterationLimit, 7)
    );
    let exhausted = report(Options {
        tolerance: 0.0,
        ..Options::default()
    });
    assert!(exhausted.stop == Stop::Precision && exhausted.gap < 1e-12);
}

#[test]
fn a_flat_or_concave_programme_ends_at_its_bounds() {
    let problem = Problem {
        linear: vec![-1.0; 2],
        signs: vec![1.0, -1.0],
        upper: vec![2.0, 3.0],
        start: vec![0.0; 2],
        fixed_sum: false,
    };
    for diagonal in [0.0, -1.0] {
        let q = FnGram::new(2, |i, j| if i == j { diagonal } else { 0.0 });
        assert_eq!(
            solve(&q, &problem, &Options::default(), &Context::new())
                .unwrap()
                .alpha,
            [2.0, 2.0]
        );
    }
}

#[test]
fn bad_programmes_are_refused_with_the_cause() {
    let (q, good) = random_programme(40, false, 5);
    let message = |q: &(dyn Fn(usize, usize) -> f64 + Sync), spoil: fn(&mut Problem)| {
        let mut problem = good.clone();
        spoil(&mut problem);
        solve(
            &FnGram::new(40, q),
            &problem,
            &Options::default(),
            &Context::new(),
        )
        .unwrap_err()
        .to_string()
    };
    assert!(message(&q, |problem| problem.signs[3] = 0.5).starts_with("row 3: the sign"));
    assert!(message(&q, |problem| problem.start[4] = 9.0).starts_with("row 4: the start"));
    assert!(
        message(&q, |problem| problem.linear[5] = f64::NAN).starts_with("row 5: the linear term")
    );
    assert!(message(&q, |problem| problem.upper.truncate(2)).contains("2 upper bounds"));
    for value in [f64::NAN, f64::INFINITY] {
        assert!(message(&|_, _| value, |problem| problem.start.fill(0.0)).contains("not finite"));
    }
    let late = Context::new().time_limit(std::time::Duration::ZERO);
    assert_eq!(
        solve(&FnGram::new(40, q), &good, &Options::default(), &late),
        Err(Error::TimeLimit)
    );
}
