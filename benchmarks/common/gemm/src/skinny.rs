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
    let (few_groups, all_quads) = (m.div_ceil(4) * n.div_ceil(columns) / units, m.div_ceil(4).next_power_of_two());
    // A second kernel to add up slices costs microseconds, so groups are narrow instead, as far as reads stay whole.
    let (quads, group, unroll) = match gemm.shape.a.column_major {
        true if k > 4 * m && m * k >= 1 << 22 => (all_quads.min(32), 256, 2),
        true => ((few_groups * 2 / 3).clamp(4, if k < 1024 { 64 } else { 8 }), 256, 2),
        false if n > 16 => (few_groups.clamp(2, 8), 256, 1),
        false if k < 1024 && m > 16 * k => ((8192 / k).min(64), 256, 2),
        false if k > 16 * m && n > 1 => (all_quads.min(4), 256, 2),
        false if n == 1 => (if m > 8 * units && k < 4096 { 2 } else { 1 }, 256, 2),
        false => (1, 128, 2),
    };
    let unroll = if n <= 16 { unroll } else { 1 };
    let mut derived = [("quads", quads), ("columns", columns), ("group", setup.group_size(group)), ("unroll", unroll)];
    derived[0].1 = quads.min(setup.trial_params("sgemm/skinny", &derived)?["group"]);
    let params = setup.params("sgemm/skinny", &derived)?;
    let (columns, quads, group) = (params["columns"], params["quads"], params["group"]);
    require!(quads <= group, "a group of {group} cannot have {quads} quads of rows");
    setup.require_local_memory(4 * group / quads * (columns.min(4) * quads * 4 + 1))?;
    let groups = [m.div_ceil(4 * quads), n.div_ceil(columns)];
    let wanted = match groups[0] * groups[1] {
        few if few < units && k > 4096 => (4 * units / few).min(k * quads / group / 8),
        _ => 1,
    };
    split::in_slices(setup, &gemm, [wanted, split::SLICE_MULTIPLE], |setup, gemm| {
        gemm.run(setup, "skinny", params.defines(), (groups, [group, 1]))
    })
}
