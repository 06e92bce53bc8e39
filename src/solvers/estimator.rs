//! What the pipeline asks of a method: its own mathematics, on one part of the input.

use std::sync::Arc;

use super::monitor::Monitor;
use super::report::Status;
use crate::data::Weight;
use crate::graph::Graph;
use crate::linalg::panel::Panel;
use crate::tracks::{Holdout, Part, Tracks};
use crate::{Result, Scalar, Shape};

pub(crate) trait Estimator<T: Scalar>: Sync {
    fn method(&self) -> Method<'_>;

    /// Checks the settings against a whole input of this shape.
    fn check(&self, _: Shape) -> Result<()> {
        Ok(())
    }

    /// Improves `tracks`, whose gaps hold straight lines.
    fn estimate(&self, tracks: Tracks<T>, problem: &Problem<'_, T>) -> Result<Estimate<T>>;
}

/// What the pipeline must know of an estimator.
#[derive(Clone, Copy, Default)]
pub(crate) struct Method<'a> {
    pub name: &'static str,
    /// The graph of the points that the user gave.
    pub graph: Option<&'a Graph>,
    /// A baseline that must be exactly what its definition says: its input is neither split nor centred.
    pub literal: bool,
    /// It has a model of noise.
    pub denoises: bool,
    /// It keeps hidden points on the body, however long their gaps.
    pub keeps_shape: bool,
    /// It is always run with a hold-out.
    pub validates: bool,
    /// It returns radii of its own.
    pub has_radii: bool,
    /// Points that were never observed are terms of its objective, and so columns of its tracks.
    pub takes_unobserved: bool,
    /// It solves runs of at most this many frames apart.
    pub cluster_frames: Option<usize>,
}

impl Method<'_> {
    /// Whether the stages that learn from all frames serve it. Clusters must give what they give over
    /// MPI, where no rank sees enough for those.
    pub fn sees_whole_tracks(&self) -> bool {
        !self.literal && self.cluster_frames.is_none()
    }
}

/// Everything about one solve but the tracks.
#[derive(Clone, Copy)]
pub(crate) struct Problem<'a, T> {
    pub part: &'a Part,
    /// The caller's first guess, with a weight of 0 where it has none.
    pub warm_start: Option<&'a Tracks<T>>,
    /// In a trial, the observations that were hidden. They may say when to stop, and no more.
    pub holdout: Option<&'a Holdout<T>>,
    pub denoise: bool,
    pub monitor: &'a Monitor<'a, T>,
}

/// Takes the place of a fresh start after a trial. It gets the trial's tracks, and those that a
/// fresh start would get.
pub(crate) type Resume<T> =
    Box<dyn FnOnce(Tracks<T>, &Tracks<T>, &Problem<'_, T>) -> Result<Estimate<T>> + Send + Sync>;

pub(crate) struct Estimate<T> {
    /// Finite everywhere. An observation that was rejected has lost its weight.
    pub tracks: Tracks<T>,
    /// By column and frame, 0 where the model says nothing. Empty if it places every entry.
    pub placed: Vec<Weight>,
    pub status: Status,
    pub settings: Vec<(&'static str, f64)>,
    /// The standard deviation of the noise in one coordinate.
    pub noise: Option<f64>,
    pub radii: Option<Radii<T>>,
    pub denoised: Option<Denoised<T>>,
    pub hints: Hints<T>,
    /// For a trial that can save its final solve some work.
    pub resume: Option<Resume<T>>,
}

impl<T: Scalar> Estimate<T> {
    pub fn new(tracks: Tracks<T>, status: Status) -> Self {
        Self {
            tracks,
            placed: Vec::new(),
            status,
            settings: Vec::new(),
            noise: None,
            radii: None,
            denoised: None,
            hints: Hints::default(),
            resume: None,
        }
    }
}

/// Radii by column and frame, and the factor that turns their root mean square into the error's.
pub(crate) struct Radii<T> {
    pub values: Panel<T>,
    pub error_per_radius: f64,
}

/// By column and frame, the variances in one coordinate of a denoised position and of the noise.
pub(crate) struct Denoised<T> {
    pub variances: Panel<T>,
    pub noise: Panel<T>,
}

/// What an estimator knows of how hard each entry was to fill. Any of it may be left empty.
#[derive(Default)]
pub(crate) struct Hints<T> {
    /// A rougher fill. Where two methods disagree, both tend to be wrong.
    pub rough_fill: Option<Arc<Panel<T>>>,
    /// Whether that fill keeps the hidden points on the body. Their disagreement then bounds the
    /// error from below, and the size of the body from above, even where no hold-out reaches.
    pub is_rigid: bool,
    /// Whether every entry was interpolated in time.
    pub is_temporal: bool,
    /// For each column, the variance that its neighbours leave unexplained.
    pub residual_variances: Vec<f32>,
    /// For each column and frame, the steps through the cloud to an observed point.
    pub depths: Vec<u8>,
    /// For a trial at less effort, the share of its errors that the final solve should not make.
    pub expected_gain: f64,
    /// For a trial, whether resuming cannot fail and only improves it, however soon it is interrupted.
    pub resumes_safely: bool,
}
