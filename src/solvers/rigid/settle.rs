//! Fits overlapping bones to a rough fill, and lets its hidden points settle on them.

use rayon::prelude::*;

use super::bone::{Binding, Bone};
use super::skin::{Skin, prior_variance};
use super::tuning::*;
use crate::data::Weight;
use crate::geometry::hierarchy::coarse_to_fine;
use crate::geometry::{Features, KdTree};
use crate::linalg::simd::vectorised;
use crate::solvers::monitor::Monitor;
use crate::tracks::Tracks;
use crate::tracks::gaps::gaps;
use crate::{Result, Scalar};

/// Moves the entries of `tracks` that have no weight, until each is within `max_offset` times its point's
/// usual offset from the bones. An interruption leaves them as they are.
pub(super) fn settle<T: Scalar>(
    tracks: &mut Tracks<T>,
    Settling { bones, sample: size, steps, max_offset }: Settling,
    monitor: &Monitor<'_, T>,
) -> Result<()> {
    if monitor.is_interrupted() {
        return Ok(());
    }
    let shape = tracks.shape;
    // Flushed to zero, since denormal numbers are slow.
    let powers = std::iter::successors(Some(1.0), |power| {
        Some(power * CORRELATION * f64::from(*power > 1e-12))
    });
    let ar1_powers = Vec::from_iter(powers.take(shape.frames + 1));
    let sample = tracks
        .select(&Vec::from_iter((0..shape.points as u32).step_by(shape.points.div_ceil(size))));
    let (mut bones, mut skins) = rig(&sample, bones)?;
    for step in 0..steps {
        if monitor.is_interrupted() {
            return Ok(());
        }
        let overshoot = if step > 0 && step + 2 < steps { OVERSHOOT } else { 0.0 };
        fit(&mut bones, &skins, &sample);
        skins
            .par_iter_mut()
            .for_each(|skin| skin.update(&bones, &ar1_powers, max_offset, overshoot));
    }
    fit(&mut bones, &skins, &sample);
    let holed =
        tracks.par_columns_mut().filter(|(_, weights)| Weight::count(weights) < shape.frames);
    holed.for_each(|(track, weights)| {
        let mut skin = Skin::new(track, weights);
        skin.update(&bones, &ar1_powers, max_offset, 0.0);
        for frame in gaps(weights).flatten() {
            track[frame * shape.dims..][..shape.dims]
                .copy_from_slice(&skin.at(frame)[..shape.dims]);
        }
    });
    Ok(())
}

type Rig<'a, T> = (Vec<Bone<T>>, Vec<Skin<'a, T>>);

/// Bones that are spread evenly over the trajectories, each with the points around it, at rest as
/// they are in the frame that shows most of them.
fn rig<T: Scalar>(tracks: &Tracks<T>, most: usize) -> Result<Rig<'_, T>> {
    let (shape, features) =
        (tracks.shape, Features::of_columns(&tracks.values, tracks.shape.dims)?);
    let (tree, count) = (KdTree::of_all(&features), most.min(shape.points.div_ceil(2)));
    let skin = |column| Skin::new(tracks.track(column), tracks.weights(column));
    let (mut bones, mut skins): (_, Vec<_>) =
        (Vec::new(), (0..shape.points).into_par_iter().map(skin).collect());
    for (bone, centre) in coarse_to_fine(&features, &tree).into_iter().take(count).enumerate() {
        let members = tree.nearest_except(
            features.row(centre),
            shape.points.min(BINDINGS * shape.points / count),
            None,
        );
        let members = Vec::from_iter(
            members
                .into_iter()
                .map(|(square, member)| (square * features.unit().powi(2), member as usize)),
        );
        let shown = |frame: &usize| {
            members.iter().filter(|(_, member)| tracks.is_observed(*member, *frame)).count()
        };
        let frame =
            (0..shape.frames).step_by(shape.frames.div_ceil(64)).max_by_key(shown).unwrap_or(0);
        let (origin, reach) = (skins[centre as usize].at(frame), members[members.len() - 1].0);
        for (distance, member) in members {
            let rest = std::array::from_fn(|axis| skins[member].at(frame)[axis] - origin[axis]);
            skins[member].bindings.push(Binding {
                bone,
                rest,
                variance: prior_variance(distance, reach),
            });
        }
        bones.push(Bone { poses: Vec::new(), reach });
    }
    Ok((bones, skins))
}

fn fit<T: Scalar>(bones: &mut [Bone<T>], skins: &[Skin<'_, T>], tracks: &Tracks<T>) {
    let mut members = vec![Vec::new(); bones.len()];
    for skin in skins {
        skin.bindings
            .iter()
            .for_each(|binding| members[binding.bone].push((&skin.path[..], *binding)));
    }
    bones.par_iter_mut().zip(members).for_each(|(bone, members)| {
        vectorised(
            #[inline(always)]
            || bone.fit(&members, tracks.shape),
        )
    });
}
