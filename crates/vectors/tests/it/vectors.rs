//! Construction, slicing, operators and saving.

use std::panic::catch_unwind;

use proptest::prelude::*;
use wideberth_testkit::Format;
use wideberth_vectors::{DenseVector, Error, MAX_COLUMNS, SparseVector};

use crate::{integer_pairs, seeded};

fn sparse(values: &[f64]) -> SparseVector {
    DenseVector::new(values).to_sparse().unwrap()
}

fn zipped(a: &[f64], b: &[f64], combine: impl Fn(f64, f64) -> f64) -> DenseVector {
    a.iter().zip(b).map(|(&a, &b)| combine(a, b)).collect()
}

/// Asserts the result of an operator for owned and borrowed operands.
macro_rules! assert_gives {
    ($a:ident $op:tt $b:ident, $expected:expr) => {
        let results = [&$a $op &$b, $a.clone() $op &$b, &$a $op $b.clone(), $a.clone() $op $b.clone()];
        assert_eq!(results.each_ref(), [&$expected; 4]);
    };
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn operators_work_element_by_element((a, b) in integer_pairs()) {
        let (s, t, a, b) = (sparse(&a), sparse(&b), DenseVector::from(a), DenseVector::from(b));
        let (sum, difference) = (zipped(&a, &b, |a, b| a + b), zipped(&a, &b, |a, b| a - b));
        assert_gives!(a + b, sum);
        assert_gives!(a + t, sum);
        assert_gives!(s + b, sum);
        assert_gives!(s + t, sparse(&sum));
        assert_gives!(a - b, difference);
        assert_gives!(a - t, difference);
        assert_gives!(s - b, difference);
        assert_gives!(s - t, sparse(&difference));

        let product = zipped(&a, &b, |a, b| a * b);
        assert_gives!(a * b, product);
        assert_gives!(a * t, sparse(&product));
        assert_gives!(s * b, sparse(&product));
        assert_gives!(s * t, sparse(&product));

        let quotient = sparse(&zipped(&a, &b, |a, b| if a == 0.0 { 0.0 } else { a / b }));
        assert_gives!(s / b, quotient);
        assert_gives!(s / t, quotient);
        let halves = zipped(&a, &a, |a, _| a + 0.5);
        assert_gives!(halves / b, zipped(&halves, &b, |a, b| a / b));
        assert_gives!(halves / t, &halves / &b);
    }

    #[test]
    fn scalars_scale_every_value((a, _) in integer_pairs()) {
        let (s, a) = (sparse(&a), DenseVector::from(a));
        let (tripled, third) = (zipped(&a, &a, |a, _| a * 3.0), zipped(&a, &a, |a, _| a / 3.0));
        assert_eq!([&a * 3.0, 3.0 * a.clone(), -(-3.0 * &a)].each_ref(), [&tripled; 3]);
        assert_eq!([&s * 3.0, 3.0 * s.clone(), -(-3.0 * &s)].each_ref(), [&sparse(&tripled); 3]);
        assert_eq!([&a / 3.0, a / 3.0].each_ref(), [&third; 2]);
        assert_eq!(&s / 3.0, sparse(&third));
        assert!((s * 0.0).values().is_empty());
    }

    #[test]
    fn sparse_indexing_and_slicing_match_dense((a, _) in integer_pairs(), ends: [prop::sample::Index; 2]) {
        let (s, a) = (sparse(&a), DenseVector::from(a));
        assert!((0..a.len()).all(|index| s[index] == a[index]));
        let mut ends = ends.map(|end| end.index(a.len() + 1));
        ends.sort_unstable();
        let [start, end] = ends;
        assert_eq!(*a.slice(start..end), a[start..end]);
        assert_eq!(s.slice(start..end), sparse(&a[start..end]));
        assert_eq!(s.slice(start..).to_dense(), a.slice(start..));
        assert_eq!(s.slice(..end).to_dense(), a.slice(..end));
    }
}

#[test]
fn a_sparse_slice_is_numbered_from_its_start() {
    let vector = SparseVector::new(6, vec![0, 1, 3, 5], vec![1.0, 2.0, 3.0, 4.0]).unwrap();
    assert_eq!(
        vector.slice(1..3),
        SparseVector::new(2, vec![0], vec![2.0]).unwrap()
    );
    assert_eq!(vector.slice(1..=3).indices(), [0, 2]);
    assert!(catch_unwind(|| vector.slice(1..7)).is_err());
    assert!(catch_unwind(|| vector[6]).is_err());
}

#[test]
fn a_zero_divisor_touches_only_the_numerators_entries() {
    let expected = sparse(&[f64::INFINITY, 0.0, f64::NEG_INFINITY]);
    assert_eq!(sparse(&[1.0, 0.0, -1.0]) / sparse(&[0.0; 3]), expected);
    assert_eq!(sparse(&[1.0, 0.0, -1.0]) / 0.0, expected);
}

#[test]
fn only_sparse_operands_may_differ_in_length() {
    assert_eq!(sparse(&[1.0]) - sparse(&[1.0, 2.0]), sparse(&[0.0, -2.0]));
    let dense = DenseVector::from([1.0, 2.0]);
    assert!(catch_unwind(|| &dense + DenseVector::zeros(3)).is_err());
    assert!(catch_unwind(|| &dense + sparse(&[1.0])).is_err());
    assert!(catch_unwind(|| &dense * sparse(&[1.0])).is_err());
}

#[test]
fn sparse_construction_is_validated() {
    let new = |len, indices: &[u32]| SparseVector::new(len, indices.into(), vec![1.0, 0.0]);
    for (result, message) in [
        (
            new(4, &[2, 2]),
            "index 2 follows index 2, but indices must ascend",
        ),
        (
            new(4, &[2, 1]),
            "index 1 follows index 2, but indices must ascend",
        ),
        (new(4, &[2, 4]), "index 4 is out of range for length 4"),
        (new(4, &[2]), "there are 1 indices for 2 values"),
        (
            new(MAX_COLUMNS + 1, &[1, 2]),
            "2147483649 columns are more than the limit of 2147483648",
        ),
    ] {
        assert_eq!(result, Err(Error::Shape(message.into())));
    }
    assert!(SparseVector::from_entries(4, [(usize::MAX, 1.0)]).is_err());
    assert_eq!(new(3, &[1, 2]), Ok(sparse(&[0.0, 1.0, 0.0])));
}

#[test]
fn vectors_are_saved_plainly_and_checked_on_loading() {
    let dense = DenseVector::from([0.1, 0.0, 1e-320]);
    for format in Format::ALL {
        assert_eq!(format.reload::<DenseVector>(&dense), dense);
        assert_eq!(
            format.reload::<SparseVector>(&sparse(&dense)),
            sparse(&dense)
        );
    }
    assert_eq!(serde_json::to_string(&dense).unwrap(), "[0.1,0.0,1e-320]");
    let saved = serde_json::to_string(&sparse(&[0.0, 2.0])).unwrap();
    assert_eq!(saved, r#"{"len":2,"indices":[1],"values":[2.0]}"#);
    assert!(serde_json::from_str::<SparseVector>(&saved.replace("[1]", "[2]")).is_err());
}
