//! The faults of sensors: lost points, noise and wrong samples.

use std::ops::RangeInclusive;

use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_pcg::Pcg64;

use super::faults::Faults;
use super::visibility::{camera, cloud, lifetimes, outlying, patch};
use crate::error::{check, check_count, check_non_negative};
use crate::geometry::rigid::Vector;
use crate::scalar::precompiled;
use crate::{Observations, Result, Scalar, Sequence, Shape};

/// A way to spoil a complete sequence. Each pattern keeps about the share `known` of the points,
/// above 0 and at most 1, and leaves every point at least one observation.
///
/// ```
/// use pointfill::synthetic::{self, Damage};
///
/// let truth = synthetic::markers::<f64>(600, 40, 1)?;
/// let observed = Damage::gaps(0.8, 20..=100).noise(0.0005).apply(&truth, 7)?;
/// assert!((observed.known_share() - 0.8).abs() < 0.01);
/// # Ok::<(), pointfill::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
#[must_use]
pub struct Damage {
    pattern: Pattern,
    known: f64,
    noise: f64,
    outlier_share: f64,
    outlier_deviation: f64,
    faults: Faults,
}

#[derive(Debug, Clone, PartialEq)]
enum Pattern {
    Uniform,
    Holes,
    Gaps(RangeInclusive<usize>),
    Camera,
    Tracks,
    Limbs,
}

impl Damage {
    /// Loses each point of each frame independently, as the papers do.
    pub fn uniform(known: f64) -> Self {
        Self {
            pattern: Pattern::Uniform,
            known,
            noise: 0.0,
            outlier_share: 0.0,
            outlier_deviation: 0.0,
            faults: Faults::default(),
        }
    }

    /// Occlusion: loses patches of 2% of the points, each for 1/16 to 1/4 of the sequence.
    pub fn holes(known: f64) -> Self {
        Self { pattern: Pattern::Holes, ..Self::uniform(known) }
    }

    /// Lost markers: single points vanish for runs of `frames` frames, which may overlap each other
    /// and the ends of the sequence.
    pub fn gaps(known: f64, frames: RangeInclusive<usize>) -> Self {
        Self { pattern: Pattern::Gaps(frames), ..Self::uniform(known) }
    }

    /// A fixed camera, which looks across the second axis from a random side and sees the nearest
    /// points along each line of sight. One of 0.4 sees about the front of a closed surface.
    pub fn camera(known: f64) -> Self {
        Self { pattern: Pattern::Camera, ..Self::uniform(known) }
    }

    /// A point tracker: each point is born, is seen in one run of frames, and dies.
    pub fn tracks(known: f64) -> Self {
        Self { pattern: Pattern::Tracks, ..Self::uniform(known) }
    }

    /// Lost limbs: outlying parts of 8% of the points vanish whole, each for a fifth of the sequence.
    pub fn limbs(known: f64) -> Self {
        Self { pattern: Pattern::Limbs, ..Self::uniform(known) }
    }

    /// Adds Gaussian noise to every coordinate, with this standard deviation in the truth's units.
    pub fn noise(self, deviation: f64) -> Self {
        Self { noise: deviation, ..self }
    }

    /// Gives a `share` of the points noise of this standard deviation instead.
    pub fn outliers(self, share: f64, deviation: f64) -> Self {
        Self { outlier_share: share, outlier_deviation: deviation, ..self }
    }

    /// Throws a point by about `distance` for 1 to 5 frames, `count` times.
    pub fn bursts(self, count: usize, distance: f64) -> Self {
        Self { faults: Faults { bursts: (count, distance), ..self.faults }, ..self }
    }

    /// Gives a point's label to a reflection that stands `distance` away, for 10 to 60 frames, `count` times.
    pub fn ghosts(self, count: usize, distance: f64) -> Self {
        Self { faults: Faults { ghosts: (count, distance), ..self.faults }, ..self }
    }

    /// Repeats a point's last position for 10 to 60 frames, `count` times.
    pub fn held(self, count: usize) -> Self {
        Self { faults: Faults { held: count, ..self.faults }, ..self }
    }

    /// Exchanges the labels of two neighbours for 10 to 60 frames, `count` times.
    pub fn swaps(self, count: usize) -> Self {
        Self { faults: Faults { swaps: count, ..self.faults }, ..self }
    }

