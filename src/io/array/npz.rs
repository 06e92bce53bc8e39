//! NumPy's archive: positions, often with a visibility array, among members that we pass through.

use std::fs::File;
use std::io::{BufReader, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use zip::result::ZipError;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use super::{Array, Layout, Mask, Storage, npy, write_numbers};
use crate::io::description::{check_faces, is_missing};
use crate::io::error::fault;
use crate::io::number::{Kind, Number};
use crate::io::text::{is_any_of, quoted};
use crate::io::{Description, Error, Result, limits};

/// Names of the positions, best first.
const POSITIONS: [&str; 8] =
    ["tracks_XYZ", "coords", "points", "positions", "vertices", "xyz", "tracks", "trajectories"];
const VISIBLE: [&str; 7] =
    ["visibility", "visibs", "visible", "visibilities", "vis", "valid", "seen"];
const HIDDEN: [&str; 3] = ["occluded", "occlusion", "missing"];
/// The most by which deflate can shrink data.
const MAX_RATIO: u64 = 1032;

type Zip = ZipArchive<BufReader<File>>;

#[derive(Debug)]
pub struct Archive {
    path: PathBuf,
    /// Each with its index among the members.
    positions: (usize, Array),
    visibility: Option<(usize, Mask)>,
}

struct Member {
    index: usize,
    name: String,
    layout: Result<Layout>,
}

impl Archive {
    pub fn open(path: &Path, wanted: Option<&str>) -> Result<(Self, Description)> {
        let mut zip = open_zip(path)?;
        let members: Vec<_> =
            (0..zip.len()).map(|index| Member::peek(&mut zip, index)).collect::<Result<_>>()?;
        let chosen = choose(&members, wanted)?;
        let shape = chosen.blame(chosen.layout.clone().and_then(|layout| layout.shape()))?;
        let positions = chosen.load(&mut zip)?;
        let mut description = Description::new(shape, positions.layout.number.precision());

        // A member called `mask` may as well be an image, so only its shape tells.
        let fits = |member: &&Member| member.layout.iter().any(|it| it.mask_shape(shape).is_ok());
        let flags =
            named(&members, &VISIBLE)
                .or(named(&members, &HIDDEN))
                .or(named(&members, &["mask"]).filter(fits));
        let mut visibility = None;
        if let Some(member) = flags {
            let inverted = is_any_of(member.name.as_bytes(), &HIDDEN);
            let mask = member.blame(Mask::new(member.load(&mut zip)?, shape, inverted))?;
            visibility = Some((member.index, mask));
        }
        if let Some(member) = named(&members, &["faces"]) {
            description.faces = member.blame(member.load(&mut zip)?.faces())?;
            check_faces(&description.faces, shape.points)?;
        }
        let archive =
            Self { path: path.to_owned(), positions: (chosen.index, positions), visibility };
        Ok((archive, description))
    }

    pub fn positions(&self) -> &Array {
        &self.positions.1
    }

    pub fn mask(&self) -> Option<&Mask> {
        self.visibility.as_ref().map(|(_, mask)| mask)
    }

    /// Copies the archive with new positions, and with a visibility that agrees with them.
    pub fn edit(&self, values: &[f64], file: &mut File) -> Result<()> {
        let (mut zip, mut out) = (open_zip(&self.path)?, ZipWriter::new(BufWriter::new(file)));
        for index in 0..zip.len() {
            let member = zip.by_index_raw(index).map_err(broken)?;
            let (name, method) =
                (member.name().map_err(broken)?.into_owned(), member.compression());
            let mut replace = |Layout { number, axes, .. }: &Layout, values: &[f64]| {
                add(&mut out, &name, method, *number, axes, values)
            };
            match &self.visibility {
                _ if index == self.positions.0 => replace(&self.positions().layout, values)?,
                Some((at, mask)) if index == *at => {
                    replace(&mask.array.layout, &agreeing_flags(mask, values)?)?
                }
                _ => out.raw_copy_file(member).map_err(broken)?,
            }
        }
        Ok(out.finish().map_err(broken)?.flush()?)
    }
}

/// Writes `points`, `visibility` and, if all polygons have as many corners, `faces`.
pub fn create(description: &Description, values: &[f64], file: &mut File) -> Result<()> {
    let Description { shape, precision, faces, .. } = description;
    let mut out = ZipWriter::new(BufWriter::new(file));
    let mut store = |name, number, axes: &[usize], values: &[f64]| {
        add(&mut out, name, CompressionMethod::Stored, number, axes, values)
    };
    store("points.npy", Number::float(*precision), &npy::axes(*shape), values)?;
    let seen: Vec<_> = values.chunks(shape.dims).map(|point| (!is_missing(point)).into()).collect();
    store("visibility.npy", Number::little(Kind::U8), &[shape.frames, shape.points], &seen)?;
    let corners = faces.first().map_or(0, Vec::len);
    if corners > 1 && faces.iter().all(|face| face.len() == corners) {
        let indices: Vec<_> = faces.iter().flatten().map(|&corner| corner as f64).collect();
        store("faces.npy", Number::little(Kind::I32), &[faces.len(), corners], &indices)?;
    }
    Ok(out.finish().map_err(broken)?.flush()?)
}

fn add(
    out: &mut ZipWriter<BufWriter<&mut File>>,
    name: &str,
    method: CompressionMethod,
    number: Number,
    axes: &[usize],
    values: &[f64],
) -> Result<()> {
    let large = size_of_val(values) > i32::MAX as usize;
    let options = SimpleFileOptions::default().compression_method(method).large_file(large);
    out.start_file(name, options).map_err(broken)?;
    out.write_all(&npy::header(number, axes)?)?;
    write_numbers(out, number, values)
}

/// The mask's values, changed only where they contradict `values`.
fn agreeing_flags(mask: &Mask, values: &[f64]) -> Result<Vec<f64>> {
    let mut flags = mask.array.read::<f64>(mask.shape, 0..mask.shape.frames)?;
    for (point, flag) in values.chunks(values.len() / flags.len()).zip(&mut flags) {
        if mask.is_seen(*flag) == is_missing(point) {
            *flag = (is_missing(point) == mask.inverted).into();
        }
    }
    Ok(flags)
}

fn choose<'a>(members: &'a [Member], wanted: Option<&str>) -> Result<&'a Member> {
    let with_axes = |least: usize| {
        let fits = |layout: &Layout| layout.axes.len() >= least && layout.shape().is_ok();
        let fitting = members.iter().filter(|member| member.layout.iter().any(fits));
        fitting.filter(|member| member.name != "intrinsics").collect::<Vec<_>>()
    };
    let lone = || match (&with_axes(3)[..], &with_axes(2)[..]) {
        (&[only], _) | ([], &[only]) => Some(only),
        _ => None,
    };
    let chosen = match wanted {
        Some(name) => named(members, &[name]),
        None => named(members, &POSITIONS)
            .or_else(lone)
            .or(members.first().filter(|_| members.len() == 1)),
    };
    chosen.ok_or_else(|| {
        let names: Vec<_> = members.iter().take(12).map(|it| quoted(it.name.as_bytes())).collect();
        let cause = match wanted {
            Some(name) => format!("no member is called \"{name}\""),
            None if with_axes(2).is_empty() => {
                "no member is a float array of shape (frames, points, 3)".to_owned()
            }
            None => "several members could be the positions, so name one".to_owned(),
        };
        fault!(Unsupported, "{cause}; the archive has [{}]", names.join(", "))
    })
}

