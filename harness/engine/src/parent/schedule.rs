//! The loop over rounds, devices, benchmarks and cases.

use super::rates::{above_roof, impossible_rate, peaks_drifted};
use super::{CaseRun, Observer, Results, Supervisor, Task, Tuner, shortfall};
use crate::job::{Job, Row};
use kernelmark_bench::Footprint;
use kernelmark_bench::entry::CaseSpec;
use kernelmark_model::text::folder_name;
use kernelmark_model::{Cause, DeviceInfo, Peaks, Record, Result, Status, Warning};
use std::ops::Range;
use std::time::{Duration, Instant};

/// After a run this long, the peaks are measured again to see whether the device has changed.
const LONG_RUN: Duration = Duration::from_secs(60);
/// A later round changes records all over the file, so that is written only about this often in each, and after a failure.
const SAVES_IN_A_ROUND: usize = 8;
/// Up to this many cases are got ready together, while they would all fit in the memory this many times.
const AHEAD: usize = 8;
const SPARE: f64 = 8.0;

/// A run under way.
pub struct Scheduler<'a> {
    /// What runs its jobs.
    pub supervisor: Supervisor,
    /// What it adds to. Their settings are the run's.
    pub results: &'a mut Results,
    /// What it tells.
    pub observer: &'a mut dyn Observer,
    /// Where parameters come from.
    pub tuner: Tuner,
    /// Whether cases may write where their arguments say.
    pub export: bool,
}

/// How far a run has come.
#[derive(Default)]
struct Position {
    round: usize,
    /// The number of the next case within the round, and of its first record.
    case: usize,
    record: usize,
    /// How many records each case has.
    lengths: Vec<usize>,
    /// The number of the first case that has not been rehearsed.
    rehearsed: usize,
    /// Whether any case had input that could not be used.
    refused: bool,
}

impl Position {
    /// The records that earlier rounds left of the next case.
    fn earlier(&self) -> Range<usize> {
        self.record..self.record + self.lengths.get(self.case).unwrap_or(&0)
    }
}

