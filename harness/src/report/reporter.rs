//! Showing and saving a run as it grows.

use super::folder::{self, Folder};
use super::{case, claims, csv, facts, print, view};
use crate::measure::above_roof;
use crate::peaks::Peaks;
use crate::record::{Record, Run, Status};
use crate::{DeviceInfo, Error, Result, note};
use indicatif::{ProgressBar, ProgressStyle};
use std::ops::Range;

/// What goes to standard output.
#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub(crate) enum Format {
    #[default]
    Table,
    Csv,
    Json,
}

pub(crate) struct Reporter {
    run: Run,
    folder: Folder,
    format: Format,
    /// Draws on standard error, and only if that is a terminal.
    progress: ProgressBar,
    in_suite: bool,
    /// The records of each case. Every round takes the cases in the same order.
    cases: Vec<Range<usize>>,
    /// The number of the round, and of the next case and the first of its benchmark within that.
    round: usize,
    next: usize,
    task_start: usize,
}

impl Reporter {
    pub fn new(run: Run, folder: Folder, format: Format, cases: usize, in_suite: bool) -> Self {
        let style = ProgressStyle::with_template("{bar:24} {pos}/{len} {prefix} {wide_msg}");
        let steps = cases * run.settings.rounds.unwrap_or(1);
        let progress = ProgressBar::new(steps as u64).with_style(style.expect("the template is valid"));
        Self { run, folder, format, progress, in_suite, cases: Vec::new(), round: 0, next: 0, task_start: 0 }
    }

    pub fn folder(&self) -> &std::path::Path {
        self.folder.path()
    }

    pub fn next_round(&mut self) {
        (self.round, self.next, self.task_start) = (self.round + 1, 0, 0);
    }

    pub fn begin_case(&self, benchmark: &str, case: &str) {
        self.progress.set_prefix(format!("{benchmark} {}", view::printable(case)));
        self.active("making inputs and the reference");
    }

    pub fn active(&self, activity: &str) {
        self.progress.set_message(activity.to_owned());
    }

    /// Prints a line on standard error.
    pub fn note(&self, text: &str) {
        self.progress.suspend(|| note!("{text}"));
    }

    pub fn doubt_run(&mut self, warning: String) {
        self.note(&format!("warning: {warning}"));
        self.run.warnings.push(warning);
    }

    pub fn peaks(&self) -> &[Peaks] {
        &self.run.peaks
    }

    /// Shows a device's first peaks. Later ones can only raise them, and with them the roofs of its earlier records.
    pub fn add_peaks(&mut self, device: &DeviceInfo, peaks: &Peaks) -> Result<()> {
        match self.run.peaks.iter_mut().find(|known| known.device_index == device.index) {
            Some(known) => {
                known.raise(peaks);
                for record in self.run.records.iter_mut().filter(|record| record.device_index == device.index) {
                    record.roof = known.roof(record, self.run.settings.cache);
                }
                Ok(())
            }
            None => {
                self.run.peaks.push(peaks.clone());
                self.show(&facts::peak_table(device, peaks))
            }
        }
    }

    fn roofed(&self, record: Record) -> Record {
        let roof =
            self.run.peaks_of(record.device_index).and_then(|peaks| peaks.roof(&record, self.run.settings.cache));
        Record { roof, ..record }
    }

    pub fn exceeds_peaks(&self, records: &[Record]) -> bool {
        records.iter().any(|record| above_roof(&self.roofed(record.clone())).is_some())
    }

    /// The records that earlier rounds left of the next case.
    pub fn earlier_rounds(&self) -> &[Record] {
        self.cases.get(self.next).map_or(&[], |range| &self.run.records[range.clone()])
    }

    /// Those of the next case's variants that no earlier round has ruled out.
    pub fn still_to_run(&self, mut variants: Vec<String>) -> Vec<String> {
        let is_ok =
            |name: &str| view::named(self.earlier_rounds(), name).is_some_and(|record| record.status == Status::Ok);
        variants.retain(|name| self.round == 0 || is_ok(name));
        variants
    }

    /// Adds the records of the next case, shows them in the last round, and saves everything.
    pub fn add_case(&mut self, records: Vec<Record>) -> Result<()> {
        let doubted = |record| {
            let mut record = self.roofed(record);
            record.warnings.extend(above_roof(&record));
            record
        };
        let records: Vec<_> = records.into_iter().map(doubted).collect();
        self.note_failures(&records);
        if self.round == 0 {
            self.cases.push(self.run.records.len()..self.run.records.len() + records.len());
            self.run.records.extend(records);
        } else {
            for again in records {
                let mut case = self.run.records[self.cases[self.next].clone()].iter_mut();
                case.find(|record| record.variant == again.variant)
                    .into_iter()
                    .for_each(|record| record.add_round(again.clone()));
            }
        }
        let saved = self.folder.save_run(&self.run);
        let records = &self.run.records[self.cases[self.next].clone()];
        if let Some(Record { benchmark, case, device, .. }) = records.first().filter(|_| self.is_last_round()) {
            let heading = view::printable(&format!("{benchmark} {case} on {device}"));
            self.show(&format!("{heading}\n{}\n", case::sheet(records).terminal()))?;
            for warning in case::warnings(records) {
                self.note(&view::printable(&format!("warning: {benchmark} on {case}: {warning}")));
            }
        }
        self.next += 1;
        self.progress.inc(1);
        saved
    }

