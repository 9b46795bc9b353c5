//! Keeping a worker alive, and turning its crashes and hangs into records.

use crate::job::{Job, Progress};
use crate::process::Process;
use crate::protocol::{Reply, Request, Worker};
use kernelmark_bench::Entry;
use kernelmark_model::{Cause, DeviceInfo, Doubt, Error, Peaks, Record, Result, Warning};
use std::cell::Cell;
use std::ffi::OsString;
use std::process::Stdio;
use std::sync::mpsc::RecvTimeoutError;
use std::time::Duration;

/// The longest that a variant may build, prepare or be checked, and that a driver may take to list its devices.
const WORK_LIMIT: Duration = Duration::from_secs(600);
/// The longest that measuring peaks may take. It is usually a few seconds.
const PEAKS_LIMIT: Duration = Duration::from_secs(90);

/// The longest that a spare worker is waited for.
const SPARE_LIMIT: Duration = Duration::from_secs(30);

/// The variables that turn off the caches of programs of PoCL, NVIDIA, Intel's GPUs and ROCm.
const WITHOUT_CACHES: [(&str, &str); 4] =
    [("POCL_KERNEL_CACHE", "0"), ("CUDA_CACHE_DISABLE", "1"), ("NEO_CACHE_PERSISTENT", "0"), ("AMD_COMGR_CACHE", "0")];

/// It is given where the worker's standard error goes.
type Start = Box<dyn Fn(Stdio) -> Result<Box<dyn Worker>>>;

/// Runs jobs in workers. A worker has one target: the supervisor's environment, and the first device that it is asked for.
pub struct Supervisor {
    worker: Option<Box<dyn Worker>>,
    /// The index of that worker's device.
    device: Option<usize>,
    /// Workers whose jobs only fill the driver's cache.
    spares: Vec<Box<dyn Worker>>,
    /// It is dropped after the workers, since it may own their folders.
    start: Start,
}

/// How a job went.
#[derive(Default)]
pub(crate) struct Outcome {
    /// One for each row, in the job's order.
    pub records: Vec<Record>,
    /// Why the case as a whole could not run.
    pub refusal: Option<String>,
}

impl Supervisor {
    /// One whose workers are processes, with these variables added to their environment.
    pub fn new(environment: Vec<(OsString, OsString)>) -> Self {
        Self::with_workers(move |stderr| Ok(Box::new(Process::start(&environment, stderr)?)))
    }

    /// One whose workers find nothing in a driver's cache of programs. For Mesa, each gets an empty one: with none,
    /// llvmpipe compiles again at every launch.
    pub fn cold() -> Result<Self> {
        let (caches, started) = (tempfile::tempdir().map_err(Error::at(std::env::temp_dir()))?, Cell::new(0));
        Ok(Self::with_workers(move |stderr| {
            let cache = caches.path().join(started.replace(started.get() + 1).to_string());
            let mut environment = Vec::from(WITHOUT_CACHES.map(|(name, value)| (name.into(), value.into())));
            environment.push(("MESA_SHADER_CACHE_DIR".into(), cache.into()));
            Ok(Box::new(Process::start(&environment, stderr)?))
        }))
    }

    pub(crate) fn with_workers(start: impl Fn(Stdio) -> Result<Box<dyn Worker>> + 'static) -> Self {
        Self { start: Box::new(start), worker: None, device: None, spares: Vec::new() }
    }

    /// Has the next job run in a new worker.
    pub(crate) fn retire_worker(&mut self) {
        self.worker = None;
    }

    /// Every device that its workers see.
    pub fn devices(&mut self) -> Result<Vec<DeviceInfo>> {
        match self.query(None, Request::Devices, WORK_LIMIT).map_err(Error::Driver)? {
            Some(Reply::Devices(devices)) => Ok(devices),
            _ => Err(Error::Driver(format!("the driver did not list its devices within {WORK_LIMIT:?}"))),
        }
    }

    /// A device's peaks, or why it has none.
    pub fn peaks(&mut self, device: &DeviceInfo) -> Result<Peaks, Warning> {
        let (doubt, why) = match self.query(Some(device.index), Request::Peaks(device.index), PEAKS_LIMIT) {
            Ok(Some(Reply::Peaks(peaks))) => return Ok(peaks),
            Ok(_) => (Doubt::SlowPeaks, format!("measuring them was stopped at kernelmark's limit of {PEAKS_LIMIT:?}")),
            Err(why) => (Doubt::NoPeaks, why),
        };
        Err(doubt.given(format!("device {} has no peaks ({why})", device.index)))
    }

    /// Whatever goes wrong here will do so again in the job itself, which tells whose fault it is.
    pub(crate) fn rehearse(&mut self, job: Job) {
        let _ = self.query(Some(job.template.device_index), Request::Rehearse(Box::new(job)), WORK_LIMIT);
    }

