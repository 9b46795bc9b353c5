//! Enough of CUDA's driver interface to run a peer on the card behind an OpenCL device.

use super::library::{Library, Pointer};
use crate::call;
use kernelmark_bench::device::{Stale, digest};
use kernelmark_bench::{DeviceInfo, Error, Result, require};
use std::cell::Cell;
use std::ffi::{CString, c_char};
use std::path::PathBuf;
use std::ptr::null_mut;
use std::rc::Rc;
use std::time::Instant;

/// What the host is given to queue one call while the device waits: at first, and at most if it proves to need more.
const HOLD_NS: [u64; 2] = [40_000, 500_000];

const HELPERS: &str = concat!(include_str!("helpers.ptx"), "\0");
/// The threads in a block of a pass over a buffer, and the most blocks.
const GRID: [usize; 2] = [256, 1024];

/// Runs a function when dropped, to free what a library made.
pub struct Cleanup(pub Box<dyn Fn() -> Result<()>>);

impl Drop for Cleanup {
    fn drop(&mut self) {
        let _ = (self.0)();
    }
}

/// A card's primary context, current on this thread. All work goes to its default stream.
pub struct Cuda {
    driver: Library,
    hold: Pointer,
    digest: Pointer,
    spoil: Pointer,
    hold_ns: Cell<u64>,
    _module: Cleanup,
}

