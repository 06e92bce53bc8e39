//! An estimator with its role in a solve.

use super::complete;
use crate::solvers::estimator::{Estimate, Estimator, Problem};
use crate::tracks::Tracks;
use crate::{Result, Scalar};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// The best guess for its kind of input. It is used alone if nothing can be held out.
    Favourite,
    /// Always tried.
    Rival,
    /// Always tried, and the yardstick for the others: it uses each track alone.
    Baseline,
    /// Tried if the others hardly beat the baselines, or if it does well on an excerpt.
    SlowRival,
    /// Tried only if the others hardly beat the baselines, and it beats them on an excerpt.
    LastResort,
    /// Only denoises the observations for the others.
    Cleaner,
}

pub(super) struct Candidate<'a, T> {
    pub estimator: &'a dyn Estimator<T>,
    pub role: Role,
}

impl<'a, T: Scalar> Candidate<'a, T> {
    /// When denoising, the first candidate cleans the observations for the rest. This puts `cleaner`
    /// there, as a rival too if a candidate has its name.
    pub fn with_cleaner(mut candidates: Vec<Self>, cleaner: &'a dyn Estimator<T>) -> Vec<Self> {
        let is_same =
            |it: &Self| it.name() == cleaner.method().name && it.estimator.method().denoises;
        let first = match candidates.iter().position(is_same).map(|place| candidates.remove(place))
        {
            Some(favourite) if favourite.role == Role::Favourite => favourite,
            Some(rival) if rival.estimator.method().graph.is_some() => {
                Self { role: Role::Rival, ..rival }
            }
            Some(_) => Self { estimator: cleaner, role: Role::Rival },
            None => Self { estimator: cleaner, role: Role::Cleaner },
        };
        candidates.insert(0, first);
        candidates
    }

    pub fn name(&self) -> &'static str {
        self.estimator.method().name
    }

    /// Its estimate, with what it leaves unplaced filled in.
    pub fn estimate(&self, tracks: Tracks<T>, problem: &Problem<'_, T>) -> Result<Estimate<T>> {
        self.estimator.estimate(tracks, problem).map(|estimate| self.completed(estimate))
    }

    pub fn completed(&self, mut estimate: Estimate<T>) -> Estimate<T> {
        let frames = estimate.tracks.shape.frames;
        let is_clustered = self.estimator.method().cluster_frames.is_some_and(|most| most < frames);
        complete::unplaced(&mut estimate.tracks, &estimate.placed, is_clustered);
        estimate
    }
}
