//! Running one case on one device: set up, predict, audit, sample in turns, and check again.

use super::builders::Builders;
use super::gauge::Ticks;
use super::sampler::Launched;
use super::sensors::Card;
use super::subject::Subject;
use super::turns::Queue;
use crate::job::{Job, Progress, Purpose, Row};
use kernelmark_bench::entry::Problem;
use kernelmark_bench::{Array, Declared, Entry, Setup, note};
use kernelmark_device::{Device, Program, Runner};
use kernelmark_model::files::is_named_in;
use kernelmark_model::{Arithmetic, Cause, Error, Kind, Record, Result, Settings, Timer};
use std::collections::HashSet;
use std::ops::ControlFlow;
use std::path::Path;
use std::rc::Rc;
use std::time::Instant;

/// A job under way.
pub(crate) struct Execution<'a> {
    pub(super) device: Rc<Device>,
    pub(super) card: Option<&'a mut Card>,
    pub(super) entry: &'a Entry,
    /// The case's problem, and the one that runs: the same, or its excerpt.
    pub(super) whole: &'a Subject,
    pub(super) subject: &'a Subject,
    pub(super) job: &'a Job,
    pub(super) report: &'a mut dyn FnMut(Progress),
    pub(super) builders: &'a mut Builders,
    /// Those that a rehearsal or a search has set up, for the job after it.
    pub(super) candidates: &'a mut Vec<Contender>,
    pub(super) state: State,
}

#[derive(Default)]
pub(super) struct State {
    /// When the device will have recovered from the launches so far.
    pub settled_at: Option<Instant>,
    /// The least time of any single launch of an audit, and of any launch in a sample.
    pub best_single_ms: Option<f64>,
    pub best_sample_ms: Option<f64>,
}

/// A variant that is set up.
pub(crate) struct Contender {
    /// Those that launch the same, and so share one measurement. The record has the name of the first.
    pub(super) rows: Vec<Row>,
    pub record: Record,
    pub(super) runner: Box<dyn Runner>,
    pub(super) programs: Vec<Program>,
    pub(super) output_bytes: usize,
    /// Whether it is a host function with no threads of its own.
    pub(super) is_serial: bool,
    /// The time of its last launch or, before any, the prediction.
    pub(super) expected_ms: Option<f64>,
    pub(super) has_launched: bool,
    pub(super) checks: Checks,
    /// When it was ready for its turns.
    pub(super) since: Option<Ticks>,
}

impl Contender {
    /// Whether it is a peer that runs on the host's processor, whatever the device is.
    pub(super) fn is_on_host(&self) -> bool {
        self.record.kind == Kind::Peer && self.runner.timer() == Timer::HostClock
    }
}

/// The checks that a variant has passed.
#[derive(Default)]
pub(super) struct Checks {
    /// The digests of its outputs.
    pub digests: HashSet<u32>,
    /// What the host waited for its first launch, in which some drivers finish building.
    pub first_wall_ms: f64,
    /// The launches of its audit after the first, and the time that they took with their checks.
    pub launches: Vec<Launched>,
    pub spent_ms: f64,
    /// Whether any output has needed the looser bound.
    pub were_looser: bool,
    pub has_solved_twin: bool,
}

