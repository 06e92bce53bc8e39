//! A k-d tree over [`Features`], for neighbour searches and for orderings.
//!
//! Cells keep tight bounding boxes, which prune well when a surface is embedded in a dozen
//! dimensions, and leaves are measured with one vector operation for each axis.

use std::ops::Range;

use super::features::Features;
use crate::linalg::simd::vectorised;
use crate::linalg::statistics::sort_by_number;

const LEAF: usize = 16;
/// Cells with fewer leaves than this are built on one thread.
const PARALLEL_LEAVES: usize = 64;

/// A run of leaves, and the place of its box. Cells are numbered in depth-first order.
#[derive(Clone, Copy)]
struct Cell {
    index: usize,
    first: usize,
    leaves: usize,
}

impl Cell {
    #[inline(always)]
    fn halves(self) -> [Self; 2] {
        let left = self.leaves.div_ceil(2);
        [
            Self { index: self.index + 1, first: self.first, leaves: left },
            Self {
                index: self.index + 2 * left,
                first: self.first + left,
                leaves: self.leaves - left,
            },
        ]
    }
}

pub(crate) struct KdTree {
    width: usize,
    order: Vec<u32>,
    /// For each leaf and axis, the coordinates of its vertices. Empty places are infinite.
    leaves: Vec<[f64; LEAF]>,
    /// For each cell, its lower corner and then its upper corner.
    boxes: Vec<f64>,
}

impl KdTree {
    /// A tree of the vertices in `order`, which must not be empty.
    pub fn new(features: &Features, mut order: Vec<u32>) -> Self {
        let (width, count) = (features.width(), order.len().div_ceil(LEAF));
        let mut boxes = vec![0.0; (2 * count - 1) * 2 * width];
        split(features, &mut order, &mut boxes);
        let mut leaves = vec![[f64::INFINITY; LEAF]; count * width];
        for (place, &vertex) in order.iter().enumerate() {
            for (axis, &value) in features.row(vertex).iter().enumerate() {
                leaves[place / LEAF * width + axis][place % LEAF] = value;
            }
        }
        Self { width, order, leaves, boxes }
    }

    pub fn of_all(features: &Features) -> Self {
        Self::new(features, (0..features.count() as u32).collect())
    }

    /// A tree of one or more finite `rows`.
    pub fn of_rows<const WIDTH: usize>(rows: &[[f64; WIDTH]]) -> Self {
        Self::of_all(&Features::of_rows(rows))
    }

    /// The vertices leaf by leaf, so that those close in the list are close in space.
    pub fn order(&self) -> &[u32] {
        &self.order
    }

    /// Up to `k` vertices that `accept` lets through, nearest first, with squared distances.
    pub fn nearest(
        &self,
        query: &[f64],
        k: usize,
        accept: impl Fn(u32) -> bool,
    ) -> Vec<(f64, u32)> {
        let mut best: Vec<(f64, u32)> = Vec::with_capacity(k + 1);
        self.search(query, if k == 0 { 0.0 } else { f64::INFINITY }, |vertex, distance| {
            if accept(vertex) {
                best.insert(best.partition_point(|entry| entry.0 <= distance), (distance, vertex));
                best.truncate(k);
            }
            best.get(k - 1).map_or(f64::INFINITY, |entry| entry.0)
        });
        best
    }

    /// [`nearest`](Self::nearest) among all vertices but `except`, compiled once for all callers.
    pub fn nearest_except(&self, query: &[f64], k: usize, except: Option<u32>) -> Vec<(f64, u32)> {
        self.nearest(query, k, |vertex| Some(vertex) != except)
    }

    /// Calls `found(vertex, squared distance)` for those no further than `squared_radius`.
    pub fn within(&self, query: &[f64], squared_radius: f64, mut found: impl FnMut(u32, f64)) {
        let reach = squared_radius.next_up();
        self.search(query, reach, |vertex, distance| {
            found(vertex, distance);
            reach
        });
    }

    /// The same vertices as [`nearest`](Self::nearest) in no order, and sooner for a large `k`.
    /// `reach` is a guess at the squared distance of the last, or else 0, and becomes the true one.
    pub fn around(&self, query: &[f64], k: usize, reach: &mut f64) -> Vec<(f64, u32)> {
        let mut found = Vec::with_capacity(4 * k);
        if *reach > 0.0 {
            self.search(query, 1.4 * *reach, |vertex, distance| {
                found.push((distance, vertex));
                if found.len() < 4 * k { 1.4 * *reach } else { 0.0 }
            });
        }
        if !(k..4 * k).contains(&found.len()) {
            found = self.nearest_except(query, k, None);
        }
        let last = k.min(found.len()) - 1;
        *reach = found.select_nth_unstable_by_key(last, |entry| entry.0.to_bits()).1.0;
        found.truncate(k);
        found
    }

