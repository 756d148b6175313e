//! Offsets, scales, degenerate data and damaged models.

use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};
use wideberth_cluster::*;
use wideberth_metrics::adjusted_rand_index;
use wideberth_testkit::data;

use crate::{assert_close, mapped, matrix, rows_of};

#[track_caller]
fn assert_refused<T>(result: Result<T>, expected: &str) {
    let message = result.err().expect("an error").to_string();
    assert!(message.contains(expected), "{message}");
}

/// The labels of every method, for three clusters whose points lie about `unit` apart.
fn all_labels(x: &Matrix, unit: f64) -> Vec<Vec<Option<usize>>> {
    let mut labels = vec![
        KMeans::new(3).fit(x).unwrap().predict(x),
        FuzzyCMeans::new(3).fit(x).unwrap().predict(x),
    ];
    labels.extend(Covariance::ALL.map(|form| {
        GaussianMixture::new(3)
            .covariance(form)
            .fit(x)
            .unwrap()
            .predict(x)
    }));
    labels.extend(Linkage::ALL.map(|linkage| {
        Hierarchical::new(linkage)
            .cut(Cut::Count(3))
            .fit(x)
            .unwrap()
            .predict(x)
    }));
    let mut labels: Vec<_> = labels
        .into_iter()
        .map(|labels| labels.unwrap().into_iter().map(Some).collect())
        .collect();
    labels.push(Dbscan::new(unit).fit(x).unwrap().labels().to_vec());
    labels.push(
        Optics::default()
            .extraction(Extraction::Eps(unit))
            .fit(x)
            .unwrap()
            .labels()
            .to_vec(),
    );
    labels
}

#[test]
fn shifts_scales_and_constant_columns_change_no_partition() {
    let (x, truth) = data::blobs(150, 4, 3, 0.08, 1);
    let with_constant = matrix(&Vec::from_iter(
        rows_of(&x).into_iter().map(|row| [row, vec![0.1]].concat()),
    ));
    let forms = [
        (1.0, 1.7e9),
        (1e-8, 0.0),
        (1e7, 0.0),
        (1e-90, 0.0),
        (1e90, 0.0),
    ];
    let forms = forms.map(|(scale, shift)| (mapped(&x, |value| value * scale + shift), scale));
    for (x, scale) in forms.into_iter().chain([(with_constant, 1.0)]) {
        for (method, labels) in all_labels(&x, 0.4 * scale).iter().enumerate() {
            assert_eq!(
                adjusted_rand_index(&truth, labels, None),
                Ok(1.0),
                "method {method} at scale {scale}"
            );
        }
    }
}

#[test]
fn extreme_scales_are_linked_or_refused() {
    let x = data::blobs(40, 2, 2, 0.3, 1).0;
    for scale in [1e-200, 1e200] {
        let scaled = mapped(&x, |value| value * scale);
        assert_refused(KMeans::new(2).fit(&scaled), "rescale the data");
        for linkage in Linkage::ALL {
            let top = |x| {
                Hierarchical::new(linkage)
                    .fit(x)
                    .unwrap()
                    .dendrogram()
                    .merges()[38]
                    .height
            };
            assert_close(&[top(&scaled) / scale], &[top(&x)], 1e-10);
        }
    }
}

#[test]
fn variances_keep_their_digits_beside_a_far_component() {
    let near = [[10_000.0_f32], [10_001.0], [10_002.0]];
    let both = [-1.0, 0.0, 1.0, 1e9, 1e9 + 1.0, 1e9 + 2.0].map(|value| [value]);
    for form in Covariance::ALL {
        let one = GaussianMixture::new(1).covariance(form).fit(&near).unwrap();
        let two = GaussianMixture::new(2).covariance(form).fit(&both).unwrap();
        assert_close(
            &[one.covariance(0), two.covariance(0), two.covariance(1)]
                .concat()
                .concat(),
            &[2.0 / 3.0; 3],
            1e-6,
        );
    }
}

#[test]
fn collapsed_components_are_floored_or_named() {
    let x = [
        [0.0, 0.0],
        [0.0, 0.0],
        [5.0, 10.0],
        [6.0, 12.0],
        [7.0, 14.0],
    ];
    assert!(GaussianMixture::new(2).fit(&x).unwrap().bic().is_finite());
    assert_refused(
        GaussianMixture::new(2).reg_covar(0.0).fit(&x),
        "raise reg_covar",
    );
}

