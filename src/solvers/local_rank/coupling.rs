//! The sparse matrix Q that sums the weights of all groups: a learned Laplacian.

use rayon::prelude::*;

use super::patches::Groups;
use crate::Scalar;

/// Rows assembled, and stored, together.
const BATCH: usize = 256;
/// Marks a sum that nothing has been added to: adding anything but −0 changes it.
const UNTOUCHED: f64 = -0.0;

/// The weights of some groups: a `size` × `size` block for each, times `weight`.
pub(super) struct Term<'a, T> {
    pub groups: &'a Groups,
    pub blocks: Vec<T>,
    pub weight: f64,
    /// Keeps only the part of each block that predicts its first member from the others.
    pub first_only: bool,
}

/// Q by rows, each divided by its diagonal entry.
#[derive(Default)]
pub(super) struct Coupling<T> {
    batches: Vec<Batch<T>>,
}

#[derive(Default)]
struct Batch<T> {
    ends: Vec<usize>,
    columns: Vec<u32>,
    values: Vec<T>,
    diagonal: Vec<f64>,
}

impl<T: Scalar> Coupling<T> {
    /// Makes this the sum of `terms`, in the storage of the last round.
    pub fn assemble(&mut self, points: usize, terms: &[Term<'_, T>]) {
        let places: Vec<_> =
            terms.par_iter().map(|term| Places::new(points, term.groups)).collect();
        self.batches.resize_with(points.div_ceil(BATCH), Batch::default);
        let share = self.batches.len().div_ceil(2 * rayon::current_num_threads());
        self.batches.par_chunks_mut(share).enumerate().for_each(|(part, batches)| {
            let mut row = Row { sums: vec![UNTOUCHED; points], touched: Vec::new() };
            for (first, batch) in (part * share * BATCH..).step_by(BATCH).zip(batches) {
                batch.clear();
                for point in first..points.min(first + BATCH) {
                    terms
                        .iter()
                        .zip(&places)
                        .for_each(|(term, places)| row.add(term, places.of(point)));
                    batch.push(point, &mut row);
                }
            }
        });
    }

    #[inline(always)]
    pub fn row(&self, point: usize) -> (&[u32], &[T]) {
        let (batch, row) = (&self.batches[point / BATCH], point % BATCH);
        let entries = if row == 0 { 0 } else { batch.ends[row - 1] }..batch.ends[row];
        (&batch.columns[entries.clone()], &batch.values[entries])
    }

    /// The diagonal entry that a row was divided by.
    #[inline(always)]
    pub fn diagonal(&self, point: usize) -> f64 {
        self.batches[point / BATCH].diagonal[point % BATCH]
    }
}

impl<T: Scalar> Batch<T> {
    fn clear(&mut self) {
        self.ends.clear();
        self.columns.clear();
        self.values.clear();
        self.diagonal.clear();
    }

    /// Appends the row of `point`, and leaves `row` empty.
    fn push(&mut self, point: usize, row: &mut Row) {
        let (diagonal, mut total) = (row.sums[point].max(f64::MIN_POSITIVE), 0.0);
        for column in row.touched.drain(..) {
            let value =
                T::of(std::mem::replace(&mut row.sums[column as usize], UNTOUCHED) / diagonal);
            if column as usize != point {
                self.columns.push(column);
                self.values.push(value);
                total += value.as_f64();
            }
        }
        // Rows sum to zero as rounded, so that a translation costs nothing.
        self.columns.push(point as u32);
        self.values.push(T::of(-total));
        self.ends.push(self.columns.len());
        self.diagonal.push(diagonal);
    }
}

/// One sparse row, summed in a dense array.
struct Row {
    sums: Vec<f64>,
    touched: Vec<u32>,
}

impl Row {
    /// Adds the rows of `term` that belong to the members at `places`.
    fn add<T: Scalar>(&mut self, term: &Term<'_, T>, places: &[(u32, u8)]) {
        let (size, mut count) = (term.groups.size, self.touched.len());
        self.touched.resize(count + places.len() * size, 0);
        for (group, slot) in places.iter().map(|&(group, slot)| (group as usize, usize::from(slot)))
        {
            let block = &term.blocks[group * size * size..][..size * size];
            let (values, factor) = match term.first_only {
                true => (&block[..size], term.weight * (block[slot] / block[0]).as_f64()),
                false => (&block[slot * size..][..size], term.weight),
            };
            for (&member, value) in term.groups.get(group).iter().zip(values) {
                let sum = &mut self.sums[member as usize];
                self.touched[count] = member;
                count += usize::from(sum.to_bits() == UNTOUCHED.to_bits());
                *sum += factor * value.as_f64() + 0.0;
            }
        }
        self.touched.truncate(count);
    }
}

/// For each point, the groups that hold it and its slot in each.
struct Places {
    starts: Vec<usize>,
    places: Vec<(u32, u8)>,
}

impl Places {
    fn new(points: usize, groups: &Groups) -> Self {
        let mut starts = vec![0; points + 2];
        groups.members.iter().for_each(|&member| starts[member as usize + 2] += 1);
        (2..starts.len()).for_each(|i| starts[i] += starts[i - 1]);
        let mut places = vec![(0, 0); groups.members.len()];
        for (group, members) in (0..).zip(groups.iter()) {
            for (slot, &member) in (0..).zip(members) {
                let next = &mut starts[member as usize + 1];
                places[*next] = (group, slot);
                *next += 1;
            }
        }
        Self { starts, places }
    }

    fn of(&self, point: usize) -> &[(u32, u8)] {
        &self.places[self.starts[point]..self.starts[point + 1]]
    }
}
