//! Carries hidden points through time, leg by leg, on their stiffest observed neighbours.

use rayon::prelude::*;

use super::carrier::Carrier;
use super::losses::Losses;
use super::tuning::*;
use crate::data::Weight;
use crate::geometry::rigid::{Vector, vector};
use crate::geometry::{Features, KdTree};
use crate::linalg::lanes::Lanes;
use crate::linalg::panel::Panel;
use crate::linalg::simd::{LANES, vectorised};
use crate::shape::with_dims;
use crate::solvers::monitor::Monitor;
use crate::tracks::Tracks;
use crate::tracks::gaps::gaps;
use crate::tracks::splines::fill_spline;
use crate::{Result, Scalar};

/// The times at which two points' distance is compared, in frames from the start of a leg.
const KEYS: [isize; LANES] =
    [-512, -128, -64, -44, -30, -20, -13, -8, -3, 0, 4, 9, 16, 30, 60, 128];

/// One point at those times, axis by axis. NaN where it is not known.
type Keys = [Lanes<f32>; 3];

pub(super) struct Ride<T> {
    pub values: Panel<T>,
    /// By column and frame, about the error: 0 where no ride was needed, infinite where none came.
    pub deviations: Vec<f32>,
}

impl<T: Scalar> Ride<T> {
    /// Rides into the gaps of `tracks` from both ends, each column up to the deviation in `limits`.
    pub fn new(
        tracks: &Tracks<T>,
        losses: &Losses,
        limits: &[f32],
        is_quick: bool,
        monitor: &Monitor<'_, T>,
    ) -> Result<Self> {
        // Dropouts are bridged first, so that the points which have them can serve as donors.
        let mut tracks = tracks.clone();
        let close = |(track, weights): (&mut [T], &mut [Weight])| {
            let (brief, others): (Vec<_>, Vec<_>) =
                gaps(weights).partition(|gap| losses.is_brief(gap));
            if !brief.is_empty() {
                fill_spline(track, weights);
            }
            brief.into_iter().for_each(|gap| weights[gap].fill(Weight::GUESS));
            1 + others.iter().filter(|gap| gap.start > 0 && gap.end < weights.len()).count()
        };
        let runs: usize = tracks.par_columns_mut().map(close).sum();
        let run = Weight::count(&tracks.weights) as f64 / runs as f64;
        let leg =
            ((run / LEGS_PER_RUN[usize::from(!is_quick)]).round() as usize).clamp(1, LONGEST_LEG);

        let (forward, backward) =
            (&losses.frames, Vec::from_iter(losses.frames.iter().rev().copied()));
        let pass =
            |frames, other| Pass { tracks: &tracks, frames, limits, other }.run(leg, monitor);
        // Each pass tells the next where the donors were before they were first observed.
        let first = (!is_quick).then(|| pass(&backward, None)).transpose()?;
        let mut ride = pass(forward, first.as_ref())?;
        let other = pass(&backward, Some(&ride))?;
        ride.merge(&other, tracks.shape.dims);
        Ok(ride)
    }

    /// Mixes in `other`, by the inverse variances.
    fn merge(&mut self, other: &Self, dims: usize) {
        let frames = self.values.rows() / dims;
        let columns = self.values.par_columns_mut().zip(self.deviations.par_chunks_mut(frames));
        columns.zip(other.deviations.par_chunks(frames)).enumerate().for_each(
            |(column, ((track, own), theirs))| {
                let positions =
                    track.chunks_mut(dims).zip(other.values.column(column).chunks(dims));
                for ((position, offered), (own, &theirs)) in
                    positions.zip(own.iter_mut().zip(theirs))
                {
                    let odds = (theirs / *own).powi(2);
                    if odds.is_finite() {
                        let share = T::of(f64::from(1.0 + odds).recip());
                        position
                            .iter_mut()
                            .zip(offered)
                            .for_each(|(value, &offered)| *value += share * (offered - *value));
                        *own = theirs / (1.0 + odds).sqrt();
                    }
                }
            },
        );
    }
}

/// A ride in one direction of time.
struct Pass<'a, T> {
    tracks: &'a Tracks<T>,
    /// In the order of the ride.
    frames: &'a [usize],
    limits: &'a [f32],
    /// An earlier ride the other way.
    other: Option<&'a Ride<T>>,
}

