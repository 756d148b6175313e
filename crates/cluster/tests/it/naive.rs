//! The fast algorithms against their definitions, on data full of ties, duplicates and offsets.

use wideberth_cluster::*;
use wideberth_testkit::data;

use crate::{assert_close, grid, mapped, matrix, rows_of, squared_distance};

/// Narrow data for the trees and wide data for the blocks, each with a radius that parts it.
fn data_sets() -> impl Iterator<Item = (Matrix, f64)> {
    let rounded = |x: Matrix| mapped(&x, |value| 1.7e9 + value.round());
    [
        (grid(400, 1, 300, 1e9, 1), 2.0),
        (grid(500, 2, 30, 0.0, 2), 2.0_f64.sqrt()),
        (grid(300, 3, 3, -1e12, 3), 0.5),
        (rounded(data::blobs(600, 9, 30, 0.25, 6).0), 1.0),
        (rounded(data::blobs(400, 24, 5, 0.25, 4).0), 2.0),
        (
            mapped(&data::blobs(250, 50, 3, 1.0, 5).0, |value| {
                (8.0 * value).round()
            }),
            70.0,
        ),
    ]
    .into_iter()
}

fn distances(x: &Matrix) -> Vec<Vec<f64>> {
    let rows = rows_of(x);
    rows.iter()
        .map(|a| rows.iter().map(|b| squared_distance(a, b).sqrt()).collect())
        .collect()
}

fn first_least(values: impl Iterator<Item = (usize, f64)>) -> Option<(usize, f64)> {
    values.min_by(|a, b| a.1.total_cmp(&b.1))
}

fn nearest(rows: &[Vec<f64>], centres: &[Vec<f64>]) -> Vec<usize> {
    let nearest = |row: &Vec<f64>| {
        first_least(
            centres
                .iter()
                .map(|centre| squared_distance(row, centre))
                .enumerate(),
        )
    };
    rows.iter().map(|row| nearest(row).unwrap().0).collect()
}

#[test]
fn bounds_give_the_result_of_plain_rounds() {
    let far_apart = mapped(&data::blobs(900, 4, 3, 0.01, 6).0, |value| {
        value + 1e7 * value.signum()
    });
    let sets = [
        (data::blobs(3000, 2, 9, 0.5, 1).0, 20),
        (data::blobs(600, 60, 5, 2.0, 2).0, 24),
        (data::blobs(900, 150, 5, 2.0, 5).0, 36),
        (
            mapped(&data::blobs(500, 7, 4, 1.0, 3).0, |value| value + 1e5),
            70,
        ),
        (data::sparse(300, 900, 30, 4, 4).0, 6),
        (far_apart, 8),
    ];
    for (x, k) in sets {
        let rows = rows_of(&x);
        let mut centres = rows[..k].to_vec();
        let kmeans = KMeans::new(k).init(Init::First);
        for _ in 0..12 {
            let labels = nearest(&rows, &centres);
            for (cluster, centre) in centres.iter_mut().enumerate() {
                let members: Vec<_> = rows
                    .iter()
                    .zip(&labels)
                    .filter(|member| *member.1 == cluster)
                    .collect();
                for (column, value) in centre.iter_mut().enumerate() {
                    *value = members.iter().map(|member| member.0[column]).sum::<f64>()
                        / members.len() as f64;
                }
            }
        }
        let model = kmeans.tol(0.0).max_iter(12).fit(&x).unwrap();
        assert_close(&rows_of(model.centres()).concat(), &centres.concat(), 1e-12);
        assert_eq!(model.predict(&x).unwrap(), nearest(&rows, &centres));
        assert_eq!(model.report().iterations, 12);
    }
}

#[test]
fn kmeans_ends_at_a_fixed_point_whatever_the_ties() {
    for (x, _) in data_sets() {
        for init in [Init::PlusPlus, Init::Random] {
            let model = KMeans::new(11)
                .init(init)
                .n_init(1)
                .tol(1e-300)
                .fit(&x)
                .unwrap();
            let (rows, centres) = (rows_of(&x), rows_of(model.centres()));
            let labels = nearest(&rows, &centres);
            assert_eq!(model.predict(&x).unwrap(), labels);
            let sizes = (0..11)
                .map(|cluster| labels.iter().filter(|&&label| label == cluster).count() as f64);
            assert_eq!(model.sizes(), Vec::from_iter(sizes));
            let inertia = rows
                .iter()
                .zip(labels)
                .map(|(row, label)| squared_distance(row, &centres[label]))
                .sum();
            assert_close(&[model.inertia()], &[inertia], 1e-12);
            assert!(model.report().converged() && model.sizes().iter().all(|&size| size > 0.0));
        }
    }
}

