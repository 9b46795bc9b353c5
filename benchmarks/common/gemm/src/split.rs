//! Split-K: when C has too few tiles to fill the device, work-groups share out k as well.

use super::costs::Costs;
use super::{Gemm, Layout, Shape, ladder};
use kernelmark_bench::{Defines, Result, Setup};

/// Slices start at multiples of this, which keeps them aligned and which most kernels' steps along k divide.
pub(crate) const SLICE_MULTIPLE: usize = 32;

/// The warp-tile kernel on parts of k: within each work-group, and in slices for several.
pub fn split_k(setup: &mut Setup, gemm: &Gemm) -> Result<()> {
    const NAMES: [&str; 7] = ["tile_m", "tile_n", "tile_k", "item_m", "item_n", "sharers", "slices"];
    let (costs, task, units) = (Costs::of(setup, "sgemm/split-k")?, gemm.task(), setup.device().compute_units);
    let candidates = costs.shapes.iter().flat_map(|shape| {
        let group = shape[0] / shape[3] * (shape[1] / shape[4]);
        let sizes = if shape[3] * shape[4] < 64 { 64..=512 } else { 128..=256 };
        let sharers = [1, 2, 4, 8].into_iter().filter(move |sharers| sizes.contains(&(sharers * group)));
        sharers.flat_map(move |sharers| task.sliced(NAMES, (shape, sharers), units, 8))
    });
    let tables = ["sgemm/warp-tile", "sgemm/split-k", "sgemm/split"];
    let [params, within, cut] = costs.choose(setup, (&task, tables), candidates, |setup, [params, within, cut]| {
        let [tile_m, tile_n, tile_k, item_m, item_n] = std::array::from_fn(|index| params[NAMES[index]]);
        let (sharers, registers) = (within["sharers"], 50 + item_m * item_n * 3 / 2);
        let group = sharers * ladder::require_warp_tiles(setup, params, sharers)?;
        Ok(task.effort([tile_m, tile_n, tile_k], [item_m, item_n], [sharers, cut["slices"]], [group, registers]))
    })?;
    let multiply = |setup: &mut Setup, gemm: &Gemm| ladder::launch_shared(setup, gemm, &params, within["sharers"]);
    in_slices(setup, gemm, [cut["slices"], SLICE_MULTIPLE], multiply)
}

/// Runs `multiply` on about `wanted` slices of k that start at a `multiple`, each into a C of its own, and then adds those up.
pub(super) fn in_slices(
    setup: &mut Setup,
    gemm: &Gemm,
    [wanted, multiple]: [usize; 2],
    multiply: impl FnOnce(&mut Setup, &Gemm) -> Result<()>,
) -> Result<()> {
    let [m, n, _] = gemm.shape.sizes();
    let slices = setup.params("sgemm/split", &[("slices", wanted)])?["slices"];
    let [slices, k_slice] = gemm.task().cut(slices, multiple);
    if slices == 1 {
        return multiply(setup, gemm);
    }
    let products = setup.scratch(slices.saturating_mul(m * n))?;
    let shape = Shape { c: Layout::dense(m, n, gemm.shape.c.column_major), alpha: 1.0, beta: 0.0, ..gemm.shape };
    multiply(setup, &Gemm { shape, c: products.clone(), k_slice: Some(k_slice), ..gemm.clone() })?;

    let whole = gemm.with_row_major_c();
    let [a, b] = [Layout::dense(1, slices, false); 2];
    let sum = Gemm { shape: Shape { a, b, ..whole.shape }, a: products, ..whole };
    let group = setup.group_size(256);
    let run = if sum.shape.c.is_aligned() && m * n >= 1 << 16 { 4 } else { 1 };
    // A work-item reads eight slices at once.
    let sharers = slices.div_ceil(8).next_power_of_two().min(group.div_ceil(8)).min(setup.device().max_group_shape[1]);
    let defines = Defines::new().with("RUN", run).with("GROUP", group).with("SHARERS", sharers);
    let across = group / sharers;
    sum.run(setup, "sum-slices", defines, ([(m * n / run).div_ceil(across), 1], [across, sharers]))
}
