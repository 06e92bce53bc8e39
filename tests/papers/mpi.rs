//! The program under `mpirun`, on this machine's loopback, against the threaded solver.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use pointfill::solvers::{Copc, Dcopc, Linear};
use pointfill::{Observations, Run, Sequence, Shape, Solver, io};
use tempfile::TempDir;

use crate::support::{cloth, hide, rms};

const PROGRAM: &str = env!("CARGO_BIN_EXE_pointfill");

struct Job {
    folder: TempDir,
    output: PathBuf,
}

impl Job {
    fn new(input: &Sequence<f32>) -> Self {
        let folder = tempfile::tempdir().unwrap();
        io::write(folder.path().join("in.npy"), input).unwrap();
        Self { output: folder.path().join("out.npy"), folder }
    }

    /// Runs `mpirun` with the words of `programs`, in which `FILL` stands for the fill command.
    fn launch(&self, programs: &str) -> Output {
        let fill = [PROGRAM, "fill", "in.npy", "-o", "out.npy", "--mpi", "--threads", "1"];
        let words = programs
            .split(' ')
            .flat_map(|word| if word == "FILL" { fill.to_vec() } else { vec![word] });
        let local = [
            ("pml", "ob1"),
            ("btl", "self,vader"),
            ("oob_tcp_if_include", "lo"),
            ("mpi_yield_when_idle", "1"),
            ("plm", "isolated"),
        ];
        Command::new("mpirun")
            .envs(local.map(|(name, value)| (format!("OMPI_MCA_{name}"), value)))
            .args([
                "--allow-run-as-root",
                "--oversubscribe",
                "--bind-to",
                "none",
                "--timeout",
                "60",
            ])
            .args(words)
            .current_dir(&self.folder)
            .output()
            .expect("mpirun should be installed")
    }

    fn fill(&self, ranks: usize, options: &str) -> (Sequence<f32>, String) {
        let output = self.launch(&format!("-np {ranks} FILL {options}"));
        let messages = String::from_utf8_lossy(&output.stderr).into_owned();
        assert!(output.status.success(), "{messages}");
        (io::read(&self.output).unwrap(), messages)
    }

    /// The messages of a job that must fail, before `mpirun`'s time-out, and leave no file.
    fn failure(&self, programs: &str) -> String {
        let output = self.launch(programs);
        let messages = String::from_utf8_lossy(&output.stderr).into_owned();
        assert!(!output.status.success() && !messages.contains("time limit"), "{messages}");
        assert_eq!(files_in(self.folder.path()), ["in.npy"]);
        messages
    }
}

fn files_in(folder: &Path) -> Vec<String> {
    folder
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .collect()
}

/// Within the solver's tolerance. The error of the filled points is ten times as large.
fn assert_same(found: &Sequence<f32>, expected: &Sequence<f32>) {
    for (index, (found, expected)) in found.values().iter().zip(expected.values()).enumerate() {
        assert!(
            (found - expected).abs() < 1e-3 || (found.is_nan() && expected.is_nan()),
            "value {index} is {found}, not {expected}"
        );
    }
}

/// A point that is never seen, one that two whole ranks of four miss, and empty frames.
fn awkward(frames: usize) -> Observations<f32> {
    hide(cloth(frames, 150, 0.4, 1).observed.sequence(), |frame, point| {
        point == 7
            || (point == 40 && (5..frames - 5).contains(&frame))
            || (frames / 2 - 8..frames / 2 + 8).contains(&frame)
    })
}

#[test]
fn any_number_of_ranks_gives_the_threaded_dcopc() {
    // 14 clusters of uneven length, and 3 clusters for 4 ranks.
    for (frames, ranks) in [(200, &[1, 2, 4][..]), (40, &[4])] {
        let observed = awkward(frames);
        let expected = Dcopc::default().solve(&observed).unwrap();
        let job = Job::new(observed.sequence());
        for &ranks in ranks {
            let (found, messages) = job.fill(ranks, "--method dcopc");
            assert_same(&found, expected.sequence());
            let report = expected.report();
            for count in [
                format!("filled {} ", report.filled),
                format!("{} extrapolated", report.extrapolated),
                "missing: 7".to_owned(),
            ] {
                assert_eq!(messages.matches(&count).count(), 1, "{count} in {messages}");
            }
        }
    }
}

