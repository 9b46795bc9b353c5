//! The preparation and the launch of `sliced-ell.cl`.

use super::tools::{Facts, Tools};
use super::{CsrBuffers, Operands};
use kernelmark_harness::check::Real;
use kernelmark_harness::device::{Argument, Program};
use kernelmark_harness::{Buffer, Defines, Grid, Params, Result, Setup, require};
use kernelmark_sparse::matrix::LIMIT;

const TABLE: &str = "spmv-csr/sliced-ell";
/// The most that is stored, as a multiple of the entries.
const MAX_PADDING: f64 = 3.0;
/// Rows are sorted by length within windows of this many, if padding would otherwise exceed `SORT_ABOVE` and one entry
/// for each row, which is what the order costs.
const WINDOW: usize = 2048;
const SORT_ABOVE: f64 = 1.06;
/// The most padding with which all slices get one width.
const EVEN_BELOW: f64 = 1.2;
/// The work-items that outline a slice, and about as many entries as one copies.
const OUTLINERS: usize = 8;
const COPIES: usize = 32;
/// What stays best in the 50 to 60 MB of a Hopper's L2, each half of which holds its own copy.
const KEPT_BYTES: usize = 14 << 20;

pub(crate) fn sliced_ell<T: Real>(setup: &mut Setup, operands: &Operands<T>) -> Result<()> {
    declare(setup, operands, "sliced-ell", Defines::new())
}

pub(crate) fn sliced_keep<T: Real>(setup: &mut Setup, operands: &Operands<T>) -> Result<()> {
    require!(setup.device().nvidia_capability >= Some(80), "needs an NVIDIA GPU from Ampere on");
    let bytes = operands.pattern.entries() * operands.number_bytes();
    require!(shape(setup, operands)?.1 * operands.number_bytes() <= 16, "loads at most 16 bytes at once");
    let kept = setup.params("spmv-csr/sliced-keep", &[("kept", 16 * KEPT_BYTES / bytes.max(1))])?;
    declare(setup, operands, "sliced-keep", kept.defines())
}

fn declare<T: Real>(setup: &mut Setup, operands: &Operands<T>, file: &str, defines: Defines) -> Result<()> {
    let (lanes, pack, even) = shape(setup, operands)?;
    let slices = Slices::new(setup, operands, lanes * pack)?;
    let (layout, facts) = slices.lay_out(setup, even)?;
    let (padding, [stored, offsets]) = (slices.padding(&facts), facts.sums.map(|width| width * slices.height));
    require!(padding <= MAX_PADDING, "padding would make the matrix {padding:.1} times as large");
    require!(stored <= LIMIT, "padding would take the matrix past {LIMIT} entries");

    let params = params(setup, operands, (lanes, pack), &facts)?;
    let (run, near) = (if params["runs"] == 1 { facts.run } else { 1 }, facts.span <= usize::from(u16::MAX));
    let (group, mut preparation) = (slices.tools.group, setup.preparation());
    let headers = preparation.result::<u32>(4 * slices.count)?;
    let offsets = preparation.result::<u32>((offsets / run) >> usize::from(near))?;
    let values = preparation.result::<T>(stored * operands.matrix.parts())?;
    let [lanes_word, run_word, near_word] = [lanes, run, near.into()].map(|word| word as u32);
    let Slices { csr, outlines, counts, .. } = &slices;
    let rest: [&dyn Argument; _] =
        [&csr.values, &lanes_word, &run_word, &near_word, outlines, counts, &headers, &offsets, &values];
    let grid = Grid::groups([slices.count, (stored / slices.count).div_ceil(COPIES * group)], [group, 1]);
    slices.launch(setup, "fill_slices", grid, &layout, &rest)?;

    let defines = defines.and(params.defines()).with("RUN", run).flag("NEAR", near).flag("SORTED", layout.sorted);
    let defines = defines.with("WIDTH", if layout.is_even { facts.longest / run } else { 0 });
    let program = operands.program(setup, file, defines.with_registers(setup.device(), params["registers"]))?;
    // If all groups run at once, they shrink until every compute unit has as many.
    let (items, group) = (slices.count * lanes * params["team"], params["group"]);
    let groups = items.div_ceil(group).next_multiple_of(setup.device().compute_units);
    let size = items.div_ceil(groups).next_multiple_of((lanes * params["team"]).max(32)).min(group);
    let grid = Grid::covering([items], [if setup.device().is_cpu() { group } else { size }]);
    let (x, y) = (operands.x(setup)?, operands.y(setup)?);
    setup.launch(&program, "sliced_ell", grid, &[&csr.rows, &headers, &offsets, &values, &layout.order, &x, &y])
}

