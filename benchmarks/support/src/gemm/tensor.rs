//! The kernels for Hopper's tensor cores.

use super::{Gemm, split};
use kernelmark_harness::{Arithmetic, Result, Setup, require};

const TILE_M: usize = 128;
/// The depth of a step in TF32, and the columns that a work-group of `split_b` takes.
const STEP: usize = 32;
/// The rows or columns that a work-group of `survey` takes, and the longest that it can add up.
const SURVEY_LINES: usize = 16;
const SURVEY_DEPTH: usize = 1 << 24;

/// Three TF32 products for each f32 one.
pub fn tensor(setup: &mut Setup, gemm: &Gemm) -> Result<()> {
    launch(setup, gemm, false)
}

/// Three f16 products, at twice the rate, where a survey of the operands proves that as accurate; otherwise TF32.
pub fn tensor_f16(setup: &mut Setup, gemm: &Gemm) -> Result<()> {
    require!(gemm.shape.a.cols <= SURVEY_DEPTH, "is for K up to {SURVEY_DEPTH}");
    launch(setup, gemm, true)
}

fn launch(setup: &mut Setup, gemm: &Gemm, try_f16: bool) -> Result<()> {
    require!(setup.device().is_hopper(), "needs an NVIDIA Hopper GPU (compute capability 9.0)");
    setup.computes_with(if try_f16 { Arithmetic::SplitF16 } else { Arithmetic::SplitTf32 });
    let gemm = gemm.transposed_if(gemm.shape.c.cols > gemm.shape.c.rows);
    let ([m, n, k], units) = (gemm.shape.sizes(), setup.device().compute_units);
    let (tile_n, slices) = cheapest_tiling([m, n, k], units, !try_f16);
    let params = setup.params("sgemm/tensor", &[("tile_n", tile_n), ("persistent", usize::from(tile_n > 64))])?;
    let (across, steps) = (n.div_ceil(params["tile_n"]), k.div_ceil(STEP));
    let (padded_n, tiles) = (across * params["tile_n"], m.div_ceil(TILE_M) * across);
    let groups = if params["persistent"] == 1 { tiles.min(units) } else { tiles };

    let halves = setup.scratch::<u32>(2 * padded_n * steps * STEP)?;
    let (scales, needs_tf32) = (
        setup.scratch::<f32>(if try_f16 { m.next_multiple_of(TILE_M) + padded_n } else { 0 })?,
        setup.scratch::<u32>(1)?,
    );
    let multiply = |setup: &mut Setup, sliced: &Gemm| {
        let program = sliced.program(setup, "tensor", params.defines().flag("TRY_F16", try_f16))?;
        if try_f16 {
            setup.zero(&needs_tf32);
            let grid = ([m.div_ceil(SURVEY_LINES) + n.div_ceil(SURVEY_LINES), 1], [512, 1]);
            gemm.launch(setup, &program, "survey", grid, &[&scales, &needs_tf32])?;
        }
        let blocks = padded_n.div_ceil(STEP) * steps.div_ceil(if try_f16 { 2 } else { 1 });
        gemm.launch(setup, &program, "split_b", ([blocks, 1], [256, 1]), &[&halves, &scales, &needs_tf32])?;
        sliced.launch(setup, &program, "tensor", ([groups, 1], [256, 1]), &[&halves, &scales, &needs_tf32])
    };
    if try_f16 { multiply(setup, &gemm) } else { split::in_slices(setup, &gemm, slices, multiply) }
}

/// The tile width and number of slices with the least time by a rough model of an H200, in nanoseconds.
fn cheapest_tiling([m, n, k]: [usize; 3], units: usize, may_split: bool) -> (usize, usize) {
    let time = |&(tile_n, slices): &(usize, usize)| {
        let waves = (m.div_ceil(TILE_M) * n.div_ceil(tile_n) * slices).div_ceil(units);
        let step = 350 + 5 * tile_n;
        let summing = if slices > 1 { 3000 + slices * m * n / 600 } else { 0 };
        waves * (k.div_ceil(STEP * slices) * step + 2000 + 16 * tile_n) + summing
    };
    let slices = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 14, 16, 20, 24, 32, 48, 64, 96, 128];
    let tilings = [128, 96, 64, 48, 32, 16].into_iter().flat_map(|tile_n| slices.map(|slices| (tile_n, slices)));
    tilings.filter(|(_, slices)| may_split || *slices == 1).min_by_key(time).unwrap_or((128, 1))
}
