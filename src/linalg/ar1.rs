//! The AR(1) model of time: what a point's neighbours fail to predict fades by a factor ρ each frame.
//!
//! Its precision matrix T is tridiagonal, with 1 + ρ² on the diagonal (1 at both ends) and −ρ
//! beside it. ρ = 0 treats the frames as unordered.
//!
//! The job is to minimise vᵀTv + Σ weight·(v − target)², where v equals its target in the frames
//! that are pinned. Frames come in blocks, one to a lane, and the recurrences of tridiagonal
//! elimination cross a block in four doubling steps (Kogge and Stone) instead of sixteen, where that pays.

use std::ops::Range;

use super::lanes::{Lanes, padded};
use super::simd::{Isa, LANES, vectorised_for};
use crate::Scalar;
use crate::data::Weight;
use crate::shape::with_dims;

/// T over a run of frames.
pub(crate) struct Ar1<T> {
    correlation: T,
    diagonal: Vec<Lanes<T>>,
    /// 0 and 1, to shift in. As constants they would simplify some lanes, and so break up the vector.
    fills: [T; 2],
}

impl<T: Scalar> Ar1<T> {
    pub fn new(correlation: f64, run: Range<usize>, frames: usize) -> Self {
        let sides = |frame: usize| f64::from(u8::from(frame > 0) + u8::from(frame + 1 != frames));
        let entry = |frame: usize| T::of(1.0 + correlation * correlation * (sides(frame) - 1.0));
        let block = |first: usize| Lanes::from_fn(|lane| entry(first + lane));
        Self {
            correlation: T::of(correlation),
            diagonal: run.step_by(LANES).map(block).collect(),
            fills: [T::zero(), T::one()],
        }
    }

    /// The inverse pivots of a block, which are 0 in pinned frames. `previous` is that of the frame
    /// before the block.
    #[inline(always)]
    pub fn factor(
        &self,
        isa: Isa,
        block: usize,
        is_free: [bool; LANES],
        weight: Lanes<T>,
        previous: T,
    ) -> Lanes<T> {
        // Each is (a + b·u)/(1 + c·u) of the one before, u, and such maps compose into their like.
        let (zero, one, mut b) =
            (self.fills[0], Lanes::splat(T::one()), Lanes::splat(self.fills[0]));
        let free = Lanes::from_fn(
            #[inline(always)]
            |lane| if is_free[lane] { T::one() } else { zero },
        );
        let mut a = free / (self.diagonal[block] + weight);
        let mut c = a * -(self.correlation * self.correlation);
        macro_rules! compose {
            ($($by:literal),*) => {$(
                let earlier = (a.shifted::<$by>(zero), b.shifted::<$by>(self.fills[1]), c.shifted::<$by>(zero));
                let scale = one / c.mul_add(isa, earlier.0, one);
                (a, b, c) = (
                    b.mul_add(isa, earlier.0, a) * scale,
                    b.mul_add(isa, earlier.1, a * earlier.2) * scale,
                    c.mul_add(isa, earlier.1, earlier.2) * scale,
                );
            )*};
        }
        compose!(1, 2, 4, 8);
        (a + b * previous) / (one + c * previous)
    }

    /// The factor by which a target enters [`solve`](Self::solve).
    #[inline(always)]
    pub fn gain(inverse: Lanes<T>, weight: Lanes<T>) -> Lanes<T> {
        Lanes::from_fn(
            #[inline(always)]
            |lane| match inverse.0[lane] {
                free if free > T::zero() => free * weight.0[lane],
                _ => T::one(),
            },
        )
    }

    /// Replaces targets times their gains by the minimiser. The blocks must begin and end with a
    /// pinned frame, or with the recording.
    #[inline(always)]
    pub fn solve<const D: usize>(
        &self,
        isa: Isa,
        values: &mut [[Lanes<T>; D]],
        inverses: &[[T; LANES]],
    ) {
        if isa.is_whole::<T>() {
            self.solve_by_doubling(isa, values, inverses);
        } else {
            self.solve_frame_by_frame(isa, values, inverses);
        }
    }

    #[inline(always)]
    fn solve_frame_by_frame<const D: usize>(
        &self,
        isa: Isa,
        values: &mut [[Lanes<T>; D]],
        inverses: &[[T; LANES]],
    ) {
        for is_forward in [true, false] {
            let (mut previous, blocks) = ([T::zero(); D], values.len());
            for block in (0..blocks).map(|it| if is_forward { it } else { blocks - 1 - it }) {
                let (carries, block) =
                    (Lanes(inverses[block]) * self.correlation, &mut values[block]);
                for lane in (0..LANES).map(|it| if is_forward { it } else { LANES - 1 - it }) {
                    for axis in 0..D {
                        previous[axis] =
                            isa.mul_add(carries.0[lane], previous[axis], block[axis].0[lane]);
                        block[axis].0[lane] = previous[axis];
                    }
                }
            }
        }
    }

