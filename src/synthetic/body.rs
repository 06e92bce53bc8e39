//! A dancing figure: five skinned tubes on a skeleton of fifteen bones.

use std::f64::consts::TAU;

use rand::SeedableRng;
use rand_pcg::Pcg64;

use super::Animation;
use super::motion::{FRAME_RATE, Motion, Wander, animate, spatial};
use crate::geometry::rigid::{Rigid, Vector, minus, plus, scaled, squared_distance};
use crate::{Result, Scalar, Sequence};

const MARKER_RATE: f64 = 120.0;
/// Markers in one turn around a limb. The golden ratio keeps them from lining up.
const MARKERS_PER_TURN: f64 = 2.618;

/// A tube along the y axis, with three bones end to end.
struct Limb {
    /// The bone that carries it, counted through all limbs, and the place on that bone.
    parent: usize,
    socket: [f64; 3],
    /// 1 if it points up and −1 if it hangs down.
    direction: f64,
    /// Distances along it, with the radius there.
    profile: &'static [[f64; 2]],
    /// Its depth over its width.
    flatness: f64,
    /// The distance along it at which each bone starts.
    joints: [f64; 3],
    /// For each joint and axis: the angle at rest, and the swing to either side.
    angles: [[[f64; 2]; 3]; 3],
}

#[rustfmt::skip]
const TRUNK: Limb = Limb {
    parent: 0, socket: [0.0, 0.95, 0.0], direction: 1.0, flatness: 0.78, joints: [0.0, 0.22, 0.57],
    profile: &[
        [-0.11, 0.0], [-0.09, 0.09], [-0.04, 0.15], [0.04, 0.165], [0.12, 0.145], [0.2, 0.13],
        [0.3, 0.15], [0.4, 0.172], [0.47, 0.17], [0.52, 0.12], [0.555, 0.058], [0.6, 0.055],
        [0.63, 0.082], [0.68, 0.103], [0.73, 0.108], [0.78, 0.092], [0.815, 0.055], [0.83, 0.0],
    ],
    angles: [
        [[0.0, 0.15], [0.0, 0.9], [0.0, 0.12]],
        [[0.05, 0.3], [0.0, 0.4], [0.0, 0.25]],
        [[0.0, 0.3], [0.0, 0.5], [0.0, 0.2]],
    ],
};

#[rustfmt::skip]
const fn arm(side: f64) -> Limb {
    Limb {
        parent: 1, socket: [0.165 * side, 0.235, 0.0], direction: -1.0, flatness: 0.9,
        joints: [0.0, 0.3, 0.56],
        profile: &[
            [-0.06, 0.0], [-0.04, 0.042], [0.02, 0.06], [0.14, 0.052], [0.29, 0.04], [0.37, 0.045],
            [0.55, 0.026], [0.62, 0.04], [0.69, 0.028], [0.72, 0.0],
        ],
        angles: [
            [[-0.2, 0.7], [0.0, 0.6], [1.15 * side, 0.85]],
            [[-0.85, 0.8], [0.0, 0.3], [0.0, 0.03]],
            [[0.0, 0.4], [0.0, 0.4], [0.0, 0.25]],
        ],
    }
}

#[rustfmt::skip]
const fn leg(side: f64) -> Limb {
    Limb {
        parent: 0, socket: [0.085 * side, 0.0, 0.0], direction: -1.0, flatness: 1.0,
        joints: [0.0, 0.45, 0.88],
        profile: &[
            [-0.08, 0.0], [-0.05, 0.06], [0.06, 0.09], [0.24, 0.078], [0.44, 0.053], [0.58, 0.06],
            [0.82, 0.034], [0.92, 0.044], [1.03, 0.034], [1.07, 0.0],
        ],
        angles: [
            [[-0.3, 0.6], [0.15 * side, 0.3], [0.2 * side, 0.2]],
            [[0.6, 0.6], [0.0, 0.08], [0.0, 0.02]],
            [[-1.1, 0.3], [0.0, 0.15], [0.0, 0.1]],
        ],
    }
}

const LIMBS: [Limb; 5] = [TRUNK, arm(1.0), arm(-1.0), leg(1.0), leg(-1.0)];
/// The share of the points that lie on each limb or an earlier one.
const SHARES: [f64; 5] = [0.32, 0.45, 0.58, 0.79, 1.0];

/// A dancing figure 1.8 m tall, at 30 frames a second, with jointed limbs and rippling skin.
///
/// # Errors
/// If the shape is [invalid](crate::Shape::values).
pub fn body<T: Scalar>(frames: usize, points: usize, seed: u64) -> Result<Animation<T>> {
    let (shape, (skin, faces)) = (spatial(frames, points)?, mesh(points));
    Ok(Animation { sequence: animate(shape, FRAME_RATE, dance(skin, seed))?, faces })
}

/// Motion capture of the figure of [`body`], at 120 frames a second. Forty markers are typical.
///
/// # Errors
/// If the shape is [invalid](crate::Shape::values).
pub fn markers<T: Scalar>(frames: usize, points: usize, seed: u64) -> Result<Sequence<T>> {
    animate(spatial(frames, points)?, MARKER_RATE, dance(marker_set(points), seed))
}

/// A point of the skin.
struct Vertex {
    limb: usize,
    /// Its position on the straight limb.
    rest: [f64; 3],
    /// How far it follows each of the limb's bones.
    weights: [f64; 3],
}

