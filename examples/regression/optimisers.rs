//! The nine update rules and L-BFGS, on Rosenbrock's valley.

use wideberth::optim::*;

fn valley(point: &[f64], gradient: &mut [f64]) -> f64 {
    let (a, b) = (1.0 - point[0], point[1] - point[0] * point[0]);
    gradient.copy_from_slice(&[-2.0 * a - 400.0 * point[0] * b, 200.0 * b]);
    a * a + 100.0 * b * b
}

fn show(name: &str, Minimum { x, report, .. }: Minimum) {
    let (steps, value) = (report.iterations, report.objective);
    println!(
        "{name:9} {steps:6} steps to ({:.4}, {:.4}), where f = {value:.1e}",
        x[0], x[1]
    );
}

fn main() -> Result<()> {
    let start = [-1.2, 1.0];
    check_gradient(&valley, &start)?;
    for optimizer in Optimizer::all() {
        let rate = match optimizer {
            // These three step by the gradient itself, which is steep on the valley's walls.
            Optimizer::Sgd(_) | Optimizer::Momentum(_) | Optimizer::Nesterov(_) => 0.0005,
            Optimizer::AdaGrad(_) => 1.0,
            Optimizer::Adadelta(_) => 0.02,
            _ => optimizer.default_rate(),
        };
        let descent = GradientDescent::new(optimizer)
            .learning_rate(rate)
            .max_iter(100_000)
            .tol(1e-4);
        show(optimizer.name(), descent.minimize(&valley, &start)?);
    }
    show("L-BFGS", Lbfgs::new().minimize(&valley, &start)?);
    Ok(())
}
