//! A point that is bound to a few bones, each with a learned rest position and stiffness.

use super::bone::{Binding, Bone, Positions, Stretch};
use super::tuning::*;
use crate::Scalar;
use crate::data::Weight;
use crate::geometry::rigid::{dot, squared_distance, vector};
use crate::linalg::lanes::Lanes;
use crate::linalg::simd::{LANES, vectorised};
use crate::linalg::statistics::sort_by_number;
use crate::tracks::gaps::gaps;

pub(super) struct Skin<'a, T> {
    weights: &'a [Weight],
    pub path: Vec<Stretch<T>>,
    /// Where it was last placed, before any overshoot.
    placed: Vec<Positions<T>>,
    pub bindings: Vec<Binding<T>>,
}

/// The variance of a point at a squared `distance` from a bone, before any evidence.
pub(super) fn prior_variance(distance: f64, reach: f64) -> f64 {
    STRAY * STRAY * (distance + 0.1 * reach) + 1e-30
}

impl<'a, T: Scalar> Skin<'a, T> {
    pub fn new(track: &[T], weights: &'a [Weight]) -> Self {
        let empty = Stretch { positions: [Lanes::zero(); 3], observed: Lanes::zero() };
        let mut path = vec![empty; weights.len().div_ceil(LANES)];
        for (frame, (position, weight)) in
            track.chunks(track.len() / weights.len()).zip(weights).enumerate()
        {
            let Stretch { positions, observed } = &mut path[frame / LANES];
            positions
                .iter_mut()
                .zip(position)
                .for_each(|(lanes, &value)| lanes.0[frame % LANES] = value);
            observed.0[frame % LANES] = T::of(f64::from(weight.is_observed()));
        }
        Self {
            weights,
            placed: path.iter().map(|stretch| stretch.positions).collect(),
            path,
            bindings: Vec::new(),
        }
    }

    #[inline(always)]
    pub fn at(&self, frame: usize) -> [T; 3] {
        std::array::from_fn(|axis| self.path[frame / LANES].positions[axis].0[frame % LANES])
    }

    /// Learns its bindings anew, and [places](Self::place) its hidden positions. If it has no bones yet,
    /// it first takes those that explain its observations best.
    pub fn update(
        &mut self,
        bones: &[Bone<T>],
        ar1_powers: &[f64],
        max_offset: f64,
        overshoot: f64,
    ) {
        let is_unbound = self.bindings.is_empty();
        if is_unbound {
            self.bind_to_nearest(bones);
        }
        vectorised(
            #[inline(always)]
            || {
                self.learn(bones);
                if is_unbound {
                    self.keep_stiffest();
                }
                self.place(bones, ar1_powers, max_offset, overshoot);
            },
        );
    }

    fn bind_to_nearest(&mut self, bones: &[Bone<T>]) {
        let mut observed =
            (0..self.weights.len()).filter(|&frame| self.weights[frame].is_observed());
        let frame = observed.nth(Weight::count(self.weights) / 2).unwrap_or(0);
        let position = vector(&self.at(frame));
        let mut near = Vec::from_iter(
            bones.iter().map(|bone| squared_distance(bone.origin(frame), position)).zip(0..),
        );
        let count = NEAR_BONES.min(near.len());
        near.select_nth_unstable_by(count - 1, |a, b| a.0.total_cmp(&b.0));
        self.bindings = near[..count]
            .iter()
            .map(|&(_, bone)| Binding { bone, rest: [T::zero(); 3], variance: 0.0 })
            .collect();
    }

    #[inline(never)]
    fn keep_stiffest(&mut self) {
        // A distant bone may have kept still by chance.
        sort_by_number(&mut self.bindings, |binding| {
            binding.variance + 1e-4 * dot(vector(&binding.rest), vector(&binding.rest))
        });
        self.bindings.truncate(BINDINGS);
    }

    /// Sets its rest position and variance on each of its bones, from its observations.
    #[inline(always)]
    fn learn(&mut self, bones: &[Bone<T>]) {
        let count = Weight::count(self.weights) as f64;
        for binding in &mut self.bindings {
            let (bone, mut sums, mut squares) =
                (&bones[binding.bone], [Lanes::zero(); 3], Lanes::zero());
            for (stretch, pose) in self.path.iter().zip(&bone.poses) {
                let local = pose.local(stretch.positions);
                for axis in 0..3 {
                    let term = stretch.observed * local[axis];
                    (sums[axis], squares) = (sums[axis] + term, squares + term * local[axis]);
                }
            }
            let rest = sums.map(|sum| sum.sum().as_f64() / count.max(1.0));
            let scatter = (squares.sum().as_f64() - count * dot(rest, rest)).max(0.0);
            let prior = PRIOR_FRAMES * prior_variance(dot(rest, rest), bone.reach);
            (binding.rest, binding.variance) =
                (rest.map(T::of), (scatter + prior) / (count + PRIOR_FRAMES));
        }
    }

