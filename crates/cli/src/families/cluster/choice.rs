//! What `tune` tries for a clustering, and how it judges the tries.

use rand::seq::index;
use wideberth::{
    Features, Model, Predictor, Value,
    cluster::{Dissimilarity, Distance, Search},
    estimator::{self, Error, Samples, Transform, generator, score::weighted_mean},
    metrics::{silhouettes, silhouettes_by},
};

use crate::{
    algorithm::{Axis, Criterion, Setup},
    failure::Result,
    printf::general,
};

/// The most clusters that are tried.
const MAX_CLUSTERS: usize = 20;
/// The most rows that are looked at, since the silhouette takes quadratic time.
const SAMPLE: usize = 6000;
/// With fewer observations n, the BIC's price of ln n for a parameter is below even the AIC's 2.
const LEAST_WEIGHT: f64 = 8.0;
/// The number of radii that are tried.
const RADII: i32 = 10;

pub const SILHOUETTE: Criterion = Criterion {
    name: "silhouette",
    greater_is_better: true,
    is_held_out: false,
    measure: |model, x, weights| {
        silhouette(model, x, model.training_predictions().as_deref(), weights)
    },
};

pub const BIC: Criterion = Criterion {
    name: "bic",
    greater_is_better: false,
    is_held_out: false,
    measure: bic,
};

fn bic(model: &Model, x: &Features<'static>, weights: Option<&[f64]>) -> estimator::Result<f64> {
    let total = weights.map_or(f64::INFINITY, |weights| weights.iter().sum());
    match &model.predictor {
        _ if total < LEAST_WEIGHT.min(x.len() as f64 / 2.0) => Err(Error::Data(format!(
            "the BIC counts the weights as observations, but they add up to {}; multiply them so that they add up to the number of rows",
            general(total, 3)
        ))),
        Predictor::Gmm(mixture) => Ok(mixture.bic()),
        _ => Err(Error::Data("only a mixture has a BIC".into())),
    }
}

pub fn counts(least: usize, setup: &Setup<'_>) -> Axis {
    Axis::new(
        "k",
        least..=(setup.data.x.len() / 2).clamp(least, MAX_CLUSTERS),
    )
}

/// Radii from that at which half the rows are core points to three times that at which most are.
pub fn radii(min_samples: usize, metric: Distance, setup: &Setup<'_>) -> Result<Axis> {
    let x = setup.prepare.steps(setup.data)?.transform(&setup.data.x)?;
    let x = x.matrix()?;
    let found = metric
        .index(x)?
        .nearest(&x.select(&sample(x.len())), min_samples.max(2))?;
    let farthest = found
        .iter()
        .filter_map(|neighbors| Some(neighbors.last()?.distance));
    let mut reaches = Vec::from_iter(farthest.filter(|&distance| distance > 0.0));
    reaches.sort_by(f64::total_cmp);
    let [low, high] = [50, 90].map(|percent| {
        reaches
            .get(reaches.len() * percent / 100)
            .copied()
            .unwrap_or(1.0)
    });
    let radius = |step| {
        general(
            low * (3.0 * high / low).powf(f64::from(step) / f64::from(RADII - 1)),
            3,
        )
    };
    Ok(Axis::new("eps", (0..RADII).map(radius)))
}

/// All rows, or the same random ones for every candidate.
fn sample(rows: usize) -> Vec<usize> {
    let mut sample = index::sample(&mut generator(0), rows, rows.min(SAMPLE)).into_vec();
    sample.sort_unstable();
    sample
}

/// The mean silhouette by the model's own distance. Noise counts as 0, so that calling the hard rows
/// noise gains nothing. `x` is preprocessed, and `known` are its clusters, to spare predicting them.
pub fn silhouette(
    model: &Model,
    x: &Features<'static>,
    known: Option<&[Value]>,
    weights: Option<&[f64]>,
) -> estimator::Result<f64> {
    let rows = sample(x.len());
    let labels = match known {
        Some(all) => rows.iter().map(|&row| all[row].clone()).collect(),
        None => model.predict(&x.select(&rows))?,
    };
    let weight = |row: usize| weights.map_or(1.0, |weights| weights[row]);
    let member = |(&row, label): (&usize, Value)| match label {
        Value::Cluster(cluster) => Some((row, cluster?, weight(row))),
        _ => None,
    };
    let (members, clusters, shares): (Vec<_>, Vec<_>, Vec<_>) =
        rows.iter().zip(labels).filter_map(member).collect();
    if members.is_empty() {
        return Err(Error::Data("every row is noise".into()));
    }
    let points = x.matrix()?.select(&members);
    let values = match super::summary::points(model).map(|index| index.distance()) {
        None | Some(Distance::Euclidean) => silhouettes(&points, &clusters, Some(&shares))?,
        Some(distance) => {
            let index = distance.index(&points)?;
            let pairs = index.own_pairs();
            silhouettes_by(
                |a, b| pairs.distance(a, b).unwrap_or(f64::NAN),
                &clusters,
                Some(&shares),
            )?
        }
    };
    let clustered = shares.iter().sum::<f64>() / rows.into_iter().map(weight).sum::<f64>();
    Ok(clustered * weighted_mean(values.len(), Some(&shares), |at| values[at]))
}
