//! A solver's input: positions, each with a weight.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use rayon::prelude::*;

use super::confidence;
use super::mask::{Gap, Mask};
use super::sequence::Sequence;
use super::view::SequenceRef;
use super::weight::Weight;
use crate::error::{check, check_size};
use crate::scalar::precompiled;
use crate::shape::with_dims;
use crate::{Result, Scalar, Shape};

/// A checked, incomplete sequence. Each point of each frame has a weight: 0 if it is missing, and
/// by default 1 if it was observed. At least one was, and every observed point is finite.
///
/// ```
/// use pointfill::Observations;
///
/// let nan = f32::NAN;
/// let xyz = [0.0, 0.0, 0.0, nan, nan, nan, 2.0, 0.0, 0.0];
/// let observed = Observations::from_nan_padded(&xyz, 3, 1)?;
/// assert_eq!(observed.seen(), [true, false, true]);
/// # Ok::<(), pointfill::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Observations<T> {
    sequence: Sequence<T>,
    mask: Mask,
    cuts: Vec<usize>,
    seen: OnceLock<Vec<bool>>,
}

/// Checked observations, wherever their positions lie.
#[derive(Clone, Copy)]
pub(crate) struct Input<'a, T> {
    pub sequence: SequenceRef<'a, T>,
    pub mask: &'a Mask,
    pub cuts: &'a [usize],
}

impl<T: Scalar> Observations<T> {
    /// Takes a sequence in which a NaN in any coordinate makes the point missing.
    ///
    /// # Errors
    /// [`Error::Infinite`](crate::Error::Infinite) or
    /// [`Error::NothingObserved`](crate::Error::NothingObserved).
    pub fn new(sequence: Sequence<T>) -> Result<Self> {
        let weights = full_weights(sequence.shape());
        Self::weighted(sequence, weights)
    }

    /// Copies `frames` × `points` × 3 coordinates, with NaN for missing points.
    ///
    /// # Errors
    /// As [`Sequence::new`] and [`Observations::new`].
    pub fn from_nan_padded(xyz: &[T], frames: usize, points: usize) -> Result<Self> {
        Self::new(Sequence::new(xyz.to_vec(), Shape::new(frames, points, 3))?)
    }

    /// Copies a row-major matrix with NaN for missing entries. Rows become frames, and columns
    /// become points with one coordinate.
    ///
    /// # Errors
    /// As [`Sequence::new`] and [`Observations::new`].
    pub fn from_matrix(values: &[T], rows: usize, columns: usize) -> Result<Self> {
        Self::new(Sequence::new(values.to_vec(), Shape::new(rows, columns, 1))?)
    }

    /// Takes a sequence and a `(frames, points)` mask. Where `seen` is false the point is missing
    /// whatever its value; a NaN point is missing whatever the mask says.
    ///
    /// # Errors
    /// If the mask has the wrong length, and as [`Observations::new`].
    pub fn with_mask(sequence: Sequence<T>, seen: &[bool]) -> Result<Self> {
        let weights = weights_of_mask(sequence.shape(), seen)?;
        Self::weighted(sequence, weights)
    }

    /// Takes a sequence and `(frames, points)` weights from 0 to 1, which are rounded up to a
    /// multiple of 1/255. A point of weight 0 is missing.
    ///
    /// A weight multiplies the observation's squared misfit, so it acts where observations may
    /// move: when [denoising](crate::Run::denoise), and in the papers' objectives. A light
    /// observation is also sooner a [suspect](crate::Solution::suspects), and one of weight 1/16
    /// or less is never held out to judge a solver by.
    ///
    /// # Errors
    /// If the weights have the wrong length or are out of range, and as [`Observations::new`].
    pub fn with_weights(sequence: Sequence<T>, weights: &[f32]) -> Result<Self> {
        let weights = rounded_weights(sequence.shape(), weights)?;
        Self::weighted(sequence, weights)
    }

    /// Takes a sequence and a tracker's `(frames, points)` confidences, on any scale on which more is
    /// better. A point of confidence 0 is missing, and NaN counts as the highest.
    ///
    /// What they mean is learned: each grade of confidence gets a [weight](Self::with_weights) by how
    /// rough the tracks are there. Confidences that tell nothing thus change nothing.
    ///
    /// ```
    /// use pointfill::{Observations, synthetic};
    ///
    /// let mut recording = synthetic::markers::<f64>(300, 20, 1)?;
    /// let mut peaks = vec![7.5; 300 * 20];
    /// for frame in (5..300).step_by(5) {
    ///     recording.point_mut(frame, frame % 20)[0] += 0.05;
    ///     peaks[frame * 20 + frame % 20] = 1.2;
    /// }
    /// let observed = Observations::with_confidence(recording, &peaks)?;
    /// assert!(observed.weight(5, 5) < 0.1 && observed.weight(5, 6) == 1.0);
    /// # Ok::<(), pointfill::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the confidences have the wrong length, and as [`Observations::new`].
    pub fn with_confidence(sequence: Sequence<T>, confidences: &[f32]) -> Result<Self> {
        precompiled!(T, |sequence: Sequence<T>, confidences: &[f32]| -> Result<Observations<T>> {
            let Shape { frames, points, .. } = sequence.shape();
            check_size("number of confidences", frames * points, confidences.len())?;
            let weights = confidence::weights(sequence.as_ref(), confidences);
            observe(sequence, weights)
        })
    }

