//! The FP32 algorithms that cuBLASLt proposes for a GEMM.

use super::cublas::{Algorithm, Operands, WORKSPACE_BYTES};
use kernelmark_bench::Result;
use kernelmark_peers::{Cleanup, Library, Pointer, call};
use std::ptr::null_mut;
use std::rc::Rc;

const PROPOSALS: usize = 16;

// From cublasLt.h and library_types.h.
const CUDA_R_32F: i32 = 0;
const COMPUTE_32F: i32 = 68;
const DESC_TRANSA: i32 = 3;
const PREF_MAX_WORKSPACE_BYTES: i32 = 1;
const PREF_MIN_ALIGNMENT_A_BYTES: i32 = 5;

/// `cublasLtMatmulHeuristicResult_t`.
#[repr(C)]
#[derive(Clone, Copy, Default)]
struct Proposal {
    algorithm: [u64; 8],
    workspace_bytes: usize,
    status: i32,
    waves: f32,
    reserved: [i32; 4],
}

/// `library` is cuBLAS, which brings cuBLASLt with it. None where its functions cannot be reached through it.
pub(super) fn algorithms(library: Library, operands: Operands) -> Result<Vec<Algorithm>> {
    let Operands { shape, addresses: [a, b], workspace } = operands;
    let c_offset = 4 * shape.c.offset as u64;
    let (mut handle, mut operation, mut preference) = (null_mut(), null_mut(), null_mut());
    let (mut layouts, mut cleanups) = ([null_mut(); 3], Vec::new());
    let (mut proposals, mut count) = ([Proposal::default(); PROPOSALS], 0);
    // SAFETY: the types are those of cublasLt.h, and each attribute is given with its size. The closures share the
    // descriptors, and the runner that holds one of them also holds the memory.
    unsafe {
        if call!(library, cublasLtCreate(&mut handle => *mut Pointer)).is_err() {
            return Ok(Vec::new());
        }
        let mut own = |destroy: &'static str, object: Pointer| {
            let destroy = move || {
                library.check(destroy, library.function::<unsafe extern "C" fn(Pointer) -> i32>(destroy)?(object))
            };
            cleanups.push(Cleanup(Box::new(destroy)));
        };
        own("cublasLtDestroy", handle);
        call!(library, cublasLtMatmulDescCreate(
            &mut operation => *mut Pointer, COMPUTE_32F => i32, CUDA_R_32F => i32,
        ))?;
        own("cublasLtMatmulDescDestroy", operation);
        for (attribute, matrix) in (DESC_TRANSA..).zip([shape.a, shape.b]) {
            let transposed = i32::from(!matrix.column_major);
            call!(library, cublasLtMatmulDescSetAttribute(
                operation => Pointer, attribute => i32, &transposed => *const i32, 4 => usize,
            ))?;
        }
        for (layout, matrix) in layouts.iter_mut().zip([shape.a, shape.b, shape.c]) {
            let (cols, rows) = matrix.lines();
            call!(library, cublasLtMatrixLayoutCreate(
                layout => *mut Pointer, CUDA_R_32F => i32, rows => usize, cols => usize, matrix.ld => usize,
            ))?;
            own("cublasLtMatrixLayoutDestroy", *layout);
        }
        call!(library, cublasLtMatmulPreferenceCreate(&mut preference => *mut Pointer))?;
        own("cublasLtMatmulPreferenceDestroy", preference);
        call!(library, cublasLtMatmulPreferenceSetAttribute(
            preference => Pointer, PREF_MAX_WORKSPACE_BYTES => i32, &WORKSPACE_BYTES => *const usize, 8 => usize,
        ))?;
        for (attribute, address) in (PREF_MIN_ALIGNMENT_A_BYTES..).zip([a, b, c_offset, c_offset]) {
            let alignment = 1_u32 << address.trailing_zeros().min(8);
            call!(library, cublasLtMatmulPreferenceSetAttribute(
                preference => Pointer, attribute => i32, &alignment => *const u32, 4 => usize,
            ))?;
        }
        let [a_layout, b_layout, c_layout] = layouts;
        // This fails, and leaves the count at zero, when no algorithm suits the problem.
        let _ = call!(library, cublasLtMatmulAlgoGetHeuristic(
            handle => Pointer, operation => Pointer, a_layout => Pointer, b_layout => Pointer, c_layout => Pointer,
            c_layout => Pointer, preference => Pointer, PROPOSALS as i32 => i32,
            proposals.as_mut_ptr() => *mut Proposal, &mut count => *mut i32,
        ));
        let cleanups = Rc::new(cleanups);
        let algorithm = |(index, proposal): (usize, Proposal)| -> Algorithm {
            let cleanups = cleanups.clone();
            let launch = move |output: u64| {
                let (_owned, c) = (&cleanups, output + 4 * shape.c.offset as u64);
                call!(library, cublasLtMatmul(
                    handle => Pointer, operation => Pointer, &shape.alpha => *const f32, a => u64, a_layout => Pointer,
                    b => u64, b_layout => Pointer, &shape.beta => *const f32, c => u64, c_layout => Pointer,
                    c => u64, c_layout => Pointer, &proposal.algorithm => *const [u64; 8],
                    workspace => u64, WORKSPACE_BYTES => usize, null_mut() => Pointer,
                ))
            };
            (format!("cuBLASLt proposal {} of {count}", index + 1), Box::new(launch))
        };
        let usable =
            proposals.into_iter().take(count as usize).enumerate().filter(|(_, proposal)| proposal.status == 0);
        Ok(usable.map(algorithm).collect())
    }
}
