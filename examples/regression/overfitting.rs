//! Too low a degree underfits and too high a degree overfits, unless a ridge penalty tames it.

use wideberth::prelude::*;

fn main() -> wideberth::Result<()> {
    let points = |count: u32| {
        Vec::from_iter((0..count).map(|k| [2.0 * f64::from(k) / f64::from(count - 1) - 1.0]))
    };
    let truth = |&[x]: &[f64; 1]| (3.0 * x).sin();
    let (x, fresh) = (points(20), points(500));
    let noise = (0..).map(|k: u32| 0.3 * f64::from(k * k).sin());
    let y = Vec::from_iter(x.iter().map(truth).zip(noise).map(|(y, noise)| y + noise));
    let expected = Vec::from_iter(fresh.iter().map(truth));

    println!("degree  training MSE  true error  with ridge");
    for degree in [1, 3, 5, 9, 15, 18] {
        let plain = Ols::new().degree(degree).fit(&x, &y)?;
        let ridge = PolynomialFeatures::new(degree)
            .then(Ridge::cross_validated())
            .fit(&x, &y)?;
        let plain_error = mse(&expected, &plain.predict(&fresh)?, None)?;
        let ridge_error = mse(&expected, &ridge.predict(&fresh)?, None)?;
        println!(
            "{degree:6}  {:12.4}  {plain_error:10.4}  {ridge_error:10.4}",
            plain.mse()
        );
    }
    Ok(())
}
