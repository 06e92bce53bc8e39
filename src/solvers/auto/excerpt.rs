//! Parts of the input that are small enough to try several solvers on.

use std::cmp::Reverse;
use std::ops::Range;

use crate::solvers::validation::calibration::Miss;
use crate::{Error, Observations, Result, Scalar, Sequence, Shape};

/// Entries in the trial of a set of markers: a thousand frames of forty.
const MARKER_ENTRIES: usize = 40_000;
/// The fewest frames of that trial.
const MARKER_FRAMES: usize = 300;
/// Points in the trial of a dense cloud.
const POINTS: usize = 500;
/// Rows of the matrix on which CoPC is tried, whose cost is cubic in them.
const ROWS: usize = 150;

pub(super) struct Excerpt {
    frames: Range<usize>,
    /// In increasing order.
    points: Vec<usize>,
}

impl Excerpt {
    /// All points, in the run of frames with the most gaps that still leave something to learn from.
    pub fn most_damaged<T: Scalar>(observed: &Observations<T>) -> Self {
        let Shape { frames, points, .. } = observed.shape();
        // A trial must be several gaps long to have room for copies of them.
        let squares: f64 = observed
            .gaps()
            .filter(|gap| gap.frames.len() < frames)
            .map(|gap| (gap.frames.len() as f64).powi(2))
            .sum();
        let typical_gap =
            squares / ((1.0 - observed.known_share()) * (frames * points) as f64).max(1.0);
        let length = (MARKER_ENTRIES / points).max(MARKER_FRAMES).max((6.0 * typical_gap) as usize);
        let mixed = |seen: &[bool]| {
            let count = seen.iter().filter(|&&seen| seen).count();
            count * (points - count)
        };
        let weights: Vec<usize> = observed.seen().chunks_exact(points).map(mixed).collect();
        Self { frames: heaviest_run(&weights, length), points: (0..points).collect() }
    }

    /// All frames of some of the points that have misses.
    pub fn few_points<T: Scalar>(observed: &Observations<T>, misses: &[Miss]) -> Self {
        Self::around(observed, 0..observed.shape().frames, misses)
    }

    /// The same, in the short run of frames that has the most misses.
    pub fn few_points_and_frames<T: Scalar>(observed: &Observations<T>, misses: &[Miss]) -> Self {
        let mut weights = vec![0; observed.shape().frames];
        misses.iter().for_each(|miss| weights[miss.frame] += 1);
        Self::around(observed, heaviest_run(&weights, ROWS / observed.shape().dims), misses)
    }

    /// Half of the points have misses. The rest are spread over the cloud, since hidden regions
    /// cannot be filled from themselves.
    fn around<T: Scalar>(
        observed: &Observations<T>,
        frames: Range<usize>,
        misses: &[Miss],
    ) -> Self {
        let within: Vec<usize> = misses
            .iter()
            .filter(|miss| frames.contains(&miss.frame))
            .map(|miss| miss.column)
            .collect();
        let all = observed.shape().points;
        let tested = within.iter().copied().step_by(within.len().div_ceil(POINTS / 2).max(1));
        let mut points: Vec<usize> =
            tested.chain((0..all).step_by(all.div_ceil(POINTS / 2))).collect();
        points.sort_unstable();
        points.dedup();
        Self { frames, points }
    }

    /// `miss` in the excerpt's own numbering, if it lies inside.
    pub fn locate(&self, miss: &Miss) -> Option<Miss> {
        let column = self.points.binary_search(&miss.column).ok()?;
        self.frames.contains(&miss.frame).then(|| Miss {
            column,
            frame: miss.frame - self.frames.start,
            ..*miss
        })
    }

    /// `None` if nothing was seen in it.
    pub fn take<T: Scalar>(&self, observed: &Observations<T>) -> Result<Option<Observations<T>>> {
        let shape = Shape::new(self.frames.len(), self.points.len(), observed.shape().dims);
        let value = |frame, point: usize, axis: usize| {
            observed.sequence().point(self.frames.start + frame, self.points[point])[axis]
        };
        match Observations::new(Sequence::from_fn(shape, value)?) {
            Err(Error::NothingObserved) => Ok(None),
            other => other.map(Some),
        }
    }
}

/// The first run of at most `length` with the largest sum.
fn heaviest_run(weights: &[usize], length: usize) -> Range<usize> {
    let (length, mut sums) = (length.min(weights.len()), vec![0]);
    weights.iter().for_each(|weight| sums.push(sums[sums.len() - 1] + weight));
    let start = (0..=weights.len() - length)
        .min_by_key(|&start| Reverse(sums[start + length] - sums[start]));
    start.map_or(0..length, |start| start..start + length)
}
