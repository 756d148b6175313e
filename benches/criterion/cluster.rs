use criterion::Criterion;
use wideberth::prelude::*;
use wideberth_testkit::data;

pub fn measure(criterion: &mut Criterion) {
    let sets = [
        ("150 × 4", data::blobs(150, 4, 3, 0.3, 1).0, 0.5),
        ("5,000 × 2", data::blobs(5000, 2, 8, 0.1, 2).0, 0.03),
        ("2,000 × 100", data::blobs(2000, 100, 8, 1.0, 3).0, 13.0),
    ];
    for (name, x, eps) in sets {
        let mut group = criterion.benchmark_group(format!("cluster/{name}"));
        let mut time = |name: &str, fit: &dyn Fn() -> bool| {
            group.bench_function(name, |bencher| bencher.iter(|| assert!(fit())));
        };
        time("k-means", &|| KMeans::new(8).fit(&x).is_ok());
        time("fuzzy c-means", &|| FuzzyCMeans::new(8).fit(&x).is_ok());
        time("mixture", &|| GaussianMixture::new(8).fit(&x).is_ok());
        time("DBSCAN", &|| Dbscan::new(eps).fit(&x).is_ok());
        time("OPTICS", &|| Optics::default().fit(&x).is_ok());
        for linkage in [Linkage::Single, Linkage::Average, Linkage::Ward] {
            time(linkage.name(), &|| {
                Hierarchical::new(linkage).fit(&x).is_ok()
            });
        }
    }
}
