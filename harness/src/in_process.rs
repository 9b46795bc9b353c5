//! Running a benchmark inside the calling process, for tests and criterion. A kernel that crashes takes it along.

use crate::cli::sets;
use crate::device::{self, Device};
use crate::entry::Problem;
use crate::execute::{Contender, Execution, Job, Progress};
use crate::measure::Settings;
use crate::params::Values;
use crate::record::{Record, Status};
use crate::{Benchmark, DeviceInfo, Entry, Error, Result};
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Mutex;
use std::time::Duration;

/// One benchmark on the default device, or on the one that `KERNELMARK_DEVICE` names as `--device` would.
pub struct InProcess {
    entry: Entry,
    device: Rc<Device>,
    /// What applies to every case. By default there is a check and no timing.
    pub settings: Settings,
    /// Where the files that the benchmark makes of an output go, if anywhere.
    pub folder: Option<PathBuf>,
}

impl InProcess {
    /// Opens the device for benchmark `B`.
    pub fn new<B: Benchmark>() -> Result<Self> {
        // PoCL finds no devices for a thread that asks while another is still initialising it.
        static OPENING: Mutex<()> = Mutex::new(());
        let _alone = OPENING.lock();
        let wanted = std::env::var("KERNELMARK_DEVICE").ok();
        let device = Device::open(device::select(&device::list()?, wanted.as_deref())?[0].index)?;
        Ok(Self {
            entry: Entry::of::<B>(),
            device,
            folder: None,
            settings: Settings { budget_ms: None, ..Settings::usual(false) },
        })
    }

    /// The device.
    pub fn device(&self) -> &DeviceInfo {
        &self.device.info
    }

    /// The names of all variants.
    pub fn variants(&self) -> Vec<&'static str> {
        self.entry.variants.iter().map(|(name, _)| *name).collect()
    }

    /// The name and arguments of each case in the default set.
    pub fn default_cases(&self) -> Result<Vec<(String, Vec<String>)>> {
        let cases = sets::load(&self.entry, self.device(), sets::default_name(self.device(), false), &[])?;
        Ok(cases.into_iter().map(|case| (case.name, case.arguments)).collect())
    }

    /// Runs `variants` on the case that `line` names, as a line of a problem set would.
    pub fn run(&self, line: &str, variants: &[&str]) -> Result<Vec<Record>> {
        self.run_each(line, variants, std::slice::from_ref(&self.settings.params))
    }

    /// The same once for each set of parameters, on the same inputs.
    pub fn run_each(&self, line: &str, variants: &[&str], params: &[Values]) -> Result<Vec<Record>> {
        let problem = self.entry.generate(&sets::words(line)?, self.settings.seed)?;
        let mut records = Vec::new();
        let mut collect = |progress| records.extend(finished(progress));
        for params in params {
            let mut job = self.job(line, variants);
            job.settings.params.clone_from(params);
            self.execution(&*problem, &job, &mut collect).run()?;
        }
        Ok(records)
    }

    /// Runs `variants` on a case and returns the names of those that passed.
    ///
    /// # Panics
    /// If any of them fails. Skipping is not failing.
    pub fn passing(&self, line: &str, variants: &[&str]) -> Vec<String> {
        let records = self.run(line, variants).unwrap_or_else(|error| panic!("{line}: {error}"));
        for record in &records {
            assert!(
                !record.status.is_failure(),
                "{} on {line}, {:?}: {}",
                record.variant,
                record.params,
                record.reason
            );
        }
        records.into_iter().filter(|record| record.status == Status::Ok).map(|record| record.variant).collect()
    }

    /// Checks each variant of a case, and lends `measure` a function that times and checks a number of its launches.
    /// Returns a record for each variant.
    pub fn lend(
        &self,
        arguments: &[String],
        mut measure: impl FnMut(&Record, &mut dyn FnMut(u64) -> Result<Duration>),
    ) -> Result<Vec<Record>> {
        let problem = self.entry.generate(arguments, self.settings.seed)?;
        let (cases, mut variants) = (self.entry.cases(arguments)?, self.variants());
        variants.retain(|name| !cases[0].irrelevant_variants.contains(name));
        let (job, mut records) = (self.job(&arguments.join(" "), &variants), Vec::new());
        let mut collect = |progress| records.extend(finished(progress));
        let mut execution = self.execution(&*problem, &job, &mut collect);
        for variant in &job.variants {
            let mut record = execution.blank(variant);
            match execution.start(&mut record) {
                Ok((mut contender, _)) => {
                    measure(&record, &mut |launches| time(&mut execution, &mut contender, launches));
                    execution.conclude(contender, Ok(()))
                }
                Err(error) => execution.announce(record, Err(error)),
            };
        }
        Ok(records)
    }

    fn job(&self, case: &str, variants: &[&str]) -> Job {
        Job {
            template: Record { benchmark: self.entry.name.into(), case: case.into(), ..Record::default() },
            variants: variants.iter().map(|name| name.to_string()).collect(),
            settings: self.settings.clone(),
            export: true,
            folder: self.folder.clone(),
            ..Job::default()
        }
    }

    fn execution<'a>(
        &'a self,
        problem: &'a dyn Problem,
        job: &'a Job,
        report: &'a mut dyn FnMut(Progress),
    ) -> Execution<'a> {
        Execution { device: &self.device, entry: &self.entry, problem, job, report }
    }
}

fn finished(progress: Progress) -> Option<Record> {
    if let Progress::Finished(record) = progress { Some(*record) } else { None }
}

/// The device's time for that many launches, queued in batches that no driver's queue overflows on.
fn time(execution: &mut Execution, contender: &mut Contender, launches: u64) -> Result<Duration> {
    const BATCH: u64 = 64;
    let mut total_ms = 0.0;
    for done in (0..launches).step_by(BATCH as usize) {
        let batch = BATCH.min(launches - done);
        total_ms += execution.sample(contender, batch as usize)?.ms * batch as f64;
    }
    Duration::try_from_secs_f64(total_ms / 1e3).map_err(|error| Error::Driver(error.to_string()))
}
