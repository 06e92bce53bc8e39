//! Outputs that appear whole or not at all.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use tempfile::{Builder, NamedTempFile, TempDir};

use super::error::{fault, in_file};
use super::{Result, mesh};

/// A finished output under a hidden name beside its target. [`commit`](Self::commit) moves it into
/// place, and dropping it removes it.
#[derive(Debug)]
#[must_use = "the output is removed unless it is committed"]
pub struct Staged {
    target: PathBuf,
    temporary: Temporary,
}

#[derive(Debug)]
enum Temporary {
    File(NamedTempFile),
    Folder(TempDir),
}

impl Staged {
    /// Stages a file with the given content, such as a report or a picture.
    ///
    /// # Errors
    /// If the file cannot be written, or `path` is a folder, a device or a read-only file.
    pub fn bytes(path: impl AsRef<Path>, content: &[u8]) -> Result<Self> {
        let path = path.as_ref();
        in_file(path, || {
            let staged = Self::file(path)?;
            staged.open()?.write_all(content)?;
            Ok(staged)
        })
    }

    /// The hidden file or folder. A program that handles signals removes it on its way out.
    pub fn path(&self) -> &Path {
        match &self.temporary {
            Temporary::File(file) => file.path(),
            Temporary::Folder(folder) => folder.path(),
        }
    }

    /// Moves the output into place. In a folder that exists, only files of the same names are
    /// replaced.
    ///
    /// # Errors
    /// If the operating system refuses.
    pub fn commit(self) -> Result<()> {
        let Self { target, temporary } = self;
        in_file(&target, || match temporary {
            Temporary::File(mut file) => {
                replace(file.path(), &target)?;
                file.disable_cleanup(true);
                Ok(())
            }
            Temporary::Folder(folder) if target.exists() => merge(folder.path(), &target),
            Temporary::Folder(mut folder) => {
                fs::rename(folder.path(), &target)?;
                folder.disable_cleanup(true);
                Ok(())
            }
        })
    }

    pub(super) fn file(path: &Path) -> Result<Self> {
        check_replaceable(path)?;
        let target = resolve(path)?;
        // The extension stays, so that the staged file still tells its format.
        let suffix = format!(".{}", path.extension().unwrap_or_default().display());
        let create = |path: &Path| File::create_new(path);
        let file = hidden().suffix(&suffix).make_in(parent(&target), create)?;
        Ok(Self { target, temporary: Temporary::File(file) })
    }

    pub(super) fn folder(path: &Path) -> Result<Self> {
        let target = resolve(path)?;
        if target.exists() && !target.is_dir() {
            return Err(fault!(Overwrite, "this is a file, and the frames need a folder"));
        }
        let folder =
            hidden().tempdir_in(if target.exists() { &target } else { parent(&target) })?;
        Ok(Self { target, temporary: Temporary::Folder(folder) })
    }

    pub(super) fn open(&self) -> Result<File> {
        Ok(File::options().write(true).open(self.path())?)
    }
}

fn hidden() -> Builder<'static, 'static> {
    let mut builder = Builder::new();
    builder.prefix(".pointfill-");
    builder
}

/// Moves the entries of `staged` into `target`, and into those of its folders that exist.
fn merge(staged: &Path, target: &Path) -> Result<()> {
    let entries: Vec<_> = fs::read_dir(staged)?.collect::<Result<_, _>>()?;
    entries.iter().try_for_each(|entry| {
        let (from, to) = (entry.path(), target.join(entry.file_name()));
        if to.is_dir() && from.is_dir() { merge(&from, &to) } else { replace(&from, &to) }
    })
}

fn replace(staged: &Path, target: &Path) -> Result<()> {
    if let Ok(old) = target.metadata() {
        // Waiting for the disk is slow, and a power cut can destroy only what existed before.
        File::options().write(true).open(staged)?.sync_data()?;
        fs::set_permissions(staged, old.permissions())?;
    }
    Ok(fs::rename(staged, target)?)
}

pub(super) fn check_replaceable(path: &Path) -> Result<()> {
    in_file(path, || match path.metadata() {
        Ok(old) if !old.is_file() => Err(fault!(Overwrite, "this exists and is not a plain file")),
        Ok(old) if old.permissions().readonly() => Err(fault!(Overwrite, "the file is read-only")),
        _ => Ok(()),
    })
}

fn parent(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// The absolute path without links, of something that need not exist in a folder that must.
fn resolve(path: &Path) -> Result<PathBuf> {
    path.canonicalize().or_else(|_| {
        let folder = parent(path).canonicalize().map_err(|error| {
            super::Error::from(error).about(format!("folder {}", parent(path).display()))
        })?;
        Ok(folder.join(path.file_name().unwrap_or_default()))
    })
}

/// Checks that each output lies in a folder that exists, and that writing it would harm neither an
/// input nor another output, under any name or link. A folder stands for its frames too.
///
/// # Errors
/// [`ErrorKind::Overwrite`](super::ErrorKind::Overwrite), or the error of the missing folder.
pub fn check_outputs(inputs: &[&Path], outputs: &[&Path]) -> Result<()> {
    let with_frames = |path: &Path| {
        let frames = mesh::frames_in(path).unwrap_or_default();
        frames.into_iter().chain([path.to_owned()]).filter_map(|path| identity(&path))
    };
    let mut taken = HashMap::new();
    for &input in inputs {
        taken.extend(with_frames(input).map(|identity| (identity, input)));
    }
    let mut targets = Vec::new();
    outputs.iter().try_for_each(|&output| {
        in_file(output, || {
            if let Some(input) = with_frames(output).find_map(|identity| taken.get(&identity)) {
                let input = input.display();
                return Err(fault!(Overwrite, "this would overwrite the input {input}"));
            }
            let target = resolve(output)?;
            if targets.contains(&target) {
                return Err(fault!(Overwrite, "two outputs have this name"));
            }
            targets.push(target);
            Ok(())
        })
    })
}

#[cfg(unix)]
fn identity(path: &Path) -> Option<(u64, u64)> {
    use std::os::unix::fs::MetadataExt;
    path.metadata().ok().map(|file| (file.dev(), file.ino()))
}

#[cfg(not(unix))]
fn identity(path: &Path) -> Option<PathBuf> {
    path.canonicalize().ok()
}
