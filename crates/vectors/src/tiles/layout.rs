use crate::{MatrixView, Row, Rows, Samples, with_rows};

/// What a tile computes for two rows a and b.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Measure {
    /// a·b.
    Dot,
    /// (a − m)·(b − m), where m is [`Layout::centre`].
    CentredDot,
    /// ‖a − b‖².
    SquaredDistance,
}

/// A column that is non-zero in this share of the rows is treated as dense.
const DENSE_SHARE: f64 = 0.35;
/// A column that is non-zero in a smaller share goes to the inverted index...
const RARE_SHARE: f64 = 1.0 / 16.0;
/// ...unless there are so few such columns that panels for them are both faster and small.
const FEW_RARE_COLUMNS: usize = 320;
const FEW_RARE_VALUES: usize = 1 << 24;
/// The number of rows from which a dense matrix's shares are estimated.
const SHARE_SAMPLE: usize = 128;
/// The number of rows whose medians are the centre.
const CENTRE_SAMPLE: usize = 15;

/// The number of columns of each kind. Slots count through the kinds in this order.
#[derive(Debug, Clone, Copy)]
pub(super) struct Widths {
    pub dense: usize,
    pub listed: usize,
    pub rare: usize,
}

/// How the columns of a matrix are arranged for tiles.
#[derive(Debug)]
pub struct Layout {
    pub(super) measure: Measure,
    pub(super) scale: f64,
    pub(super) widths: Widths,
    /// The column of each slot.
    columns: Vec<usize>,
    /// The value that is subtracted in each dense slot.
    pub(super) centres: Vec<f64>,
    /// The columns in use, where a table of all columns would dwarf the matrix.
    used: Option<Vec<usize>>,
    /// The slot of each column, or of each of `used`; `u32::MAX` if it is always zero.
    slots: Vec<u32>,
    products: f64,
}

impl Layout {
    /// Arranges the columns of `x`, which must be finite. Every value will be multiplied by
    /// `scale`: a power of two that brings the distances of interest near 1.
    pub fn new(x: &MatrixView<'_>, measure: Measure, scale: f64) -> Self {
        let used = (x.is_sparse() && x.columns() > 4 * x.stored_values())
            .then(|| with_rows!(x, x => used_columns(x)));
        let shares = non_zero_shares(x, used.as_deref());

        let is_scarce = |share: f64| share > 0.0 && share < RARE_SHARE;
        let scarce = shares.iter().filter(|&&share| is_scarce(share)).count();
        let indexed = scarce > FEW_RARE_COLUMNS
            || scarce * x.len() > FEW_RARE_VALUES.max(4 * x.stored_values());
        let (mut dense, mut listed, mut rare) = (Vec::new(), Vec::new(), Vec::new());
        let mut products = 0.0;
        for (key, &share) in shares.iter().enumerate().filter(|&(_, &share)| share > 0.0) {
            let (kind, cost) = match share {
                DENSE_SHARE.. => (&mut dense, 1.0),
                _ if indexed && is_scarce(share) => {
                    (&mut rare, share * share / (RARE_SHARE * DENSE_SHARE))
                }
                _ => (&mut listed, share / DENSE_SHARE),
            };
            kind.push(key);
            products += cost;
        }

        let mut slots = vec![u32::MAX; shares.len()];
        for (slot, &key) in dense.iter().chain(&listed).chain(&rare).enumerate() {
            slots[key] = slot as u32;
        }
        let widths = Widths {
            dense: dense.len(),
            listed: listed.len(),
            rare: rare.len(),
        };
        let columns: Vec<_> = dense
            .iter()
            .chain(&listed)
            .chain(&rare)
            .map(|&key| used.as_ref().map_or(key, |used| used[key]))
            .collect();
        let centres = match measure {
            Measure::Dot => vec![0.0; dense.len()],
            _ => columns[..dense.len()]
                .iter()
                .map(|&column| sample_median(x, column))
                .collect(),
        };
        Self {
            measure,
            scale,
            widths,
            columns,
            centres,
            used,
            slots,
            products,
        }
    }

    /// The point that is subtracted from every row, as `(column, value)` pairs. It keeps
    /// ‖a‖² + ‖b‖² − 2a·b from cancelling.
    pub fn centre(&self) -> impl Iterator<Item = (usize, f64)> {
        self.columns
            .iter()
            .copied()
            .zip(self.centres.iter().copied())
    }

    /// The columns that are not always zero, in the order of their slots: first those of the centre.
    pub fn columns(&self) -> &[usize] {
        &self.columns
    }

    /// The work for one pair of rows, as a number of dense multiplications.
    pub fn products(&self) -> f64 {
        self.products
    }

    /// The slot of `column`, or a number past every slot if it was always zero.
    #[inline]
    pub(super) fn slot(&self, column: usize) -> usize {
        let slot = key(self.used.as_deref(), column).and_then(|key| self.slots.get(key));
        slot.map_or(usize::MAX, |&slot| slot as usize)
    }
}

#[inline]
fn key(used: Option<&[usize]>, column: usize) -> Option<usize> {
    used.map_or(Some(column), |used| used.binary_search(&column).ok())
}

fn used_columns(x: &impl Rows) -> Vec<usize> {
    let mut columns: Vec<_> = x
        .rows()
        .flat_map(Row::entries)
        .map(|(column, _)| column)
        .collect();
    columns.sort_unstable();
    columns.dedup();
    columns
}

/// At most `count` of `len` rows, evenly spread.
fn spread(len: usize, count: usize) -> impl Iterator<Item = usize> {
    let count = count.min(len);
    (0..count).map(move |k| (2 * k + 1) * len / (2 * count))
}

/// The share of the rows in which each column is non-zero. It is 0 only if none is.
fn non_zero_shares(x: &MatrixView<'_>, used: Option<&[usize]>) -> Vec<f64> {
    // A sample cannot show that a column is always zero, so its counts start above 0.
    let (sample, unseen) = if x.is_sparse() {
        (x.len(), 0.0)
    } else {
        (SHARE_SAMPLE.min(x.len()), 0.25)
    };
    let mut counts = vec![unseen; used.map_or(x.columns(), <[_]>::len)];
    for row in spread(x.len(), sample) {
        with_rows!(x, x => x.row(row).entries().for_each(|(column, value)| {
            if let Some(key) = key(used, column) {
                counts[key] += f64::from(value != 0.0);
            }
        }));
    }
    counts
        .iter()
        .map(|count| count / sample.max(1) as f64)
        .collect()
}

/// Unlike a mean, a median ignores outliers and leaves whole numbers whole, and so exact.
fn sample_median(x: &MatrixView<'_>, column: usize) -> f64 {
    let mut values: Vec<_> = spread(x.len(), CENTRE_SAMPLE)
        .map(|row| x.get(row, column))
        .collect();
    values.sort_unstable_by(f64::total_cmp);
    values.get(values.len() / 2).copied().unwrap_or(0.0)
}
