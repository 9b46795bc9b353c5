//! The parent's side: keep a worker alive, and turn its crashes and hangs into records.

use super::{MARK, Reply, Request, WORKER_FLAG};
use crate::device::{HostMemory, Setter};
use crate::execute::{Job, Progress};
use crate::peaks::Peaks;
use crate::record::{Record, Status};
use crate::{DeviceInfo, Entry, Error, Result, note};
use std::ffi::OsString;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

/// The longest that a variant may build or copy, and that a driver may take to list its devices.
const WORK_LIMIT: Duration = Duration::from_secs(600);
/// The longest that measuring peaks may take. It is usually a few seconds.
const PEAKS_LIMIT: Duration = Duration::from_secs(90);

/// Runs jobs in workers.
#[derive(Default)]
pub(crate) struct Supervisor {
    worker: Option<Worker>,
    /// What is added to each worker's environment.
    environment: Vec<(&'static str, OsString)>,
}

/// How a job went.
#[derive(Default)]
pub(crate) struct Outcome {
    /// One for each variant, in the job's order. A launch past the limit is a `timeout`.
    pub records: Vec<Record>,
    /// Whether the case as a whole could not run.
    pub refused: bool,
}

impl Supervisor {
    pub fn with_environment(environment: Vec<(&'static str, OsString)>) -> Self {
        Self { worker: None, environment }
    }

    /// Has the next job run in a new process.
    pub fn retire_worker(&mut self) {
        self.worker = None;
    }

    pub fn devices(&mut self) -> Result<Vec<DeviceInfo>> {
        let devices = |reply| if let Reply::Devices(devices) = reply { Some(devices) } else { None };
        self.query(&Request::Devices, WORK_LIMIT, "listing the devices", devices)
    }

    pub fn peaks(&mut self, device: &DeviceInfo) -> Result<Peaks> {
        let peaks = |reply| if let Reply::Peaks(peaks) = reply { Some(peaks) } else { None };
        self.query(&Request::Peaks(device.index), PEAKS_LIMIT, "measuring the peaks", peaks)
    }

    /// A request that has one reply.
    fn query<T>(
        &mut self,
        request: &Request,
        limit: Duration,
        action: &str,
        answer: impl Fn(Reply) -> Option<T>,
    ) -> Result<T> {
        let mut worker = self.ask(request)?;
        let answer = match worker.replies.recv_timeout(limit) {
            Ok(Reply::Refused(reason)) => return Err(Error::Driver(reason)),
            Err(RecvTimeoutError::Timeout) => {
                return Err(Error::Driver(format!("{action} was stopped at kernelmark's limit of {limit:?}")));
            }
            reply => reply.ok().and_then(answer),
        };
        let answer = answer.ok_or_else(|| Error::Driver(format!("while {action}, {}", worker.end())))?;
        self.worker = Some(worker);
        Ok(answer)
    }

    /// Runs every variant of `job`, with as many workers as that takes. `active` is told which variant has the device.
    pub fn run(&mut self, entry: &Entry, job: &Job, active: &mut dyn FnMut(&str)) -> Result<Outcome> {
        let (mut rest, mut outcome) = (job.clone(), Outcome::default());
        while !rest.variants.is_empty() {
            if let Some(reason) = self.attempt(entry, &rest, &mut outcome.records, active)? {
                let errors =
                    rest.variants.iter().map(|variant| job.blank(entry, variant).ended(Status::Error, &reason));
                outcome.records.extend(errors);
                outcome.refused = true;
            }
            rest.variants.retain(|variant| outcome.records.iter().all(|record| record.variant != *variant));
        }
        outcome.records.sort_by_key(|record| job.variants.iter().position(|variant| *variant == record.variant));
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
        let mut worker = self.ask(&Request::Run(Box::new(job.clone())))?;
        let (mut current, mut limit, mut sound) = (None::<Record>, Duration::MAX, true);
        let mut launching = false;
        loop {
            match worker.replies.recv_timeout(limit) {
                Ok(Reply::Progress(Progress::Working(variant))) => {
                    active(&variant);
                    current =
                        current.filter(|record| record.variant == variant).or_else(|| Some(job.blank(entry, &variant)));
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
                    let (status, reason) = match silence {
                        RecvTimeoutError::Timeout if launching => {
                            (Status::Timeout, format!("a launch did not end within {limit:.1?}; see --launch-limit"))
                        }
                        RecvTimeoutError::Timeout => (Status::Error, format!("the driver was silent for {limit:?}")),
                        RecvTimeoutError::Disconnected => (Status::Error, ending),
                    };
                    match current {
                        Some(record) => records.push(record.ended(status, reason)),
                        None if !sound => {}
                        None => return Ok(Some(reason)),
                    }
                    return Ok(None);
                }
            }
        }
    }

    fn ask(&mut self, request: &Request) -> Result<Worker> {
        let mut worker = self.worker.take().map_or_else(|| Worker::start(&self.environment), Ok)?;
        let line = serde_json::to_string(request).map_err(|error| Error::Input(error.to_string()))? + "\n";
        // If the worker is dead, reading its replies says so.
        let _ = worker.child.stdin.as_mut().map(|stdin| stdin.write_all(line.as_bytes()));
        Ok(worker)
    }
}

struct Worker {
    child: Child,
    replies: Receiver<Reply>,
}

impl Worker {
    fn start(environment: &[(&str, OsString)]) -> Result<Self> {
        let program = std::env::current_exe().map_err(Error::at("this program"))?;
        let mut command = Command::new(&program);
        let child = command
            .arg(WORKER_FLAG)
            .envs(preloaded_oclgrind().map(|runtime| ("OPENCL_DYLIB_PATH", runtime)))
            .envs(environment.iter().cloned())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn();
        let mut child = child.map_err(Error::at(&program))?;
        let (sender, replies) = mpsc::channel();
        let lines = child.stdout.take().into_iter().flat_map(|out| BufReader::new(out).split(b'\n'));
        std::thread::spawn(move || {
            for line in lines.map_while(Result::ok) {
                let line = String::from_utf8_lossy(&line);
                let (chatter, reply) = line.split_once(MARK).unwrap_or((&line, ""));
                if !chatter.is_empty() {
                    note!("{chatter}");
                }
                if !reply.is_empty() {
                    let garbled = |error| Reply::Refused(format!("the worker's reply is garbled: {error}"));
                    let _ = sender.send(serde_json::from_str(reply).unwrap_or_else(garbled));
                }
            }
        });
        Ok(Self { child, replies })
    }

