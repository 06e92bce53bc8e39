//! Every setting of a solve, derived from the effort and from the gaps.

use super::patches::Groups;
use super::tuning::*;
use crate::Scalar;
use crate::data::Weight;
use crate::linalg::statistics::{median, squared_distance};
use crate::solvers::rigid::Guess;
use crate::tracks::{Tracks, gaps};

/// How much time to trade for accuracy.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effort {
    /// A preview: about a quarter of the time, and several times the error.
    Quick,
    /// Most of the accuracy that the method can give.
    #[default]
    Normal,
    /// Several times slower, for an error that is somewhat lower still.
    Thorough,
}

impl Effort {
    pub(super) fn pick<V: Copy>(self, choices: [V; 3]) -> V {
        choices[self as usize]
    }
}

pub(super) struct Plan {
    /// The weight of the hierarchy against the patches.
    pub hierarchy: f64,
    pub rounds: usize,
    pub over_relaxation: f64,
    /// ε in the first and last round, as a share of a typical patch's spread.
    smoothing: [f64; 2],
    /// Sweeps in the first and last round.
    sweeps: [f64; 2],
}

impl Plan {
    pub fn new<T: Scalar>(tracks: &Tracks<T>, patches: &Groups, effort: Effort) -> Self {
        let counts = tracks.counts().into_iter().map(|count| count as f64);
        let observations = median(counts).unwrap_or(0.0).max(1.0);
        let known = observations / tracks.shape.frames as f64;
        let evidence = observations * tracks.shape.dims as f64 / 3.0;
        let scarcity = (SCARCE / evidence - 1.0).clamp(0.0, 1.0);
        let [first, last] =
            [FIRST_SMOOTHING, LAST_SMOOTHING].map(|[enough, power, least, most]| {
                (least * (enough / evidence).powf(power)).clamp(least, most)
            });

        // Inside a hole, corrections must travel far, which takes the hierarchy and more sweeps.
        let neighbourhoods =
            patches.iter().map(|patch| patch.iter().map(|&member| member as usize));
        let [occluded, missing] = gaps::occlusion(tracks, neighbourhoods);
        let is_occluded = occluded > OCCLUDED * missing;
        let (hierarchy, sweeps, taper, over_relaxation, last) = if is_occluded {
            let hierarchy = (HIERARCHY_SLOPE * (occluded / missing).sqrt()).min(HEAVY_HIERARCHY);
            (hierarchy, OCCLUDED_SWEEPS, 0.5, OCCLUDED_RELAXATION, last.max(OCCLUDED_SMOOTHING))
        } else {
            let reach = known.max(0.05).sqrt();
            let hierarchy = effort.pick([0.0, 0.0, LIGHT_HIERARCHY * (1.0 - scarcity)]);
            (
                hierarchy,
                SCATTERED_SWEEPS / reach,
                0.4 + 0.5 * scarcity,
                2.0 - RELAXATION_SLOPE * reach,
                last,
            )
        };
        let sweeps = sweeps * effort.pick(SWEEP_FACTOR);
        Self {
            hierarchy,
            rounds: (effort.pick(ROUNDS) as f64 * (1.0 + EXTRA_ROUNDS * scarcity)).round() as usize,
            over_relaxation,
            smoothing: [first, effort.pick([last.max(QUICK_FALL * first), last, last / 3.0])],
            sweeps: [sweeps, taper * sweeps],
        }
    }

    /// Makes up for the time of a trial.
    pub fn shorten(&mut self) {
        self.rounds = (RESTART_SHARE * self.rounds as f64).round() as usize;
    }

    /// Starts lower and ends sooner, as far as the first `guess` is a trusted ride. Takes longer where
    /// it rests on bones alone, if that is for want of observations or if rounds `are_cheap`.
    pub fn follow(&mut self, guess: Guess, are_cheap: bool) {
        let lead = guess.ridden.powi(4);
        let need =
            if guess.is_rigid && are_cheap { 1.0 } else { (2.3 * guess.confined).min(1.0).powi(4) };
        self.smoothing[0] *= (RIDDEN_SMOOTHING / self.smoothing[0]).powf(lead).min(1.0);
        self.smoothing[1] = self.smoothing[1].min(self.smoothing[0]);
        self.rounds = ((1.0 + RIGID_ROUNDS[1] * need * (1.0 - lead) - RIGID_ROUNDS[0] * lead)
            * self.rounds as f64)
            .round() as usize;
    }

    /// Leaves out this `share` of the course, from its start.
    pub fn skip(&mut self, share: f64) {
        let skipped = ((share * self.rounds as f64).round() as usize)
            .min(self.rounds.saturating_sub(ROUNDS[0]));
        self.smoothing[0] = self.smoothing(skipped);
        self.rounds -= skipped;
    }

    /// Lowers the whole course of ε, so that it starts no higher than `ceiling`.
    pub fn start_at_most(&mut self, ceiling: f64) {
        let factor = (ceiling / self.smoothing[0]).clamp(f64::EPSILON, 1.0);
        self.smoothing = self.smoothing.map(|smoothing| factor * smoothing);
    }

    /// How far along its course the plan is in `round`, from 0 to 1.
    pub fn progress(&self, round: usize) -> f64 {
        round as f64 / (self.rounds - 1) as f64
    }

    pub fn smoothing(&self, round: usize) -> f64 {
        self.between(self.smoothing, round)
    }

    pub fn sweeps(&self, round: usize) -> usize {
        (self.between(self.sweeps, round).round() as usize).max(2)
    }

    fn between(&self, [first, last]: [f64; 2], round: usize) -> f64 {
        first * (last / first).powf(self.progress(round))
    }
}

/// ρ: high if points move less from one frame to the next than between distant frames, and 0 if the
/// order of the frames means nothing.
pub(super) fn correlation<T: Scalar>(tracks: &Tracks<T>) -> f64 {
    let (mut steps, mut leaps) = (0.0, 0.0);
    for point in (0..tracks.shape.points).step_by(tracks.weights.len().div_ceil(1 << 17)) {
        let observed = Vec::from_iter(tracks.observed_frames(point));
        let apart =
            |a: usize, b: usize| squared_distance(tracks.at(point, a), tracks.at(point, b)).sqrt();
        for (place, pair) in
            observed.windows(2).enumerate().filter(|(_, pair)| pair[1] == pair[0] + 1)
        {
            // A stride that grows along the way cannot fall in step with a periodic motion.
            let far =
                observed[(place + 1 + (7 * place + point) % (observed.len() - 1)) % observed.len()];
            (steps, leaps) = (steps + apart(pair[0], pair[1]), leaps + apart(pair[0], far));
        }
    }
    let observations = Weight::count(&tracks.weights) as f64 / tracks.shape.points as f64;
    let is_sparse = observations < SCARCE.min(SPARSE * tracks.shape.frames as f64);
    CORRELATION[usize::from(is_sparse && leaps > SMOOTH * steps)]
        * if leaps > 0.0 { (2.5 * (1.0 - steps / leaps)).clamp(0.0, 1.0) } else { 1.0 }
}
