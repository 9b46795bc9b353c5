//! The samples of a launch, and their statistics.

use crate::stats::quantile;
use serde::{Deserialize, Serialize};

/// The clock that a time was read from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Timer {
    /// OpenCL profiling events.
    OpenclEvents,
    /// CUDA events.
    CudaEvents,
    /// The host's monotonic clock.
    HostClock,
}

/// The time of the commands of one name within a launch.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Stage {
    /// The kernel's name.
    pub name: String,
    /// Its time.
    pub ms: f64,
}

impl Stage {
    /// Adds to the stage of that name, which may be new.
    pub fn add(stages: &mut Vec<Self>, name: &str, ms: f64) {
        match stages.iter_mut().find(|stage| stage.name == name) {
            Some(stage) => stage.ms += ms,
            None => stages.push(Self { name: name.to_owned(), ms }),
        }
    }
}

/// The time of one launch.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Timing {
    /// The clock.
    pub timer: Timer,
    /// Why work on a device was timed by the host's clock.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub clock_fault: Option<String>,
    /// The median of the samples.
    pub median_ms: f64,
    /// The smallest sample.
    pub min_ms: f64,
    /// The interquartile range over the median; none for one sample.
    pub spread: Option<f64>,
    /// The launches in each sample.
    pub batch: usize,
    /// The mean time of a launch in each sample, in the order taken.
    pub samples_ms: Vec<f64>,
    /// For work on a CPU, the time of a fixed loop on the host after each sample, which rises when the cores are shared.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub gauge_us: Vec<f32>,
    /// Likewise, the time of a word's way to another core and back, which rises when the cores are far apart. 0 is unknown.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub handoff_ns: Vec<f32>,
    /// For work on a CPU, the share of the cores that other processes had in each round, where the system tells.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub other_work: Vec<f32>,
    /// How many of the samples each round took; empty for one round.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rounds: Vec<usize>,
    /// The parts of one further launch.
    pub stages: Vec<Stage>,
}

impl Timing {
    /// The timing of these samples, of which there must be one.
    pub fn of(timer: Timer, batch: usize, samples_ms: Vec<f64>, stages: Vec<Stage>) -> Self {
        let [min_ms, low, median_ms, high] = [0.0, 0.25, 0.5, 0.75].map(|share| quantile(&samples_ms, share));
        let spread = (samples_ms.len() > 1).then(|| (high - low) / median_ms);
        let (clock_fault, gauge_us, handoff_ns, other_work, rounds) = Default::default();
        Self {
            timer,
            clock_fault,
            median_ms,
            min_ms,
            spread,
            batch,
            samples_ms,
            gauge_us,
            handoff_ns,
            other_work,
            rounds,
            stages,
        }
    }

    /// Whether the work is the host's, wholly or in part.
    pub fn is_of_host(&self) -> bool {
        self.timer == Timer::HostClock && self.clock_fault.is_none()
    }

    /// Pools the samples of a further round.
    pub fn add_round(&mut self, more: &Self) {
        let rounds = self.by_round().map(<[f64]>::len).chain([more.samples_ms.len()]).collect();
        let samples_ms = [&self.samples_ms[..], &more.samples_ms].concat();
        let gauge_us = [&self.gauge_us[..], &more.gauge_us].concat();
        let handoff_ns = [&self.handoff_ns[..], &more.handoff_ns].concat();
        let other_work = [&self.other_work[..], &more.other_work].concat();
        let clock_fault = self.clock_fault.take().or_else(|| more.clock_fault.clone());
        let timer = if clock_fault.is_some() { Timer::HostClock } else { self.timer };
        let pooled = Self::of(timer, self.batch, samples_ms, std::mem::take(&mut self.stages));
        *self = Self { clock_fault, rounds, gauge_us, handoff_ns, other_work, ..pooled };
    }

    /// The samples of each round.
    pub fn by_round(&self) -> impl Iterator<Item = &[f64]> {
        let counts = if self.rounds.is_empty() { vec![self.samples_ms.len()] } else { self.rounds.clone() };
        counts.into_iter().scan(&self.samples_ms[..], |rest, count| rest.split_off(..count))
    }
}
