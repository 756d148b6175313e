//! What limits a tree, whatever it predicts.

use wideberth_estimator::{Context, Error, Result, Samples, Slots, parameter};
use wideberth_vectors::MatrixView;

use crate::{Tree, criterion::Targets, grow::Grower, runs::MAX_ROWS};

/// The parameters of a tree with the criterion `C`: a
/// [`DecisionTreeClassifier`](crate::DecisionTreeClassifier) or a
/// [`DecisionTreeRegressor`](crate::DecisionTreeRegressor). By default it grows until every leaf is
/// pure or its rows are equal.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct DecisionTree<C> {
    pub(crate) criterion: C,
    limits: Limits,
    ccp_alpha: f64,
}

/// When growth stops.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Limits {
    pub max_depth: usize,
    pub max_leaf_nodes: usize,
    pub min_samples_split: usize,
    pub min_samples_leaf: usize,
    pub min_weight_fraction_leaf: f64,
    pub min_impurity_decrease: f64,
}

impl<C: Default> Default for DecisionTree<C> {
    fn default() -> Self {
        Self::new()
    }
}

impl<C: Default> DecisionTree<C> {
    /// A tree without limits.
    pub fn new() -> Self {
        let limits = Limits {
            max_depth: usize::MAX,
            max_leaf_nodes: usize::MAX,
            min_samples_split: 2,
            min_samples_leaf: 1,
            min_weight_fraction_leaf: 0.0,
            min_impurity_decrease: 0.0,
        };
        Self {
            criterion: C::default(),
            limits,
            ccp_alpha: 0.0,
        }
    }
}

impl<C> DecisionTree<C> {
    /// Sets the most splits on the way to a leaf.
    pub fn max_depth(mut self, depth: usize) -> Self {
        self.limits.max_depth = depth;
        self
    }

    /// Sets the most leaves. The splits that lower the impurity most are then made first.
    pub fn max_leaf_nodes(mut self, leaves: usize) -> Self {
        self.limits.max_leaf_nodes = leaves;
        self
    }

    /// Sets the fewest rows, whatever their weights, of a node that is split. Default: 2.
    pub fn min_samples_split(mut self, rows: usize) -> Self {
        self.limits.min_samples_split = rows;
        self
    }

    /// Sets the fewest rows, whatever their weights, of a leaf. Default: 1.
    pub fn min_samples_leaf(mut self, rows: usize) -> Self {
        self.limits.min_samples_leaf = rows;
        self
    }

    /// Sets a leaf's least share of the total weight. Default: 0.
    pub fn min_weight_fraction_leaf(mut self, share: f64) -> Self {
        self.limits.min_weight_fraction_leaf = share;
        self
    }

    /// Sets the least by which a split must lower the impurity of the whole tree. Default: 0.
    pub fn min_impurity_decrease(mut self, decrease: f64) -> Self {
        self.limits.min_impurity_decrease = decrease;
        self
    }

    /// Sets the price of a leaf, at which the grown tree is [pruned](Tree::pruned). Default: 0.
    pub fn ccp_alpha(mut self, alpha: f64) -> Self {
        self.ccp_alpha = alpha;
        self
    }

    fn validate(&self) -> Result<()> {
        let limits = &self.limits;
        parameter::count("max_depth", limits.max_depth)?;
        parameter::count("min_samples_leaf", limits.min_samples_leaf)?;
        for (name, count) in [
            ("max_leaf_nodes", limits.max_leaf_nodes),
            ("min_samples_split", limits.min_samples_split),
        ] {
            parameter::require(name, count, count >= 2, "at least 2")?;
        }
        let share = limits.min_weight_fraction_leaf;
        let is_valid = (0.0..=0.5).contains(&share);
        parameter::require("min_weight_fraction_leaf", share, is_valid, "from 0 to 0.5")?;
        parameter::non_negative("min_impurity_decrease", limits.min_impurity_decrease)?;
        parameter::non_negative("ccp_alpha", self.ccp_alpha)
    }

    /// Grows and prunes a tree on rows that all have weight.
    pub(crate) fn grow<T: Targets>(
        &self,
        x: &MatrixView<'_>,
        targets: &T,
        context: &Context,
    ) -> Result<Tree<T::Value>> {
        self.validate()?;
        if x.len() > MAX_ROWS {
            return Err(Error::Data(format!("a tree takes at most {MAX_ROWS} rows")));
        }
        let slots = Slots::of(x);
        let nodes = Grower::grow(&slots.view(x)?, &slots, targets, &self.limits, context)?;
        let tree = Tree::in_order(x.columns(), targets.outputs(), nodes);
        Ok(tree.pruned(self.ccp_alpha))
    }
}
