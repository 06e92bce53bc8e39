//! The floating-point types that the crate works in.

use std::fmt::{Debug, Display};
use std::iter::Sum;

/// `f32` or `f64`. Solvers work in the type of their input; `f32` is about twice as fast.
pub trait Scalar:
    faer::traits::RealField
    + num_traits::Float
    + num_traits::NumAssign
    + Sum
    + Default
    + Debug
    + Display
    + Send
    + Sync
    + sealed::Sealed
    + 'static
{
    /// The nearest value to `value`.
    fn of(value: f64) -> Self;

    /// The same value as an `f64`.
    fn as_f64(self) -> f64;
}

macro_rules! scalar {
    ($($type:ty),*) => {$(
        impl sealed::Sealed for $type {}

        impl Scalar for $type {
            #[inline(always)]
            fn of(value: f64) -> Self {
                value as Self
            }

            #[inline(always)]
            fn as_f64(self) -> f64 {
                self.into()
            }
        }
    )*};
}
scalar!(f32, f64);

mod sealed {
    pub trait Sealed: bytemuck::Pod {}
}