    /// Starts a job in a spare worker, and takes no notice of how it goes.
    pub(crate) fn run_aside(&mut self, job: Job) {
        if let Ok(mut spare) = (self.start)(Stdio::null()) {
            spare.send(Request::Run(Box::new(job)));
            self.spares.push(spare);
        }
    }

    /// Waits for the spare workers, and ends them.
    pub(crate) fn end_spares(&mut self) {
        for mut spare in self.spares.drain(..) {
            while let Ok(Reply::Progress(_)) = spare.receive(SPARE_LIMIT) {}
        }
    }

    /// The one reply to a request; none if it passes the limit.
    fn query(&mut self, device: Option<usize>, request: Request, limit: Duration) -> Result<Option<Reply>, String> {
        let mut worker = self.ask(device, request).map_err(|error| error.to_string())?;
        match worker.receive(limit) {
            Ok(Reply::Refused(reason)) => Err(reason),
            Err(RecvTimeoutError::Timeout) => Ok(None),
            Err(RecvTimeoutError::Disconnected) => Err(worker.end()),
            Ok(reply) => {
                self.worker = Some(worker);
                Ok(Some(reply))
            }
        }
    }

    /// Runs every row of `job`, with as many workers as that takes. `active` is told which has the device.
    pub(crate) fn run(&mut self, entry: &Entry, job: &Job, active: &mut dyn FnMut(&str)) -> Result<Outcome> {
        let (mut rest, mut outcome) = (job.clone(), Outcome::default());
        while !rest.rows.is_empty() {
            outcome.refusal = self.attempt(entry, &rest, &mut outcome.records, active)?;
            rest.rows.retain(|row| outcome.records.iter().all(|record| record.variant != row.name));
            if let Some(reason) = &outcome.refusal {
                outcome
                    .records
                    .extend(rest.rows.drain(..).map(|row| job.blank(entry, &row).ended(Cause::Input, reason)));
            }
        }
        outcome.records.sort_by_key(|record| job.rows.iter().position(|row| row.name == record.variant));
        Ok(outcome)
    }

    /// Follows one worker through a job. It adds at least one record or returns why the whole case cannot run.
    fn attempt(
        &mut self,
        entry: &Entry,
        job: &Job,
        records: &mut Vec<Record>,
        active: &mut dyn FnMut(&str),
    ) -> Result<Option<String>> {
        let mut worker = self.ask(Some(job.template.device_index), Request::Run(Box::new(job.clone())))?;
        let (mut current, mut limit, mut sound) = (None::<Record>, Duration::MAX, true);
        let mut launching = false;
        loop {
            match worker.receive(limit) {
                Ok(Reply::Progress(Progress::Working(name))) => {
                    active(&name);
                    let blank = || job.rows.iter().find(|row| row.name == name).map(|row| job.blank(entry, row));
                    current = current.filter(|record| record.variant == name).or_else(blank);
                    (limit, launching) = (WORK_LIMIT, false);
                }
                Ok(Reply::Progress(Progress::Launching(record, ms))) => {
                    limit = Duration::try_from_secs_f64(ms / 1e3).unwrap_or(WORK_LIMIT);
                    (current, launching) = (Some(*record), true);
                }
                Ok(Reply::Progress(Progress::Finished(record))) => {
                    // A kernel that failed may have written anywhere, so its worker gets no further job.
                    sound &= !record.status.is_failure();
                    records.push(*record);
                    (current, limit) = (None, WORK_LIMIT);
                }
                Ok(Reply::Refused(reason)) => return Ok(Some(reason)),
                Ok(Reply::Done | Reply::Devices(_) | Reply::Peaks(_)) => {
                    self.worker = sound.then_some(worker);
                    return Ok(None);
                }
                Err(silence) => {
                    let ending = worker.end();
                    let (cause, reason) = match silence {
                        RecvTimeoutError::Timeout if launching => {
                            (Cause::Overrun, format!("a launch did not end within {limit:.1?}; see --launch-limit"))
                        }
                        RecvTimeoutError::Timeout => {
                            (Cause::Driver, format!("building, preparing or checking did not end within {limit:?}"))
                        }
                        RecvTimeoutError::Disconnected => (Cause::Crash, ending),
                    };
                    let Some(record) = current else { return Ok(sound.then_some(reason)) };
                    // Rows that launch the same share their fate.
                    let guilty = job.rows.iter().find(|row| row.name == record.variant);
                    let alike = job.rows.iter().filter(|row| guilty.is_some_and(|guilty| guilty.is_like(row)));
                    records.extend(alike.map(|row| row.labelled(record.clone()).ended(cause, &reason)));
                    return Ok(guilty.is_none().then_some(reason));
                }
            }
        }
    }

    fn ask(&mut self, device: Option<usize>, request: Request) -> Result<Box<dyn Worker>> {
        let suits = std::mem::replace(&mut self.device, device).is_none_or(|own| Some(own) == device);
        let mut worker = self.worker.take().filter(|_| suits).map_or_else(|| (self.start)(Stdio::inherit()), Ok)?;
        worker.send(request);
        Ok(worker)
    }
}
