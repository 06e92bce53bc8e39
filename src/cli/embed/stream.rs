//! A stream that owns all that it is set up with.

use super::output::Gathered;
use super::{Call, Floats, Output};
use crate::cli::Result;
use crate::cli::fill::{Extras, Record, Setup};
use crate::io::{Description, Held, Precision};
use crate::{Scalar, Solution, solvers};

/// A [`solvers::Stream`] of either precision.
pub struct Stream {
    frames: Frames,
    description: Description,
    /// They go out with the first batch.
    notes: Vec<String>,
}

enum Frames {
    Single(solvers::Stream<'static, f32>),
    Double(solvers::Stream<'static, f64>),
}

impl Stream {
    /// For frames like that of `description`, with this delay and context.
    pub fn new(
        description: Description,
        [delay, context]: [usize; 2],
        call: &Call,
    ) -> Result<Self> {
        fn start<T: Scalar>(
            setup: &Setup,
            of: &Description,
            notes: &mut Vec<String>,
        ) -> Result<solvers::Stream<'static, T>> {
            let stream = solvers::Stream::new(of.shape.points, of.shape.dims);
            Ok(stream.solver(setup.prepare::<T>(of, notes, true)?).run(setup.run.with_bar()?))
        }
        let (mut setup, mut notes): (Setup, _) = (call.parse()?, Vec::new());
        description.shape.values()?;
        setup.method.check(setup.graphs.flag(false))?;
        setup.run.listener = Some(call.listener());
        let frames = match description.precision {
            Precision::Single => Frames::Single(
                start(&setup, &description, &mut notes)?.delay(delay).context(context),
            ),
            Precision::Double => Frames::Double(
                start(&setup, &description, &mut notes)?.delay(delay).context(context),
            ),
        };
        Ok(Self { frames, description, notes })
    }

    /// Takes the next frame, and returns the next batch if one is due.
    pub fn push(&mut self, frame: Held, confidences: Option<Held>) -> Result<Option<Output>> {
        fn push<T: Scalar>(
            stream: &mut solvers::Stream<'_, T>,
            frame: &Held,
            confidences: Option<Vec<f32>>,
        ) -> Result<Option<Solution<T>>> {
            Ok(match confidences {
                Some(confidences) => stream.push_with_confidence(&frame.values()?, &confidences)?,
                None => stream.push(&frame.values()?)?,
            })
        }
        let confidences = confidences.as_ref().map(Held::values).transpose()?;
        let Self { frames, description, notes } = self;
        match frames {
            Frames::Single(it) => output(push(it, &frame, confidences)?, description, notes),
            Frames::Double(it) => output(push(it, &frame, confidences)?, description, notes),
        }
    }

    /// The frames that still wait.
    pub fn finish(self) -> Result<Option<Output>> {
        let Self { frames, description, mut notes } = self;
        match frames {
            Frames::Single(it) => output(it.finish()?, &description, &mut notes),
            Frames::Double(it) => output(it.finish()?, &description, &mut notes),
        }
    }
}

fn output<T: Scalar>(
    batch: Option<Solution<T>>,
    of: &Description,
    notes: &mut Vec<String>,
) -> Result<Option<Output>>
where
    Vec<T>: Into<Floats>,
{
    let Some(batch) = batch else { return Ok(None) };
    let shape = batch.sequence().shape();
    let (mut extras, of) = (Extras::default(), Description { shape, ..of.clone() });
    extras.keeps_report = true;
    let (mut record, mut gathered) = (Record::new(&extras, &of), Gathered::default());
    record.add(&batch, None)?;
    gathered.add(batch);
    Ok(Some(gathered.finish(shape, record.finish(&std::mem::take(notes))?.0)))
}
