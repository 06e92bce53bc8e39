//! Temporary folders, runs of the program, and files built byte by byte, independently of the writers.

use std::fs;
use std::io::{Cursor, Write};
use std::path::PathBuf;
use std::process::Command;

use pointfill::io::{self, Description, Precision, ReadOptions, Recording, Writer};
use pointfill::{Scalar, Sequence, Shape};

pub const NAN: f64 = f64::NAN;
pub const PROGRAM: &str = env!("CARGO_BIN_EXE_pointfill");

pub struct Scratch(tempfile::TempDir);

impl Scratch {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn put(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    pub fn bytes(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn json(&self, name: &str) -> serde_json::Value {
        serde_json::from_str(&self.text(name)).unwrap()
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.bytes(name)).unwrap()
    }

    /// The names in a folder, hidden ones included.
    pub fn list(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(folder)).unwrap();
        let mut names: Vec<_> =
            entries.map(|it| it.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    pub fn open(&self, name: &str, content: impl AsRef<[u8]>) -> Recording {
        Recording::open(self.put(name, content)).unwrap()
    }

    pub fn read(&self, name: &str) -> Vec<f64> {
        io::read(self.path(name)).unwrap().into_values()
    }

    pub fn refusal(&self, name: &str, content: impl AsRef<[u8]>) -> io::Error {
        io::read::<f64>(self.put(name, content)).unwrap_err()
    }

    /// Writes a copy of `recording` with each `(frame, point, position)` of `moves`.
    pub fn edit(&self, recording: &Recording, name: &str, moves: &[(usize, usize, [f64; 3])]) {
        let mut sequence = recording.read::<f64>().unwrap();
        for (frame, point, position) in moves {
            sequence
                .point_mut(*frame, *point)
                .iter_mut()
                .zip(position)
                .for_each(|(old, new)| *old = *new);
        }
        recording.write(self.path(name), &sequence).unwrap();
    }
}

pub fn command(scratch: &Scratch, line: &str) -> Command {
    let mut command = Command::new(PROGRAM);
    command.args(line.split(' ')).current_dir(scratch.path(""));
    command
}

/// Standard output and standard error of a command that succeeds.
pub fn run(scratch: &Scratch, line: &str) -> (String, String) {
    let done = command(scratch, line).output().unwrap();
    let [out, err] = [done.stdout, done.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(done.status.success(), "{line}: {err}");
    (out, err)
}

/// Checks that a command fails on its input, with a message that has `cause`.
#[track_caller]
pub fn assert_refused(scratch: &Scratch, line: &str, cause: &str) {
    let done = command(scratch, line).output().unwrap();
    let message = String::from_utf8_lossy(&done.stderr);
    assert!(done.status.code() == Some(1) && message.contains(cause), "{line}: {message}");
}

/// A description that any format can state.
pub fn timed(shape: Shape, precision: Precision) -> Description {
    let mut description = Description::new(shape, precision);
    (description.rate, description.units) = (Some(100.0), Some("mm".into()));
    description
}

/// Options with which any format can be copied into any other.
pub fn timing() -> ReadOptions {
    let mut options = ReadOptions::default();
    (options.rate, options.units) = (Some(100.0), Some("mm".into()));
    options
}

pub fn write<T: Scalar>(path: PathBuf, sequence: &Sequence<T>) -> io::Result<()> {
    let description = timed(sequence.shape(), Precision::of::<T>());
    let mut writer = Writer::create(path, &description)?;
    writer.write(sequence)?;
    writer.commit()
}

pub fn values(recording: &Recording) -> Vec<f64> {
    recording.read().unwrap().into_values()
}

pub fn labels(recording: &Recording) -> Vec<String> {
    recording.description().labels.iter().map(ToString::to_string).collect()
}

/// Equality in which NaN equals NaN.
#[track_caller]
pub fn assert_same<T: Scalar>(found: &[T], expected: &[T]) {
    assert_eq!(format!("{found:?}"), format!("{expected:?}"));
}

/// Points that circle far from the origin.
pub fn circles(frames: usize, points: usize) -> Sequence<f32> {
    let coordinate = |frame, point, axis| {
        10.0 + point as f32 + (0.1 * frame as f32 + (point + 2 * axis) as f32).sin()
    };
    Sequence::from_fn(Shape::new(frames, points, 3), coordinate).unwrap()
}

pub fn npy(descr: &str, fortran: bool, shape: &str, data: impl IntoIterator<Item = u8>) -> Vec<u8> {
    let order = if fortran { "True" } else { "False" };
    let header = format!("{{'descr': '{descr}', 'fortran_order': {order}, 'shape': {shape}, }}");
    let mut bytes = b"\x93NUMPY\x01\x00\x76\x00".to_vec();
    bytes.extend(format!("{header:<117}\n").bytes().chain(data));
    bytes
}

/// A row-major array of `f32`.
pub fn floats(shape: &str, values: &[f32]) -> Vec<u8> {
    npy("<f4", false, shape, values.iter().flat_map(|value| value.to_le_bytes()))
}

pub fn npz(members: &[(&str, Vec<u8>)]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in members {
        zip.start_file(format!("{name}.npy"), zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(content).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

pub fn utf16(text: &str, order: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(order).collect()
}
