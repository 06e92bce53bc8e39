//! Coordinates against time, for the points that most need a look.

use std::ops::Range;

use rayon::prelude::*;

use super::axis::{Axis, Scale};
use super::colour::{FILLED, PAPER, Rgb, mix};
use super::picture::{Align, LABEL, Picture, TITLE};
use super::plot::{TickText, draw_grid, thin};
use crate::error::{check_shape, check_size};
use crate::solvers::{PointState, Suspect};
use crate::{Observations, Result, Scalar, Shape, Solution};

const MAX_ROWS: usize = 8;
/// The frames around a point's worst moment that are drawn, unless its gap needs more.
const FRAMES: usize = 1000;
/// The width and the height of a plot, and the room before and above it.
const PLOT: [f32; 2] = [420.0, 150.0];
const ROOM: [f32; 2] = [80.0, 70.0];
const SMALL: f32 = 15.0;
const NUMBERS: TickText =
    TickText { size: SMALL, offsets: [14.0, 6.0], rooms: [70.0, ROOM[0] - 12.0] };
const OBSERVED: Rgb = [50, 95, 160];
const SUSPECT: Rgb = [215, 30, 50];

/// The tracks of the eight points with the widest radii or the wildest suspects, worst first.
///
/// ```
/// use pointfill::{render::Trajectories, synthetic::{self, Damage}};
///
/// let observed = Damage::uniform(0.8).apply(&synthetic::markers::<f32>(100, 12, 1)?, 2)?;
/// let solution = pointfill::Solver::solve(&pointfill::solvers::Auto::default(), &observed)?;
/// let picture = Trajectories::new(&observed, &solution).units("m").draw()?;
/// # Ok::<(), pointfill::Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct Trajectories<'a, T> {
    observed: &'a Observations<T>,
    solution: &'a Solution<T>,
    labels: &'a [String],
    times: &'a [f64],
    units: &'a str,
}

/// [`Trajectories`] without their scalar type, so that the drawing is compiled once.
struct Chart<'a> {
    shape: Shape,
    given: Values<'a>,
    result: Values<'a>,
    radii: Option<Values<'a>>,
    states: &'a [PointState],
    suspects: &'a [Suspect],
    cuts: &'a [usize],
    labels: &'a [String],
    times: &'a [f64],
    units: &'a str,
}

