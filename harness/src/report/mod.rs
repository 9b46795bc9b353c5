//! Everything made from records: the table, CSV, JSON, the page and the plots. None of it needs a device.

mod csv;
mod folder;
mod page;
mod plot;
mod table;
mod view;

pub(crate) use folder::Folder;
pub use folder::write_atomically;
pub(crate) use table::device_table;

use crate::record::{Record, Run, Status};
use crate::{Error, Result};
use indicatif::{ProgressBar, ProgressStyle};
use std::io::Write;

/// What goes to standard output.
#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub(crate) enum Format {
    #[default]
    Table,
    Csv,
    Json,
}

/// Shows and saves a run as it grows.
pub(crate) struct Reporter {
    run: Run,
    folder: Folder,
    format: Format,
    /// Draws on standard error, and only if that is a terminal.
    progress: ProgressBar,
    in_suite: bool,
    /// The index of the first record of the current benchmark and device.
    task_start: usize,
}

impl Reporter {
    pub fn new(run: Run, folder: Folder, format: Format, cases: usize, in_suite: bool) -> Self {
        let style = ProgressStyle::with_template("{bar:24} {pos}/{len} {prefix} {wide_msg}");
        let progress = ProgressBar::new(cases as u64).with_style(style.expect("the template is valid"));
        Self { run, folder, format, progress, in_suite, task_start: 0 }
    }

    pub fn folder(&self) -> &std::path::Path {
        self.folder.path()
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
        self.progress.suspend(|| eprintln!("{text}"));
    }

    /// Adds the records of one case, saves everything, and shows them.
    pub fn add_case(&mut self, records: Vec<Record>) -> Result<()> {
        let start = self.run.records.len();
        self.run.records.extend(records);
        self.folder.save(&self.run)?;
        let records = &self.run.records[start..];
        self.show(&table::case_table(records))?;
        for same in records.chunk_by(|a, b| a.status.is_failure() && a.reason == b.reason) {
            let variants = same.iter().map(|record| record.variant.as_str()).collect::<Vec<_>>().join(",");
            let (record, case) = (&same[0], view::printable(&same[0].case));
            let subject = format!("{} {variants} on {case}", record.benchmark);
            if record.status.is_failure() {
                let what = if record.status == Status::Wrong { "wrong answer" } else { "error" };
                self.note(&format!(
                    "{what}: {subject}: {}\n  reproduce: {}",
                    record.reason,
                    self.command(record, &variants)
                ));
            }
            record.warnings.iter().for_each(|warning| self.note(&format!("warning: {subject}: {warning}")));
        }
        self.progress.inc(1);
        Ok(())
    }

    /// Shows the ratios over all cases of the benchmark that just ended.
    pub fn end_task(&mut self) -> Result<()> {
        let start = std::mem::replace(&mut self.task_start, self.run.records.len());
        let records = &self.run.records[start..];
        let lines = view::summary(records).into_iter().map(|line| format!("{}: {line}\n", records[0].benchmark));
        let adds_to_tables = view::cases(records).count() > 1 || records.iter().any(|record| record.part.is_some());
        match lines.collect::<String>() {
            lines if adds_to_tables && !lines.is_empty() => self.show(&(lines + "\n")),
            _ => Ok(()),
        }
    }

    pub fn finish(self) -> Result<Run> {
        self.progress.finish_and_clear();
        let mut text = Vec::new();
        match self.format {
            Format::Table => Ok(()),
            Format::Csv => csv::write(&self.run, &mut text),
            Format::Json => folder::write_json(&self.run, &mut text),
        }
        .map_err(Error::at("standard output"))?;
        print(&String::from_utf8_lossy(&text))?;
        eprintln!("results, plots and report.html are in {}", self.folder.path().display());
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
        words.extend(self.in_suite.then(|| ["run".to_owned(), record.benchmark.clone()]).into_iter().flatten());
        let mut flag =
            |name: &str, value: &dyn std::fmt::Display| words.extend([format!("--{name}"), value.to_string()]);
        flag("device", &record.device_index);
        flag("variant", &variants);
        flag("seed", &settings.seed);
        let params = if record.tuned { &record.params } else { &settings.params };
        params.iter().for_each(|(name, value)| flag("param", &format!("{name}={value}")));
        settings.kernel_dir.iter().for_each(|folder| flag("kernel-dir", &folder.display()));
        words.push("--untuned".into());
        words.extend(settings.budget_ms.is_none().then(|| "--check".to_owned()));
        words.extend(record.arguments.iter().cloned());
        shlex::try_join(words.iter().map(String::as_str)).unwrap_or_else(|error| error.to_string())
    }
}

/// Writes to standard output. If its reader has gone, the run goes on quietly, since the results are also saved.
pub(crate) fn print(text: &str) -> Result<()> {
    let mut out = std::io::stdout().lock();
    match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
        Err(error) if error.kind() == std::io::ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome.map_err(Error::at("standard output")),
    }
}
