//! The trait behind every gradient method, and the vectorised loop that applies one.

use wideberth_estimator::Result;
use wideberth_vectors::{Float, simd::Aligned, vectorized};

/// How a gradient moves the parameters.
///
/// ```
/// use wideberth_optim::{Step, UpdateRule};
/// use wideberth_vectors::Float;
///
/// struct SignDescent;
///
/// impl UpdateRule for SignDescent {
///     fn update<T: Float>(&self, step: Step<'_, T>) {
///         let rate = T::from_f64(step.rate);
///         step.subtract(|g, _, _| if g < T::ZERO { -rate } else { rate });
///     }
/// }
/// ```
pub trait UpdateRule {
    /// Takes one step.
    fn update<T: Float>(&self, step: Step<'_, T>);

    /// The learning rate when none is given.
    fn default_rate(&self) -> f64 {
        0.01
    }

    /// Fails if a parameter of the rule is out of range.
    fn validate(&self) -> Result<()> {
        Ok(())
    }
}

/// One step that an [`UpdateRule`] is to take.
#[derive(Debug)]
pub struct Step<'a, T> {
    /// The number of this step, from 1.
    pub t: f64,
    /// The learning rate.
    pub rate: f64,
    parameters: &'a mut [T],
    gradient: &'a [T],
    memory: &'a mut [Aligned<T>; 2],
}

impl<T: Float> Step<'_, T> {
    /// Subtracts `change(g, m, v)` from each parameter, where `g` is its gradient, and `m` and `v`
    /// are two numbers, at first 0, that are kept for it from step to step.
    #[inline(always)]
    pub fn subtract(self, change: impl Fn(T, &mut T, &mut T) -> T) {
        let [m, v] = self.memory;
        vectorized!(_ => subtract(self.parameters, self.gradient, m, v, change));
    }
}

#[inline(always)]
fn subtract<T: Float>(
    parameters: &mut [T],
    gradient: &[T],
    m: &mut [T],
    v: &mut [T],
    change: impl Fn(T, &mut T, &mut T) -> T,
) {
    // An average that only decays would become subnormal, which some processors handle very slowly.
    let tiny = T::from_f64(4.0 / T::MAX.to_f64());
    let flushed = |x: T| if (x < tiny) & (x > -tiny) { T::ZERO } else { x };
    for (((parameter, &g), m), v) in parameters.iter_mut().zip(gradient).zip(m).zip(v) {
        let (mut new_m, mut new_v) = (*m, *v);
        *parameter -= change(g, &mut new_m, &mut new_v);
        (*m, *v) = (flushed(new_m), flushed(new_v));
    }
}

/// What an update rule remembers about some parameters, which may be `f32` or `f64`.
#[derive(Debug)]
pub struct State<T> {
    steps: u64,
    memory: [Aligned<T>; 2],
}

impl<T: Float> State<T> {
    /// The state of `len` parameters before their first step.
    pub fn new(len: usize) -> Self {
        Self {
            steps: 0,
            memory: [Aligned::zeros(len), Aligned::zeros(len)],
        }
    }

    /// Moves `parameters` by one step of `rule`.
    ///
    /// # Panics
    /// If the lengths differ.
    pub fn step(
        &mut self,
        rule: &impl UpdateRule,
        rate: f64,
        parameters: &mut [T],
        gradient: &[T],
    ) {
        let len = self.memory[0].len();
        assert!(
            parameters.len() == len && gradient.len() == len,
            "the lengths differ"
        );
        self.steps += 1;
        rule.update(Step {
            t: self.steps as f64,
            rate,
            parameters,
            gradient,
            memory: &mut self.memory,
        });
    }
}
