//! The parent's loop over rounds, devices, benchmarks and cases.

use crate::array::folder_name;
use crate::device::HostMemory;
use crate::entry::CaseSpec;
use crate::execute::Job;
use crate::measure::{Settings, impossible_rate, peaks_drifted};
use crate::peaks::Peaks;
use crate::process::Supervisor;
use crate::record::{Record, Status};
use crate::report::Reporter;
use crate::tune::Tuner;
use crate::{DeviceInfo, Entry, Footprint, Result};
use bytesize::ByteSize;
use std::path::PathBuf;
use std::time::{Duration, Instant};

/// After a run this long, the peaks are measured again to see whether the device has changed.
const LONG_RUN: Duration = Duration::from_secs(60);

/// One benchmark on one device.
pub(crate) struct Task<'a> {
    pub entry: &'a Entry,
    pub device: DeviceInfo,
    pub cases: Vec<CaseSpec>,
    pub variants: Vec<String>,
    /// Whether the user named the variants.
    pub named: bool,
    /// Where its arrays go below the folder of `--save-arrays`, which several tasks may share.
    pub subfolder: PathBuf,
    /// The records of a run that it repeats on the same device, with the same kernels.
    pub earlier: Vec<Record>,
}

impl<'a> Task<'a> {
    /// Each case with the variants that are not irrelevant to it.
    pub fn new(entry: &'a Entry, device: &DeviceInfo, cases: Vec<CaseSpec>) -> Self {
        Self {
            entry,
            device: device.clone(),
            cases,
            variants: entry.variant_names(),
            named: false,
            subfolder: PathBuf::new(),
            earlier: Vec::new(),
        }
    }

    pub fn job(&self, case: &CaseSpec, variants: Vec<String>, settings: &Settings) -> Job {
        let template = Record {
            benchmark: self.entry.name.into(),
            device: self.device.name.clone(),
            device_index: self.device.index,
            case: case.name.clone(),
            arguments: case.arguments.clone(),
            part: case.part.clone(),
            ..Record::default()
        };
        let save_arrays = settings.save_arrays.as_ref().map(|root| root.join(&self.subfolder));
        Job { template, variants, settings: Settings { save_arrays, ..settings.clone() }, ..Job::default() }
    }

    /// The name of the folder for what the benchmark makes of a case's output.
    fn folder_of(&self, case: &CaseSpec) -> String {
        format!("{}-device{}-{}", self.entry.name, self.device.index, folder_name(&case.name).display())
    }

    /// The variants that get a row for this case.
    pub fn variants_for(&self, case: &CaseSpec) -> Vec<String> {
        let relevant = |name: &&String| self.named || !case.irrelevant_variants.contains(&name.as_str());
        self.variants.iter().filter(relevant).cloned().collect()
    }

    /// A job for the harness's own use, which writes no files.
    pub fn trial(&self, case: &CaseSpec, variant: &str, settings: &Settings, budget_ms: Option<f64>) -> Job {
        let settings = Settings { budget_ms, save_arrays: None, print_source: false, ..settings.clone() };
        self.job(case, vec![variant.to_owned()], &settings)
    }
}

pub(crate) struct Scheduler {
    pub supervisor: Supervisor,
    pub reporter: Reporter,
    pub tuner: Tuner,
    pub settings: Settings,
    /// Whether cases may write where their arguments say, as direct-conv's `--output` does.
    pub export: bool,
}

impl Scheduler {
    /// Runs every task in every round, and returns whether any case had input that could not be used.
    pub fn run(&mut self, tasks: &[Task]) -> Result<bool> {
        let (mut refused, began) = (false, Instant::now());
        for round in 0..self.settings.rounds.unwrap_or(1) {
            if round > 0 {
                self.supervisor.retire_worker();
                self.reporter.next_round();
                (self.export, self.settings.save_arrays) = (false, None);
                if let Tuner::Search(_) = self.tuner {
                    self.tuner = Tuner::Cached;
                }
            }
            for same in tasks.chunk_by(|a, b| a.device.index == b.device.index) {
                let (device, first) = (&same[0].device, round == 0);
                if first && self.settings.budget_ms.is_some() && !device.is_simulated() {
                    self.measure_peaks(device)?;
                }
                for task in same {
                    refused |= self.run_task(task, first)?;
                }
            }
        }
        for start in self.reporter.peaks().to_vec().iter().filter(|_| began.elapsed() > LONG_RUN) {
            let Some(task) = tasks.iter().find(|task| task.device.index == start.device_index) else { continue };
            let factor = if task.device.is_cpu() { 1.3 } else { 1.1 };
            if let Some(doubt) = self.measure_peaks(&task.device)?.and_then(|end| peaks_drifted(start, &end, factor)) {
                self.reporter.doubt_run(doubt);
            }
        }
        Ok(refused)
    }

