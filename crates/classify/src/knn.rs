//! k nearest neighbours: the vote or the mean of the training samples nearest to a query.
//!
//! Samples that tie for the last places share those places equally, so no result depends on the
//! order of the rows. A sample of weight 2 takes two places; one of weight ½ takes one, with half a
//! voice.

use std::marker::PhantomData;

use serde::{Deserialize, Serialize};
use wideberth_estimator::{
    ClassCount, ClassFunction, Classifier, Context, Data, Encoded, Error, Fit, IntoSamples, Label,
    Predict, R2, Result, Samples, Score, Scores, parameter,
};
use wideberth_neighbors::{
    ClosureIndex, Dissimilarity, Distance, Index, MatrixIndex, Neighbor, Search, Sink,
};

/// The voice of a neighbour.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Weighting {
    /// The same for all.
    #[default]
    Uniform,
    /// One over its distance. If some are at distance 0, only they count.
    Distance,
}

/// The parameters of a [`KNeighborsClassifier`] or a [`KNeighborsRegressor`] with the metric `D`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct KNeighbors<T, D = Distance> {
    k: usize,
    weighting: Weighting,
    metric: D,
    task: PhantomData<T>,
}

/// The task of a [`KNeighborsClassifier`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Vote;

/// The task of a [`KNeighborsRegressor`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Mean;

/// Classification by the neighbours' votes, whose shares are the probabilities.
///
/// ```
/// use wideberth_classify::{Fit, KNeighborsClassifier, Predict};
///
/// let (x, y) = ([[0.0], [1.0], [5.0], [7.0]], ["low", "low", "high", "high"]);
/// let model = KNeighborsClassifier::new(3).fit(&x, &y)?;
/// assert_eq!(model.predict_one(&[6.0])?, "high");
/// # Ok::<(), wideberth_classify::Error>(())
/// ```
pub type KNeighborsClassifier<D = Distance> = KNeighbors<Vote, D>;

/// Regression by the neighbours' mean.
///
/// ```
/// use wideberth_classify::{Fit, KNeighborsRegressor, Predict};
///
/// let (x, y) = ([[0.0], [1.0], [2.0], [3.0]], [1.0, 3.0, 5.0, 7.0]);
/// assert_eq!(KNeighborsRegressor::new(2).fit(&x, &y)?.predict_one(&[0.4])?, 2.0);
/// # Ok::<(), wideberth_classify::Error>(())
/// ```
pub type KNeighborsRegressor<D = Distance> = KNeighbors<Mean, D>;

/// A fitted [`KNeighborsClassifier`].
pub type KNeighborsClassifierModel<L, I = MatrixIndex> = Classifier<L, Neighborhoods<u32, I>>;

/// A fitted [`KNeighborsRegressor`].
pub type KNeighborsRegressorModel<I = MatrixIndex> = Neighborhoods<f64, I>;

impl<T> KNeighbors<T> {
    /// The `k` nearest by Euclidean distance, or all samples if there are fewer.
    pub fn new(k: usize) -> Self {
        Self {
            k,
            weighting: Weighting::Uniform,
            metric: Distance::Euclidean,
            task: PhantomData,
        }
    }
}

impl<T> Default for KNeighbors<T> {
    /// Five neighbours.
    fn default() -> Self {
        Self::new(5)
    }
}

impl<T, D> KNeighbors<T, D> {
    /// Sets the neighbours' voices. Default: uniform.
    pub fn weights(self, weighting: Weighting) -> Self {
        Self { weighting, ..self }
    }

    /// Sets the metric: a [`Distance`] for a matrix, or any `Fn(&X, &X) -> f64` for a slice of `X`.
    pub fn metric<New>(self, metric: New) -> KNeighbors<T, New> {
        KNeighbors {
            k: self.k,
            weighting: self.weighting,
            metric,
            task: PhantomData,
        }
    }

    fn keep<S: Samples, Y: Clone, Z>(
        &self,
        data: &Data<'_, S, Y>,
        targets: Vec<Z>,
        context: &Context,
    ) -> Result<Neighborhoods<Z, D::Index>>
    where
        D: Dissimilarity<S>,
    {
        parameter::count("k", self.k)?;
        context.check()?;
        Ok(Neighborhoods {
            k: self.k,
            weighting: self.weighting,
            index: self.metric.index(data.x())?,
            targets,
            weights: data.weights().map(<[_]>::to_vec),
        })
    }
}