    /// States that a new take begins at each of the frames `cuts`, so that no gap is bridged across
    /// one. Without this, only the cuts at which the points jump are found.
    ///
    /// # Errors
    /// If a cut is not between two frames.
    pub fn with_cuts(self, cuts: &[usize]) -> Result<Self> {
        for &cut in cuts {
            let is_inside = (1..self.shape().frames).contains(&cut);
            check("a cut", cut as f64, is_inside, "a frame other than the first")?;
        }
        Ok(Self { cuts: Vec::from_iter(BTreeSet::from_iter(cuts.iter().copied())), ..self })
    }

    pub(crate) fn weighted(sequence: Sequence<T>, weights: Vec<Weight>) -> Result<Self> {
        precompiled!(T, |sequence: Sequence<T>, weights: Vec<Weight>| -> Result<Observations<T>> {
            observe(sequence, weights)
        })
    }

    /// The numbers of frames, points and coordinates.
    pub fn shape(&self) -> Shape {
        self.sequence.shape()
    }

    /// The positions, with NaN in every coordinate of a missing point.
    pub fn sequence(&self) -> &Sequence<T> {
        &self.sequence
    }

    /// Gives up the positions without copying them.
    pub fn into_sequence(self) -> Sequence<T> {
        self.sequence
    }

    /// The weight of `point` in `frame`, from 0 to 1.
    ///
    /// # Panics
    /// If `frame` or `point` is out of range, as a slice does.
    #[inline]
    pub fn weight(&self, frame: usize, point: usize) -> T {
        self.mask.frame(frame)[point].value()
    }

    /// The `(frames, points)` mask, true where a point was observed.
    pub fn seen(&self) -> &[bool] {
        self.seen.get_or_init(|| observed_flags(&self.mask))
    }

    /// Whether `point` was observed in `frame`.
    ///
    /// # Panics
    /// If `frame` or `point` is out of range, as a slice does.
    #[inline]
    pub fn is_seen(&self, frame: usize, point: usize) -> bool {
        self.mask.is_observed(frame, point)
    }

    /// The share of points that were observed: above 0 and at most 1.
    pub fn known_share(&self) -> f64 {
        self.mask.known_share()
    }

    /// Whether nothing is missing.
    pub fn is_complete(&self) -> bool {
        self.known_share() == 1.0
    }

    /// For each point, the number of frames in which it was observed.
    pub fn sightings(&self) -> Vec<usize> {
        observation_counts(&self.mask, self.shape().frames)
    }

    /// Every run of frames in which a point is missing, in the order in which the runs end.
    pub fn gaps(&self) -> impl Iterator<Item = Gap> + '_ {
        self.mask.gaps()
    }

    /// The same observations, less those at the listed frames and points.
    pub(crate) fn without(&self, entries: impl Iterator<Item = (usize, usize)>) -> Result<Self> {
        let mut weights = self.mask.weights().to_vec();
        entries.for_each(|(frame, point)| {
            weights[frame * self.shape().points + point] = Weight::MISSING
        });
        Self::weighted(self.sequence.clone(), weights)?.with_cuts(&self.cuts)
    }

    pub(crate) fn input(&self) -> Input<'_, T> {
        Input { sequence: self.sequence.as_ref(), mask: &self.mask, cuts: &self.cuts }
    }
}

fn observe<T: Scalar>(mut sequence: Sequence<T>, weights: Vec<Weight>) -> Result<Observations<T>> {
    let (Shape { points, dims, .. }, mask) =
        (sequence.shape(), Mask::new(sequence.as_ref(), weights)?);
    sequence.values_mut().par_chunks_mut(points * dims).enumerate().for_each(|(frame, cloud)| {
        with_dims!(dims, D => for (point, weight) in cloud.as_chunks_mut::<D>().0.iter_mut().zip(mask.frame(frame)) {
            // Multiplying avoids a branch that a random mask would mispredict.
            let keep = [T::nan(), T::one()][usize::from(weight.is_observed())];
            *point = point.map(|value| value * keep);
        })
    });
    Ok(Observations { sequence, mask, cuts: Vec::new(), seen: OnceLock::new() })
}

fn full_weights(shape: Shape) -> Vec<Weight> {
    vec![Weight::FULL; shape.frames * shape.points]
}

fn weights_of_mask(shape: Shape, seen: &[bool]) -> Result<Vec<Weight>> {
    check_size("length of the mask", shape.frames * shape.points, seen.len())?;
    Ok(seen.iter().map(|&seen| seen.into()).collect())
}

fn rounded_weights(shape: Shape, weights: &[f32]) -> Result<Vec<Weight>> {
    check_size("number of weights", shape.frames * shape.points, weights.len())?;
    if let Some(&wrong) = weights.iter().find(|weight| !(0.0..=1.0).contains(*weight)) {
        check("an observation's weight", wrong.into(), false, "from 0 to 1")?;
    }
    Ok(weights.iter().map(|&weight| Weight::new(weight)).collect())
}

fn observed_flags(mask: &Mask) -> Vec<bool> {
    mask.weights().iter().map(|weight| weight.is_observed()).collect()
}

fn observation_counts(mask: &Mask, frames: usize) -> Vec<usize> {
    mask.counts(0..frames).into_iter().map(|count| count as usize).collect()
}
