//! Both NVML and an OpenCL loader that gives every device a PCI address. A function that it lacks is found in the real
//! loader, which it is linked to. The card draws 700 W, or 1 W after a launch in tiles four wide.
//!
//! | `CARD` | what else |
//! | --- | --- |
//! | `capped`, `idle` | its clock is at 1500 MHz, for its power limit or for want of work |
//! | `old` | it tells its power but not its energy |
//! | `elsewhere` | NVML knows no card at that address |
//! | `weary` | once its energy has been read, it drops launches in tiles |
#![allow(unsafe_code)]
#![cfg(target_os = "linux")]

use std::ffi::{CStr, c_char, c_void};
use std::sync::Mutex;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

type Pointer = *mut c_void;

const DEVICE_EXTENSIONS: u32 = 0x1030;
const DEVICE_PCI_BUS_INFO: u32 = 0x410f;
const NOT_SUPPORTED: u32 = 3;
const NOT_FOUND: u32 = 6;

static WATTS: AtomicU32 = AtomicU32::new(700);
static ENERGY: Mutex<Option<(Instant, f64)>> = Mutex::new(None);

include!("real.rs");

fn is(state: &str) -> bool {
    std::env::var("CARD").is_ok_and(|card| card == state)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clGetDeviceInfo(device: Pointer, name: u32, size: usize, to: *mut u8, out: *mut usize) -> i32 {
    type Ask = unsafe extern "C" fn(Pointer, u32, usize, *mut u8, *mut usize) -> i32;
    // SAFETY: this is the function's own type, and each pointer is null or has the room that the caller says.
    unsafe {
        let answer = match name {
            DEVICE_EXTENSIONS => b"cl_khr_fp64 cl_khr_pci_bus_info\0".to_vec(),
            DEVICE_PCI_BUS_INFO => [0, 0xa1, 2, 0].map(u32::to_ne_bytes).concat(),
            _ => return real::<Ask>(c"clGetDeviceInfo")(device, name, size, to, out),
        };
        if !to.is_null() {
            to.copy_from(answer.as_ptr(), size.min(answer.len()));
        }
        out.as_mut().into_iter().for_each(|out| *out = answer.len());
    }
    0
}

/// Whether a launch is dropped.
fn drops(_: Pointer, axes: u32, local: *const usize) -> bool {
    // SAFETY: it is null or has a size for each axis.
    let group = (axes > 1 && !local.is_null()).then(|| unsafe { [*local, *local.add(1)] });
    let Some([width, _]) = group.filter(|[_, height]| *height > 1) else { return false };
    WATTS.store(if width == 4 { 1 } else { 700 }, Relaxed);
    is("weary") && ENERGY.lock().unwrap().is_some()
}

#[unsafe(no_mangle)]
extern "C" fn nvmlInit_v2() -> u32 {
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn nvmlDeviceGetHandleByPciBusId_v2(address: *const c_char, _: Pointer) -> u32 {
    // SAFETY: it is a C string.
    if unsafe { CStr::from_ptr(address) } == c"0000:a1:02.0" && !is("elsewhere") { 0 } else { NOT_FOUND }
}

#[unsafe(no_mangle)]
extern "C" fn nvmlDeviceGetMaxClockInfo(_: Pointer, _: u32, mhz: &mut u32) -> u32 {
    *mhz = 1980;
    0
}

#[unsafe(no_mangle)]
extern "C" fn nvmlDeviceGetClockInfo(_: Pointer, _: u32, mhz: &mut u32) -> u32 {
    *mhz = if is("capped") || is("idle") { 1500 } else { 1980 };
    0
}

#[unsafe(no_mangle)]
extern "C" fn nvmlDeviceGetCurrentClocksThrottleReasons(_: Pointer, reasons: &mut u64) -> u32 {
    *reasons = u64::from(is("idle")) | u64::from(is("capped")) << 2;
    0
}

#[unsafe(no_mangle)]
extern "C" fn nvmlDeviceGetPowerUsage(_: Pointer, milliwatts: &mut u32) -> u32 {
    *milliwatts = 1000 * WATTS.load(Relaxed);
    0
}

#[unsafe(no_mangle)]
extern "C" fn nvmlDeviceGetTotalEnergyConsumption(_: Pointer, millijoules: &mut u64) -> u32 {
    let (mut energy, now) = (ENERGY.lock().unwrap(), Instant::now());
    let (then, joules) = energy.get_or_insert((now, 0.0));
    *joules += f64::from(WATTS.load(Relaxed)) * (now - std::mem::replace(then, now)).as_secs_f64();
    *millijoules = (*joules * 1e3) as u64 * u64::from(!is("old"));
    if is("old") { NOT_SUPPORTED } else { 0 }
}
