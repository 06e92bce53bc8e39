//! Arithmetic on one vector register's worth of values.

use std::ops::{Add, Div, Mul, Sub};

use super::simd::{LANES, sum_lanes};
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
