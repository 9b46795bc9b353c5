//! Keeping a device busy with one variant for seconds, for its steady time and its energy.

use super::sampler::Launched;
use super::sensors::{Monitor, State};
use super::{Contender, Execution};
use crate::job::Purpose;
use kernelmark_model::{Clock, Result, Sustained, Timing};
use std::time::{Duration, Instant};

/// The share of the time in which the clock and the temperature settle, and nothing counts.
const WARM_UP: f64 = 1.0 / 3.0;
/// Batches are long, so that the device seldom waits for the host.
const BATCH_MS: f64 = 50.0;
const MAX_BATCH: usize = 4096;
/// A sample has batches for this many times what the check before it took.
const PER_CHECK: u32 = 50;

/// The batches after the warm-up.
struct Span {
    batches: Vec<Launched>,
    began: Instant,
    ended: Instant,
}

/// The launches of a batch. Each may need a copy of the outputs, of which there is `room` for that many.
fn batch(burst: &Timing, room: usize) -> usize {
    ((BATCH_MS / burst.median_ms) as usize).min(MAX_BATCH).min(room).max(burst.batch)
}

impl Execution<'_> {
    /// How long a variant that has been timed is then kept running.
    pub(super) fn sustained_ms(&self, burst_ms: Option<f64>) -> Option<f64> {
        let is_wanted = match self.job.purpose {
            Purpose::Results => true,
            Purpose::Tuning { give_up_ms } => give_up_ms.is_none() || burst_ms <= give_up_ms,
            Purpose::Search { .. } | Purpose::Turn => false,
        };
        self.job.settings.sustained_ms.filter(|_| is_wanted)
    }

    pub(super) fn sustain(&mut self, contender: &mut Contender, burst: &Timing, ms: f64) -> Result<()> {
        let batch = batch(burst, (self.device.usable_memory() / 16) as usize / contender.output_bytes.max(1));
        let (mut system, device) = (None, self.device.clone());
        let monitor = match self.card.as_mut().map(|card| (card.monitor.counter(), &mut card.monitor)) {
            _ if contender.is_on_host() => system.insert(Monitor::of_system(None)),
            Some((counter, nvml)) if counter.is_ok() || device.info.nvidia_capability.is_some() => nvml,
            _ => system.insert(Monitor::of_system(Some(&device.info))),
        };
        let meter = monitor.meter();
        let span = self.load(contender, batch, ms)?;
        let power = meter(span.began..span.ended);

        let each_ms = |launched: &Launched| match burst.clock_fault {
            Some(_) => launched.wall_ms / batch as f64,
            None => launched.ms,
        };
        contender.record.sustained = Some(Sustained {
            ms: span.batches.iter().map(each_ms).sum::<f64>() / span.batches.len() as f64,
            launches: (batch * span.batches.len()) as u64,
            seconds: (span.ended - span.began).as_secs_f64(),
            clock: Clock::pooled(span.batches.iter().filter_map(|launched| launched.state).map(State::clock)),
            power: power.as_ref().ok().copied(),
            unmetered: power.err().unwrap_or_default(),
        });
        Ok(())
    }

    /// Takes checked samples for that long. An output that differs in its last bits each time must be read back, and the
    /// device would cool meanwhile if that were done after every batch.
    fn load(&mut self, contender: &mut Contender, batch: usize, ms: f64) -> Result<Span> {
        let start = Instant::now();
        let [warm, end] = [WARM_UP * ms, ms].map(|ms| start + Duration::from_secs_f64(ms / 1e3));
        let (mut span, mut check_at) = (Span { batches: Vec::new(), began: start, ended: start }, start);
        loop {
            let launched = self.launch_steadily(contender, batch)?;
            span.ended = Instant::now();
            match span.began >= warm {
                true => span.batches.push(launched),
                false => span.began = span.ended,
            }
            let is_last = span.ended >= end && !span.batches.is_empty();
            if is_last || span.ended >= check_at {
                self.check_sustained(contender)?;
                check_at = Instant::now() + PER_CHECK * span.ended.elapsed();
            }
            if is_last {
                return Ok(span);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use kernelmark_model::Timer;

    #[test]
    fn batches_are_long_as_far_as_the_memory_allows() {
        let of = |ms, burst, room| batch(&Timing::of(Timer::OpenclEvents, burst, vec![ms], Vec::new()), room);
        assert_eq!(
            [of(0.5, 6, 999), of(0.5, 6, 20), of(0.5, 6, 0), of(0.001, 64, 9999), of(80.0, 1, 9)],
            [100, 20, 6, 4096, 1]
        );
    }
}
