//! A fill's errors on the hold-out.

use crate::Scalar;
use crate::geometry::rigid::Vector;
use crate::linalg::statistics::root_mean_square;
use crate::tracks::{Hidden, Holdout, Tracks};

/// For each hidden entry, the vector from its observation to its estimate.
#[derive(Default)]
pub(crate) struct Residuals(pub(super) Vec<Vector>);

impl Residuals {
    /// Adds those of the next `hidden` entries, from an `estimate` in which `place` finds their columns.
    pub fn extend<T: Scalar>(
        &mut self,
        estimate: &Tracks<T>,
        hidden: &[Hidden<T>],
        place: impl Fn(usize) -> usize,
    ) {
        let residual = |hidden: &Hidden<T>| {
            let found = estimate.at(place(hidden.column), hidden.frame);
            std::array::from_fn(|axis| {
                found.get(axis).map_or(0.0, |found| found.as_f64() - hidden.position[axis].as_f64())
            })
        };
        self.0.extend(hidden.iter().map(residual));
    }

    pub fn scaled(mut self, factor: f64) -> Self {
        self.0.as_flattened_mut().iter_mut().for_each(|value| *value *= factor);
        self
    }

    pub fn lengths(&self) -> impl Iterator<Item = f64> {
        self.0.iter().map(|[x, y, z]| (x * x + y * y + z * z).sqrt())
    }

    /// The error that they imply over the real missing entries, given the unit of each column.
    pub fn root_mean_square<T>(&self, holdout: &Holdout<T>, unit: impl Fn(usize) -> f64) -> f64 {
        let errors = self.lengths().zip(&holdout.hidden);
        root_mean_square(
            errors.map(|(length, hidden)| (length * unit(hidden.column), hidden.importance)),
        )
        .unwrap_or(f64::INFINITY)
    }
}
