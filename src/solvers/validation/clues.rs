//! What can be seen, without the truth, of how hard each point was to fill.

use crate::Scalar;
use crate::linalg::panel::Panel;
use crate::linalg::simd::vectorised;
use crate::sequence::with_dims;
use crate::solvers::tracks::Tracks;

pub(crate) const CLUES: usize = 5;

/// The depth of a point that no sighting of its frame reaches.
pub(crate) const UNREACHED: u8 = 12;

/// A filled sequence, and what its solver knows about it.
pub(crate) struct Evidence<'a, T: Scalar> {
    pub tracks: &'a Tracks<T>,
    /// A rougher fill. Where two methods disagree, both tend to be wrong.
    pub second_opinion: &'a Panel<T>,
    /// For each column, how loosely its neighbours predict it. May be empty.
    pub looseness: &'a [f32],
    /// For each column and frame, the steps through the cloud to a seen point. May be empty.
    pub depths: Vec<u8>,
}

impl<T: Scalar> Evidence<'_, T> {
    /// Fills `clues` with one row for each clue: its base-2 logarithm in every frame of `column`.
    /// Each clue grows with the error.
    pub fn clues(&self, column: usize, clues: &mut [Vec<f32>; CLUES]) {
        let frames = self.tracks.shape.frames;
        clues.iter_mut().for_each(|row| row.resize(frames, 1.0));
        vectorised(
            #[inline(always)]
            || {
                let [gap, depth, looseness, dissent, bend] = clues;
                time_unseen(self.tracks.seen(column), gap);
                if let Some(depths) = self.depths.chunks_exact(frames).nth(column) {
                    depth
                        .iter_mut()
                        .zip(depths)
                        .for_each(|(clue, &depth)| *clue = f32::from(depth.max(1)));
                } else {
                    depth.fill(1.0);
                }
                looseness.fill(self.looseness.get(column).copied().unwrap_or(1.0));
                with_dims!(self.tracks.shape.dims, D => {
                    let track = &self.tracks.values.column(column).as_chunks::<D>().0[..frames];
                    let other = self.second_opinion.column(column).as_chunks::<D>().0;
                    for ((clue, own), other) in dissent.iter_mut().zip(track).zip(other) {
                        *clue = length::<T, D>(std::array::from_fn(|axis| own[axis] - other[axis]));
                    }
                    bend.fill(0.0);
                    for (clue, three) in bend.iter_mut().skip(1).zip(track.windows(3)) {
                        *clue = length::<T, D>(std::array::from_fn(|axis| {
                            (three[0][axis] - three[1][axis]) + (three[2][axis] - three[1][axis])
                        }));
                    }
                });
                for row in [dissent, bend] {
                    // A single value passes through zero by chance, so each leans on the mean.
                    let floor = 0.5 * row.iter().sum::<f32>() / frames as f32
                        + T::epsilon().as_f64() as f32;
                    row.iter_mut().for_each(|clue| *clue += floor);
                }
                for row in clues {
                    row.iter_mut().for_each(|clue| *clue = log2(*clue));
                }
            },
        );
    }

    /// Whether an entry rests on time alone, which makes its error of another kind.
    #[inline(always)]
    pub fn unreached(&self, column: usize, frame: usize) -> bool {
        self.depths.get(column * self.tracks.shape.frames + frame) == Some(&UNREACHED)
    }
}

#[inline(always)]
fn length<T: Scalar, const D: usize>(vector: [T; D]) -> f32 {
    vector.iter().map(|value| (value.as_f64() as f32).powi(2)).sum::<f32>().sqrt()
}

/// The variance of a random walk pinned at the sightings: ab/(a + b), for a and b frames from them.
#[inline(always)]
fn time_unseen(seen: &[bool], out: &mut [f32]) {
    let far = 4 * seen.len() as u32;
    let mut since = far;
    for (out, &seen) in out.iter_mut().zip(seen) {
        since = since.saturating_add(1) * u32::from(!seen);
        *out = since as f32;
    }
    since = far;
    for (out, &seen) in out.iter_mut().zip(seen).rev() {
        since = since.saturating_add(1) * u32::from(!seen);
        *out = (*out * since as f32 + 0.5) / (*out + since as f32 + 1.0);
    }
}

/// How far the mantissa bulges from its logarithm, as a parabola.
const BULGE: f32 = 0.344;
const MANTISSA: f32 = (1 << 23) as f32;

/// Within 0.01. Unlike the library's, it vectorises, and there are several for each point.
#[inline(always)]
fn log2(value: f32) -> f32 {
    let linear = value.to_bits() as i32 as f32 / MANTISSA - 127.0;
    let fraction = (value.to_bits() & ((1 << 23) - 1)) as i32 as f32 / MANTISSA;
    linear + BULGE * fraction * (1.0 - fraction)
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_quick_logarithm_is_within_its_bound() {
        for step in -3000..3000 {
            let value = 1.01f32.powi(step);
            assert!((super::log2(value) - value.log2()).abs() < 0.01, "{value}");
        }
    }
}
