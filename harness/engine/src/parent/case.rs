//! The jobs behind the records of one case.

use super::supervisor::Outcome;
use super::{Observer, Supervisor, Task, Tuner};
use crate::job::{Job, Purpose, Row};
use kernelmark_bench::entry::CaseSpec;
use kernelmark_model::{Result, Settings};

/// One case in one round.
pub(crate) struct CaseRun<'a> {
    pub supervisor: &'a mut Supervisor,
    pub observer: &'a dyn Observer,
    pub task: &'a Task<'a>,
    pub case: &'a CaseSpec,
    /// With the rows that are wanted.
    pub job: Job,
    pub tuner: Tuner,
}

impl CaseRun<'_> {
    /// A record for each row and for each candidate of `auto` that failed, in the order of the table.
    pub fn run(mut self) -> Result<Outcome> {
        let trials = self.tune()?;
        let (auto, rows): (Vec<_>, Vec<_>) = self.job.rows.iter().cloned().partition(Row::is_auto);
        let rows = rows.into_iter().map(|row| self.with_tuned(row)).collect();
        let mut outcome = match auto.into_iter().next() {
            Some(auto) => self.run_with_auto(auto, rows)?,
            None => self.execute(&Job { rows, ..self.job.clone() })?,
        };
        for record in outcome.records.iter_mut().filter(|record| record.chosen_params.is_empty()) {
            record.trials = trials.get(record.concrete_variant()).cloned().unwrap_or_default();
        }
        let names = self.task.entry.variant_names();
        let place = |name: &str| names.iter().position(|other| *other == name);
        outcome.records.sort_by_key(|record| place(&record.variant).or(place(record.concrete_variant())));
        Ok(outcome)
    }

    pub(super) fn execute(&mut self, job: &Job) -> Result<Outcome> {
        let doing = match job.purpose {
            Purpose::Results | Purpose::Turn => "",
            Purpose::Search { .. } => "auto tries ",
            Purpose::Tuning { .. } => "tuning ",
        };
        self.supervisor.run(self.task.entry, job, &mut |name| self.observer.active(&format!("{doing}{name}")))
    }

    /// A job for the harness's own use, which writes no files.
    pub(super) fn trial(&self, case: &CaseSpec, rows: Vec<Row>, purpose: Purpose, budget_ms: Option<f64>) -> Job {
        let settings = Settings { budget_ms, ..self.job.settings.silenced() };
        Job { rows, purpose, ..self.task.job(case, &settings) }
    }
}
