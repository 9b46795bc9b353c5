//! Whether one time differs from another by more than noise.
//!
//! Samples of one process agree far better than two processes do, so each estimate gets an allowance that its own
//! samples cannot shrink. Only further rounds, which are further processes, do.

use crate::DeviceInfo;
use crate::measure::{Timer, Timing, median_uncertainty, quantile};

pub(crate) const DEFAULT_THRESHOLD: f64 = 0.05;

/// How far one process may be from the truth: either way on a GPU, and only too slow on a CPU.
const GPU_ALLOWANCE: f64 = 0.03;
const CPU_ALLOWANCE: f64 = 0.25;
/// A gauge this many times its best shows busy cores, and a process that has only those may be this much slower still.
const BUSY: f32 = 1.15;
const BUSY_ALLOWANCE: f64 = 1.5;

/// The time of a launch, and how well it is known.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Estimate {
    pub ms: f64,
    /// The share of that by which another process may differ, however steady this one was.
    allowance: f64,
    /// The further share which its samples, and the gauge beside them, leave open.
    doubt: f64,
    /// Whether noise can only have added to it.
    is_upper_bound: bool,
    /// The share of its samples that were taken on busy cores.
    pub busy: f64,
}

impl Estimate {
    /// On a GPU it is the median over rounds of their medians. On a CPU, where other work slows whole seconds of
    /// samples and nothing speeds one up, it is the fastest sample. `calm_us` is the best gauge of such a processor.
    pub fn of(timing: &Timing, device: &DeviceInfo, calm_us: Option<f32>) -> Self {
        let (samples, rounds) = (&timing.samples_ms, timing.by_round().count() as f64);
        if device.is_cpu() || timing.timer == Timer::HostClock {
            let busy = timing.gauge_us.iter().filter(|us| calm_us.is_some_and(|calm| **us > BUSY * calm)).count();
            let (ms, busy) = (quantile(samples, 0.0).max(1e-9), busy as f64 / samples.len() as f64);
            let second = quantile(samples, 1.0 / (samples.len() - 1).max(1) as f64).max(ms);
            let doubt = second / ms - 1.0 + BUSY_ALLOWANCE * busy / rounds;
            return Self { ms, allowance: CPU_ALLOWANCE / rounds.powf(0.25), doubt, is_upper_bound: true, busy };
        }
        let medians: Vec<_> = timing.by_round().map(|samples| quantile(samples, 0.5)).collect();
        let (ms, doubt) =
            (quantile(&medians, 0.5).max(1e-9), median_uncertainty(samples).max(median_uncertainty(&medians)));
        Self { ms, allowance: GPU_ALLOWANCE / rounds.powf(0.25), doubt, is_upper_bound: false, busy: 0.0 }
    }

    /// The least and the most that the true time may be.
    fn bounds(&self) -> [f64; 2] {
        let reach = 1.0 + self.allowance + self.doubt;
        [self.ms / reach, if self.is_upper_bound { self.ms } else { self.ms * reach }]
    }
}

/// The best gauge among these timings, which are of one model of processor.
pub(crate) fn calm_us<'a>(timings: impl Iterator<Item = &'a Timing>) -> Option<f32> {
    timings.flat_map(|timing| &timing.gauge_us).copied().reduce(f32::min)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    Faster,
    Slower,
    Same,
    TooNoisy,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Judgement {
    pub verdict: Verdict,
    /// The later time over the earlier.
    pub ratio: f64,
    pub interval: [f64; 2],
}

/// A change counts when the ratio is beyond the threshold and its interval leaves out 1.
pub(crate) fn judge(before: &Estimate, after: &Estimate, threshold: f64) -> Judgement {
    let ([earlier, later], ratio) = ([before.bounds(), after.bounds()], after.ms / before.ms);
    let [low, high] = [later[0] / earlier[1], later[1] / earlier[0]];
    let is_steady = |estimate: &Estimate| estimate.doubt <= estimate.allowance.max(threshold);
    let verdict = match ratio.max(1.0 / ratio) > 1.0 + threshold {
        true if low > 1.0 => Verdict::Slower,
        true if high < 1.0 => Verdict::Faster,
        false if is_steady(before) && is_steady(after) => Verdict::Same,
        _ => Verdict::TooNoisy,
    };
    Judgement { verdict, ratio, interval: [low, high] }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::device::DeviceKind;
    use crate::measure::{Cache, Sampler};
    use rand::Rng;

    /// A clock under which each process has a speed of its own, each sample jitters, and on a CPU a stranger shares the
    /// cores in some processes from start to end.
    struct FakeClock {
        kind: DeviceKind,
        between: f64,
        jitter: f64,
        shared: f64,
    }

    const GPU: FakeClock = FakeClock { kind: DeviceKind::Gpu, between: 0.04, jitter: 0.01, shared: 0.0 };
    const CPU: FakeClock = FakeClock { kind: DeviceKind::Cpu, between: 0.15, jitter: 0.3, shared: 0.4 };

    impl FakeClock {
        /// What the real sampler makes of a launch of `ms`.
        fn time(&self, ms: f64, rounds: usize, rng: &mut impl Rng) -> Estimate {
            let round = |_| {
                let is_shared = rng.random_bool(self.shared);
                let own = ms * rng.random_range(1.0..1.0 + self.between) * if is_shared { 1.7 } else { 1.0 };
                let mut sampler = Sampler::new(50.0, Cache::Warm, own);
                while !sampler.has_enough() {
                    let sample = own * rng.random_range(1.0..1.0 + self.jitter);
                    sampler.add(sample, sample, sample);
                    sampler.gauge_us.push(if is_shared { 65.0 } else { 41.0 });
                }
                sampler.finish(Timer::OpenclEvents, Vec::new()).0
            };
            let pooled = (0..rounds).map(round).reduce(|mut all, next| {
                all.add_round(&next);
                all
            });
            Estimate::of(&pooled.unwrap(), &DeviceInfo { kind: self.kind, ..Default::default() }, Some(40.0))
        }

        /// How many of 400 comparisons with a kernel `factor` times as slow get this verdict.
        fn count(&self, verdict: Verdict, factor: f64, rounds: usize) -> usize {
            let mut rng = crate::random::generator(1, "clock", rounds);
            let mut compare = || judge(&self.time(1.0, rounds, &mut rng), &self.time(factor, rounds, &mut rng), 0.05);
            (0..400).filter(|_| compare().verdict == verdict).count()
        }
    }

    #[test]
    fn noise_between_processes_raises_no_alarm() {
        for (clock, rounds) in [(GPU, 1), (GPU, 10), (CPU, 1), (CPU, 10)] {
            assert_eq!(clock.count(Verdict::Slower, 1.0, rounds) + clock.count(Verdict::Faster, 1.0, rounds), 0);
        }
        assert_eq!(GPU.count(Verdict::Same, 1.0, 1), 400);
    }

    #[test]
    fn a_real_change_is_caught_and_on_shared_cores_that_takes_rounds() {
        assert_eq!([GPU.count(Verdict::Slower, 1.15, 1), GPU.count(Verdict::Faster, 0.85, 1)], [400; 2]);
        assert!(CPU.count(Verdict::Slower, 1.5, 10) >= 396);
        assert!(CPU.count(Verdict::TooNoisy, 1.5, 1) > 100 && CPU.count(Verdict::Same, 1.5, 1) == 0);
    }

    #[test]
    fn scattered_samples_are_too_noisy_to_tell() {
        let wild = FakeClock { jitter: 9.0, ..GPU };
        assert!(wild.count(Verdict::TooNoisy, 1.0, 1) >= 380);
    }
}