#[test]
fn a_sample_gives_back_its_mixture() {
    let stretched = rows_of(&data::blobs(300, 2, 2, 0.1, 3).0)
        .into_iter()
        .map(|row| vec![row[0], row[0] + 3.0 * row[1]]);
    let x = matrix(&Vec::from_iter(stretched));
    for form in Covariance::ALL {
        let model = GaussianMixture::new(2).covariance(form).fit(&x).unwrap();
        let (sample, components) = model.sample(80_000, 1).unwrap();
        let first = Vec::from_iter((0..80_000).filter(|&row| components[row] == 0));
        let refit = GaussianMixture::new(1).fit(&sample.select(&first)).unwrap();
        assert_close(
            &[first.len() as f64 / 80_000.0],
            &model.weights()[..1],
            0.02,
        );
        assert_close(&refit.means()[0], &model.means()[0], 0.02);
        assert_close(
            &refit.covariance(0).concat(),
            &model.covariance(0).concat(),
            0.002,
        );
    }
}

#[test]
fn the_empty_column_of_data_numbered_from_one_is_no_dimension() {
    let x = data::blobs(60, 2, 2, 0.3, 1).0;
    let shifted = Csr::from_entries(3, rows_of(&x).into_iter().map(|row| (1..).zip(row)))
        .unwrap()
        .numbered_from_one();
    let (plain, model) = (
        GaussianMixture::new(2).fit(&x).unwrap(),
        GaussianMixture::new(2).fit(&shifted).unwrap(),
    );
    assert_close(&[model.bic()], &[plain.bic()], 1e-12);
    assert_eq!(model.predict(&shifted), plain.predict(&x));
}

#[test]
fn nearly_hard_memberships_do_not_overflow() {
    let model = FuzzyCMeans::new(2).m(1.001).fit(&[[0.0], [0.3]]).unwrap();
    let (near, memberships) = (
        model.predict_one(&[0.0]).unwrap(),
        model.memberships(&[[0.1], [0.0]]).unwrap(),
    );
    assert!(
        memberships
            .rows()
            .all(|row| (row[near], row[1 - near]) == (1.0, 0.0))
    );
}

#[test]
fn too_few_distinct_points_are_counted() {
    let x = [[0.0], [-0.0], [5.0], [5.0]];
    assert_refused(KMeans::new(3).fit(&x), "only 2 distinct points");
    assert_refused(FuzzyCMeans::new(3).fit(&x), "only 2 distinct points");
    assert_refused(
        GaussianMixture::new(usize::MAX).fit(&x),
        "only 2 distinct points",
    );
    let stored_zero = Csr::from_entries(2, [vec![(1, 0.0)], vec![]]).unwrap();
    assert_refused(KMeans::new(2).fit(&stored_zero), "only 1 distinct point");
}

fn sorted_centres(model: &KMeansModel) -> Vec<f64> {
    let mut centres = rows_of(model.centres()).concat();
    centres.sort_by(f64::total_cmp);
    centres
}

#[test]
fn an_empty_cluster_takes_the_farthest_row() {
    let start = Init::Given(Dense::from_rows(&[[0.0], [1e6], [2e6]]).unwrap());
    for kmeans in [KMeans::new(3), KMeans::new(3).batch_size(2)] {
        let model = kmeans
            .init(start.clone())
            .fit(&[[0.0], [1.0], [10.0], [30.0]])
            .unwrap();
        assert_eq!(
            (sorted_centres(&model), model.inertia()),
            (vec![0.5, 10.0, 30.0], 0.5)
        );
    }
}

#[test]
fn an_outlier_neither_ends_the_rounds_nor_stains_a_mean() {
    let mut rows = Vec::from_iter((0..100).map(|row| vec![0.1 * f64::from(row)]));
    rows.push(vec![1e17]);
    let start = Init::Given(Dense::from_rows(&[[0.0], [0.1], [0.2]]).unwrap());
    let centres = sorted_centres(&KMeans::new(3).init(start).fit(&rows).unwrap());
    assert_close(&centres, &[2.45, 7.45, 1e17], 0.03);
}

#[test]
fn one_start_finds_a_lattice_and_a_speck_among_many_rows() {
    let noise = rows_of(&mapped(&data::blobs(12_000, 2, 1, 1.0, 1).0, |value| {
        0.05 * value
    }));
    let mut truth = Vec::from_iter((0..12_000).map(|row| row % 36));
    truth[..2].fill(3600);
    let placed = |(noise, at): (&Vec<f64>, &i32)| {
        vec![noise[0] + f64::from(at / 6), noise[1] + f64::from(at % 6)]
    };
    let x = matrix(&Vec::from_iter(noise.iter().zip(&truth).map(placed)));
    for seed in 0..5 {
        let labels = KMeans::new(37)
            .n_init(1)
            .seed(seed)
            .fit(&x)
            .unwrap()
            .predict(&x)
            .unwrap();
        assert_eq!(adjusted_rand_index(&truth, &labels, None), Ok(1.0));
    }
}

