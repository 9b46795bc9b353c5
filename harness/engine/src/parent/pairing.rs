//! Timing two sides against each other. Each has a worker, and those take short turns in random order, so that what
//! disturbs one disturbs the other. A process has a speed of its own, so both are replaced after every few turns.

use super::{CaseRun, Observer, Supervisor, Task, Tuner, shortfall};
use crate::job::{Job, Purpose, Row};
use kernelmark_bench::entry::CaseSpec;
use kernelmark_bench::{Entry, entry, random};
use kernelmark_model::paired::{LOOKS, Paired};
use kernelmark_model::stats::{median, trimmed_mean};
use kernelmark_model::text::printable;
use kernelmark_model::{AUTO, Cause, DeviceInfo, Error, Record, Result, Run, Status, Timing, spell};
use rand::Rng;
use std::time::{Duration, Instant};

/// The turns that each worker takes at a row, and the fewest where they take longer than this together.
const TURNS: [usize; 2] = [12, 2];
const LONG: Duration = Duration::from_millis(600);

/// A or B.
pub struct Side<'a> {
    /// What runs its jobs.
    pub supervisor: Supervisor,
    /// The benchmarks, with its own kernels.
    pub entries: &'a [Entry],
    /// With its one device and its settings. Its records are added as they end, each worker's samples as a round.
    pub run: Run,
}

impl Side<'_> {
    fn device(&self) -> &DeviceInfo {
        &self.run.devices[0]
    }
}

/// A comparison under way.
pub struct Pairing<'a> {
    /// A and B.
    pub sides: [Side<'a>; 2],
    /// What it tells.
    pub observer: &'a dyn Observer,
    /// Where A's parameters come from. B has the same.
    pub tuner: Tuner,
    /// The share by which a time may change without counting.
    pub threshold: f64,
    /// The time after which a row is left open.
    pub limit: Duration,
}

/// A row that both sides have a time for.
struct Contest {
    /// Its place among each side's records of the case.
    places: [usize; 2],
    /// B's time over A's, for each pair of workers.
    ratios: Vec<f64>,
    spent: Duration,
    is_over: bool,
}

/// A line for a row that has ended.
fn progress(record: &Record, Paired { ratio, interval: [low, high] }: Paired) -> String {
    let Record { benchmark, case, variant, .. } = record;
    let tuned = if record.tuned { format!(", from A's tuned {}", spell(&record.params)) } else { String::new() };
    printable(&format!("{benchmark} {case} {variant}: B takes {ratio:.3} of A's time ({low:.3} to {high:.3}){tuned}"))
}