#[derive(Clone, Copy)]
enum Values<'a> {
    Single(&'a [f32]),
    Double(&'a [f64]),
}

impl<'a> Values<'a> {
    fn of<T: Scalar>(values: &'a [T]) -> Self {
        match size_of::<T>() == size_of::<f32>() {
            true => Self::Single(bytemuck::cast_slice(values)),
            false => Self::Double(bytemuck::cast_slice(values)),
        }
    }

    fn at(self, index: usize) -> f64 {
        match self {
            Self::Single(values) => values[index].into(),
            Self::Double(values) => values[index],
        }
    }
}

/// A point's worst moment.
#[derive(Clone, Copy)]
struct Worst {
    point: usize,
    frame: usize,
    /// A radius, or the jump to a suspect.
    distance: f64,
    filled: usize,
}

impl<'a, T: Scalar> Trajectories<'a, T> {
    /// What `solution` made of `observed`.
    pub fn new(observed: &'a Observations<T>, solution: &'a Solution<T>) -> Self {
        Self { observed, solution, labels: &[], times: &[], units: "" }
    }

    /// A name for each point, in place of its index.
    pub fn labels(self, labels: &'a [String]) -> Self {
        Self { labels, ..self }
    }

    /// The time of each frame in seconds, in place of its index.
    pub fn times(self, times: &'a [f64]) -> Self {
        Self { times, ..self }
    }

    /// The unit of length.
    pub fn units(self, units: &'a str) -> Self {
        Self { units, ..self }
    }

    /// Draws a row for each point, with a plot for each coordinate.
    ///
    /// # Errors
    /// If the solution, the labels or the times do not fit the observations.
    pub fn draw(&self) -> Result<Picture> {
        let Self { observed, solution, labels, times, units } = *self;
        check_shape("the solution", observed.shape(), solution.sequence().shape())?;
        let chart = Chart {
            shape: observed.shape(),
            given: Values::of(observed.sequence().values()),
            result: Values::of(solution.sequence().values()),
            radii: solution.uncertainty().map(Values::of),
            states: solution.states(),
            suspects: solution.suspects(),
            cuts: observed.input().cuts,
            labels,
            times,
            units,
        };
        chart.draw()
    }
}

impl Chart<'_> {
    fn draw(&self) -> Result<Picture> {
        let shape = self.shape;
        for (what, count, given) in [
            ("number of labels", shape.points, self.labels.len()),
            ("number of times", shape.frames, self.times.len()),
        ] {
            check_size(what, count, if given == 0 { count } else { given })?;
        }
        let rows = self.worst();
        let cell = [0, 1].map(|side| PLOT[side] + ROOM[side]);
        let (width, height) =
            (cell[0] * shape.dims.max(2) as f32 + 30.0, cell[1] * rows.len() as f32 + 110.0);
        let mut picture = Picture::blank(width as usize, height as usize);
        self.draw_legend(&mut picture);
        for (row, worst) in rows.iter().enumerate() {
            let top = 40.0 + ROOM[1] + row as f32 * cell[1];
            picture.text(
                &self.caption(worst),
                [ROOM[0], top - 18.0],
                LABEL,
                Align::Left,
                width - 2.0 * ROOM[0],
            );
            for axis in 0..shape.dims {
                self.draw_plot(&mut picture, [ROOM[0] + axis as f32 * cell[0], top], worst, axis);
            }
        }
        let across = if self.times.is_empty() { "frame" } else { "time (s)" };
        let centre = (ROOM[0] + cell[0] * shape.dims as f32) / 2.0;
        picture.text(across, [centre, height - 25.0], LABEL, Align::Centre, width);
        Ok(picture)
    }

    fn entry(&self, frame: usize, point: usize) -> usize {
        frame * self.shape.points + point
    }

    fn is_filled(&self, frame: usize, point: usize) -> bool {
        self.states[self.entry(frame, point)].is_filled()
    }

    fn radius(&self, frame: usize, point: usize) -> f64 {
        self.radii.map_or(0.0, |radii| radii.at(self.entry(frame, point)).max(0.0))
    }

    fn coordinate(&self, of: Values<'_>, frame: usize, point: usize, axis: usize) -> f64 {
        of.at(self.entry(frame, point) * self.shape.dims + axis)
    }

    fn worst(&self) -> Vec<Worst> {
        let shape = self.shape;
        let of_point = |point| {
            let filled = || (0..shape.frames).filter(move |&frame| self.is_filled(frame, point));
            let widest = filled()
                .map(|frame| (self.radius(frame, point), frame))
                .max_by(|a, b| a.0.total_cmp(&b.0));
            let (distance, frame) = widest.unwrap_or_default();
            Worst { point, frame, distance, filled: filled().count() }
        };
        let mut all: Vec<Worst> = (0..shape.points).into_par_iter().map(of_point).collect();
        for suspect in self.suspects {
            let (point, frame) = (suspect.point, suspect.frames.start);
            let beside = frame.checked_sub(1).unwrap_or(suspect.frames.end.min(shape.frames - 1));
            let jump = |axis| {
                self.coordinate(self.given, frame, point, axis)
                    - self.coordinate(self.result, beside, point, axis)
            };
            let distance = (0..shape.dims).map(|axis| jump(axis).powi(2)).sum::<f64>().sqrt();
            if distance > all[point].distance {
                all[point] = Worst { frame, distance, ..all[point] };
            }
        }
        all.sort_by(|a, b| b.distance.total_cmp(&a.distance).then(b.filled.cmp(&a.filled)));
        all.truncate(MAX_ROWS);
        all
    }

    /// The frames around the worst one, with all of its gap.
    fn window(&self, &Worst { point, frame, .. }: &Worst) -> Range<usize> {
        let frames = self.shape.frames;
        let start = frame - (0..frame).rev().take_while(|&it| self.is_filled(it, point)).count();
        let end = frame + (frame..frames).take_while(|&it| self.is_filled(it, point)).count();
        let length = FRAMES.max(2 * (end - start)).min(frames);
        let first = ((start + end).saturating_sub(length) / 2).min(frames - length);
        first..first + length
    }

    fn caption(&self, &Worst { point, filled, .. }: &Worst) -> String {
        let name = self.labels.get(point).cloned().unwrap_or_else(|| format!("Point {point}"));
        let suspects = self.suspects.iter().filter(|it| it.point == point);
        let suspects: usize = suspects.map(|it| it.frames.len()).sum();
        format!("{name}: {filled} filled, {suspects} suspect")
    }

    fn draw_legend(&self, picture: &mut Picture) {
        picture.text("Worst points first", [ROOM[0], 30.0], TITLE, Align::Left, 300.0);
        let entries = [
            ("observed", OBSERVED, 2.5),
            ("filled", FILLED, 2.5),
            ("90% radius", band(), 12.0),
            ("suspect", SUSPECT, 6.0),
        ];
        for (index, (name, colour, pen)) in entries.into_iter().enumerate() {
            let left = 380.0 + 160.0 * index as f32;
            let start = if colour == SUSPECT { left + 23.5 } else { left };
            picture.line(&[[start, 30.0], [left + 24.0, 30.0]], pen, colour);
            picture.text(name, [left + 36.0, 30.0], LABEL, Align::Left, 120.0);
        }
    }

    fn draw_plot(&self, picture: &mut Picture, [left, top]: [f32; 2], worst: &Worst, axis: usize) {
        let (point, frames, [width, height]) = (worst.point, self.window(worst), PLOT);
        let value = |frame| self.coordinate(self.result, frame, point, axis);
        let given = |frame| self.coordinate(self.given, frame, point, axis);
        let suspects = self.suspects.iter().filter(|it| it.point == point);
        let mut suspects = Vec::from_iter(
            suspects.flat_map(|it| it.frames.clone()).filter(|it| frames.contains(it)),
        );
        suspects.sort_unstable();
        let is_drawn = |frame| {
            !value(frame).is_nan()
                && (self.is_filled(frame, point) || suspects.binary_search(&frame).is_err())
        };
        let drawn = Vec::from_iter(frames.clone().filter(|&frame| is_drawn(frame)));
        let bound = |frame, side: f64| value(frame) + side * self.radius(frame, point);
        let bounds = || drawn.iter().flat_map(|&frame| [bound(frame, -1.0), bound(frame, 1.0)]);
        // A wild number would flatten all else, so it sits at the edge.
        let reach = Axis::around(bounds(), Scale::Linear);
        let near = suspects
            .iter()
            .map(|&it| given(it))
            .filter(|&it| (-1.0..2.0).contains(&reach.share(it)));
        let up = Axis::around(bounds().chain(near), Scale::Linear);
        let time = |frame: usize| self.times.get(frame).copied().unwrap_or(frame as f64);
        let across = Axis::around(
            frames.clone().map(time),
            if self.times.is_empty() { Scale::Count } else { Scale::Linear },
        );
        let place = |frame, value| {
            [
                left + across.share(time(frame)) * width,
                top + (1.0 - up.share(value).clamp(0.0, 1.0)) * height,
            ]
        };

        draw_grid(picture, [left, top, width, height], [across, up], &NUMBERS);
        let name = ["x", "y", "z"][axis];
        let name = if self.units.is_empty() {
            name.to_owned()
        } else {
            format!("{name} ({})", self.units)
        };
        picture.text(&name, [left + width, top - 10.0], SMALL, Align::Right, 120.0);

        let trace = |run: &[usize], side| {
            thin(&Vec::from_iter(run.iter().map(|&it| place(it, bound(it, side)))))
        };
        let stretches = || drawn.chunk_by(|a, b| a + 1 == *b && !self.cuts.contains(b));
        for stretch in stretches() {
            picture.polygon(
                &Vec::from_iter(
                    trace(stretch, 1.0).into_iter().chain(trace(stretch, -1.0).into_iter().rev()),
                ),
                band(),
            );
        }
        for stretch in stretches() {
            let mut start = 0usize;
            for run in
                stretch.chunk_by(|&a, &b| self.is_filled(a, point) == self.is_filled(b, point))
            {
                // A fill reaches out to the observations at its ends.
                let (margin, colour) =
                    if self.is_filled(run[0], point) { (1, FILLED) } else { (0, OBSERVED) };
                match &stretch
                    [start.saturating_sub(margin)..stretch.len().min(start + run.len() + margin)]
                {
                    &[only] => picture.dot(place(only, value(only)), 1.5, colour),
                    run => picture.line(&trace(run, 0.0), 1.8, colour),
                }
                start += run.len();
            }
        }
        suspects.iter().for_each(|&frame| picture.dot(place(frame, given(frame)), 2.5, SUSPECT));
    }
}

fn band() -> Rgb {
    mix(FILLED, PAPER, 0.7)
}
