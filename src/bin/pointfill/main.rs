//! The `pointfill` program.

mod method;

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{Args, Parser};
use ndarray_npy::npy::header::{Header, Layout};
use pointfill::graph::Graph;
use pointfill::{Observations, Run, Scalar, Sequence, Shape};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Repairs dynamic 3D point clouds.
#[derive(Parser)]
#[command(version)]
enum Command {
    /// Fill the missing points of a sequence
    Fill(Fill),
}

#[derive(Args)]
struct Fill {
    input: PathBuf,
    #[arg(short, long)]
    output: PathBuf,
    #[arg(long)]
    graph_from: Option<PathBuf>,
    #[arg(long)]
    mesh: Option<PathBuf>,
    #[arg(long)]
    denoise: bool,
    #[arg(long, default_value_t = 0)]
    threads: usize,
    #[command(flatten)]
    method: method::MethodArgs,
}

fn open(path: &Path) -> Result<(Header, String, File)> {
    let mut file = File::open(path)?;
    let header = Header::from_reader(&mut file)?;
    if header.layout.is_fortran() {
        return Err("the array must be in C order".into());
    }
    let kind = header.type_descriptor.as_string().cloned().unwrap_or_default();
    Ok((header, kind, file))
}

fn elements<E: bytemuck::Pod>(header: &Header, mut file: File) -> Result<Vec<E>> {
    let mut values = vec![E::zeroed(); header.shape.iter().product()];
    std::io::Read::read_exact(&mut file, bytemuck::cast_slice_mut(&mut values))?;
    Ok(values)
}

fn sequence<T: Scalar + bytemuck::Pod>(path: &Path) -> Result<Sequence<T>> {
    let (header, kind, file) = open(path)?;
    let [frames, points, dims] = header.shape[..] else { return Err("expected 3 axes".into()) };
    if kind != format!("<f{}", size_of::<T>()) {
        return Err(format!("unexpected type {kind}").into());
    }
    Ok(Sequence::new(elements(&header, file)?, Shape::new(frames, points, dims))?)
}

fn mesh(path: &Path, vertices: usize) -> Result<Graph> {
    let (header, kind, file) = open(path)?;
    let corners: Vec<usize> = match &*kind {
        "<i4" => elements::<u32>(&header, file)?.into_iter().map(|v| v as usize).collect(),
        "<i8" => elements::<u64>(&header, file)?.into_iter().map(|v| v as usize).collect(),
        _ => return Err(format!("unexpected type {kind}").into()),
    };
    Ok(Graph::from_faces(vertices, corners.chunks(header.shape[1]))?)
}

fn fill<T: Scalar + bytemuck::Pod>(args: &Fill) -> Result<()> {
    let observed = Observations::new(sequence::<T>(&args.input)?)?;
    let Shape { frames, points, dims } = observed.shape();
    let mesh = args.mesh.as_deref().map(|path| mesh(path, points)).transpose()?;
    let complete = args.graph_from.as_deref().map(sequence::<T>).transpose()?;
    let solver = args.method.solver(mesh.as_ref(), complete.as_ref())?;
    let solution = solver.solve_with(&observed, Run::default().denoise(args.denoise))?;
    let header = Header {
        type_descriptor: format!("'<f{}'", size_of::<T>()).parse()?,
        layout: Layout::Standard,
        shape: vec![frames, points, dims],
    };
    let mut file = fs::File::create(&args.output)?;
    header.write(&mut file)?;
    file.write_all(bytemuck::cast_slice(solution.sequence().values()))?;
    eprintln!("{}", solution.report());
    Ok(())
}

fn run(Command::Fill(args): Command) -> Result<()> {
    rayon::ThreadPoolBuilder::new().num_threads(args.threads).build_global()?;
    if open(&args.input)?.1 == "<f8" { fill::<f64>(&args) } else { fill::<f32>(&args) }
}

fn main() -> ExitCode {
    match run(Command::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
