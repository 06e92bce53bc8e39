//! Graph Laplacians.

use sprs::CsMat;

use super::adjacency::Graph;

/// A kind of Laplacian, for the weights A and the diagonal matrix D of their row sums. The row of
/// an isolated vertex is zero in both.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum Laplacian {
    /// L = D − A, which is symmetric. CoPC's family uses it.
    #[default]
    Combinatorial,
    /// L = I − D⁻¹A: each vertex less the mean of its neighbours. GMC uses it.
    RandomWalk,
}

impl Graph {
    /// The Laplacian, in compressed rows.
    pub fn laplacian(&self, kind: Laplacian) -> CsMat<f64> {
        let size = self.vertex_count();
        let entries = self.adjacency().nnz() + size;
        let (mut starts, mut columns, mut values) =
            (vec![0], Vec::with_capacity(entries), Vec::with_capacity(entries));
        for (vertex, row) in self.adjacency().outer_iterator().enumerate() {
            let degree: f64 = row.data().iter().sum();
            let divisor = if kind == Laplacian::RandomWalk && degree > 0.0 { degree } else { 1.0 };
            let diagonal = columns.len() + row.indices().partition_point(|&column| column < vertex);
            columns.extend_from_slice(row.indices());
            values.extend(row.data().iter().map(|weight| -weight / divisor));
            columns.insert(diagonal, vertex);
            values.insert(diagonal, degree / divisor);
            starts.push(columns.len());
        }
        CsMat::new((size, size), starts, columns, values)
    }
}
