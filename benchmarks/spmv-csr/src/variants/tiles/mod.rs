//! The launch of `tiles.cl`, and its parameters.

mod format;

use super::carries::Carries;
use super::tools::Tools;
use super::{Operands, require_local_memory};
use format::{Bands, Format, Limits};
use kernelmark_harness::check::Real;
use kernelmark_harness::device::Argument;
use kernelmark_harness::{Grid, Result, Setup, require};
use kernelmark_sparse::matrix::Pattern;

/// What a tile takes of Hopper's 256 KiB at most. The rest is the cache for x.
const HOPPER_LOCAL_KIB: usize = 160;
const CACHE_BYTES: usize = (256 - HOPPER_LOCAL_KIB) << 10;
/// About as many parts as one work-item of `sum_parts` adds.
const PARTS_PER_ITEM: usize = 8;

pub(crate) fn tiles<T: Real>(setup: &mut Setup, operands: &Operands<T>) -> Result<()> {
    let (pattern, device, bytes) = (operands.pattern, setup.device(), operands.number_bytes());
    let (csr, mut tools) = (operands.csr_to_prepare(setup)?, Tools::new(setup)?);
    tools.survey_rows(setup, &csr)?;
    tools.survey_columns(setup, &csr)?;
    let facts = tools.read(setup)?;
    let params = setup.params("spmv-csr/tiles", &derived(setup, pattern, bytes, facts.scatter))?;
    let (group, kib, parts) = (params["group"], params["local_kib"], params["parts"]);
    require_local_memory(setup, kib << 10)?;
    let limits = Limits { step: group * params["items"], slots: (kib << 10) / bytes, spread: params["spread"] };
    require!(limits.rows() > 2, "{kib} KiB of local memory are too few for steps of {}", limits.step);

    let bands = Bands::cut(setup, &tools, &csr, limits, parts, params["per_unit"] * device.compute_units)?;
    let Format { tiles, steps, lists, keys, depths, values } = Format::new(setup, operands, &tools, &csr, &bands)?;
    let (rows, count) = (pattern.rows(), bands.cutting.pieces * parts);
    let is_cut = bands.cutting.pieces > 1 && facts.longest > bands.cutting.slack;
    let (x, y) = (operands.x(setup)?, operands.y(setup)?);
    let carries = Carries::as_told(setup, operands, [bands.cutting.pieces, parts], is_cut, &params)?;
    let defines = params.defines().with("SLOTS", limits.slots).and(carries.defines());
    let program = operands.program(setup, "tiles", defines.with_registers(device, params["registers"]))?;
    let out = if parts > 1 { operands.scratch(setup, parts * rows)? } else { y.clone() };
    let arguments: [&dyn Argument; _] = [&tiles, &steps, &lists, &keys, &depths, &values, &x, &out, &carries.buffer];
    setup.launch(&program, "tiles", Grid::groups([count], [group]), &arguments)?;
    if parts > 1 {
        let height = (group >> (parts / PARTS_PER_ITEM).clamp(1, 16).ilog2()).max(1);
        let [rows_word, parts, height_word] = [rows, parts, height].map(|count| count as u32);
        let grid = Grid::groups([rows.div_ceil(height)], [group]);
        setup.launch(&program, "sum_parts", grid, &[&rows_word, &parts, &height_word, &out, &y])?;
    }
    carries.finish(setup, &program, &bands.cuts, &y)
}

fn derived(setup: &Setup, pattern: Pattern, bytes: usize, scatter: f64) -> [(&'static str, usize); 8] {
    // Random columns lie close together only in the tallest tiles. Otherwise smaller groups hide each other's barriers.
    let (device, random) = (setup.device(), scatter > 0.78);
    let (group, kib, per_unit) = match device.is_hopper() {
        true if random => (1024, HOPPER_LOCAL_KIB, 1),
        true => (512, 64, 3),
        false => (setup.group_size(256), (device.local_memory as usize >> 10).min(32), 2),
    };
    // Each band of rows reads x once, and each part writes and reads its rows once. This makes the two equal.
    let (rows, tiles) = (pattern.rows(), per_unit * device.compute_units);
    let balanced = (tiles * pattern.cols / (2 * rows)).isqrt();
    let fitting = ((kib << 10) / bytes).saturating_sub(4 * group) * tiles / rows;
    let parts = balanced.min(fitting).min(pattern.entries() / rows / 16).min(tiles / 4).max(1);
    // The stretch of x that a step reads must fit in the cache. A tile of few steps starts and ends quicker with short
    // steps, few slots and no second launch.
    let entries = pattern.entries() / tiles;
    let (is_short, stretch) = (entries < 64 * group, group * bytes * pattern.cols / (parts * entries).max(1));
    let items = if random && !is_short { CACHE_BYTES / stretch.max(1) } else { 2 };
    let spread = if random { 6 } else { 3 };
    [
        ("group", group),
        ("local_kib", kib),
        ("per_unit", per_unit),
        ("parts", parts),
        ("items", items.min(16 / bytes).min(entries / (12 * group))),
        ("spread", if is_short { 2 } else { spread }),
        ("wait", usize::from(is_short && parts == 1 && device.nvidia_capability.is_some())),
        ("registers", if random { 64 } else { 40 }),
    ]
}
