//! The `pointfill` program.

fn main() -> std::process::ExitCode {
    pointfill::cli::main(std::env::args_os().collect()).into()
}
