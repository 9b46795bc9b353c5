//! The autotuner. It runs in the parent, so a candidate that crashes or hangs costs only itself.

mod search;

use super::CaseRun;
use super::cache::{Finding, Slot};
use crate::job::{Purpose, Row};
use kernelmark_bench::entry::CaseSpec;
use kernelmark_bench::sets;
use kernelmark_model::text::figure;
use kernelmark_model::{Cause, Error, Kind, Objective, Record, Result, Status, Trial, Values, is_name_of, spell};
use std::collections::BTreeMap;
use std::time::{Duration, Instant};

/// The sampling budget of a candidate.
const TRIAL_MS: f64 = 100.0;
/// A candidate this many times slower than the best is dropped without being sampled.
const HOPELESS: f64 = 1.3;

/// For energy, a candidate is sustained for at most this long, unless it is this many times slower than the defaults.
const SUSTAINED_MS: f64 = 1500.0;
const WASTEFUL: f64 = 3.0;

/// Where parameters other than the shipped ones, and earlier choices of `auto`, come from.
#[derive(Clone, Copy, PartialEq)]
pub enum Tuner {
    /// From the rows alone.
    Off,
    /// From earlier searches.
    Cached,
    /// From a search of this length for each variant and case.
    Search(Duration),
}

fn trial_of(params: &Values, record: &Record) -> Trial {
    Trial {
        params: params.clone(),
        status: record.status,
        ms: record.amortised_ms(),
        joules: record.joules(),
        reason: record.short_reason().into(),
    }
}

/// What is minimised.
fn cost(objective: Objective, record: &Record) -> Option<f64> {
    match objective {
        Objective::Time => record.amortised_ms(),
        Objective::Energy => record.joules(),
    }
}

/// That in words.
fn spell_cost(objective: Objective, record: &Record) -> String {
    match (objective, cost(objective, record)) {
        (Objective::Time, Some(ms)) => format!("{ms:.4} ms"),
        (Objective::Energy, Some(joules)) => format!("{} J", figure(joules)),
        _ if record.status != Status::Ok => record.reason.clone(),
        _ => record.sustained.as_ref().map_or("far slower than the defaults".into(), |steady| steady.unmetered.clone()),
    }
}

