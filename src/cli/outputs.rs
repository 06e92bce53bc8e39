//! A command's outputs appear together or not at all, even if it is interrupted.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::Shape;
use crate::cli::Result;
use crate::io::{self, Description, Recording, Staged, Writer};

/// The hidden files and folders made so far. Whoever makes or commits one holds the lock, so a
/// signal's clean-up runs before or after, never between.
static HIDDEN: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn hidden() -> MutexGuard<'static, Vec<PathBuf>> {
    HIDDEN.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Starts a new file or folder.
pub fn create<'a>(path: &Path, description: &'a Description) -> Result<Writer<'a>> {
    writer(|| Writer::create(path, description))
}

/// Starts a copy of `recording`.
pub fn copy<'a>(path: &Path, recording: &'a Recording) -> Result<Writer<'a>> {
    writer(|| Writer::like(path, recording))
}

pub fn stage_bytes(path: &Path, content: &[u8]) -> Result<Staged> {
    stage(|| Staged::bytes(path, content))
}

pub fn stage_mask(path: &Path, flags: &[bool], points: usize) -> Result<Staged> {
    stage(|| io::stage_mask(path, flags, points))
}

/// Starts a writer whose files an interruption removes.
fn writer<'a>(start: impl FnOnce() -> io::Result<Writer<'a>>) -> Result<Writer<'a>> {
    let mut hidden = hidden();
    let writer = start()?;
    hidden.push(writer.staging_path().to_owned());
    Ok(writer)
}

/// Stages a file that an interruption removes.
fn stage(make: impl FnOnce() -> io::Result<Staged>) -> Result<Staged> {
    let mut hidden = hidden();
    let staged = make()?;
    hidden.push(staged.path().to_owned());
    Ok(staged)
}

pub fn commit(outputs: impl IntoIterator<Item = Staged>) -> Result<()> {
    let _uninterrupted = hidden();
    Ok(outputs.into_iter().try_for_each(Staged::commit)?)
}

/// Checks, before the work starts, that a side output has a fitting name and can be written.
pub fn check_file(path: &Path, extensions: &[&str]) -> Result<()> {
    let extension = path.extension().unwrap_or_default();
    if !extensions.iter().any(|known| extension.eq_ignore_ascii_case(known)) {
        let known = extensions.join(" or .");
        return Err(format!("{}: the name must end in .{known}", path.display()).into());
    }
    stage_bytes(path, &[]).map(drop)
}

/// The description of a table with a radius for each point `of` a sequence.
pub fn radii_table(of: &Description) -> Description {
    let mut table = Description::new(Shape { dims: 1, ..of.shape }, of.precision);
    (table.labels, table.quantity) = (of.labels.clone(), Some("radius".into()));
    (table.first_frame, table.frame_numbers) = (of.first_frame, of.frame_numbers.clone());
    table
}

/// Makes Ctrl-C, a hang-up and a request to terminate remove the hidden files before they end the process.
#[cfg(unix)]
pub fn clean_up_on_signals() -> Result<()> {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
    use std::fs;

    // Catching the last turns a limit on file size into an ordinary write error.
    let caught = [SIGHUP, SIGINT, SIGTERM, SIGXFSZ]
        .into_iter()
        .filter(|&it| it != SIGHUP || heeds_hang_ups());
    let mut signals = signal_hook::iterator::Signals::new(caught)?;
    std::thread::Builder::new().spawn(move || {
        for signal in signals.forever().filter(|&signal| signal != SIGXFSZ) {
            let hidden = hidden();
            for path in hidden.iter() {
                // Under another name, a folder gets no more frames from the threads that write.
                let doomed = path.with_added_extension("old");
                if fs::rename(path, &doomed).is_ok() {
                    fs::remove_dir_all(&doomed).or_else(|_| fs::remove_file(&doomed)).ok();
                }
            }
            signal_hook::low_level::emulate_default_handler(signal).ok();
        }
    })?;
    Ok(())
}

/// Under `nohup` the signal is ignored, and catching it would end the job after all. Where the
/// system does not say so, it is left alone.
#[cfg(unix)]
fn heeds_hang_ups() -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let ignored = status
        .lines()
        .find_map(|line| u128::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    ignored.is_some_and(|mask| mask & (1 << (signal_hook::consts::SIGHUP - 1)) == 0)
}

#[cfg(not(unix))]
pub fn clean_up_on_signals() -> Result<()> {
    Ok(())
}

/// Waits for a clean-up that is under way, which then ends the process.
pub fn await_clean_up() {
    drop(hidden());
}
