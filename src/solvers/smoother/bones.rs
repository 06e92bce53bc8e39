//! Distances that stay the same, which a linear law cannot express. Each frame's posterior is
//! conditioned on them, by Gauss-Seidel sweeps over their tensions.

use super::group::Group;
use super::tuning::*;
use crate::geometry::rigid::{Vector, dot, minus, squared_distance};
use crate::linalg::statistics::{median, quantile, sort_by_number};

const WITHIN_A_DEVIATION: f64 = 0.68;

struct Bone {
    ends: [usize; 2],
    length: f64,
    variance: f64,
}

/// The variance of the vector between two points, along one axis.
fn give(group: &Group, [a, b]: [usize; 2], frame: usize) -> f64 {
    let [of_a, of_b] = [a, b].map(|end| group.band.column(frame, 0, end));
    (of_a[a] + of_b[b] - 2.0 * of_a[b]).max(0.0)
}

/// The pairs whose distance varies least, stiffest last.
fn bones(group: &Group) -> Vec<Bone> {
    let frames = (0..group.frames).step_by(group.frames.div_ceil(BONE_SAMPLES[0]));
    let bone = |ends: [usize; 2]| {
        let shown = frames
            .clone()
            .filter(|&frame| ends.iter().all(|&end| group.noise[end].relative(frame) > 0.0));
        let apart = |frame| {
            squared_distance(group.position(ends[0], frame), group.position(ends[1], frame)).sqrt()
        };
        let distances = Vec::from_iter(shown.map(apart));
        let length =
            median(distances.iter().copied()).filter(|_| distances.len() >= BONE_SAMPLES[1])?;
        let variance =
            quantile(distances.iter().map(|it| (it - length).powi(2)), WITHIN_A_DEVIATION)?;
        (variance < (STIFF * length).powi(2)).then_some(Bone {
            ends,
            length,
            variance: variance + f64::MIN_POSITIVE,
        })
    };
    let mut all =
        Vec::from_iter((0..group.size).flat_map(|a| (0..a).map(move |b| [a, b])).filter_map(bone));
    sort_by_number(&mut all, |bone| bone.variance);
    all.truncate(BONES * group.size);
    all.reverse();
    all
}

pub(super) fn keep_lengths(group: &mut Group) {
    let bones = bones(group);
    for frame in (0..group.frames).filter(|_| !bones.is_empty()) {
        let mut pose: Vec<Vector> =
            (0..group.size).map(|point| group.position(point, frame)).collect();
        let telling = bones.iter().map(|bone| (bone, give(group, bone.ends, frame), 0.0));
        let mut telling =
            Vec::from_iter(telling.filter(|(bone, give, _)| *give > TELLING * bone.variance));
        for _ in 0..BONE_SWEEPS {
            for (Bone { ends: [a, b], length, variance }, give, tension) in &mut telling {
                let span = minus(pose[*a], pose[*b]);
                let distance = dot(span, span).sqrt() + f64::MIN_POSITIVE;
                let strain = distance - length;
                // A length that is far off has changed, or was never fixed.
                let variance = variance * (NOISE_TAIL + strain * strain / (variance + *give))
                    / (NOISE_TAIL + 1.0);
                let step = (strain - variance * *tension) / (*give + variance);
                *tension += step;
                let pulls =
                    group.band.column(frame, 0, *a).iter().zip(group.band.column(frame, 0, *b));
                for (position, (of_a, of_b)) in pose.iter_mut().zip(pulls) {
                    *position =
                        minus(*position, span.map(|part| part * ((of_a - of_b) * step / distance)));
                }
            }
        }
        pose.into_iter()
            .enumerate()
            .for_each(|(point, position)| group.set_position(point, frame, position));
    }
}