#[test]
fn very_wide_sparse_rows_stay_sparse() {
    let x = Csr::from_entries(
        1 << 31,
        (0..20).map(|row| [(row % 2, 9.0), ((1 << 31) - 1 - row, 1.0)]),
    )
    .unwrap();
    let halves = Vec::from_iter((0..20).map(|row| row % 2));
    let labels = KMeans::new(2).fit(&x).unwrap().predict(&x).unwrap();
    assert_eq!(adjusted_rand_index(&halves, &labels, None), Ok(1.0));
    assert_eq!(Hierarchical::default().fit(&x).unwrap().labels(), halves);
    assert_eq!(Dbscan::new(2.0).fit(&x).unwrap().clusters(), 2);
    assert_refused(GaussianMixture::new(2).fit(&x), "use k-means");
}

#[test]
fn one_row_is_one_cluster_or_noise() {
    let x = [[3.0, 4.0]];
    assert_eq!(KMeans::new(1).fit(&x).unwrap().inertia(), 0.0);
    assert_eq!(
        FuzzyCMeans::new(1)
            .fit(&x)
            .unwrap()
            .memberships(&x)
            .unwrap()[0],
        [1.0]
    );
    assert_eq!(GaussianMixture::new(1).fit(&x).unwrap().means()[0], x[0]);
    for linkage in Linkage::ALL {
        assert_eq!(
            Hierarchical::new(linkage)
                .cut(Cut::Count(1))
                .fit(&x)
                .unwrap()
                .labels(),
            [0]
        );
    }
    assert_eq!(
        Dbscan::new(1.0).fit(&x).unwrap().predict(&x).unwrap(),
        [None]
    );
    assert_eq!(
        Optics::default().fit(&x).unwrap().predict(&x).unwrap(),
        [None]
    );
}

#[test]
fn dbscan_parts_time_stamps_and_calls_far_points_noise() {
    let x = [0.0, 1.0, 5.0, 6.0].map(|value| [1e9 + value]);
    let queries = [[1e9 - 1.5], [1e9 + 3.0], [1e9 + 7.0], [0.0]];
    let model = Dbscan::new(1.5).min_samples(2).fit(&x).unwrap();
    assert_eq!(model.labels(), [0, 0, 1, 1].map(Some));
    assert_eq!(
        model.predict(&queries).unwrap(),
        [Some(0), None, Some(1), None]
    );
    assert_eq!(
        Optics::new(2).fit(&x).unwrap().predict(&queries).unwrap(),
        [None, None, Some(1), None]
    );
}

#[test]
fn identical_points_are_one_cluster() {
    for columns in [2, 20] {
        let x = Dense::new(100_000, columns, vec![0.1_f32; 100_000 * columns]).unwrap();
        assert!(
            Dbscan::new(0.5)
                .fit(&x)
                .unwrap()
                .labels()
                .iter()
                .all(|&label| label == Some(0))
        );
        assert_eq!(
            Hierarchical::default()
                .cut(Cut::Height(0.0))
                .fit(&x)
                .unwrap()
                .clusters(),
            1
        );
    }
    assert_eq!(
        Optics::default()
            .fit(&vec![[0.1, 0.1]; 100_000])
            .unwrap()
            .clusters(),
        1
    );
}

#[test]
fn a_distance_matrix_that_cannot_fit_is_refused() {
    let x = Dense::new(4_000_000, 1, vec![0.0_f32; 4_000_000]).unwrap();
    assert_refused(
        Hierarchical::new(Linkage::Average).fit(&x),
        "64000.0 GB of memory",
    );
}

#[test]
fn a_cut_by_height_respects_inversions() {
    let model = Hierarchical::new(Linkage::Centroid)
        .fit(&[[0.0, 0.0], [2.0, 0.0], [1.0, 1.8]])
        .unwrap();
    assert_close(
        &Vec::from_iter(model.dendrogram().merges().iter().map(|merge| merge.height)),
        &[2.0, 1.8],
        1e-12,
    );
    assert_eq!(model.dendrogram().cut(Cut::Height(1.9)).unwrap(), [0, 1, 2]);
    assert_eq!(model.cut(Cut::Height(2.0)).unwrap().labels(), [0, 0, 0]);
}

