//! The sparse matrix Q that sums the weights of all groups: a learned Laplacian.

use rayon::prelude::*;

use super::distances;
use super::layout::{Layout, QUAD};
use super::pattern::Pattern;
use super::reweight::Term;
use crate::linalg::panel::Panel;
use crate::linalg::small::ENTRIES;
use crate::tracks::Tracks;
use crate::{Result, Scalar};

pub(super) struct Coupling<T> {
    pub pattern: Pattern,
    pub terms: Vec<Term<T>>,
    /// The rows of Q, each divided by its diagonal entry. While the terms learn, the distances.
    pub entries: Vec<[T; QUAD]>,
    /// By quad.
    diagonal: Vec<[f64; QUAD]>,
}

impl<T: Scalar> Coupling<T> {
    /// See [`Layout::new`] for the `order` and the `regions`.
    pub fn new(mut terms: Vec<Term<T>>, order: &[u32], regions: usize) -> Result<Self> {
        let groups = Vec::from_iter(terms.iter().map(|term| &term.groups));
        let layout = Layout::new(order, &groups, regions);
        terms.par_iter_mut().for_each(|term| term.arrange(&layout));
        let sets = Vec::from_iter(terms.iter().map(|term| (&term.groups, &term.places)));
        let pattern = Pattern::new(layout, &sets)?;
        terms.iter_mut().for_each(|term| term.locate(&pattern));
        let entries = vec![[T::zero(); QUAD]; pattern.len()];
        Ok(Self { pattern, terms, entries, diagonal: Vec::new() })
    }

    /// Replaces Q by the distances in `tracks`.
    pub fn measure(&mut self, tracks: &Tracks<T>, correlation: f64, work: &mut Panel<T>) {
        distances::measure(tracks, correlation, &self.pattern, &mut self.entries, work);
    }

    /// Makes Q the sum of the terms.
    pub fn assemble(&mut self) {
        let Self { pattern, terms, entries, diagonal } = self;
        let layout = &pattern.layout;
        // The place of each point among the columns of a quad, and the sums for those.
        let scratch = || (vec![0u32; layout.slots.len()], Vec::new());
        let of_quad = |scratch: &mut (Vec<u32>, Vec<_>), (quad, entries): (_, &mut [_])| {
            let (ranks, sums) = scratch;
            for (rank, &slot) in (0..).zip(pattern.columns(quad)) {
                layout.point(slot as usize).inspect(|&point| ranks[point] = rank);
            }
            sums.clear();
            sums.resize(entries.len(), [0.0; QUAD]);
            for row in 0..QUAD {
                if let Some(point) = layout.point(QUAD * quad + row) {
                    terms.iter().for_each(|term| add_row(term, point, ranks, sums, row));
                }
            }
            normalise(sums, pattern.rank(quad, QUAD * quad), entries)
        };
        pattern.par_quads_mut(entries).map_init(scratch, of_quad).collect_into_vec(diagonal);
    }

    /// The diagonal entry that the row of `point` was divided by.
    #[inline(always)]
    pub fn diagonal(&self, point: usize) -> f64 {
        self.diagonal.as_flattened()[self.pattern.layout.slots[point] as usize]
    }
}

/// Adds the part of `term` in the row of `point` to one `row` of a quad's `sums`.
#[inline(always)]
fn add_row<T: Scalar>(
    term: &Term<T>,
    point: usize,
    ranks: &[u32],
    sums: &mut [[f64; QUAD]],
    row: usize,
) {
    for &(group, own) in term.places.get(point) {
        let (block, own) = (term.block(group as usize), usize::from(own));
        let members = term.groups.get(group as usize).iter().enumerate();
        let mut add = |member: u32, value| sums[ranks[member as usize] as usize][row] += value;
        if term.first_only {
            let factor = term.weight * block(own) / block(0);
            members.for_each(|(place, &member)| add(member, factor * block(place)));
        } else {
            let places = &ENTRIES[own];
            members
                .zip(places)
                .for_each(|((_, &member), &place)| add(member, term.weight * block(place.into())));
        }
    }
}

/// Divides each row by its diagonal entry, which lies in the columns from `own` on, and returns those.
fn normalise<T: Scalar>(
    sums: &mut [[f64; QUAD]],
    own: usize,
    entries: &mut [[T; QUAD]],
) -> [f64; QUAD] {
    let diagonal: [f64; QUAD] =
        std::array::from_fn(|row| std::mem::take(&mut sums[own + row][row]).max(f64::MIN_POSITIVE));
    let (shrink, mut totals) = (diagonal.map(f64::recip), [0.0; QUAD]);
    for (entry, sums) in entries.iter_mut().zip(sums) {
        *entry = std::array::from_fn(|row| T::of(sums[row] * shrink[row]));
        totals = std::array::from_fn(|row| totals[row] + entry[row].as_f64());
    }
    // Rows sum to zero as rounded, so that a translation costs nothing.
    (0..QUAD).for_each(|row| entries[own + row][row] = T::of(-totals[row]));
    diagonal
}
