//! The mean loss of one binary or multinomial fit, with its first and second derivatives.

use wideberth_vectors::products::{gram, rescale};
use wideberth_vectors::{slices::dot, vectorized};

use super::loss::cross_entropy;
use crate::design::{Passes, Rough};

pub(super) struct Problem<'a> {
    pub passes: &'a Passes<'a>,
    pub codes: &'a [u32],
    /// 1 for two classes, and otherwise their number.
    pub outputs: usize,
    pub l1: &'a [f64],
    pub l2: &'a [f64],
    pub is_penalized: bool,
}

/// Coefficients, with a row for each entry of z, and what follows from them.
pub(super) struct State {
    pub c: Vec<f64>,
    /// The objective.
    pub value: f64,
    /// The gradient of the loss alone.
    pub gradient: Vec<f64>,
    /// Each row's probability for each output.
    pub probabilities: Vec<f64>,
}

impl Problem<'_> {
    /// The best intercepts alone.
    pub fn start(&self) -> Vec<f64> {
        let design = self.passes.design;
        let mut c = vec![0.0; design.width() * self.outputs];
        let mut shares = vec![f64::MIN_POSITIVE; self.outputs.max(2)];
        self.codes
            .iter()
            .zip(&design.shares)
            .for_each(|(&code, share)| shares[code as usize] += share);
        match self.outputs {
            _ if !design.intercept => {}
            1 => c[0] = shares[1].ln() - shares[0].ln(),
            _ => c
                .iter_mut()
                .zip(shares)
                .for_each(|(c, share)| *c = share.ln()),
        }
        c
    }

    /// Makes the classes' coefficients sum to 0 wherever no penalty decides their common level.
    pub fn centre(&self, c: &mut [f64]) {
        let free = if self.is_penalized { 1 } else { usize::MAX };
        for row in c
            .chunks_mut(self.outputs)
            .take(free)
            .filter(|row| row.len() > 1)
        {
            let mean = row.iter().sum::<f64>() / row.len() as f64;
            row.iter_mut().for_each(|c| *c -= mean);
        }
    }

    /// Returns the rows' part of the loss, and replaces their scores by its derivatives. Their
    /// probabilities go to `kept`, unless that is empty.
    pub fn loss(&self, rows: &[usize], scores: &mut [f64], kept: &mut [f64]) -> f64 {
        let shares = &self.passes.design.shares;
        let truths = rows
            .iter()
            .map(|&row| (self.codes[row] as usize, shares[row]));
        let loss = cross_entropy(scores, truths.clone());
        kept.copy_from_slice(&scores[..kept.len()]);
        if self.outputs == 1 {
            for (p, (code, share)) in scores.iter_mut().zip(truths) {
                *p = share * (*p - code as f64);
            }
            return loss;
        }
        for (p, (code, share)) in scores.chunks_exact_mut(self.outputs).zip(truths) {
            let own = share * (p[code] - 1.0);
            p.iter_mut().for_each(|p| *p *= share);
            p[code] = own;
        }
        loss
    }

    pub fn penalty(&self, c: &[f64]) -> f64 {
        let rows = c
            .chunks_exact(self.outputs)
            .zip(self.l1.iter().zip(self.l2));
        rows.map(|(c, (l1, l2))| {
            c.iter()
                .map(|c| c.abs() * (l1 + 0.5 * l2 * c.abs()))
                .sum::<f64>()
        })
        .sum()
    }

    pub fn state(&self, c: Vec<f64>) -> State {
        let shares = &self.passes.design.shares;
        let (mut gradient, mut probabilities) =
            (vec![0.0; c.len()], vec![0.0; shares.len() * self.outputs]);
        let visit =
            |rows: &[usize], scores: &mut [f64], kept: &mut [f64]| self.loss(rows, scores, kept);
        let loss = self
            .passes
            .over_all(&c, &mut probabilities, &mut gradient, &visit);
        State {
            value: loss + self.penalty(&c),
            c,
            gradient,
            probabilities,
        }
    }

    /// The objective's derivative along `direction`, over the coefficients at which it has one.
    pub fn slope_along(&self, state: &State, direction: &[f64]) -> f64 {
        let terms = state
            .c
            .iter()
            .zip(&state.gradient)
            .zip(direction)
            .enumerate();
        let moving = terms.filter(|&(_, ((&c, _), &step))| c != 0.0 && step != 0.0);
        let term = |(at, ((&c, slope), step)): (usize, ((&f64, &f64), &f64))| {
            let j = at / self.outputs;
            step * (slope + self.l2[j] * c + self.l1[j].copysign(c))
        };
        moving.map(term).sum()
    }

    /// Adds the gradient of the L2 penalty at `c` to `sums`.
    pub fn add_l2(&self, c: &[f64], sums: &mut [f64]) {
        let rows = sums
            .chunks_exact_mut(self.outputs)
            .zip(c.chunks_exact(self.outputs));
        for ((sums, c), l2) in rows.zip(self.l2) {
            sums.iter_mut().zip(c).for_each(|(sum, c)| *sum += l2 * c);
        }
    }

    /// Writes the Hessian times `direction`. A row's Hessian in its scores is diag(p) − ppᵀ.
    pub fn multiply(
        &self,
        rough: Option<&Rough>,
        probabilities: &[f64],
        direction: &[f64],
        product: &mut [f64],
    ) {
        let shares = &self.passes.design.shares;
        let visit = |rows: &[usize], changes: &mut [f64]| {
            vectorized!(_ => for (&row, changes) in rows.iter().zip(changes.chunks_exact_mut(self.outputs)) {
                let (p, share) = (&probabilities[row * self.outputs..][..self.outputs], shares[row]);
                let mean = dot(changes, p);
                for (change, p) in changes.iter_mut().zip(p) {
                    *change = share * p * (*change - mean);
                }
            });
        };
        match rough {
            Some(rough) => rough.pass(direction, product, &visit),
            None => self.passes.multiply(direction, product, &visit),
        }
        self.add_l2(direction, product);
    }

    /// The loss's Hessian in the coefficients of the first `outputs` outputs, one output after another.
    pub fn hessian(&self, probabilities: &[f64], outputs: usize) -> Vec<f64> {
        let (design, width) = (self.passes.design, self.l2.len());
        let size = outputs * width;
        // Between outputs it is −Σ w·pₖpₗ·zzᵀ, and within one it is Σ w·pₖ(1 − pₖ)·zzᵀ.
        let mut hessian = gram(
            if outputs > 1 { design.rows() } else { 0 },
            size,
            &|row, blocks: &mut [f64]| {
                for (z, p) in blocks
                    .chunks_mut(width)
                    .zip(&probabilities[row * self.outputs..])
                {
                    design.write(row, z);
                    rescale(z, p * design.shares[row].sqrt());
                }
            },
        );
        rescale(&mut hessian, -1.0);
        for k in 0..outputs {
            let rows = probabilities[k..]
                .iter()
                .step_by(self.outputs)
                .zip(&design.shares);
            let block = design.gram::<f64>(
                &rows
                    .map(|(p, share)| share * p * (1.0 - p))
                    .collect::<Vec<_>>(),
                None,
            );
            for (j, row) in block.chunks(width).enumerate() {
                hessian[(k * width + j) * size + k * width..][..width].copy_from_slice(row);
            }
        }
        hessian
    }

    /// Each row's weight times p(1 − p), averaged over the outputs.
    pub fn mean_curvatures(&self, probabilities: &[f64]) -> Vec<f64> {
        let (shares, each) = (&self.passes.design.shares, (self.outputs as f64).recip());
        let rows = probabilities.chunks_exact(self.outputs).zip(shares);
        rows.map(|(p, share)| share * each * p.iter().map(|p| p * (1.0 - p)).sum::<f64>())
            .collect()
    }
}
