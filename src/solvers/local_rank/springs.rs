//! Denoising: observations that pull on the solution, each as hard as it is believed.

use rayon::prelude::*;

use super::coupling::Coupling;
use super::patches::Groups;
use crate::Scalar;
use crate::linalg::statistics::{median, quantile};
use crate::solvers::interpolation::fill_linear;
use crate::solvers::tracks::{Tracks, squared_distance};
use crate::solvers::validation::calibration::Miss;

/// The lower quartile of the length of a standard normal vector in 1, 2 and 3 dimensions.
const LOWER_QUARTILE: [f64; 3] = [0.3186, 0.7585, 1.1012];
/// 1 would be right if Q were an exact precision, but overlapping patches count evidence twice.
const STIFFNESS: f64 = 1.3;
/// A squared misfit this many times the usual one is left out of the first guess.
const WILD: f64 = 9.0;
/// A spring this much stiffer than the neighbours' pull is as good as a pin.
const RIGID: f64 = 1e12;
/// The most by which a misfit is enlarged, since a stiff spring leaves only rounding error of it.
const LEVERAGE: f64 = 100.0;
/// An observation believed less than this has been rejected.
const REJECTED: f64 = 0.05;

pub(super) struct Springs<T: Scalar> {
    pub anchors: Tracks<T>,
    /// For each point and frame: 1 for a sound observation, 0 for none or a wild one.
    trust: Vec<T>,
    /// For each point, the squared misfit at which belief in an observation has fallen to a quarter.
    allowances: Vec<f64>,
    /// For each point, the stiffness of a fully trusted spring over that of its neighbours' pull.
    pub pulls: Vec<f64>,
    /// The standard deviation of the noise in one coordinate.
    pub noise: f64,
    noise_bound: f64,
}

impl<T: Scalar> Springs<T> {
    pub fn new(anchors: Tracks<T>) -> Self {
        Self {
            trust: vec![T::one(); anchors.seen.len()],
            pulls: vec![0.0; anchors.shape.points],
            anchors,
            allowances: Vec::new(),
            noise: T::epsilon().as_f64(),
            noise_bound: f64::INFINITY,
        }
    }

    #[inline(always)]
    pub fn trust(&self, point: usize) -> &[T] {
        &self.trust[point * self.anchors.shape.frames..][..self.anchors.shape.frames]
    }

    /// Sensor noise is in every held-out error, while the model's own error is large in a few
    /// places and tiny in most. So the smaller errors measure the noise.
    pub fn measure_noise(&mut self, errors: impl Iterator<Item = f64>) {
        if let Some(noise) = self.noise_in(errors) {
            self.noise = noise.min(self.noise_bound).max(T::epsilon().as_f64());
        }
    }

    /// Caps the noise by the errors of another model. Where the patches predict badly everywhere,
    /// their own errors would pass for noise.
    pub fn bound_noise(&mut self, errors: impl Iterator<Item = f64>) {
        self.noise_bound = self.noise_in(errors).unwrap_or(f64::INFINITY);
    }

    fn noise_in(&self, errors: impl Iterator<Item = f64>) -> Option<f64> {
        Some(quantile(errors, 0.25)? / LOWER_QUARTILE[self.anchors.shape.dims - 1])
    }

    /// Forgets all verdicts, for a fill that starts again.
    pub fn reset(&mut self) {
        self.pulls.fill(0.0);
    }

    /// The observations, roughly filled, without those that jump far out of their track and back.
    pub fn without_spikes(&self) -> Tracks<T> {
        let (mut tame, frames) = (self.anchors.clone(), self.anchors.shape.frames);
        tame.seen.par_chunks_mut(frames).enumerate().for_each(|(point, seen)| {
            let sighted: Vec<usize> = (0..frames).filter(|&frame| seen[frame]).collect();
            let apart = |a: usize, b: usize| {
                squared_distance(self.anchors.at(point, a), self.anchors.at(point, b))
            };
            let usual = quantile(sighted.windows(2).map(|pair| apart(pair[0], pair[1])), 0.75)
                .unwrap_or(0.0);
            for three in sighted.windows(3) {
                let jump = apart(three[0], three[1]).min(apart(three[1], three[2]));
                seen[three[1]] = jump <= WILD * usual.max(apart(three[0], three[2]));
            }
        });
        tame.edit_each(fill_linear);
        tame
    }

    /// The Gram matrix that the noise alone would give one point.
    pub fn noise_energy(&self) -> f64 {
        self.noise.powi(2) * self.anchors.values.rows() as f64
    }

