//! Working through a matrix's columns a chunk at a time, when the workspace cannot hold them all.

use bytesize::ByteSize;
use kernelmark_conv::Conv;
use kernelmark_gemm::Shape;
use kernelmark_harness::{Result, Setup, require};

/// Chunks are multiples of this, which the tiles and panels of every GEMM kernel divide as shipped.
const GRAIN: usize = 384;
/// Every chunk has its own commands, and all of them are queued at once.
const MAX_CHUNKS: usize = 4096;

/// Gives `chunk` the first column and the count of each chunk. A column takes `floats` of workspace, which all share.
pub(crate) fn in_chunks(
    setup: &mut Setup,
    conv: &Conv,
    [columns, floats]: [usize; 2],
    chunk: impl Fn(&mut Setup, usize, usize) -> Result<()>,
) -> Result<()> {
    require!(columns <= Shape::MAX_SIZE, "the matrix has {columns} columns, and the limit is {}", Shape::MAX_SIZE);
    let least = columns.div_ceil(MAX_CHUNKS).next_multiple_of(GRAIN).min(columns);
    let fitting = conv.workspace / floats;
    require!(least <= fitting, "needs a workspace of {}", ByteSize((4 * floats).saturating_mul(least) as u64));
    let chunks = if columns <= fitting { 1 } else { columns.div_ceil(fitting / GRAIN * GRAIN) };
    let each = columns.div_ceil(chunks).next_multiple_of(GRAIN);
    if chunks > 1 {
        setup.describe(format!("{chunks} chunks"));
    }
    let borrow = |first| setup.borrowing_scratch(|setup| chunk(setup, first, each.min(columns - first)));
    (0..columns).step_by(each).try_for_each(borrow)
}
