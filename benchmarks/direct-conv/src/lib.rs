//! Direct convolution in OpenCL, checked and timed, on network layers and on images.

mod filter;
mod kernels;
mod picture;

use filter::Filter;
use kernelmark_harness::check::Verdict;
use kernelmark_harness::{Array, Assets, Benchmark, DeviceInfo, Footprint, Outputs, Result, Variant, Work};
use kernelmark_support::conv::{self, Convolution};
use picture::{Destination, Picture};
use std::path::PathBuf;

/// One layer's tensors, and the right answer.
pub struct DirectConv {
    convolution: Convolution,
    destination: Option<Destination>,
}

/// Layers, or an image.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    layers: conv::Args,
    /// A PNG or JPEG to filter. Its edge pixels are repeated outwards
    #[arg(long, value_name = "FILE", conflicts_with_all = ["bias", "activation", "batch"])]
    image: Option<PathBuf>,
    /// laplacian, sobel, gaussian, box, sharpen, or the numbers of a square filter, row by row [default: laplacian]
    #[arg(long, requires = "image", allow_hyphen_values = true)]
    filter: Option<Filter>,
    /// Write the filtered image, clamped to its range
    #[arg(long, value_name = "FILE.png", requires = "image")]
    output: Option<PathBuf>,
}

/// A layer with random tensors, or an image.
pub enum Case {
    /// Of `--layer`.
    Layer(conv::Case),
    /// Of `--image`.
    Picture(Picture),
}

impl Case {
    fn inner(&self) -> &dyn kernelmark_harness::Case {
        match self {
            Self::Layer(case) => case,
            Self::Picture(picture) => picture,
        }
    }
}

impl kernelmark_harness::Case for Case {
    fn name(&self) -> String {
        self.inner().name()
    }

    fn arguments(&self) -> Vec<String> {
        self.inner().arguments()
    }

    fn footprint(&self) -> Footprint {
        self.inner().footprint()
    }
}

impl Benchmark for DirectConv {
    const NAME: &'static str = "direct-conv";
    const ABOUT: &'static str = "Direct convolution of network layers and images";
    const ASSETS: Assets = kernelmark_support::ASSETS;
    const SETS: &'static str = "conv";

    type Args = Args;
    type Case = Case;

    fn cases(args: Args) -> Result<Vec<Case>> {
        let picture =
            args.image.map(|path| Picture::open(path, args.filter.unwrap_or_default(), args.output)).transpose()?;
        Ok(args.layers.cases().into_iter().map(Case::Layer).chain(picture.map(Case::Picture)).collect())
    }

    fn generate(case: Case, seed: u64) -> Result<Self> {
        let (convolution, destination) = match case {
            Case::Layer(case) => (Convolution::random(case, seed), None),
            Case::Picture(picture) => picture.load()?,
        };
        Ok(Self { convolution, destination })
    }

    fn work(&self) -> Work {
        self.convolution.work()
    }

    fn variants() -> Vec<Variant<Self>> {
        vec![
            Variant::portable("naive", |setup, problem| kernels::naive(setup, &problem.convolution)),
            Variant::portable("baseline", |setup, problem| kernels::baseline(setup, &problem.convolution)),
            Variant::portable("register-tile", |setup, problem| kernels::register_tile(setup, &problem.convolution)),
            Variant::portable("simd", |setup, problem| kernels::simd(setup, &problem.convolution)),
        ]
    }

    fn auto(&self, device: &DeviceInfo) -> Vec<&'static str> {
        vec![if device.is_cpu() { "simd" } else { "register-tile" }, "naive"]
    }

    fn check(&self, outputs: &Outputs) -> Verdict {
        self.convolution.check(outputs)
    }

    fn inputs(&self) -> Vec<(&'static str, Array)> {
        self.convolution.inputs()
    }

    fn output(&self, outputs: &Outputs) -> Array {
        self.convolution.output(outputs)
    }

    fn export(&self, outputs: &Outputs) -> Result<()> {
        self.destination.as_ref().map_or(Ok(()), |to| to.write(&self.convolution.case.layer, outputs.get(0)))
    }
}
