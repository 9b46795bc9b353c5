//! Whether one time differs from another by more than noise.
//!
//! Samples of one process agree far better than two processes do, so each estimate gets an allowance that its own
//! samples cannot shrink. Only further rounds, which are further processes, do.

use kernelmark_model::stats::{median_uncertainty, quantile, trimmed_mean};
use kernelmark_model::{DeviceInfo, Timing};

/// The share by which a time may change without counting.
pub const DEFAULT_THRESHOLD: f64 = 0.05;

/// How far one process may be from the truth: either way on a GPU, and only too slow on a CPU.
const GPU_ALLOWANCE: f64 = 0.03;
const CPU_ALLOWANCE: f64 = 0.25;
/// The same for a preparation, which a process makes once.
const PREPARATION_ALLOWANCE: f64 = 0.5;
/// A gauge and a share of other work up to these show nothing. Beyond, a round may be slower by these times the excess.
const CALM_GAUGE: f64 = 1.1;
const CALM_SHARE: f64 = 0.1;
const PER_GAUGE: f64 = 1.5;
const PER_SHARE: f64 = 4.0;
/// Other work of over this share in the median round can slow every round, and even the fastest sample by that many times it.
const CROWDED: f64 = 0.05;
const FASTEST_PER_SHARE: f64 = 3.0;
/// It can double that of host code however small its share is, since a library's threads spin while they wait for each other.
const FASTEST_OF_HOST: f64 = 1.0;
/// A slowdown beyond this is large.
const LARGE: f64 = 1.25;
/// Noise alone seldom takes the likely interval, or the ratio of the median rounds, this far.
const FAR_INTERVAL: f64 = 1.8;
const FAR_MEDIAN: f64 = 3.0;
/// A ratio of the median rounds that confirms a slowdown of the best ones, whatever the fastest samples say.
const CONFIRMING_MEDIAN: f64 = 1.4;

/// The time of a launch, and how well it is known.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Estimate {
    pub ms: f64,
    /// The least and the most that the true time may be.
    bounds: [f64; 2],
    /// The least and the most that it is likely to be. The first is more where other rounds were nearly as fast with less
    /// disturbance.
    likely: [f64; 2],
    /// That of its fastest samples, on a CPU.
    floor_ms: Option<f64>,
    /// That of its very fastest sample, and the share by which lasting other work may have slowed even that.
    least_ms: f64,
    crowding: Option<f64>,
    /// That of the median round: as it was, and without what signs of other work explain.
    typical_ms: [f64; 2],
    /// The share by which another process may differ, however steady this one was.
    allowance: f64,
    /// The further share which its samples, and the signs of other work beside them, leave open.
    doubt: f64,
    /// Whether those signs are most of that.
    is_busy: bool,
}

impl Estimate {
    /// A round's time is the trimmed mean of its samples. On a GPU the median round counts. On a CPU, where other work
    /// slows whole rounds and nothing speeds one up, the fastest does. `calm_us` is the best gauge of such a processor.
    pub fn of(timing: &Timing, device: &DeviceInfo, calm_us: Option<f32>) -> Self {
        let rounds: Vec<_> = timing.by_round().map(|samples| trimmed_mean(samples).max(1e-9)).collect();
        let (samples, typical_ms, shrink) =
            (&timing.samples_ms, quantile(&rounds, 0.5), (rounds.len() as f64).powf(-0.25));
        let least_ms = quantile(samples, 0.0).max(1e-9);
        if !device.is_cpu() && !timing.is_of_host() {
            // One round cannot tell a disturbance of some samples from a kernel that is sometimes slow.
            let skew =
                if rounds.len() == 1 { (typical_ms / quantile(samples, 0.5).max(1e-9) - 1.0).abs() } else { 0.0 };
            let (ms, allowance) = (typical_ms, GPU_ALLOWANCE * shrink);
            let doubt = median_uncertainty(samples).max(median_uncertainty(&rounds)).max(skew);
            let bounds = [ms / (1.0 + allowance + doubt), ms * (1.0 + allowance + doubt)];
            let (likely, typical_ms, floor_ms, crowding) = (bounds, [typical_ms; 2], None, None);
            return Self {
                ms,
                bounds,
                likely,
                floor_ms,
                least_ms,
                crowding,
                typical_ms,
                allowance,
                doubt,
                is_busy: false,
            };
        }
        let best = (0..rounds.len()).min_by(|a, b| rounds[*a].total_cmp(&rounds[*b])).unwrap_or(0);
        let [low, ms, high] = match rounds.len() {
            1 => [least_ms, typical_ms, typical_ms],
            count => [rounds[best], rounds[best], quantile(&rounds, 1.0 / (count - 1) as f64)],
        };
        let implied = |round| ((1.0 + slowing(timing, round, calm_us)) * rounds[best] / rounds[round] - 1.0).max(0.0);
        let calm = |round: usize| (rounds[round] / (1.0 + slowing(timing, round, calm_us))).max(rounds[best]);
        let median = |of: &dyn Fn(usize) -> f64| quantile(&Vec::from_iter((0..rounds.len()).map(of)), 0.5);
        let (implied, typical_ms) = (median(&implied), [typical_ms, median(&calm)]);
        let (allowance, slowing) = (CPU_ALLOWANCE * shrink, slowing(timing, best, calm_us));
        let (likely, floor_ms) = ([low / (1.0 + allowance + slowing.min(implied)), ms], Some(quantile(samples, 0.1)));
        let (bounds, doubt) = ([low / (1.0 + allowance + slowing), high], high / low - 1.0 + slowing);
        let share = median(&|round| other_work(timing, round));
        let crowding = (FASTEST_PER_SHARE * share).max(if timing.is_of_host() { FASTEST_OF_HOST } else { 0.0 });
        let (crowding, is_busy) = ((share > CROWDED).then_some(crowding), slowing > allowance);
        Self { ms, bounds, likely, floor_ms, least_ms, crowding, typical_ms, allowance, doubt, is_busy }
    }

