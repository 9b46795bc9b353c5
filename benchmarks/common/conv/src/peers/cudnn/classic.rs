//! cuDNN's classic interface: its eight algorithms, and the bias and the activation.

use super::{Algorithm, CROSS_CORRELATION, FLOAT, Operands};
use crate::{Activation, Case};
use kernelmark_bench::{Result, require};
use kernelmark_peers::{Cleanup, Library, Pointer, call};
use std::ptr::null_mut;
use std::rc::Rc;

/// In the order of `cudnnConvolutionFwdAlgo_t`. Those from the fifth on work through a transform.
const NAMES: [&str; 8] = [
    "implicit GEMM",
    "precomputed implicit GEMM",
    "GEMM",
    "direct",
    "FFT",
    "tiled FFT",
    "Winograd",
    "non-fused Winograd",
];
const PRECOMPUTED: i32 = 1;
const FIRST_TRANSFORM: i32 = 4;
const NCHW: i32 = 0;
/// `CUDNN_FMA_MATH`, which keeps single precision off the TF32 tensor cores.
const FMA_MATH: i32 = 3;
const RELU: i32 = 1;
const CLIPPED_RELU: i32 = 3;
const IDENTITY: i32 = 5;
const PROPAGATE_NAN: i32 = 1;

/// The descriptors of one case.
pub(super) struct Classic {
    operands: Rc<Operands>,
    /// Of the input, the output, the bias, the weights, the convolution and the activation.
    descriptors: [Pointer; 6],
    bias: u64,
    has_bias: bool,
    /// Of the activation.
    mode: i32,
    _owned: Vec<Cleanup>,
}

/// An empty descriptor, as `cudnnCreateKINDDescriptor` makes it.
fn create(library: Library, kind: &str, owned: &mut Vec<Cleanup>) -> Result<Pointer> {
    let (mut descriptor, name) = (null_mut(), format!("cudnnCreate{kind}Descriptor"));
    // SAFETY: these functions have the same types for every kind, and the descriptor is destroyed once.
    unsafe {
        let destroy = library.function::<unsafe extern "C" fn(Pointer) -> i32>(&name.replace("Create", "Destroy"))?;
        library.check(&name, library.function::<unsafe extern "C" fn(*mut Pointer) -> i32>(&name)?(&mut descriptor))?;
        owned.push(Cleanup(Box::new(move || library.check(&name, destroy(descriptor)))));
    }
    Ok(descriptor)
}

impl Classic {
    pub fn describe(operands: &Rc<Operands>, case: &Case, bias: u64) -> Result<Rc<Self>> {
        let Operands { library, layer, .. } = **operands;
        let (mut owned, mut descriptors) = (Vec::new(), [null_mut(); 6]);
        for (descriptor, kind) in
            descriptors.iter_mut().zip(["Tensor", "Tensor", "Tensor", "Filter", "Convolution", "Activation"])
        {
            *descriptor = create(library, kind, &mut owned)?;
        }
        let [x, y, b, w, convolution, activation] = descriptors;
        let [input, [k, c, r, s], output] = layer.shapes().map(|shape| shape.map(|size| size as i32));
        let [pad, stride, dilation] =
            [layer.pad, layer.stride, layer.dilation].map(|pair| pair.map(|size| size as i32));
        let (mode, ceiling) = match case.activation {
            Activation::Relu => (RELU, 0.0),
            Activation::Relu6 => (CLIPPED_RELU, 6.0),
            _ => (IDENTITY, 0.0),
        };
        // SAFETY: the types are those of cudnn_ops.h and cudnn_cnn.h, and each descriptor is of the kind taken.
        unsafe {
            for (tensor, [n, c, h, w]) in [(x, input), (y, output), (b, [1, k, 1, 1])] {
                call!(library, cudnnSetTensor4dDescriptor(
                    tensor => Pointer, NCHW => i32, FLOAT => i32, n => i32, c => i32, h => i32, w => i32,
                ))?;
            }
            call!(library, cudnnSetFilter4dDescriptor(
                w => Pointer, FLOAT => i32, NCHW => i32, k => i32, c => i32, r => i32, s => i32,
            ))?;
            call!(library, cudnnSetConvolution2dDescriptor(
                convolution => Pointer, pad[0] => i32, pad[1] => i32, stride[0] => i32, stride[1] => i32,
                dilation[0] => i32, dilation[1] => i32, CROSS_CORRELATION => i32, FLOAT => i32,
            ))?;
            call!(library, cudnnSetConvolutionGroupCount(convolution => Pointer, layer.groups as i32 => i32))?;
            call!(library, cudnnSetConvolutionMathType(convolution => Pointer, FMA_MATH => i32))?;
            call!(library, cudnnSetActivationDescriptor(
                activation => Pointer, mode => i32, PROPAGATE_NAN => i32, ceiling => f64,
            ))?;
        }
        Ok(Rc::new(Self { operands: operands.clone(), descriptors, bias, has_bias: case.bias, mode, _owned: owned }))
    }

