use crate::simd::lane_count;
use crate::{Float, MatrixView, Row, Rows, Samples, with_rows};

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
/// Bits must save this many multiplications to pay for their own pass over a tile.
const LEAST_BIT_SAVING: f64 = 4.0;
/// The number of rows from which a full matrix's shares are estimated.
const SHARE_SAMPLE: usize = 128;

/// The number of columns of each kind. Slots count through the kinds in this order.
#[derive(Debug, Clone, Copy)]
pub(super) struct Widths {
    pub dense: usize,
    pub listed: usize,
    pub rare: usize,
    pub binary: usize,
}

impl Widths {
    /// The number of values of `T` whose bits hold a row's binary columns.
    pub fn words<T: Float>(self) -> usize {
        self.binary.div_ceil(T::BITS)
    }

    /// The number of values that are stored for every row: dense ones, then words.
    pub fn stride<T: Float>(self) -> usize {
        self.dense + self.words::<T>()
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Dense,
    Listed,
    Rare,
    Binary,
}

impl Kind {
    /// The work for a column that is non-zero in `share` of the rows, in dense multiplications.
    fn cost(self, share: f64) -> f64 {
        match self {
            Self::Dense => 1.0,
            Self::Listed => share / DENSE_SHARE,
            Self::Rare => share * share / (RARE_SHARE * DENSE_SHARE),
            // Only AVX-512 counts the bits of whole lanes in one instruction.
            Self::Binary => (if lane_count::<f32>() == 16 { 2.0 } else { 7.0 }) / 32.0,
        }
    }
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
        Self::arrange(x, measure, scale, false)
    }

    /// Like [`Layout::new`], but packs columns of only 0 and 1 into bits where that is faster. A row
    /// with another value in such a column gets an infinite [`squared_norm`](super::Prepared::squared_norm),
    /// and its results mean nothing.
    pub fn with_bits(x: &MatrixView<'_>, measure: Measure, scale: f64) -> Self {
        Self::arrange(x, measure, scale, true)
    }

    fn arrange(x: &MatrixView<'_>, measure: Measure, scale: f64, with_bits: bool) -> Self {
        let used = (x.columns() > 4 * x.stored_values()).then(|| x.used_columns());
        // Where most cells are stored, a sample of the rows shows enough.
        let is_sampled =
            !x.is_sparse() || x.stored_values() > x.len().saturating_mul(x.columns()) / 4;
        let mut tallies = tally(
            x,
            used.as_deref(),
            if is_sampled { SHARE_SAMPLE } else { x.len() },
        );
        let mut kinds = classify(x, &tallies, with_bits);
        if is_sampled && kinds.iter().any(|&(kind, _)| kind == Kind::Binary) {
            // A sample cannot show that a column holds nothing else.
            tallies = tally(x, used.as_deref(), x.len());
            kinds = classify(x, &tallies, with_bits);
        }
        let products = kinds
            .iter()
            .map(|&(kind, key)| kind.cost(tallies[key].share))
            .sum();

        let mut slots = vec![u32::MAX; tallies.len()];
        for (slot, &(_, key)) in kinds.iter().enumerate() {
            slots[key] = slot as u32;
        }
        let [dense, listed, rare, binary] = [Kind::Dense, Kind::Listed, Kind::Rare, Kind::Binary]
            .map(|wanted| kinds.iter().filter(|&&(kind, _)| kind == wanted).count());
        let widths = Widths {
            dense,
            listed,
            rare,
            binary,
        };
        let columns: Vec<_> = kinds
            .iter()
            .map(|&(_, key)| used.as_ref().map_or(key, |used| used[key]))
            .collect();
        let centres = match measure {
            Measure::Dot => vec![0.0; dense],
            _ => x.typical_values(columns[..dense].iter().copied()),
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

/// At most `count` of `len` rows, evenly spread.
fn spread(len: usize, count: usize) -> impl Iterator<Item = usize> {
    let count = count.min(len);
    (0..count).map(move |k| (2 * k + 1) * len / (2 * count))
}

#[derive(Debug, Clone, Copy)]
struct Tally {
    /// The share of the rows in which the column is non-zero. It is 0 only if none is.
    share: f64,
    is_binary: bool,
}

/// Tallies each column over at most `sample` rows.
fn tally(x: &MatrixView<'_>, used: Option<&[usize]>, sample: usize) -> Vec<Tally> {
    let step = 1.0 / sample.min(x.len()).max(1) as f64;
    // A sample cannot show that a column is always zero.
    let share = if sample < x.len() { step / 4.0 } else { 0.0 };
    let keys = used.map_or(x.columns(), <[_]>::len);
    let (mut shares, mut others) = (vec![share; keys], vec![0_u64; keys]);
    let count = |share: &mut f64, other: &mut u64, value: f64| {
        *share += if value != 0.0 { step } else { 0.0 };
        *other |= u64::from((value != 0.0) & (value != 1.0));
    };
    with_rows!(x, x => for row in spread(x.len(), sample).map(|row| x.row(row)) {
        if used.is_none() && row.values().len() == keys {
            let cells = shares.iter_mut().zip(&mut others).zip(row.values());
            cells.for_each(|((share, other), value)| count(share, other, value.to_f64()));
        } else {
            for (key, value) in row.entries().filter_map(|(at, value)| Some((key(used, at)?, value))) {
                count(&mut shares[key], &mut others[key], value);
            }
        }
    });
    let tally = |(share, other)| Tally {
        share,
        is_binary: other == 0,
    };
    shares.into_iter().zip(others).map(tally).collect()
}

/// The kind and position of each column that is not always zero, in the order of the slots.
fn classify(x: &MatrixView<'_>, tallies: &[Tally], with_bits: bool) -> Vec<(Kind, usize)> {
    let present = || {
        tallies
            .iter()
            .enumerate()
            .filter(|(_, tally)| tally.share > 0.0)
    };
    let scarce = present()
        .filter(|(_, tally)| tally.share < RARE_SHARE)
        .count();
    let indexed =
        scarce > FEW_RARE_COLUMNS || scarce * x.len() > FEW_RARE_VALUES.max(4 * x.stored_values());
    let by_share = |tally: &Tally| match tally.share {
        DENSE_SHARE.. => Kind::Dense,
        ..RARE_SHARE if indexed => Kind::Rare,
        _ => Kind::Listed,
    };
    // Bits take all columns that can be bits or none, since each kind in use has its overhead.
    let can_be_bit = |tally: &Tally| tally.is_binary && by_share(tally) != Kind::Rare;
    let saving = |tally: &Tally| by_share(tally).cost(tally.share) - Kind::Binary.cost(tally.share);
    let has_bits = with_bits
        && tallies
            .iter()
            .filter(|tally| tally.share > 0.0 && can_be_bit(tally))
            .map(saving)
            .sum::<f64>()
            > LEAST_BIT_SAVING;
    let kind = |tally: &Tally| {
        if has_bits && can_be_bit(tally) {
            Kind::Binary
        } else {
            by_share(tally)
        }
    };
    let mut kinds: Vec<_> = present().map(|(key, tally)| (kind(tally), key)).collect();
    kinds.sort_by_key(|&(kind, _)| kind);
    kinds
}
