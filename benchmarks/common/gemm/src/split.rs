//! Split-K: when C has too few tiles to fill the device, work-groups share out k as well.

use super::{Gemm, Layout, Shape, ladder};
use kernelmark_bench::{Defines, Result, Setup};

/// Slices start at multiples of this, which every kernel's step along k divides.
const SLICE_MULTIPLE: usize = 32;

/// The warp-tile kernel on slices of k.
pub fn split_k(setup: &mut Setup, gemm: &Gemm) -> Result<()> {
    let params = ladder::warp_tile_params(setup, gemm)?;
    let [m, n, k] = gemm.shape.sizes();
    let tiles = m.div_ceil(params["tile_m"]) * n.div_ceil(params["tile_n"]);
    let wanted = (4 * setup.device().compute_units / tiles).min(k / 64);
    in_slices(setup, gemm, wanted, |setup, gemm| ladder::launch_warp_tile(setup, gemm, &params))
}

/// Runs `multiply` on about `wanted` slices of k, each into a C of its own, and then adds those up.
pub(super) fn in_slices(
    setup: &mut Setup,
    gemm: &Gemm,
    wanted: usize,
    multiply: impl FnOnce(&mut Setup, &Gemm) -> Result<()>,
) -> Result<()> {
    let [m, n, k] = gemm.shape.sizes();
    let slices = setup.params("sgemm/split", &[("slices", wanted)])?["slices"];
    let k_slice = k.div_ceil(slices).next_multiple_of(SLICE_MULTIPLE);
    if k_slice >= k {
        return multiply(setup, gemm);
    }
    let slices = k.div_ceil(k_slice);
    let products = setup.scratch(slices.saturating_mul(m * n))?;
    let shape = Shape { c: Layout::dense(m, n, gemm.shape.c.column_major), alpha: 1.0, beta: 0.0, ..gemm.shape };
    multiply(setup, &Gemm { shape, c: products.clone(), k_slice: Some(k_slice), ..gemm.clone() })?;

    let whole = gemm.with_row_major_c();
    let [a, b] = [Layout::dense(1, slices, false); 2];
    let sum = Gemm { shape: Shape { a, b, ..whole.shape }, a: products, ..whole };
    let group = setup.group_size(256);
    sum.run(setup, "sum-slices", Defines::new(), ([(m * n).div_ceil(group), 1], [group, 1]))
}
