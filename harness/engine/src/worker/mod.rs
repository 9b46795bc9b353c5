//! The worker's side: answering requests until the parent goes away.

mod audit;
mod builders;
mod conclude;
mod doubts;
mod execution;
mod forecast;
mod gauge;
mod launch;
mod peaks;
mod sampler;
mod subject;
mod turns;

pub(crate) use execution::{Contender, Execution};

use crate::job::{Job, Progress, Purpose};
use crate::protocol::{MARK, Reply, Request};
use builders::Builders;
use kernelmark_bench::{Entry, entry};
use kernelmark_device::{Device, Source, exit_at_once, keep_freed_memory};
use kernelmark_model::Result;
use std::io::Write;
use std::rc::Rc;
use std::sync::mpsc;
use subject::Subject;

/// Is the whole program of a worker process.
pub fn serve(entries: &[Entry]) -> ! {
    let (sender, requests) = mpsc::channel();
    // However the parent ends, standard input closes. This thread sees that even while a kernel hangs.
    std::thread::spawn(move || {
        for request in serde_json::Deserializer::from_reader(std::io::stdin()).into_iter().map_while(Result::ok) {
            let _ = sender.send(request);
        }
        exit_at_once(0)
    });
    let mut server = Server { is_a_process: true, ..Server::default() };
    requests.into_iter().for_each(|request| server.answer(entries, request, &mut send));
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
    /// Whether it has its process to itself.
    is_a_process: bool,
    /// The candidates that the last job set up.
    candidates: Vec<Contender>,
    /// With the benchmark, the arguments and the seed that it was made from.
    subject: Option<(String, Subject)>,
    builders: Builders,
    device: Option<Rc<Device>>,
}

impl Server {
    pub fn answer(&mut self, entries: &[Entry], request: Request, reply: &mut dyn FnMut(Reply)) {
        let last = match request {
            Request::Devices => kernelmark_device::list().map(Reply::Devices),
            Request::Peaks(index) => self.device(index).and_then(|device| peaks::measure(&device)).map(Reply::Peaks),
            Request::Build(index, [text, options]) => self.device(index).and_then(|device| {
                device.program(Source { file: String::new(), text, options }).build(&device, 0.0).map(|_| Reply::Done)
            }),
            Request::Run(job) => entry::named(entries, &job.template.benchmark).and_then(|entry| {
                self.execution(entry, &job, &mut |progress| reply(Reply::Progress(progress)))?
                    .run()
                    .map(|()| Reply::Done)
            }),
        };
        reply(last.unwrap_or_else(|error| Reply::Refused(error.to_string())));
    }

    pub fn device(&mut self, index: usize) -> Result<Rc<Device>> {
        if let Some(device) = &self.device {
            return Ok(device.clone());
        }
        let device = Device::open(index)?;
        // On a CPU, the buffers are in this process's heap too, and a compiler would take the cores from a check.
        if self.is_a_process && !device.info.is_cpu() {
            keep_freed_memory();
            self.builders = Builders::for_device(&device);
        }
        Ok(self.device.insert(device).clone())
    }

    pub fn forget_problem(&mut self) {
        (self.candidates, self.subject) = Default::default();
    }

    /// Makes the job's problem, unless that is the last one.
    pub fn execution<'a>(
        &'a mut self,
        entry: &'a Entry,
        job: &'a Job,
        report: &'a mut dyn FnMut(Progress),
    ) -> Result<Execution<'a>> {
        let (case, device) = (&job.template, self.device(job.template.device_index)?);
        let key = format!("{} {:?} {}", case.benchmark, case.arguments, job.settings.seed);
        let whole = match self.subject.take().filter(|(kept, _)| *kept == key) {
            Some((_, subject)) => subject,
            None => {
                self.forget_problem();
                Subject::new(entry.generate(&case.arguments, job.settings.seed)?)
            }
        };
        let whole = &self.subject.insert((key, whole)).1;
        let is_wanted =
            |kept: &Contender| job.purpose == Purpose::Results && job.rows.iter().any(|row| row.is_like(&kept.rows[0]));
        self.candidates.retain(is_wanted);
        let excerpt = matches!(job.purpose, Purpose::Search { .. }).then(|| whole.excerpt()).flatten();
        let (subject, builders, candidates) = (excerpt.unwrap_or(whole), &mut self.builders, &mut self.candidates);
        Ok(Execution { device, entry, whole, subject, job, report, builders, candidates, state: Default::default() })
    }
}
