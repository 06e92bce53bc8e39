//! Which markers a lost one is predicted from.

use rayon::prelude::*;

use super::rigid::squared_distance;
use super::track::{Estimate, Track};
use crate::Result;
use crate::graph::Features;
use crate::graph::kd_tree::KdTree;
use crate::solvers::tracks::Tracks;

/// Up to this many markers, every pair is examined. Above it, only those with similar tracks.
const ALL_PAIRS: usize = 128;
const NEIGHBOURS: usize = 32;
const DONORS: usize = 10;
/// The share of a neighbour's distance, and of its standard error where filled, that is slack.
const LEVER: f64 = 0.07;
const DOUBT: f64 = 0.86;
/// A donor's weight falls with this power of its slack.
const FALL_OFF: f64 = 4.7;
/// The share of the least wobble below which a spline's error is left alone.
const RESOLUTION: f64 = 0.15;
/// Frames at which a distance is sampled, and the fewest joint sightings that are trusted.
const SAMPLES: usize = 256;
const FEWEST_SAMPLES: usize = 6;
/// The strain between markers on one limb, at most, and between those that move independently.
const ATTACHED: f64 = 0.06;
const UNRELATED: f64 = 0.4;

/// The markers that keep the steadiest distance from one marker, steadiest first.
pub(super) struct Neighbours(Vec<Neighbour>);

#[derive(Clone, Copy)]
struct Neighbour {
    marker: usize,
    /// The standard deviation of the distance.
    wobble: f64,
    /// The wobble plus a share of the distance, since a long lever magnifies errors.
    slack: f64,
    /// The wobble as a share of the distance.
    strain: f64,
}

/// The neighbours that are chosen for one gap.
pub(super) struct Donors<'a> {
    pub tracks: Vec<&'a [Estimate]>,
    /// They sum to 1.
    pub weights: Vec<f64>,
    /// At least 1, and large where the best three do not move as one body with the marker. The
    /// model's own variance is then too hopeful.
    pub looseness: f64,
}

/// The neighbours of each marker that has a gap.
pub(super) fn neighbours(tracks: &[Track], splines: &Tracks<f64>) -> Result<Vec<Neighbours>> {
    let all = Vec::from_iter(0..tracks.len() as u32);
    let features = (all.len() > ALL_PAIRS)
        .then(|| Features::of_columns(&splines.values, splines.shape.dims))
        .transpose()?;
    let search = features.as_ref().map(|features| (features, KdTree::new(features, all.clone())));
    let of_marker = |(&marker, track): (&u32, &Track)| {
        let others: Vec<u32> = match &search {
            _ if track.sightings.len() == track.estimates.len() => Vec::new(),
            Some((features, tree)) => {
                let nearest =
                    tree.nearest(features.row(marker), 2 * NEIGHBOURS, |other| other != marker);
                nearest.into_iter().map(|(_, other)| other).collect()
            }
            None => all.iter().copied().filter(|&other| other != marker).collect(),
        };
        let mut ranked: Vec<_> =
            others.into_iter().map(|other| Neighbour::new(track, tracks, other as usize)).collect();
        ranked.sort_by(|a, b| a.slack.total_cmp(&b.slack));
        ranked.truncate(NEIGHBOURS);
        Neighbours(ranked)
    };
    Ok(all.par_iter().zip(tracks).map(of_marker).collect())
}

impl Neighbour {
    fn new(track: &Track, tracks: &[Track], marker: usize) -> Self {
        let other = &tracks[marker].estimates;
        let mut frames: Vec<_> = track
            .sightings
            .iter()
            .copied()
            .step_by(track.sightings.len().div_ceil(SAMPLES))
            .collect();
        if frames.iter().filter(|&&frame| other[frame].is_seen()).count() >= FEWEST_SAMPLES {
            frames.retain(|&frame| other[frame].is_seen());
        }
        let distance = |&frame: &usize| {
            squared_distance(track.estimates[frame].position, other[frame].position).sqrt()
        };
        let distances: Vec<f64> = frames.iter().map(distance).collect();
        let mean = distances.iter().sum::<f64>() / frames.len() as f64;
        let wobble = (distances.iter().map(|distance| (distance - mean).powi(2)).sum::<f64>()
            / frames.len() as f64)
            .sqrt();
        let strain = wobble / (mean + 1e-9);
        Self { marker, wobble, strain, slack: wobble + LEVER * mean + Estimate::EXACT.sqrt() }
    }
}

impl Neighbours {
    /// The variance of a spline below which donors have nothing to add.
    pub fn resolution(&self) -> f64 {
        self.0
            .iter()
            .map(|neighbour| (RESOLUTION * neighbour.wobble).powi(2))
            .fold(f64::INFINITY, f64::min)
    }

    /// Whether one of the four steadiest neighbours is missing in any of `frames`.
    pub fn share_a_gap(&self, tracks: &[Track], frames: &[usize]) -> bool {
        let lost = |neighbour: &Neighbour| {
            frames.iter().any(|&frame| !tracks[neighbour.marker].estimates[frame].is_seen())
        };
        self.0.iter().take(4).any(lost)
    }

    /// The best donors for `frames`, where the uncertainty of a filled one counts as slack.
    pub fn donors<'a>(&self, tracks: &'a [Track], frames: &[usize]) -> Donors<'a> {
        let rate = |neighbour: &Neighbour| {
            let track = &tracks[neighbour.marker].estimates[..];
            let variance = frames.iter().map(|&frame| track[frame].variance).sum::<f64>()
                / frames.len() as f64;
            (neighbour.slack + DOUBT * variance.sqrt(), track, neighbour.strain)
        };
        let mut ranked: Vec<_> = self.0.iter().map(rate).collect();
        ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
        ranked.truncate(DONORS);
        // A duplicate of the marker has no slack, but must leave the others a say in the rotation.
        let least = 0.05 * ranked[ranked.len() / 2].0;
        let stiffness = |&(slack, ..): &(f64, _, _)| (slack + least).powf(-FALL_OFF);
        let total: f64 = ranked.iter().map(stiffness).sum();
        let strain = (0..3)
            .map(|rank| ranked.get(rank).map_or(UNRELATED, |donor| donor.2.min(UNRELATED)))
            .sum::<f64>()
            / 3.0;
        Donors {
            looseness: 1.0 + (strain / ATTACHED).powi(3),
            weights: ranked.iter().map(|donor| stiffness(donor) / total).collect(),
            tracks: ranked.into_iter().map(|(_, track, _)| track).collect(),
        }
    }
}

impl Donors<'_> {
    /// The weighted variance of the donors' own positions.
    pub fn variance(&self, frame: usize) -> f64 {
        self.tracks
            .iter()
            .zip(&self.weights)
            .map(|(track, weight)| weight * track[frame].variance)
            .sum()
    }
}
