use std::{
    fmt,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize, Ordering},
    },
    time::{Duration, Instant},
};

use rayon::prelude::*;

use crate::{Error, Result};

/// How far a fit has come.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Progress {
    /// What is being done, such as "solving" or "class pairs".
    pub stage: &'static str,
    /// An estimate of the part of that stage that is done, from 0 to 1.
    pub fraction: f64,
}

/// What a caller can see of a running fit, and how they can stop it.
///
/// ```
/// use std::time::Duration;
/// use wideberth_estimator::{Context, Error};
///
/// let context = Context::new().time_limit(Duration::ZERO);
/// assert_eq!(context.check(), Err(Error::TimeLimit));
/// ```
#[derive(Clone)]
pub struct Context {
    on_progress: Option<Arc<dyn Fn(Progress) + Send + Sync>>,
    cancelled: Option<Arc<AtomicBool>>,
    deadline: Option<Instant>,
    concurrent_fits: usize,
}

impl Context {
    /// A context that reports nothing and never stops a fit.
    pub fn new() -> Self {
        Self {
            on_progress: None,
            cancelled: None,
            deadline: None,
            concurrent_fits: 1,
        }
    }

    /// Calls `callback` as the fit goes on, from any of its threads.
    pub fn on_progress(self, callback: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        Self {
            on_progress: Some(Arc::new(callback)),
            ..self
        }
    }

    /// Ends the fit with [`Error::Cancelled`] once `flag` is set.
    pub fn cancel_flag(self, flag: Arc<AtomicBool>) -> Self {
        Self {
            cancelled: Some(flag),
            ..self
        }
    }

    /// Ends the fit with [`Error::TimeLimit`] at `deadline`.
    pub fn deadline(self, deadline: Instant) -> Self {
        Self {
            deadline: Some(deadline),
            ..self
        }
    }

    /// Sets the deadline to `limit` from now.
    pub fn time_limit(self, limit: Duration) -> Self {
        Self {
            deadline: Instant::now().checked_add(limit),
            ..self
        }
    }

    /// Fails if the fit should stop. An estimator calls this many times a second.
    pub fn check(&self) -> Result<()> {
        if self
            .cancelled
            .as_ref()
            .is_some_and(|flag| flag.load(Ordering::Relaxed))
        {
            return Err(Error::Cancelled);
        }
        if self
            .deadline
            .is_some_and(|deadline| Instant::now() >= deadline)
        {
            return Err(Error::TimeLimit);
        }
        Ok(())
    }

    /// Tells the caller that `fraction` of `stage` is done.
    pub fn report(&self, stage: &'static str, fraction: f64) {
        if let Some(callback) = &self.on_progress {
            callback(Progress { stage, fraction });
        }
    }

    /// The number of fits that run at once. Each takes that share of a memory budget, such as a
    /// kernel cache. It may change a fit's speed, never its result.
    pub fn concurrent_fits(&self) -> usize {
        self.concurrent_fits
    }

    /// The context for one of `fits` parts that run at once. It reports no progress.
    pub fn for_parts(&self, fits: usize) -> Self {
        Self {
            on_progress: None,
            concurrent_fits: self.concurrent_fits * fits.max(1),
            ..self.clone()
        }
    }

    /// Runs `task` for each number below `count` on the thread pool, reports how many are done as
    /// `stage`, and returns the results in order, or the first error in that order.
    ///
    /// Tasks start in order, and no more run at once than there are threads, so the parts'
    /// contexts share one memory budget.
    pub fn run_parts<R: Send>(
        &self,
        stage: &'static str,
        count: usize,
        task: impl Fn(usize, &Context) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        if count == 1 {
            return Ok(vec![task(0, self)?]);
        }
        let workers = rayon::current_num_threads()
            .div_ceil(self.concurrent_fits)
            .min(count);
        let context = self.for_parts(workers);
        let (next, done) = (AtomicUsize::new(0), AtomicUsize::new(0));
        let work = |_| {
            let mut results = Vec::new();
            loop {
                let part = next.fetch_add(1, Ordering::Relaxed);
                if part >= count {
                    return results;
                }
                let result = context.check().and_then(|()| task(part, &context));
                if result.is_err() {
                    next.store(count, Ordering::Relaxed);
                }
                results.push((part, result));
                self.report(
                    stage,
                    (done.fetch_add(1, Ordering::Relaxed) + 1) as f64 / count as f64,
                );
            }
        };
        let mut results: Vec<_> = (0..workers).into_par_iter().flat_map_iter(work).collect();
        results.sort_unstable_by_key(|&(part, _)| part);
        results.into_iter().map(|(_, result)| result).collect()
    }
}

impl Default for Context {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Context {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Context")
            .field("cancelled", &self.cancelled)
            .field("deadline", &self.deadline)
            .finish_non_exhaustive()
    }
}
