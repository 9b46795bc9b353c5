//! The preparation and the launch of `segments.cl`.

use super::carries::Carries;
use super::tools::{Cutting, Facts, Tools};
use super::{CsrBuffers, Operands, local_memory, require_local_memory, with_registers};
use kernelmark_harness::check::Real;
use kernelmark_harness::device::Argument;
use kernelmark_harness::{Buffer, Defines, Grid, Params, Result, Setup, require};
use kernelmark_sparse::matrix::LIMIT;

/// The columns that a key can tell apart in a sorted block.
const SORTED_SPAN: usize = 1 << 19;
/// The words of a `Block`.
const BLOCK_WORDS: usize = 8;
/// The longest rows that are kept whole, where such rows are common. Longer ones would leave blocks uneven.
const MOST_SLACK: usize = 128;

/// A matrix with no empty row, and its blocks.
struct Blocks<T> {
    csr: CsrBuffers<T>,
    cutting: Cutting,
    cuts: Buffer<u32>,
    ranges: Buffer<u32>,
    facts: Facts,
}

pub(crate) fn segments<T: Real>(setup: &mut Setup, operands: &Operands<T>) -> Result<()> {
    let (device, params) = (setup.device(), params(setup, operands)?);
    let (items, sorted) = (params["items"], params["sorted"] == 1);
    require_local_memory(setup, (params["group"] + 8) * local_numbers(items, sorted) * operands.number_bytes())?;

    let (csr, tools) = (operands.csr_to_prepare(setup)?, Tools::new(setup)?);
    let Blocks { csr, cutting, cuts, ranges, facts } = blocks(setup, operands, &tools, csr, &params)?;
    require!(!sorted || facts.span < SORTED_SPAN, "a block's columns are too far apart to be sorted");
    let (pieces, size) = (cutting.pieces, facts.most_entries.div_ceil(items).next_multiple_of(params["group"].min(32)));
    let (stored, near) = (pieces * size * items, !sorted && facts.span <= usize::from(u16::MAX));
    require!(stored <= LIMIT, "padding would take the matrix past {LIMIT} entries");
    let grid = Grid::groups([pieces], [size]);

    let defines = params.defines().flag("NEAR", near);
    let filler = operands.program(setup, "prepare/segments", defines.clone().flag("WAIT", false))?;
    let mut preparation = setup.preparation();
    let (headers, marks) =
        (preparation.result::<u32>(BLOCK_WORDS * pieces)?, preparation.result::<u32>(pieces * size)?);
    let keys = preparation.result::<u32>(stored >> usize::from(near))?;
    let values = preparation.result::<T>(stored * operands.matrix.parts())?;
    let format: [&dyn Argument; _] = [&headers, &marks, &keys, &values];
    preparation.launch(&filler, "fill_segments", grid, &[&csr.and(&[&cuts, &ranges]), &format[..]].concat())?;

    let (x, y) = (operands.x(setup)?, operands.y(setup)?);
    let carries = Carries::as_told(setup, operands, [pieces, 1], facts.longest > cutting.slack + 1, &params)?;
    let registers = if items * operands.number_bytes() > 32 { 64 } else { 40 };
    let program =
        operands.program(setup, "segments", with_registers(device, defines.and(carries.defines()), registers))?;
    setup.launch(&program, "segments", grid, &[&format[..], &[&x, &y, &carries.buffer]].concat())?;
    carries.finish(setup, &program, &cuts, &y)
}

/// The local memory of a work-item.
fn local_numbers(items: usize, sorted: bool) -> usize {
    (items << usize::from(sorted)) + 2
}

fn params<T: Real>(setup: &mut Setup, operands: &Operands<T>) -> Result<Params> {
    let (device, pattern, bytes) = (setup.device(), operands.pattern, operands.number_bytes());
    let first = setup.trial_params("spmv-csr/segments", &[("items", 4), ("group", 16)])?;
    // Sorting gains most in the largest blocks. Otherwise, more items shorten the scan but spread the writing of short rows.
    let (sorted, mean) = (first["sorted"] == 1, pattern.entries() / pattern.rows());
    let wants_more = if sorted { pattern.entries() > 3968 * device.compute_units } else { mean >= 7 };
    let items = if wants_more && bytes <= 8 { 8 } else { 4 };
    let room = (local_memory(device) / bytes / local_numbers(items, sorted)).saturating_sub(8);
    let group = room.min(if sorted { 1024 } else { 384 }).min(setup.group_size(1024));
    setup.params("spmv-csr/segments", &[("items", items), ("group", group)])
}

/// Every compute unit gets as many blocks. Empty rows are rare, so the first cuts are made before it is known that there
/// are none.
fn blocks<T: Real>(
    setup: &mut Setup,
    operands: &Operands<T>,
    tools: &Tools,
    csr: CsrBuffers<T>,
    params: &Params,
) -> Result<Blocks<T>> {
    let (room, mean) = (params["group"] * params["items"], csr.entries / csr.rows as usize);
    let slack = if mean < MOST_SLACK { (2 * mean + 32).min(MOST_SLACK).min(room / 4) } else { 0 };
    let pieces = csr.entries.div_ceil(room - slack).max(1).next_multiple_of(setup.device().compute_units);
    let cutting = Cutting::of(&csr, pieces, 0, slack);
    let cuts = setup.preparation().result(cutting.words())?;
    tools.survey_rows(setup, &csr)?;
    tools.cut(setup, &csr, cutting, &cuts)?;
    let (ranges, facts) = (tools.measure(setup, &csr, pieces, &cuts)?, tools.read(setup)?);
    if facts.empty_rows == 0 {
        return Ok(Blocks { csr, cutting, cuts, ranges, facts });
    }

    let (rows, entries) = (csr.rows as usize, csr.entries + facts.empty_rows);
    require!(entries <= LIMIT, "padding would take the matrix past {LIMIT} entries");
    let program = operands.program(setup, "prepare/no-empty-rows", Defines::new())?;
    let (counts, mut preparation) = (Tools::counts(setup, rows)?, setup.preparation());
    let (starts, columns) = (preparation.scratch(rows + 1)?, preparation.scratch(entries)?);
    let values = preparation.scratch(entries * operands.matrix.parts())?;
    preparation.launch(&program, "mark_empty_rows", tools.each(rows), &[&csr.rows, &csr.starts, &counts])?;
    tools.scan(setup, &counts, rows)?;
    let mut preparation = setup.preparation();
    preparation.launch(&program, "move_starts", tools.each(rows + 1), &[&csr.rows, &csr.starts, &counts, &starts])?;
    preparation.launch(&program, "move_entries", tools.each(entries), &csr.and(&[&starts, &columns, &values]))?;
    tools.forget(setup)?;
    blocks(setup, operands, tools, CsrBuffers { rows: csr.rows, entries, starts, columns, values }, params)
}