#[test]
fn a_start_from_a_sample_still_finds_a_rare_cluster() {
    let mut rows = rows_of(&data::blobs(9000, 20, 4, 0.1, 1).0);
    rows[4321] = vec![1e4; 20];
    let (x, labels) = (matrix(&rows), |model: &KMeansModel| {
        nearest(&rows, &rows_of(model.centres()))
    });
    for seed in 0..3 {
        let model = KMeans::new(5).n_init(1).seed(seed).fit(&x).unwrap();
        assert_eq!(model.sizes()[labels(&model)[4321]], 1.0);
        assert!(
            model.inertia() < 9000.0 * 20.0 * 0.011,
            "{}",
            model.inertia()
        );
    }
}

#[test]
fn far_rows_get_centres_of_their_own() {
    let mut rows = rows_of(&data::blobs(8000, 2, 1, 1.0, 1).0);
    let scatter = KMeans::new(1).fit(&matrix(&rows)).unwrap().inertia();
    // The first hides the others from the sample.
    for (at, far) in [[1e9, 0.0], [1e3, 0.0], [0.0, 1e3]].into_iter().enumerate() {
        rows[500 + 1000 * at] = far.into();
        for (seed, init) in (0..).zip([Init::PlusPlus, Init::PlusPlus, Init::Random]) {
            let kmeans = KMeans::new(at + 2).init(init).n_init(1).seed(seed);
            let inertia = kmeans.fit(&matrix(&rows)).unwrap().inertia();
            assert!(inertia < scatter, "{at}, {seed}: {inertia}");
        }
    }
}

#[test]
fn dbscan_follows_its_definition() {
    for (x, eps) in data_sets() {
        let (d, all) = (distances(&x), || 0..x.len());
        let weights: Vec<_> = all().map(|row| (row % 3) as f64).collect();
        for (min_samples, weights) in [(1, None), (4, None), (45, None), (9, Some(&weights[..]))] {
            let weight = |row: usize| weights.map_or(1.0, |weights| weights[row]);
            let around = |a: usize| all().filter(|&b| d[a][b] <= eps).map(weight).sum::<f64>();
            let cores: Vec<_> = all()
                .filter(|&a| weight(a) > 0.0 && around(a) >= min_samples as f64)
                .collect();
            let (mut labels, mut clusters) = (vec![None; x.len()], 0);
            for &seed in &cores {
                let mut stack = Vec::from_iter(labels[seed].is_none().then_some(seed));
                clusters += stack.len();
                while let Some(a) = stack.pop() {
                    if labels[a].replace(clusters - 1).is_none() {
                        stack.extend(cores.iter().filter(|&&b| d[a][b] <= eps));
                    }
                }
            }
            let by_nearest_core = |a: usize| {
                let (core, _) = first_least(
                    cores
                        .iter()
                        .map(|&b| (b, d[a][b]))
                        .filter(|core| core.1 <= eps),
                )?;
                labels[core]
            };
            let expected: Vec<_> = all().map(by_nearest_core).collect();

            let data = Data::unlabelled(&x).unwrap();
            let data = weights.map_or(data.clone(), |weights| data.weighted(weights).unwrap());
            let model = Dbscan::new(eps)
                .min_samples(min_samples)
                .fit_with(&data, &Context::new())
                .unwrap();
            assert_eq!(
                (model.core_rows(), model.labels()),
                (&cores[..], &expected[..])
            );
            assert_eq!(model.predict(&x).unwrap(), expected);
        }
    }
}

#[test]
fn optics_follows_its_definition() {
    for (x, eps) in data_sets() {
        let d = distances(&x);
        for (min_samples, max_eps) in [(2, f64::INFINITY), (5, 1.5 * eps), (30, f64::INFINITY)] {
            let (mut open, mut ordering) = (Vec::from_iter(0..x.len()), Vec::new());
            let (mut reach, mut predecessors) = (vec![f64::INFINITY; x.len()], vec![None; x.len()]);
            while let Some((a, _)) = first_least(open.iter().map(|&row| (row, reach[row]))) {
                open.retain(|&row| row != a);
                ordering.push(a);
                let core = *d[a]
                    .clone()
                    .select_nth_unstable_by(min_samples - 1, f64::total_cmp)
                    .1;
                for &b in &open {
                    if d[a][b].max(core) <= max_eps && d[a][b].max(core) < reach[b] {
                        (reach[b], predecessors[b]) = (d[a][b].max(core), Some(a));
                    }
                }
            }
            let optics = Optics::new(min_samples).max_eps(max_eps);
            let by_closure = optics
                .clone()
                .metric(|a: &usize, b: &usize| d[*a][*b])
                .fit(&Vec::from_iter(0..x.len()));
            let model = optics.fit(&x).unwrap();
            let plot = model.reachability();
            assert_eq!(
                (plot.ordering(), plot.distances(), plot.predecessors()),
                (&ordering[..], &reach[..], &predecessors[..])
            );
            assert_eq!(by_closure.unwrap().reachability(), plot);
        }
    }
}

