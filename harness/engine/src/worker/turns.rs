//! Sampling the variants of a case in turns.

use super::audit::check_inputs;
use super::doubts::{doubts, throttling};
use super::gauge::Ticks;
use super::sampler::{Pace, Sampler};
use super::{Contender, Execution};
use crate::job::Purpose;
use kernelmark_model::{Cache, Error, Result};
use std::collections::VecDeque;
use std::ops::ControlFlow;

/// In a search, a candidate is out once its best time is this many times the best of all: by single launches, and by
/// samples on a GPU and on a CPU.
const FAR_BEHIND: f64 = 2.0;
const BEHIND: [f64; 2] = [1.12, 1.4];
/// What a single launch may lose to a GPU's events, and to waking a CPU's threads.
const START_MS: [f64; 2] = [0.01, 3.0];
/// No pause of the host makes a launch take this long.
const SURELY_SLOW_MS: f64 = 100.0;
/// One pass leaves some of the other variant's lines, since the cache does not always drop the oldest.
const WARMING_PASSES: usize = 3;

/// Variants that have passed their audit, and wait for their next turn.
pub(super) type Queue = VecDeque<(Contender, Sampler)>;

impl Execution<'_> {
    /// None if nothing is timed.
    pub(super) fn pace(&self) -> Option<Pace> {
        let (budget_ms, on_cpu) = (self.job.settings.budget_ms?, self.device.info.is_cpu());
        Some(match self.job.purpose {
            Purpose::Search { .. } => Pace::of_search(budget_ms, on_cpu),
            Purpose::Turn => Pace::OF_A_TURN,
            Purpose::Results | Purpose::Tuning { .. } => Pace::of_results(budget_ms, on_cpu),
        })
    }

    pub(super) fn enqueue(&self, contender: Contender, pace: Pace, queue: &mut Queue) {
        let sampler = Sampler::new(pace, self.job.settings.cache, &contender.checks.launches);
        queue.push_back((contender, sampler));
    }

    /// Whether a slow candidate can drop out. With iterations it may yet win, by a preparation that is timed last.
    fn drops_the_slow(&self) -> bool {
        self.is_search() && self.job.settings.iterations.is_none()
    }

    pub(super) fn is_far_behind(&self, contender: &Contender) -> bool {
        let (launches, best_ms) =
            (&contender.checks.launches, self.state.best_single_ms.filter(|_| self.drops_the_slow()));
        let own_ms = launches.iter().map(|launched| launched.ms).reduce(f64::min);
        let is_sure = launches.len() >= 3 || own_ms > Some(SURELY_SLOW_MS);
        let start_ms = START_MS[usize::from(self.device.info.is_cpu())];
        is_sure && best_ms.is_some_and(|ms| own_ms > Some(FAR_BEHIND * ms + start_ms))
    }

    /// Gives turns until each has a result. Sustained loads come last, since they heat the device.
    pub(super) fn take_turns(&mut self, queue: &mut Queue) -> ControlFlow<()> {
        self.builders.rest();
        let mut timed = Vec::new();
        while let Some((mut contender, mut sampler)) = queue.pop_front() {
            match self.turn(&mut contender, &mut sampler, queue.is_empty()) {
                Ok(false) => queue.push_back((contender, sampler)),
                outcome => {
                    let outcome = outcome.and_then(|_| self.finish(&mut contender, &sampler));
                    let sustained_ms = self.sustained_ms(contender.record.median_ms());
                    match contender.record.timing.clone().zip(sustained_ms) {
                        Some((burst, ms)) => timed.push((contender, burst, ms)),
                        None => self.conclude(contender, outcome)?,
                    }
                }
            }
        }
        for (mut contender, burst, ms) in timed {
            self.settle();
            let outcome = self.sustain(&mut contender, &burst, ms);
            self.conclude(contender, outcome)?;
        }
        ControlFlow::Continue(())
    }

    /// Reads a variant's inputs on a GPU with ordinary loads, by checking them. Some kernels of cuBLAS and cuSPARSE stay slow
    /// after another variant's turn, however often they are launched, as if their loads displaced nothing from the cache.
    fn warm_cache(&self, contender: &mut Contender) -> Result<()> {
        let is_due = self.job.settings.cache == Cache::Warm && !self.device.info.is_cpu() && !contender.is_on_host();
        (0..WARMING_PASSES).filter(|_| is_due).try_for_each(|_| check_inputs(contender))
    }

    fn is_clock_down(&self) -> bool {
        self.card.as_ref().is_some_and(|card| card.wants_wait())
    }

    /// Takes some samples, and returns whether they were the last.
    fn turn(&mut self, contender: &mut Contender, sampler: &mut Sampler, is_alone: bool) -> Result<bool> {
        if self.is_far_behind(contender) {
            sampler.make_do_with(&contender.checks.launches);
            return Ok(true);
        } else if sampler.has_enough() {
            return Ok(true);
        }
        self.settle();
        if sampler.wants_warm_up(0) {
            self.warm_cache(contender)?;
        }
        let (turn, mut warm_ups) = (sampler.turn(), 0);
        while sampler.wants_warm_up(warm_ups) {
            sampler.warmed_up(self.launch(contender, sampler.batch())?.ms);
            warm_ups += 1;
        }
        while !sampler.has_enough() && sampler.turn() == turn {
            let mut sample = self.sample(contender, sampler.batch())?;
            if self.is_clock_down() {
                // The card may be answering an earlier variant's load. If the next is slowed too, that is its own doing.
                self.settle();
                sample = self.sample(contender, sampler.batch())?;
            }
            sampler.add(sample);
            self.state.best_sample_ms = Some(self.state.best_sample_ms.map_or(sample.ms, |ms| ms.min(sample.ms)));
            if matches!(self.job.purpose, Purpose::Tuning { give_up_ms: Some(limit) } if contender.record.amortised(sample.ms) > limit)
            {
                return Ok(true);
            } else if self.is_clock_down() {
                break;
            }
        }
        let margin = BEHIND[usize::from(self.device.info.is_cpu())];
        let is_behind = self.state.best_sample_ms.is_some_and(|ms| sampler.best_ms() > margin * ms);
        Ok(sampler.has_enough() || self.drops_the_slow() && (is_behind || is_alone))
    }

    fn finish(&mut self, contender: &mut Contender, sampler: &Sampler) -> Result<()> {
        let wants_stages = self.job.purpose == Purpose::Results;
        let stages = self
            .watched(contender, |contender, _| if wants_stages { contender.runner.stages() } else { Ok(Vec::new()) })?;
        let (mut timing, wall_ms) = sampler.finish(contender.runner.timer(), contender.runner.clock_fault(), stages);
        if timing.median_ms <= 0.0 {
            return Err(Error::Driver("the device's timer gave a time of zero".into()));
        }
        let ticks = Ticks::now().zip(contender.since).filter(|_| !timing.gauge_us.is_empty());
        timing.other_work.extend(ticks.map(|(now, then)| now.share_since(then)));
        contender.record.clock = sampler.clock();
        contender.record.warnings = doubts(&timing, wall_ms);
        contender.record.warnings.extend(contender.record.clock.as_ref().and_then(throttling));
        contender.record.timing = Some(timing);
        Ok(())
    }
}