    /// Whether other work may matter to a verdict on it.
    pub fn was_disturbed(&self) -> bool {
        self.is_busy || self.crowding.is_some()
    }

    /// That of so many launches after a preparation, whose time is the least of that many rounds.
    pub fn with_preparation(self, launches: u64, prepare_ms: f64, rounds: usize) -> Self {
        let allowance = PREPARATION_ALLOWANCE / (rounds as f64).sqrt();
        let total = |ms: f64| prepare_ms + launches as f64 * ms;
        let [bounds, likely] = [self.bounds, self.likely]
            .map(|[least, most]| [total(least) - prepare_ms * allowance / (1.0 + allowance), total(most)]);
        let (ms, floor_ms, typical_ms) = (total(self.ms), self.floor_ms.map(total), self.typical_ms.map(total));
        let doubt = self.doubt + (allowance - self.doubt) * prepare_ms / ms;
        Self { ms, bounds, likely, floor_ms, least_ms: total(self.least_ms), typical_ms, doubt, ..self }
    }

    /// The same, if it may be too slow by that further share.
    pub fn perhaps_slowed_by(self, share: f64) -> Self {
        let [bounds, likely] = [self.bounds, self.likely].map(|[least, most]| [least / (1.0 + share), most]);
        Self { bounds, likely, doubt: self.doubt + share, ..self }
    }
}

/// The share by which a stranger on its cores, or other processes, may have slowed a round.
fn slowing(timing: &Timing, round: usize, calm_us: Option<f32>) -> f64 {
    let lengths: Vec<_> = timing.by_round().map(<[f64]>::len).collect();
    let gauges = timing.gauge_us.iter().skip(lengths[..round].iter().sum()).take(lengths[round]);
    let gauges: Vec<_> = gauges.filter_map(|us| Some(f64::from(us / calm_us?))).collect();
    let gauge = if gauges.is_empty() { 1.0 } else { quantile(&gauges, 0.5) };
    PER_GAUGE * (gauge - CALM_GAUGE).max(0.0) + PER_SHARE * (other_work(timing, round) - CALM_SHARE).max(0.0)
}

fn other_work(timing: &Timing, round: usize) -> f64 {
    timing.other_work.get(round).copied().map_or(0.0, f64::from)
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
    /// Too noisy to tell, but any slowdown is small.
    TooNoisy,
    /// Too noisy to tell, and a large slowdown is possible.
    Undecided,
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
    let (ratio, limit) = (after.ms / before.ms, 1.0 + threshold);
    let [low, high] = [after.bounds[0] / before.bounds[1], after.bounds[1] / before.bounds[0]];
    let is_steady = |estimate: &Estimate| estimate.doubt <= estimate.allowance.max(threshold);
    let [typical, calm] = [0, 1].map(|kind| after.typical_ms[kind] / before.typical_ms[kind]);
    let floor = before.floor_ms.zip(after.floor_ms).map(|(before, after)| after / before);
    let signs = [
        Some(((ratio * typical.min(calm)).sqrt(), LARGE)),
        // Other work can slow every round of the earlier run, and so shrink both those ratios. It spares some samples.
        floor.map(|floor| (floor, LARGE)),
        (before.is_busy && ratio > limit).then_some((calm, LARGE)),
        Some((after.likely[1] / before.likely[0], FAR_INTERVAL)),
        Some((typical, FAR_MEDIAN)),
    ];
    let may_be_large = signs.into_iter().flatten().any(|(sign, large)| sign > large.max(limit));
    // Where stalls hit many samples, the best round is a matter of luck. Then the floor or the median round must agree.
    let agrees = |of_floor: f64, of_median| floor.is_none_or(|floor| floor > of_floor) || typical > of_median;
    let may_be_crowding = after.crowding.is_some_and(|share| after.least_ms / before.least_ms < 1.0 + share);
    let verdict = match ratio.max(1.0 / ratio) > limit {
        // It is one measurement, not two.
        _ if before == after => Verdict::Same,
        true if low > 1.0 && !may_be_crowding && agrees(limit.max(1.0 + after.allowance), CONFIRMING_MEDIAN) => {
            Verdict::Slower
        }
        true if low > 1.0 && agrees(limit, LARGE) => Verdict::Undecided,
        _ if may_be_large => Verdict::Undecided,
        true if high < 1.0 => Verdict::Faster,
        false if is_steady(before) && is_steady(after) => Verdict::Same,
        _ => Verdict::TooNoisy,
    };
    Judgement { verdict, ratio, interval: [low, high] }
}

