//! The one record type that feeds the table, CSV, JSON and plots. [`Run`] is the format of `results.json`.

mod run;
mod study;

pub use run::{FORMAT, Rank, Run};
pub use study::{Agreement, Claim, Study};

use crate::Work;
use crate::check::Accuracy;
use crate::measure::Timing;
use crate::params::Values;
use crate::peaks::{Arithmetic, Roof};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::PathBuf;

/// How the reason begins when a variant is skipped because it would pass the launch limit.
pub(crate) const TOO_SLOW: &str = "too slow";

/// What a variant is written in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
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
    /// A launch was killed.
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
    /// The options of `--build-options`, if it built anything with them.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub build_options: String,
    /// The work of one launch.
    pub work: Work,
    /// The part of it that a kernel need not do, such as products with padding.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub avoidable_work: Option<Work>,
    /// What does that work, if not the ordinary units in f32.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub arithmetic: Option<Arithmetic>,
    /// The size of its inputs and outputs, as it stores them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub held_bytes: Option<u64>,
    /// The least time that the device's peaks allow.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub roof: Option<Roof>,
    /// What the benchmark counted in its output, such as cells.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub tallies: BTreeMap<String, usize>,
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
        Self { status, reason: reason.to_string(), accuracy: None, timing: None, roof: None, ..self }
    }

    /// Adds the result of a further round. A failure in any round stands.
    pub(crate) fn add_round(&mut self, again: Self) {
        match (&mut self.timing, &again.timing) {
            (Some(timing), Some(more)) => {
                timing.add_round(more);
                let advice = |warning: &String| warning.split_once(": ").map(|(_, advice)| advice.to_owned());
                let known: Vec<_> = self.warnings.iter().map(advice).collect();
                self.warnings.extend(again.warnings.into_iter().filter(|warning| !known.contains(&advice(warning))));
            }
            _ if again.status.is_failure() && !self.status.is_failure() => {
                *self = Self { sketch: self.sketch.take(), files: std::mem::take(&mut self.files), ..again };
            }
            _ => {}
        }
    }

    /// The median time of one launch.
    pub fn median_ms(&self) -> Option<f64> {
        self.timing.as_ref().map(|timing| timing.median_ms)
    }

    /// The time that the launch limit applies to: of a launch or, in an application, of about one frame.
    pub(crate) fn longest_launch_ms(&self) -> Option<f64> {
        Some(self.median_ms()? / self.frames.unwrap_or(1) as f64)
    }

    /// GFLOP/s at the median time.
    pub fn gflops(&self) -> Option<f64> {
        self.median_ms().map(|ms| self.work.flops / ms / 1e6)
    }

    /// GB/s at the median time.
    pub fn gbps(&self) -> Option<f64> {
        self.median_ms().map(|ms| self.work.bytes / ms / 1e6)
    }

    /// The bytes that a launch must move: those of its work, or fewer if it stores them more tightly.
    pub(crate) fn moved_bytes(&self) -> f64 {
        self.held_bytes.map_or(self.work.bytes, |held| self.work.bytes.min(held as f64))
    }

    /// Its rate over the highest that the device's peaks allow.
    pub fn share_of_roof(&self) -> Option<f64> {
        Some(self.roof?.ms / self.median_ms()?)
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

#[cfg(test)]
pub(crate) mod tests {
    use super::*;
    use crate::measure::Timer;
    use crate::peaks::Peaks;

    /// A portable variant that took these times.
    pub fn sampled(case: &str, variant: &str, samples_ms: Vec<f64>) -> Record {
        Record {
            benchmark: "bench".into(),
            case: case.into(),
            arguments: vec![case.into()],
            variant: variant.into(),
            work: Work { flops: 1e9, bytes: 1e6 },
            status: Status::Ok,
            timing: Some(Timing::of(Timer::OpenclEvents, 1, samples_ms, Vec::new())),
            ..Record::default()
        }
    }

    pub fn timed(case: &str, variant: &str, ms: f64) -> Record {
        sampled(case, variant, vec![ms; 20])
    }

    /// A run of these records on one GPU.
    pub fn run_of(records: Vec<Record>) -> Run {
        let device =
            crate::DeviceInfo { name: "card".into(), kind: crate::device::DeviceKind::Gpu, ..Default::default() };
        Run { format: FORMAT, devices: vec![device], records, ..Run::default() }
    }

    pub fn peaks() -> Peaks {
        Peaks {
            f32_gflops: 60e3,
            f64_gflops: Some(30e3),
            tf32_gflops: Some(450e3),
            copy_gbps: 3800.0,
            read_gbps: vec![(1 << 30, 4000.0), (1 << 26, 4100.0), (1 << 25, 8000.0), (1 << 20, 9000.0)],
            ..Peaks::default()
        }
    }

    #[test]
    fn rounds_pool_their_samples_and_a_failure_in_one_stands() {
        let mut record = sampled("a", "auto", vec![1.0, 2.0]);
        record.add_round(sampled("a", "auto", vec![3.0, 4.0, 5.0]));
        assert_eq!((record.median_ms(), &record.timing.as_ref().unwrap().rounds), (Some(3.0), &vec![2, 3]));
        record.add_round(timed("a", "auto", 1.0).ended(Status::Wrong, "once"));
        record.add_round(timed("a", "auto", 1.0));
        assert_eq!((record.status, record.median_ms()), (Status::Wrong, None));
    }
}
