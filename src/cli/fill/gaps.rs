//! `--save-gaps`: each gap and each run of suspects, as a row of a table.

use std::ops::Range;

use crate::cli::describe;
use crate::io::Description;
use crate::solvers::{PointState, Suspect};
use crate::{Scalar, Solution};

const HEADER: &str = "label,kind,first_frame,last_frame,frames,first_number,last_number,start_time,end_time,radius,extrapolated\n";

/// The runs of frames in which a point was not simply observed, from one batch after another.
pub struct Gaps {
    runs: Vec<Run>,
    /// For each point, the place of its latest run.
    latest: Vec<usize>,
    frames: usize,
}

struct Run {
    point: usize,
    frames: Range<usize>,
    state: PointState,
    /// The largest, or NaN.
    radius: f32,
}

impl Gaps {
    pub fn new(points: usize) -> Self {
        Self { runs: Vec::new(), latest: vec![usize::MAX; points], frames: 0 }
    }

    /// A dense cloud has millions of plain fills, which are kept only `with_fills`.
    pub fn add<T: Scalar>(&mut self, solution: &Solution<T>, cuts: &[usize], with_fills: bool) {
        let points = self.latest.len();
        let is_wanted =
            |state| state != PointState::Observed && (with_fills || state != PointState::Filled);
        let states = solution.states().iter().enumerate();
        for (entry, &state) in states.filter(|(_, state)| is_wanted(**state)) {
            let (frame, point) = (self.frames + entry / points, entry % points);
            let radius =
                solution.uncertainty().map_or(f32::NAN, |radii| radii[entry].as_f64() as f32);
            match self.runs.get_mut(self.latest[point]) {
                Some(run)
                    if run.frames.end == frame
                        && run.state == state
                        && cuts.binary_search(&frame).is_err() =>
                {
                    (run.frames.end, run.radius) = (frame + 1, run.radius.max(radius));
                }
                _ => {
                    self.latest[point] = self.runs.len();
                    self.runs.push(Run { point, frames: frame..frame + 1, state, radius });
                }
            }
        }
        self.frames += solution.sequence().shape().frames;
    }

    /// The runs of one `state` as `[point, first frame, last frame]`.
    pub fn of(&self, state: PointState) -> impl Iterator<Item = [usize; 3]> {
        let runs = self.runs.iter().filter(move |run| run.state == state);
        runs.map(|run| [run.point, run.frames.start, run.frames.end - 1])
    }

    /// The table, by point and then by time. `kept` are the suspects that were not replaced.
    pub fn csv(&self, kept: &[Suspect], of: &Description) -> Vec<u8> {
        let suspect = |it: &Suspect| Run {
            point: it.point,
            frames: it.frames.clone(),
            state: PointState::Observed,
            radius: f32::NAN,
        };
        let suspects = Vec::from_iter(kept.iter().map(suspect));
        let mut runs = Vec::from_iter(self.runs.iter().chain(&suspects));
        runs.sort_by_key(|run| (run.point, run.frames.start));
        let mut text = Vec::from(HEADER);
        for &Run { point, ref frames, state, radius } in runs {
            let kind = match state {
                PointState::Observed => "suspect",
                PointState::Rejected => "replaced",
                PointState::Filled | PointState::Extrapolated => "filled",
                PointState::Skipped | PointState::Unfillable => "missing",
            };
            let ends @ [first, last] = [frames.start, frames.end - 1];
            let numbers = ends
                .map(|it| of.frame_number(it).map(|it| it.to_string()).unwrap_or_default())
                .join(",");
            // Nanoseconds hide the rounding of a division by the rate.
            let times = ends
                .map(|it| {
                    of.time(it).map(|it| ((it * 1e9).round() / 1e9).to_string()).unwrap_or_default()
                })
                .join(",");
            let radius = if radius.is_nan() { String::new() } else { radius.to_string() };
            text.extend(describe::label(of, point).to_cell());
            let (count, is_extrapolated) = (frames.len(), state == PointState::Extrapolated);
            text.extend(
                format!(
                    ",{kind},{first},{last},{count},{numbers},{times},{radius},{is_extrapolated}\n"
                )
                .bytes(),
            );
        }
        text
    }
}
