//! Convolution as a matrix product in OpenCL, checked and timed: im2col, then one of sgemm's kernels.

use kernelmark_harness::check::Verdict;
use kernelmark_harness::{Array, Assets, Benchmark, DeviceInfo, Grid, Outputs, Result, Setup, Variant, Work, require};
use kernelmark_support::conv::{Args, Case, Convolution};
use kernelmark_support::gemm::{self, Gemm, Launcher, Layout, Shape, Wrapper, ladder};

/// One layer's tensors, and the right answer.
pub struct Im2colGemm(Convolution);

impl Benchmark for Im2colGemm {
    const NAME: &'static str = "im2col-gemm";
    const ABOUT: &'static str = "Convolution as im2col and a matrix product";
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

    fn variants() -> Vec<Variant<Self>> {
        vec![
            Variant::portable("baseline", |setup, problem| problem.launch(setup, ladder::baseline)),
            Variant::portable("warp-tile", |setup, problem| problem.launch(setup, ladder::warp_tile)),
            Variant::portable("packed", |setup, problem| problem.launch(setup, gemm::packed)),
        ]
    }

    fn auto(&self, device: &DeviceInfo) -> Vec<&'static str> {
        if device.is_cpu() { vec!["packed"] } else { vec!["warp-tile", "baseline"] }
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

impl Im2colGemm {
    /// One im2col for the whole batch, and one GEMM for each group with the bias and activation in its store.
    fn launch(&self, setup: &mut Setup, multiply: Launcher) -> Result<()> {
        let Convolution { case, input, weights, bias, .. } = &self.0;
        let layer = &case.layer;
        let (m, n, k) = (layer.filters / layer.groups, self.0.output_len() / layer.filters, layer.terms());
        require!(n <= Shape::MAX_SIZE, "the batch has {n} output pixels, and the limit is {}", Shape::MAX_SIZE);
        let matrix = setup.scratch((layer.groups * k).saturating_mul(n))?;
        let (input, output) = (setup.input(input)?, setup.output(self.0.output_len())?);
        let weights = setup.input(&[weights.as_slice(), bias].concat())?;

        let program = setup.program("im2col-gemm/im2col.cl", &case.defines())?;
        let grid = Grid::covering([n, layer.channels], [setup.group_size(256), 1]);
        setup.launch(&program, "im2col", grid, &[&input, &matrix])?;

        let [a, b, c] = [(m, k), (k, n), (m, n)].map(|(rows, cols)| Layout::dense(rows, cols, false));
        let gemm = Gemm::new(Shape { a, b, c, alpha: 1.0, beta: 0.0 }, [weights, matrix, output]);
        multiply(setup, &gemm.wrapped(Wrapper { folder: "im2col-gemm", defines: case.defines(), batch: layer.groups }))
    }
}