impl CaseRun<'_> {
    fn tuned_slot(&self, variant: &str) -> Option<Slot> {
        self.slot("tuned", variant, if self.job.settings.objective == Objective::Energy { "energy" } else { "" })
    }

    /// The row with the parameters that were found for its variant, unless it has some of its own.
    pub(super) fn with_tuned(&self, row: Row) -> Row {
        let slot = self.tuned_slot(&row.variant).filter(|_| self.tuner != Tuner::Off && row.params.is_empty());
        let Some(slot) = slot else { return row };
        let is_choice = |(name, value): &(&String, &usize)| {
            self.task.entry.catalogue().is_ok_and(|all| all.choices(name).contains(value))
        };
        let tuned = self.recall::<Values>(&slot).and_then(|values| {
            match values.iter().flatten().find(|pair| !is_choice(pair)) {
                Some((name, value)) => Err(format!("{name} cannot be {value}")),
                None => Ok(values),
            }
        });
        let warn =
            |why| self.observer.note(&format!("warning: ignoring {}: {why}; --tune replaces it", slot.path.display()));
        Row { tuned: tuned.map_err(warn).ok().flatten().unwrap_or_default(), ..row }
    }

    /// Tunes each row's variant, if that was asked for, and returns the trials of each. Tuning `auto` means tuning its choice.
    pub(super) fn tune(&mut self) -> Result<BTreeMap<String, Vec<Trial>>> {
        let mut done = BTreeMap::new();
        let Tuner::Search(budget) = self.tuner else { return Ok(done) };
        for row in self.job.rows.clone() {
            let chosen = if row.is_auto() { self.rank(&mut Default::default())?.into_iter().next() } else { Some(row) };
            let Some(Row { variant, .. }) = chosen else { continue };
            if self.task.entry.kind(&variant)? != Kind::Peer && !done.contains_key(&variant) {
                let start = self.try_out(self.case, &variant, &Values::new(), Some(TRIAL_MS), None)?;
                // A mistake in a manifest is the same for every candidate.
                let is_tunable = !start.params.is_empty() && start.cause != Some(Cause::Input);
                done.insert(variant, if is_tunable { self.search(&start, budget)? } else { Vec::new() });
            }
        }
        Ok(done)
    }

    fn search(&mut self, start: &Record, budget: Duration) -> Result<Vec<Trial>> {
        let (variant, objective, began) = (start.concrete_variant(), self.job.settings.objective, Instant::now());
        if let Some(steady) = start.sustained.as_ref().filter(|steady| steady.power.is_none()) {
            self.observer.note(&format!("warning: {variant} is not tuned for energy, since {}", steady.unmetered));
            return Ok(Vec::new());
        }
        // Defaults that the device cannot run are beaten by anything that it can.
        let start_cost = cost(objective, start).unwrap_or(f64::INFINITY);
        let catalogue = self.task.entry.catalogue()?;
        let pinned = |key: &String| self.job.settings.params.keys().any(|name| is_name_of(name, key));
        let free = start.params.keys().filter(|key| !pinned(key));
        let choices: BTreeMap<_, _> = free.map(|key| (key.clone(), catalogue.choices(key))).collect();
        let mut trials = vec![trial_of(&start.params, start)];
        let trial = |values: &Values, best: f64| {
            let give_up_ms = match objective {
                Objective::Time => Some(HOPELESS * best).filter(|ms| ms.is_finite()),
                Objective::Energy => start.median_ms().map(|ms| WASTEFUL * ms),
            };
            let record = self.try_out(self.case, variant, values, Some(TRIAL_MS), give_up_ms)?;
            trials.push(trial_of(values, &record));
            if record.status != Status::Skipped {
                let changes = values.clone().into_iter().filter(|(name, value)| start.params[name] != *value).collect();
                let outcome = spell_cost(objective, &record);
                self.observer.note(&format!("  {variant} with {}: {outcome}", spell(&changes)));
            }
            Ok::<_, Error>(cost(objective, &record))
        };
        let ranked = search::search(&choices, (start.params.clone(), start_cost), || began.elapsed() < budget, trial)?;
        let count = |counts: fn(Status) -> bool| trials[1..].iter().filter(|trial| counts(trial.status)).count();
        let (tried, wrong) = (count(|status| status != Status::Skipped), count(Status::is_failure));
        for (params, _) in ranked {
            let Some((winner, default)) = self.confirm(variant, &params, &start.params)? else { continue };
            let time =
                |record: &Record| cost(objective, record).map_or("no time".into(), |_| spell_cost(objective, record));
            let (case, before, after, values) = (&self.case.name, time(&default), time(&winner), spell(&params));
            self.observer.note(&format!(
                "tuned {variant} on {case}: {before} to {after} with {values} ({tried} tried, {wrong} failed)"
            ));
            let slot =
                self.tuned_slot(variant).ok_or_else(|| Error::Input("set KERNELMARK_CACHE to a folder".into()))?;
            let finding = Finding { driver: self.task.device.driver.clone(), sources: winner.sources, value: params };
            return slot.store(finding).map(|()| trials);
        }
        self.observer
            .note(&format!("warning: no parameters of {variant} were found that run and are right; none are saved"));
        Ok(trials)
    }

    /// Times a candidate and the defaults again, since its lead may have been noise. Returns both records if it is
    /// still ahead and passes the probes.
    fn confirm(&mut self, variant: &str, candidate: &Values, defaults: &Values) -> Result<Option<(Record, Record)>> {
        if !self.passes_probes(variant, [candidate, defaults])? {
            return Ok(None);
        }
        let mut time = |values| self.try_out(self.case, variant, values, Some(3.0 * TRIAL_MS), None);
        let winner = time(candidate)?;
        let default = if candidate == defaults { winner.clone() } else { time(defaults)? };
        let [own, other] = [&winner, &default].map(|record| cost(self.job.settings.objective, record));
        let ahead = own.is_some_and(|own| own <= other.unwrap_or(f64::INFINITY));
        Ok(ahead.then_some((winner, default)))
    }

    /// Whether the candidate is also right on the awkward shapes of the `probe` set. One that the defaults fail on too says
    /// nothing about parameters, but only that the kernel is not for it.
    fn passes_probes(&mut self, variant: &str, [values, defaults]: [&Values; 2]) -> Result<bool> {
        let has_probes = sets::names(self.task.entry).contains(&sets::PROBE);
        let probes =
            has_probes.then(|| sets::load(self.task.entry, &self.task.device, sets::PROBE, &[])).transpose()?;
        for probe in probes.into_iter().flatten() {
            let mut fails =
                |values| self.try_out(&probe, variant, values, None, None).map(|record| record.status.is_failure());
            if fails(values)? {
                if !fails(defaults)? {
                    return Ok(false);
                }
                self.observer.note(&format!("warning: {variant} fails on {}, with its defaults too", probe.name));
            }
        }
        Ok(true)
    }

    fn try_out(
        &mut self,
        case: &CaseSpec,
        variant: &str,
        values: &Values,
        budget_ms: Option<f64>,
        give_up_ms: Option<f64>,
    ) -> Result<Record> {
        let row = Row { tuned: values.clone(), ..Row::named(variant) };
        let mut job = self.trial(case, vec![row], Purpose::Tuning { give_up_ms }, budget_ms);
        let wants_energy = job.settings.objective == Objective::Energy;
        job.settings.sustained_ms = job.settings.sustained_ms.filter(|_| wants_energy).map(|ms| ms.min(SUSTAINED_MS));
        Ok(self.execute(&job)?.records.remove(0))
    }
}
