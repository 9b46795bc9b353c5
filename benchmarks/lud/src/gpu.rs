//! The variants for GPUs, whose kernels are in `kernels/lud/gpu`.

use kernelmark_gemm::warpgroups::Format;
use kernelmark_gemm::{Gemm, Layout, Shape, ladder};
use kernelmark_harness::{Buffer, Defines, Grid, Result, Setup, require};

/// The pivots in a step.
const DEPTH: usize = 32;
/// The work-items in a group.
const GROUP: usize = 256;
/// The side of `tensor`'s tiles.
const TILE: usize = 128;

/// A launch for each step, and a product after each block of steps.
pub(crate) fn blocked(setup: &mut Setup, a: &Buffer<f32>, n: usize) -> Result<()> {
    require!(setup.group_size(GROUP) == GROUP, "needs work-groups of {GROUP}");
    let params =
        setup.params("lud-gpu/blocked", &[("lines", (n / 64).min(64)), ("block", (n / 24).clamp(128, 256))])?;
    let (lines, block) = (params["lines"], params["block"]);
    let program = setup.program("lud/gpu/blocked.cl", &Defines::new().with("LINES", lines))?;
    let aside_len = n.next_multiple_of(DEPTH) * DEPTH;
    let aside = setup.scratch::<f32>(aside_len)?;
    for start in (0..n).step_by(block) {
        let end = n.min(start + block);
        for diagonal in (start..end).step_by(DEPTH) {
            let groups = 2 * n.saturating_sub(diagonal + DEPTH).div_ceil(lines);
            let (grid, [n, start, diagonal]) =
                (Grid::groups([groups.max(1)], [GROUP]), [n, start, diagonal].map(|x| x as u32));
            setup.launch(&program, "factor_step", grid, &[a, &n, &start, &diagonal, &aside])?;
        }
        if end < n {
            let part = |row, col, rows, cols| Layout { rows, cols, column_major: false, ld: n, offset: row * n + col };
            let rest = n - end;
            let (lower, upper) = (part(end, start, rest, block), part(start, end, block, rest));
            let shape = Shape { a: lower, b: upper, c: part(end, end, rest, rest), alpha: -1.0, beta: 1.0 };
            ladder::update(setup, &Gemm::new(shape, [a.clone(), a.clone(), a.clone()]))?;
        }
    }
    setup.launch(&program, "place_diagonal", Grid::groups([aside_len / GROUP], [GROUP]), &[a, &(n as u32), &aside])
}

/// One launch, whose work-groups take tiles in order and wait for each other's.
pub(crate) fn tensor(setup: &mut Setup, a: &Buffer<f32>, n: usize) -> Result<()> {
    Format::Tf32.require(setup)?;
    setup.require_groups_together()?;
    let program = setup.program("lud/gpu/tensor.cl", &Defines::new())?;
    let levels = n.div_ceil(TILE);
    // Each factor's tiles, as heads, tails and plain floats.
    let records = setup.scratch::<u32>(levels * (levels + 1) * 3 * TILE * TILE)?;
    let counters = setup.counters(2 + 2 * levels)?;
    let grid = Grid::groups([setup.device().compute_units.min(levels * levels)], [GROUP]);
    setup.launch(&program, "tensor", grid, &[a, &(n as u32), &records, &counters])
}
