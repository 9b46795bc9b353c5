//! Predicting a launch from smaller problems, so that one which is too slow is never made.

use super::{Contender, Execution};
use crate::job::Row;
use kernelmark_model::text::figure;
use kernelmark_model::{DeviceInfo, Error, Kind, Record, Result, Timer, Work};

/// Each problem that is tried has this many times the work of the one before.
const GROWTH: f64 = 8.0;
/// How much lower a rate may be on the whole problem than on a part, whose data may fit in a cache.
const SLACK: f64 = 8.0;
/// A launch that takes this share of the limit fills the device, so more work will take longer in proportion.
const FULL: f64 = 1.0 / 16.0;
/// The bytes that one work-item reads in a millisecond, as when it has a whole long sum to itself.
const SERIAL_BYTES: f64 = 2.5e5;
/// How much slower than any that is shipped an edited kernel is allowed for.
const EDITED: f64 = 512.0;
/// How many times the limit a loop that depends on the data is allowed for, however little its work.
const STEERED: f64 = 512.0;

/// A generous time for the slowest kernel that is shipped, from the size of the device, the work and any outputs. Kernels
/// compute whole tiles, however little of one a thin output fills, and one group then has all of a long sum to itself.
fn slowest_ms(work: Work, output_bytes: usize, device: &DeviceInfo) -> f64 {
    let [per_flop, per_byte, per_flop_of_a_sum] =
        if device.is_cpu() { [64.0, 512.0, 131072.0] } else { [16.0, 0.0, 1024.0] };
    let sum_flops = if output_bytes == 0 { 0.0 } else { work.flops * 4.0 / output_bytes as f64 };
    let shared = (work.flops * per_flop).max(work.bytes * per_byte) / device.compute_units.max(1) as f64;
    let cycles = shared.max(sum_flops * per_flop_of_a_sum);
    (cycles / (f64::from(device.clock_mhz.max(1)) * 1e3)).max(work.bytes / SERIAL_BYTES)
}

/// A launch of a smaller problem.
struct Trial {
    ms: f64,
    /// Its share of the whole problem's work.
    share: f64,
    /// The longest that this variant's launches should be.
    limit_ms: f64,
}

impl Trial {
    fn whole_ms(&self) -> f64 {
        self.ms / self.share
    }

    fn is_safe(&self) -> bool {
        SLACK * self.whole_ms() < self.limit_ms
    }

    fn is_too_slow(&self) -> bool {
        self.whole_ms() > self.limit_ms
    }
}

/// The shares of the work that may be tried, the first of which is `excess` times smaller at least.
fn shares(excess: f64) -> impl Iterator<Item = f64> {
    (1..=excess.log(GROWTH).ceil().min(12.0) as i32).rev().map(|steps| GROWTH.powi(-steps))
}

/// Tries ever larger problems until one settles the question. `attempt` is given a share of the work and the time to expect for it.
fn climb(excess: f64, mut attempt: impl FnMut(f64, f64) -> Result<Option<Trial>>) -> Result<Option<Trial>> {
    let mut last = None::<Trial>;
    for share in shares(excess) {
        if last.as_ref().is_none_or(|last| last.share < share) {
            last = attempt(share, last.as_ref().map_or(0.0, |last| share * last.whole_ms()))?.or(last);
        }
        if last.as_ref().is_some_and(|last| last.is_safe() || last.is_too_slow() && last.ms > FULL * last.limit_ms) {
            break;
        }
    }
    Ok(last)
}

