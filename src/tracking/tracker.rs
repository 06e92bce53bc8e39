//! The public face of tracking: options, and frames in and out.

use std::marker::PhantomData;
use std::ops::ControlFlow;
use std::time::Instant;

use rayon::prelude::*;

use super::follower::{Follower, Frame};
use super::template::Template;
use super::tracks::Tracks;
use super::tuning::FEWEST_POINTS;
use super::{assess, backward};
use crate::error::check_size;
use crate::geometry::rigid::{Vector, vector};
use crate::graph::Graph;
use crate::scalar::precompiled;
use crate::solvers::{Progress, Status};
use crate::{Error, Result, Scalar};

type Callback<'a> = Box<dyn FnMut(&Progress) -> ControlFlow<()> + Send + 'a>;

/// Follows a template through scans. Each scan is a slice of `x, y, z` triples, of any number and in
/// any order. Points that are not finite are ignored.
///
/// The default tracker has no template, and follows the points of the first scan.
///
/// ```
/// use pointfill::{synthetic, tracking::Tracker};
///
/// # let camera = synthetic::scans(&synthetic::body::<f32>(3, 1000, 1)?, 2000, 2, 7)?;
/// let mut tracker = Tracker::default();
/// for scan in &camera {
///     if let Some(tracks) = tracker.push(scan)? {
///         assert_eq!(tracks.sequence().shape().points, 2000);
///     }
/// }
/// # Ok::<(), pointfill::Error>(())
/// ```
#[must_use]
pub struct Tracker<'a, T> {
    follower: Option<Follower>,
    /// The last frame that was returned, if any was, and then those that wait.
    frames: Vec<Frame>,
    returned: usize,
    delay: usize,
    on_progress: Option<Callback<'a>>,
    scalar: PhantomData<T>,
}

impl<T> Default for Tracker<'_, T> {
    fn default() -> Self {
        Self {
            follower: None,
            frames: Vec::new(),
            returned: 0,
            delay: 0,
            on_progress: None,
            scalar: PhantomData,
        }
    }
}

impl<'a, T: Scalar> Tracker<'a, T> {
    /// Follows the vertices `xyz` of a mesh with these polygons, posed about like the first scan.
    ///
    /// # Errors
    /// If a vertex is not finite, a face names one that does not exist, or there is no surface.
    pub fn with_template(xyz: &[T], faces: &[impl AsRef<[usize]>]) -> Result<Self> {
        let points = positions(xyz)?;
        if let Some(point) = points.iter().position(|it| it.iter().any(|value| !value.is_finite()))
        {
            return Err(Error::Incomplete { what: "the template", frame: 0, point });
        }
        Graph::from_faces(points.len().max(1), faces)?;
        let fans = faces
            .iter()
            .map(AsRef::as_ref)
            .flat_map(|it| it.windows(2).skip(1).map(|side| [it[0], side[0], side[1]]));
        let template = Template::new(points, &Vec::from_iter(fans), false)?;
        Ok(Self { follower: Some(Follower::new(template)), ..Self::default() })
    }

    /// The same for a bare cloud. Its surface grows by what the scans show beside it.
    ///
    /// # Errors
    /// If a point is not finite, or there are fewer than 100.
    pub fn with_points(xyz: &[T]) -> Result<Self> {
        Self::with_template(xyz, &[[0; 3]; 0])
    }

    /// Lets [`push`](Self::push) hold each frame back until so many more have come, which tell where
    /// its hidden parts were going. Frames then come in batches of that size, so the first of a batch
    /// waits for nearly twice as many. The default is 0.
    pub fn delay(self, frames: usize) -> Self {
        Self { delay: frames, ..self }
    }

    /// Has [`track`](Self::track) call `callback` after each frame. Its iteration counts the frames, and
    /// its residual is the unexplained share. `Break` ends the tracks there.
    pub fn on_progress(
        self,
        callback: impl FnMut(&Progress) -> ControlFlow<()> + Send + 'a,
    ) -> Self {
        Self { on_progress: Some(Box::new(callback)), ..self }
    }

    /// Tracks a whole sequence, and interpolates what is hidden from both ends.
    ///
    /// # Errors
    /// As [`push`](Self::push) and [`finish`](Self::finish).
    pub fn track(mut self, scans: &[impl AsRef<[T]>]) -> Result<Tracks<T>> {
        let (started, mut status) = (Instant::now(), Status::Converged);
        for (iteration, scan) in (1..).zip(scans) {
            self.take(scan.as_ref())?;
            let progress = self.progress(iteration, started);
            if self.on_progress.as_mut().is_some_and(|callback| callback(&progress).is_break()) {
                status = Status::Cancelled;
                break;
            }
        }
        let tracks = self.finish()?.ok_or(Error::NothingObserved)?;
        Ok(Tracks { status, ..tracks })
    }

    /// Takes the next scan, and returns the frames that are ready: with no [delay](Self::delay), just
    /// this one. A scan of fewer than 100 points is an empty frame.
    ///
    /// # Errors
    /// If the scan is not triples, or it is the first and does not fit the template or make one. The
    /// tracker is then as it was.
    pub fn push(&mut self, scan: &[T]) -> Result<Option<Tracks<T>>> {
        self.take(scan)?;
        let waiting = self.frames.len() - self.returned;
        (waiting >= self.delay.saturating_mul(2))
            .then(|| self.release(waiting - self.delay))
            .transpose()
    }

    /// Returns the frames that still wait, if there are any.
    ///
    /// # Errors
    /// If no scan had 100 points.
    pub fn finish(mut self) -> Result<Option<Tracks<T>>> {
        if !self.follower.as_ref().is_some_and(Follower::is_placed) {
            return Err(Error::TooFewPoints { what: "some scan", least: FEWEST_POINTS });
        }
        let waiting = self.frames.len() - self.returned;
        (waiting > 0).then(|| self.release(waiting)).transpose()
    }

    /// That of the last scan.
    pub(crate) fn progress(&self, iteration: usize, started: Instant) -> Progress {
        let residual = self.frames.last().map_or(0.0, |it| it.unexplained);
        Progress { stage: "tracking", iteration, residual, elapsed: started.elapsed() }
    }

    fn take(&mut self, scan: &[T]) -> Result<()> {
        let points = positions(scan)?;
        let frame = match &mut self.follower {
            Some(follower) => follower.follow(points)?,
            none => none.insert(Follower::new(Template::new(points, &[], true)?)).start_at_rest(),
        };
        self.frames.push(frame);
        Ok(())
    }

    /// The next so many frames.
    fn release(&mut self, count: usize) -> Result<Tracks<T>> {
        let template = &self.follower.as_ref().ok_or(Error::NothingObserved)?.template;
        let (frames, own) = (&self.frames[..], self.returned..self.returned + count);
        let poses = backward::poses(frames, self.returned)?;
        let (frames, poses) = (&frames[own.clone()], &poses[..count]);
        let tracks = precompiled!(T, |template: &Template,
                                      frames: &[Frame],
                                      poses: &[super::nodes::Pose]|
         -> Result<Tracks<T>> {
            assess::tracks(template, frames, poses)
        })?;
        self.frames.drain(..own.end - 1);
        self.returned = 1;
        Ok(tracks)
    }
}

fn positions<T: Scalar>(xyz: &[T]) -> Result<Vec<Vector>> {
    check_size("number of coordinates", xyz.len().next_multiple_of(3), xyz.len())?;
    Ok(precompiled!(T, |xyz: &[T]| -> Vec<Vector> {
        xyz.par_chunks(3).with_min_len(1 << 13).map(vector).collect()
    }))
}
