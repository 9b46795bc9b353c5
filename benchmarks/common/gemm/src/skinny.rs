//! The kernel for a C with few rows or few columns.

use super::{Gemm, split};
use kernelmark_bench::{Result, Setup, require};

/// Beyond this many, the kernel would read the large operand too often to be worth a row in the table.
const MAX_COLUMNS: usize = 512;

/// Streams the large operand once for every 8 columns of the small one.
pub fn skinny(setup: &mut Setup, gemm: &Gemm) -> Result<()> {
    let gemm = gemm.transposed_if(gemm.shape.c.cols > gemm.shape.c.rows);
    let [m, n, k] = gemm.shape.sizes();
    require!(n <= MAX_COLUMNS, "is for a C of at most {MAX_COLUMNS} rows or columns");
    let (units, columns) = (setup.device().compute_units, n.next_power_of_two().min(8));
    // A second kernel to add up slices costs microseconds, so small problems make their groups narrow instead.
    let large = m * k >= 1 << 24;
    let narrow = (m.div_ceil(4) * n.div_ceil(columns) / units).clamp(2, 8);
    let (quads, group, unroll) = match large && gemm.shape.a.column_major {
        true => (m.div_ceil(4).min(64), setup.group_size(128), 4),
        false => (narrow, setup.group_size(256), if large || columns < 8 { 2 } else { 1 }),
    };
    let derived = [("columns", columns), ("quads", quads.min(group)), ("group", group), ("unroll", unroll)];
    let params = setup.params("sgemm/skinny", &derived)?;
    let (columns, quads, group) = (params["columns"], params["quads"], params["group"]);
    require!(quads <= group, "a group of {group} cannot have {quads} quads of rows");
    setup.require_local_memory(4 * group / quads * (columns.min(4) * quads * 4 + 1))?;
    let groups = [m.div_ceil(4 * quads), n.div_ceil(columns)];
    let wanted = if large || k > 8192 { (8 * units / (groups[0] * groups[1])).min(k / 160) } else { 1 };
    split::in_slices(setup, &gemm, wanted, |setup, gemm| {
        gemm.run(setup, "skinny", params.defines(), (groups, [group, 1]))
    })
}
