//! The regression problem of one task: which frames to learn from, and their features.

use faer::{ColRef, Mat, MatRef};

use super::donors::Donors;
use super::track::Track;
use super::tuning::*;
use crate::geometry::rigid::{Rigid, Vector, minus};
use crate::linalg::dense::multiply;
use crate::linalg::simd::{LANES, vectorised};
use crate::linalg::statistics::sort_by_number;

/// Frames in three runs: similar poses far from the gap, frames near it, and the gap's own.
pub(super) struct Examples {
    /// The number of frames in the first run.
    pub far: usize,
    pub times: Vec<f64>,
    /// A column for each frame. They are centred, and their length is about 1.
    pub features: Mat<f64>,
    /// The marker in the donors' frame, for the first two runs.
    pub targets: Vec<Vector>,
    /// The variance that filled donors add to each target.
    pub donor_variances: Vec<f64>,
    /// The donors' frames, for the last run.
    pub frames: Vec<Rigid>,
    /// For that run, how far the donors are from their shape around the gap, as a mean square.
    pub strains: Vec<f64>,
}

impl Examples {
    pub fn new(track: &Track, donors: &Donors<'_>, gap: &[usize], dims: usize) -> Self {
        let longest = gap.chunk_by(|a, b| a + 1 == *b).map(<[_]>::len).max().unwrap_or(0);
        let wanted = (FEWEST_POSES + longest).min(MOST_POSES);
        let (mut frames, near) = candidates(&track.observed, gap, wanted + SPARE_POSES);
        let pool = frames.len();
        frames.extend(near.iter().chain(gap));
        let known = pool + near.len();
        let (rigids, mut features) = describe(donors, &frames, gap[0], dims);
        let count = 3 * donors.tracks.len();
        let strains = strains(features.get(..count, pool..known), features.get(..count, known..));
        standardise(&mut features, [(count, 1.0), (count, VELOCITY), (9, ORIENTATION)]);

        let donor_variances =
            Vec::from_iter(frames[..known].iter().map(|&frame| donors.variance(frame)));
        let ranked =
            by_likeness(features.get(.., ..pool), &donor_variances, features.get(.., known..));
        // Whole vectors of examples spare the kernel its slow remainder loops.
        let far = ((wanted + near.len()) / LANES * LANES - near.len()).min(pool);
        let picks = Vec::from_iter(ranked[..far].iter().copied().chain(pool..frames.len()));
        let learned = &picks[..far + near.len()];
        Self {
            far,
            times: picks.iter().map(|&pick| frames[pick] as f64).collect(),
            features: Mat::from_fn(features.nrows(), picks.len(), |row, column| {
                features[(row, picks[column])]
            }),
            targets: learned
                .iter()
                .map(|&pick| rigids[pick].local(track.positions[frames[pick]].mean))
                .collect(),
            donor_variances: learned.iter().map(|&pick| donor_variances[pick]).collect(),
            frames: rigids[known..].to_vec(),
            strains,
        }
    }
}

/// The squared distance of each of `shapes` from the mean of the `usual` ones.
fn strains(usual: MatRef<'_, f64>, shapes: MatRef<'_, f64>) -> Vec<f64> {
    let mean = Vec::from_iter(usual.row_iter().map(|row| row.sum() / row.ncols() as f64));
    let strain =
        |shape: ColRef<'_, f64>| shape.iter().zip(&mean).map(|(a, b)| (a - b).powi(2)).sum();
    shapes.col_iter().map(strain).collect()
}

/// The columns of `pool`, with those most like a pose of the `gap` first. A pose whose donors are
/// in doubt counts as less alike.
fn by_likeness(pool: MatRef<'_, f64>, donor_variances: &[f64], gap: MatRef<'_, f64>) -> Vec<usize> {
    let step = gap.ncols().div_ceil(KEY_POSES);
    let probes = Mat::from_fn(gap.nrows(), gap.ncols().div_ceil(step), |row, probe| {
        gap[(row, probe * step)]
    });
    let lengths = Vec::from_iter(probes.col_iter().map(|probe| probe.squared_norm_l2()));
    let mut products = Mat::zeros(pool.ncols(), probes.ncols());
    multiply(products.as_mut(), pool.transpose(), probes.as_ref());
    let mean_variance =
        donor_variances.iter().sum::<f64>() / donor_variances.len() as f64 + f64::MIN_POSITIVE;
    let remoteness = |example: usize| {
        let offsets = lengths
            .iter()
            .enumerate()
            .map(|(probe, length)| length - 2.0 * products[(example, probe)]);
        let distance = offsets.fold(f64::INFINITY, f64::min) + pool.col(example).squared_norm_l2();
        distance * (1.0 + 4.0 * donor_variances[example] / mean_variance)
    };
    let mut ranked =
        Vec::from_iter((0..pool.ncols()).map(|example| (remoteness(example), example)));
    sort_by_number(&mut ranked, |it| it.0);
    ranked.into_iter().map(|(_, example)| example).collect()
}

/// Up to `pool` observations spread over the rest of the track, and those in and around the gap.
fn candidates(observed: &[usize], gap: &[usize], pool: usize) -> (Vec<usize>, Vec<usize>) {
    let [start, end] =
        [gap[0], gap[gap.len() - 1]].map(|edge| observed.partition_point(|&frame| frame < edge));
    let before = EDGE_STEPS.iter().rev().filter_map(|step| start.checked_sub(step + 1));
    let after = EDGE_STEPS.iter().map(|step| end + step).filter(|&index| index < observed.len());
    let near = before.chain(start..end).chain(after).map(|index| observed[index]).collect();
    let reach = EDGE_STEPS[EDGE_STEPS.len() - 1] + 1;
    let (earlier, later) =
        (&observed[..start.saturating_sub(reach)], &observed[(end + reach).min(observed.len())..]);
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
    let Donors { tracks, weights, .. } = donors;
    let (count, last) = (tracks.len(), tracks[0].len() - 1);
    let mut pose = Vec::from_iter(tracks.iter().map(|track| track[reference].mean));
    let centre = Rigid::fit(&pose, &pose, weights, 1).origin;
    let rest = Vec::from_iter(pose.iter().map(|&position| minus(position, centre)));
    let emphasis = Vec::from_iter(weights.iter().map(|weight| weight.powf(EMPHASIS)));
    let mut features = Mat::zeros(6 * count + 9, frames.len());
    let mut rigids = Vec::with_capacity(frames.len());
    vectorised(
        #[inline(always)]
        || {
            for (column, &frame) in frames.iter().enumerate() {
                pose.iter_mut()
                    .zip(tracks)
                    .for_each(|(position, track)| *position = track[frame].mean);
                let rigid = Rigid::fit(&pose, &rest, weights, dims);
                let out = features.col_as_slice_mut(column).as_chunks_mut::<3>().0;
                let (from, to) = (frame.saturating_sub(LAG), (frame + LAG).min(last));
                let pace = 1.0 / (to - from) as f64;
                for (donor, track) in tracks.iter().enumerate() {
                    let velocity = rigid.turn(minus(track[to].mean, track[from].mean));
                    out[donor] = rigid.local(pose[donor]).map(|part| part * emphasis[donor]);
                    out[count + donor] = velocity.map(|part| part * pace * emphasis[donor]);
                }
                out[2 * count..].copy_from_slice(&rigid.axes);
                rigids.push(rigid);
            }
        },
    );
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