/// Replaces each part of the saved model in turn. Whatever still loads must predict without a panic.
fn assert_damage_is_harmless<M: Serialize + DeserializeOwned + Predict<Matrix>>(
    model: &M,
    x: &Matrix,
) {
    fn places(value: &Value, path: String, found: &mut Vec<String>) {
        match value {
            Value::Object(fields) => fields
                .iter()
                .for_each(|(key, value)| places(value, format!("{path}/{key}"), found)),
            Value::Array(items) => items
                .iter()
                .take(1)
                .for_each(|value| places(value, format!("{path}/0"), found)),
            _ => {}
        }
        found.push(path);
    }
    let (saved, mut paths) = (serde_json::to_value(model).unwrap(), Vec::new());
    places(&saved, String::new(), &mut paths);
    for path in paths {
        for damage in [
            json!(0),
            json!(-1.0),
            json!(u64::MAX),
            json!(1e300),
            json!([]),
            Value::Null,
        ] {
            let mut damaged = saved.clone();
            *damaged.pointer_mut(&path).unwrap() = damage;
            if let Ok(Ok(labels)) =
                serde_json::from_value::<M>(damaged).map(|model| model.predict(x))
            {
                assert_eq!(labels.len(), x.len(), "{path}");
            }
        }
    }
}

#[test]
fn damaged_models_are_refused_or_harmless() {
    let x = data::blobs(20, 2, 2, 0.1, 1).0;
    assert_damage_is_harmless(&KMeans::new(2).fit(&x).unwrap(), &x);
    assert_damage_is_harmless(&FuzzyCMeans::new(2).fit(&x).unwrap(), &x);
    assert_damage_is_harmless(&GaussianMixture::new(2).fit(&x).unwrap(), &x);
    assert_damage_is_harmless(&Hierarchical::default().fit(&x).unwrap(), &x);
    assert_damage_is_harmless(&Dbscan::new(0.5).fit(&x).unwrap(), &x);
    assert_damage_is_harmless(&Optics::default().fit(&x).unwrap(), &x);
}

/// `count` standard normal values.
fn normals(count: usize) -> Vec<f64> {
    let (x, _) = wideberth_testkit::data::regression(count, 1, 0.0, 1);
    x.to_dense().as_flat().into_owned()
}

#[test]
fn a_lone_far_point_among_many_gets_a_centre() {
    let mut values = normals(20_000);
    values[7777] = 400.0;
    let x = Dense::new(values.len(), 1, values).unwrap();
    for seed in 0..5 {
        let model = KMeans::new(2).seed(seed).fit(&x).unwrap();
        assert!(model.sizes().contains(&1.0), "{:?}", model.sizes());
    }
}

#[test]
fn a_wide_component_does_not_swamp_a_narrow_one() {
    let narrow = normals(300);
    let values = narrow.iter().flat_map(|z| [*z, 1e5 + 1e4 * z]).collect();
    let x = Dense::new(600, 1, values).unwrap();
    let [default, exact] = [
        GaussianMixture::new(2),
        GaussianMixture::new(2).reg_covar(0.0),
    ]
    .map(|mixture| mixture.fit(&x).unwrap().report().objective);
    assert_close(&[default], &[exact], 1e-6);
}

#[test]
fn a_column_that_names_the_group_does_not_mislead_the_criterion() {
    let rows = (0..)
        .zip(normals(600))
        .map(|(row, z)| vec![[0.1, 700.7, 1900.3][row % 3], z]);
    let x = matrix(&Vec::from_iter(rows));
    let bic = |k| GaussianMixture::new(k).fit(&x).unwrap().bic();
    assert_eq!((1..9).min_by(|&a, &b| bic(a).total_cmp(&bic(b))), Some(3));
}

#[test]
fn a_vast_outlier_leaves_the_other_merges_alone() {
    let rows = [[0.0], [1.0], [5.0], [7.0], [1e200]];
    for linkage in [Linkage::Complete, Linkage::Centroid, Linkage::Ward] {
        let model = Hierarchical::new(linkage).fit(&rows).unwrap();
        assert_eq!(
            model.dendrogram().cut(Cut::Count(3)).unwrap(),
            [0, 0, 1, 1, 2]
        );
    }
}

#[test]
fn a_constant_column_does_not_hide_vanishing_distances() {
    let error = KMeans::new(2)
        .fit(&[[1.0, 1e-170], [1.0, 2e-170], [1.0, 9e-170]])
        .unwrap_err();
    assert!(error.to_string().contains("rescale"), "{error}");
}

#[test]
fn a_constant_column_does_not_hide_tiny_differences() {
    let x = [0.0, 1.0, 2.0, 50.0, 51.0, 52.0].map(|x| [1.0, x * 1e-170]);
    let model = Dbscan::new(2e-170).min_samples(2).fit(&x).unwrap();
    assert_eq!(model.labels(), [0, 0, 0, 1, 1, 1].map(Some));
    let reachability = Optics::new(2).fit(&x).unwrap().reachability().distances()[3];
    assert!((reachability / 48e-170 - 1.0).abs() < 1e-12);
}
