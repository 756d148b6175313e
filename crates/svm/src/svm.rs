//! The parameters that all machines share, and fitting many settings with one kernel cache.

use wideberth_estimator::{Context, Data, Fit, Fold, Result, Samples, Trial};
use wideberth_smo::{Gram, Options, Selection};

use crate::dual::Fitted;
use crate::kernel::Bound;
use crate::{Coefficients, Head, Kernel, Rbf, SvmModel, coefficients, search};

/// The parameters of a machine with the kernel `K` for the task `T`. See [`Svc`](crate::Svc),
/// [`NuSvc`](crate::NuSvc), [`Svr`](crate::Svr), [`NuSvr`](crate::NuSvr) and
/// [`OneClass`](crate::OneClass).
#[derive(Debug, Clone, PartialEq)]
pub struct Svm<K, T> {
    pub(crate) kernel: K,
    pub(crate) task: T,
    pub(crate) options: Options,
    probabilities: bool,
    seed: u64,
}

/// Marks the formulation that is controlled by a penalty C.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Penalty;

/// Marks the formulation that is controlled by a share ν.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Nu;

impl<K, T: Default> Svm<K, T> {
    /// A machine with this kernel and default parameters.
    pub fn new(kernel: K) -> Self {
        Self {
            kernel,
            task: T::default(),
            options: Options::default(),
            probabilities: false,
            seed: 0,
        }
    }
}

impl<T: Default> Default for Svm<Rbf, T> {
    fn default() -> Self {
        Self::new(Rbf::default())
    }
}

impl<K, T> Svm<K, T> {
    /// Sets the largest violation of the optimality conditions that is accepted. Default: 0.001.
    pub fn tol(mut self, tol: f64) -> Self {
        self.options.tolerance = tol;
        self
    }

    /// Sets the most steps for each decision function. See [`Options::max_iterations`].
    pub fn max_iter(mut self, steps: u64) -> Self {
        self.options.max_iterations = Some(steps);
        self
    }

    /// Sets the memory for kernel values, in MiB, which all threads share. Default: 200.
    pub fn cache_size(mut self, cache_size: f64) -> Self {
        self.options.cache_size = cache_size;
        self
    }

    /// Sets whether settled variables are set aside until the final check. Default: true.
    pub fn shrinking(mut self, shrinking: bool) -> Self {
        self.options.shrinking = shrinking;
        self
    }

    /// Sets how the two variables of a step are chosen. Default: second order.
    pub fn selection(mut self, selection: Selection) -> Self {
        self.options.selection = selection;
        self
    }

    /// Sets all of the solver's options.
    pub fn options(self, options: Options) -> Self {
        Self { options, ..self }
    }

    /// Sets whether probabilities are calibrated, which takes five more fits. A classifier then
    /// predicts its most probable class; a regressor estimates the scale of its errors. Default: false.
    pub fn probabilities(self, probabilities: bool) -> Self {
        Self {
            probabilities,
            ..self
        }
    }

    /// Sets the seed of the folds that calibrate probabilities. Default: 0.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    fn setting(&self) -> Setting<'_, T> {
        Setting {
            task: &self.task,
            options: &self.options,
            calibration: self.probabilities.then_some(self.seed),
        }
    }
}

/// All parameters but the kernel.
pub struct Setting<'a, T> {
    pub(crate) task: &'a T,
    pub(crate) options: &'a Options,
    /// The seed, if probabilities are wanted.
    pub(crate) calibration: Option<u64>,
}

/// The training data, as the solver sees it.
pub struct Training<'a, Y> {
    pub(crate) gram: &'a dyn Gram,
    /// For each row, the first row of the Gram matrix with the same features.
    pub(crate) originals: Vec<usize>,
    pub(crate) y: &'a [Y],
    pub(crate) weights: Option<&'a [f64]>,
}

/// The decision functions for one setting.
pub struct Trained<H> {
    pub(crate) head: H,
    pub(crate) functions: Vec<Fitted>,
    /// The number of groups of support vectors. See [`Coefficients`].
    pub(crate) groups: usize,
}

/// What a machine learns from targets `Y`.
pub trait Task<Y>: Sized + Sync {
    type Head: Head;

    /// Whether the coefficients of each decision function sum to 0.
    const BALANCED: bool;

    fn validate(&self) -> Result<()>;

    /// Whether the two can be trained in one call.
    fn has_same_points(&self, _other: &Self) -> bool {
        true
    }

    /// The group of support vectors that each row would join.
    fn groups(y: &[Y]) -> Vec<u32> {
        vec![0; y.len()]
    }

    /// A solution is the best start for the task with the next larger key.
    fn path_key(&self) -> f64;

