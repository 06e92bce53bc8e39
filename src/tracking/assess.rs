//! The tracked points of each frame, and how far to trust them.

use rayon::prelude::*;

use super::elastic::Joint;
use super::follower::Frame;
use super::nodes::Pose;
use super::template::Template;
use super::tracks::{FrameFit, Tracks};
use super::tuning::*;
use crate::geometry::rigid::Vector;
use crate::linalg::statistics::mean;
use crate::{Result, Scalar};

pub(super) fn tracks<T: Scalar>(
    template: &Template,
    frames: &[Frame],
    poses: &[Pose],
) -> Result<Tracks<T>> {
    let points = template.points.len();
    let mut tracks = Tracks::blank(frames.len(), points)?;
    let Tracks { sequence, seen, radii, fits, .. } = &mut tracks;
    let rows = sequence
        .values_mut()
        .chunks_mut(3 * points)
        .zip(seen.chunks_mut(points))
        .zip(radii.chunks_mut(points));
    for (((positions, seen), radii), (frame, pose)) in rows.zip(frames.iter().zip(poses)) {
        let (fit, node_radii) = judge(frame, pose);
        let entries = (positions.par_chunks_mut(3), seen, radii).into_par_iter().enumerate();
        entries.with_min_len(1 << 11).for_each(|(point, (position, seen, radius))| {
            let (at, is_seen, length) = locate(template, frame, pose, &node_radii, point);
            position.copy_from_slice(&at.map(T::of));
            (*seen, *radius) = (is_seen, T::of(length));
        });
        fits.push(fit);
    }
    Ok(tracks)
}

/// A tracked point's position, whether it was seen, and its radius, in the world's coordinates and units.
fn locate(
    template: &Template,
    frame: &Frame,
    pose: &Pose,
    node_radii: &[f64],
    point: usize,
) -> (Vector, bool, f64) {
    let (place, is_still) = (template.points[point], template.is_still[point]);
    let (bond, patch) = &frame.model.point_bonds[point];
    let at = if is_still { place } else { frame.model.nodes.warp(pose, bond, place) };
    let terms = bond.nodes.iter().zip(bond.shares);
    let blended = terms.map(|(&node, share)| node_radii[usize::from(node)] * f64::from(share));
    let radius = if is_still { RADIUS_FLOOR } else { blended.sum() };
    (
        template.space.world(at),
        !is_still && frame.fit.coverage[*patch as usize] >= SEEN as f32,
        if at[0].is_finite() { template.space.unit * radius } else { f64::NAN },
    )
}

/// The figures of a frame, and each node's radius. A surface that has slid or lost a part must
/// stretch to fit the scan, so strain tells more than what is left unexplained.
fn judge(frame: &Frame, pose: &Pose) -> (FrameFit, Vec<f64>) {
    let (model, links) = (&frame.model, &frame.model.nodes.links);
    let joints = Joint::of(&model.nodes, pose);
    let stretches =
        joints.iter().zip(&model.joints).map(|(now, rest)| (now.length() - rest.length()).powi(2));
    let strain = mean(stretches).unwrap_or(0.0).sqrt();
    // The mean of each node's links, and then of its neighbours' means.
    let around = |of_link: &dyn Fn(usize, usize) -> f64| {
        let mut sums = vec![[0.0, f64::MIN_POSITIVE]; pose.len()];
        for (link, &[a, b]) in links.iter().enumerate() {
            for (own, other) in [(a, b), (b, a)] {
                sums[own] = [sums[own][0] + of_link(link, other), sums[own][1] + 1.0];
            }
        }
        Vec::from_iter(sums.into_iter().map(|[sum, count]| sum / count))
    };
    let spread = |values: Vec<f64>| around(&|_, other| values[other]);
    let strains =
        spread(around(&|link, _| joints[link].strain(&model.joints[link], model.material)));
    let hidden =
        spread(frame.hidden_for.iter().map(|&it| it.min(LONG_HIDDEN) / LONG_HIDDEN).collect());
    let common = RADIUS_FLOOR
        + RADIUS_STRAIN * strain
        + RADIUS_UNEXPLAINED * frame.unexplained
        + RADIUS_EMPTY * frame.empty_for as f64;
    let radius = |node: usize| {
        (common + RADIUS_LOCAL * strains[node].sqrt()) * (1.0 + RADIUS_HIDDEN * hidden[node].sqrt())
    };
    let areas = model.skin.patches.iter().zip(&frame.fit.coverage).map(|(patch, &it)| {
        [f64::from(it >= SEEN as f32), 1.0].map(|it| it * f64::from(patch.area))
    });
    let [seen, all] = areas.fold([0.0; 2], |[a, b], [seen, all]| [a + seen, b + all]);
    let is_lost = strain / LOST_STRAIN + frame.unexplained / LOST_SHARE > 1.0;
    (
        FrameFit { seen: seen / all, unexplained: frame.unexplained, strain, is_lost },
        (0..pose.len()).map(radius).collect(),
    )
}
