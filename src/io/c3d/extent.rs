//! How long a frame is and how many there are. The header and the parameters each say so, real
//! files disagree with themselves, and the size of the data decides.

use super::frames::{BLOCK, Frames};
use super::parameters::Parameters;
use crate::io::error::fault;
use crate::io::{Result, limits};

/// A 16-bit count that may stand for more.
const FULL: usize = u16::MAX as usize;

/// `stated`, which is the header's layout, with the frames that the file really has.
pub(super) fn settle(
    stated: Frames,
    bytes: &[u8],
    parameters: &Parameters<'_>,
    notes: &mut Vec<String>,
) -> Result<Frames> {
    let data = &bytes[stated.start..];
    let used = data.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
    let (counts, widths) =
        (counts(stated, bytes, parameters), analog_words(stated, bytes, parameters));
    let length = |frames: &Frames| frames.count.saturating_mul(frames.size());
    let with = |analog_words, count| {
        let frames = Frames { analog_words, count, ..stated };
        let found = used.div_ceil(frames.size());
        Frames { count: if count == FULL { count.max(found) } else { count }, ..frames }
    };
    let held =
        |words| counts.iter().map(move |&it| with(words, it)).filter(|it| length(it) <= data.len());

    if let [words] = widths[..] {
        let claimed = with(words, counts[0]);
        // What follows the frames may be other data, but a frame that stops halfway was cut off.
        let whole = Frames { count: used.div_ceil(claimed.size()), ..claimed };
        let is_whole = whole.count > 0 && length(&whole) <= data.len();
        let Some(frames) = held(words).next().or(is_whole.then_some(whole)) else {
            let sides = [claimed.count, claimed.size()];
            return limits::check_holds(bytes.len() as u64, stated.start as u64, &sides)
                .map(|()| claimed);
        };
        if let Some(other) = counts.iter().find(|&&count| count != frames.count && count != FULL) {
            notes.push(format!(
                "the file holds {} frames, though it also says {other}",
                frames.count
            ));
        }
        return Ok(frames);
    }
    // The last block may be padded with anything.
    let fits = |it: &Frames| length(it) >= used || data.len() - length(it) < BLOCK;
    let fitting = widths.iter().flat_map(|&words| held(words).find(fits));
    let best = fitting.min_by_key(|it| (length(it) < used, length(it).abs_diff(used)));
    let said =
        format!("{} analog samples in a frame, but the parameters say {}", widths[0], widths[1]);
    let best = best.ok_or_else(|| {
        fault!(Malformed, "the header says {said}, and the file's size fits neither").at_byte(4)
    })?;
    notes.push(format!("the header says {said}; {} fit the file's size", best.analog_words));
    Ok(best)
}

/// The numbers of frames that the file states, the most trusted first. Past 16 bits, each maker has
/// a way of its own.
fn counts(frames: Frames, bytes: &[u8], parameters: &Parameters<'_>) -> Vec<usize> {
    let count = |name| parameters.number(name, 0).map(|it| it as usize).filter(|&it| it > 0);
    let [first, last] = [4, 5].map(|word| frames.header_word(bytes, word));
    let long = count("POINT:LONG_FRAMES").filter(|&count| count >= FULL);
    let trial = trial(parameters).filter(|&[_, end]| end >= FULL);
    let short = count("POINT:FRAMES");
    // A last frame of 65535 only says that there is no room for more.
    let header = (last < FULL || short.is_none()).then_some([first, last]);
    let [trial, header] =
        [trial, header].map(|ends| ends.map(|[from, to]| (to + 1).saturating_sub(from)));
    let counts =
        Vec::from_iter([long, trial, short, header].into_iter().flatten().filter(|&it| it > 0));
    if counts.is_empty() { vec![0] } else { counts }
}

/// The different numbers of analog samples in a frame that the file implies, the header's first.
fn analog_words(frames: Frames, bytes: &[u8], parameters: &Parameters<'_>) -> Vec<usize> {
    let number = |name| parameters.number(name, 0);
    let mut widths = vec![frames.analog_words];
    let Some(channels) = number("ANALOG:USED") else { return widths };
    let by_rates = number("ANALOG:RATE").zip(number("POINT:RATE")).map(|(fast, slow)| fast / slow);
    let samples = [frames.header_word(bytes, 10) as f64].into_iter().chain(by_rates);
    // With no channels, the count of samples does not matter.
    let samples = samples.filter(|&it| channels == 0.0 || (1.0..FULL as f64).contains(&it));
    for words in samples.map(|samples| (channels * samples.round()).min(u32::MAX.into()) as usize) {
        if !widths.contains(&words) {
            widths.push(words);
        }
    }
    widths
}

/// The number of the first frame. Cropping often leaves the `TRIAL` fields as they were.
pub(super) fn first_frame(frames: Frames, bytes: &[u8], parameters: &Parameters<'_>) -> usize {
    let fresh = trial(parameters).filter(|&[start, end]| start + frames.count == end + 1);
    fresh.map_or(frames.header_word(bytes, 4), |[start, _]| start)
}

/// Vicon's 32-bit numbers of the first and the last frame.
fn trial(parameters: &Parameters<'_>) -> Option<[usize; 2]> {
    let field = |end: &str| {
        let half = |index| parameters.number(&format!("TRIAL:ACTUAL_{end}_FIELD"), index);
        Some((half(0)? + 65536.0 * half(1)?) as u32 as usize)
    };
    Some([field("START")?, field("END")?])
}
