//! What a model says about a sample, and when two models say the same.

/// What a model says about one sample.
#[derive(Debug, Clone, Default)]
pub struct Answer {
    /// The discrete part, such as a class or a sequence of tags, in print.
    pub label: String,
    /// The continuous part, such as a prediction, scores or a transformed row.
    pub numbers: Vec<f64>,
}

impl From<Vec<f64>> for Answer {
    fn from(numbers: Vec<f64>) -> Self {
        Self {
            numbers,
            ..Self::default()
        }
    }
}

impl Answer {
    fn bits(&self) -> impl Iterator<Item = u64> {
        self.numbers.iter().map(|number| number.to_bits())
    }
}

impl PartialEq for Answer {
    /// Equal labels and equal bits.
    fn eq(&self, other: &Self) -> bool {
        self.label == other.label && self.bits().eq(other.bits())
    }
}

pub(super) fn assert_identical(expected: &[Answer], found: &[Answer], case: &str) {
    assert_eq!(expected.len(), found.len(), "{case}: the number of answers");
    for (row, (expected, found)) in expected.iter().zip(found).enumerate() {
        assert_eq!(expected, found, "{case}: row {row}");
    }
}

/// One label in this many may differ between close models, whose boundaries are not quite the same.
const ROWS_PER_CHANGED_LABEL: usize = 50;

/// Numbers may differ by `tolerance` times the largest of them.
pub(super) fn assert_close(expected: &[Answer], found: &[Answer], tolerance: f64, case: &str) {
    let numbers = expected.iter().flat_map(|answer| &answer.numbers);
    let allowed = tolerance * numbers.fold(0.0, |largest, number| number.abs().max(largest));
    let mut changed = 0;
    for (row, (expected, found)) in expected.iter().zip(found).enumerate() {
        let (a, b) = (&expected.numbers, &found.numbers);
        assert!(
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| (a - b).abs() <= allowed),
            "{case}: row {row} has {b:?}, which is not within {allowed:e} of {a:?}"
        );
        changed += usize::from(expected.label != found.label);
    }
    assert!(
        changed <= expected.len() / ROWS_PER_CHANGED_LABEL,
        "{case}: {changed} of {} labels differ",
        expected.len()
    );
}
