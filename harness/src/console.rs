//! Showing a run as it grows, and keeping its reports up with it.

use crate::options::Output;
use indicatif::{ProgressBar, ProgressStyle};
use kernelmark_engine::parent::{Observer, Task};
use kernelmark_model::text::{distinct, printable};
use kernelmark_model::{DeviceInfo, Error, Manifest, Peaks, Record, Result, Run, Status, note};
use kernelmark_report::{Folder, Screen, case, claims, csv, facts};
use std::io::Write;
use std::time::{Duration, Instant};

/// Where there is no progress bar and tables come late, a line tells this often that the run goes on.
const SIGN_OF_LIFE: Duration = Duration::from_secs(60);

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

/// What the tables need to know of a task beforehand.
struct Planned {
    benchmark: String,
    device: usize,
    cases: usize,
    /// Whether the next one has its cases too, and so shares its last table.
    has_rival: bool,
}

pub(crate) struct Console {
    pub folder: Folder,
    format: Format,
    screen: Screen,
    plan: Vec<Planned>,
    /// The records that wait for a table of all their cases.
    pending: Vec<Record>,
    last_sign: Instant,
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
        self.progress.set_message(format!("{} {}", self.progress.prefix(), printable(activity)));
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
        self.pending.extend_from_slice(records);
        if self.shows_each_case(&records[0]) {
            self.show(&self.screen.case(records))?;
            self.warn(&format!("{} on {}", records[0].benchmark, records[0].case), records);
        } else if self.progress.is_hidden() && self.last_sign.elapsed() > SIGN_OF_LIFE {
            self.note(&format!(
                "note: {} of {} cases are done",
                self.progress.position(),
                self.progress.length().unwrap_or(0)
            ));
            self.last_sign = Instant::now();
        }
        Ok(())
    }

    fn task_ended(&mut self, records: &[Record]) -> Result<()> {
        if !self.shows_each_case(&records[0]) {
            self.warn(&records[0].benchmark, records);
        }
        if self.planned(&records[0]).is_some_and(|task| task.has_rival) { Ok(()) } else { self.show_pending() }
    }
}

impl Console {
    pub fn new(folder: Folder, output: &Output, tasks: &[Task], rounds: usize, in_suite: bool) -> Self {
        let planned = |(at, task): (usize, &Task)| Planned {
            benchmark: task.entry.name.clone(),
            device: task.device.index,
            cases: task.cases.len(),
            has_rival: tasks
                .get(at + 1)
                .is_some_and(|next| (&next.entry.sets, next.device.index) == (&task.entry.sets, task.device.index)),
        };
        let plan = Vec::from_iter(tasks.iter().enumerate().map(planned));
        let style = ProgressStyle::with_template("{bar:24} {pos}/{len} {wide_msg}");
        let cases = rounds * plan.iter().map(|task| task.cases).sum::<usize>();
        let progress = ProgressBar::new(cases as u64).with_style(style.expect("the template is valid"));
        let (format, screen) = (output.format, Screen::standard(output.verbose));
        Self { folder, format, screen, plan, pending: Vec::new(), last_sign: Instant::now(), progress, in_suite }
    }

    fn planned(&self, record: &Record) -> Option<&Planned> {
        self.plan.iter().find(|task| (&task.benchmark, task.device) == (&record.benchmark, record.device_index))
    }

    fn shows_each_case(&self, record: &Record) -> bool {
        self.planned(record).is_none_or(|task| self.screen.shows_each_of(task.cases))
    }

    fn warn(&self, subject: &str, records: &[Record]) {
        for warning in case::warnings(records) {
            self.note(self.screen.paragraph(&format!("warning: {subject}: {warning}")).trim_end());
        }
    }

    /// Shows what there is to say of the cases since the last time.
    pub fn show_pending(&mut self) -> Result<()> {
        let records = std::mem::take(&mut self.pending);
        self.show(&self.screen.cases(&records))
    }

    /// Reports on the finished run.
    pub fn finish(&mut self, run: &Run) -> Result<()> {
        self.progress.finish_and_clear();
        self.folder.save_run(run, None)?;
        let mut text = Vec::new();
        match self.format {
            Format::Table if run.published.is_empty() => text.write_all(self.screen.answer(run).as_bytes()),
            Format::Table => text.write_all(claims::terminal(&run.published, self.screen).as_bytes()),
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
