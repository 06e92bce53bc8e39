//! The graph type, and the graphs that are given rather than searched for.

use std::sync::Arc;

use rayon::prelude::*;
use sprs::CsMat;

use crate::error::{check_count, check_non_negative};
use crate::{Error, Result, Shape};

/// An undirected graph with positive weights and no loops. Clones share their storage.
#[derive(Debug, Clone, PartialEq)]
pub struct Graph {
    adjacency: Arc<CsMat<f64>>,
}

impl Graph {
    /// Joins each listed pair with weight 1. Loops are dropped, and repeats count once.
    ///
    /// # Errors
    /// If an edge names a vertex that does not exist, or `vertices` is 0 or above 2³⁰.
    pub fn from_edges(
        vertices: usize,
        edges: impl IntoIterator<Item = (usize, usize)>,
    ) -> Result<Self> {
        Self::from_weighted_edges(vertices, edges.into_iter().map(|(a, b)| (a, b, 1.0)))
    }

    /// Joins each listed pair with its weight. Loops and weights of 0 are dropped, and of repeated
    /// edges the heaviest is kept.
    ///
    /// # Errors
    /// As [`from_edges`](Self::from_edges), and if a weight is negative or not finite.
    pub fn from_weighted_edges(
        vertices: usize,
        edges: impl IntoIterator<Item = (usize, usize, f64)>,
    ) -> Result<Self> {
        check_vertex_count(vertices)?;
        let checked = edges.into_iter().enumerate().map(|(position, (a, b, weight))| {
            let [a, b] = [a, b].map(|vertex| check_vertex("edge", position, vertex, vertices));
            Ok((a?, b?, check_non_negative("an edge's weight", weight)?))
        });
        Ok(Self::assemble(vertices, &checked.collect::<Result<Vec<_>>>()?))
    }

    /// The sides of a mesh's polygons, with weight 1. Vertices are counted from zero.
    ///
    /// # Errors
    /// If a face names a vertex that does not exist, or `vertices` is 0 or above 2³⁰.
    pub fn from_faces(
        vertices: usize,
        faces: impl IntoIterator<Item = impl AsRef<[usize]>>,
    ) -> Result<Self> {
        check_vertex_count(vertices)?;
        let mut edges = Vec::new();
        for (position, face) in faces.into_iter().enumerate() {
            let corners = face.as_ref();
            for (&a, &b) in corners.iter().zip(corners.iter().cycle().skip(1)) {
                let [a, b] = [a, b].map(|vertex| check_vertex("face", position, vertex, vertices));
                edges.push((a?, b?, 1.0));
            }
        }
        Ok(Self::assemble(vertices, &edges))
    }

    /// Joins each vertex to the next: the graph of frames in time.
    ///
    /// # Errors
    /// If `vertices` is 0 or above 2³⁰.
    pub fn chain(vertices: usize) -> Result<Self> {
        Self::from_edges(vertices, (1..vertices).map(|next| (next - 1, next)))
    }

    /// The number of vertices.
    pub fn vertex_count(&self) -> usize {
        self.adjacency.rows()
    }

    /// The number of edges.
    pub fn edge_count(&self) -> usize {
        self.adjacency.nnz() / 2
    }

    /// The symmetric matrix of weights, in compressed rows.
    pub fn adjacency(&self) -> &CsMat<f64> {
        &self.adjacency
    }

    /// The vertices joined to `vertex`, in increasing order.
    ///
    /// # Panics
    /// If `vertex` is out of range, as a slice does.
    pub fn neighbours(&self, vertex: usize) -> &[usize] {
        &self.adjacency.indices()[self.adjacency.indptr().outer_inds_sz(vertex)]
    }

    /// For each vertex, the lowest vertex of its connected component.
    pub fn components(&self) -> Vec<usize> {
        let mut labels = vec![usize::MAX; self.vertex_count()];
        let mut pending = Vec::new();
        for root in 0..labels.len() {
            pending.push(root);
            while let Some(vertex) = pending.pop() {
                if labels[vertex] == usize::MAX {
                    labels[vertex] = root;
                    pending.extend(self.neighbours(vertex));
                }
            }
        }
        labels
    }

