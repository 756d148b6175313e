//! Decision trees.

mod wording;

use clap::Args;
use serde_json::json;
use wideberth::{
    Model, Predictor, Task,
    tree::{Criterion, DecisionTree, Explain, Rules, SquaredError, Tree},
};

use crate::{
    algorithm::{Algorithm, Axis, Family, Parameters, Setup, TaskFlag},
    data::Dataset,
    describe::feature_namer,
    estimator::Estimator,
    failure::{Failure, Result},
    plot,
    printf::brief,
    report::Report,
};
use wording::OwnUnits;

pub const FAMILY: Family = Family {
    algorithms: &[Algorithm::new::<TreeFlags>(
        "tree",
        "A decision tree, for classes or numbers",
    )],
    describe,
    review: |_, _, _, _| (),
    plot,
};

/// The most nodes that are printed or drawn. A larger tree is shown to the depth that fits.
const SHOWN_NODES: usize = 127;
/// The most importances that people are shown.
const LISTED: usize = 15;

#[derive(Args)]
struct TreeFlags {
    /// The impurity [default: gini for classes, squared-error for numbers]
    #[arg(long)]
    criterion: Option<Impurity>,
    /// The most splits on the way to a leaf
    #[arg(long, value_name = "N")]
    max_depth: Option<usize>,
    /// The most leaves; the best splits are made first
    #[arg(long, value_name = "N")]
    max_leaf_nodes: Option<usize>,
    /// The fewest rows of a leaf
    #[arg(long, value_name = "N", default_value_t = 1)]
    min_samples_leaf: usize,
    /// The fewest rows of a node that is split
    #[arg(long, value_name = "N", default_value_t = 2)]
    min_samples_split: usize,
    /// A leaf's least share of the total weight
    #[arg(long, value_name = "SHARE", default_value_t = 0.0)]
    min_weight_fraction_leaf: f64,
    /// The least by which a split must lower the tree's impurity
    #[arg(long, value_name = "AMOUNT", default_value_t = 0.0)]
    min_impurity_decrease: f64,
    /// Prune to the subtree with the least impurity plus this much for each leaf
    #[arg(long, value_name = "PRICE", default_value_t = 0.0)]
    ccp_alpha: f64,
    #[command(flatten)]
    task: TaskFlag,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Impurity {
    Gini,
    Entropy,
    #[value(alias = "squared_error")]
    SquaredError,
}

impl TreeFlags {
    fn build<C: Default>(&self) -> DecisionTree<C> {
        DecisionTree::new()
            .max_depth(self.max_depth.unwrap_or(usize::MAX))
            .max_leaf_nodes(self.max_leaf_nodes.unwrap_or(usize::MAX))
            .min_samples_leaf(self.min_samples_leaf)
            .min_samples_split(self.min_samples_split)
            .min_weight_fraction_leaf(self.min_weight_fraction_leaf)
            .min_impurity_decrease(self.min_impurity_decrease)
            .ccp_alpha(self.ccp_alpha)
    }
}

impl Parameters for TreeFlags {
    fn task(&self) -> Option<Task> {
        self.task
            .get()
            .or(self.criterion.map(|criterion| match criterion {
                Impurity::SquaredError => Task::Regression,
                _ => Task::Classification,
            }))
    }

    fn is_scaled(&self) -> bool {
        false
    }

    fn estimator(&self, setup: &Setup<'_>) -> Result<Estimator> {
        let classifier =
            |criterion| Estimator::classifier(self.build::<Criterion>().criterion(criterion));
        match (setup.data.task, self.criterion) {
            (Task::Regression, None | Some(Impurity::SquaredError)) => {
                Ok(Estimator::regressor(self.build::<SquaredError>()))
            }
            (Task::Classification, None | Some(Impurity::Gini)) => Ok(classifier(Criterion::Gini)),
            (Task::Classification, Some(Impurity::Entropy)) => Ok(classifier(Criterion::Entropy)),
            (task, _) => Err(Failure::Usage(format!(
                "this --criterion does not suit {task}"
            ))),
        }
    }

    fn grid(&self, _: &Setup<'_>) -> Result<Vec<Axis>> {
        Ok(vec![
            Axis::new("max-depth", [2, 4, 6, 10, 100]),
            Axis::new("min-samples-leaf", [1, 5, 20]),
        ])
    }
}

/// The model's rules down to `depth`, if it is a tree.
fn rules(model: &Model, depth: usize) -> Option<Rules> {
    match &model.predictor {
        Predictor::TreeClassifier(tree) => {
            Some(tree.rules_to_depth(&OwnUnits::new(model, tree), depth))
        }
        Predictor::TreeRegressor(tree) => {
            Some(tree.rules_to_depth(&OwnUnits::new(model, tree), depth))
        }
        _ => None,
    }
}

/// The rules to the greatest depth at which they have at most `nodes` nodes.
fn top_rules(model: &Model, nodes: usize) -> Option<Rules> {
    let mut shown = rules(model, 0)?;
    for depth in 1.. {
        match rules(model, depth)? {
            deeper if (shown.0.len() + 1..=nodes).contains(&deeper.0.len()) => shown = deeper,
            _ => break,
        }
    }
    Some(shown)
}

fn describe(model: &Model, report: &mut Report) {
    match &model.predictor {
        Predictor::TreeClassifier(tree) => describe_tree(model, tree, report),
        Predictor::TreeRegressor(tree) => describe_tree(model, tree, report),
        _ => {}
    }
}

fn describe_tree<V>(model: &Model, tree: &Tree<V>, report: &mut Report) {
    report.add("leaves", tree.leaves());
    report.add("depth", tree.depth());
    let (name, importances) = (feature_namer(model), tree.importances());
    let named = importances
        .iter()
        .map(|&(column, share)| (name(column), share));
    let entries = named
        .clone()
        .map(|(name, share)| json!({"feature": name, "importance": share}));
    report.data("importances", Vec::from_iter(entries));
    if !importances.is_empty() {
        let rows = named
            .take(LISTED)
            .map(|(name, share)| vec![name, brief(share)]);
        report.table(&["feature", "importance"], rows.collect());
    }
    if let Some((all, top)) = rules(model, usize::MAX).zip(top_rules(model, SHOWN_NODES)) {
        report.data("rules", all.to_string());
        report.paragraph(&top);
        if top != all {
            report.text("… --json has all rules");
        }
    }
}

fn plot(model: &Model, _: Option<&Dataset>) -> Result<Option<String>> {
    top_rules(model, SHOWN_NODES)
        .map(|rules| plot::tree(&rules))
        .transpose()
}
