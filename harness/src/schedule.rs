//! The parent's loop over devices, benchmarks and cases.

use crate::cli::sets;
use crate::entry::CaseSpec;
use crate::execute::Job;
use crate::measure::Settings;
use crate::process::Supervisor;
use crate::record::{Record, Status};
use crate::report::Reporter;
use crate::tune::Tuner;
use crate::{DeviceInfo, Entry, Footprint, Result};
use bytesize::ByteSize;
use std::collections::HashMap;

/// How much lower a variant's rate can be on a large case than on the probe case, whose data fits in a cache.
const PROBE_SLACK: f64 = 100.0;

/// One benchmark on one device.
pub(crate) struct Task<'a> {
    pub entry: &'a Entry,
    pub device: DeviceInfo,
    pub cases: Vec<CaseSpec>,
    pub variants: Vec<String>,
}

impl Task<'_> {
    pub fn job(&self, case: &CaseSpec, variants: Vec<String>, settings: &Settings) -> Job {
        let template = Record {
            benchmark: self.entry.name.into(),
            device: self.device.name.clone(),
            device_index: self.device.index,
            case: case.name.clone(),
            arguments: case.arguments.clone(),
            ..Record::default()
        };
        Job { template, variants, settings: settings.clone(), tuned: HashMap::new(), give_up_ms: None, export: true }
    }

    /// A job for the harness's own use, which writes no files.
    pub fn trial(&self, case: &CaseSpec, variant: &str, settings: &Settings, budget_ms: Option<f64>) -> Job {
        let settings = Settings { budget_ms, save_arrays: None, ..settings.clone() };
        Job { export: false, ..self.job(case, vec![variant.to_owned()], &settings) }
    }
}

pub(crate) struct Scheduler {
    pub supervisor: Supervisor,
    pub reporter: Reporter,
    pub tuner: Tuner,
    pub settings: Settings,
}

impl Scheduler {
    /// Runs every case of a task, and returns whether any of them had input that could not be used.
    pub fn run(&mut self, task: &Task) -> Result<bool> {
        let mut refused = false;
        for case in &task.cases {
            self.reporter.begin_case(task.entry.name, &case.name);
            let mut job = task.job(case, task.variants.clone(), &self.settings);
            let records = match shortfall(&case.footprint, &task.device) {
                Some(reason) => {
                    job.variants.iter().map(|v| job.blank(task.entry, v).ended(Status::Skipped, &reason)).collect()
                }
                None => {
                    job.tuned =
                        self.tuner.parameters(&mut self.supervisor, &self.reporter, task, case, &self.settings)?;
                    let outcome =
                        self.supervisor.run(task.entry, &job, &mut |variant| self.reporter.active(variant))?;
                    refused |= outcome.refused;
                    outcome.records.into_iter().map(|record| self.slow_or_hung(task, record)).collect::<Result<_>>()?
                }
            };
            self.reporter.add_case(records)?;
        }
        self.reporter.end_task()?;
        Ok(refused)
    }

    /// Turns a `timeout` into `skipped` if the variant's rate on the small probe case can explain it.
    fn slow_or_hung(&mut self, task: &Task, record: Record) -> Result<Record> {
        if record.status != Status::Timeout {
            return Ok(record);
        }
        let Some(probe) = sets::load(task.entry, sets::PROBE, &[])?.into_iter().next() else { return Ok(record) };
        let job = task.trial(&probe, record.concrete_variant(), &self.settings, Some(10.0));
        let probed = self.supervisor.run(task.entry, &job, &mut |_| {})?.records.remove(0);
        let limit_ms = self.settings.launch_limit_ms;
        let expected_ms = probed.median_ms().map(|ms| ms * record.work.flops / probed.work.flops);
        Ok(match expected_ms {
            Some(ms) if ms * PROBE_SLACK > limit_ms => {
                let seconds = limit_ms / 1e3;
                record.ended(Status::Skipped, format!("too slow: a launch takes over {seconds} s (see --launch-limit)"))
            }
            _ => record,
        })
    }
}

/// Why a case cannot fit in the device's or the host's memory, if it cannot.
pub(crate) fn shortfall(footprint: &Footprint, device: &DeviceInfo) -> Option<String> {
    let mut system = sysinfo::System::new();
    system.refresh_memory();
    let host_memory = system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory);
    let (largest, total) = (footprint.buffers.iter().copied().fold(0.0, f64::max), footprint.buffers.iter().sum());
    let on_host = footprint.host + if device.shares_host_memory { total } else { 0.0 };
    let limits = [
        (largest, device.max_buffer, "in one buffer, and the device allows"),
        (total, device.global_memory, "of device memory, and there are"),
        (on_host, host_memory, "of host memory, and there are"),
    ];
    let (needed, limit, what) = limits.into_iter().find(|(needed, limit, _)| *needed > *limit as f64)?;
    let at_least = if needed >= u64::MAX as f64 { "over " } else { "" };
    Some(format!("too large: needs {at_least}{} {what} {}", ByteSize(needed as u64), ByteSize(limit)))
}