    /// A device whose peaks cannot be measured is still worth running on.
    fn measure_peaks(&mut self, device: &DeviceInfo) -> Result<Option<Peaks>> {
        self.reporter.begin_case("peaks of", &device.name);
        let peaks = self.supervisor.peaks(device);
        match &peaks {
            Ok(peaks) => self.reporter.add_peaks(device, peaks)?,
            Err(why) => self.reporter.doubt_run(format!(
                "device {} has no peaks: {why}; its times may still hold, but check the device and its driver",
                device.index
            )),
        }
        Ok(peaks.ok())
    }

    fn run_task(&mut self, task: &Task, first_round: bool) -> Result<bool> {
        let (mut refused, mut remeasured) = (false, false);
        for case in &task.cases {
            self.reporter.begin_case(task.entry.name, &case.name);
            let earlier = task.earlier.iter().filter(|record| record.arguments == case.arguments);
            let time = |record: &Record| Some((record.variant.clone(), record.longest_launch_ms()?));
            let job = Job {
                earlier_ms: earlier.chain(self.reporter.earlier_rounds()).filter_map(time).collect(),
                folder: first_round.then(|| self.reporter.folder().join(task.folder_of(case))),
                export: self.export,
                ..task.job(case, self.reporter.still_to_run(task.variants_for(case)), &self.settings)
            };
            if let Some(reason) = shortfall(&case.footprint, &task.device) {
                let skip = |variant: &String| job.blank(task.entry, variant).ended(Status::Skipped, &reason);
                self.reporter.add_case(job.variants.iter().map(skip).collect())?;
                continue;
            }
            let tuned = self.tuner.parameters(&mut self.supervisor, &self.reporter, task, case, &self.settings)?;
            let outcome =
                self.supervisor.run(task.entry, &Job { tuned, ..job }, &mut |name| self.reporter.active(name))?;
            refused |= outcome.refused;
            // The peaks may have been taken at a bad moment, so they get a second chance before a rate is doubted.
            let impossible = outcome.records.iter().any(|record| self.impossible_rate(record).is_some());
            if impossible || (!remeasured && self.reporter.exceeds_peaks(&outcome.records)) {
                // A process whose clock has gone wrong would raise the peaks by as much.
                self.supervisor.retire_worker();
                remeasured |= self.measure_peaks(&task.device)?.is_some();
            }
            let judged = |record: Record| match self.impossible_rate(&record) {
                Some(reason) => record.ended(Status::Error, reason),
                None => record,
            };
            self.reporter.add_case(outcome.records.into_iter().map(judged).collect())?;
        }
        self.reporter.end_task()?;
        Ok(refused)
    }

    fn impossible_rate(&self, record: &Record) -> Option<String> {
        let peaks = self.reporter.peaks().iter().find(|peaks| peaks.device_index == record.device_index)?;
        impossible_rate(record, peaks, self.settings.cache)
    }
}

/// Why a case cannot fit in the device's or the host's memory, if it cannot.
pub(crate) fn shortfall(footprint: &Footprint, device: &DeviceInfo) -> Option<String> {
    let (largest, total) = (footprint.buffers.iter().copied().fold(0.0, f64::max), footprint.buffers.iter().sum());
    let (on_host, host) = (footprint.host + if device.shares_host_memory { total } else { 0.0 }, HostMemory::limit());
    let limits = [
        (largest, device.max_buffer, format!("in one buffer, and the device allows {}", ByteSize(device.max_buffer))),
        (total, device.global_memory, format!("of device memory, and there are {}", ByteSize(device.global_memory))),
        (on_host, host.bytes, format!("of host memory, and {host}")),
    ];
    let (needed, _, what) = limits.into_iter().find(|(needed, limit, _)| *needed > *limit as f64)?;
    let at_least = if needed >= u64::MAX as f64 { "over " } else { "" };
    Some(format!("too large: needs {at_least}{} {what}", ByteSize(needed as u64)))
}
