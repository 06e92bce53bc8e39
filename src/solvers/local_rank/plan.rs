//! Every setting of a solve, derived from the effort and from the mask.

use super::first_guess::Budget;
use super::patches::Groups;
use crate::Scalar;
use crate::linalg::statistics::median;
use crate::solvers::tracks::{Tracks, squared_distance};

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
    fn pick<V: Copy>(self, choices: [V; 3]) -> V {
        choices[self as usize]
    }

    pub(super) fn first_guess(self) -> Budget {
        let [rank, sample, iterations] = self.pick([[14, 400, 8], [24, 1500, 15], [24, 3000, 25]]);
        Budget { rank, sample, iterations }
    }

    /// Points in a patch or a family.
    pub(super) fn group_size(self, denoise: bool) -> usize {
        // Noise averages out over more points.
        self.pick([13, 19, 21]) + if denoise { 3 } else { 0 }
    }

    /// Points that share one patch.
    pub(super) fn sharing(self) -> usize {
        self.pick([4, 4, 2])
    }

    /// Passes that attach seldom-seen points to their neighbours.
    pub(super) fn attachments(self) -> usize {
        self.pick([1, 2, 3])
    }
}

pub(super) struct Plan {
    /// The weight of the hierarchy against the patches.
    pub hierarchy: f64,
    /// Rounds while some observations are held out.
    pub trial_rounds: usize,
    /// Rounds after those, with all observations.
    pub closing_rounds: usize,
    /// Whether the closing rounds start again from the first guess. Weights that were learned around
    /// a hidden region can spoil a real hole for good, and make its own points look wild when they return.
    pub restarts: bool,
    pub over_relaxation: f64,
    /// ε in the first and last round, as a share of a typical patch's spread.
    smoothing: [f64; 2],
    /// Sweeps in the first and last round.
    sweeps: [f64; 2],
}

impl Plan {
    pub fn new<T: Scalar>(
        tracks: &Tracks<T>,
        patches: &Groups,
        effort: Effort,
        denoise: bool,
        warm: bool,
    ) -> Self {
        let sightings = median(tracks.sightings().into_iter().map(|count| count as f64))
            .unwrap_or(0.0)
            .max(1.0);
        let known = sightings / tracks.shape.frames as f64;
        // A patch has many weights to learn. With few sightings to learn from, ε must start high,
        // fall slowly and stop early, or the patch learns the first guess.
        let evidence = sightings * tracks.shape.dims as f64 / 3.0;
        let scarcity = (10.0 / evidence - 1.0).clamp(0.0, 1.0);
        let first = (0.1 * (20.0 / evidence).powi(3)).clamp(0.1, 10.0);
        let last = (2e-7 * (35.0 / evidence).max(1.0).powi(4)).min(1e-3);

        // Inside a hole, corrections must travel far, which takes the hierarchy and more sweeps.
        let occlusion = occlusion(tracks, patches);
        let occluded = occlusion > 0.01;
        let hierarchy = if occluded {
            (12.0 * occlusion.sqrt()).min(6.0)
        } else {
            effort.pick([0.0, 0.0, 0.3 * (1.0 - scarcity)])
        };
        let sweeps = if occluded { 16.0 } else { (4.4 / known.sqrt()).min(20.0) }
            * effort.pick([0.5, 1.0, 1.5]);
        let last = if occluded { last.max(1e-5) } else { last };
        let [first, last] =
            effort.pick([[first, last.max(first * 3e-3)], [first, last], [first, last / 3.0]]);
        let restarts = denoise || (occluded && effort > Effort::Quick);
        let [trial_rounds, closing_rounds] = effort.pick(if restarts {
            [[1.0, 3.0], [4.0, 10.0], [8.0, 22.0]]
        } else {
            [[2.0, 1.0], [10.0, 2.0], [21.0, 3.0]]
        });
        Self {
            // Points between rejected outliers need the hierarchy as those in a hole do.
            hierarchy: if denoise && effort > Effort::Quick {
                hierarchy.max(0.3)
            } else {
                hierarchy
            },
            trial_rounds: (trial_rounds * (1.0 + 0.8 * scarcity)).round() as usize,
            closing_rounds: (closing_rounds * (1.0 + 0.8 * scarcity)).round() as usize,
            restarts,
            over_relaxation: if occluded { 1.96 } else { (2.0 - 0.45 * known.sqrt()).min(1.9) },
            smoothing: [if warm { (first * last).sqrt() } else { first }, last],
            sweeps: [sweeps, sweeps * if occluded { 0.5 } else { 0.4 + 0.5 * scarcity }],
        }
    }

