//! What a tracker's confidences mean, learned from how rough its tracks are at each grade.

use rayon::prelude::*;

use super::view::SequenceRef;
use super::weight::Weight;
use crate::{Scalar, Shape};

/// The shares of the confidences that lie below each grade but the lowest. The low ones tell most.
const GRADES: [f64; 7] = [0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.75];
/// The confidences that the grades are set by, and the tracks that they are measured on.
const SAMPLES: [usize; 2] = [1 << 14, 1 << 10];
/// Two standard errors of a mean logarithm, times the root of its number of terms. Grades that differ
/// by less are alike.
const DOUBT: f64 = 3.5;
/// An observation's own noise is only part of how far it lies off the line through its neighbours, so
/// variances differ by this power of what is measured.
const DILUTION: f64 = 1.5;

/// The squared distance of the middle one of three observations from the line through the others.
#[inline(always)]
pub(crate) fn off_line<'a, T: Scalar>(frames: [usize; 3], at: impl Fn(usize) -> &'a [T]) -> f64 {
    let (share, [from, own, to]) =
        ((frames[1] - frames[0]) as f64 / (frames[2] - frames[0]) as f64, frames.map(at));
    let miss = |axis: usize| {
        own[axis].as_f64() - (1.0 - share) * from[axis].as_f64() - share * to[axis].as_f64()
    };
    (0..own.len()).map(|axis| miss(axis).powi(2)).sum()
}

/// Weights in proportion to the precision of each grade, which never fall as the confidence rises.
/// Only the order of the confidences matters. One of 0 is missing, and NaN counts as the highest.
pub(crate) fn weights<T: Scalar>(sequence: SequenceRef<'_, T>, confidences: &[f32]) -> Vec<Weight> {
    let Shape { frames, points, .. } = sequence.shape();
    let is_rated = |&entry: &usize| {
        confidences[entry].abs() > 0.0
            && sequence.point(entry / points, entry % points).iter().all(|it| it.is_finite())
    };
    // Whole frames, since a stride through the entries could keep meeting the same point.
    let some_frames = (0..frames).step_by(confidences.len().div_ceil(SAMPLES[0]));
    let entries = some_frames.flat_map(|frame| frame * points..(frame + 1) * points);
    let grades = Grades::of(entries.filter(is_rated).map(|entry| confidences[entry]).collect());

    // The logarithms of the squares, less each track's mean, since some points move more than others.
    let of_track = |point: usize| {
        let rated = Vec::from_iter((0..frames).filter(|frame| is_rated(&(frame * points + point))));
        let measure = |&three: &[usize; 3]| {
            let square = Some(off_line(three, |frame| sequence.point(frame, point)))
                .filter(|it| it.is_normal())?;
            Some((grades.grade(confidences[three[1] * points + point]), square.ln()))
        };
        let logarithms = Vec::from_iter(rated.array_windows().filter_map(measure));
        let mean = logarithms.iter().map(|(_, it)| it).sum::<f64>() / logarithms.len() as f64;
        let mut sums = Roughness::default();
        for (grade, logarithm) in logarithms {
            sums[grade] = [sums[grade][0] + logarithm - mean, sums[grade][1] + 1.0];
        }
        sums
    };
    let tracks: Vec<_> =
        (0..points).into_par_iter().step_by(points.div_ceil(SAMPLES[1])).map(of_track).collect();
    grades.weights(&tracks, confidences)
}

/// For each grade, the sum of one track's logarithms and their number.
type Roughness = [[f64; 2]; GRADES.len() + 1];

/// The least confidence of each grade but the lowest.
struct Grades([f32; GRADES.len()]);

impl Grades {
    fn of(mut sample: Vec<f32>) -> Self {
        sample.sort_unstable_by(f32::total_cmp);
        Self(GRADES.map(|share| {
            sample.get((share * sample.len() as f64) as usize).copied().unwrap_or(f32::MIN)
        }))
    }

    #[inline]
    fn grade(&self, confidence: f32) -> usize {
        GRADES.len() - self.0.iter().filter(|&&bound| confidence < bound).count()
    }

    fn weights(&self, tracks: &[Roughness], confidences: &[f32]) -> Vec<Weight> {
        let total =
            |grade: usize, term: usize| tracks.iter().map(|sums| sums[grade][term]).sum::<f64>();
        let bound = |grade: usize, side: f64| {
            (total(grade, 0) + side * DOUBT * total(grade, 1).sqrt()) / total(grade, 1)
        };
        let best = bound(GRADES.len(), 1.0);
        let table: [Weight; GRADES.len() + 1] = std::array::from_fn(|grade| {
            // A grade without observations gives NaN, which the maximum passes over.
            let excess =
                (grade..GRADES.len()).map(|higher| bound(higher, -1.0) - best).fold(0.0, f64::max);
            Weight::new(((-DILUTION * excess).exp() as f32).max(f32::MIN_POSITIVE))
        });
        confidences
            .par_iter()
            .map(|&confidence| table[self.grade(confidence)].keep_if(confidence != 0.0))
            .collect()
    }
}
