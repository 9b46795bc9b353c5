//! Launching `kernels/direct-conv/register-tile.cl`, and choosing its tiles.

use crate::MAX_UNROLLED_TAPS;
use kernelmark_conv::{Conv, Layer};
use kernelmark_harness::{Grid, Result, Setup, require};

/// Two of these fit in the local memory of most GPUs.
const BUFFER_BYTES: usize = 24 << 10;

pub(crate) fn launch(setup: &mut Setup, conv: &Conv) -> Result<()> {
    let conv = &conv.with_layer(conv.layer.flattened());
    let layer = &conv.layer;
    let derived = defaults(layer, setup);
    let params = setup.params("direct-conv/register-tile", &derived)?;
    let [strip, item_filters, strips, teams, step, slices, _] = derived.map(|(name, _)| params[name]);
    let (block, [down, across]) = (teams * item_filters, layer.out_size());
    let band = band(layer, strip, strips, block);
    let taps = band * layer.taps[1];
    require!(taps <= MAX_UNROLLED_TAPS, "is for filters up to {MAX_UNROLLED_TAPS} wide");
    require!((step * taps * block).is_multiple_of(4), "a step's weights must be whole float4");
    require!(strip * item_filters <= 128, "{strip} x {item_filters} sums do not fit in a work-item's registers");
    let bytes = (step * band).saturating_mul(local_bytes_per_row(layer, strip, strips, block));
    setup.require_local_memory(bytes)?;
    let buffers = (setup.device().local_memory as usize / bytes).min(2);
    let image_strips = down * across.div_ceil(strip);
    let reach = (strips.div_ceil(image_strips) + 1).min(layer.batch) * layer.channels * layer.size[0] * layer.size[1];
    require!(reach.max(layer.batch * image_strips) < 1 << 31, "indexes the images of a work-group in 32 bits");

    let blocks = layer.group_filters().div_ceil(block);
    conv.in_slices(setup, (layer.terms() / taps).div_ceil(step), slices, |setup, conv, slices, steps| {
        let weights = setup.prepare(|| conv.packed([blocks, slices * steps * step * taps, block], 1));
        let defines =
            params.defines().and(conv.defines()).with("SLICE_STEPS", steps).with("BUFFERS", buffers).with("BAND", band);
        let program = setup.program("direct-conv/register-tile.cl", &defines)?;
        let groups = [(layer.batch * image_strips).div_ceil(strips), blocks, layer.groups * slices];
        conv.launch(setup, &program, "register_tile", Grid::groups(groups, [strips * teams, 1, 1]), &weights)
    })
}

fn local_bytes_per_row(layer: &Layer, strip: usize, strips: usize, block: usize) -> usize {
    let pitch = layer.reach(1, strip).div_ceil(4) | 1;
    (4 * strips).saturating_mul(pitch).saturating_add(layer.taps[1] * block).saturating_mul(4)
}

/// The most rows of a filter, of those that divide it, that fit in `BUFFER_BYTES`.
fn band(layer: &Layer, strip: usize, strips: usize, block: usize) -> usize {
    let most = (BUFFER_BYTES / local_bytes_per_row(layer, strip, strips, block)).min(MAX_UNROLLED_TAPS / layer.taps[1]);
    (1..=most).rfind(|band| layer.taps[0].is_multiple_of(*band)).unwrap_or(1)
}

/// The largest tiles that, with their sums in slices if need be, still give every compute unit work.
fn defaults(layer: &Layer, setup: &Setup) -> [(&'static str, usize); 7] {
    let (across, filters, is_strided) = (layer.out_size()[1], layer.group_filters(), layer.stride[1] > 1);
    let per_item = (layer.output_len() / (256 * setup.device().compute_units)).max(1);
    let is_large = per_item >= 45 || (per_item >= 20 && layer.terms() >= 1024);
    let slices =
        if is_large { 45_usize.div_ceil(per_item) } else { (144 / per_item).min(layer.terms() / 144).clamp(1, 16) };
    let (longest, most_filters) = match per_item * slices {
        // Strips of four are stored as vectors, and with a stride their windows leave more local memory.
        _ if is_large && across.is_multiple_of(4) && (is_strided || !across.is_multiple_of(8)) => (4, 8),
        _ if is_large => (8, 8),
        24.. => (8, 4),
        8.. => (4, 4),
        _ => (2, 2),
    };
    let strip = across.div_ceil(across.div_ceil(longest.min((64 / layer.stride[1]).max(1))));
    let item_filters = filters.next_power_of_two().min(most_filters);
    let teams = filters.div_ceil(item_filters).next_power_of_two().min(if is_large { 16 } else { 8 });
    let group = if teams == 16 && !(is_strided && strip > 4) { 256 } else { 128 };
    let strips = (setup.group_size(group) / teams).max(8);
    let band = band(layer, strip, strips, teams * item_filters);
    let fitting = (setup.device().local_memory as usize).min(BUFFER_BYTES)
        / band.saturating_mul(local_bytes_per_row(layer, strip, strips, teams * item_filters));
    let unrolls_steps = is_large && layer.taps == [3, 3];
    let step = fitting.min(if unrolls_steps { 2 } else { 36 / band / layer.taps[1] }).min(layer.group_channels());
    // A step's weights are whole float4.
    let is_whole = ((1_usize << step.max(1).ilog2()) * band * layer.taps[1] * teams * item_filters).is_multiple_of(4);
    let (step, item_filters) = if is_whole {
        (step, item_filters)
    } else if fitting >= 4 {
        (4, item_filters)
    } else {
        (step, 4)
    };
    let unroll = if setup.device().is_cpu() {
        1
    } else if unrolls_steps {
        6
    } else {
        2
    };
    [
        ("strip", strip),
        ("item_filters", item_filters),
        ("strips", strips),
        ("teams", teams),
        ("step", step),
        ("slices", slices),
        ("unroll", unroll),
    ]
}