impl<S: Samples, L: Label, D: Dissimilarity<S>> Fit<S, L> for KNeighborsClassifier<D> {
    type Model = KNeighborsClassifierModel<L, D::Index>;

    fn fit_with(&self, data: &Data<'_, S, L>, context: &Context) -> Result<Self::Model> {
        let data = data.present()?;
        let Encoded { classes, codes } = Encoded::new(data.y());
        Classifier::new(classes, self.keep(&data, codes, context)?)
    }
}

impl<S: Samples, D: Dissimilarity<S>> Fit<S, f64> for KNeighborsRegressor<D> {
    type Model = KNeighborsRegressorModel<D::Index>;

    fn fit_with(&self, data: &Data<'_, S, f64>, context: &Context) -> Result<Self::Model> {
        Error::check_finite(data.y(), "target")?;
        let data = data.present()?;
        self.keep(&data, data.y().to_vec(), context)
    }
}

/// The training samples in an index `I`, each with a target `T`.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(try_from = "Saved<T, I>")]
#[serde(bound(
    deserialize = "T: Deserialize<'de> + Copy + Into<f64>, I: Deserialize<'de> + Index"
))]
pub struct Neighborhoods<T, I> {
    k: usize,
    weighting: Weighting,
    index: I,
    targets: Vec<T>,
    weights: Option<Vec<f64>>,
}

#[derive(Deserialize)]
struct Saved<T, I> {
    k: usize,
    weighting: Weighting,
    index: I,
    targets: Vec<T>,
    weights: Option<Vec<f64>>,
}

impl<T: Copy + Into<f64>, I: Index> TryFrom<Saved<T, I>> for Neighborhoods<T, I> {
    type Error = Error;

    fn try_from(
        Saved {
            k,
            weighting,
            index,
            targets,
            weights,
        }: Saved<T, I>,
    ) -> Result<Self> {
        let are_sound = |weights: &Vec<f64>| {
            weights.len() == index.len()
                && weights.iter().all(|&weight| weight > 0.0)
                && weights.iter().sum::<f64>().is_finite()
        };
        let sound = k > 0
            && !index.is_empty()
            && targets.len() == index.len()
            && targets.iter().all(|&target| target.into().is_finite())
            && weights.as_ref().is_none_or(are_sound);
        Error::check_saved(sound, "a target and a weight for each of its samples")?;
        Ok(Self {
            k,
            weighting,
            index,
            targets,
            weights,
        })
    }
}

/// The `k` nearest finds and all that are as near as the last of those, nearest first.
struct Ranks {
    k: usize,
    finds: Vec<Neighbor>,
}

impl Sink for Ranks {
    fn reach(&self) -> Neighbor {
        Neighbor::at(
            self.finds
                .get(self.k - 1)
                .map_or(f64::INFINITY, |last| last.distance),
        )
    }

    fn count(&self) -> Option<usize> {
        Some(self.k)
    }

    fn take(&mut self, neighbor: Neighbor) {
        let mut at = self.finds.len();
        self.finds.push(neighbor);
        while at > 0 && neighbor.distance < self.finds[at - 1].distance {
            self.finds[at] = self.finds[at - 1];
            at -= 1;
        }
        self.finds[at] = neighbor;
        let reach = self.reach().distance;
        while self.finds.pop_if(|find| find.distance > reach).is_some() {}
    }
}

impl<T, X, F> Neighborhoods<T, ClosureIndex<X, F>> {
    /// Gives a loaded model its closure back.
    pub fn with_metric<G: Fn(&X, &X) -> f64>(
        self,
        metric: G,
    ) -> Neighborhoods<T, ClosureIndex<X, G>> {
        Neighborhoods {
            k: self.k,
            weighting: self.weighting,
            index: self.index.with_distance(metric),
            targets: self.targets,
            weights: self.weights,
        }
    }
}

impl<T: Copy + Sync, I> Neighborhoods<T, I> {
    /// The number of neighbours.
    pub fn k(&self) -> usize {
        self.k
    }

    /// The neighbours' voices.
    pub fn weighting(&self) -> Weighting {
        self.weighting
    }

    /// The training samples, which can be searched.
    pub fn index(&self) -> &I {
        &self.index
    }

