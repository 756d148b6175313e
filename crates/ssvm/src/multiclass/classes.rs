//! The multi-class training set, as the solvers see it.

use foldhash::HashMap;
use wideberth_estimator::{Attribute, Context, Result, Samples};
use wideberth_vectors::simd::{Aligned, Simd};
use wideberth_vectors::{MatrixView, Row, Rows, slices::dot, vectorized, with_rows};

use super::features::{BIAS, SampleFeatures, as_tokens};
use super::simplex::Simplex;
use crate::rows::{add_token, argmax, stride};
use crate::solver::{self, Basis, Oracle, Part};
use crate::{Corpus, Rescaling, tokens::Tokens};

/// Up to this many classes, the weights of an attribute for all of them fill a few vectors.
const FEW_CLASSES: usize = 32;
/// From this many classes on, scoring them all outweighs updating the few that have weight.
const MANY_CLASSES: usize = 256;
/// From this many dense columns on, vectors are better filled along a row than across the classes.
const MANY_COLUMNS: usize = 48;

pub(super) struct Classes {
    pub corpus: Corpus,
    truths: Vec<u32>,
    /// For each true class, a row that is padded with −∞.
    pub losses: Vec<Vec<f64>>,
    /// Whether the weights of a class lie together. Otherwise those of an attribute do.
    pub is_planar: bool,
}

impl Classes {
    pub fn new<S: Samples>(
        features: &impl SampleFeatures<S>,
        x: &S,
        truths: Vec<u32>,
        mut losses: Vec<Vec<f64>>,
        context: &Context,
    ) -> Result<Self> {
        let dense = features.as_matrix(x).filter(|(x, _)| is_well_filled(x));
        let corpus = match &dense {
            Some((x, 0.0)) => Corpus::dense(x, None),
            Some((x, bias)) => Corpus::dense(x, Some((Attribute::Name(BIAS), *bias))),
            None => Corpus::new(x.len(), &as_tokens(features, x), context),
        }?;
        for row in &mut losses {
            row.resize(stride(row.len()), f64::NEG_INFINITY);
        }
        let is_planar = dense.is_some() && corpus.attributes() >= MANY_COLUMNS;
        Ok(Self {
            corpus,
            truths,
            losses,
            is_planar,
        })
    }

    pub fn classes(&self) -> usize {
        self.losses.len()
    }

    /// Whether scoring all classes is as fast as scoring the few that have weight.
    pub fn scans_always(&self) -> bool {
        !self.is_planar && self.classes() <= FEW_CLASSES
    }

    /// Gives the bound of each row to the first of its class with the same `originals`.
    pub fn merge_copies(&self, originals: &[usize], bounds: &mut [f64]) {
        let mut firsts = HashMap::default();
        for (row, &original) in originals.iter().enumerate() {
            let first = match self.truths[row] {
                truth if truth == self.truths[original] => original,
                truth => *firsts.entry((original, truth)).or_insert(row),
            };
            let bound = std::mem::take(&mut bounds[row]);
            bounds[first] += bound;
        }
    }

    #[inline(always)]
    pub fn basis_of<'a>(&self, tokens: Tokens<'a>) -> Basis<'a> {
        Basis {
            tokens,
            offset: 0,
            stride: if self.is_planar {
                tokens.entries()
            } else {
                stride(self.classes())
            },
            is_planar: self.is_planar,
        }
    }

    /// Adds each class's score to the padded `scores`.
    #[inline(always)]
    pub fn add_scores<S: Simd>(&self, simd: S, w: &[f64], tokens: Tokens, scores: &mut [f64]) {
        if !self.is_planar {
            return add_token(simd, w, tokens.token(0), scores);
        }
        for (score, plane) in scores.iter_mut().zip(w.chunks_exact(tokens.entries())) {
            *score += dot(plane, tokens.token(0).1);
        }
    }

    /// The weights that `fill` writes as a padded row for each attribute.
    pub fn weights_from(&self, fill: impl FnOnce(&mut [f64])) -> Result<Aligned<f64>> {
        let mut rows = solver::zeros(self.corpus.attributes() * stride(self.classes()))?;
        fill(&mut rows);
        Ok(match self.is_planar {
            true => Aligned::collect(self.places().map(|place| rows[place])),
            false => rows,
        })
    }

    /// A padded row of the weights `w` for each attribute.
    pub fn rows_of(&self, w: Aligned<f64>) -> Result<Aligned<f64>> {
        if !self.is_planar {
            return Ok(w);
        }
        let mut rows = solver::zeros(self.corpus.attributes() * stride(self.classes()))?;
        (self.places().zip(w.iter())).for_each(|(place, &weight)| rows[place] = weight);
        Ok(rows)
    }

    /// Where each planar weight lies among the padded rows.
    fn places(&self) -> impl ExactSizeIterator<Item = usize> {
        let (attributes, stride) = (self.corpus.attributes(), stride(self.classes()));
        (0..attributes * self.classes()).map(move |at| at % attributes * stride + at / attributes)
    }
}

/// Whether a sample of the rows has so few zeros that skipping them would save nothing.
fn is_well_filled(x: &MatrixView) -> bool {
    let rows = (0..x.len()).step_by(x.len().div_ceil(32));
    let count =
        |row| with_rows!(x, x => x.row(row).entries().filter(|entry| entry.1 != 0.0).count());
    3 * rows.clone().map(count).sum::<usize>() > rows.len() * x.columns()
}

impl<'a> Oracle for &'a Classes {
    type Output = u32;
    type Block = Simplex<'a>;

    fn is_costly(&self, _: Rescaling) -> bool {
        self.classes() >= MANY_CLASSES
    }

    fn dimension(&self) -> usize {
        let classes = self.classes();
        self.corpus.attributes()
            * if self.is_planar {
                classes
            } else {
                stride(classes)
            }
    }

    fn rows_per_task(&self) -> usize {
        32
    }

    fn basis(&self, row: usize) -> Basis<'_> {
        self.basis_of(self.corpus.sample(row))
    }

    fn truth(&self, row: usize) -> &u32 {
        &self.truths[row]
    }

    fn most_violated(&self, row: usize, w: &[f64], rescaling: Rescaling) -> Result<(u32, f64)> {
        let (truth, mut scores) = (self.truths[row] as usize, vec![0.0; stride(self.classes())]);
        vectorized!(simd => self.add_scores(simd, w, self.corpus.sample(row), &mut scores));
        let violations = (scores[..self.classes()].iter().zip(&self.losses[truth]))
            .map(|(score, &loss)| rescaling.violation(loss, scores[truth] - score));
        let (class, violation) = argmax(violations);
        Ok((class as u32, violation))
    }

    fn compare(&self, row: usize, &class: &u32, difference: &mut Vec<(Part, f64)>) -> Result<f64> {
        let truth = self.truths[row];
        difference.extend([(Part::token(0, truth), 1.0), (Part::token(0, class), -1.0)]);
        Ok(self.losses[truth as usize][class as usize])
    }
}
