//! Every way to cluster, side by side on three shapes. A score of 1 is the true partition.

use std::f64::consts::TAU;

use wideberth::{estimator::Label, metrics::adjusted_rand_index, prelude::*};

type Point = [f64; 2];

const ROWS: u32 = 600;

/// Point `i` of an even spread over the unit square.
fn spread(i: u32) -> Point {
    [0.754_877_666, 0.569_840_291].map(|step| (f64::from(i) * step).fract())
}

/// A normal sample, as a distance and an angle.
fn normal([u, v]: Point) -> Point {
    let radius = (-2.0 * (1.0 - u).ln()).sqrt();
    [radius * (TAU * v).cos(), radius * (TAU * v).sin()]
}

fn blobs(group: f64, at: Point) -> Point {
    let [x, y] = normal(at);
    [0.5 * x + 2.6 * group, 0.5 * y]
}

fn stripes(group: f64, at: Point) -> Point {
    let [x, y] = normal(at);
    [1.5 * x + 4.0 * group, 1.5 * x + 0.2 * y + 2.0 * group]
}

fn rings(group: f64, [u, v]: Point) -> Point {
    let radius = 1.0 + 2.0 * group + 0.3 * u;
    [radius * (TAU * v).cos(), radius * (TAU * v).sin()]
}

fn score(truth: &[u32], found: &[impl Label]) -> wideberth::Result<f64> {
    Ok(adjusted_rand_index(truth, found, None)?)
}

fn main() -> wideberth::Result<()> {
    let truth: Vec<_> = (0..ROWS).map(|row| 2 * row / ROWS).collect();
    println!("         k-means   fuzzy mixture    Ward  single  DBSCAN  OPTICS");
    for (name, shape) in [
        ("blobs", blobs as fn(f64, Point) -> Point),
        ("stripes", stripes),
        ("rings", rings),
    ] {
        let x: Vec<_> = (0..ROWS)
            .zip(&truth)
            .map(|(row, &group)| shape(group.into(), spread(row)))
            .collect();
        let valleys = Extraction::Xi {
            xi: 0.05,
            min_cluster_size: Some(100),
        };
        let scores = [
            score(&truth, &KMeans::new(2).fit(&x)?.predict(&x)?)?,
            score(&truth, &FuzzyCMeans::new(2).fit(&x)?.predict(&x)?)?,
            score(&truth, &GaussianMixture::new(2).fit(&x)?.predict(&x)?)?,
            score(&truth, Hierarchical::new(Linkage::Ward).fit(&x)?.labels())?,
            score(&truth, Hierarchical::new(Linkage::Single).fit(&x)?.labels())?,
            score(&truth, Dbscan::new(0.4).min_samples(8).fit(&x)?.labels())?,
            score(
                &truth,
                Optics::new(15).extraction(valleys).fit(&x)?.labels(),
            )?,
        ];
        println!(
            "{name:8}{}",
            scores.map(|score| format!("{score:8.2}")).concat()
        );
    }
    Ok(())
}
