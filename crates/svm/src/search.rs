//! Fitting many candidates on many folds, with shared work.
//!
//! Candidates with the same kernel form a path: they use one kernel cache, and each starts from the
//! last one's solution. Paths whose kernels differ only in γ also share their distances.

use wideberth_estimator::{Context, Data, Fold, Result, Samples, Trial};

use crate::kernel::Bound;
use crate::svm::{Task, bind_and_fit, fit_path};
use crate::{Kernel, Svm, SvmModel};

/// Sharing distances among fewer paths and folds than this saves nothing.
const FEWEST_SHARERS: usize = 3;
/// Beside shared distances, the solvers' own caches get one of this many parts of the memory.
const MEMORY_PARTS: usize = 8;

type Visit<'a, H, B> = dyn Fn(Trial<SvmModel<H, B>>) -> Result<()> + Sync + 'a;

pub(crate) fn fit_candidates<S: Samples, Y: Clone + Sync, K: Kernel<S>, T: Task<Y>>(
    candidates: &[Svm<K, T>],
    data: &Data<'_, S, Y>,
    folds: &[Fold],
    context: &Context,
    visit: &Visit<'_, T::Head, K::Basis>,
) -> Result<()> {
    let mut paths: Vec<Vec<(usize, &Svm<K, T>)>> = Vec::new();
    for (candidate, svm) in candidates.iter().enumerate() {
        let shares = |other: &Svm<K, T>| {
            other.kernel.is_same(&svm.kernel) && other.task.has_same_points(&svm.task)
        };
        if let Err(error) = svm.validate() {
            (0..folds.len()).try_for_each(|fold| {
                visit(Trial {
                    candidate,
                    fold,
                    model: Err(error.clone()),
                })
            })?;
        } else if let Some(path) = paths.iter_mut().find(|path| shares(path[0].1)) {
            path.push((candidate, svm));
        } else {
            paths.push(vec![(candidate, svm)]);
        }
    }
    paths
        .iter_mut()
        .for_each(|path| path.sort_by(|a, b| a.1.task.path_key().total_cmp(&b.1.task.path_key())));

    let (order, positions) = arrange(&T::groups(data.y()), folds);
    let arranged = data.x().select(&order);
    let bytes = paths
        .iter()
        .map(|path| path[0].1.options.cache_bytes())
        .min()
        .unwrap_or(0);
    let bytes = bytes - bytes / MEMORY_PARTS;
    let kernels: Vec<_> = paths.iter().map(|path| &path[0].1.kernel).collect();
    let shared = (paths.len() * folds.len() >= FEWEST_SHARERS)
        .then(|| K::bind_together(&kernels, &arranged, bytes, context.concurrent_fits()))
        .flatten();
    let originals = shared
        .as_ref()
        .map_or(Vec::new(), |bounds| bounds[0].originals());

    context.run_parts("fits", paths.len() * folds.len(), |part, context| {
        let (path, fold) = (part / folds.len(), part % folds.len());
        let (numbers, svms): (Vec<_>, Vec<_>) = paths[path].iter().copied().unzip();
        let models = data
            .select(&folds[fold].train)
            .and_then(|train| match &shared {
                Some(bounds) => {
                    let (bound, context): (&dyn Bound<_>, _) =
                        (&*bounds[path], context.for_parts(MEMORY_PARTS));
                    fit_path(
                        &svms,
                        &train,
                        bound,
                        folds[fold]
                            .train
                            .iter()
                            .map(|&row| originals[positions[row]])
                            .collect(),
                        &context,
                    )
                }
                None => bind_and_fit(&svms, &train, context),
            });
        context.check()?;
        let models =
            models.unwrap_or_else(|error| svms.iter().map(|_| Err(error.clone())).collect());
        numbers
            .into_iter()
            .zip(models)
            .try_for_each(|(candidate, model)| {
                visit(Trial {
                    candidate,
                    fold,
                    model,
                })
            })
    })?;
    Ok(())
}

/// The rows by group and then by the fold that holds them out, so that the rows of one decision
/// function lie in a few long runs; and each row's position in that order.
fn arrange(groups: &[u32], folds: &[Fold]) -> (Vec<usize>, Vec<usize>) {
    let mut keys: Vec<_> = groups.iter().map(|&group| (group, 0)).collect();
    for (number, fold) in folds.iter().enumerate() {
        fold.test
            .iter()
            .filter(|&&row| row < groups.len())
            .for_each(|&row| keys[row].1 = number);
    }
    let (mut order, mut positions) = (Vec::from_iter(0..groups.len()), vec![0; groups.len()]);
    order.sort_by_key(|&row| keys[row]);
    order
        .iter()
        .enumerate()
        .for_each(|(position, &row)| positions[row] = position);
    (order, positions)
}
