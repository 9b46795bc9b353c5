//! The kernel for CPUs.

use kernelmark_gemm::cpu::{Cpu, MAX_PRIVATE};
use kernelmark_harness::{Buffer, Grid, Result, Setup, require};

const ROWS: usize = 6;
/// Blocks are multiples of this, which every patch's width divides.
const LEAST_BLOCK: usize = 64;

/// Factors a block of columns in each launch, while the other cores apply the block before it.
pub fn packed(setup: &mut Setup, a: &Buffer<f32>, n: usize) -> Result<()> {
    let cores = Cpu::of(setup)?.cores;
    let params = setup.params("lud/packed", &[])?;
    let (columns, most) = (params["vectors"] * params["lanes"], params["block_k"]);
    let private = params["panels_n"] * columns * (most + ROWS);
    require!(private <= MAX_PRIVATE, "its panels would have over {MAX_PRIVATE} floats");
    let program = setup.program("lud/packed.cl", &params.defines().with("ROWS", ROWS))?;
    let (counter, mut first, mut next) = (setup.counters(1)?, 0, 0);
    while next < n {
        // Wide blocks pass over the matrix less often, but one core must update and factor each in its share of the time.
        let block = ((n - next) / (2 * cores)).next_multiple_of(LEAST_BLOCK).clamp(LEAST_BLOCK, most);
        let end = if n - next <= most { n } else { next + block };
        let groups = if next == 0 { 1 } else { cores.min(1 + (n - end).div_ceil(columns)) };
        let [size, from, middle, to] = [n, first, next, end].map(|index| index as u32);
        setup.launch(&program, "packed", Grid::groups([groups], [1]), &[a, &size, &from, &middle, &to, &counter])?;
        (first, next) = (next, end);
    }
    Ok(())
}
