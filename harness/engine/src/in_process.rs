//! Running a benchmark inside the calling process, for tests and criterion. A kernel that crashes takes it along.

use crate::job::{Job, Progress, Row};
use crate::parent::{CaseRun, Supervisor, Task, Tuner};
use crate::protocol::{Reply, Request, Worker};
use crate::worker::{Contender, Execution, Server};
use kernelmark_bench::entry::CaseSpec;
use kernelmark_bench::{Benchmark, Entry, sets};
use kernelmark_model::{AUTO, DeviceInfo, Error, Record, Result, Settings, Status, Values};
use std::cell::RefCell;
use std::collections::VecDeque;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Mutex;
use std::sync::mpsc::RecvTimeoutError;
use std::time::Duration;

/// A worker that answers before `send` returns.
#[derive(Clone)]
struct LocalWorker {
    entry: Rc<Entry>,
    server: Rc<RefCell<Server>>,
    replies: Rc<RefCell<VecDeque<Reply>>>,
}

impl Worker for LocalWorker {
    fn send(&mut self, request: Request) {
        let mut keep = |reply| self.replies.borrow_mut().push_back(reply);
        self.server.borrow_mut().answer(std::slice::from_ref(&self.entry), request, &mut keep);
    }

    fn receive(&mut self, _: Duration) -> Result<Reply, RecvTimeoutError> {
        self.replies.borrow_mut().pop_front().ok_or(RecvTimeoutError::Disconnected)
    }

    fn end(&mut self) -> String {
        "the job was left unanswered".into()
    }
}

/// One benchmark on the default device, or on the one that `KERNELMARK_DEVICE` names as `--device` would.
pub struct InProcess {
    worker: LocalWorker,
    device: DeviceInfo,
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
        let device = kernelmark_device::select(&kernelmark_device::list()?, wanted.as_deref())?.remove(0);
        let worker = LocalWorker { entry: Entry::of::<B>().into(), server: Rc::default(), replies: Rc::default() };
        worker.server.borrow_mut().device(device.index)?;
        Ok(Self { worker, device, folder: None, settings: Settings { budget_ms: None, ..Settings::usual(false) } })
    }

    /// The device.
    pub fn device(&self) -> &DeviceInfo {
        &self.device
    }

    /// The names of all variants.
    pub fn variants(&self) -> Vec<&str> {
        self.worker.entry.variant_names()
    }

    /// The cases of the default set.
    pub fn default_cases(&self) -> Result<Vec<CaseSpec>> {
        sets::load(&self.worker.entry, &self.device, sets::default_name(&self.device, false), &[])
    }

    /// Runs `variants` on the case that `line` names, as a line of a problem set would.
    pub fn run(&self, line: &str, variants: &[&str]) -> Result<Vec<Record>> {
        self.run_each(line, variants, std::slice::from_ref(&self.settings.params))
    }

    /// The same once for each set of parameters, on the same inputs.
    pub fn run_each(&self, line: &str, variants: &[&str], params: &[Values]) -> Result<Vec<Record>> {
        let case = CaseSpec { name: line.into(), arguments: sets::words(line)?, ..CaseSpec::default() };
        // The line's files may have changed.
        self.worker.server.borrow_mut().forget_problem();
        let mut records = Vec::new();
        for params in params {
            records.extend(self.run_case(
                &case,
                variants,
                &Settings { params: params.clone(), ..self.settings.clone() },
            )?);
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

    /// Checks each variant of a case, and gives `measure` a function that times and checks a number of its launches.
    /// Returns a record for each variant.
    pub fn sample_with(
        &self,
        case: &CaseSpec,
        mut measure: impl FnMut(&Record, &mut dyn FnMut(u64) -> Result<Duration>),
    ) -> Result<Vec<Record>> {
        let mut records = self.run_case(
            case,
            &[AUTO],
            &Settings { budget_ms: Settings::usual(false).budget_ms, ..self.settings.clone() },
        )?;
        let auto = records.pop_if(|auto| auto.status == Status::Ok).map(|auto| Row::repeating(&auto));
        let is_wanted = |name: &&str| {
            !case.irrelevant_variants.contains(name) && records.iter().all(|failed| failed.variant != *name)
        };
        let row = |name| if name == AUTO { auto.clone() } else { Some(Row::named(name)) };
        let rows = self.variants().into_iter().filter(is_wanted).filter_map(row).collect();
        let job = Job { rows, ..Task::new(&self.worker.entry, &self.device, Vec::new()).job(case, &self.settings) };
        let mut collect =
            |progress| records.extend(if let Progress::Finished(record) = progress { Some(*record) } else { None });
        let mut server = self.worker.server.borrow_mut();
        let mut execution = server.execution(&self.worker.entry, &job, &mut collect)?;
        for row in &job.rows {
            let ControlFlow::Continue(Some(mut contender)) = execution.declare(vec![row.clone()]) else { continue };
            let outcome = execution.prepare(&mut contender).map(|()| {
                measure(&contender.record.clone(), &mut |launches| time(&mut execution, &mut contender, launches));
            });
            let _ = execution.conclude(contender, outcome);
        }
        Ok(records)
    }

    fn run_case(&self, case: &CaseSpec, variants: &[&str], settings: &Settings) -> Result<Vec<Record>> {
        let (task, worker) = (&Task::new(&self.worker.entry, &self.device, Vec::new()), self.worker.clone());
        let rows =
            variants.iter().map(|name| task.entry.kind(name).map(|_| Row::named(name))).collect::<Result<_>>()?;
        let job = Job { rows, export: true, folder: self.folder.clone(), ..task.job(case, settings) };
        let supervisor = &mut Supervisor::with_workers(move |_| Ok(Box::new(worker.clone())));
        let outcome = CaseRun { supervisor, observer: &(), task, case, job, tuner: Tuner::Off }.run()?;
        outcome.refusal.map_or(Ok(outcome.records), |why| Err(Error::Input(why)))
    }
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
