//! The kernel for CPUs.

use super::Gemm;
use kernelmark_bench::{Result, Setup, require};

/// Packs the operands into panels, then multiplies them in vector registers.
pub fn packed(setup: &mut Setup, gemm: &Gemm) -> Result<()> {
    require!(setup.device().is_cpu(), "is for CPUs");
    let [m, n, k] = gemm.shape.sizes();
    let params = setup.params("sgemm/packed", &[])?;
    let (rows, columns) = (params["rows"], params["vectors"] * params["lanes"]);
    let packs_a = gemm.shape.a.column_major;
    let a_panels = setup.scratch::<f32>(if packs_a { gemm.parts() * m.next_multiple_of(rows) * k } else { 0 })?;
    let b_panels = setup.scratch::<f32>(gemm.parts() * n.next_multiple_of(columns) * k)?;
    let (down, across) = (m.div_ceil(rows * params["panels_m"]), n.div_ceil(columns * params["panels_n"]));
    let taken = setup.scratch::<u32>(gemm.parts())?;
    let passes = k.div_ceil(params["block_k"]);

    let program = gemm.program(setup, "packed", params.defines())?;
    if packs_a {
        gemm.launch(setup, &program, "pack_a", ([down, passes], [1, 1]), &[&a_panels])?;
    }
    gemm.launch(setup, &program, "pack_b", ([across, passes], [1, 1]), &[&b_panels, &taken])?;
    gemm.launch(setup, &program, "packed", ([down, across], [1, 1]), &[&a_panels, &b_panels, &taken])
}
