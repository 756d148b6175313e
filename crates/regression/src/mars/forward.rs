//! The forward pass, which grows the terms together with an orthonormal basis of them.

use rayon::prelude::*;
use wideberth_linalg::Subset;
use wideberth_vectors::products::{add_scaled, rescale};
use wideberth_vectors::slices::dot;

use super::candidate::{Block, Candidate, Factors};
use crate::design::{Design, Target};
use crate::{Context, Hinge, Mars, Result, Side};

/// The chance that a run of noise is taken for a knot, in Friedman's spans.
const FALSE_KNOT: f64 = 0.05;
/// A term is left out if this share of its squared length is new.
const DEPENDENT: f64 = 1e-12;
/// The bytes that interactions' candidates may take. Past that, the least promising are dropped.
const MEMORY: usize = 1 << 30;

/// Vectors are by row and carry √w. Hinges name slots, and their values are scaled as the design is.
pub(super) struct Forward<'a> {
    settings: &'a Mars,
    design: &'a Design<'a>,
    counts: Vec<f64>,
    raw: Vec<Vec<f64>>,
    /// For each slot, the scaled values, and the rows by descending value.
    sorted: Vec<(Vec<f64>, Vec<u32>)>,
    target: Vec<f64>,
    residuals: Vec<f64>,
    terms: Vec<Vec<Hinge>>,
    values: Vec<Vec<f64>>,
    basis: Vec<Vec<f64>>,
    /// The coordinates of each term, and those of the target.
    coordinates: Vec<Vec<f64>>,
    projections: Vec<f64>,
    blocks: Vec<Block>,
    candidates: Vec<Candidate>,
}

impl<'a> Forward<'a> {
    pub fn new(settings: &'a Mars, design: &'a Design<'a>, y: &Target) -> Result<Self> {
        let raw = design.raw_columns("MARS")?;
        let sort = |(slot, raw): (usize, &Vec<f64>)| {
            let mut order: Vec<(f64, u32)> = raw.iter().copied().zip(0..).collect();
            order.sort_by(|a, b| b.0.total_cmp(&a.0));
            let scaled = raw
                .iter()
                .map(|x| (x - design.shift[slot]) * design.scale[slot]);
            (
                scaled.collect(),
                order.into_iter().map(|(_, row)| row).collect(),
            )
        };
        let target: Vec<f64> = y
            .values
            .iter()
            .zip(&design.shares)
            .map(|(y, share)| y * share.sqrt())
            .collect();
        Ok(Self {
            settings,
            design,
            counts: design
                .counts(settings.weighting)
                .map_or_else(|| vec![1.0; design.rows()], <[_]>::to_vec),
            sorted: raw.par_iter().enumerate().map(sort).collect(),
            raw,
            residuals: target.clone(),
            target,
            terms: Vec::new(),
            values: Vec::new(),
            basis: Vec::new(),
            coordinates: Vec::new(),
            projections: Vec::new(),
            blocks: Vec::new(),
            candidates: Vec::new(),
        })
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
        let max_terms = max_terms.unwrap_or((2 * self.design.slots.width).clamp(20, 200) + 1);
        self.add(Vec::new());
        let (variance, observations) = (self.rss(), self.counts.iter().sum());
        start[1..].iter().for_each(|term| self.add(term.clone()));
        let (noise, mut known) = (1e-12 * variance, 0);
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
            self.score_candidates(known, price, context)?;
            known = self.terms.len();
            // Of equal gains, such as those of repeated columns, the first wins.
            let best = self.candidates.iter().reduce(|a, b| {
                if b.best.gain > a.best.gain + noise {
                    b
                } else {
                    a
                }
            });
            let Some(&Candidate {
                parent, slot, best, ..
            }) = best.filter(|c| c.best.gain > (threshold * variance).max(noise))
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
                    knot: self.raw[slot][best.row],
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
        let mut values = self.design.roots();
        for hinge in &hinges {
            let (raw, scale) = (&self.raw[hinge.column], self.design.scale[hinge.column]);
            values
                .iter_mut()
                .zip(raw)
                .for_each(|(value, &x)| *value *= hinge.at(x) * scale);
        }
        let (mut new, mut coordinates) = (values.clone(), vec![0.0; self.basis.len()]);
        // The second round removes what rounding left of the first.
        for _ in 0..2 {
            for (vector, coordinate) in self.basis.iter().zip(&mut coordinates) {
                let along = dot(vector, &new);
                add_scaled(&mut new, -along, vector);
                *coordinate += along;
            }
        }
        let squares = dot(&new, &new);
        if squares <= DEPENDENT * dot(&values, &values) {
            return;
        }
        coordinates.push(squares.sqrt());
        rescale(&mut new, squares.sqrt().recip());
        let projection = dot(&new, &self.residuals);
        add_scaled(&mut self.residuals, -projection, &new);
        self.terms.push(hinges);
        self.values.push(values);
        self.basis.push(new);
        self.coordinates.push(coordinates);
        self.projections.push(projection);
    }

