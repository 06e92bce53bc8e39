//! Denoising: a robust data term, in which each observation pulls as hard as it is believed.

use rayon::prelude::*;

use super::coupling::Coupling;
use super::patches::Groups;
use super::tuning::{DATA_WEIGHT, HARMLESS, REJECTED, WILD};
use crate::Scalar;
use crate::data::Weight;
use crate::linalg::simd::{sum_pairs, vectorised};
use crate::linalg::statistics::{median, quantile, squared_distance};
use crate::shape::with_dims;
use crate::tracks::splines::{fill_spline, knots};
use crate::tracks::{Holdout, Tracks};

/// The lower quartile of the length of a standard normal vector in 1, 2 and 3 dimensions.
const LOWER_QUARTILE: [f64; 3] = [0.3186, 0.7585, 1.1012];
/// A pull this much stronger than the neighbours' is as good as a pin.
const PINNED: f64 = 1e12;
/// The most by which a misfit is enlarged, since a strong pull leaves only rounding error of it.
const LEVERAGE: f64 = 100.0;

pub(super) struct DataTerm<T> {
    pub observations: Tracks<T>,
    /// For each point and frame, the observation's own weight times the belief in it.
    weights: Vec<T>,
    /// For each point, the strength of a full weight over that of its neighbours' pull.
    pub strengths: Vec<f64>,
    /// The standard deviation of the noise in one coordinate.
    pub noise: f64,
    /// Observations that are held out until the last round, to measure the noise.
    probes: Holdout<T>,
    /// What a spline takes for the noise. Where the patches predict badly everywhere, their own
    /// errors would pass for more.
    noise_bound: f64,
}

impl<T: Scalar> DataTerm<T> {
    /// Takes the observations of `tracks`, and hides the probes there.
    pub fn new(tracks: &mut Tracks<T>, seed: u64) -> Self {
        let probes = Holdout::scattered(tracks, seed);
        probes.hide(tracks);
        let mut observations = tracks.clone();
        observations.par_columns_mut().for_each(|(track, weights)| fill_spline(track, weights));
        Self {
            weights: vec![T::one(); tracks.weights.len()],
            strengths: vec![0.0; tracks.shape.points],
            noise: T::epsilon().as_f64(),
            noise_bound: noise_in(&probes, &observations).unwrap_or(f64::INFINITY),
            observations,
            probes,
        }
    }

    #[inline(always)]
    pub fn weights(&self, point: usize) -> &[T] {
        &self.weights[point * self.observations.shape.frames..][..self.observations.shape.frames]
    }

    /// Measures the noise by the errors of `fill`, and gives the probes back if it is the `last` time.
    pub fn measure_noise(&mut self, fill: &Tracks<T>, last: bool) {
        if let Some(noise) = noise_in(&self.probes, fill) {
            self.noise = noise.min(self.noise_bound).max(T::epsilon().as_f64());
        }
        if last {
            std::mem::take(&mut self.probes).restore(&mut self.observations);
        }
    }

    /// Takes more observations, none of them probes.
    pub fn observe(&mut self, complete: &Tracks<T>) {
        (self.observations, self.probes) = (complete.clone(), Holdout::default());
    }

    /// The Gram matrix that the noise alone would give one point.
    pub fn noise_energy(&self) -> f64 {
        self.noise.powi(2) * self.observations.values.rows() as f64
    }

    /// The observations, roughly filled, without those that jump far out of their track and back.
    pub fn without_spikes(&self) -> Tracks<T> {
        let (given, mut tame) = (&self.observations, self.observations.clone());
        tame.par_columns_mut().enumerate().for_each(|(point, (_, weights))| {
            let observed = knots(given.weights(point));
            let apart =
                |a: usize, b: usize| squared_distance(given.at(point, a), given.at(point, b));
            let usual = quantile(observed.windows(2).map(|pair| apart(pair[0], pair[1])), 0.75)
                .unwrap_or(0.0);
            for three in observed.windows(3) {
                let jump = apart(three[0], three[1]).min(apart(three[1], three[2]));
                weights[three[1]] =
                    weights[three[1]].keep_if(jump <= WILD * usual.max(apart(three[0], three[2])));
            }
        });
        tame.with_lines()
    }

    /// The observations without those that lie far off a first guess, and with that guess in their
    /// place. `None` if there are next to none.
    pub fn without_wild(&self, guess: &Tracks<T>) -> Option<Tracks<T>> {
        let (misfits, usual) = self.misfits(guess);
        let (overall, mut tame) = (median(usual.iter().copied())?, self.observations.clone());
        let columns =
            tame.par_columns_mut().zip(misfits.par_chunks(guess.shape.frames)).zip(&usual);
        columns.for_each(|(((_, weights), misfits), usual)| {
            for (weight, &misfit) in weights.iter_mut().zip(misfits) {
                *weight = weight.keep_if(f64::from(misfit) <= WILD * usual.max(overall));
            }
        });
        tame.take_from(guess, |own, _| !own.is_observed());
        let [all, kept] = [&self.observations, &tame].map(|tracks| Weight::count(&tracks.weights));
        (1000 * (all - kept) > all).then_some(tame)
    }

