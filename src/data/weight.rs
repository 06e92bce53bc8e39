//! How much an observation counts.

use crate::Scalar;

/// A weight from 0 to 1, in 255 steps. A point that is missing, held out or rejected has 0.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
#[repr(transparent)]
pub(crate) struct Weight(u8);

impl Weight {
    pub const MISSING: Self = Self(0);
    /// That of a position which was not measured. No solver is judged by one so light.
    pub const GUESS: Self = Self(16);
    pub const FULL: Self = Self(u8::MAX);

    /// Rounds up, so that only 0 is missing.
    pub fn new(weight: f32) -> Self {
        Self((weight * f32::from(u8::MAX)).ceil() as u8)
    }

    /// This weight if `kept`, and else none, without a branch that a random mask would mispredict.
    #[inline(always)]
    pub fn keep_if(self, kept: bool) -> Self {
        Self(self.0 * u8::from(kept))
    }

    #[inline(always)]
    pub fn is_observed(self) -> bool {
        self.0 > 0
    }

    #[inline(always)]
    pub fn value<T: Scalar>(self) -> T {
        T::of_byte(self.0) * T::of(1.0 / f64::from(u8::MAX))
    }

    /// The number of observations among `weights`.
    #[inline(always)]
    pub fn count(weights: &[Self]) -> usize {
        let in_chunk =
            |chunk: &[Self]| chunk.iter().map(|it| u16::from(it.is_observed())).sum::<u16>();
        weights.chunks(1 << 15).map(|chunk| usize::from(in_chunk(chunk))).sum()
    }
}

impl From<bool> for Weight {
    #[inline(always)]
    fn from(observed: bool) -> Self {
        Self::FULL.keep_if(observed)
    }
}