    /// Moves its hidden positions to within `max_offset` usual offsets of where its bones put them, and on
    /// by `overshoot` times that change. `ar1_powers` holds the powers of ρ.
    #[inline(always)]
    fn place(&mut self, bones: &[Bone<T>], ar1_powers: &[f64], max_offset: f64, overshoot: f64) {
        let mut targets = self.skinned(bones);
        let (mut scatter, count) = (Lanes::zero(), Weight::count(self.weights).max(1) as f64);
        for (stretch, target) in self.path.iter().zip(&targets) {
            scatter =
                scatter + stretch.observed * squared_lengths(offsets(&stretch.positions, target));
        }
        let max_square = scatter.sum() * T::of(max_offset * max_offset / count);
        self.join_to_observations(&mut targets, ar1_powers);
        for ((stretch, placed), target) in self.path.iter_mut().zip(&mut self.placed).zip(targets) {
            let offset = offsets(&stretch.positions, &target);
            let (mut kept, hidden) =
                (squared_lengths(offset), Lanes::splat(T::one()) - stretch.observed);
            for share in &mut kept.0 {
                *share = (max_square / (*share + T::min_positive_value())).min(T::one()).sqrt();
            }
            for axis in 0..3 {
                let new = target[axis] + kept * offset[axis];
                let moved = new + (new - placed[axis]) * T::of(overshoot);
                stretch.positions[axis] =
                    stretch.observed * stretch.positions[axis] + hidden * moved;
                placed[axis] = new;
            }
        }
    }

    /// The mean of its places on its bones, by their stiffness.
    #[inline(always)]
    fn skinned(&self, bones: &[Bone<T>]) -> Vec<Positions<T>> {
        let total: f64 = self.bindings.iter().map(|binding| binding.variance.recip()).sum();
        let mut sums = vec![[Lanes::zero(); 3]; self.path.len()];
        for binding in &self.bindings {
            let share = T::of((binding.variance * total).recip());
            for (sum, pose) in sums.iter_mut().zip(&bones[binding.bone].poses) {
                let world = pose.world(binding.rest);
                for axis in 0..3 {
                    sum[axis] = sum[axis] + world[axis] * share;
                }
            }
        }
        sums
    }

    /// Carries what `targets` miss at the edges of each gap into it, as an AR(1) process.
    #[inline(always)]
    fn join_to_observations(&self, targets: &mut [Positions<T>], ar1_powers: &[f64]) {
        for gap in gaps(self.weights) {
            let edges =
                [gap.start.checked_sub(1), Some(gap.end).filter(|&end| end < self.weights.len())];
            let misfit = |frame: usize| {
                [0, 1, 2].map(|axis| {
                    self.at(frame)[axis] - targets[frame / LANES][axis].0[frame % LANES]
                })
            };
            let [before, after] = edges.map(|edge| edge.map_or([T::zero(); 3], misfit));
            let across = if edges.contains(&None) { 0.0 } else { ar1_powers[gap.len() + 1] };
            let scale = (1.0 - across * across).recip();
            for frame in gap.clone() {
                let (since, until) =
                    (ar1_powers[frame + 1 - gap.start], ar1_powers[gap.end - frame]);
                let shares = [since - until * across, until - since * across]
                    .map(|share| T::of(scale * share));
                for axis in 0..3 {
                    targets[frame / LANES][axis].0[frame % LANES] +=
                        shares[0] * before[axis] + shares[1] * after[axis];
                }
            }
        }
    }
}

#[inline(always)]
fn offsets<T: Scalar>(a: &Positions<T>, b: &Positions<T>) -> Positions<T> {
    [a[0] - b[0], a[1] - b[1], a[2] - b[2]]
}

#[inline(always)]
fn squared_lengths<T: Scalar>([x, y, z]: Positions<T>) -> Lanes<T> {
    x * x + y * y + z * z
}
