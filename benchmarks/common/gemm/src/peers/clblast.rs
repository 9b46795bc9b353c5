//! CLBlast, on the same OpenCL queue as our kernels.

use super::{COLUMN_MAJOR, HostGemm, cblas_transpose};
use kernelmark_bench::{Result, Setup};
use kernelmark_peers::{Library, Pointer, call};
use std::ptr::null_mut;

/// The library, or a skip.
pub fn open(setup: &mut Setup) -> Result<Library> {
    let library = Library::open("CLBlast", &["libclblast.so.1", "libclblast.dylib", "clblast.dll"])?;
    setup.describe("as shipped, not tuned");
    Ok(library)
}

/// `CLBlastSgemmWithTempBuffer`, so that no allocation is timed, with the parameters that the library ships.
pub fn sgemm(setup: &mut Setup, gemm: &HostGemm) -> Result<()> {
    let library = open(setup)?;
    let host = gemm.column_major();
    let (shape, a, b) = (host.shape, setup.input(host.a)?, setup.input(host.b)?);
    let c = match host.c {
        Some(initial) => setup.in_out(initial)?,
        None => setup.output(shape.c.buffer_len())?,
    };
    let ([m, n, k], [op_a, op_b]) = (shape.sizes(), [&shape.a, &shape.b].map(cblas_transpose));
    let (mut queue, mut bytes) = (setup.raw_queue(), 0);
    // SAFETY: the types are those of clblast_c.h, and both pointers are to live locals.
    unsafe {
        call!(library, CLBlastSGemmTempBufferSize(
            COLUMN_MAJOR => i32, op_a => i32, op_b => i32, m => usize, n => usize, k => usize,
            shape.a.offset => usize, shape.a.ld => usize, shape.b.offset => usize, shape.b.ld => usize,
            shape.c.offset => usize, shape.c.ld => usize, &mut queue => *mut Pointer, &mut bytes => *mut usize,
        ))?;
    }
    let workspace = setup.scratch::<f32>(bytes.div_ceil(4))?;
    let launch = move |mut queue: Pointer| {
        // SAFETY: the types are those of clblast_c.h; this closure keeps the buffers alive; the event is optional.
        unsafe {
            call!(library, CLBlastSgemmWithTempBuffer(
                COLUMN_MAJOR => i32, op_a => i32, op_b => i32, m => usize, n => usize, k => usize, shape.alpha => f32,
                a.raw() => Pointer, shape.a.offset => usize, shape.a.ld => usize,
                b.raw() => Pointer, shape.b.offset => usize, shape.b.ld => usize, shape.beta => f32,
                c.raw() => Pointer, shape.c.offset => usize, shape.c.ld => usize,
                &mut queue => *mut Pointer, null_mut() => *mut Pointer, workspace.raw() => Pointer,
            ))
        }
    };
    setup.library_call("CLBlastSgemm", Box::new(launch))
}