/// The work-items that fill the device.
fn resident(setup: &Setup) -> usize {
    2048 * setup.device().compute_units
}

/// The work-items across a slice, and the rows of each: loads of 16 bytes if there are rows to spare, and narrow slices
/// if there are too few to keep all compute units equally busy. Then whether to try slices of one width.
fn shape<T: Real>(setup: &Setup, operands: &Operands<T>) -> Result<(usize, usize, bool)> {
    let rows = operands.pattern.rows();
    let pack = (16 / operands.number_bytes()).min(4 * rows / resident(setup));
    let slice = if rows < 128 * setup.device().compute_units { 8 } else { 32 };
    let unused = ["team", "group", "unroll", "registers"].map(|name| (name, 1));
    let params = setup
        .trial_params(TABLE, &[&[("slice", slice), ("pack", pack), even(setup, operands)], &unused[..]].concat())?;
    Ok((params["slice"], params["pack"], params["even"] == 1))
}

/// One wait less is worth more than shared offsets only for a small matrix on a GPU.
fn even<T: Real>(setup: &Setup, operands: &Operands<T>) -> (&'static str, usize) {
    ("even", usize::from(!setup.device().is_cpu() && operands.pattern.entries() < 6 * resident(setup)))
}

fn params<T: Real>(
    setup: &mut Setup,
    operands: &Operands<T>,
    (lanes, pack): (usize, usize),
    facts: &Facts,
) -> Result<Params> {
    // Teams where the work-items would not fill the device.
    let (rows, resident, largest) = (operands.pattern.rows(), resident(setup), setup.group_size(1024));
    let mean = operands.pattern.entries() / rows;
    let team = if pack > 1 { (4 * resident * pack / rows).min(mean / 12) } else { (resident / rows).min(mean / 4) };
    let team = 1 << team.min(mean / facts.run).min(largest / lanes).clamp(1, 32).ilog2();
    // A work-item's entries are in flight all at once if they are few.
    let turns = (facts.longest / facts.run).div_ceil(team);
    let unroll = if turns * facts.run <= if pack > 1 { 5 } else { 9 } {
        turns
    } else {
        (if pack > 1 { 4 } else { 2 }) / facts.run
    };
    // All the registers that are of use, unless fewer let all work-items run at once.
    let fitting = 32 * resident * pack / (rows * team);
    let registers = if fitting >= if pack > 1 { 48 } else { 32 } { fitting } else { 64 };
    // Starting a group takes time where all run at once, and small ones end a long run more evenly.
    let group = match (rows > resident, team) {
        (true, _) if pack > 1 => 128,
        (false, 1) => 512,
        _ => 256,
    };
    let even = even(setup, operands);
    let mut resolve = |team, group| {
        let shape = [("slice", lanes), ("pack", pack), ("team", team), ("group", group)];
        setup.params(TABLE, &[&shape[..], &[("unroll", unroll), ("registers", registers), even]].concat())
    };
    // If only one of the team and the group is set from outside, the other makes way.
    let first = resolve(team, group.max(lanes * team).min(largest))?;
    let params =
        resolve(first["team"].min(first["group"] / lanes), first["group"].max(lanes * first["team"]).min(largest))?;
    let (team, group) = (params["team"], params["group"]);
    require!(team == 1 || lanes * team <= group, "{lanes} teams of {team} do not fit in a group of {group}");
    setup.require_local_memory(if team > 1 { pack * group * operands.number_bytes() } else { 0 })?;
    Ok(params)
}

/// Which rows make up each slice, and whether all slices are as wide.
struct Layout {
    order: Buffer<u32>,
    sorted: bool,
    is_even: bool,
}

/// The kernels of `prepare/sliced-ell.cl`, and their buffers.
struct Slices<T> {
    csr: CsrBuffers<T>,
    tools: Tools,
    program: Program,
    height: usize,
    count: usize,
    outlines: Buffer<u32>,
    counts: Buffer<u32>,
}

