//! What a time means: how launches are sampled, when sampling stops, and what is kept.

mod doubts;
mod gauge;
mod host;
mod sampler;
mod stats;

pub(crate) use doubts::{above_roof, doubts, impossible_rate, peaks_drifted};
pub(crate) use gauge::{Ticks, gauge_us};
pub(crate) use host::HostRunner;
pub(crate) use sampler::{Launched, Sampler};
pub(crate) use stats::{median_uncertainty, quantile, trimmed_mean};

use crate::check::Mismatch;
use crate::device::Stale;
use crate::kernel_dir::Edits;
use crate::params::Values;
use crate::{Outputs, Result};
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

/// Something that can be launched, timed and read back. The harness has one for OpenCL and one for the host; a peer
/// on another runtime brings its own.
pub trait Runner {
    /// The clock behind [`Runner::run`].
    fn timer(&self) -> Timer;
    /// Why [`Runner::run`] goes by the host's clock in place of that one, if it does.
    fn clock_fault(&self) -> Option<String> {
        None
    }
    /// The memory that it holds.
    fn bytes(&self) -> u64;
    /// Fills outputs and workspaces with [`crate::device::POISON`].
    fn poison(&mut self) -> Result<()>;
    /// Puts stale values there, after a launch that was right.
    fn spoil(&mut self, _stale: &Stale) -> Result<()> {
        self.poison()
    }
    /// Puts back whatever a launch both reads and overwrites.
    fn restore(&mut self) -> Result<()>;
    /// Queues that many launches ahead, each starting from restored state, and returns the mean milliseconds of one.
    fn run(&mut self, launches: usize) -> Result<f64>;
    /// The same for a runner whose launch is long but made of pieces, which it tells `watch` of.
    fn run_watched(&mut self, launches: usize, _watch: &mut dyn FnMut(Pulse)) -> Result<f64> {
        self.run(launches)
    }
    /// Launches once more to time each command; empty, with no launch, if there is only one.
    fn stages(&mut self) -> Result<Vec<Stage>> {
        Ok(Vec::new())
    }
    /// What the last launch left behind.
    fn read_back(&mut self) -> Result<Readback>;
    /// A [`crate::device::digest`] of the outputs. Without one, they are read back and checked after every sample.
    fn digest(&mut self) -> Result<Option<u32>> {
        Ok(None)
    }
    /// The number of a buffer that should only have been read, and has changed.
    fn changed_input(&mut self) -> Result<Option<usize>> {
        Ok(None)
    }
}

/// A sign of life from a long launch. The launch limit applies to each piece.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pulse {
    /// A piece has ended, and the next begins.
    Beat,
    /// Untimed work begins.
    Pause,
    /// It has ended.
    Resume,
}

/// What a launch left behind.
#[derive(Default)]
pub struct Readback {
    /// The outputs.
    pub outputs: Outputs,
    /// A write outside a buffer.
    pub overrun: Option<Mismatch>,
    /// The time that copying the outputs took.
    pub download_ms: f64,
}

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
    pub(crate) fn add(stages: &mut Vec<Self>, name: &str, ms: f64) {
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
    /// There must be a sample.
    pub(crate) fn of(timer: Timer, batch: usize, samples_ms: Vec<f64>, stages: Vec<Stage>) -> Self {
        let [min_ms, low, median_ms, high] = [0.0, 0.25, 0.5, 0.75].map(|share| quantile(&samples_ms, share));
        let spread = (samples_ms.len() > 1).then(|| (high - low) / median_ms);
        let (clock_fault, gauge_us, other_work, rounds) = Default::default();
        Self { timer, clock_fault, median_ms, min_ms, spread, batch, samples_ms, gauge_us, other_work, rounds, stages }
    }

    /// Whether the work is the host's, wholly or in part.
    pub(crate) fn is_of_host(&self) -> bool {
        self.timer == Timer::HostClock && self.clock_fault.is_none()
    }

    pub(crate) fn add_round(&mut self, more: &Self) {
        let rounds = self.by_round().map(<[f64]>::len).chain([more.samples_ms.len()]).collect();
        let samples_ms = [&self.samples_ms[..], &more.samples_ms].concat();
        let gauge_us = [&self.gauge_us[..], &more.gauge_us].concat();
        let other_work = [&self.other_work[..], &more.other_work].concat();
        let clock_fault = self.clock_fault.take().or_else(|| more.clock_fault.clone());
        let timer = if clock_fault.is_some() { Timer::HostClock } else { self.timer };
        let pooled = Self::of(timer, self.batch, samples_ms, std::mem::take(&mut self.stages));
        *self = Self { clock_fault, rounds, gauge_us, other_work, ..pooled };
    }

    /// The samples of each round.
    pub(crate) fn by_round(&self) -> impl Iterator<Item = &[f64]> {
        let counts = if self.rounds.is_empty() { vec![self.samples_ms.len()] } else { self.rounds.clone() };
        counts.into_iter().scan(&self.samples_ms[..], |rest, count| rest.split_off(..count))
    }
}

/// The state of the device's cache at the start of a sample.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Cache {
    /// As the launch before left it.
    #[default]
    Warm,
    /// Evicted.
    Cold,
}

/// What applies to every case of a run.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Settings {
    /// The seed of the inputs.
    pub seed: u64,
    /// The time for sampling one variant on one case; none to check without timing.
    pub budget_ms: Option<f64>,
    /// The longest that one launch may take.
    pub launch_limit_ms: f64,
    /// The longest that one on a GPU may be expected to, if that is less.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gpu_limit_ms: Option<f64>,
    /// The state of the cache.
    pub cache: Cache,
    /// The values of `--param`.
    pub params: Values,
    /// The folder of `--kernel-dir`.
    pub kernel_dir: Option<PathBuf>,
    /// The files in it that are not as shipped.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub edits: Option<Edits>,
    /// What is added to the options of every kernel's build.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub build_options: String,
    /// How often every case is timed, each time in a new process, if more than once.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rounds: Option<usize>,
    /// The folder of `--save-arrays`.
    pub save_arrays: Option<PathBuf>,
    /// Whether `--print-source` was given.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub print_source: bool,
}

impl Settings {
    /// Those of a run with no flags, or with `--quick` alone. A display's watchdog resets the driver after two seconds.
    pub(crate) fn usual(quick: bool) -> Self {
        let budget_ms = Some(if quick { 50.0 } else { 500.0 });
        Self { seed: 1, budget_ms, launch_limit_ms: 10e3, gpu_limit_ms: Some(1e3), ..Self::default() }
    }
}
