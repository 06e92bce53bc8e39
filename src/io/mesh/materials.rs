//! The material and texture files that go with a folder of frames.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Component, Path, PathBuf};

use crate::io::Result;
use crate::io::text::is_any_of;

const EXTENSIONS: [&str; 8] = ["mtl", "png", "jpg", "jpeg", "tga", "bmp", "tif", "tiff"];
/// The start of a frame, within which it names its materials.
const HEAD: u64 = 1 << 14;

/// Those that lie beside the `frames`, and those in subfolders that are named, relative to `folder`.
pub(super) fn of(frames: &[PathBuf], folder: &Path) -> Result<BTreeSet<PathBuf>> {
    let is_material = |name: &PathBuf| {
        is_any_of(name.extension().unwrap_or_default().as_encoded_bytes(), &EXTENSIONS)
            // A name that leaves the folder is not ours to write.
            && name.components().all(|it| matches!(it, Component::Normal(_) | Component::CurDir))
            && folder.join(name).is_file()
    };
    let mut found = BTreeSet::new();
    for entry in fs::read_dir(folder)? {
        found.extend(Some(entry?.file_name().into()).filter(is_material));
    }
    for frame in frames {
        found.extend(named_in(frame, HEAD)?.into_iter().filter(is_material));
    }
    let is_library =
        |name: &&PathBuf| name.extension().is_some_and(|it| it.eq_ignore_ascii_case("mtl"));
    for library in found.clone().iter().filter(is_library) {
        let names = named_in(&folder.join(library), u64::MAX)?;
        found.extend(names.iter().map(|name| library.with_file_name(name)).filter(is_material));
    }
    Ok(found)
}

/// What each line's last words could name. Options may come before a name, and spaces within it.
fn named_in(file: &Path, length: u64) -> Result<Vec<PathBuf>> {
    use std::io::Read;
    let mut bytes = Vec::new();
    fs::File::open(file)?.take(length).read_to_end(&mut bytes)?;
    let text = String::from_utf8_lossy(&bytes).replace('\\', "/");
    let lines = text.lines().map(str::trim).filter(|line| {
        line.rsplit_once('.').is_some_and(|(_, it)| is_any_of(it.as_bytes(), &EXTENSIONS))
    });
    let tails = lines.flat_map(|line| {
        line.match_indices([' ', '\t']).take(16).map(|(at, _)| line[at + 1..].into())
    });
    Ok(tails.collect())
}
