//! The forward pass, which grows the terms together with an orthonormal basis of them.

use rayon::prelude::*;
use wideberth_linalg::Subset;
use wideberth_vectors::products::{add_scaled, rescale};
use wideberth_vectors::{Row, Rows, pages, slices::dot, with_rows};

use super::candidate::{Candidate, Cell, Share};
use crate::design::{Design, Target};
use crate::{Context, Hinge, Mars, Result, Side};

/// The chance that a run of noise is taken for a knot, in Friedman's spans.
const FALSE_KNOT: f64 = 0.05;
/// A term is left out if this share of its squared length is new.
const DEPENDENT: f64 = 1e-12;
/// The bytes that interactions' candidates may take. Past that, the least promising are dropped.
const MEMORY: usize = 1 << 30;

/// The training rows, as every forward pass needs them. Vectors are by row and carry √w.
pub(super) struct Training<'a> {
    design: &'a Design<'a>,
    counts: Vec<f64>,
    /// For each slot, its cells by descending value.
    columns: Vec<Vec<Cell>>,
    target: Vec<f64>,
}

impl<'a> Training<'a> {
    pub fn new(settings: &Mars, design: &'a Design<'a>, y: &Target) -> Result<Self> {
        let sort = |(slot, raw): (usize, Vec<f64>)| {
            let (shift, scale) = (design.shift[slot], design.scale[slot]);
            let mut cells = pages::with_capacity(raw.len());
            cells.extend(raw.into_iter().zip(0..).map(|(x, row)| Cell { x, row }));
            cells.sort_unstable_by(|a, b| b.x.total_cmp(&a.x));
            cells
                .iter_mut()
                .for_each(|cell| cell.x = (cell.x - shift) * scale);
            cells
        };
        let counts = design.counts(settings.weighting);
        Ok(Self {
            design,
            counts: counts.map_or_else(|| vec![1.0; design.rows()], <[_]>::to_vec),
            columns: design
                .raw_columns("MARS")?
                .into_par_iter()
                .enumerate()
                .map(sort)
                .collect(),
            target: y
                .values
                .iter()
                .zip(design.roots())
                .map(|(y, root)| y * root)
                .collect(),
        })
    }
}

/// A term that may be multiplied by another hinge.
struct Parent {
    term: usize,
    values: Vec<f64>,
    /// One for each slot that the term does not use, once they have been scored.
    candidates: Vec<Candidate>,
    /// The number of basis vectors that the candidates know of.
    seen: usize,
}

/// Hinges name slots, and their values are scaled as the design is.
pub(super) struct Forward<'a> {
    settings: &'a Mars,
    training: &'a Training<'a>,
    residuals: Vec<f64>,
    terms: Vec<Vec<Hinge>>,
    basis: Vec<Vec<f64>>,
    /// The coordinates of each term, and those of the target.
    coordinates: Vec<Vec<f64>>,
    projections: Vec<f64>,
    parents: Vec<Parent>,
}

impl<'a> Forward<'a> {
    pub fn new(settings: &'a Mars, training: &'a Training<'a>) -> Self {
        Self {
            settings,
            training,
            residuals: training.target.clone(),
            terms: Vec::new(),
            basis: Vec::new(),
            coordinates: Vec::new(),
            projections: Vec::new(),
            parents: Vec::new(),
        }
    }