    /// Geman–McClure reweighting. A misfit counts as wild only if it is large beside the noise, the
    /// spacing of the points and the misfits around it, which a real but sudden motion shares.
    pub fn reweight(
        &mut self,
        fill: &Tracks<T>,
        patches: &Groups,
        coupling: &Coupling<T>,
        unit: f64,
    ) {
        let (frames, dims) = (fill.shape.frames, fill.shape.dims);
        let (misfits, usual) = self.misfits(fill);
        let strength = DATA_WEIGHT * unit / self.noise_energy();
        self.strengths = (0..usual.len())
            .map(|point| (strength / coupling.diagonal(point)).min(PINNED))
            .collect();
        // If most observations of a point look wild, it is the model that is wrong.
        let mut allowances = usual.clone();
        let allowance = |patch: &[u32]| {
            let [centre, middle] = [patch[0], patch[(patch.len() / 4).max(1)]]
                .map(|member| fill.values.column(member as usize));
            let spacing =
                sum_pairs(centre, middle, |a, b| (a - b) * (a - b)).as_f64() / frames as f64;
            let around = median(patch.iter().map(|&member| usual[member as usize])).unwrap_or(0.0);
            WILD * (dims as f64 * self.noise.powi(2) + around) + HARMLESS * spacing
        };
        let of_patches: Vec<f64> =
            patches.members.par_chunks(patches.size).map(allowance).collect();
        for (patch, allowed) in patches.iter().zip(of_patches) {
            for &member in patch {
                allowances[member as usize] = allowances[member as usize].max(allowed);
            }
        }
        let given = self.observations.weights.par_chunks(frames);
        let rows =
            (self.weights.par_chunks_mut(frames), misfits.par_chunks(frames), given, &allowances);
        rows.into_par_iter().for_each(|(weights, misfits, given, allowed)| {
            let shrink = allowed.recip().min(f32::MAX.into()) as f32;
            vectorised(
                #[inline(always)]
                || {
                    for ((weight, &misfit), given) in weights.iter_mut().zip(misfits).zip(given) {
                        *weight =
                            given.value::<T>() * T::of((1.0 + misfit * shrink).powi(-2).into());
                    }
                },
            )
        });
    }

    /// Gives `fill` the weights of the observations that are still believed, and of the probes.
    pub fn reject(&self, fill: &mut Tracks<T>) {
        let given = self.observations.weights.iter().zip(&self.weights);
        for (weight, (given, believed)) in fill.weights.iter_mut().zip(given) {
            *weight = given.keep_if(believed.as_f64() >= REJECTED * given.value::<f64>());
        }
        self.probes.restore_weights(fill);
    }

    /// The squared misfit that each observation would have without its own pull, which hides an
    /// outlier of a loosely tied point. And for each point, the upper quartile of those.
    fn misfits(&self, fill: &Tracks<T>) -> (Vec<f32>, Vec<f64>) {
        let (given, mut misfits) = (&self.observations, vec![0.0f32; self.weights.len()]);
        let of_point = |(point, misfits): (usize, &mut [f32])| {
            let (weights, strength) = (self.weights(point), T::of(self.strengths[point]));
            vectorised(
                #[inline(always)]
                || {
                    with_dims!(fill.shape.dims, D => {
                        let pairs = fill.track(point).as_chunks::<D>().0.iter().zip(given.track(point).as_chunks::<D>().0);
                        for ((misfit, &weight), (own, observed)) in misfits.iter_mut().zip(weights).zip(pairs) {
                            let leverage = (T::one() + weight * strength).min(T::of(LEVERAGE));
                            let square: T = (0..D).map(|axis| (own[axis] - observed[axis]).powi(2)).sum();
                            *misfit = (leverage * leverage * square).as_f64() as f32;
                        }
                    })
                },
            );
            let observed = knots(given.weights(point)).into_iter();
            quantile(observed.map(|frame| misfits[frame].into()), 0.75).unwrap_or(0.0)
        };
        let usual = misfits.par_chunks_mut(fill.shape.frames).enumerate().map(of_point).collect();
        (misfits, usual)
    }
}

/// Sensor noise is in every held-out error, while a model's own error is large in a few places and
/// tiny in most. So the smaller errors measure the noise.
fn noise_in<T: Scalar>(probes: &Holdout<T>, fill: &Tracks<T>) -> Option<f64> {
    Some(
        quantile(probes.hidden.iter().map(|probe| probe.error(fill)), 0.25)?
            / LOWER_QUARTILE[fill.shape.dims - 1],
    )
}
