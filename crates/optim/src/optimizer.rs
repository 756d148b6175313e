//! The choice of an update rule at run time.

use std::{fmt, str::FromStr};

use wideberth_estimator::{Error, Result};
use wideberth_vectors::Float;

use crate::{Step, UpdateRule, rules::*};

macro_rules! optimizers {
    ($($rule:ident $name:literal),*) => {
        /// Any of the nine update rules. It parses from its [`name`](Self::name), with default
        /// parameters.
        #[derive(Debug, Clone, Copy, PartialEq)]
        pub enum Optimizer {
            $(#[doc = concat!("`", $name, "`.")] $rule($rule),)*
        }

        impl Optimizer {
            /// The name of each rule.
            pub const NAMES: [&str; 9] = [$($name),*];

            /// Each rule with its default parameters.
            pub fn all() -> [Self; 9] {
                [$(Self::$rule(Default::default())),*]
            }

            /// The name of the rule, in lower case.
            pub fn name(&self) -> &'static str {
                match self { $(Self::$rule(_) => $name),* }
            }
        }

        impl UpdateRule for Optimizer {
            fn update<T: Float>(&self, step: Step<'_, T>) {
                match self { $(Self::$rule(rule) => rule.update(step)),* }
            }

            fn default_rate(&self) -> f64 {
                match self { $(Self::$rule(rule) => rule.default_rate()),* }
            }

            fn validate(&self) -> Result<()> {
                match self { $(Self::$rule(rule) => rule.validate()),* }
            }
        }

        $(impl From<$rule> for Optimizer {
            fn from(rule: $rule) -> Self {
                Self::$rule(rule)
            }
        })*
    };
}

optimizers!(
    Sgd "sgd", Momentum "momentum", Nesterov "nesterov", AdaGrad "adagrad", Adadelta "adadelta",
    RmsProp "rmsprop", Adam "adam", AdaMax "adamax", Nadam "nadam"
);

impl Default for Optimizer {
    /// Adam.
    fn default() -> Self {
        Adam::default().into()
    }
}

impl fmt::Display for Optimizer {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

impl FromStr for Optimizer {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let is_named = |rule: &Self| rule.name().eq_ignore_ascii_case(name);
        Self::all()
            .into_iter()
            .find(is_named)
            .ok_or_else(|| Error::Parameter {
                name: "optimizer",
                problem: format!("must be one of {}, but is {name:?}", Self::NAMES.join(", ")),
            })
    }
}
