//! The suite's commands other than `run`.

use crate::ab::Ab;
use crate::compare::Compare;
use crate::console::print;
use crate::report::Merge;
use crate::reproduce::Reproduce;
use crate::rerun::Rerun;
use crate::sanitize::Sanitize;
use crate::score::Scoring;
use crate::{Entry, Error, Result, device, files_of, kernel_dir, note};
use clap::ArgMatches;
use clap_complete::Shell;
use kernelmark_engine::parent::Supervisor;
use kernelmark_report::facts;
use std::path::PathBuf;

#[derive(clap::Subcommand)]
pub(crate) enum Tool {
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
    /// Time two drivers, kernels or settings against each other in turns, which cancels noise; exit as compare does
    #[command(
        after_help = "Examples:\n  kernelmark ab --b-kernel-dir mine -- sgemm --size 512 --variant local-tile\n  kernelmark ab --b-env OCL_ICD_VENDORS=new/pocl.icd --bisect -- --quick"
    )]
    Ab(Box<Ab>),
    /// Merge runs into one page, a summary, CSV and plots, or into figures for a paper; exit 1 if a device is wrong or slower than its like
    #[command(
        after_help = "Examples:\n  kernelmark report laptop server --out both\n  kernelmark report reports/runs/job-1234\n  kernelmark report run --variant auto,cublas --rename auto=Ours --paper --out figures"
    )]
    Report(Merge),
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
    /// Give a device one number: the geometric mean of its speed on a fixed, checked case of each benchmark
    #[command(after_help = "Examples:\n  kernelmark score --device all\n  kernelmark score --out laptop")]
    Score(Scoring),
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
    Completions { shell: Shell },
}

#[derive(clap::Subcommand)]
pub(crate) enum KernelTool {
    /// Write a manifest and a kernel of your own, to start from
    #[command(after_help = "Example:\n  kernelmark kernels new sgemm mine\n  kernelmark run mine/mine.toml --size 512")]
    New {
        /// The benchmark that it is a variant of, or `own` for a benchmark of your own
        benchmark: String,
        #[arg(value_name = "DIR")]
        folder: PathBuf,
        /// Replace files that are there
        #[arg(long)]
        overwrite: bool,
    },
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
    pub fn run(
        self,
        entries: &[Entry],
        matches: &ArgMatches,
        print_completions: impl Fn(Shell) -> Result<()>,
    ) -> Result<u8> {
        match self {
            Self::Devices { peaks } => list_devices(peaks).map(|()| 0),
            Self::Compare(compare) => Ok(compare.run()),
            Self::Ab(ab) => Ok(ab.run(entries)),
            Self::Report(merge) => merge.run(entries),
            Self::Rerun(rerun) => rerun.run(entries),
            Self::Reproduce(reproduce) => {
                reproduce.run(entries, matches.subcommand_matches("reproduce").unwrap_or(matches))
            }
            Self::Score(scoring) => scoring.run(entries),
            Self::Sanitize(sanitize) => sanitize.run(entries),
            Self::Kernels(KernelTool::Export { folder, overwrite }) => {
                let count = kernel_dir::export(&files_of(entries), &folder, overwrite)?;
                note!("{count} kernel files are in {}; edit them, and run with --kernel-dir", folder.display());
                Ok(0)
            }
            Self::Kernels(KernelTool::New { benchmark, folder, overwrite }) => {
                let manifest = kernelmark_manifest::starter::write(entries, &benchmark, &folder, overwrite)?;
                let manifest = manifest.display().to_string();
                note!(
                    "edit the two files in {}, and run: kernelmark run {}",
                    folder.display(),
                    shlex::try_quote(&manifest).unwrap_or_default()
                );
                Ok(0)
            }
            Self::Completions { shell } => print_completions(shell).map(|()| 0),
        }
    }
}

fn list_devices(with_peaks: bool) -> Result<()> {
    let mut supervisor = Supervisor::new(Vec::new());
    let devices = supervisor.devices()?;
    let default = device::select(&devices, None)?.remove(0);
    for device in &devices {
        let peaks = (with_peaks && !device.is_simulated()).then(|| supervisor.peaks(device)).transpose();
        let peaks = peaks.map_err(|warning| Error::Driver(warning.finding))?;
        let gap = if device.index > 0 { "\n" } else { "" };
        print(&format!("{gap}{}", facts::device_table(device, *device == default, peaks.as_ref())))?;
    }
    Ok(())
}