#[cfg(test)]
mod tests {
    use super::*;
    use kernelmark_model::{DeviceKind, Timer};
    use rand::{Rng, SeedableRng};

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
        /// Rounds of 30 samples of a launch of `ms`.
        fn time(&self, ms: f64, rounds: usize, rng: &mut impl Rng) -> Estimate {
            let round = |_| {
                let is_shared = rng.random_bool(self.shared);
                let own = ms * rng.random_range(1.0..1.0 + self.between) * if is_shared { 1.7 } else { 1.0 };
                let samples_ms = (0..30).map(|_| own * rng.random_range(1.0..1.0 + self.jitter)).collect();
                let gauge_us = vec![if is_shared { 65.0 } else { 41.0 }; 30];
                Timing { gauge_us, ..Timing::of(Timer::OpenclEvents, 1, samples_ms, Vec::new()) }
            };
            let pooled = (0..rounds).map(round).reduce(|mut all, next| {
                all.add_round(&next);
                all
            });
            Estimate::of(&pooled.unwrap(), &DeviceInfo { kind: self.kind, ..Default::default() }, Some(40.0))
        }

        /// How many of 400 comparisons with a kernel `factor` times as slow get this verdict.
        fn count(&self, verdict: Verdict, factor: f64, rounds: usize) -> usize {
            let mut rng = rand_pcg::Pcg64Mcg::seed_from_u64(rounds as u64);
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
        assert!(CPU.count(Verdict::Undecided, 1.5, 1) > 100 && CPU.count(Verdict::Same, 1.5, 1) == 0);
    }

    #[test]
    fn twice_as_slow_never_passes_and_with_rounds_a_repeat_is_decided() {
        assert_eq!(CPU.count(Verdict::Slower, 2.0, 1) + CPU.count(Verdict::Undecided, 2.0, 1), 400);
        assert!(CPU.count(Verdict::Undecided, 1.0, 10) <= 4);
    }

    /// Rounds that each have their samples and their share of other work.
    fn pooled(kind: DeviceKind, rounds: impl IntoIterator<Item = (Vec<f64>, f32)>) -> Estimate {
        let mut rounds = rounds.into_iter().map(|(samples, share)| Timing {
            other_work: vec![share],
            ..Timing::of(Timer::OpenclEvents, 1, samples, Vec::new())
        });
        let mut all = rounds.next().unwrap();
        rounds.for_each(|round| all.add_round(&round));
        Estimate::of(&all, &DeviceInfo { kind, ..Default::default() }, None)
    }

    /// Rounds that each repeat these samples, with that share of other work.
    fn estimate(kind: DeviceKind, samples: &[f64], rounds: usize, other_work: f32) -> Estimate {
        pooled(kind, vec![(samples.repeat(5), other_work); rounds])
    }

    /// Ten on a CPU, by their numbers.
    fn ten_rounds(round: impl Fn(usize) -> (Vec<f64>, f32)) -> Estimate {
        pooled(DeviceKind::Cpu, (0..10).map(round))
    }

    #[test]
    fn a_kernel_that_is_often_slow_is_not_saved_by_its_best_sample_or_its_median() {
        for kind in [DeviceKind::Cpu, DeviceKind::Gpu] {
            for samples in [[1.0, 5.0, 5.0, 5.0], [1.0, 1.0, 1.0, 9.0]] {
                let verdict = |rounds| {
                    judge(&estimate(kind, &[1.0], rounds, 0.0), &estimate(kind, &samples, rounds, 0.0), 0.05).verdict
                };
                assert!(matches!(verdict(1), Verdict::Slower | Verdict::Undecided), "{kind:?} {samples:?}");
                assert_eq!(verdict(10), Verdict::Slower, "{kind:?} {samples:?}");
            }
        }
    }

