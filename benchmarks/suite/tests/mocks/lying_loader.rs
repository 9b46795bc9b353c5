//! An OpenCL loader that passes every call on to the real one, and lies as the variable `LIE` says. A function that it
//! lacks is found in the real one, which it is linked to.
//!
//! | `LIE` | what happens |
//! | --- | --- |
//! | `slow`, `fast` | the event clock runs 41.7 times slow, or twice as fast |
//! | `constant` | every event lasts 16 ns |
//! | `markers` | a marker has the time at which it was queued |
//! | `later` | the clock all but stops once the kernel `baseline` is made |
//! | `drop0` to `drop3` | that one of every four launches of the kernel `baseline` does nothing |
//! | `stall0`, `stall1` | the first or the second launch of the kernel `baseline` takes four seconds to enqueue |
//! | `svm` | an argument that was a pointer to shared virtual memory can be nothing else, as on NVIDIA's driver |
#![allow(unsafe_code)]
#![cfg(target_os = "linux")]

use std::ffi::{CStr, c_char, c_void};
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicPtr, AtomicUsize};

type Pointer = *mut c_void;

const EVENT_COMMAND_TYPE: u32 = 0x11d1;
const COMMAND_MARKER: u32 = 0x11fe;
const QUEUED: u32 = 0x1280;
const END: u32 = 0x1283;
const INVALID_KERNEL_ARGS: i32 = -52;

static BASELINE: AtomicPtr<c_void> = AtomicPtr::new(std::ptr::null_mut());
static LAUNCHES: AtomicUsize = AtomicUsize::new(0);
/// Each kernel and argument that has been given shared virtual memory.
static SHARED: Mutex<Vec<(usize, u32)>> = Mutex::new(Vec::new());

include!("real.rs");

fn drops(kernel: Pointer, _: u32, _: *const usize) -> bool {
    if kernel != BASELINE.load(Relaxed) {
        return false;
    }
    let launch = LAUNCHES.fetch_add(1, Relaxed);
    if lie() == format!("stall{launch}") {
        std::thread::sleep(std::time::Duration::from_secs(4));
    }
    lie() == format!("drop{}", launch % 4)
}

fn lie() -> String {
    std::env::var("LIE").unwrap_or_default()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clCreateKernel(program: Pointer, name: *const c_char, status: *mut i32) -> Pointer {
    // SAFETY: this is the function's own type, and the name is a C string.
    unsafe {
        let create = real::<unsafe extern "C" fn(Pointer, *const c_char, *mut i32) -> Pointer>(c"clCreateKernel");
        let kernel = create(program, name, status);
        if CStr::from_ptr(name) == c"baseline" {
            BASELINE.store(kernel, Relaxed);
        }
        kernel
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clSetKernelArgSVMPointer(kernel: Pointer, index: u32, value: Pointer) -> i32 {
    type Set = unsafe extern "C" fn(Pointer, u32, Pointer) -> i32;
    SHARED.lock().unwrap().push((kernel.addr(), index));
    // SAFETY: this is the function's own type, and the arguments are the caller's.
    unsafe { real::<Set>(c"clSetKernelArgSVMPointer")(kernel, index, value) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clSetKernelArg(kernel: Pointer, index: u32, size: usize, value: Pointer) -> i32 {
    type Set = unsafe extern "C" fn(Pointer, u32, usize, Pointer) -> i32;
    if lie() == "svm" && SHARED.lock().unwrap().contains(&(kernel.addr(), index)) {
        return INVALID_KERNEL_ARGS;
    }
    // SAFETY: this is the function's own type, and the arguments are the caller's.
    unsafe { real::<Set>(c"clSetKernelArg")(kernel, index, size, value) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clGetEventProfilingInfo(
    event: Pointer,
    name: u32,
    size: usize,
    ns: *mut u64,
    out: Pointer,
) -> i32 {
    type Ask<T> = unsafe extern "C" fn(Pointer, u32, usize, *mut T, Pointer) -> i32;
    let (lie, mut kind) = (lie(), 0);
    // SAFETY: these are the functions' own types, and `ns` is null or has room for a time.
    unsafe {
        real::<Ask<u32>>(c"clGetEventInfo")(event, EVENT_COMMAND_TYPE, 4, &mut kind, std::ptr::null_mut());
        let asked = if lie == "markers" && kind == COMMAND_MARKER { QUEUED } else { name };
        let status = real::<Ask<u64>>(c"clGetEventProfilingInfo")(event, asked, size, ns, out);
        if let Some(ns) = ns.as_mut() {
            *ns = match lie.as_str() {
                "slow" => *ns / 125 * 3,
                "fast" => *ns * 2,
                "constant" => 16 * u64::from(name == END),
                "later" if !BASELINE.load(Relaxed).is_null() => *ns / 2000,
                _ => *ns,
            };
        }
        status
    }
}