    /// Lowers the whole course of ε, so that it starts no higher than `ceiling`.
    pub fn start_at_most(&mut self, ceiling: f64) {
        let factor = (ceiling / self.smoothing[0]).clamp(f64::EPSILON, 1.0);
        self.smoothing = self.smoothing.map(|smoothing| factor * smoothing);
    }

    /// How far along its course the plan is in each round of the trial, from 0 to 1.
    pub fn trial_course(&self) -> impl Iterator<Item = f64> + use<> {
        let steps = self.trial_rounds + if self.restarts { 0 } else { self.closing_rounds - 1 };
        (0..self.trial_rounds).map(move |round| round as f64 / steps as f64)
    }

    /// The same for the closing rounds, after `done` rounds of the trial.
    pub fn closing_course(&self, done: usize) -> impl Iterator<Item = f64> + use<> {
        let (first, before) = if self.restarts { (0, 0) } else { (done, self.trial_rounds) };
        let steps = before + self.closing_rounds - 1;
        (first..first + self.closing_rounds).map(move |round| round as f64 / steps as f64)
    }

    pub fn smoothing(&self, progress: f64) -> f64 {
        between(self.smoothing, progress)
    }

    pub fn sweeps(&self, progress: f64) -> usize {
        (between(self.sweeps, progress).round() as usize).max(2)
    }
}

fn between([first, last]: [f64; 2], progress: f64) -> f64 {
    first * (last / first).powf(progress)
}

/// ρ: high if points move less from one frame to the next than between distant frames, and 0 if the
/// order of the frames means nothing.
pub(super) fn fade<T: Scalar>(tracks: &Tracks<T>) -> f64 {
    let (mut steps, mut leaps) = (Vec::new(), Vec::new());
    for point in (0..tracks.shape.points).step_by(tracks.seen.len().div_ceil(1 << 17)) {
        let sighted: Vec<usize> =
            (0..tracks.shape.frames).filter(|&frame| tracks.seen(point)[frame]).collect();
        for (place, pair) in
            sighted.windows(2).enumerate().filter(|(_, pair)| pair[1] == pair[0] + 1)
        {
            // A stride that grows along the way cannot fall in step with a periodic motion.
            let far =
                sighted[(place + 1 + (7 * place + point) % (sighted.len() - 1)) % sighted.len()];
            steps.push(
                squared_distance(tracks.at(point, pair[0]), tracks.at(point, pair[1])).sqrt(),
            );
            leaps.push(squared_distance(tracks.at(point, pair[0]), tracks.at(point, far)).sqrt());
        }
    }
    let [steps, leaps] = [steps, leaps].map(|distances| distances.iter().sum::<f64>());
    let orderliness = if leaps > 0.0 { (2.5 * (1.0 - steps / leaps)).clamp(0.0, 1.0) } else { 1.0 };
    // Smooth motion has a longer memory, which pays only when sightings are far apart.
    let sightings = tracks.sightings().iter().sum::<usize>() as f64 / tracks.shape.points as f64;
    let smooth = leaps > 5.0 * steps;
    orderliness
        * if smooth && sightings < 10.0 && sightings < 0.2 * tracks.shape.frames as f64 {
            0.9
        } else {
            0.82
        }
}

/// The share of the missing points whose whole patch is missing with them, beyond what independent
/// losses would explain. Frames that are empty count for nothing.
fn occlusion<T: Scalar>(tracks: &Tracks<T>, patches: &Groups) -> f64 {
    let frames = tracks.shape.frames;
    let (mut seen_members, mut dark_patches, mut lit) =
        (vec![0u32; frames], vec![0u32; frames], vec![0u8; frames]);
    for patch in patches.iter() {
        lit.fill(0);
        for &member in patch {
            lit.iter_mut()
                .zip(tracks.seen(member as usize))
                .for_each(|(lit, &seen)| *lit += u8::from(seen));
        }
        for ((seen, dark), &lit) in seen_members.iter_mut().zip(&mut dark_patches).zip(&lit) {
            *seen += u32::from(lit);
            *dark += u32::from(lit == 0);
        }
    }
    let (mut excess, mut missing) = (0.0, f64::MIN_POSITIVE);
    for (&seen, &dark) in seen_members.iter().zip(&dark_patches).filter(|&(&seen, _)| seen > 0) {
        let lost = 1.0 - f64::from(seen) / patches.members.len() as f64;
        // Chance gets a wide allowance, because points that were lost together look alike.
        excess += f64::from(dark) / patches.count() as f64 - 1.5 * lost.powi(patches.size as i32);
        missing += lost;
    }
    excess.max(0.0) / missing
}
