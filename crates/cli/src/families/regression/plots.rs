//! The plots of a regression: the loss curve, the lasso path, the fitted curve, or the residuals.

use wideberth::{Model, Predictor, Value, regression::*};

use crate::{
    data::Dataset,
    describe::feature_namer,
    failure::Result,
    plot::{
        self,
        chart::{Chart, GREY, Mark, Point, Scale, colour, tint},
        drawn_rows,
    },
};

/// The number of points along a fitted curve.
const STEPS: usize = 300;
/// The most lines of a path that get a colour and a name, and that are drawn at all.
const LINES: (usize, usize) = (9, 200);

pub fn plot(model: &Model, data: Option<&Dataset>) -> Result<Option<String>> {
    use Predictor::{Bayesian, Linear, Loess, Logistic, Mars, Ols, Stepwise};
    let chart = match (&model.predictor, data.filter(|data| data.has_targets())) {
        (Linear(linear), _) if !linear.history().is_empty() => loss_curve(linear.history()),
        (Logistic(logistic), _) if !logistic.history().is_empty() => loss_curve(logistic.history()),
        (Linear(linear), Some(data)) if linear.l1_ratio() > 0.0 => path(model, linear, data)?,
        (Linear(linear), None) if !linear.validation().is_empty() => {
            let points = linear
                .validation()
                .iter()
                .map(|point| (point.alpha.log10(), point.mse));
            line(
                "Cross-validated error",
                ["log₁₀ alpha", "mean squared error"],
                points.collect(),
            )
        }
        (Ols(_) | Stepwise(_) | Linear(_) | Bayesian(_) | Mars(_) | Loess(_), Some(data)) => {
            match data.x.matrix().ok().filter(|x| x.features() == 1) {
                Some(x) => curve(model, x, data)?,
                None => residuals(model, data)?,
            }
        }
        (_, None) if data.is_none() => return coefficients(&model.predictor),
        _ => return Ok(None),
    };
    chart.to_svg().map(Some)
}

fn coefficients(predictor: &Predictor) -> Result<Option<String>> {
    let values = |ols: &OlsModel| {
        ols.summary()
            .estimates
            .iter()
            .map(|term| term.value)
            .collect()
    };
    let values: Vec<f64> = match predictor {
        Predictor::Ols(ols) => values(ols),
        Predictor::Stepwise(stepwise) => values(stepwise.ols()),
        Predictor::Linear(linear) => linear.plane().coefficients().concat(),
        Predictor::Bayesian(bayesian) => bayesian.coefficients().into(),
        Predictor::Logistic(logistic) => logistic.coefficients().concat(),
        Predictor::Mars(mars) => mars.terms().iter().map(|term| term.coefficient).collect(),
        _ => return Ok(None),
    };
    plot::histogram("Coefficients", "coefficient", &values).map(Some)
}

/// An empty chart with room for `points`.
fn frame(title: &str, [x, y]: [&str; 2], points: &[Point]) -> Chart {
    let x = Scale::around(x, points.iter().map(|point| point.0));
    Chart::new(
        title,
        x,
        Scale::around(y, points.iter().map(|point| point.1)),
        Vec::new(),
    )
}

fn line(title: &str, axes: [&str; 2], points: Vec<Point>) -> Chart {
    let mut chart = frame(title, axes, &points);
    chart.marks.push(Mark::Line(points, colour(0)));
    chart
}

fn loss_curve(history: &[f64]) -> Chart {
    let points = drawn_rows(history.len())
        .into_iter()
        .map(|epoch| (epoch as f64, history[epoch]));
    line("Loss curve", ["epoch", "loss"], points.collect())
}

fn numbers<'a>(values: impl IntoIterator<Item = &'a Value>) -> Vec<f64> {
    values.into_iter().filter_map(Value::number).collect()
}

fn dots(points: &[Point]) -> impl Iterator<Item = Mark> {
    points.iter().map(|&point| Mark::Dot(point, colour(0)))
}

fn residuals(model: &Model, data: &Dataset) -> Result<Chart> {
    let (rows, y) = (
        drawn_rows(data.x.len()),
        numbers(data.targets.iter().flatten()),
    );
    let fits = numbers(&model.predict(&data.x.select(&rows))?);
    let points = Vec::from_iter(rows.iter().zip(fits).map(|(&row, fit)| (fit, y[row] - fit)));
    let mut chart = frame("Residuals", ["predicted", "actual − predicted"], &points);
    chart.marks.extend(dots(&points));
    chart.marks.push(Mark::Line(
        vec![(chart.x.range.start, 0.0), (chart.x.range.end, 0.0)],
        GREY,
    ));
    Ok(chart)
}

