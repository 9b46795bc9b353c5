//! How each variant cuts the grid into tiles and launches. `kernels/pathfinder/leg.cl` has a diagram.

use crate::Pathfinder;
use kernelmark_harness::device::{Argument, Program};
use kernelmark_harness::{Defines, Grid, Result, Setup, require};

/// The rows of a launch whose one tile needs no halo. This keeps a launch short.
const DEEPEST: usize = 3 << 14;
/// The launches of a variant, each of which takes memory on the host.
const MOST_LAUNCHES: usize = 1 << 18;

/// The launches of one kernel.
struct Legs {
    /// The first row of each, and then the number of rows.
    bounds: Vec<usize>,
    inner: usize,
    halo: usize,
    group: usize,
}

impl Legs {
    /// Bounds that start from the costs of row 0, which are its weights. The last launch may be shorter.
    fn from_top(rows: usize, depth: usize) -> Vec<usize> {
        (1..rows.max(2)).step_by(depth).chain([rows]).collect()
    }

    /// Bounds that start above row 0. The first launch may be shorter.
    fn from_bottom(rows: usize, depth: usize) -> Vec<usize> {
        (0..=rows.div_ceil(depth)).rev().map(|left| rows.saturating_sub(left * depth)).collect()
    }

    fn launch(
        &self,
        setup: &mut Setup,
        problem: &Pathfinder,
        kernel: (&Program, &str),
        more: &[&dyn Argument],
    ) -> Result<()> {
        let (columns, launches) = (problem.shape[1], self.bounds.len() - 1);
        require!(launches <= MOST_LAUNCHES, "needs {launches} launches, and the limit is {MOST_LAUNCHES}");
        let (weights, mut costs) = (setup.input(&problem.buffer)?, vec![setup.output::<i32>(columns)?]);
        if launches > 1 {
            costs.push(setup.scratch(columns)?);
        }
        let mut from = &weights;
        for (leg, bounds) in self.bounds.windows(2).enumerate() {
            let to = &costs[(launches - 1 - leg) % 2];
            let sizes = [columns, bounds[0], bounds[1], self.inner, self.halo].map(|size| size as i32);
            let mut arguments = Vec::from_iter(sizes.iter().map(|size| size as &dyn Argument));
            arguments.extend([&weights as &dyn Argument, from, to].iter().chain(more));
            setup.launch(kernel.0, kernel.1, Grid::groups([columns.div_ceil(self.inner)], [self.group]), &arguments)?;
            from = to;
        }
        Ok(())
    }
}

pub fn baseline(setup: &mut Setup, problem: &Pathfinder) -> Result<()> {
    by_columns(setup, problem, "baseline", Defines::new())
}

pub fn preload(setup: &mut Setup, problem: &Pathfinder) -> Result<()> {
    by_columns(setup, problem, "preload", Defines::new().with_registers(setup.device(), 64))
}

/// A kernel with a work-item for each column.
fn by_columns(setup: &mut Setup, problem: &Pathfinder, kernel: &str, defines: Defines) -> Result<()> {
    let params = setup.params(&format!("pathfinder/{kernel}"), &[("group", setup.group_size(256))])?;
    let (group, depth) = (params["group"], params["depth"]);
    let program = setup.program(&format!("pathfinder/{kernel}.cl"), &params.defines().and(defines))?;
    let legs = Legs { bounds: Legs::from_top(problem.shape[0], depth), inner: group - 2 * depth, halo: depth, group };
    legs.launch(setup, problem, (&program, kernel), &[])
}

/// The inner columns of equal tiles, up to `widest`, of which each compute unit gets as many.
fn share(setup: &Setup, columns: usize, widest: usize) -> usize {
    columns.div_ceil(columns.div_ceil(widest).next_multiple_of(setup.device().compute_units))
}

/// The depth of equal legs, up to `deepest`. They have the narrowest halos.
fn even_depth(rows: usize, deepest: usize) -> usize {
    rows.div_ceil(rows.div_ceil(deepest))
}

pub fn stream(setup: &mut Setup, problem: &Pathfinder) -> Result<()> {
    streaming(setup, problem, false)
}

pub fn relay(setup: &mut Setup, problem: &Pathfinder) -> Result<()> {
    setup.require_groups_together()?;
    streaming(setup, problem, true)
}

