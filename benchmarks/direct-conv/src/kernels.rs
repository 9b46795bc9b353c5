//! Launching the kernels of `kernels/direct-conv`.

use kernelmark_harness::device::Program;
use kernelmark_harness::{Buffer, Grid, Result, Setup, require};
use kernelmark_support::conv::{Convolution, Layer};

/// Kernels that unroll a filter's taps would take minutes to build for more than this many.
const MAX_UNROLLED_TAPS: usize = 256;

pub(crate) fn naive(setup: &mut Setup, conv: &Convolution) -> Result<()> {
    let (layer, program) = (&conv.case.layer, setup.program("direct-conv/naive.cl", &conv.case.defines())?);
    let pixels = layer.out_size().iter().product();
    let grid = Grid::covering([pixels, layer.filters, layer.batch], [setup.group_size(64), 1, 1]);
    let input = setup.input(&conv.input)?;
    launch(setup, conv, (&program, "naive"), grid, &input, &conv.weights)
}

pub(crate) fn baseline(setup: &mut Setup, conv: &Convolution) -> Result<()> {
    let (layer, params) = (&conv.case.layer, setup.params("direct-conv/baseline", &[])?);
    let [tile_x, tile_y, buckets] = ["tile_x", "tile_y", "buckets"].map(|name| params[name]);
    require!(layer.taps[0] * layer.taps[1] <= MAX_UNROLLED_TAPS, "is for filters of up to {MAX_UNROLLED_TAPS} taps");
    setup.require_local_memory((4 * buckets * layer.reach(0, tile_y)).saturating_mul(layer.reach(1, tile_x)))?;
    let (bucket, [down, across]) = (tile_x * tile_y, layer.out_size());
    let blocks = (layer.filters / layer.groups).div_ceil(bucket * buckets);
    let weights = setup.prepare(|| pack(conv, [blocks * buckets, layer.terms(), bucket]));
    let program = setup.program("direct-conv/baseline.cl", &conv.case.defines().and(params.defines()))?;
    let groups = [across.div_ceil(tile_x), down.div_ceil(tile_y), layer.batch * layer.groups * blocks];
    let input = setup.input(&conv.input)?;
    launch(setup, conv, (&program, "baseline"), Grid::groups(groups, [tile_x, tile_y, buckets]), &input, &weights)
}

pub(crate) fn register_tile(setup: &mut Setup, conv: &Convolution) -> Result<()> {
    let layer = &conv.case.layer;
    let derived = register_tile_defaults(layer, setup);
    let params = setup.params("direct-conv/register-tile", &derived)?;
    let [strip, item_filters, strips, teams, step] = derived.map(|(name, _)| params[name]);
    let (block, taps, [down, across]) = (teams * item_filters, layer.taps[0] * layer.taps[1], layer.out_size());
    require!(taps <= MAX_UNROLLED_TAPS, "is for filters of up to {MAX_UNROLLED_TAPS} taps");
    require!((step * taps * block).is_multiple_of(4), "a step's weights must be whole float4");
    require!(strip * item_filters <= 128, "{strip} x {item_filters} sums do not fit in a work-item's registers");
    setup.require_local_memory(step * local_bytes_per_channel(layer, strip, strips, block))?;
    let image_strips = down * across.div_ceil(strip);
    let reach = (strips.div_ceil(image_strips) + 1).min(layer.batch) * (conv.input.len() / layer.batch);
    require!(reach.max(layer.batch * image_strips) < 1 << 31, "indexes the images of a work-group in 32 bits");

    let (blocks, channels) = ((layer.filters / layer.groups).div_ceil(block), layer.channels / layer.groups);
    let weights = setup.prepare(|| pack(conv, [blocks, channels.next_multiple_of(step) * taps, block]));
    let program = setup.program("direct-conv/register-tile.cl", &conv.case.defines().and(params.defines()))?;
    let grid =
        Grid::groups([(layer.batch * image_strips).div_ceil(strips), blocks, layer.groups], [strips * teams, 1, 1]);
    let input = setup.input(&conv.input)?;
    launch(setup, conv, (&program, "register_tile"), grid, &input, &weights)
}

fn local_bytes_per_channel(layer: &Layer, strip: usize, strips: usize, block: usize) -> usize {
    let pitch = layer.reach(1, strip).div_ceil(4) | 1;
    (4 * layer.taps[0]).saturating_mul(4 * strips * pitch + layer.taps[1] * block)
}

