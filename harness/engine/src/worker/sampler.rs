//! The rules of sampling one variant: warm-up, batch size and when to stop. It reads no clock, so it can be tested.

use super::doubts::clocks_disagree;
use super::sensors::State;
use kernelmark_model::{Cache, Clock, Stage, Timer, Timing, stats};

/// Launches shorter than this are timed in batches, since the events around a launch cost 5 to 15 us.
const BATCH_BELOW_MS: f64 = 1.0;
const BATCH_MS: f64 = 3.0;
const MAX_BATCH: f64 = 64.0;
/// A median is stable once its 95% interval is within this share of it.
const STABLE: f64 = 0.01;
const FEWEST_SAMPLES: usize = 3;

/// How long a variant is sampled.
#[derive(Clone, Copy)]
pub(crate) struct Pace {
    budget_ms: f64,
    /// Variants take turns of this length, so that drift hits them alike.
    turn_ms: f64,
    /// The least time and the fewest samples of a stable median.
    least_ms: f64,
    stable_samples: usize,
    /// Longer launches are too dear to be made only for their check.
    pub dear_ms: f64,
}

impl Pace {
    /// As short as a few samples allow, so that the other side's turn meets the same disturbances.
    pub const OF_A_TURN: Self =
        Self { budget_ms: 8.0, turn_ms: 16.0, least_ms: 8.0, stable_samples: 10, dear_ms: f64::INFINITY };

    /// Other work comes and goes on a CPU, so it gets longer turns, and its audit counts only as a last resort.
    pub fn of_results(budget_ms: f64, on_cpu: bool) -> Self {
        let [turn_ms, least_ms, dear_ms] =
            if on_cpu { [10.0, 5.0, 3.0] } else { [25.0, 20.0, 50.0] }.map(|parts| budget_ms / parts);
        Self { budget_ms, turn_ms, least_ms, stable_samples: 10, dear_ms }
    }

    /// Enough to rank the candidates of `auto`. A run with a smaller budget than this has a shorter search too.
    pub fn of_search(run_budget_ms: f64, on_cpu: bool) -> Self {
        let budget_ms = run_budget_ms.min(if on_cpu { 120.0 } else { 36.0 });
        Self {
            budget_ms,
            turn_ms: budget_ms / 6.0,
            least_ms: budget_ms / 3.0,
            stable_samples: 4,
            dear_ms: budget_ms / 3.0,
        }
    }
}

/// The times of a batch.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Launched {
    /// Of one launch, by the runner's clock.
    pub ms: f64,
    /// Of the longest piece of a launch that comes in pieces, and otherwise the same.
    pub longest_ms: f64,
    /// What the host waited for the batch, once the device was free for it.
    pub wall_ms: f64,
    /// That, and getting ready for it.
    pub spent_ms: f64,
    /// Checking it afterwards.
    pub checking_ms: f64,
    /// For work on a CPU, the gauge and the handoff just after it.
    pub gauges: Option<[f32; 2]>,
    /// The device's lowest clock during it, if that was read.
    pub state: Option<State>,
}

#[cfg(test)]
impl Launched {
    pub fn taking(ms: f64) -> Self {
        Self { ms, wall_ms: ms, spent_ms: ms, ..Self::default() }
    }
}

pub(crate) struct Sampler {
    pace: Pace,
    cache: Cache,
    /// The latest time of a launch that was not kept as a sample.
    estimate_ms: f64,
    batch: usize,
    samples: Vec<Launched>,
    spent_ms: f64,
    checking_ms: f64,
}

impl Sampler {
    /// Begins after the audit, whose `later` launches are the first samples if they were slow.
    pub fn new(pace: Pace, cache: Cache, later: &[Launched]) -> Self {
        let (samples, spent_ms, checking_ms) = Default::default();
        let mut sampler = Self { pace, cache, estimate_ms: 0.0, batch: 1, samples, spent_ms, checking_ms };
        sampler.warmed_up(later.iter().map(|launched| launched.ms).fold(f64::INFINITY, f64::min));
        if sampler.batch == 1 && sampler.estimate_ms > pace.dear_ms {
            sampler.make_do_with(later);
        }
        sampler
    }

    /// Takes single launches for samples, if it has none yet.
    pub fn make_do_with(&mut self, launches: &[Launched]) {
        if self.samples.is_empty() {
            self.batch = 1;
            launches.iter().for_each(|launched| self.add(*launched));
        }
    }

    pub fn best_ms(&self) -> f64 {
        self.samples.iter().map(|sample| sample.ms).fold(f64::INFINITY, f64::min)
    }

    /// The launches in a sample. It is settled before the first sample is taken.
    pub fn batch(&self) -> usize {
        self.batch
    }

    /// Whether to make a launch that is thrown away, after `done` of them in this turn. Short launches get two in every
    /// turn, since one alone overstates them; once its size is settled, one batch does.
    pub fn wants_warm_up(&self, done: usize) -> bool {
        self.estimate_ms < self.pace.turn_ms.min(self.pace.dear_ms)
            && done < if self.batch > 1 && !self.samples.is_empty() { 1 } else { 2 }
    }

    pub fn warmed_up(&mut self, ms: f64) {
        self.estimate_ms = ms;
        if self.samples.is_empty() && self.cache == Cache::Warm {
            self.batch = if ms < BATCH_BELOW_MS { (BATCH_MS / ms).ceil().min(MAX_BATCH) as usize } else { 1 };
        }
    }

