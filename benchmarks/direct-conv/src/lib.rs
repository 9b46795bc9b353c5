//! Direct convolution in OpenCL, checked and timed, on network layers and on images.

mod destination;
mod filter;
mod kernels;
mod picture;
mod register_tile;

use destination::Destination;
use filter::Filters;
use kernelmark_harness::check::Verdict;
use kernelmark_harness::record::Part;
use kernelmark_harness::{Array, Assets, Benchmark, DeviceInfo, Footprint, Outputs, Result, Setup, Variant, Work};
use kernelmark_support::conv::{self, Between, Convolution, Launcher, Layer, Stage};
use kernelmark_support::peers::{clblast, cudnn};
use picture::Picture;
use std::path::PathBuf;

/// Kernels that unroll a filter's taps would take minutes to build for more than this many.
const MAX_UNROLLED_TAPS: usize = 256;

/// The tensors of a layer, a chain or an image, and the right answer.
pub struct DirectConv {
    convolution: Convolution,
    destination: Option<Destination>,
}

/// Layers, or an image.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    layers: conv::Args,
    /// A PNG, JPEG or TIFF to filter. Its edge pixels are repeated outwards
    #[arg(long, value_name = "FILE", conflicts_with_all = ["bias", "activation", "batch", "workspace"])]
    image: Option<PathBuf>,
    /// laplacian, sobel, gaussian, box, sharpen, or the numbers of a square filter, row by row. Repeat it, or
    /// list names, to apply several in one pass [default: laplacian]
    #[arg(long, requires = "image", allow_hyphen_values = true)]
    filter: Vec<Filters>,
    /// Write the filtered image, clamped to its range. With several filters, each one adds its name to the file's
    #[arg(long, value_name = "FILE.png", requires = "image")]
    output: Option<PathBuf>,
}

/// Layers with random tensors, or an image.
pub enum Case {
    /// Of `--layer` or `--chain`.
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

    fn part(&self) -> Option<Part> {
        self.inner().part()
    }

    fn irrelevant_variants(&self) -> Vec<&'static str> {
        self.inner().irrelevant_variants()
    }
}

impl Benchmark for DirectConv {
    const NAME: &'static str = "direct-conv";
    const ABOUT: &'static str = "Direct convolution of network layers and images";
    const EXAMPLES: &'static [&'static str] = &[
        "--layer n=1,c=3,h=224,w=224,k=64,r=7,s=7,stride=2,pad=3",
        "--image photo.png --filter sobel --output edges.png",
    ];
    const ASSETS: Assets = kernelmark_support::ASSETS;
    const SETS: &'static str = "conv";

    type Args = Args;
    type Case = Case;

    fn cases(args: Args) -> Result<Vec<Case>> {
        let picture =
            args.image.map(|path| Picture::open(path, Filters::joined(args.filter), args.output)).transpose()?;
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

    fn avoidable_work(&self) -> Work {
        self.convolution.avoidable_work()
    }

    fn smaller(&self, share: f64) -> Option<(Self, f64)> {
        self.convolution.smaller(share).map(|(convolution, share)| (Self { convolution, destination: None }, share))
    }

    fn variants() -> Vec<Variant<Self>> {
        vec![
            Variant::portable("naive", |setup, problem| problem.convolution.launch(setup, kernels::naive)),
            Variant::portable("baseline", |setup, problem| problem.convolution.launch(setup, kernels::baseline)),
            Variant::portable("float4", |setup, problem| problem.convolution.launch(setup, kernels::float4)),
            Variant::portable("register-tile", |setup, problem| {
                problem.convolution.launch(setup, register_tile::launch)
            }),
            Variant::portable("depthwise", |setup, problem| problem.convolution.launch(setup, kernels::depthwise)),
            Variant::portable("simd", |setup, problem| problem.convolution.launch(setup, kernels::simd)),
            Variant::portable("transfers", |setup, problem| problem.chain(setup, Between::Transfers)),
            Variant::portable("svm", |setup, problem| problem.chain(setup, Between::Mapping)),
            Variant::portable("resident", |setup, problem| problem.chain(setup, Between::Nothing)),
            Variant::peer("cudnn", |setup, problem: &Self| cudnn::convolve(setup, &problem.convolution))
                .left_out_of(&["quick"]),
            Variant::peer("clblast", |setup, problem: &Self| clblast::convgemm(setup, &problem.convolution))
                .left_out_of(&["quick", "default-cpu"]),
        ]
    }

    fn auto(&self, device: &DeviceInfo) -> Vec<&'static str> {
        match &self.convolution.case.layers[..] {
            [layer] => choices(layer, device).iter().map(|(name, _)| *name).collect(),
            _ => vec!["resident"],
        }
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
        self.destination.as_ref().map_or(Ok(()), |to| to.write(outputs.get(0)))
    }
}

impl DirectConv {
    /// Each layer with what `auto` would run for it alone.
    fn chain(&self, setup: &mut Setup, between: Between) -> Result<()> {
        self.convolution.launch_chain(setup, between, |setup: &mut Setup, stage: &Stage| {
            let launchers: Vec<_> =
                choices(&stage.layer, setup.device()).into_iter().map(|(_, launcher)| launcher).collect();
            stage.run_first(setup, &launchers)
        })
    }
}

/// Best first.
fn choices(layer: &Layer, device: &DeviceInfo) -> Vec<(&'static str, Launcher)> {
    let little_reuse = layer.group_channels() == 1 && layer.group_filters() <= 8;
    let all: [(_, Launcher, _); 4] = [
        ("simd", kernels::simd, device.is_cpu()),
        ("depthwise", kernels::depthwise, little_reuse),
        ("register-tile", register_tile::launch, true),
        ("naive", kernels::naive, true),
    ];
    all.into_iter().filter(|(_, _, suits)| *suits).map(|(name, launcher, _)| (name, launcher)).collect()
}
