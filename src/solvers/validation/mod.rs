//! Judging a fill without ground truth, by hiding some of what was seen.

pub(crate) mod calibration;
pub(crate) mod clues;
pub(crate) mod evaluate;
pub(crate) mod holdout;
pub(crate) mod split;
