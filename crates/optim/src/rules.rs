//! The nine update rules. In each, g is the gradient, η the learning rate and t the step, from 1.

use wideberth_estimator::{Result, parameter};
use wideberth_vectors::Float;

use crate::{Step, UpdateRule};

/// Plain gradient descent: θ ← θ − ηg.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub struct Sgd;

impl UpdateRule for Sgd {
    fn update<T: Float>(&self, step: Step<'_, T>) {
        let rate = T::from_f64(step.rate);
        step.subtract(|g, _, _| rate * g);
    }
}

/// Declares a rule's parameters with their defaults and ranges.
macro_rules! parameters {
    ($(#[$doc:meta])* $rule:ident { $($(#[$field_doc:meta])* $field:ident: $check:path = $default:expr,)* }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq)]
        pub struct $rule {
            $(
                $(#[$field_doc])*
                #[doc = concat!("The default is ", stringify!($default), ".")]
                pub $field: f64,
            )*
        }

        impl Default for $rule {
            fn default() -> Self {
                Self { $($field: $default),* }
            }
        }

        impl $rule {
            fn check(&self) -> Result<()> {
                $($check(stringify!($field), self.$field)?;)*
                Ok(())
            }
        }
    };
}

/// The rest of an `impl UpdateRule` for a rule declared by `parameters!`.
macro_rules! default_rate {
    ($rate:expr) => {
        fn default_rate(&self) -> f64 {
            $rate
        }

        fn validate(&self) -> Result<()> {
            self.check()
        }
    };
}

parameters! {
    /// Polyak's heavy ball (1964): v ← μv + ηg; θ ← θ − v.
    Momentum {
        /// μ.
        momentum: decay = 0.9,
    }
}

impl UpdateRule for Momentum {
    default_rate!(0.01);

    fn update<T: Float>(&self, step: Step<'_, T>) {
        let [rate, mu] = [step.rate, self.momentum].map(T::from_f64);
        step.subtract(|g, v, _| {
            *v = mu * *v + rate * g;
            *v
        });
    }
}

parameters! {
    /// Nesterov's accelerated gradient (1983): v ← μv + ηg; θ ← θ − (μv + ηg).
    ///
    /// θ is the look-ahead point, at which the method takes its gradients.
    Nesterov {
        /// μ.
        momentum: decay = 0.9,
    }
}

impl UpdateRule for Nesterov {
    default_rate!(0.01);

    fn update<T: Float>(&self, step: Step<'_, T>) {
        let [rate, mu] = [step.rate, self.momentum].map(T::from_f64);
        step.subtract(|g, v, _| {
            *v = mu * *v + rate * g;
            mu * *v + rate * g
        });
    }
}

parameters! {
    /// AdaGrad (Duchi, Hazan and Singer 2011): v ← v + g²; θ ← θ − ηg / (√v + ε).
    AdaGrad {
        /// ε.
        epsilon: parameter::positive = 1e-10,
    }
}

impl UpdateRule for AdaGrad {
    default_rate!(0.1);

    fn update<T: Float>(&self, step: Step<'_, T>) {
        let [rate, epsilon] = [step.rate, self.epsilon].map(T::from_f64);
        step.subtract(|g, v, _| {
            *v += g * g;
            rate * g / (sqrt(*v) + epsilon)
        });
    }
}

parameters! {
    /// Adadelta (Zeiler 2012): v averages g², u averages Δ², and Δ = g·√(u + ε) / √(v + ε) uses the
    /// u of the step before; θ ← θ − ηΔ. The paper has η = 1.
    Adadelta {
        /// The decay of both averages.
        rho: decay = 0.95,
        /// ε.
        epsilon: parameter::positive = 1e-6,
    }
}

impl UpdateRule for Adadelta {
    default_rate!(1.0);

    fn update<T: Float>(&self, step: Step<'_, T>) {
        let [rate, epsilon] = [step.rate, self.epsilon].map(T::from_f64);
        let average = averaging(self.rho);
        step.subtract(|g, u, v| {
            let delta = g * sqrt((*u + epsilon) / (average(v, g * g) + epsilon));
            average(u, delta * delta);
            rate * delta
        });
    }
}

parameters! {
    /// RMSprop (Tieleman and Hinton 2012): v averages g²; θ ← θ − ηg / (√v + ε).
    RmsProp {
        /// The decay of v.
        rho: decay = 0.9,
        /// ε.
        epsilon: parameter::positive = 1e-8,
    }
}

impl UpdateRule for RmsProp {
    default_rate!(0.001);

    fn update<T: Float>(&self, step: Step<'_, T>) {
        let [rate, epsilon] = [step.rate, self.epsilon].map(T::from_f64);
        let average = averaging(self.rho);
        step.subtract(|g, v, _| rate * g / (sqrt(average(v, g * g)) + epsilon));
    }
}

parameters! {
    /// Adam (Kingma and Ba 2015): m averages g and v averages g²; θ ← θ − ηm̂ / (√v̂ + ε), where
    /// m̂ = m / (1 − β₁ᵗ) and v̂ = v / (1 − β₂ᵗ).
    Adam {
        /// The decay of m.
        beta_1: decay = 0.9,
        /// The decay of v.
        beta_2: decay = 0.999,
        /// ε.
        epsilon: parameter::positive = 1e-8,
    }
}

impl UpdateRule for Adam {
    default_rate!(0.001);

    fn update<T: Float>(&self, step: Step<'_, T>) {
        let [rate, epsilon] = [step.rate, self.epsilon].map(T::from_f64);
        let [first, second] = [self.beta_1, self.beta_2].map(averaging);
        let [m_hat, v_hat] = [self.beta_1, self.beta_2].map(|beta| unbiasing::<T>(beta, step.t));
        step.subtract(|g, m, v| {
            rate * m_hat * first(m, g) / (sqrt(v_hat * second(v, g * g)) + epsilon)
        });
    }
}

parameters! {
    /// AdaMax (Kingma and Ba 2015): m averages g; u ← max(β₂u, |g|); θ ← θ − ηm / ((1 − β₁ᵗ)u).
    AdaMax {
        /// The decay of m.
        beta_1: decay = 0.9,
        /// The decay of u.
        beta_2: decay = 0.999,
    }
}

impl UpdateRule for AdaMax {
    default_rate!(0.002);

    fn update<T: Float>(&self, step: Step<'_, T>) {
        let [rate, beta_2] = [step.rate, self.beta_2].map(T::from_f64);
        let (first, m_hat) = (averaging(self.beta_1), unbiasing::<T>(self.beta_1, step.t));
        let max = |a: T, b: T| if a > b { a } else { b };
        step.subtract(|g, m, u| {
            *u = max(beta_2 * *u, max(g, -g));
            let change = rate * m_hat * first(m, g) / *u;
            if *u == T::ZERO { T::ZERO } else { change }
        });
    }
}

parameters! {
    /// Nadam (Dozat 2016) with constant momentum: [`Adam`] with the look-ahead
    /// m̂ = β₁m / (1 − β₁ᵗ⁺¹) + (1 − β₁)g / (1 − β₁ᵗ).
    Nadam {
        /// The decay of m.
        beta_1: decay = 0.9,
        /// The decay of v.
        beta_2: decay = 0.999,
        /// ε.
        epsilon: parameter::positive = 1e-8,
    }
}

impl UpdateRule for Nadam {
    default_rate!(0.002);

    fn update<T: Float>(&self, step: Step<'_, T>) {
        let [rate, epsilon] = [step.rate, self.epsilon].map(T::from_f64);
        let [first, second] = [self.beta_1, self.beta_2].map(averaging);
        let of_m = T::from_f64(self.beta_1) * unbiasing::<T>(self.beta_1, step.t + 1.0);
        let of_g = T::from_f64(1.0 - self.beta_1) * unbiasing::<T>(self.beta_1, step.t);
        let v_hat = unbiasing::<T>(self.beta_2, step.t);
        step.subtract(|g, m, v| {
            rate * (of_m * first(m, g) + of_g * g) / (sqrt(v_hat * second(v, g * g)) + epsilon)
        });
    }
}

/// Moves an exponential average towards a value, and returns the new average.
fn averaging<T: Float>(decay: f64) -> impl Fn(&mut T, T) -> T {
    let [old, new] = [decay, 1.0 - decay].map(T::from_f64);
    move |average, value| {
        *average = old * *average + new * value;
        *average
    }
}

/// The factor that makes up for an average having started from 0, `t` steps ago.
fn unbiasing<T: Float>(decay: f64, t: f64) -> T {
    T::from_f64((1.0 - decay.powf(t)).recip())
}

/// Compiles to a square root in `T`.
#[inline(always)]
fn sqrt<T: Float>(value: T) -> T {
    T::from_f64(value.to_f64().sqrt())
}

fn decay(name: &'static str, value: f64) -> Result<()> {
    let holds = (0.0..1.0).contains(&value);
    parameter::require(name, value, holds, "at least 0 and below 1")
}
