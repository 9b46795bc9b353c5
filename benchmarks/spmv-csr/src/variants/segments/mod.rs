//! The launches of `segments.cl` and `panels.cl`, which cut a matrix into the same kind of blocks in two ways.

mod format;
mod panels;

pub(crate) use panels::panels;

use super::carries::Carries;
use super::tools::{Cutting, Tools};
use super::{CsrBuffers, Operands};
use format::{Blocks, Format, NEAR_SPAN, Rearranger};
use kernelmark_harness::check::Real;
use kernelmark_harness::{Grid, Params, Result, Setup};

/// The longest rows that are kept whole, where such rows are common. Longer ones would leave blocks uneven.
const MOST_SLACK: usize = 128;

pub(crate) fn segments<T: Real>(setup: &mut Setup, operands: &Operands<T>) -> Result<()> {
    // More items shorten the scan, but spread the writing of short rows. Sorted blocks are one to a compute unit.
    let (pattern, units) = (operands.pattern, setup.device().compute_units);
    let wants_more = |sorted| pattern.entries() >= if sorted { 3968 * units } else { 7 * pattern.rows() };
    let params = format::params(setup, operands, "spmv-csr/segments", |sorted| if wants_more(sorted) { 8 } else { 4 })?;
    let (csr, tools) = (operands.csr_to_prepare(setup)?, Tools::new(setup)?);
    let has_windows = params["sorted"] == 0 && pattern.cols > NEAR_SPAN;
    // Empty rows are rare, so the first cuts are made before it is known that there are none.
    let (mut blocks, mut is_cut) = cut(setup, &tools, csr, &params, has_windows)?;
    if blocks.facts.empty_rows > 0 {
        let size = [pattern.rows(), pattern.entries() + blocks.facts.empty_rows];
        let padded = Rearranger::new(setup, operands, &tools, &blocks.csr)?.matrix(setup, size, "list_rows", &[])?;
        tools.forget(setup)?;
        (blocks, is_cut) = cut(setup, &tools, padded, &params, has_windows)?;
    }
    let format = Format::new(setup, operands, &blocks, &params)?;

    let (x, y) = (operands.x(setup)?, operands.y(setup)?);
    let carries = Carries::as_told(setup, operands, [blocks.count, 1], is_cut, &params)?;
    let program = format.program(setup, operands, "segments", carries.defines())?;
    let grid = Grid::groups([blocks.count], [format.size]);
    setup.launch(&program, "segments", grid, &format.and(&[&x, &y, &carries.buffer]))?;
    carries.finish(setup, &program, &blocks.cuts, &y)
}

/// As many blocks for every compute unit, and whether a row may be cut.
fn cut<T>(
    setup: &mut Setup,
    tools: &Tools,
    csr: CsrBuffers<T>,
    params: &Params,
    has_windows: bool,
) -> Result<(Blocks<T>, bool)> {
    let (room, mean) = (params["group"] * params["items"], csr.entries / csr.rows as usize);
    let slack = if mean < MOST_SLACK { (2 * mean + 32).min(MOST_SLACK).min(room / 4) } else { 0 };
    let count = csr.entries.div_ceil(room - slack).max(1).next_multiple_of(setup.device().compute_units);
    let cutting = Cutting::of([csr.rows as usize, csr.entries], count, 0, slack);
    let cuts = setup.preparation().result(cutting.words())?;
    tools.survey_rows(setup, &csr)?;
    tools.cut(setup, &csr, cutting, &cuts)?;
    let bases = has_windows.then(|| tools.find_windows(setup, &csr, count, &cuts)).transpose()?;
    let (ranges, facts) = (tools.measure(setup, &csr, count, &cuts)?, tools.read(setup)?);
    let is_cut = facts.longest > slack + 1;
    Ok((Blocks { csr, count, cuts, ranges, bases, facts }, is_cut))
}
