//! A part of the training set that is small enough to try a slow rival on.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use super::blend::Residuals;
use super::candidate::{Candidate, Role};
use super::tuning::{EXCERPT_ENTRIES, EXCERPT_POINTS, HOPELESS, LARGE_ENTRIES};
use crate::Scalar;
use crate::linalg::statistics::squared_distance;
use crate::solvers::estimator::Problem;
use crate::tracks::{Holdout, Part, Tracks};

pub(super) struct Excerpt<T> {
    tracks: Tracks<T>,
    part: Part,
    /// Both in increasing order.
    frames: Vec<usize>,
    columns: Vec<u32>,
    /// The ratio of errors up to which a rival goes on.
    bar: f64,
}

impl<T: Scalar> Excerpt<T> {
    /// Where the most is hidden. `None` if the whole is hardly larger.
    pub fn new(training: &Tracks<T>, holdout: &Holdout<T>, part: &Part) -> Option<Self> {
        let shape = training.shape;
        if training.weights.len() <= 2 * EXCERPT_ENTRIES {
            return None;
        }
        // Long gaps need as long a stretch around them, which is then thinned out.
        let entries =
            EXCERPT_ENTRIES.max(training.weights.len() / (LARGE_ENTRIES / EXCERPT_ENTRIES));
        let count = entries / shape.points.min(EXCERPT_POINTS);
        let lengths = Vec::from_iter(holdout.gaps(training).map(|(_, gap)| gap.len()));
        let typical = lengths.iter().map(|length| length * length).sum::<usize>()
            / lengths.iter().sum::<usize>();
        let span = heaviest_run(
            shape.frames,
            count.max(6 * typical),
            holdout.hidden.iter().map(|hidden| hidden.frame),
        );
        let frames = Vec::from_iter(span.clone().step_by(span.len().div_ceil(count)));

        // One dense region, and a sample of the rest, since a hole cannot be filled from itself.
        let within = holdout.hidden.iter().filter(|hidden| span.contains(&hidden.frame));
        let region =
            heaviest_run(shape.points, EXCERPT_POINTS / 2, within.map(|hidden| hidden.column));
        let step = if shape.points > EXCERPT_POINTS {
            shape.points.div_ceil(EXCERPT_POINTS / 2)
        } else {
            1
        };
        let is_kept = |&column: &usize| {
            (region.contains(&column) || column.is_multiple_of(step))
                && frames.iter().any(|&frame| training.is_observed(column, frame))
        };
        let columns = Vec::from_iter((0..shape.points).filter(is_kept).map(|column| column as u32));
        Some(Self {
            tracks: training.excerpt(&frames, &columns).with_lines(),
            part: Part { frames: 0..frames.len(), ..part.select(&columns) },
            frames,
            columns,
            bar: HOPELESS[usize::from(step > 1)],
        })
    }

    /// Whether `rival` comes close to the `others` here: over all, or in some kind of gap.
    pub fn shows_promise(
        &self,
        rival: &Candidate<'_, T>,
        holdout: &Holdout<T>,
        others: &Residuals,
        problem: &Problem<'_, T>,
    ) -> bool {
        let problem = Problem { part: &self.part, warm_start: None, holdout: None, ..*problem };
        let estimate =
            (!self.columns.is_empty()).then(|| rival.estimate(self.tracks.clone(), &problem));
        let Some(Ok(estimate)) = estimate else { return true };
        let mut sums = BTreeMap::<_, [f64; 2]>::new();
        for (hidden, theirs) in holdout.hidden.iter().zip(others.lengths()) {
            if let (Ok(column), Ok(frame)) = (
                self.columns.binary_search(&(hidden.column as u32)),
                self.frames.binary_search(&hidden.frame),
            ) {
                let own =
                    squared_distance(estimate.tracks.at(column, frame), &hidden.position).sqrt();
                let sums = sums.entry(hidden.class.kind).or_default();
                *sums = [sums[0] + hidden.importance * own, sums[1] + hidden.importance * theirs];
            }
        }
        // A kind with a small part of the error is a small sample, and has little to gain.
        let total: f64 = sums.values().map(|[_, theirs]| theirs).sum();
        let bar = if rival.role == Role::LastResort { 1.0 } else { self.bar };
        sums.is_empty()
            || sums.values().any(|&[own, theirs]| own < bar * theirs && 5.0 * theirs >= total)
    }
}

/// The first run of at most `length` among `count` places that holds the most `hits`.
pub(super) fn heaviest_run(
    count: usize,
    length: usize,
    hits: impl Iterator<Item = usize>,
) -> Range<usize> {
    let (length, mut sums) = (length.min(count), vec![0; count + 1]);
    hits.for_each(|place| sums[place + 1] += 1);
    (0..count).for_each(|place| sums[place + 1] += sums[place]);
    let start = (0..=count - length)
        .min_by_key(|&start| Reverse(sums[start + length] - sums[start]))
        .unwrap_or(0);
    start..start + length
}