    /// Cauchy reweighting. A misfit counts as wild only if it is large beside the noise, the
    /// spacing of the points and the misfits around it, which a real but sudden motion shares.
    pub fn reweigh(
        &mut self,
        tracks: &Tracks<T>,
        patches: &Groups,
        coupling: &Coupling<T>,
        unit: f64,
    ) {
        let (frames, dims) = (tracks.shape.frames, tracks.shape.dims);
        let (misfits, usual) = self.misfits(tracks);
        let stiffness = STIFFNESS * unit / self.noise_energy();
        self.pulls = (0..usual.len())
            .map(|point| (stiffness / coupling.stiffness(point)).min(RIGID))
            .collect();
        // If most sightings of a point look wild, it is the model that is wrong.
        let mut allowance = usual.clone();
        for patch in patches.iter() {
            let [centre, middle] = [patch[0], patch[(patch.len() / 4).max(1)]]
                .map(|member| tracks.values.column(member as usize));
            let spacing = squared_distance(centre, middle) / frames as f64;
            let around = median(patch.iter().map(|&member| usual[member as usize])).unwrap_or(0.0);
            let allowed = 9.0 * (dims as f64 * self.noise.powi(2) + around) + 0.1 * spacing;
            patch.iter().for_each(|&member| {
                allowance[member as usize] = allowance[member as usize].max(allowed)
            });
        }
        let rows =
            misfits.par_chunks(frames).zip(self.anchors.seen.par_chunks(frames)).zip(&allowance);
        self.trust.par_chunks_mut(frames).zip(rows).for_each(
            |(trust, ((misfits, seen), &allowed))| {
                for ((trust, &misfit), &seen) in trust.iter_mut().zip(misfits).zip(seen) {
                    *trust = T::of(f64::from(u8::from(seen)) * belief(f64::from(misfit), allowed));
                }
            },
        );
        self.allowances = allowance;
    }

    /// The observations without those that lie far off a first guess, and with that guess in their
    /// place. `None` if there are next to none.
    pub fn without_wild(&self, guess: &Tracks<T>) -> Option<Tracks<T>> {
        let (frames, (misfits, usual)) = (guess.shape.frames, self.misfits(guess));
        let overall = median(usual.iter().copied())?;
        let (mut tame, mut wild) = (self.anchors.clone(), 0usize);
        for (point, (misfits, usual)) in misfits.chunks_exact(frames).zip(usual).enumerate() {
            for (seen, _) in tame
                .seen_mut(point)
                .iter_mut()
                .zip(misfits)
                .filter(|&(_, &misfit)| f64::from(misfit) > WILD * usual.max(overall))
            {
                (*seen, wild) = (false, wild + 1);
            }
        }
        tame.start_from(&Tracks { seen: vec![true; misfits.len()], ..guess.clone() });
        (1000 * wild > self.anchors.sightings().iter().sum()).then_some(tame)
    }

    /// The squared misfit that each observation would have without its own pull, which hides an
    /// outlier of a loosely tied point. And for each point, the upper quartile of those.
    fn misfits(&self, tracks: &Tracks<T>) -> (Vec<f32>, Vec<f64>) {
        let frames = tracks.shape.frames;
        let mut misfits = vec![0.0f32; self.trust.len()];
        misfits.par_chunks_mut(frames).enumerate().for_each(|(point, misfits)| {
            for frame in (0..frames).filter(|&frame| self.anchors.seen(point)[frame]) {
                let leverage =
                    (1.0 + self.trust(point)[frame].as_f64() * self.pulls[point]).min(LEVERAGE);
                let misfit =
                    squared_distance(tracks.at(point, frame), self.anchors.at(point, frame));
                misfits[frame] = (leverage * leverage * misfit) as f32;
            }
        });
        let usual = |(misfits, seen): (&[f32], &[bool])| {
            let sighted = misfits.iter().zip(seen).filter(|&(_, &seen)| seen);
            quantile(sighted.map(|(&misfit, _)| f64::from(misfit)), 0.75).unwrap_or(0.0)
        };
        let usual: Vec<f64> = misfits
            .par_chunks(frames)
            .zip(self.anchors.seen.par_chunks(frames))
            .map(usual)
            .collect();
        (misfits, usual)
    }

    /// Whether a hidden observation would have been rejected.
    pub fn is_wild(&self, miss: &Miss) -> bool {
        self.allowances
            .get(miss.column)
            .is_some_and(|&allowed| belief(miss.error.powi(2), allowed) < REJECTED)
    }

    /// The columns and frames of the observations that are no longer believed.
    pub fn rejected(&self) -> impl Iterator<Item = (usize, usize)> {
        let frames = self.anchors.shape.frames;
        let entries = self.trust.iter().zip(&self.anchors.seen).enumerate();
        let wild = entries.filter(|&(_, (trust, &seen))| seen && trust.as_f64() < REJECTED);
        wild.map(move |(entry, _)| (entry / frames, entry % frames))
    }
}

fn belief(squared_misfit: f64, allowance: f64) -> f64 {
    (1.0 + squared_misfit / allowance).powi(-2)
}
