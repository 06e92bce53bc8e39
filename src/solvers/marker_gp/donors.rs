//! Which markers a lost one is predicted from.

use rayon::prelude::*;

use super::track::{Gaussian, Track};
use super::tuning::*;
use crate::geometry::rigid::squared_distance;
use crate::geometry::{Features, KdTree};
use crate::linalg::statistics::sort_by_number;
use crate::tracks::Tracks;
use crate::{Result, Scalar};

/// The markers that keep the steadiest distance from one marker, steadiest first.
pub(super) struct Neighbours(Vec<Neighbour>);

#[derive(Clone, Copy)]
struct Neighbour {
    marker: usize,
    /// The standard deviation of the distance.
    deviation: f64,
    /// The deviation plus a share of the distance, since a long lever magnifies errors.
    play: f64,
    distance: f64,
    furthest: f64,
    /// The share of all frames in which both were observed.
    together: f64,
}

/// Two markers, the range of their distance, and the variance by which they may leave it.
pub(super) struct Link {
    pub ends: [usize; 2],
    pub lengths: [f64; 2],
    pub variance: f64,
}

/// The neighbours that are chosen for one gap.
pub(super) struct Donors<'a> {
    pub tracks: Vec<&'a [Gaussian]>,
    /// They sum to 1.
    pub weights: Vec<f64>,
    /// At least 1, and large where the best three do not move as one body with the marker. The
    /// model's own variance is then too hopeful.
    pub looseness: f64,
    /// Their weighted mean squared distance from the marker.
    pub reach: f64,
}

/// The neighbours of each marker that has a gap, or of fewer if it is time to `stop`.
pub(super) fn neighbours<T: Scalar>(
    tracks: &[Track],
    rough: &Tracks<T>,
    stop: impl Fn() -> bool + Sync,
) -> Result<Vec<Neighbours>> {
    let features = (tracks.len() > ALL_PAIRS && !stop())
        .then(|| Features::of_columns(&rough.values, rough.shape.dims))
        .transpose()?;
    Ok(rank(tracks, features.as_ref(), &stop))
}

/// With `features`, only the markers that are nearest in them are ranked.
fn rank(
    tracks: &[Track],
    features: Option<&Features>,
    stop: &(dyn Fn() -> bool + Sync),
) -> Vec<Neighbours> {
    let all = Vec::from_iter(0..tracks.len() as u32);
    let search = features.map(|features| (features, KdTree::new(features, all.clone())));
    let of_marker = |(&marker, track): (&u32, &Track)| {
        let others: Vec<u32> = match &search {
            _ if track.observed.len() == track.positions.len() || stop() => Vec::new(),
            Some((features, tree)) => {
                let nearest =
                    tree.nearest_except(features.row(marker), 2 * NEIGHBOURS, Some(marker));
                nearest.into_iter().map(|(_, other)| other).collect()
            }
            None => all.iter().copied().filter(|&other| other != marker).collect(),
        };
        let mut ranked: Vec<_> =
            others.into_iter().map(|other| Neighbour::new(track, tracks, other as usize)).collect();
        sort_by_number(&mut ranked, |it| it.play);
        ranked.truncate(NEIGHBOURS);
        Neighbours(ranked)
    };
    all.par_iter().zip(tracks).map(of_marker).collect()
}

impl Neighbour {
    fn new(track: &Track, tracks: &[Track], marker: usize) -> Self {
        let other = &tracks[marker].positions;
        let mut frames: Vec<_> = track
            .observed
            .iter()
            .copied()
            .step_by(track.observed.len().div_ceil(SAMPLES))
            .collect();
        let samples = frames.iter().filter(|&&frame| other[frame].is_observed()).count();
        let together =
            (samples * track.observed.len()) as f64 / (frames.len() * other.len()) as f64;
        if samples >= FEWEST_SAMPLES {
            frames.retain(|&frame| other[frame].is_observed());
        }
        let distance = |&frame: &usize| {
            squared_distance(track.positions[frame].mean, other[frame].mean).sqrt()
        };
        let distances: Vec<f64> = frames.iter().map(distance).collect();
        let mean = distances.iter().sum::<f64>() / frames.len() as f64;
        let deviation = (distances.iter().map(|distance| (distance - mean).powi(2)).sum::<f64>()
            / frames.len() as f64)
            .sqrt();
        Self {
            marker,
            deviation,
            distance: mean,
            furthest: distances.iter().copied().fold(mean, f64::max),
            together,
            play: deviation + LEVER * mean + Gaussian::EXACT.sqrt(),
        }
    }
}