impl Scheduler<'_> {
    /// Runs every task in every round, and returns whether any case had input that could not be used.
    pub fn run(mut self, tasks: &[Task]) -> Result<bool> {
        let (mut at, began) = (Position::default(), Instant::now());
        for round in 0..self.rounds() {
            (at.round, at.case, at.record) = (round, 0, 0);
            if round > 0 {
                self.supervisor.retire_worker();
                self.tuner = Tuner::Off;
            }
            for same in tasks.chunk_by(|a, b| a.device.index == b.device.index) {
                let device = &same[0].device;
                if round == 0 && self.results.run.settings.budget_ms.is_some() && !device.is_simulated() {
                    self.measure_peaks(device)?;
                }
                (0..same.len()).try_for_each(|index| self.run_task(&same[index], &same[index + 1..], &mut at))?;
            }
        }
        for start in self.results.run.peaks.clone().iter().filter(|_| began.elapsed() > LONG_RUN) {
            let Some(task) = tasks.iter().find(|task| task.device.index == start.device_index) else { continue };
            let factor = if task.device.is_cpu() { 1.3 } else { 1.1 };
            if let Some(warning) = self.measure_peaks(&task.device)?.and_then(|end| peaks_drifted(start, &end, factor))
            {
                self.warn(warning);
            }
        }
        Ok(at.refused)
    }

    fn rounds(&self) -> usize {
        self.results.run.settings.rounds.unwrap_or(1)
    }

    fn warn(&mut self, warning: Warning) {
        self.observer.note(&format!("warning: {warning}"));
        self.results.run.warnings.push(warning);
    }

    /// A device whose peaks cannot be measured is still worth running on. Later peaks can only raise the first, and with
    /// them the roofs of earlier records.
    fn measure_peaks(&mut self, device: &DeviceInfo) -> Result<Option<Peaks>> {
        self.observer.begin(&format!("peaks of {}", device.name));
        self.results.changed();
        let Ok(peaks) = self.supervisor.peaks(device).map_err(|warning| self.warn(warning)) else { return Ok(None) };
        let run = &mut self.results.run;
        if let Some(known) = run.peaks.iter_mut().find(|known| known.device_index == device.index) {
            known.raise(&peaks);
            for record in run.records.iter_mut().filter(|record| record.device_index == device.index) {
                record.roof = known.roof(record, run.settings.cache);
            }
        } else {
            run.peaks.push(peaks.clone());
            self.observer.peaks(device, &peaks)?;
        }
        Ok(Some(peaks))
    }

    fn run_task(&mut self, task: &Task, later: &[Task], at: &mut Position) -> Result<()> {
        let (first, mut remeasured) = (at.record, false);
        for (index, (case, rows)) in task.cases.iter().enumerate() {
            let builds_ahead = !task.device.is_cpu() && !self.results.run.settings.cold_builds;
            if at.round == 0 && at.case >= at.rehearsed && builds_ahead {
                let later = later.iter().flat_map(|task| task.cases.iter().map(move |case| (task, case)));
                at.rehearsed =
                    at.case + self.rehearse(task.cases[index..].iter().map(|case| (task, case)).chain(later))?;
            }
            self.observer.begin(&format!("{} {}", task.entry.name, case.name));
            let records = self.run_case(task, case, rows, at)?;
            // The peaks may have been taken at a bad moment, so they get a second chance before a rate is doubted.
            let is_doubted = |record: &Record| {
                let judged = self.judged(record.clone());
                judged.status != record.status || !remeasured && above_roof(&judged).is_some()
            };
            if records.iter().any(is_doubted) {
                // A process whose clock has gone wrong would raise the peaks by as much.
                self.supervisor.retire_worker();
                remeasured |= self.measure_peaks(&task.device)?.is_some();
            }
            self.add_case(records.into_iter().map(|record| self.judged(record)).collect(), at)?;
        }
        let records = &self.results.run.records[first..at.record];
        if at.round + 1 == self.rounds() && !records.is_empty() { self.observer.task_ended(records) } else { Ok(()) }
    }

    /// A GPU's compiler takes longer than its launches, and nothing may be built while they are timed. So the programs of
    /// the next few cases are built together first. Returns how many those were.
    fn rehearse<'t>(&mut self, next: impl Iterator<Item = (&'t Task<'t>, &'t (CaseSpec, Vec<Row>))>) -> Result<usize> {
        let (mut all, mut count) = (Footprint::default(), 0);
        for (task, (case, rows)) in next.take(AHEAD) {
            all.buffers.extend(case.footprint.buffers.iter().map(|bytes| SPARE * bytes));
            all.host += SPARE * case.footprint.host;
            if shortfall(&all, &task.device).is_some() {
                break;
            }
            self.observer.begin(&format!("preparing {} {}", task.entry.name, case.name));
            let job = Job { rows: rows.clone(), ..task.job(case, &self.results.run.settings) };
            let (supervisor, observer) = (&mut self.supervisor, &*self.observer);
            CaseRun { supervisor, observer, task, case, job, tuner: self.tuner }
                .rehearse(std::ptr::eq(case, &task.cases[0].0))?;
            count += 1;
        }
        self.supervisor.end_spares();
        Ok(count)
    }

    /// A later round repeats the rows that have passed so far, and writes no files.
    fn run_case(&mut self, task: &Task, case: &CaseSpec, rows: &[Row], at: &mut Position) -> Result<Vec<Record>> {
        let (run, entry) = (&self.results.run, task.entry);
        let mut job = task.job(case, &run.settings);
        if at.round == 0 {
            let folder = format!("{}-device{}-{}", entry.name, task.device.index, folder_name(&case.name).display());
            job =
                Job { rows: rows.to_vec(), export: self.export, folder: Some(self.results.folder.join(folder)), ..job };
        } else {
            job.rows = run.records[at.earlier()]
                .iter()
                .filter(|record| record.status == Status::Ok)
                .map(Row::repeating)
                .collect();
            job.settings = job.settings.silenced();
        }
        if let Some(reason) = shortfall(&case.footprint, &task.device) {
            return Ok(job.rows.iter().map(|row| job.blank(entry, row).ended(Cause::TooLarge, &reason)).collect());
        }
        let (supervisor, observer) = (&mut self.supervisor, &*self.observer);
        let outcome = CaseRun { supervisor, observer, task, case, job, tuner: self.tuner }.run()?;
        at.refused |= outcome.refusal.is_some();
        Ok(outcome.records)
    }

    /// The record under its roof or, if its rate is impossible, with no time.
    fn judged(&self, record: Record) -> Record {
        let (run, cache) = (&self.results.run, self.results.run.settings.cache);
        let Some(peaks) = run.peaks_of(record.device_index) else { return record };
        if let Some(reason) = impossible_rate(&record, peaks, cache) {
            return record.ended(Cause::ImpossibleRate, reason);
        }
        let mut record = Record { roof: peaks.roof(&record, cache), ..record };
        record.warnings.extend(above_roof(&record));
        record
    }

    /// Pools a case's records with those of its earlier rounds, and saves them before they are shown.
    fn add_case(&mut self, records: Vec<Record>, at: &mut Position) -> Result<()> {
        self.observer.measured(&self.results.run, &records);
        let is_due = at.round == 0
            || (at.case + 1).is_multiple_of(at.lengths.len().div_ceil(SAVES_IN_A_ROUND))
            || records.iter().any(|record| record.status.is_failure());
        let (all, Range { start, mut end }) = (&mut self.results.run.records, at.earlier());
        for record in records {
            match all[start..end].iter_mut().find(|earlier| earlier.variant == record.variant) {
                Some(earlier) => earlier.add_round(record),
                None => {
                    all.insert(end, record);
                    end += 1;
                }
            }
        }
        at.lengths.resize(at.lengths.len().max(at.case + 1), 0);
        (at.lengths[at.case], at.case, at.record) = (end - start, at.case + 1, end);
        if at.round > 0 {
            self.results.changed();
        }
        let saved = if is_due { self.save() } else { Ok(()) };
        if at.round + 1 == self.rounds() && end > start {
            self.observer.case_ended(&self.results.run.records[start..end])?;
        }
        saved
    }

    fn save(&mut self) -> Result<()> {
        let (first, run) = (self.results.update()?, &self.results.run);
        self.observer.saved(run, first.map(|first| &run.records[first..]))
    }
}
