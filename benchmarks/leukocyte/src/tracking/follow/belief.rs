//! Whether a snake is still on its cell.

use super::snake::{RAYS, State};
use kernelmark_harness::record::stats::median;
use std::ops::Range;

/// The least GICOV of an outline, which is half of what a cell needs to be found. Noise alone stays below it.
const LEAST_SCORE: f64 = 0.9;
/// The least share of its recent mean slope that an outline must keep.
const FAINTEST: f64 = 0.3;
/// A point is on the cell's edge if the mean slope of the five around it is within these times the outline's median.
const EVEN: Range<f64> = 0.5..1.6;
const SURELY_EVEN: Range<f64> = 0.65..1.35;
/// The points on it must be this share of those that surely were at first.
const LEAST_SUPPORT: f64 = 0.8;
/// The most pixels from where it was expected. The rays see no further, so a snake that goes further has wandered.
const MOST_SURPRISE: f64 = 4.25;
/// The weight of a frame in the recent slope, which lets a cell fade.
const FORGETTING: f64 = 0.25;

pub(super) fn mean(values: &[f64; RAYS]) -> f64 {
    values.iter().sum::<f64>() / RAYS as f64
}

/// The mean over the deviation.
pub(super) fn score(slopes: &[f64; RAYS]) -> f64 {
    let middle = mean(slopes);
    middle / (mean(&slopes.map(|slope| (slope - middle).powi(2))).sqrt() + f64::MIN_POSITIVE)
}

/// The points that are that even.
fn support(slopes: &[f64; RAYS], even: Range<f64>) -> f64 {
    let around: [f64; RAYS] = std::array::from_fn(|k| (k..k + 5).map(|near| slopes[near % RAYS]).sum());
    let usual = median(&around);
    around.iter().filter(|slope| even.contains(&(*slope / usual))).count() as f64
}

pub(super) struct Belief {
    recent_slope: f64,
    first_support: f64,
}

impl Belief {
    pub fn new(first: &State) -> Self {
        let slopes = first.slopes.map(f64::from);
        Self { recent_slope: mean(&slopes), first_support: support(&slopes, SURELY_EVEN) }
    }

    /// Takes in a frame.
    pub fn holds(&mut self, before: &State, after: &State) -> bool {
        let (slopes, expected) = (after.slopes.map(f64::from), before.expected().map(f64::from));
        let holds = score(&slopes) >= LEAST_SCORE
            && mean(&slopes) >= FAINTEST * self.recent_slope
            && support(&slopes, EVEN) >= LEAST_SUPPORT * self.first_support
            && super::distance(after.place(), expected) <= MOST_SURPRISE;
        self.recent_slope += FORGETTING * (mean(&slopes) - self.recent_slope);
        holds
    }
}
