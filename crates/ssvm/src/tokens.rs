//! Samples as the solvers see them: tokens whose attributes have been given ids.

use std::sync::Arc;

use rayon::prelude::*;
use wideberth_estimator::{Attribute, Attributes, Context, Error, Result};
use wideberth_vectors::{
    MatrixView, Row, Rows, Samples, Selection,
    pages::{self, prefetch},
    slices::dot,
    with_rows,
};

use crate::vocabulary::Vocabulary;

/// The attributes of the tokens of one sample. No token has an id twice.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Tokens<'a> {
    ids: &'a [u32],
    /// Empty if all are 1.
    weights: &'a [f64],
    /// Where each token's attributes start in their sheet, and where the last one's end.
    starts: &'a [usize],
    norms: &'a [f64],
}

impl<'a> Tokens<'a> {
    pub const NONE: Self = Self {
        ids: &[],
        weights: &[],
        starts: &[0],
        norms: &[],
    };

    pub fn len(self) -> usize {
        self.norms.len()
    }

    /// The number of attributes of all tokens together.
    pub fn entries(self) -> usize {
        self.ids.len()
    }

    /// The ids of a token's attributes, and their weights unless all are 1.
    #[inline(always)]
    pub fn token(self, position: usize) -> (&'a [u32], &'a [f64]) {
        if self.len() == 1 {
            return (self.ids, self.weights);
        }
        let own =
            self.starts[position] - self.starts[0]..self.starts[position + 1] - self.starts[0];
        (&self.ids[own.clone()], self.weights.get(own).unwrap_or(&[]))
    }

    /// Calls `visit(id, weight)` for each attribute of a token.
    #[inline(always)]
    pub fn for_each(self, position: usize, mut visit: impl FnMut(usize, f64)) {
        match self.token(position) {
            (ids, []) => ids.iter().for_each(|&id| visit(id as usize, 1.0)),
            (ids, weights) => {
                (ids.iter().zip(weights)).for_each(|(&id, &weight)| visit(id as usize, weight))
            }
        }
    }

    /// Starts loading the attributes, or the first of a long sample.
    #[inline]
    pub fn prefetch(self) {
        prefetch(&self.ids[..self.ids.len().min(PREFETCHED)]);
        prefetch(&self.weights[..self.weights.len().min(PREFETCHED)]);
    }

    /// The sum of the squares of a token's weights.
    #[inline]
    pub fn token_norm(self, position: usize) -> f64 {
        self.norms[position]
    }

    /// The sum of the squares of all weights.
    pub fn squared_norm(self) -> f64 {
        self.norms.iter().fold(0.0, |sum, norm| sum + norm)
    }
}

const PREFETCHED: usize = 512;

/// Consecutive samples, in a few long vectors.
#[derive(Debug)]
struct Sheet {
    /// Whether each sample is one token with every attribute. They then share one list of `ids`.
    is_dense: bool,
    ids: Vec<u32>,
    /// Empty as long as all are 1.
    weights: Vec<f64>,
    /// Where each token starts in `ids`, and each sample among the tokens; then the end.
    token_starts: Vec<usize>,
    sample_starts: Vec<usize>,
    norms: Vec<f64>,
}

impl Sheet {
    const EMPTY: Self = Self {
        is_dense: false,
        ids: Vec::new(),
        weights: Vec::new(),
        token_starts: Vec::new(),
        sample_starts: Vec::new(),
        norms: Vec::new(),
    };

