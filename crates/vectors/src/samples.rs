use std::sync::Arc;

use crate::Error;

/// A cheap view of the samples that an estimator reads.
pub trait Samples: Clone + Send + Sync {
    /// The number of samples.
    fn len(&self) -> usize;

    /// Whether there are no samples.
    fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The samples at `rows`, in that order. No feature is copied.
    ///
    /// # Panics
    /// If a row is out of range.
    fn select(&self, rows: &[usize]) -> Self;

    /// Fails at the first sample that no estimator can use.
    fn validate(&self) -> Result<(), Error> {
        Ok(())
    }
}

/// A collection that can be read as the samples `S`.
pub trait IntoSamples<S> {
    /// Views the collection, copying it only if its rows are not contiguous.
    fn into_samples(self) -> Result<S, Error>;
}

/// One sample that can be read as the samples `S`, of length 1.
pub trait IntoSample<S> {
    /// Views the sample.
    fn into_sample(self) -> Result<S, Error>;
}

impl<S: Samples> IntoSamples<S> for &S {
    fn into_samples(self) -> Result<S, Error> {
        Ok(self.clone())
    }
}

/// The rows of its storage that a view shows.
#[derive(Debug, Clone)]
pub struct Selection {
    stored: usize,
    rows: Option<Arc<[usize]>>,
}

impl Selection {
    /// Every one of `stored` rows.
    pub fn all(stored: usize) -> Self {
        Self { stored, rows: None }
    }

    /// The number of rows shown.
    #[inline]
    pub fn len(&self) -> usize {
        self.rows.as_ref().map_or(self.stored, |rows| rows.len())
    }

    /// Whether no row is shown.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The number of rows in the storage.
    pub fn stored(&self) -> usize {
        self.stored
    }

    /// Whether the view shows its storage as it is.
    pub fn is_all(&self) -> bool {
        self.rows.is_none()
    }

    /// Where the view's row `row` is stored.
    ///
    /// # Panics
    /// If `row` is out of range.
    #[inline]
    pub fn source(&self, row: usize) -> usize {
        assert!(row < self.len(), "row {row} is out of range");
        self.rows.as_ref().map_or(row, |rows| rows[row])
    }

    /// The selection of `rows` from this selection.
    pub fn select(&self, rows: &[usize]) -> Self {
        Self {
            stored: self.stored,
            rows: Some(rows.iter().map(|&row| self.source(row)).collect()),
        }
    }
}

/// Samples of any type: a view of a slice.
#[derive(Debug)]
pub struct Slice<'a, X> {
    items: &'a [X],
    selection: Selection,
}

impl<'a, X> Slice<'a, X> {
    /// A view of all of `items`.
    pub fn new(items: &'a [X]) -> Self {
        Self {
            items,
            selection: Selection::all(items.len()),
        }
    }

    /// The sample at `row`.
    ///
    /// # Panics
    /// If `row` is out of range.
    #[inline]
    pub fn get(&self, row: usize) -> &'a X {
        &self.items[self.selection.source(row)]
    }

    /// The samples in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &'a X> {
        (0..self.selection.len()).map(|row| self.get(row))
    }
}

impl<X> Clone for Slice<'_, X> {
    fn clone(&self) -> Self {
        Self {
            items: self.items,
            selection: self.selection.clone(),
        }
    }
}

impl<X: Sync> Samples for Slice<'_, X> {
    fn len(&self) -> usize {
        self.selection.len()
    }

    fn select(&self, rows: &[usize]) -> Self {
        Self {
            items: self.items,
            selection: self.selection.select(rows),
        }
    }
}

impl<'a, X> IntoSamples<Slice<'a, X>> for &'a [X] {
    fn into_samples(self) -> Result<Slice<'a, X>, Error> {
        Ok(Slice::new(self))
    }
}

impl<'a, X, const N: usize> IntoSamples<Slice<'a, X>> for &'a [X; N] {
    fn into_samples(self) -> Result<Slice<'a, X>, Error> {
        Ok(Slice::new(self))
    }
}

impl<'a, X> IntoSamples<Slice<'a, X>> for &'a Vec<X> {
    fn into_samples(self) -> Result<Slice<'a, X>, Error> {
        Ok(Slice::new(self))
    }
}

impl<'a, X> IntoSample<Slice<'a, X>> for &'a X {
    fn into_sample(self) -> Result<Slice<'a, X>, Error> {
        Ok(Slice::new(std::slice::from_ref(self)))
    }
}
