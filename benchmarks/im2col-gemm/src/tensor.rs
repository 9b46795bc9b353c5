//! The implicit GEMM on Hopper's tensor cores.

use crate::implicit;
use kernelmark_conv::{Conv, Layer};
use kernelmark_gemm::TensorCosts;
use kernelmark_harness::{Arithmetic, Grid, Result, Setup};

/// The pixels in a tile, and the terms in a step.
const TILE_M: usize = 128;
const DEPTH: usize = 32;

pub(crate) fn launch(setup: &mut Setup, conv: &Conv) -> Result<()> {
    let costs = TensorCosts::of(setup, "im2col-gemm")?;
    setup.computes_with(Arithmetic::SplitTf32);
    let (layer, units) = (&conv.layer, setup.device().compute_units);
    let params = setup.params("im2col-gemm/tensor", &defaults(layer, &costs, units))?;
    let (width, run) = (params["tile_n"], implicit::run(layer, DEPTH)?);
    let blocks = layer.group_filters().div_ceil(width);

    conv.in_slices(setup, layer.terms().div_ceil(DEPTH), params["slices"], |setup, conv, slices, steps| {
        let weights = setup.prepare(|| split(&conv.packed([blocks, slices * steps * DEPTH, width], run), width));
        let (tiles, parts) = (blocks * layer.pixels().div_ceil(TILE_M), layer.groups * slices);
        let groups = if params["persistent"] == 1 { (units / parts).clamp(1, tiles) } else { tiles };
        let defines = params.defines().and(conv.defines()).with("RUN", run).with("SLICE_STEPS", steps);
        let program = setup.program("im2col-gemm/tensor.cl", &defines.flag("PERSISTENT", groups < tiles))?;
        conv.launch(setup, &program, "tensor", Grid::groups([groups, 1, parts], [256, 1, 1]), &weights)
    })
}

fn defaults(layer: &Layer, costs: &TensorCosts, units: usize) -> [(&'static str, usize); 3] {
    let (tile_n, slices) =
        costs.cheapest([layer.pixels(), layer.group_filters(), layer.terms()], layer.groups, units, true);
    [("tile_n", tile_n), ("slices", slices), ("persistent", usize::from(layer.groups * slices == 1))]
}

/// Turns steps of `[term][filter]` into the heads and tails of `kernels/sgemm/tensor-steps.cl`.
fn split(packed: &[f32], width: usize) -> Vec<f32> {
    let tf32 = |value: f32| f32::from_bits((value.to_bits() + 0x1000) & !0x1fff);
    let mut halves = vec![0.0; 2 * packed.len()];
    for (step, halves) in packed.chunks(DEPTH * width).zip(halves.chunks_mut(2 * DEPTH * width)) {
        for (index, value) in step.iter().enumerate() {
            let (term, filter) = (index / width, index % width);
            let (chunk, lane) = (term / 16 * 4 + term % 4, term / 4 % 4);
            let at = filter * DEPTH + (chunk ^ (filter % 8)) * 4 + lane;
            (halves[at], halves[DEPTH * width + at]) = (tf32(*value), tf32(value - tf32(*value)));
        }
    }
    halves
}
