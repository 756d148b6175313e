//! A tree in words.

use std::fmt::{self, Display};

use crate::{Split, Tree, TreeClassifierModel, TreeRegressorModel};

/// How the tests on columns are worded. A list of column names is one.
pub trait Wording {
    /// The conditions of the left and the right branch of a split.
    fn conditions(&self, column: usize, threshold: f64) -> [String; 2];
}

impl<N: AsRef<str>> Wording for [N] {
    /// A column without a name is called `x[column]`.
    fn conditions(&self, column: usize, threshold: f64) -> [String; 2] {
        match self.get(column) {
            Some(name) => comparisons(name.as_ref(), threshold),
            None => comparisons(&format!("x[{column}]"), threshold),
        }
    }
}

impl<N: AsRef<str>, const LEN: usize> Wording for [N; LEN] {
    fn conditions(&self, column: usize, threshold: f64) -> [String; 2] {
        self[..].conditions(column, threshold)
    }
}

/// `name <= threshold` and `name > threshold`, with every digit of the threshold.
pub fn comparisons(name: &str, threshold: f64) -> [String; 2] {
    let threshold = rounded(threshold, 17);
    ["<=", ">"].map(|sign| format!("{name} {sign} {threshold}"))
}

/// `value` to at most `digits` significant digits.
fn rounded(value: f64, digits: usize) -> String {
    let value = format!("{value:.*e}", digits - 1).parse().unwrap_or(value);
    match value.abs() {
        0.0 | 1e-5..1e15 => format!("{value}"),
        _ => format!("{value:e}"),
    }
}

/// One node of [`Rules`].
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Line {
    /// The number of splits above the node.
    pub depth: usize,
    /// The condition that leads to it; empty for the root.
    pub condition: String,
    /// What it predicts.
    pub prediction: String,
    /// What that rests on, such as `75% of 8 rows`.
    pub support: String,
    /// The position of the predicted class, if there are classes.
    pub class: Option<usize>,
    /// Whether the lines of its children follow.
    pub is_open: bool,
    /// The number of leaves below it that are not shown.
    pub hidden_leaves: usize,
}

/// The nodes of a tree in words, each before its subtrees. It prints as indented rules.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Rules(pub Vec<Line>);

impl Display for Rules {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Deeper lines state their depth, as indenting them would take quadratic space.
        const DEEPEST_INDENT: usize = 40;
        for line in self.0.iter().filter(|line| line.depth > 0 || !line.is_open) {
            let indent = line.depth.saturating_sub(1);
            formatter.write_str(&"|  ".repeat(indent.min(DEEPEST_INDENT)))?;
            if indent > DEEPEST_INDENT {
                write!(formatter, "[depth {}] ", line.depth)?;
            }
            formatter.write_str(if line.depth == 0 {
                "always"
            } else {
                &line.condition
            })?;
            if !line.is_open {
                write!(formatter, ": {} ({})", line.prediction, line.support)?;
            }
            if line.hidden_leaves > 0 {
                write!(
                    formatter,
                    ", split further into {} leaves",
                    line.hidden_leaves
                )?;
            }
            writeln!(formatter)?;
        }
        Ok(())
    }
}

/// A fitted tree that can be put in words.
pub trait Explain {
    /// The rules down to `max_depth` splits.
    fn rules_to_depth(&self, wording: &(impl Wording + ?Sized), max_depth: usize) -> Rules;

    /// All rules.
    fn rules(&self, wording: &(impl Wording + ?Sized)) -> Rules {
        self.rules_to_depth(wording, usize::MAX)
    }
}

impl<L: Display> Explain for TreeClassifierModel<L> {
    fn rules_to_depth(&self, wording: &(impl Wording + ?Sized), max_depth: usize) -> Rules {
        self.describe(wording, max_depth, |shares, line| {
            let (class, share) = shares.majority();
            line.class = Some(class);
            line.prediction = self.classes()[class].to_string();
            // Only a pure node may claim 100%.
            let percent = if share < 1.0 {
                (100.0 * share).min(99.0)
            } else {
                100.0
            };
            line.support = format!("{percent:.0}% of {}", line.support);
        })
    }
}

impl Explain for TreeRegressorModel {
    fn rules_to_depth(&self, wording: &(impl Wording + ?Sized), max_depth: usize) -> Rules {
        // An offset in the targets takes up digits before those in which leaves differ.
        let root = &self.nodes()[0];
        let offset_digits = (root.value.abs() / root.impurity.sqrt()).log10() as usize;
        self.describe(wording, max_depth, |&mean, line| {
            line.prediction = rounded(mean, 6 + offset_digits.min(11));
        })
    }
}

impl<V> Tree<V> {
    fn describe(
        &self,
        wording: &(impl Wording + ?Sized),
        max_depth: usize,
        predict: impl Fn(&V, &mut Line),
    ) -> Rules {
        let mut lines = Vec::new();
        // Each node to come: the positions of its subtree, its depth and its condition.
        let mut awaited = vec![(0..self.nodes().len(), 0, String::new())];
        while let Some((subtree, depth, condition)) = awaited.pop() {
            let node = &self.nodes()[subtree.start];
            let open = node.split.filter(|_| depth < max_depth);
            let is_cut_short = open != node.split;
            let mut line = Line {
                depth,
                condition,
                prediction: String::new(),
                support: format!("{} row{}", node.rows, if node.rows == 1 { "" } else { "s" }),
                class: None,
                is_open: open.is_some(),
                hidden_leaves: usize::from(is_cut_short) * subtree.len().div_ceil(2),
            };
            predict(&node.value, &mut line);
            lines.push(line);
            if let Some(Split {
                column,
                threshold,
                left,
                right,
            }) = open
            {
                let [low, high] = wording.conditions(column, threshold);
                awaited.push((right..subtree.end, depth + 1, high));
                awaited.push((left..right, depth + 1, low));
            }
        }
        Rules(lines)
    }
}
