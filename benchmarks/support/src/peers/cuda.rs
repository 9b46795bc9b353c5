//! Enough of CUDA's driver interface to run a peer on the card behind an OpenCL device.

use super::library::{Library, Pointer, call};
use kernelmark_harness::{DeviceInfo, Error, Result, require};
use std::cell::Cell;
use std::ffi::{CStr, CString, c_char};
use std::ptr::null_mut;
use std::rc::Rc;
use std::time::Instant;

/// What the host is given to queue one call while the device waits: at first, and at most if it proves to need more.
const HOLD_NS: [u64; 2] = [40_000, 500_000];

/// A kernel that ends after the given nanoseconds.
const HOLD_PTX: &CStr = c".version 6.0
.target sm_50
.address_size 64
.visible .entry hold(.param .u64 duration) {
    .reg .u64 end, now;
    .reg .pred early;
    ld.param.u64 end, [duration];
    mov.u64 now, %globaltimer;
    add.u64 end, end, now;
again:
    mov.u64 now, %globaltimer;
    setp.lt.u64 early, now, end;
    @early bra again;
    ret;
}";

/// Runs a function when dropped, to free what a library made.
pub(super) struct Cleanup(pub Box<dyn Fn() -> Result<()>>);

impl Drop for Cleanup {
    fn drop(&mut self) {
        let _ = (self.0)();
    }
}

/// A card's primary context, current on this thread. All work goes to its default stream.
pub(super) struct Cuda {
    driver: Library,
    hold: Pointer,
    hold_ns: Cell<u64>,
    _module: Cleanup,
}

/// Floats on the card.
pub(super) struct Memory {
    address: u64,
    pub len: usize,
    _allocation: Cleanup,
}

impl Memory {
    /// The address of element `index`.
    pub fn at(&self, index: usize) -> u64 {
        self.address + 4 * index as u64
    }
}

impl Cuda {
    /// Opens the card with the device's PCI address.
    pub fn open(device: &DeviceInfo) -> Result<Rc<Self>> {
        require!(device.nvidia_capability.is_some(), "needs an NVIDIA GPU");
        let unplaced = || Error::Unsupported("the OpenCL driver does not give the card's PCI address".into());
        let address = device.pci_address.clone().and_then(|address| CString::new(address).ok()).ok_or_else(unplaced)?;
        let driver = Library::open("CUDA", &["libcuda.so.1", "nvcuda.dll"])?;
        let (mut card, mut context, mut module, mut hold) = (0, null_mut(), null_mut(), null_mut());
        // SAFETY: the types are those of cuda.h; the pointers are to live locals and C strings. The primary context is
        // retained for the life of the process.
        unsafe {
            call!(driver, cuInit(0 => u32))?;
            call!(driver, cuDeviceGetByPCIBusId(&mut card => *mut i32, address.as_ptr() => *const c_char))?;
            call!(driver, cuDevicePrimaryCtxRetain(&mut context => *mut Pointer, card => i32))?;
            call!(driver, cuCtxSetCurrent(context => Pointer))?;
            call!(driver, cuModuleLoadData(&mut module => *mut Pointer, HOLD_PTX.as_ptr() => *const c_char))?;
            let _module = Cleanup(Box::new(move || call!(driver, cuModuleUnload(module => Pointer))));
            call!(driver, cuModuleGetFunction(
                &mut hold => *mut Pointer, module => Pointer, c"hold".as_ptr() => *const c_char,
            ))?;
            Ok(Rc::new(Self { driver, hold, hold_ns: Cell::new(HOLD_NS[0]), _module }))
        }
    }

    pub fn allocate(&self, len: usize) -> Result<Memory> {
        let (driver, mut address) = (self.driver, 0);
        // SAFETY: the types are those of cuda.h, and the allocation is freed once.
        unsafe {
            call!(driver, cuMemAlloc_v2(&mut address => *mut u64, 4 * len => usize))
                .map_err(|error| Error::Unsupported(format!("out of memory: {error}")))?;
            Ok(Memory {
                address,
                len,
                _allocation: Cleanup(Box::new(move || call!(driver, cuMemFree_v2(address => u64)))),
            })
        }
    }