    /// The graph among the distinct vertices `picks`, numbered by their place in that list.
    pub(crate) fn select(&self, picks: &[u32]) -> Self {
        self.contract(picks.len(), picks.iter().copied().zip(0..))
    }

    /// The graph of `vertices` new vertices, each of which takes the edges of the old ones that
    /// `(old, new)` pairs give to it.
    pub(crate) fn contract(
        &self,
        vertices: usize,
        pairs: impl Iterator<Item = (u32, u32)>,
    ) -> Self {
        let mut places = vec![None; self.vertex_count()];
        pairs.for_each(|(old, new)| places[old as usize] = Some(new));
        if vertices == places.len() && (0..).zip(&places).all(|(old, &new)| new == Some(old)) {
            return self.clone();
        }
        let kept = places
            .iter()
            .zip(self.adjacency.outer_iterator())
            .filter_map(|(&a, row)| Some((a?, row)));
        let mut edges = Vec::new();
        for (a, row) in kept {
            edges.extend(
                row.iter()
                    .filter_map(|(b, &weight)| Some((a, places[b].filter(|&b| a < b)?, weight))),
            );
        }
        Self::assemble(vertices, &edges)
    }

    /// Every vertex that a path joins to a source, but for the sources themselves, nearest first.
    /// Each comes with the neighbour by which it is reached, and its distance in edges.
    pub(crate) fn breadth_first(&self, mut is_source: Vec<bool>) -> Vec<[usize; 3]> {
        let sources = (0..is_source.len()).filter(|&vertex| is_source[vertex]);
        let mut reached = Vec::from_iter(sources.map(|vertex| [vertex, vertex, 0]));
        let (count, mut visited) = (reached.len(), 0);
        while let Some(&[vertex, _, depth]) = reached.get(visited) {
            let fresh = self
                .neighbours(vertex)
                .iter()
                .filter(|&&next| !std::mem::replace(&mut is_source[next], true));
            reached.extend(fresh.map(|&next| [next, vertex, depth + 1]));
            visited += 1;
        }
        reached.split_off(count)
    }

    /// Builds the matrix from edges whose ends and weights are known to be valid.
    pub(crate) fn assemble(vertices: usize, edges: &[(u32, u32, f64)]) -> Self {
        let kept = || edges.iter().filter(|&&(a, b, weight)| a != b && weight > 0.0);
        let mut degrees = vec![0; vertices];
        kept().flat_map(|&(a, b, _)| [a, b]).for_each(|end| degrees[end as usize] += 1);
        let mut rows: Vec<Vec<(u32, f64)>> = degrees.into_iter().map(Vec::with_capacity).collect();
        for &(a, b, weight) in kept() {
            rows[a as usize].push((b, weight));
            rows[b as usize].push((a, weight));
        }
        rows.par_iter_mut().for_each(|row| {
            row.sort_unstable_by(|a, b| a.0.cmp(&b.0).then(b.1.total_cmp(&a.1)));
            row.dedup_by_key(|entry| entry.0);
        });
        let mut starts = vec![0];
        rows.iter().for_each(|row| starts.push(starts[starts.len() - 1] + row.len()));
        let (columns, weights) =
            rows.iter().flatten().map(|&(column, weight)| (column as usize, weight)).unzip();
        Self { adjacency: Arc::new(CsMat::new((vertices, vertices), starts, columns, weights)) }
    }
}

fn check_vertex_count(vertices: usize) -> Result<()> {
    match check_count("the number of vertices", vertices)? {
        ..=Shape::MAX_SIDE => Ok(()),
        _ => Err(Error::TooLarge { what: "vertices", limit: Shape::MAX_SIDE }),
    }
}

fn check_vertex(
    what: &'static str,
    position: usize,
    vertex: usize,
    vertices: usize,
) -> Result<u32> {
    if vertex < vertices {
        Ok(vertex as u32)
    } else {
        Err(Error::VertexOutOfRange { what, position, vertex, vertices })
    }
}
