//! Speckle-reducing anisotropic diffusion in OpenCL, checked and timed: Rodinia's `srad`, from its own design to
//! kernels that keep the picture on the chip.

mod baseline;
mod case;
mod file;
mod reference;
mod resident;
mod speckle;
mod stepwise;
mod view;

use case::{Args, Case};
use kernelmark_harness::check::{Expected, Reference, Verdict};
use kernelmark_harness::{Array, Assets, Benchmark, Extra, Outputs, Result, Variant, Work};
use kernelmark_rodinia::picture::{Palette, Picture};

/// Stands in for a smaller q0, such as a flat picture's zero. Its square is still a normal f32.
const LEAST_Q0: f32 = 1e-18;
/// The operations that a pixel needs in a step if it shares its differences and flows with its neighbours.
const FLOPS: f64 = 29.0;
/// The steps in which a speckled picture shows a wrong coefficient most clearly.
const TELLING_STEPS: usize = 6;
/// The updates that `auto` times its candidates on, if a case has more.
const EXCERPT_CELLS: usize = 1 << 28;

/// A picture, what is to be done to it, and the right answer.
pub struct Srad {
    case: Case,
    seed: u64,
    /// Grey levels from 0 to 255, row by row.
    picture: Vec<f32>,
    reference: Reference,
}

impl Benchmark for Srad {
    const NAME: &'static str = "srad";
    const ABOUT: &'static str = "Speckle-reducing anisotropic diffusion of an image, from Rodinia";
    const EXAMPLES: &'static [&'static str] =
        &["--size 502x458 --size 4096 --variant baseline,auto", "--image scan.png --steps 50 --output smooth.png"];
    const ASSETS: Assets = kernelmark_support::ASSETS;

    type Args = Args;
    type Case = Case;

    fn cases(args: Args) -> Result<Vec<Case>> {
        args.cases()
    }

    fn generate(case: Case, seed: u64) -> Result<Self> {
        let picture = match &case.image {
            Some(image) => image.read(case.shape)?,
            None => speckle::picture(case.shape, seed),
        };
        Ok(Self::solved(case, seed, picture))
    }

    fn work(&self) -> Work {
        Work { flops: FLOPS * self.cells() as f64, bytes: 8.0 * self.picture.len() as f64 }
    }

    fn counted(&self) -> Option<(&'static str, usize)> {
        Some(("cells", self.cells()))
    }

    fn variants() -> Vec<Variant<Self>> {
        vec![
            Variant::portable("baseline", baseline::launch),
            Variant::portable("fused", stepwise::fused).left_out_of(&["quick"]),
            Variant::portable("patches", stepwise::patches),
            Variant::portable("resident", resident::launch).left_out_of(&["quick"]),
            Variant::portable("simd", stepwise::simd),
        ]
    }

    fn check(&self, outputs: &Outputs) -> Verdict {
        self.reference.check(outputs.get::<f32>(0))
    }

    /// A smooth picture has c = 1 nearly everywhere, and many steps smooth any picture.
    fn exact_twin(&self) -> Option<Self> {
        let twin = Case { image: None, output: None, lambda: case::LAMBDA, steps: TELLING_STEPS, ..self.case };
        let is_telling = self.case.image.is_none() && self.case.lambda >= twin.lambda && self.case.steps <= 10;
        (!is_telling).then(|| Self::generate(twin, self.seed).ok())?
    }

    fn excerpt(&self) -> Option<Self> {
        let steps = (EXCERPT_CELLS / self.picture.len()).clamp(10, 200);
        let case = Case { steps, output: None, ..self.case.clone() };
        (2 * steps <= self.case.steps).then(|| Self::solved(case, self.seed, self.picture.clone()))
    }

    /// Fewer steps first, down to enough to outweigh the logarithms, and then a smaller picture.
    fn smaller(&self, share: f64) -> Option<(Self, f64)> {
        let Case { shape, steps: all, .. } = self.case;
        let steps = ((all as f64 * share) as usize).max(all.min(10));
        let scale = (share * all as f64 / steps as f64).min(1.0).sqrt();
        let shape = shape.map(|side| (side as f64 * scale).ceil() as usize);
        let (case, picture) = (Case { shape, steps, ..self.case.clone() }, speckle::picture(shape, self.seed));
        let smaller = Self { case, seed: self.seed, picture, reference: Reference::default() };
        let share = smaller.cells() as f64 / self.cells() as f64;
        Some((smaller, share))
    }

    fn expected(&self, _: &Outputs) -> Vec<Expected> {
        vec![Expected::Near(self.reference.clone())]
    }

    fn inputs(&self) -> Vec<(&str, Array)> {
        vec![("image", Array::f32(&self.case.shape, self.picture.clone()))]
    }

    fn output(&self, outputs: &Outputs) -> Array {
        Array::f32(&self.case.shape, outputs.get::<f32>(0).to_vec())
    }

    fn extras(&self) -> Vec<Extra<'_>> {
        let Case { shape, ref image, ref output, .. } = self.case;
        let png = move |levels: &[f32]| {
            Picture::of(shape, Palette::Grey, |row, column| levels[row * shape[1] + column].into()).png()
        };
        let pictures = Extra::Files(Box::new(move |outputs| {
            Ok(vec![("before.png", png(&self.picture)?), ("after.png", png(outputs.get(0))?)])
        }));
        let is_deep = image.as_ref().is_some_and(|image| image.is_deep);
        let export = output
            .as_ref()
            .map(|path| Extra::Export(Box::new(move |outputs| file::write(path, shape, is_deep, outputs.get(0)))));
        [pictures].into_iter().chain(export).collect()
    }
}

impl Srad {
    fn solved(case: Case, seed: u64, picture: Vec<f32>) -> Self {
        // From outside the pool, each step would have to wake a thread and wait for it.
        Self { reference: rayon::scope(|_| reference::of(&case, &picture)), case, seed, picture }
    }

    fn cells(&self) -> usize {
        self.picture.len() * self.case.steps
    }

    /// What the flows are multiplied by.
    fn rate(&self) -> f32 {
        self.case.lambda / 4.0
    }
}
