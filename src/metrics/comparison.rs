//! Every distance-based score, from one pass over two sequences.

use std::fmt;

use rayon::prelude::*;

use super::{RESULT, TRUTH, ratio};
use crate::error::check_shape;
use crate::linalg::statistics::squared_distance;
use crate::scalar::precompiled;
use crate::shape::with_dims;
use crate::{Error, Observations, Result, Scalar, Sequence, Shape};

/// Runs of frames that are summed apart. A fixed number, so that threads do not change the sums.
const PARTS: usize = 8;
/// The fewest frames in such a run, since each run needs sums for all points.
const MIN_PART: usize = 8;

pub(super) const NO_EXTENT: &str = "all points of each true frame coincide";

/// The scores of a result over the points that both it and the truth have. Distances are in the
/// input's units. It prints as a one-line summary.
#[derive(Debug, Clone)]
pub struct Comparison {
    total: Sums,
    by_frame: Vec<Squares>,
    by_point: Vec<Squares>,
}

/// A sum of squared distances, and how many there are.
#[derive(Debug, Clone, Copy, Default)]
struct Squares {
    sum: f64,
    count: usize,
}

#[derive(Debug, Clone, Copy, Default)]
struct Sums {
    squares: Squares,
    distance: f64,
    max_distance: f64,
    /// ‖M‖².
    size: f64,
    /// ‖M − E(M)‖².
    spread: f64,
    missing: usize,
}

impl Comparison {
    /// Compares every point that both sequences have.
    ///
    /// # Errors
    /// If the shapes differ, a coordinate is infinite, or no point is in both.
    pub fn new<T: Scalar>(truth: &Sequence<T>, result: &Sequence<T>) -> Result<Self> {
        precompiled!(T, |truth: &Sequence<T>, result: &Sequence<T>| -> Result<Comparison> {
            Comparison::skipping(truth, result, None)
        })
    }

    /// Compares only the points that `observed` lacks: those that a solver had to fill.
    ///
    /// # Errors
    /// As [`new`](Self::new).
    pub fn of_filled<T: Scalar>(
        truth: &Sequence<T>,
        result: &Sequence<T>,
        observed: &Observations<T>,
    ) -> Result<Self> {
        precompiled!(T, |truth: &Sequence<T>,
                         result: &Sequence<T>,
                         observed: &Observations<T>|
         -> Result<Comparison> {
            check_shape("the input", truth.shape(), observed.shape())?;
            Comparison::skipping(truth, result, Some(observed.seen()))
        })
    }

    pub(super) fn of_complete<T: Scalar>(
        truth: &Sequence<T>,
        result: &Sequence<T>,
    ) -> Result<Self> {
        precompiled!(T, |truth: &Sequence<T>, result: &Sequence<T>| -> Result<Comparison> {
            check_shape(RESULT, truth.shape(), result.shape())?;
            truth.check_complete(TRUTH)?;
            result.check_complete(RESULT)?;
            Comparison::new(truth, result)
        })
    }

    fn skipping<T: Scalar>(
        truth: &Sequence<T>,
        result: &Sequence<T>,
        skipped: Option<&[bool]>,
    ) -> Result<Self> {
        check_shape(RESULT, truth.shape(), result.shape())?;
        let infinite = |sequence: &Sequence<T>| sequence.as_ref().find(T::is_infinite, |_, _| true);
        if let Some((frame, point)) = infinite(truth).or(infinite(result)) {
            return Err(Error::Infinite { frame, point });
        }
        let Shape { frames, points, dims } = truth.shape();
        let (step, none) = (frames.div_ceil(PARTS).max(MIN_PART), vec![false; points]);
        let mut by_frame = vec![Sums::default(); frames];
        let parts: Vec<_> = (by_frame.par_chunks_mut(step).enumerate())
            .map(|(part, sums)| {
                let mut by_point = vec![Squares::default(); points];
                for (frame, sums) in (part * step..).zip(sums) {
                    let skipped = skipped.map_or(&none[..], |mask| &mask[frame * points..]);
                    let (truth, result) = (truth.frame(frame), result.frame(frame));
                    *sums = with_dims!(dims, D => sum_frame::<T, D>(truth, result, skipped, &mut by_point));
                }
                by_point
            })
            .collect();
        let total = by_frame.iter().fold(Sums::default(), Sums::plus);
        ratio(
            total.squares.sum,
            total.squares.count as f64,
            "the error",
            "no point can be compared",
        )?;
        let of_point = |point| {
            parts.iter().fold(Squares::default(), |sum, part: &Vec<Squares>| sum.plus(part[point]))
        };
        Ok(Self {
            total,
            by_frame: by_frame.iter().map(|sums| sums.squares).collect(),
            by_point: (0..points).map(of_point).collect(),
        })
    }

