//! Linear functions and column statistics, against plain sums.

use wideberth_estimator::columns::{Columns, Nan};
use wideberth_estimator::{Hyperplanes, Samples, Slots};
use wideberth_vectors::{Dense, Matrix};

/// Small whole numbers, whose sums are exact in any order.
fn whole(rows: usize, columns: usize) -> Matrix {
    let values = (0..rows * columns).map(|at| (at * at % 23) as f64 - 9.0);
    Dense::new(rows, columns, values.collect()).unwrap().into()
}

#[test]
fn planes_give_their_sums_at_every_width_and_in_every_storage() {
    for (columns, count) in (1..=19).flat_map(|columns| [1, 2, 9].map(|count| (columns, count))) {
        let (x, weights) = (whole(7, columns), whole(count + 3, columns));
        let weights = Vec::from_iter((3..count + 3).map(|plane| weights.row_to_vec(plane)));
        let planes =
            Hyperplanes::new(Slots::all(columns), weights.clone(), vec![0.5; count]).unwrap();
        for x in [
            x.to_dense::<f32>().into(),
            x.to_sparse::<f64>().unwrap().into(),
            x.select(&[6, 2]),
            x,
        ] {
            let value = |at: usize| {
                let terms = (0..columns)
                    .map(|column| x.get(at / count, column) * weights[at % count][column]);
                0.5 + terms.sum::<f64>()
            };
            let expected = Vec::from_iter((0..x.len() * count).map(value));
            assert_eq!(planes.decision_values(&x).unwrap().into_flat(), expected);
        }
    }
}

#[test]
fn statistics_of_many_narrow_rows_leave_none_out() {
    for columns in [1, 3, 12, 40] {
        let mut values = whole(1037, columns).to_dense::<f64>().into_flat();
        values[1037 * columns - 1] = 500.0;
        let x: Matrix = Dense::new(1037, columns, values).unwrap().into();
        let statistics = Columns::new(&x, None);
        let (summaries, moments) = (
            statistics.summaries(Nan::Skipped),
            statistics.means_and_deviations(),
        );
        for (column, (summary, (mean, deviation))) in summaries.iter().zip(moments).enumerate() {
            let cells = || (0..1037).map(|row| x.get(row, column));
            let expected = cells().sum::<f64>() / 1037.0;
            let variance = cells().map(|cell| (cell - expected).powi(2)).sum::<f64>() / 1037.0;
            assert_eq!(summary.max, cells().fold(f64::MIN, f64::max));
            for error in [
                summary.mean - expected,
                mean - expected,
                deviation - variance.sqrt(),
            ] {
                assert!(error.abs() < 1e-11, "{columns} columns: {error}");
            }
        }
    }
}