    fn is_last_round(&self) -> bool {
        self.round + 1 >= self.run.settings.rounds.unwrap_or(1)
    }

    fn note_failures(&self, records: &[Record]) {
        for same in records.chunk_by(|a, b| a.reason == b.reason).filter(|same| same[0].status.is_failure()) {
            let variants = same.iter().map(|record| record.variant.as_str()).collect::<Vec<_>>().join(",");
            let (Record { benchmark, reason, status, .. }, case) = (&same[0], view::printable(&same[0].case));
            let what = if *status == Status::Wrong { "wrong answer" } else { "error" };
            let command = self.command(&same[0], &variants);
            self.note(&format!("{what}: {benchmark} {variants} on {case}: {reason}\n  reproduce: {command}"));
        }
    }

    /// Shows the ratios over all cases of the benchmark that just ended.
    pub fn end_task(&mut self) -> Result<()> {
        let cases = &self.cases[std::mem::replace(&mut self.task_start, self.next)..self.next];
        let Some((first, last)) = cases.first().zip(cases.last()).filter(|_| self.is_last_round()) else {
            return Ok(());
        };
        let records = &self.run.records[first.start..last.end];
        let lines = view::summary(records).into_iter().map(|line| format!("{}: {line}\n", records[0].benchmark));
        let adds_to_tables = cases.len() > 1 || records.iter().any(|record| record.part.is_some());
        match lines.collect::<String>() {
            lines if adds_to_tables && !lines.is_empty() => self.show(&(lines + "\n")),
            _ => Ok(()),
        }
    }

    /// Saves the run as finished, after `conclude` has added to it.
    pub fn finish(mut self, conclude: impl FnOnce(&mut Run)) -> Result<Run> {
        self.progress.finish_and_clear();
        self.run.unfinished = false;
        conclude(&mut self.run);
        self.folder.save_run(&self.run)?;
        let mut text = Vec::new();
        match self.format {
            Format::Table if self.run.published.is_empty() => Ok(()),
            Format::Table => std::io::Write::write_all(&mut text, claims::terminal(&self.run.published).as_bytes()),
            Format::Csv if self.run.published.is_empty() => csv::write(std::slice::from_ref(&self.run), &mut text),
            Format::Csv => csv::write_claims(self.run.published.iter(), &mut text),
            Format::Json => folder::write_json(&self.run, &mut text),
        }
        .map_err(Error::at("standard output"))?;
        print(&String::from_utf8_lossy(&text))?;
        note!("results, plots and report.html are in {}", self.folder.path().display());
        Ok(self.run)
    }

    fn show(&self, text: &str) -> Result<()> {
        match self.format {
            Format::Table => self.progress.suspend(|| print(text)),
            _ => Ok(()),
        }
    }

    /// A shell command that runs these variants of the record's case again, with the same inputs and parameters.
    fn command(&self, record: &Record, variants: &str) -> String {
        let settings = &self.run.settings;
        let mut words = vec![self.run.command[0].clone()];
        if record.modified && settings.kernel_dir.is_none() {
            // Only the results have these kernels.
            words.extend(["rerun".into(), self.folder.path().display().to_string()]);
            return joined(&words);
        }
        words.extend(self.in_suite.then(|| ["run".to_owned(), record.benchmark.clone()]).into_iter().flatten());
        let mut flag =
            |name: &str, value: &dyn std::fmt::Display| words.extend([format!("--{name}"), value.to_string()]);
        flag("device", &record.device_index);
        flag("variant", &variants);
        flag("seed", &settings.seed);
        let params = if record.tuned { &record.params } else { &settings.params };
        params.iter().for_each(|(name, value)| flag("param", &format!("{name}={value}")));
        settings.kernel_dir.iter().for_each(|folder| flag("kernel-dir", &folder.display()));
        if !settings.build_options.is_empty() {
            flag("build-options", &settings.build_options);
        }
        if settings.gpu_limit_ms.is_none() {
            flag("launch-limit", &(settings.launch_limit_ms / 1e3));
        }
        words.push("--untuned".into());
        words.extend(settings.budget_ms.is_none().then(|| "--check".to_owned()));
        words.extend(record.arguments.iter().cloned());
        joined(&words)
    }
}

fn joined(words: &[String]) -> String {
    shlex::try_join(words.iter().map(String::as_str)).unwrap_or_else(|error| error.to_string())
}
