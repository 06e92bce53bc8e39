//! `--skip`: the points that are named by label, or else by index.

use crate::cli::describe;
use crate::io::Description;

/// The points that `patterns` name, and the first pattern that names none. A subject's prefix, as
/// in `Anna:LKNE`, may be left out.
pub fn points<'p>(patterns: &'p [String], of: &Description) -> (Vec<usize>, Option<&'p String>) {
    let matches = |pattern: &str, point: usize| {
        let name = describe::name(of, point);
        let fits = |name: &str| {
            pattern.strip_suffix('*').map_or(name == pattern, |start| name.starts_with(start))
        };
        fits(&name) || name.rsplit_once(':').is_some_and(|(_, bare)| fits(bare))
    };
    let all = || 0..of.shape.points;
    let named =
        all().filter(|&point| patterns.iter().any(|it| matches(it.trim(), point))).collect();
    (named, patterns.iter().find(|it| !all().any(|point| matches(it.trim(), point))))
}
