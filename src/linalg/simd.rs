//! Run-time SIMD dispatch, and the loops that several solvers share.
//!
//! Kernels are plain loops over fixed-size arrays. Inlined into [`vectorised`], they are compiled
//! once for each instruction set, and the best one is picked when the program runs.

use crate::Scalar;

/// Values in one AVX-512 register of `f32`. Columns of a `Panel` are padded to a multiple of it.
pub(crate) const LANES: usize = 16;

pub(crate) const CACHE_LINE: usize = 64;
/// How many short columns ahead to [`prefetch`]: about as many as hide the memory's latency.
pub(crate) const AHEAD: usize = 6;

/// What the instruction set offers. Within a kernel it is a constant, so a branch on it is free.
#[derive(Clone, Copy)]
pub(crate) struct Isa {
    has_fma: bool,
    registers: usize,
    register_bytes: usize,
}

impl Isa {
    /// `a · b + c`, in one instruction where there is one. Elsewhere `mul_add` would be a slow call.
    #[inline(always)]
    pub fn mul_add<T: Scalar>(self, a: T, b: T, c: T) -> T {
        if self.has_fma { a.mul_add(b, c) } else { a * b + c }
    }

    /// Whether so many sums of [`LANES`] values fit the registers, with room left for their terms.
    #[inline(always)]
    pub fn holds<T>(self, sums: usize) -> bool {
        4 * sums * LANES * size_of::<T>() <= 3 * self.registers * self.register_bytes
    }

    /// Whether [`LANES`] values are one register, within which they are cheap to move.
    #[inline(always)]
    pub fn is_whole<T>(self) -> bool {
        LANES * size_of::<T>() <= self.register_bytes
    }
}

/// Runs `kernel` with the widest vector instructions of this processor. The closure, and whatever
/// it calls, must be `#[inline(always)]`.
#[inline(always)]
pub(crate) fn vectorised<R>(kernel: impl FnOnce() -> R) -> R {
    vectorised_for(
        #[inline(always)]
        |_| kernel(),
    )
}

/// [`vectorised`], for a kernel that adapts to the instruction set.
#[inline(always)]
pub(crate) fn vectorised_for<R>(kernel: impl FnOnce(Isa) -> R) -> R {
    struct Kernel<F>(F);

    impl<R, F: FnOnce(Isa) -> R> pulp::WithSimd for Kernel<F> {
        type Output = R;

        #[inline(always)]
        fn with_simd<S: pulp::Simd>(self, _: S) -> R {
            (self.0)(Isa {
                has_fma: !S::IS_SCALAR && !cfg!(target_family = "wasm"),
                registers: S::REGISTER_COUNT,
                register_bytes: size_of::<S::f32s>(),
            })
        }
    }
    pulp::Arch::new().dispatch(Kernel(kernel))
}

/// Starts to load `values` into cache, for reads in an order that the processor cannot foresee.
#[inline(always)]
pub(crate) fn prefetch<V>(values: &[V]) {
    let lines = (0..size_of_val(values)).step_by(CACHE_LINE);
    for _line in lines.map(|offset| values.as_ptr().cast::<i8>().wrapping_add(offset)) {
        #[cfg(target_arch = "x86_64")]
        if let Some(sse) = pulp::core_arch::x86::Sse::try_new() {
            sse._mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T1 }>(_line);
        }
    }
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

#[inline(always)]
pub(crate) fn dot<T: Scalar>(a: &[T], b: &[T]) -> f64 {
    sum_terms(a, b, |a, b| a * b)
}

/// [`sum_pairs`] for any length.
#[inline(always)]
pub(crate) fn sum_terms<T: Scalar>(a: &[T], b: &[T], term: impl Fn(T, T) -> T) -> f64 {
    let whole = a.len() - a.len() % LANES;
    let rest: T = a[whole..].iter().zip(&b[whole..]).map(|(&a, &b)| term(a, b)).sum();
    (sum_pairs(a, b, term) + rest).as_f64()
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
    isa: Isa,
    out: &mut [T],
    source: &[T],
    stride: usize,
    (columns, weights): (&[u32], &[T]),
) {
    let mut done = 0;
    macro_rules! strips {
        ($($vectors:literal),*) => {$(
            while out.len() - done >= $vectors * LANES {
                let sums = strip::<T, { $vectors * LANES }>(isa, &source[done..], stride, columns, weights);
                out[done..][..sums.len()].copy_from_slice(&sums);
                done += sums.len();
            }
        )*};
    }
    strips!(6, 3, 1);
}

/// A strip of [`combine`] that is narrow enough to stay in registers.
#[inline(always)]
fn strip<T: Scalar, const WIDTH: usize>(
    isa: Isa,
    source: &[T],
    stride: usize,
    columns: &[u32],
    weights: &[T],
) -> [T; WIDTH] {
    let mut sums = [T::zero(); WIDTH];
    for (&column, &weight) in columns.iter().zip(weights) {
        let values = &source[column as usize * stride..][..WIDTH];
        for i in 0..WIDTH {
            sums[i] = isa.mul_add(weight, values[i], sums[i]);
        }
    }
    sums
}
