//! Laplacian interpolation, frame by frame. The CoPC paper describes these baselines in words only,
//! and the definitions here follow that description.

use rayon::prelude::*;

use crate::graph::Graph;
use crate::linalg::ConjugateGradient;
use crate::solvers::admm::{Model, Weight, bridge_alone};
use crate::solvers::tracks::Units;
use crate::solvers::{GraphRecipe, Monitor, Run, Solution, Solver, Status};
use crate::{Observations, Result, Scalar, Sequence, Shape};

const TOLERANCE: f64 = 1e-4;
const MAX_ITERATIONS: usize = 2000;

/// SLI, spatial Laplacian interpolation: in each frame, every missing point is the weighted mean
/// of its neighbours in the graph, and the observed points are fixed.
///
/// Where a frame sees nothing of a part of the graph, that part is interpolated in time. The
/// [tolerance](Run::tolerance), 10⁻⁴, and the iteration limit, 2000, apply to each frame's conjugate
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
                Self(Model::with_terms(&[Weight::Graph]))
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

        impl<T: Scalar> Solver<T> for $solver {
            fn name(&self) -> &'static str {
                $name
            }

            fn solve_with(
                &self,
                observed: &Observations<T>,
                run: Run<'_, T>,
            ) -> Result<Solution<T>> {
                solve(&self.0, $follow_motion, observed, run.denoise(false).start($name, observed)?)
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
    observed: &Observations<T>,
    mut monitor: Monitor<'_, T>,
) -> Result<Solution<T>> {
    let graph = model.point_graph(observed, &mut monitor)?;
    let solver = ConjugateGradient::default()
        .tolerance(monitor.tolerance(TOLERANCE))
        .max_iterations(monitor.max_iterations(MAX_ITERATIONS));
    let membrane = Membrane { components: graph.components(), graph, solver };
    let (Shape { frames, points, dims }, units) = (observed.shape(), Units::of(observed));
    let cloud_of = |frame: usize| -> Vec<Vector> {
        let scaled = |point: &[T], axis: usize| {
            point.get(axis).map_or(0.0, |value| (value.as_f64() - units.origin[axis]) / units.scale)
        };
        let positions = observed.sequence().frame(frame).chunks_exact(dims);
        positions.map(|point| std::array::from_fn(|axis| scaled(point, axis))).collect()
    };
    let mut estimate = observed.sequence().clone();
    let (mut status, mut previous) = (Status::Converged, vec![[f64::NAN; 4]; points]);
    let batch = if follow_motion { 1 } else { 4 * rayon::current_num_threads() };
    for first in (0..frames).step_by(batch) {
        let fill = |frame| membrane.fill(cloud_of(frame), &previous);
        let filled = (first..frames.min(first + batch))
            .into_par_iter()
            .map(fill)
            .collect::<Result<Vec<_>>>()?;
        let residual = filled.iter().map(|filled| filled.1).fold(0.0, f64::max);
        for (frame, (cloud, _)) in (first..).zip(filled) {
            write(&mut estimate, frame, &cloud, units);
            for (previous, position) in previous.iter_mut().zip(cloud) {
                if follow_motion && !position[0].is_nan() {
                    *previous = position;
                }
            }
        }
        if residual > monitor.tolerance(TOLERANCE) {
            status = Status::IterationLimit;
        }
        if let Some(reason) = monitor.record("interpolating", residual) {
            status = reason;
            break;
        }
    }
    bridge_alone(&mut estimate, observed);
    monitor.finish(estimate, status)
}

fn write<T: Scalar>(estimate: &mut Sequence<T>, frame: usize, cloud: &[Vector], units: Units) {
    for (point, position) in cloud.iter().enumerate() {
        for (axis, value) in estimate.point_mut(frame, point).iter_mut().enumerate() {
            *value = T::of(position[axis] * units.scale + units.origin[axis]);
        }
    }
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