    #[inline]
    fn sample(&self, row: usize) -> Tokens<'_> {
        let (first, end) = (self.sample_starts[row], self.sample_starts[row + 1]);
        let own = self.token_starts[first]..self.token_starts[end];
        Tokens {
            ids: if self.is_dense {
                &self.ids
            } else {
                &self.ids[own.clone()]
            },
            weights: self.weights.get(own).unwrap_or(&[]),
            starts: &self.token_starts[first..=end],
            norms: &self.norms[first..end],
        }
    }

    /// Makes room for `times` the present entries, which spares them many moves and small pages.
    fn reserve(&mut self, times: usize) {
        fn enlarged<T: Copy>(values: &[T], times: usize) -> Vec<T> {
            let mut larger = pages::with_capacity((values.len() * times).min(1 << 28));
            larger.extend_from_slice(values);
            larger
        }
        (self.ids, self.weights) = (enlarged(&self.ids, times), enlarged(&self.weights, times));
    }

    /// Ends the token whose ids have been added, and which have these `weights`.
    fn end_token(&mut self, weights: &[f64]) {
        let is_plain = self.weights.is_empty() && weights.iter().all(|&weight| weight == 1.0);
        if !is_plain {
            self.weights.resize(self.ids.len() - weights.len(), 1.0);
            self.weights.extend(weights);
        }
        // An empty `sum` is −0, which would flip the sign of a step that is divided by it.
        let norm = weights
            .iter()
            .fold(0.0, |sum, weight| sum + weight * weight);
        self.norms.push(norm);
        self.token_starts.push(self.ids.len());
    }
}

/// Gives the attributes of the sample at a row. It may build them in the empty space that it is lent.
pub(crate) trait Describe: Sync {
    fn describe<'a>(&'a self, row: usize, space: &'a mut Attributes) -> Result<&'a Attributes>;
}

impl<F: Fn(usize, &mut Attributes) + Sync> Describe for F {
    fn describe<'a>(&'a self, row: usize, space: &'a mut Attributes) -> Result<&'a Attributes> {
        self(row, space);
        Ok(space)
    }
}

/// Samples whose attributes have been extracted and numbered, ready for any number of fits.
/// Cloning it and selecting rows copy none of them.
#[derive(Debug, Clone)]
pub struct Corpus {
    interned: Arc<Interned>,
    selection: Selection,
    pub(crate) has_transitions: bool,
}

#[derive(Debug)]
struct Interned {
    vocabulary: Vocabulary,
    sheets: Vec<Sheet>,
    samples_per_sheet: usize,
}

impl Samples for Corpus {
    fn len(&self) -> usize {
        self.selection.len()
    }

    fn select(&self, rows: &[usize]) -> Self {
        Self {
            selection: self.selection.select(rows),
            ..self.clone()
        }
    }
}

/// The fewest samples that are worth a vocabulary of their own on another thread.
const SAMPLES_PER_TASK: usize = 256;

impl Corpus {
    /// Ids follow the order of first occurrence, however the work is split. That also puts the
    /// weights of a sample's rare attributes side by side in memory.
    pub(crate) fn new(rows: usize, samples: &dyn Describe, context: &Context) -> Result<Self> {
        let size = rows
            .div_ceil(rayon::current_num_threads())
            .max(SAMPLES_PER_TASK);
        let parts = context.run_parts("attributes", rows.div_ceil(size), |part, context| {
            let mut builder = Builder::new();
            let mut space = Attributes::default();
            for row in part * size..rows.min((part + 1) * size) {
                context.check()?;
                space.clear();
                builder.push(row, samples.describe(row, &mut space)?)?;
                if row == part * size + size / 16 {
                    builder.sheet.reserve(20);
                }
            }
            Ok((builder.vocabulary, builder.sheet))
        })?;
        let mut parts = parts.into_iter();
        let (mut vocabulary, first) = parts
            .next()
            .unwrap_or((Vocabulary::default(), Sheet::EMPTY));
        let mut sheets = vec![first];
        for (own, mut sheet) in parts {
            let ids: Vec<u32> = own
                .iter()
                .map(|attribute| vocabulary.intern(attribute))
                .collect();
            (sheet.ids.par_iter_mut().with_min_len(1 << 16)).for_each(|id| *id = ids[*id as usize]);
            sheets.push(sheet);
        }
        Ok(Self::of_sheets(rows, vocabulary, sheets, size))
    }

