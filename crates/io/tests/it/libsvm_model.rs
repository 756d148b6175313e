use wideberth_io::{
    LibsvmKernel, LibsvmModel, LibsvmType, Result, read_libsvm_model, write_libsvm_model,
};
use wideberth_vectors::Csr;

use crate::{assert_fails, input};

const CLASSIFIER: &str = "svm_type c_svc
kernel_type polynomial
degree 2
gamma 0.30000000000000004
coef0 -1
nr_class 3
total_sv 3
rho 0.5 -1 1e-300
label 7 -1 3
probA -1 -2 -3
probB 4 5 6
nr_sv 1 1 1
SV
0.25 1 1:0.1 4:2
-0.25 2
-1 -2 0:3
";

const PRECOMPUTED: &str = "svm_type one_class\nkernel_type precomputed\nnr_class 2\ntotal_sv 1\n\
    rho 1\nprob_density_marks -5 -4 -3 -2 -1 1 2 3 4 5\nSV\n1 0:12\n";

fn read(text: &str) -> Result<LibsvmModel> {
    LibsvmModel::read(input(text))
}

#[test]
fn every_field_is_read() {
    let vectors = [vec![(1, 0.1), (4, 2.0)], vec![], vec![(0, 3.0)]];
    let expected = LibsvmModel {
        svm_type: LibsvmType::CSvc,
        kernel: LibsvmKernel::Polynomial {
            degree: 2,
            gamma: 0.1 + 0.2,
            coef0: -1.0,
        },
        labels: vec![7, -1, 3],
        support_counts: vec![1, 1, 1],
        rho: vec![0.5, -1.0, 1e-300],
        prob_a: Some(vec![-1.0, -2.0, -3.0]),
        prob_b: Some(vec![4.0, 5.0, 6.0]),
        prob_density_marks: None,
        coefficients: vec![vec![0.25, -0.25, -1.0], vec![1.0, 2.0, -2.0]],
        support_vectors: Csr::from_entries(5, vectors).unwrap(),
    };
    assert_eq!(read(CLASSIFIER).unwrap(), expected);
    assert_eq!(read(&CLASSIFIER.replace('\n', " \r\n")).unwrap(), expected);
}

#[test]
fn every_type_and_kernel_is_written_as_it_was_read() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model");
    for text in [
        CLASSIFIER,
        PRECOMPUTED,
        "svm_type nu_svc\nkernel_type linear\nnr_class 1\ntotal_sv 0\nrho\nlabel 1\nnr_sv 0\nSV\n",
        "svm_type epsilon_svr\nkernel_type rbf\ngamma 1\nnr_class 2\ntotal_sv 0\nrho -1\nSV\n",
        "svm_type nu_svr\nkernel_type sigmoid\ngamma 1\ncoef0 2\nnr_class 2\ntotal_sv 1\nrho 0\n\
         probA 0.5\nSV\n-1 2:1\n",
    ] {
        let model = read(text).unwrap();
        write_libsvm_model(&path, &model).unwrap();
        assert_eq!(std::fs::read_to_string(&path).unwrap(), text);
        assert_eq!(read_libsvm_model(&path).unwrap(), model);
    }
}

#[test]
fn faults_name_their_line() {
    for (from, to, expected) in [
        ("c_svc", "svc", "line 1: svm_type \"svc\" is unknown"),
        ("polynomial", "cubic", "line 2: kernel_type"),
        ("degree 2", "degree -2", "line 3: degree has \"-2\""),
        ("degree 2\n", "", "line 12: degree is missing"),
        (
            "gamma 0.3",
            "gamma -0.3",
            "line 4: gamma must not be negative",
        ),
        ("coef0 -1", "coef0 nan", "line 5: coef0 must be finite"),
        ("coef0 -1", "gamma 1", "line 5: gamma is given twice"),
        ("coef0", "colour", "line 5: \"colour\" is not a key"),
        (
            "nr_class 3",
            "nr_class 4000000000",
            "line 9: label has 3 values",
        ),
        (
            "total_sv 3",
            "total_sv 4000000000000",
            "line 12: nr_sv adds up to 3",
        ),
        ("rho 0.5", "rho", "line 8: rho has 2 values"),
        ("label 7", "label 3", "line 9: label repeats"),
        ("probB 4 5 6\n", "", "line 10: probA and probB"),
        ("-0.25 2", "-0.25 1:2", "line 15: a coefficient is missing"),
        ("4:2", "1:2", "line 14: index 1 is repeated"),
        ("0:3\n", "0:3\n1 1\n", "ends after 4 support vectors"),
    ] {
        assert_fails(read(&CLASSIFIER.replace(from, to)), expected);
    }
    assert_fails(
        read(&PRECOMPUTED.replace("0:12", "0:0")),
        "line 8: a precomputed",
    );
    assert_fails(
        read(&PRECOMPUTED.replace("-5", "9")),
        "line 6: prob_density_marks must ascend",
    );
    assert_fails(
        read(&PRECOMPUTED.replace("nr_class 2", "nr_class 0")),
        "line 3: nr_class must be 2",
    );
}

#[test]
fn a_file_cut_anywhere_is_refused() {
    for length in 0..CLASSIFIER.len() {
        assert_fails(read(&CLASSIFIER[..length]), "data, line ");
    }
}

#[test]
fn an_inconsistent_record_is_not_written() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model");
    let mut model = read(CLASSIFIER).unwrap();
    model.coefficients[1].pop();
    assert_fails(
        write_libsvm_model(&path, &model),
        "coefficients has 2 values",
    );
    assert!(!path.exists());
}