    /// Visits each vertex whose squared distance is below `reach`. A visit returns the new reach.
    fn search(&self, query: &[f64], mut reach: f64, mut visit: impl FnMut(u32, f64) -> f64) {
        let root = Cell { index: 0, first: 0, leaves: self.order.len().div_ceil(LEAF) };
        let mut pending = [(0.0, root); u32::BITS as usize];
        let mut depth = 1;
        vectorised(
            #[inline(always)]
            || {
                while depth > 0 {
                    depth -= 1;
                    let (gap, cell) = pending[depth];
                    if gap >= reach {
                        continue;
                    }
                    if cell.leaves > 1 {
                        let [left, right] = cell.halves();
                        let (left, right) =
                            ((self.gap(left, query), left), (self.gap(right, query), right));
                        [pending[depth], pending[depth + 1]] =
                            if left.0 <= right.0 { [right, left] } else { [left, right] };
                        depth += 2;
                        continue;
                    }
                    for (&vertex, distance) in
                        self.order[self.places(cell)].iter().zip(self.distances(cell, query))
                    {
                        if distance < reach {
                            reach = visit(vertex, distance);
                        }
                    }
                }
            },
        );
    }

    #[inline(always)]
    fn places(&self, cell: Cell) -> Range<usize> {
        cell.first * LEAF..self.order.len().min((cell.first + cell.leaves) * LEAF)
    }

    /// The squared distance from `query` to the box of `cell`.
    #[inline(always)]
    fn gap(&self, cell: Cell, query: &[f64]) -> f64 {
        let (low, high) =
            self.boxes[cell.index * 2 * self.width..][..2 * self.width].split_at(self.width);
        let mut sum = 0.0;
        for ((&low, &high), &value) in low.iter().zip(high).zip(query) {
            let above = if value > low { value } else { low };
            let nearest = if above < high { above } else { high };
            sum += (value - nearest) * (value - nearest);
        }
        sum
    }

    #[inline(always)]
    fn distances(&self, leaf: Cell, query: &[f64]) -> [f64; LEAF] {
        let mut sums = [0.0; LEAF];
        for (values, &centre) in
            self.leaves[leaf.first * self.width..][..self.width].iter().zip(query)
        {
            for lane in 0..LEAF {
                sums[lane] += (values[lane] - centre) * (values[lane] - centre);
            }
        }
        sums
    }
}

/// `members` of `rows` in so many compact `parts` of about one size.
pub(crate) fn divide<'a, const WIDTH: usize>(
    rows: &[[f64; WIDTH]],
    members: &'a mut [u32],
    parts: usize,
) -> Vec<&'a [u32]> {
    if parts <= 1 {
        return vec![members];
    }
    let extent = |axis: usize| {
        let values = || members.iter().map(|&it| rows[it as usize][axis]);
        values().fold(f64::MIN, f64::max) - values().fold(f64::MAX, f64::min)
    };
    let widest = (0..WIDTH).max_by(|&a, &b| extent(a).total_cmp(&extent(b))).unwrap_or(0);
    sort_by_number(members, |&it| rows[it as usize][widest]);
    let (left, right) = members.split_at_mut(members.len() * (parts / 2) / parts);
    [divide(rows, left, parts / 2), divide(rows, right, parts - parts / 2)].concat()
}

/// Boxes `vertices`, then halves them along the widest axis until they fit a leaf.
fn split(features: &Features, vertices: &mut [u32], boxes: &mut [f64]) {
    let width = features.width();
    let (own, below) = boxes.split_at_mut(2 * width);
    let (low, high) = own.split_at_mut(width);
    low.fill(f64::INFINITY);
    high.fill(f64::NEG_INFINITY);
    for &vertex in vertices.iter() {
        for ((low, high), &value) in low.iter_mut().zip(high.iter_mut()).zip(features.row(vertex)) {
            *low = if value < *low { value } else { *low };
            *high = if value > *high { value } else { *high };
        }
    }
    let widest =
        (0..width).max_by(|&a, &b| (high[a] - low[a]).total_cmp(&(high[b] - low[b]))).unwrap_or(0);
    // Keys beside their vertices keep the partition in cache.
    let mut keyed: Vec<(f64, u32)> =
        vertices.iter().map(|&vertex| (features.row(vertex)[widest], vertex)).collect();
    let along = |a: &(f64, u32), b: &(f64, u32)| a.0.total_cmp(&b.0);
    let leaves = vertices.len().div_ceil(LEAF);
    let left_leaves = leaves.div_ceil(2);
    if leaves == 1 {
        // Sorting makes the whole order a function of the geometry, not of the numbering.
        keyed.sort_unstable_by(along);
    } else {
        keyed.select_nth_unstable_by(left_leaves * LEAF, along);
    }
    vertices.iter_mut().zip(keyed).for_each(|(vertex, (_, sorted))| *vertex = sorted);
    if leaves == 1 {
        return;
    }
    let (left, right) = vertices.split_at_mut(left_leaves * LEAF);
    let (left_boxes, right_boxes) = below.split_at_mut((2 * left_leaves - 1) * 2 * width);
    if leaves < PARALLEL_LEAVES {
        split(features, left, left_boxes);
        split(features, right, right_boxes);
    } else {
        rayon::join(|| split(features, left, left_boxes), || split(features, right, right_boxes));
    }
}
