//! The worker's side: answering requests until the parent goes away.

mod audit;
mod builders;
mod conclude;
mod doubts;
mod execution;
mod export;
mod forecast;
mod gauge;
mod launch;
mod peaks;
mod sampler;
mod sensors;
mod subject;
mod sustain;
mod turns;

pub(crate) use execution::{Contender, Execution};

use crate::job::{Job, Progress, Purpose};
use crate::protocol::{MARK, Reply, Request};
use builders::Builders;
use kernelmark_bench::{Entry, entry};
use kernelmark_device::{Device, Source, exit_at_once, keep_freed_memory};
use kernelmark_model::{Manifest, Result};
use sensors::Card;
use std::ffi::OsString;
use std::io::Write;
use std::rc::Rc;
use std::sync::mpsc;
use subject::Subject;

/// Is the whole program of a worker process. `extended` adds a job's manifests to the entries.
pub fn serve(entries: &[Entry], extended: fn(&[Entry], &[Manifest]) -> Result<Vec<Entry>>) -> ! {
    let (sender, requests) = mpsc::channel();
    // However the parent ends, standard input closes. This thread sees that even while a kernel hangs.
    std::thread::spawn(move || {
        for request in serde_json::Deserializer::from_reader(std::io::stdin()).into_iter().map_while(Result::ok) {
            let _ = sender.send(request);
        }
        exit_at_once(0)
    });
    let mut server = Server { environment: Some(std::env::vars_os().collect()), ..Server::default() };
    // Every job of a worker has the same manifests.
    let mut own = None;
    for request in requests {
        if let (Request::Run(job) | Request::Rehearse(job), None) = (&request, &own) {
            own = Some(extended(entries, &job.settings.manifests));
        }
        match &own {
            Some(Err(error)) => send(Reply::Refused(error.to_string())),
            known => server.answer(known.iter().flatten().next().map_or(entries, Vec::as_slice), request, &mut send),
        }
    }
    exit_at_once(0)
}

fn send(reply: Reply) {
    let sent = serde_json::to_string(&reply).map_err(std::io::Error::from).and_then(|json| {
        let mut out = std::io::stdout().lock();
        out.write_all(format!("{MARK}{json}\n").as_bytes()).and_then(|()| out.flush())
    });
    if sent.is_err() {
        exit_at_once(1);
    }
}

/// What a worker has from one job to the next: the tuner and `auto` send several for one problem.
#[derive(Default)]
pub(crate) struct Server {
    /// If it has its process to itself, the variables that this began with. Khronos's loader cuts `OCL_ICD_FILENAMES`
    /// short in place, which would hide drivers from the builders.
    environment: Option<Vec<(OsString, OsString)>>,
    /// That of the last job, and those that have been rehearsed.
    case: Option<Case>,
    upcoming: Vec<Case>,
    builders: Builders,
    device: Option<Rc<Device>>,
    /// From the first job that is timed.
    card: Option<Card>,
}

struct Case {
    /// The benchmark, the arguments and the seed that it was made from.
    key: String,
    /// The candidates that are set up.
    candidates: Vec<Contender>,
    subject: Subject,
}

impl Server {
    pub fn answer(&mut self, entries: &[Entry], request: Request, reply: &mut dyn FnMut(Reply)) {
        let last = match request {
            Request::Devices => kernelmark_device::list().map(Reply::Devices),
            Request::Peaks(index) => self.device(index).and_then(|device| {
                self.open_card(&device);
                peaks::measure(&device).map(Reply::Peaks)
            }),
            Request::Build(index, [text, options]) => self.device(index).and_then(|device| {
                device.program(Source { file: String::new(), text, options }).build(&device, 0.0).map(|_| Reply::Done)
            }),
            Request::Run(job) => entry::named(entries, &job.template.benchmark).and_then(|entry| {
                self.execution(entry, &job, &mut |progress| reply(Reply::Progress(progress)))?
                    .run()
                    .map(|()| Reply::Done)
            }),
            Request::Rehearse(job) => self.rehearse(entries, &job).map(|()| Reply::Done),
        };
        reply(last.unwrap_or_else(|error| Reply::Refused(error.to_string())));
    }

    fn rehearse(&mut self, entries: &[Entry], job: &Job) -> Result<()> {
        let device = self.device(job.template.device_index)?;
        if self.builders.exist() {
            self.execution(entry::named(entries, &job.template.benchmark)?, job, &mut drop)?.rehearse();
            self.upcoming.extend(self.case.take());
            let held = self.upcoming.iter().flat_map(|case| &case.candidates).map(|kept| kept.runner.bytes());
            if held.sum::<u64>() > device.usable_memory() / 4 {
                self.upcoming.last_mut().into_iter().for_each(|case| case.candidates.clear());
            }
        }
        Ok(())
    }

    pub fn device(&mut self, index: usize) -> Result<Rc<Device>> {
        if let Some(device) = &self.device {
            return Ok(device.clone());
        }
        let device = Device::open(index)?;
        // On a CPU, the buffers are in this process's heap too, and a compiler would take the cores from a check.
        if let Some(environment) = self.environment.clone().filter(|_| !device.info.is_cpu()) {
            keep_freed_memory();
            self.builders = Builders::for_device(&device, environment);
        }
        Ok(self.device.insert(device).clone())
    }

    /// That goes on in the background.
    fn open_card(&mut self, device: &Device) {
        self.card = self.card.take().or_else(|| Card::of(&device.info));
    }

    pub fn forget_problem(&mut self) {
        self.case = None;
    }

    /// Makes the job's problem, unless that is the last one.
    pub fn execution<'a>(
        &'a mut self,
        entry: &'a Entry,
        job: &'a Job,
        report: &'a mut dyn FnMut(Progress),
    ) -> Result<Execution<'a>> {
        let (case, device) = (&job.template, self.device(job.template.device_index)?);
        if job.settings.budget_ms.is_some() {
            self.open_card(&device);
        }
        let key = format!("{} {:?} {}", case.benchmark, case.arguments, job.settings.seed);
        let rehearsed = self.upcoming.extract_if(.., |case| case.key == key).last();
        let case = match self.case.take().filter(|case| case.key == key).or(rehearsed) {
            Some(case) => case,
            None => {
                let subject = Subject::new(entry.generate(&case.arguments, job.settings.seed)?);
                Case { key, candidates: Vec::new(), subject }
            }
        };
        let Case { candidates, subject: whole, .. } = self.case.insert(case);
        let (whole, is_tuning) = (&*whole, matches!(job.purpose, Purpose::Tuning { .. }));
        let is_wanted = |kept: &Contender| job.rows.iter().any(|row| row.is_like(&kept.rows[0]));
        candidates.retain(|kept| job.purpose == Purpose::Turn || !is_tuning && is_wanted(kept));
        if job.settings.launches.is_some() {
            device.forgo_calibration();
        }
        if job.settings.launches.is_some() || job.settings.cold_builds {
            self.builders = Builders::default();
        }
        let excerpt = matches!(job.purpose, Purpose::Search { .. }).then(|| whole.excerpt()).flatten();
        let (subject, builders, card) = (excerpt.unwrap_or(whole), &mut self.builders, self.card.as_mut());
        Ok(Execution {
            device,
            card,
            entry,
            whole,
            subject,
            job,
            report,
            builders,
            candidates,
            state: Default::default(),
        })
    }
}