    /// Brings the candidates up to date with the terms from `known` on.
    fn score_candidates(&mut self, known: usize, price: f64, context: &Context) -> Result<()> {
        for (vectors, targets) in self.basis[known..]
            .chunks(2)
            .zip(self.projections[known..].chunks(2))
        {
            let pair = |row: usize| {
                [
                    vectors[0][row],
                    vectors.get(1).map_or(0.0, |second| second[row]),
                ]
            };
            self.blocks.push(Block {
                vectors: (0..self.target.len()).map(pair).collect(),
                targets: [targets[0], targets.get(1).copied().unwrap_or(0.0)],
            });
        }
        let parents = (known..self.terms.len())
            .filter(|&parent| self.terms[parent].len() < self.settings.degree);
        let pairs: Vec<[usize; 2]> = parents
            .flat_map(|parent| (0..self.raw.len()).map(move |slot| [parent, slot]))
            .filter(|&[parent, slot]| self.terms[parent].iter().all(|hinge| hinge.column != slot))
            .collect();
        let mut candidates = std::mem::take(&mut self.candidates);
        let least = (1_usize << 12).div_ceil(self.target.len());
        candidates.par_extend(
            pairs
                .into_par_iter()
                .with_min_len(least)
                .map(|pair| self.candidate(pair)),
        );
        // New candidates, which come last, have the most to sweep, so tasks are kept small.
        candidates
            .par_chunks_mut(least)
            .with_max_len(1)
            .try_for_each(|candidates| {
                for candidate in candidates {
                    candidate.update(
                        self.factors([candidate.parent, candidate.slot]),
                        &self.blocks,
                        price,
                    );
                }
                context.check()
            })?;
        let bytes = |candidate: &Candidate| {
            if candidate.parent == 0 {
                0
            } else {
                candidate.bytes()
            }
        };
        if candidates.iter().map(bytes).sum::<usize>() > MEMORY {
            candidates.sort_by(|a, b| b.best.gain.total_cmp(&a.best.gain));
            let mut used = 0;
            candidates.retain(|candidate| {
                used += bytes(candidate);
                used <= MEMORY || candidate.parent == 0
            });
        }
        self.candidates = candidates;
        Ok(())
    }

    fn factors(&self, [parent, slot]: [usize; 2]) -> Factors<'_> {
        Factors {
            b: &self.values[parent],
            x: &self.sorted[slot].0,
        }
    }

    fn candidate(&self, pair @ [parent, slot]: [usize; 2]) -> Candidate {
        let factors = self.factors(pair);
        let rows: Vec<u32> = self.sorted[slot]
            .1
            .iter()
            .copied()
            .filter(|&row| factors.b[row as usize] != 0.0)
            .collect();
        let (columns, observations) = (
            self.raw.len() as f64,
            rows.iter()
                .map(|&row| self.counts[row as usize])
                .sum::<f64>(),
        );
        let min_span = -(-(-FALSE_KNOT).ln_1p() / (columns * observations)).log2() / 2.5;
        let end_span = 3.0 - (FALSE_KNOT / columns).log2();
        let span = |given: Option<usize>, usual: f64| {
            given.map_or(usual.floor().max(1.0), |span| span as f64)
        };
        let spans = [
            span(self.settings.min_span, min_span),
            span(self.settings.end_span, end_span) * if parent == 0 { 1.0 } else { 2.0 },
        ];
        Candidate::new(pair, rows, factors, &self.counts, &self.target, spans)
    }
}
