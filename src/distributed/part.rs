//! What a rank returns: its own frames, and the account of the whole job.

use std::ops::Range;

use super::chain::Chain;
use crate::solvers::limits::Limits;
use crate::solvers::papers::admm::exchange::Exchange;
use crate::solvers::papers::clusters::Share;
use crate::solvers::{Report, Status, Suspect};
use crate::{Observations, Result, Scalar, Shape, Solution};

/// One rank's part of a distributed result.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Part<T> {
    /// The frames that this rank filled.
    pub frames: Range<usize>,
    /// The result for those frames. In its report the status, the counts and the lists cover the
    /// whole sequence, and the rest is this rank's.
    pub solution: Solution<T>,
    /// The bytes that this rank handed to MPI, for its neighbours and for reductions.
    pub bytes_sent: u64,
}

impl<T: Scalar> Part<T> {
    /// Crops a solution of the frames that were read.
    pub(super) fn new(
        mut solution: Solution<T>,
        observed: &Observations<T>,
        share: &Share,
        limits: Limits,
        chain: &Chain,
    ) -> Result<Self> {
        let (own, points) = (share.local(&share.own), observed.shape().points);
        let seen = &observed.seen()[own.start * points..own.end * points];
        if own.len() < share.read.len() {
            solution = solution.window(own);
        }
        solution.restate(share.own.start, &spans(seen, points, &share.own, chain));
        chain.agree(limits.apply(&mut solution))?;
        total_up(
            &mut solution.report,
            seen,
            Shape { frames: share.total, ..observed.shape() },
            &share.own,
            chain,
        );
        Ok(Self { frames: share.own.clone(), solution, bytes_sent: chain.bytes_sent() })
    }
}

/// For each point, the first and the last frame in which any rank observed it.
fn spans(seen: &[bool], points: usize, own: &Range<usize>, chain: &Chain) -> Vec<[u32; 2]> {
    // The first frame is negated, so that one maximum finds both ends.
    let mut spans = vec![[f64::NEG_INFINITY; 2]; points];
    for (frame, seen) in own.clone().zip(seen.chunks(points)) {
        for ([first, last], _) in spans.iter_mut().zip(seen).filter(|(_, seen)| **seen) {
            (*first, *last) = (first.max(-(frame as f64)), frame as f64);
        }
    }
    chain.max_each(spans.as_flattened_mut());
    spans.into_iter().map(|[first, last]| [-first as u32, last as u32]).collect()
}

fn total_up(report: &mut Report, seen: &[bool], whole: Shape, own: &Range<usize>, chain: &Chain) {
    let counts =
        [&mut report.filled, &mut report.extrapolated, &mut report.unfilled, &mut report.rejected];
    let mut sums = counts.each_ref().map(|count| **count as f64);
    chain.sum(&mut sums);
    counts.into_iter().zip(sums).for_each(|(count, sum)| *count = sum as usize);

    let frames = own.clone().zip(seen.chunks(whole.points));
    let empty = frames.filter(|(_, seen)| !seen.contains(&true)).map(|(frame, _)| frame);
    report.empty_frames = union(&Vec::from_iter(empty), whole.frames, chain);
    report.unfillable_points = union(&report.unfillable_points, whole.points, chain);

    report.suspects = all_suspects(&report.suspects, own, chain);

    let statuses =
        [Status::Converged, Status::IterationLimit, Status::TimeLimit, Status::Cancelled];
    let gravity = statuses.partition_point(|&status| status < report.status);
    report.status = statuses[chain.max(gravity as f64) as usize];
}

/// Those of every rank, with their frames counted from the start of the sequence.
fn all_suspects(suspects: &[Suspect], own: &Range<usize>, chain: &Chain) -> Vec<Suspect> {
    let mut counts = vec![0.0; chain.len()];
    counts[chain.rank()] = suspects.len() as f64;
    chain.sum(&mut counts);
    let [first, total] =
        [chain.rank(), chain.len()].map(|ranks| counts[..ranks].iter().sum::<f64>() as usize);
    let mut rows = vec![[0.0; 4]; total];
    for (row, Suspect { point, frames, belongs_to }) in rows[first..].iter_mut().zip(suspects) {
        *row = [
            *point,
            own.start + frames.start,
            own.start + frames.end,
            belongs_to.unwrap_or(*point),
        ]
        .map(|it| it as f64);
    }
    if total > 0 {
        chain.sum(rows.as_flattened_mut());
    }
    let suspect = |row: [f64; 4]| {
        let [point, start, end, owner] = row.map(|it| it as usize);
        Suspect { point, frames: start..end, belongs_to: (owner != point).then_some(owner) }
    };
    let mut all = Vec::from_iter(rows.into_iter().map(suspect));
    Suspect::tidy(&mut all);
    all
}

/// The numbers below `limit` that any rank lists.
fn union(listed: &[usize], limit: usize, chain: &Chain) -> Vec<usize> {
    if chain.max(listed.len() as f64) == 0.0 {
        return Vec::new();
    }
    let mut flags = vec![0.0; limit];
    listed.iter().for_each(|&number| flags[number] = 1.0);
    chain.max_each(&mut flags);
    (0..limit).filter(|&number| flags[number] > 0.0).collect()
}
