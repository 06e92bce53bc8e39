//! Streams a complete sequence with 30% of its points, and prints the error, the rate and the seams.
//!
//!     cargo run --release --features io --example stream -- COMPLETE.npy

use std::time::Instant;

use pointfill::solvers::Stream;
use pointfill::synthetic::Damage;
use pointfill::{Sequence, io, metrics};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let truth = io::read::<f32>(std::env::args().nth(1).ok_or("name a complete sequence")?)?;
    let (shape, observed) = (truth.shape(), Damage::uniform(0.3).apply(&truth, 0)?);

    let (started, mut batches) = (Instant::now(), Vec::new());
    let mut stream = Stream::new(shape.points, shape.dims).delay(30);
    for frame in 0..shape.frames {
        batches.extend(stream.push(observed.sequence().frame(frame))?);
    }
    batches.extend(stream.finish()?);
    let rate = shape.frames as f64 / started.elapsed().as_secs_f64();

    let values = batches.iter().flat_map(|batch| batch.sequence().values()).copied().collect();
    let filled = Sequence::new(values, shape)?;
    println!("KG error {:.4} at {rate:.0} frames a second", metrics::kg_error(&truth, &filled)?);

    let distances = metrics::distances(&truth, &filled)?;
    let rms_around = |seam: usize, reach: usize| {
        let frames =
            distances.chunks(shape.points).take(seam + reach).skip(seam.saturating_sub(reach));
        let squares: Vec<f32> = frames.flatten().map(|distance| distance * distance).collect();
        (squares.iter().sum::<f32>() / squares.len() as f32).sqrt()
    };
    let mut seam = 0;
    for batch in &batches[..batches.len() - 1] {
        seam += batch.sequence().shape().frames;
        let ratio = rms_around(seam, 1) / rms_around(seam, 8);
        println!("at frame {seam}, the error is {ratio:.2} times that of the 16 frames around it");
    }
    Ok(())
}
