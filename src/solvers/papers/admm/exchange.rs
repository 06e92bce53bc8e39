//! All that the processes of one solve say to each other.

use crate::{Error, Result, Scalar};

/// A chain of processes that hold consecutive runs of frames. Every process makes the same calls
/// in the same order.
pub(crate) trait Exchange {
    /// This process's place in the chain.
    fn rank(&self) -> usize;

    /// Replaces each value by its sum over all processes.
    fn sum(&self, values: &mut [f64]);

    /// The greatest `value` of any process.
    fn max(&self, value: f64) -> f64;

    /// Sends one message to the previous process and one to the next, and returns theirs, which
    /// are as long. Beyond the ends of the chain they are all NaN.
    fn swap<T: Scalar>(&self, messages: [&[T]; 2]) -> [Vec<T>; 2];

    /// Fails on every process if `result` is an error on any.
    fn agree<V, E: From<Error>>(&self, result: Result<V, E>) -> Result<V, E> {
        let failed = self.max(if result.is_err() { self.rank() as f64 } else { -1.0 });
        let value = result?;
        if failed < 0.0 {
            Ok(value)
        } else {
            Err(Error::PeerFailed { rank: failed as usize }.into())
        }
    }
}

/// A process that holds every frame.
pub(crate) struct Alone;

impl Exchange for Alone {
    fn rank(&self) -> usize {
        0
    }

    fn sum(&self, _: &mut [f64]) {}

    fn max(&self, value: f64) -> f64 {
        value
    }

    fn swap<T: Scalar>(&self, messages: [&[T]; 2]) -> [Vec<T>; 2] {
        messages.map(|message| vec![T::nan(); message.len()])
    }
}