impl Pairing<'_> {
    /// Runs A's tasks on both sides. Returns the outcome for each of A's records that both still have a time for.
    /// `save` is given both runs after each case.
    pub fn run(
        &mut self,
        tasks: &[Task],
        mut save: impl FnMut([&Run; 2]) -> Result<()>,
    ) -> Result<Vec<(Record, Paired)>> {
        let rows = tasks.iter().flat_map(|task| &task.cases).map(|(_, rows)| rows.len()).sum();
        let mut outcomes = Vec::new();
        for (task, (case, wanted)) in tasks.iter().flat_map(|task| task.cases.iter().map(move |case| (task, case))) {
            self.observer.begin(&format!("{} {}", task.entry.name, case.name));
            let other =
                Task::new(entry::named(self.sides[1].entries, &task.entry.name)?, self.sides[1].device(), Vec::new());
            let first = self.check(0, task, case, wanted.clone())?;
            let alike = first.iter().map(|record| Row::carried(record, Some(&task.device), &other.device));
            let second = self.check(1, &other, case, alike.map(|row| Row { expected_ms: None, ..row }).collect())?;
            let mut records = [first, second];
            for contest in self.settle([task, &other], case, &mut records, rows)? {
                if (0..2).all(|side| records[side][contest.places[side]].timing.is_some()) {
                    let (record, paired) = (&records[0][contest.places[0]], Paired::of(&contest.ratios, rows));
                    self.observer.note(&progress(record, paired));
                    outcomes.push((record.clone(), paired));
                }
            }
            self.sides.iter_mut().zip(records).for_each(|(side, records)| side.run.records.extend(records));
            save(self.sides.each_ref().map(|side| &side.run))?;
        }
        Ok(outcomes)
    }

    /// Runs the rows on one side as any run does, which chooses for `auto` and finds those that fail.
    fn check(&mut self, side: usize, task: &Task, case: &CaseSpec, mut rows: Vec<Row>) -> Result<Vec<Record>> {
        let (Side { supervisor, run, .. }, tuner) =
            (&mut self.sides[side], if side == 0 { self.tuner } else { Tuner::Off });
        // A candidate of `auto` that failed on A is no row of the user's.
        rows.retain(|row| row.name == AUTO || task.entry.kind(&row.name).is_ok());
        let job = Job { rows, ..task.job(case, &run.settings) };
        if let Some(reason) = shortfall(&case.footprint, &task.device) {
            return Ok(job.rows.iter().map(|row| job.blank(task.entry, row).ended(Cause::TooLarge, &reason)).collect());
        }
        let outcome = CaseRun { supervisor, observer: self.observer, task, case, job, tuner }.run()?;
        outcome.refusal.map_or(Ok(outcome.records), |why| Err(Error::Input(why)))
    }

    /// Gives every contest of a case one pair of workers after another, until it is decided or out of time.
    fn settle(
        &mut self,
        tasks: [&Task; 2],
        case: &CaseSpec,
        records: &mut [Vec<Record>; 2],
        rows: usize,
    ) -> Result<Vec<Contest>> {
        let contest = |(first, record): (usize, &Record)| {
            let second =
                records[1].iter().position(|other| other.variant == record.variant && other.timing.is_some())?;
            record.timing.as_ref().map(|_| Contest {
                places: [first, second],
                ratios: Vec::new(),
                spent: Duration::ZERO,
                is_over: false,
            })
        };
        let mut contests = Vec::from_iter(records[0].iter().enumerate().filter_map(contest));
        let mut order = random::generator(self.sides[0].run.settings.seed, &self.sides[0].run.started, 0);
        for count in 1..=LOOKS[LOOKS.len() - 1] {
            for contest in contests.iter_mut().filter(|contest| !contest.is_over) {
                let (began, [first, second]) = (Instant::now(), &mut *records);
                let pair = [&mut first[contest.places[0]], &mut second[contest.places[1]]];
                self.observer.active(&pair[0].variant);
                let ratio = self.alternate(tasks, case, pair, count == 1, &mut order)?;
                contest.ratios.extend(ratio);
                contest.spent += began.elapsed();
                let is_decided = || Paired::of(&contest.ratios, rows).decision(self.threshold).is_some();
                contest.is_over = ratio.is_none()
                    || LOOKS.contains(&count) && is_decided()
                    || count >= LOOKS[0] && contest.spent > self.limit;
            }
            if contests.iter().all(|contest| contest.is_over) {
                break;
            }
            self.sides.iter_mut().for_each(|side| side.supervisor.retire_worker());
        }
        contests.retain(|contest| contest.ratios.len() >= LOOKS[0]);
        Ok(contests)
    }

    /// The ratio under the present workers, whose samples are added to the records, or the `first` in place of theirs.
    /// None if a side has no time after all, which its record then shows.
    fn alternate(
        &mut self,
        tasks: [&Task; 2],
        case: &CaseSpec,
        records: [&mut Record; 2],
        first: bool,
        order: &mut impl Rng,
    ) -> Result<Option<f64>> {
        let (mut turns, mut began) = ([Vec::new(), Vec::new()], Instant::now());
        // In its first turn, a worker is still starting.
        for turn in 0..=TURNS[0] {
            if turn > TURNS[1] && began.elapsed() > LONG {
                break;
            }
            for side in if order.random() { [0, 1] } else { [1, 0] } {
                let (Side { supervisor, run, .. }, task) = (&mut self.sides[side], tasks[side]);
                let settings = run.settings.silenced();
                let job = Job {
                    rows: vec![Row::repeating(records[side])],
                    purpose: Purpose::Turn,
                    ..task.job(case, &settings)
                };
                let record = supervisor.run(task.entry, &job, &mut |_| {})?.records.remove(0);
                match &record.timing {
                    Some(timing) if record.status == Status::Ok => {
                        let ms = record.amortised(trimmed_mean(&timing.samples_ms));
                        turns[side].extend((turn > 0).then(|| (timing.clone(), ms)));
                        records[side].costs.prepare_ms = records[side].costs.prepare_ms.min(record.costs.prepare_ms);
                    }
                    _ => {
                        *records[side] = record;
                        return Ok(None);
                    }
                }
            }
            began = if turn == 0 { Instant::now() } else { began };
        }
        let ratios = turns[0].iter().zip(&turns[1]).map(|((_, a_ms), (_, b_ms))| b_ms / a_ms);
        let ratio = median(&Vec::from_iter(ratios.map(f64::ln))).exp();
        for (record, turns) in records.into_iter().zip(turns) {
            let turns = Vec::from_iter(turns.into_iter().map(|(timing, _)| timing));
            let samples_ms = turns.iter().flat_map(|turn| &turn.samples_ms).copied().collect();
            let round = Timing::of(turns[0].timer, turns[0].batch, samples_ms, Vec::new());
            let round = Timing { clock_fault: turns[0].clock_fault.clone(), ..round };
            match record.timing.as_mut().filter(|_| !first) {
                Some(timing) => timing.add_round(&round),
                None => record.timing = Some(round),
            }
        }
        Ok(Some(ratio))
    }
}