fn mesh(points: usize) -> (Vec<Vertex>, Vec<[usize; 3]>) {
    let (mut skin, mut faces) = (Vec::<Vertex>::new(), Vec::new());
    for (limb, count) in counts(points) {
        // Vertices wind around the tube in one helix, so that any number of them makes a mesh.
        let girth = if limb == 0 { 0.85 } else { 0.36 };
        let (first, turn) = (skin.len(), ((girth * count as f64).sqrt() as usize).max(2));
        skin.extend(wind(limb, count, turn as f64));
        for corner in first..skin.len().saturating_sub(turn) {
            faces.push([corner, corner + 1, corner + turn]);
            faces.extend((corner + turn + 1 < skin.len()).then_some([
                corner + 1,
                corner + turn + 1,
                corner + turn,
            ]));
        }
        // One triangle ties each limb to the trunk, which makes the mesh connected.
        let [x, y, _] = LIMBS[limb].socket;
        let socket = [x, y + TRUNK.joints[LIMBS[limb].parent], 0.0];
        let reach = |&vertex: &usize| squared_distance(skin[vertex].rest, socket);
        let trunk = (0..first).take_while(|&vertex| skin[vertex].limb == 0);
        let anchor = trunk.min_by(|a, b| reach(a).total_cmp(&reach(b)));
        faces.extend(anchor.filter(|_| count > 1).map(|anchor| [anchor, first, first + 1]));
    }
    (skin, faces)
}

fn marker_set(points: usize) -> Vec<Vertex> {
    counts(points).flat_map(|(limb, count)| wind(limb, count, MARKERS_PER_TURN)).collect()
}

/// Each limb with its number of points.
fn counts(points: usize) -> impl Iterator<Item = (usize, usize)> {
    let ends = SHARES.map(|share| (share * points as f64).round() as usize);
    (0..ends.len())
        .map(move |limb| (limb, ends[limb] - limb.checked_sub(1).map_or(0, |last| ends[last])))
}

/// Spreads `count` points along a limb, `per_turn` of them in each turn around it.
fn wind(limb: usize, count: usize, per_turn: f64) -> impl Iterator<Item = Vertex> {
    let Limb { profile, joints, direction, flatness, .. } = LIMBS[limb];
    let side = |pair: &[[f64; 2]]| (pair[1][0] - pair[0][0]).hypot(pair[1][1] - pair[0][1]);
    let outline: f64 = profile.windows(2).map(side).sum();
    (0..count).map(move |index| {
        let mut left = outline * (index as f64 + 0.5) / count as f64;
        let [mut along, mut radius] = profile[0];
        for pair in profile.windows(2) {
            let share = (left / side(pair)).clamp(0.0, 1.0);
            along += share * (pair[1][0] - pair[0][0]);
            radius += share * (pair[1][1] - pair[0][1]);
            left -= side(pair);
        }
        let (sin, cos) = (direction * TAU * index as f64 / per_turn).sin_cos();
        let [_, second, third] = joints.map(|joint| {
            let past = (0.5 + (along - joint) / 0.14).clamp(0.0, 1.0);
            past * past * (3.0 - 2.0 * past)
        });
        Vertex {
            limb,
            rest: [radius * sin, direction * along, flatness * radius * cos],
            weights: [1.0 - second, second - third, third],
        }
    })
}

/// The pose of a bone that starts at `joint` on its `parent`, turned about z, x and y in turn.
fn child(parent: Rigid, joint: Vector, angles: [f64; 3]) -> Rigid {
    let mut axes = parent.axes;
    for axis in [2, 0, 1] {
        let ((sin, cos), u, v) =
            (angles[axis].sin_cos(), axes[(axis + 1) % 3], axes[(axis + 2) % 3]);
        axes[(axis + 1) % 3] = plus(scaled(u, cos), scaled(v, sin));
        axes[(axis + 2) % 3] = minus(scaled(v, cos), scaled(u, sin));
    }
    Rigid { origin: parent.world(joint), axes }
}

fn dance(skin: Vec<Vertex>, seed: u64) -> Motion {
    let rng = &mut Pcg64::seed_from_u64(seed);
    let swings: Vec<_> =
        (0..LIMBS.len() * 9).map(|i| Wander::new(rng, if i < 3 { 0.2 } else { 0.55 })).collect();
    let [east, up, south, ripple] = [0.1, 0.9, 0.1, 1.2].map(|hertz| Wander::new(rng, hertz));
    Box::new(move |time| {
        let place = [0.6 * east.at(time), 0.04 * up.at(time), 0.6 * south.at(time)];
        let floor = Rigid { origin: place, ..Rigid::IDENTITY };
        let mut bones: Vec<Rigid> = Vec::new();
        for limb in &LIMBS {
            let (mut parent, mut joint) = (*bones.get(limb.parent).unwrap_or(&floor), limb.socket);
            for (bone, ranges) in limb.angles.iter().enumerate() {
                if bone > 0 {
                    joint =
                        [0.0, limb.direction * (limb.joints[bone] - limb.joints[bone - 1]), 0.0];
                }
                let angle = |axis: usize| {
                    ranges[axis][0] + ranges[axis][1] * swings[3 * bones.len() + axis].at(time)
                };
                parent = child(parent, joint, std::array::from_fn(angle));
                bones.push(parent);
            }
        }
        let (phase, wavenumber) = (5.0 * time, 14.0 + 5.0 * ripple.at(time));
        let skinned = |&Vertex { limb, rest: [x, y, z], weights }: &Vertex| {
            let swell = 1.0 + 0.02 * (wavenumber * (y + x) - phase + limb as f64).sin();
            (0..3).filter(|&bone| weights[bone] > 0.0).fold([0.0; 3], |sum, bone| {
                let along = y - LIMBS[limb].direction * LIMBS[limb].joints[bone];
                let moved = bones[3 * limb + bone].world([swell * x, along, swell * z]);
                plus(sum, scaled(moved, weights[bone]))
            })
        };
        skin.iter().map(skinned).collect()
    })
}