impl<T: Real> Slices<T> {
    fn new(setup: &mut Setup, operands: &Operands<T>, height: usize) -> Result<Self> {
        let (csr, tools) = (operands.csr_to_prepare(setup)?, Tools::new(setup)?);
        let defines = Defines::new().with("GROUP", tools.group).with("TEAM", OUTLINERS.min(tools.group));
        let program = operands.program(setup, "prepare/sliced-ell", defines.with("WINDOW", WINDOW))?;
        let count = (csr.rows as usize).div_ceil(height);
        let (outlines, counts) = (setup.preparation().scratch(4 * count)?, Tools::counts(setup, count)?);
        Ok(Self { csr, tools, program, height, count, outlines, counts })
    }

    /// Launches a kernel that takes `SLICES` and then `rest`.
    fn launch(
        &self,
        setup: &mut Setup,
        kernel: &str,
        grid: Grid,
        Layout { order, sorted, .. }: &Layout,
        rest: &[&dyn Argument],
    ) -> Result<()> {
        let (csr, height, sorted) = (&self.csr, self.height as u32, u32::from(*sorted));
        let first: [&dyn Argument; _] = [&csr.rows, &height, &csr.starts, &csr.columns, &sorted, order];
        setup.preparation().launch(&self.program, kernel, grid, &[&first, rest].concat())
    }

    fn sort(&self, setup: &mut Setup) -> Result<Buffer<u32>> {
        let (rows, mut preparation) = (self.csr.rows as usize, setup.preparation());
        let (order, grid) = (preparation.result(rows)?, Grid::groups([rows.div_ceil(WINDOW)], [self.tools.group]));
        preparation.launch(&self.program, "sort_rows", grid, &[&self.csr.rows, &self.csr.starts, &order])?;
        Ok(order)
    }

    /// The sums of the facts are the widths of all slices, and of those with offsets of their own.
    fn lay_out(&self, setup: &mut Setup, may_be_even: bool) -> Result<(Layout, Facts)> {
        let Self { csr, tools, outlines, counts, .. } = self;
        let mut layout = Layout { order: setup.preparation().result(0)?, sorted: false, is_even: false };
        tools.survey_runs(setup, csr)?;
        let table = self.outline(setup, &layout)?;
        if may_be_even {
            let facts = tools.read(setup)?;
            let facts = Facts { sums: [self.count * facts.longest; 2], ..facts };
            if self.padding(&facts) <= EVEN_BELOW {
                let arguments: [&dyn Argument; _] = [&(self.count as u32), &(facts.longest as u32), outlines, counts];
                setup.preparation().launch(&self.program, "widen_slices", tools.each(self.count), &arguments)?;
                return Ok((Layout { is_even: true, ..layout }, facts));
            }
        }
        let facts = self.share(setup, &layout, &table)?;
        let is_hopeless = (facts.longest * self.height) as f64 > MAX_PADDING * csr.entries as f64;
        if is_hopeless || self.padding(&facts) <= SORT_ABOVE + f64::from(csr.rows) / csr.entries as f64 {
            return Ok((layout, facts));
        }
        (layout.order, layout.sorted) = (self.sort(setup)?, true);
        let table = self.outline(setup, &layout)?;
        self.share(setup, &layout, &table).map(|facts| (layout, facts))
    }

    /// Gives the table of hashes.
    fn outline(&self, setup: &mut Setup, layout: &Layout) -> Result<Buffer<u32>> {
        let (table, each) = (setup.preparation().zeros(self.count)?, OUTLINERS.min(self.tools.group));
        let rest: [&dyn Argument; _] = [&(self.count as u32), &self.outlines, &table, &self.tools.facts];
        self.launch(setup, "outline_slices", self.tools.each(self.count * each), layout, &rest)?;
        Ok(table)
    }

    fn share(&self, setup: &mut Setup, layout: &Layout, table: &Buffer<u32>) -> Result<Facts> {
        let grid = Grid::groups([self.count], [self.tools.group]);
        self.launch(setup, "share_offsets", grid, layout, &[&self.outlines, table, &self.counts])?;
        self.tools.scan(setup, &self.counts, self.count)?;
        self.tools.read(setup)
    }

    /// The entries that are stored for each real one.
    fn padding(&self, facts: &Facts) -> f64 {
        (facts.sums[0] * self.height) as f64 / self.csr.entries.max(1) as f64
    }
}