    /// Trains each setting in turn. The outer error is one that they all share.
    fn train(
        settings: &[Setting<'_, Self>],
        training: &Training<'_, Y>,
        context: &Context,
    ) -> Result<Vec<Result<Trained<Self::Head>>>>;
}

impl<S: Samples, Y: Clone + Sync, K: Kernel<S>, T: Task<Y>> Fit<S, Y> for Svm<K, T> {
    type Model = SvmModel<T::Head, K::Basis>;

    fn fit_with(&self, data: &Data<'_, S, Y>, context: &Context) -> Result<Self::Model> {
        self.validate()?;
        bind_and_fit(&[self], data, context)?.remove(0)
    }

    fn fit_candidates(
        candidates: &[Self],
        data: &Data<'_, S, Y>,
        folds: &[Fold],
        context: &Context,
        visit: &(dyn Fn(Trial<Self::Model>) -> Result<()> + Sync),
    ) -> Result<()> {
        search::fit_candidates(candidates, data, folds, context, visit)
    }
}

impl<K, T> Svm<K, T> {
    pub(crate) fn validate<Y>(&self) -> Result<()>
    where
        T: Task<Y>,
    {
        self.options.validate()?;
        self.task.validate()
    }
}

type Fits<S, Y, K, T> = Vec<Result<<Svm<K, T> as Fit<S, Y>>::Model>>;

/// Fits valid machines that have the same kernel and points.
pub(crate) fn bind_and_fit<S: Samples, Y: Clone + Sync, K: Kernel<S>, T: Task<Y>>(
    svms: &[&Svm<K, T>],
    data: &Data<'_, S, Y>,
    context: &Context,
) -> Result<Fits<S, Y, K, T>> {
    context.check()?;
    let bound = svms[0].kernel.bind(data.x(), data.weights(), T::BALANCED)?;
    fit_path(svms, data, &*bound, bound.originals(), context)
}

/// Like [`bind_and_fit`], given the row of `bound` that equals each row of `data`.
pub(crate) fn fit_path<S: Samples, Y: Clone + Sync, K: Kernel<S>, T: Task<Y>>(
    svms: &[&Svm<K, T>],
    data: &Data<'_, S, Y>,
    bound: &dyn Bound<K::Basis>,
    originals: Vec<usize>,
    context: &Context,
) -> Result<Fits<S, Y, K, T>> {
    let training = Training {
        gram: bound.gram(),
        originals,
        y: data.y(),
        weights: data.weights(),
    };
    let trained = T::train(
        &Vec::from_iter(svms.iter().map(|svm| svm.setting())),
        &training,
        context,
    );
    bound.check()?;
    context.check()?;
    let assemble = |trained: Result<Trained<T::Head>>| {
        let Trained {
            head,
            functions,
            groups,
        } = trained?;
        let (support, mut coefficients) = gather(&functions, groups, data.rows())?;
        let basis = bound.basis(
            &Vec::from_iter(support.iter().map(|&row| training.originals[row])),
            &mut coefficients,
        )?;
        SvmModel::from_parts(head, basis, coefficients)?.with_history(
            support,
            functions.iter().map(|function| function.summary).collect(),
        )
    };
    Ok(trained?.into_iter().map(assemble).collect())
}

/// The rows that any function uses, group after group, and their coefficients.
fn gather(functions: &[Fitted], groups: usize, rows: usize) -> Result<(Vec<usize>, Coefficients)> {
    // A classifier's coefficients are negative for the earlier class of a pair.
    let pairs: Vec<_> = coefficients::pairs(groups)
        .chain((groups == 1).then_some((0, 0)))
        .collect();
    let terms = || {
        functions
            .iter()
            .zip(&pairs)
            .flat_map(|(function, &(i, j))| {
                function.terms.iter().map(move |&(row, beta)| {
                    if beta < 0.0 {
                        (row, beta, i, j)
                    } else {
                        (row, beta, j, i)
                    }
                })
            })
    };
    let mut group_of = vec![None; rows];
    terms().for_each(|(row, _, group, _)| group_of[row] = Some(group));
    let mut support: Vec<_> = (0..rows).filter(|&row| group_of[row].is_some()).collect();
    support.sort_by_key(|&row| group_of[row]);

    let (mut counts, mut position) = (vec![0; groups], vec![0; rows]);
    for (at, &row) in support.iter().enumerate() {
        counts[group_of[row].unwrap_or(0)] += 1;
        position[row] = at;
    }
    let mut lists = vec![vec![0.0; support.len()]; (groups - 1).max(functions.len().min(1))];
    terms().for_each(|(row, beta, group, other)| {
        lists[coefficients::list_of(group, other)][position[row]] = beta
    });
    Ok((
        support,
        Coefficients::new(
            counts,
            lists,
            functions.iter().map(|function| function.bias).collect(),
        )?,
    ))
}
