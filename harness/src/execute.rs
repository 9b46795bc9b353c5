//! Running one case on one device: set up, check, sample in turns, check again.

use crate::check::Mismatch;
use crate::device::Device;
use crate::entry::{AUTO, Problem};
use crate::measure::{Cache, Runner, Sampler, Settings, Timer, doubts, gauge_us};
use crate::params::Values;
use crate::record::{Kind, Record, Status, TOO_SLOW};
use crate::report::write_atomically;
use crate::{Arithmetic, Entry, Error, Outputs, Result, Setup, Work};
use serde::{Deserialize, Serialize};
use std::collections::{HashMap, VecDeque};
use std::path::PathBuf;
use std::rc::Rc;
use std::time::{Duration, Instant};

/// The pause after a turn that would slow the next variant. A threaded host library spins for a while after its last
/// call, and tensor cores draw so much power that the card lowers its clock.
const SETTLE: Duration = Duration::from_millis(120);

/// Some variants of one case.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Job {
    /// The fields that all of the job's records share: benchmark, device and case.
    pub template: Record,
    pub variants: Vec<String>,
    pub settings: Settings,
    /// The tuner's parameters, by variant.
    pub tuned: HashMap<String, Values>,
    /// The work on which each variant was too slow before. It is not tried on as much or more.
    pub too_slow: HashMap<String, Work>,
    /// Sampling stops at once when a warm launch takes longer than this.
    pub give_up_ms: Option<f64>,
    /// Whether an output may be written for the user; not for the harness's own trials, nor in a repeat.
    pub export: bool,
    /// Where the files that a benchmark makes of its output go.
    pub folder: Option<PathBuf>,
}

impl Job {
    /// A variant's record before anything is known about it.
    pub fn blank(&self, entry: &Entry, variant: &str) -> Record {
        Record { variant: variant.to_owned(), kind: entry.kind(variant).unwrap_or_default(), ..self.template.clone() }
    }
}

/// What a job reports as it goes, so that a crash or a hang can be laid at one variant's door.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Progress {
    /// The variant is building, copying or being checked.
    Working(String),
    /// The variant's commands are on the device, which the launch limit applies to.
    Launching(Box<Record>),
    Finished(Box<Record>),
}

/// Why a variant has no result.
pub(crate) enum Failure {
    Wrong(Mismatch),
    Error(Error),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

impl Failure {
    pub fn ends(self, record: Record) -> Record {
        match self {
            Self::Wrong(mismatch) => record.ended(Status::Wrong, mismatch),
            Self::Error(error @ Error::Unsupported(_)) => record.ended(Status::Skipped, error),
            Self::Error(error) => record.ended(Status::Error, error),
        }
    }
}

/// A job under way.
pub(crate) struct Execution<'a> {
    pub device: &'a Rc<Device>,
    pub entry: &'a Entry,
    pub problem: &'a dyn Problem,
    pub job: &'a Job,
    pub report: &'a mut dyn FnMut(Progress),
}

/// A variant that has passed its first check.
struct Contender {
    record: Record,
    runner: Box<dyn Runner>,
    sampler: Sampler,
}

