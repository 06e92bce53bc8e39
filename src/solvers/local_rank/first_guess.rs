//! From straight lines to a fill that is good enough to find neighbours in.

use super::data_term::DataTerm;
use super::plan::Effort;
use super::ppca::Subspace;
use super::short_tracks;
use super::tuning::CARRYING_PASSES;
use crate::solvers::monitor::Monitor;
use crate::solvers::rigid::{self, Guess};
use crate::tracks::Tracks;
use crate::{Result, Scalar};

pub(super) struct FirstGuess<'a, T> {
    pub effort: Effort,
    /// ρ.
    pub correlation: f64,
    pub has_mesh: bool,
    pub monitor: &'a Monitor<'a, T>,
}

impl<T: Scalar> FirstGuess<'_, T> {
    /// Fills the gaps of `tracks`. With a `data` term, it also replaces the observations.
    pub fn fill(&self, tracks: &mut Tracks<T>, data: Option<&DataTerm<T>>) -> Result<Guess> {
        let is_quick = self.effort == Effort::Quick;
        let Some(data) = data else {
            return rigid::guess(tracks, is_quick, self.monitor, |tracks| {
                self.by_subspace(tracks, Some(self.correlation))?;
                self.by_carriers(tracks)
            });
        };
        // Least squares bends towards outliers, so the plain ones go first, and then the rest.
        let mut tame = data.without_spikes();
        let guess = |tame: &mut Tracks<T>| {
            rigid::guess(tame, is_quick, self.monitor, |tame| self.by_subspace(tame, None))
        };
        let outcome = guess(&mut tame)?;
        if let Some(mut tamer) = data.without_wild(&tame) {
            guess(&mut tamer)?;
            tame = tamer;
        }
        tracks.values = tame.values;
        self.by_carriers(tracks).map(|()| outcome)
    }

    fn by_carriers(&self, tracks: &mut Tracks<T>) -> Result<()> {
        let passes = if self.has_mesh { 0 } else { self.effort.pick(CARRYING_PASSES) };
        (0..passes)
            .take_while(|_| !self.monitor.is_interrupted())
            .try_for_each(|_| short_tracks::carry(tracks))
    }

    fn by_subspace(&self, tracks: &mut Tracks<T>, correlation: Option<f64>) -> Result<()> {
        if !self.monitor.is_interrupted()
            && let Some(model) =
                Subspace::fit(tracks, self.effort, || self.monitor.is_interrupted())?
        {
            model.complete(tracks, correlation);
        }
        Ok(())
    }
}
