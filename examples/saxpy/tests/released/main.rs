//! The program of an earlier release's guide. It stands for users' programs, so it must never be edited.

use include_dir::{Dir, include_dir};
use kernelmark_harness::check::{Reference, Verdict};
use kernelmark_harness::*;

static KERNELS: Dir = include_dir!("$CARGO_MANIFEST_DIR/kernels");
static DATA: Dir = include_dir!("$CARGO_MANIFEST_DIR/data");

#[derive(clap::Args)]
struct Args {
    /// The elements of each vector. Repeatable
    #[arg(long)]
    length: Vec<std::num::NonZeroU32>,
}

struct Length(u32);

impl Case for Length {
    fn name(&self) -> String {
        self.0.to_string()
    }
    fn arguments(&self) -> Vec<String> {
        vec![format!("--length={}", self.0)]
    }
    fn footprint(&self) -> Footprint {
        Footprint { buffers: vec![4.0 * f64::from(self.0); 3], host: 28.0 * f64::from(self.0) }
    }
}

struct Saxpy {
    x: Vec<f32>,
    y: Vec<f32>,
    reference: Reference,
}

impl Benchmark for Saxpy {
    const NAME: &'static str = "saxpy";
    const ABOUT: &'static str = "y = 2 x + y";
    const ASSETS: Assets = Assets { kernels: &KERNELS, data: &DATA };
    type Args = Args;
    type Case = Length;

    fn cases(args: Args) -> Result<Vec<Length>> {
        Ok(args.length.into_iter().map(|length| Length(length.get())).collect())
    }
    fn generate(Length(length): Length, seed: u64) -> Result<Self> {
        let [x, y] = ["x", "y"].map(|name| random::uniform(seed, name, length as usize));
        let terms = x.iter().zip(&y).map(|(x, y)| (2.0 * f64::from(*x), f64::from(*y)));
        let (sums, magnitudes) = terms.map(|(a, b)| (a + b, a.abs() + b.abs())).unzip();
        Ok(Self { reference: Reference::random_sums::<f32>(&[x.len()], sums, magnitudes, 2), x, y })
    }
    fn work(&self) -> Work {
        Work { flops: 2.0 * self.x.len() as f64, bytes: 12.0 * self.x.len() as f64 }
    }
    fn variants() -> Vec<Variant<Self>> {
        vec![Variant::portable("baseline", |setup, problem| {
            let (x, y, length) = (setup.input(&problem.x)?, setup.in_out(&problem.y)?, problem.x.len());
            let program = setup.program("saxpy.cl", &Defines::new())?;
            let grid = Grid::covering([length], [setup.group_size(256)]);
            setup.launch(&program, "saxpy", grid, &[&(length as u32), &x, &y])
        })]
    }
    fn auto(&self, _: &DeviceInfo) -> Vec<&'static str> {
        vec!["baseline"]
    }
    fn check(&self, outputs: &Outputs) -> Verdict {
        self.reference.check(outputs.get::<f32>(0))
    }
    fn inputs(&self) -> Vec<(&'static str, Array)> {
        [("x", &self.x), ("y", &self.y)]
            .map(|(name, values)| (name, Array::f32(&[values.len()], values.clone())))
            .into()
    }
    fn output(&self, outputs: &Outputs) -> Array {
        Array::f32(&[self.y.len()], outputs.get(0).to_vec())
    }
}

fn main() -> std::process::ExitCode {
    kernelmark_harness::main::<Saxpy>()
}
