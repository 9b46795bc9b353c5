//! Reasons to doubt a time. Each is `FINDING: CAUSE; CURE`.

use super::{Cache, Timing, quantile};
use crate::Work;
use crate::peaks::{Limit, Peaks};
use crate::record::{Record, spelling};

/// Below this, the host's own overhead is too large a share for the two clocks to be compared.
const COMPARABLE_MS: f64 = 20.0;
/// The interquartile range, over the median, that counts as noise.
const NOISY: f64 = 0.2;
/// The change from the first third of the samples to the last that counts as drift.
const DRIFT: f64 = 1.15;
/// No rate is this many times a measured peak. That can be half of the true one: on shared cores, or where the compiler
/// does not pair instructions.
const IMPOSSIBLE: f64 = 2.5;

/// What is suspicious about `timing`, given the host's median time for the same launches.
pub(crate) fn doubts(timing: &Timing, wall_ms: f64) -> Vec<String> {
    clocks(timing, wall_ms).into_iter().chain(drift(&timing.samples_ms).or_else(|| noise(timing))).collect()
}

/// Whether events and the host's clock are far apart on the time of a launch.
pub(super) fn clocks_disagree(ms: f64, wall_ms: f64, batch: usize) -> bool {
    let longer = ms.max(wall_ms);
    longer * batch as f64 > COMPARABLE_MS && longer > 1.0 && !(0.5..1.1).contains(&(ms / wall_ms))
}

fn clocks(timing: &Timing, wall_ms: f64) -> Option<String> {
    if let Some(fault) = &timing.clock_fault {
        return Some(format!(
            "timed by the host's clock, since {fault}: the driver's profiling is wrong, and the host's time includes \
             the cost of launching; try a newer driver"
        ));
    }
    let ms = timing.median_ms;
    (!timing.is_of_host() && clocks_disagree(ms, wall_ms, timing.batch)).then(|| {
        format!(
            "events give {ms:.3} ms and the host's clock {wall_ms:.3} ms: the machine is busy or the driver's \
             profiling is wrong; run again on an idle machine"
        )
    })
}

fn noise(timing: &Timing) -> Option<String> {
    let spread = timing.spread.filter(|spread| *spread > NOISY && timing.samples_ms.len() >= 5)?;
    Some(format!(
        "high noise, a spread of {:.0}%: other work shares the device, or its clock is unsteady; run on an idle \
         machine, or raise --budget",
        100.0 * spread
    ))
}

/// The first and the last third must differ in their medians, and their quartiles must not overlap.
fn drift(samples: &[f64]) -> Option<String> {
    let third = Some(samples.len() / 3).filter(|third| *third >= 4)?;
    let quartiles = |part| [0.25, 0.5, 0.75].map(|share| quantile(part, share));
    let (early, late) = (quartiles(&samples[..third]), quartiles(&samples[samples.len() - third..]));
    let is_slower = |one: [f64; 3], other: [f64; 3]| one[1] > DRIFT * other[1] && one[0] > other[2];
    (is_slower(late, early) || is_slower(early, late)).then(|| {
        format!(
            "drift, from {:.4} to {:.4} ms: the device's clock moved, as with heat, or other work came or went; let \
             it settle on an idle machine, or add --rounds",
            early[1], late[1]
        )
    })
}

/// That a record is faster than its roof allows. Strides and sparse rows may leave half of the bytes unread.
pub(crate) fn above_roof(record: &Record) -> Option<String> {
    let (share, limit) = (record.share_of_roof()?, record.roof?.limit);
    (share > if matches!(limit, Limit::Arithmetic(_)) { 1.25 } else { 2.0 }).then(|| {
        format!(
            "a rate of {share:.1} times the device's {} peak: the timer missed part of the work, or the case counts \
             work that need not be done; do not use this rate",
            spelling(limit)
        )
    })
}

