//! Solves a programme that is no SVM: the smallest circle around some points.
//!
//! Its centre is Σ αᵢxᵢ, where α minimises ½ αᵀQα − ½ Σ αᵢ‖xᵢ‖² subject to Σαᵢ = 1 and
//! 0 ≤ αᵢ ≤ 1, with Qᵢⱼ = xᵢ·xⱼ. The least value is −½ radius².

use wideberth::smo::{Context, FnGram, Options, Problem, Result, solve};

fn main() -> Result<()> {
    let x = [[0.0, 0.0], [6.0, 0.0], [6.0, 8.0], [3.0, 1.0], [2.0, 5.0]];
    let dot = |i: usize, j: usize| x[i][0] * x[j][0] + x[i][1] * x[j][1];
    let problem = Problem {
        linear: (0..x.len()).map(|i| -dot(i, i) / 2.0).collect(),
        signs: vec![1.0; x.len()],
        upper: vec![1.0; x.len()],
        start: vec![1.0 / x.len() as f64; x.len()],
        fixed_sum: false,
    };
    let options = Options {
        tolerance: 1e-9,
        ..Options::default()
    };
    let solution = solve(
        &FnGram::new(x.len(), dot),
        &problem,
        &options,
        &Context::new(),
    )?;

    let centre = [0, 1].map(|axis| {
        solution
            .alpha
            .iter()
            .zip(&x)
            .map(|(alpha, x)| alpha * x[axis])
            .sum::<f64>()
    });
    println!(
        "centre {centre:.3?}, radius {:.3}",
        (-2.0 * solution.report.objective).sqrt()
    );
    Ok(())
}
