//! Measures the serial share of each stage of the default solver, and projects it to more cores.
//!
//!     cargo run --release --features io --example cores -- INCOMPLETE.npy
//!
//! On two threads, a stage that takes `wall` seconds and `cpu` seconds of processor time left one
//! thread idle for 2·wall − cpu. It reads Linux's scheduler statistics, and needs an idle machine.

use std::error::Error;
use std::ops::ControlFlow;
use std::sync::Mutex;
use std::time::Instant;

use pointfill::solvers::Auto;
use pointfill::{Observations, Run, Solver, io};

const CORES: f64 = 32.0;

/// The processor time of all threads, in seconds.
fn cpu_time() -> Option<f64> {
    let of_thread = |thread: std::io::Result<std::fs::DirEntry>| {
        let statistics = std::fs::read_to_string(thread.ok()?.path().join("schedstat")).ok()?;
        Some(statistics.split(' ').next()?.parse::<f64>().ok()? * 1e-9)
    };
    std::fs::read_dir("/proc/self/task").ok()?.map(of_thread).sum()
}

fn main() -> Result<(), Box<dyn Error>> {
    rayon::ThreadPoolBuilder::new().num_threads(2).build_global()?;
    let path = std::env::args().nth(1).ok_or("name an incomplete sequence")?;
    let observed = Observations::new(io::read::<f32>(path)?)?;
    cpu_time().ok_or("this system has no /proc/self/task/*/schedstat")?;

    let (started, marks) = (Instant::now(), Mutex::new(Vec::new()));
    let mark = |stage| {
        let times = [started.elapsed().as_secs_f64(), cpu_time().unwrap_or(f64::NAN)];
        marks.lock().expect("no thread has panicked").push((stage, times));
    };
    mark("");
    let run = Run::default().on_progress(|progress| {
        mark(if progress.iteration == 1 { "to the first iteration" } else { progress.stage });
        ControlFlow::Continue(())
    });
    Auto::default().solve_with(&observed, run)?;
    mark("radii and result");

    let marks = marks.into_inner()?;
    let print = |stage: &str, from: [f64; 2], to: [f64; 2]| {
        let (wall, cpu) = (to[0] - from[0], to[1] - from[1]);
        let serial = ((2.0 * wall - cpu) / cpu).clamp(0.0, 1.0);
        let speed_up = (serial + (1.0 - serial) / CORES).recip();
        println!(
            "{stage:28} {wall:6.2} s {:4.0}% serial, at most {speed_up:.0} times as fast on {CORES} cores as on one",
            100.0 * serial
        );
    };
    let mut from = marks[0].1;
    for run in marks[1..].chunk_by(|a, b| a.0 == b.0) {
        let (stage, to) = run[run.len() - 1];
        print(stage, std::mem::replace(&mut from, to), to);
    }
    print("all", marks[0].1, from);
    Ok(())
}
