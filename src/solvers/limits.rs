//! Which fills are not trusted, and so left missing.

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
        needs: "radii, from a solver in a Pipeline and with observations to spare",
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
