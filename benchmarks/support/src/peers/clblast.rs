//! CLBlast, on the same OpenCL queue as our kernels.

use super::library::{Library, Pointer, call};
use super::{COLUMN_MAJOR, HostGemm, cblas_transpose};
use crate::conv::{Activation, Convolution, Filters};
use kernelmark_harness::{Result, Setup, require};
use std::ptr::null_mut;

const CROSS_CORRELATION: i32 = 151;

fn open(setup: &mut Setup) -> Result<Library> {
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

/// `CLBlastSconvgemm`, with the parameters that the library ships.
pub fn convgemm(setup: &mut Setup, convolution: &Convolution) -> Result<()> {
    let (Filters { layer, weights, .. }, case) = (convolution.single()?, &convolution.case);
    require!(layer.groups == 1, "has no groups");
    require!(!case.bias && case.activation == Activation::None, "has no bias or activation");
    let largest = convolution.input.len().max(weights.len()).max(layer.output_len());
    require!(largest <= i32::MAX as usize, "indexes tensors in 32 bits");
    let (library, layer) = (open(setup)?, *layer);
    let (input, weights) = (setup.input(&convolution.input)?, setup.input(weights)?);
    let output = setup.output::<f32>(layer.output_len())?;
    let launch = move |mut queue: Pointer| {
        // SAFETY: the types are those of clblast_c.h; this closure keeps the buffers alive; the event is optional.
        unsafe {
            call!(library, CLBlastSconvgemm(
                CROSS_CORRELATION => i32, layer.channels => usize, layer.size[0] => usize, layer.size[1] => usize,
                layer.taps[0] => usize, layer.taps[1] => usize, layer.pad[0] => usize, layer.pad[1] => usize,
                layer.stride[0] => usize, layer.stride[1] => usize, layer.dilation[0] => usize,
                layer.dilation[1] => usize, layer.filters => usize, layer.batch => usize,
                input.raw() => Pointer, 0 => usize, weights.raw() => Pointer, 0 => usize,
                output.raw() => Pointer, 0 => usize, &mut queue => *mut Pointer, null_mut() => *mut Pointer,
            ))
        }
    };
    setup.library_call("CLBlastSconvgemm", Box::new(launch))
}
