//! What the objective gets wrong about points that a cluster or a frame never sees.

use faer::Mat;
use rayon::prelude::*;

use super::block::Block;
use crate::graph::{Graph, Laplacian};
use crate::linalg::{ConjugateGradient, Sylvester};
use crate::{Result, Scalar};

/// Small enough that the columns with sightings act as fixed.
const GRAPH_WEIGHT: f64 = 1e-5;

impl<T: Scalar> Block<T> {
    /// The rank term knows nothing of a column without sightings, and only pulls it towards the
    /// centroid. This places such columns by the graph alone, among the others as they stand.
    pub fn place_unsighted(&mut self, kind: Laplacian) -> Result<()> {
        let Some(graph) = &self.graph else { return Ok(()) };
        let rows = self.known.rows();
        let is_unsighted = |&column: &u32| {
            self.known.column(column as usize)[..rows].iter().all(|value| value.is_nan())
        };
        let mut columns = Vec::from_iter((0..self.points.len() as u32).filter(is_unsighted));
        let unsighted = columns.len();
        if unsighted == 0 {
            return Ok(());
        }
        // LᵀL reaches two rings of neighbours.
        let mut listed = vec![false; self.points.len()];
        columns.iter().for_each(|&column| listed[column as usize] = true);
        for _ in 0..2 {
            let ring = columns.iter().flat_map(|&column| graph.neighbours(column as usize));
            let ring = Vec::from_iter(
                ring.filter(|&&column| !std::mem::replace(&mut listed[column], true)),
            );
            columns.extend(ring.into_iter().map(|&column| column as u32));
        }
        let mut y = self.estimate.select(&columns);
        let fixed =
            Mat::from_fn(rows, columns.len(), |_, place| T::of(f64::from(place >= unsighted)));
        let mut rhs = y.clone();
        rhs.as_mut().subcols_mut(0, unsighted).fill(T::zero());
        let system = Sylvester::new(fixed.as_ref())?
            .columns(GRAPH_WEIGHT, &graph.select(&columns).laplacian(kind))?;
        let mut solver = ConjugateGradient::default().tolerance(0.03).max_iterations(300);
        system.solve(rhs.as_ref(), y.as_mut(), &mut solver)?;
        for (place, &column) in columns[..unsighted].iter().enumerate() {
            self.estimate.column_mut(column as usize).copy_from_slice(y.column(place));
        }
        Ok(())
    }

    /// Without the rank term, nothing locates a part of the graph in a frame that does not see it.
    pub fn forget_unanchored(&mut self) {
        let columns = self.points.len();
        let roots = self.graph.as_ref().map_or_else(|| (0..columns).collect(), Graph::components);
        let mut anchored = vec![Vec::new(); columns];
        for (column, &root) in roots.iter().enumerate() {
            anchored[root].resize(self.known.rows(), false);
            let known = anchored[root].iter_mut().zip(self.known.column(column));
            known.for_each(|(anchored, value)| *anchored |= !value.is_nan());
        }
        self.estimate.par_columns_mut().zip(&roots).for_each(|(track, &root)| {
            for (value, &anchored) in track.iter_mut().zip(&anchored[root]) {
                *value = if anchored { *value } else { T::nan() };
            }
        });
    }
}
