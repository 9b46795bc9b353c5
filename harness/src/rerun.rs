//! `kernelmark rerun`: the cases, variants and settings of a stored run, again.

use crate::invocation::{Invocation, Measurement};
use crate::options::{Kernels, Output};
use crate::{DeviceInfo, Entry, Error, Result, files_of, note};
use kernelmark_bench::entry::{self, CaseSpec};
use kernelmark_engine::Row;
use kernelmark_engine::parent::{Task, Tuner};
use kernelmark_model::text::{distinct, printable};
use kernelmark_model::{Record, Run, Settings};
use kernelmark_report::read_runs;
use std::collections::HashMap;
use std::path::PathBuf;

#[derive(clap::Args)]
pub(crate) struct Rerun {
    /// The run's folder; under mpirun or srun, that of a whole job
    #[arg(value_name = "DIR")]
    run: PathBuf,
    /// Run on this device [default: those of the same names]
    #[arg(long, value_name = "X")]
    device: Option<String>,
    /// Time every case this often [default: as the run did]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1000))]
    rounds: Option<u16>,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    kernels: Kernels,
}

impl Rerun {
    pub fn run(self, entries: &[Entry]) -> Result<u8> {
        let runs = read_runs(std::slice::from_ref(&self.run))?;
        let files = files_of(entries);
        Invocation::open(&self.output, |invocation| {
            let stored = self.own(&runs, invocation.placement.map(|placement| placement.rank.index))?;
            let mut settings = self.kernels.apply(settings_of(stored)?, &files)?;
            if let Some(rounds) = self.rounds {
                settings.rounds = Some(usize::from(rounds)).filter(|rounds| *rounds > 1);
            }
            let entries = &kernelmark_manifest::extended(entries, &settings.manifests)?;
            let kernels = |of: &Settings| (of.edits.clone(), of.manifests.clone(), of.build_options.clone());
            let same_kernels = kernels(&settings) == kernels(&stored.settings);
            let row = |record: &Record, device: &DeviceInfo| {
                let row = Row::carried(record, stored.device(record.device_index), device);
                Row { expected_ms: row.expected_ms.filter(|_| same_kernels), ..row }
            };
            if !stored.published.is_empty() {
                note!("note: this repeats the cases alone; `kernelmark reproduce` judges the claims");
            }
            let mut places: Vec<(DeviceInfo, Vec<&Record>)> = Vec::new();
            if self.device.is_some() || invocation.placement.is_some() {
                let name = stored.devices.first().map(|device| &*device.name).filter(|_| invocation.present.len() > 1);
                let devices = invocation.select(self.device.as_deref().or(name))?;
                places.extend(devices.into_iter().map(|device| (device, stored.records.iter().collect())));
            } else {
                for then in &stored.devices {
                    let now = counterpart(then, &invocation.present, |device| {
                        places.iter().all(|(taken, _)| taken != device)
                    })?;
                    places.push((
                        now,
                        stored.records.iter().filter(|record| record.device_index == then.index).collect(),
                    ));
                }
            }
            let tasks = places
                .iter()
                .map(|(device, records)| tasks_of(entries, device, records, |record| row(record, device)))
                .collect::<Result<Vec<_>>>()?;
            let (tasks, devices) =
                (tasks.into_iter().flatten().collect(), places.into_iter().map(|(device, _)| device).collect());
            let measurement = Measurement {
                subject: "rerun",
                in_suite: true,
                export: false,
                files,
                settings,
                tuner: Tuner::Off,
                devices,
                tasks,
            };
            invocation.run(measurement, |_| {})
        })
    }