impl Execution<'_> {
    /// The time to expect of a variant's launch, or zero if there is no need or no way to know.
    pub(super) fn forecast(&mut self, row: &Row, record: &Record, declared: Option<&Contender>) -> Result<f64> {
        match climb(self.excess(record, declared), |share, expected_ms| {
            self.try_smaller(row, record, share, expected_ms)
        })? {
            Some(trial) if trial.is_too_slow() => Err(Error::TooSlow(format!(
                "a launch would take about {} s, and the limit is {} s; see --launch-limit",
                figure(trial.whole_ms() / 1e3),
                trial.limit_ms / 1e3
            ))),
            trial => Ok(trial.map_or(0.0, |trial| trial.whole_ms())),
        }
    }

    /// Orders the programs of the first problem that a forecast will try.
    pub(super) fn order_trial(&self, contender @ Contender { rows, record, .. }: &Contender) {
        let smaller = shares(self.excess(record, Some(contender))).find_map(|share| self.subject.smaller(share));
        let trial =
            smaller.map(|(problem, _)| self.set_up(&rows[0], &mut record.clone(), &*problem, &self.job.settings));
        trial.into_iter().flatten().for_each(|trial| self.builders.order(&trial.programs));
    }

    /// How many times the limit a launch might take.
    fn excess(&self, record: &Record, declared: Option<&Contender>) -> f64 {
        let (settings, device) = (&self.job.settings, &self.device.info);
        let is_edited = record.manifest.is_some() || settings.edits.as_ref().is_some_and(|edits| !edits.is_empty());
        let caution = if is_edited && record.kind != Kind::Peer && !device.is_simulated() { EDITED } else { 1.0 };
        let (output_bytes, is_steered) = declared.map_or((0, false), |own| (own.output_bytes, own.runner.is_steered()));
        let by_work = caution * slowest_ms(record.work, output_bytes, device) / self.limit_ms(true);
        if is_steered && !device.is_simulated() { by_work.max(STEERED) } else { by_work }
    }

    fn limit_ms(&self, on_device: bool) -> f64 {
        let settings = &self.job.settings;
        settings.gpu_limit_ms.filter(|_| on_device && !self.device.info.is_cpu()).unwrap_or(settings.launch_limit_ms)
    }

    /// Nothing of this launch is kept or shown but the prediction, so it is not checked.
    fn try_smaller(&mut self, row: &Row, record: &Record, share: f64, expected_ms: f64) -> Result<Option<Trial>> {
        let Some((problem, share)) = self.subject.smaller(share) else { return Ok(None) };
        let Some(mut contender) = self.aside(row, record, &*problem, expected_ms)? else { return Ok(None) };
        let on_host = record.kind == Kind::Peer && contender.runner.timer() == Timer::HostClock;
        let mut trial = Trial { ms: self.longest_piece(&mut contender)?, share, limit_ms: self.limit_ms(!on_host) };
        // The first launch may include compiling.
        if !trial.is_safe() {
            trial.ms = trial.ms.min(self.longest_piece(&mut contender)?);
        }
        Ok(Some(trial))
    }

    fn longest_piece(&mut self, contender: &mut Contender) -> Result<f64> {
        contender.runner.poison()?;
        self.launch(contender, 1).map(|launched| launched.longest_ms)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether a variant is skipped under a limit of a second, the problems that were tried, and their longest launch.
    fn tried(excess: f64, time: impl Fn(f64) -> f64) -> (bool, usize, f64) {
        let mut times = Vec::new();
        let attempt = |share, _| {
            times.push(time(share));
            Ok(Some(Trial { ms: time(share), share, limit_ms: 1e3 }))
        };
        let is_skipped = climb(excess, attempt).unwrap().is_some_and(|trial| trial.is_too_slow());
        (is_skipped, times.len(), times.into_iter().fold(0.0, f64::max))
    }

    #[test]
    fn a_small_case_needs_no_trial_and_a_quick_variant_one() {
        assert_eq!([0.0, 0.9].map(|excess| tried(excess, |_| 1e9).1), [0; 2]);
        assert!(matches!(tried(4000.0, |share| 20.0 * share), (false, 1, _)));
    }

    #[test]
    fn a_thin_product_is_tried_although_its_work_is_small() {
        let cpu = DeviceInfo {
            kind: kernelmark_model::DeviceKind::Cpu,
            compute_units: 2,
            clock_mhz: 3000,
            ..Default::default()
        };
        let is_tried = |[m, n, k]: [f64; 3]| {
            let work = Work { flops: 2.0 * m * n * k, bytes: 4.0 * (m * k + k * n + m * n) };
            slowest_ms(work, (4.0 * m * n) as usize, &cpu) > 1e4
        };
        assert_eq!([[4.0, 4.0, 3e5], [1.0, 1e4, 1e4], [256.0; 3]].map(is_tried), [true, true, false]);
    }

    #[test]
    fn no_trial_of_a_slow_variant_reaches_the_limit() {
        for whole_ms in [1100.0, 5e3, 9e4, 3e6] {
            let (is_skipped, _, longest_ms) = tried(4000.0, |share| whole_ms * share);
            assert!(is_skipped && longest_ms < 1e3, "{whole_ms}: {longest_ms}");
        }
    }

    #[test]
    fn neither_an_idle_device_nor_a_cache_misleads() {
        assert!(!tried(4000.0, |share| f64::max(5.0, 600.0 * share)).0);
        assert!(tried(4000.0, |share| share * if share < 0.01 { 400.0 } else { 2400.0 }).0);
    }
}
