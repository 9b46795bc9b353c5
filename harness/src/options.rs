//! The flags that every benchmark takes.

use crate::console::Format;
use crate::{Error, Files, Result, kernel_dir, note};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use kernelmark_engine::parent::Tuner;
use kernelmark_model::text::{distinct, printable};
use kernelmark_model::{Cache, Manifest, Objective, Settings};
use std::path::PathBuf;
use std::time::Duration;

/// The default of `--sustained`.
const SUSTAINED: Duration = Duration::from_secs(4);

#[derive(clap::Args)]
#[command(next_help_heading = "Harness", about = None, long_about = None)]
pub(crate) struct Options {
    /// An index, part of a name, gpu, cpu or all [default: the strongest GPU, else a CPU]
    #[arg(long, value_name = "X")]
    pub device: Option<String>,
    /// A named problem set, or a file with one case a line, spelled as on the command line
    #[arg(long, value_name = "NAME|FILE")]
    pub set: Vec<String>,
    /// Only these variants
    #[arg(long, value_name = "A,B", value_delimiter = ',', value_parser = trimmed)]
    pub variant: Vec<String>,
    /// Small cases and few samples
    #[arg(long)]
    pub quick: bool,
    /// Check each variant, with no timing
    #[arg(long, conflicts_with = "tune")]
    check: bool,
    #[command(flatten)]
    pub output: Output,
    /// Write DIR/CASE/NAME.npy for each input and DIR/CASE/VARIANT.out.npy for each output
    #[arg(long, value_name = "DIR")]
    save_arrays: Option<PathBuf>,
    #[command(flatten)]
    pub kernels: Kernels,
    /// Print the options and the source of each program that is built, on standard error
    #[arg(long)]
    print_source: bool,
    /// Set a variant's parameter, such as a tile size
    #[arg(long, value_name = "NAME=VALUE", value_parser = parameter)]
    param: Vec<(String, usize)>,
    /// Search each variant's parameters for each case, and keep the winners for later runs
    #[arg(long)]
    tune: bool,
    /// The time for tuning one variant on one case
    #[arg(long, value_name = "SECONDS", default_value = "30", value_parser = seconds)]
    tune_budget: Duration,
    /// What --tune minimises, and whose winners are used. Energy implies --sustained [default: time]
    #[arg(long, conflicts_with_all = ["launches", "iterations"], value_parser = PossibleValuesParser::new(["time", "energy"]).map(|name| if name == "energy" { Objective::Energy } else { Objective::Time }))]
    objective: Option<Objective>,
    /// Use the shipped parameters, and let auto search anew, whatever earlier runs found
    #[arg(long, conflicts_with = "tune")]
    untuned: bool,
    /// The state of the device's cache before each sample: as the launch before left it, or evicted
    #[arg(long, default_value = "warm", value_parser = PossibleValuesParser::new(["warm", "cold"]).map(|state| if state == "cold" { Cache::Cold } else { Cache::Warm }))]
    cache: Cache,
    /// Rank and compare variants by their preparation plus N launches, such as a solver's products with one matrix
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..=1_000_000_000_000))]
    iterations: Option<u64>,
    /// The seed of the inputs
    #[arg(long, value_name = "N", default_value_t = Settings::usual(false).seed)]
    seed: u64,
    /// The time for sampling one variant on one case [default: 0.5, or 0.05 with --quick]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    budget: Option<Duration>,
    /// Also keep each variant running for this long, for its steady time, power and energy [default: 4]
    #[arg(long, value_name = "SECONDS", require_equals = true, conflicts_with_all = ["check", "launches"], value_parser = seconds)]
    sustained: Option<Option<Duration>>,
    /// Time every case this often, each time in a new process, so that `compare` can tell noise from change
    #[arg(long, value_name = "N", conflicts_with = "check", value_parser = clap::value_parser!(u16).range(1..=1000))]
    rounds: Option<u16>,
    /// Make exactly this many checked launches of each variant, and none to calibrate, for profilers and simulators
    #[arg(long, value_name = "N", conflicts_with_all = ["check", "tune", "rounds", "budget", "cache", "cold_builds"], value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    launches: Option<u32>,
    /// Turn the driver's cache of programs off, and time the builds, so that `compare` gates those too
    #[arg(long)]
    cold_builds: bool,
    /// Skip a variant whose launch is predicted to take longer, and kill one that overruns [default: 10; on a GPU, skip
    /// from 1]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    launch_limit: Option<Duration>,
}

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub(crate) struct Destination {
    /// Write results and plots directly in DIR [default: a new folder in reports/runs]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Replace the results that are in the --out folder
    #[arg(long, requires = "out")]
    pub overwrite: bool,
}

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub(crate) struct Output {
    #[command(flatten)]
    pub to: Destination,
    /// What to print on standard output
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
    /// Print a table for every case, with every column and the reason for every skip
    #[arg(long, short)]
    pub verbose: bool,
    /// A name for the run in its folder's name, its reports and comparisons, such as a driver's commit
    #[arg(long, value_name = "TEXT")]
    pub label: Option<String>,
    /// Write each row as a C program in DIR/CASE/VARIANT, which repeats and checks its launches
    #[arg(long, value_name = "DIR")]
    pub export: Option<PathBuf>,
}

