//! Structural support vector machines.

mod show;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use clap::Args;
use wideberth::{
    Features, IntoModel, Model, Predictor, SequenceRows, Task, Value,
    estimator::{self, Context, Data, Error, Fit, Samples, SpanLabel, SpanScheme},
    io::{Class, Input},
    pipeline::Scale,
    ssvm::{
        Corpus, Given, Imbalance, MulticlassSvm, Rescaling, SequenceModel, SequenceSvm, Solver,
        Ssvm, Tagging, Template,
    },
};

use crate::{
    algorithm::{Algorithm, Axis, Family, Parameters, Setup},
    data::Dataset,
    estimator::{Estimator, Owned, Rows, Target},
    failure::{Failure, Result},
    printf::general,
    sequences::Source,
    session::Session,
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
    review: |_, _, _, _| (),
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
    /// The relative gap between the primal and dual objectives at which to stop [default: 0.001;
    /// for sequences 0.12, or 0.05 with few attributes]
    #[arg(long)]
    tol: Option<f64>,
    /// The most passes over the data, or cutting planes [default: 10000]
    #[arg(long)]
    max_iter: Option<u64>,
    /// Start the fit on all rows from the weights of this model
    #[arg(long, value_name = "MODEL")]
    warm_start: Option<PathBuf>,
}

choices!(SolverName for Solver {
    BlockCoordinate => Self::BlockCoordinate,
    #[value(alias = "1-slack", alias = "one-slack")]
    CuttingPlane => Self::CuttingPlane,
});

choices!(RescalingName for Rescaling {
    Margin => Self::Margin,
    Slack => Self::Slack,
});

impl Machine {
    fn configure<T>(&self, svm: Ssvm<T>, setup: &Setup<'_>) -> Ssvm<T> {
        given!(svm, self, tol, max_iter)
            .solver(self.solver.into())
            .rescaling(self.rescaling.into())
            .seed(setup.seed)
    }

    /// The estimator of `svm`, with any earlier model that `continued` can make it start from.
    fn estimator<E: Clone>(
        &self,
        svm: E,
        continued: impl FnOnce(E, &Predictor) -> Option<E>,
        erased: impl Fn(E) -> Estimator,
        setup: &Setup<'_>,
    ) -> Result<Estimator> {
        let Some(path) = &self.warm_start else {
            return Ok(erased(svm));
        };
        let earlier = Model::load(path)?.predictor;
        let warm = continued(svm.clone(), &earlier).ok_or_else(|| {
            Failure::Usage(format!(
                "--warm-start needs a model of this algorithm, not of {}",
                earlier.name()
            ))
        })?;
        let both = WarmOnAllRows {
            cold: erased(svm),
            warm: erased(warm),
            rows: setup.data.x.len(),
        };
        Ok(Estimator::of_rows(both))
    }
}

/// Folds start cold, because the earlier model may have seen the rows that they hold out.
#[derive(Clone)]
struct WarmOnAllRows {
    cold: Estimator,
    warm: Estimator,
    rows: usize,
}

impl Fit<Features<'static>, Target> for WarmOnAllRows {
    type Model = Model;

    fn fit_with(&self, data: &Rows<'_>, context: &Context) -> estimator::Result<Model> {
        let is_fold = data.rows() < self.rows;
        if is_fold { &self.cold } else { &self.warm }.fit_with(data, context)
    }
}

#[derive(Args)]
struct MulticlassFlags {
    /// The penalty for each row's slack [default: 1]
    #[arg(long)]
    c: Option<f64>,
    /// A constant that is added to each row as a penalised intercept [default: 1 if the columns are
    /// standardised, and otherwise 0 for none]
    #[arg(long)]
    bias: Option<f64>,
    #[command(flatten)]
    machine: Machine,
}

impl Parameters for MulticlassFlags {
    fn task(&self) -> Option<Task> {
        Some(Task::Classification)
    }