/// Floats on the card.
pub struct Memory {
    address: u64,
    /// How many.
    pub len: usize,
    /// The digest of what was uploaded.
    pub sealed: Option<u32>,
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
        let (mut card, [mut context, mut module, mut hold, mut digest, mut spoil]) = (0, [null_mut(); 5]);
        // SAFETY: the types are those of cuda.h; the pointers are to live locals and C strings. The primary context is
        // retained for the life of the process.
        unsafe {
            call!(driver, cuInit(0 => u32))?;
            call!(driver, cuDeviceGetByPCIBusId(&mut card => *mut i32, address.as_ptr() => *const c_char))?;
            call!(driver, cuDevicePrimaryCtxRetain(&mut context => *mut Pointer, card => i32))?;
            call!(driver, cuCtxSetCurrent(context => Pointer))?;
            call!(driver, cuModuleLoadData(&mut module => *mut Pointer, HELPERS.as_ptr() => *const u8))?;
            let _module = Cleanup(Box::new(move || call!(driver, cuModuleUnload(module => Pointer))));
            for (kernel, name) in [(&mut hold, c"hold"), (&mut digest, c"digest"), (&mut spoil, c"spoil")] {
                call!(driver, cuModuleGetFunction(
                    kernel => *mut Pointer, module => Pointer, name.as_ptr() => *const c_char,
                ))?;
            }
            Ok(Rc::new(Self { driver, hold, digest, spoil, hold_ns: Cell::new(HOLD_NS[0]), _module }))
        }
    }

    /// Sets a peer up with the newest installed library that can serve the card: CUDA 13 cannot serve a V100, for one.
    pub fn with_library(
        &self,
        name: &'static str,
        files: &[&str],
        set_up: impl FnMut(Library) -> Result<()>,
    ) -> Result<()> {
        let installed = std::fs::read_dir("/usr/local").into_iter().flatten().flatten();
        let toolkits = installed.filter(|entry| entry.file_name().to_string_lossy().starts_with("cuda"));
        let mut toolkits: Vec<PathBuf> = toolkits.map(|entry| entry.path().join("lib64")).collect();
        toolkits.sort_by(|a, b| b.cmp(a));
        let path = std::env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
        let folders: Vec<_> =
            std::env::split_paths(&path).filter(|folder| folder.is_absolute()).chain(toolkits).collect();
        let outcome = Library::first_that_serves(name, files, &folders, set_up);
        // A fault on the card is a failure, whatever the library made of it.
        self.finish().and(outcome)
    }

    /// That many floats, or a skip.
    pub fn allocate(&self, len: usize) -> Result<Memory> {
        let (driver, mut address) = (self.driver, 0);
        // SAFETY: the types are those of cuda.h, and the allocation is freed once.
        unsafe {
            call!(driver, cuMemAlloc_v2(&mut address => *mut u64, 4 * len => usize))
                .map_err(|error| Error::Unsupported(format!("out of memory: {error}")))?;
            Ok(Memory {
                address,
                len,
                sealed: None,
                _allocation: Cleanup(Box::new(move || call!(driver, cuMemFree_v2(address => u64)))),
            })
        }
    }

    /// A copy of `values`, which must not change.
    pub fn upload(&self, values: &[f32]) -> Result<Memory> {
        let memory = self.allocate(values.len())?;
        self.write(&memory, 0, values)?;
        Ok(Memory { sealed: Some(digest(values)), ..memory })
    }

    /// Copies `values` to the elements from `first` on.
    pub fn write(&self, memory: &Memory, first: usize, values: &[f32]) -> Result<()> {
        assert!(first + values.len() <= memory.len);
        // SAFETY: the types are those of cuda.h; both sides have this many bytes, and the copy is synchronous.
        unsafe {
            call!(self.driver, cuMemcpyHtoD_v2(
                memory.at(first) => u64, values.as_ptr() => *const f32, size_of_val(values) => usize,
            ))
        }
    }

    /// A copy of some elements.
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

    /// Sets some elements to these bits.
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
        self.launch(self.hold, [1, 1], &mut [calls as u64 * self.hold_ns.get()])
    }

    /// The digest of some elements, which stay on the card. `total` is a word to work in.
    pub fn digest(&self, memory: &Memory, range: std::ops::Range<usize>, total: &Memory) -> Result<u32> {
        self.fill(total, 0..1, 0)?;
        self.pass_over(self.digest, memory, range, &[total.at(0)])?;
        Ok(self.download(total, 0..1)?[0].to_bits())
    }

    /// Puts stale values in some elements, as [`Stale::spoil`] would.
    pub(crate) fn spoil(&self, memory: &Memory, range: std::ops::Range<usize>, stale: &Stale) -> Result<()> {
        self.pass_over(self.spoil, memory, range, &stale.arguments().map(u64::from)).and_then(|()| self.finish())
    }

    /// Queues a kernel that takes the words, their count, its threads and `more`.
    fn pass_over(&self, kernel: Pointer, memory: &Memory, range: std::ops::Range<usize>, more: &[u64]) -> Result<()> {
        let grid @ [threads, blocks] = [GRID[0], range.len().div_ceil(GRID[0]).clamp(1, GRID[1])];
        self.launch(
            kernel,
            grid,
            &mut [&[memory.at(range.start), range.len() as u64, (threads * blocks) as u64], more].concat(),
        )
    }

    /// Queues a kernel of `helpers.ptx`.
    fn launch(&self, kernel: Pointer, [threads, blocks]: [usize; 2], arguments: &mut [u64]) -> Result<()> {
        let mut pointers: Vec<Pointer> =
            arguments.iter_mut().map(|argument| std::ptr::from_mut(argument).cast()).collect();
        // SAFETY: the types are those of cuda.h; these kernels take only u64s, which the call copies.
        unsafe {
            call!(self.driver, cuLaunchKernel(
                kernel => Pointer, blocks as u32 => u32, 1 => u32, 1 => u32, threads as u32 => u32, 1 => u32, 1 => u32,
                0 => u32, null_mut() => Pointer, pointers.as_mut_ptr() => *mut Pointer, null_mut() => *mut Pointer,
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
        self.time_holding(launches, launches, launch)
    }

    /// The same if the card waits only until `held` of them are queued.
    pub(crate) fn time_holding(
        &self,
        launches: usize,
        held: usize,
        launch: impl FnMut(usize) -> Result<()>,
    ) -> Result<f64> {
        self.hold(held + 1)?;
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
