//! The suite's commands other than `run`.

use super::compare::Compare;
use super::options::Destination;
use super::reproduce::Reproduce;
use super::rerun::Rerun;
use super::sanitize::Sanitize;
use super::{FAILED, print_completions, session};
use crate::process::Supervisor;
use crate::record::Run;
use crate::report::{self, Folder, Report, Styles, print};
use crate::{Entry, Error, Result, device, kernel_dir, note};
use std::path::PathBuf;

#[derive(clap::Subcommand)]
pub(super) enum Tool {
    /// List the OpenCL devices and their limits
    Devices {
        /// Measure each one's peak rates and launch floor too
        #[arg(long)]
        peaks: bool,
    },
    /// Say what became faster, slower, wrong or missing from one run to another; exit 1 if anything got worse, and
    /// 3 if a large slowdown cannot be ruled out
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
                note!("{count} kernel files are in {}; edit them, and run with --kernel-dir", folder.display());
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
    if let Some(own) = to.out.as_ref().map(|out| out.join(report::RESULTS)).filter(|own| own.exists()) {
        let json = |runs: &[Run]| serde_json::to_value(runs).ok();
        if json(&[Run::read(&own)?]) != json(&runs) {
            return Err(Error::Input(format!("{} is of another run; name another folder", own.display())));
        }
    }
    let mut folder = Folder::claim(&session::folder(to, "report")?, to.overwrite, Styles::load(&entry.assets)?)?;
    folder.save_report(&report, true)?;
    print(&report.terminal())?;
    note!("report.html, summary.md, results.csv and the plots are in {}", folder.path().display());
    Ok(FAILED * u8::from(!report.alarms.is_empty()))
}
