//! `pointfill convert`.

use std::path::PathBuf;

use clap::Args;

use crate::cli::input::{self, InputArgs, with_scalar};
use crate::cli::{Result, console, describe, outputs};

#[derive(Args)]
pub struct Convert {
    #[command(flatten)]
    input: InputArgs,
    /// The copy; its extension chooses the format
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
}

impl Convert {
    pub fn execute(&self) -> Result<()> {
        let recording = self.input.open()?;
        let mut writer = outputs::copy(&self.output, &recording)?;
        for frames in input::windows(&recording) {
            with_scalar!(recording, T => writer.write(&recording.read_frames::<T>(frames)?))?;
        }
        let format = writer.format();
        outputs::commit([writer.finish()?])?;
        describe::notes(&recording)
            .into_iter()
            .chain(describe::losses(&recording, format))
            .for_each(console::note);
        console::tell(format_args!("wrote {} as {format}", recording.description().shape));
        Ok(())
    }
}
