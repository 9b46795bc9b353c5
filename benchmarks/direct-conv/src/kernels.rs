//! Launching the plainer kernels of `kernels/direct-conv`.

use crate::MAX_UNROLLED_TAPS;
use kernelmark_conv::Conv;
use kernelmark_harness::{Grid, Result, Setup, require};

pub(crate) fn naive(setup: &mut Setup, conv: &Conv) -> Result<()> {
    let (layer, program) = (&conv.layer, setup.program("direct-conv/naive.cl", &conv.defines())?);
    let grid = Grid::covering([layer.pixels() / layer.batch, layer.filters, layer.batch], [setup.group_size(64), 1, 1]);
    conv.launch(setup, &program, "naive", grid, conv.weights)
}

pub(crate) fn baseline(setup: &mut Setup, conv: &Conv) -> Result<()> {
    let (layer, params) = (&conv.layer, setup.params("direct-conv/baseline", &[])?);
    let [tile_x, tile_y, buckets] = ["tile_x", "tile_y", "buckets"].map(|name| params[name]);
    require!(layer.taps[0] * layer.taps[1] <= MAX_UNROLLED_TAPS, "is for filters of up to {MAX_UNROLLED_TAPS} taps");
    setup.require_local_memory((4 * buckets * layer.reach(0, tile_y)).saturating_mul(layer.reach(1, tile_x)))?;
    let (bucket, [down, across]) = (tile_x * tile_y, layer.out_size());
    let blocks = layer.group_filters().div_ceil(bucket * buckets);
    let weights = setup.prepare(|| conv.packed([blocks * buckets, layer.terms(), bucket], 1));
    let program = setup.program("direct-conv/baseline.cl", &conv.defines().and(params.defines()))?;
    let groups = [across.div_ceil(tile_x), down.div_ceil(tile_y), layer.batch * layer.groups * blocks];
    conv.launch(setup, &program, "baseline", Grid::groups(groups, [tile_x, tile_y, buckets]), &weights)
}

pub(crate) fn float4(setup: &mut Setup, conv: &Conv) -> Result<()> {
    let (layer, blocks) = (&conv.layer, conv.layer.group_filters().div_ceil(4));
    require!(layer.group_channels() == 1 && layer.taps == [3, 3], "is for 3 x 3 filters that read one channel");
    let weights = setup.prepare(|| conv.packed([blocks, 9, 4], 1));
    let program = setup.program("direct-conv/float4.cl", &conv.defines())?;
    let items = [layer.pixels() / layer.batch, layer.groups * blocks, layer.batch];
    conv.launch(setup, &program, "four_filters", Grid::covering(items, [setup.group_size(256), 1, 1]), &weights)
}

pub(crate) fn depthwise(setup: &mut Setup, conv: &Conv) -> Result<()> {
    /// The most input rows, or columns, that a work-item's unrolled loops may span.
    const MAX_REACH: usize = 64;
    let (layer, [down, across]) = (&conv.layer, conv.layer.out_size());
    require!(layer.group_channels() == 1, "is for filters that read one channel");
    require!(layer.taps[0] * layer.taps[1] <= MAX_UNROLLED_TAPS, "is for filters of up to {MAX_UNROLLED_TAPS} taps");
    let filters = layer.group_filters().div_ceil(layer.group_filters().div_ceil(4));
    let few_rows = filters > 1 || layer.taps[0] > 7 || layer.stride[0] > 1;
    let derived = [
        ("rows", if few_rows { 4 } else { down.div_ceil(down.div_ceil(8)) }),
        ("columns", 1 << across.trailing_zeros()),
        ("item_filters", filters),
        ("group", setup.group_size(128)),
    ];
    let params = setup.params("direct-conv/depthwise", &derived)?;
    let [rows, columns, item_filters, group] = derived.map(|(name, _)| params[name]);
    require!(across.is_multiple_of(columns), "{columns} columns do not divide the output's {across}");
    require!(layer.reach(0, rows).max(layer.reach(1, columns)) <= MAX_REACH, "is for windows of up to {MAX_REACH}");
    let blocks = layer.group_filters().div_ceil(item_filters);
    let items = layer.batch * layer.groups * blocks * down.div_ceil(rows) * (across / columns);
    require!(items < 1 << 31, "numbers its work-items in 32 bits");

    let weights = setup.prepare(|| conv.packed([blocks, layer.terms().next_multiple_of(4), item_filters], 1));
    let program = setup.program("direct-conv/depthwise.cl", &conv.defines().and(params.defines()))?;
    conv.launch(setup, &program, "depthwise", Grid::covering([items], [group]), &weights)
}
