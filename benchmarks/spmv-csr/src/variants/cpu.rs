//! The kernels for CPUs, where a work-item is a thread's turn: it has a long share of the matrix and no neighbours.

use super::Operands;
use super::tools::Tools;
use kernelmark_harness::check::Real;
use kernelmark_harness::device::Argument;
use kernelmark_harness::{Defines, Grid, Result, Setup, require};

/// The reals in a step of `simd-ell`.
const STEP: usize = 16;
/// The entries that a window should have: enough to find rows of like lengths, and few enough to keep their x in cache.
const WINDOW_ENTRIES: usize = 32768;
/// The least and the most entries that rows are cut into pieces of. An item counts its steps in 14 bits.
const PIECE: [usize; 2] = [1024, 65536];
/// The words between the queues of `simd-ell/queues.cl`.
const QUEUE_GAP: usize = 32;
/// The most rows and entries together, so that 32 bits can count the words of `simd-ell`.
const LARGEST: usize = 1 << 30;

pub(crate) fn simd<T: Real>(setup: &mut Setup, operands: &Operands<T>) -> Result<()> {
    require!(setup.device().is_cpu(), "is for CPUs");
    let runs = setup.params("spmv-csr/simd", &[])?["runs"] * setup.device().compute_units;
    operands.launch(setup, "simd", Grid::groups([runs], [1]))
}

pub(crate) fn simd_ell<T: Real>(setup: &mut Setup, operands: &Operands<T>) -> Result<()> {
    require!(setup.device().is_cpu(), "is for CPUs");
    let pattern = operands.pattern;
    let (rows, entries, cores) = (pattern.rows(), pattern.entries(), setup.device().compute_units);
    require!(rows + entries <= LARGEST, "takes at most 2^30 rows and entries together");
    let params = setup.params("spmv-csr/simd-ell", &[("window", WINDOW_ENTRIES / (entries / rows).max(1))])?;
    let (shares, windows) = (params["runs"] * cores, rows.div_ceil(params["window"]));
    let piece = (entries / shares / 2).clamp(PIECE[0], PIECE[1]);
    let packing = operands.program(setup, "prepare/simd-ell", Defines::new())?;
    let program = operands.program(setup, "simd-ell", Defines::new().with("GATHER", params["gather"]))?;

    let (csr, tools) = (operands.csr_to_prepare(setup)?, Tools::new(setup)?);
    let places = Tools::counts(setup, windows)?;
    let [cols, window, most] = [pattern.cols, params["window"], piece].map(|size| size as u32);
    let (source, each_window) = (csr.and(&[&cols, &window, &most, &places]), Grid::groups([windows], [1]));
    setup.preparation().launch(&packing, "measure", each_window, &source)?;
    tools.scan(setup, &places, windows)?;
    let ([steps, words], mut preparation) = (tools.read(setup)?.sums, setup.preparation());
    let bytes = size_of::<T>() * steps * STEP + 4 * words;
    let (values, words) = (preparation.result::<T>(steps * STEP)?, preparation.result::<u32>(words)?);
    let bounds = preparation.result::<u32>(2 * (shares + 1))?;
    let packed: [&dyn Argument; _] = [&(shares as u32), &values, &words, &bounds];
    preparation.launch(&packing, "pack", each_window, &[&source[..], &packed].concat())?;

    setup.describe(format!("{:.1} bytes for each entry", bytes as f64 / entries.max(1) as f64));
    let (x, y) = (operands.x(setup)?, operands.y(setup)?);
    let slots = setup.counters(2 * (entries / piece) * (1 + operands.number_bytes() / 4))?;
    let (queues, each) = (setup.counters(QUEUE_GAP * (cores + 1))?, params["runs"] as u32);
    setup.launch(
        &program,
        "simd_ell",
        Grid::groups([cores], [1]),
        &[&values, &words, &bounds, &x, &y, &slots, &queues, &each],
    )
}
