//! The implicit GEMMs on Hopper's tensor cores.

use crate::{halves, implicit};
use kernelmark_conv::{Conv, Layer};
use kernelmark_gemm::costs::{Costs, Task};
use kernelmark_gemm::warpgroups::{Format, TILE_M, Tiling};
use kernelmark_gemm::{Shape, warps};
use kernelmark_harness::{Defines, Grid, Params, Result, Setup, require};

pub(crate) fn tf32(setup: &mut Setup, conv: &Conv) -> Result<()> {
    Format::Tf32.require(setup)?;
    by_warpgroups(setup, conv, Format::Tf32)
}

pub(crate) fn f16(setup: &mut Setup, conv: &Conv) -> Result<()> {
    Format::F16.require(setup)?;
    conv.perhaps_folded(setup, |setup, conv| by_warpgroups(setup, conv, Format::F16))
}

fn by_warpgroups(setup: &mut Setup, conv: &Conv, format: Format) -> Result<()> {
    let (layer, units, depth) = (&conv.layer, setup.device().compute_units, format.step());
    let (costs, task) = (Costs::of(setup, &format!("im2col-gemm/{}", format.variant()))?, task(layer));
    let (inputs, taps) = (layer.batch * layer.size[0] * layer.size[1], layer.taps[0] * layer.taps[1]);
    let stored = [inputs / TILE_M + 1, layer.groups * layer.group_channels().div_ceil(depth)];
    let candidates = format.candidates(&costs, task, units);
    let [params] = costs.choose(setup, (&task, ["im2col-gemm/tensor"]), candidates, |_, [params]| {
        let (tiling, mut task) = (Tiling::new(format, params)?, task);
        if tiling.presplit {
            require!(inputs.max(layer.pixels()) <= Shape::MAX_SIZE, "numbers pixels in 32 bits");
            task.sizes[2] = layer.group_channels().next_multiple_of(depth) * taps;
        }
        let halves = tiling.stored_words(stored[0], stored[1]);
        let (effort, schedule) =
            tiling.effort(&task, conv.most_slices(params["slices"]), [inputs * stored[1] * depth, 0], units);
        let sums = if effort.copies[1] > 1 { effort.copies[1] * layer.output_len() } else { 0 };
        // Slices give way to a small workspace by themselves.
        let needed = halves.saturating_add(tiling.shared_floats(schedule) + if halves > 0 { sums } else { 0 });
        conv.require_workspace(needed).map(|()| effort)
    })?;
    let tiling = Tiling::new(format, &params)?;
    let run = if tiling.presplit { depth } else { implicit::run(layer, depth)? };
    let input_halves = setup.scratch::<f32>(tiling.stored_words(stored[0], stored[1]))?;

    let steps = (layer.group_channels().next_multiple_of(run) * taps).div_ceil(depth);
    conv.in_slices(setup, steps, params["slices"], |setup, conv, slices, steps| {
        let shape = [layer.group_filters().div_ceil(tiling.width()), slices * steps * depth, tiling.width()];
        let (plain, weight_halves) = setup.prepare(|| {
            let plain = conv.packed(shape, run);
            // Only f16 weighs the real terms, and may have to start again from the plain weights.
            if format == Format::Tf32 {
                return (Vec::new(), halves::split(&tiling, &plain, &[]));
            }
            let ones = conv.weighted(&vec![1.0; conv.weights.len()]).packed(shape, run);
            let halves = halves::split(&tiling, &plain, &ones);
            (plain, halves)
        });
        let parts = layer.groups * slices;
        let schedule = tiling.schedule([layer.pixels(), layer.group_filters(), steps], parts, units);
        let (sharing_defines, sharing) = tiling.sharing(setup, schedule)?;
        let defines = params.defines().and(sharing_defines).and(defines(conv, run, steps, tiling.width()));
        let program = setup.program("im2col-gemm/tensor.cl", &defines)?;
        if tiling.presplit {
            setup.launch(&program, "split", Grid::groups(stored, [256, 1]), &[&conv.input, &input_halves])?;
        }
        let (plain, bias, weight_halves) =
            (setup.input(&plain)?, setup.input(conv.bias)?, setup.input(&weight_halves)?);
        let arguments = sharing.after(&[&conv.input, &plain, &bias, &conv.output, &input_halves, &weight_halves]);
        setup.launch(&program, "tensor", Grid::groups([schedule.groups, 1, parts], [256, 1, 1]), &arguments)
    })
}

pub(crate) fn warp(setup: &mut Setup, conv: &Conv) -> Result<()> {
    Format::Tf32.require(setup)?;
    let (layer, costs, task) = (&conv.layer, Costs::of(setup, "im2col-gemm/tensor-warp")?, task(&conv.layer));
    let candidates = warps::candidates(&costs, task, setup.device().compute_units);
    let effort = |_: &Setup, [params]: &[Params; 1]| warps::effort(&task, params, conv.most_slices(params["slices"]));
    let [params] = costs.choose(setup, (&task, ["im2col-gemm/tensor-warp"]), candidates, effort)?;
    let ([tile_m, tile_n, depth], group) =
        (["tile_m", "tile_n", "depth"].map(|name| params[name]), warps::group_of(&params));
    let (blocks, run) = (layer.group_filters().div_ceil(tile_n), implicit::run(layer, depth)?);

    conv.in_slices(setup, layer.terms().div_ceil(depth), params["slices"], |setup, conv, slices, steps| {
        let weights = setup.prepare(|| conv.packed([blocks, slices * steps * depth, tile_n], run));
        let defines = params.defines().and(defines(conv, run, steps, tile_n));
        let program = setup.program("im2col-gemm/tensor-warp.cl", &defines)?;
        let grid = Grid::groups([blocks * layer.pixels().div_ceil(tile_m), 1, layer.groups * slices], [group, 1, 1]);
        conv.launch(setup, &program, "tensor_warp", grid, &weights)
    })
}

/// What the model of times knows of a layer.
fn task(layer: &Layer) -> Task {
    let [input, weights, output] = layer.shapes().map(|shape| shape.iter().map(|size| *size as f64).product::<f64>());
    let (is_strided, plane) = (layer.stride != [1; 2], layer.pixels() / layer.batch);
    let gathering = match layer.taps == [1; 2] && !is_strided && plane.is_multiple_of(2) {
        true => 0.0,
        false => 1.0 + f64::from(!layer.group_channels().is_multiple_of(16)) + f64::from(is_strided) / 2.0,
    };
    Task {
        sizes: [layer.pixels(), layer.group_filters(), layer.terms()],
        products: layer.groups,
        awkwardness: [gathering, 0.0, f64::from(!plane.is_multiple_of(4))],
        bytes: 4.0 * (input + weights + output),
    }
}

/// The macros of `pixel-rows.cl`, for tiles of `width` filters.
fn defines(conv: &Conv, run: usize, steps: usize, width: usize) -> Defines {
    let whole_tiles = conv.layer.group_filters().is_multiple_of(width);
    conv.defines().with("RUN", run).with("SLICE_STEPS", steps).flag("WHOLE_TILES", whole_tiles)
}
