//! Convolution as a matrix product in OpenCL, checked and timed: by im2col, implicitly, and by Winograd's transform.

mod chunks;
mod explicit;
mod implicit;
mod tensor;
mod winograd;

use kernelmark_harness::check::Verdict;
use kernelmark_harness::{Array, Assets, Benchmark, DeviceInfo, Outputs, Result, Setup, Variant, Work};
use kernelmark_support::conv::{Args, Between, Case, Convolution, Launcher, Stage};
use kernelmark_support::peers::{clblast, cudnn};

/// The tensors of a layer or a chain, and the right answer.
pub struct Im2colGemm(Convolution);

impl Benchmark for Im2colGemm {
    const NAME: &'static str = "im2col-gemm";
    const ABOUT: &'static str = "Convolution as a matrix product: im2col, implicit GEMM and Winograd";
    const EXAMPLES: &'static [&'static str] = &["--set resnet50 --batch 32 --bias --activation relu"];
    const ASSETS: Assets = kernelmark_support::ASSETS;
    const SETS: &'static str = "conv";

    type Args = Args;
    type Case = Case;

    fn cases(args: Args) -> Result<Vec<Case>> {
        Ok(args.cases())
    }

    fn generate(case: Case, seed: u64) -> Result<Self> {
        Ok(Self(Convolution::random(case, seed)))
    }

    fn work(&self) -> Work {
        self.0.work()
    }

    fn avoidable_work(&self) -> Work {
        self.0.avoidable_work()
    }

    fn smaller(&self, share: f64) -> Option<(Self, f64)> {
        self.0.smaller(share).map(|(convolution, share)| (Self(convolution), share))
    }

    fn variants() -> Vec<Variant<Self>> {
        vec![
            Variant::portable("baseline", |setup, problem| problem.0.launch(setup, explicit::baseline)),
            Variant::portable("warp-tile", |setup, problem| problem.0.launch(setup, explicit::warp_tile)),
            Variant::portable("packed", |setup, problem| problem.0.launch(setup, explicit::packed)),
            Variant::portable("implicit", |setup, problem: &Self| problem.0.launch(setup, implicit::launch))
                .left_out_of(&["quick"]),
            Variant::ptx("tensor", |setup, problem| problem.0.launch(setup, tensor::launch)),
            Variant::portable("winograd", |setup, problem: &Self| {
                problem.0.single().and_then(|_| problem.0.launch(setup, winograd::launch))
            })
            .left_out_of(&["quick"]),
            Variant::portable("transfers", |setup, problem| problem.0.launch_chain(setup, Between::Transfers, best)),
            Variant::portable("svm", |setup, problem| problem.0.launch_chain(setup, Between::Mapping, best)),
            Variant::portable("resident", |setup, problem| problem.0.launch_chain(setup, Between::Nothing, best)),
            Variant::peer("cudnn", |setup, problem: &Self| cudnn::convolve(setup, &problem.0)).left_out_of(&["quick"]),
            Variant::peer("clblast", |setup, problem: &Self| clblast::convgemm(setup, &problem.0))
                .left_out_of(&["quick", "default-cpu"]),
        ]
    }

    fn auto(&self, device: &DeviceInfo) -> Vec<&'static str> {
        match self.0.case.is_chain() {
            true => vec!["resident"],
            false => choices(device).iter().map(|(name, _)| *name).collect(),
        }
    }

    fn check(&self, outputs: &Outputs) -> Verdict {
        self.0.check(outputs)
    }

    fn inputs(&self) -> Vec<(&'static str, Array)> {
        self.0.inputs()
    }

    fn output(&self, outputs: &Outputs) -> Array {
        self.0.output(outputs)
    }
}

/// Best first. Winograd is left to those who ask for it, since it gives up accuracy.
fn choices(device: &DeviceInfo) -> [(&'static str, Launcher); 3] {
    let first: (_, Launcher) = if device.is_cpu() { ("packed", explicit::packed) } else { ("tensor", tensor::launch) };
    [first, ("implicit", implicit::launch), ("baseline", explicit::baseline)]
}

/// What `auto` would run for this layer alone.
fn best(setup: &mut Setup, stage: &Stage) -> Result<()> {
    stage.run_first(setup, &choices(setup.device()).map(|(_, launcher)| launcher))
}
