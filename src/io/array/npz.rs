//! NumPy's archive: positions, often with a visibility array, among members that we pass through.

use std::fs::File;
use std::io::{BufReader, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use zip::result::ZipError;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use super::{
    Array, Axes, Field, Layout, Rating, Scale, Storage, Tracked, View, npy, write_numbers,
};
use crate::io::description::{check_faces, is_missing};
use crate::io::error::fault;
use crate::io::number::{Kind, Number};
use crate::io::text::{is_any_of, quoted};
use crate::io::{Description, Error, ReadOptions, Result, limits};
use crate::linalg::statistics::{median, squared_distance};

/// Names of the positions, best first.
const POSITIONS: &[&str] = &[
    "tracks_XYZ",
    "coords",
    "points",
    "positions",
    "vertices",
    "xyz",
    "tracks",
    "trajectories",
    "pred_tracks",
    "target_points",
    "keypoints",
];
/// Names of what rates them, best first. They may end a longer name, as in `pred_visibility`.
const SCORES: &[&str] = &["confidence", "confidences", "conf", "scores", "score"];
const VISIBLE: &[&str] =
    &["visibility", "visibs", "visible", "visibilities", "vis", "valid", "seen"];
const HIDDEN: &[&str] = &["occluded", "occlusion", "missing"];
/// The names that TAP-Vid and its trackers use. Their arrays have the points first.
const POINTS_FIRST: &[&str] = &["occluded", "occlusion"];
/// The most by which deflate can shrink data.
const MAX_RATIO: u64 = 1032;

type Zip = ZipArchive<BufReader<File>>;

#[derive(Debug)]
pub struct Archive {
    path: PathBuf,
    pub tracked: Tracked,
    /// The place among the members of the positions, and of each rating that has its own.
    places: Vec<usize>,
}

struct Member {
    index: usize,
    name: String,
    layout: Result<Layout>,
}

impl Archive {
    pub fn open(
        path: &Path,
        options: &ReadOptions,
        notes: &mut Vec<String>,
    ) -> Result<(Self, Description)> {
        let mut zip = open_zip(path)?;
        let members: Vec<_> =
            (0..zip.len()).map(|index| Member::peek(&mut zip, index)).collect::<Result<_>>()?;
        let axes = options.axes.as_ref();
        let chosen = choose(&members, options.member.as_deref(), axes)?;
        let view =
            chosen.blame(chosen.layout.clone().and_then(|layout| View::of(&layout, axes)))?;
        let mut positions = Field { array: chosen.load(&mut zip)?, view };
        if axes.is_none()
            && named(&members, POINTS_FIRST).is_some()
            && positions.view.shape.dims > 1
        {
            positions = chosen.blame(by_motion(positions, notes))?;
        }
        let (shape, view) = (positions.view.shape, positions.view.clone());
        let mut description = Description::new(shape, positions.array.layout.number.precision());

        // Other names may as well be an image's or a person's, so only their shape tells.
        let plain = View::plain(shape);
        let fits = |it: &&Member| {
            it.layout.iter().any(|it| view.beside(it).or(plain.beside(it)).is_some())
        };
        let ending = |names: &[&str]| {
            let last_word =
                |it: &Member| is_any_of(it.name.rsplit('_').next().unwrap_or("").as_bytes(), names);
            members.iter().filter(fits).find(|it| it.index != chosen.index && last_word(it))
        };
        let flags =
            [(named(&members, VISIBLE), Scale::Visible), (named(&members, HIDDEN), Scale::Hidden)];
        let others = [
            (ending(VISIBLE), Scale::Visible),
            (ending(HIDDEN), Scale::Hidden),
            (named(&members, &["mask"]).filter(fits), Scale::Visible),
        ];
        let flags =
            flags.into_iter().chain(others).find_map(|(member, scale)| Some((member?, scale)));
        let (mut tracked, mut places) = (Tracked::new(positions), vec![chosen.index]);
        for (member, scale) in ending(SCORES).map(|it| (it, Scale::Score)).into_iter().chain(flags)
        {
            tracked.ratings.push(member.blame(Rating::new(
                member.load(&mut zip)?,
                [&view, &plain],
                scale,
            ))?);
            places.push(member.index);
        }
        if let Some(member) = named(&members, &["faces"]) {
            description.faces = member.blame(member.load(&mut zip)?.faces())?;
            check_faces(&description.faces, shape.points)?;
        }
        Ok((Self { path: path.to_owned(), tracked, places }, description))
    }

    /// Copies the archive with new positions, and with ratings that agree with them.
    pub fn edit(&self, values: &[f64], file: &mut File) -> Result<()> {
        let (mut zip, mut out) = (open_zip(&self.path)?, ZipWriter::new(BufWriter::new(file)));
        for index in 0..zip.len() {
            let member = zip.by_index_raw(index).map_err(broken)?;
            let (name, method) =
                (member.name().map_err(broken)?.into_owned(), member.compression());
            let Tracked { positions, ratings } = &self.tracked;
            match self.places.iter().position(|&place| place == index) {
                Some(0) => {
                    let stored = self.tracked.edited(0..positions.view.shape.frames, values)?;
                    add(&mut out, &name, method, &positions.array.layout, &stored)?
                }
                Some(own) => {
                    let rating = &ratings[ratings.len() + own - self.places.len()];
                    add(
                        &mut out,
                        &name,
                        method,
                        &rating.field.array.layout,
                        &rating.edited(values)?,
                    )?
                }
                None => out.raw_copy_file(member).map_err(broken)?,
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
        add(&mut out, name, CompressionMethod::Stored, &Layout::new(number, axes.to_vec()), values)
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
    layout: &Layout,
    values: &[f64],
) -> Result<()> {
    let large = size_of_val(values) > i32::MAX as usize;
    let options = SimpleFileOptions::default().compression_method(method).large_file(large);
    out.start_file(name, options).map_err(broken)?;
    out.write_all(&npy::header(layout)?)?;
    write_numbers(out, layout.number, values)
}

/// The same array with the points first, unless its steps are clearly shorter as it is.
fn by_motion(positions: Field, notes: &mut Vec<String>) -> Result<Field> {
    const SAMPLES: usize = 1 << 14;
    const CLEARLY: f64 = 4.0;
    let crate::Shape { frames, points, dims } = positions.view.shape;
    let values = positions.read::<f32>(0..frames)?;
    let step = |stride: usize, is_inside: &dyn Fn(usize) -> bool| {
        let entries = (0..frames * points)
            .step_by((frames * points / SAMPLES) | 1)
            .filter(|&it| is_inside(it));
        let squares = entries.map(|it| {
            squared_distance(&values[it * dims..][..dims], &values[(it + stride) * dims..][..dims])
        });
        median(squares.filter(|&it| it > 0.0)).unwrap_or(f64::INFINITY)
    };
    let (down, across) =
        (step(points, &|it| it / points + 1 < frames), step(1, &|it| it % points + 1 < points));
    if CLEARLY * down < across {
        return Ok(positions);
    }
    let axes = format!("points,frames,{}", &"xyz"[..dims]);
    match View::of(&positions.array.layout, Some(&axes.parse()?)) {
        Ok(view) if across < down => {
            notes.push(format!("the names and the motion say that the axes are {axes}"));
            Ok(Field { view, ..positions })
        }
        _ => Err(fault!(Unsupported, "its points may come first; state its --axes, as in {axes}")),
    }
}

fn choose<'a>(
    members: &'a [Member],
    wanted: Option<&str>,
    axes: Option<&Axes>,
) -> Result<&'a Member> {
    let with_axes = |least: usize| {
        let fits = |layout: &Layout| {
            layout.axes.len() >= least
                && View::of(layout, axes).is_ok_and(|it| least < 3 || it.shape.dims > 1)
        };
        let fitting = members.iter().filter(|member| member.layout.iter().any(fits));
        fitting.filter(|member| member.name != "intrinsics").collect::<Vec<_>>()
    };
    let lone = || match (&with_axes(3)[..], &with_axes(2)[..]) {
        (&[only], _) | ([], &[only]) => Some(only),
        _ => None,
    };
    let chosen = match wanted {
        Some(name) => named(members, &[name]),
        None => named(members, POSITIONS)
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
            Ok(Array { storage: Storage::Memory(bytes.into()), layout })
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