    /// Each algorithm that takes the layer, without the bias and the activation.
    pub fn plain(self: &Rc<Self>) -> Vec<Algorithm> {
        (0..NAMES.len() as i32).filter_map(|index| self.algorithm(index, false).ok()).collect()
    }

    /// Each that can fuse the bias and the activation, if there are any. The identity goes with one algorithm only,
    /// and a clipped ReLU with none.
    pub fn fused(self: &Rc<Self>) -> Vec<Algorithm> {
        let fuses =
            |index: &i32| self.mode == RELU || (self.mode == IDENTITY && self.has_bias && *index == PRECOMPUTED);
        (0..NAMES.len() as i32).filter(fuses).filter_map(|index| self.algorithm(index, true).ok()).collect()
    }

    fn algorithm(self: &Rc<Self>, index: i32, fused: bool) -> Result<Algorithm> {
        let Operands { library, handle, input, weights, layer, .. } = *self.operands;
        require!(layer.is_evenly_padded(), "has no uneven padding");
        let ([x, y, b, w, convolution, activation], this, mut bytes) = (self.descriptors, self.clone(), 0);
        // SAFETY: the types are those of cudnn_cnn.h. The closure keeps the descriptors alive, and the runner that
        // holds it also holds the memory.
        let launch = unsafe {
            call!(library, cudnnGetConvolutionForwardWorkspaceSize(
                handle => Pointer, x => Pointer, w => Pointer, convolution => Pointer, y => Pointer, index => i32,
                &mut bytes => *mut usize,
            ))?;
            move |workspace: u64, output: u64| match (fused, &this) {
                (false, _) => call!(library, cudnnConvolutionForward(
                    handle => Pointer, &1.0 => *const f32, x => Pointer, input => u64, w => Pointer, weights => u64,
                    convolution => Pointer, index => i32, workspace => u64, bytes => usize, &0.0 => *const f32,
                    y => Pointer, output => u64,
                )),
                (true, this) => call!(library, cudnnConvolutionBiasActivationForward(
                    handle => Pointer, &1.0 => *const f32, x => Pointer, input => u64, w => Pointer, weights => u64,
                    convolution => Pointer, index => i32, workspace => u64, bytes => usize, &0.0 => *const f32,
                    y => Pointer, output => u64, b => Pointer, this.bias => u64, activation => Pointer,
                    y => Pointer, output => u64,
                )),
            }
        };
        let name = format!("{}{}", NAMES[index as usize], if fused { " with the rest fused" } else { "" });
        Ok(Algorithm { name, workspace_bytes: bytes, transforms: index >= FIRST_TRANSFORM, launch: Box::new(launch) })
    }

    /// An algorithm followed by a pass for the bias and one for the activation, if there are any.
    pub fn then_finish(self: &Rc<Self>, algorithm: Algorithm) -> Algorithm {
        let Operands { library, handle, .. } = *self.operands;
        let ([_, y, b, _, _, activation], convolve, this) = (self.descriptors, algorithm.launch, self.clone());
        let launch = move |workspace: u64, output: u64| {
            convolve(workspace, output)?;
            // SAFETY: the types are those of cudnn_ops.h, and both functions may work in place.
            unsafe {
                if this.has_bias {
                    call!(library, cudnnAddTensor(
                        handle => Pointer, &1.0 => *const f32, b => Pointer, this.bias => u64, &1.0 => *const f32,
                        y => Pointer, output => u64,
                    ))?;
                }
                if this.mode != IDENTITY {
                    call!(library, cudnnActivationForward(
                        handle => Pointer, activation => Pointer, &1.0 => *const f32, y => Pointer, output => u64,
                        &0.0 => *const f32, y => Pointer, output => u64,
                    ))?;
                }
            }
            Ok(())
        };
        Algorithm { launch: Box::new(launch), ..algorithm }
    }
}
