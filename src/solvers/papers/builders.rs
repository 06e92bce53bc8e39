//! The builder methods that several solvers share. Each solver wraps one `Model`.

/// Gives a wrapper of a `Model` the listed groups of builder methods.
macro_rules! model_solver {
    ($solver:ident, $($group:ident),*) => {
        $(model_solver!(@$group $solver);)*
    };
    (@rank $solver:ident) => {
        impl $solver {
            /// τ ≥ 0, the weight of the nuclear norm. At 1 it would shrink away white noise with
            /// the energy of the motion. The default is 10⁻⁴, which all but passes through the
            /// observations; when denoising, it follows the error on held-out points.
            pub fn rank_weight(mut self, tau: f64) -> Self {
                self.0.set(Term::Rank, tau);
                self
            }

            /// The same solver, which first [tunes](crate::solvers::Tuned) its weights by hold-out.
            pub fn tuned(self) -> super::tuned::Tuned<Self> {
                super::tuned::Tuned(self.0, std::marker::PhantomData)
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
                self.0.set(Term::Graph, gamma);
                self
            }

            /// The graph of the points, such as a mesh. It also locates points that were never
            /// observed. Without one, the graph is estimated from a pass of CoPC;
            /// [`GraphRecipe`](crate::solvers::GraphRecipe) shows how to do better when gaps are long.
            pub fn graph(mut self, graph: &$crate::graph::Graph) -> Self {
                self.0.graph = Some(graph.clone());
                self
            }

            /// How to build the graph of the points, when none is given.
            pub fn recipe(mut self, recipe: super::graphs::GraphRecipe) -> Self {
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
                self.0.cluster_frames = Some(frames);
                self
            }
        }
    };
}
pub(super) use model_solver;
