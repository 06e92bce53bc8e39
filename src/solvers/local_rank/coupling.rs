//! The sparse matrix Q that sums the weights of all groups: a learned Laplacian.

use rayon::prelude::*;

use super::patches::Groups;
use crate::Scalar;

/// Rows assembled, and stored, together.
const BATCH: usize = 256;

/// The weights of some groups: a `size` × `size` block for each, times `weight`.
pub(super) struct Term<'a, T> {
    pub groups: &'a Groups,
    pub blocks: Vec<T>,
    pub weight: f64,
    /// Keeps only the part of each block that predicts its first member from the others.
    pub first_only: bool,
}

#[derive(Default)]
struct Batch<T> {
    ends: Vec<usize>,
    columns: Vec<u32>,
    values: Vec<T>,
    diagonal: Vec<f64>,
}

/// Q by rows, each divided by its diagonal entry.
pub(super) struct Coupling<T> {
    batches: Vec<Batch<T>>,
}

impl<T: Scalar> Coupling<T> {
    pub fn assemble(points: usize, terms: &[Term<'_, T>]) -> Self {
        let places: Vec<_> =
            terms.par_iter().map(|term| Places::new(points, term.groups)).collect();
        let batch = |sums: &mut Vec<f64>, first: usize| {
            let mut batch = Batch::default();
            let mut touched = Vec::new();
            for point in first..points.min(first + BATCH) {
                let mut count = 0;
                for (term, places) in terms.iter().zip(&places) {
                    let size = term.groups.size;
                    touched.resize(count + places.of(point).len() * size, 0);
                    for &place in places.of(point) {
                        let (group, slot) = (place / size, place % size);
                        let block = &term.blocks[group * size * size..][..size * size];
                        let (row, factor) = match term.first_only {
                            true => (&block[..size], (block[slot] / block[0]).as_f64()),
                            false => (&block[slot * size..][..size], 1.0),
                        };
                        let factor = factor * term.weight;
                        for (&member, value) in term.groups.get(group).iter().zip(row) {
                            // An untouched sum is −0, which adding anything but −0 changes.
                            let sum = &mut sums[member as usize];
                            touched[count] = member;
                            count += usize::from(sum.to_bits() == (-0.0f64).to_bits());
                            *sum += factor * value.as_f64() + 0.0;
                        }
                    }
                }
                let diagonal = sums[point].max(f64::MIN_POSITIVE);
                let mut total = 0.0;
                for &column in touched[..count].iter().filter(|&&column| column as usize != point) {
                    let value = T::of(sums[column as usize] / diagonal);
                    batch.columns.push(column);
                    batch.values.push(value);
                    total += value.as_f64();
                }
                // Rows sum to zero as rounded, so that a translation costs nothing.
                batch.columns.push(point as u32);
                batch.values.push(T::of(-total));
                touched[..count].iter().for_each(|&column| sums[column as usize] = -0.0);
                batch.ends.push(batch.columns.len());
                batch.diagonal.push(diagonal);
            }
            batch
        };
        let firsts =
            (0..points).into_par_iter().step_by(BATCH).with_min_len(points / BATCH / 64 + 1);
        Self { batches: firsts.map_init(|| vec![-0.0; points], batch).collect() }
    }

    #[inline(always)]
    pub fn row(&self, point: usize) -> (&[u32], &[T]) {
        let (batch, row) = (&self.batches[point / BATCH], point % BATCH);
        let entries = if row == 0 { 0 } else { batch.ends[row - 1] }..batch.ends[row];
        (&batch.columns[entries.clone()], &batch.values[entries])
    }

    /// The diagonal entry that a row was divided by.
    #[inline(always)]
    pub fn stiffness(&self, point: usize) -> f64 {
        self.batches[point / BATCH].diagonal[point % BATCH]
    }
}

/// For each point, where it stands in a list of groups.
struct Places {
    starts: Vec<usize>,
    places: Vec<usize>,
}

impl Places {
    fn new(points: usize, groups: &Groups) -> Self {
        let mut starts = vec![0; points + 2];
        groups.members.iter().for_each(|&member| starts[member as usize + 2] += 1);
        (2..starts.len()).for_each(|i| starts[i] += starts[i - 1]);
        let mut places = vec![0; groups.members.len()];
        for (place, &member) in groups.members.iter().enumerate() {
            let next = &mut starts[member as usize + 1];
            places[*next] = place;
            *next += 1;
        }
        Self { starts, places }
    }

    fn of(&self, point: usize) -> &[usize] {
        &self.places[self.starts[point]..self.starts[point + 1]]
    }
}
