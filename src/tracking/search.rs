//! Brute-force nearest neighbours among a few hundred samples, sixteen at a time.

use super::skin::Floats;
use super::surface::Sample;
use crate::geometry::rigid::Vector;
use crate::linalg::lanes::Lanes;
use crate::linalg::simd::{LANES, vectorised};

/// The scales under which only positions count.
const POSITIONS: [f64; 2] = [1.0, 0.0];

/// Samples by coordinate, for measuring one point against all. Spare lanes are far away.
pub(super) struct Columns(pub Vec<[Floats; 6]>);

impl Columns {
    /// Positions and normals count for their `scales`.
    pub fn new(samples: &[Sample], scales: [f64; 2]) -> Self {
        let block = |samples: &[Sample]| {
            let rows: [_; LANES] = std::array::from_fn(|lane| {
                samples.get(lane).map_or([1e6; 6], |it| Self::row(it, scales))
            });
            std::array::from_fn(|axis| Lanes(rows.map(|row| row[axis])))
        };
        Self(samples.chunks(LANES).map(block).collect())
    }

    pub fn of_positions(samples: &[Sample]) -> Self {
        Self::new(samples, POSITIONS)
    }

    /// Of columns [of positions](Self::of_positions), the nearest sample to `at`, and its squared distance.
    pub fn nearest_to(&self, at: Vector) -> (usize, f64) {
        let row = Self::row(&Sample { at, ..Sample::default() }, POSITIONS);
        let (sample, square) = vectorised(
            #[inline(always)]
            || self.nearest(row),
        );
        (sample, square.into())
    }

    pub fn row(sample: &Sample, scales: [f64; 2]) -> [f32; 6] {
        std::array::from_fn(|it| {
            ([sample.at, sample.normal][it / 3][it % 3] * scales[it / 3]) as f32
        })
    }

    /// The nearest sample to `row`, and its squared distance.
    #[inline(always)]
    pub fn nearest(&self, row: [f32; 6]) -> (usize, f32) {
        let mut best = Nearest::default();
        for (index, block) in self.0.iter().enumerate() {
            best.offer(index, squared_distances(block, row));
        }
        let (block, lane, distance) = best.winner();
        (block * LANES + lane, distance)
    }
}

#[inline(always)]
pub(super) fn squared_distances<const WIDTH: usize>(
    block: &[Floats; WIDTH],
    row: [f32; WIDTH],
) -> Floats {
    let mut sum = Lanes::zero();
    for axis in 0..WIDTH {
        let offset = block[axis] - Lanes::splat(row[axis]);
        sum = sum + offset * offset;
    }
    sum
}

/// The least of several blocks of squared distances. Their bits order as they do, which leaves the
/// last few to say whose each is.
pub(super) struct Nearest([u32; LANES]);

impl Default for Nearest {
    #[inline(always)]
    fn default() -> Self {
        Self([u32::MAX; LANES])
    }
}

impl Nearest {
    const TAG: u32 = (1 << 13) - 1;

    /// `block` is below 512.
    #[inline(always)]
    pub fn offer(&mut self, block: usize, distances: Floats) {
        for lane in 0..LANES {
            self.0[lane] = self.0[lane]
                .min(distances.0[lane].to_bits() & !Self::TAG | (block * LANES + lane) as u32);
        }
    }

    /// Its block, its lane and its value.
    #[inline(always)]
    pub fn winner(&self) -> (usize, usize, f32) {
        let bits = self.0.iter().fold(u32::MAX, |least, &it| least.min(it));
        let tag = (bits & Self::TAG) as usize;
        (tag / LANES, tag % LANES, f32::from_bits(bits & !Self::TAG))
    }
}
