//! What every command that measures does: find its devices and its folder, run its tasks, and give a status.

use crate::console::Console;
use crate::options::{Destination, Output};
use crate::{COULD_NOT_RUN, DeviceInfo, Error, FAILED, Files, Result, VERSION, device, note, status};
use kernelmark_engine::parent::{Observer, Placement, Results, Scheduler, Supervisor, Task, Tuner};
use kernelmark_model::environment::steering;
use kernelmark_model::text::folder_name;
use kernelmark_model::{FORMAT, RESULTS, RUNS, Run, Settings, is_name_of};
use kernelmark_report::{Folder, new_folder};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// What is to be run.
pub(crate) struct Measurement<'a> {
    /// What a new folder's name says of it.
    pub subject: &'a str,
    /// Whether the benchmarks are behind `kernelmark run`.
    pub in_suite: bool,
    /// See [`Scheduler::export`].
    pub export: bool,
    pub files: Files,
    pub settings: Settings,
    pub tuner: Tuner,
    pub devices: Vec<DeviceInfo>,
    pub tasks: Vec<Task<'a>>,
}

pub(crate) struct Invocation<'a> {
    output: &'a Output,
    pub placement: Option<&'a Placement>,
    supervisor: Supervisor,
    /// Every device of this machine.
    pub present: Vec<DeviceInfo>,
}

pub(crate) const STYLES: &str = "styles.toml";

fn now() -> String {
    format!("{:.0}", jiff::Timestamp::now())
}

/// One that begins now, and whose workers have these variables besides ours.
pub(crate) fn new_run(
    output: &Output,
    settings: Settings,
    devices: Vec<DeviceInfo>,
    variables: &[(OsString, OsString)],
) -> Run {
    Run {
        format: FORMAT,
        version: VERSION.into(),
        started: now(),
        label: output.label.clone().unwrap_or_default(),
        unfinished: true,
        command: std::env::args_os().map(|word| word.to_string_lossy().into_owned()).collect(),
        host: sysinfo::System::host_name().unwrap_or_default(),
        system: format!("{} {}", sysinfo::System::long_os_version().unwrap_or_default(), std::env::consts::ARCH),
        environment: Some(steering(std::env::vars_os().chain(variables.iter().cloned()))),
        settings,
        devices,
        ..Run::default()
    }
}

/// The folder of `--out`, or a new one.
pub(crate) fn folder(to: &Destination, label: &str) -> Result<PathBuf> {
    to.out.clone().map_or_else(|| new_folder(Path::new(RUNS), &format!("{}-{label}", now().replace(':', ""))), Ok)
}

impl Invocation<'_> {
    pub fn open(output: &Output, work: impl FnOnce(Invocation) -> Result<u8>) -> Result<u8> {
        let placement = Placement::from_environment();
        let work = || {
            let mut supervisor = Supervisor::new(Vec::new());
            let present = supervisor.devices()?;
            work(Invocation { output, placement: placement.as_ref(), supervisor, present })
        };
        match &placement {
            Some(placement) => {
                Ok(placement.sparing_the_others(&placement.root(output.to.out.as_deref()), || status(work())))
            }
            None => work(),
        }
    }

    /// The devices that `--device` names or, for one rank of several, its own among them.
    pub fn select(&self, wanted: Option<&str>) -> Result<Vec<DeviceInfo>> {
        if wanted.is_none() && self.present.iter().all(DeviceInfo::is_cpu) {
            note!("note: no GPU was found, so this runs on the CPU");
        }
        let Some(Placement { rank, local, .. }) = self.placement else { return device::select(&self.present, wanted) };
        let mut shared = device::for_ranks(&self.present, wanted)?;
        if *local >= shared.len() {
            note!(
                "warning: rank {} is number {local} on its host and sees {} device(s): unless the launcher gave it one of \
                 its own, it shares one and both run slower; start one rank for each device",
                rank.index,
                shared.len()
            );
        }
        Ok(vec![shared.swap_remove(local % shared.len())])
    }

    fn claim_folder(&self, measurement: &Measurement) -> Result<Folder> {
        let to = &self.output.to;
        let path = match (self.placement, &to.out) {
            (Some(_), Some(out)) if out.join(RESULTS).exists() => {
                return Err(Error::Input(format!(
                    "{} has the results of a single run; name another folder for this job",
                    out.display()
                )));
            }
            (Some(placement), Some(out)) => out.join(placement.folder()),
            (Some(placement), None) => new_folder(&placement.root(None), &placement.folder())?,
            (None, _) => {
                let label = self.output.label.as_ref().map(|label| format!("-{}", folder_name(label).display()));
                folder(to, &format!("{}{}", measurement.subject, label.unwrap_or_default()))?
            }
        };
        Folder::claim(&path, to.overwrite, measurement.files.toml(STYLES)?)
    }

    /// `conclude` may add to the run before it is saved for the last time.
    pub fn run(self, measurement: Measurement, conclude: impl FnOnce(&mut Run)) -> Result<u8> {
        let folder = self.claim_folder(&measurement)?;
        let Measurement { in_suite, export, mut settings, tuner, devices, tasks, .. } = measurement;
        settings.export_to.clone_from(&self.output.export);
        settings.folders_mut().for_each(|root| root.extend(self.placement.map(Placement::folder)));
        let supervisor = if settings.cold_builds { Supervisor::cold()? } else { self.supervisor };
        let rank = self.placement.map(|placement| placement.rank.clone());
        let run = Run { rank, ..new_run(self.output, settings, devices, &[]) };
        let (path, overwrite) = (folder.path().to_owned(), self.output.to.overwrite);
        if overwrite {
            let cases = tasks.iter().flat_map(|task| &task.cases);
            folder.clear_earlier_run(&Vec::from_iter(cases.flat_map(|(case, _)| case.arguments.clone())))?;
        }
        let mut console = Console::new(folder, self.output, &tasks, run.settings.rounds.unwrap_or(1), in_suite);
        let mut results = Results::create(run, &path, overwrite)?;
        console.saved(&results.run, None)?;
        let scheduler = Scheduler { supervisor, results: &mut results, observer: &mut console, tuner, export };
        let outcome = scheduler.run(&tasks).and_then(|refused| {
            results.run.unfinished = false;
            conclude(&mut results.run);
            results.save().map(|()| refused)
        });
        // On a full disk, the plots give way to the results, from which they can be drawn again.
        let refused = outcome.inspect_err(|_| {
            let _ = results.save().or_else(|_| {
                console.folder.remove_plots();
                results.save()
            });
            let _ = console.show_pending();
        })?;
        let run = &results.run;
        console.finish(run)?;

        let keys = || run.records.iter().flat_map(|record| record.params.keys());
        let is_unused = |name: &&String| run.published.is_empty() && !keys().any(|key| is_name_of(name, key));
        for name in run.settings.params.keys().filter(is_unused) {
            note!("warning: no variant that ran has a parameter `{name}`");
        }
        let failed = run.records.iter().any(|record| record.status.is_failure());
        Ok(if refused { COULD_NOT_RUN } else { FAILED * u8::from(failed) })
    }
}
