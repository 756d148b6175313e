//! Judging predictions: the scores that reports show and `tune` can optimise.

use serde_json::json;
use wideberth::{
    Task, Value,
    estimator::{Error, Result, score::weighted_mean},
    io::Class,
    metrics::{self, Average, ConfusionMatrix, SpanReport},
};

use crate::{
    data::Dataset,
    estimator::{Rows, Target},
    failure::Failure,
    report::Report,
};

/// The most classes that a report lists one by one.
const LISTED_CLASSES: usize = 30;
/// The most classes whose confusion matrix fits a terminal.
const TABULATED_CLASSES: usize = 12;

pub struct Measure {
    /// Its key in a report.
    pub name: &'static str,
    tasks: &'static [Task],
    pub greater_is_better: bool,
    compute: fn(&Predicted) -> Result<f64>,
}

const LABELS: &[Task] = &[Task::Classification, Task::Novelty, Task::Tagging];
const SPANS: &[Task] = &[Task::Tagging];
const NUMBERS: &[Task] = &[Task::Regression];
const CLUSTERS: &[Task] = &[Task::Clustering];

/// The first measure that suits the data is its usual one.
#[rustfmt::skip]
const MEASURES: &[Measure] = &[
    Measure::gain("span_f1", SPANS, |rows| Ok(rows.spans()?.total().f1())),
    Measure::gain("span_precision", SPANS, |rows| Ok(rows.spans()?.total().precision())),
    Measure::gain("span_recall", SPANS, |rows| Ok(rows.spans()?.total().recall())),
    Measure::gain("accuracy", LABELS, |rows| rows.by_class(metrics::accuracy)),
    Measure::gain("balanced_accuracy", LABELS, |rows| rows.by_class(metrics::balanced_accuracy)),
    Measure::gain("macro_f1", LABELS, |rows| rows.by_class(macro_f1)),
    Measure::gain("r2", NUMBERS, |rows| rows.by_number(metrics::r2)),
    Measure::loss("mse", NUMBERS, |rows| rows.by_number(metrics::mse)),
    Measure::loss("rmse", NUMBERS, |rows| rows.by_number(metrics::rmse)),
    Measure::loss("mae", NUMBERS, |rows| rows.by_number(metrics::mae)),
    Measure::gain("adjusted_rand_index", CLUSTERS, |rows| rows.by_class(metrics::adjusted_rand_index)),
    Measure::gain("normalized_mutual_information", CLUSTERS, |rows| rows.by_class(metrics::normalized_mutual_information)),
];

fn macro_f1(truth: &[Class], predicted: &[Class], weights: Option<&[f64]>) -> Result<f64> {
    metrics::f1(truth, predicted, &Average::Macro, weights)
}

impl Measure {
    const fn gain(
        name: &'static str,
        tasks: &'static [Task],
        compute: fn(&Predicted) -> Result<f64>,
    ) -> Self {
        Self {
            name,
            tasks,
            greater_is_better: true,
            compute,
        }
    }

    const fn loss(
        name: &'static str,
        tasks: &'static [Task],
        compute: fn(&Predicted) -> Result<f64>,
    ) -> Self {
        Self {
            greater_is_better: false,
            ..Self::gain(name, tasks, compute)
        }
    }

    /// The measures of `task` that suit the `targets`, the usual one first.
    fn of<'a>(
        task: Task,
        targets: impl Iterator<Item = &'a Value>,
    ) -> impl Iterator<Item = &'static Self> {
        let has_spans =
            metrics::marks_spans(&Vec::from_iter(targets.filter_map(Value::labels).flatten()));
        (MEASURES.iter()).filter(move |measure| {
            measure.tasks.contains(&task) && (has_spans || measure.tasks != SPANS)
        })
    }
}

/// A measure as it scores one fold of a file.
#[derive(Clone, Copy)]
pub struct FoldMeasure {
    pub measure: &'static Measure,
    /// For R², the standard deviation of all targets. That of a small fold's own says nothing.
    deviation: Option<f64>,
}

impl FoldMeasure {
    /// The measures that suit `data`, the usual one first.
    pub fn all(data: &Dataset) -> impl Iterator<Item = Self> {
        let deviation = || {
            let y = Vec::from_iter(data.targets.iter().flatten().filter_map(Value::number));
            let weights = data.weights.as_deref();
            let mean = weighted_mean(y.len(), weights, |row| y[row] - y[0]) + y.first()?;
            metrics::rmse(&y, &vec![mean; y.len()], weights).ok()
        };
        Measure::of(data.task, data.targets.iter().flatten()).map(move |measure| Self {
            measure,
            deviation: (measure.name == "r2")
                .then(deviation)
                .flatten()
                .filter(|&deviation| deviation > 0.0),
        })
    }

