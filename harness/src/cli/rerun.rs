//! `kernelmark rerun`: the cases, variants and settings of a stored run, again.

use super::options::{Kernels, Output};
use super::session::{Program, Session};
use super::tasks;
use crate::entry::{self, CaseSpec};
use crate::measure::Settings;
use crate::record::{Record, Run};
use crate::report::{self, view};
use crate::schedule::Task;
use crate::tune::Tuner;
use crate::{DeviceInfo, Entry, Error, Result, note};
use std::path::PathBuf;

#[derive(clap::Args)]
pub(super) struct Rerun {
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
        let runs = report::read_runs(std::slice::from_ref(&self.run))?;
        Session::open(&self.output, |mut session| {
            let stored = self.own(&runs, session.launcher.map(|launcher| launcher.rank.index))?;
            let mut settings = self.kernels.apply(settings_of(stored)?, &entries[0].assets)?;
            if let Some(rounds) = self.rounds {
                settings.rounds = Some(usize::from(rounds)).filter(|rounds| *rounds > 1);
            }
            let same_kernels =
                (&settings.edits, &settings.build_options) == (&stored.settings.edits, &stored.settings.build_options);
            if !stored.published.is_empty() {
                note!("note: this repeats the cases alone; `kernelmark reproduce` judges the claims");
            }
            let mut places: Vec<(DeviceInfo, Vec<&Record>)> = Vec::new();
            if self.device.is_some() || session.launcher.is_some() {
                let devices =
                    session.select(self.device.as_deref().or(stored.devices.first().map(|device| &*device.name)))?;
                places.extend(devices.into_iter().map(|device| (device, stored.records.iter().collect())));
            } else {
                for then in &stored.devices {
                    let now =
                        counterpart(then, &session.present, |device| places.iter().all(|(taken, _)| taken != device))?;
                    places.push((
                        now,
                        stored.records.iter().filter(|record| record.device_index == then.index).collect(),
                    ));
                }
            }
            let tasks = places
                .iter()
                .map(|(device, records)| tasks_of(entries, device, records, same_kernels))
                .collect::<Result<Vec<_>>>()?;
            let (tasks, devices) =
                (tasks.into_iter().flatten().collect(), places.into_iter().map(|(device, _)| device).collect());
            let (assets, tuner) = (entries[0].assets, Tuner::Stored(stored.records.clone()));
            session.run(
                Program { label: "rerun", in_suite: true, export: false, assets, settings, tuner, devices, tasks },
                |_| {},
            )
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
    let Settings { budget_ms, launch_limit_ms, gpu_limit_ms, rounds, .. } = run.settings;
    if ![Some(launch_limit_ms), gpu_limit_ms, budget_ms].iter().flatten().all(|ms| (1.0..=1e9).contains(ms))
        || rounds == Some(0)
    {
        return Err(Error::Input("the stored run has an impossible budget, launch limit or number of rounds".into()));
    }
    Ok(Settings { save_arrays: None, print_source: false, ..run.settings.clone() })
}

/// The free device of the same name, and if possible of the same index.
fn counterpart(then: &DeviceInfo, present: &[DeviceInfo], is_free: impl Fn(&DeviceInfo) -> bool) -> Result<DeviceInfo> {
    let namesakes = present.iter().filter(|now| now.name == then.name && is_free(now));
    namesakes.min_by_key(|now| (now.platform != then.platform, now.index != then.index)).cloned().ok_or_else(|| {
        Error::Input(format!(
            "the run was on {}, which is not here; choose another with --device",
            view::printable(&then.name)
        ))
    })
}

fn tasks_of<'a>(
    entries: &'a [Entry],
    device: &DeviceInfo,
    records: &[&Record],
    same_kernels: bool,
) -> Result<Vec<Task<'a>>> {
    let task = |benchmark: &String| {
        let (entry, own) =
            (entry::named(entries, benchmark)?, records.iter().filter(|record| record.benchmark == *benchmark));
        let case = |stored: &&Record| {
            let fault = |why: &dyn std::fmt::Display| {
                Error::Input(view::printable(&format!("{benchmark} {}: {why}", stored.case)))
            };
            let found = entry
                .cases(&stored.arguments)
                .map_err(|error| fault(&format!("{error} (paths are relative to the current folder)")))?;
            let [case] = <[CaseSpec; 1]>::try_from(found).map_err(|_| fault(&"its arguments name no single case"))?;
            let variants: Vec<_> = own
                .clone()
                .filter(|other| other.arguments == stored.arguments)
                .map(|record| record.variant.as_str())
                .collect();
            variants.iter().try_for_each(|variant| entry.kind(variant).map(drop))?;
            Ok(CaseSpec {
                name: stored.case.clone(),
                part: stored.part.clone(),
                ..case.with_only(entry, |name| variants.contains(&name))
            })
        };
        let firsts: Vec<_> = own.clone().collect();
        let cases =
            firsts.chunk_by(|a, b| a.arguments == b.arguments).map(|same| case(same[0])).collect::<Result<_>>()?;
        let earlier = own.filter(|record| same_kernels && record.device == device.name).copied().cloned().collect();
        Ok(Task { earlier, ..Task::new(entry, device, tasks::distinct(cases)) })
    };
    view::distinct(records.iter().map(|record| &record.benchmark)).into_iter().map(task).collect()
}
