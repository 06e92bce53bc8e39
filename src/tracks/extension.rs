//! Extends trajectories over a graph, to the vertices that were never observed.

use rayon::prelude::*;

use super::matrix::Tracks;
use super::tuning::EXTENSION_STEPS;
use crate::graph::{Graph, Laplacian};
use crate::linalg::ConjugateGradient;
use crate::linalg::panel::Panel;
use crate::linalg::simd::{combine, vectorised_for};
use crate::{Result, Scalar};

pub(crate) struct Extension<'a> {
    graph: &'a Graph,
    /// Each free column, the neighbour by which observations reach it, and its depth in edges.
    pub free: Vec<[usize; 3]>,
}

impl<'a> Extension<'a> {
    /// To the columns without observations that `graph` joins to one with.
    pub fn new<T: Scalar>(tracks: &Tracks<T>, graph: &'a Graph) -> Self {
        let observed = Vec::from_iter(tracks.counts().into_iter().map(|count| count > 0));
        Self {
            graph,
            free: if observed.contains(&false) {
                graph.breadth_first(observed)
            } else {
                Vec::new()
            },
        }
    }

    /// Gives each free column the values of the nearest that was observed.
    pub fn copy_nearest<T: Scalar>(&self, values: &mut Panel<T>) {
        let stride = values.stride();
        for &[column, source, _] in &self.free {
            values
                .values_mut()
                .copy_within(source * stride..(source + 1) * stride, column * stride);
        }
    }

    /// Moves the free columns to minimise ‖X·Lᵀ‖², until the gradient has fallen by `tolerance`.
    pub fn smooth<T: Scalar>(
        &self,
        values: &mut Panel<T>,
        kind: Laplacian,
        tolerance: f64,
    ) -> Result<()> {
        let Some(&[.., depth]) = self.free.last() else { return Ok(()) };
        let (laplacian, stride) = (self.graph.laplacian(kind), values.stride());
        let (transpose, mut places) =
            (laplacian.transpose_view().to_csr(), vec![None; values.columns()]);
        (0..).zip(&self.free).for_each(|(place, &[column, ..])| places[column] = Some(place));
        let mut picks = sprs::TriMat::new((self.free.len(), values.columns()));
        self.free
            .iter()
            .enumerate()
            .for_each(|(place, &[column, ..])| picks.add_triplet(place, column, 1.0));
        // The free rows of LᵀL.
        let bending = &(&picks.to_csr::<usize>() * &transpose) * &laplacian;
        let rows = |number: &dyn Fn(usize) -> Option<u32>| -> Vec<(Vec<u32>, Vec<T>)> {
            let entries = |row: sprs::CsVecView<'_, f64>| {
                row.iter()
                    .filter_map(|(column, &value)| Some((number(column)?, T::of(value))))
                    .unzip()
            };
            bending.outer_iterator().map(entries).collect()
        };
        let multiply = |rows: &[(Vec<u32>, Vec<T>)], source: &[T], out: &mut [T]| {
            out.par_chunks_mut(stride).zip(rows).for_each(|(out, (columns, weights))| {
                vectorised_for(
                    #[inline(always)]
                    |isa| combine(isa, out, source, stride, (columns, weights)),
                )
            });
        };
        let [mut gradient, mut excess] = [0; 2].map(|_| vec![T::zero(); stride * self.free.len()]);
        multiply(&rows(&|column| Some(column as u32)), values.values(), &mut gradient);
        let diagonal =
            bending.outer_iterator().zip(&self.free).map(|(row, &[column, ..])| T::of(row[column]));
        let diagonal =
            Vec::from_iter(diagonal.flat_map(|entry| std::iter::repeat_n(entry, stride)));
        let among_free = rows(&|column| places[column]);
        ConjugateGradient::default()
            .tolerance(tolerance)
            .max_iterations(EXTENSION_STEPS * depth.min(64))
            .solve(
                |source, out| multiply(&among_free, source, out),
                &diagonal,
                &gradient,
                &mut excess,
            )?;
        for (&[column, ..], excess) in self.free.iter().zip(excess.chunks(stride)) {
            values
                .column_mut(column)
                .iter_mut()
                .zip(excess)
                .for_each(|(value, &excess)| *value -= excess);
        }
        Ok(())
    }
}