fn named<'a>(members: &'a [Member], names: &[&str]) -> Option<&'a Member> {
    names.iter().find_map(|name| members.iter().find(|it| it.name.eq_ignore_ascii_case(name)))
}

impl Member {
    /// Reads only the header. A fault in it matters only if the member is used.
    fn peek(zip: &mut Zip, index: usize) -> Result<Self> {
        let raw = zip.by_index_raw(index).map_err(broken)?;
        let name = String::from_utf8_lossy(raw.name_raw()).trim_end_matches(".npy").to_owned();
        let size = raw.size().min(raw.compressed_size().saturating_mul(MAX_RATIO));
        drop(raw);
        let layout =
            zip.by_index(index).map_err(broken).and_then(|mut it| npy::layout(&mut it, size));
        Ok(Self { index, name, layout })
    }

    fn load(&self, zip: &mut Zip) -> Result<Array> {
        self.blame(self.layout.clone().and_then(|layout| {
            let count =
                layout.axes.iter().fold(1, |count: usize, &side| count.saturating_mul(side));
            let size = layout.position(count);
            let mut bytes = limits::reserve(usize::try_from(size).unwrap_or(usize::MAX))?;
            // Asking for one byte more reaches the end, where the checksum is compared.
            zip.by_index(self.index).map_err(broken)?.take(size + 1).read_to_end(&mut bytes)?;
            layout.check_fits(bytes.len() as u64)?;
            Ok(Array { storage: Storage::Memory(bytes), layout })
        }))
    }

    fn blame<T>(&self, result: Result<T>) -> Result<T> {
        result.map_err(|error| error.about(format!("member {}", quoted(self.name.as_bytes()))))
    }
}

fn open_zip(path: &Path) -> Result<Zip> {
    ZipArchive::new(BufReader::new(File::open(path)?)).map_err(broken)
}

fn broken(error: ZipError) -> Error {
    match error {
        ZipError::Io(error) => error.into(),
        _ => fault!(Malformed, "the archive is damaged or cut short ({error})"),
    }
}