impl Execution<'_> {
    /// Reports one record for each row. A driver's error ends the job early, since it may have ruined the context.
    pub fn run(&mut self) -> Result<()> {
        if let Some(root) = &self.job.settings.save_arrays {
            for (name, array) in self.subject.problem.inputs() {
                self.save(&array, root, name)?;
            }
        }
        // A case this large may need the memory that the builders hold.
        if self.whole.problem.work().bytes > self.device.usable_memory() as f64 / 8.0 {
            *self.builders = Builders::default();
        }
        let _ = self.run_rows();
        if self.job.purpose == Purpose::Turn {
            self.settle();
        }
        Ok(())
    }

    /// Sets the job's rows up and orders their programs.
    pub fn rehearse(&mut self) {
        self.builders.start();
        for row in &self.job.rows {
            let contender = self.declare(vec![row.clone()]).continue_value().flatten();
            contender.iter().for_each(|contender| self.order_trial(contender));
            self.candidates.extend(contender.filter(|contender| self.has_room_for(contender)));
        }
    }

    /// Variants are set up as far ahead as a quarter of the memory allows, so that they take turns, and so that their
    /// programs are built side by side.
    fn run_rows(&mut self) -> ControlFlow<()> {
        let (mut declared, mut queue, mut rest) = (Vec::<Contender>::new(), Queue::new(), self.job.rows.clone());
        while let Some(first) = rest.first().cloned() {
            declared.extend(self.declare(rest.extract_if(.., |row| row.is_like(&first)).collect())?);
            let held = declared.iter().chain(queue.iter().map(|(contender, _)| contender));
            let is_full = held.map(|contender| contender.runner.bytes()).sum::<u64>() > self.device.usable_memory() / 4;
            if is_full || rest.is_empty() || !self.builders.exist() {
                declared.drain(..).try_for_each(|contender| self.start(contender, &mut queue))?;
            }
            if is_full || rest.is_empty() {
                self.take_turns(&mut queue)?;
            }
        }
        ControlFlow::Continue(())
    }

    /// Sets rows that are alike up, or reports why they cannot be.
    pub fn declare(&mut self, rows: Vec<Row>) -> ControlFlow<(), Option<Contender>> {
        (self.report)(Progress::Working(rows[0].name.clone()));
        if let Some(at) = self.candidates.iter().position(|kept| kept.rows[0].is_like(&rows[0])) {
            let kept = self.candidates.remove(at);
            return ControlFlow::Continue(Some(Contender { record: rows[0].labelled(kept.record), rows, ..kept }));
        }
        let problem = &*self.subject.problem;
        let arithmetic = Some(problem.arithmetic()).filter(|arithmetic| *arithmetic != Arithmetic::F32);
        let avoidable_work = Some(problem.avoidable_work()).filter(|work| *work != Default::default());
        let counted = problem.counted().map(|(name, count)| (name.into(), count as u64));
        let mut record = Record {
            work: problem.work(),
            avoidable_work,
            counted,
            arithmetic,
            ..self.job.blank(self.entry, &rows[0])
        };
        match self.set_up_new(&rows, &mut record) {
            Ok(contender) => ControlFlow::Continue(Some(Contender { rows, ..contender })),
            Err(error) => self.announce(&rows, record, Err(error)).map_continue(|()| None),
        }
    }

    fn set_up_new(&mut self, rows: &[Row], record: &mut Record) -> Result<Contender> {
        if !rows.iter().any(|row| self.admits(row)) {
            return Err(Error::Unsupported("is not a candidate on this case".into()));
        }
        let mut expected_ms = rows.iter().find_map(|row| row.expected_ms).or(self.job.settings.launches.map(|_| 0.0));
        // A peer launches, and times its algorithms, while it is being set up.
        if record.kind == Kind::Peer {
            self.builders.rest();
            self.settle();
            expected_ms = Some(expected_ms.map_or_else(|| self.forecast(&rows[0], record, None), Ok)?);
        }
        let contender = match self.set_up(&rows[0], record, &*self.subject.problem, &self.job.settings) {
            Err(error) if error.cause() == Cause::Build => return self.export_refused(rows, record).and(Err(error)),
            outcome => outcome?,
        };
        self.export(rows, record, None)?;
        self.builders.order(&contender.programs);
        Ok(Contender { expected_ms, ..contender })
    }

    /// Saves an array of this case, but never over a file that the case reads.
    pub(super) fn save(&self, array: &Array, root: &Path, name: &str) -> Result<()> {
        let Record { case, arguments, .. } = &self.job.template;
        let path = Array::path(root, case, name);
        if is_named_in(arguments, &path) {
            note!("note: {} is an input, and is left as it is", path.display());
            return Ok(());
        }
        array.save(root, case, name)
    }

    pub(super) fn admits(&self, row: &Row) -> bool {
        let problem = &self.whole.problem;
        row.candidate_up_to
            .is_none_or(|gflop| problem.work().flops / 1e9 <= gflop && problem.admits(&row.variant, &self.device.info))
    }

    /// After an error, `record` has what was known by then.
    pub(super) fn set_up(
        &self,
        row: &Row,
        record: &mut Record,
        problem: &dyn Problem,
        settings: &Settings,
    ) -> Result<Contender> {
        let params = if row.params.is_empty() { &row.tuned } else { &row.params };
        let declare = |setup: &mut Setup| self.entry.set_up(&row.variant, problem, setup);
        let Declared { runner, programs, output_bytes, held_bytes, is_serial } =
            Setup::declare(&self.device, self.entry, (settings, params), record, declare)?;
        record.held_bytes = Some(held_bytes);
        let checks = Checks { were_looser: record.looser_bound && record.kind == Kind::Peer, ..Checks::default() };
        Ok(Contender {
            rows: vec![row.clone()],
            record: record.clone(),
            runner,
            programs,
            output_bytes,
            is_serial,
            expected_ms: None,
            has_launched: false,
            checks,
            since: None,
        })
    }

    fn build(&mut self, contender: &mut Contender) -> Result<()> {
        for program in contender.programs.drain(..) {
            contender.record.costs.build_ms += self.builders.build(&program, &self.device)?;
        }
        Ok(())
    }

    /// The variant set up for another problem than the case's own, if it takes that.
    pub(super) fn aside(
        &mut self,
        row: &Row,
        record: &Record,
        problem: &dyn Problem,
        expected_ms: f64,
    ) -> Result<Option<Contender>> {
        let settings = Settings { print_source: false, ..self.job.settings.clone() };
        let mut contender = match self.set_up(row, &mut record.clone(), problem, &settings) {
            Err(Error::Unsupported(_)) => return Ok(None),
            outcome => Contender { expected_ms: Some(expected_ms), ..outcome? },
        };
        self.build(&mut contender).map(|()| Some(contender))
    }

    /// Builds, predicts and audits a variant.
    pub fn prepare(&mut self, contender: &mut Contender) -> Result<()> {
        (self.report)(Progress::Working(contender.record.variant.clone()));
        self.build(contender)?;
        if contender.expected_ms.is_none() {
            contender.expected_ms = Some(self.forecast(&contender.rows[0], &contender.record, Some(contender))?);
        }
        contender.since = Ticks::now();
        match self.job.settings.launches {
            Some(count) => self.launch_exactly(contender, count),
            None => self.audit(contender),
        }
    }

    /// Prepares a variant, and then queues it for its turns or, if it needs none, concludes it.
    fn start(&mut self, mut contender: Contender, queue: &mut Queue) -> ControlFlow<()> {
        match (self.prepare(&mut contender), self.pace()) {
            (Ok(()), Some(pace)) => self.enqueue(contender, pace, queue),
            (outcome, _) => return self.conclude(contender, outcome),
        }
        ControlFlow::Continue(())
    }

    pub(super) fn is_search(&self) -> bool {
        matches!(self.job.purpose, Purpose::Search { .. })
    }
}
