//! What messages and reports say about a recording and its points.

use crate::cli::console;
use crate::io::{Description, Format, Label, Recording};

/// How the recording was understood. Ask after its frames have been read.
pub fn notes(recording: &Recording) -> Vec<String> {
    let (real, dims) = (recording.zeros().real, recording.description().shape.dims);
    let missing = recording
        .placeholders()
        .iter()
        .map(|&(constant, count)| (constant, count, "missing", "real"));
    let readings = missing.chain((real > 0).then_some((0.0, real, "real", "missing")));
    let note = |(constant, count, reading, other): (f64, _, _, _)| {
        let points = console::count(count, "point");
        // The shortest spelling, as the file most likely has it.
        let constant = format!("{:?}", constant as f32);
        match constant.trim_end_matches(".0") {
            "inf" => format!("{points} at infinity taken as missing"),
            it => format!(
                "{points} at exactly {} taken as {reading} (or use --zeros {other})",
                vec![it; dims].join(",")
            ),
        }
    };
    recording.notes().iter().cloned().chain(readings.map(note)).collect()
}

/// What a new file of `format` has no room for.
pub fn losses(recording: &Recording, format: Format) -> Option<String> {
    let keeps_cuts =
        format == recording.format() || matches!(format, Format::Csv | Format::Tsv | Format::Trc);
    (!keeps_cuts && !recording.description().cuts.is_empty())
        .then(|| format!("{format} cannot mark a jump, so its frames just follow each other"))
}

/// A point's label, or else its index.
pub fn label(of: &Description, point: usize) -> Label {
    let own = of.labels.get(point).filter(|label| !label.as_bytes().is_empty());
    own.cloned().unwrap_or_else(|| point.to_string().into())
}

/// The same, fit to print.
pub fn name(of: &Description, point: usize) -> String {
    label(of, point).to_string()
}

/// What follows a length: a space and the units, if those are known.
pub fn unit_suffix(of: &Description) -> String {
    of.units.as_ref().map(|units| format!(" {units}")).unwrap_or_default()
}
