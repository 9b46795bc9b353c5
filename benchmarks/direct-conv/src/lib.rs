//! Direct convolution in OpenCL, checked and timed, on network layers and on images.

mod cpu;
mod destination;
mod filter;
mod kernels;
mod picture;
mod register_tile;

use destination::Destination;
use filter::Filters;
use kernelmark_conv::peers::{clblast, cudnn, onednn};
use kernelmark_conv::{self as conv, Between, Conv, Convolution, Launcher};
use kernelmark_harness::check::{Expected, Verdict};
use kernelmark_harness::record::Part;
use kernelmark_harness::{Array, Assets, Benchmark, Extra, Footprint, Offer, Outputs, Result, Setup, Variant, Work};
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
    /// A PNG, JPEG, TIFF, BMP, PGM, PPM or WebP to filter. Its edge pixels are repeated outwards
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
        let has_channels =
            matches!(self, Self::Layer(case) if case.layers.iter().any(|layer| layer.group_channels() > 1));
        let for_one_channel = ["depthwise", "float4", "channels"].into_iter().filter(|_| has_channels);
        let is_pointwise = matches!(self, Self::Layer(case) if case.layers.iter().all(conv::Layer::is_pointwise));
        let for_others = for_one_channel.chain((!is_pointwise).then_some("pointwise"));
        self.inner().irrelevant_variants().into_iter().chain(for_others).collect()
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
            Variant::portable("simd", |setup, problem| problem.convolution.launch(setup, cpu::simd)),
            Variant::portable("blocked", |setup, problem: &Self| problem.convolution.launch(setup, cpu::blocked))
                .left_out_of(&["quick"]),
            Variant::portable("channels", |setup, problem: &Self| problem.convolution.launch(setup, cpu::channels))
                .left_out_of(&["quick"]),
            Variant::portable("pointwise", |setup, problem: &Self| problem.convolution.launch(setup, cpu::pointwise))
                .left_out_of(&["quick"]),
            Variant::portable("transfers", |setup, problem| problem.chain(setup, Between::Transfers)),
            Variant::portable("svm", |setup, problem| problem.chain(setup, Between::Mapping)),
            Variant::portable("resident", |setup, problem| problem.chain(setup, Between::Nothing)),
            Variant::peer("cudnn", |setup, problem: &Self| cudnn::convolve(setup, &problem.convolution))
                .left_out_of(&["quick"]),
            Variant::opencl_peer("clblast", |setup, problem: &Self| clblast::convgemm(setup, &problem.convolution))
                .left_out_of(&["quick", "default-cpu"]),
            Variant::peer("onednn", |setup, problem: &Self| onednn::convolve(setup, &problem.convolution))
                .left_out_of(&["quick"]),
        ]
    }

    fn check(&self, outputs: &Outputs) -> Verdict {
        self.convolution.check(outputs)
    }

    fn expected(&self, outputs: &Outputs) -> Vec<Expected> {
        self.convolution.expected(outputs)
    }

    fn offer(&self) -> Result<Offer<'_>> {
        self.convolution.offer()
    }

    fn inputs(&self) -> Vec<(&str, Array)> {
        self.convolution.inputs()
    }

    fn output(&self, outputs: &Outputs) -> Array {
        self.convolution.output(outputs)
    }

    fn extras(&self) -> Vec<Extra<'_>> {
        Vec::from_iter(self.destination.as_ref().map(|to| Extra::Export(Box::new(|outputs| to.write(outputs.get(0))))))
    }
}

impl DirectConv {
    /// Each layer with the first of the likeliest kernels that takes it.
    fn chain(&self, setup: &mut Setup, between: Between) -> Result<()> {
        self.convolution.launch_chain(setup, between, |setup: &mut Setup, conv: &Conv| {
            let has_little_reuse = conv.layer.group_channels() == 1 && conv.layer.group_filters() <= 8;
            let depthwise = has_little_reuse.then_some(kernels::depthwise as Launcher);
            let launchers =
                [Some(cpu::likeliest as Launcher), depthwise, Some(register_tile::launch), Some(kernels::naive)];
            conv.run_first(setup, &Vec::from_iter(launchers.into_iter().flatten()))
        })
    }
}
