//! Least squares on a changing subset of columns.
//!
//! Every column is held by its coordinates in an orthonormal basis whose first k vectors span the k
//! chosen columns. Each chosen column also has its dual: the vector in that span which is orthogonal
//! to the other chosen ones and has dot product 1 with it. One Householder reflection of the basis
//! adds or removes a column, in O(columns²) and without the rows.

use wideberth_vectors::{products::add_scaled, slices::dot};

/// A column cannot be added if what is new in it is this much shorter than it.
const DEPENDENT: f64 = 1e-11;

/// Columns, a target, and the fit of the target on those that are chosen.
#[derive(Debug, Clone)]
pub struct Subset {
    columns: Vec<Vec<f64>>,
    target: Vec<f64>,
    unexplained: f64,
    /// Each chosen column with its dual.
    chosen: Vec<(usize, Vec<f64>)>,
}

impl Subset {
    /// Starts with nothing chosen, from coordinates in any orthonormal basis, such as the columns of
    /// R and Qᵀy. Columns are padded with zeros. `unexplained` is the target's squared distance from
    /// the span of the basis.
    pub fn new(mut columns: Vec<Vec<f64>>, target: Vec<f64>, unexplained: f64) -> Self {
        columns
            .iter_mut()
            .for_each(|column| column.resize(target.len(), 0.0));
        Self {
            columns,
            target,
            unexplained,
            chosen: Vec::new(),
        }
    }

    /// The chosen columns with their coefficients, in the order of choosing.
    pub fn coefficients(&self) -> impl ExactSizeIterator<Item = (usize, f64)> {
        let coefficient = |dual: &[f64]| dot(dual, &self.target[..dual.len()]);
        self.chosen
            .iter()
            .map(move |(j, dual)| (*j, coefficient(dual)))
    }

    /// The residual sum of squares.
    pub fn rss(&self) -> f64 {
        let rest = &self.target[self.chosen.len()..];
        self.unexplained + dot(rest, rest)
    }

    /// The chosen columns, each with the rise of the RSS if it were removed.
    pub fn costs(&self) -> impl Iterator<Item = (usize, f64)> {
        let pairs = self.coefficients().zip(&self.chosen);
        pairs.map(|((j, c), (_, dual))| (j, c * c / dot(dual, dual)))
    }

    /// The fall of the RSS if `column` were added, or `None` if the chosen ones already span it.
    pub fn gain(&self, column: usize) -> Option<f64> {
        let (k, column) = (self.chosen.len(), &self.columns[column]);
        let new = dot(&column[k..], &column[k..]);
        (new > DEPENDENT.powi(2) * dot(column, column))
            .then(|| dot(&column[k..], &self.target[k..]).powi(2) / new)
    }

    /// Chooses `column`, unless the chosen ones already span it.
    pub fn add(&mut self, column: usize) {
        if self.gain(column).is_none() {
            return;
        }
        let k = self.chosen.len();
        let mirror = Mirror::onto_axis(self.columns[column][k..].to_vec(), 0);
        for vector in self.columns.iter_mut().chain([&mut self.target]) {
            mirror.reflect(&mut vector[k..]);
        }
        let added = &self.columns[column];
        for (_, dual) in &mut self.chosen {
            dual.push(-dot(dual, &added[..k]) / added[k]);
        }
        let mut dual = vec![0.0; k];
        dual.push(added[k].recip());
        self.chosen.push((column, dual));
    }

    /// Removes `column` if it is chosen.
    pub fn remove(&mut self, column: usize) {
        let Some(position) = self.chosen.iter().position(|&(j, _)| j == column) else {
            return;
        };
        let (_, dual) = self.chosen.remove(position);
        let k = self.chosen.len();
        let mirror = Mirror::onto_axis(dual, k);
        for vector in self.columns.iter_mut().chain([&mut self.target]) {
            mirror.reflect(&mut vector[..=k]);
        }
        for (_, dual) in &mut self.chosen {
            mirror.reflect(dual);
            dual.pop();
        }
    }
}

/// A Householder reflection.
struct Mirror {
    normal: Vec<f64>,
    scale: f64,
}

impl Mirror {
    fn onto_axis(mut normal: Vec<f64>, axis: usize) -> Self {
        normal[axis] += dot(&normal, &normal).sqrt().copysign(normal[axis]);
        let scale = -2.0 / dot(&normal, &normal);
        Self { normal, scale }
    }

    fn reflect(&self, vector: &mut [f64]) {
        add_scaled(vector, self.scale * dot(&self.normal, vector), &self.normal);
    }
}
