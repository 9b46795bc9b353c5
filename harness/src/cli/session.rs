//! What every command that measures does: find its devices and its folder, run its tasks, and give a status.

use super::options::{Destination, Output};
use super::{COULD_NOT_RUN, FAILED, VERSION, status};
use crate::launcher::Launcher;
use crate::measure::Settings;
use crate::process::Supervisor;
use crate::record::{FORMAT, Run};
use crate::report::{Folder, RESULTS, RUNS, Reporter, Styles, new_folder};
use crate::schedule::{Scheduler, Task};
use crate::tune::Tuner;
use crate::{Assets, DeviceInfo, Error, Result, device, note, params};
use std::path::{Path, PathBuf};

/// What is to be run.
pub(super) struct Program<'a> {
    /// The end of a new folder's name.
    pub label: &'a str,
    /// Whether the benchmarks are behind `kernelmark run`.
    pub in_suite: bool,
    /// See [`Scheduler::export`].
    pub export: bool,
    pub assets: Assets,
    pub settings: Settings,
    pub tuner: Tuner,
    pub devices: Vec<DeviceInfo>,
    pub tasks: Vec<Task<'a>>,
}

pub(super) struct Session<'a> {
    output: &'a Output,
    pub launcher: Option<&'a Launcher>,
    supervisor: Supervisor,
    /// Every device of this machine.
    pub present: Vec<DeviceInfo>,
}

fn now() -> String {
    format!("{:.0}", jiff::Timestamp::now())
}

/// The folder of `--out`, or a new one.
pub(super) fn folder(to: &Destination, label: &str) -> Result<PathBuf> {
    to.out.clone().map_or_else(|| new_folder(Path::new(RUNS), &format!("{}-{label}", now().replace(':', ""))), Ok)
}

impl Session<'_> {
    pub fn open(output: &Output, work: impl FnOnce(Session) -> Result<u8>) -> Result<u8> {
        let launcher = Launcher::from_environment();
        let work = || {
            let mut supervisor = Supervisor::default();
            let present = supervisor.devices()?;
            work(Session { output, launcher: launcher.as_ref(), supervisor, present })
        };
        match &launcher {
            Some(launcher) => {
                Ok(launcher.sparing_the_others(&launcher.root(output.to.out.as_deref()), || status(work())))
            }
            None => work(),
        }
    }

    /// The devices that `--device` names or, for one rank of several, its own among them.
    pub fn select(&mut self, wanted: Option<&str>) -> Result<Vec<DeviceInfo>> {
        if wanted.is_none() && self.present.iter().all(DeviceInfo::is_cpu) {
            note!("note: no GPU was found, so this runs on the CPU");
        }
        let Some(Launcher { rank, local, .. }) = self.launcher else { return device::select(&self.present, wanted) };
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

    fn claim_folder(&self, program: &Program) -> Result<Folder> {
        let to = &self.output.to;
        let path = match (self.launcher, &to.out) {
            (Some(_), Some(out)) if out.join(RESULTS).exists() => {
                return Err(Error::Input(format!(
                    "{} has the results of a single run; name another folder for this job",
                    out.display()
                )));
            }
            (Some(launcher), Some(out)) => out.join(launcher.folder()),
            (Some(launcher), None) => new_folder(&launcher.root(None), &launcher.folder())?,
            (None, _) => folder(to, program.label)?,
        };
        Folder::claim(&path, to.overwrite, Styles::load(&program.assets)?)
    }

    /// `conclude` may add to the run before it is saved for the last time.
    pub fn run(self, program: Program, conclude: impl FnOnce(&mut Run)) -> Result<u8> {
        let mut folder = self.claim_folder(&program)?;
        let Program { in_suite, export, mut settings, tuner, devices, tasks, .. } = program;
        settings.save_arrays.iter_mut().for_each(|root| root.extend(self.launcher.map(Launcher::folder)));
        let run = Run {
            format: FORMAT,
            version: VERSION.into(),
            started: now(),
            unfinished: true,
            command: std::env::args_os().map(|word| word.to_string_lossy().into_owned()).collect(),
            host: sysinfo::System::host_name().unwrap_or_default(),
            rank: self.launcher.map(|launcher| launcher.rank.clone()),
            system: format!("{} {}", sysinfo::System::long_os_version().unwrap_or_default(), std::env::consts::ARCH),
            settings: settings.clone(),
            devices,
            ..Run::default()
        };
        folder.begin_run(&run, self.output.to.overwrite)?;
        let cases = tasks.iter().map(|task| task.cases.len()).sum();
        let reporter = Reporter::new(run, folder, self.output.format, cases, in_suite);
        let mut scheduler = Scheduler { supervisor: self.supervisor, reporter, tuner, settings, export };
        let refused = scheduler.run(&tasks)?;
        let run = scheduler.reporter.finish(conclude)?;

        let keys = || run.records.iter().flat_map(|record| record.params.keys());
        let is_unused = |name: &&String| run.published.is_empty() && !keys().any(|key| params::names(name, key));
        for name in run.settings.params.keys().filter(is_unused) {
            note!("warning: no variant that ran has a parameter `{name}`");
        }
        let failed = run.records.iter().any(|record| record.status.is_failure());
        Ok(if refused { COULD_NOT_RUN } else { FAILED * u8::from(failed) })
    }
}
