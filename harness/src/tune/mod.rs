//! The autotuner. It runs in the parent, so a candidate that crashes or hangs costs only itself.

mod cache;
mod search;

use crate::assets::fingerprint;
use crate::cli::sets;
use crate::entry::{AUTO, CaseSpec};
use crate::execute::Job;
use crate::measure::Settings;
use crate::params::{Catalogue, Values};
use crate::process::Supervisor;
use crate::record::{Kind, Record, Status};
use crate::report::Reporter;
use crate::schedule::Task;
use crate::{Error, Result};
use cache::{Slot, Winner};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::time::{Duration, Instant};

/// The sampling budget of a candidate.
const TRIAL_MS: f64 = 100.0;
/// A candidate this many times slower than the best is dropped without being sampled.
const HOPELESS: f64 = 1.3;

/// Where parameters other than the shipped ones come from.
pub(crate) enum Tuner {
    /// Nowhere.
    Off,
    /// From earlier searches.
    Cached,
    /// From a search of this length for each variant and case.
    Search(Duration),
    /// From these records of a stored run.
    Stored(Vec<Record>),
}

impl Tuner {
    /// The tuned parameters of each variant for one case, after searching for them if that was asked.
    pub fn parameters(
        &self,
        supervisor: &mut Supervisor,
        reporter: &Reporter,
        task: &Task,
        case: &CaseSpec,
        settings: &Settings,
    ) -> Result<HashMap<String, Values>> {
        let mut tuning = Tuning { supervisor, reporter, task, case, settings };
        match self {
            Self::Off => return Ok(HashMap::new()),
            Self::Stored(records) => {
                let own = (task.entry.name, &task.device.name, &case.arguments);
                let same = records.iter().filter(|r| r.tuned && (r.benchmark.as_str(), &r.device, &r.arguments) == own);
                return Ok(same.map(|record| (record.concrete_variant().to_owned(), record.params.clone())).collect());
            }
            Self::Cached => {}
            Self::Search(budget) => tuning.search_all(*budget)?,
        }
        let has_auto = task.variants.iter().any(|name| name == AUTO);
        let names = task.entry.variant_names().into_iter();
        let wanted = names.filter(|name| has_auto || task.variants.contains(name));
        Ok(wanted.filter_map(|name| tuning.cached(&name).map(|values| (name, values))).collect())
    }
}

struct Tuning<'a> {
    supervisor: &'a mut Supervisor,
    reporter: &'a Reporter,
    task: &'a Task<'a>,
    case: &'a CaseSpec,
    settings: &'a Settings,
}

