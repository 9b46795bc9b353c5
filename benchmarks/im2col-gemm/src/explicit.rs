//! im2col, and then one of sgemm's kernels for each group, with the bias and the activation in its store.

use crate::chunks::in_chunks;
use kernelmark_conv::Conv;
use kernelmark_gemm::{Gemm, Launcher, Layout, Shape, Wrapper, ladder};
use kernelmark_harness::{Grid, Result, Setup};

pub(crate) fn baseline(setup: &mut Setup, conv: &Conv) -> Result<()> {
    launch(setup, conv, ladder::baseline)
}

pub(crate) fn warp_tile(setup: &mut Setup, conv: &Conv) -> Result<()> {
    launch(setup, conv, ladder::warp_tile)
}

fn launch(setup: &mut Setup, conv: &Conv, multiply: Launcher) -> Result<()> {
    let layer = &conv.layer;
    let (m, k, rows) = (layer.group_filters(), layer.terms(), layer.groups * layer.terms());
    let weights = setup.input(&[conv.weights, conv.bias].concat())?;
    let program = setup.program("im2col-gemm/im2col.cl", &conv.defines())?;
    in_chunks(setup, conv, [layer.pixels(), rows + 1], |setup, first, n| {
        let (matrix, grid) =
            (setup.scratch(rows * n)?, Grid::covering([n, layer.channels], [setup.group_size(256), 1]));
        setup.launch(&program, "im2col", grid, &[&conv.input, &matrix, &(first as u32), &(n as u32)])?;
        let [a, b, c] = [(m, k), (k, n), (m, n)].map(|(rows, cols)| Layout::dense(rows, cols, false));
        let shape = Shape { a, b, c: Layout { ld: first, ..c }, alpha: 1.0, beta: 0.0 };
        let gemm = Gemm::new(shape, [weights.clone(), matrix, conv.output.clone()]).batched(layer.groups);
        multiply(setup, &gemm.wrapped(Wrapper { folder: "im2col-gemm", defines: conv.defines() }))
    })
}
