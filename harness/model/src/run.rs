//! `results.json`: a whole run, and the check that a stored one is sound.

use crate::{Cause, DeviceInfo, Error, Peaks, Record, Result, Score, Settings, Status, Study, Timing, Warning};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// Where the folders of new runs go.
pub const RUNS: &str = "reports/runs";
/// The name of a run's file in its folder.
pub const RESULTS: &str = "results.json";
/// The version of the stored format. Fields that may be absent are added without raising it.
pub const FORMAT: u32 = 1;

/// Everything about one run.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Run {
    /// The version of this format.
    pub format: u32,
    /// The folder that it was read from, which the files of its records are in.
    #[serde(skip)]
    pub folder: Option<PathBuf>,
    /// The version of kernelmark.
    pub version: String,
    /// When it began, in RFC 3339.
    pub started: String,
    /// What its user calls it.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub label: String,
    /// Whether it was stopped before its last case, or is still going.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unfinished: bool,
    /// The command line.
    pub command: Vec<String>,
    /// The host's name.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub host: String,
    /// Its place in a job of `mpirun` or `srun`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rank: Option<Rank>,
    /// The host's operating system and architecture.
    pub system: String,
    /// The variables that [steer](crate::environment) drivers and peers. Earlier releases did not record them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub environment: Option<BTreeMap<String, String>>,
    /// What applied to every case.
    pub settings: Settings,
    /// The devices that were used.
    pub devices: Vec<DeviceInfo>,
    /// What those devices reached in the harness's own kernels.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub peaks: Vec<Peaks>,
    /// Reasons to doubt the run as a whole.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<Warning>,
    /// Published claims beside what was measured, in a run of `kernelmark reproduce`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub published: Vec<Study>,
    /// Those of the devices that have one, in a run of `kernelmark score`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub scores: Vec<Score>,
    /// One for each device, case and variant.
    pub records: Vec<Record>,
}

/// One process of a launcher's job.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rank {
    /// Its number, from 0.
    pub index: usize,
    /// The number of ranks in the job.
    pub size: usize,
    /// The launcher's name for the job; empty if it has none.
    pub job: String,
}

/// Before records had a `cause`, the one that reports act on was told by its words.
fn migrate(record: &mut Record) {
    if record.cause.is_none() && record.status == Status::Skipped && record.reason.starts_with("too slow") {
        record.cause = Some(Cause::TooSlow);
    }
}

impl Run {
    /// Reads a `results.json` of this or any earlier release.
    pub fn read(path: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Version {
            format: u32,
        }
        let text = crate::files::read_text(path)?;
        let damaged = |why: String| Error::Input(format!("{} is not a whole results file: {why}", path.display()));
        let mut run: Self = match serde_json::from_str::<Version>(&text).map_err(|why| damaged(why.to_string()))?.format
        {
            0 => return Err(damaged("there is no format 0".into())),
            FORMAT => serde_json::from_str(&text).map_err(|why| damaged(why.to_string()))?,
            newer => {
                return Err(Error::Input(format!(
                    "{} has format {newer}, and this kernelmark reads up to {FORMAT}; install a newer one",
                    path.display()
                )));
            }
        };
        run.records.iter_mut().for_each(migrate);
        run.folder = path.parent().map(Path::to_owned);
        match run.records.iter().enumerate().find_map(|(index, record)| Some((index, run.flaw(record)?))) {
            Some((index, flaw)) => Err(damaged(format!("record {} {flaw}", index + 1))),
            None => Ok(run),
        }
    }

    /// Writes it as `results.json` has it.
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        serde_json::to_writer_pretty(&mut *out, self)?;
        writeln!(out)
    }

    /// What no run could have written.
    fn flaw(&self, record: &Record) -> Option<&'static str> {
        if self.device(record.device_index).is_none() {
            return Some("is of a device that is not listed");
        }
        if [self.settings.iterations, record.iterations].contains(&Some(0)) || record.costs.prepare_ms < 0.0 {
            return Some("has an impossible preparation or number of iterations");
        }
        if record.sustained.as_ref().is_some_and(|steady| record.timing.is_none() || !steady.is_possible()) {
            return Some("has an impossible sustained load");
        }
        record.timing.iter().chain(&record.cold_build).find_map(|timing| Self::flaw_in(record, timing))
    }

    fn flaw_in(record: &Record, timing: &Timing) -> Option<&'static str> {
        let is_time = |ms: &f64| (0.0..1e15).contains(ms);
        if record.status != Status::Ok {
            Some("has a time, but did not pass its check")
        } else if timing.samples_ms.is_empty() || timing.rounds.contains(&0) {
            Some("has a time, but no samples")
        } else if timing.median_ms < 1e-12 || !timing.samples_ms.iter().chain([&timing.median_ms]).all(is_time) {
            Some("has an impossible time")
        } else {
            let counted = timing.rounds.iter().fold(0_usize, |sum, count| sum.saturating_add(*count));
            (counted != 0 && counted != timing.samples_ms.len()).then_some("has other samples than its rounds count")
        }
    }

    /// The device of that index.
    pub fn device(&self, index: usize) -> Option<&DeviceInfo> {
        self.devices.iter().find(|device| device.index == index)
    }

    /// The peaks of the device of that index.
    pub fn peaks_of(&self, index: usize) -> Option<&Peaks> {
        self.peaks.iter().find(|peaks| peaks.device_index == index)
    }
}
