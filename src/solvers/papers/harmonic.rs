//! Laplacian interpolation, frame by frame. The CoPC paper describes these baselines in words only,
//! and the definitions here follow that description.

use rayon::prelude::*;

use super::admm::Prepared;
use super::clusters::Share;
use super::graphs::GraphRecipe;
use super::model::{Model, Term};
use super::thin_frames::fewest_observations;
use super::tuning::HARMONIC_LIMITS;
use crate::graph::Graph;
use crate::linalg::ConjugateGradient;
use crate::solvers::estimator::{Estimate, Estimator, Method, Problem};
use crate::solvers::report::Status;
use crate::tracks::Tracks;
use crate::tracks::anchors::anchored;
use crate::{Result, Scalar, Shape};

/// SLI, spatial Laplacian interpolation: in each frame, every missing point is the weighted mean
/// of its neighbours in the graph, and the observed points are fixed.
///
/// Where a frame observes nothing of a part of the graph, that part is interpolated in time. The
/// [tolerance](crate::Run::tolerance), 10⁻⁴, and the iteration limit, 2000, apply to each frame's conjugate
/// gradients.
///
/// ```
/// use pointfill::{Observations, Solver, graph::Graph, solvers::Sli};
///
/// let observed = Observations::from_matrix(&[0.0, f64::NAN, f64::NAN, 3.0], 1, 4)?;
/// let solution = Sli::default().graph(&Graph::chain(4)?).solve(&observed)?;
/// assert!((solution.sequence().values()[1] - 1.0).abs() < 1e-9);
/// # Ok::<(), pointfill::Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct Sli(Model);

/// STLI, spatio-temporal Laplacian interpolation: [`Sli`] of the motion. The first frame is filled
/// by SLI. In each later one, a missing point moves from the frame before by the weighted mean of
/// its neighbours' motion vectors.
#[derive(Debug, Clone)]
#[must_use]
pub struct Stli(Model);

macro_rules! harmonic_solver {
    ($solver:ident, $name:literal, $follow_motion:literal) => {
        impl Default for $solver {
            fn default() -> Self {
                Self(Model::with_terms($name, &[Term::Graph]))
            }
        }

        impl $solver {
            /// The graph of the points, such as a mesh. Without one, the graph is estimated from a
            /// pass of CoPC.
            pub fn graph(mut self, graph: &Graph) -> Self {
                self.0.graph = Some(graph.clone());
                self
            }

            /// How to build the graph of the points, when none is given.
            pub fn recipe(mut self, recipe: GraphRecipe) -> Self {
                self.0.recipe = recipe;
                self
            }
        }

        impl<T: Scalar> Estimator<T> for $solver {
            fn method(&self) -> Method<'_> {
                Method { denoises: false, ..Estimator::<T>::method(&self.0) }
            }

            fn check(&self, shape: Shape) -> Result<()> {
                self.0.check(shape)
            }

            fn estimate(&self, tracks: Tracks<T>, problem: &Problem<'_, T>) -> Result<Estimate<T>> {
                solve(&self.0, $follow_motion, tracks, problem)
            }
        }
    };
}
harmonic_solver!(Sli, "sli", false);
harmonic_solver!(Stli, "stli", true);

/// A position or a motion vector, padded to one vector register.
type Vector = [f64; 4];

fn solve<T: Scalar>(
    model: &Model,
    follow_motion: bool,
    mut tracks: Tracks<T>,
    problem: &Problem<'_, T>,
) -> Result<Estimate<T>> {
    let (Shape { frames, points, dims }, monitor) = (tracks.shape, problem.monitor);
    let graph =
        Prepared::new(model, &tracks, problem, &Share::whole(frames))?.point_graph().clone();
    let tolerance = monitor.tolerance(HARMONIC_LIMITS.0);
    let solver = ConjugateGradient::default()
        .tolerance(tolerance)
        .max_iterations(monitor.max_iterations(HARMONIC_LIMITS.1));
    let membrane = Membrane { components: graph.components(), graph, solver };
    let placed = anchored(&tracks, &membrane.components, |usual| fewest_observations(dims, usual));
    let (mut status, mut previous) = (Status::Converged, vec![[f64::NAN; 4]; points]);
    let batch = if follow_motion { 1 } else { 4 * rayon::current_num_threads() };
    for first in (0..frames).step_by(batch).take_while(|_| !monitor.is_interrupted()) {
        let batch = first..frames.min(first + batch);
        let fill = |frame| membrane.fill(cloud_of(&tracks, frame), &previous);
        let filled = batch.clone().into_par_iter().map(fill).collect::<Result<Vec<_>>>()?;
        let residual = filled.iter().map(|filled| filled.1).fold(0.0, f64::max);
        for (frame, (cloud, _)) in batch.clone().zip(filled) {
            for (point, position) in
                cloud.into_iter().enumerate().filter(|(_, position)| !position[0].is_nan())
            {
                tracks
                    .at_mut(point, frame)
                    .iter_mut()
                    .zip(position)
                    .for_each(|(value, found)| *value = T::of(found));
                if follow_motion {
                    previous[point] = position;
                }
            }
        }
        if residual > tolerance {
            status = Status::IterationLimit;
        }
        monitor.record("interpolating", residual);
    }
    Ok(Estimate { placed, ..Estimate::new(tracks, monitor.interruption().unwrap_or(status)) })
}