/// Replays the merges, and checks that each joins a closest pair at its distance. Unlike a
/// comparison of tables, this holds however ties are broken.
fn assert_greedy(x: &Matrix, linkage: Linkage) {
    let model = Hierarchical::new(linkage).fit(x).unwrap();
    let (mut d, mut sizes, mut nodes) =
        (distances(x), vec![1.0; x.len()], Vec::from_iter(0..x.len()));
    let mut alive = nodes.clone();
    for (merge, node) in model.dendrogram().merges().iter().zip(x.len()..) {
        let [a, b] = [merge.left, merge.right]
            .map(|node| nodes.iter().position(|&other| other == node).unwrap());
        let least = alive
            .iter()
            .flat_map(|&i| alive.iter().filter(move |&&j| i < j).map(move |&j| (i, j)));
        assert_close(
            &[merge.height; 2],
            &[
                d[a][b],
                least.map(|(i, j)| d[i][j]).fold(f64::MAX, f64::min),
            ],
            1e-7,
        );
        alive.retain(|&other| other != b);
        for &c in alive.iter().filter(|&&c| c != a) {
            let (p, q, r, [na, nb, nc]) =
                (d[a][c], d[b][c], d[a][b], [a, b, c].map(|at| sizes[at]));
            let root = |u: f64, v: f64, w: f64| (u * p * p + v * q * q - w * r * r).max(0.0).sqrt();
            let (n, all) = (na + nb, na + nb + nc);
            d[a][c] = match linkage {
                Linkage::Single => p.min(q),
                Linkage::Complete => p.max(q),
                Linkage::Average => (na * p + nb * q) / n,
                Linkage::Weighted => p.midpoint(q),
                Linkage::Ward => root((na + nc) / all, (nb + nc) / all, nc / all),
                Linkage::Centroid => root(na / n, nb / n, na * nb / (n * n)),
                Linkage::Median => root(0.5, 0.5, 0.25),
            };
            d[c][a] = d[a][c];
        }
        (nodes[a], sizes[a]) = (node, sizes[a] + sizes[b]);
    }
}

#[test]
fn every_linkage_merges_a_closest_pair() {
    let star = Csr::from_entries(60, (0..60).map(|row| [(row, row as f64)]))
        .unwrap()
        .into();
    let widening = matrix(&Vec::from_iter(
        (0..80).map(|row| vec![f64::from(row * row)]),
    ));
    let others = [star, widening, data::sparse(100, 500, 10, 3, 1).0];
    for x in data_sets()
        .map(|(x, _)| x.select(&Vec::from_iter(0..150)))
        .chain(others)
    {
        Linkage::ALL
            .into_iter()
            .for_each(|linkage| assert_greedy(&x, linkage));
    }
}

#[test]
fn closures_and_other_distances_link_alike() {
    let x = data::blobs(90, 3, 3, 1.0, 1).0;
    let manhattan = |a: &Vec<f64>, b: &Vec<f64>| a.iter().zip(b).map(|(a, b)| (a - b).abs()).sum();
    for linkage in [Linkage::Single, Linkage::Average] {
        let built_in = Hierarchical::new(linkage)
            .metric(Distance::Manhattan)
            .fit(&x)
            .unwrap();
        let by_closure = Hierarchical::new(linkage)
            .metric(manhattan)
            .fit(&rows_of(&x))
            .unwrap();
        assert_eq!(built_in.dendrogram(), by_closure.dendrogram());
    }
}

#[test]
fn many_rows_merge_a_closest_pair_without_a_matrix() {
    for x in [grid(420, 2, 40, 1e9, 1), data::blobs(420, 3, 5, 0.3, 1).0] {
        for linkage in [
            Linkage::Ward,
            Linkage::Average,
            Linkage::Complete,
            Linkage::Weighted,
        ] {
            assert_greedy(&x, linkage);
        }
    }
}
