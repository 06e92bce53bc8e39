//! Checks of what a header claims, made before anything is allocated for it.

use super::error::fault;
use super::{Place, Result};
use crate::{Scalar, Shape};

/// Checks that a file of `length` bytes holds, from `start` on, as many as the product of `sides`.
pub(super) fn check_holds(length: u64, start: u64, sides: &[usize]) -> Result<()> {
    let size = sides.iter().fold(1, |size: u128, &side| size.saturating_mul(side as u128));
    let needed = size.saturating_add(start.into());
    if needed <= length.into() {
        return Ok(());
    }
    Err(fault!(Truncated, "the file ends here, but its header calls for {needed} bytes")
        .at(Place::Byte(length)))
}

/// Checks a shape that a format which may omit missing points spells out in `bytes` bytes, so that
/// a small file cannot stand for a vast and empty sequence.
pub(super) fn check_density(shape: Shape, bytes: u64) -> Result<()> {
    const ALWAYS_ACCEPTED: u64 = 1 << 22;
    const VALUES_PER_BYTE: u64 = 64;
    if shape.values()? as u64 <= ALWAYS_ACCEPTED.max(bytes.saturating_mul(VALUES_PER_BYTE)) {
        return Ok(());
    }
    Err(fault!(
        TooLarge,
        "{bytes} bytes stand for {shape}; the limit is {VALUES_PER_BYTE} coordinates a byte"
    ))
}

/// An empty vector with room for `count` items, or an error where the allocator would abort.
pub(super) fn reserve<T>(count: usize) -> Result<Vec<T>> {
    let mut items = Vec::new();
    let megabytes = count.saturating_mul(size_of::<T>()) / 1_000_000;
    items
        .try_reserve_exact(count)
        .map_err(|_| fault!(TooLarge, "it needs {megabytes} MB, which is more than is free"))?;
    Ok(items)
}

/// `count` zeros, on pages that the threads that fill them are the first to touch.
pub(super) fn zeros<T: Scalar>(count: usize) -> Result<Vec<T>> {
    drop(std::hint::black_box(reserve::<T>(count)?));
    Ok(vec![T::zero(); count])
}
