//! Cutting bands of rows into panels, and the launch of `panels.cl`.

use super::format::{self, Blocks, Format, Rearranger};
use crate::variants::carries::Carries;
use crate::variants::tools::{CUT_WORDS, Tools};
use crate::variants::{CsrBuffers, Operands};
use kernelmark_harness::check::Real;
use kernelmark_harness::device::Argument;
use kernelmark_harness::{Buffer, Grid, Result, Setup, require};

/// The least mean length of the rows, below which a band would fill few panels.
const SHORTEST: usize = 64;
/// The most rows of a band: where they are up to `LONG` on average, and where they are longer.
const TALLEST: [usize; 2] = [192, 128];
const LONG: usize = 2048;
/// A panel has room for at least this many entries of each row.
const PER_ROW: usize = 16;
/// About as many carries as one work-item adds: after a few waves of panels, and after many.
const CARRIES_PER_ITEM: [usize; 2] = [3, 12];

pub(crate) fn panels<T: Real>(setup: &mut Setup, operands: &Operands<T>) -> Result<()> {
    let (rows, entries) = (operands.pattern.rows(), operands.pattern.entries());
    require!(entries >= SHORTEST * rows, "is for rows of {SHORTEST} entries or more on average");
    let params = format::params(setup, operands, "spmv-csr/panels", |_| 8)?;
    let (csr, tools) = (operands.csr_to_prepare(setup)?, Tools::new(setup)?);
    let room = params["group"] * params["items"];
    let bands = rows.div_ceil((room / PER_ROW).min(TALLEST[usize::from(entries > LONG * rows)]).min(tools.group));
    let height = rows.div_ceil(bands);
    // Every compute unit gets nearly as many panels. One exceeds its share by at most a column and a zero in each row.
    let most = (entries.div_ceil(room - 2 * height) + bands).next_multiple_of(setup.device().compute_units);
    let fill = entries.div_ceil(most - bands);
    let firsts = setup.preparation().result(2 * (bands + 1))?;
    let blocks = blocks(setup, operands, &tools, &csr, [height, fill], &firsts)?;
    let format = Format::new(setup, operands, &blocks, &params)?;

    let (count, size) = (blocks.count, format.size);
    let (x, y) = (operands.x(setup)?, operands.y(setup)?);
    let carries = Carries::as_told(setup, operands, [count, height], true, &params)?;
    let program = format.program(setup, operands, "panels", carries.defines())?;
    let per_item = CARRIES_PER_ITEM[usize::from(count > 16 * setup.device().compute_units)];
    let each = 1 << (per_item * size * bands / count).clamp(2, size.min(32)).ilog2();
    let (adders, words) = (bands * height.div_ceil(each), [rows, height, each, count].map(|word| word as u32));
    let rest: [&dyn Argument; _] = [&y, &carries.buffer, &words[0], &words[1], &words[2], &firsts];
    let grid = Grid::groups([if carries.waits { count + adders } else { count }], [size]);
    setup.launch(&program, "panels", grid, &[format.and(&[&x, &words[3]]), rest.to_vec()].concat())?;
    if carries.waits { Ok(()) } else { setup.launch(&program, "sum_panels", Grid::groups([adders], [size]), &rest) }
}

/// Panels of `height` rows and about `fill` entries, as the blocks of a matrix that has each one's rows in turn.
fn blocks<T: Real>(
    setup: &mut Setup,
    operands: &Operands<T>,
    tools: &Tools,
    csr: &CsrBuffers<T>,
    [height, fill]: [usize; 2],
    firsts: &Buffer<u32>,
) -> Result<Blocks<T>> {
    let (rearranger, bands) = (Rearranger::new(setup, operands, tools, csr)?, (csr.rows as usize).div_ceil(height));
    let [cols, height_word, fill] = [operands.pattern.cols, height, fill].map(|word| word as u32);
    rearranger.launch(setup, "count_panels", tools.each(bands), &[&height_word, &fill, firsts])?;
    tools.scan(setup, firsts, bands)?;
    let count = tools.read(setup)?.sums[0];

    let (parts, grid) = (count * height, Grid::groups([count], [tools.group]));
    let (edges, cuts) =
        (setup.preparation().scratch::<u32>(2 * parts)?, setup.preparation().scratch(CUT_WORDS * (count + 1))?);
    rearranger.launch(setup, "find_edges", grid, &[&cols, &height_word, firsts, &edges])?;
    let arguments: [&dyn Argument; _] = [&(parts as u32), &height_word, firsts, &edges];
    let csr = rearranger.matrix(setup, [parts, csr.entries + parts], "list_parts", &arguments)?;
    let arguments: [&dyn Argument; _] = [&(count as u32), &height_word, &csr.starts, &cuts];
    setup.preparation().launch(&rearranger.program, "cut_panels", tools.each(count + 1), &arguments)?;
    let (ranges, facts) = (tools.measure(setup, &csr, count, &cuts)?, tools.read(setup)?);
    Ok(Blocks { csr, count, cuts, ranges, bases: None, facts })
}
