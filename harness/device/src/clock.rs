//! Timing commands: by their profiling events where those have passed a test against the host's clock, and otherwise by
//! the host's clock.

use super::handle::Event;
use super::{Device, Grid};
use crate::Result;
use std::time::Instant;

/// The shares of the host's time that honest events give for a launch that is long enough.
const HONEST: std::ops::RangeInclusive<f64> = 0.9..=1.05;
/// The test's launches grow from the first of these times to the second, since a busy host is slow to see their end.
const TRIAL_MS: [f64; 2] = [2.0, 150.0];
const LONG_TRIALS: usize = 4;
/// Few enough that no driver's limit on loops cuts them short.
const SPINS: u32 = 30_000;
/// These take a GPU about 0.2 ms, so that the jitter of its events is under 1%.
const PROBE_SPINS: u32 = 100_000;

/// The events that a span of commands is timed between.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Ends {
    /// Those of its first and its last command.
    Commands,
    /// Markers before and after it.
    Markers,
}

/// From the start of the first event to the end of the last.
fn span(events: &[Event]) -> Result<f64> {
    events.first().zip(events.last()).map_or(Ok(0.0), |(first, last)| first.ms_until_end_of(last))
}

impl Device {
    /// Why such events cannot be trusted on this device, if they cannot. The first call makes the test.
    pub(super) fn clock_fault(&self, ends: Ends) -> Option<&str> {
        let (known, name) = match ends {
            Ends::Markers if self.clock_fault(Ends::Commands).is_none() => (&self.clock_faults[1], "markers"),
            _ => (&self.clock_faults[0], "events"),
        };
        let test = || match disagreement(|groups| self.trial(ends, groups)) {
            Ok(times) => times.map(|[events, host]| format!("{name} give {events:.3} ms for a test of {host:.0} ms")),
            Err(error) => Some(format!("{name} cannot be tested ({error})")),
        };
        // Oclgrind's events are the host's clock, and it would take minutes over the test.
        known.get_or_init(|| (!self.info.is_simulated()).then(test)?).as_deref()
    }

    /// The time of two kernels by their events, and by the host's clock.
    fn trial(&self, ends: Ends, groups: usize) -> Result<[f64; 2]> {
        let (kernel, markers) =
            (self.helper_kernel("spin", Grid::groups([groups], [1]), &[&SPINS])?, ends == Ends::Markers);
        let (events, host_ms) = self.by_host(|| {
            let marker = || markers.then(|| self.marker()).transpose();
            Ok([marker()?, kernel.enqueue(self, !markers)?, kernel.enqueue(self, !markers)?, marker()?])
        })?;
        Ok([span(&Vec::from_iter(events.into_iter().flatten()))?, host_ms])
    }

    /// The time of a fixed loop, which on a GPU follows the clock of its cores and nothing else.
    pub fn probe_ms(&self) -> Result<f64> {
        self.time(Ends::Commands, 2, || Ok(vec![self.helper("spin", Grid::groups([1], [1]), &[&PROBE_SPINS])?]))
    }

    fn by_host<T>(&self, queue: impl FnOnce() -> Result<T>) -> Result<(T, f64)> {
        self.finish()?;
        let start = Instant::now();
        let queued = queue()?;
        self.finish()?;
        Ok((queued, start.elapsed().as_secs_f64() * 1e3))
    }

    /// The milliseconds of the commands that `queue` queues, and whose first and last events it returns. If there are
    /// any to `hold`, a GPU starts on them only when that many are queued.
    pub(super) fn time(&self, ends: Ends, hold: usize, queue: impl FnOnce() -> Result<Vec<Event>>) -> Result<f64> {
        if self.clock_fault(ends).is_some() {
            return self.by_host(queue).map(|(_, ms)| ms);
        }
        let (holding, events) = (self.hold(hold)?, queue()?);
        self.finish()?;
        self.held_ms.set(span(holding.as_slice())?);
        span(&events)
    }

    /// The same for each of `count` steps, which are given to `queue` by their number.
    pub(super) fn time_each(
        &self,
        ends: Ends,
        [count, hold]: [usize; 2],
        queue: impl Fn(usize) -> Result<Vec<Event>>,
    ) -> Result<Vec<f64>> {
        if self.clock_fault(ends).is_some() {
            return (0..count).map(|index| self.time(ends, 0, || queue(index))).collect();
        }
        self.hold(hold)?;
        let events = (0..count).map(queue).collect::<Result<Vec<_>>>()?;
        self.finish()?;
        events.iter().map(|events| span(events)).collect()
    }
}

/// The two clocks' times for a launch, unless they agree twice. `trial` gives them for a launch of that size.
fn disagreement(mut trial: impl FnMut(usize) -> Result<[f64; 2]>) -> Result<Option<[f64; 2]>> {
    let (mut size, mut agreed, mut long) = (1, 0, 0);
    loop {
        let [events, host] = trial(size)?;
        if host >= TRIAL_MS[0] && events > HONEST.end() * host {
            return Ok(Some([events, host]));
        }
        agreed += usize::from(host >= TRIAL_MS[0] && HONEST.contains(&(events / host)));
        if agreed == 2 {
            return Ok(None);
        } else if host < TRIAL_MS[1] && size < 1 << 24 {
            size *= 2;
        } else if long < LONG_TRIALS {
            long += 1;
        } else {
            return Ok(Some([events, host]));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// On a device that first compiles for a second, behind a host that adds `latency_ms`.
    fn is_trusted(latency_ms: f64, events: impl Fn(f64) -> f64) -> bool {
        let mut compiling = Some(1000.0);
        let trial = |size: usize| {
            let ms = 0.01 * size as f64;
            Ok([events(ms), ms + latency_ms + compiling.take().unwrap_or(0.0)])
        };
        disagreement(trial).unwrap().is_none()
    }

    #[test]
    fn only_an_honest_clock_is_trusted_however_slow_the_host() {
        for latency_ms in [0.01, 1.0, 12.0] {
            assert!(is_trusted(latency_ms, |ms| ms));
            assert!(!is_trusted(latency_ms, |_| 16e-6));
            for factor in [0.0, 1.0 / 41.7, 0.8, 2.0, 1000.0] {
                assert!(!is_trusted(latency_ms, |ms| factor * ms), "{factor} behind {latency_ms} ms");
            }
        }
    }
}