    /// What a sensor with these faults would deliver. The mask does not depend on the noise
    /// or on the wrong samples.
    ///
    /// # Errors
    /// If a setting is out of range, or `truth` is incomplete.
    pub fn apply<T: Scalar>(&self, truth: &Sequence<T>, seed: u64) -> Result<Observations<T>> {
        let damage = self;
        precompiled!(T, |damage: &Damage,
                         truth: &Sequence<T>,
                         seed: u64|
         -> Result<Observations<T>> {
            damage.check()?;
            truth.check_complete("the truth")?;
            let (shape, rng) = (truth.shape(), &mut Pcg64::seed_from_u64(seed));
            let seen = damage.mask(shape, &|frame| cloud(truth, frame), rng);
            let mut sequence = truth.clone();
            if damage.noise > 0.0 || damage.outlier_share > 0.0 {
                for point in sequence.values_mut().chunks_exact_mut(shape.dims) {
                    let deviation = if rng.random_bool(damage.outlier_share) {
                        damage.outlier_deviation
                    } else {
                        damage.noise
                    };
                    point.iter_mut().for_each(|x| {
                        *x += T::of(deviation * rng.sample::<f64, _>(StandardNormal))
                    });
                }
            }
            damage.faults.apply(&mut sequence, rng);
            Observations::with_mask(sequence, &seen)
        })
    }

    /// By frame and point, what is observed. `cloud_in` gives the true positions in a frame.
    fn mask(
        &self,
        shape: Shape,
        cloud_in: &dyn Fn(usize) -> Vec<Vector>,
        rng: &mut Pcg64,
    ) -> Vec<bool> {
        let (Shape { frames, points, .. }, first) = (shape, cloud_in(0));
        let mut seen = match &self.pattern {
            Pattern::Uniform => {
                (0..frames * points).map(|_| rng.random::<f64>() < self.known).collect()
            }
            Pattern::Holes => {
                let lengths = frames / 16 + 1..=frames.div_ceil(4);
                self.hide_runs(shape, lengths, rng, |rng| {
                    patch(&first, rng.random_range(0..points), points / 50)
                })
            }
            Pattern::Gaps(lengths) => {
                self.hide_runs(shape, lengths.clone(), rng, |rng| vec![rng.random_range(0..points)])
            }
            Pattern::Limbs => {
                let lengths = frames.div_ceil(5)..=frames.div_ceil(5);
                self.hide_runs(shape, lengths, rng, |rng| {
                    patch(&first, outlying(&first, rng), points * 2 / 25)
                })
            }
            Pattern::Camera => camera(shape, cloud_in, self.known, rng),
            Pattern::Tracks => lifetimes(shape, self.known, rng),
        };
        for point in 0..points {
            if !(0..frames).any(|frame| seen[frame * points + point]) {
                seen[rng.random_range(0..frames) * points + point] = true;
            }
        }
        seen
    }

    fn check(&self) -> Result<()> {
        let (known, outliers) = (self.known, self.outlier_share);
        check("the known share", known, known > 0.0 && known <= 1.0, "above 0 and at most 1")?;
        check("the share of outliers", outliers, (0.0..=1.0).contains(&outliers), "from 0 to 1")?;
        check_non_negative("the noise", self.noise)?;
        check_non_negative("the outliers' deviation", self.outlier_deviation)?;
        check_non_negative("the distance of a burst", self.faults.bursts.1)?;
        check_non_negative("the distance of a ghost", self.faults.ghosts.1)?;
        if let Pattern::Gaps(lengths) = &self.pattern {
            check_count("the shortest gap", *lengths.start())?;
            let possible = !lengths.is_empty() && *lengths.end() <= Shape::MAX_SIDE;
            check("the longest gap", *lengths.end() as f64, possible, "from the shortest to 2^30")?;
        }
        Ok(())
    }

    /// Hides a random `group` of points for a random run of frames, until enough is hidden.
    fn hide_runs(
        &self,
        Shape { frames, points, .. }: Shape,
        lengths: RangeInclusive<usize>,
        rng: &mut Pcg64,
        group: impl Fn(&mut Pcg64) -> Vec<usize>,
    ) -> Vec<bool> {
        let (mut seen, mut left) = (vec![true; frames * points], frames * points);
        while left as f64 > self.known * seen.len() as f64 {
            let length = rng.random_range(lengths.clone());
            let end = rng.random_range(1..frames + length);
            let group = group(rng);
            for frame in end.saturating_sub(length)..end.min(frames) {
                for point in &group {
                    left -= usize::from(std::mem::take(&mut seen[frame * points + point]));
                }
            }
        }
        seen
    }
}
