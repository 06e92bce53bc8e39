//! The `pointfill` program: arguments, files and messages around the library. It is part of the library
//! so that the Python package can share it, and is no stable API.

mod compare;
mod console;
mod convert;
mod demo;
mod describe;
pub mod embed;
mod evaluate;
mod fill;
mod graphs;
mod info;
mod input;
mod method;
mod outputs;
mod pictures;
mod report;
mod run;
mod track;

use std::ffi::OsString;

use clap::error::ErrorKind;
use clap::{Args, CommandFactory, FromArgMatches, Parser, Subcommand};

/// Any error, whose message is for the user.
pub type Result<T, E = Box<dyn std::error::Error + Send + Sync>> = std::result::Result<T, E>;

/// The most threads that `--threads` accepts.
const MAX_THREADS: i64 = 4096;
/// The exit status for arguments that cannot be parsed.
const USAGE: u8 = 2;

/// Repairs dynamic 3D point clouds: scans, mesh animations and motion capture.
///
/// Formats follow the extension: NPY, NPZ, PC2, C3D, TRC, CSV, TSV, TXT, DAT, or a folder of PLY or OBJ frames.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    threads: Threads,
}

#[derive(Args)]
struct Threads {
    /// The number of threads [default: one for each core]
    #[arg(long, global = true, value_name = "N", help_heading = "Options")]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=MAX_THREADS))]
    threads: Option<u16>,
}

impl Threads {
    /// For rayon, 0 is one for each core.
    fn count(&self) -> usize {
        self.threads.unwrap_or(0).into()
    }
}

#[derive(Subcommand)]
enum Command {
    /// Fill the missing points of a sequence
    Fill(Box<fill::Fill>),
    /// Follow one set of points through raw, unordered scans
    Track(Box<track::Track>),
    /// Compare solvers on observations hidden from them
    Evaluate(Box<evaluate::Evaluate>),
    /// Show a sequence's size, rate, units and gaps
    Info(info::Info),
    /// Measure how far a result lies from the truth
    Compare(compare::Compare),
    /// Write a sequence in another format, without filling it
    Convert(convert::Convert),
    /// Damage a synthetic animation, fill it, and print errors and times
    Demo(demo::Demo),
}

/// Runs the program, once in a process, and returns its exit status.
pub fn main(arguments: Vec<OsString>) -> u8 {
    let arguments = match parse(arguments) {
        Ok(arguments) => arguments,
        Err(error) => return refuse(&error),
    };
    match execute(arguments) {
        Ok(()) => 0,
        Err(error) => {
            outputs::await_clean_up();
            console::tell(format_args!("error: {error}"));
            1
        }
    }
}

fn parse(arguments: Vec<OsString>) -> Result<Arguments, clap::Error> {
    // A negative setting should be called out of range, not an unknown flag.
    let command = Arguments::command().mut_subcommands(|it| it.allow_negative_numbers(true));
    Arguments::from_arg_matches(&command.try_get_matches_from(arguments)?)
}

/// Prints help as it is, and a usage error on one line.
fn refuse(error: &clap::Error) -> u8 {
    if !error.use_stderr() || error.kind() == ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand {
        error.exit();
    }
    console::tell(one_line(error));
    USAGE
}

fn one_line(error: &clap::Error) -> String {
    let text = error.to_string();
    let lines =
        text.lines().take_while(|it| !it.starts_with("Usage") && !it.starts_with("For more"));
    lines.flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ")
}

fn execute(Arguments { command, threads }: Arguments) -> Result<()> {
    // This thread works too, which saves one thread's buffers and a hand-over for each loop.
    rayon::ThreadPoolBuilder::new()
        .num_threads(threads.count())
        .use_current_thread()
        .build_global()?;
    outputs::clean_up_on_signals()?;
    match command {
        Command::Fill(command) => command.execute(),
        Command::Track(command) => command.execute(),
        Command::Evaluate(command) => command.execute(),
        Command::Info(command) => command.execute(),
        Command::Compare(command) => command.execute(),
        Command::Convert(command) => command.execute(),
        Command::Demo(command) => command.execute(),
    }
}