/// One frame, with NaN for its missing points.
fn cloud_of<T: Scalar>(tracks: &Tracks<T>, frame: usize) -> Vec<Vector> {
    let position = |point| match tracks.is_observed(point, frame) {
        true => std::array::from_fn(|axis| {
            tracks.at(point, frame).get(axis).map_or(0.0, |value| value.as_f64())
        }),
        false => [f64::NAN; 4],
    };
    (0..tracks.shape.points).map(position).collect()
}

/// Harmonic interpolation over a graph.
struct Membrane {
    graph: Graph,
    components: Vec<usize>,
    solver: ConjugateGradient<f64>,
}

impl Membrane {
    /// Fills the NaN points of `cloud` by interpolating its offsets from `base`, which counts as
    /// zero where it is NaN. Components without an observed point stay NaN. Also returns the
    /// residual.
    fn fill(&self, mut cloud: Vec<Vector>, base: &[Vector]) -> Result<(Vec<Vector>, f64)> {
        let base = |point: usize| if base[point][0].is_nan() { [0.0; 4] } else { base[point] };
        let mut anchors = vec![None; cloud.len()];
        for (point, position) in
            cloud.iter().enumerate().filter(|(_, position)| !position[0].is_nan())
        {
            let (sum, count) = anchors[self.components[point]].unwrap_or(([0.0; 4], 0.0));
            anchors[self.components[point]] =
                Some((add(add(sum, 1.0, *position), -1.0, base(point)), count + 1.0));
        }
        // Offsets are taken from their mean over the component, which is also the first guess.
        let rest = |point: usize| {
            anchors[self.components[point]]
                .map(|(sum, count): (Vector, f64)| add(base(point), count.recip(), sum))
        };
        let free: Vec<usize> = (0..cloud.len())
            .filter(|&point| cloud[point][0].is_nan() && rest(point).is_some())
            .collect();
        let mut places = vec![None; cloud.len()];
        free.iter().enumerate().for_each(|(place, &point)| places[point] = Some(place));

        let (mut degrees, mut rhs) = (vec![[0.0; 4]; free.len()], vec![[0.0; 4]; free.len()]);
        let mut links = Vec::new();
        for (place, &point) in free.iter().enumerate() {
            for (other, &weight) in
                self.graph.adjacency().outer_view(point).iter().flat_map(|row| row.iter())
            {
                degrees[place] = add(degrees[place], weight, [1.0; 4]);
                match places[other] {
                    Some(other) => links.push((place as u32, other as u32, weight)),
                    None => {
                        rhs[place] = add(
                            rhs[place],
                            weight,
                            add(cloud[other], -1.0, rest(other).unwrap_or_default()),
                        )
                    }
                }
            }
        }
        let multiply = |offsets: &[f64], out: &mut [f64]| {
            (out.iter_mut().zip(offsets).zip(degrees.as_flattened()))
                .for_each(|((out, offset), degree)| *out = degree * offset);
            let (offsets, out) = (offsets.as_chunks::<4>().0, out.as_chunks_mut::<4>().0);
            for &(place, other, weight) in &links {
                out[place as usize] = add(out[place as usize], -weight, offsets[other as usize]);
            }
        };
        let mut offsets = vec![[0.0; 4]; free.len()];
        let outcome = self.solver.clone().solve(
            multiply,
            degrees.as_flattened(),
            rhs.as_flattened(),
            offsets.as_flattened_mut(),
        )?;
        for (&point, offset) in free.iter().zip(offsets) {
            cloud[point] = add(offset, 1.0, rest(point).unwrap_or_default());
        }
        Ok((cloud, outcome.residual))
    }
}

/// a + weight·b.
#[inline(always)]
fn add(a: Vector, weight: f64, b: Vector) -> Vector {
    std::array::from_fn(|axis| a[axis] + weight * b[axis])
}
