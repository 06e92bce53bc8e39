//! The point cache of Blender and 3ds Max: 32 bytes of header, then little-endian `f32`.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::{Array, Layout, Storage};
use crate::Shape;
use crate::io::error::fault;
use crate::io::number::{Kind, Number};
use crate::io::{Result, limits};

/// The signature, and version 1.
const MAGIC: &[u8; 16] = b"POINTCACHE2\0\x01\0\0\0";
const HEADER: usize = 32;
const FLOAT: Number = Number::little(Kind::F32);

/// Where the samples lie on the animation's time line, in its frames.
#[derive(Debug, Clone, Copy)]
pub struct Timing {
    pub start: f32,
    pub step: f32,
}

pub fn open(path: &Path) -> Result<(Array, Timing)> {
    let mut file = File::open(path)?;
    let (length, mut header) = (file.metadata()?.len(), [0; HEADER]);
    limits::check_holds(length, 0, &[HEADER])?;
    file.read_exact(&mut header)?;
    if !header.starts_with(MAGIC) {
        return Err(fault!(Malformed, "this is not a PC2 file of version 1").at_byte(0));
    }
    let [points, frames] = [16, 28].map(|at| FLOAT.with(Kind::U32).decode(&header[at..]) as usize);
    let [start, step] = [20, 24].map(|at| FLOAT.decode(&header[at..]) as f32);
    let layout = layout(Shape::new(frames, points, 3));
    layout.check_fits(length)?;
    Ok((Array { storage: Storage::File(path.to_owned()), layout }, Timing { start, step }))
}

pub fn layout(Shape { frames, points, dims }: Shape) -> Layout {
    Layout {
        offset: HEADER as u64,
        number: FLOAT,
        fortran: false,
        axes: vec![frames, points, dims],
    }
}

pub fn header(shape: Shape, Timing { start, step }: Timing) -> Vec<u8> {
    let [points, frames] = [shape.points, shape.frames].map(|count| (count as u32).to_le_bytes());
    [&MAGIC[..], &points, &start.to_le_bytes(), &step.to_le_bytes(), &frames].concat()
}
