//! The kernel for CPUs.

use super::Gemm;
use kernelmark_harness::{Result, Setup, require};

/// Packs both operands into panels, then multiplies them in vector registers. It needs no work-group at all.
pub fn packed(setup: &mut Setup, gemm: &Gemm) -> Result<()> {
    require!(setup.device().is_cpu(), "is for CPUs");
    let [m, n, k] = gemm.shape.sizes();
    let params = setup.params("sgemm/packed", &[])?;
    let (rows, columns) = (params["rows"], params["vectors"] * params["lanes"]);
    let a_panels = setup.scratch::<f32>(gemm.parts() * m.next_multiple_of(rows) * k)?;
    let b_panels = setup.scratch::<f32>(gemm.parts() * n.next_multiple_of(columns) * k)?;
    let (down, across) = (m.div_ceil(rows * params["panels_m"]), n.div_ceil(columns * params["panels_n"]));
    let passes = k.div_ceil(params["block_k"]);

    let program = gemm.program(setup, "packed", params.defines())?;
    gemm.launch(setup, &program, "pack_a", ([down, passes], [1, 1]), &[&a_panels])?;
    gemm.launch(setup, &program, "pack_b", ([across, passes], [1, 1]), &[&b_panels])?;
    gemm.launch(setup, &program, "packed", ([down, across], [1, 1]), &[&a_panels, &b_panels])
}