    #[test]
    fn other_processes_can_neither_hide_a_slowdown_nor_fake_one() {
        let [calm, crowded] = [0.0, 0.4].map(|share| move |ms| estimate(DeviceKind::Cpu, &[ms], 1, share));
        for (before, after) in [(crowded(2.0), calm(2.0)), (calm(1.0), crowded(2.0))] {
            assert_eq!(judge(&before, &after, 0.05).verdict, Verdict::Undecided);
        }
        assert_eq!(judge(&calm(1.0), &calm(2.0), 0.05).verdict, Verdict::Slower);
    }

    #[test]
    fn a_little_lasting_work_in_the_later_run_fakes_no_slowdown() {
        let before = ten_rounds(|_| (vec![1.0; 3], 0.0));
        let verdict =
            |samples: [f64; 3], share| judge(&before, &ten_rounds(|_| (samples.to_vec(), share)), 0.05).verdict;
        assert_eq!([verdict([1.3, 1.7, 1.9], 0.12), verdict([1.0, 2.0, 2.0], 0.08)], [Verdict::Undecided; 2]);
        assert_eq!([verdict([1.5, 1.7, 1.9], 0.12), verdict([1.3, 1.7, 1.9], 0.03)], [Verdict::Slower; 2]);
    }

    #[test]
    fn beside_other_work_host_code_must_be_twice_as_slow() {
        let of = |ms, share| {
            let timing = Timing { other_work: vec![share], ..Timing::of(Timer::HostClock, 1, vec![ms; 9], Vec::new()) };
            Estimate::of(&timing, &DeviceInfo::default(), None)
        };
        let verdict = |(ms, share)| judge(&of(1.0, 0.0), &of(ms, share), 0.05).verdict;
        let verdicts = [(1.8, 0.1), (2.1, 0.1), (1.8, 0.0)].map(verdict);
        assert_eq!(verdicts, [Verdict::Undecided, Verdict::Slower, Verdict::Slower]);
    }

    #[test]
    fn calm_rounds_speak_for_a_best_one_that_was_disturbed() {
        let timing =
            |rounds: &[(f64, f32)]| pooled(DeviceKind::Cpu, rounds.iter().map(|&(ms, share)| (vec![ms; 5], share)));
        let verdict = |share| {
            judge(&timing(&[(1.0, 0.4), (1.02, share), (1.03, share)]), &timing(&[(1.0, 0.0); 3]), 0.05).verdict
        };
        assert_eq!([verdict(0.0), verdict(0.4)], [Verdict::TooNoisy, Verdict::Undecided]);
    }

    #[test]
    fn two_lucky_rounds_among_stalls_raise_no_alarm() {
        let estimate = |lucky| ten_rounds(|at| (vec![1.0, if at < lucky { 1.0 } else { 1.6 }], 0.0));
        assert_eq!(judge(&estimate(2), &estimate(0), 0.05).verdict, Verdict::TooNoisy);
    }

    #[test]
    fn an_earlier_run_that_was_disturbed_throughout_hides_no_slowdown() {
        let verdict = |before, ms| judge(before, &ten_rounds(|_| (vec![ms; 3], 0.0)), 0.05).verdict;
        // The kernel takes 1 ms. Most samples were stalled, with no sign of why.
        let stalled = ten_rounds(|_| (vec![1.0, 1.45, 1.45], 0.0));
        // All were slow, beside other processes.
        let crowded = ten_rounds(|at| (vec![if at == 0 { 1.15 } else { 1.4 }; 3], 0.18));
        for (before, ms) in [(&stalled, 1.4), (&crowded, 1.46)] {
            assert_eq!(
                [verdict(before, ms), verdict(before, 1.08)].map(|verdict| verdict == Verdict::Undecided),
                [true, false]
            );
        }
    }

    #[test]
    fn a_small_slowdown_that_the_fastest_samples_do_not_share_is_undecided() {
        let before = ten_rounds(|_| (vec![1.0; 3], 0.0));
        let verdict = |samples: [f64; 3]| judge(&before, &ten_rounds(|_| (samples.to_vec(), 0.0)), 0.05).verdict;
        assert_eq!([verdict([1.08, 1.26, 1.26]), verdict([1.0, 1.3, 1.3])], [Verdict::Undecided; 2]);
        assert_eq!([verdict([1.2; 3]), verdict([1.0, 1.8, 1.8])], [Verdict::Slower; 2]);
    }

    #[test]
    fn scattered_samples_are_too_noisy_to_tell() {
        let wild = FakeClock { jitter: 9.0, ..GPU };
        assert!(wild.count(Verdict::TooNoisy, 1.0, 1) + wild.count(Verdict::Undecided, 1.0, 1) >= 380);
    }
}
