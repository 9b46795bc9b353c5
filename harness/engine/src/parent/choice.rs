//! What `auto` stands for: the fastest of a shortlist, by brief timing. A candidate that fails gets a record of its own,
//! and the next takes its place.

use super::cache::{Finding, Slot};
use super::supervisor::Outcome;
use super::{CaseRun, Tuner};
use crate::job::{Job, Purpose, Row};
use kernelmark_bench::shortlist::{self, Candidate};
use kernelmark_model::stats::quantile;
use kernelmark_model::{AUTO, Cause, Record, Result, Search, Status, is_name_of, spell};
use std::time::Instant;

/// Parameters must gain this much over a variant's defaults, which they may be the same as.
const GAIN: f64 = 1.02;

/// The records of a case so far, and the candidates that had no result, each with its record.
#[derive(Default)]
pub(super) struct Attempts {
    outcome: Outcome,
    lost: Vec<(Row, Record)>,
    search: Option<Search>,
}

impl Attempts {
    /// A failure takes the place of any other result of that name.
    fn lose(&mut self, candidate: Row, record: Record) {
        let (record, records) = (candidate.labelled(record), &mut self.outcome.records);
        if record.status.is_failure()
            && records.iter().all(|other| other.variant != record.variant || !other.status.is_failure())
        {
            records.retain(|other| other.variant != record.variant);
            records.push(record.clone());
        }
        self.lost.push((candidate, record));
    }

    /// The record of a candidate that had no result.
    fn record_of(&self, candidate: &Row) -> Option<&Record> {
        self.lost.iter().find(|(other, _)| other.is_like(candidate)).map(|(_, record)| record)
    }
}

/// The row of a candidate under its own name, such as `tensor[tile_n=64]`.
fn as_candidate(row: Row) -> Row {
    let name = match row.params.is_empty() {
        true => row.variant.clone(),
        false => format!("{}[{}]", row.variant, spell(&row.params)),
    };
    Row { name, ..row }
}