    /// The score of predicting `values` for `rows`.
    pub fn score(self, values: Vec<Value>, rows: &Rows<'_>) -> Result<f64> {
        let predicted = Predicted::new(values, rows.y(), rows.weights());
        match self.deviation {
            Some(deviation) => Ok(1.0 - (predicted.by_number(metrics::rmse)? / deviation).powi(2)),
            None => (self.measure.compute)(&predicted),
        }
    }
}

/// The one of `scores` whose `name` was given to `--score`, or else the first.
pub fn choose<T>(
    mut scores: Vec<T>,
    name: fn(&T) -> &'static str,
    given: Option<&str>,
    task: Task,
) -> Result<T, Failure> {
    let is_wanted = |score| given.is_none_or(|given| given.replace('-', "_") == name(score));
    match scores.iter().position(is_wanted) {
        Some(position) => Ok(scores.swap_remove(position)),
        None => Err(Failure::Usage(format!(
            "--score must be one of those for this {task}: {}",
            Vec::from_iter(scores.iter().map(name)).join(", ")
        ))),
    }
}

/// Predictions beside their targets.
pub struct Predicted {
    /// Those of rows with a target come first.
    pub values: Vec<Value>,
    pub truth: Option<Vec<Value>>,
    pub weights: Option<Vec<f64>>,
}

type Score<T, R = f64> = fn(&[T], &[T], Option<&[f64]>) -> Result<R>;

impl Predicted {
    pub fn new(mut values: Vec<Value>, targets: &[Target], weights: Option<&[f64]>) -> Self {
        let truth = Vec::from_iter(targets.iter().flatten().cloned());
        let labelled = weights.map(|weights| {
            weights
                .iter()
                .zip(targets)
                .filter(|(_, target)| target.is_some())
        });
        if (1..values.len()).contains(&truth.len()) {
            let mut rows = Vec::from_iter(values.into_iter().zip(targets));
            rows.sort_by_key(|(_, target)| target.is_none());
            values = rows.into_iter().map(|(value, _)| value).collect();
        }
        Self {
            values,
            truth: Some(truth).filter(|truth| !truth.is_empty()),
            weights: labelled.map(|rows| rows.map(|(&weight, _)| weight).collect()),
        }
    }

    /// `score` of the truth and the predictions as classes.
    pub fn by_class<R>(&self, score: Score<Class, R>) -> Result<R> {
        self.by(score, |value| {
            let spelled = || Class::from(value.to_string());
            value.class().cloned().unwrap_or_else(spelled)
        })
    }

    /// `score` of the truth and the predictions as numbers.
    pub fn by_number<R>(&self, score: Score<f64, R>) -> Result<R> {
        self.by(score, |value| value.number().unwrap_or(f64::NAN))
    }

    fn truth(&self) -> Result<&Vec<Value>> {
        (self.truth.as_ref()).ok_or_else(|| Error::Data("there are no targets to score by".into()))
    }

    fn spans(&self) -> Result<SpanReport> {
        let [truth, predicted] = [self.truth()?, &self.values]
            .map(|values| Vec::from_iter(values.iter().filter_map(Value::labels)));
        SpanReport::new(&truth, &predicted, None)
    }

    fn by<T, R>(&self, score: Score<T, R>, convert: fn(&Value) -> T) -> Result<R> {
        let truth = self.truth()?;
        let [truth, predicted] = [truth, &self.values[..truth.len()]].map(|values| {
            let mut converted = Vec::with_capacity(values.len());
            for value in values {
                match value.labels() {
                    Some(_) => converted.extend(value.tokens().map(|token| convert(&token))),
                    None => converted.push(convert(value)),
                }
            }
            converted
        });
        score(&truth, &predicted, self.weights.as_deref())
    }

    /// Adds every score that suits `task` and can be computed.
    pub fn describe(&self, task: Task, report: &mut Report) {
        if task == Task::Novelty {
            let outliers = self
                .values
                .iter()
                .filter(|&value| *value == Value::Inlier(false));
            report.add("outliers", outliers.count());
        }
        let measures = Vec::from_iter(Measure::of(task, self.truth.iter().flatten()));
        for measure in &measures {
            match (measure.compute)(self) {
                Ok(score) => report.add(measure.name, score),
                Err(error) if self.truth.is_some() => {
                    report.line(measure.name, format_args!("none: {error}"))
                }
                Err(_) => {}
            }
        }
        if measures.iter().any(|measure| measure.tasks == SPANS) {
            self.spans()
                .into_iter()
                .for_each(|spans| report.paragraph(spans));
        }
        if LABELS.contains(&task)
            && let Ok(classes) = self.by_class(metrics::Report::new)
            && classes.tallies().len() <= LISTED_CLASSES
            && let Ok(matrix) = self.by_class(ConfusionMatrix::new)
        {
            let labels = Vec::from_iter(matrix.labels().iter().map(Class::as_str));
            let counts = Vec::from_iter(matrix.rows());
            report.data("confusion", json!({"labels": labels, "counts": counts}));
            report.paragraph(classes);
            if labels.len() <= TABULATED_CLASSES {
                report.paragraph(&matrix);
            }
        }
    }
}
