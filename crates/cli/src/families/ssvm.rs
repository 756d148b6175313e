//! Structural support vector machines.

mod show;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use clap::{Args, ValueEnum};
use wideberth::{
    Features, Model, Predictor, SequenceRows, Task,
    estimator::{self, Context, Data, Fit, Samples},
    io::{Class, Input},
    ssvm::{
        Corpus, Given, MulticlassSvm, Rescaling, SequenceModel, SequenceSvm, Solver, Ssvm,
        Template, bio_allows,
    },
};

use crate::{
    algorithm::{Algorithm, Axis, Family, Parameters, Setup},
    data::Dataset,
    estimator::Estimator,
    failure::{Failure, Result},
    printf::general,
};

pub const FAMILY: Family = Family {
    algorithms: &[
        Algorithm::new::<MulticlassFlags>(
            "multiclass-ssvm",
            "Linear multi-class SVM after Crammer and Singer",
        ),
        Algorithm::new::<SequenceFlags>(
            "sequence",
            "A tagger: a label for each token of a sequence",
        ),
    ],
    describe: show::describe,
    plot: show::plot,
};

#[derive(Args)]
struct Machine {
    /// The algorithm
    #[arg(long, default_value = "block-coordinate")]
    solver: SolverName,
    /// How the loss of a wrong output enters its constraint
    #[arg(long, default_value = "margin")]
    rescaling: RescalingName,
    /// The relative gap between the primal and dual objectives at which to stop [default: 0.002;
    /// for sequences 0.12]
    #[arg(long)]
    tol: Option<f64>,
    /// The most passes over the data, or cutting planes [default: 10000]
    #[arg(long)]
    max_iter: Option<u64>,
    /// Start from the weights of this model
    #[arg(long, value_name = "MODEL")]
    warm_start: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum SolverName {
    BlockCoordinate,
    #[value(alias = "1-slack", alias = "one-slack")]
    CuttingPlane,
}

#[derive(Clone, Copy, ValueEnum)]
enum RescalingName {
    Margin,
    Slack,
}

impl Machine {
    fn configure<T>(&self, svm: Ssvm<T>, c: Option<f64>, setup: &Setup<'_>) -> Ssvm<T> {
        let svm = c.into_iter().fold(svm, Ssvm::c);
        let svm = self.tol.into_iter().fold(svm, Ssvm::tol);
        let svm = self.max_iter.into_iter().fold(svm, Ssvm::max_iter);
        let solver = match self.solver {
            SolverName::BlockCoordinate => Solver::BlockCoordinate,
            SolverName::CuttingPlane => Solver::CuttingPlane,
        };
        let rescaling = match self.rescaling {
            RescalingName::Margin => Rescaling::Margin,
            RescalingName::Slack => Rescaling::Slack,
        };
        svm.solver(solver).rescaling(rescaling).seed(setup.seed)
    }

    fn earlier(&self) -> Result<Option<Predictor>> {
        let model = self.warm_start.as_deref().map(Model::load).transpose()?;
        Ok(model.map(|model| model.predictor))
    }
}

fn other_kind(earlier: &Predictor) -> Failure {
    Failure::Usage(format!(
        "--warm-start needs a model of this algorithm, not of {}",
        earlier.name()
    ))
}

#[derive(Args)]
struct MulticlassFlags {
    /// The penalty for each row's slack [default: 1]
    #[arg(long)]
    c: Option<f64>,
    #[command(flatten)]
    machine: Machine,
}

impl Parameters for MulticlassFlags {
    fn task(&self) -> Option<Task> {
        Some(Task::Classification)
    }

    fn estimator(&self, setup: &Setup<'_>) -> Result<Estimator> {
        let svm = self
            .machine
            .configure(MulticlassSvm::default(), self.c, setup);
        Ok(Estimator::classifier(match &self.machine.earlier()? {
            None => svm,
            Some(Predictor::MulticlassSsvm(model)) => svm.warm_start(model),
            Some(other) => return Err(other_kind(other)),
        }))
    }