#[derive(Clone, clap::Args)]
#[command(about = None, long_about = None)]
pub(crate) struct Kernels {
    /// Add your own kernel as a variant; `kernelmark kernels new` writes a manifest to start from. Repeatable
    #[arg(long, value_name = "FILE.toml")]
    pub kernel: Vec<PathBuf>,
    /// Take kernels from a folder that `kernelmark kernels export` made
    #[arg(long, value_name = "DIR")]
    pub kernel_dir: Option<PathBuf>,
    /// Add these to the options of every kernel's build, such as -cl-fast-relaxed-math. Repeatable
    #[arg(long, value_name = "OPTIONS", allow_hyphen_values = true)]
    pub build_options: Vec<String>,
}

impl Kernels {
    /// A file that is named twice counts once.
    pub fn manifests(&self) -> Result<Vec<Manifest>> {
        distinct(self.kernel.iter()).into_iter().map(|path| kernelmark_manifest::read(path)).collect()
    }

    /// Puts what was given in place of what the settings have, and says what is edited.
    pub fn apply(&self, mut settings: Settings, files: &Files) -> Result<Settings> {
        if let Some(folder) = &self.kernel_dir {
            (settings.kernel_dir, settings.edits) = (Some(folder.clone()), None);
        }
        match (&settings.kernel_dir, &settings.edits) {
            (Some(folder), None) => settings.edits = Some(kernel_dir::edits(files, folder)?),
            (Some(folder), Some(stored)) if kernel_dir::edits(files, folder).ok().as_ref() != Some(stored) => {
                let folder = printable(&folder.display().to_string());
                note!(
                    "warning: {folder} is not as it was, and this runs the stored kernels; to run its own, add --kernel-dir"
                );
                settings.kernel_dir = None;
            }
            _ => {}
        }
        match settings.edits.as_ref().map(|edits| Vec::from_iter(edits.keys().map(String::as_str)).join(", ")) {
            Some(files) if files.is_empty() => note!("note: every kernel of this run is as shipped"),
            Some(files) => note!("note: edited kernels: {}", printable(&files)),
            None => {}
        }
        let (given, stored) = (self.manifests()?, std::mem::take(&mut settings.manifests));
        let replaced = given.iter().map(kernelmark_manifest::identity).collect::<Result<Vec<_>>>()?;
        for manifest in stored {
            if !replaced.contains(&kernelmark_manifest::identity(&manifest)?) {
                if kernelmark_manifest::read(&manifest.path).ok().as_ref() != Some(&manifest) {
                    let state = if manifest.path.exists() { "as it was" } else { "found from this folder" };
                    let path = printable(&manifest.path.display().to_string());
                    note!(
                        "warning: {path} is not {state}, and this runs the stored kernel; to run its own, add --kernel"
                    );
                }
                settings.manifests.push(manifest);
            }
        }
        settings.manifests.extend(given);
        if !self.build_options.is_empty() {
            settings.build_options = self.build_options.join(" ").trim().to_owned();
        }
        Ok(settings)
    }
}

impl Options {
    pub fn settings(&self, files: &Files) -> Result<Settings> {
        let ms = |duration: Duration| duration.as_secs_f64() * 1e3;
        let usual = Settings::usual(self.quick);
        let objective = self.objective.unwrap_or_default();
        let sustained = self.sustained.or((objective == Objective::Energy && !self.check).then_some(None));
        if sustained.is_some() && self.cache == Cache::Cold {
            return Err(Error::Input(
                "a sustained load has no pauses to evict the cache in; leave out --cache cold".into(),
            ));
        }
        let settings = Settings {
            seed: self.seed,
            budget_ms: self.budget.map(ms).or(usual.budget_ms).filter(|_| !self.check && self.launches.is_none()),
            launches: self.launches.map(|count| count as usize),
            iterations: self.iterations,
            sustained_ms: sustained.map(|given| ms(given.unwrap_or(SUSTAINED))),
            objective,
            cold_builds: self.cold_builds,
            export_to: self.output.export.clone(),
            launch_limit_ms: self.launch_limit.map_or(usual.launch_limit_ms, ms),
            gpu_limit_ms: usual.gpu_limit_ms.filter(|_| self.launch_limit.is_none()),
            cache: self.cache,
            params: self.param.iter().cloned().collect(),
            rounds: self.rounds.map(usize::from).filter(|rounds| *rounds > 1),
            save_arrays: self.save_arrays.clone(),
            print_source: self.print_source,
            ..Settings::default()
        };
        self.kernels.apply(settings, files)
    }

    /// Whether any flag is given that measures in another way than in turns.
    pub fn has_own_method(&self) -> bool {
        self.tune
            || self.rounds.is_some()
            || self.launches.is_some()
            || self.cold_builds
            || self.sustained.is_some()
            || self.objective == Some(Objective::Energy)
    }

    pub fn tuner(&self) -> Tuner {
        match (self.tune, self.untuned) {
            (true, _) => Tuner::Search(self.tune_budget),
            (_, true) => Tuner::Off,
            _ => Tuner::Cached,
        }
    }
}

pub(crate) fn trimmed(text: &str) -> Result<String, std::convert::Infallible> {
    Ok(text.trim().to_owned())
}

pub(crate) fn parameter(text: &str) -> Result<(String, usize), &'static str> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE")?;
    Ok((name.trim().to_lowercase(), value.trim().parse().map_err(|_| "the value must be a whole number")?))
}

pub(crate) fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|seconds| (1e-3..=1e6).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("expected seconds from 0.001 to 1000000")
}
