//! How each variant launches its kernel.

use crate::Hotspot;
use crate::tiling::{Design, Tiling};
use kernelmark_harness::device::{Argument, Program};
use kernelmark_harness::{Buffer, Defines, Error, Grid, Result, Setup, require};
use kernelmark_rodinia::advance;

/// The steps of a launch that no halo limits. That keeps it short, and renews the sources of `folded.cl`.
const LONGEST_LAUNCH: usize = 1024;

/// The power, the first temperatures and the last, and the length of each.
struct Grids {
    power: Buffer<f32>,
    first: Buffer<f32>,
    last: Buffer<f32>,
    len: usize,
}

/// A kernel that takes `n, steps, halo, power, from, to`, its `constants` and any `mail`.
struct Stepper<'a> {
    program: Program,
    kernel: &'static str,
    grid: Grid,
    halo: usize,
    /// The most steps of a launch.
    depth: usize,
    constants: &'a [f32],
    /// Zeroed before each launch.
    mail: Option<Buffer<f32>>,
}

impl Grids {
    fn new(setup: &mut Setup, problem: &Hotspot) -> Result<Self> {
        let (power, first, len) =
            (setup.input(&problem.power)?, setup.input(&problem.temperature)?, problem.power.len());
        Ok(Self { power, first, last: setup.output(len)?, len })
    }
}

impl Stepper<'_> {
    fn run(&self, setup: &mut Setup, problem: &Hotspot, grids: &Grids) -> Result<()> {
        let ends = ([&grids.first, &grids.last], grids.len);
        advance(setup, [problem.steps, self.depth], ends, |setup, steps, [from, to]| {
            let [n, steps, halo] = [problem.n, steps, self.halo].map(|number| number as i32);
            let mut arguments: Vec<&dyn Argument> = vec![&n, &steps, &halo, &grids.power, from, to];
            arguments.extend(self.constants.iter().map(|constant| constant as &dyn Argument));
            if let Some(mail) = &self.mail {
                setup.zero(mail);
                arguments.push(mail);
            }
            setup.launch(&self.program, self.kernel, self.grid, &arguments)
        })
    }

    /// The same on rows of whole quads, which are copies unless 4 divides n.
    fn run_on_quads(&self, setup: &mut Setup, problem: &Hotspot) -> Result<()> {
        let (n, pitch, grids) = (problem.n, problem.n.next_multiple_of(4), Grids::new(setup, problem)?);
        if pitch == n {
            return self.run(setup, problem, &grids);
        }
        let (len, program) = (n * pitch, setup.program("hotspot/copy-rows.cl", &Defines::new())?);
        let padded = Grids { power: setup.scratch(len)?, first: setup.scratch(len)?, last: setup.scratch(len)?, len };
        let copy = |setup: &mut Setup, pitches: [usize; 2], from: &Buffer<f32>, to: &Buffer<f32>| {
            let grid = Grid::covering([pitches[1], n], [setup.group_size(256), 1]);
            setup.launch(&program, "copy_rows", grid, &[&(pitches[0] as i32), &(pitches[1] as i32), from, to])
        };
        copy(setup, [n, pitch], &grids.power, &padded.power)?;
        copy(setup, [n, pitch], &grids.first, &padded.first)?;
        self.run(setup, problem, &padded)?;
        copy(setup, [pitch, n], &padded.last, &grids.last)
    }
}

pub fn baseline(setup: &mut Setup, problem: &Hotspot) -> Result<()> {
    let params = setup.params("hotspot/baseline", &[])?;
    let program = setup.program("hotspot/baseline.cl", &Defines::new().with("TILE", params["tile"]))?;
    in_local_memory(setup, problem, (program, "baseline"), [params["tile"]; 2], params["depth"])
}

pub fn large_tile(setup: &mut Setup, problem: &Hotspot) -> Result<()> {
    let params = setup.params("hotspot/large-tile", &[])?;
    setup.require_local_memory(4 * params["tile"].pow(2))?;
    let program = setup.program("hotspot/large-tile.cl", &params.defines())?;
    in_local_memory(setup, problem, (program, "large_tile"), [params["tile"], params["items_y"]], params["depth"])
}