impl Tuning<'_> {
    fn slot(&self, variant: &str) -> Option<Slot> {
        // A search with fixed parameters, other kernels or other options says nothing about runs without them.
        let Settings { params, kernel_dir, build_options, .. } = self.settings;
        let conditions = format!(
            "{:?} {params:?} {:?}{build_options}",
            self.case.arguments,
            kernel_dir.as_ref().map(|dir| dir.canonicalize().ok())
        );
        Slot::of(&self.task.device, self.task.entry.name, &conditions, variant)
    }

    fn cached(&self, variant: &str) -> Option<Values> {
        let slot = self.slot(variant)?;
        let winner = slot.load().and_then(|winner| winner.map(|winner| self.if_current(winner)).transpose());
        let warn = |why: &Error| {
            let path = slot.0.display();
            self.reporter.note(&format!("warning: ignoring {path}: {why}; --tune replaces it"));
        };
        winner.inspect_err(warn).ok().flatten()
    }

    fn if_current(&self, winner: Winner) -> Result<Values> {
        let assets = &self.task.entry.assets;
        let now = |file| assets.source(self.settings.edits.as_ref(), file).map(|source| fingerprint(&source));
        let catalogue = Catalogue::load(assets)?;
        let why = if winner.driver != self.task.device.driver {
            format!("it was tuned with driver {}", winner.driver)
        } else if let Some((file, _)) = winner.sources.iter().find(|(file, then)| now(file).ok().as_ref() != Some(then))
        {
            format!("{file} has changed since it was tuned")
        } else if let Some((name, value)) =
            winner.params.iter().find(|(k, value)| !catalogue.choices(k).contains(value))
        {
            format!("{name} cannot be {value}")
        } else {
            return Ok(winner.params);
        };
        Err(Error::Input(why))
    }

    /// Tunes each of the task's variants. Tuning `auto` means tuning its choice.
    fn search_all(&mut self, budget: Duration) -> Result<()> {
        let mut done = BTreeSet::new();
        for variant in &self.task.variants_for(self.case) {
            if self.task.entry.kind(variant)? != Kind::Peer {
                let start = self.run(self.task.trial(self.case, variant, self.settings, Some(TRIAL_MS)))?;
                if !start.params.is_empty() && done.insert(start.concrete_variant().to_owned()) {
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
        let catalogue = Catalogue::load(&self.task.entry.assets)?;
        let pinned = |key: &String| self.settings.params.keys().any(|name| crate::params::names(name, key));
        let free = start.params.keys().filter(|key| !pinned(key));
        let choices: BTreeMap<_, _> = free.map(|key| (key.clone(), catalogue.choices(key))).collect();
        let (mut tried, mut wrong) = (0, 0);
        let trial = |values: &Values, best_ms: f64| {
            let job = self.with(self.case, variant, values, Some(TRIAL_MS));
            let record = self.run(Job { give_up_ms: Some(HOPELESS * best_ms).filter(|ms| ms.is_finite()), ..job })?;
            tried += usize::from(record.status != Status::Skipped);
            wrong += usize::from(record.status.is_failure());
            if record.status != Status::Skipped {
                let changes = values.clone().into_iter().filter(|(name, value)| start.params[name] != *value).collect();
                let outcome = record.median_ms().map_or(record.reason.clone(), |ms| format!("{ms:.4} ms"));
                self.reporter.note(&format!("  {variant} with {}: {outcome}", crate::params::spell(&changes)));
            }
            Ok::<_, Error>(record.median_ms())
        };
        let ranked = search::search(&choices, (start.params.clone(), start_ms), || began.elapsed() < budget, trial)?;
        for (params, _) in ranked {
            let Some((winner, default)) = self.confirm(variant, &params, &start.params)? else { continue };
            let time = |record: &Record| record.median_ms().map_or("no time".into(), |ms| format!("{ms:.4} ms"));
            let (case, before, after, values) =
                (&self.case.name, time(&default), time(&winner), crate::params::spell(&params));
            self.reporter.note(&format!(
                "tuned {variant} on {case}: {before} to {after} with {values} ({tried} tried, {wrong} failed)"
            ));
            let slot = self.slot(variant).ok_or_else(|| Error::Input("set KERNELMARK_CACHE to a folder".into()))?;
            return slot.store(&Winner { driver: self.task.device.driver.clone(), sources: winner.sources, params });
        }
        self.reporter
            .note(&format!("warning: no parameters of {variant} were found that run and are right; none are saved"));
        Ok(())
    }

    /// Times a candidate and the defaults again, since its lead may have been noise. Returns both records if it is
    /// still ahead and passes the probes.
    fn confirm(&mut self, variant: &str, candidate: &Values, defaults: &Values) -> Result<Option<(Record, Record)>> {
        if !self.passes_probes(variant, candidate)? {
            return Ok(None);
        }
        let mut time = |values| self.run(self.with(self.case, variant, values, Some(3.0 * TRIAL_MS)));
        let winner = time(candidate)?;
        let default = if candidate == defaults { winner.clone() } else { time(defaults)? };
        let ahead = winner.median_ms().is_some_and(|ms| ms <= default.median_ms().unwrap_or(f64::INFINITY));
        Ok(ahead.then_some((winner, default)))
    }

    /// Whether the candidate is also right on the awkward shapes of the `probe` set.
    fn passes_probes(&mut self, variant: &str, values: &Values) -> Result<bool> {
        let mut passed = false;
        for probe in sets::load(self.task.entry, &self.task.device, sets::PROBE, &[])? {
            let status = self.run(self.with(&probe, variant, values, None))?.status;
            if status.is_failure() {
                return Ok(false);
            }
            passed |= status == Status::Ok;
        }
        Ok(passed)
    }

    fn with(&self, case: &CaseSpec, variant: &str, values: &Values, budget_ms: Option<f64>) -> Job {
        let tuned = HashMap::from([(variant.to_owned(), values.clone())]);
        Job { tuned, ..self.task.trial(case, variant, self.settings, budget_ms) }
    }

    fn run(&mut self, job: Job) -> Result<Record> {
        let mut active = |variant: &str| self.reporter.active(&format!("tuning {variant}"));
        Ok(self.supervisor.run(self.task.entry, &job, &mut active)?.records.remove(0))
    }
}
