//! Samples as the solvers see them: tokens whose attributes have been given ids.

use std::sync::Arc;

use rayon::prelude::*;
use wideberth_estimator::{Attribute, Attributes, Context, Error, Result};
use wideberth_vectors::{Samples, Selection, pages::prefetch, slices::dot};

use crate::vocabulary::Vocabulary;

/// The attributes of the tokens of one sample. No token has an id twice.
#[derive(Debug, Clone, Default)]
pub(crate) struct Tokens {
    ids: Vec<u32>,
    /// Empty if all are 1.
    weights: Vec<f64>,
    ends: Vec<usize>,
}

impl Tokens {
    pub const NONE: &Self = &Self {
        ids: Vec::new(),
        weights: Vec::new(),
        ends: Vec::new(),
    };

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// The ids of a token's attributes, and their weights unless all are 1.
    #[inline(always)]
    pub fn token(&self, position: usize) -> (&[u32], &[f64]) {
        let start = position
            .checked_sub(1)
            .map_or(0, |before| self.ends[before]);
        let range = start..self.ends[position];
        (
            &self.ids[range.clone()],
            self.weights.get(range).unwrap_or(&[]),
        )
    }

    /// Calls `visit(id, weight)` for each attribute of a token.
    #[inline(always)]
    pub fn for_each(&self, position: usize, mut visit: impl FnMut(usize, f64)) {
        match self.token(position) {
            (ids, []) => ids.iter().for_each(|&id| visit(id as usize, 1.0)),
            (ids, weights) => {
                (ids.iter().zip(weights)).for_each(|(&id, &weight)| visit(id as usize, weight))
            }
        }
    }

    /// Starts loading them, or the beginning of a long sample.
    pub fn prefetch(&self) {
        const ENTRIES: usize = 512;
        prefetch(&self.ends[..self.ends.len().min(ENTRIES)]);
        prefetch(&self.ids[..self.ids.len().min(ENTRIES)]);
        prefetch(&self.weights[..self.weights.len().min(ENTRIES)]);
    }

    /// The sum of the squares of a token's weights.
    #[inline]
    pub fn token_norm(&self, position: usize) -> f64 {
        match self.token(position) {
            (ids, []) => ids.len() as f64,
            (_, weights) => dot(weights, weights),
        }
    }

    /// The sum of the squares of all weights.
    pub fn squared_norm(&self) -> f64 {
        (0..self.len())
            .map(|position| self.token_norm(position))
            .sum()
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

#[derive(Debug, Default)]
struct Interned {
    vocabulary: Vocabulary,
    samples: Vec<Tokens>,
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
            let mut builder = Builder::default();
            let mut space = Attributes::default();
            for row in part * size..rows.min((part + 1) * size) {
                context.check()?;
                space.clear();
                builder.push(row, samples.describe(row, &mut space)?)?;
            }
            Ok(builder.interned)
        })?;
        let interned = parts.into_iter().reduce(Interned::join).unwrap_or_default();
        Ok(Self {
            interned: interned.into(),
            selection: Selection::all(rows),
            has_transitions: false,
        })
    }

    /// The number of distinct attributes.
    pub fn attributes(&self) -> usize {
        self.vocabulary().len()
    }

    pub(crate) fn vocabulary(&self) -> &Vocabulary {
        &self.interned.vocabulary
    }

    #[inline]
    pub(crate) fn sample(&self, row: usize) -> &Tokens {
        &self.interned.samples[self.selection.source(row)]
    }
}

impl Interned {
    fn join(mut self, mut next: Self) -> Self {
        let attributes = next.vocabulary.iter();
        let ids: Vec<u32> = attributes
            .map(|attribute| self.vocabulary.intern(attribute))
            .collect();
        next.samples.par_iter_mut().for_each(|tokens| {
            tokens.ids.iter_mut().for_each(|id| *id = ids[*id as usize]);
        });
        self.samples.append(&mut next.samples);
        self
    }
}

#[derive(Default)]
struct Builder {
    interned: Interned,
    tokens: Tokens,
    /// Where in its sample each id was last put.
    places: Vec<u32>,
}

impl Builder {
    fn push(&mut self, row: usize, attributes: &Attributes) -> Result<()> {
        let Tokens { ids, weights, ends } = &mut self.tokens;
        for position in 0..attributes.len() {
            let start = ids.len();
            for (attribute, weight) in attributes.token(position) {
                if !weight.is_finite() {
                    return Err(not_finite(row, attribute, weight));
                }
                if weight == 0.0 {
                    continue;
                }
                let id = self.interned.vocabulary.intern(attribute);
                if id as usize == self.places.len() {
                    self.places.push(u32::MAX);
                }
                let place = &mut self.places[id as usize];
                let offset = (*place as usize).wrapping_sub(start);
                if offset < ids.len() - start && ids[start + offset] == id {
                    weights[start + offset] += weight;
                } else {
                    *place = ids.len() as u32;
                    ids.push(id);
                    weights.push(weight);
                }
            }
            ends.push(ids.len());
        }
        if weights.iter().all(|&weight| weight == 1.0) {
            weights.clear();
        }
        self.interned.samples.push(self.tokens.clone());
        self.tokens.ids.clear();
        self.tokens.weights.clear();
        self.tokens.ends.clear();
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
