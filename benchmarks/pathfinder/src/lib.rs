//! The cheapest paths down a grid in OpenCL, checked and timed: each cell costs its weight plus the least of the three
//! costs above it, and the result is the last row.

mod case;
mod paths;
mod variants;

use case::{Args, Case};
use kernelmark_harness::check::{self, Expected, Verdict};
use kernelmark_harness::{Array, Assets, Benchmark, Extra, Outputs, Result, Variant, Work};

/// The zeros after the last weight, so that a row's last columns can be loaded as a vector of four.
const SPARE: usize = 3;

/// A grid of weights, and the right answer.
pub struct Pathfinder {
    shape: [usize; 2],
    /// The weights row by row, and [`SPARE`] more.
    buffer: Vec<i32>,
    costs: Vec<i32>,
}

impl Benchmark for Pathfinder {
    const NAME: &'static str = "pathfinder";
    const ABOUT: &'static str = "The cheapest paths down a grid of weights, by dynamic programming";
    const EXAMPLES: &'static [&'static str] = &["--size 1000x40000 --variant baseline,auto", "--weights terrain.npy"];
    const ASSETS: Assets = kernelmark_support::ASSETS;

    type Args = Args;
    type Case = Case;

    fn cases(args: Args) -> Result<Vec<Case>> {
        args.cases()
    }

    fn generate(case: Case, seed: u64) -> Result<Self> {
        Self::solved(case.shape, case.weights(seed)?).map_err(|cell| {
            case.fault(format!("the cost of the cheapest path to {cell:?} reaches a limit of i32; use smaller weights"))
        })
    }

    fn work(&self) -> Work {
        Work { flops: 0.0, bytes: 4.0 * (self.weights().len() + self.costs.len()) as f64 }
    }

    fn counted(&self) -> Option<(&'static str, usize)> {
        Some(("cells", self.weights().len()))
    }

    fn variants() -> Vec<Variant<Self>> {
        vec![
            Variant::portable("baseline", variants::baseline),
            Variant::portable("preload", variants::preload).left_out_of(&["quick"]),
            Variant::portable("stream", variants::stream),
            Variant::portable("relay", variants::relay).left_out_of(&["quick"]),
            Variant::portable("simd", variants::simd),
        ]
    }

    fn check(&self, outputs: &Outputs) -> Verdict {
        check::exactly(&[self.costs.len()], &self.costs, outputs.get(0))
    }

    fn exact_twin(&self) -> Option<Self> {
        Self::solved(self.shape, paths::ridges(self.shape)).ok()
    }

    fn expected(&self, _: &Outputs) -> Vec<Expected> {
        vec![Expected::exactly(&self.costs)]
    }

    fn inputs(&self) -> Vec<(&str, Array)> {
        vec![("weights", Array::new(&self.shape, self.weights().to_vec()))]
    }

    fn extras(&self) -> Vec<Extra<'_>> {
        let files =
            |outputs: &Outputs| Ok(vec![("path.png", paths::picture(self.weights(), self.shape, outputs.get(0))?)]);
        vec![Extra::Files(Box::new(files))]
    }
}

impl Pathfinder {
    /// Fails with the first cell whose cost overflows.
    fn solved(shape: [usize; 2], mut weights: Vec<i32>) -> Result<Self, [usize; 2]> {
        let costs = paths::last_costs(&weights, shape[1])?;
        weights.reserve_exact(SPARE);
        weights.extend([0; SPARE]);
        Ok(Self { shape, buffer: weights, costs })
    }

    fn weights(&self) -> &[i32] {
        &self.buffer[..self.buffer.len() - SPARE]
    }
}
