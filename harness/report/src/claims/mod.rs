//! Published claims, from `published/*.toml`, and what a run makes of them.

mod rule;
mod tables;

pub use rule::Measured;
pub(crate) use tables::{heading, overview, sheet};
pub use tables::{rule, terminal};

use kernelmark_model::{DeviceInfo, DeviceKind, Study, Values};
use serde::Deserialize;

/// One source's figures for one piece of hardware. `published/README.md` describes the fields.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Publication {
    title: String,
    source: String,
    hardware: String,
    /// The kind of device that it ran on.
    pub class: Option<DeviceKind>,
    #[serde(default)]
    same: Vec<String>,
    unit: Unit,
    #[serde(default)]
    over: Vec<String>,
    #[serde(default)]
    note: String,
    doubt: Option<String>,
    /// Whether there is nothing to measure without NVIDIA's libraries.
    #[serde(default)]
    pub needs_nvidia: bool,
    /// A file that the user must bring.
    pub input: Option<Input>,
    /// What to do when its input is not there.
    pub advice: Option<String>,
    /// The values of `--param` that make our kernel the published one.
    #[serde(default)]
    pub params: Values,
    /// Its cases.
    pub problems: Vec<Problem>,
}

/// A flag of `kernelmark reproduce`. Its value takes the place of its name in capitals in a case.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Input {
    /// Its name.
    pub flag: String,
    /// Its line in `--help`.
    pub help: String,
}

#[derive(PartialEq, Deserialize, serde::Serialize)]
enum Unit {
    #[serde(rename = "GFLOP/s")]
    Gflops,
    #[serde(rename = "GB/s")]
    Gbps,
    #[serde(rename = "ms")]
    Ms,
    /// Speeds that mean something only beside each other.
    #[serde(rename = "speedup")]
    Speedup,
    /// The benchmark's metric of this name.
    #[serde(untagged)]
    Count(String),
}

/// The figures for one case.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Problem {
    /// Its arguments.
    pub case: String,
    /// Those of one that is quick on any device.
    pub small: Option<String>,
    /// The source's name for a kernel, the `BENCHMARK/VARIANT` that stands for it or nothing, and its figure.
    pub figures: Vec<(String, String, f64)>,
}

impl Publication {
    /// Its claims, judged on one device. `measured` finds the record of a `BENCHMARK/VARIANT`, or says why it has none.
    pub fn study<'a>(
        &self,
        device: &DeviceInfo,
        measured: impl Fn(&Problem, &str) -> Result<Measured<'a>, String>,
    ) -> Study {
        let claims = self
            .problems
            .iter()
            .flat_map(|problem| rule::claims(self, problem, device, &|ours| measured(problem, ours)));
        let [title, source, hardware, note, device] =
            [&self.title, &self.source, &self.hardware, &self.note, &device.name].map(String::clone);
        Study { title, source, hardware, note, device, claims: claims.collect() }
    }
}
