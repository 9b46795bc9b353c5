//! The worker's side: answer requests until the parent goes away.

use super::{MARK, Reply, Request};
use crate::device::{self, Device};
use crate::entry::{self, Problem};
use crate::execute::{Execution, Job};
use crate::peaks::Peaks;
use crate::{Entry, Result};
use std::io::Write;
use std::rc::Rc;
use std::sync::mpsc;

/// What is kept from one job to the next: the tuner sends many for one problem.
#[derive(Default)]
struct Kept {
    device: Option<Rc<Device>>,
    problem: Option<(String, Box<dyn Problem>)>,
}

pub(crate) fn serve(entries: &[Entry]) -> ! {
    let (sender, requests) = mpsc::channel();
    // However the parent ends, standard input closes. This thread sees that even while a kernel hangs.
    std::thread::spawn(move || {
        for request in serde_json::Deserializer::from_reader(std::io::stdin()).into_iter().map_while(Result::ok) {
            let _ = sender.send(request);
        }
        device::exit_at_once(0)
    });
    let mut kept = Kept::default();
    for request in requests {
        let reply = match request {
            Request::Devices => device::list().map(Reply::Devices),
            Request::Peaks(index) => kept.device(index).and_then(|device| Peaks::measure(&device)).map(Reply::Peaks),
            Request::Run(job) => kept.run(entries, &job).map(|()| Reply::Done),
        };
        send(&reply.unwrap_or_else(|error| Reply::Refused(error.to_string())));
    }
    device::exit_at_once(0)
}

impl Kept {
    fn device(&mut self, index: usize) -> Result<Rc<Device>> {
        let kept = self.device.take().filter(|device| device.info.index == index);
        Ok(self.device.insert(kept.map_or_else(|| Device::open(index), Ok)?).clone())
    }

    fn run(&mut self, entries: &[Entry], job: &Job) -> Result<()> {
        let case = &job.template;
        let (entry, device) = (entry::named(entries, &case.benchmark)?, &self.device(case.device_index)?);
        let key = format!("{} {:?} {}", case.benchmark, case.arguments, job.settings.seed);
        let problem = match self.problem.take().filter(|(kept, _)| *kept == key) {
            Some((_, problem)) => problem,
            None => entry.generate(&case.arguments, job.settings.seed)?,
        };
        let problem = &*self.problem.insert((key, problem)).1;
        Execution { device, entry, problem, job, report: &mut |progress| send(&Reply::Progress(progress)) }.run()
    }
}

fn send(reply: &Reply) {
    let sent = serde_json::to_string(reply).map_err(std::io::Error::from).and_then(|json| {
        let mut out = std::io::stdout().lock();
        out.write_all(format!("{MARK}{json}\n").as_bytes()).and_then(|()| out.flush())
    });
    if sent.is_err() {
        device::exit_at_once(1);
    }
}