/// The local memory of a work-item of `stream.cl`.
const SHOWN_BYTES: usize = 48;

/// The parameters of `stream.cl` that suit the shape.
fn streaming_defaults(setup: &Setup, [rows, columns]: [usize; 2], is_relay: bool) -> [(&'static str, usize); 3] {
    let device = setup.device();
    // On a short grid, small groups hide each other's start.
    let group = setup.group_size(if rows <= 32 { 256 } else { 1024 }.min(device.local_memory as usize / SHOWN_BYTES));
    let each = columns.div_ceil(device.compute_units);
    let depth = match each {
        _ if is_relay => 96,
        // With both halos, such a tile has 128 work-items, which take a row in half the time of 256.
        ..=128 if group >= 128 => 192,
        _ if each + 512 <= 4 * group => 256,
        _ => group.div_ceil(4),
    };
    // The fewer work-items a compute unit has, the more each must load at once.
    let block = match (each + 2 * even_depth(rows, depth)) / 4 {
        ..=128 if rows > 256 => 24,
        ..=256 if rows > 128 => 16,
        ..=620 if rows > 4 => 8,
        _ => 4,
    };
    [("group", group), ("depth", depth), ("block", block)]
}

fn streaming(setup: &mut Setup, problem: &Pathfinder, is_relay: bool) -> Result<()> {
    let ([rows, columns], device) = (problem.shape, setup.device());
    let table = if is_relay { "pathfinder/relay" } else { "pathfinder/stream" };
    let params = setup.params(table, &streaming_defaults(setup, problem.shape, is_relay))?;
    let (width, block) = (4 * params["group"], params["block"]);
    let (depth, halo, inner) = if columns <= width.min(640) {
        (DEEPEST, 0, columns)
    } else {
        let depth = even_depth(rows, params["depth"]).next_multiple_of(block);
        require!(2 * depth < width, "halos of {depth} columns leave nothing of a tile");
        let (least, most) = (if is_relay { 2 * depth } else { depth.min(128) }, width - 2 * depth);
        (depth, depth, share(setup, columns, most).max(least).next_multiple_of(8).min(most))
    };
    let (tiles, group) = (columns.div_ceil(inner), (inner + 2 * halo).div_ceil(4).next_multiple_of(32));
    setup.require_local_memory(SHOWN_BYTES * group)?;

    let defines = Defines::new().with("GROUP", group).with("BLOCK", block).flag("RELAY", is_relay);
    let defines = defines.with("TAIL", columns % 4).with("PHASE", rows * columns % 4);
    // Two blocks of weights and the rest, as far as a compute unit's registers go.
    let registers = (8 * block + 48).min((65536 / group.next_multiple_of(128)) & !7);
    let program = setup.program("pathfinder/stream.cl", &defines.with_registers(device, registers))?;
    let legs = Legs { bounds: Legs::from_bottom(rows, if is_relay { rows } else { depth }), inner, halo, group };
    if !is_relay {
        return legs.launch(setup, problem, (&program, "stream"), &[]);
    }
    require!(tiles > 1, "has no halos to pass on in a grid this narrow");
    require!(inner >= 2 * halo, "halos of {halo} columns are over half of a tile");
    require!(tiles <= device.compute_units, "needs a compute unit for each of its {tiles} tiles");
    let mail = setup.counters(8 * tiles * halo)?;
    legs.launch(setup, problem, (&program, "stream"), &[&mail])
}

pub fn simd(setup: &mut Setup, problem: &Pathfinder) -> Result<()> {
    require!(setup.device().is_cpu(), "is for CPUs");
    let [rows, columns] = problem.shape;
    let params = setup.params("pathfinder/simd", &[])?;
    let (width, halo) = (params["width"], params["depth"].min((rows - 1).next_multiple_of(16)));
    require!(4 * halo <= width, "halos of {halo} columns are over half of a tile");
    // Narrower tiles have less work than a launch costs.
    let inner = share(setup, columns, width - 2 * halo).next_multiple_of(16).max(width / 4);
    let depth = if inner >= columns { DEEPEST } else { params["depth"] };
    let program = setup.program("pathfinder/simd.cl", &Defines::new().with("WIDTH", width))?;
    Legs { bounds: Legs::from_top(rows, depth), inner, halo, group: 1 }.launch(setup, problem, (&program, "simd"), &[])
}