impl Neighbours {
    /// The variance of a spline below which donors have nothing to add.
    pub fn resolution(&self) -> f64 {
        self.0
            .iter()
            .map(|neighbour| (RESOLUTION * neighbour.deviation).powi(2))
            .fold(f64::INFINITY, f64::min)
    }

    /// Those from `marker`, whose neighbours these are: to each of the steadiest, one of the usual length
    /// and a tether of the greatest.
    pub fn links(&self, marker: usize) -> Vec<Link> {
        let link = |neighbour: &Neighbour, lengths, slack: f64| {
            let unseen = UNSEEN_STRAIN * (1.0 - neighbour.together).powi(4) * neighbour.distance;
            let variance =
                (slack * neighbour.deviation).powi(2) + unseen * unseen + Gaussian::EXACT;
            Link { ends: [marker, neighbour.marker], lengths, variance }
        };
        let bones = self.0.iter().take(LINKS).map(|it| link(it, [it.distance; 2], SLACK[0]));
        bones
            .chain(self.0.iter().take(LINKS).map(|it| link(it, [0.0, it.furthest], SLACK[1])))
            .collect()
    }

    /// Whether one of the four steadiest neighbours is missing in any of `frames`.
    pub fn share_a_gap(&self, tracks: &[Track], frames: &[usize]) -> bool {
        let lost = |neighbour: &Neighbour| {
            frames.iter().any(|&frame| !tracks[neighbour.marker].positions[frame].is_observed())
        };
        self.0.iter().take(4).any(lost)
    }

    /// The markers that may be donors: all up to the last of as many as are needed that `are_observed`.
    pub fn likely_donors(
        &self,
        are_observed: impl Fn(usize) -> bool,
    ) -> impl Iterator<Item = usize> {
        self.0.iter().scan(0, move |observed, neighbour| {
            let is_needed = *observed < DONORS;
            *observed += usize::from(are_observed(neighbour.marker));
            is_needed.then_some(neighbour.marker)
        })
    }

    /// The best donors for `frames`, where the uncertainty of a filled one counts as play.
    pub fn donors<'a>(&self, tracks: &'a [Track], frames: &[usize]) -> Donors<'a> {
        let rate = |neighbour: &Neighbour| {
            let track = &tracks[neighbour.marker].positions[..];
            let variance = frames.iter().map(|&frame| track[frame].variance).sum::<f64>()
                / frames.len() as f64;
            (neighbour.play + variance.sqrt(), track, *neighbour)
        };
        let mut ranked: Vec<_> = self.0.iter().map(rate).collect();
        sort_by_number(&mut ranked, |it| it.0);
        ranked.truncate(DONORS);
        // A duplicate of the marker has no play, but must leave the others a say in the rotation.
        let least = 0.05 * ranked[ranked.len() / 2].0;
        let stiffness = |&(play, ..): &(f64, _, _)| (play + least).powf(-FALL_OFF);
        let total: f64 = ranked.iter().map(stiffness).sum();
        let strain = (0..3)
            .map(|rank| {
                ranked.get(rank).map_or(UNRELATED, |donor| {
                    (donor.2.deviation / (donor.2.distance + 1e-9)).min(UNRELATED)
                })
            })
            .sum::<f64>()
            / 3.0;
        Donors {
            looseness: 1.0 + (strain / ATTACHED).powi(3),
            reach: ranked
                .iter()
                .map(|donor| stiffness(donor) / total * donor.2.distance.powi(2))
                .sum(),
            weights: ranked.iter().map(|donor| stiffness(donor) / total).collect(),
            tracks: ranked.into_iter().map(|(_, track, _)| track).collect(),
        }
    }
}

impl Donors<'_> {
    /// Their weighted mean squared displacement between two frames.
    pub fn displacement(&self, from: usize, to: usize) -> f64 {
        let donors = self.tracks.iter().zip(&self.weights);
        donors
            .map(|(track, weight)| weight * squared_distance(track[from].mean, track[to].mean))
            .sum()
    }

    /// The weighted variance of the donors' own positions.
    pub fn variance(&self, frame: usize) -> f64 {
        self.tracks
            .iter()
            .zip(&self.weights)
            .map(|(track, weight)| weight * track[frame].variance)
            .sum()
    }
}
