//! Launching the kernels of `kernels/leukocyte`.

use crate::Leukocyte;
use crate::reference::{CUTOFF, NEIGHBOURS, STEP_WIDTH, SWEEP_LIMIT};
use kernelmark_harness::device::Argument;
use kernelmark_harness::{Defines, Grid, Result, Setup, require};

/// The most work-items whose changes `strips` can add up in 32 bits.
const MAX_STRIPS: usize = 1024;

pub(crate) fn baseline(setup: &mut Setup, problem: &Leukocyte) -> Result<()> {
    let params = setup.params("leukocyte/baseline", &[("group", setup.group_size(256))])?;
    let (group, [rows, cols]) = (params["group"], problem.size());
    require!(cols < group, "needs rows shorter than its work-group of {group}");
    setup.require_local_memory(4 * (rows * cols + group))?;
    let defines = params.defines().with("AREA", rows * cols).flag("HARD_STEP", false);
    launch(setup, problem, ["baseline", "baseline"], defines, group, &[])
}

pub(crate) fn global(setup: &mut Setup, problem: &Leukocyte) -> Result<()> {
    let params = setup.params("leukocyte/global", &[("group", setup.group_size(512))])?;
    let spare = setup.scratch::<f32>(problem.pixels())?;
    launch(
        setup,
        problem,
        ["global", "in_global_memory"],
        params.defines().and(step(problem)),
        params["group"],
        &[&spare],
    )
}

pub(crate) fn strips(setup: &mut Setup, problem: &Leukocyte) -> Result<()> {
    let ([rows, cols], limit) = (problem.size(), setup.group_size(MAX_STRIPS));
    let items = |strip: usize| rows.div_ceil(strip) * cols;
    let strip = [7, 8, 10, 12, 14, 16, 21].into_iter().find(|strip| items(*strip) <= limit.min(640)).unwrap_or(21);
    let params = setup.params("leukocyte/strips", &[("strip", strip)])?;
    let group = items(params["strip"]);
    require!(group <= limit, "needs work-groups of {group}, and the limit is {limit}");
    setup.require_local_memory(8 * rows * cols + 16)?;
    let defines = params.defines().with("GROUP", group).with("AREA", rows * cols).and(step(problem));
    launch(setup, problem, ["strips", "strips"], defines, group, &[])
}

pub(crate) fn simd(setup: &mut Setup, problem: &Leukocyte) -> Result<()> {
    require!(setup.device().is_cpu(), "is for CPUs");
    let (params, [rows, cols]) = (setup.params("leukocyte/simd", &[])?, problem.size());
    let per_window = 3 * rows * (cols.next_multiple_of(params["lanes"]) + 2 * params["lanes"]);
    let planes = setup.scratch::<f32>(problem.windows.len() * per_window)?;
    let starts =
        setup.input(&(0..problem.windows.len()).map(|window| (window * per_window) as u64).collect::<Vec<_>>())?;
    launch(setup, problem, ["simd", "simd"], params.defines().and(step(problem)), 1, &[&planes, &starts])
}

/// The hard step where it is close enough. It is off by e / (pi c) in each term, c being the flow along that
/// neighbour's direction, so a c that is tiny but not zero needs the soft one.
fn step(problem: &Leukocyte) -> Defines {
    let [vx, vy] = problem.flow;
    let along = NEIGHBOURS.map(|(down, across)| f64::from(across as f32 * vx + down as f32 * vy).abs());
    let hard = along.iter().all(|along| *along == 0.0 || *along >= 1e7 * STEP_WIDTH);
    Defines::new().flag("HARD_STEP", hard).with("FLOW_X", format!("{vx:e}f")).with("FLOW_Y", format!("{vy:e}f"))
}

/// Launches one work-group for each window on a kernel that takes `IMGVF_PARAMETERS` and then `extra`.
fn launch(
    setup: &mut Setup,
    problem: &Leukocyte,
    [file, kernel]: [&str; 2],
    defines: Defines,
    group: usize,
    extra: &[&dyn Argument],
) -> Result<()> {
    require!(problem.pixels() < 1 << 31, "indexes the pixels of all windows in 32 bits");
    let (mut image, mut windows) = (Vec::with_capacity(problem.pixels()), Vec::new());
    for map in problem.maps() {
        windows.extend([image.len(), map.image.nrows(), map.image.ncols()].map(|size| size as u32));
        image.extend(map.image.iter().map(|value| *value as f32));
    }
    let (field, sweeps) = (setup.output::<f32>(image.len())?, setup.output::<u32>(problem.windows.len())?);
    let (image, windows, [vx, vy]) = (setup.input(&image)?, setup.input(&windows)?, problem.flow);
    let (e, limit, cutoff) = (STEP_WIDTH as f32, SWEEP_LIMIT as u32, CUTOFF as f32);
    let common: [&dyn Argument; 9] = [&image, &windows, &field, &sweeps, &vx, &vy, &e, &limit, &cutoff];
    let program = setup.program(&format!("leukocyte/{file}.cl"), &defines)?;
    setup.launch(&program, kernel, Grid::groups([problem.windows.len()], [group]), &[&common, extra].concat())
}
