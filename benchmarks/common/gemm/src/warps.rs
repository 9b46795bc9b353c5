//! The kernel for a warp's tensor instructions, `kernels/sgemm/tensor-warp-loop.cl`.

use super::costs::{Costs, Derived, Effort, Task};
use super::warpgroups::Format;
use super::{Gemm, split};
use kernelmark_bench::{Params, Result, Setup, require};

const NAMES: [&str; 7] = ["tile_m", "tile_n", "warp_m", "warp_n", "depth", "sharers", "slices"];

/// One launch that reads both operands straight into registers, or two if k is cut into slices.
pub fn tensor_warp(setup: &mut Setup, gemm: &Gemm) -> Result<()> {
    Format::Tf32.require(setup)?;
    // Columns come in eights, and rows only in sixteens.
    let gemm = gemm.transposed_if(gemm.shape.c.rows < gemm.shape.c.cols.min(128));
    let (costs, task) = (Costs::of(setup, "sgemm/tensor-warp")?, gemm.task());
    let (candidates, tables) =
        (candidates(&costs, task, setup.device().compute_units), ["sgemm/tensor-warp", "sgemm/split"]);
    let [params, cut] =
        costs.choose(setup, (&task, tables), candidates, |_, [params, cut]| effort(&task, params, cut["slices"]))?;
    let grid = ([task.tiles([params["tile_m"], params["tile_n"]]), 1], [group_of(&params), 1]);
    let slices = [cut["slices"], split::SLICE_MULTIPLE];
    split::in_slices(setup, &gemm, slices, |setup, gemm| gemm.run(setup, "tensor-warp", params.defines(), grid))
}

/// The ways to tile a task with the shapes of `costs`, which are `[tile_m, tile_n, warp_m, warp_n, depth]`.
pub fn candidates(costs: &Costs, task: Task, units: usize) -> impl Iterator<Item = Derived> {
    costs.shapes.iter().flat_map(move |shape| {
        let warps = shape[0] / shape[2] * (shape[1] / shape[3]);
        let most = if shape[2] * shape[3] * shape[4] <= 32 * 16 * 16 && shape[2] < 64 { 16 } else { 8 };
        let sharers = [1, 2, 4, 8, 16].into_iter().filter(move |sharers| (3..=most).contains(&(sharers * warps)));
        sharers.flat_map(move |sharers| task.sliced(NAMES, (shape, sharers), units, most * 3 / 2 / (sharers * warps)))
    })
}

/// What these parameters make of a task, or a skip.
pub fn effort(task: &Task, params: &Params, slices: usize) -> Result<Effort> {
    let [tile_m, tile_n, warp_m, warp_n, depth, sharers] = std::array::from_fn(|index| params[NAMES[index]]);
    let is_whole = tile_m.is_multiple_of(warp_m) && tile_n.is_multiple_of(warp_n);
    require!(is_whole, "a tile must be a whole number of a warp's {warp_m} x {warp_n}");
    require!(warp_m * warp_n <= 2304, "{warp_m} x {warp_n} sums do not fit in a warp's registers");
    let (group, registers) = (group_of(params), 40 + warp_m * warp_n / 32 + (warp_m + warp_n) * depth / 12);
    require!(group <= 512, "needs work-groups of {group}, and has registers for 512");
    Ok(task.effort([tile_m, tile_n, depth], [warp_m, warp_n], [sharers, slices], [group, registers]))
}

/// The size of a work-group.
pub fn group_of(params: &Params) -> usize {
    32 * params["sharers"] * (params["tile_m"] / params["warp_m"]) * (params["tile_n"] / params["warp_n"])
}
