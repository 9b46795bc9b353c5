//! The kernels that read CSR as it is and give every group about as many entries.

use super::Operands;
use super::combine::Partials;
use kernelmark_harness::check::Real;
use kernelmark_harness::{Grid, Result, Setup};
use kernelmark_sparse::matrix::Pattern;

/// One group takes a row of up to this many blocks, which is quicker than a second launch.
const LONGEST_ROW: usize = 4;

pub(crate) fn adaptive<T: Real>(setup: &mut Setup, operands: &Operands<T>) -> Result<()> {
    let plenty = operands.pattern.entries() > (setup.device().compute_units << 14) && operands.number_bytes() <= 8;
    let derived = [("group", setup.group_size(256)), ("items", if plenty { 8 } else { 4 })];
    let params = setup.params("spmv-csr/adaptive", &derived)?;
    let (group, size) = (params["group"], params["group"] * params["items"]);
    setup.require_local_memory((size + group) * operands.number_bytes())?;
    let program = operands.program(setup, "adaptive", params.defines())?;
    let mut partials = Partials::new(group);
    let blocks = setup.prepare(|| blocks(operands.pattern, size, &mut partials));

    let (csr, x, y) = (operands.csr(setup)?, operands.x(setup)?, operands.y(setup)?);
    let (grid, blocks) = (Grid::groups([blocks.len()], [group]), setup.input(blocks.as_flattened())?);
    let sums = operands.scratch(setup, partials.len)?;
    setup.launch(&program, "adaptive", grid, &csr.and(&[&x, &y, &blocks, &sums]))?;
    partials.combine(setup, &program, &sums, &y)
}

/// The blocks of `adaptive.cl`, in which several rows have at most `size` entries.
fn blocks(pattern: Pattern, size: usize, partials: &mut Partials) -> Vec<[u32; 4]> {
    let (mut blocks, mut row) = (Vec::new(), 0);
    let mut add = |words: [usize; 4]| blocks.push(words.map(|word| word as u32));
    while row < pattern.rows() {
        let end = pattern.run_end(row, size, size).max(row + 1);
        if pattern.row(row).len() <= LONGEST_ROW * size {
            add([row, end - row, pattern.row(row).start, pattern.span(row..end).len()]);
        } else {
            let entries = pattern.row(row);
            let first = partials.reserve(row..row + 1, entries.len().div_ceil(size));
            for (part, start) in entries.clone().step_by(size).enumerate() {
                add([first + part, 0, start, size.min(entries.end - start)]);
            }
        }
        row = end;
    }
    blocks
}

pub(crate) fn merge_path<T: Real>(setup: &mut Setup, operands: &Operands<T>) -> Result<()> {
    let params = setup.params("spmv-csr/merge-path", &[("group", setup.group_size(128))])?;
    let (group, steps) = (params["group"], params["group"] * params["items"]);
    setup.require_local_memory((steps + 2 * group) * (operands.number_bytes() + 4))?;
    let program = operands.program(setup, "merge-path", params.defines())?;
    let (first_rows, cuts) = setup.prepare(|| divide_path(operands.pattern, steps));

    let (csr, x, y) = (operands.csr(setup)?, operands.x(setup)?, operands.y(setup)?);
    let groups = first_rows.len() - 1;
    let (first_rows, carries) = (setup.input(&first_rows)?, operands.scratch(setup, groups)?);
    setup.launch(
        &program,
        "merge_path",
        Grid::groups([groups], [group]),
        &csr.and(&[&x, &y, &first_rows, &carries]),
    )?;
    if cuts.is_empty() {
        return Ok(());
    }
    let (count, cuts) = (cuts.len(), setup.input(cuts.as_flattened())?);
    setup.launch(&program, "add_carries", Grid::covering([count], [group]), &[&(count as u32), &cuts, &carries, &y])
}

/// The `first_rows` and the `cuts` of `merge-path.cl`, for groups of that many steps.
fn divide_path(pattern: Pattern, steps: usize) -> (Vec<u32>, Vec<[u32; 4]>) {
    let (mut first_rows, mut cuts) = (vec![0], Vec::new());
    for row in 0..pattern.rows() {
        let (first, finisher) = (first_rows.len() - 1, (row + pattern.row(row).end) / steps);
        if finisher > first {
            first_rows.resize(finisher + 1, row as u32);
            cuts.push([row, first, finisher, 0].map(|word| word as u32));
        }
    }
    first_rows.push(pattern.rows() as u32);
    (first_rows, cuts)
}