    pub fn upload(&self, values: &[f32]) -> Result<Memory> {
        let memory = self.allocate(values.len())?;
        // SAFETY: the types are those of cuda.h; both sides have this many bytes, and the copy is synchronous.
        unsafe {
            call!(self.driver, cuMemcpyHtoD_v2(
                memory.address => u64, values.as_ptr() => *const f32, size_of_val(values) => usize,
            ))?;
        }
        Ok(memory)
    }

    pub fn download(&self, memory: &Memory, range: std::ops::Range<usize>) -> Result<Vec<f32>> {
        let mut values = vec![0.0; range.len()];
        // SAFETY: the types are those of cuda.h; `values` has this many bytes, and the copy is synchronous.
        unsafe {
            call!(self.driver, cuMemcpyDtoH_v2(
                values.as_mut_ptr() => *mut f32, memory.at(range.start) => u64, 4 * range.len() => usize,
            ))?;
        }
        Ok(values)
    }

    pub fn fill(&self, memory: &Memory, range: std::ops::Range<usize>, word: u32) -> Result<()> {
        // SAFETY: the types are those of cuda.h, and no host memory is involved.
        unsafe { call!(self.driver, cuMemsetD32_v2(memory.at(range.start) => u64, word => u32, range.len() => usize)) }
    }

    /// Waits for everything queued.
    pub fn finish(&self) -> Result<()> {
        // SAFETY: it takes no arguments.
        unsafe { call!(self.driver, cuCtxSynchronize()) }
    }

    /// Keeps the card busy while the host queues that many calls.
    fn hold(&self, calls: usize) -> Result<()> {
        let mut duration = calls as u64 * self.hold_ns.get();
        let mut arguments = [(&raw mut duration).cast()];
        // SAFETY: the types are those of cuda.h; the kernel takes one u64, which the call copies.
        unsafe {
            call!(self.driver, cuLaunchKernel(
                self.hold => Pointer, 1 => u32, 1 => u32, 1 => u32, 1 => u32, 1 => u32, 1 => u32, 0 => u32,
                null_mut() => Pointer, arguments.as_mut_ptr() => *mut Pointer, null_mut() => *mut Pointer,
            ))
        }
    }

    fn mark(&self) -> Result<(Pointer, Cleanup)> {
        let (driver, mut event) = (self.driver, null_mut());
        // SAFETY: the types are those of cuda.h, and the event is destroyed once.
        unsafe {
            call!(driver, cuEventCreate(&mut event => *mut Pointer, 0 => u32))?;
            let cleanup = Cleanup(Box::new(move || call!(driver, cuEventDestroy_v2(event => Pointer))));
            call!(driver, cuEventRecord(event => Pointer, null_mut() => Pointer))?;
            Ok((event, cleanup))
        }
    }

    /// The mean milliseconds of `launches` calls queued ahead. Each is given its number.
    pub fn time(&self, launches: usize, launch: impl FnMut(usize) -> Result<()>) -> Result<f64> {
        self.hold(launches + 1)?;
        let (start, queueing) = (self.mark()?, Instant::now());
        (0..launches).try_for_each(launch)?;
        let each_ns = queueing.elapsed().as_nanos() as u64 / launches as u64;
        self.hold_ns.set((2 * each_ns).clamp(HOLD_NS[0], HOLD_NS[1]));
        let (end, mut ms) = (self.mark()?, 0.0);
        self.finish()?;
        // SAFETY: the types are those of cuda.h, and both events are alive and complete.
        unsafe { call!(self.driver, cuEventElapsedTime(&mut ms => *mut f32, start.0 => Pointer, end.0 => Pointer))? };
        Ok(f64::from(ms) / launches as f64)
    }

    /// Copies all of `from` to the address `to`.
    pub fn copy(&self, from: &Memory, to: u64) -> Result<()> {
        // SAFETY: the types are those of cuda.h, and no host memory is involved.
        unsafe { call!(self.driver, cuMemcpyDtoD_v2(to => u64, from.address => u64, 4 * from.len => usize)) }
    }
}
