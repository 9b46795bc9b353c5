//! What applies to every case of a run.

use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::PathBuf;

/// Parameter values by name. The name is `TABLE.NAME`, or `NAME` alone for that parameter in every table.
pub type Values = BTreeMap<String, usize>;

/// Whether `name`, with or without its table, means the parameter `key`, which has one.
pub fn is_name_of(name: &str, key: &str) -> bool {
    name == key || key.split_once('.').is_some_and(|(_, bare)| bare == name)
}

/// `NAME=VALUE` for each parameter, without its table.
pub fn spell(values: &Values) -> String {
    let bare = |(key, value): (&String, &usize)| format!("{}={value}", key.rsplit('.').next().unwrap_or(key));
    values.iter().map(bare).collect::<Vec<_>>().join(" ")
}

/// The text of each kernel file that is not as shipped, by its path below the kernel folder.
pub type Edits = BTreeMap<String, String>;

/// A user's description of a kernel, as it was read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    /// Where it was.
    pub path: PathBuf,
    /// Its TOML.
    pub text: String,
    /// The text of each of its kernel files, by its path.
    pub sources: BTreeMap<String, String>,
}

/// The state of the device's cache at the start of a sample.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Cache {
    /// As the launch before left it.
    #[default]
    Warm,
    /// Evicted.
    Cold,
}

/// What the tuner minimises.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Objective {
    /// The time of a launch in a burst.
    #[default]
    Time,
    /// The energy of one under sustained load.
    Energy,
}

impl Objective {
    fn is_time(&self) -> bool {
        *self == Self::Time
    }
}

/// What applies to every case of a run.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Settings {
    /// The seed of the inputs.
    pub seed: u64,
    /// The time for sampling one variant on one case; none to check without timing.
    pub budget_ms: Option<f64>,
    /// The longest that one launch may take.
    pub launch_limit_ms: f64,
    /// The longest that one on a GPU may be expected to, if that is less.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gpu_limit_ms: Option<f64>,
    /// The state of the cache.
    pub cache: Cache,
    /// The values of `--param`.
    pub params: Values,
    /// The folder of `--kernel-dir`.
    pub kernel_dir: Option<PathBuf>,
    /// The files in it that are not as shipped.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub edits: Option<Edits>,
    /// Those of `--kernel`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub manifests: Vec<Manifest>,
    /// What is added to the options of every kernel's build.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub build_options: String,
    /// How often every case is timed, each time in a new process, if more than once.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rounds: Option<usize>,
    /// The number of `--launches`, in place of a budget.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub launches: Option<usize>,
    /// The number of `--iterations`: the launches that one preparation serves, where that counts.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub iterations: Option<u64>,
    /// With `--sustained`, how long each variant is kept running after its bursts.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sustained_ms: Option<f64>,
    /// What the tuner minimises, and whose winners are used.
    #[serde(default, skip_serializing_if = "Objective::is_time")]
    pub objective: Objective,
    /// Whether builds are timed, with the driver's cache off.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub cold_builds: bool,
    /// The folder of `--export`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub export_to: Option<PathBuf>,
    /// The folder of `--save-arrays`.
    pub save_arrays: Option<PathBuf>,
    /// Whether `--print-source` was given.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub print_source: bool,
}

impl Settings {
    /// Those of a run with no flags, or with `--quick` alone. A display's watchdog resets the driver after two seconds.
    pub fn usual(quick: bool) -> Self {
        let budget_ms = Some(if quick { 50.0 } else { 500.0 });
        Self { seed: 1, budget_ms, launch_limit_ms: 10e3, gpu_limit_ms: Some(1e3), ..Self::default() }
    }

    /// The same, less what writes or prints anything but results.
    pub fn silenced(&self) -> Self {
        Self { save_arrays: None, export_to: None, print_source: false, ..self.clone() }
    }

    /// Whether there is any of that.
    pub fn has_side_effects(&self) -> bool {
        self.save_arrays.is_some() || self.export_to.is_some() || self.print_source
    }

    /// The folders that are written in.
    pub fn folders_mut(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        self.save_arrays.iter_mut().chain(&mut self.export_to)
    }
}
