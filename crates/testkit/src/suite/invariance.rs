//! The checks that two routes lead to the same answers.

use rayon::ThreadPoolBuilder;
use wideberth_estimator::{Context, Fit, Result, Samples};
use wideberth_vectors::Matrix;

use super::{
    Answer, STORAGES, Suite,
    answer::{assert_close, assert_identical},
    changed, resized,
};
use crate::Format;

impl<E, S, Y> Suite<E, S, Y>
where
    E: Fit<S, Y, Model: 'static>,
    S: Samples + 'static,
    Y: Clone + Sync + 'static,
{
    pub(super) fn refit(&self, expected: &[Answer]) {
        let found = self.answers(&self.fitted(&self.x), &self.queries);
        assert_identical(expected, &found, "another fit");
    }

    pub(super) fn threads(&self, expected: &[Answer]) {
        for threads in [1, 4] {
            let pool = ThreadPoolBuilder::new().num_threads(threads).build();
            pool.expect("a thread pool")
                .install(|| self.refit(expected));
        }
    }

    pub(super) fn row_by_row(&self, model: &E::Model, expected: &[Answer]) {
        let rows: Vec<usize> = (0..self.queries.len()).collect();
        for size in [1, 7] {
            let found: Vec<Answer> = rows
                .chunks(size)
                .flat_map(|rows| self.answers(model, &self.queries.select(rows)))
                .collect();
            assert_identical(expected, &found, &format!("{size} at a time"));
        }
    }

    pub(super) fn reload(&self, reloaded: impl Fn(Format) -> E::Model, expected: &[Answer]) {
        for format in Format::ALL {
            let found = self.answers(&reloaded(format), &self.queries);
            assert_identical(expected, &found, &format!("{format:?}"));
        }
    }

    pub(super) fn sparse(&self) {
        for [dense, sparse] in STORAGES {
            let stored = |x| changed(x, dense).zip(changed(x, sparse));
            let (Some(x), Some(queries)) = (stored(&self.x), stored(&self.queries)) else {
                return;
            };
            let (of_dense, of_sparse) = (self.fitted(&x.0), self.fitted(&x.1));
            let expected = self.answers(&of_dense, &queries.0);
            for (model, queries, case) in [
                (&of_dense, &queries.1, "dense fit, sparse queries"),
                (&of_sparse, &queries.0, "sparse fit, dense queries"),
                (&of_sparse, &queries.1, "sparse fit, sparse queries"),
            ] {
                let found = self.answers(model, queries);
                assert_close(&expected, &found, self.tolerance, case);
            }
            for width in [|x: &Matrix| x.columns() - 1, |x: &Matrix| x.columns() + 3] {
                let other = changed(&self.queries, |x| sparse(&resized(x, width(x))));
                self.answers(&of_sparse, &other.expect("a matrix"));
            }
        }
    }

    pub(super) fn weights(&self) {
        let weighted = self.weighted().expect("fitting with weights");
        let case = "weights against repeated rows";
        assert_close(&self.repeated(), &weighted, self.tolerance, case);
    }

    pub(super) fn weights_heeded(&self, unweighted: &[Answer]) {
        if self.weighted().is_ok_and(|found| found == unweighted) {
            let case = "repeating rows changes the model, but weighting them does not";
            assert_close(unweighted, &self.repeated(), self.tolerance, case);
        }
    }

    fn weighted(&self) -> Result<Vec<Answer>> {
        let weights: Vec<f64> = (0..self.x.len()).map(|row| copies(row) as f64).collect();
        self.outcome(&self.data().weighted(&weights)?, &Context::new())
    }

    fn repeated(&self) -> Vec<Answer> {
        let rows: Vec<usize> = (0..self.x.len())
            .flat_map(|row| std::iter::repeat_n(row, copies(row)))
            .collect();
        let data = self.data().select(&rows).expect("some rows");
        self.outcome(&data, &Context::new())
            .expect("fitting repeated rows")
    }
}

/// How often a row counts. The period is prime, so that it spreads over classes that take turns.
fn copies(row: usize) -> usize {
    [2, 1, 1, 2, 0, 1, 2][row % 7]
}
