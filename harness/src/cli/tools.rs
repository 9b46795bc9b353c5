//! The suite's commands other than `run`.

use super::options::{Destination, Kernels, Output, usual_settings};
use super::rerun::Rerun;
use super::session::{self, Program, Session};
use super::{FAILED, print_completions};
use crate::compare::{Comparison, DEFAULT_THRESHOLD};
use crate::measure::Settings;
use crate::process::Supervisor;
use crate::record::Kind;
use crate::report::view::distinct;
use crate::report::{self, Folder, Report, Styles, print};
use crate::sanitize::{self, Sanitizer};
use crate::tune::Tuner;
use crate::{Entry, Error, Result, device, kernel_dir, published};
use std::path::PathBuf;

#[derive(clap::Subcommand)]
pub(super) enum Tool {
    /// List the OpenCL devices and their limits
    Devices {
        /// Measure each one's peak rates and launch floor too
        #[arg(long)]
        peaks: bool,
    },
    /// Say what became faster, slower, wrong or missing from one run to another; exit 1 if anything got worse
    #[command(
        after_help = "Examples:\n  kernelmark compare before after\n  kernelmark compare before after --threshold 10% --format markdown"
    )]
    Compare(Compare),
    /// Merge runs into one page, a summary, CSV and plots; exit 1 if a device is wrong or slower than its like
    #[command(
        after_help = "Examples:\n  kernelmark report laptop server --out both\n  kernelmark report reports/runs/job-1234"
    )]
    Report {
        /// A run's folder, or a folder of them
        #[arg(value_name = "DIR", required = true)]
        runs: Vec<PathBuf>,
        #[command(flatten)]
        to: Destination,
    },
    /// Repeat a stored run, with its settings, parameters and edited kernels
    #[command(
        after_help = "Examples:\n  kernelmark rerun before --out after\n  kernelmark rerun before --kernel-dir mine --out after"
    )]
    Rerun(Rerun),
    /// Run the cases of published claims, and show published beside measured
    #[command(
        after_help = "Examples:\n  kernelmark reproduce\n  kernelmark reproduce h100-ladder shoc\n  kernelmark reproduce rodinia --video testfile.avi"
    )]
    Reproduce(Reproduce),
    /// Look for races, stray accesses and uninitialised reads in the portable kernels, under Oclgrind
    #[command(
        after_help = "Examples:\n  kernelmark sanitize\n  kernelmark sanitize sgemm --variant local-tile --kernel-dir mine"
    )]
    Sanitize(Sanitize),
    /// Work with the kernels' sources
    #[command(subcommand)]
    Kernels(KernelTool),
    /// Print a shell's completions
    #[command(
        after_help = "Example:\n  kernelmark completions bash > ~/.local/share/bash-completion/completions/kernelmark"
    )]
    Completions { shell: clap_complete::Shell },
}

#[derive(clap::Subcommand)]
pub(super) enum KernelTool {
    /// Write every kernel in a folder, to be edited and run with --kernel-dir
    #[command(after_help = "Example:\n  kernelmark kernels export mine\n  kernelmark run sgemm --kernel-dir mine")]
    Export {
        #[arg(value_name = "DIR")]
        folder: PathBuf,
        /// Replace edited files too
        #[arg(long)]
        overwrite: bool,
    },
}

impl Tool {
    pub fn run(self, entries: &[Entry]) -> Result<u8> {
        match self {
            Self::Devices { peaks } => list_devices(peaks).map(|()| 0),
            Self::Compare(compare) => compare.run(),
            Self::Report { runs, to } => merge(&runs, &to, &entries[0]),
            Self::Rerun(rerun) => rerun.run(entries),
            Self::Reproduce(reproduce) => reproduce.run(entries),
            Self::Sanitize(sanitize) => sanitize.run(entries),
            Self::Kernels(KernelTool::Export { folder, overwrite }) => {
                let count = kernel_dir::export(&entries[0].assets, &folder, overwrite)?;
                eprintln!("{count} kernel files are in {}; edit them, and run with --kernel-dir", folder.display());
                Ok(0)
            }
            Self::Completions { shell } => print_completions(entries, shell).map(|()| 0),
        }
    }
}

