//! A layer as a matrix product on a CPU, with no im2col matrix in memory.

use crate::Conv;
use kernelmark_bench::{Grid, Result, Setup, require};
use kernelmark_gemm::{Operands, Panels, Shape};

/// Launches `kernels/im2col-gemm/packed.cl`.
pub fn launch(setup: &mut Setup, conv: &Conv) -> Result<()> {
    let layer = &conv.layer;
    let sizes @ [m, n, k] = [layer.group_filters(), layer.pixels(), layer.terms()];
    let operands = Operands {
        a_in_panels: true,
        packing: if layer.stride[1] > 2 { 32.0 } else { 5.0 * layer.stride[1] as f64 },
        in_place: layer.is_pointwise().then_some(n / layer.batch),
    };
    let Panels { defines, rows, groups: [across, down], parts } = Panels::plan(setup, sizes, layer.groups, operands)?;
    require!(n <= Shape::MAX_SIZE, "the matrix has {n} columns, and the limit is {}", Shape::MAX_SIZE);
    let weights = setup.prepare(|| conv.packed([m.div_ceil(rows), k, rows], 1));
    let program = setup.program("im2col-gemm/packed.cl", &conv.defines().and(defines))?;
    conv.launch(setup, &program, "packed", Grid::groups([across, down, parts], [1, 1, 1]), &weights)
}
