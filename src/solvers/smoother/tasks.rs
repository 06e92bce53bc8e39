//! Which points are smoothed together, in which frames, and what they start from.

use std::collections::HashSet;
use std::ops::Range;

use rayon::prelude::*;

use super::learning::Lesson;
use super::posterior::Posterior;
use super::tuning::*;
use crate::data::off_line;
use crate::geometry::{Features, KdTree};
use crate::linalg::statistics::{mean, quantile, squared_distance};
use crate::tracks::Tracks;
use crate::tracks::gaps::gaps;
use crate::tracks::splines::knots;
use crate::{Result, Scalar};

pub(super) struct Task {
    pub members: Vec<usize>,
    pub frames: Range<usize>,
    pub lesson: Lesson,
}

impl Task {
    /// Each point alone, in each chunk.
    pub fn singles<T: Scalar>(given: &Tracks<T>) -> Vec<Self> {
        let single = |column: usize, frames: Range<usize>| {
            let observed = knots(&given.weights(column)[frames.clone()]);
            let at = |time| given.at(column, frames.start + time);
            let quartile = |square: &dyn Fn(&[usize; 3]) -> f64| {
                quantile(observed.array_windows().map(square), 0.25).unwrap_or(0.0)
            };
            let bends = quartile(&|&three| off_line(three, at));
            let steps = quartile(&|&[from, to, _]| squared_distance(at(from), at(to)));
            let lesson = Lesson::first(
                vec![bends / given.shape.dims as f64 / JITTER],
                bends > SWAMPED * steps,
            );
            Self { members: vec![column], frames: frames.clone(), lesson }
        };
        let of_column =
            |column| chunks(given.shape.frames).map(move |frames| single(column, frames));
        (0..given.shape.points).into_par_iter().flat_map_iter(of_column).collect()
    }

    /// Groups of about `size` neighbours, which were smoothed `alone` before. A point that a chunk
    /// mostly lacks keeps its task among the `singles`, since nothing there would teach its part in a law.
    pub fn groups<T: Scalar>(
        given: &Tracks<T>,
        alone: &Posterior<T>,
        singles: Vec<Self>,
        size: usize,
    ) -> Result<Vec<Self>> {
        let group = |members: &[usize], frames: Range<usize>| {
            let longest = (frames.len() / 3).max(MARGIN).min(frames.len() - 2);
            let is_shown = |&column: &usize| {
                gaps(&given.weights(column)[frames.clone()]).all(|gap| gap.len() <= longest)
            };
            let members = Vec::from_iter(members.iter().copied().filter(is_shown));
            let noise = |&column: &usize| {
                FIRST_NOISE
                    * mean(alone.noise.column(column)[frames.clone()].iter().map(|it| it.as_f64()))
                        .unwrap_or(0.0)
            };
            let lesson = Lesson::first(members.iter().map(noise).collect(), false);
            (members.len() > 1).then_some(Self { members, frames, lesson })
        };
        let sets = cover(&alone.tracks, size)?;
        let mut tasks = Vec::from_iter(sets.iter().flat_map(|members| {
            chunks(given.shape.frames).filter_map(move |frames| group(members, frames))
        }));
        let places = tasks
            .iter()
            .flat_map(|task| task.members.iter().map(|&member| (member, task.frames.start)));
        let grouped = HashSet::<_>::from_iter(places);
        tasks.extend(
            singles
                .into_iter()
                .filter(|task| !grouped.contains(&(task.members[0], task.frames.start))),
        );
        Ok(tasks)
    }
}

/// Overlapping runs of equal length.
fn chunks(frames: usize) -> impl Iterator<Item = Range<usize>> {
    let count = frames.div_ceil(CHUNK);
    (0..count).map(move |it| {
        (it * frames / count).saturating_sub(MARGIN)..frames.min((it + 1) * frames / count + MARGIN)
    })
}

/// Overlapping sets of `size` neighbours, in the core of one of which each point lies.
fn cover<T: Scalar>(tracks: &Tracks<T>, size: usize) -> Result<Vec<Vec<usize>>> {
    if tracks.shape.points <= size {
        return Ok(vec![(0..tracks.shape.points).collect()]);
    }
    let features = Features::of_columns(&tracks.values, tracks.shape.dims)?;
    let (tree, mut is_covered) = (KdTree::of_all(&features), vec![false; tracks.shape.points]);
    let around = |&seed: &u32| {
        let nearest = (!is_covered[seed as usize])
            .then(|| tree.nearest_except(features.row(seed), size - 1, Some(seed)))?;
        let members = Vec::from_iter(
            [seed].into_iter().chain(nearest.iter().map(|it| it.1)).map(|it| it as usize),
        );
        members
            .iter()
            .take((CORE * size as f64).ceil() as usize)
            .for_each(|&member| is_covered[member] = true);
        Some(members)
    };
    Ok(tree.order().iter().filter_map(around).collect())
}
