//! Results go to standard output, and messages to standard error. Either may be a closed pipe.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};

use crate::cli::Result;

/// The most items that a message lists.
const MAX_LISTED: usize = 40;

/// Prints a line of the result. A reader that has stopped listening is no error.
pub fn print(line: impl Display) -> Result<()> {
    match writeln!(io::stdout(), "{line}") {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(format!("standard output: {error}").into())
        }
        _ => Ok(()),
    }
}

/// Prints a row of a two-column table.
pub fn row(name: &str, value: impl Display) -> Result<()> {
    print(format_args!("{name:<15}{value}"))
}

/// Prints a line for the user. If that fails, there is nowhere to say so.
pub fn tell(line: impl Display) {
    writeln!(io::stderr(), "{line}").ok();
}

pub fn note(line: impl Display) {
    tell(format_args!("note: {line}"));
}

/// The first few items, and how many more there are.
pub fn list(items: impl ExactSizeIterator<Item = impl Display>) -> String {
    first(MAX_LISTED, items)
}

/// The same with no more than `most` of them.
pub fn first(most: usize, items: impl ExactSizeIterator<Item = impl Display>) -> String {
    let more = items.len().saturating_sub(most);
    let listed = items.take(most).map(|item| item.to_string()).collect::<Vec<_>>().join(", ");
    if more == 0 { listed } else { format!("{listed} and {more} more") }
}

/// `1 point`, `2 points`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// A length or a score to four significant digits.
pub fn figure(value: f64) -> String {
    match value.abs().log10().floor() {
        _ if value == 0.0 => "0".to_owned(),
        power @ -4.0..6.0 => format!("{value:.*}", (3.0 - power) as usize),
        _ => format!("{value:.3e}"),
    }
}