    fn estimator(&self, setup: &Setup<'_>) -> Result<Estimator> {
        // Through the origin of centred columns, no class can lie between two others.
        let usual = f64::from(setup.prepare.scale == Scale::Standard);
        let svm = MulticlassSvm::default().bias(self.bias.unwrap_or(usual));
        let svm = self.machine.configure(given!(svm, self, c), setup);
        let continued = |svm: MulticlassSvm<_, _>, earlier: &Predictor| match earlier {
            Predictor::MulticlassSsvm(model) => Some(svm.warm_start(model)),
            _ => None,
        };
        self.machine
            .estimator(svm, continued, Estimator::classifier_by_name, setup)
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
    /// Allow only well-formed spans, in the BIO, BIOES, BILOU or BMES scheme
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
            let cells = data.x.sequences()?.cells()?;
            let counts_tokens = |&column: &usize| {
                let is_number =
                    |(number, token): (usize, &Vec<String>)| token[column].parse() == Ok(number);
                cells.iter().all(|tokens| (1..).zip(tokens).all(is_number))
            };
            let mut inputs = Vec::from_iter(
                layout
                    .inputs(source.format)
                    .filter(|column| !source.ignored.contains(column)),
            );
            if inputs.len() > 1 && counts_tokens(&inputs[0]) {
                inputs.remove(0);
            }
            let mut inputs = inputs.into_iter();
            let word = (inputs.next()).ok_or_else(|| {
                Failure::usage("--target and --ignore leave no column for the words")
            })?;
            return Ok(Some(Template::standard(word, inputs)));
        };
        let template = read_template(path)?;
        let fault = |column| match column {
            _ if column == layout.target => Some((column, "holds the labels")),
            _ if column >= layout.columns => Some((column, "the data does not have")),
            _ => source
                .ignored
                .contains(&column)
                .then_some((column, "--ignore leaves out")),
        };
        let Some((column, reason)) = template.columns().find_map(fault) else {
            return Ok(Some(template));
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

    fn tagger<F: Owned + Sync>(
        &self,
        features: F,
        corpus: Arc<Corpus>,
        setup: &Setup<'_>,
    ) -> Result<Estimator>
    where
        SequenceModel<F, Class>: IntoModel,
    {
        let svm = SequenceSvm::with_features(features).bio(self.bio);
        let svm = self.machine.configure(given!(svm, self, c), setup);
        let continued = |svm: SequenceSvm<F, Class>, earlier: &Predictor| match earlier {
            Predictor::TemplateTagger(model) => Some(svm.warm_start(model)),
            Predictor::AttributeTagger(model) => Some(svm.warm_start(model)),
            _ => None,
        };
        let erased = |svm| {
            Estimator::tagger(Tagger {
                svm,
                corpus: corpus.clone(),
            })
        };
        self.machine.estimator(svm, continued, erased, setup)
    }
}

/// Fails at the first label that does not make well-formed spans.
fn check_spans(data: &Dataset, source: &Source) -> Result<()> {
    let labels = data.targets.iter().flatten().filter_map(Value::labels);
    let scheme = SpanScheme::of(labels.flatten().map(Class::as_str));
    source.check_steps(data, |previous, next| {
        let problem = match (previous, next) {
            (_, Some(label)) if label != "O" && SpanLabel::parse(label).is_none() => {
                format!("{label:?} is neither O nor like B-NP")
            }
            _ if scheme.allows(previous, next) => return None,
            (Some(previous), Some(next)) => format!("{next:?} cannot follow {previous:?}"),
            (None, next) => format!("{:?} cannot begin a sequence", next?),
            (Some(previous), None) => format!("{previous:?} cannot end a sequence"),
        };
        Some(problem + "; fix the label or drop --bio")
    })
}

/// The `count` best taggings of each sequence.
pub fn n_best(
    model: &Model,
    x: &Features<'_>,
    count: usize,
) -> estimator::Result<Vec<Vec<Tagging<Class>>>> {
    match &model.predictor {
        Predictor::TemplateTagger(tagger) => tagger.n_best(&x.sequences()?.cells()?, count),
        Predictor::AttributeTagger(tagger) => tagger.n_best(&x.sequences()?.attributes()?, count),
        _ => Err(Error::Data("only a tagger ranks whole outputs".into())),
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

    fn is_scaled(&self) -> bool {
        false
    }

    fn index(&self, data: &mut Dataset, session: &Session) -> Result<()> {
        if let Some(source) = &data.source {
            let column = data.origin.target.as_deref().unwrap_or_default();
            session.note(&format!(
                "read as {} data, with the labels in column {column}",
                source.format
            ));
            if self.bio {
                check_spans(data, source)?;
            }
        }
        let template = self.template(data)?;
        let corpus = Self::extract(template.as_ref(), &data.x, &session.context)?;
        match corpus.imbalance() {
            Some(Imbalance::Dominant(attribute)) => session.warn(&format!(
                "the attribute {:?} outweighs all others together, which slows the fit; scale it to about 1",
                attribute.to_string()
            )),
            Some(Imbalance::Tiny(weight)) => session.warn(&format!(
                "the attributes' weights are about {}, so the transitions drown them; scale them to about 1",
                general(weight, 1)
            )),
            None => {}
        }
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
        match template {
            Some(template) => self.tagger(template, corpus, setup),
            None => self.tagger(Given, corpus, setup),
        }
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