/// Launches a kernel whose square tiles are as wide as its work-groups, and have a halo all round.
fn in_local_memory(
    setup: &mut Setup,
    problem: &Hotspot,
    (program, kernel): (Program, &'static str),
    group @ [tile, _]: [usize; 2],
    depth: usize,
) -> Result<()> {
    require!(tile > 2 * depth, "a depth of {depth} leaves nothing of a tile of {tile}");
    let grid = Grid::groups([problem.n.div_ceil(tile - 2 * depth); 2], group);
    let (grids, constants) = (Grids::new(setup, problem)?, &problem.chip.constants());
    Stepper { program, kernel, grid, halo: depth, depth, constants, mail: None }.run(setup, problem, &grids)
}

pub fn patches(setup: &mut Setup, problem: &Hotspot) -> Result<()> {
    in_registers(setup, problem, "patches", &[Design { is_resident: false, shuffles: false }])
}

pub fn resident(setup: &mut Setup, problem: &Hotspot) -> Result<()> {
    in_registers(setup, problem, "resident", &[Design { is_resident: true, shuffles: false }])
}

pub fn shuffle(setup: &mut Setup, problem: &Hotspot) -> Result<()> {
    require!(setup.device().nvidia_capability >= Some(70), "needs an NVIDIA GPU of compute capability 7.0 or later");
    in_registers(setup, problem, "shuffle", &[true, false].map(|is_resident| Design { is_resident, shuffles: true }))
}

/// Launches `hotspot/VARIANT.cl` in whichever of these designs should be the fastest.
fn in_registers(setup: &mut Setup, problem: &Hotspot, variant: &str, designs: &[Design]) -> Result<()> {
    let (n, device) = (problem.n, setup.device());
    let tiling = Tiling::choose(setup, &format!("hotspot/{variant}"), designs, [n, problem.steps])?;
    let Tiling { design: Design { is_resident, shuffles }, patch: [columns, rows], items, depth: halo } = tiling;
    let tiles = tiling.tiles(n, device).map_err(|why| Error::Unsupported(why.into()))?;

    let mut defines = Defines::new().flag("RESIDENT", is_resident).flag("SHUFFLE", shuffles);
    defines = defines.with("COLUMNS", columns).with("ROWS", rows).with("ITEMS_X", items[0]).with("ITEMS_Y", items[1]);
    // A CPU takes a second to build each program, which is more than knowing these can save.
    if !device.is_cpu() {
        defines =
            defines.with("LAST_COLUMN", (n - 1) % columns).with("LAST_ROW", (n.min(tiling.sides()[1]) - 1) % rows);
    }
    let program =
        setup.program(&format!("hotspot/{variant}.cl"), &defines.with_registers(device, tiling.registers()))?;
    let kernel = if is_resident { "resident" } else { "patches" };
    let depth = if is_resident || tiles == [1, 1] { LONGEST_LAUNCH } else { halo };
    let mail = is_resident.then(|| setup.scratch(2 * n * n.next_multiple_of(32))).transpose()?;
    let (grid, constants) = (Grid::groups(tiles, items), &problem.chip.weights());
    Stepper { program, kernel, grid, halo, depth, constants, mail }.run_on_quads(setup, problem)
}

pub fn simd(setup: &mut Setup, problem: &Hotspot) -> Result<()> {
    require!(setup.device().is_cpu(), "is for CPUs");
    let (n, cores, params) = (problem.n, setup.device().compute_units, setup.params("hotspot/simd", &[])?);
    let (halo, width) = (params["depth"], params["width"]);
    let across = if n <= width { 1 } else { n.div_ceil(width - 2 * halo.next_multiple_of(params["lanes"])) };
    // Every core gets as many tiles, unless they would be mostly halo.
    let down =
        (1..cores).find(|down| (across * down).is_multiple_of(cores)).unwrap_or(cores).min(n / (4 * halo)).max(1);
    let depth = if across * down == 1 { LONGEST_LAUNCH } else { halo };
    let (program, grids) = (setup.program("hotspot/simd.cl", &params.defines())?, Grids::new(setup, problem)?);
    let (grid, constants) = (Grid::groups([across, down], [1, 1]), &problem.chip.weights());
    Stepper { program, kernel: "simd", grid, halo, depth, constants, mail: None }.run(setup, problem, &grids)
}
