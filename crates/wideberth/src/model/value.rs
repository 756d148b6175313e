//! What models predict.

use std::fmt;

use wideberth_io::{Class, Shortest};

/// What a model is for, which settles the variant of [`Value`] that it predicts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Task {
    /// Predicting a [`Value::Class`].
    Classification,
    /// Predicting a [`Value::Number`].
    Regression,
    /// Predicting a [`Value::Inlier`].
    Novelty,
    /// Predicting a [`Value::Cluster`].
    Clustering,
    /// Predicting [`Value::Labels`].
    Tagging,
}

impl fmt::Display for Task {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Classification => "classification",
            Self::Regression => "regression",
            Self::Novelty => "novelty detection",
            Self::Clustering => "clustering",
            Self::Tagging => "sequence labelling",
        })
    }
}

/// The prediction, or the true target, of one sample.
#[derive(Debug, Clone, PartialEq, PartialOrd)]
pub enum Value {
    /// A class.
    Class(Class),
    /// A number, which prints at full precision.
    Number(f64),
    /// Whether the sample is like the training samples. It prints as 1 or -1.
    Inlier(bool),
    /// The position of a cluster, or `None` for noise, which prints as -1.
    Cluster(Option<usize>),
    /// A label for each token of a sequence. They print with spaces between.
    Labels(Vec<Class>),
}

impl Value {
    /// The class, if it is one.
    #[inline]
    pub fn class(&self) -> Option<&Class> {
        match self {
            Self::Class(class) => Some(class),
            _ => None,
        }
    }

    /// The labels, if it is those of a sequence.
    pub fn labels(&self) -> Option<&[Class]> {
        match self {
            Self::Labels(labels) => Some(labels),
            _ => None,
        }
    }

    /// A class for each token of a sequence, or else the value itself.
    pub fn tokens(&self) -> impl Iterator<Item = Self> {
        let tokens = self
            .labels()
            .into_iter()
            .flatten()
            .cloned()
            .map(Self::Class);
        tokens.chain(self.labels().is_none().then(|| self.clone()))
    }

    /// The number that it prints as, if it prints as one.
    #[inline]
    pub fn number(&self) -> Option<f64> {
        match *self {
            Self::Class(ref class) => class.number(),
            Self::Number(number) => Some(number),
            Self::Inlier(is_inlier) => Some(if is_inlier { 1.0 } else { -1.0 }),
            Self::Cluster(cluster) => Some(cluster.map_or(-1.0, |cluster| cluster as f64)),
            Self::Labels(_) => None,
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Class(class) => class.fmt(formatter),
            Self::Labels(labels) => Vec::from_iter(labels.iter().map(Class::as_str))
                .join(" ")
                .fmt(formatter),
            _ => Shortest(self.number().unwrap_or(f64::NAN)).fmt(formatter),
        }
    }
}