/// The largest tiles that still give every compute unit work.
fn register_tile_defaults(layer: &Layer, setup: &Setup) -> [(&'static str, usize); 5] {
    let ([down, across], filters) = (layer.out_size(), layer.filters / layer.groups);
    let outputs = layer.batch * layer.filters * down * across;
    let per_item = outputs / (256 * setup.device().compute_units);
    let (longest, most_filters) = match per_item {
        192.. => (8, 8),
        24.. => (8, 4),
        8.. => (4, 4),
        _ => (2, 2),
    };
    let strip = across.div_ceil(across.div_ceil(longest));
    let item_filters = filters.next_power_of_two().min(most_filters);
    let teams = filters.div_ceil(item_filters).next_power_of_two().min(8);
    let strips = (setup.group_size(128) / teams).max(8);
    let fitting = (setup.device().local_memory as usize).min(24 << 10)
        / local_bytes_per_channel(layer, strip, strips, teams * item_filters);
    let step = fitting.min(36 / layer.taps[0] / layer.taps[1]).min(layer.channels / layer.groups);
    [("strip", strip), ("item_filters", item_filters), ("strips", strips), ("teams", teams), ("step", step)]
}

pub(crate) fn simd(setup: &mut Setup, conv: &Convolution) -> Result<()> {
    require!(setup.device().is_cpu(), "is for CPUs");
    let (layer, filters) = (&conv.case.layer, conv.case.layer.filters / conv.case.layer.groups);
    require!(layer.taps[1] <= MAX_UNROLLED_TAPS, "is for filters up to {MAX_UNROLLED_TAPS} wide");
    let most_filters = if setup.device().vector_width >= 16 { 12 } else { 6 };
    let params = setup.params("direct-conv/simd", &[("item_filters", filters.min(most_filters))])?;
    let (rows, item_filters, [down, across]) = (params["rows"], params["item_filters"], layer.out_size());
    let spread_rows = layer.reach(0, down.next_multiple_of(rows));
    let phase_length = layer.reach(1, across.next_multiple_of(params["lanes"])).div_ceil(layer.stride[1]);
    let plane = spread_rows.saturating_mul(layer.stride[1] * phase_length);
    require!(plane < 1 << 31, "indexes a padded plane in 32 bits");
    let spread = setup.scratch::<f32>(plane.saturating_mul(layer.batch * layer.channels))?;

    let blocks = filters.div_ceil(item_filters);
    let weights = setup.prepare(|| pack(conv, [blocks, layer.terms(), item_filters]));
    let defines = params.defines().with("SPREAD_ROWS", spread_rows).with("PHASE_LENGTH", phase_length);
    let (program, input) =
        (setup.program("direct-conv/simd.cl", &conv.case.defines().and(defines))?, setup.input(&conv.input)?);
    setup.launch(&program, "spread", Grid::groups([layer.channels, layer.batch], [1, 1]), &[&input, &spread])?;
    let grid = Grid::groups([down.div_ceil(rows), layer.groups * blocks, layer.batch], [1, 1, 1]);
    launch(setup, conv, (&program, "simd"), grid, &spread, &weights)
}

/// Launches a kernel that takes the input, the weights, the bias and the output.
fn launch(
    setup: &mut Setup,
    conv: &Convolution,
    (program, kernel): (&Program, &str),
    grid: Grid,
    input: &Buffer<f32>,
    weights: &[f32],
) -> Result<()> {
    let (weights, bias, output) =
        (setup.input(weights)?, setup.input(&conv.bias)?, setup.output::<f32>(conv.output_len())?);
    setup.launch(program, kernel, grid, &[input, &weights, &bias, &output])
}

/// The weights as `[group][blocks][terms][width]`, a block being `width` filters, padded with zeros.
fn pack(conv: &Convolution, [blocks, terms, width]: [usize; 3]) -> Vec<f32> {
    let layer = &conv.case.layer;
    let mut packed = vec![0.0; layer.groups * blocks * terms * width];
    for (filter, weights) in conv.weights.chunks(layer.terms()).enumerate() {
        let (group, filter) = (filter / (layer.filters / layer.groups), filter % (layer.filters / layer.groups));
        let start = (group * blocks + filter / width) * terms * width + filter % width;
        packed[start..].iter_mut().step_by(width).zip(weights).for_each(|(slot, weight)| *slot = *weight);
    }
    packed
}
