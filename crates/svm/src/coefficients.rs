//! The dual coefficients and biases of a model's decision functions.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use wideberth_estimator::{Error, Result};

/// The β and b of each decision function f(x) = Σ βᵢK(xᵢ, x) + b.
///
/// The support vectors come in groups. A regressor or novelty detector has one group, one list of
/// coefficients and one function. A classifier of k classes has a group for each class, k − 1 lists,
/// and a function for each pair (0, 1), (0, 2), …, (k − 2, k − 1), which is positive for the later
/// class. In the pair i < j, group i uses list j − 1 and group j uses list i.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Saved")]
pub struct Coefficients {
    counts: Vec<usize>,
    lists: Vec<Vec<f64>>,
    biases: Vec<f64>,
    /// The first support vector of each group, and their total number.
    #[serde(skip)]
    starts: Vec<usize>,
    #[serde(skip)]
    pairs: Vec<(usize, usize)>,
    #[serde(skip)]
    sizes: Vec<f64>,
}

#[derive(Deserialize)]
struct Saved {
    counts: Vec<usize>,
    lists: Vec<Vec<f64>>,
    biases: Vec<f64>,
}

impl TryFrom<Saved> for Coefficients {
    type Error = Error;

    fn try_from(
        Saved {
            counts,
            lists,
            biases,
        }: Saved,
    ) -> Result<Self> {
        Self::new(counts, lists, biases)
    }
}

/// The pairs of `classes` classes, in the order of their decision functions.
pub(crate) fn pairs(classes: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..classes).flat_map(move |i| (i + 1..classes).map(move |j| (i, j)))
}

/// The list that holds the coefficients of `group` in its pair with `other`.
pub(crate) fn list_of(group: usize, other: usize) -> usize {
    other - usize::from(other > group)
}

impl Coefficients {
    /// Takes the size of each group, the lists of coefficients, and each function's bias.
    pub fn new(counts: Vec<usize>, lists: Vec<Vec<f64>>, biases: Vec<f64>) -> Result<Self> {
        let mut starts = vec![0_usize];
        counts
            .iter()
            .for_each(|&count| starts.push(starts[starts.len() - 1].saturating_add(count)));
        let (groups, vectors) = (counts.len(), starts[counts.len()]);
        let is_single = groups == 1 && lists.len() == 1 && biases.len() == 1;
        let is_paired = lists.len() + 1 == groups
            && biases.len() == groups * (groups - 1) / 2
            && (groups > 1 || vectors == 0);
        if !(is_single || is_paired) || lists.iter().any(|list| list.len() != vectors) {
            return Err(Error::Data(
                "the numbers of support vectors, coefficients and biases do not fit together"
                    .into(),
            ));
        }
        let pairs = if is_single {
            vec![(0, 0)]
        } else {
            pairs(groups).collect()
        };
        let mut coefficients = Self {
            counts,
            lists,
            biases,
            starts,
            pairs,
            sizes: Vec::new(),
        };
        // Errors add up like a random walk, which does not stray eight deviations.
        let size = |function| {
            let weights = || coefficients.terms(function).map(|(_, weight)| weight.abs());
            let (sum, squares) = (
                weights().sum::<f64>(),
                weights().map(|weight| weight * weight).sum::<f64>(),
            );
            if squares.is_normal() {
                sum.min(8.0 * squares.sqrt())
            } else {
                sum
            }
        };
        coefficients.sizes = (0..coefficients.functions()).map(size).collect();
        if !coefficients
            .sizes
            .iter()
            .chain(&coefficients.biases)
            .all(|value| value.is_finite())
        {
            return Err(Error::Data("a coefficient or bias is not finite".into()));
        }
        Ok(coefficients)
    }

    /// The number of support vectors in each group.
    pub fn counts(&self) -> &[usize] {
        &self.counts
    }

    /// The lists of coefficients, each with one for every support vector.
    pub fn lists(&self) -> &[Vec<f64>] {
        &self.lists
    }

    /// The bias of each decision function.
    pub fn biases(&self) -> &[f64] {
        &self.biases
    }

    /// The support vectors of one decision function, by position, with their non-zero coefficients.
    ///
    /// # Panics
    /// If there is no such function.
    pub fn terms(&self, function: usize) -> impl Iterator<Item = (usize, f64)> {
        let (i, j) = self.pairs[function];
        let side = |group, other| {
            self.group(group).zip(
                self.lists[list_of(group, other)][self.group(group)]
                    .iter()
                    .copied(),
            )
        };
        side(i, j)
            .chain(side(j, i).take(if i == j { 0 } else { usize::MAX }))
            .filter(|&(_, weight)| weight != 0.0)
    }

    /// Fails unless there is one group and one function.
    pub(crate) fn check_single(&self) -> Result<()> {
        if self.pairs == [(0, 0)] {
            Ok(())
        } else {
            Err(Error::Data(
                "the model must have one list of coefficients".into(),
            ))
        }
    }

    pub(crate) fn biases_mut(&mut self) -> &mut [f64] {
        &mut self.biases
    }

    pub(crate) fn vectors(&self) -> usize {
        self.starts[self.counts.len()]
    }

    pub(crate) fn functions(&self) -> usize {
        self.biases.len()
    }

    /// For each decision function, the factor by which errors in kernel values reach it.
    pub(crate) fn sizes(&self) -> &[f64] {
        &self.sizes
    }

    pub(crate) fn group(&self, group: usize) -> Range<usize> {
        self.starts[group]..self.starts[group + 1]
    }

    /// The decision function in which `group` uses `list`.
    pub(crate) fn function_of(&self, group: usize, list: usize) -> usize {
        let other = list + usize::from(list >= group);
        self.pairs
            .binary_search(&(group.min(other), group.max(other)))
            .unwrap_or(0)
    }
}