    #[inline(always)]
    fn solve_by_doubling<const D: usize>(
        &self,
        isa: Isa,
        values: &mut [[Lanes<T>; D]],
        inverses: &[[T; LANES]],
    ) {
        let one = Lanes::splat(T::one());
        macro_rules! recur {
            ($blocks:expr, $last:expr, $($by:literal),*) => {
                let mut previous = [T::zero(); D];
                for (stored, &inverse) in $blocks {
                    let (mut block, mut carry) = (*stored, Lanes(inverse) * self.correlation);
                    $(
                        for axis in 0..D {
                            block[axis] = carry.mul_add(isa, block[axis].shifted::<$by>(self.fills[0]), block[axis]);
                        }
                        // By way of 1, a product vanishes before it is subnormal, and so slow.
                        carry = carry.mul_add(isa, carry.shifted::<$by>(self.fills[1]), one) - one;
                    )*
                    for axis in 0..D {
                        stored[axis] = carry.mul_add(isa, previous[axis].into(), block[axis]);
                        previous[axis] = stored[axis].0[$last];
                    }
                }
            };
        }
        recur!(values.iter_mut().zip(inverses), LANES - 1, 1, 2, 4, 8);
        recur!(values.iter_mut().zip(inverses).rev(), 0, -1, -2, -4, -8);
    }

    /// Replaces the frames of `track` that were not observed by their conditional mean.
    pub fn interpolate(&self, track: &mut [T], weights: &[Weight]) {
        let mut inverses = vec![[T::zero(); LANES]; self.diagonal.len()];
        with_dims!(track.len() / weights.len(), D => vectorised_for(#[inline(always)] |isa| {
            let (track, mut previous) = (track.as_chunks_mut::<D>().0, T::zero());
            let mut values = vec![[Lanes::zero(); D]; inverses.len()];
            for (block, (positions, weights)) in track.chunks(LANES).zip(weights.chunks(LANES)).enumerate() {
                let is_free = padded(weights, Weight::FULL).map(|weight| !weight.is_observed());
                let inverse = self.factor(isa, block, is_free, Lanes::zero(), previous);
                (inverses[block], previous) = (inverse.0, inverse.0[LANES - 1]);
                for (value, target) in values[block].iter_mut().zip(by_axis(positions)) {
                    *value = Lanes(target) * Self::gain(inverse, Lanes::zero());
                }
            }
            self.solve(isa, &mut values, &inverses);
            for (positions, block) in track.chunks_mut(LANES).zip(&values) {
                positions.copy_from_slice(&by_frame(&block.map(|axis| axis.0))[..positions.len()]);
            }
        }))
    }
}

/// The block of frames that starts `positions`, with zeros past the last.
#[inline(always)]
pub(crate) fn by_axis<T: Scalar, const D: usize>(positions: &[[T; D]]) -> [[T; LANES]; D] {
    let (positions, mut block) = (padded(positions, [T::zero(); D]), [[T::zero(); LANES]; D]);
    for (lane, position) in positions.iter().enumerate() {
        for axis in 0..D {
            block[axis][lane] = position[axis];
        }
    }
    block
}

/// The inverse of [`by_axis`].
#[inline(always)]
pub(crate) fn by_frame<T: Scalar, const D: usize>(block: &[[T; LANES]; D]) -> [[T; D]; LANES] {
    let mut positions = [[T::zero(); D]; LANES];
    for (lane, position) in positions.iter_mut().enumerate() {
        for axis in 0..D {
            position[axis] = block[axis][lane];
        }
    }
    positions
}

#[cfg(test)]
mod tests {
    use approx::assert_relative_eq;

    use super::*;

    #[test]
    fn doubling_solves_as_plain_elimination_does() {
        let process = Ar1::new(0.9, 0..3 * LANES, 3 * LANES);
        let wave = |phase: usize| Lanes::from_fn(|lane| ((phase * LANES + lane) as f64).sin());
        let inverses = [0, 1, 2].map(|block| wave(block).0.map(|it| (it + 0.7).clamp(0.0, 1.0)));
        let mut plain = [3, 5, 7].map(|phase| [wave(phase), wave(phase + 1)]);
        let mut doubled = plain;
        vectorised_for(|isa| {
            process.solve_frame_by_frame(isa, &mut plain, &inverses);
            process.solve_by_doubling(isa, &mut doubled, &inverses);
        });
        for (plain, doubled) in plain.as_flattened().iter().zip(doubled.as_flattened()) {
            assert_relative_eq!(plain.0[..], doubled.0[..], epsilon = 1e-13);
        }
    }

    #[test]
    fn gaps_get_the_conditional_mean_of_the_process() {
        // Gaps at both ends, a short one, and one that spans whole blocks.
        let (correlation, frames, seen) = (0.9_f64, 70, [(3, 4.0), (5, 1.0), (52, -2.0)]);
        let (mut track, mut weights) = (vec![9.0; frames], vec![Weight::MISSING; frames]);
        for (frame, value) in seen {
            (track[frame], weights[frame]) = (value, Weight::FULL);
        }
        Ar1::new(correlation, 0..frames, frames).interpolate(&mut track, &weights);
        let fade = |a: usize, b: usize| correlation.powi(a.abs_diff(b) as i32);
        let swell = |a: usize, b: usize| fade(a, b).recip() - fade(a, b);
        for (frame, &value) in track.iter().enumerate() {
            let before = seen.iter().rfind(|it| it.0 <= frame);
            let expected = match (before, seen.iter().find(|it| it.0 > frame)) {
                (Some(&(a, x)), Some(&(b, y))) => {
                    (x * swell(frame, b) + y * swell(a, frame)) / swell(a, b)
                }
                (a, b) => a.or(b).map(|&(at, x)| x * fade(at, frame)).unwrap(),
            };
            assert_relative_eq!(value, expected, epsilon = 1e-13);
        }
    }
}
