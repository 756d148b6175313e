//! The contract of every estimator.

use wideberth_cluster::*;
use wideberth_testkit::{Check, Suite, data};

fn first_column(scores: Result<Scores>) -> Result<Vec<f64>> {
    Ok(scores?.rows().map(|row| row[0]).collect())
}

#[test]
fn kmeans() {
    let base = || KMeans::new(3);
    let misshapen = Init::Given(Dense::from_rows(&[[0.0]]).unwrap());
    let bad = [
        KMeans::new(0),
        base().n_init(0),
        base().max_iter(0),
        base().tol(-1.0),
        base().batch_size(0),
        base().init(misshapen),
    ];
    Suite::unlabelled(base()).bad_parameters(bad.clone()).run();
    Suite::unlabelled(base().init(Init::Random))
        .bad_parameters(bad.clone())
        .run();
    Suite::unlabelled(base().batch_size(64))
        .bad_parameters(bad)
        .run();
}

#[test]
fn fuzzy_cmeans() {
    Suite::unlabelled(FuzzyCMeans::new(3))
        .also_compare(|model, x| first_column(model.memberships(x)))
        .bad_parameters([1.0, f64::NAN, f64::INFINITY].map(|m| FuzzyCMeans::new(3).m(m)))
        .tolerance(1e-6)
        .run();
}

#[test]
fn gaussian_mixtures() {
    for form in Covariance::ALL {
        Suite::unlabelled(GaussianMixture::new(3).covariance(form))
            .also_compare(|model, x| model.log_likelihoods(x))
            .bad_parameters([
                GaussianMixture::new(0),
                GaussianMixture::new(3).reg_covar(-1.0),
            ])
            .tolerance(1e-6)
            .run();
    }
}

#[test]
fn hierarchical() {
    let base = Hierarchical::default;
    for linkage in [Linkage::Single, Linkage::Average, Linkage::Ward] {
        Suite::unlabelled(Hierarchical::new(linkage).cut(Cut::Count(3)))
            .bad_parameters([
                base().cut(Cut::Count(0)),
                base().cut(Cut::Count(999)),
                base().cut(Cut::Height(-1.0)),
                base().metric(Distance::Cosine),
            ])
            .exempt(
                Check::Weights,
                "a merge table counts rows, so weights are refused",
            )
            .run();
    }
}

#[test]
fn dbscan() {
    Suite::unlabelled(Dbscan::new(1.3))
        .bad_parameters([Dbscan::new(0.0), Dbscan::new(1.0).min_samples(0)])
        .run();
}

#[test]
fn dbscan_with_a_closure() {
    let apart = |a: &i32, b: &i32| f64::from(a.abs_diff(*b));
    let x = data::slice((0..80).map(|i| i * i % 211));
    Suite::predictor_on(Dbscan::new(3.0).metric(apart), x, vec![(); 80])
        .bad_parameters([Dbscan::new(f64::NAN).metric(apart)])
        .run_with(|model, format| {
            format
                .reload::<DbscanModel<ClosureIndex<i32>>>(model)
                .with_distance(apart)
        });
}

#[test]
fn optics() {
    let level = |eps| {
        Optics::default()
            .max_eps(1.5)
            .extraction(Extraction::Eps(eps))
    };
    let flat = Optics::default().extraction(Extraction::Xi {
        xi: 0.0,
        min_cluster_size: None,
    });
    for optics in [Optics::default(), level(1.3)] {
        Suite::unlabelled(optics)
            .bad_parameters([
                Optics::new(1),
                Optics::default().max_eps(0.0),
                level(2.0),
                flat.clone(),
            ])
            .exempt(
                Check::Weights,
                "the plot has one place for each row, so weights are refused",
            )
            .run();
    }
}
