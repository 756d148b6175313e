//! The numbers of scikit-learn, SciPy and scikit-fuzzy, from `fixtures/peers.py`.

use serde::Deserialize;
use wideberth_cluster::*;
use wideberth_metrics::{adjusted_rand_index, normalized_mutual_information, silhouette};

use crate::assert_close;

const K: usize = 4;
const ROUNDS: u64 = 5;
const MIN_SAMPLES: usize = 4;

#[derive(Deserialize)]
struct Case {
    x: Vec<Vec<f64>>,
    truth: Vec<i64>,
    eps: f64,
    kmeans_centres: Vec<Vec<f64>>,
    kmeans_labels: Vec<usize>,
    kmeans_inertia: [f64; 2],
    fuzzy: Vec<Vec<Vec<f64>>>,
    mixtures: Vec<Mixture>,
    linkages: Vec<Vec<Vec<f64>>>,
    dbscan_cores: Vec<usize>,
    dbscan_labels: Vec<i64>,
    optics: Vec<Plot>,
    scores: Vec<f64>,
}

#[derive(Deserialize)]
struct Mixture {
    weights: Vec<f64>,
    means: Vec<Vec<f64>>,
    scores: Vec<f64>,
    responsibilities: Vec<Vec<f64>>,
}

#[derive(Deserialize)]
struct Plot {
    max_eps: Option<f64>,
    ordering: Vec<usize>,
    reachability: Vec<Option<f64>>,
    core_distances: Vec<Option<f64>>,
    predecessors: Vec<i64>,
    valleys: Vec<[usize; 2]>,
    xi_labels: Vec<i64>,
    eps_labels: Vec<i64>,
}

fn cases() -> Vec<Case> {
    serde_json::from_str(include_str!("../fixtures/peers.json")).unwrap()
}

fn first_rows(case: &Case, shift: f64) -> Init {
    Init::Given(crate::mapped(&crate::matrix(&case.x[..K]), |value| value + shift).to_dense())
}

fn optional(numbers: &[i64]) -> Vec<Option<usize>> {
    numbers
        .iter()
        .map(|&number| number.try_into().ok())
        .collect()
}

#[test]
fn kmeans_follows_scikit_learn_from_the_same_start() {
    for case in cases() {
        let kmeans = KMeans::new(K).init(first_rows(&case, 0.0));
        let model = kmeans.clone().max_iter(2).fit(&case.x).unwrap();
        assert_close(
            &crate::rows_of(model.centres()).concat(),
            &case.kmeans_centres.concat(),
            1e-10,
        );
        assert_eq!(model.predict(&case.x).unwrap(), case.kmeans_labels);
        assert_close(
            &[model.inertia(), kmeans.fit(&case.x).unwrap().inertia()],
            &case.kmeans_inertia,
            1e-10,
        );
    }
}

#[test]
fn fuzzy_centres_follow_scikit_fuzzy() {
    for case in cases() {
        for (m, centres) in [2.0, 1.4].into_iter().zip(&case.fuzzy) {
            let fuzzy = FuzzyCMeans::new(K).m(m).init(first_rows(&case, 0.25));
            let model = fuzzy.tol(0.0).max_iter(ROUNDS).fit(&case.x).unwrap();
            assert_close(&model.centres().as_flat(), &centres.concat(), 1e-9);
        }
    }
}

#[test]
fn mixtures_follow_scikit_learn_from_the_same_start() {
    for case in cases() {
        for (form, expected) in Covariance::ALL.into_iter().zip(&case.mixtures) {
            let mixture = GaussianMixture::new(K)
                .covariance(form)
                .init(first_rows(&case, 0.0));
            let model = mixture
                .reg_covar(1e-3)
                .tol(0.0)
                .max_iter(ROUNDS)
                .fit(&case.x)
                .unwrap();
            assert_close(model.weights(), &expected.weights, 1e-9);
            assert_close(&model.means().as_flat(), &expected.means.concat(), 1e-9);
            let likelihood =
                model.log_likelihoods(&case.x).unwrap().iter().sum::<f64>() / case.x.len() as f64;
            assert_close(
                &[likelihood, model.aic(), model.bic()],
                &expected.scores,
                1e-9,
            );
            let found = model.responsibilities(&case.x[..3]).unwrap();
            assert_close(&found.as_flat(), &expected.responsibilities.concat(), 1e-9);
        }
    }
}

#[test]
fn merge_tables_are_those_of_scipy() {
    for case in cases() {
        let dense = crate::matrix(&case.x);
        for (linkage, expected) in Linkage::ALL.into_iter().zip(&case.linkages) {
            let model = Hierarchical::new(linkage).fit(&dense).unwrap();
            let row = |merge: &Merge| {
                [
                    merge.left as f64,
                    merge.right as f64,
                    merge.height,
                    merge.size as f64,
                ]
            };
            assert_close(
                &Vec::from_iter(model.dendrogram().merges().iter().flat_map(row)),
                &expected.concat(),
                1e-10,
            );
        }
    }
}

#[test]
fn dbscan_finds_the_core_points_and_noise_of_scikit_learn() {
    for case in cases() {
        let model = Dbscan::new(case.eps)
            .min_samples(MIN_SAMPLES)
            .fit(&case.x)
            .unwrap();
        assert_eq!(model.core_rows(), case.dbscan_cores);
        let expected = optional(&case.dbscan_labels);
        assert!(
            model
                .labels()
                .iter()
                .zip(&expected)
                .all(|(a, b)| a.is_some() == b.is_some())
        );
        assert!(
            model
                .core_rows()
                .iter()
                .all(|&row| model.labels()[row] == expected[row])
        );
    }
}

#[test]
fn optics_draws_and_reads_the_plot_of_scikit_learn() {
    let distances = |values: &[Option<f64>]| {
        Vec::from_iter(values.iter().map(|value| value.unwrap_or(f64::INFINITY)))
    };
    for case in cases() {
        for expected in &case.optics {
            let optics =
                Optics::new(MIN_SAMPLES).max_eps(expected.max_eps.unwrap_or(f64::INFINITY));
            let model = optics.fit(&case.x).unwrap();
            let plot = model.reachability();
            assert_eq!(plot.ordering(), expected.ordering);
            assert_close(plot.distances(), &distances(&expected.reachability), 1e-10);
            assert_close(
                plot.core_distances(),
                &distances(&expected.core_distances),
                1e-10,
            );
            assert_eq!(plot.predecessors(), optional(&expected.predecessors));
            let valleys = plot
                .valleys(0.05, MIN_SAMPLES)
                .into_iter()
                .map(|valley| [valley.start, valley.end - 1]);
            assert_eq!(Vec::from_iter(valleys), expected.valleys);
            assert_eq!(model.labels(), optional(&expected.xi_labels));
            assert_eq!(
                model.extract(Extraction::Eps(case.eps)).unwrap().labels(),
                optional(&expected.eps_labels)
            );
        }
    }
}

#[test]
fn scores_are_those_of_scikit_learn() {
    for Case {
        x,
        truth,
        dbscan_labels: labels,
        scores,
        ..
    } in cases()
    {
        let found = [
            adjusted_rand_index(&truth, &labels, None),
            normalized_mutual_information(&truth, &labels, None),
            silhouette(&x, &labels, None),
        ];
        assert_close(&found.map(Result::unwrap), &scores, 1e-10);
    }
}