/// The points that are observed throughout a leg.
struct Donors {
    /// The first frame of the leg, in which the tree stands.
    frame: usize,
    tree: KdTree,
    unit: f64,
    /// For all columns.
    keys: Vec<Keys>,
}

impl<T: Scalar> Pass<'_, T> {
    fn run(&self, leg: usize, monitor: &Monitor<'_, T>) -> Result<Ride<T>> {
        let (tracks, shape) = (self.tracks, self.tracks.shape);
        let deviations = first_deviations(&tracks.weights);
        let mut ride = Ride { values: tracks.values.clone(), deviations };
        // For each column, the squared distance that last held its candidates.
        let mut reaches = vec![0.0; shape.points];
        for first in
            (0..self.frames.len() - 1).step_by(leg).take_while(|_| !monitor.is_interrupted())
        {
            let leg = &self.frames[first..self.frames.len().min(first + leg + 1)];
            if !has_riders(leg, &ride.deviations, self.limits) {
                continue;
            }
            let Some(donors) = self.donors(first, leg, &ride)? else { continue };
            let columns =
                ride.values.par_columns_mut().zip(ride.deviations.par_chunks_mut(shape.frames));
            columns.zip(&mut reaches).enumerate().with_min_len(32).for_each(
                |(column, ((track, deviations), reach))| {
                    while let Some(frames) = next_stretch(leg, deviations, self.limits[column]) {
                        vectorised(
                            #[inline(always)]
                            || self.carry(column, frames, &donors, reach, track, deviations),
                        );
                    }
                },
            );
        }
        Ok(ride)
    }

    /// Those of the `leg` that starts after `first` steps.
    fn donors(&self, first: usize, leg: &[usize], ride: &Ride<T>) -> Result<Option<Donors>> {
        let (tracks, shape) = (self.tracks, self.tracks.shape);
        let lasts = |column: usize| leg.iter().all(|&frame| tracks.is_observed(column, frame));
        let lasting =
            Vec::from_iter((0..shape.points as u32).filter(|&column| lasts(column as usize)));
        if lasting.is_empty() {
            return Ok(None);
        }
        let frames = KEYS
            .map(|key| self.frames[first.saturating_add_signed(key).min(self.frames.len() - 1)]);
        let keys = |column: usize| {
            let mut keys = [Lanes::splat(f32::NAN); 3];
            // A rider is judged by this pass alone, so that it does not repeat a mistake.
            let other = self.other.filter(|_| lasts(column)).unwrap_or(ride);
            for (key, &frame) in frames.iter().enumerate() {
                let [own, earlier] =
                    [ride, other].map(|ride| ride.deviations[column * shape.frames + frame]);
                if own.min(earlier).is_finite() {
                    let track = if own <= earlier { ride } else { other }.values.column(column);
                    let position = vector(&track[frame * shape.dims..][..shape.dims]);
                    (0..3).for_each(|axis| keys[axis].0[key] = position[axis] as f32);
                }
            }
            keys
        };
        let search = || {
            let cloud = (0..shape.points).flat_map(|column| vector(tracks.at(column, leg[0])));
            Features::new(cloud.collect(), 3)
                .map(|cloud| (KdTree::new(&cloud, lasting), cloud.unit()))
        };
        let (search, keys) = rayon::join(search, || {
            (0..shape.points).into_par_iter().with_min_len(256).map(keys).collect()
        });
        search.map(|(tree, unit)| Some(Donors { frame: leg[0], tree, unit, keys }))
    }

    #[inline(always)]
    fn cloud(&self, donors: &[(f64, u32)], frame: usize) -> [Vector; DONORS] {
        let mut cloud = [[0.0; 3]; DONORS];
        with_dims!(self.tracks.shape.dims, D => for (position, &(_, donor)) in cloud.iter_mut().zip(donors) {
            *position = vector(&self.tracks.values.column(donor as usize).as_chunks::<D>().0[frame]);
        });
        cloud
    }

    /// Carries `column` from the first of `frames` through the others.
    #[inline(always)]
    fn carry(
        &self,
        column: usize,
        frames: &[usize],
        donors: &Donors,
        reach: &mut f64,
        track: &mut [T],
        deviations: &mut [f32],
    ) {
        let (dims, start, steps) = (self.tracks.shape.dims, frames[0], frames.len() - 1);
        let own = |frame: usize| vector(&track[frame * dims..][..dims]);
        let query = own(if deviations[donors.frame].is_finite() { donors.frame } else { start });
        let (chosen, stiffnesses) = donors.stiffest(column, query, reach);
        let (ends, count) =
            ([self.cloud(&chosen, start), self.cloud(&chosen, frames[steps])], chosen.len());
        let carrier =
            Carrier::new(own(start), [&ends[0][..count], &ends[1][..count]], stiffnesses, dims);
        for (step, &frame) in frames.iter().enumerate().skip(1) {
            let position = carrier.carry(&self.cloud(&chosen, frame)[..count]);
            track[frame * dims..][..dims]
                .iter_mut()
                .zip(position)
                .for_each(|(value, found)| *value = T::of(found));
            let gained =
                (carrier.deviation * step as f64 / steps as f64).clamp(T::epsilon().as_f64(), 1.0);
            deviations[frame] = deviations[start] + gained as f32;
        }
    }
}