    /// Grows the terms `start`, of which the intercept is the first. Returns all terms and the means to
    /// choose among them. If it `prefers_lines`, a bend must gain what its extra term costs in the GCV.
    pub fn run(
        mut self,
        start: &[Vec<Hinge>],
        prefers_lines: bool,
        context: &Context,
    ) -> Result<(Vec<Vec<Hinge>>, Subset)> {
        let Mars {
            max_terms,
            threshold,
            ..
        } = *self.settings;
        let Training {
            design,
            counts,
            columns,
            ..
        } = self.training;
        let max_terms = max_terms.unwrap_or((2 * design.slots.width).clamp(20, 200) + 1);
        self.add(Vec::new());
        let (variance, observations) = (self.rss(), counts.iter().sum());
        start[1..].iter().for_each(|term| self.add(term.clone()));
        let noise = 1e-12 * variance;
        // As in `earth`, a GCV far worse than the intercept's ends the search.
        let hopeless = 11.0 * self.settings.gcv(variance, 1, observations);
        while self.terms.len() < max_terms
            && self.rss() > (threshold * variance).max(noise)
            && self
                .settings
                .gcv(self.rss(), self.terms.len(), observations)
                < hopeless
        {
            context.report("terms", self.terms.len() as f64 / max_terms as f64);

            let [line, bend] = [1, 2].map(|more| {
                self.settings
                    .gcv(1.0, self.terms.len() + more, observations)
            });
            let price = (f64::from(prefers_lines) * self.rss() * (1.0 - line / bend)).max(noise);
            self.score_candidates(price, context)?;
            let known = self.terms.len();
            let all = self.parents.iter().flat_map(|parent| {
                parent
                    .candidates
                    .iter()
                    .map(|c| (parent.term, c.slot, c.best))
            });
            // Of equal gains, such as those of repeated columns, the first wins.
            let best = all.reduce(|a, b| if b.2.gain > a.2.gain + noise { b } else { a });
            let Some((parent, slot, best)) =
                best.filter(|(.., best)| best.gain > (threshold * variance).max(noise))
            else {
                break;
            };
            let sides: &[Side] = if best.is_line {
                &[Side::Both]
            } else {
                &[Side::Above, Side::Below]
            };
            for &side in sides.iter().take(max_terms - known) {
                let hinge = Hinge {
                    column: slot,
                    knot: design.x.get(columns[slot][best.at].row as usize, slot),
                    side,
                };
                self.add([&self.terms[parent][..], &[hinge]].concat());
            }
            if self.terms.len() == known {
                break;
            }
        }
        let rss = self.rss();
        Ok((
            self.terms,
            Subset::new(self.coordinates, self.projections, rss),
        ))
    }

    fn rss(&self) -> f64 {
        dot(&self.residuals, &self.residuals)
    }

    /// Adds a term by Gram-Schmidt, unless the others span it.
    fn add(&mut self, hinges: Vec<Hinge>) {
        let design = self.training.design;
        let mut values = design.roots();
        for hinge in &hinges {
            with_rows!(&design.x, x => for (value, row) in values.iter_mut().zip(x.rows()) {
                *value *= hinge.at(row.value(hinge.column)) * design.scale[hinge.column];
            });
        }
        let length = dot(&values, &values);
        let as_parent = (hinges.len() < self.settings.degree).then(|| values.clone());
        let (mut new, mut coordinates) = (values, vec![0.0; self.basis.len()]);
        // The second round removes what rounding left of the first.
        for _ in 0..2 {
            for (vector, coordinate) in self.basis.iter().zip(&mut coordinates) {
                let along = dot(vector, &new);
                add_scaled(&mut new, -along, vector);
                *coordinate += along;
            }
        }
        let squares = dot(&new, &new);
        if squares <= DEPENDENT * length {
            return;
        }
        coordinates.push(squares.sqrt());
        rescale(&mut new, squares.sqrt().recip());
        let projection = dot(&new, &self.residuals);
        add_scaled(&mut self.residuals, -projection, &new);
        if let Some(values) = as_parent {
            self.parents.push(Parent {
                term: self.terms.len(),
                values,
                candidates: Vec::new(),
                seen: 0,
            });
        }
        self.terms.push(hinges);
        self.basis.push(new);
        self.coordinates.push(coordinates);
        self.projections.push(projection);
    }

