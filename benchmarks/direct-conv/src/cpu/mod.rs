//! Launching the kernels for CPUs, each with the tile of registers that covers the layer most cheaply.

mod blocks;

use blocks::{Block, Tile};
use kernelmark_conv::{Conv, Layer, packed};
use kernelmark_gemm::cpu::{Cpu, MAX_PRIVATE, cheapest};
use kernelmark_harness::{Defines, Grid, Params, Result, Setup, require};

/// Enough work-items for each core that the driver can even out their load.
const ITEMS_PER_CORE: usize = 128;
/// The most rows or columns of pixels in a tile.
const MAX_SIDE: usize = 14;

/// A layer of a chain, with the kernel that is usually fastest on its kind.
pub(crate) fn likeliest(setup: &mut Setup, conv: &Conv) -> Result<()> {
    let layer = &conv.layer;
    let is_deep = layer.group_filters() >= 16 && (layer.group_channels() >= 16 || layer.stride[1] > 2);
    let is_small = layer.out_size()[1] <= MAX_SIDE;
    conv.run_first(
        setup,
        &[
            pointwise,
            if is_deep {
                blocked
            } else if is_small {
                channels
            } else {
                simd
            },
            simd,
        ],
    )
}

/// Vectors of pixels.
pub(crate) fn simd(setup: &mut Setup, conv: &Conv) -> Result<()> {
    let (cpu, conv) = (Cpu::of(setup)?, &conv.with_layer(conv.layer.flattened()));
    let (layer, [down, across]) = (&conv.layer, conv.layer.out_size());
    let shapes = (1..=MAX_SIDE).flat_map(|rows| (1..=4).map(move |vectors| [rows, vectors]));
    let tiles = shapes.flat_map(|[rows, vectors]| [1, 2, 3, 4, 5, 6, 8, 12].map(|filters| [rows, vectors, filters]));
    let costs = tiles.filter_map(|tile @ [rows, vectors, filters]| {
        let count =
            down.div_ceil(rows) * across.div_ceil(vectors * cpu.lanes) * layer.group_filters().div_ceil(filters);
        // Most vectors of pixels span two cache lines. The taps of a column share the rows that they have in common.
        let loads = vectors * layer.reach(0, rows).min(rows * layer.taps[0]);
        let step = cpu.step_cost(rows * vectors, filters)? + 0.3 * loads as f64 / layer.taps[0] as f64;
        Some((tile, count as f64 * (step * layer.terms() as f64 + 30.0)))
    });
    let [rows, vectors, filters] = cheapest(costs).unwrap_or([1; 3]);
    let params =
        setup.params("direct-conv/simd", &[("rows", rows), ("vectors", vectors), ("item_filters", filters)])?;
    let size = [params["rows"], params["vectors"] * params["lanes"]];
    let tile = Tile { size, filters: params["item_filters"], phases: layer.stride[1], most_sums: None };
    in_blocks(setup, conv, "simd", &params, tile, |_| 1)
}

/// Vectors of filters.
pub(crate) fn blocked(setup: &mut Setup, conv: &Conv) -> Result<()> {
    let (cpu, conv) = (Cpu::of(setup)?, &conv.with_layer(conv.layer.flattened()));
    let (layer, [_, across]) = (&conv.layer, conv.layer.out_size());
    require!(layer.group_filters() >= 4, "is for groups of at least 4 filters");
    // Each column of taps makes more code for the tiles at the ends of a row.
    let ends_apart = layer.taps[1] <= 7;
    let tiles = (1..=MAX_SIDE).flat_map(|columns| (1..=4).map(move |vectors| [columns, vectors]));
    let costs = tiles.filter_map(|tile @ [columns, vectors]| {
        // The weights come from the second-level cache.
        let step = |columns| Some(cpu.step_cost(vectors, columns)? + 0.5 * vectors as f64);
        let (full, last) = ((across - 1) / columns, (across - 1) % columns + 1);
        let row = full as f64 * step(columns)? + step(if ends_apart { last } else { columns })?;
        Some((tile, row * layer.group_filters().div_ceil(vectors * cpu.lanes) as f64))
    });
    let [columns, vectors] = cheapest(costs).unwrap_or([1; 2]);
    let derived = [("columns", columns), ("vectors", vectors), ("ends_apart", ends_apart.into())];
    let params = setup.params("direct-conv/blocked", &derived)?;
    let (size, filters) = ([1, params["columns"]], params["vectors"] * params["lanes"]);
    let tile = Tile { size, filters, phases: 1, most_sums: Some(params["sums_kib"] * blocks::KIB) };
    in_blocks(setup, conv, "blocked", &params, tile, |block| block.channels)
}

/// Vectors of channels.
pub(crate) fn channels(setup: &mut Setup, conv: &Conv) -> Result<()> {
    /// The most columns of an output and of a filter: their loops are unrolled.
    const MAX_WIDTHS: [usize; 2] = [64, 11];
    let (cpu, layer, [down, across]) = (Cpu::of(setup)?, conv.layer, conv.layer.out_size());
    require!(layer.group_channels() == 1 && layer.group_filters() == 1, "is for one filter on each channel");
    let most = cpu.registers.saturating_sub(layer.taps[1] + 2).clamp(4, MAX_SIDE);
    let params = setup.params("direct-conv/channels", &[("columns", across.div_ceil(across.div_ceil(most)))])?;
    let (lanes, pixels) = (params["lanes"], layer.size[0] * layer.size[1] + down * across);
    let is_small = across <= MAX_WIDTHS[0] && layer.taps[1] <= MAX_WIDTHS[1] && (pixels + lanes) * lanes <= MAX_PRIVATE;
    require!(is_small, "is for small planes and filters");
    let (blocks, ungrouped) = (layer.channels.div_ceil(lanes), Layer { groups: 1, channels: 1, ..layer });
    let weights = setup.prepare(|| conv.with_layer(ungrouped).packed([blocks, layer.terms(), lanes], 1));
    launch(setup, conv, "channels", params.defines(), layer.batch * blocks, &weights)
}

/// A matrix product, where the input is a matrix as it is.
pub(crate) fn pointwise(setup: &mut Setup, conv: &Conv) -> Result<()> {
    require!(conv.layer.is_pointwise(), "is for 1 x 1 filters without stride or padding");
    packed::launch(setup, conv)
}

/// Launches a kernel that includes `window.cl`. Its weights go by `run` channels at a time.
fn in_blocks(
    setup: &mut Setup,
    conv: &Conv,
    kernel: &str,
    params: &Params,
    tile: Tile,
    run: fn(&Block) -> usize,
) -> Result<()> {
    let (layer, block) = (&conv.layer, Block::best(Cpu::of(setup)?, &conv.layer, params, tile)?);
    let terms = layer.group_channels().next_multiple_of(run(&block)) * layer.taps[0] * layer.taps[1];
    let shape = [layer.group_filters().div_ceil(tile.filters), terms, tile.filters];
    let weights = setup.prepare(|| conv.packed(shape, run(&block)));
    launch(setup, conv, kernel, params.defines().and(block.defines()), block.count, &weights)
}

/// Launches a kernel whose work-items share out that many blocks.
fn launch(
    setup: &mut Setup,
    conv: &Conv,
    kernel: &str,
    defines: Defines,
    blocks: usize,
    weights: &[f32],
) -> Result<()> {
    let program = setup.program(&format!("direct-conv/{kernel}.cl"), &conv.defines().and(defines))?;
    let items = blocks.min(ITEMS_PER_CORE * Cpu::of(setup)?.cores);
    conv.launch(setup, &program, kernel, Grid::groups([items], [1]), weights)
}