/// Why a record's time cannot be true, if even the work that it cannot avoid would take far longer.
pub(crate) fn impossible_rate(record: &Record, peaks: &Peaks, cache: Cache) -> Option<String> {
    let avoidable = record.avoidable_work.unwrap_or_default();
    let least = Work { flops: record.work.flops - avoidable.flops, bytes: record.moved_bytes() - avoidable.bytes };
    let (ms, roof) = (record.median_ms()?, peaks.roof(&Record { work: least, ..record.clone() }, cache)?);
    (roof.ms > IMPOSSIBLE * ms).then(|| {
        format!(
            "an impossible rate, {:.1} times the device's {} peak even after that was measured again: the timer missed \
             part of the work",
            roof.ms / ms,
            spelling(roof.limit)
        )
    })
}

/// That a device's peaks moved by more than `factor` from the start of a run to its end.
pub(crate) fn peaks_drifted(start: &Peaks, end: &Peaks, factor: f64) -> Option<String> {
    let ratios = [("f32", end.f32_gflops / start.f32_gflops), ("memory", end.memory_gbps() / start.memory_gbps())];
    let (name, ratio) = ratios.into_iter().find(|(_, ratio)| !(1.0 / factor..factor).contains(ratio))?;
    Some(format!(
        "drift, device {} ended the run at {:.0}% of the {name} peak that it began with: its clock moved, as with \
         heat, or other work came or went; compare only within a case, or run again on an idle machine",
        start.device_index,
        100.0 * ratio
    ))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::measure::Timer;
    use crate::record::tests::{peaks, timed};

    /// The first word of each doubt about 30 samples of `time(n)`, which the host saw as `wall_ms`.
    fn about(wall_ms: f64, time: impl Fn(usize) -> f64) -> Vec<String> {
        let timing = Timing::of(Timer::OpenclEvents, 1, (0..30).map(time).collect(), Vec::new());
        let doubts = doubts(&timing, wall_ms);
        assert!(doubts.iter().all(|doubt| doubt.contains(": ") && doubt.contains("; ")), "no cause or no cure");
        doubts.iter().map(|doubt| doubt.split([' ', ',']).next().unwrap().to_owned()).collect()
    }

    #[test]
    fn each_fault_raises_its_own_doubt() {
        assert_eq!(about(134.0, |_| 1.355), ["events"]);
        assert_eq!(about(100.0, |index| [70.0, 100.0, 130.0][index % 3]), ["high"]);
        assert_eq!(about(100.0, |index| 85.0 + index as f64), ["drift"]);
        assert_eq!(about(100.0, |index| 115.0 - index as f64), ["drift"]);
    }

    #[test]
    fn an_honest_time_raises_nothing_even_with_an_outlier() {
        assert_eq!(about(134.0, |index| if index == 28 { 900.0 } else { 133.0 + (index % 2) as f64 }), [""; 0]);
    }

    #[test]
    fn a_rate_above_the_roof_is_named() {
        let doubt = |ms| {
            let record = Record { work: Work { flops: 6e10, bytes: 1.0 }, ..timed("a", "auto", ms) };
            above_roof(&Record { roof: peaks().roof(&record, Cache::Warm), ..record })
        };
        assert!(doubt(0.25).unwrap().contains("4.0 times the device's f32 peak"));
        assert_eq!(doubt(0.95), None);
    }

    #[test]
    fn a_rate_is_impossible_only_by_the_work_that_must_be_done() {
        let fault = |ms, avoidable| {
            let [work, avoidable] = [6e10, avoidable].map(|flops| Work { flops, bytes: 1.0 });
            let record = Record { work, avoidable_work: Some(avoidable), ..timed("a", "auto", ms) };
            impossible_rate(&record, &peaks(), Cache::Warm)
        };
        assert!(fault(0.25, 0.0).unwrap().contains("4.0 times the device's f32 peak"));
        assert_eq!([fault(0.5, 0.0), fault(0.25, 5e10)], [None, None]);
    }

    #[test]
    fn peaks_that_sink_during_a_run_are_named() {
        let later = |share: f64| Peaks { f32_gflops: share * peaks().f32_gflops, ..peaks() };
        assert!(peaks_drifted(&peaks(), &later(0.8), 1.1).unwrap().contains("80% of the f32 peak"));
        assert_eq!(peaks_drifted(&peaks(), &later(0.95), 1.1), None);
    }
}