#[test]
fn ranks_agree_on_the_noise_and_on_long_gaps() {
    let observed = awkward(200);
    let expected =
        Dcopc::default().solve_with(&observed, Run::default().denoise(true).max_gap(60)).unwrap();
    assert_same(
        &Job::new(observed.sequence()).fill(3, "--method dcopc --denoise --max-gap 60").0,
        expected.sequence(),
    );
}

#[test]
fn other_solvers_run_on_overlapping_windows() {
    // Point 1 stands still around a gap that the two middle ranks cannot see across.
    let steps = |frame: usize, point: usize, _| {
        if point == 1 { (frame / 100) as f32 } else { (frame as f32).sin() }
    };
    let truth = Sequence::from_fn(Shape::new(200, 2, 3), steps).unwrap();
    let observed =
        hide(
            &truth,
            |frame, point| if point == 1 { (10..190).contains(&frame) } else { frame % 7 > 1 },
        );
    let (found, linear) = (
        Job::new(observed.sequence()).fill(4, "--method linear").0,
        Linear.solve(&observed).unwrap(),
    );
    for frame in 0..200 {
        let bridged = ((frame as f32 - 49.0) / 101.0).clamp(0.0, 1.0);
        assert!((found.point(frame, 0)[0] - linear.sequence().point(frame, 0)[0]).abs() < 1e-6);
        assert!((found.point(frame, 1)[0] - bridged).abs() < 1e-6, "frame {frame}");
    }

    let scene = cloth::<f32>(200, 150, 0.4, 2);
    let job = Job::new(scene.observed.sequence());
    let whole = rms(Copc::default().solve(&scene.observed).unwrap().sequence(), &scene.truth);
    let windows = rms(&job.fill(2, "--method copc").0, &scene.truth);
    assert!(windows < 1.5 * whole, "{windows} against {whole}");
    let default = rms(&job.fill(2, "--seed 0").0, &scene.truth);
    assert!(default < 1.5 * whole, "{default} against {whole}");
}

#[test]
fn bad_input_on_one_rank_ends_the_job_with_one_message() {
    let mut input = cloth::<f32>(200, 30, 0.5, 3).observed.into_sequence();
    input.point_mut(195, 4).fill(f32::INFINITY);
    let messages = Job::new(&input).failure("-np 4 FILL --method dcopc --zeros real");
    assert!(messages.contains("error: rank 2: point 4 of frame 195 is infinite"), "{messages}");
    assert_eq!(messages.matches("error:").count(), 1, "{messages}");
}

#[test]
fn a_rank_that_dies_ends_the_job() {
    let job = Job::new(cloth::<f32>(120, 3000, 0.3, 4).observed.sequence());
    let endless = "FILL --method dcopc --rank-weight 1e-3 --penalty 1e3 --max-iterations 100000000";
    job.failure(&format!("-np 1 {endless} : -np 1 timeout -s KILL 2 {endless}"));
}

#[test]
fn a_rank_whose_frames_show_nothing_reads_further() {
    let shape = Shape::new(300, 4, 3);
    let still = |_, point: usize, axis: usize| (1 + 7 * point + axis) as f32;
    let dark = |frame, point, axis| {
        if (40..270).contains(&frame) { f32::NAN } else { still(frame, point, axis) }
    };
    let (filled, _) = Job::new(&Sequence::from_fn(shape, dark).unwrap()).fill(4, "--method linear");
    assert!(rms(&filled, &Sequence::from_fn(shape, still).unwrap()) < 1e-3);
}
