//! Which fills are not trusted, and so left missing.

use std::ops::Range;

use super::solution::{PointState, Solution};
use crate::{Error, Gap, Result, Scalar};

/// The limits of a run that depend on the solution, and not on the mask alone.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Limits {
    pub max_uncertainty: Option<f64>,
    pub interpolates_only: bool,
}

impl Limits {
    pub const NEEDS_RADII: Error = Error::Unsupported {
        option: "a limit on the uncertainty",
        needs: "a solver that gives radii, and observations to spare for measuring them",
    };

    /// Reopens each gap of `solution` in which some point is past a limit.
    pub fn apply<T: Scalar>(self, solution: &mut Solution<T>) -> Result<()> {
        if self == Self::default() || solution.report.filled == 0 {
            return Ok(());
        }
        let (shape, states) = (solution.sequence.shape(), &solution.states);
        let radii =
            self.max_uncertainty.map(|limit| solution.uncertainty().map(|radii| (radii, limit)));
        let radii = radii.map(|radii| radii.ok_or(Self::NEEDS_RADII)).transpose()?;
        let is_doubtful = |entry: usize| {
            (self.interpolates_only && states[entry] == PointState::Extrapolated)
                || radii.is_some_and(|(radii, limit)| radii[entry].as_f64() > limit)
        };
        let is_no_fill = |frame: usize, point: usize| {
            !matches!(
                states[frame * shape.points + point],
                PointState::Filled | PointState::Extrapolated
            )
        };
        let has_doubt = |gap: &Gap| {
            gap.frames.clone().any(|frame| is_doubtful(frame * shape.points + gap.point))
        };
        let gaps = Vec::from_iter(Gap::all(shape, is_no_fill).filter(has_doubt));
        solution.reopen(gaps.into_iter());
        Ok(())
    }
}

/// Finds the gaps that a limit has reopened in some batches of a sequence, and not in others.
#[derive(Default)]
pub(crate) struct SplitGaps {
    /// For each point, the start of its current gap, and whether that has filled and skipped frames.
    open: Vec<(usize, [bool; 2])>,
    gaps: Vec<Gap>,
}

impl SplitGaps {
    /// Takes the next `batch`, which holds `frames` of the `total`.
    pub fn add<T: Scalar>(&mut self, frames: Range<usize>, batch: &Solution<T>, total: usize) {
        self.open.resize(batch.sequence.shape().points, Default::default());
        let after_the_end = vec![PointState::Observed; self.open.len()];
        let rows = batch
            .states
            .chunks(self.open.len())
            .chain((frames.end == total).then_some(&after_the_end[..]));
        for (frame, states) in (frames.start..).zip(rows) {
            for (point, (state, (start, has))) in states.iter().zip(&mut self.open).enumerate() {
                match state {
                    PointState::Filled | PointState::Extrapolated => has[0] = true,
                    PointState::Skipped => has[1] = true,
                    _ => {
                        self.gaps.extend(
                            (*has == [true; 2]).then_some(Gap { point, frames: *start..frame }),
                        );
                        (*start, *has) = (frame + 1, [false; 2]);
                    }
                }
            }
        }
    }

    /// Leaves all of each such gap missing in `batch`, which holds `frames`.
    pub fn reopen<T: Scalar>(&self, frames: Range<usize>, batch: &mut Solution<T>) {
        if !self.gaps.is_empty() {
            batch.reopen_within(&frames, self.gaps.iter().cloned());
        }
    }
}
