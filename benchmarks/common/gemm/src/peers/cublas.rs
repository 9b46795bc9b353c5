//! cuBLAS in true FP32, at its best: the fastest of `cublasSgemm` and the algorithms that cuBLASLt proposes.

use super::{HostGemm, cublas_lt};
use crate::Shape;
use kernelmark_bench::record::Costs;
use kernelmark_bench::{Result, Setup};
use kernelmark_peers::{Cleanup, Cuda, CudaRunner, Launch, Library, Output, Pointer, call, dotted};
use std::ptr::null_mut;
use std::rc::Rc;
use std::time::Instant;

/// Twice what NVIDIA recommends for Hopper.
pub(super) const WORKSPACE_BYTES: usize = 64 << 20;
/// The time for trying one algorithm.
const TRIAL_MS: f64 = 3.0;
/// `CUBLAS_DEFAULT_MATH`, which keeps single precision off the TF32 tensor cores.
const DEFAULT_MATH: i32 = 0;

/// One way to have the library multiply, with its name.
pub(super) type Algorithm = (String, Launch);

/// A column-major GEMM on the card.
#[derive(Clone, Copy)]
pub(super) struct Operands {
    pub shape: Shape,
    /// The addresses of the first elements of A and B.
    pub addresses: [u64; 2],
    pub workspace: u64,
}

/// Searches the algorithms, untimed, and makes the fastest this variant.
pub fn sgemm(setup: &mut Setup, gemm: &HostGemm) -> Result<()> {
    let cuda = Cuda::open(setup.device())?;
    let files = ["libcublas.so.13", "libcublas.so.12", "libcublas.so.11", "cublas64_13.dll", "cublas64_12.dll"];
    cuda.with_library("cuBLAS", &files, |library| search(setup, cuda.clone(), library, gemm))
}

fn search(setup: &mut Setup, cuda: Rc<Cuda>, library: Library, gemm: &HostGemm) -> Result<()> {
    let HostGemm { shape, a, b, c } = gemm.column_major();
    let workspace = cuda.allocate(WORKSPACE_BYTES / 4)?;
    let start = Instant::now();
    let (a, b, output) = (cuda.upload(a)?, cuda.upload(b)?, Output::new(&cuda, shape.c.buffer_len(), c)?);
    let upload_ms = start.elapsed().as_secs_f64() * 1e3;
    let addresses = [a.at(shape.a.offset), b.at(shape.b.offset)];
    let operands = Operands { shape, addresses, workspace: workspace.at(0) };

    let (version, plain) = plain(library, operands)?;
    let time = |(_, launch): &Algorithm| {
        let batch = |launches| cuda.time(launches, |_| launch(output.address()));
        batch(1)?;
        batch((TRIAL_MS / batch(1)?).clamp(1.0, 64.0) as usize)
    };
    let mut best = (time(&plain)?, plain);
    // Only the BLAS interface promises to leave A and B unread when alpha is zero.
    let others = if shape.alpha == 0.0 { Vec::new() } else { cublas_lt::algorithms(library, operands)? };
    for algorithm in others {
        let ms = time(&algorithm)?;
        if ms < best.0 {
            best = (ms, algorithm);
        }
    }
    let (name, launch) = best.1;
    setup.describe(format!("{}, FP32, {name}", dotted(version as usize)));
    let build_ms = start.elapsed().as_secs_f64() * 1e3 - upload_ms;
    let costs = Costs { build_ms, upload_ms, workspace_bytes: WORKSPACE_BYTES as u64, ..Costs::default() };
    setup.on_runner(CudaRunner { cuda, launch, held: vec![a, b, workspace], output }, costs);
    Ok(())
}

/// The library's version, and `cublasSgemm`.
fn plain(library: Library, Operands { shape, addresses: [a, b], workspace }: Operands) -> Result<(i32, Algorithm)> {
    let (mut handle, mut version) = (null_mut(), 0);
    let [m, n, k] = shape.sizes().map(|size| size as i32);
    let [lda, ldb, ldc] = [shape.a, shape.b, shape.c].map(|layout| layout.ld as i32);
    let [op_a, op_b] = [shape.a, shape.b].map(|layout| i32::from(!layout.column_major));
    // SAFETY: the types are those of cublas_api.h. The closure owns the handle, and the runner that holds the closure
    // also holds the memory.
    unsafe {
        call!(library, cublasCreate_v2(&mut handle => *mut Pointer))?;
        let cleanup = Cleanup(Box::new(move || call!(library, cublasDestroy_v2(handle => Pointer))));
        call!(library, cublasGetVersion_v2(handle => Pointer, &mut version => *mut i32))?;
        call!(library, cublasSetMathMode(handle => Pointer, DEFAULT_MATH => i32))?;
        call!(library, cublasSetWorkspace_v2(handle => Pointer, workspace => u64, WORKSPACE_BYTES => usize))?;
        let launch = move |output: u64| {
            let (_owned, c) = (&cleanup, output + 4 * shape.c.offset as u64);
            call!(library, cublasSgemm_v2(
                handle => Pointer, op_a => i32, op_b => i32, m => i32, n => i32, k => i32, &shape.alpha => *const f32,
                a => u64, lda => i32, b => u64, ldb => i32, &shape.beta => *const f32, c => u64, ldc => i32,
            ))
        };
        Ok((version, ("cublasSgemm".into(), Box::new(launch))))
    }
}
