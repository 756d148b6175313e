//! Judging predictions: the scores that reports show and `tune` can optimise.

use serde_json::json;
use wideberth::{
    Task, Value,
    estimator::{Error, Result},
    io::Class,
    metrics::{self, Average, ConfusionMatrix, SpanReport},
};

use crate::{estimator::Target, failure::Failure, report::Report};

/// The most classes that a report lists one by one.
const LISTED_CLASSES: usize = 30;
/// The most classes whose confusion matrix fits a terminal.
const TABULATED_CLASSES: usize = 12;

pub struct Measure {
    /// Its key in a report.
    pub name: &'static str,
    tasks: &'static [Task],
    pub greater_is_better: bool,
    pub compute: fn(&Predicted) -> Result<f64>,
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

    /// The failure for a `--score` that is none of the `known` ones.
    pub fn unknown(task: Task, known: impl Iterator<Item = &'static str>) -> Failure {
        let known = Vec::from_iter(known).join(", ");
        Failure::Usage(format!(
            "--score must be one of those for this {task}: {known}"
        ))
    }

    /// The measures of `task` that suit the `targets`, the usual one first.
    pub fn of<'a>(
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

/// Predictions beside their targets.
pub struct Predicted {
    pub values: Vec<Value>,
    pub truth: Option<Vec<Value>>,
    pub weights: Option<Vec<f64>>,
}

type Score<T, R = f64> = fn(&[T], &[T], Option<&[f64]>) -> Result<R>;

impl Predicted {
    pub fn new(values: Vec<Value>, targets: &[Target], weights: Option<&[f64]>) -> Self {
        Self {
            values,
            truth: targets.iter().cloned().collect(),
            weights: weights.map(Vec::from),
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
        let [truth, predicted] = [truth, &self.values].map(|values| {
            Vec::from_iter(
                values
                    .iter()
                    .flat_map(Value::tokens)
                    .map(|value| convert(&value)),
            )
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
            report.add(measure.name, (measure.compute)(self).ok());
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
