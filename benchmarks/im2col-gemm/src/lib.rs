//! Convolution as a matrix product in OpenCL, checked and timed: by im2col, implicitly, and by Winograd's transform.

mod chunks;
mod explicit;
mod halves;
mod implicit;
mod tensor;
mod winograd;

use kernelmark_conv::peers::{clblast, cudnn, onednn};
use kernelmark_conv::{Args, Between, Case, Conv, Convolution, packed};
use kernelmark_harness::check::{Expected, Verdict};
use kernelmark_harness::{Array, Assets, Benchmark, Offer, Outputs, Result, Setup, Variant, Work};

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
        let mut cases = args.cases();
        cases.iter_mut().filter(|case| case.is_chain()).for_each(|chain| chain.irrelevant = &["winograd"]);
        Ok(cases)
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
            Variant::portable("packed", |setup, problem| problem.0.launch(setup, packed::launch)),
            Variant::portable("implicit", |setup, problem: &Self| problem.0.launch(setup, implicit::launch))
                .left_out_of(&["quick"]),
            Variant::ptx("tensor", |setup, problem| problem.0.launch(setup, tensor::tf32)),
            Variant::ptx("tensor-f16", |setup, problem: &Self| problem.0.launch(setup, tensor::f16))
                .left_out_of(&["quick"]),
            Variant::ptx("tensor-warp", |setup, problem: &Self| problem.0.launch(setup, tensor::warp))
                .left_out_of(&["quick"]),
            Variant::portable("winograd", |setup, problem: &Self| {
                problem.0.single().and_then(|_| problem.0.launch(setup, winograd::launch))
            })
            .left_out_of(&["quick"]),
            Variant::portable("transfers", |setup, problem| problem.0.launch_chain(setup, Between::Transfers, best)),
            Variant::portable("svm", |setup, problem| problem.0.launch_chain(setup, Between::Mapping, best)),
            Variant::portable("resident", |setup, problem| problem.0.launch_chain(setup, Between::Nothing, best)),
            Variant::peer("cudnn", |setup, problem: &Self| cudnn::convolve(setup, &problem.0)).left_out_of(&["quick"]),
            Variant::opencl_peer("clblast", |setup, problem: &Self| clblast::convgemm(setup, &problem.0))
                .left_out_of(&["quick", "default-cpu"]),
            Variant::peer("onednn", |setup, problem: &Self| onednn::convolve(setup, &problem.0))
                .left_out_of(&["quick"]),
        ]
    }

    fn check(&self, outputs: &Outputs) -> Verdict {
        self.0.check(outputs)
    }

    fn expected(&self, outputs: &Outputs) -> Vec<Expected> {
        self.0.expected(outputs)
    }

    fn offer(&self) -> Result<Offer<'_>> {
        self.0.offer()
    }

    fn inputs(&self) -> Vec<(&str, Array)> {
        self.0.inputs()
    }

    fn output(&self, outputs: &Outputs) -> Array {
        self.0.output(outputs)
    }
}

/// A layer of a chain, with the first of the likeliest kernels that takes it.
fn best(setup: &mut Setup, conv: &Conv) -> Result<()> {
    conv.run_first(setup, &[packed::launch, tensor::f16, implicit::launch, explicit::baseline])
}
