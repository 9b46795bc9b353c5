//! The rules of sampling one variant: warm-up, batch size and when to stop. It reads no clock, so it can be tested.

use super::{Cache, Stage, Timer, Timing, stats};

/// Launches shorter than this are timed in batches, since the events around a launch cost 5 to 15 us.
const BATCH_BELOW_MS: f64 = 1.0;
const BATCH_MS: f64 = 3.0;
const MAX_BATCH: f64 = 64.0;
/// A median is stable once its 95% interval is within 1%, over at least this many samples and share of the budget.
const STABLE: f64 = 0.01;
const STABLE_SAMPLES: usize = 10;
const STABLE_SHARE: f64 = 0.2;
/// Variants take turns of this share of the budget, so that drift hits them alike.
const TURN_SHARE: f64 = 0.1;
/// A first launch longer than this is not repeated as a warm-up.
const COMPILING_MS: f64 = 2000.0;

pub(crate) struct Sampler {
    budget_ms: f64,
    cache: Cache,
    /// The latest time of a launch that was not kept as a sample.
    estimate_ms: f64,
    batch: usize,
    samples_ms: Vec<f64>,
    /// The host's time for each sample, over the launches in it.
    wall_ms: Vec<f64>,
    pub gauge_us: Vec<f32>,
    spent_ms: f64,
}

impl Sampler {
    /// Begins after the checked launch, which took `first_ms` and is the first warm-up.
    pub fn new(budget_ms: f64, cache: Cache, first_ms: f64) -> Self {
        let (samples_ms, wall_ms, gauge_us) = Default::default();
        Self { budget_ms, cache, estimate_ms: first_ms, batch: 1, samples_ms, wall_ms, gauge_us, spent_ms: 0.0 }
    }

    /// The launches in a sample. It is settled before the first sample is taken.
    pub fn batch(&self) -> usize {
        self.batch
    }

    /// Whether to make a launch that is thrown away, after `done` of them in this turn. Short launches get two in every
    /// turn, since one alone overstates them. Longer ones get one in all, since the first may include PoCL's compiling.
    pub fn wants_warm_up(&self, done: usize) -> bool {
        match self.estimate_ms < TURN_SHARE * self.budget_ms {
            true => done < 2,
            false => done == 0 && self.samples_ms.is_empty() && self.estimate_ms < COMPILING_MS,
        }
    }

    pub fn warmed_up(&mut self, ms: f64) {
        self.estimate_ms = ms;
        if self.samples_ms.is_empty() && self.cache == Cache::Warm {
            self.batch = if ms < BATCH_BELOW_MS { (BATCH_MS / ms).ceil().min(MAX_BATCH) as usize } else { 1 };
        }
    }

    /// Adds a sample. `wall_ms` is what the host waited for it, and `spent_ms` includes what was done around it.
    pub fn add(&mut self, ms: f64, wall_ms: f64, spent_ms: f64) {
        self.samples_ms.push(ms);
        self.wall_ms.push(wall_ms / self.batch as f64);
        self.spent_ms += spent_ms;
    }

    /// The number of the turn that the next sample belongs to.
    pub fn turn(&self) -> usize {
        (self.spent_ms / (TURN_SHARE * self.budget_ms)) as usize
    }

    /// Whether only the last sample, which is checked, remains to be taken. Slow launches get three samples in all
    /// if those fit in three budgets, and otherwise as many as do.
    pub fn has_enough(&self) -> bool {
        let count = self.samples_ms.len();
        if count < 2 {
            return (count + 2) as f64 * self.estimate_ms > 3.0 * self.budget_ms;
        }
        let settled = count >= STABLE_SAMPLES && self.spent_ms >= STABLE_SHARE * self.budget_ms;
        self.spent_ms >= self.budget_ms || (settled && stats::median_uncertainty(&self.samples_ms) <= STABLE)
    }

    /// The result, and the median time of a launch by the host's clock. There must be a sample.
    pub fn finish(&self, timer: Timer, stages: Vec<Stage>) -> (Timing, f64) {
        let timing = Timing::of(timer, self.batch, self.samples_ms.clone(), stages);
        (Timing { gauge_us: self.gauge_us.clone(), ..timing }, stats::median(&self.wall_ms))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Samples with a budget of one second, under a clock that gives `time(n)` for sample `n`.
    fn sample(cache: Cache, time: impl Fn(usize) -> f64) -> Timing {
        let mut sampler = Sampler::new(1000.0, cache, time(0));
        sampler.warmed_up(time(0));
        for index in 0.. {
            let last = sampler.has_enough();
            let wall = time(index) * sampler.batch() as f64;
            sampler.add(time(index), wall, wall);
            if last {
                break;
            }
        }
        sampler.finish(Timer::HostClock, Vec::new()).0
    }

    #[test]
    fn a_steady_time_stops_early() {
        let timing = sample(Cache::Warm, |_| 10.0);
        assert_eq!((timing.samples_ms.len(), timing.median_ms, timing.spread), (21, 10.0, Some(0.0)));
    }

    #[test]
    fn a_noisy_time_uses_the_budget() {
        let timing = sample(Cache::Warm, |index| [5.0, 15.0][index % 2]);
        assert_eq!((timing.samples_ms.len(), timing.min_ms), (101, 5.0));
    }

    #[test]
    fn slow_launches_get_few_samples() {
        for (ms, samples) in [(900.0, 3), (1400.0, 2), (5000.0, 1)] {
            assert_eq!(sample(Cache::Warm, |_| ms).samples_ms.len(), samples);
        }
    }

    #[test]
    fn only_short_warm_launches_are_batched() {
        assert_eq!(sample(Cache::Warm, |_| 0.5).batch, 6);
        assert_eq!(sample(Cache::Warm, |_| 0.001).batch, 64);
        assert_eq!(sample(Cache::Warm, |_| 1.5).batch, 1);
        assert_eq!(sample(Cache::Cold, |_| 0.5).batch, 1);
    }
}