impl CaseRun<'_> {
    /// Runs `rows` beside `auto`, which keeps any choice that it already has for as long as that passes.
    pub(super) fn run_with_auto(&mut self, auto: Row, mut rows: Vec<Row>) -> Result<Outcome> {
        let mut attempts = Attempts::default();
        let known = if auto.variant == AUTO { self.cached_choice()? } else { Some(as_candidate(auto)) };
        let mut result = self.first_that_passes(Vec::from_iter(known), &mut rows, &mut attempts)?;
        if result.is_none() && attempts.outcome.refusal.is_none() {
            let ranked = self.rank(&mut attempts)?;
            result = self.first_that_passes(ranked, &mut rows, &mut attempts)?;
        }
        let result = result.map_or_else(|| self.without_result(&attempts), Ok)?;
        self.run_beside(None, &mut rows, &mut attempts)?;
        attempts.outcome.records.push(Record { search: attempts.search, ..result });
        Ok(attempts.outcome)
    }

    fn first_that_passes(
        &mut self,
        candidates: Vec<Row>,
        rows: &mut Vec<Row>,
        attempts: &mut Attempts,
    ) -> Result<Option<Record>> {
        for candidate in candidates {
            if attempts.record_of(&candidate).is_some() || attempts.outcome.refusal.is_some() {
                continue;
            }
            match self.run_beside(Some(Row { name: AUTO.into(), ..candidate.clone() }), rows, attempts)? {
                Some(record) if record.status == Status::Ok => return Ok(Some(record)),
                Some(record) if attempts.outcome.refusal.is_none() => attempts.lose(candidate, record),
                _ => {}
            }
        }
        Ok(None)
    }

    /// Runs the rows that have no record yet in one job with `auto`, whose record it returns.
    fn run_beside(
        &mut self,
        auto: Option<Row>,
        rows: &mut Vec<Row>,
        attempts: &mut Attempts,
    ) -> Result<Option<Record>> {
        rows.retain(|row| attempts.outcome.records.iter().all(|record| record.variant != row.name));
        let job = Job { rows: rows.drain(..).chain(auto).collect(), ..self.job.clone() };
        let Outcome { mut records, refusal } = self.execute(&job)?;
        let auto = records.pop_if(|record| record.variant == AUTO);
        for (row, record) in job.rows.into_iter().zip(&records).filter(|(_, record)| record.status != Status::Ok) {
            attempts.lost.push((row, record.clone()));
        }
        attempts.outcome.records.extend(records);
        attempts.outcome.refusal = attempts.outcome.refusal.take().or(refusal);
        Ok(auto)
    }

    /// The record of `auto` when no candidate has a result: the first failure or, if they all skipped, their reasons.
    fn without_result(&self, attempts: &Attempts) -> Result<Record> {
        let blank = self.job.blank(self.task.entry, &Row::named(AUTO));
        let candidates = self.candidates()?;
        let lost = || candidates.iter().filter_map(|row| Some((row, attempts.record_of(row)?)));
        Ok(if let Some(reason) = &attempts.outcome.refusal {
            blank.ended(Cause::Input, reason)
        } else if let Some((row, record)) = lost().find(|(_, record)| record.status.is_failure()) {
            Row { name: AUTO.into(), ..row.clone() }.labelled(record.clone())
        } else {
            let is_too_slow = lost().any(|(_, record)| record.cause == Some(Cause::TooSlow));
            let reasons: Vec<_> = lost().map(|(row, record)| format!("{}: {}", row.name, record.reason)).collect();
            blank.ended(if is_too_slow { Cause::TooSlow } else { Cause::Unsupported }, reasons.join("; "))
        })
    }

    /// The shortlist, less the candidates whose parameters the user has set.
    fn candidates(&self) -> Result<Vec<Row>> {
        let is_set =
            |key: &String| self.job.settings.params.keys().any(|name| is_name_of(name, key) || is_name_of(key, name));
        let expected_ms = self.job.rows.iter().find(|row| row.variant == AUTO).and_then(|auto| auto.expected_ms);
        let row = |Candidate { variant, params, up_to_gflop }| {
            let candidate_up_to = Some(up_to_gflop.unwrap_or(f64::MAX));
            self.with_tuned(as_candidate(Row { variant, params, candidate_up_to, expected_ms, ..Row::default() }))
        };
        let all = shortlist::load(self.task.entry, &self.task.device)?.into_iter();
        Ok(all.filter(|candidate| !candidate.params.keys().any(is_set)).map(row).collect())
    }

    /// The job that times these candidates, if there is a choice and anything is timed.
    fn search_job(&self, rows: &[Row]) -> Option<Job> {
        let settings = &self.job.settings;
        let purpose = Purpose::Search { kept: !settings.has_side_effects() && !settings.cold_builds };
        (settings.budget_ms.is_some() && !self.task.device.is_simulated() && rows.len() > 1)
            .then(|| self.trial(self.case, rows.to_vec(), purpose, settings.budget_ms))
    }

    /// Has the worker get ready for this case's search. If there will be one, the case is new, and the driver's cache may
    /// lack its peers' programs too; those are the same for every case, so they are built for a benchmark's `first`.
    pub fn rehearse(self, first: bool) -> Result<()> {
        let is_new = self.job.rows.iter().any(|row| row.variant == AUTO) && self.cached_choice()?.is_none();
        let Some(search) = self.search_job(&self.candidates()?).filter(|_| is_new) else { return Ok(()) };
        let builds =
            |row: &&Row| self.task.entry.variants.iter().any(|own| own.name == row.variant && own.builds_programs);
        let peers: Vec<_> = self.job.rows.iter().filter(builds).cloned().collect();
        if first && !peers.is_empty() {
            let check = self.trial(self.case, peers, Purpose::Results, None);
            self.supervisor.run_aside(check);
        }
        self.supervisor.rehearse(search);
        Ok(())
    }

    /// The candidates that pass, fastest first or, where nothing is timed, all in the order of the shortlist.
    pub(super) fn rank(&mut self, attempts: &mut Attempts) -> Result<Vec<Row>> {
        let (all, began) = (self.candidates()?, Instant::now());
        let rows: Vec<_> = all.iter().filter(|row| attempts.record_of(row).is_none()).cloned().collect();
        let Some(search) = self.search_job(&rows) else { return Ok(rows) };
        let outcome = self.execute(&search)?;
        if outcome.refusal.is_some() {
            attempts.outcome.refusal = outcome.refusal;
            return Ok(Vec::new());
        }
        // On a CPU, other work slows samples and nothing speeds one up.
        let share = if self.task.device.is_cpu() { 0.25 } else { 0.5 };
        let sources = outcome.records.iter().flat_map(|record| record.sources.clone()).collect();
        let mut ranked = Vec::new();
        for (row, record) in rows.into_iter().zip(outcome.records) {
            match &record.timing {
                Some(timing) => ranked.push((row, record.amortised(quantile(&timing.samples_ms, share)))),
                None => attempts.lose(row, record),
            }
        }
        let score = |(row, ms): &(Row, f64)| ms * if row.params.is_empty() { 1.0 } else { GAIN };
        ranked.sort_by(|a, b| score(a).total_cmp(&score(b)));
        // A search that met a failure is made again, so that every run shows that.
        let is_clean = attempts.lost.iter().all(|(_, record)| !record.status.is_failure());
        if let Some(((best, _), slot)) = ranked.first().zip(self.choice_slot(&all)).filter(|_| is_clean) {
            let finding = Finding { driver: self.task.device.driver.clone(), sources, value: best.name.clone() };
            let _ = slot
                .store(finding)
                .inspect_err(|why| self.observer.note(&format!("warning: the choice of auto is not kept: {why}")));
        }
        let candidates_ms = ranked.iter().map(|(row, ms)| (row.name.clone(), *ms)).collect();
        attempts.search = Some(Search { ms: began.elapsed().as_secs_f64() * 1e3, candidates_ms });
        Ok(ranked.into_iter().map(|(row, _)| row).collect())
    }

    /// A file's footprint changes with its size, and the version stands for the launchers.
    fn choice_slot(&self, candidates: &[Row]) -> Option<Slot> {
        let conditions =
            format!("{:?}", (env!("CARGO_PKG_VERSION"), candidates, &self.case.footprint, self.job.settings.cache));
        self.slot("chosen", AUTO, &conditions).filter(|_| self.tuner != Tuner::Off)
    }

    /// That of an earlier search. If it is stale or damaged, a new one replaces it.
    fn cached_choice(&self) -> Result<Option<Row>> {
        let candidates = self.candidates()?;
        let slot = self.choice_slot(&candidates).filter(|_| self.tuner == Tuner::Cached);
        let name = slot.and_then(|slot| self.recall::<String>(&slot).ok()?);
        Ok(candidates.into_iter().find(|row| Some(&row.name) == name.as_ref()))
    }
}
