//! Making the format of `segment.cl` on the device.

use crate::variants::tools::{Facts, Tools};
use crate::variants::{CsrBuffers, Operands, require_local_memory};
use kernelmark_harness::check::Real;
use kernelmark_harness::device::{Argument, Program, Value};
use kernelmark_harness::{Buffer, Defines, Grid, Params, Result, Setup, require};
use kernelmark_sparse::matrix::LIMIT;

/// The columns that a key can tell apart: a short one, and one in a sorted block.
pub(super) const NEAR_SPAN: usize = 1 << 16;
const SORTED_SPAN: usize = 1 << 19;
/// The words of a `Block`.
const BLOCK_WORDS: usize = 8;

/// The parameters of a table with `group`, `items` and `sorted`. `items` says how many suit a block that is sorted or not.
pub(super) fn params<T: Real>(
    setup: &mut Setup,
    operands: &Operands<T>,
    table: &str,
    items: impl Fn(bool) -> usize,
) -> Result<Params> {
    let sorted = setup.trial_params(table, &[("items", 4), ("group", 16)])?["sorted"] == 1;
    let bytes = operands.number_bytes();
    let (items, each) = (items(sorted).min(64 / bytes), |items: usize| bytes * ((items << usize::from(sorted)) + 2));
    // Sorting gains most in the largest blocks.
    let room = (setup.device().static_local_memory() as usize / each(items)).saturating_sub(8);
    let group = room.min(if sorted { 1024 } else { 384 }).min(setup.group_size(1024));
    let params = setup.params(table, &[("items", items), ("group", group)])?;
    require_local_memory(setup, (params["group"] + 8) * each(params["items"]))?;
    Ok(params)
}

/// A matrix with no empty row, cut into blocks that have been measured.
pub(super) struct Blocks<T> {
    pub csr: CsrBuffers<T>,
    pub count: usize,
    pub cuts: Buffer<u32>,
    pub ranges: Buffer<u32>,
    /// The bases of their windows, if those were looked for.
    pub bases: Option<Buffer<u32>>,
    pub facts: Facts,
}

pub(super) struct Format {
    /// The work-items of a group.
    pub size: usize,
    buffers: [Value; 4],
    defines: Defines,
}

impl Format {
    pub fn new<T: Real>(
        setup: &mut Setup,
        operands: &Operands<T>,
        blocks: &Blocks<T>,
        params: &Params,
    ) -> Result<Self> {
        let (Blocks { csr, count, cuts, ranges, bases, facts }, items, sorted) =
            (blocks, params["items"], params["sorted"] == 1);
        require!(!sorted || facts.span < SORTED_SPAN, "a block's columns are too far apart to be sorted");
        let size = facts.most_entries.div_ceil(items).next_multiple_of(params["group"].min(32));
        let (stored, near) = (count * size * items, !sorted && facts.span < NEAR_SPAN);
        let bases = bases.as_ref().filter(|_| !near && !facts.is_scattered);
        let (near, ranges) = (near || bases.is_some(), bases.unwrap_or(ranges));
        require!(stored <= LIMIT, "padding would take the matrix past {LIMIT} entries");

        let defines = params.defines().flag("NEAR", near).flag("WINDOWS", bases.is_some()).flag("WAIT", false);
        let filler = operands.program(setup, "prepare/segments", defines.clone())?;
        let mut preparation = setup.preparation();
        let buffers = [
            preparation.result::<u32>(BLOCK_WORDS * count)?.value(),
            preparation.result::<u32>(count * size)?.value(),
            preparation.result::<u32>(stored >> usize::from(near))?.value(),
            preparation.result::<T>(stored * operands.matrix.parts())?.value(),
        ];
        let registers = if items * operands.number_bytes() > 32 { 64 } else { 40 };
        let format = Self { size, buffers, defines: defines.with_registers(setup.device(), registers) };
        let arguments = [csr.and(&[cuts, ranges]), format.and(&[])].concat();
        setup.preparation().launch(&filler, "fill_segments", Grid::groups([*count], [size]), &arguments)?;
        Ok(format)
    }

    /// A file that includes `segment-sums.cl`.
    pub fn program<T: Real>(
        &self,
        setup: &mut Setup,
        operands: &Operands<T>,
        file: &str,
        more: Defines,
    ) -> Result<Program> {
        operands.program(setup, file, self.defines.clone().and(more))
    }

    /// The parameters that kernels know as `SEGMENTS`, and then `rest`.
    pub fn and<'a>(&'a self, rest: &[&'a dyn Argument]) -> Vec<&'a dyn Argument> {
        self.buffers.iter().map(|buffer| buffer as &dyn Argument).chain(rest.iter().copied()).collect()
    }
}

/// The kernels of `prepare/rearrange.cl`, which make a new matrix of this one.
pub(super) struct Rearranger<'a, T> {
    pub tools: &'a Tools,
    pub csr: &'a CsrBuffers<T>,
    pub program: Program,
    parts: usize,
}

impl<'a, T: Real> Rearranger<'a, T> {
    pub fn new(setup: &mut Setup, operands: &Operands<T>, tools: &'a Tools, csr: &'a CsrBuffers<T>) -> Result<Self> {
        let program = operands.program(setup, "prepare/rearrange", Defines::new().with("GROUP", tools.group))?;
        Ok(Self { tools, csr, program, parts: operands.matrix.parts() })
    }

    /// Launches a kernel that takes `CSR` and then `rest`.
    pub fn launch(&self, setup: &mut Setup, kernel: &str, grid: Grid, rest: &[&dyn Argument]) -> Result<()> {
        setup.preparation().launch(&self.program, kernel, grid, &self.csr.and(rest))
    }

    /// The matrix of that many rows and at most that many entries, whose sources the kernel `lister` gives.
    pub fn matrix(
        &self,
        setup: &mut Setup,
        [rows, entries]: [usize; 2],
        lister: &str,
        arguments: &[&dyn Argument],
    ) -> Result<CsrBuffers<T>> {
        require!(entries <= LIMIT, "padding would take the matrix past {LIMIT} entries");
        let (counts, mut preparation) = (Tools::counts(setup, rows)?, setup.preparation());
        let (sources, starts) = (preparation.scratch::<u32>(2 * rows)?, preparation.scratch(rows + 1)?);
        let (columns, values) = (preparation.scratch(entries)?, preparation.scratch(entries * self.parts)?);
        let (tools, new_rows) = (self.tools, rows as u32);
        self.launch(setup, lister, tools.each(rows), &[arguments, &[&sources, &counts]].concat())?;
        tools.scan(setup, &counts, rows)?;
        setup.preparation().launch(
            &self.program,
            "move_starts",
            tools.each(rows + 1),
            &[&new_rows, &counts, &starts],
        )?;
        self.launch(setup, "move_entries", tools.each(entries), &[&new_rows, &sources, &starts, &columns, &values])?;
        Ok(CsrBuffers { rows: new_rows, entries, starts, columns, values })
    }
}