    /// Brings the candidates up to date with the basis.
    fn score_candidates(&mut self, price: f64, context: &Context) -> Result<()> {
        let mut parents = std::mem::take(&mut self.parents);
        // New parents, which come last, have the most to sweep, so tasks are kept small.
        parents
            .par_iter_mut()
            .with_max_len(1)
            .try_for_each(|parent| self.score(parent, price, context))?;
        let interactions = parents[1..].iter().flat_map(|parent| &parent.candidates);
        let mut sizes = Vec::from_iter(interactions.map(|c| (c.best.gain, c.bytes())));
        if sizes.iter().map(|(_, bytes)| bytes).sum::<usize>() > MEMORY {
            sizes.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
            let mut used = 0;
            let first_dropped = sizes.iter().find(|(_, bytes)| {
                used += bytes;
                used > MEMORY
            });
            let least = first_dropped.map_or(0.0, |&(gain, _)| gain);
            parents[1..]
                .iter_mut()
                .for_each(|parent| parent.candidates.retain(|c| c.best.gain > least));
        }
        self.parents = parents;
        Ok(())
    }

    fn score(&self, parent: &mut Parent, price: f64, context: &Context) -> Result<()> {
        if parent.seen == 0 {
            parent.candidates = self.candidates(parent);
        }
        let Parent {
            values,
            candidates,
            seen,
            ..
        } = parent;
        let (least, mut weighted) = (self.least_candidates(), pages::with_capacity(values.len()));
        for (pair, targets) in self.basis[*seen..]
            .chunks(2)
            .zip(self.projections[*seen..].chunks(2))
        {
            context.check()?;
            let (last, is_pair) = (pair.len() - 1, f64::from(pair.len() == 2));
            let rows = values.iter().zip(&pair[0]).zip(&pair[last]);
            weighted.clear();
            weighted.extend(rows.map(|((b, first), second)| [b * first, is_pair * b * second]));
            candidates
                .par_iter_mut()
                .with_min_len(least)
                .for_each(|candidate| {
                    candidate.project(
                        &self.training.columns[candidate.slot],
                        &weighted,
                        [targets[0], targets[last]],
                    );
                });
        }
        *seen = self.basis.len();
        candidates
            .par_iter_mut()
            .with_min_len(8 * least)
            .for_each(|candidate| candidate.choose(price));
        Ok(())
    }

    /// The number of candidates that is worth handing to another thread.
    fn least_candidates(&self) -> usize {
        (1_usize << 12).div_ceil(self.residuals.len())
    }

    fn candidates(&self, parent: &Parent) -> Vec<Candidate> {
        let Training {
            counts,
            columns,
            target,
            ..
        } = self.training;
        let share = |((&b, y), count): ((&f64, &f64), &f64)| Share {
            weight: b * b,
            pull: b * y,
            count: f64::from(b != 0.0) * count,
        };
        let mut shares = pages::with_capacity(target.len());
        shares.extend(parent.values.iter().zip(target).zip(counts).map(share));
        let (width, observations) = (
            columns.len() as f64,
            shares.iter().map(|share| share.count).sum::<f64>(),
        );
        let min_span = -(-(-FALSE_KNOT).ln_1p() / (width * observations)).log2() / 2.5;
        let end_span = 3.0 - (FALSE_KNOT / width).log2();
        let span = |given: Option<usize>, usual: f64| {
            given.map_or(usual.floor().max(1.0), |span| span as f64)
        };
        let spans = [
            span(self.settings.min_span, min_span),
            span(self.settings.end_span, end_span) * if parent.term == 0 { 1.0 } else { 2.0 },
        ];
        let slots = (0..columns.len())
            .into_par_iter()
            .with_min_len(self.least_candidates());
        slots
            .filter(|&slot| {
                self.terms[parent.term]
                    .iter()
                    .all(|hinge| hinge.column != slot)
            })
            .map(|slot| Candidate::new(slot, &columns[slot], &shares, observations, spans))
            .collect()
    }
}
