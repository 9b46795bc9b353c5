//! The portable implicit GEMM.

use kernelmark_conv::{Conv, Layer};
use kernelmark_gemm::{Shape, ladder};
use kernelmark_harness::{Grid, Result, Setup, require};

pub(crate) fn launch(setup: &mut Setup, conv: &Conv) -> Result<()> {
    conv.perhaps_folded(setup, multiply)
}

fn multiply(setup: &mut Setup, conv: &Conv) -> Result<()> {
    let layer = &conv.layer;
    let derived = defaults(layer, setup);
    let params = setup.params("im2col-gemm/implicit", &derived)?;
    let [tile_m, tile_n, tile_k, _, _, slices] = derived.map(|(name, _)| params[name]);
    let group = ladder::require_warp_tiles(setup, &params, 1)?;
    let (blocks, run) = (layer.group_filters().div_ceil(tile_m), run(layer, tile_k)?);

    conv.in_slices(setup, layer.terms().div_ceil(tile_k), slices, |setup, conv, slices, steps| {
        let weights = setup.prepare(|| conv.packed([blocks, slices * steps * tile_k, tile_m], run));
        let defines = params.defines().and(conv.defines()).with("RUN", run).with("SLICE_STEPS", steps);
        let program = setup.program("im2col-gemm/implicit.cl", &defines)?;
        let grid = Grid::groups([blocks * layer.pixels().div_ceil(tile_n), 1, layer.groups * slices], [group, 1, 1]);
        conv.launch(setup, &program, "implicit", grid, &weights)
    })
}

/// The `RUN` of `gather.cl` for steps of `depth` terms, if that file can index the layer.
pub(crate) fn run(layer: &Layer, depth: usize) -> Result<usize> {
    let pixels = layer.pixels();
    require!(pixels <= Shape::MAX_SIZE, "the batch has {pixels} output pixels, and the limit is {}", Shape::MAX_SIZE);
    Ok(depth.min(1 << layer.group_channels().trailing_zeros()))
}

/// Tiles of 8192 outputs if, with their sums in slices, those give every compute unit work; otherwise smaller ones.
fn defaults(layer: &Layer, setup: &Setup) -> [(&'static str, usize); 6] {
    let (filters, units) = (layer.group_filters(), setup.device().compute_units);
    let tiles = |[m, n]: [usize; 2]| layer.groups * filters.div_ceil(m) * layer.pixels().div_ceil(n);
    let is_large = tiles([64, 128]) * (layer.terms() / 256).max(1) >= 2 * units;
    let [tile_m, tile_n, item_m, item_n] = match filters {
        ..=16 => [16, 128, 4, 4],
        17..=32 => [32, 128, 4, 8],
        _ if !is_large => [64, 64, 4, 4],
        _ if filters.is_multiple_of(128) && layer.taps != [1, 1] => [128, 64, 8, 8],
        _ => [64, 128, 8, 8],
    };
    let slices = (if is_large { 4 } else { 2 } * units / tiles([tile_m, tile_n])).min(layer.terms() / 64);
    let tile_k = if layer.group_channels().is_multiple_of(16) { 16 } else { 8 };
    [
        ("tile_m", tile_m),
        ("tile_n", tile_n),
        ("tile_k", tile_k),
        ("item_m", item_m),
        ("item_n", item_n),
        ("slices", slices),
    ]
}
