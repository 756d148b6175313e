//! The vector exponentials against the standard library's, in units in the last place.

use wideberth_vectors::simd::{Simd, splat};
use wideberth_vectors::{Float, exp, vectorized};

fn both<T: Float>(x: T) -> [f64; 2] {
    #[inline(always)]
    fn first_lanes<T: Float, S: Simd>(simd: S, x: T) -> [f64; 2] {
        let x = splat(simd, x);
        [
            exp::exp2::<T, S>(simd, x)[0].to_f64(),
            exp::tanh::<T, S>(simd, x)[0].to_f64(),
        ]
    }
    vectorized!(simd => first_lanes(simd, x))
}

fn log2<T: Float>(x: T) -> f64 {
    vectorized!(simd => exp::log2::<T, _>(simd, splat(simd, x))[0].to_f64())
}

fn ulps<T: Float>(found: f64, exact: f64) -> f64 {
    (found - exact).abs() / (T::EPSILON * exact.abs().log2().floor().exp2())
}

fn check<T: Float>(lowest: f64) {
    for step in 0..50_000 {
        let share = (f64::from(step) + 0.3) / 50_000.0;
        let x = T::from_f64(lowest * (1.0 - 2.0 * share));
        assert!(ulps::<T>(both(x)[0], x.to_f64().exp2()) <= 2.0, "exp2({x})");
        let x = T::from_f64(x.to_f64().exp2());
        assert!(ulps::<T>(log2(x), x.to_f64().log2()) <= 4.0, "log2({x})");
        let x = T::from_f64((40.0 * share - 35.0).exp2() * if step % 2 == 0 { 1.0 } else { -1.0 });
        assert!(ulps::<T>(both(x)[1], x.to_f64().tanh()) <= 5.0, "tanh({x})");
    }
    assert_eq!(both(T::ZERO), [1.0, 0.0]);
    assert_eq!(log2(T::from_f64(1.0)), 0.0);
    for far in [lowest - 2.0, -1e30, f64::NEG_INFINITY] {
        assert_eq!(both(T::from_f64(far)), [0.0, -1.0]);
    }
}

#[test]
fn single_precision_is_within_a_few_ulps() {
    check::<f32>(-103.0);
}

#[test]
fn double_precision_is_within_a_few_ulps() {
    check::<f64>(-970.0);
}
