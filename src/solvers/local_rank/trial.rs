//! The observations that a solve holds out, and what it learns from them.

use super::first_guess::Subspace;
use super::rounds::Rounds;
use crate::Scalar;
use crate::solvers::interpolation::fill_linear;
use crate::solvers::tracks::Tracks;
use crate::solvers::validation::calibration::Miss;
use crate::solvers::validation::holdout::{Hidden, Holdout};

/// Rounds in which the held-out error may fail to fall before ε stops falling.
const PATIENCE: usize = 2;
/// The least fall that counts.
const PROGRESS: f64 = 0.002;

pub(super) struct Trial<T> {
    /// Hidden in the shape of the real gaps.
    gaps: Vec<Hidden<T>>,
    /// Hidden one by one, to measure the noise.
    probes: Vec<Hidden<T>>,
    /// The summed error after each round.
    errors: Vec<f64>,
}

impl<T: Scalar> Trial<T> {
    pub fn draw(mut holdout: Holdout<'_, T>, denoise: bool) -> Self {
        let gaps = holdout.like_the_gaps();
        Self {
            gaps,
            probes: if denoise { holdout.scattered() } else { Vec::new() },
            errors: Vec::new(),
        }
    }

    /// Guesses the hidden entries of `tracks` anew, from the sightings that are left in `sighted`.
    /// The other entries keep the guess that all sightings gave, so the trial costs no accuracy.
    pub fn forget(
        &self,
        tracks: &mut Tracks<T>,
        sighted: Option<&Tracks<T>>,
        model: Option<&Subspace>,
        fade: f64,
    ) {
        let mut columns: Vec<u32> = self.hidden().map(|hidden| hidden.column as u32).collect();
        columns.sort_unstable();
        columns.dedup();
        let mut blank = sighted.unwrap_or(tracks).select(&columns);
        blank.edit_each(fill_linear);
        model.iter().for_each(|model| model.complete(&mut blank, Some(fade)));
        for &Hidden { column, frame, .. } in self.hidden() {
            let place = columns.partition_point(|&other| (other as usize) < column);
            tracks.at_mut(column, frame).copy_from_slice(blank.at(place, frame));
            tracks.seen_mut(column)[frame] = false;
        }
    }

    /// Takes stock of the current fill.
    pub fn review(&mut self, rounds: &mut Rounds<T>) {
        if let Some(springs) = &mut rounds.springs {
            springs.measure_noise(self.probes.iter().map(|probe| probe.error(&rounds.tracks)));
        }
        let solved =
            self.hidden().filter(|hidden| !rounds.blindness.is_blind(hidden.column, hidden.frame));
        self.errors.push(solved.map(|hidden| hidden.error(&rounds.tracks)).sum());
    }

    /// Whether the error has stopped falling.
    pub fn stalled(&self) -> bool {
        let Some((_, [before, latest @ ..])) = self.errors.split_last_chunk::<{ PATIENCE + 1 }>()
        else {
            return false;
        };
        latest.iter().all(|&error| error > (1.0 - PROGRESS) * before)
    }

    /// The errors in the gaps, as they should be after `remaining` more rounds.
    pub fn misses(&self, rounds: &Rounds<T>, remaining: usize) -> Vec<Miss> {
        // Each round gains less than the one before.
        let trend = self
            .errors
            .last_chunk()
            .filter(|[before, _]| *before > 0.0)
            .map_or(1.0, |[before, last]| last / before);
        let gain = trend.powf(0.75 * (remaining as f64).sqrt()).clamp(0.4, 1.0);
        let miss = |hidden: &Hidden<T>| Miss {
            column: hidden.column,
            frame: hidden.frame,
            error: hidden.error(&rounds.tracks),
        };
        let sound =
            |miss: &Miss| rounds.springs.as_ref().is_none_or(|springs| !springs.is_wild(miss));
        let improved = |miss: Miss| match rounds.blindness.is_blind(miss.column, miss.frame) {
            true => miss,
            false => Miss { error: gain * miss.error, ..miss },
        };
        self.gaps.iter().map(miss).filter(sound).map(improved).collect()
    }

    /// Gives the hidden observations back.
    pub fn reveal(self, rounds: &mut Rounds<T>) {
        for hidden in self.hidden() {
            hidden.restore(
                rounds.springs.as_mut().map_or(&mut rounds.tracks, |springs| &mut springs.anchors),
            );
            rounds.tracks.seen_mut(hidden.column)[hidden.frame] = true;
        }
        rounds.blindness.update(&rounds.tracks);
    }

    fn hidden(&self) -> impl Iterator<Item = &Hidden<T>> {
        self.gaps.iter().chain(&self.probes)
    }
}
