//! Whether a recording fits in memory, and how much of it does.

use pointfill::io::{Format, Recording};
use pointfill::{Scalar, Shape};
use sysinfo::{MemoryRefreshKind, RefreshKind, System};

use crate::Result;

/// Copies of its frames that a blend of several solvers holds at its peak, with what the allocator
/// keeps back. A single solver needs about a third of it.
const COPIES: u64 = 22;
/// What a solve needs for each frame however few the points: a subspace and its moments.
const BYTES_PER_FRAME: u64 = 8192;
/// What a solve needs for each point however few the frames: patches, weights and the hierarchy.
const BYTES_PER_POINT: u64 = 4096;
/// The program itself, and buffers of a fixed size.
const OVERHEAD: u64 = 48 << 20;
/// The address space that a thread reserves and hardly uses: an arena and the buffers of faer's products.
const RESERVED_PER_THREAD: u64 = 128 << 20;
/// Shorter windows would give a poor fill.
const MIN_WINDOW: u64 = 16;

/// Reads a size such as `512M` or `1.5G`, in which a K is 1024.
pub fn parse(text: &str) -> Result<u64> {
    Ok(parse_size::Config::new().with_binary().parse_size(text)?)
}

/// The frames to solve at a time beside those of a reference, or `None` to solve them all at once.
pub fn window<T: Scalar>(
    recording: &Recording,
    lent_frames: usize,
    output: Format,
    limit: Option<u64>,
) -> Result<Option<usize>> {
    let Shape { frames, points, dims } = recording.description().shape;
    // Masks, states and radii add about a coordinate's worth to each point.
    let per_frame =
        COPIES * (points * (dims + 1) * size_of::<T>()) as u64 * 3 / 4 + BYTES_PER_FRAME;
    let fixed = OVERHEAD
        + BYTES_PER_POINT * (points * size_of::<T>() / 4) as u64
        + lent_frames as u64 * per_frame;
    let fitting = limit.unwrap_or_else(default_limit).saturating_sub(fixed) / per_frame;
    if fitting >= frames as u64 {
        return Ok(None);
    }
    let needed = |frames: u64| (fixed + frames * per_frame).div_ceil(1 << 20);
    if let Some(format) =
        [recording.format(), output].into_iter().find(|format| !format.is_windowed())
    {
        let needed = needed(frames as u64);
        return Err(format!("{format} is handled whole, which takes --memory-limit {needed}M; NPY and PC2 files and folders are not").into());
    }
    if fitting < MIN_WINDOW {
        let needed = needed(MIN_WINDOW.min(frames as u64));
        return Err(
            format!("frames of {points} points need at least --memory-limit {needed}M").into()
        );
    }
    Ok(Some(fitting as usize))
}

/// A fixed share of the total and not of what is free, so that a run repeats.
fn default_limit() -> u64 {
    let system = System::new_with_specifics(
        RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram()),
    );
    let machine = Some(system.total_memory()).filter(|&total| total > 0);
    let container = machine.and_then(|_| system.cgroup_limits()).map(|limits| limits.total_memory);
    let reserved = RESERVED_PER_THREAD * rayon::current_num_threads() as u64 + OVERHEAD;
    // Under a limit that tight, the allocator does without its arenas.
    let mappable =
        address_space().map(|limit| limit.saturating_sub(reserved).clamp(limit / 4, limit / 2));
    [machine.map(|total| total / 2), container.map(|total| total / 2), mappable]
        .into_iter()
        .flatten()
        .min()
        .unwrap_or(u64::MAX)
}

/// The limit that `ulimit -v` sets.
#[cfg(target_os = "linux")]
fn address_space() -> Option<u64> {
    rustix::process::getrlimit(rustix::process::Resource::As).current
}

#[cfg(not(target_os = "linux"))]
fn address_space() -> Option<u64> {
    None
}
