//! The implicit GEMM on Hopper's tensor cores.

use crate::implicit;
use kernelmark_harness::{Arithmetic, Grid, Result, Setup, require};
use kernelmark_support::conv::{Layer, Stage};

/// The pixels in a tile, and the terms in a step.
const TILE_M: usize = 128;
const DEPTH: usize = 32;

pub(crate) fn launch(setup: &mut Setup, stage: &Stage) -> Result<()> {
    require!(setup.device().is_hopper(), "needs an NVIDIA Hopper GPU (compute capability 9.0)");
    setup.computes_with(Arithmetic::SplitTf32);
    let (layer, units) = (&stage.layer, setup.device().compute_units);
    let params = setup.params("im2col-gemm/tensor", &defaults(layer, units))?;
    let (width, run) = (params["tile_n"], implicit::run(layer, DEPTH)?);
    let blocks = layer.group_filters().div_ceil(width);

    stage.in_slices(setup, layer.terms().div_ceil(DEPTH), params["slices"], |setup, stage, slices, steps| {
        let weights = setup.prepare(|| split(&stage.packed([blocks, slices * steps * DEPTH, width], run), width));
        let (tiles, parts) = (blocks * layer.pixels().div_ceil(TILE_M), layer.groups * slices);
        let groups = if params["persistent"] == 1 { (units / parts).clamp(1, tiles) } else { tiles };
        let defines = params.defines().and(stage.defines()).with("RUN", run).with("SLICE_STEPS", steps);
        let program = setup.program("im2col-gemm/tensor.cl", &defines.flag("PERSISTENT", groups < tiles))?;
        stage.launch(setup, &program, "tensor", Grid::groups([groups, 1, parts], [256, 1, 1]), &weights)
    })
}

/// The tile width and number of slices with the least time by a model fitted to an H200, in nanoseconds.
fn defaults(layer: &Layer, units: usize) -> [(&'static str, usize); 3] {
    let time = |&(tile_n, slices): &(usize, usize)| {
        let tiles = layer.groups * layer.pixels().div_ceil(TILE_M) * layer.group_filters().div_ceil(tile_n);
        let tile = layer.terms().div_ceil(DEPTH * slices) * (400 + 11 * tile_n / 2) + 800 + 12 * tile_n;
        let summing = if slices > 1 { 1600 + slices * layer.output_len() / 450 } else { 0 };
        (tiles * slices).div_ceil(units) * tile + summing
    };
    let slices = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 16, 18, 24, 32, 36, 48, 64];
    let tilings = [128, 96, 64, 48, 32, 16].into_iter().flat_map(|tile_n| slices.map(|slices| (tile_n, slices)));
    let (tile_n, slices) = tilings.min_by_key(time).unwrap_or((128, 1));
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
