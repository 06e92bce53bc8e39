//! The regression problem of one task: which frames to learn from, and their features.

use faer::Mat;

use super::donors::Donors;
use super::rigid::{Rigid, Vector, minus};
use super::track::Track;
use crate::linalg::simd::vectorised;

/// The sightings before and after a gap that are learnt from, counted from its edges.
const EDGE_STEPS: [usize; 12] = [0, 1, 2, 3, 5, 7, 10, 14, 19, 26, 35, 48];
/// Frames of the gap that stand for its poses when similar ones are sought.
const PROBES: usize = 8;

/// Frames in three runs: similar poses far from the gap, frames near it, and the gap's own.
pub(super) struct Examples {
    /// The number of frames in the first run.
    pub far: usize,
    pub times: Vec<f64>,
    /// A column for each frame. They are centred, with a mean squared length of 1.
    pub features: Mat<f64>,
    /// The marker in the donors' frame, for the first two runs.
    pub targets: Vec<Vector>,
    /// The variance that filled donors add to each target.
    pub doubts: Vec<f64>,
    /// The donors' frames, for the last run.
    pub frames: Vec<Rigid>,
}

impl Examples {
    pub fn new(track: &Track, donors: &Donors<'_>, gap: &[usize], dims: usize) -> Self {
        let wanted = (80.0 + 1.6 * gap.len() as f64).min(600.0) as usize;
        let (mut frames, near) = candidates(&track.sightings, gap, (3.0 * wanted as f64) as usize);
        let pool = frames.len();
        frames.extend(near.iter().chain(gap));
        let known = pool + near.len();
        let (rigids, features) = describe(donors, &frames, gap[0], dims);

        let probes = Vec::from_iter((known..frames.len()).step_by(gap.len().div_ceil(PROBES)));
        let doubts = Vec::from_iter(frames[..known].iter().map(|&frame| donors.variance(frame)));
        let typical_doubt = doubts.iter().sum::<f64>() / known as f64 + f64::MIN_POSITIVE;
        let likeness = features.get(.., ..pool).transpose();
        let probe_features = Mat::from_fn(features.nrows(), probes.len(), |row, probe| {
            features[(row, probes[probe])]
        });
        let products = super::process::product(likeness, probe_features.as_ref());
        let lengths =
            Vec::from_iter(probe_features.col_iter().map(|probe| probe.squared_norm_l2()));
        let remoteness = |example: usize| {
            let gaps = lengths
                .iter()
                .enumerate()
                .map(|(probe, length)| length - 2.0 * products[(example, probe)]);
            let distance =
                gaps.fold(f64::INFINITY, f64::min) + features.col(example).squared_norm_l2();
            distance * (1.0 + 1.0 * doubts[example] / typical_doubt)
        };
        let mut ranked = Vec::from_iter((0..pool).map(|example| (remoteness(example), example)));
        ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
        let far = wanted.min(pool);
        let picks = Vec::from_iter(
            ranked[..far].iter().map(|&(_, example)| example).chain(pool..frames.len()),
        );
        let learnt = &picks[..far + near.len()];
        Self {
            far,
            times: picks.iter().map(|&pick| frames[pick] as f64).collect(),
            features: Mat::from_fn(features.nrows(), picks.len(), |row, column| {
                features[(row, picks[column])]
            }),
            targets: learnt
                .iter()
                .map(|&pick| rigids[pick].local(track.estimates[frames[pick]].position))
                .collect(),
            doubts: learnt.iter().map(|&pick| doubts[pick]).collect(),
            frames: rigids[known..].to_vec(),
        }
    }
}

