//! Holding results to a device's peaks, and the peaks to themselves.

use kernelmark_model::text::spelling;
use kernelmark_model::{Cache, Doubt, Limit, Peaks, Record, Warning, Work};

/// No rate is this many times a measured peak. That can be half of the true one: on shared cores, or where the compiler
/// does not pair instructions.
const IMPOSSIBLE: f64 = 2.5;

/// That a record is faster than its roof allows. Strides and sparse rows may leave half of the bytes unread.
pub(crate) fn above_roof(record: &Record) -> Option<Warning> {
    let (share, limit) = (record.share_of_roof()?, record.roof?.limit);
    (share > if matches!(limit, Limit::Arithmetic(_)) { 1.25 } else { 2.0 })
        .then(|| Doubt::AboveRoof.given(format!("a rate of {share:.1} times the device's {} peak", spelling(limit))))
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
pub(crate) fn peaks_drifted(start: &Peaks, end: &Peaks, factor: f64) -> Option<Warning> {
    let ratios = [("f32", end.f32_gflops / start.f32_gflops), ("memory", end.memory_gbps() / start.memory_gbps())];
    let (name, ratio) = ratios.into_iter().find(|(_, ratio)| !(1.0 / factor..factor).contains(ratio))?;
    let (device, percent) = (start.device_index, 100.0 * ratio);
    Some(
        Doubt::PeaksDrifted.given(format!(
            "drift, device {device} ended the run at {percent:.0}% of the {name} peak that it began with"
        )),
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use kernelmark_model::fixtures::{peaks, timed};

    #[test]
    fn a_rate_above_the_roof_is_named() {
        let doubt = |ms| {
            let record = Record { work: Work { flops: 6e10, bytes: 1.0 }, ..timed("a", "auto", ms) };
            above_roof(&Record { roof: peaks().roof(&record, Cache::Warm), ..record })
        };
        assert!(doubt(0.25).unwrap().finding.contains("4.0 times the device's f32 peak"));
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
        assert!(peaks_drifted(&peaks(), &later(0.8), 1.1).unwrap().finding.contains("80% of the f32 peak"));
        assert_eq!(peaks_drifted(&peaks(), &later(0.95), 1.1), None);
    }
}