    /// Stops the worker if it still runs, and says what ended it if it did not.
    fn end(&mut self) -> String {
        let _ = self.child.kill();
        self.child.wait().map_or_else(|error| error.to_string(), |status| cause_of_death(status, HostMemory::limit()))
    }
}

/// The runtime that `oclgrind PROGRAM` preloads. OpenCL's library is opened by name, so preloading does not replace it.
fn preloaded_oclgrind() -> Option<String> {
    let preloaded = std::env::var("LD_PRELOAD").ok()?;
    preloaded.split([':', ' ']).find(|library| library.contains("liboclgrind-rt")).map(str::to_owned)
}

/// The system kills a process that outgrows the memory or its cgroup. Under `ulimit`, an allocation fails, and Rust and
/// most drivers then abort.
fn cause_of_death(status: ExitStatus, memory: HostMemory) -> String {
    #[cfg(unix)]
    let [is_killed, is_aborted] = [libc::SIGKILL, libc::SIGABRT]
        .map(|signal| std::os::unix::process::ExitStatusExt::signal(&status) == Some(signal));
    #[cfg(not(unix))]
    let [is_killed, is_aborted] = [false; 2];
    match memory.setter == Setter::Ulimit {
        is_limited if is_killed || is_limited && is_aborted => {
            format!("the worker most likely ran out of memory ({status}): {memory}")
        }
        true => format!("the worker crashed ({status}), perhaps out of memory: {memory}"),
        false => format!("the worker crashed ({status})"),
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.end();
    }
}
