//! Sampling the variants of a case in turns.

use super::{Contender, Execution};
use crate::measure::{Sampler, Ticks, Timer, doubts};
use crate::record::Kind;
use crate::{Error, Result};
use std::collections::VecDeque;
use std::time::Duration;

/// The pause after a turn that would slow the next variant. A threaded host library spins for a while after its last
/// call, and tensor cores draw so much power that the card lowers its clock.
const SETTLE: Duration = Duration::from_millis(120);

/// Variants that have passed their audit, and wait for their next turn.
pub(super) type Queue = VecDeque<(Contender, Sampler)>;

fn slows_the_next(contender: &Contender) -> bool {
    contender.runner.timer() == Timer::HostClock || contender.record.kind == Kind::OpenclPtx
}

impl Execution<'_> {
    /// Gives turns until each has a result, and returns whether the job can go on.
    pub(super) fn take_turns(&mut self, queue: &mut Queue) -> bool {
        let mut must_settle = queue.iter().any(|(contender, _)| slows_the_next(contender));
        while let Some((mut contender, mut sampler)) = queue.pop_front() {
            if must_settle {
                std::thread::sleep(SETTLE);
            }
            must_settle = slows_the_next(&contender);
            match self.turn(&mut contender, &mut sampler) {
                Ok(false) => queue.push_back((contender, sampler)),
                outcome => {
                    if !self.conclude(contender, outcome.map(drop)) {
                        return false;
                    }
                }
            }
        }
        true
    }

    /// Takes some samples, and returns whether they were the last.
    fn turn(&mut self, contender: &mut Contender, sampler: &mut Sampler) -> Result<bool> {
        let is_hopeless = |ms| self.job.give_up_ms.is_some_and(|limit| ms > limit);
        for done in 0.. {
            if sampler.has_enough() || !sampler.wants_warm_up(done) {
                break;
            }
            sampler.warmed_up(self.launch(contender, sampler.batch())?.ms);
        }
        let turn = sampler.turn();
        while !sampler.has_enough() {
            if sampler.turn() != turn {
                return Ok(false);
            }
            let sample = self.sample(contender, sampler.batch())?;
            sampler.add(sample);
            if is_hopeless(sample.ms) {
                break;
            }
        }
        let stages = self.watched(contender, |contender, _| contender.runner.stages())?;
        let (mut timing, wall_ms) = sampler.finish(contender.runner.timer(), contender.runner.clock_fault(), stages);
        if timing.median_ms <= 0.0 {
            return Err(Error::Driver("the device's timer gave a time of zero".into()));
        }
        let ticks = Ticks::now().zip(contender.since).filter(|_| !timing.gauge_us.is_empty());
        timing.other_work.extend(ticks.map(|(now, then)| now.share_since(then)));
        contender.record.warnings = doubts(&timing, wall_ms);
        contender.record.timing = Some(timing);
        Ok(true)
    }
}
