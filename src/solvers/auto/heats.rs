//! Cheap trials on excerpts of a dense cloud, which decide who gets a trial on all of it.

use super::excerpt::Excerpt;
use crate::solvers::validation::calibration::Miss;
use crate::solvers::validation::split::{Score, Split};
use crate::solvers::{Copc, Effort, MarkerGp, Monitor, Spline};
use crate::{Observations, Result, Scalar, Solver};

/// The favourite has found real structure if the spline's error is this many times its own.
const CONVINCING: f64 = 5.0;
/// An excerpt handicaps CoPC, so it goes on unless its error is this many times the favourite's.
const HOPELESS: f64 = 2.5;

/// Up to this many points may still be the markers of several people.
const MANY_MARKERS: usize = 500;

pub(super) struct Heats<'a, T> {
    pub observed: &'a Observations<T>,
    /// The favourite's errors on the points that it held out.
    pub misses: &'a [Miss],
    pub monitor: &'a Monitor<'a, T>,
}

/// A rival after its heat.
pub(super) struct Rival<T> {
    pub solver: Box<dyn Solver<T>>,
    /// Its error over the favourite's, if it was tried.
    pub handicap: Option<f64>,
    pub goes_on: bool,
}

impl<T: Scalar> Heats<'_, T> {
    /// The rivals, and whether the favourite has convinced.
    pub fn run(&self, effort: Effort) -> Result<(Vec<Rival<T>>, bool)> {
        let few_points = Excerpt::few_points(self.observed, self.misses);
        let spline = self.heat(Spline, &few_points, 1.0)?;
        let convincing = spline.handicap.is_some_and(|handicap| handicap > CONVINCING);
        // A quick solve has no time for rivals that are slower than itself.
        let doubtful = !convincing && effort > Effort::Quick;
        let mut rivals = vec![spline];
        // Nothing about a plain matrix suggests that its columns have neighbours.
        if doubtful || self.observed.shape().dims == 1 {
            rivals.push(Rival { solver: Box::new(Copc::default()), handicap: None, goes_on: true });
        } else if effort > Effort::Quick {
            rivals.push(self.heat(
                Copc::default(),
                &Excerpt::few_points_and_frames(self.observed, self.misses),
                HOPELESS,
            )?);
        }
        if doubtful || self.observed.shape().points <= MANY_MARKERS {
            rivals.push(self.heat(MarkerGp::default(), &few_points, 1.0)?);
        }
        Ok((rivals, convincing))
    }

    /// Tries `solver` on the favourite's misses that lie in `excerpt`.
    fn heat(
        &self,
        solver: impl Solver<T> + 'static,
        excerpt: &Excerpt,
        bar: f64,
    ) -> Result<Rival<T>> {
        let misses: Vec<Miss> =
            self.misses.iter().filter_map(|miss| excerpt.locate(miss)).collect();
        let mut handicap = None;
        if let Some(whole) = excerpt.take(self.observed)?
            && let Some(split) = Split::repeating(&whole, &misses)?
        {
            let filled = solver.solve_with(&split.training, self.monitor.nested())?;
            handicap = Some(split.score(filled.sequence()).rms / Score::of(&misses).rms)
                .filter(|ratio| ratio.is_finite());
        }
        Ok(Rival {
            solver: Box::new(solver),
            handicap,
            goes_on: handicap.is_some_and(|handicap| handicap < bar),
        })
    }
}
