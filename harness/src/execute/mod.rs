//! Running one case on one device: predict, set up, audit, sample in turns, and check again.

mod audit;
mod forecast;
mod job;
mod launch;
mod turns;

pub(crate) use job::{Job, Progress};

use crate::device::Device;
use crate::entry::{AUTO, Problem};
use crate::measure::{Launched, Runner, Sampler, Settings, Ticks};
use crate::params::Values;
use crate::record::{Record, Status};
use crate::report::write_atomically;
use crate::{Arithmetic, Entry, Error, Outputs, Result, Setup, note};
use std::collections::HashSet;
use std::rc::Rc;

/// A job under way.
pub(crate) struct Execution<'a> {
    pub device: &'a Rc<Device>,
    pub entry: &'a Entry,
    pub problem: &'a dyn Problem,
    pub job: &'a Job,
    pub report: &'a mut dyn FnMut(Progress),
}

/// A variant that is set up.
pub(crate) struct Contender {
    pub record: Record,
    runner: Box<dyn Runner>,
    /// The time of its last launch or, before any, the prediction.
    expected_ms: f64,
    /// The digests of its outputs that have passed the check.
    passed: HashSet<u32>,
    /// When it was set up.
    since: Option<Ticks>,
}

impl Execution<'_> {
    /// Reports one record for each variant. A driver's error ends the job early, since it may have ruined the context.
    pub fn run(&mut self) -> Result<()> {
        if let Some(root) = &self.job.settings.save_arrays {
            for (name, array) in self.problem.inputs() {
                array.save(root, &self.job.template.case, name)?;
            }
        }
        let mut queue = turns::Queue::new();
        for variant in &self.job.variants {
            let mut record = self.blank(variant);
            let goes_on = match (self.start(&mut record), self.job.settings.budget_ms) {
                (Ok((contender, later)), Some(budget)) => {
                    queue.push_back((contender, Sampler::new(budget, self.job.settings.cache, &later)));
                    let held: u64 = queue.iter().map(|(contender, _)| contender.runner.bytes()).sum();
                    held <= self.device.info.usable_memory() / 4 || self.take_turns(&mut queue)
                }
                (Ok((contender, ..)), None) => self.conclude(contender, Ok(())),
                (Err(error), _) => self.announce(record, Err(error)),
            };
            if !goes_on {
                return Ok(());
            }
        }
        self.take_turns(&mut queue);
        Ok(())
    }

    pub fn blank(&self, variant: &str) -> Record {
        let arithmetic = Some(self.problem.arithmetic()).filter(|arithmetic| *arithmetic != Arithmetic::F32);
        let avoidable_work = Some(self.problem.avoidable_work()).filter(|work| *work != Default::default());
        Record { work: self.problem.work(), avoidable_work, arithmetic, ..self.job.blank(self.entry, variant) }
    }

    /// Sets a variant up and audits it, which gives its launches after the first. `auto` takes its first choice that
    /// runs. After an error, `record` has what was known by then.
    pub fn start(&mut self, record: &mut Record) -> Result<(Contender, Vec<Launched>)> {
        if record.variant != AUTO {
            return self.start_concrete(record);
        }
        let (blank, mut reasons) = (record.clone(), Vec::new());
        for choice in self.problem.auto(&self.device.info) {
            *record = Record { chosen: Some(choice.to_owned()), ..blank.clone() };
            match self.start_concrete(record) {
                Err(Error::Unsupported(reason)) => reasons.push(format!("{choice}: {reason}")),
                outcome => return outcome,
            }
        }
        *record = blank;
        Err(Error::Unsupported(reasons.join("; ")))
    }

    fn start_concrete(&mut self, record: &mut Record) -> Result<(Contender, Vec<Launched>)> {
        (self.report)(Progress::Working(record.variant.clone()));
        record.kind = self.entry.kind(record.concrete_variant())?;
        let expected_ms = self.forecast(record)?;
        let mut contender = self.set_up(record, self.problem, &self.job.settings, expected_ms)?;
        self.audit(&mut contender).map(|later| (contender, later))
    }

    fn set_up(
        &self,
        record: &mut Record,
        problem: &dyn Problem,
        settings: &Settings,
        expected_ms: f64,
    ) -> Result<Contender> {
        let (name, untuned) = (record.concrete_variant().to_owned(), Values::new());
        let tuned = self.job.tuned.get(&name).unwrap_or(&untuned);
        record.tuned = !tuned.is_empty();
        let mut setup = Setup::new(self.device, self.entry.assets, settings, tuned, record);
        problem.set_up(&name, &mut setup)?;
        let runner = setup.finish();
        record.held_bytes = Some(runner.bytes().saturating_sub(record.costs.workspace_bytes));
        Ok(Contender { record: record.clone(), runner, expected_ms, passed: HashSet::new(), since: Ticks::now() })
    }

    /// The variant set up for another problem than the case's own, if it takes that.
    fn aside(&self, record: &Record, problem: &dyn Problem, expected_ms: f64) -> Result<Option<Contender>> {
        let settings = Settings { print_source: false, ..self.job.settings.clone() };
        match self.set_up(&mut record.clone(), problem, &settings, expected_ms) {
            Err(Error::Unsupported(_)) => Ok(None),
            outcome => outcome.map(Some),
        }
    }

    /// Makes a variant's last checks unless it has failed, reports its result, and returns whether the job can go on.
    pub fn conclude(&mut self, mut contender: Contender, so_far: Result<()>) -> bool {
        let outputs = so_far.and_then(|()| self.verify_last(&mut contender));
        let Contender { mut record, runner, expected_ms, .. } = contender;
        drop(runner);
        let outcome = outputs.and_then(|outputs| {
            self.verify_exactly(&record, expected_ms)?;
            self.keep(&mut record, &outputs)
        });
        self.announce(record, outcome)
    }

    pub fn announce(&mut self, mut record: Record, outcome: Result<()>) -> bool {
        if self.job.folder.is_some() && self.job.variants.first() == Some(&record.variant) {
            record.sketch = self.problem.sketch();
        }
        let ruined = matches!(outcome, Err(Error::Driver(_)));
        (self.report)(Progress::Finished(Box::new(match outcome {
            Ok(()) => Record { status: Status::Ok, ..record },
            Err(error @ Error::Wrong(_)) => record.ended(Status::Wrong, error),
            Err(error @ (Error::Unsupported(_) | Error::TooSlow(_))) => record.ended(Status::Skipped, error),
            Err(error) => record.ended(Status::Error, error),
        })));
        !ruined
    }

    /// Makes what is wanted of an output that has passed every check. Files are of `auto`'s or, without `auto`, of any.
    fn keep(&self, record: &mut Record, outputs: &Outputs) -> Result<()> {
        record.tallies = self.problem.tallies(outputs).iter().map(|(name, n)| (name.to_string(), *n)).collect();
        if self.job.export {
            self.problem.export(outputs)?;
        }
        let speaks_for_all = record.variant == AUTO || self.job.variants.iter().all(|name| name != AUTO);
        let Some(folder) = self.job.folder.as_ref().filter(|_| speaks_for_all) else { return Ok(()) };
        let files = self.problem.files(outputs)?;
        for (name, bytes) in &files {
            std::fs::create_dir_all(folder).map_err(Error::at(folder))?;
            write_atomically(&folder.join(name), |file| file.write_all(bytes))?;
            record.files.push([folder.file_name().unwrap_or_default(), name.as_ref()].iter().collect());
        }
        if !files.is_empty() {
            let names: Vec<_> = files.iter().map(|(name, _)| *name).collect();
            note!("{} of {} are in {}", names.join(", "), record.variant, folder.display());
        }
        Ok(())
    }
}
