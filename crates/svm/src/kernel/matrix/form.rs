//! A kernel in the terms of the tiles: a curve of a dot product or of a squared distance.

use wideberth_smo::Rounding;
use wideberth_vectors::tiles::{Curve, Layout, Measure, Prepared};
use wideberth_vectors::{Float, MatrixView, Row, Rows, with_rows};

use super::{MatrixKernel, Polynomial, Sigmoid};

/// Past this error in a kernel value, even double-precision tiles cancel too much.
const LARGEST_TILE_ERROR: f64 = 1e-7;
/// The work of a curve, in vectorised multiplications.
const CURVE_COST: f64 = 12.0;

#[derive(Debug, Clone, Copy)]
pub(super) struct Form {
    measure: Measure,
    /// The factor of every value, which makes the curve's own factor about 1.
    scale: f64,
    pub curve: Curve,
}

impl Form {
    /// The form of a kernel whose γ is a number. A linear one takes centred rows if `centred`.
    pub fn of(kernel: MatrixKernel, centred: bool) -> Self {
        let gamma = kernel.gamma().unwrap_or(1.0);
        // A power of two rounds nothing.
        let scale = if gamma > 0.0 {
            (gamma.log2() / 2.0).round().exp2()
        } else {
            1.0
        };
        let slope = gamma / scale / scale;
        let (measure, curve) = match kernel {
            MatrixKernel::Rbf(_) => (Measure::SquaredDistance, Curve::Decay { rate: slope }),
            MatrixKernel::Polynomial(Polynomial { degree, coef0, .. }) => (
                Measure::Dot,
                Curve::Power {
                    slope,
                    shift: coef0,
                    degree,
                },
            ),
            MatrixKernel::Sigmoid(Sigmoid { coef0, .. }) => (
                Measure::Dot,
                Curve::Tanh {
                    slope,
                    shift: coef0,
                },
            ),
            _ if centred => (Measure::CentredDot, Curve::Identity),
            _ => (Measure::Dot, Curve::Identity),
        };
        Self {
            measure,
            scale,
            curve,
        }
    }

    /// The form of the RBF kernel with this γ, in the same units.
    pub fn with_decay(self, gamma: f64) -> Self {
        Self {
            curve: Curve::Decay {
                rate: gamma / self.scale / self.scale,
            },
            ..self
        }
    }

    pub fn is_of_distance(self) -> bool {
        self.measure == Measure::SquaredDistance
    }

    /// The layout of `x`. `with_bits` is faster, but suits only rows like those of `x`.
    pub fn layout(self, x: &MatrixView<'_>, with_bits: bool) -> Layout {
        // A power of two that is far from 1 could overflow when it is squared.
        let arrange = if with_bits && (1e-9..1e9).contains(&self.scale) {
            Layout::with_bits
        } else {
            Layout::new
        };
        arrange(x, self.measure, self.scale)
    }

    /// The work for one kernel value, in vectorised multiplications.
    pub fn cost(layout: &Layout) -> f64 {
        layout.products() + CURVE_COST
    }

    /// The kernel of row `i` of `a` and row `j` of `b`, from the values as they are.
    pub fn at(self, a: &MatrixView<'_>, i: usize, b: &MatrixView<'_>, j: usize) -> f64 {
        let measure = with_rows!(a, a => with_rows!(b, b => sum_over_columns(a.row(i), b.row(j), |a, b| self.term(a, b))));
        self.curve.at(measure)
    }

    /// One column's part of the measure.
    fn term(self, a: f64, b: f64) -> f64 {
        if self.is_of_distance() {
            ((a - b) * self.scale).powi(2)
        } else {
            (a * self.scale) * (b * self.scale)
        }
    }

    /// The usual rounding error of a kernel value whose measure has the error `error` and, if it is
    /// a dot product, about the size `size`.
    pub fn error<T: Float>(self, size: f64, error: f64) -> f64 {
        match self.curve {
            Curve::Identity => error,
            Curve::Decay { rate: slope } | Curve::Tanh { slope, .. } => T::EPSILON + slope * error,
            Curve::Power {
                slope,
                shift,
                degree,
            } => {
                let (base, degree) = (slope * size + shift.abs(), f64::from(degree));
                degree * base.powf((degree - 1.0).max(0.0)) * (slope * error + T::EPSILON * base)
            }
        }
    }

    /// The rounding errors of the kernel values among `rows`.
    pub fn rounding<T: Float>(self, rows: &Prepared<T>) -> Rounding {
        Rounding::of(
            (0..rows.len())
                .map(|row| self.error::<T>(rows.squared_norm(row), rows.rounding_error(rows, row))),
        )
    }

    /// Whether double-precision tiles with these errors lose digits that plain differences keep,
    /// as on sparse time stamps.
    pub fn cancels(self, rounding: Rounding) -> bool {
        self.is_of_distance() && rounding.worst > LARGEST_TILE_ERROR
    }
}

/// Σ term(aⱼ, bⱼ) over the columns in which either row has an entry.
fn sum_over_columns(a: impl Row, b: impl Row, term: impl Fn(f64, f64) -> f64) -> f64 {
    let mut sum = 0.0;
    wideberth_vectors::sparse::merge(a, b, |_, a, b| sum += term(a, b));
    sum
}
