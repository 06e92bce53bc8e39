//! Prints Table II of the CoPC paper for any complete sequence.
//!
//!     cargo run --release --features io --example table2 -- samba.npy

use std::error::Error;

use pointfill::solvers::{Copc, Dcopc, Dlsm, Lsm, Scopc};
use pointfill::synthetic::Damage;
use pointfill::{Solver, io, metrics};

fn main() -> Result<(), Box<dyn Error>> {
    let path =
        std::env::args_os().nth(1).ok_or("name a file or folder with a complete sequence")?;
    let truth = io::read::<f32>(path)?;
    let rows: [(&str, &dyn Solver<f32>); 7] = [
        ("A, known Laplacian", &Lsm::default().graph_from(&truth)?),
        ("", &Copc::default()),
        ("", &Scopc::default().graph_from(&truth)?),
        ("B, estimated Laplacian", &Lsm::default()),
        ("", &Scopc::default()),
        ("C, distributed", &Dlsm::default().graph_from(&truth)?),
        ("", &Dcopc::default().graph_from(&truth)?),
    ];
    println!("{}", truth.shape());
    for known in [0.1, 0.3, 0.5] {
        let observed = Damage::uniform(known).apply(&truth, 0)?;
        let title = format!("{}% known", 100.0 * known);
        println!("\n{title:<24}{:<8}{:>9}{:>10}{:>9}", "method", "NMSE", "KG error", "seconds");
        for (part, solver) in rows {
            let solution = solver.solve(&observed)?;
            let nmse = metrics::nmse(&truth, solution.sequence())?;
            let kg = metrics::kg_error(&truth, solution.sequence())?;
            let seconds = solution.report().elapsed.as_secs_f64();
            println!("{part:<24}{:<8}{nmse:>9.4}{kg:>10.2}{seconds:>9.2}", solver.name());
        }
    }
    Ok(())
}
