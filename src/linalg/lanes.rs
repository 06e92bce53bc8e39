//! Arithmetic on one vector register's worth of values.

use std::ops::{Add, Div, Mul, Sub};

use super::simd::{Isa, LANES, sum_lanes};
use crate::Scalar;

/// Within [`vectorised`](super::simd::vectorised), each operation is one instruction.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(crate) struct Lanes<T>(pub [T; LANES]);

impl<T: Scalar> Lanes<T> {
    #[inline(always)]
    pub fn splat(value: T) -> Self {
        Self([value; LANES])
    }

    #[inline(always)]
    pub fn zero() -> Self {
        Self::splat(T::zero())
    }

    #[inline(always)]
    pub fn sum(self) -> T {
        sum_lanes(self.0)
    }

    #[inline(always)]
    pub fn from_fn(mut value: impl FnMut(usize) -> T) -> Self {
        let mut lanes = Self::zero();
        for (lane, out) in lanes.0.iter_mut().enumerate() {
            *out = value(lane);
        }
        lanes
    }

    #[inline(always)]
    pub fn cast<U: Scalar>(self) -> Lanes<U> {
        Lanes::from_fn(
            #[inline(always)]
            |lane| U::of(self.0[lane].as_f64()),
        )
    }

    /// `self · factor + term`.
    #[inline(always)]
    pub fn mul_add(mut self, isa: Isa, factor: Self, term: Self) -> Self {
        for lane in 0..LANES {
            self.0[lane] = isa.mul_add(self.0[lane], factor.0[lane], term.0[lane]);
        }
        self
    }

    /// Each value moved `BY` lanes up, or down if that is negative, with `fill` in the lanes it leaves.
    #[inline(always)]
    pub fn shifted<const BY: isize>(self, fill: T) -> Self {
        Self::from_fn(
            #[inline(always)]
            |lane| self.0.get(lane.wrapping_add_signed(-BY)).copied().unwrap_or(fill),
        )
    }
}

impl<T: Scalar> From<T> for Lanes<T> {
    #[inline(always)]
    fn from(value: T) -> Self {
        Self::splat(value)
    }
}

impl Lanes<f32> {
    /// The least and the greatest of `start` and of the values that are not NaN.
    #[inline(always)]
    pub fn range_with(self, start: f32) -> (f32, f32) {
        let (mut least, mut most) = ([start; 4], [start; 4]);
        for quarter in self.0.as_chunks::<4>().0 {
            for lane in 0..4 {
                least[lane] = if quarter[lane] < least[lane] { quarter[lane] } else { least[lane] };
                most[lane] = if quarter[lane] > most[lane] { quarter[lane] } else { most[lane] };
            }
        }
        (least.into_iter().fold(start, f32::min), most.into_iter().fold(start, f32::max))
    }
}

/// Belongs in a short loop over [`Lanes`]. The compiler would otherwise vectorise that loop again,
/// across its turns, with gathers that are ten times slower.
#[inline(always)]
pub(crate) fn keep_lanes_whole() {
    std::hint::black_box(());
}

/// The first [`LANES`] of `values`, with `fill` for those that it lacks.
#[inline(always)]
pub(crate) fn padded<V: Copy>(values: &[V], fill: V) -> [V; LANES] {
    if let Some(&whole) = values.first_chunk() {
        return whole;
    }
    let mut block = [fill; LANES];
    block[..values.len()].copy_from_slice(values);
    block
}

macro_rules! operators {
    ($($trait:ident $method:ident),*) => {$(
        impl<T: Scalar> $trait for Lanes<T> {
            type Output = Self;

            #[inline(always)]
            fn $method(mut self, other: Self) -> Self {
                for lane in 0..LANES {
                    self.0[lane] = self.0[lane].$method(other.0[lane]);
                }
                self
            }
        }
    )*};
}

operators!(Add add, Sub sub, Mul mul, Div div);

impl<T: Scalar> Mul<T> for Lanes<T> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, factor: T) -> Self {
        self * Self::splat(factor)
    }
}
