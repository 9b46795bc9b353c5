//! One launch or batch, under the parent's watch.

use super::gauge::{gauge_us, handoff_ns};
use super::sampler::Launched;
use super::{Contender, Execution};
use crate::job::Progress;
use kernelmark_device::{Pulse, Runner};
use kernelmark_model::{Cache, Result, Timer};
use std::time::{Duration, Instant};

/// A threaded host library spins for about this long after its last call.
const SETTLE: Duration = Duration::from_millis(120);

/// A way to run a batch.
type Run = fn(&mut (dyn Runner + 'static), usize, &mut dyn FnMut(Pulse)) -> Result<f64>;

/// A launch is killed once it has passed the launch limit, and this many times what was expected of it.
const OVERRUN: f64 = 4.0;
/// A launch in which the driver compiles gets this many times the launch limit. Compiling takes seconds, and on a busy
/// machine tens of them.
const COMPILING: f64 = 6.0;

fn since(start: Instant) -> f64 {
    start.elapsed().as_secs_f64() * 1e3
}

impl Execution<'_> {
    /// Restores what a launch overwrites, and launches a batch.
    pub(super) fn launch(&mut self, contender: &mut Contender, batch: usize) -> Result<Launched> {
        let launched = self.launch_by(<dyn Runner>::run_watched, contender, batch)?;
        let (busy, may_lower_clock) =
            (Duration::from_secs_f64(launched.spent_ms / 1e3), self.may_lower_clock(contender));
        match self.card.as_mut().filter(|_| may_lower_clock) {
            Some(card) => Ok(Launched { state: card.probe(&self.device, busy, launched.state)?, ..launched }),
            None => Ok(launched),
        }
    }

    /// The same as a part of a sustained load.
    pub(super) fn launch_steadily(&mut self, contender: &mut Contender, batch: usize) -> Result<Launched> {
        self.launch_by(<dyn Runner>::run_steadily, contender, batch)
    }

    /// The turns of a search are too short for that.
    fn may_lower_clock(&self, contender: &Contender) -> bool {
        self.job.settings.budget_ms.is_some() && !self.is_search() && !contender.is_on_host()
    }

    fn launch_by(&mut self, run: Run, contender: &mut Contender, batch: usize) -> Result<Launched> {
        let (begun, is_timed) = (Instant::now(), self.job.settings.budget_ms.is_some());
        contender.runner.restore()?;
        match self.job.settings.cache {
            Cache::Cold if is_timed => self.device.evict_cache()?,
            _ => self.device.finish()?,
        }
        let may_lower_clock = self.may_lower_clock(contender);
        let clock = self.card.as_mut().filter(|_| may_lower_clock).and_then(|card| card.watch());
        let mut longest_ms = None::<f64>;
        let (ms, wall_ms) = self.watched(contender, |contender, watch| {
            let launched = Instant::now();
            let mut piece = launched;
            let ms = run(&mut *contender.runner, batch, &mut |pulse| {
                if pulse == Pulse::Beat {
                    longest_ms = Some(longest_ms.unwrap_or(0.0).max(since(piece)));
                }
                watch(pulse);
                piece = Instant::now();
            })?;
            // Events that make it longer than the whole wait are false.
            let (wall_ms, held_ms) = (since(launched), contender.runner.held_ms());
            Ok((ms, if held_ms < wall_ms { wall_ms - held_ms } else { wall_ms }))
        })?;
        let longest_ms = longest_ms.unwrap_or(ms);
        contender.expected_ms = Some(longest_ms);
        let state = self.card.as_mut().zip(clock).and_then(|(card, clock)| card.lowest(clock));
        if self.device.info.is_cpu() && contender.is_on_host() && !contender.is_serial {
            self.state.settled_at = Some(Instant::now() + SETTLE);
        }
        let on_cpu = self.device.info.is_cpu() || contender.runner.timer() == Timer::HostClock;
        let gauges = (is_timed && on_cpu).then(|| [gauge_us(), handoff_ns()]);
        Ok(Launched { ms, longest_ms, wall_ms, spent_ms: since(begun), checking_ms: 0.0, gauges, state })
    }

    /// Waits until earlier variants can no longer slow the next.
    pub(super) fn settle(&mut self) {
        let settled_at = self.state.settled_at.take();
        std::thread::sleep(settled_at.map_or(Duration::ZERO, |at| at.saturating_duration_since(Instant::now())));
        // If the device has failed, the next launch tells.
        let _ = self.card.as_mut().map(|card| card.recover(&self.device));
    }

    /// Tells the parent how long `commands` may take. They are given a function that stops or restarts that count.
    pub(super) fn watched<T>(
        &mut self,
        contender: &mut Contender,
        commands: impl FnOnce(&mut Contender, &mut dyn FnMut(Pulse)) -> Result<T>,
    ) -> Result<T> {
        let may_compile =
            !std::mem::replace(&mut contender.has_launched, true) && self.device.info.compiles_at_launch();
        let limit_ms = self.job.settings.launch_limit_ms * if may_compile { COMPILING } else { 1.0 };
        let limit_ms = limit_ms.max(OVERRUN * contender.expected_ms.unwrap_or(0.0));
        let (record, mut announced) = (contender.record.clone(), None);
        let mut watch = |pulse| match pulse {
            Pulse::Beat if announced.is_some_and(|at| since(at) < limit_ms / 20.0) => {}
            Pulse::Beat | Pulse::Resume => {
                (self.report)(Progress::Launching(Box::new(record.clone()), limit_ms));
                announced = Some(Instant::now());
            }
            Pulse::Pause => (self.report)(Progress::Working(record.variant.clone())),
        };
        watch(Pulse::Resume);
        let outcome = commands(contender, &mut watch);
        watch(Pulse::Pause);
        outcome
    }
}
