//! The autotuner. It runs in the parent, so a candidate that crashes or hangs costs only itself.

mod search;

use super::CaseRun;
use super::cache::Finding;
use crate::job::{Purpose, Row};
use kernelmark_bench::entry::CaseSpec;
use kernelmark_bench::sets;
use kernelmark_model::{Error, Kind, Record, Result, Status, Values, is_name_of, spell};
use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

/// The sampling budget of a candidate.
const TRIAL_MS: f64 = 100.0;
/// A candidate this many times slower than the best is dropped without being sampled.
const HOPELESS: f64 = 1.3;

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

impl CaseRun<'_> {
    /// The row with the parameters that were found for its variant, unless it has some of its own.
    pub(super) fn with_tuned(&self, row: Row) -> Row {
        let slot = self.slot("tuned", &row.variant, "").filter(|_| self.tuner != Tuner::Off && row.params.is_empty());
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
            |why| self.observer.note(&format!("warning: ignoring {}: {why}; --tune replaces it", slot.0.display()));
        Row { tuned: tuned.map_err(warn).ok().flatten().unwrap_or_default(), ..row }
    }

    /// Tunes each row's variant, if that was asked for. Tuning `auto` means tuning its choice.
    pub(super) fn tune(&mut self) -> Result<()> {
        let (Tuner::Search(budget), mut done) = (self.tuner, BTreeSet::new()) else { return Ok(()) };
        for row in self.job.rows.clone() {
            let chosen = if row.is_auto() { self.rank(&mut Default::default())?.into_iter().next() } else { Some(row) };
            let Some(Row { variant, .. }) = chosen else { continue };
            if self.task.entry.kind(&variant)? != Kind::Peer && done.insert(variant.clone()) {
                let start = self.try_out(self.case, &variant, &Values::new(), Some(TRIAL_MS), None)?;
                if !start.params.is_empty() {
                    self.search(&start, budget)?;
                }
            }
        }
        Ok(())
    }

    fn search(&mut self, start: &Record, budget: Duration) -> Result<()> {
        // Defaults that the device cannot run are beaten by anything that it can.
        let start_ms = start.median_ms().unwrap_or(f64::INFINITY);
        let (variant, began) = (start.concrete_variant(), Instant::now());
        let catalogue = self.task.entry.catalogue()?;
        let pinned = |key: &String| self.job.settings.params.keys().any(|name| is_name_of(name, key));
        let free = start.params.keys().filter(|key| !pinned(key));
        let choices: BTreeMap<_, _> = free.map(|key| (key.clone(), catalogue.choices(key))).collect();
        let (mut tried, mut wrong) = (0, 0);
        let trial = |values: &Values, best_ms: f64| {
            let give_up_ms = Some(HOPELESS * best_ms).filter(|ms| ms.is_finite());
            let record = self.try_out(self.case, variant, values, Some(TRIAL_MS), give_up_ms)?;
            tried += usize::from(record.status != Status::Skipped);
            wrong += usize::from(record.status.is_failure());
            if record.status != Status::Skipped {
                let changes = values.clone().into_iter().filter(|(name, value)| start.params[name] != *value).collect();
                let outcome = record.median_ms().map_or(record.reason.clone(), |ms| format!("{ms:.4} ms"));
                self.observer.note(&format!("  {variant} with {}: {outcome}", spell(&changes)));
            }
            Ok::<_, Error>(record.median_ms())
        };
        let ranked = search::search(&choices, (start.params.clone(), start_ms), || began.elapsed() < budget, trial)?;
        for (params, _) in ranked {
            let Some((winner, default)) = self.confirm(variant, &params, &start.params)? else { continue };
            let time = |record: &Record| record.median_ms().map_or("no time".into(), |ms| format!("{ms:.4} ms"));
            let (case, before, after, values) = (&self.case.name, time(&default), time(&winner), spell(&params));
            self.observer.note(&format!(
                "tuned {variant} on {case}: {before} to {after} with {values} ({tried} tried, {wrong} failed)"
            ));
            let slot = self
                .slot("tuned", variant, "")
                .ok_or_else(|| Error::Input("set KERNELMARK_CACHE to a folder".into()))?;
            return slot.store(&Finding {
                driver: self.task.device.driver.clone(),
                sources: winner.sources,
                value: params,
            });
        }
        self.observer
            .note(&format!("warning: no parameters of {variant} were found that run and are right; none are saved"));
        Ok(())
    }

    /// Times a candidate and the defaults again, since its lead may have been noise. Returns both records if it is
    /// still ahead and passes the probes.
    fn confirm(&mut self, variant: &str, candidate: &Values, defaults: &Values) -> Result<Option<(Record, Record)>> {
        if !self.passes_probes(variant, candidate)? {
            return Ok(None);
        }
        let mut time = |values| self.try_out(self.case, variant, values, Some(3.0 * TRIAL_MS), None);
        let winner = time(candidate)?;
        let default = if candidate == defaults { winner.clone() } else { time(defaults)? };
        let ahead = winner.median_ms().is_some_and(|ms| ms <= default.median_ms().unwrap_or(f64::INFINITY));
        Ok(ahead.then_some((winner, default)))
    }

    /// Whether the candidate is also right on the awkward shapes of the `probe` set.
    fn passes_probes(&mut self, variant: &str, values: &Values) -> Result<bool> {
        let mut passed = false;
        for probe in sets::load(self.task.entry, &self.task.device, sets::PROBE, &[])? {
            let status = self.try_out(&probe, variant, values, None, None)?.status;
            if status.is_failure() {
                return Ok(false);
            }
            passed |= status == Status::Ok;
        }
        Ok(passed)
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
        Ok(self.execute(&self.trial(case, vec![row], Purpose::Tuning { give_up_ms }, budget_ms))?.records.remove(0))
    }
}