    /// Each row of `x` as one token that has every column, and then the `constant` attribute.
    pub(crate) fn dense(x: &MatrixView, constant: Option<(Attribute, f64)>) -> Result<Self> {
        x.check_finite()?;
        let mut vocabulary = Vocabulary::default();
        let columns = (0..x.columns() as u32).map(Attribute::Number);
        for attribute in columns.chain(constant.map(|(attribute, _)| attribute)) {
            vocabulary.push(attribute);
        }
        let (rows, width) = (x.len(), vocabulary.len());
        let mut weights = pages::zeros(rows * width);
        let copy = |(row, weights): (usize, &mut [f64])| {
            with_rows!(x, x => x.row(row).entries().for_each(|(column, value)| weights[column] = value));
            weights[x.columns()..].fill(constant.map_or(0.0, |(_, weight)| weight));
            dot(weights, weights)
        };
        let copies = weights.par_chunks_mut(width).enumerate();
        let sheet = Sheet {
            is_dense: true,
            ids: (0..width as u32).collect(),
            norms: copies.with_min_len(x.rows_per_task()).map(copy).collect(),
            weights,
            token_starts: (0..=rows).map(|row| row * width).collect(),
            sample_starts: (0..=rows).collect(),
        };
        Ok(Self::of_sheets(rows, vocabulary, vec![sheet], rows))
    }

    fn of_sheets(
        rows: usize,
        vocabulary: Vocabulary,
        sheets: Vec<Sheet>,
        samples_per_sheet: usize,
    ) -> Self {
        Self {
            interned: Arc::new(Interned {
                vocabulary,
                sheets,
                samples_per_sheet,
            }),
            selection: Selection::all(rows),
            has_transitions: false,
        }
    }

    /// The number of distinct attributes.
    pub fn attributes(&self) -> usize {
        self.vocabulary().len()
    }

    pub(crate) fn vocabulary(&self) -> &Vocabulary {
        &self.interned.vocabulary
    }

    #[inline]
    pub(crate) fn sample(&self, row: usize) -> Tokens<'_> {
        let (row, size) = (self.selection.source(row), self.interned.samples_per_sheet);
        self.interned.sheets[row / size].sample(row % size)
    }
}

struct Builder {
    vocabulary: Vocabulary,
    sheet: Sheet,
    /// The weights of the current token.
    weights: Vec<f64>,
    /// Where in the sheet each id was last put, counted from 1.
    places: Vec<usize>,
}

impl Builder {
    fn new() -> Self {
        let sheet = Sheet {
            token_starts: vec![0],
            sample_starts: vec![0],
            ..Sheet::EMPTY
        };
        Self {
            vocabulary: Vocabulary::default(),
            sheet,
            weights: Vec::new(),
            places: Vec::new(),
        }
    }

    fn push(&mut self, row: usize, attributes: &Attributes) -> Result<()> {
        let Self {
            vocabulary,
            sheet,
            weights,
            places,
        } = self;
        for position in 0..attributes.len() {
            let start = sheet.ids.len();
            weights.clear();
            for (attribute, weight) in attributes.token(position) {
                if !weight.is_finite() {
                    return Err(not_finite(row, attribute, weight));
                }
                if weight == 0.0 {
                    continue;
                }
                let id = vocabulary.intern(attribute);
                if id as usize == places.len() {
                    places.push(0);
                }
                let place = &mut places[id as usize];
                if *place > start {
                    weights[*place - 1 - start] += weight;
                } else {
                    sheet.ids.push(id);
                    weights.push(weight);
                    *place = sheet.ids.len();
                }
            }
            sheet.end_token(weights);
        }
        sheet.sample_starts.push(sheet.norms.len());
        Ok(())
    }
}

#[cold]
pub(crate) fn not_finite(row: usize, attribute: Attribute, value: f64) -> Error {
    match attribute {
        Attribute::Number(column) => wideberth_vectors::Error::NotFinite {
            row,
            column: column as usize,
            value,
        }
        .into(),
        Attribute::Name(name) => Error::Data(format!(
            "row {row}: the weight {value} of the attribute {name:?} is not a finite number"
        )),
    }
}
