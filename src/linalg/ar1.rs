//! The AR(1) model of time: what a point's neighbours fail to predict fades by a factor ρ each frame.
//!
//! Its precision matrix T is tridiagonal, with 1 + ρ² on the diagonal (1 at both ends) and −ρ
//! beside it. ρ = 0 treats the frames as unordered.

use std::ops::Range;

use crate::Scalar;

/// One frame of a factored system: `[gain, carry]`.
pub(crate) type Factor<T> = [T; 2];

/// T over a run of frames.
pub(crate) struct Ar1<T> {
    correlation: T,
    diagonal: Vec<T>,
}

impl<T: Scalar> Ar1<T> {
    pub fn new(correlation: f64, run: Range<usize>, frames: usize) -> Self {
        let sides = |frame: usize| f64::from(u8::from(frame > 0) + u8::from(frame + 1 < frames));
        Self {
            correlation: T::of(correlation),
            diagonal: run
                .map(|frame| T::of(1.0 + correlation * correlation * (sides(frame) - 1.0)))
                .collect(),
        }
    }

    /// Factors, over `span`, the minimisation of vᵀTv + Σ weight·(v − target)², in which v equals
    /// its target wherever it is `pinned`. The span starts with a pinned frame, or with frame 0.
    #[inline(always)]
    pub fn factor(
        &self,
        span: Range<usize>,
        pinned: impl Fn(usize) -> bool,
        weight: impl Fn(usize) -> T,
        factors: &mut [Factor<T>],
    ) {
        let mut carry = T::zero();
        for frame in span {
            let (pin, weight) = (T::of(f64::from(u8::from(pinned(frame)))), weight(frame));
            let inverse =
                (T::one() - pin) / (self.diagonal[frame] + weight - self.correlation * carry);
            carry = self.correlation * inverse;
            factors[frame] = [pin + weight * inverse, carry];
        }
    }
}

/// Replaces the targets of a factored problem by its minimiser.
#[inline(always)]
pub(crate) fn carry_through_gaps<T: Scalar, const D: usize>(
    values: &mut [[T; D]],
    factors: &[Factor<T>],
) {
    recur(values.iter_mut().zip(factors).map(|(value, &factors)| (value, factors)));
    recur(
        values.iter_mut().zip(factors).rev().map(|(value, &[_, carry])| (value, [T::one(), carry])),
    );
}

/// `value = gain · value + carry · previous`. The time goes into waiting for the previous value, so
/// each link of the chain covers two frames.
#[inline(always)]
fn recur<'a, T: Scalar, const D: usize>(
    mut steps: impl Iterator<Item = (&'a mut [T; D], Factor<T>)>,
) {
    let mut previous = [T::zero(); D];
    while let Some((first, [gain, carry])) = steps.next() {
        let own: [T; D] = std::array::from_fn(|axis| gain * first[axis]);
        *first = std::array::from_fn(|axis| own[axis] + carry * previous[axis]);
        let Some((second, [next_gain, next_carry])) = steps.next() else { break };
        let both = carry * next_carry;
        previous = std::array::from_fn(|axis| {
            (next_gain * second[axis] + next_carry * own[axis]) + both * previous[axis]
        });
        *second = previous;
    }
}

#[cfg(test)]
mod tests {
    use approx::assert_relative_eq;

    use super::*;

    #[test]
    fn gaps_get_the_conditional_mean_of_the_process() {
        let (correlation, pinned) = (0.5, [false, true, false, true, false, false]);
        let (mut values, mut factors) = ([[9.0], [4.0], [9.0], [1.0], [9.0], [9.0]], [[0.0; 2]; 6]);
        Ar1::<f64>::new(correlation, 0..6, 6).factor(
            0..6,
            |frame| pinned[frame],
            |_| 0.0,
            &mut factors,
        );
        carry_through_gaps(&mut values, &factors);
        let between = correlation / (1.0 + correlation * correlation) * (4.0 + 1.0);
        assert_relative_eq!(
            values.as_flattened(),
            &[2.0, 4.0, between, 1.0, 0.5, 0.25][..],
            epsilon = 1e-14
        );
    }
}
