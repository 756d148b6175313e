//! Support vectors in sheets, for prediction. Pairs of classes share each kernel value.

use wideberth_smo::Rounding;
use wideberth_vectors::simd::Aligned;
use wideberth_vectors::tiles::{Layout, Prepared, Sheet, add_dots};
use wideberth_vectors::{Float, MatrixView, Samples};

use super::{form::Form, gram::pack};
use crate::Coefficients;

/// The number of kernel values in a block that stays in the second-level cache.
const BLOCK_VALUES: usize = 1 << 16;
/// How many times its usual size a rounding error is taken to reach.
const ERROR_MARGIN: f64 = 4.0;

#[derive(Debug)]
pub(super) struct Packed<T> {
    form: Form,
    layout: Layout,
    vectors: Prepared<T>,
    largest_norm: f64,
    pub rounding: Rounding,
    sheets: Vec<(Sheet<T>, Vec<Segment<T>>)>,
}

/// The support vectors of one class within a sheet.
#[derive(Debug)]
struct Segment<T> {
    start: usize,
    len: usize,
    /// The decision functions that use any of them, and one row of coefficients for each.
    functions: Vec<usize>,
    weights: Aligned<T>,
}

impl<T: Float> Packed<T> {
    /// Without `coefficients`, each vector's kernel value is a sum by itself.
    pub fn new(form: Form, x: &MatrixView<'_>, coefficients: Option<&Coefficients>) -> Self {
        // A sample that does not fit the bits is left to double precision, which takes any.
        let layout = form.layout(x, T::BITS == 32);
        let vectors = Prepared::new(&layout, x);
        let sheets = pack(&vectors, &Vec::from_iter(0..x.len()), Form::cost(&layout));
        let sheets = (sheets.into_iter().zip((0..).step_by(vectors.sheet_len())))
            .map(|(sheet, first)| {
                let segments = coefficients.map_or(Vec::new(), |coefficients| {
                    segments(coefficients, first, sheet.len())
                });
                (sheet, segments)
            })
            .collect();
        let largest_norm = (0..x.len())
            .map(|row| vectors.squared_norm(row))
            .fold(0.0, f64::max);
        Self {
            form,
            layout,
            rounding: form.rounding(&vectors),
            vectors,
            largest_norm,
            sheets,
        }
    }

    /// The work for one sample, in vectorised multiplications.
    pub fn cost(&self) -> f64 {
        Form::cost(&self.layout) * self.vectors.len().max(64) as f64
    }

    /// Adds each sample's sums to its part of `sums`, and returns the bounds on its kernel errors.
    pub fn add_sums(&self, x: &MatrixView<'_>, sums: &mut [f64]) -> Vec<f64> {
        let queries = Prepared::new(&self.layout, x);
        let (rows, functions) = (Vec::from_iter(0..x.len()), sums.len() / x.len());
        let block_rows = (BLOCK_VALUES / self.vectors.sheet_len())
            .max(48)
            .min(x.len());
        let (mut block, mut dots) = (Aligned::default(), Vec::new());
        for ((sheet, segments), first) in self
            .sheets
            .iter()
            .zip((0..).step_by(self.vectors.sheet_len()))
        {
            for (rows, sums) in rows
                .chunks(block_rows)
                .zip(sums.chunks_mut(block_rows * functions))
            {
                let mut values: Vec<_> = block
                    .scratch(rows.len() * sheet.len())
                    .chunks_exact_mut(sheet.len())
                    .collect();
                sheet.fill(&queries, rows, self.form.curve, &mut values);
                if segments.is_empty() {
                    for (values, sums) in values.iter().zip(sums.chunks_exact_mut(functions)) {
                        sums[first..]
                            .iter_mut()
                            .zip(&**values)
                            .for_each(|(sum, value)| *sum += value.to_f64());
                    }
                }
                for segment in segments {
                    for (values, sums) in values.iter().zip(sums.chunks_exact_mut(functions)) {
                        dots.clear();
                        dots.resize(segment.functions.len(), 0.0);
                        add_dots(
                            &values[segment.start..][..segment.len],
                            &segment.weights,
                            &mut dots,
                        );
                        segment
                            .functions
                            .iter()
                            .zip(&dots)
                            .for_each(|(&function, dot)| sums[function] += dot);
                    }
                }
            }
        }
        rows.iter()
            .map(|&row| ERROR_MARGIN * self.error(&queries, row))
            .collect()
    }

    fn error(&self, queries: &Prepared<T>, row: usize) -> f64 {
        if queries.squared_norm(row).is_infinite() {
            return f64::INFINITY;
        }
        let size = (queries.squared_norm(row) * self.largest_norm).sqrt();
        match self.form.is_of_distance() {
            // Only vectors near the query count, and their norms are about its own.
            true => self
                .form
                .error::<T>(size, self.vectors.rounding_error(queries, row) + T::EPSILON),
            false => self.form.error::<T>(size, T::EPSILON * size),
        }
    }
}

/// The segments of the `len` support vectors from `first` on.
fn segments<T: Float>(coefficients: &Coefficients, first: usize, len: usize) -> Vec<Segment<T>> {
    let segment = |group: usize| {
        let range = coefficients.group(group);
        let range = range.start.max(first)..range.end.min(first + len);
        if range.is_empty() {
            return None;
        }
        let lists = coefficients
            .lists()
            .iter()
            .map(|list| &list[range.clone()])
            .enumerate();
        let (functions, lists): (Vec<_>, Vec<_>) = lists
            .filter(|(_, weights)| weights.iter().any(|&weight| weight != 0.0))
            .map(|(list, weights)| (coefficients.function_of(group, list), weights))
            .unzip();
        let weights = Aligned::collect(lists.concat().into_iter().map(T::from_f64));
        Some(Segment {
            start: range.start - first,
            len: range.len(),
            functions,
            weights,
        })
    };
    (0..coefficients.counts().len())
        .filter_map(segment)
        .collect()
}
