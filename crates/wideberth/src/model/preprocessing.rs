//! The fitted steps in front of a model.

use serde::{Deserialize, Serialize};
use wideberth_estimator::{Error, IntoSamples, Result, Samples, Schema, Transform};
use wideberth_pipeline::{
    Affine, Encoder, Imputer, Normalizer, PolynomialModel, Scaler, ThenModel,
};
use wideberth_vectors::{Matrix, MatrixView, Row, Rows, with_rows};

use super::Features;

/// One fitted step.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    /// Turns a table into a matrix.
    Encode(Encoder),
    /// Fills in missing numbers.
    Impute(Imputer),
    /// Scales the columns.
    Scale(Scaler),
    /// Scales the rows.
    Normalize(Normalizer),
    /// Adds products of columns.
    Polynomial(PolynomialModel),
    /// Drops column 0, where a LIBSVM file of precomputed kernel values numbers its rows.
    DropSerial,
}

impl Stage {
    fn apply<'a>(&self, x: &Features<'a>) -> Result<MatrixView<'a>> {
        match self {
            Self::Encode(encoder) => encoder.transform(&x.table(encoder.schema())?),
            Self::Impute(imputer) => imputer.transform(x.matrix()?),
            Self::Scale(scaler) => scaler.transform(x.matrix()?),
            Self::Normalize(normalizer) => normalizer.transform(x.matrix()?),
            Self::Polynomial(polynomial) => polynomial.transform(x.matrix()?),
            Self::DropSerial => kernel_values(x.matrix()?),
        }
    }
}

/// LIBSVM's precomputed kernel values, without their serial numbers. Its format has every value
/// written out, so a gap in a sparse row is a fault and not a 0.
pub(crate) fn kernel_values(x: &MatrixView<'_>) -> Result<Matrix> {
    if x.is_sparse() {
        for row in 0..x.len() {
            let gap = with_rows!(x, x => {
                let mut indices = x.row(row).entries().map(|(index, _)| index).skip_while(|&index| index == 0);
                (1..x.columns()).find(|&index| indices.next() != Some(index))
            });
            if let Some(index) = gap {
                return Err(Error::Data(format!(
                    "row {row}: index {index} is missing; write out every precomputed kernel value, even 0"
                )));
            }
        }
    }
    Ok(x.without_first_columns(1)?)
}

/// Fitted steps, in the order in which they apply.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Preprocessing(pub Vec<Stage>);

impl Preprocessing {
    /// The step that reads a table, if the model was trained on one.
    pub fn encoder(&self) -> Option<&Encoder> {
        match self.0.first()? {
            Stage::Encode(encoder) => Some(encoder),
            _ => None,
        }
    }

    /// The columns that a table must have, if the model was trained on one.
    pub fn schema(&self) -> Option<&Schema> {
        self.encoder().map(Encoder::schema)
    }

    /// The name of each column of the result, if the model was trained on a table.
    pub fn feature_names(&self) -> Option<Vec<String>> {
        let rename = |names: Vec<String>, stage: &Stage| match stage {
            Stage::Polynomial(polynomial) => polynomial.feature_names(&names).ok(),
            _ => Some(names),
        };
        let names = self.encoder()?.feature_names();
        self.0.iter().try_fold(names, rename)
    }

    /// How each of the result's `columns` follows from the data's own units, unless a step mixes
    /// columns. See [`Affine::unscale`].
    pub fn affine_maps(&self, columns: usize) -> Option<Vec<Affine>> {
        let mut maps = vec![Affine::IDENTITY; columns];
        for stage in &self.0 {
            let next = match stage {
                Stage::Encode(encoder) => encoder.affine_maps(),
                Stage::Scale(scaler) => (0..columns).map(|at| scaler.affine(at)).collect(),
                Stage::Impute(_) => continue,
                _ => return None,
            };
            for (map, next) in maps.iter_mut().zip(next) {
                map.factor *= next.factor;
                map.offset = next.factor * map.offset + next.offset;
            }
        }
        Some(maps)
    }
}

impl<'a> Transform<Features<'a>> for Preprocessing {
    type Output = Features<'a>;

    fn transform(&self, x: impl IntoSamples<Features<'a>>) -> Result<Features<'a>> {
        let apply = |x, stage: &Stage| stage.apply(&x).map(Features::Matrix);
        self.0.iter().try_fold(x.into_samples()?, apply)
    }
}

impl<A: Into<Self>, B: Into<Self>> From<ThenModel<A, B>> for Preprocessing {
    fn from(ThenModel { first, second }: ThenModel<A, B>) -> Self {
        let Self(mut stages) = first.into();
        stages.extend(second.into().0);
        Self(stages)
    }
}

macro_rules! steps {
    ($($stage:ident($step:ty)),*) => {$(
        impl From<$step> for Preprocessing {
            fn from(step: $step) -> Self {
                Self(vec![Stage::$stage(step)])
            }
        }
    )*};
}

steps!(
    Encode(Encoder),
    Impute(Imputer),
    Scale(Scaler),
    Normalize(Normalizer),
    Polynomial(PolynomialModel)
);