/// The fit of one feature, over the rows and its band.
fn curve(model: &Model, x: &Matrix, data: &Dataset) -> Result<Chart> {
    let (column, y) = (x.columns() - 1, numbers(data.targets.iter().flatten()));
    let rows = drawn_rows(x.len())
        .into_iter()
        .map(|row| (x.get(row, column), y[row]));
    let points = Vec::from_iter(rows.filter(|point| point.0.is_finite()));
    let (low, high) = points
        .iter()
        .fold((f64::MAX, f64::MIN), |(low, high), point| {
            (point.0.min(low), point.0.max(high))
        });
    let along =
        Vec::from_iter((0..=STEPS).map(|step| low + (high - low) * step as f64 / STEPS as f64));
    let grid = Matrix::from(Csr::from_entries(
        x.columns(),
        along.iter().map(|&at| [(column, at)]),
    )?);
    let fit = Vec::from_iter(along.iter().copied().zip(numbers(&model.predict(&grid)?)));

    let prepared = model.prepare(&grid)?;
    let (grid, confidence) = (
        prepared.matrix()?,
        "Fitted curve with its 95% confidence band",
    );
    let (title, band) = match &model.predictor {
        Predictor::Ols(ols) => (confidence, ols.confidence_intervals(grid, 0.95).ok()),
        Predictor::Stepwise(stepwise) => (
            confidence,
            stepwise.ols().confidence_intervals(grid, 0.95).ok(),
        ),
        Predictor::Loess(loess) => (confidence, loess.confidence_intervals(grid, 0.95).ok()),
        Predictor::Bayesian(bayesian) => (
            "Fitted curve with its 95% predictive band",
            bayesian.prediction_intervals(grid, 0.95).ok(),
        ),
        _ => ("", None),
    };
    let title = if band.is_some() {
        title
    } else {
        "Fitted curve"
    };
    let strips = along.windows(2).zip(band.into_iter().flatten());
    let strips =
        Vec::from_iter(strips.map(|(ends, band)| [(ends[0], band.lower), (ends[1], band.upper)]));
    let axes = [
        &feature_namer(model)(column),
        model.origin.target.as_deref().unwrap_or("target"),
    ];
    let mut chart = frame(
        title,
        axes,
        &[&points, &fit, strips.as_flattened()].concat(),
    );
    chart.marks.extend(
        strips
            .into_iter()
            .map(|corners| Mark::Block(corners, tint(colour(3), 0.25))),
    );
    chart
        .marks
        .extend(dots(&points).chain([Mark::Line(fit, colour(3))]));
    Ok(chart)
}

/// Each coefficient against α on the rows of `data`, with the model's own α marked.
fn path(model: &Model, linear: &LinearModel, data: &Dataset) -> Result<Chart> {
    let (x, y) = (
        model.prepare(&data.x)?,
        numbers(data.targets.iter().flatten()),
    );
    let rows = Data::new(x.matrix()?, &y)?.with_weights(data.weights.as_deref())?;
    let path = ElasticNet::new()
        .l1_ratio(linear.l1_ratio())
        .fit_intercept(linear.plane().intercepts() != [0.0])
        .tol(1e-4)
        .path(&rows, &Context::new())?;
    let slots = path[0].plane().columns();
    let of_slot = |slot| {
        path.iter()
            .map(move |step| (step.alpha().log10(), step.plane().coefficients()[0][slot]))
    };
    // The columns that enter first are the ones to name.
    let entry = |slot| Some((of_slot(slot).position(|point| point.1 != 0.0)?, slot));
    let mut entered = Vec::from_iter((0..slots.len()).filter_map(entry));
    entered.sort_unstable();
    entered.truncate(LINES.1);

    let lines = Vec::from_iter(
        entered
            .iter()
            .map(|&(_, slot)| Vec::from_iter(of_slot(slot))),
    );
    let chosen = linear.alpha().log10();
    let mut chart = frame(
        "Lasso path",
        ["log₁₀ alpha", "coefficient, after any scaling"],
        &[lines.concat(), vec![(chosen, 0.0)]].concat(),
    );
    let colour_of = |position| {
        if position < LINES.0 {
            colour(position)
        } else {
            tint(GREY, 0.5)
        }
    };
    chart.marks.extend(
        lines
            .into_iter()
            .enumerate()
            .rev()
            .map(|(position, line)| Mark::Line(line, colour_of(position))),
    );
    if chosen.is_finite() {
        chart.marks.push(Mark::Line(
            vec![(chosen, chart.y.range.start), (chosen, chart.y.range.end)],
            GREY,
        ));
    }
    let name = feature_namer(model);
    let named = entered.iter().take(LINES.0).enumerate();
    chart.legend = named
        .map(|(position, &(_, slot))| (name(slots.column(slot)), colour(position)))
        .collect();
    chart.legend.push(("the model's alpha".into(), GREY));
    Ok(chart)
}
