//! NumPy's array file.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use ndarray_npy::npy::header::{Header, Layout as Order};

use super::{Array, Layout, Storage};
use crate::Shape;
use crate::io::error::{fault, in_file};
use crate::io::number::{Kind, Number};
use crate::io::{Result, limits, text};

/// NumPy's own limit.
const MAX_HEADER: usize = 10_000;

const TYPES: [(&str, Kind); 11] = [
    ("b1", Kind::U8),
    ("u1", Kind::U8),
    ("i1", Kind::I8),
    ("u2", Kind::U16),
    ("i2", Kind::I16),
    ("u4", Kind::U32),
    ("i4", Kind::I32),
    ("u8", Kind::U64),
    ("i8", Kind::I64),
    ("f4", Kind::F32),
    ("f8", Kind::F64),
];

pub fn open(path: &Path) -> Result<Array> {
    in_file(path, || {
        let mut file = File::open(path)?;
        let length = file.metadata()?.len();
        Ok(Array { layout: layout(&mut file, length)?, storage: Storage::File(path.to_owned()) })
    })
}

/// A row-major array of the type that NumPy calls `code`.
pub fn in_memory(bytes: Vec<u8>, code: &str, axes: Vec<usize>) -> Result<Array> {
    let layout = Layout::new(number(code)?, axes);
    layout.check_fits(bytes.len() as u64)?;
    Ok(Array { layout, storage: Storage::Memory(bytes.into()) })
}

fn number(code: &str) -> Result<Number> {
    let known = TYPES.iter().find(|(name, _)| code.trim_start_matches(['<', '>', '|']) == *name);
    let Some(&(_, kind)) = known else {
        let code = text::quoted(code.as_bytes());
        return Err(fault!(
            Unsupported,
            "the array's type is {code}; save it as float32 or float64"
        ));
    };
    Ok(Number { kind, big_endian: code.starts_with('>') })
}

/// Reads the header of a file of `length` bytes, and checks that the array is all there.
pub fn layout(file: &mut dyn Read, length: u64) -> Result<Layout> {
    let mut start = Vec::new();
    file.take(MAX_HEADER as u64).read_to_end(&mut start)?;
    let size = match start.strip_prefix(b"\x93NUMPY") {
        Some(&[1, _, a, b, ..]) => 10 + usize::from(u16::from_le_bytes([a, b])),
        Some(&[_, _, a, b, c, d, ..]) => {
            (u32::from_le_bytes([a, b, c, d]) as usize).saturating_add(12)
        }
        Some(_) => 12,
        None => return Err(fault!(Malformed, "this is not an NPY file").at_byte(0)),
    };
    limits::check_holds(length, 0, &[size])?;
    let Some(bytes) = start.get_mut(..size) else {
        return Err(fault!(TooLarge, "the header is longer than {MAX_HEADER} bytes").at_byte(8));
    };
    // Only records nest brackets, and the parser's time doubles with each level.
    if bytes[10..].iter().filter(|byte| b"([{".contains(byte)).count() > 4 {
        return Err(fault!(Unsupported, "the array holds records, not plain numbers"));
    }
    // Python 2 wrote long integers as 12L.
    for at in 11..size {
        if bytes[at] == b'L' && bytes[at - 1].is_ascii_digit() {
            bytes[at] = b' ';
        }
    }
    let header = Header::from_reader(&mut &*bytes)
        .map_err(|_| fault!(Malformed, "the header does not describe an array").at_byte(10))?;
    let code = header.type_descriptor.as_string().map_or("records", String::as_str);
    let layout = Layout {
        offset: size as u64,
        number: number(code)?,
        fortran: header.layout.is_fortran(),
        axes: header.shape,
    };
    layout.check_fits(length)?;
    Ok(layout)
}

/// The axes of a new array for `shape`. Points of one coordinate make a plain matrix.
pub fn axes(Shape { frames, points, dims }: Shape) -> Vec<usize> {
    if dims == 1 { vec![frames, points] } else { vec![frames, points, dims] }
}

/// Unsigned bytes are declared as booleans.
pub fn header(&Layout { number, fortran, ref axes, .. }: &Layout) -> Result<Vec<u8>> {
    let layout = if fortran { Order::Fortran } else { Order::Standard };
    let name = TYPES.iter().find(|&&(_, kind)| kind == number.kind).map_or("", |row| row.0);
    let order = match number.size() {
        1 => '|',
        _ if number.big_endian => '>',
        _ => '<',
    };
    let bytes = format!("'{order}{name}'").parse().ok().and_then(|type_descriptor| {
        Header { type_descriptor, layout, shape: axes.to_vec() }.to_bytes().ok()
    });
    bytes.ok_or_else(|| fault!(Unsupported, "an NPY header cannot describe this array"))
}
