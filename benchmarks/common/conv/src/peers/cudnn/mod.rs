//! cuDNN in true FP32, at its best: the fastest of its classic algorithms and of the engines that its graph interface
//! proposes.

mod classic;
mod graph;

use crate::{Activation, Convolution, Filters, Layer};
use classic::Classic;
use kernelmark_bench::record::Costs;
use kernelmark_bench::{Error, Result, Setup, require};
use kernelmark_peers::{Cleanup, Cuda, CudaRunner, Library, Output, Pointer, call, dotted};
use std::ptr::null_mut;
use std::rc::Rc;
use std::time::Instant;

/// The time of each of the two batches that an algorithm is tried in.
const TRIAL_MS: f64 = 2.0;
/// `CUDNN_DATA_FLOAT` and `CUDNN_CROSS_CORRELATION`.
const FLOAT: i32 = 0;
const CROSS_CORRELATION: i32 = 1;

/// A layer on the card, and the library's handle.
struct Operands {
    library: Library,
    handle: Pointer,
    layer: Layer,
    input: u64,
    weights: u64,
    _handle: Cleanup,
}

/// One way to have the library convolve.
struct Algorithm {
    name: String,
    workspace_bytes: usize,
    /// Whether it works through Winograd's or a Fourier transform.
    transforms: bool,
    /// It is given the addresses of the workspace and the output.
    launch: Box<dyn Fn(u64, u64) -> Result<()>>,
}

/// Searches the algorithms, untimed, and makes the fastest that passes the check this variant.
pub fn convolve(setup: &mut Setup, convolution: &Convolution) -> Result<()> {
    let (Filters { layer, .. }, case) = (convolution.single()?, &convolution.case);
    let cuda = Cuda::open(setup.device())?;
    require!(case.activation != Activation::LeakyRelu, "has no leaky ReLU for NCHW in FP32");
    super::require_small_tensors(layer)?;
    let files = ["libcudnn.so.9", "cudnn64_9.dll"];
    cuda.with_library("cuDNN", &files, |library| search(setup, cuda.clone(), library, convolution))
}

fn search(setup: &mut Setup, cuda: Rc<Cuda>, library: Library, convolution: &Convolution) -> Result<()> {
    let (Filters { layer, weights, bias, .. }, case) = (convolution.single()?, &convolution.case);
    let start = Instant::now();
    let (input, weights, output) =
        (cuda.upload(&convolution.input)?, cuda.upload(weights)?, Output::new(&cuda, layer.output_len(), None)?);
    let bias = cuda.upload(&if case.bias { bias.clone() } else { vec![0.0; layer.filters] })?;
    let upload_ms = start.elapsed().as_secs_f64() * 1e3;

    let (version, operands) = open(library, *layer, input.at(0), weights.at(0))?;
    let classic = Classic::describe(&operands, case, bias.at(0));
    let classic = classic.map_err(|error| Error::Unsupported(format!("cannot describe this layer: {error}")))?;
    let plain = classic.plain().into_iter().chain(graph::algorithms(&operands).unwrap_or_default());
    let mut algorithms: Vec<_> = plain.map(|algorithm| classic.then_finish(algorithm)).chain(classic.fused()).collect();
    algorithms.retain(|algorithm| algorithm.workspace_bytes as u64 <= convolution.workspace(setup.device()));
    let (tried, most) = (algorithms.len(), algorithms.iter().map(|algorithm| algorithm.workspace_bytes).max());
    let (space, trial) = (cuda.allocate(most.unwrap_or(0) / 4 + 1)?, cuda.allocate(layer.output_len())?);
    let mut ranked = ranked(&cuda, algorithms, [space.at(0), trial.at(0)])?;
    require!(!ranked.is_empty(), "has no algorithm for this layer");
    // Its Winograd for 5 x 5 filters is less accurate than TF32. If all fail, the harness reports the fastest as wrong.
    let passes = |algorithm: &Algorithm| {
        let values = (cuda.fill(&trial, 0..trial.len, f32::NAN.to_bits()))
            .and_then(|()| (algorithm.launch)(space.at(0), trial.at(0)))
            .and_then(|()| cuda.download(&trial, 0..trial.len));
        values.is_ok_and(|values| convolution.check_values(&values, algorithm.transforms).is_ok())
    };
    let failed = ranked.iter().position(passes).unwrap_or(0);
    let Algorithm { name, workspace_bytes, transforms, launch } = ranked.swap_remove(failed);
    drop((space, trial));

    let rank = if failed == 0 { String::new() } else { format!(" but for {failed} failing the check") };
    setup.describe(format!("{}, FP32, {name}, the fastest of {tried}{rank}", dotted(version)));
    if transforms {
        setup.claim_looser_bound();
    }
    let (workspace, build_ms) =
        (cuda.allocate(workspace_bytes / 4 + 1)?, start.elapsed().as_secs_f64() * 1e3 - upload_ms);
    let (address, workspace_bytes) = (workspace.at(0), workspace_bytes as u64);
    let (launch, held) = (Box::new(move |output| launch(address, output)), vec![input, weights, bias, workspace]);
    setup.on_runner(
        CudaRunner { cuda, launch, held, output },
        Costs { build_ms, upload_ms, workspace_bytes, ..Costs::default() },
    );
    Ok(())
}

fn open(library: Library, layer: Layer, input: u64, weights: u64) -> Result<(usize, Rc<Operands>)> {
    let mut handle = null_mut();
    // SAFETY: the types are those of cudnn_graph.h, and the handle is destroyed once.
    unsafe {
        let version = library.function::<unsafe extern "C" fn() -> usize>("cudnnGetVersion")?();
        call!(library, cudnnCreate(&mut handle => *mut Pointer))?;
        let _handle = Cleanup(Box::new(move || call!(library, cudnnDestroy(handle => Pointer))));
        Ok((version, Rc::new(Operands { library, handle, layer, input, weights, _handle })))
    }
}

/// Those that run on this workspace and output, fastest first. An algorithm may refuse a shape only when launched.
fn ranked(cuda: &Cuda, algorithms: Vec<Algorithm>, [workspace, output]: [u64; 2]) -> Result<Vec<Algorithm>> {
    let mut timed = Vec::new();
    for algorithm in algorithms {
        let batch = |launches| cuda.time(launches, |_| (algorithm.launch)(workspace, output));
        let trial = batch(1).and_then(|_| batch(1)).and_then(|ms| match (TRIAL_MS / ms).min(32.0) as usize {
            0 => Ok(ms),
            launches => Ok(batch(launches)?.min(batch(launches)?)),
        });
        cuda.finish()?;
        timed.extend(trial.ok().map(|ms| (ms, algorithm)));
    }
    timed.sort_by(|a, b| a.0.total_cmp(&b.0));
    Ok(timed.into_iter().map(|(_, algorithm)| algorithm).collect())
}
