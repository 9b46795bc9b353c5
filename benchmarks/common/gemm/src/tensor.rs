//! The kernels for Hopper's warpgroup instructions.

use super::costs::{Costs, Task};
use super::warpgroups::{Format, TILE_M, Tiling};
use super::{Gemm, split};
use kernelmark_bench::{Result, Setup};

/// Three TF32 products for each f32 one.
pub fn tensor(setup: &mut Setup, gemm: &Gemm) -> Result<()> {
    launch(setup, gemm, Format::Tf32)
}

/// Three f16 products, at twice the rate, for the rows on which that proves as accurate; otherwise TF32.
pub fn tensor_f16(setup: &mut Setup, gemm: &Gemm) -> Result<()> {
    launch(setup, gemm, Format::F16)
}

fn launch(setup: &mut Setup, gemm: &Gemm, format: Format) -> Result<()> {
    format.require(setup)?;
    let gemm = gemm.transposed_if(gemm.shape.c.cols > gemm.shape.c.rows);
    let ([m, n, k], units) = (gemm.shape.sizes(), setup.device().compute_units);
    let (costs, task) = (Costs::of(setup, &format!("sgemm/{}", format.variant()))?, gemm.task());
    let task = Task { awkwardness: [task.awkwardness[0], 0.0, task.awkwardness[2]], ..task };
    let candidates = format.candidates(&costs, task, units);
    let [params, cut] =
        costs.choose(setup, (&task, ["sgemm/tensor", "sgemm/split"]), candidates, |_, [params, cut]| {
            let tiling = Tiling::new(format, params)?;
            Ok(tiling.effort(&task, cut["slices"], [m * k, n.next_multiple_of(tiling.width()) * k], units).0)
        })?;
    let (tiling, steps) = (Tiling::new(format, &params)?, k.div_ceil(format.step()));
    let (down, stages) = (m.div_ceil(TILE_M), n.div_ceil(tiling.width()) * tiling.chunks * steps);
    let a_halves = setup.scratch::<u32>(tiling.stored_words(down, steps))?;
    let b_halves = setup.scratch::<u32>(stages.saturating_mul(tiling.stage_words()))?;

    let multiply = |setup: &mut Setup, sliced: &Gemm| {
        let schedule = tiling.schedule([m, n, steps], sliced.parts(), units);
        let (defines, sharing) = tiling.sharing(setup, schedule)?;
        let program = sliced.program(setup, "tensor", params.defines().and(defines))?;
        let blocks = stages + if tiling.presplit { down * steps } else { 0 };
        gemm.launch(setup, &program, "split", ([blocks, 1], [256, 1]), &[&a_halves, &b_halves])?;
        let grid = ([schedule.groups, 1], [256, 1]);
        sliced.launch(setup, &program, "tensor", grid, &sharing.after(&[&a_halves, &b_halves]))
    };
    split::in_slices(setup, &gemm, [cut["slices"], format.step()], multiply)
}