    /// The number of points that were compared, over all frames.
    pub fn compared(&self) -> usize {
        self.total.squares.count
    }

    /// The number of points that the truth has and the result lacks. No score includes them.
    pub fn missing(&self) -> usize {
        self.total.missing
    }

    /// The [KG error](super::kg_error) of the compared points.
    ///
    /// # Errors
    /// If each frame of the truth is a single position.
    pub fn kg_error(&self) -> Result<f64> {
        Ok(100.0 * ratio(self.total.squares.sum, self.spread(), "the KG error", NO_EXTENT)?.sqrt())
    }

    /// The [NMSE](super::nmse) of the compared points.
    ///
    /// # Errors
    /// If the truth is all zero.
    pub fn nmse(&self) -> Result<f64> {
        ratio(self.total.squares.sum, self.total.size, "the NMSE", "the truth is zero")
            .map(f64::sqrt)
    }

    /// The mean distance from the true position.
    pub fn mean_distance(&self) -> f64 {
        self.total.distance / self.compared() as f64
    }

    /// The root-mean-square distance from the true position.
    pub fn rms_distance(&self) -> f64 {
        self.total.squares.rms().unwrap_or_default()
    }

    /// The greatest distance from the true position.
    pub fn max_distance(&self) -> f64 {
        self.total.max_distance
    }

    /// The root-mean-square distance in each frame, or `None` where no point was compared.
    pub fn per_frame(&self) -> Vec<Option<f64>> {
        self.by_frame.iter().map(|squares| squares.rms()).collect()
    }

    /// The root-mean-square distance of each point, or `None` if it was never compared.
    pub fn per_point(&self) -> Vec<Option<f64>> {
        self.by_point.iter().map(|squares| squares.rms()).collect()
    }

    pub(super) fn spread(&self) -> f64 {
        self.total.spread
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Ok(kg) = self.kg_error() {
            write!(f, "KG error {kg:.4}, ")?;
        }
        let (mean, rms, max) = (self.mean_distance(), self.rms_distance(), self.max_distance());
        write!(f, "distance: mean {mean:.3e}, RMS {rms:.3e}, max {max:.3e}")?;
        write!(f, " over {} points", self.compared())?;
        match self.missing() {
            0 => Ok(()),
            missing => write!(f, " ({missing} more are missing)"),
        }
    }
}

impl Squares {
    fn plus(self, other: Self) -> Self {
        Self { sum: self.sum + other.sum, count: self.count + other.count }
    }

    fn rms(self) -> Option<f64> {
        (self.count > 0).then(|| (self.sum / self.count as f64).sqrt())
    }
}

impl Sums {
    fn plus(self, other: &Self) -> Self {
        Self {
            squares: self.squares.plus(other.squares),
            distance: self.distance + other.distance,
            max_distance: self.max_distance.max(other.max_distance),
            size: self.size + other.size,
            spread: self.spread + other.spread,
            missing: self.missing + other.missing,
        }
    }
}

fn sum_frame<T: Scalar, const D: usize>(
    truth: &[T],
    result: &[T],
    skipped: &[bool],
    by_point: &mut [Squares],
) -> Sums {
    let (truth, result) = (truth.as_chunks::<D>().0, result.as_chunks::<D>().0);
    let present = |point: &[T; D]| point.iter().fold(true, |all, value| all & !value.is_nan());
    let mut sums = Sums::default();
    // Measured from one of the points, the centroid of identical points is exact.
    let Some(first) = truth.iter().find(|point| present(point)) else { return sums };
    let offset = |point: &[T; D]| -> [f64; D] {
        std::array::from_fn(|axis| point[axis].as_f64() - first[axis].as_f64())
    };
    let (mut centroid, mut count) = ([0.0; D], 0.0);
    for point in truth.iter().filter(|point| present(point)).map(offset) {
        centroid = std::array::from_fn(|axis| centroid[axis] + point[axis]);
        count += 1.0;
    }
    let centroid = centroid.map(|sum| sum / count);
    for ((truth, result), (&skipped, tally)) in
        truth.iter().zip(result).zip(skipped.iter().zip(by_point))
    {
        if skipped || !present(truth) {
            continue;
        }
        if !present(result) {
            sums.missing += 1;
            continue;
        }
        let squares = Squares { sum: squared_distance(truth, result), count: 1 };
        *tally = tally.plus(squares);
        sums = sums.plus(&Sums {
            squares,
            distance: squares.sum.sqrt(),
            max_distance: squares.sum.sqrt(),
            size: squared_distance(truth, &[T::zero(); D]),
            spread: squared_distance(&offset(truth), &centroid),
            missing: 0,
        });
    }
    sums
}
