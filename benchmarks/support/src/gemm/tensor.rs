//! The kernel for Hopper's tensor cores.

use super::{Gemm, split};
use kernelmark_harness::{Result, Setup, require};

/// The depth of a step, and the columns that a work-group of `split_b` splits.
const STEP: usize = 32;
const SHARED_BYTES: usize = 227 << 10;

/// Three TF32 products for each f32 one.
pub fn tensor(setup: &mut Setup, gemm: &Gemm) -> Result<()> {
    require!(setup.device().nvidia_capability == Some(90), "needs an NVIDIA Hopper GPU (compute capability 9.0)");
    let gemm = gemm.transposed_if(gemm.shape.c.cols > gemm.shape.c.rows);
    let [m, n, k] = gemm.shape.sizes();
    let (tile_n, slices) = cheapest_tiling([m, n, k], setup.device().compute_units);
    let params = setup.params("sgemm/tensor", &[("tile_n", tile_n)])?;
    let (tile_n, warpgroups) = (params["tile_n"], params["warpgroups"]);
    require!(
        params["stages"] * (8 * STEP * tile_n + 8) + 1024 <= SHARED_BYTES,
        "the stages do not fit in shared memory"
    );
    require!((tile_n + 64) * 128 * warpgroups <= 1 << 16, "the tile does not fit in the registers");

    let (across, steps) = (n.div_ceil(tile_n), k.div_ceil(STEP));
    let halves = setup.scratch::<u32>(2 * across * tile_n * steps * STEP)?;
    split::in_slices(setup, &gemm, slices, |setup, sliced| {
        let program = sliced.program(setup, "tensor", params.defines())?;
        gemm.launch(setup, &program, "split_b", ([(across * tile_n).div_ceil(STEP) * steps, 1], [256, 1]), &[&halves])?;
        let tiles = m.div_ceil(64 * warpgroups) * across;
        sliced.launch(setup, &program, "tensor", ([tiles, 1], [128 * warpgroups, 1]), &[&halves])
    })
}

/// The tile width and number of slices with the least time by a rough model, in nanoseconds.
fn cheapest_tiling([m, n, k]: [usize; 3], units: usize) -> (usize, usize) {
    let time = |&(tile_n, slices): &(usize, usize)| {
        let waves = (m.div_ceil(128) * n.div_ceil(tile_n) * slices).div_ceil(units);
        let step = (8 * tile_n).max(350 + 2 * tile_n);
        let summing = if slices > 1 { 3000 + slices * m * n / 300 } else { 0 };
        waves * (k.div_ceil(STEP * slices) * step + 2000 + 16 * tile_n) + summing
    };
    let slices = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 14, 16, 20, 24, 32, 48, 64, 96, 128];
    let tilings = [128, 96, 64, 48, 32, 16].into_iter().flat_map(|tile_n| slices.map(|slices| (tile_n, slices)));
    tilings.min_by_key(time).unwrap_or((128, 1))
}
