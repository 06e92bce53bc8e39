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
        impl sealed::Sealed for $type {
            #[inline(always)]
            fn of_byte(value: u8) -> Self {
                value.into()
            }
        }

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
    pub trait Sealed: bytemuck::Pod {
        /// Unlike a detour through `f64`, it vectorises at full width.
        fn of_byte(value: u8) -> Self;
    }
}

/// Runs generic code as it was compiled in this crate.
///
/// Rust compiles generic code in the crate that names the type, under that crate's profile. Public
/// generic functions therefore put their work in this macro, as a closure whose parameters are
/// variables in scope. It is looked up in a table of its `f32` and `f64` instances, so that a
/// dependant neither compiles the kernels again nor runs them unoptimised.
macro_rules! precompiled {
    ($T:ident, |$($argument:ident: $type:ty),* $(,)?| -> $output:ty $body:block) => {{
        fn instance<$T: $crate::Scalar>($($argument: $type),*) -> $output $body
        type Instance<$T> = fn($($type),*) -> $output;
        static INSTANCES: [&(dyn std::any::Any + Sync); 2] =
            [&(instance::<f32> as Instance<f32>), &(instance::<f64> as Instance<f64>)];
        let found = INSTANCES.iter().find_map(|&it| <dyn std::any::Any>::downcast_ref::<Instance<$T>>(it));
        found.expect("Scalar is sealed")($($argument),*)
    }};
}
pub(crate) use precompiled;