/// 0 for an observation, and infinite for the rest.
fn first_deviations(weights: &[Weight]) -> Vec<f32> {
    weights
        .par_iter()
        .map(|weight| if weight.is_observed() { 0.0 } else { f32::INFINITY })
        .collect()
}

/// Whether any column has a stretch to ride in `leg`.
fn has_riders(leg: &[usize], deviations: &[f32], limits: &[f32]) -> bool {
    let columns =
        deviations.par_chunks(deviations.len() / limits.len()).zip(limits).with_min_len(1024);
    columns.any(|(deviations, &limit)| next_stretch(leg, deviations, limit).is_some())
}

/// A frame of `leg` in which a column's deviation is below `limit`, and the unknown ones that follow it.
fn next_stretch<'a>(leg: &'a [usize], deviations: &[f32], limit: f32) -> Option<&'a [usize]> {
    let is_unknown = |frame: &&usize| deviations[**frame].is_infinite();
    let sets_off = |pair: &[usize]| deviations[pair[0]] < limit && is_unknown(&&pair[1]);
    let rest = &leg[leg.windows(2).position(sets_off)?..];
    Some(&rest[..1 + rest[1..].iter().take_while(is_unknown).count()])
}

impl Donors {
    /// Those with the least play against `column`, which is at `position`, and their stiffnesses.
    #[inline(always)]
    fn stiffest(
        &self,
        column: usize,
        position: Vector,
        reach: &mut f64,
    ) -> (Vec<(f64, u32)>, [f64; LANES]) {
        let mut scaled = *reach / (self.unit * self.unit);
        let mut near =
            self.tree.around(&position.map(|value| value / self.unit), CANDIDATES, &mut scaled);
        *reach = scaled * self.unit * self.unit;
        for (square, donor) in &mut near {
            *square = play(
                &self.keys[column],
                &self.keys[*donor as usize],
                *square * self.unit * self.unit,
            );
        }
        let count = DONORS.min(near.len());
        near.select_nth_unstable_by_key(count - 1, |(play, _)| play.to_bits());
        near.truncate(count);
        // A donor at the rider's own place must leave the others a say in the rotation.
        let (mut stiffnesses, least) = ([0.0; LANES], 0.05 * near[count - 1].0 + 1e-30);
        for (stiffness, (play, _)) in stiffnesses.iter_mut().zip(&near) {
            *stiffness = (play + least).powi(-2);
        }
        (near, stiffnesses)
    }
}

/// The greatest distance of two points, plus a multiple of its range. Limbs that touch `now`, which
/// is a squared distance, were apart at other times.
#[inline(always)]
fn play(a: &Keys, b: &Keys, now: f64) -> f64 {
    let (x, y, z) = (a[0] - b[0], a[1] - b[1], a[2] - b[2]);
    let (least, most) = (x * x + y * y + z * z).range_with(now as f32);
    f64::from(most.sqrt()) * (1.0 + RANGE) - f64::from(least.sqrt()) * RANGE
}
