//! Reasons to doubt a time.

use kernelmark_model::stats::quantile;
use kernelmark_model::text::spelling;
use kernelmark_model::{Clock, Doubt, Timing, Warning};

/// Below this, the host's own overhead is too large a share for the two clocks to be compared.
const COMPARABLE_MS: f64 = 20.0;
/// The interquartile range, over the median, that counts as noise.
const NOISY: f64 = 0.2;
/// The change from the first third of the samples to the last that counts as drift.
const DRIFT: f64 = 1.15;

/// What is suspicious about `timing`, given the host's median time for the same launches.
pub(crate) fn doubts(timing: &Timing, wall_ms: f64) -> Vec<Warning> {
    clocks(timing, wall_ms).into_iter().chain(drift(&timing.samples_ms).or_else(|| noise(timing))).collect()
}

/// Whether events and the host's clock are far apart on the time of a launch.
pub(super) fn clocks_disagree(ms: f64, wall_ms: f64, batch: usize) -> bool {
    let longer = ms.max(wall_ms);
    longer * batch as f64 > COMPARABLE_MS && longer > 1.0 && !(0.5..1.1).contains(&(ms / wall_ms))
}

fn clocks(timing: &Timing, wall_ms: f64) -> Option<Warning> {
    if let Some(fault) = &timing.clock_fault {
        return Some(Doubt::HostClock.given(format!("timed by the host's clock, since {fault}")));
    }
    let ms = timing.median_ms;
    (!timing.is_of_host() && clocks_disagree(ms, wall_ms, timing.batch))
        .then(|| Doubt::ClocksDisagree.given(format!("events give {ms:.3} ms and the host's clock {wall_ms:.3} ms")))
}

pub(super) fn throttling(clock: &Clock) -> Option<Warning> {
    let (reasons, Clock { mhz, max_mhz, .. }) = (Vec::from_iter(clock.reasons.iter().map(spelling)).join(", "), clock);
    clock.is_throttled().then(|| Doubt::Throttled.given(format!("throttled to {mhz:.0} of {max_mhz} MHz ({reasons})")))
}

fn noise(timing: &Timing) -> Option<Warning> {
    let spread = timing.spread.filter(|spread| *spread > NOISY && timing.samples_ms.len() >= 5)?;
    Some(Doubt::Noise.given(format!("high noise, a spread of {:.0}%", 100.0 * spread)))
}

/// The first and the last third must differ in their medians, and their quartiles must not overlap.
fn drift(samples: &[f64]) -> Option<Warning> {
    let third = Some(samples.len() / 3).filter(|third| *third >= 4)?;
    let quartiles = |part| [0.25, 0.5, 0.75].map(|share| quantile(part, share));
    let (early, late) = (quartiles(&samples[..third]), quartiles(&samples[samples.len() - third..]));
    let is_slower = |one: [f64; 3], other: [f64; 3]| one[1] > DRIFT * other[1] && one[0] > other[2];
    (is_slower(late, early) || is_slower(early, late))
        .then(|| Doubt::Drift.given(format!("drift, from {:.4} to {:.4} ms", early[1], late[1])))
}

#[cfg(test)]
mod tests {
    use super::*;
    use kernelmark_model::Timer;

    /// The doubts about 30 samples of `time(n)`, which the host saw as `wall_ms`.
    fn about(wall_ms: f64, time: impl Fn(usize) -> f64) -> Vec<Doubt> {
        let timing = Timing::of(Timer::OpenclEvents, 1, (0..30).map(time).collect(), Vec::new());
        doubts(&timing, wall_ms).iter().map(|warning| warning.doubt).collect()
    }

    #[test]
    fn each_fault_raises_its_own_doubt() {
        assert_eq!(about(134.0, |_| 1.355), [Doubt::ClocksDisagree]);
        assert_eq!(about(100.0, |index| [70.0, 100.0, 130.0][index % 3]), [Doubt::Noise]);
        assert_eq!(about(100.0, |index| 85.0 + index as f64), [Doubt::Drift]);
        assert_eq!(about(100.0, |index| 115.0 - index as f64), [Doubt::Drift]);
    }

    #[test]
    fn an_honest_time_raises_nothing_even_with_an_outlier() {
        assert_eq!(about(134.0, |index| if index == 28 { 900.0 } else { 133.0 + (index % 2) as f64 }), []);
    }
}
