//! The variants that make one launch of each step, and leave the host out of it.

use crate::Srad;
use crate::view::{PATCH, REGISTERS, View, program};
use kernelmark_harness::device::{Argument, Program};
use kernelmark_harness::{Defines, Grid, Result, Setup, require};

/// The most pixels whose squares a work-item of `fused` or `patches` sums, since they take no care over rounding.
const PIXELS_PER_ITEM: usize = 1024;

/// The groups that fill the device, unless fewer have work or more are needed to keep each sum short.
fn groups(setup: &Setup, view: View, [group, per_unit]: [usize; 2], with_work: usize) -> usize {
    (per_unit * setup.device().compute_units).max(view.pixels() / (group * PIXELS_PER_ITEM)).min(with_work)
}

/// A work-item for each pixel.
pub fn fused(setup: &mut Setup, problem: &Srad) -> Result<()> {
    let (view, group) = (View::of(problem), setup.group_size(256));
    require!(group >= 64, "needs work-groups of 64, and the device allows {group}");
    let groups = groups(setup, view, [group, 8], view.pixels().div_ceil(group));
    let program = program(setup, "fused", Defines::new().with("GROUP", group))?;
    launch_steps(setup, problem, &program, [groups, group, PATCH], &[])
}

/// A work-item for each patch.
pub fn patches(setup: &mut Setup, problem: &Srad) -> Result<()> {
    let (view, units) = (View::of(problem), setup.device().compute_units);
    // A small picture is spread over the whole device before patches grow.
    let height = (view.pixels() / (PATCH * 256 * units)).max(2).min(view.rows);
    let params = setup.params("srad/patches", &[("group", setup.group_size(128)), ("height", height)])?;
    let (group, height) = (params["group"], params["height"]);
    // A row of 32 patches fills whole cache lines, and a picture with few rows needs more to fill a group.
    let across = (group / view.rows.div_ceil(height).next_power_of_two()).max(32);
    let across = across.min(view.columns.div_ceil(PATCH).next_power_of_two());
    let tiles = view.tiles([group / across * height, PATCH * across]);
    let groups = groups(setup, view, [group, params["groups_per_unit"]], tiles[0] * tiles[1]);
    let registers = (REGISTERS / (group * params["groups_per_unit"])).clamp(32, 255);
    let program = program(setup, "patches", params.defines().with_registers(setup.device(), registers))?;
    launch_steps(setup, problem, &program, [groups, group, PATCH], &[across.ilog2(), tiles[0] as u32, tiles[1] as u32])
}

/// A work-item for each band of rows.
pub fn simd(setup: &mut Setup, problem: &Srad) -> Result<()> {
    require!(setup.device().is_cpu(), "is for CPUs");
    let (view, params) = (View::of(problem), setup.params("srad/simd", &[])?);
    let bands = (params["bands_per_core"] * setup.device().compute_units).min(view.rows);
    let bands = bands.min(view.pixels().div_ceil(1 << 14));
    let defines = Defines::new().with("GROUP", 1).with("LANES", params["lanes"]).with("STRIP", params["strip"]);
    let program = program(setup, "simd", defines)?;
    launch_steps(setup, problem, &program, [bands, 1, params["lanes"]], &[])
}

/// Launches `program` for each step, with `more` after the arguments that all such kernels have, and `ends.cl` before
/// and after. Rows are padded to a multiple of `lanes`.
fn launch_steps(
    setup: &mut Setup,
    problem: &Srad,
    program: &Program,
    [groups, group, lanes]: [usize; 3],
    more: &[u32],
) -> Result<()> {
    let (view, steps, grid) = (View::of(problem), problem.case.steps, Grid::groups([groups], [group]));
    let [rows, columns, pitch] = [view.rows, view.columns, view.columns.next_multiple_of(lanes)].map(|n| n as u32);
    let (share, rate, len) = (view.share(), problem.rate(), rows as usize * pitch as usize);
    let (picture, result) = (setup.input(&problem.picture)?, setup.output::<f32>(view.pixels())?);
    let mut scratch = |len| setup.scratch::<f32>(len);
    let (j, sums, mean) = ([scratch(len)?, scratch(len)?], [scratch(groups)?, scratch(groups)?], scratch(1)?);
    // These kernels read one vector at a time, so a GPU needs more work-items to keep its memory busy.
    let ends_group = if group > 1 { setup.group_size(512) } else { 1 };
    let ends = setup.program("srad/ends.cl", &Defines::new().with("GROUP", ends_group).with("LANES", lanes))?;
    let end = |setup: &mut Setup, kernel, own: &[&dyn Argument]| {
        let layout: [&dyn Argument; _] = [&rows, &columns, &pitch, &view.strides[0], &view.strides[1]];
        setup.launch(&ends, kernel, Grid::groups([groups], [ends_group]), &[&layout, own].concat())
    };
    let step = |setup: &mut Setup, from: usize| {
        let (to, backwards) = (1 - from, from as u32);
        let mut arguments: Vec<&dyn Argument> =
            vec![&rows, &columns, &pitch, &share, &rate, &backwards, &mean, &j[from], &sums[from], &j[to], &sums[to]];
        arguments.extend(more.iter().map(|number| number as &dyn Argument));
        setup.launch(program, "diffuse", grid, &arguments)
    };
    end(setup, "add_up", &[&picture, &sums[1]])?;
    end(setup, "centre", &[&share, &picture, &sums[1], &mean, &j[0], &sums[0]])?;
    setup.repeat(steps / 2, |setup| step(setup, 0).and_then(|()| step(setup, 1)))?;
    setup.repeat(steps % 2, |setup| step(setup, 0))?;
    end(setup, "compress", &[&mean, &j[steps % 2], &result])
}
