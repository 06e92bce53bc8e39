//! Fills a complete sequence under each kind of damage, and prints the errors and times.
//!
//!     cargo run --release --features io --example damages -- COMPLETE.npy

use std::error::Error;

use pointfill::metrics::{self, Comparison};
use pointfill::solvers::Auto;
use pointfill::synthetic::Damage;
use pointfill::{Run, Solver, io};

fn main() -> Result<(), Box<dyn Error>> {
    let truth = io::read::<f32>(std::env::args_os().nth(1).ok_or("name a complete sequence")?)?;
    let (shape, cloud) = (truth.shape(), truth.frame(0));
    let variance = |axis: usize| {
        let values = || cloud.iter().skip(axis).step_by(shape.dims).map(|&it| f64::from(it));
        let mean = values().sum::<f64>() / shape.points as f64;
        values().map(|value| (value - mean).powi(2)).sum::<f64>() / shape.points as f64
    };
    let radius = (0..shape.dims).map(variance).sum::<f64>().sqrt();
    let rows = [
        ("10%", Damage::uniform(0.1), false),
        ("30%", Damage::uniform(0.3), false),
        ("50%", Damage::uniform(0.5), false),
        ("noisy", Damage::uniform(0.3).noise(0.004 * radius), true),
        ("holes", Damage::holes(0.7), false),
        ("tracks", Damage::tracks(0.25), false),
        ("camera", Damage::camera(0.4), false),
        ("limbs", Damage::limbs(0.95), false),
        ("gaps", Damage::gaps(0.7, 20..=100), false),
    ];
    println!("{shape}\ndamage   KG error  hidden, rms %  expected/true  inside  seconds");
    for (name, damage, denoise) in rows {
        let observed = damage.apply(&truth, 0)?;
        let solution = Auto::default().solve_with(&observed, Run::default().denoise(denoise))?;
        let (result, report) = (solution.sequence(), solution.report());
        let kg = Comparison::new(&truth, result)?.kg_error()?;
        let rms = Comparison::of_filled(&truth, result, &observed)?.rms_distance();
        let distances = metrics::distances(&truth, result)?;
        let radii = solution.uncertainty().ok_or("too few observations for an uncertainty")?;
        let entries = distances.iter().zip(radii).zip(solution.states());
        let inside =
            entries.filter(|((distance, radius), state)| state.is_filled() && distance <= radius);
        println!(
            "{name:8}{kg:9.4}{:15.4}{:15.2}{:7.0}%{:9.2}",
            100.0 * rms / radius,
            report.expected_error.unwrap_or(f64::NAN) / rms,
            100.0 * inside.count() as f64 / (report.filled + report.rejected) as f64,
            report.elapsed.as_secs_f64(),
        );
    }
    Ok(())
}
