//! Has the tests compile and run the Rust code in the READMEs and the manual.

#![cfg(doctest)]

macro_rules! pages {
    ($($name:ident $path:literal)*) => {$(
        #[doc = include_str!(concat!("../", $path))]
        mod $name {}
    )*};
}

pages! {
    readme "README.md"
    facade "crates/wideberth/README.md"
    clustering "docs/clustering.md"
    extending "docs/extending.md"
    formats "docs/formats.md"
    getting_started "docs/getting-started.md"
    libsvm "docs/libsvm.md"
    metrics "docs/metrics.md"
    optimisers "docs/optimisers.md"
    pipeline "docs/pipeline.md"
    regression "docs/regression.md"
    scikit_learn "docs/scikit-learn.md"
    structural_svm "docs/structural-svm.md"
    svm "docs/svm.md"
    vectors "docs/vectors.md"
}
