//! Writes a synthetic sequence with scattered losses, to time the program on any shape.
//!
//!     cargo run --release --features io --example generate -- KIND FRAMES POINTS KNOWN OUT.npy

use std::error::Error;

use pointfill::io;
use pointfill::synthetic::{self, Damage};

fn main() -> Result<(), Box<dyn Error>> {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    let [kind, frames, points, known, path] = &arguments[..] else {
        return Err("give a kind, the frames, the points, the known share and a file".into());
    };
    let (frames, points) = (frames.parse()?, points.parse()?);
    let truth = match kind.as_str() {
        "body" => synthetic::body::<f32>(frames, points, 0)?.sequence,
        "cloth" => synthetic::cloth(frames, points, 0)?.sequence,
        "ocean" => synthetic::ocean(frames, points, 0)?.sequence,
        "markers" => synthetic::markers(frames, points, 0)?,
        "matrix" => synthetic::low_rank(frames, points, 20, 0)?,
        _ => return Err("the kinds are body, cloth, ocean, markers and matrix".into()),
    };
    Ok(io::write(path, Damage::uniform(known.parse()?).apply(&truth, 0)?.sequence())?)
}
