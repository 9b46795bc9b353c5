//! The kernels that read CSR as it is and give every group about as many entries.

use super::carries::Carries;
use super::tools::{CUT_WORDS, Cutting, Tools};
use super::{CsrBuffers, Operands};
use kernelmark_harness::check::Real;
use kernelmark_harness::device::Argument;
use kernelmark_harness::{Buffer, Defines, Grid, Params, Result, Setup};

/// About as many blocks of `adaptive` as one work-item lists.
const BLOCKS_PER_PIECE: usize = 12;

pub(crate) fn adaptive<T: Real>(setup: &mut Setup, operands: &Operands<T>) -> Result<()> {
    let plenty = operands.pattern.entries() > (setup.device().compute_units << 14) && operands.number_bytes() <= 8;
    let derived = [("group", setup.group_size(256)), ("items", if plenty { 8 } else { 4 })];
    let params = setup.params("spmv-csr/adaptive", &derived)?;
    let (group, size) = (params["group"], params["group"] * params["items"]);
    setup.require_local_memory((size + group) * operands.number_bytes())?;

    let (csr, tools) = (operands.csr(setup)?, Tools::new(setup)?);
    let lister = setup.program("spmv-csr/prepare/adaptive.cl", &Defines::new())?;
    let cutting @ Cutting { pieces, .. } = Cutting::every(&csr, BLOCKS_PER_PIECE * size);
    let (cuts, counts) = (setup.preparation().scratch(cutting.words())?, Tools::counts(setup, pieces)?);
    let arguments: [&dyn Argument; _] = [&(pieces as u32), &(size as u32), &csr.starts, &cuts, &counts];
    let grid = Grid::covering([pieces + 1], [setup.group_size(32)]);
    tools.cut(setup, &csr, cutting, &cuts)?;
    setup.preparation().launch(&lister, "count_blocks", grid, &arguments)?;
    tools.scan(setup, &counts, pieces)?;
    let [count, within_rows] = tools.read(setup)?.sums;
    let blocks = setup.preparation().result(CUT_WORDS * (count + 1))?;
    setup.preparation().launch(&lister, "list_blocks", grid, &[&arguments[..], &[&blocks]].concat())?;

    let pieces = Pieces { csr, cuts: blocks, count, is_cut: within_rows > 0 };
    pieces.launch(setup, operands, ["adaptive", "adaptive"], &params)
}

pub(crate) fn merge_path<T: Real>(setup: &mut Setup, operands: &Operands<T>) -> Result<()> {
    let params = setup.params("spmv-csr/merge-path", &[("group", setup.group_size(128))])?;
    let (group, steps) = (params["group"], params["group"] * params["items"]);
    setup.require_local_memory((steps + 2 * group) * (operands.number_bytes() + 4))?;

    let csr = operands.csr(setup)?;
    let cutting @ Cutting { pieces, .. } = Cutting::every(&csr, steps);
    let cuts = setup.preparation().result(cutting.words())?;
    Tools::new(setup)?.cut(setup, &csr, cutting, &cuts)?;

    Pieces { csr, cuts, count: pieces, is_cut: true }.launch(setup, operands, ["merge-path", "merge_path"], &params)
}

/// CSR, cut into a piece for each group.
struct Pieces<T> {
    csr: CsrBuffers<T>,
    cuts: Buffer<u32>,
    count: usize,
    /// Whether any row may be.
    is_cut: bool,
}

impl<T: Real> Pieces<T> {
    /// Launches a kernel that takes `CSR`, `VECTORS`, `CUTS` and its carries, and then adds those up.
    fn launch(
        &self,
        setup: &mut Setup,
        operands: &Operands<T>,
        [file, kernel]: [&str; 2],
        params: &Params,
    ) -> Result<()> {
        let (x, y) = (operands.x(setup)?, operands.y(setup)?);
        let carries = Carries::new(setup, operands, [self.count, 1], self.is_cut)?;
        let program = operands.program(setup, file, params.defines().and(carries.defines()))?;
        let grid = Grid::groups([self.count], [params["group"]]);
        setup.launch(&program, kernel, grid, &self.csr.and(&[&x, &y, &self.cuts, &carries.buffer]))?;
        carries.finish(setup, &program, &self.cuts, &y)
    }
}
