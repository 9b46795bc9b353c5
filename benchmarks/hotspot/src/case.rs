//! The command line, and the cases that it names.

use crate::files;
use kernelmark_harness::{Error, Footprint, Result};
use kernelmark_rodinia::{size, stem, within_reach};
use std::path::PathBuf;

/// Kernels number the cells in 31 bits, and reach a little past the grid.
const MAX_SIZE: usize = 46_000;
/// The whole numbers of the second problem stay exact in f32 for this many steps.
const MAX_STEPS: i64 = 1_000_000;
/// About the cells that one core takes through a step of the reference in a second.
const REFERENCE_RATE: f64 = 1e9;

/// The arguments of `hotspot`.
#[derive(clap::Args)]
pub struct Args {
    /// The cells along each side of the chip. With files, a multiple of their side. Repeatable
    #[arg(long, value_name = "N", value_parser = size::side)]
    size: Vec<usize>,
    /// The steps in time
    #[arg(long, value_name = "N", default_value_t = 1000, value_parser = clap::value_parser!(u32).range(1..=MAX_STEPS))]
    steps: u32,
    /// Each cell's temperature at the start, row by row, as in Rodinia's files
    #[arg(long, value_name = "FILE", requires = "power")]
    temperature: Option<PathBuf>,
    /// Each cell's power, likewise
    #[arg(long, value_name = "FILE", requires = "temperature")]
    power: Option<PathBuf>,
}

/// One simulation.
#[derive(Clone)]
pub struct Case {
    pub(crate) n: usize,
    pub(crate) steps: usize,
    /// Of the temperature and of the power.
    pub(crate) files: Option<[PathBuf; 2]>,
}

impl Args {
    pub(crate) fn cases(mut self) -> Result<Vec<Case>> {
        let files = self.temperature.zip(self.power).map(<[PathBuf; 2]>::from);
        if let Some([temperature, _]) = files.as_ref().filter(|_| self.size.is_empty()) {
            self.size.push(files::side(temperature)?);
        }
        let steps = self.steps as usize;
        let case = |n| match n {
            ..=MAX_SIZE => within_reach(n * n, steps, REFERENCE_RATE).map(|()| Case { n, steps, files: files.clone() }),
            _ => Err(Error::Input(format!("a size of {n} is past the limit of {MAX_SIZE}"))),
        };
        self.size.into_iter().map(case).collect()
    }
}

impl kernelmark_harness::Case for Case {
    fn name(&self) -> String {
        let file = self.files.as_ref().map_or(String::new(), |[temperature, _]| format!("{},", stem(temperature)));
        format!("{file}{0}x{0},steps={1}", self.n, self.steps)
    }

    fn arguments(&self) -> Vec<String> {
        let files = self.files.iter().flatten().zip(["temperature", "power"]);
        let files = files.map(|(path, flag)| format!("--{flag}={}", path.display()));
        files.chain([format!("--size={}", self.n), format!("--steps={}", self.steps)]).collect()
    }

    fn footprint(&self) -> Footprint {
        let cells = (self.n as f64).powi(2);
        Footprint { buffers: vec![4.0 * cells; 3], host: 52.0 * cells }
    }
}
