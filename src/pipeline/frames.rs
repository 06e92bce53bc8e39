//! Some frames of a longer recording, as they were given.

use crate::error::check_size;
use crate::{Observations, Result, Scalar, Sequence, Shape};

#[derive(Clone, Default)]
pub(super) struct Frames<T> {
    /// NaN where a point is missing, as it is if its confidence is 0.
    pub values: Vec<T>,
    /// One for each point, once any have been given.
    pub confidences: Option<Vec<f32>>,
}

impl<T: Scalar> Frames<T> {
    /// Appends points of `dims` coordinates. Nothing changes if the confidences do not fit them.
    pub fn extend(&mut self, values: &[T], confidences: Option<&[f32]>, dims: usize) -> Result<()> {
        confidences.iter().try_for_each(|it| {
            check_size("number of confidences", values.len() / dims, it.len())
        })?;
        let first = self.values.len() / dims;
        self.values.extend_from_slice(values);
        if let Some(confidences) = confidences {
            self.confidences
                .get_or_insert_with(|| vec![f32::NAN; first])
                .extend_from_slice(confidences);
            let points = self.values.chunks_mut(dims).skip(first).zip(confidences);
            points
                .filter(|(_, confidence)| **confidence == 0.0)
                .for_each(|(point, _)| point.fill(T::nan()));
        }
        self.confidences.iter_mut().for_each(|it| it.resize(self.values.len() / dims, f32::NAN));
        Ok(())
    }

    /// Keeps only these points, counted through all frames.
    pub fn keep(&mut self, points: std::ops::Range<usize>, dims: usize) {
        self.values.truncate(points.end * dims);
        self.values.drain(..points.start * dims);
        for confidences in self.confidences.iter_mut() {
            confidences.truncate(points.end);
            confidences.drain(..points.start);
        }
    }

    pub fn observations(self, shape: Shape) -> Result<Observations<T>> {
        let sequence = Sequence::new(self.values, shape)?;
        match self.confidences {
            Some(confidences) => Observations::with_confidence(sequence, &confidences),
            None => Observations::new(sequence),
        }
    }
}
