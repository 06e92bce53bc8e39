//! Cuts: steps at which one take or scene ends and another begins.

use rayon::prelude::*;

use crate::Scalar;
use crate::data::Input;
use crate::linalg::statistics::{median, quantile, squared_distance};
use crate::pipeline::tuning::{
    COMPARED_POINTS, CUT_JUMP, CUT_REACH, OVERTAKEN, SCENE_OBSERVATIONS,
};

pub(super) struct Cut {
    /// The first frame after it.
    pub frame: usize,
    /// Whether the points keep their neighbours.
    pub keeps_subject: bool,
}

pub(super) fn find<T: Scalar>(input: Input<'_, T>) -> Vec<Cut> {
    let frames = input.sequence.shape().frames;
    let shown = Vec::from_iter(
        (0..frames)
            .filter(|&frame| input.mask.frame(frame).iter().any(|weight| weight.is_observed())),
    );
    let speed = |pair: &[usize]| {
        let moves = compared(input, [pair[0], pair[1]])
            .map(|[before, after]| squared_distance(before, after));
        median(moves).map(|square| square.sqrt() / (pair[1] - pair[0]) as f64)
    };
    let speeds: Vec<Option<f64>> = shown.par_windows(2).map(speed).collect();
    let usual = median(speeds.iter().flatten().copied()).unwrap_or(0.0);
    let mut cuts: Vec<Cut> = Vec::new();
    for (step, speed) in
        speeds.iter().enumerate().filter_map(|(step, speed)| Some((step, (*speed)?)))
    {
        let around = step.saturating_sub(CUT_REACH)..speeds.len().min(step + CUT_REACH + 1);
        let mut others = around.filter(|&other| other != step).filter_map(|other| speeds[other]);
        let is_jump = speed > CUT_JUMP * usual && others.all(|other| speed > CUT_JUMP * other);
        if is_jump && !is_exchange(input, [shown[step], shown[step + 1]], speed / CUT_JUMP) {
            let (frame, keeps_subject) =
                (shown[step + 1], keeps_neighbours(input, [shown[step], shown[step + 1]]));
            let shorter = (frame - cuts.last().map_or(0, |cut| cut.frame)).min(frames - frame);
            if shorter as f64 * input.mask.known_share()
                >= SCENE_OBSERVATIONS[usize::from(keeps_subject)]
            {
                cuts.push(Cut { frame, keeps_subject });
            }
        }
    }
    cuts
}

/// The positions in two frames of some points that were observed in both.
fn compared<'a, T: Scalar>(
    input: Input<'a, T>,
    frames: [usize; 2],
) -> impl Iterator<Item = [&'a [T]; 2]> {
    let (shape, weights) = (input.sequence.shape(), frames.map(|frame| input.mask.frame(frame)));
    let step = (shape.points as f64 * input.mask.known_share().powi(2) / COMPARED_POINTS as f64)
        .max(1.0) as usize;
    let both = (0..shape.points)
        .step_by(step)
        .filter(move |&point| weights[0][point].is_observed() & weights[1][point].is_observed());
    let clouds = frames.map(|frame| input.sequence.frame(frame));
    both.take(2 * COMPARED_POINTS)
        .map(move |point| clouds.map(|cloud| &cloud[point * shape.dims..][..shape.dims]))
}

/// Whether a few points have only changed places in pairs, to within `speed`. Screening undoes that.
fn is_exchange<T: Scalar>(input: Input<'_, T>, frames: [usize; 2], speed: f64) -> bool {
    let points = Vec::from_iter(compared(input, frames));
    let miss = |own: &[&[T]; 2]| {
        let crossed = |other: &[&[T]; 2]| {
            squared_distance(own[0], other[1]).max(squared_distance(own[1], other[0]))
        };
        points.iter().map(crossed).fold(f64::INFINITY, f64::min).sqrt()
    };
    let reach = speed * (frames[1] - frames[0]) as f64;
    input.sequence.shape().points <= COMPARED_POINTS
        && quantile(points.iter().map(miss), 0.8).is_some_and(|miss| miss < reach)
}

/// Whether points that are nearest in one frame are still near in the other.
fn keeps_neighbours<T: Scalar>(input: Input<'_, T>, frames: [usize; 2]) -> bool {
    let points = Vec::from_iter(compared(input, frames));
    let overtaken = |own: usize| {
        let others = || (0..points.len()).filter(move |&other| other != own);
        let distance =
            |other: usize, side: usize| squared_distance(points[own][side], points[other][side]);
        let nearest = others().min_by(|&a, &b| distance(a, 0).total_cmp(&distance(b, 0)))?;
        Some(others().filter(|&other| distance(other, 1) < distance(nearest, 1)).count() as f64)
    };
    median((0..points.len()).filter_map(overtaken)).is_none_or(|count| count < OVERTAKEN)
}
