//! Whether a recording fits in memory, and how much of it does.

use std::sync::{Condvar, Mutex, PoisonError};

use sysinfo::{MemoryRefreshKind, RefreshKind, System};

use super::cgroup;
use crate::cli::Result;
use crate::io::Format;
use crate::{Scalar, Shape};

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

/// The bytes that a solve takes.
pub struct Needs {
    shape: Shape,
    fixed: u64,
    per_frame: u64,
}

impl Needs {
    pub fn of<T: Scalar>(shape: Shape, lent_frames: usize) -> Self {
        let Shape { points, dims, .. } = shape;
        // Masks, states and radii add about a coordinate's worth to each point.
        let per_frame =
            COPIES * (points * (dims + 1) * size_of::<T>()) as u64 * 3 / 4 + BYTES_PER_FRAME;
        let fixed = OVERHEAD
            + BYTES_PER_POINT * (points * size_of::<T>() / 4) as u64
            + lent_frames as u64 * per_frame;
        Self { shape, fixed, per_frame }
    }

    pub fn whole(&self) -> u64 {
        self.fixed + self.shape.frames as u64 * self.per_frame
    }

    /// The frames to solve at a time, or `None` to solve them all at once.
    pub fn window(&self, limit: u64, formats: [Format; 2]) -> Result<Option<usize>> {
        if self.whole() <= limit {
            return Ok(None);
        }
        if let Some(format) = formats.into_iter().find(|format| !format.is_windowed()) {
            let needed = self.whole().div_ceil(1 << 20);
            return Err(format!(
                "{format} is handled whole, which takes --memory-limit {needed}M; NPY and PC2 \
                 files and folders are not"
            )
            .into());
        }
        let fitting = limit.saturating_sub(self.fixed) / self.per_frame;
        if fitting < MIN_WINDOW {
            let Shape { frames, points, .. } = self.shape;
            let needed =
                (self.fixed + MIN_WINDOW.min(frames as u64) * self.per_frame).div_ceil(1 << 20);
            return Err(format!(
                "frames of {points} points need at least --memory-limit {needed}M"
            )
            .into());
        }
        Ok(Some(fitting as usize))
    }
}

/// The memory that the jobs of a batch hold. They take turns, so that each gives the result that
/// it would alone.
#[derive(Default)]
pub struct Budget {
    taken: Mutex<u64>,
    returned: Condvar,
}

/// Memory that is given back when this is dropped.
pub struct Share<'a>(&'a Budget, u64);

impl Budget {
    /// Waits until `bytes` are free within `limit`, or all is.
    pub fn take(&self, bytes: u64, limit: u64) -> Share<'_> {
        let (bytes, taken) =
            (bytes.min(limit), self.taken.lock().unwrap_or_else(PoisonError::into_inner));
        let waited = self.returned.wait_while(taken, |taken| *taken > limit - bytes);
        *waited.unwrap_or_else(PoisonError::into_inner) += bytes;
        Share(self, bytes)
    }
}

impl Drop for Share<'_> {
    fn drop(&mut self) {
        *self.0.taken.lock().unwrap_or_else(PoisonError::into_inner) -= self.1;
        self.0.returned.notify_all();
    }
}

/// A fixed share of the total and not of what is free, so that a run repeats.
pub fn default_limit() -> u64 {
    let system = System::new_with_specifics(
        RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram()),
    );
    let machine = system.ok().map(|system| system.total_memory()).filter(|&total| total > 0);
    let container = cgroup::memory_limit();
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
