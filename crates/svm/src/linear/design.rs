//! The training matrix as the solvers want it: in `f64`, and centred where it is full.
//!
//! A free intercept absorbs any shift of a column. Shifting the full columns keeps an offset from
//! costing digits or iterations, and leaves the sparse ones sparse.

use wideberth_estimator::Result;
use wideberth_estimator::rescaled::{Rescaled, is_nearly_dense};
use wideberth_vectors::{MatrixView, Row, Rows, vectorized, with_rows};

/// `x` less a centre, and that centre. It is 0 unless `may_shift`.
pub(super) fn centred<'x>(
    x: &MatrixView<'x>,
    may_shift: bool,
) -> Result<(Rescaled<'x, f64>, Vec<f64>)> {
    let is_dense = is_nearly_dense(x);
    let centre = match may_shift {
        true => with_rows!(x, x => centre_of(x, is_dense)),
        false => vec![0.0; x.columns()],
    };
    let design = match x {
        MatrixView::SparseF64(x) if !is_dense && centre.iter().all(|&mean| mean == 0.0) => {
            Rescaled::Sparse(x.clone())
        }
        _ => Rescaled::new(x, &centre, &vec![1.0; centre.len()], is_dense)?,
    };
    Ok((design, centre))
}

/// The mean of each column that is more than half full, or of all of a dense matrix; otherwise 0.
fn centre_of(x: &impl Rows, is_dense: bool) -> Vec<f64> {
    let (rows, share) = (x.len(), (x.len() as f64).recip());
    let (mut means, mut counts) = (vec![[0.0]; x.columns()], vec![0; x.columns()]);
    vectorized!(_ => for row in x.rows() {
        row.add_to([share], &mut means);
    });
    if !is_dense {
        x.rows()
            .flat_map(Row::entries)
            .for_each(|(column, _)| counts[column] += 1);
    }
    let centre = |([mean], count): ([f64; 1], usize)| {
        if is_dense || 2 * count > rows {
            mean
        } else {
            0.0
        }
    };
    means.into_iter().zip(counts).map(centre).collect()
}