fn list_devices(with_peaks: bool) -> Result<()> {
    let mut supervisor = Supervisor::default();
    let devices = supervisor.devices()?;
    let default = device::select(&devices, None)?.remove(0);
    for device in &devices {
        let peaks = (with_peaks && !device.is_simulated()).then(|| supervisor.peaks(device)).transpose()?;
        let gap = if device.index > 0 { "\n" } else { "" };
        print(&format!("{gap}{}", report::device_table(device, *device == default, peaks.as_ref())))?;
    }
    Ok(())
}

fn merge(places: &[PathBuf], to: &Destination, entry: &Entry) -> Result<u8> {
    let runs = report::read_runs(places)?;
    let report = Report::merged(&runs);
    let mut folder = Folder::claim(&session::folder(to, "report")?, to.overwrite, Styles::load(&entry.assets)?)?;
    folder.save_report(&report, true)?;
    print(&report.terminal())?;
    eprintln!("report.html, summary.md, results.csv and the plots are in {}", folder.path().display());
    Ok(FAILED * u8::from(!report.alarms.is_empty()))
}

#[derive(clap::Args)]
pub(super) struct Compare {
    /// The folder of the earlier run
    a: PathBuf,
    /// The folder of the later one
    b: PathBuf,
    /// The change in time that does not count [default: 5%]
    #[arg(long, value_name = "PERCENT", value_parser = percentage)]
    threshold: Option<f64>,
    /// What to print
    #[arg(long, value_enum, default_value = "table")]
    format: Layout,
}

#[derive(Clone, clap::ValueEnum)]
enum Layout {
    Table,
    #[value(alias = "md")]
    Markdown,
}

/// A share. Some tools take 0.05 to mean 5%, so that is not guessed at.
fn percentage(text: &str) -> Result<f64, String> {
    let number =
        text.trim().trim_end_matches('%').trim().parse::<f64>().ok().filter(|number| (0.0..1e6).contains(number));
    match number.ok_or("expected a percentage, such as 5%")? {
        small if 0.0 < small && small < 1.0 && !text.contains('%') => {
            Err(format!("that could mean {}% or {small}%; write one of those", (100.0 * small) as f32))
        }
        percent => Ok(percent / 100.0),
    }
}

impl Compare {
    fn run(self) -> Result<u8> {
        let (before, after) = (report::read_runs(&[self.a])?, report::read_runs(&[self.b])?);
        let comparison = Comparison::new(&before, &after, self.threshold.unwrap_or(DEFAULT_THRESHOLD));
        if comparison.is_empty() {
            return Err(Error::Input("neither run has a result to compare".into()));
        }
        print(&match self.format {
            Layout::Table => comparison.terminal(),
            Layout::Markdown => comparison.markdown(),
        })?;
        Ok(FAILED * u8::from(comparison.fails()))
    }
}

#[derive(clap::Args)]
pub(super) struct Reproduce {
    /// Only these sources; a name that is not one lists them
    #[arg(value_name = "SOURCE")]
    sources: Vec<String>,
    /// An index, part of a name, gpu, cpu or all [default: the strongest GPU, else a CPU]
    #[arg(long, value_name = "X")]
    device: Option<String>,
    /// Rodinia's testfile.avi, or its first frames
    #[arg(long, value_name = "FILE")]
    video: Option<String>,
    /// Few samples, and small cases, which are not comparable, in place of large ones
    #[arg(long)]
    quick: bool,
    #[command(flatten)]
    output: Output,
}

