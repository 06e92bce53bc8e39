//! Run-time SIMD dispatch, and the loops that several solvers share.
//!
//! Kernels are plain loops over fixed-size arrays. Inlined into [`vectorised`], they are compiled
//! once for each instruction set, and the best one is picked when the program runs.

use crate::Scalar;

/// Values in one AVX-512 register of `f32`. Columns of a `Panel` are padded to a multiple of it.
pub(crate) const LANES: usize = 16;

/// Runs `kernel` with the widest vector instructions of this processor. The closure, and whatever
/// it calls, must be `#[inline(always)]`.
#[inline(always)]
pub(crate) fn vectorised<R>(kernel: impl FnOnce() -> R) -> R {
    struct Kernel<F>(F);

    impl<R, F: FnOnce() -> R> pulp::WithSimd for Kernel<F> {
        type Output = R;

        #[inline(always)]
        fn with_simd<S: pulp::Simd>(self, _: S) -> R {
            (self.0)()
        }
    }
    pulp::Arch::new().dispatch(Kernel(kernel))
}

/// Sums `term(a[i], b[i])` lane by lane. The lengths are multiples of [`LANES`].
#[inline(always)]
pub(crate) fn sum_pairs<T: Scalar>(a: &[T], b: &[T], term: impl Fn(T, T) -> T) -> T {
    let mut sums = [T::zero(); LANES];
    for (a, b) in a.as_chunks::<LANES>().0.iter().zip(b.as_chunks::<LANES>().0) {
        for lane in 0..LANES {
            sums[lane] += term(a[lane], b[lane]);
        }
    }
    sum_lanes(sums)
}

/// Kept out of line: inlined, it makes the compiler split the caller's loop into narrow vectors.
#[inline(never)]
pub(crate) fn sum_lanes<T: Scalar>(lanes: [T; LANES]) -> T {
    let quarter: [T; 4] =
        std::array::from_fn(|i| (lanes[i] + lanes[i + 8]) + (lanes[i + 4] + lanes[i + 12]));
    (quarter[0] + quarter[2]) + (quarter[1] + quarter[3])
}

/// One row of a sparse × dense product: `out[i] = Σ weights[k] · source[columns[k] · stride + i]`.
/// The length of `out` is a multiple of [`LANES`].
#[inline(always)]
pub(crate) fn combine<T: Scalar>(
    out: &mut [T],
    source: &[T],
    stride: usize,
    columns: &[u32],
    weights: &[T],
) {
    let mut done = 0;
    macro_rules! strips {
        ($($vectors:literal),*) => {$(
            while out.len() - done >= $vectors * LANES {
                let sums = strip::<T, { $vectors * LANES }>(&source[done..], stride, columns, weights);
                out[done..][..sums.len()].copy_from_slice(&sums);
                done += sums.len();
            }
        )*};
    }
    strips!(6, 4, 3, 2, 1);
}

/// A strip of [`combine`] that is narrow enough to stay in registers.
#[inline(always)]
fn strip<T: Scalar, const WIDTH: usize>(
    source: &[T],
    stride: usize,
    columns: &[u32],
    weights: &[T],
) -> [T; WIDTH] {
    let mut sums = [T::zero(); WIDTH];
    for (&column, &weight) in columns.iter().zip(weights) {
        let values = &source[column as usize * stride..][..WIDTH];
        for i in 0..WIDTH {
            sums[i] += weight * values[i];
        }
    }
    sums
}
