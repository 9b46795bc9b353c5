//! Showing a run as it grows, and keeping its reports up with it.

use indicatif::{ProgressBar, ProgressStyle};
use kernelmark_engine::parent::Observer;
use kernelmark_model::text::{distinct, printable};
use kernelmark_model::{DeviceInfo, Error, Manifest, Peaks, Record, Result, Run, Status, note};
use kernelmark_report::{Folder, case, claims, csv, facts, ratios};
use std::io::Write;

/// What goes to standard output.
#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub(crate) enum Format {
    #[default]
    Table,
    Csv,
    Json,
}

/// Writes to standard output. If its reader has gone, the run goes on quietly, since the results are also saved.
pub(crate) fn print(text: &str) -> Result<()> {
    let mut out = std::io::stdout().lock();
    match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
        Err(error) if error.kind() == std::io::ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome.map_err(Error::at("standard output")),
    }
}

pub(crate) struct Console {
    pub folder: Folder,
    format: Format,
    /// Draws on standard error, and only if that is a terminal.
    progress: ProgressBar,
    in_suite: bool,
}

impl Observer for Console {
    fn begin(&self, subject: &str) {
        self.progress.set_prefix(printable(subject));
        self.active("making inputs and the reference");
    }

    fn active(&self, activity: &str) {
        self.progress.set_message(printable(activity));
    }

    fn note(&self, text: &str) {
        self.progress.suspend(|| note!("{text}"));
    }

    fn peaks(&mut self, device: &DeviceInfo, peaks: &Peaks) -> Result<()> {
        self.show(&facts::peak_table(device, peaks))
    }

    fn measured(&mut self, run: &Run, records: &[Record]) {
        self.progress.inc(1);
        for same in records
            .chunk_by(|a, b| (&a.reason, &a.chosen_params, &a.manifest) == (&b.reason, &b.chosen_params, &b.manifest))
            .filter(|same| same[0].status.is_failure())
        {
            let names = same.iter().map(|record| record.variant.as_str()).collect::<Vec<_>>().join(",");
            let (Record { benchmark, reason, status, .. }, case) = (&same[0], printable(&same[0].case));
            let what = if *status == Status::Wrong { "wrong answer" } else { "error" };
            let command = self.command(run, &same[0], &distinct(same.iter().map(Record::concrete_variant)).join(","));
            self.note(&format!("{what}: {benchmark} {names} on {case}: {reason}\n  reproduce: {command}"));
        }
    }

    fn saved(&mut self, run: &Run, added: Option<&[Record]>) -> Result<()> {
        self.folder.save_run(run, added)
    }

    fn case_ended(&mut self, records: &[Record]) -> Result<()> {
        let Record { benchmark, case, device, .. } = &records[0];
        let heading = printable(&format!("{benchmark} {case} on {device}"));
        self.show(&format!("{heading}\n{}\n", case::sheet(records).terminal()))?;
        for warning in case::warnings(records) {
            self.note(&printable(&format!("warning: {benchmark} on {case}: {warning}")));
        }
        Ok(())
    }

    /// Shows the ratios over all its cases.
    fn task_ended(&mut self, records: &[Record]) -> Result<()> {
        let lines = ratios(records).into_iter().map(|line| format!("{}: {line}\n", records[0].benchmark));
        let adds_to_tables = records.iter().any(|record| record.case != records[0].case || record.part.is_some());
        match lines.collect::<String>() {
            lines if adds_to_tables && !lines.is_empty() => self.show(&(lines + "\n")),
            _ => Ok(()),
        }
    }
}

impl Console {
    /// For a run of that many cases, counting each round's.
    pub fn new(folder: Folder, format: Format, cases: usize, in_suite: bool) -> Self {
        let style = ProgressStyle::with_template("{bar:24} {pos}/{len} {prefix} {wide_msg}");
        let progress = ProgressBar::new(cases as u64).with_style(style.expect("the template is valid"));
        Self { folder, format, progress, in_suite }
    }

    /// Reports on the finished run.
    pub fn finish(&mut self, run: &Run) -> Result<()> {
        self.progress.finish_and_clear();
        self.folder.save_run(run, None)?;
        let mut text = Vec::new();
        match self.format {
            Format::Table if run.published.is_empty() => Ok(()),
            Format::Table => text.write_all(claims::terminal(&run.published).as_bytes()),
            Format::Csv if run.published.is_empty() => csv::write(std::slice::from_ref(run), &mut text),
            Format::Csv => csv::write_claims(run.published.iter(), &mut text),
            Format::Json => run.write(&mut text),
        }
        .map_err(Error::at("standard output"))?;
        print(&String::from_utf8_lossy(&text))?;
        note!("results, plots and report.html are in {}", self.folder.path().display());
        Ok(())
    }

    fn show(&self, text: &str) -> Result<()> {
        match self.format {
            Format::Table => self.progress.suspend(|| print(text)),
            _ => Ok(()),
        }
    }

    /// A shell command that runs these variants of the record's case again, with the same inputs and parameters.
    fn command(&self, run: &Run, record: &Record, variants: &str) -> String {
        let settings = &run.settings;
        let mut words = vec![run.command[0].clone()];
        let is_stale = |stored: &Manifest| kernelmark_manifest::read(&stored.path).ok().as_ref() != Some(stored);
        let manifests = if record.manifest.is_some() { &settings.manifests[..] } else { &[] };
        if record.modified && settings.kernel_dir.is_none() || manifests.iter().any(is_stale) {
            // Only the results have these kernels.
            words.extend(["rerun".into(), self.folder.path().display().to_string()]);
            return joined(&words);
        }
        let is_its_benchmark = |manifest: &&Manifest| {
            kernelmark_manifest::identity(manifest)
                .is_ok_and(|names| names.iter().all(|name| *name == record.benchmark))
        };
        let own = manifests.iter().find(is_its_benchmark).map(|manifest| manifest.path.display().to_string());
        let benchmark = own.unwrap_or(record.benchmark.clone());
        words.extend(self.in_suite.then(|| ["run".to_owned(), benchmark]).into_iter().flatten());
        let mut flag =
            |name: &str, value: &dyn std::fmt::Display| words.extend([format!("--{name}"), value.to_string()]);
        flag("device", &record.device_index);
        flag("variant", &variants);
        flag("seed", &settings.seed);
        settings.iterations.iter().for_each(|count| flag("iterations", count));
        let params = if record.tuned || !record.chosen_params.is_empty() { &record.params } else { &settings.params };
        params.iter().for_each(|(name, value)| flag("param", &format!("{name}={value}")));
        record.manifest.iter().for_each(|manifest| flag("kernel", &manifest.display()));
        settings.kernel_dir.iter().for_each(|folder| flag("kernel-dir", &folder.display()));
        if !settings.build_options.is_empty() {
            flag("build-options", &settings.build_options);
        }
        if settings.gpu_limit_ms.is_none() {
            flag("launch-limit", &(settings.launch_limit_ms / 1e3));
        }
        words.extend(settings.sustained_ms.map(|ms| format!("--sustained={}", ms / 1e3)));
        words.push("--untuned".into());
        words.extend(settings.budget_ms.is_none().then(|| "--check".to_owned()));
        words.extend(record.arguments.iter().cloned());
        joined(&words)
    }
}

fn joined(words: &[String]) -> String {
    shlex::try_join(words.iter().map(String::as_str)).unwrap_or_else(|error| error.to_string())
}
