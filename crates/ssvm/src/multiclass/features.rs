//! What describes a sample: the columns of a matrix, or a function.

use serde::{Deserialize, Serialize};
use wideberth_estimator::{Attributes, Result, parameter};
use wideberth_vectors::{MatrixView, Row, Rows, Slice, with_rows};

/// The name of the constant attribute.
pub(super) const BIAS: &str = "bias";

/// Describes samples `S` by attributes. It is either [`Columns`] or a function of one sample.
pub trait SampleFeatures<S>: Clone + Send + Sync {
    /// The features of a model that is trained on `x`.
    fn fitted(&self, _x: &S) -> Self {
        self.clone()
    }

    /// Fails if `x` does not suit these features.
    fn check(&self, _x: &S) -> Result<()> {
        Ok(())
    }

    /// If the attributes are the columns of a matrix, that matrix and the bias.
    #[doc(hidden)]
    fn as_matrix<'x>(&self, _x: &'x S) -> Option<(MatrixView<'x>, f64)> {
        None
    }

    /// Adds the attributes of the sample at `row`.
    fn describe(&self, x: &S, row: usize, attributes: &mut Attributes);
}

impl<X, F: Fn(&X, &mut Attributes) + Clone + Send + Sync> SampleFeatures<Slice<'_, X>> for F {
    fn describe(&self, x: &Slice<X>, row: usize, attributes: &mut Attributes) {
        self(x.get(row), attributes);
    }
}

/// The columns of a matrix, as attributes that are numbered from 0.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Columns {
    columns: usize,
    #[serde(default)]
    pub(super) bias: f64,
}

impl SampleFeatures<MatrixView<'_>> for Columns {
    fn fitted(&self, x: &MatrixView) -> Self {
        Self {
            columns: x.columns(),
            ..*self
        }
    }

    fn check(&self, x: &MatrixView) -> Result<()> {
        parameter::non_negative("bias", self.bias)?;
        Ok(x.check_width(self.columns)?)
    }

    fn as_matrix<'x>(&self, x: &'x MatrixView) -> Option<(MatrixView<'x>, f64)> {
        Some((x.clone(), self.bias))
    }

    fn describe(&self, x: &MatrixView, row: usize, attributes: &mut Attributes) {
        with_rows!(x, x => for (column, value) in x.row(row).entries() {
            if value != 0.0 {
                attributes.number(column as u32, value);
            }
        });
        if self.bias != 0.0 {
            attributes.weighted(BIAS, self.bias);
        }
    }
}

/// Each sample as a sequence of one token.
pub(super) fn as_tokens<S: Sync>(
    features: &impl SampleFeatures<S>,
    x: &S,
) -> impl Fn(usize, &mut Attributes) + Sync {
    move |row, attributes| {
        features.describe(x, row, attributes);
        attributes.end_token();
    }
}
