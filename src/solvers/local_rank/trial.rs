//! The observations that a solve holds out, and what it learns from them.

use super::first_guess::Subspace;
use super::rounds::Rounds;
use super::springs::Springs;
use crate::Scalar;
use crate::solvers::interpolation::{fill_linear, fill_spline};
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
    /// What the first guess had for each of the `gaps`.
    guesses: Vec<Vec<T>>,
    /// The summed error after each round.
    errors: Vec<f64>,
}

impl<T: Scalar> Trial<T> {
    pub fn draw(mut holdout: Holdout<'_, T>, denoise: bool) -> Self {
        let gaps = holdout.like_the_gaps();
        Self {
            gaps,
            probes: if denoise { holdout.scattered() } else { Vec::new() },
            guesses: Vec::new(),
            errors: Vec::new(),
        }
    }

    /// Guesses the hidden entries of `tracks` anew, from the sightings that are left. The other
    /// entries keep the guess that all sightings gave.
    pub fn forget(
        &mut self,
        tracks: &mut Tracks<T>,
        springs: Option<&mut Springs<T>>,
        model: Option<&Subspace>,
        fade: f64,
    ) {
        self.guesses = self
            .gaps
            .iter()
            .map(|hidden| tracks.at(hidden.column, hidden.frame).to_vec())
            .collect();
        let mut columns: Vec<u32> = self.hidden().map(|hidden| hidden.column as u32).collect();
        columns.sort_unstable();
        columns.dedup();
        let place = |column: usize| columns.partition_point(|&other| (other as usize) < column);
        let mut blank =
            springs.as_ref().map_or(&*tracks, |springs| &springs.anchors).select(&columns);
        if let Some(springs) = springs {
            blank.edit_each(fill_spline);
            springs.bound_noise(
                self.probes.iter().map(|probe| probe.moved_to(place(probe.column)).error(&blank)),
            );
        }
        blank.edit_each(fill_linear);
        model.iter().for_each(|model| model.complete(&mut blank, Some(fade)));
        for &Hidden { column, frame, .. } in self.hidden() {
            tracks.at_mut(column, frame).copy_from_slice(blank.at(place(column), frame));
            tracks.seen_mut(column)[frame] = false;
        }
    }

    /// Takes stock of the current fill.
    pub fn review(&mut self, rounds: &mut Rounds<T>) {
        self.measure_noise(rounds);
        let solved =
            self.hidden().filter(|hidden| !rounds.blindness.is_blind(hidden.column, hidden.frame));
        self.errors.push(solved.map(|hidden| hidden.error(&rounds.tracks)).sum());
    }

    pub fn measure_noise(&self, rounds: &mut Rounds<T>) {
        if let Some(springs) = &mut rounds.springs {
            springs.measure_noise(self.probes.iter().map(|probe| probe.error(&rounds.tracks)));
        }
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

    /// Gives back the observations that imitated the gaps, and their first guesses.
    pub fn reveal_gaps(&mut self, rounds: &mut Rounds<T>) {
        for (hidden, guess) in self.gaps.iter().zip(&self.guesses) {
            rounds.first_guess.column_mut(hidden.column)[hidden.frame * guess.len()..]
                [..guess.len()]
                .copy_from_slice(guess);
        }
        reveal(self.gaps.drain(..), rounds);
        rounds.blindness.update(&rounds.tracks);
    }

    pub fn reveal_probes(&mut self, rounds: &mut Rounds<T>) {
        reveal(self.probes.drain(..), rounds);
    }

    fn hidden(&self) -> impl Iterator<Item = &Hidden<T>> {
        self.gaps.iter().chain(&self.probes)
    }
}

fn reveal<T: Scalar>(hidden: impl Iterator<Item = Hidden<T>>, rounds: &mut Rounds<T>) {
    for hidden in hidden {
        hidden.restore(
            rounds.springs.as_mut().map_or(&mut rounds.tracks, |springs| &mut springs.anchors),
        );
        rounds.tracks.seen_mut(hidden.column)[hidden.frame] = true;
    }
}