/// Up to `pool` sightings spread over the rest of the track, and those in and around the gap.
fn candidates(sightings: &[usize], gap: &[usize], pool: usize) -> (Vec<usize>, Vec<usize>) {
    let [start, end] =
        [gap[0], gap[gap.len() - 1]].map(|edge| sightings.partition_point(|&frame| frame < edge));
    let before = EDGE_STEPS.iter().rev().filter_map(|step| start.checked_sub(step + 1));
    let after = EDGE_STEPS.iter().map(|step| end + step).filter(|&index| index < sightings.len());
    let near = before.chain(start..end).chain(after).map(|index| sightings[index]).collect();
    let reach = EDGE_STEPS[EDGE_STEPS.len() - 1] + 1;
    let (earlier, later) = (
        &sightings[..start.saturating_sub(reach)],
        &sightings[(end + reach).min(sightings.len())..],
    );
    let step = (earlier.len() + later.len()).div_ceil(pool).max(2);
    (earlier.iter().step_by(step).chain(later.iter().step_by(step)).copied().collect(), near)
}

/// For each of `frames`: the donors' rigid frame, which is the world's at `reference`, and a column
/// of their positions and velocities in it, followed by its orientation.
fn describe(
    donors: &Donors<'_>,
    frames: &[usize],
    reference: usize,
    dims: usize,
) -> (Vec<Rigid>, Mat<f64>) {
    let Donors { tracks, weights } = donors;
    let (count, last) = (tracks.len(), tracks[0].len() - 1);
    let mut pose = Vec::from_iter(tracks.iter().map(|track| track[reference].position));
    let centre = Rigid::fit(&pose, &pose, weights, 1).origin;
    let rest = Vec::from_iter(pose.iter().map(|&position| minus(position, centre)));
    let emphasis = Vec::from_iter(weights.iter().map(|weight| weight.powf(0.25)));
    let mut features = Mat::zeros(6 * count + 9, frames.len());
    let mut rigids = Vec::with_capacity(frames.len());
    let lag = 3.0 as usize;
    vectorised(
        #[inline(always)]
        || {
            for (column, &frame) in frames.iter().enumerate() {
                pose.iter_mut()
                    .zip(tracks)
                    .for_each(|(position, track)| *position = track[frame].position);
                let rigid = Rigid::fit(&pose, &rest, weights, dims);
                let out = features.col_as_slice_mut(column).as_chunks_mut::<3>().0;
                let (from, to) = (frame.saturating_sub(lag), (frame + lag).min(last));
                let pace = 1.0 / (to - from) as f64;
                for (donor, track) in tracks.iter().enumerate() {
                    let velocity = rigid.turn(minus(track[to].position, track[from].position));
                    out[donor] = rigid.local(pose[donor]).map(|part| part * emphasis[donor]);
                    out[count + donor] = velocity.map(|part| part * pace * emphasis[donor]);
                }
                out[2 * count..].copy_from_slice(&rigid.axes);
                rigids.push(rigid);
            }
        },
    );
    standardise(&mut features, [(3 * count, 1.0), (3 * count, 0.1), (9, 0.05)]);
    (rigids, features)
}

/// Centres the columns, and gives each group of rows the mean squared length that is listed with
/// its size. A group that varies by no more than rounding error is dropped.
fn standardise(features: &mut Mat<f64>, groups: [(usize, f64); 3]) {
    let (rows, columns) = features.shape();
    let (mut means, mut variances) = (vec![0.0; rows], vec![0.0; rows]);
    let share = 1.0 / columns as f64;
    for column in 0..columns {
        means
            .iter_mut()
            .zip(features.col_as_slice(column))
            .for_each(|(mean, value)| *mean += share * value);
    }
    for column in 0..columns {
        for ((value, mean), variance) in
            features.col_as_slice_mut(column).iter_mut().zip(&means).zip(&mut variances)
        {
            *value -= mean;
            *variance += share * *value * *value;
        }
    }
    let mut scales = Vec::with_capacity(rows);
    for (size, energy) in groups {
        let variance: f64 = variances[scales.len()..][..size].iter().sum();
        scales.extend(std::iter::repeat_n(
            if variance > 1e-24 { (energy / variance).sqrt() } else { 0.0 },
            size,
        ));
    }
    for column in 0..columns {
        features
            .col_as_slice_mut(column)
            .iter_mut()
            .zip(&scales)
            .for_each(|(value, scale)| *value *= scale);
    }
}
