//! Heat spreading over a chip: Rodinia's hotspot, a five-point stencil with a source, checked and timed.

mod case;
mod chip;
mod costs;
mod fields;
mod files;
mod launch;
mod reference;
mod tiling;

use case::{Args, Case};
use chip::Chip;
use kernelmark_harness::check::{Expected, Reference, Verdict};
use kernelmark_harness::{Array, Assets, Benchmark, Extra, Outputs, Result, Variant, Work};
use kernelmark_rodinia::picture::{Palette, Picture};

/// Two sums, since neighbouring cells share a third, and two multiply-adds.
const FLOPS_PER_UPDATE: f64 = 6.0;
/// Enough steps for variants to rank as they do on any more.
const EXCERPT_STEPS: usize = 240;

/// A chip of n x n cells, and its temperatures after some steps.
pub struct Hotspot {
    n: usize,
    steps: usize,
    seed: u64,
    chip: Chip,
    temperature: Vec<f32>,
    power: Vec<f32>,
    reference: Reference,
}

impl Benchmark for Hotspot {
    const NAME: &'static str = "hotspot";
    const ABOUT: &'static str = "Heat spreading over a chip: a five-point stencil, stepped in time";
    const EXAMPLES: &'static [&'static str] =
        &["--size 1024 --steps 1000 --variant baseline,auto", "--temperature temp_64 --power power_64 --steps 100"];
    const ASSETS: Assets = kernelmark_support::ASSETS;

    type Args = Args;
    type Case = Case;

    fn cases(args: Args) -> Result<Vec<Case>> {
        args.cases()
    }

    fn generate(Case { n, steps, files }: Case, seed: u64) -> Result<Self> {
        let [temperature, power] = match files {
            Some(paths) => files::read(&paths, n)?,
            None => fields::floorplan(n, seed),
        };
        let (chip, reference) = (Chip::divided(n), Reference::default());
        let problem = Self { n, steps, seed, chip, temperature, power, reference };
        Ok(Self { reference: reference::simulate(&problem), ..problem })
    }

    fn work(&self) -> Work {
        let cells = self.power.len() as f64;
        Work { flops: FLOPS_PER_UPDATE * cells * self.steps as f64, bytes: 12.0 * cells }
    }

    fn counted(&self) -> Option<(&'static str, usize)> {
        Some(("cells", self.power.len() * self.steps))
    }

    fn variants() -> Vec<Variant<Self>> {
        vec![
            Variant::portable("baseline", launch::baseline),
            Variant::portable("large-tile", launch::large_tile).left_out_of(&["quick", "default-cpu"]),
            Variant::portable("patches", launch::patches),
            Variant::portable("resident", launch::resident).left_out_of(&["quick"]),
            Variant::ptx("shuffle", launch::shuffle).left_out_of(&["quick"]),
            Variant::portable("simd", launch::simd),
        ]
    }

    fn check(&self, outputs: &Outputs) -> Verdict {
        self.reference.check(outputs.get::<f32>(0))
    }

    /// Over many steps, or in a steady state, the bound is wider than a step or a wrong border.
    fn exact_twin(&self) -> Option<Self> {
        Some(self.counting(self.steps))
    }

    fn excerpt(&self) -> Option<Self> {
        (self.steps > 4 * EXCERPT_STEPS).then(|| self.counting(EXCERPT_STEPS))
    }

    fn smaller(&self, share: f64) -> Option<(Self, f64)> {
        let steps = (self.steps as f64 * share).ceil();
        Some((self.counting(steps as usize), steps / self.steps as f64))
    }

    fn expected(&self, _: &Outputs) -> Vec<Expected> {
        vec![Expected::Near(self.reference.clone())]
    }

    fn inputs(&self) -> Vec<(&str, Array)> {
        vec![("temperature", self.array(&self.temperature)), ("power", self.array(&self.power))]
    }

    fn output(&self, outputs: &Outputs) -> Array {
        self.array(outputs.get(0))
    }

    fn extras(&self) -> Vec<Extra<'_>> {
        vec![Extra::Files(Box::new(|outputs| {
            let (n, cells) = (self.n, outputs.get::<f32>(0));
            let picture = Picture::of([n, n], Palette::Heat, |row, column| cells[row * n + column].into());
            Ok(vec![("temperature.png", picture.png()?)])
        }))]
    }
}

impl Hotspot {
    /// A problem of this size whose answer is exact, and known without simulating it.
    fn counting(&self, steps: usize) -> Self {
        let (n, [temperature, power]) = (self.n, fields::counting(self.n, self.seed));
        let last = temperature.iter().map(|cell| f64::from(*cell) + steps as f64).collect();
        let reference = Reference::within(&[n, n], last, vec![0.0; n * n]);
        Self { n, steps, seed: self.seed, chip: fields::EXACT_CHIP, temperature, power, reference }
    }

    fn array(&self, cells: &[f32]) -> Array {
        Array::f32(&[self.n, self.n], cells.to_vec())
    }
}
