//! The one record type that feeds the table, CSV, JSON and plots. [`Run`] is the format of `results.json`.

use crate::check::Accuracy;
use crate::measure::{Settings, Timing};
use crate::params::Values;
use crate::{DeviceInfo, Error, Result, Work};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// The version of the stored format.
pub const FORMAT: u32 = 1;

/// Everything about one run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Run {
    /// The version of this format.
    pub format: u32,
    /// The version of kernelmark.
    pub version: String,
    /// When it began, in RFC 3339.
    pub started: String,
    /// The command line.
    pub command: Vec<String>,
    /// The host's operating system and architecture.
    pub system: String,
    /// What applied to every case.
    pub settings: Settings,
    /// The devices that were used.
    pub devices: Vec<DeviceInfo>,
    /// One for each device, case and variant.
    pub records: Vec<Record>,
}

impl Run {
    /// Reads a `results.json`.
    pub fn read(path: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Version {
            format: u32,
        }
        let bytes = std::fs::read(path).map_err(Error::at(path))?;
        let damaged = |error| Error::Input(format!("{} is not a whole results file: {error}", path.display()));
        match serde_json::from_slice::<Version>(&bytes).map_err(damaged)?.format {
            FORMAT => serde_json::from_slice(&bytes).map_err(damaged),
            other => Err(Error::Input(format!("{} has format {other}; this version reads {FORMAT}", path.display()))),
        }
    }
}

/// What a variant is written in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    /// Portable OpenCL C.
    #[default]
    Opencl,
    /// OpenCL C with NVIDIA's assembly language.
    OpenclPtx,
    /// Someone else's library.
    Peer,
}

/// How a variant fared.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    /// It passed every check.
    Ok,
    /// It gave a wrong answer or wrote out of bounds.
    Wrong,
    /// It does not apply here, or is too slow.
    Skipped,
    /// It did not build, crashed, or had no input.
    #[default]
    Error,
    /// It never ended.
    Timeout,
}

impl Status {
    /// Whether this makes the run fail.
    pub fn is_failure(self) -> bool {
        !matches!(self, Self::Ok | Self::Skipped)
    }
}

/// A unit variant of an enum as it is spelled in results.
pub(crate) fn spelling(value: impl Serialize) -> String {
    serde_json::to_value(value).ok().and_then(|value| value.as_str().map(str::to_owned)).unwrap_or_default()
}

/// The result of one variant on one case and device.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Record {
    /// The benchmark's name.
    pub benchmark: String,
    /// The device's name.
    pub device: String,
    /// The device's index, which tells two of the same name apart.
    pub device_index: usize,
    /// The case's name, unique within a benchmark and run.
    pub case: String,
    /// The benchmark's arguments that name this case.
    pub arguments: Vec<String>,
    /// The larger job that the case belongs to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub part: Option<Part>,
    /// The variant's name.
    pub variant: String,
    /// The variant that `auto` chose.
    pub chosen: Option<String>,
    /// What it is written in.
    pub kind: Kind,
    /// How it fared.
    pub status: Status,
    /// Why it is not `ok`.
    pub reason: String,
    /// What the variant says about itself, such as a peer's version.
    pub detail: String,
    /// Every parameter that it read.
    pub params: Values,
    /// Whether parameters came from the tuner.
    pub tuned: bool,
    /// The fingerprint of each kernel source that it built.
    pub sources: BTreeMap<String, String>,
    /// Whether any of those differs from the embedded one.
    pub modified: bool,
    /// The work of one launch.
    pub work: Work,
    /// The frames that a launch works through, for an application.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub frames: Option<usize>,
    /// The error of the last checked launch. Only an `ok` record has one.
    pub accuracy: Option<Accuracy>,
    /// Whether it was checked by the looser bound for Winograd's and Fourier transforms.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub transform_bound: bool,
    /// The time of one launch. Only an `ok` record has one.
    pub timing: Option<Timing>,
    /// What that time leaves out.
    pub costs: Costs,
    /// What the benchmark made of its output, as paths within the run's folder.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<PathBuf>,
    /// Reasons to doubt the time.
    pub warnings: Vec<String>,
    /// A picture of the case's input. One record of a case has it for all.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sketch: Option<Sketch>,
}

/// A picture of an input: a map and a histogram.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sketch {
    /// The input in a line.
    pub caption: String,
    /// Rows of cells from the top, each cell a digit from 0 (empty) to 9 (the fullest).
    pub map: Vec<String>,
    /// What the histogram counts.
    pub histogram_title: String,
    /// The label and the count of each bar.
    pub histogram: Vec<(String, u64)>,
}

impl Sketch {
    /// A map of these counts, on a logarithmic scale.
    pub fn shades(counts: &[Vec<u64>]) -> Vec<String> {
        let fullest = counts.iter().flatten().max().map_or(0.0, |count| *count as f64);
        let shade = |&count: &u64| match count {
            0 => '0',
            _ => char::from(b'9' - ((fullest / count as f64).log2() as u8).min(8)),
        };
        counts.iter().map(|row| row.iter().map(shade).collect()).collect()
    }
}

/// A case's place in a larger job, such as a layer's in a network.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Part {
    /// The job's name.
    pub of: String,
    /// How often the case occurs in it.
    pub count: u32,
    /// The counts of all the job's cases together, which tells a finished run from an interrupted one.
    pub total: u64,
}

/// The costs of a variant other than its launch.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Costs {
    /// Building its programs, by the host clock.
    pub build_ms: f64,
    /// Rearranging weights or sparse matrices beforehand, by the host clock.
    pub prepare_ms: f64,
    /// Copying inputs to the device.
    pub upload_ms: f64,
    /// Copying outputs back.
    pub download_ms: f64,
    /// Device memory beyond inputs and outputs.
    pub workspace_bytes: u64,
}

impl Record {
    /// This record ended without a result.
    pub(crate) fn ended(self, status: Status, reason: impl ToString) -> Self {
        Self { status, reason: reason.to_string(), accuracy: None, timing: None, ..self }
    }

    /// The median time of one launch.
    pub fn median_ms(&self) -> Option<f64> {
        self.timing.as_ref().map(|timing| timing.median_ms)
    }

    /// GFLOP/s at the median time.
    pub fn gflops(&self) -> Option<f64> {
        self.median_ms().map(|ms| self.work.flops / ms / 1e6)
    }

    /// GB/s at the median time.
    pub fn gbps(&self) -> Option<f64> {
        self.median_ms().map(|ms| self.work.bytes / ms / 1e6)
    }

    /// Frames a second at the median time.
    pub fn frame_rate(&self) -> Option<f64> {
        Some(self.frames? as f64 * 1e3 / self.median_ms()?)
    }

    /// The variant that really ran: for `auto`, its choice.
    pub fn concrete_variant(&self) -> &str {
        self.chosen.as_deref().unwrap_or(&self.variant)
    }
}
