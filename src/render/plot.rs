//! Line plots.

use super::axis::{Axis, Scale};
use super::colour::{GRID, INK};
use super::picture::{Align, LABEL, Picture, TITLE, text_width};
use crate::error::check;
use crate::solvers::Report;
use crate::{Error, Result};

/// Twice the colours of the palette: the second ten lines are thinner.
const MAX_LINES: usize = 20;
/// The left, top, width and height of the plotting area.
const AREA: [f32; 4] = [120.0, 60.0, 720.0, 460.0];
const NUMBERS: TickText = TickText { size: LABEL, offsets: [20.0, 8.0], rooms: [100.0, 78.0] };
const NAME_ROOM: f32 = 300.0;
/// Lines with more points than this have no dots.
const MAX_DOTS: usize = 40;

/// Up to 20 named lines on shared axes.
///
/// ```
/// use pointfill::render::Plot;
///
/// let picture = Plot::error_by_known_share("KG error")
///     .line("CoPC", [(0.1, 3.58), (0.3, 0.82), (0.5, 0.29)])
///     .line("LSM", [(0.1, 2.13), (0.3, 1.14), (0.5, 0.78)])
///     .draw()?;
/// # Ok::<(), pointfill::Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct Plot {
    title: String,
    labels: [String; 2],
    across: Scale,
    lines: Vec<(String, Vec<(f64, f64)>)>,
}

impl Plot {
    /// An empty plot. Its vertical axis is logarithmic if the positive values span a factor of
    /// ten and none is negative; zeros then lie on the bottom edge.
    pub fn new(title: &str, x_label: &str, y_label: &str) -> Self {
        Self {
            title: title.into(),
            labels: [x_label.into(), y_label.into()],
            across: Scale::Linear,
            lines: Vec::new(),
        }
    }

    /// The residual of each iteration, with one line for each report.
    pub fn convergence<'a>(reports: impl IntoIterator<Item = &'a Report>) -> Self {
        let empty = Self {
            across: Scale::Count,
            ..Self::new("Convergence", "iteration", "relative residual")
        };
        reports.into_iter().fold(empty, |plot, report| {
            let steps = report.history.iter().filter(|step| step.residual.is_finite());
            plot.line(report.method, steps.map(|step| (step.iteration as f64, step.residual)))
        })
    }

    /// An empty plot for lines of (known share, error), where `measure` names the error.
    pub fn error_by_known_share(measure: &str) -> Self {
        Self::new("Error against the known share", "share of points known", measure)
    }

    /// Adds a line through `points`, each an (x, y) pair, in their order.
    pub fn line(mut self, name: &str, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        self.lines.push((name.into(), points.into_iter().collect()));
        self
    }

    /// Draws the plot.
    ///
    /// # Errors
    /// If there are too many lines, or a value is not finite.
    pub fn draw(&self) -> Result<Picture> {
        let [across, up] = self.axes()?;
        let [left, top, width, height] = AREA;
        let (right, bottom) = (left + width, top + height);
        let widest = self
            .lines
            .iter()
            .map(|(name, _)| text_width(name, LABEL, NAME_ROOM))
            .fold(0.0, f32::max);
        let mut picture = Picture::blank((right + 80.0 + widest) as usize, bottom as usize + 76);
        draw_grid(&mut picture, AREA, [across, up], &NUMBERS);
        picture.text(&self.title, [left + width / 2.0, 30.0], TITLE, Align::Centre, width);
        picture.text(
            &self.labels[0],
            [left + width / 2.0, bottom + 52.0],
            LABEL,
            Align::Centre,
            width,
        );
        picture.text(&self.labels[1], [22.0, top + height / 2.0], LABEL, Align::Upwards, height);
        for (index, (name, points)) in self.lines.iter().enumerate() {
            let palette = colorous::CATEGORY10;
            let (colour, pen) =
                (palette[index % palette.len()].as_array(), [2.5, 1.0][index / palette.len()]);
            let place = |&(x, y): &(f64, f64)| {
                [left + across.share(x) * width, bottom - up.share(y).max(0.0) * height]
            };
            let places = thin(&Vec::from_iter(points.iter().map(place)));
            picture.line(&places, pen, colour);
            if points.len() <= MAX_DOTS {
                places.iter().for_each(|&place| picture.dot(place, pen + 2.0, colour));
            }
            let y = top + 10.0 + 23.0 * index as f32;
            picture.line(&[[right + 20.0, y], [right + 48.0, y]], pen, colour);
            picture.text(name, [right + 58.0, y], LABEL, Align::Left, NAME_ROOM);
        }
        Ok(picture)
    }

    fn axes(&self) -> Result<[Axis; 2]> {
        if self.lines.len() > MAX_LINES {
            return Err(Error::TooLarge { what: "lines in a plot", limit: MAX_LINES });
        }
        let points = || self.lines.iter().flat_map(|(_, points)| points);
        for value in points().flat_map(|&(x, y)| [x, y]) {
            check("a plotted value", value, true, "finite")?;
        }
        let heights = || points().map(|&(_, y)| y);
        let positive = || heights().filter(|&y| y > 0.0);
        let wide =
            positive().fold(0.0, f64::max) >= 10.0 * positive().fold(f64::INFINITY, f64::min);
        let up = if wide && heights().all(|y| y >= 0.0) {
            Axis::around(positive(), Scale::Logarithmic)
        } else {
            Axis::around(heights(), Scale::Linear)
        };
        Ok([Axis::around(points().map(|&(x, _)| x), self.across), up])
    }
}

/// How the ticks of a grid are numbered. Each pair is for the horizontal and the vertical axis.
pub(super) struct TickText {
    pub size: f32,
    /// From the edge of the plotting area.
    pub offsets: [f32; 2],
    /// The longest that a number may be.
    pub rooms: [f32; 2],
}

/// Draws the axes of a plotting area, with a line and a number at each tick.
pub(super) fn draw_grid(
    picture: &mut Picture,
    [left, top, width, height]: [f32; 4],
    [across, up]: [Axis; 2],
    &TickText { size, offsets, rooms }: &TickText,
) {
    let (right, bottom) = (left + width, top + height);
    for (share, text) in across.ticks() {
        let x = (left + share * width).floor() + 0.5;
        picture.line(&[[x, top], [x, bottom]], 1.0, GRID);
        picture.text(&text, [x, bottom + offsets[0]], size, Align::Centre, rooms[0]);
    }
    for (share, text) in up.ticks() {
        let y = (bottom - share * height).floor() + 0.5;
        picture.line(&[[left, y], [right, y]], 1.0, GRID);
        picture.text(&text, [left - offsets[1], y], size, Align::Right, rooms[1]);
    }
    picture.line(&[[left - 0.5, top], [left - 0.5, bottom + 0.5], [right, bottom + 0.5]], 1.0, INK);
}

/// Keeps only the ends and the extremes of each run of places within one column of pixels.
pub(super) fn thin(places: &[[f32; 2]]) -> Vec<[f32; 2]> {
    let runs = places.chunk_by(|a, b| a[0] as i32 == b[0] as i32).flat_map(|run| {
        let extreme = |pick: fn(f32, f32) -> f32| {
            [run[0][0], run.iter().map(|place| place[1]).fold(run[0][1], pick)]
        };
        [run[0], extreme(f32::min), extreme(f32::max), run[run.len() - 1]]
    });
    let mut kept: Vec<_> = runs.collect();
    kept.dedup();
    kept
}