    fn grid(&self, _: &Setup<'_>) -> Result<Vec<Axis>> {
        Ok(vec![Axis::new("c", [0.01, 0.1, 1.0, 10.0])])
    }
}

#[derive(Args)]
struct SequenceFlags {
    /// The penalty for each sequence's slack [default: 0.6 / √(attributes per token)]
    #[arg(long)]
    c: Option<f64>,
    /// A CRF++ template for CoNLL or CoNLL-U columns [default: windows, affixes and word shape]
    #[arg(long, value_name = "FILE")]
    template: Option<PathBuf>,
    /// Never let I-X follow anything but B-X or I-X
    #[arg(long)]
    bio: bool,
    #[command(flatten)]
    machine: Machine,
}

impl SequenceFlags {
    /// The template for `data`, unless that consists of attributes already.
    fn template(&self, data: &Dataset) -> Result<Option<Template>> {
        let (Some(layout), Some(source)) = (data.origin.columns, &data.source) else {
            let problem =
                "--template is for CoNLL or CoNLL-U columns, but this data holds attributes";
            return self
                .template
                .as_ref()
                .map_or(Ok(None), |_| Err(Failure::usage(problem)));
        };
        let Some(path) = &self.template else {
            let mut inputs = layout.inputs(source.format);
            let word = inputs
                .next()
                .ok_or_else(|| Failure::usage("--target names the column of the words"))?;
            return Ok(Some(Template::standard(word, inputs)));
        };
        let template = read_template(path)?;
        let is_unusable = |&column: &usize| column == layout.target || column >= layout.columns;
        let Some(column) = template.columns().find(is_unusable) else {
            return Ok(Some(template));
        };
        let reason = if column == layout.target {
            "holds the labels"
        } else {
            "the data does not have"
        };
        Err(Failure::Other(format!(
            "{}: a macro reads column {column} (counted from 0), which {reason}",
            path.display()
        )))
    }

    fn extract(
        template: Option<&Template>,
        x: &Features<'_>,
        context: &Context,
    ) -> Result<Arc<Corpus>> {
        let x = x.sequences()?;
        Ok(Arc::new(match template {
            Some(template) => Corpus::extract(template, &x.cells()?, context)?,
            None => Corpus::extract(&Given, &x.attributes()?, context)?,
        }))
    }

    fn tagger<F>(&self, features: F, corpus: Arc<Corpus>, setup: &Setup<'_>) -> Result<Tagger<F>> {
        let svm = SequenceSvm::with_features(features).bio(self.bio);
        let svm = self.machine.configure(svm, self.c, setup);
        let svm = match &self.machine.earlier()? {
            None => svm,
            Some(Predictor::TemplateTagger(model)) => svm.warm_start(model),
            Some(Predictor::AttributeTagger(model)) => svm.warm_start(model),
            Some(other) => return Err(other_kind(other)),
        };
        Ok(Tagger { svm, corpus })
    }
}

fn read_template(path: &Path) -> Result<Template> {
    let text = Input::open(path)?.into_text()?;
    text.parse()
        .map_err(|error| Failure::Other(format!("{}, {error}", path.display())))
}

impl Parameters for SequenceFlags {
    fn task(&self) -> Option<Task> {
        Some(Task::Tagging)
    }

    fn index(&self, data: &mut Dataset, context: &Context) -> Result<()> {
        if let Some(source) = data.source.as_ref().filter(|_| self.bio) {
            source.check_labels(data, |previous, label| {
                let problem = || {
                    format!(
                        "{:?} does not continue a span of its kind; fix the label or drop --bio",
                        label.as_str()
                    )
                };
                (!bio_allows(previous, label)).then(problem)
            })?;
        }
        let template = self.template(data)?;
        let corpus = Self::extract(template.as_ref(), &data.x, context)?;
        if let Some(source) = &mut data.source {
            source.extracted = Some((corpus, template));
        }
        Ok(())
    }

    fn estimator(&self, setup: &Setup<'_>) -> Result<Estimator> {
        let template = self.template(setup.data)?;
        let corpus = match setup.data.extracted() {
            Some((corpus, used)) if *used == template => corpus.clone(),
            _ => Self::extract(template.as_ref(), &setup.data.x, &Context::new())?,
        };
        Ok(match template {
            Some(template) => Estimator::tagger(self.tagger(template, corpus, setup)?),
            None => Estimator::tagger(self.tagger(Given, corpus, setup)?),
        })
    }

    fn grid(&self, setup: &Setup<'_>) -> Result<Vec<Axis>> {
        let usual = setup
            .data
            .extracted()
            .map_or(1.0, |(corpus, _)| corpus.usual_c());
        Ok(vec![Axis::new(
            "c",
            [0.5, 1.0, 2.0, 4.0].map(|factor| general(factor * usual, 2)),
        )])
    }
}

/// A tagger with the attributes of the whole file, which all its folds share.
#[derive(Clone)]
struct Tagger<F> {
    svm: SequenceSvm<F, Class>,
    corpus: Arc<Corpus>,
}

impl<F: Clone + Send + Sync> Fit<SequenceRows, Vec<Class>> for Tagger<F> {
    type Model = SequenceModel<F, Class>;

    fn fit_with(
        &self,
        data: &Data<'_, SequenceRows, Vec<Class>>,
        context: &Context,
    ) -> estimator::Result<Self::Model> {
        let rows = self.corpus.select(&data.x().sources());
        self.svm.fit_extracted(&data.with_samples(rows)?, context)
    }
}