    pub fn add(&mut self, sample: Launched) {
        self.samples.push(sample);
        self.spent_ms += sample.spent_ms;
        self.checking_ms += sample.checking_ms;
    }

    /// The number of the turn that the next sample belongs to.
    pub fn turn(&self) -> usize {
        (self.spent_ms / self.pace.turn_ms) as usize
    }

    /// Checking has a budget of its own, which a peer uses up if its outputs differ in their last bits.
    pub fn has_enough(&self) -> bool {
        let count = self.samples.len();
        let settled = || self.spent_ms >= self.pace.least_ms && self.uncertainty() <= STABLE;
        count >= FEWEST_SAMPLES && self.spent_ms >= self.pace.budget_ms
            || count >= self.pace.stable_samples && (self.checking_ms >= self.pace.budget_ms || settled())
    }

    fn each(&self, value: impl Fn(&Launched) -> f64) -> Vec<f64> {
        self.samples.iter().map(value).collect()
    }

    fn uncertainty(&self) -> f64 {
        stats::median_uncertainty(&self.each(|sample| sample.ms))
    }

    pub fn clock(&self) -> Option<Clock> {
        Clock::pooled(self.samples.iter().filter_map(|sample| sample.state).map(State::clock))
    }

    /// The result, and the median time of a launch by the host's clock. There must be a sample. `clock_fault` says why
    /// they are not by `timer` after all; if the host's clock contradicts every one of them, it counts too.
    pub fn finish(&self, timer: Timer, mut clock_fault: Option<String>, mut stages: Vec<Stage>) -> (Timing, f64) {
        let (mut samples_ms, walls_ms) =
            (self.each(|sample| sample.ms), self.each(|sample| sample.wall_ms / self.batch as f64));
        let contradicts = |(ms, wall_ms): (&f64, &f64)| clocks_disagree(*ms, *wall_ms, self.batch);
        let wall_ms = stats::median(&walls_ms);
        if timer != Timer::HostClock && clock_fault.is_none() && samples_ms.iter().zip(&walls_ms).all(contradicts) {
            clock_fault =
                Some(format!("events give {:.3} ms for launches of {wall_ms:.3} ms", stats::median(&samples_ms)));
            (samples_ms, stages) = (walls_ms, Vec::new());
        }
        let timer = if clock_fault.is_some() { Timer::HostClock } else { timer };
        let (gauge_us, handoff_ns) = self.samples.iter().filter_map(|sample| sample.gauges).map(<(_, _)>::from).unzip();
        (Timing { gauge_us, handoff_ns, clock_fault, ..Timing::of(timer, self.batch, samples_ms, stages) }, wall_ms)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Samples with a budget of one second. `launch(n)` is launch `n` alone.
    fn sample_with(cache: Cache, launch: impl Fn(usize) -> Launched) -> Timing {
        let mut sampler = Sampler::new(Pace::of_results(1000.0, true), cache, &[launch(0); 5]);
        while !sampler.has_enough() {
            let (one, batch) = (launch(sampler.samples.len()), sampler.batch() as f64);
            sampler.add(Launched { wall_ms: batch * one.wall_ms, spent_ms: batch * one.spent_ms, ..one });
        }
        sampler.finish(Timer::OpenclEvents, None, Vec::new()).0
    }

    fn sample(cache: Cache, time: impl Fn(usize) -> f64) -> Timing {
        sample_with(cache, |index| Launched::taking(time(index)))
    }

    #[test]
    fn a_steady_time_stops_early() {
        let timing = sample(Cache::Warm, |_| 10.0);
        assert_eq!((timing.samples_ms.len(), timing.median_ms, timing.spread), (20, 10.0, Some(0.0)));
    }

    #[test]
    fn a_noisy_time_uses_the_budget() {
        let timing = sample(Cache::Warm, |index| [5.0, 15.0][index % 2]);
        assert_eq!((timing.samples_ms.len(), timing.min_ms), (100, 5.0));
    }

    #[test]
    fn slow_launches_are_sampled_by_the_audit_alone() {
        assert_eq!([300.0, 400.0, 5000.0].map(|ms| sample(Cache::Warm, |_| ms).samples_ms.len()), [4, 5, 5]);
    }

    #[test]
    fn dear_checks_end_the_sampling() {
        let launch = |index: usize| Launched { checking_ms: 400.0, ..Launched::taking([5.0, 15.0][index % 2]) };
        assert_eq!(sample_with(Cache::Warm, launch).samples_ms.len(), 10);
    }

    #[test]
    fn events_give_way_only_if_every_sample_contradicts_them() {
        let timing = |honest: usize| {
            sample_with(Cache::Warm, |index| Launched {
                ms: if index == honest { 40.0 } else { 2.0 },
                ..Launched::taking(40.0)
            })
        };
        assert!(matches!(timing(99), Timing { timer: Timer::HostClock, median_ms: 40.0, clock_fault: Some(_), .. }));
        assert!(matches!(timing(3), Timing { timer: Timer::OpenclEvents, median_ms: 2.0, clock_fault: None, .. }));
    }

    #[test]
    fn only_short_warm_launches_are_batched() {
        assert_eq!(sample(Cache::Warm, |_| 0.5).batch, 6);
        assert_eq!(sample(Cache::Warm, |_| 0.001).batch, 64);
        assert_eq!(sample(Cache::Warm, |_| 1.5).batch, 1);
        assert_eq!(sample(Cache::Cold, |_| 0.5).batch, 1);
    }
}
