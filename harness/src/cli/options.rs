//! The flags that every benchmark takes.

use crate::measure::{Cache, Settings};
use crate::report::Format;
use crate::tune::Tuner;
use std::path::PathBuf;
use std::time::Duration;

#[derive(clap::Args)]
#[command(next_help_heading = "Harness", about = None, long_about = None)]
pub(super) struct Options {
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
    /// One verified launch per variant, with no timing
    #[arg(long, conflicts_with = "tune")]
    check: bool,
    /// Write results and plots directly in DIR [default: a new folder in reports/runs]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Replace the results that are in the --out folder
    #[arg(long, requires = "out")]
    pub overwrite: bool,
    /// What to print on standard output
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
    /// Write DIR/CASE/NAME.npy for each input and DIR/CASE/VARIANT.out.npy for each output
    #[arg(long, value_name = "DIR")]
    save_arrays: Option<PathBuf>,
    /// Take kernels from a copy of kernels/
    #[arg(long, value_name = "DIR")]
    kernel_dir: Option<PathBuf>,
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
    /// Use the shipped parameters, whatever --tune found earlier
    #[arg(long, conflicts_with = "tune")]
    untuned: bool,
    /// The state of the device's cache before each sample
    #[arg(long, value_enum, default_value_t)]
    cache: Cache,
    /// The seed of the inputs
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// The time for sampling one variant on one case [default: 0.5, or 0.05 with --quick]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    budget: Option<Duration>,
    /// Give up on a variant when one launch takes longer
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = seconds)]
    launch_limit: Duration,
}

impl Options {
    pub fn settings(&self) -> Settings {
        let ms = |duration: Duration| duration.as_secs_f64() * 1e3;
        Settings {
            seed: self.seed,
            budget_ms: (!self.check).then(|| self.budget.map_or(if self.quick { 50.0 } else { 500.0 }, ms)),
            launch_limit_ms: ms(self.launch_limit),
            cache: self.cache,
            params: self.param.iter().cloned().collect(),
            kernel_dir: self.kernel_dir.clone(),
            save_arrays: self.save_arrays.clone(),
            print_source: self.print_source,
        }
    }

    pub fn tuner(&self) -> Tuner {
        match (self.tune, self.untuned) {
            (true, _) => Tuner::Search(self.tune_budget),
            (_, true) => Tuner::Off,
            _ => Tuner::Cached,
        }
    }
}

fn trimmed(text: &str) -> Result<String, std::convert::Infallible> {
    Ok(text.trim().to_owned())
}

fn parameter(text: &str) -> Result<(String, usize), &'static str> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE")?;
    Ok((name.trim().to_lowercase(), value.trim().parse().map_err(|_| "the value must be a whole number")?))
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|seconds| (1e-3..=1e6).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("expected seconds from 0.001 to 1000000")
}