impl Reproduce {
    fn run(self, entries: &[Entry]) -> Result<u8> {
        let mut publications = published::load(&entries[0])?;
        let names = distinct(publications.iter().map(|publication| publication.name));
        if let Some(unknown) = self.sources.iter().find(|source| !names.contains(&source.as_str())) {
            return Err(Error::Input(format!("there is no source `{unknown}`; there are {}", names.join(", "))));
        }
        publications
            .retain(|publication| self.sources.is_empty() || self.sources.iter().any(|name| name == publication.name));
        let params = publications.iter().flat_map(|publication| publication.params.clone()).collect();
        let request = published::Request { entries, publications, quick: self.quick, video: self.video };
        request.check_video()?;
        Session::open(&self.output, |mut session| {
            let devices = session.select(self.device.as_deref())?;
            eprintln!("The rule: {}", report::rule());
            let tasks = devices.iter().flat_map(|device| request.tasks(device)).collect();
            let (assets, settings) = (entries[0].assets, Settings { params, ..usual_settings(self.quick) });
            let program = Program {
                label: "reproduce",
                in_suite: true,
                export: false,
                assets,
                settings,
                tuner: Tuner::Off,
                devices,
                tasks,
            };
            session.run(program, |run| {
                run.published = run.devices.iter().flat_map(|device| request.studies(device, &run.records)).collect();
            })
        })
    }
}

#[derive(clap::Args)]
pub(super) struct Sanitize {
    /// Only these benchmarks
    #[arg(value_name = "BENCHMARK")]
    benchmarks: Vec<String>,
    /// Only these variants
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    variant: Vec<String>,
    /// Other cases: a named set, or a file. Oclgrind is a thousand times slower than a CPU
    #[arg(long, value_name = "NAME|FILE", requires = "benchmarks")]
    set: Option<String>,
    /// Give up on a variant when one launch takes longer
    #[arg(long, value_name = "SECONDS", default_value = "300", value_parser = super::options::seconds)]
    launch_limit: std::time::Duration,
    #[command(flatten)]
    kernels: Kernels,
}

impl Sanitize {
    fn run(self, entries: &[Entry]) -> Result<u8> {
        let is_named = |entry: &Entry, name: &String| [entry.name, entry.sets].contains(&name.as_str());
        for name in self.benchmarks.iter().filter(|name| !entries.iter().any(|entry| is_named(entry, name))) {
            crate::entry::named(entries, name)?;
        }
        let chosen = entries
            .iter()
            .filter(|entry| self.benchmarks.is_empty() || self.benchmarks.iter().any(|name| is_named(entry, name)));
        let is_portable =
            |variant: &str| chosen.clone().any(|entry| entry.kind(variant).is_ok_and(|kind| kind == Kind::Opencl));
        if let Some(variant) = self.variant.iter().find(|variant| !is_portable(variant)) {
            return Err(Error::Input(format!("`{variant}` is no portable variant of these benchmarks")));
        }
        let settings = Settings { launch_limit_ms: self.launch_limit.as_secs_f64() * 1e3, ..usual_settings(true) };
        let sanitizer = Sanitizer::new(self.kernels.apply(settings, &entries[0].assets)?, &entries[0].assets)?;
        let findings = sanitizer.run(&chosen.collect::<Vec<_>>(), &self.variant, self.set.as_deref())?;
        let failed = findings.iter().filter(|finding| finding.failed).count();
        let unknown = findings.iter().filter(|finding| !finding.failed && finding.clean == 0).count();
        let clean = findings.len() - failed - unknown;
        print(&format!(
            "{}\n{clean} variants are clean, {failed} failed and {unknown} did not run.\n",
            sanitize::table(&findings)
        ))?;
        if failed == 0 && (clean == 0 || unknown > 0 && !self.variant.is_empty()) {
            return Err(Error::Input("nothing is known of a variant that ran no case".into()));
        }
        Ok(FAILED * u8::from(failed > 0))
    }
}
