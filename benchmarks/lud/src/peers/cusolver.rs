//! cuSOLVER at its best: the fastest of `cusolverDnSgetrf` and both algorithms of `cusolverDnXgetrf`. Without an array
//! for pivots, neither pivots.

use super::column_major::{ColumnMajor, transposed};
use crate::matrix::Matrix;
use kernelmark_harness::record::Costs;
use kernelmark_harness::{Result, Setup};
use kernelmark_peers::{Cleanup, Cuda, CudaRunner, Launch, Library, Output, Pointer, call};
use std::cell::RefCell;
use std::ptr::null_mut;
use std::rc::Rc;
use std::time::Instant;

// From cusolver_common.h, cusolverDn.h and library_types.h.
const CUDA_R_32F: i32 = 0;
const GETRF: i32 = 0;
const NO_PIVOTS: u64 = 0;

/// A call that is given the addresses of the matrix, a workspace and a word for its status.
type Call = Box<dyn Fn([u64; 3]) -> Result<()>>;

/// One way to have the library factor.
struct Way {
    name: String,
    workspace_bytes: usize,
    call: Call,
}

/// Tries the ways, untimed, and makes the fastest this variant.
pub fn cusolver(setup: &mut Setup, a: &Matrix) -> Result<()> {
    let cuda = Cuda::open(setup.device())?;
    let files = ["libcusolver.so.12", "libcusolver.so.11", "cusolver64_12.dll", "cusolver64_11.dll"];
    cuda.with_library("cuSOLVER", &files, |library| search(setup, cuda.clone(), library, a))
}

fn search(setup: &mut Setup, cuda: Rc<Cuda>, library: Library, a: &Matrix) -> Result<()> {
    let (columns, start) = (transposed(&a.values), Instant::now());
    let (output, upload_ms) = (Output::new(&cuda, columns.len(), Some(&columns))?, start.elapsed().as_secs_f64() * 1e3);
    let (mut handle, mut version) = (null_mut(), [0; 3]);
    // SAFETY: the types are those of cusolverDn.h, and the handle is destroyed once, after its last call.
    let owner = unsafe {
        for (property, number) in (0..).zip(&mut version) {
            call!(library, cusolverGetProperty(property => i32, number => *mut i32))?;
        }
        call!(library, cusolverDnCreate(&mut handle => *mut Pointer))?;
        Cleanup(Box::new(move || call!(library, cusolverDnDestroy(handle => Pointer))))
    };
    let mut ways = Vec::from_iter((0..2).filter_map(|algorithm| generic(library, handle, a.n, algorithm).ok()));
    if ways.is_empty() || i32::try_from(a.values.len()).is_ok() {
        ways.push(legacy(library, handle, a.n)?);
    }
    let workspace_bytes = ways.iter().map(|way| way.workspace_bytes).max().unwrap_or(0);
    let (workspace, status) = (cuda.allocate(workspace_bytes / 4 + 1)?, cuda.allocate(1)?);
    let [workspace_at, status_at] = [workspace.at(0), status.at(0)];
    let best = super::fastest(ways.len(), |way| {
        output.restore(&cuda)?;
        cuda.time(1, |_| (ways[way].call)([output.address(), workspace_at, status_at]))
    })?;
    let Way { name, call, .. } = ways.swap_remove(best);
    let launch: Launch = Box::new(move |matrix| {
        let _owned = &owner;
        call([matrix, workspace_at, status_at])
    });
    setup.describe(format!("{}, {name}", version.map(|number| number.to_string()).join(".")));
    let build_ms = start.elapsed().as_secs_f64() * 1e3 - upload_ms;
    let costs = Costs { build_ms, upload_ms, workspace_bytes: workspace_bytes as u64, ..Costs::default() };
    setup.on_runner(ColumnMajor(CudaRunner { cuda, launch, held: vec![workspace, status], output }), costs);
    Ok(())
}

/// The interface with 32-bit sizes.
fn legacy(library: Library, handle: Pointer, n: usize) -> Result<Way> {
    let (n, mut floats) = (n as i32, 0);
    // SAFETY: the types are those of cusolverDn.h, and the runner that makes the call also holds the memory.
    unsafe {
        call!(library, cusolverDnSgetrf_bufferSize(
            handle => Pointer, n => i32, n => i32, 0 => u64, n => i32, &mut floats => *mut i32,
        ))?;
        let call = move |[matrix, workspace, status]: [u64; 3]| {
            call!(library, cusolverDnSgetrf(
                handle => Pointer, n => i32, n => i32, matrix => u64, n => i32, workspace => u64, NO_PIVOTS => u64,
                status => u64,
            ))
        };
        Ok(Way { name: "cusolverDnSgetrf".into(), workspace_bytes: 4 * floats as usize, call: Box::new(call) })
    }
}

/// The interface with 64-bit sizes.
fn generic(library: Library, handle: Pointer, n: usize, algorithm: i32) -> Result<Way> {
    let (mut params, mut workspace_bytes, mut host_bytes) = (null_mut(), 0, 0);
    // SAFETY: the types are those of cusolverDn.h. The closure owns the parameters and the host's workspace, and the
    // runner that makes the call holds the card's memory.
    unsafe {
        call!(library, cusolverDnCreateParams(&mut params => *mut Pointer))?;
        let owner = Cleanup(Box::new(move || call!(library, cusolverDnDestroyParams(params => Pointer))));
        call!(library, cusolverDnSetAdvOptions(params => Pointer, GETRF => i32, algorithm => i32))?;
        call!(library, cusolverDnXgetrf_bufferSize(
            handle => Pointer, params => Pointer, n => usize, n => usize, CUDA_R_32F => i32, 0 => u64, n => usize,
            CUDA_R_32F => i32, &mut workspace_bytes => *mut usize, &mut host_bytes => *mut usize,
        ))?;
        let host = RefCell::new(vec![0_u8; host_bytes]);
        let call = move |[matrix, workspace, status]: [u64; 3]| {
            let _owned = &owner;
            call!(library, cusolverDnXgetrf(
                handle => Pointer, params => Pointer, n => usize, n => usize, CUDA_R_32F => i32, matrix => u64,
                n => usize, NO_PIVOTS => u64, CUDA_R_32F => i32, workspace => u64, workspace_bytes => usize,
                host.borrow_mut().as_mut_ptr() => *mut u8, host_bytes => usize, status => u64,
            ))
        };
        Ok(Way { name: format!("cusolverDnXgetrf, algorithm {algorithm}"), workspace_bytes, call: Box::new(call) })
    }
}
