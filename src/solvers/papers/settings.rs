//! The builder methods that several solvers share. Each solver wraps one `Model`.

use crate::solvers::admm::{Model, Weight};
use crate::{Observations, Result, Run, Scalar};

/// A solver whose weights a hold-out can tune.
pub(crate) trait Tunable: Clone {
    fn model(&self) -> &Model;

    fn from_model(model: Model) -> Self;

    /// The weights of the terms that are in use.
    fn weights(&self) -> Vec<Weight> {
        Weight::ALL.into_iter().filter(|&weight| self.model().has(weight)).collect()
    }

    /// A copy with one weight, set or derived, multiplied by `factor`. The weights that are derived
    /// follow τ, so scaling τ trades the data against the whole prior.
    fn scaled(&self, weight: Weight, factor: f64) -> Self {
        let mut model = self.model().clone();
        model.scale(weight, factor);
        Self::from_model(model)
    }

    /// A copy that holds the graphs which it would estimate from `observed`.
    fn with_graphs<T: Scalar>(&self, observed: &Observations<T>, run: Run<'_, T>) -> Result<Self> {
        self.model().with_graphs(observed, run).map(Self::from_model)
    }
}

/// Implements `Solver` for a wrapper of a `Model`, and the listed groups of builder methods.
macro_rules! model_solver {
    ($solver:ident, $name:literal, $($group:ident),*) => {
        impl<T: $crate::Scalar> $crate::Solver<T> for $solver {
            fn name(&self) -> &'static str {
                $name
            }

            fn solve_with(
                &self,
                observed: &$crate::Observations<T>,
                run: $crate::Run<'_, T>,
            ) -> $crate::Result<$crate::Solution<T>> {
                self.0.solve($name, observed, run)
            }
        }

        $(model_solver!(@$group $solver);)*
    };
    (@rank $solver:ident) => {
        impl $crate::solvers::papers::Tunable for $solver {
            fn model(&self) -> &Model {
                &self.0
            }

            fn from_model(model: Model) -> Self {
                Self(model)
            }
        }

        impl $solver {
            /// τ ≥ 0, the weight of the nuclear norm. At 1 it would shrink away white noise with
            /// the energy of the motion. The default is 10⁻⁴, which all but passes through the
            /// observations; when denoising, it follows the error on held-out points.
            pub fn rank_weight(mut self, tau: f64) -> Self {
                self.0.set(Weight::Rank, tau);
                self
            }

            /// The same solver, which first [tunes](crate::solvers::Tuned) its weights by hold-out.
            pub fn tuned(self) -> $crate::solvers::Tuned<Self> {
                $crate::solvers::Tuned(self)
            }

            /// Minimises the paper's objective to the letter: τ is in the input's units, and
            /// nothing is centred. With [`Run::denoise`](crate::Run::denoise), the result is the
            /// minimiser at the observed points too.
            pub fn literal(mut self, literal: bool) -> Self {
                self.0.literal = literal;
                self
            }

            /// Fixes ADMM's penalty ρ > 0, which sets the speed but not the answer. By default it
            /// adapts so that the primal and dual residuals stay alike.
            pub fn penalty(mut self, rho: f64) -> Self {
                self.0.penalty = Some(rho);
                self
            }

            /// Fixes ADMM's over-relaxation, 0 < α < 2. By default it is 1.6, or 1 while the rank is low.
            pub fn relaxation(mut self, alpha: f64) -> Self {
                self.0.relaxation = Some(alpha);
                self
            }

            /// How singular values are thresholded. The default chooses by cost.
            pub fn svt(mut self, method: $crate::linalg::SvtMethod) -> Self {
                self.0.svt = method;
                self
            }
        }
    };
    (@graph $solver:ident) => {
        impl $solver {
            /// γ ≥ 0, the weight of the graph of the points. It has no unit. The default follows
            /// from the input, and is listed in [`Report::settings`](crate::solvers::Report::settings).
            pub fn graph_weight(mut self, gamma: f64) -> Self {
                self.0.set(Weight::Graph, gamma);
                self
            }

            /// The graph of the points, such as a mesh. It also locates points that were never
            /// seen. Without one, the graph is estimated from a pass of CoPC.
            pub fn graph(mut self, graph: &$crate::graph::Graph) -> Self {
                self.0.graph = Some(graph.clone());
                self
            }

            /// How to build the graph of the points, when none is given.
            pub fn recipe(mut self, recipe: $crate::solvers::GraphRecipe) -> Self {
                self.0.recipe = recipe;
                self
            }

            /// The kind of Laplacian.
            pub fn laplacian(mut self, kind: $crate::graph::Laplacian) -> Self {
                self.0.laplacian = kind;
                self
            }

            /// The papers' "perfectly known Laplacian": builds the graphs that were not given from
            /// a complete sequence, and keeps nothing else of it. Call it after the other settings.
            ///
            /// # Errors
            /// If the sequence is incomplete, or the recipe is out of range.
            pub fn graph_from<T: $crate::Scalar>(
                mut self,
                complete: &$crate::Sequence<T>,
            ) -> $crate::Result<Self> {
                self.0.take_graphs(complete)?;
                Ok(self)
            }
        }
    };
    (@clusters $solver:ident) => {
        impl $solver {
            /// The most frames in a cluster; the sequence is cut evenly. The default is 15.
            pub fn cluster_frames(mut self, frames: usize) -> Self {
                self.0.cluster_frames = frames;
                self
            }
        }
    };
}
pub(super) use model_solver;

/// The papers' number of frames in a cluster.
pub(super) const CLUSTER_FRAMES: usize = 15;
