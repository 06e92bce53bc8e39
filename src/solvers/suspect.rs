//! Observations that are not believed.

use std::ops::Range;

/// A run of observations of one point that were judged wrong, and so were not learned from.
///
/// ```
/// use pointfill::{Observations, Solver, solvers::Auto, synthetic};
///
/// let mut recording = synthetic::markers::<f64>(200, 40, 1)?;
/// recording.point_mut(120, 7)[0] += 0.3;
/// let solution = Auto::default().solve(&Observations::new(recording)?)?;
/// let [suspect] = solution.suspects() else { panic!() };
/// assert_eq!((suspect.point, suspect.frames.clone()), (7, 120..121));
/// # Ok::<(), pointfill::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Suspect {
    /// The point that the input gives them to.
    pub point: usize,
    /// The frames. The point was observed in each of them.
    pub frames: Range<usize>,
    /// If labels were exchanged, the point that they belong to. They then served as its observations.
    pub belongs_to: Option<usize>,
}

impl Suspect {
    /// The same in a sequence in which `frames` begin at `start`. `None` if it lies outside them.
    pub(crate) fn moved(&self, frames: &Range<usize>, start: usize) -> Option<Self> {
        let place = |frame: usize| frame.clamp(frames.start, frames.end) - frames.start + start;
        let frames = place(self.frames.start)..place(self.frames.end);
        (!frames.is_empty()).then_some(Self { frames, ..*self })
    }

    /// Joins the runs that touch, and sorts them by first frame and point.
    pub(crate) fn tidy(suspects: &mut Vec<Self>) {
        suspects.sort_unstable_by_key(|it| (it.point, it.frames.start));
        suspects.dedup_by(|next, last| {
            let touches = (next.point, next.belongs_to) == (last.point, last.belongs_to)
                && next.frames.start <= last.frames.end;
            last.frames.end = last.frames.end.max(if touches { next.frames.end } else { 0 });
            touches
        });
        suspects.sort_unstable_by_key(|it| (it.frames.start, it.point));
    }
}
