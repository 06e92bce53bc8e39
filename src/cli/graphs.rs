//! The flags that say how the points are joined.

use std::path::Path;

use clap::Args;

use crate::cli::Result;
use crate::cli::input::Input;
use crate::graph::Graph;
use crate::io::Description;
use crate::{Scalar, Sequence, Shape};

#[derive(Args)]
#[command(next_help_heading = "Graph")]
pub struct GraphArgs {
    /// Faces that join the points: an NPY array, or a PLY or OBJ file [default: the input's]
    #[arg(long, value_name = "FACES")]
    mesh: Option<Input>,
    /// Do not use the input's own faces as the graph
    #[arg(long, conflicts_with = "mesh")]
    no_mesh: bool,
    /// A complete sequence that gives the graphs and nothing else
    #[arg(long, value_name = "COMPLETE")]
    graph_from: Option<Input>,
}

impl GraphArgs {
    /// The files that no output may replace.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.mesh.iter().chain(&self.graph_from).filter_map(Input::file)
    }

    /// The flag of a graph that only a solver could use, if any. A picture has a use for a mesh too.
    pub fn flag(&self, has_picture: bool) -> Option<&'static str> {
        let mesh = (self.mesh.is_some() && !has_picture).then_some("--mesh");
        mesh.or(self.graph_from.is_some().then_some("--graph-from"))
    }

    pub fn faces(&self, description: &Description) -> Result<Vec<Vec<usize>>> {
        faces(self.mesh.as_ref(), description)
    }

    /// The graph of `faces`, and the complete sequence that gives the graphs.
    pub fn load<T: Scalar>(
        &self,
        faces: &[Vec<usize>],
        shape: Shape,
    ) -> Result<(Option<Graph>, Option<Sequence<T>>)> {
        let mesh = graph(if self.no_mesh { &[] } else { faces }, shape.points)?;
        let read = |input: &Input| Result::<_>::Ok(input.open()?.read()?);
        Ok((mesh, self.graph_from.as_ref().map(read).transpose()?))
    }
}

/// The faces of the `mesh` file, or else the recording's own.
pub fn faces(mesh: Option<&Input>, of: &Description) -> Result<Vec<Vec<usize>>> {
    mesh.map_or_else(|| Ok(of.faces.clone()), |mesh| mesh.faces(of.shape.points))
}

/// The graph of the sides of `faces`, if there are any.
pub fn graph(faces: &[Vec<usize>], points: usize) -> Result<Option<Graph>> {
    Ok((!faces.is_empty()).then(|| Graph::from_faces(points, faces)).transpose()?)
}