    /// The one run, or this rank's.
    fn own<'a>(&self, runs: &'a [Run], rank: Option<usize>) -> Result<&'a Run> {
        let place = self.run.display();
        let is_own = |run: &&Run| runs.len() == 1 || rank.is_some() && run.rank.as_ref().map(|rank| rank.index) == rank;
        let [run] = runs.iter().filter(is_own).collect::<Vec<_>>()[..] else {
            return Err(Error::Input(format!("{place} has {} runs; name the folder of one", runs.len())));
        };
        if run.records.is_empty() {
            return Err(Error::Input(format!("{place} has no finished case to repeat")));
        } else if run.unfinished {
            note!("note: {place} was stopped early, so only its finished cases are repeated");
        }
        Ok(run)
    }
}

/// Those of the stored run, less what writes outside the new folder.
fn settings_of(run: &Run) -> Result<Settings> {
    let Settings { budget_ms, sustained_ms, launch_limit_ms, gpu_limit_ms, rounds, launches, .. } = run.settings;
    if ![Some(launch_limit_ms), gpu_limit_ms, budget_ms, sustained_ms]
        .iter()
        .flatten()
        .all(|ms| (1.0..=1e9).contains(ms))
        || [rounds, launches].contains(&Some(0))
    {
        return Err(Error::Input("the stored run has an impossible budget, launch limit or number of rounds".into()));
    }
    Ok(run.settings.silenced())
}

/// The free device of the same name, and if possible of the same index. A machine's only device may have been renamed.
fn counterpart(then: &DeviceInfo, present: &[DeviceInfo], is_free: impl Fn(&DeviceInfo) -> bool) -> Result<DeviceInfo> {
    if let [only] = present
        && only.name != then.name
        && is_free(only)
    {
        note!(
            "note: the run was on {}, and this is on the only device here, {}",
            printable(&then.name),
            printable(&only.name)
        );
        return Ok(only.clone());
    }
    let namesakes = present.iter().filter(|now| now.name == then.name && is_free(now));
    namesakes.min_by_key(|now| (now.platform != then.platform, now.index != then.index)).cloned().ok_or_else(|| {
        Error::Input(format!(
            "the run was on {}, which is not here; choose another with --device",
            printable(&then.name)
        ))
    })
}

/// A task for each benchmark of these records, which may be of several devices.
fn tasks_of<'a>(
    entries: &'a [Entry],
    device: &DeviceInfo,
    records: &[&Record],
    row: impl Fn(&Record) -> Row,
) -> Result<Vec<Task<'a>>> {
    let mut of_case = HashMap::<_, Vec<&Record>>::new();
    records.iter().for_each(|record| of_case.entry((&record.benchmark, &record.arguments)).or_default().push(record));
    of_case.values_mut().for_each(|all| all.sort_by_key(|record| record.device != device.name));
    let task = |benchmark: &String| {
        let entry = entry::named(entries, benchmark)?;
        let case = |arguments| {
            let all = &of_case[&(benchmark, arguments)];
            let fault =
                |why: &dyn std::fmt::Display| Error::Input(printable(&format!("{benchmark} {}: {why}", all[0].case)));
            let found = entry
                .cases(arguments)
                .map_err(|error| fault(&format!("{error} (paths are relative to the current folder)")))?;
            let [case] = <[CaseSpec; 1]>::try_from(found).map_err(|_| fault(&"its arguments name no single case"))?;
            let first_named =
                |name: &String| all.iter().find(|record| record.variant == *name).map(|record| row(record));
            let rows: Vec<_> =
                distinct(all.iter().map(|record| &record.variant)).into_iter().filter_map(first_named).collect();
            rows.iter().try_for_each(|row| entry.kind(&row.variant).map(drop))?;
            Ok((CaseSpec { name: all[0].case.clone(), part: all[0].part.clone(), ..case }, rows))
        };
        let own = records.iter().filter(|record| record.benchmark == *benchmark).map(|record| &record.arguments);
        Ok(Task::new(entry, device, distinct(own).into_iter().map(case).collect::<Result<_>>()?))
    };
    distinct(records.iter().map(|record| &record.benchmark)).into_iter().map(task).collect()
}