    /// For each query, the `summary` of its neighbours' targets and their voices, which sum to 1.
    fn poll<S: Samples, R: Send + Clone>(
        &self,
        x: &S,
        summary: impl Fn(Vec<(T, f64)>) -> R + Sync,
    ) -> Result<Vec<R>>
    where
        I: Search<S>,
    {
        let (pairs, k) = (self.index.pairs(x)?, self.k.min(self.index.len()));
        // Where a few columns take few values, queries repeat, and each has many tied neighbours.
        let originals = (x.len() > 1)
            .then(|| pairs.tree().and_then(|_| pairs.originals()))
            .flatten();
        let is_first = |&row: &usize| originals.as_ref().is_none_or(|all| all[row] == row);
        let rows = Vec::from_iter((0..x.len()).filter(is_first));
        let start = |_| Ranks {
            k,
            finds: Vec::with_capacity(k + 1),
        };
        let finish = |_, ranks: Ranks| summary(self.voices(ranks.finds));
        let found = pairs.search(&rows, None, &Context::new(), start, finish)?;
        Ok(match originals.filter(|_| rows.len() < x.len()) {
            Some(all) => Vec::from_iter(
                all.iter()
                    .map(|first| found[rows.partition_point(|row| row < first)].clone()),
            ),
            None => found,
        })
    }

    fn voices(&self, mut finds: Vec<Neighbor>) -> Vec<(T, f64)> {
        let weight = |find: &Neighbor| {
            self.weights
                .as_ref()
                .map_or(1.0, |weights| weights[find.row])
        };
        let nearest = finds.first().map_or(0.0, |find| find.distance);
        let (mut voices, mut free, mut total) =
            (Vec::with_capacity(finds.len()), self.k as f64, 0.0);
        for tied in finds.chunk_by_mut(|a, b| a.distance == b.distance) {
            // A fixed order of summing gives the same bits however the search went.
            tied.sort_unstable_by_key(|find| find.row);
            let places: f64 = tied.iter().map(|find| weight(find).max(1.0)).sum();
            let mut share = (free / places).clamp(0.0, 1.0);
            if self.weighting == Weighting::Distance && tied[0].distance > 0.0 {
                share *= nearest / tied[0].distance;
            }
            for find in tied {
                voices.push((self.targets[find.row], share * weight(find)));
                total += share * weight(find);
            }
            free -= places;
        }
        voices.iter_mut().for_each(|(_, voice)| *voice /= total);
        voices
    }
}

/// The sum of the voices of each class that has any, in the order of the classes.
fn tally(mut voices: Vec<(u32, f64)>) -> Vec<(u32, f64)> {
    voices.sort_by_key(|&(class, _)| class);
    voices.dedup_by(|later, first| {
        first.1 += if later.0 == first.0 { later.1 } else { 0.0 };
        later.0 == first.0
    });
    voices
}

impl<I> ClassCount for Neighborhoods<u32, I> {
    fn class_count(&self) -> usize {
        self.targets
            .iter()
            .max()
            .map_or(0, |&last| last as usize + 1)
    }
}

impl<S: Samples, I: Search<S>> ClassFunction<S> for Neighborhoods<u32, I> {
    fn scores(&self, x: &S) -> Result<Scores> {
        let count = self.class_count();
        let mut scores = vec![0.0; x.len() * count];
        for (scores, votes) in scores.chunks_exact_mut(count).zip(self.poll(x, tally)?) {
            votes
                .into_iter()
                .for_each(|(class, share)| scores[class as usize] = share.min(1.0));
        }
        Ok(Scores::new(x.len(), count, scores)?)
    }

    fn link(&self, scores: Scores) -> Result<Scores> {
        Ok(scores)
    }

    fn best(&self, x: &S) -> Result<Vec<usize>> {
        let greater =
            |best: (u32, f64), next: (u32, f64)| if next.1 > best.1 { next } else { best };
        self.poll(x, |voices| {
            tally(voices).into_iter().fold((0, 0.0), greater).0 as usize
        })
    }
}

impl<S: Samples, I: Search<S>> Predict<S> for KNeighborsRegressorModel<I> {
    type Output = f64;

    fn predict(&self, x: impl IntoSamples<S>) -> Result<Vec<f64>> {
        self.poll(&x.into_samples()?, |voices| {
            let (low, high) = voices
                .iter()
                .fold((f64::MAX, f64::MIN), |(low, high), &(y, _)| {
                    (low.min(y), high.max(y))
                });
            // Clamping makes the mean of equal targets exact.
            voices
                .iter()
                .map(|(y, voice)| y * voice)
                .sum::<f64>()
                .min(high)
                .max(low)
        })
    }
}

impl<I> Score for KNeighborsRegressorModel<I> {
    type Scorer = R2;
}
