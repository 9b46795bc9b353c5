//! CLBlast's convolution, on the same OpenCL queue as our kernels.

use crate::{Activation, Convolution, Filters};
use kernelmark_bench::{Result, Setup, require};
use kernelmark_gemm::peers::clblast::open;
use kernelmark_peers::{Pointer, call};
use std::ptr::null_mut;

const CROSS_CORRELATION: i32 = 151;

/// `CLBlastSconvgemm`, with the parameters that the library ships.
pub fn convgemm(setup: &mut Setup, convolution: &Convolution) -> Result<()> {
    let (Filters { layer, weights, .. }, case) = (convolution.single()?, &convolution.case);
    require!(layer.groups == 1, "has no groups");
    require!(layer.is_evenly_padded(), "has no uneven padding");
    require!(!case.bias && case.activation == Activation::None, "has no bias or activation");
    super::require_small_tensors(layer)?;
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
