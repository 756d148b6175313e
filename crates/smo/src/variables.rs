//! The variables β = yα with their bounds and scores.

use wideberth_estimator::{FitReport, Stop};

use crate::{Problem, Solution};

/// One variable.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Variable {
    /// Its position in the problem.
    pub id: u32,
    /// Its point: its row and column of K, counted among the problem's distinct points.
    pub point: u32,
    /// Steps stay within a group. With a fixed Σα the signs are two groups; otherwise there is one.
    pub group: u8,
    pub value: f64,
    pub lower: f64,
    pub upper: f64,
    /// The negative gradient.
    pub score: f64,
}

impl Variable {
    #[inline]
    pub fn can_rise(&self) -> bool {
        self.value < self.upper
    }

    #[inline]
    pub fn can_fall(&self) -> bool {
        self.value > self.lower
    }

    #[inline]
    pub fn is_free(&self) -> bool {
        self.can_rise() & self.can_fall()
    }

    /// The upper bound if `change` is positive, and otherwise the lower one.
    #[inline]
    pub fn bound_towards(&self, change: f64) -> f64 {
        if change > 0.0 { self.upper } else { self.lower }
    }

    /// Adds `change`. A value that ends within rounding of its bound is set on it, and so not free.
    #[inline]
    pub fn shift(&mut self, change: f64) {
        let bound = self.bound_towards(change);
        let reaches = change.abs() > (1.0 - 8.0 * f64::EPSILON) * (bound - self.value).abs();
        self.value = if reaches { bound } else { self.value + change };
    }

    /// The score, or −∞ if the variable cannot rise.
    #[inline]
    pub fn rising_score(&self) -> f64 {
        std::hint::select_unpredictable(self.can_rise(), self.score, f64::NEG_INFINITY)
    }

    /// The score, or ∞ if the variable cannot fall.
    #[inline]
    pub fn falling_score(&self) -> f64 {
        std::hint::select_unpredictable(self.can_fall(), self.score, f64::INFINITY)
    }
}

/// The variables at the start, with the scores that they would have if K were 0.
pub(crate) fn starting(problem: &Problem, points: &[u32]) -> Vec<Variable> {
    let variable = |(id, &point): (usize, &u32)| {
        let (sign, bound) = (problem.signs[id], problem.signs[id] * problem.upper[id]);
        Variable {
            id: id as u32,
            point,
            group: u8::from(problem.fixed_sum && sign < 0.0),
            value: sign * problem.start[id],
            lower: bound.min(0.0),
            upper: bound.max(0.0),
            score: -sign * problem.linear[id],
        }
    };
    points.iter().enumerate().map(variable).collect()
}

/// The scores of a group's maximal violating pair.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Extremes {
    /// The highest score among variables that can rise.
    pub highest: f64,
    /// The lowest score among variables that can fall.
    pub lowest: f64,
}

impl Extremes {
    /// The extremes of each group.
    pub fn of(variables: &[Variable]) -> [Self; 2] {
        let mut groups = [Self {
            highest: f64::NEG_INFINITY,
            lowest: f64::INFINITY,
        }; 2];
        for variable in variables {
            let group = &mut groups[usize::from(variable.group & 1)];
            if variable.rising_score() > group.highest {
                group.highest = variable.score;
            }
            if variable.falling_score() < group.lowest {
                group.lowest = variable.score;
            }
        }
        groups
    }

    /// The larger of the groups' gaps, and at least 0.
    pub fn gap(groups: &[Self; 2]) -> f64 {
        groups
            .iter()
            .fold(0.0, |gap, group| (group.highest - group.lowest).max(gap))
    }

    /// The middle of the two scores, or the one that exists.
    pub fn midpoint(self) -> f64 {
        match (self.highest.is_finite(), self.lowest.is_finite()) {
            (true, true) => self.highest.midpoint(self.lowest),
            (true, false) => self.highest,
            (false, true) => self.lowest,
            (false, false) => 0.0,
        }
    }
}

/// The solution that all `variables`, in the problem's order, amount to.
pub(crate) fn solution(
    problem: &Problem,
    variables: &[Variable],
    stop: Stop,
    iterations: u64,
    gradient_error: f64,
) -> Solution {
    let alpha: Vec<_> = variables
        .iter()
        .map(|variable| variable.value.abs())
        .collect();
    let gradient: Vec<_> = variables
        .iter()
        .zip(&problem.signs)
        .map(|(variable, sign)| -sign * variable.score)
        .collect();
    let objective = (0..alpha.len())
        .map(|i| alpha[i] * (gradient[i] + problem.linear[i]))
        .sum::<f64>()
        / 2.0;

    let extremes = Extremes::of(variables);
    let [positive, negative] = [0, 1].map(|group| {
        let free = variables
            .iter()
            .filter(|variable| variable.group == group && variable.is_free());
        let (sum, count) = free.fold((0.0, 0.0), |(sum, count), variable| {
            (sum + variable.score, count + 1.0)
        });
        if count > 0.0 {
            sum / count
        } else {
            extremes[usize::from(group)].midpoint()
        }
    });
    let (bias, margin) = if problem.fixed_sum {
        (positive.midpoint(negative), (negative - positive) / 2.0)
    } else {
        (positive, 0.0)
    };
    let report = FitReport {
        stop,
        iterations,
        objective,
        gap: Extremes::gap(&extremes),
    };
    Solution {
        alpha,
        gradient,
        gradient_error,
        bias,
        margin,
        report,
    }
}
