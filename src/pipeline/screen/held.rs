//! Values that a sensor repeats while it has lost the point.

use super::steps::Steps;
use super::tuning::RARE_REPEATS;
use crate::Scalar;
use crate::tracks::Tracks;

/// For each frame, whether an exact repeat in it is a fault. It is not where repeats are frequent, as
/// in rounded numbers, or where most points repeat, as in a pause.
pub(super) struct Repeats(Vec<bool>);

impl Repeats {
    pub fn of<T: Scalar>(tracks: &Tracks<T>) -> Self {
        // For each frame: the steps into it, the repeats among those, and the repeats that begin there.
        let mut counts = vec![[0u32; 3]; tracks.shape.frames];
        // A sample of a large cloud tells as much.
        for column in (0..tracks.shape.points).step_by(tracks.shape.points / 256 + 1) {
            let mut was_held = false;
            for (frame, counts) in counts.iter_mut().enumerate().skip(1) {
                let is_step =
                    tracks.is_observed(column, frame) && tracks.is_observed(column, frame - 1);
                let is_held = is_step && tracks.at(column, frame) == tracks.at(column, frame - 1);
                let terms = counts.iter_mut().zip([is_step, is_held, is_held && !was_held]);
                terms.for_each(|(count, term)| *count += u32::from(term));
                was_held = is_held;
            }
        }
        let total = |term: usize| counts.iter().map(|counts| f64::from(counts[term])).sum::<f64>();
        let are_rare = total(2) <= 2.0 + RARE_REPEATS * total(0);
        Self(counts.iter().map(|&[steps, held, _]| are_rare && 2 * held <= steps).collect())
    }

    /// For each observation, whether it repeats one that the point was still moving in.
    pub fn held<T: Scalar>(&self, tracks: &Tracks<T>, steps: &Steps) -> Vec<bool> {
        let mut is_held = false;
        let next = |(k, &frame): (usize, &u32)| {
            is_held = self.0[frame as usize]
                && steps.repeats(tracks, k)
                && (is_held || steps.is_brisk(tracks, k - 1));
            is_held
        };
        steps.frames.iter().enumerate().map(next).collect()
    }
}