impl Execution<'_> {
    /// Reports one record for each variant. A driver's error ends the job early, since it may have ruined the context.
    pub fn run(&mut self) -> Result<()> {
        if let Some(root) = &self.job.settings.save_arrays {
            for (name, array) in self.problem.inputs() {
                array.save(root, &self.job.template.case, name)?;
            }
        }
        let mut contenders = VecDeque::new();
        for variant in &self.job.variants {
            let mut record = self.blank(variant);
            match (self.start(&mut record), self.job.settings.budget_ms) {
                (Ok((runner, ms)), Some(budget)) => {
                    let sampler = Sampler::new(budget, self.job.settings.cache, ms);
                    contenders.push_back(Contender { record, runner, sampler });
                }
                (outcome, _) => {
                    if !self.conclude(record, outcome.map(drop)) {
                        return Ok(());
                    }
                }
            }
            let held: u64 = contenders.iter().map(|contender| contender.runner.bytes()).sum();
            if held > self.device.info.global_memory / 4 && !self.race(&mut contenders) {
                return Ok(());
            }
        }
        self.race(&mut contenders);
        Ok(())
    }

    pub fn blank(&self, variant: &str) -> Record {
        let arithmetic = Some(self.problem.arithmetic()).filter(|arithmetic| *arithmetic != Arithmetic::F32);
        Record { work: self.problem.work(), arithmetic, ..self.job.blank(self.entry, variant) }
    }

    /// Reports a variant's result, and returns whether the job can go on.
    fn conclude(&mut self, mut record: Record, outcome: Result<(), Failure>) -> bool {
        if self.job.folder.is_some() && self.job.variants.first() == Some(&record.variant) {
            record.sketch = self.problem.sketch();
        }
        let ruined = matches!(outcome, Err(Failure::Error(Error::Driver(_))));
        (self.report)(Progress::Finished(Box::new(match outcome {
            Ok(()) => Record { status: Status::Ok, ..record },
            Err(failure) => failure.ends(record),
        })));
        !ruined
    }

    /// Sets a variant up and checks its first launch, whose time it returns. `auto` takes its first choice that runs.
    pub fn start(&mut self, record: &mut Record) -> Result<(Box<dyn Runner>, f64), Failure> {
        let (blank, work) = (record.clone(), record.work);
        if self
            .job
            .too_slow
            .get(&blank.variant)
            .is_some_and(|slow| slow.flops <= work.flops && slow.bytes <= work.bytes)
        {
            return Err(Error::Unsupported(format!("{TOO_SLOW} on a smaller case; see --launch-limit")).into());
        }
        if blank.variant != AUTO {
            return self.start_concrete(record);
        }
        let mut reasons = Vec::new();
        for choice in self.problem.auto(&self.device.info) {
            *record = Record { chosen: Some(choice.to_owned()), ..blank.clone() };
            match self.start_concrete(record) {
                Err(Failure::Error(Error::Unsupported(reason))) => reasons.push(format!("{choice}: {reason}")),
                outcome => return outcome,
            }
        }
        *record = blank;
        Err(Error::Unsupported(reasons.join("; ")).into())
    }

    fn start_concrete(&mut self, record: &mut Record) -> Result<(Box<dyn Runner>, f64), Failure> {
        (self.report)(Progress::Working(record.variant.clone()));
        let (name, untuned) = (record.concrete_variant().to_owned(), Values::new());
        let tuned = self.job.tuned.get(&name).unwrap_or(&untuned);
        (record.kind, record.tuned) = (self.entry.kind(&name)?, !tuned.is_empty());
        let mut setup = Setup::new(self.device, self.entry.assets, &self.job.settings, tuned, record);
        self.problem.set_up(&name, &mut setup)?;
        let mut runner = setup.finish();
        record.held_bytes = Some(runner.bytes().saturating_sub(record.costs.workspace_bytes));
        let ms = self.launch(record, |alive| {
            runner.poison().and_then(|()| runner.restore()).and_then(|()| runner.run_watched(1, alive))
        })?;
        self.verify(record, &mut *runner, true)?;
        Ok((runner, ms))
    }

    /// `commands` is given a function that starts the launch limit again.
    fn launch<T>(&mut self, record: &Record, commands: impl FnOnce(&mut dyn FnMut()) -> Result<T>) -> Result<T> {
        let mut announce = || (self.report)(Progress::Launching(Box::new(record.clone())));
        announce();
        let (mut last, gap_ms) = (Instant::now(), self.job.settings.launch_limit_ms / 20.0);
        let outcome = commands(&mut || {
            if last.elapsed().as_secs_f64() * 1e3 > gap_ms {
                announce();
                last = Instant::now();
            }
        });
        (self.report)(Progress::Working(record.variant.clone()));
        outcome
    }

    /// Checks what the last launch left. After the `first` launch, outputs are also saved where that was asked for.
    pub fn verify(&self, record: &mut Record, runner: &mut dyn Runner, first: bool) -> Result<(), Failure> {
        let mut readback = runner.read_back()?;
        readback.outputs.transformed = record.transform_bound;
        record.costs.download_ms = readback.download_ms;
        if let (Some(root), true) = (&self.job.settings.save_arrays, first) {
            self.problem.output(&readback.outputs).save(root, &record.case, &format!("{}.out", record.variant))?;
        }
        let verdict = readback.overrun.map_or_else(|| self.problem.check(&readback.outputs), Err);
        let place = if first { "" } else { "the first launch was right, but in the last one " };
        record.accuracy = Some(verdict.map_err(|why| Failure::Wrong(Mismatch(format!("{place}{why}"))))?);
        record.tallies =
            self.problem.tallies(&readback.outputs).iter().map(|(name, n)| (name.to_string(), *n)).collect();
        if first && self.job.export {
            self.problem.export(&readback.outputs)?;
        }
        if !first || self.job.settings.budget_ms.is_none() {
            self.save_files(record, &readback.outputs)?;
        }
        Ok(())
    }

    /// Saves the files made of `auto`'s output or, without `auto`, of any variant's.
    fn save_files(&self, record: &mut Record, outputs: &Outputs) -> Result<()> {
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
            eprintln!("{} of {} are in {}", names.join(", "), record.variant, folder.display());
        }
        Ok(())
    }

    /// Gives the contenders turns until each has a result, and returns whether the job can go on.
    fn race(&mut self, contenders: &mut VecDeque<Contender>) -> bool {
        while let Some(mut contender) = contenders.pop_front() {
            let outcome = self.turn(&mut contender);
            if contender.runner.timer() == Timer::HostClock || contender.record.kind == Kind::OpenclPtx {
                std::thread::sleep(SETTLE);
            }
            match outcome {
                Ok(false) => contenders.push_back(contender),
                outcome => {
                    if !self.conclude(contender.record, outcome.map(drop)) {
                        return false;
                    }
                }
            }
        }
        true
    }

    /// Takes some samples, and returns whether they were the last.
    fn turn(&mut self, contender: &mut Contender) -> Result<bool, Failure> {
        let Contender { record, runner, sampler } = contender;
        let mut hopeless = false;
        for done in 0.. {
            if !sampler.wants_warm_up(done) || (hopeless && sampler.batch() == 1) {
                break;
            }
            runner.restore()?;
            let ms = self.launch(record, |alive| runner.run_watched(sampler.batch(), alive))?;
            sampler.warmed_up(ms);
            hopeless = self.job.give_up_ms.is_some_and(|limit| ms > limit);
        }
        let turn = sampler.turn();
        while !hopeless && !sampler.has_enough() {
            if sampler.turn() != turn {
                return Ok(false);
            }
            let ms = self.sample(record, &mut **runner, sampler)?;
            hopeless = self.job.give_up_ms.is_some_and(|limit| ms > limit);
        }
        runner.poison()?;
        self.sample(record, &mut **runner, sampler)?;
        self.verify(record, &mut **runner, false)?;
        let stages = self.launch(record, |_| runner.stages())?;
        let (timing, wall_ms) = sampler.finish(runner.timer(), stages);
        if timing.median_ms <= 0.0 {
            return Err(Error::Driver("the device's timer gave a time of zero".into()).into());
        }
        record.warnings = doubts(&timing, wall_ms);
        record.timing = Some(timing);
        Ok(true)
    }

    fn sample(&mut self, record: &Record, runner: &mut dyn Runner, sampler: &mut Sampler) -> Result<f64> {
        let since = |start: Instant| start.elapsed().as_secs_f64() * 1e3;
        let begun = Instant::now();
        runner.restore()?;
        match self.job.settings.cache {
            Cache::Cold => self.device.evict_cache()?,
            Cache::Warm => self.device.finish()?,
        }
        let (ms, wall_ms) = self.launch(record, |alive| {
            let launched = Instant::now();
            Ok((runner.run_watched(sampler.batch(), alive)?, since(launched)))
        })?;
        sampler.gauge_us.extend((self.device.info.is_cpu() || runner.timer() == Timer::HostClock).then(gauge_us));
        sampler.add(ms, wall_ms, since(begun));
        Ok(ms)
    }
}
